"""Makes each fuzz target's first inputs, from generated trace. trace.c and files.c say their forms."""
import configparser
import io
import itertools
import random
import shutil
import struct
import zipfile

import printers
import recordings
import test_android
import test_jit
import test_kernel
import test_ports
from support import ROOT, corewalk, run
from generator import PROGRAMS, Truth, generate, recorded

PROTOCOLS = ["etm4", "ete", "etm3", "ptm", "stm", "itm", "mtb"]
REGISTERS = ["TRCCONFIGR", "TRCIDR0", "TRCIDR1", "TRCIDR2", "TRCIDR8", "TRCDEVARCH", "ETMCR", "ETMIDR",
             "ETMCCER", "STMTCSR", "ITMTCR"]
IMAGES = [None, "demo-a64", "demo-t32", "demo-a32", "library-pie-a64", "fan.elf"]
SNAPSHOT_FILES = ["snapshot.ini", "trace.ini", "cpu_0.ini", "source_0.ini", "cpu_1.ini", "source_1.ini",
                  "trace.bin"]
MANNERS = [bytes(manner) for manner in [(0, 1, 7, 0), (1, 0, 33, 0), (2, 130, 0, 2), (0, 0, 0, 2), (3, 1, 1, 0)]]
FULL_SYNC = b"\xff\xff\xff\x7f"
RICH = "--timestamps --cycles --switch-interval 200"
TRACES = [
    ("etm4", "demo-a64", ""),
    ("etm4", "demo-a64", f"{RICH} --return-stack"),
    ("etm4", "demo-a64", "--speculation 6 --cycles --commits-in-cycles --return-stack"),
    ("etm4", "demo-a32", "--context-interval 40"),
    ("etm4", "demo-t32", "--data --timestamps --return-stack --speculation 1 --core Cortex-M7"),
    ("ete", "demo-a64", f"{RICH} --speculation 16"),
    ("etm3", "demo-t32", "--alternative-branches"),
    ("etm3", "demo-t32", "--core Cortex-M3"),
    ("etm3", "demo-a32", RICH),
    ("etm3", "demo-t32", "--data"),
    ("ptm", "demo-t32", "--return-stack"),
    ("ptm", "demo-a32", RICH),
    ("stm", None, "--timestamps"),
    ("itm", None, "--timestamps"),
]


class Snapshot:
    def __init__(self, directory, protocol, program, options):
        shutil.rmtree(directory, ignore_errors=True)
        self.directory, self.protocol = directory, protocol
        self.core = 2 if "Cortex-M" in options else 0
        arguments = ["-o", directory, "--protocol", protocol, "--sync-period", 128, *options.split()]
        if program:
            run = recorded(program, *["--data"] * ("--data" in options))
            generate("snapshot", *arguments, "--repeat", 2, run)
        else:
            generate("stimulus", *arguments, "--bytes", 600)
        self.trace = self.read("trace.bin")

    def read(self, name):
        path = self.directory / name
        return path.read_bytes() if path.exists() else b""

    def ini(self, name):
        ini = configparser.ConfigParser()
        ini.read(self.directory / name)
        return ini

    def source(self, index=0):
        values = self.ini(f"source_{index}.ini")["regs"]
        return struct.pack("<3B11I", 0x10 + 2 * index, PROTOCOLS.index(self.protocol), self.core,
                           *(int(values.get(name, "0"), 0) for name in REGISTERS))

    def code(self):
        core = self.ini("cpu_0.ini")
        dump = core["dump0"] if "dump0" in core else {"address": "0", "file": "none"}
        code = self.read(dump["file"])
        return struct.pack("<QH", int(dump["address"], 0), len(code)) + code


def pieces(data, size):
    return [data[i:i + size] for i in range(0, len(data), size)]


def framings(frames):
    """Each framing's number, and the frames in it."""
    port = b"".join(FULL_SYNC + piece[:6] + FULL_SYNC[2:] + piece[6:] for piece in pieces(frames, 64))
    yield 0, frames
    yield 0, frames[:100] + FULL_SYNC * 4 + frames
    yield 2, port
    yield 3, b"".join(piece + bytes(8) for piece in pieces(port, 504))


