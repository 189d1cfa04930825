"""Writes small perf.data files record by record, for what the generator's machine never does.

Every program is a row of NOPs that ends in an indirect branch, so the length of a range tells which
file the decoder took the code from.
"""
import struct

SAMPLE_TYPE = 0x10086  # TID, TIME, CPU and IDENTIFIER
TRUNCATED, OVERWRITE, COLLISION, RAW = 0x01, 0x02, 0x08, 0x100
CONTEXT_ID, VMID, TIMESTAMPS = 1 << 6, 1 << 7 | 1 << 15, 1 << 11
MAGIC = {"etm4": 0x40, "ete": 0x50}
CODE_OFFSET = 0x1000
BARRIER = b"\xff\xff\xff\x7f" * 4
SYNC = bytes(11) + b"\x80\x01\x01\x00"


def words(*values):
    return struct.pack(f"<{len(values)}Q", *(value % 2**64 for value in values))


def padded(data):
    return data + bytes(-len(data) % 8)


def program(length, build_id=b"", address=CODE_OFFSET, kind=3, machine=183):
    """An ELF file with no sections, whose code is `length` instructions at CODE_OFFSET."""
    code = struct.pack("<I", 0xd503201f) * (length - 1) + struct.pack("<I", 0xd61f0000)
    note = struct.pack("<III4s", 4, len(build_id), 3, b"GNU") + build_id if build_id else b""
    header = struct.pack("<4s3B9xHHIQQQI6H", b"\x7fELF", 2, 1, 1, kind, machine, 1, 0, 64, 0, 0,
                         64, 56, 2, 0, 0, 0)
    header += struct.pack("<II", 1, 5) + words(CODE_OFFSET, address, 0, len(code), len(code), 4)
    header += struct.pack("<II", 4, 4) + words(176, 0, 0, len(note), len(note), 4)
    return (header + note).ljust(CODE_OFFSET, b"\0") + code


def timestamp(value):
    return b"\x02" + bytes(value >> 7 * i & 0x7f | 0x80 for i in range(8)) + bytes([value >> 56])


def visit(address, tid=None, level=0, vmid=None):
    """ETMv4 for coming on at an address and running to its branch."""
    context = bytes([0x81, 0x30 | level | (vmid is not None) << 6 | (tid is not None) << 7])
    context += b"".join(struct.pack("<I", value) for value in (vmid, tid) if value is not None)
    target = bytes([0x9d, address >> 2 & 0x7f, address >> 9 & 0x7f]) + words(address)[2:]
    return b"\x04" + context + target + b"\xf7"


def frames(trace_id, data):
    """Formatter frames that each begin with the ID; Ignore packets fill the last."""
    result = b""
    for start in range(0, len(data), 14):
        frame = bytearray([trace_id << 1 | 1]) + data[start:start + 14].ljust(14, b"\x70") + b"\0"
        for i in range(2, 15, 2):
            frame[15] |= (frame[i] & 1) << i // 2
            frame[i] &= 0xfe
        result += frame
    return result


def record(kind, body, misc=0):
    return struct.pack("<IHH", kind, misc, len(body) + 8) + body


def zstd(data):
    """A frame of one block that is stored as it is (RFC 8878)."""
    return b"\x28\xb5\x2f\xfd\x00\x50" + struct.pack("<I", len(data) << 3 | 1)[:3] + data


