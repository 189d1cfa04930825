"""The GDB command `corewalk`: reads a halted target's ETB, ETF or MTB, and decodes it.

It only reads and writes memory, so it works through any GDB server. The registers are those of Arm's
DDI 0314H (ETB), DDI 0461B (TMC), DDI 0486B (MTB) and IHI 0029F (ROM tables). It has been tested against
a simulation of them, and not on hardware.
"""
import os
import shlex
import struct
import subprocess
import tempfile
import time
from typing import Callable, Iterator, List, NamedTuple, Optional, Set

import gdb  # type: ignore[import]

# Of every CoreSight component.
LAR, DEVARCH, DEVID, DEVTYPE, PIDR0, PIDR1, CIDR0, CIDR1 = 0xfb0, 0xfbc, 0xfc8, 0xfcc, 0xfe0, 0xfe4, 0xff0, 0xff4
UNLOCK_KEY = 0xc5acce55
CLASS_ROM_TABLE = 1
ROM_TABLE_ARCHITECTURE, MTB_ARCHITECTURE = 0x0af7, 0x0a31
ETM_TYPE = 0x13
ETB_PART, TMC_PARTS = 0x907, (0x961, 0x9e8, 0x9e9, 0x9ea)
# The table that every Cortex-M has, and the one above it in a Cortex-M7.
ROM_TABLES = 0xe00ff000, 0xe00fe000

# Of an ETB and a TMC.
RSZ, STS, RRD, RRP, RWP, CTL, MODE, CBUFLEVEL, FFSR, FFCR = 4, 0xc, 0x10, 0x14, 0x18, 0x20, 0x28, 0x30, 0x300, 0x304
STS_FULL, STS_TMC_READY, FFSR_STOPPED = 1, 4, 2
FFCR_FORMATTING, FFCR_FLUSH, FFCR_STOP_ON_FLUSH = 3, 1 << 6, 1 << 12
CIRCULAR_BUFFER, CONFIGURED_AS_ETR = 0, 1

# Of an MTB.
POSITION, MASTER, BASE = 0, 4, 0xc
POSITION_WRAP, MASTER_MASK, MASTER_ENABLE = 4, 0x1f, 1 << 31

ETM3_REGISTERS = {"ETMCR": 0, "ETMIDR": 0x1e4, "ETMCCER": 0x1e8}
ETM4_REGISTERS = {"TRCCONFIGR": 0x10, "TRCIDR0": 0x1e0, "TRCIDR1": 0x1e4, "TRCIDR2": 0x1e8, "TRCIDR8": 0x180}
ETMTRACEIDR, TRCTRACEIDR = 0x200, 0x40

FLUSH_SECONDS = 1


class Component:
    def __init__(self, base: int) -> None:
        self.base = base

    def __getitem__(self, offset: int) -> int:
        return int.from_bytes(gdb.selected_inferior().read_memory(self.base + offset, 4), "little")

    def __setitem__(self, offset: int, value: int) -> None:
        gdb.selected_inferior().write_memory(self.base + offset, struct.pack("<I", value))

    def part(self) -> int:
        return (self[PIDR1] & 0xf) << 8 | self[PIDR0] & 0xff

    def wait(self, is_done: Callable[[], object]) -> bool:
        deadline = time.monotonic() + FLUSH_SECONDS
        while not is_done():
            if time.monotonic() > deadline:
                return False
            time.sleep(0.01)
        return True

    def read_words(self, count: int) -> bytes:
        return b"".join(struct.pack("<I", self[RRD]) for _ in range(count))


class Dump(NamedTuple):
    """A buffer's bytes, the oldest first."""
    data: bytes
    options: List[str]


def components(base: int, seen: Set[int]) -> Iterator[Component]:
    """Those at an address, or under the ROM table there. One that is powered down cannot be read."""
    if base in seen:
        return
    seen.add(base)
    component = Component(base)
    try:
        if component[CIDR0] & 0xff != 0x0d:
            return
        if component[CIDR1] >> 4 & 0xf != CLASS_ROM_TABLE and component[DEVARCH] & 0xffff != ROM_TABLE_ARCHITECTURE:
            yield component
            return
        for offset in range(0, 0x800, 4):
            entry = component[offset]
            if not entry:
                break
            if entry & 1:
                yield from components((base + (entry & ~0xfff)) & 0xffffffff, seen)
    except gdb.MemoryError:
        return