def hex_texts(data):
    rows = list(enumerate(pieces(data[:320], 16)))
    yield "(gdb) x/80xw buffer\n" + "".join(
        f"{0x2000 + 16 * i:#x} <buffer+{16 * i}>:\t0x" + "\t0x".join(w[::-1].hex() for w in pieces(row, 4)) + "\n"
        for i, row in rows)
    yield "".join(f"{16 * i:08x}: {row.hex(' ', 2)}  ...a.b.......... \n" for i, row in rows)
    yield "".join(f"{16 * i:08x}  {row.hex(' ')}  |................|\n" for i, row in rows) + "*\n00000400\n"
    yield "\ufeffuint8_t trace[] = {\n" + "".join(f"0x{row.hex(',').replace(',', ', 0x')},\n" for _, row in rows) + "};"
    yield data[:320].hex()
    for seed in range(24):
        text = printers.draw_text(random.Random(seed), data[:96])
        yield text if seed % 4 else printers.hard_wrapped(text, 60)
    yield printers.intel_hex(printers.pieces_of(data[:96], 0xffe0))
    yield printers.s_records(printers.pieces_of(data[:96], 0xffe0))


def mtb(snapshot):
    """Roughly the run: each last instruction is taken to be two bytes long."""
    runs = Truth(snapshot.directory / "truth.txt").runs[16]
    return b"".join(struct.pack("<II", run[1] - 2, following[0]) for run, following in zip(runs, runs[1:]))


def trace_seeds(scratch):
    manners = itertools.cycle(MANNERS)
    for protocol, program, options in TRACES:
        bare = Snapshot(scratch, protocol, program, f"{options} --bare")
        target = "etm4" if protocol in ("etm4", "ete") else "etm3-ptm" if program else "stm-itm-mtb"
        for manner in MANNERS:
            yield target, manner + bare.source() + bare.code() + bare.trace
            if "Cortex-M7" in options:
                source = struct.pack("<3B44x", 0, PROTOCOLS.index("mtb"), bare.core)
                yield "stm-itm-mtb", manner + source + bare.code() + mtb(bare)
        image = bytes([IMAGES.index(program), 0])
        yield "dump", image + bare.trace

        count = 2 if program else 1
        framed = Snapshot(scratch, protocol, program, f"{options} --sources {count}" if program else options)
        sources = b"".join(map(framed.source, range(count)))
        for framing, trace in framings(framed.trace):
            yield "frames", next(manners) + bytes([framing, count]) + sources + framed.code() + trace
            yield "dump", image + trace[:1500]
        yield "snapshot", b"\f".join(map(framed.read, SNAPSHOT_FILES))
        if not options:
            shutil.copy(scratch / "code_0_0.bin", scratch.parent)
            for text in hex_texts(framed.trace):
                yield "hex", text.encode()
                yield "hex", text[:400].encode("utf-16")
                yield "dump", image + text.encode()


def perf_seeds(scratch):
    runs = [recorded("demo-a64"), recorded("demo-t32")]
    for options in ("", "--protocol ete --bare --sources 1", "--cpu-wide --switch-interval 300 --aux-size 256"):
        generate("perf", "-o", scratch, *options.split(), *runs)
        yield "perf", scratch.read_bytes()

    made = recordings.Recording(cpus=2, config=recordings.CONTEXT_ID | recordings.TIMESTAMPS,
                                clock=(10, 1024, 0, 0, 2**56 - 1, 0x101))
    made.kernel_mmap(0xffff800008000000, 0x1000, "[kernel.kallsyms]_text")
    made.name(7, "demo", is_exec=True)
    made.mmap(7, 0x400000, "/demo-a64", offset=0)
    made.list_build_id("/other", b"\x01" * 20)
    made.fork(8, 8, 7)
    made.start(7)
    for cpu, flags in enumerate((recordings.TRUNCATED, recordings.OVERWRITE)):
        made.hardware_id(cpu, 0x20 + cpu, sink=1)
        trace = recordings.SYNC + recordings.timestamp(900) + recordings.visit(0x400200, tid=7 + cpu)
        made.trace(recordings.frames(0x20 + cpu, trace), flags, tid=7, cpu=cpu)
    made.add(17, struct.pack("<QIHH", 0xffff800008001000, 8, 1, 0) + b"bpf_prog\0")
    made.add(20, struct.pack("<QHHII", 0xffff800008000000, 4, 4, 0xd503201f, 0x14000002))
    made.exit(8)
    yield "perf", made.file()
    yield "perf", made.pipe()
    made.compress(200)
    yield "perf", made.file()


def sized(*files):
    return b"".join(struct.pack("<H", len(each)) + each for each in files)


def kernel_seeds(scratch):
    text = test_kernel.function("start", "nop\nnop\nkey 0, 3f, 0\nalternative 3, 3f, 0\nbl start\n3: ret")
    start = test_kernel.MOVED
    trace = recordings.SYNC + recordings.visit(start, level=1) + b"\xf7" + test_kernel.address_packet(start)
    for source, flags, symbols in (
            (test_kernel.MACROS + text + test_kernel.ENDING,
             f"-static -Wl,-N,-e,_text,-Ttext={test_kernel.LINKED:#x}", f"{start:x} T _stext\n"),
            (test_kernel.Modules.MODULE, "-c", f"{start:x} t fat_read\t[fat_fs]\n")):
        run("aarch64-linux-gnu-gcc", "-nostdlib", "-Wa,--defsym,RUNNING=0", *flags.split(), "-o", scratch,
            "-xassembler", "-", input=source)
        yield "kernel", sized(scratch.read_bytes(), symbols.encode()) + trace


