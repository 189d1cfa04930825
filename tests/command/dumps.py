"""Small traces made by hand, and snapshots of them, for the tests of inputs and findings."""
import struct

from recordings import frames

SYNC = bytes(11) + b"\x80\x01\x01\x00"
ADDRESS = 0x1000
NOP, BRANCH_BACK = 0xd503201f, 0x54ffffe1
CODE = struct.pack("<II", NOP, BRANCH_BACK)  # a loop of two instructions
ROUNDS = 100


def start(address=ADDRESS, context=0x31):
    """ETMv4 for coming on at an address, by default at non-secure EL1 in AArch64."""
    target = bytes([0x9d, address >> 2 & 0x7f, address >> 9 & 0x7f]) + struct.pack("<Q", address)[2:]
    return b"\x04\x81" + bytes([context]) + target


def loop(address=ADDRESS, context=0x31):
    """A whole trace of ROUNDS times round CODE."""
    return SYNC + start(address, context) + b"\xf7" * ROUNDS


def swapped(data):
    return b"".join(data[i:i + 4][::-1] for i in range(0, len(data), 4))


def arm_elf(code, attributes=b""):
    """A 32-bit program with its code at ADDRESS, and a section of build attributes."""
    code_at, names = 52 + 32, b"\0.shstrtab\0.ARM.attributes\0"
    names_at = code_at + len(code)
    attributes_at = names_at + len(names)
    body = code + names + attributes
    body += bytes(-len(body) % 4)
    return (b"\x7fELF\1\1\1" + bytes(9)
            + struct.pack("<HHIIIIIHHHHHH", 2, 40, 1, ADDRESS, 52, code_at + len(body), 0x5000000, 52, 32, 1, 40, 3, 1)
            + struct.pack("<8I", 1, code_at, ADDRESS, ADDRESS, len(code), len(code), 5, 4) + body + bytes(40)
            + struct.pack("<10I", 1, 3, 0, 0, names_at, len(names), 0, 0, 1, 0)
            + struct.pack("<10I", 11, 0x70000003, 0, 0, attributes_at, len(attributes), 0, 0, 1, 0))


def subsection(vendor, profile):
    attributes = b"\x05a core\0\x07" + profile
    contents = vendor + b"\0\x01" + struct.pack("<I", 5 + len(attributes)) + attributes
    return struct.pack("<I", 4 + len(contents)) + contents


def snapshot_files():
    return {
        "snapshot.ini": "[snapshot]\nversion=1.0\n[device_list]\ndevice0=cpu.ini\ndevice1=etm.ini\n"
                        "[trace]\nmetadata=trace.ini\n",
        "cpu.ini": "[device]\nname=cpu_0\nclass=core\ntype=Cortex-A53\n[regs]\nPC(size:64)=0\n"
                   "[dump0]\nfile=code.bin\naddress=0x1000\n",
        "etm.ini": "[device]\nname=etm_0\nclass=trace_source\ntype=ETM4\n[regs]\nTRCCONFIGR(0x004)=0x1\n"
                   "TRCTRACEIDR(id:0x10)=0x10\nTRCIDR0=0x28000ea1\nTRCIDR1=0x4100f403\nTRCIDR2=0x488\nTRCIDR8=0\n",
        "trace.ini": "[trace_buffers]\nbuffers=buffer0\n[buffer0]\nname=etb\nfile=trace.bin\nformat=coresight\n"
                     "[source_buffers]\netm_0=etb\n[core_trace_sources]\ncpu_0=etm_0\n",
        "code.bin": CODE,
        "trace.bin": frames(0x10, loop()),
    }


def write_files(directory, files):
    directory.mkdir(exist_ok=True)
    for name, contents in files.items():
        (directory / name).write_bytes(contents.encode() if isinstance(contents, str) else contents)
    return directory