class Recording:
    """Each kernel record comes at `time`, which then moves on."""

    def __init__(self, cpus=1, config=CONTEXT_ID, version=1, protocol="etm4", clock=None,
                 trace_type=3, devarch=0x47705a13, clock_id=None):
        self.clock_id = clock_id
        self.records = []
        self.build_ids = b""
        self.initial_maps = b""
        self.meta_info = b""
        self.branch_list = b""
        self.time = 100
        self.heads = {}
        if clock:
            self.records.append(record(79, words(*clock)))
        info = words(trace_type, version, 8 << 32 | cpus, 0)
        for cpu in range(cpus):
            values = [config, 0x10 + 2 * cpu, 0x28000ea1, 0x4100f443, 0x20001088, 0, 0xcc]
            values += [devarch] * (protocol == "ete") + [int(bool(clock))] * (version > 0)
            info += words(MAGIC[protocol] * 0x0101010101010101, cpu)
            info += words(*[len(values)] * (version > 0), *values)
        if trace_type:
            self.records.append(record(70, info))

    def add(self, kind, body, misc=0, tid=0, cpu=0):
        trailer = struct.pack("<iiQiIQ", tid, tid, self.time, cpu, 0, 1)
        self.records.append(record(kind, padded(body) + trailer, misc))
        self.time += 100

    def name(self, pid, name, is_exec=False, tid=None):
        self.add(3, struct.pack("<ii", pid, tid or pid) + name.encode() + b"\0", is_exec << 13)

    def fork(self, pid, tid, parent, kind=7):
        self.add(kind, struct.pack("<iiiiQ", pid, parent, tid, parent, self.time))

    def exit(self, pid):
        self.fork(pid, pid, 1, kind=4)

    def mmap(self, pid, address, path, build_id=b"", protection=5, offset=CODE_OFFSET,
             size=0x1000):
        body = struct.pack("<iiQQQB3x20sII", pid, pid, address, size, offset, len(build_id),
                           build_id, protection, 2)
        self.add(10, body + str(path).encode() + b"\0", 2 | bool(build_id) << 14)

    def kernel_mmap(self, address, size, name, offset=0):
        self.add(1, struct.pack("<ii", -1, 0) + words(address, size, offset) + name.encode()
                 + b"\0", 1)

    def list_build_id(self, path, build_id, in_kernel=False):
        self.build_ids += record(67, struct.pack("<i24s", -1, build_id)
                                 + padded(str(path).encode() + b"\0"), 1 if in_kernel else 2)

    def start(self, pid, tid=None):
        self.add(12, struct.pack("<ii", pid, tid or pid))

    def hardware_id(self, cpu, trace_id, sink=None):
        self.add(21, words(trace_id | (0 if sink is None else 1 << 56 | sink << 8)), cpu=cpu)

    def aux(self, position, size, flags=0, tid=0, cpu=0):
        self.add(11, words(position, size, flags), tid=tid, cpu=cpu)

    def chunk(self, position, data, cpu=0, tid=-1):
        data = padded(data)
        self.records.append(
            record(71, words(len(data), position, 0) + struct.pack("<iiii", 0, tid, cpu, 0)) + data)

    def trace(self, data, flags=RAW, tid=0, cpu=0):
        """An AUX record and its bytes. Raw trace gets a sync."""
        data = SYNC + data if flags & RAW else data
        position = self.heads.get(cpu, 0)
        self.heads[cpu] = position + len(data)
        self.aux(position, len(data), flags, tid, cpu)
        self.chunk(position, data, cpu)

    def compress(self, size, kind=81):
        """Packs each run of the kernel's records, in pieces of `size` that records straddle."""
        plain, self.records, stream = self.records, [], b""
        for item in plain + [None]:
            if item and item[0] < 64:
                stream += item
                continue
            packed, stream = zstd(stream) if stream else b"", b""
            for start in range(0, len(packed), size):
                piece = packed[start:start + size]
                self.records.append(
                    record(kind, piece if kind == 81 else padded(words(len(piece)) + piece)))
            self.records += [item] if item else []

    def attributes(self):
        flags = 1 << 18 | (self.clock_id is not None) << 25
        fields = words(0, 1, SAMPLE_TYPE, 0, flags).ljust(84, b"\0") + words(self.clock_id or 0)
        return struct.pack("<II", 8, 128) + fields.ljust(120, b"\0")

    def file(self):
        data = b"".join(self.records)
        features = {2: self.build_ids, 129: self.meta_info, 133: self.branch_list,
                    134: self.initial_maps}
        features = {bit: body for bit, body in features.items() if body}
        table, offset = b"", 256 + len(data) + 16 * len(features)
        for body in features.values():
            table += words(offset, len(body))
            offset += len(body)
        bitmap = sum(1 << bit for bit in features).to_bytes(32, "little")
        return (b"PERFILE2" + words(104, 144, 112, 144, 256, len(data), 0, 0) + bitmap + words(1)
                + self.attributes() + words(104, 8) + data + table + b"".join(features.values()))

    def pipe(self):
        tracing_data = record(66, words(24)) + b"\xff" * 24
        return (b"PERFILE2" + words(16) + record(64, self.attributes() + words(1)) + tracing_data
                + b"".join(self.records) + self.build_ids)