def jit_seeds():
    base, dump = test_jit.BASE, test_jit.Jitdump()
    dump.lines(base, (0, b"Main.java", 10), (2, b"\xff", 11))
    dump.load(0, base, "Main::run", 4)
    dump.load(1, base + 64, "other", 3)
    dump.move(2, 2, base + 128)
    for marker in "/jit-7.dump", "/other":
        made = recordings.Recording(clock_id=test_jit.MONOTONIC)
        made.mmap(7, base, "//anon")
        made.mmap(7, test_jit.OTHER, marker, offset=0)
        made.trace(recordings.visit(base, 7) + recordings.visit(base + 128, 7))
        yield "jit", sized(dump.data, f"{base:x} 40 first\n{base + 64:x} 40 a\n{base + 64:x} 20 b\n".encode()) + made.file()


def archive_seeds():
    made = recordings.Recording()
    made.mmap(7, 0x10000, "/base.apk!/lib/libone.so")
    made.mmap(7, 0x20000, "/base.apk", offset=43 + recordings.CODE_OFFSET)
    made.trace(recordings.visit(0x10000, 7) + recordings.visit(0x20000, 7))
    session = {"metadata": "[device 1]\nsamplerate=24 MHz\nunitsize=1\nprobe1=SWO\n", "logic-1-1": b"\0\0\1\1\1\1" * 50}
    for members, method in (({"lib/libone.so": recordings.program(3)}, zipfile.ZIP_STORED),
                            ({"lib/libone.so": recordings.program(3)}, zipfile.ZIP_DEFLATED),
                            ({"version": "2", **session}, zipfile.ZIP_STORED)):
        data = io.BytesIO()
        with zipfile.ZipFile(data, "w", method) as archive:
            for name, content in members.items():
                archive.writestr(name, content)
        yield "archive", sized(data.getvalue()) + made.file()


def branch_list_seeds():
    part = test_android.binary("/demo-a64", {(0x400244, "ENE"): 3, (0x400144, "E"): 1})
    older = test_android.field(1, test_android.MAGIC) + part
    for data in older, recordings.zstd(older), test_android.newer_form(part, part):
        yield "branch-list", data


def sample_seeds():
    yield "symbols", (ROOT / "examples/thermostat/thermostat.elf").read_bytes()
    yield "symbols", (ROOT / "examples/fan/boot.elf").read_bytes()
    for name in "trace.bin", "swo.bin":
        trace, image = (ROOT / "examples/fan" / name).read_bytes()[:4000], bytes([IMAGES.index("fan.elf"), 0])
        yield "dump", image + trace
        yield "dump", image + b"".join(test_ports.orbflow(1, piece) for piece in pieces(trace, 200))


def coverage_seeds(scratch):
    for program, protocol in ("demo-a64", "etm4"), ("demo-t32", "etm3"), ("demo-a32", "ptm"):
        Snapshot(scratch, protocol, program, "")
        saved = corewalk("coverage", scratch, "--image", PROGRAMS / program, "--format=counts").stdout
        yield "coverage", saved.replace(f"{PROGRAMS.resolve()}/", "").encode()


AUTOFDO = b"1\n1000-1004:1\n1\n1000:2\n1\n1004->100c:3\n// build_id: 0x0c9a20bf\n// /bin/app\n\n"


WORDS = [b"1.5 GHz", b"1.25,1300ms", b"0x10,", b"[SysTick]#3", b"filter 0x1000/4, stop main #2 @ app", b"0,2-3",
         b"decltype (a<b) n::f<int>(int (*)(), char) const [clone .cold]", b"bool operator< <T>(T)"]


def make(corpora, files):
    """Writes seeds under `corpora`, by target, and the images that they name to `files`."""
    for image in IMAGES[1:]:
        shutil.copy(PROGRAMS / image, files)
    seeds = itertools.chain([("autofdo", AUTOFDO), ("autofdo", AUTOFDO * 2)], (("words", word) for word in WORDS),
                            trace_seeds(files / "generated"), perf_seeds(files / "generated.data"),
                            kernel_seeds(files / "generated.elf"), jit_seeds(), archive_seeds(),
                            branch_list_seeds(), sample_seeds(), coverage_seeds(files / "generated"))
    for number, (target, seed) in enumerate(seeds):
        (corpora / target).mkdir(parents=True, exist_ok=True)
        (corpora / target / f"seed-{number}").write_bytes(seed)