def flush_and_stop(sink: Component, status: int, stopped: int) -> None:
    """The stop must be enabled before the flush is asked for, in a write of its own."""
    if sink[status] & stopped:
        return
    sink[FFCR] |= FFCR_STOP_ON_FLUSH
    sink[FFCR] |= FFCR_FLUSH
    if not sink.wait(lambda: sink[status] & stopped):
        raise gdb.GdbError(f"The buffer at {sink.base:#x} did not finish flushing. Check that its clock is on, "
                           "and that no other sink, such as a TPIU with no probe, is stalling the trace bus.")


def read_ring(sink: Component) -> bytes:
    """With capture off. An ETB's pointers count words, and a TMC's bytes."""
    has_wrapped, end = sink[STS] & STS_FULL, sink[RWP]
    sink[RRP] = end if has_wrapped else 0
    return sink.read_words(sink[RSZ] if has_wrapped else end if sink.part() == ETB_PART else end // 4)


def read_etb(sink: Component) -> bytes:
    flush_and_stop(sink, FFSR, FFSR_STOPPED)
    sink[CTL] = 0
    return read_ring(sink)


def read_tmc(sink: Component) -> bytes:
    if sink[DEVID] >> 6 & 3 == CONFIGURED_AS_ETR:
        raise gdb.GdbError("That is an ETR. Save its memory with 'dump binary memory', and give that to corewalk.")
    if sink[MODE] & 3 != CIRCULAR_BUFFER:
        raise gdb.GdbError(f"The ETF at {sink.base:#x} is a FIFO, and keeps no trace. Write 0 to its MODE register.")
    if not sink[CTL] & 1:
        return read_ring(sink)
    flush_and_stop(sink, STS, STS_TMC_READY)
    data = sink.read_words(sink[CBUFLEVEL])
    sink[CTL] = 0
    return data


def read_buffer(sink: Component) -> Dump:
    """A buffer that was capturing is started again, empty."""
    sink[LAR] = UNLOCK_KEY
    was_on, control = sink[CTL] & 1, sink[FFCR] & ~FFCR_FLUSH
    is_etb = sink.part() == ETB_PART
    data = read_etb(sink) if is_etb else read_tmc(sink)
    if was_on:
        if is_etb:
            sink[RWP] = 0
        sink[FFCR] = control
        sink[CTL] = 1
    return Dump(data, ["--framing", "frames" if control & FFCR_FORMATTING else "bare", "--write-pointer", "0"])


def read_mtb(mtb: Component) -> Dump:
    """POSITION has only as many bits as the RAM's addresses, and writing ones to it shows how many."""
    master = mtb[MASTER]
    mtb[MASTER] = master & ~MASTER_ENABLE
    position = mtb[POSITION]
    mtb[POSITION] = 0xfffffff8
    address_mask = mtb[POSITION] | 7
    mtb[POSITION] = position
    size = 16 << (master & MASTER_MASK)
    if size > address_mask + 1:
        mtb[MASTER] = master
        raise gdb.GdbError(f"The MTB's MASTER register, {master:#x}, gives a buffer that is larger than its RAM.")
    end = position & (size - 1) & ~7
    start = mtb[BASE] + ((position & -size) - mtb[BASE] & address_mask)
    data = bytes(gdb.selected_inferior().read_memory(start, size))
    mtb[MASTER] = master
    return Dump((data[end:] if position & POSITION_WRAP else b"") + data[:end], ["--protocol", "mtb"])


def reader_of(component: Component) -> Optional[Callable[[Component], Dump]]:
    if component.part() in (ETB_PART, *TMC_PARTS):
        return read_buffer
    return read_mtb if component[DEVARCH] & 0xffff == MTB_ARCHITECTURE else None


def describe_etm(etm: Component, is_framed: bool) -> List[str]:
    """Both versions have their number in the same field."""
    is_etm4 = etm[ETM4_REGISTERS["TRCIDR1"]] >> 8 & 0xf == 4
    source = f"{etm[TRCTRACEIDR if is_etm4 else ETMTRACEIDR] & 0x7f}:" if is_framed else ""
    options = ["--protocol", source + ("etm4" if is_etm4 else "etm3"), "--core", source + "Cortex-M"]
    for name, offset in (ETM4_REGISTERS if is_etm4 else ETM3_REGISTERS).items():
        options += ["--reg", f"{source}{name}={etm[offset]:#x}"]
    return options


def is_m_profile() -> bool:
    return any(register.name.lower() == "xpsr" for register in gdb.selected_frame().architecture().registers())


def read_trace(sink_address: str) -> Dump:
    seen: Set[int] = set()
    listed = [found for table in ROM_TABLES if is_m_profile() for found in components(table, seen)]
    sinks = components(int(gdb.parse_and_eval(sink_address)), set()) if sink_address else iter(listed)
    for sink in sinks:
        read = reader_of(sink)
        if not read:
            continue
        dump = read(sink)
        if not dump.data:
            raise gdb.GdbError(f"The buffer at {sink.base:#x} is empty. Turn trace on, and run the program.")
        etms = [found for found in listed if found[DEVTYPE] & 0xff == ETM_TYPE and read is read_buffer]
        return Dump(dump.data, dump.options + (describe_etm(etms[0], "frames" in dump.options) if etms else []))
    if sink_address:
        raise gdb.GdbError(f"No ETB, ETF or MTB answers at {sink_address}. Check the address and its clock.")
    raise gdb.GdbError("The core's ROM tables list no ETB, ETF or MTB. If the chip's manual gives an address for one, "
                       "use 'set corewalk-sink ADDRESS'.")


def image_options() -> List[str]:
    paths = [file.filename for file in reversed(gdb.objfiles()) if not file.owner and os.path.isfile(file.filename)]
    return [word for path in paths for word in ("--image", path)]


class Sink(gdb.Parameter):  # type: ignore[misc]
    """When it is empty, the buffer is sought in a Cortex-M's ROM tables."""
    set_doc = "Set the address of the ETB, ETF or MTB that 'corewalk' reads."
    show_doc = "Show the address of the ETB, ETF or MTB that 'corewalk' reads."

    def __init__(self) -> None:
        super().__init__("corewalk-sink", gdb.COMMAND_TRACEPOINTS, gdb.PARAM_STRING_NOESCAPE)


class Corewalk(gdb.Command):  # type: ignore[misc]
    """Read the halted target's trace buffer, and decode it with the loaded ELF files.
Usage: corewalk [COMMAND [OPTION...]]

COMMAND is one of corewalk's, such as "calls" or "decode --last 50 --asm"; the default is "crash".
The trace is saved in a file, which later commands use until the target runs again."""

    def __init__(self) -> None:
        super().__init__("corewalk", gdb.COMMAND_TRACEPOINTS)
        self.sink = Sink()
        self.saved: List[str] = []  # the file and its options
        self.saved_from = ""
        gdb.events.cont.connect(self.forget)
        gdb.events.exited.connect(self.forget)

    def forget(self, _: object) -> None:
        self.saved = []

    def save(self) -> None:
        thread = gdb.selected_thread()
        if not thread or thread.is_running():
            raise gdb.GdbError("The target must be connected and halted.")
        # A server's memory map leaves out the debug registers.
        was_strict = gdb.parameter("mem inaccessible-by-default")
        gdb.execute("set mem inaccessible-by-default off")
        try:
            dump = read_trace(self.sink.value)
        except gdb.error as error:
            raise gdb.GdbError(f"The trace buffer cannot be read: {error}")
        finally:
            gdb.execute(f"set mem inaccessible-by-default {'on' if was_strict else 'off'}")
        with tempfile.NamedTemporaryFile(prefix="corewalk-", suffix=".bin", delete=False) as file:
            file.write(dump.data)
        self.saved, self.saved_from = [file.name, *dump.options], self.sink.value
        gdb.write(f"Saved {len(dump.data):,} bytes of trace, to be read as: {shlex.join(self.saved)}\n")

    def invoke(self, line: str, _: bool) -> None:
        self.dont_repeat()
        command, *options = gdb.string_to_argv(line) or ["crash"]
        if not self.saved or self.saved_from != self.sink.value:
            self.save()
        try:
            result = subprocess.run(["corewalk", command, *self.saved, *image_options(), *options],
                                    stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace")
        except OSError as error:
            raise gdb.GdbError(f"Cannot run corewalk: {error.strerror}. Is it in the PATH?")
        gdb.write(result.stdout)
        gdb.write(result.stderr, gdb.STDERR)


Corewalk()
