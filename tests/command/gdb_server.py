"""A GDB server, on standard input and output, for a halted Cortex-M with a simulated trace buffer.

    gdb_server.py etb|etf|mtb TRACE SIZE [NAME...]

The buffers keep their manuals' rules, so that a wrong order loses trace as it would on a chip. The names are
`stopped` (capture is off already), `stalled` (a flush never ends), `fifo`, `bare` and `unlisted` (in no ROM table).
"""
import re
import struct
import sys
from pathlib import Path

ROM_TABLE, ETM, SINK = 0xe00ff000, 0xe0041000, 0xe0043000
UNFLUSHED = 32  # bytes that are still on their way to the buffer
REGISTERS = [f"r{n}" for n in range(13)] + ["sp", "lr", "pc", "xpsr"]
FILES = {
    "features": '<target><architecture>arm</architecture><feature name="org.gnu.gdb.arm.m-profile">'
                + "".join(f'<reg name="{name}" bitsize="32"/>' for name in REGISTERS) + "</feature></target>",
    "memory-map": '<memory-map><memory type="rom" start="0" length="0x10000"/></memory-map>',
}


class Component:
    def __init__(self, registers, component_class=9):
        self.registers = {0xff0: 0x0d, 0xff4: component_class << 4, **registers}

    def read(self, offset):
        return self.registers.get(offset, 0)

    def write(self, offset, value):
        self.registers[offset] = value


class Buffer(Component):
    """An ETB, or a TMC that is an ETF."""

    def __init__(self, trace, size, is_tmc, flags):
        part = 0x961 if is_tmc else 0x907
        super().__init__({0xfe0: part & 0xff, 0xfe4: 0xb0 | part >> 8, 0xfc8: 2 << 6 if is_tmc else 0, 4: size // 4,
                          0x20: 1, 0x28: 2 * ("fifo" in flags), 0x304: int("bare" not in flags)})
        self.is_tmc, self.is_stalled, self.unit = is_tmc, "stalled" in flags, 1 if is_tmc else 4
        self.memory, self.written, self.next, self.left = bytearray(b"\xa5" * size), 0, 0, 0
        self.is_locked, self.is_stopped, self.flush_polls = True, False, 0
        self.capture(trace[:-UNFLUSHED])
        self.on_its_way = trace[-UNFLUSHED:]
        if "stopped" in flags:
            self.capture(self.on_its_way)
            self.is_stopped, self.registers[0x20] = True, 0

    def capture(self, data):
        for byte in data:
            self.memory[self.written % len(self.memory)] = byte
            self.written += 1

    def finish_flush(self):
        self.capture(self.on_its_way)
        self.on_its_way, self.is_stopped = b"", self.stops_after_flush
        self.registers[0x304] &= ~0x40
        self.left = min(self.written, len(self.memory))
        self.next = (self.written - self.left) % len(self.memory) if self.is_tmc else self.next

    def read_data(self):
        if not self.is_stopped or self.is_locked or (self.is_tmc and self.registers[0x20] and not self.left):
            return 0xffffffff
        word = struct.unpack_from("<I", self.memory, self.next)[0]
        self.next, self.left = (self.next + 4) % len(self.memory), self.left - 4
        return word

    def read(self, offset):
        if self.flush_polls and not self.is_stalled:
            self.flush_polls -= 1
            if not self.flush_polls:
                self.finish_flush()
        if offset == 0x10:
            return self.read_data()
        return {0xc: (self.written >= len(self.memory)) | self.is_stopped << 2, 0x300: self.is_stopped << 1,
                0x18: self.written % len(self.memory) // self.unit, 0x30: self.left // 4,
                }.get(offset, super().read(offset))

    def write(self, offset, value):
        if offset == 0xfb0:
            self.is_locked = value != 0xc5acce55
        if self.is_locked:
            return
        if offset == 0x304 and value & 0x40 and self.registers[0x20]:
            self.flush_polls, self.stops_after_flush = 3, bool(self.registers[0x304] & 0x1000)
        elif offset == 0x14 and self.is_stopped:
            self.next = value * self.unit
        elif offset == 0x20:
            self.is_stopped = not value
            self.written = 0 if value else self.written
        super().write(offset, value)


class MicroTraceBuffer(Component):
    """Its RAM has 15 address bits and does not start at a multiple of its size, as in a Kinetis."""
    BASE, START, MASK = 0x1ffff000, 0x20001000, 0x7fff

    def __init__(self, trace, size):
        position = self.START + len(trace) % size | 4 * (len(trace) >= size)
        super().__init__({0xfbc: 0x47700a31, 0: position & self.MASK, 4: 1 << 31 | size.bit_length() - 5,
                          0xc: self.BASE})
        self.memory = bytearray(b"\xa5" * size)
        for index, byte in enumerate(trace):
            self.memory[index % size] = byte

    def write(self, offset, value):
        super().write(offset, value & self.MASK if offset == 0 else value)


def etm_of(trace_path):
    """With the registers of the snapshot that the trace is in."""
    offsets = {"TRCCONFIGR": 0x10, "TRCTRACEIDR": 0x40, "TRCIDR8": 0x180, "TRCIDR0": 0x1e0, "TRCIDR1": 0x1e4,
               "TRCIDR2": 0x1e8, "ETMCR": 0, "ETMIDR": 0x1e4, "ETMCCER": 0x1e8, "ETMTRACEIDR": 0x200}
    found = re.findall(r"(\w+)=(0x\w+)", (trace_path.parent / "source_0.ini").read_text())
    return Component({0xfcc: 0x13, **{offsets[name]: int(value, 16) for name, value in found if name in offsets}})


class Target:
    def __init__(self, kind, path, size, *flags):
        trace = Path(path).read_bytes()
        self.sink = MicroTraceBuffer(trace, int(size)) if kind == "mtb" else Buffer(trace, int(size), kind == "etf", flags)
        listed = [0xe0001000, ETM] + [SINK] * ("unlisted" not in flags)  # the first cannot be read
        table = {4 * i: (base - ROM_TABLE) % 2**32 | 3 for i, base in enumerate(listed)}
        self.components = {ROM_TABLE: Component(table, 1), ETM: etm_of(Path(path)), SINK: self.sink}

    def access(self, address, size, data):
        component, offset = self.components.get(address & ~0xfff), address - MicroTraceBuffer.START
        if component and size == 4 and data:
            component.write(address & 0xfff, int.from_bytes(bytes.fromhex(data), "little"))
            return "OK"
        if component and size == 4:
            return struct.pack("<I", component.read(address & 0xfff)).hex()
        if isinstance(self.sink, MicroTraceBuffer) and 0 <= offset <= len(self.sink.memory) - size:
            return self.sink.memory[offset:offset + size].hex()
        return "00" * size if address < 0x10000 else "E01"

    def answer(self, packet):
        if match := re.fullmatch(r"[mM](\w+),(\w+):?(\w*)", packet):
            return self.access(int(match[1], 16), int(match[2], 16), match[3])
        if match := re.match(r"qXfer:([\w-]+):read", packet):
            return "l" + FILES[match[1]]
        if packet.startswith("qSupported"):
            return "PacketSize=1000;qXfer:features:read+;qXfer:memory-map:read+"
        return {"?": "S05", "c": "S05", "g": "00" * 4 * len(REGISTERS), "D": "OK", "qAttached": "1"}.get(packet, "")


def serve(target):
    pending = b""
    while chunk := sys.stdin.buffer.read1():
        pending += chunk
        while match := re.search(rb"\$([^#]*)#..", pending):
            pending = pending[match.end():]
            reply = target.answer(match[1].decode("latin-1")).encode()
            sys.stdout.buffer.write(b"+$%s#%02x" % (reply, sum(reply) % 256))
            sys.stdout.buffer.flush()


if __name__ == "__main__":
    serve(Target(*sys.argv[1:]))
