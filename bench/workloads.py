"""The benchmark's inputs: real programs run under QEMU, encoded once and kept under build/."""
import configparser
import contextlib
import os
import struct
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Iterator

import real_programs
from measure import Word

ROOT = real_programs.ROOT
BUILD = ROOT / "build"
INPUTS = BUILD / "bench/inputs"
PROGRAMS = BUILD / "tests/programs"

# Enough that no trace below repeats its run, except the longest.
ROUNDS = {"compress": 150, "interpret": 300, "sort": 400, "library": 300, "hot": 40}

PEER_PROTOCOLS = {
    "ETM4": ("ETMV4I", ["TRCTRACEIDR", "TRCCONFIGR", "TRCIDR0", "TRCIDR1", "TRCIDR2", "TRCIDR8"]),
    "ETE": ("ETE", ["TRCTRACEIDR", "TRCCONFIGR", "TRCIDR0", "TRCIDR1", "TRCIDR2", "TRCIDR8"]),
    "ETM3": ("ETMV3", ["ETMTRACEIDR", "ETMCR", "ETMIDR", "ETMCCER"]),
    "PTM": ("PTM", ["ETMTRACEIDR", "ETMCR", "ETMIDR", "ETMCCER"]),
    "PFT": ("PTM", ["ETMTRACEIDR", "ETMCR", "ETMIDR", "ETMCCER"]),
    "STM": ("STM", ["STMTCSR"]),
}


def generate(path: Path, command: str, *arguments: Word) -> Path:
    made = path.with_name(path.name + ".made")
    recipe = " ".join(map(str, [command, *arguments]))
    if not made.exists() or made.read_text() != recipe:
        INPUTS.mkdir(parents=True, exist_ok=True)
        subprocess.run([BUILD / "tests/generator/cw-generate", command, "-o", path, *arguments],
                       check=True, stdout=subprocess.DEVNULL)
        made.write_text(recipe)
    return path


def recorded(program: str) -> Path:
    if program in real_programs.PROGRAMS:
        return generate(INPUTS / f"{program}.run", "record", *real_programs.command(program))
    rounds = ROUNDS[program.split("-")[0]]
    return generate(INPUTS / f"{program}.run", "record", PROGRAMS / program, str(rounds))


@dataclass(frozen=True)
class Workload:
    title: str
    programs: str  # separated by spaces
    options: str
    kind: str = "snapshot"
    code_kept: int = 0  # if not 0, the image is cut to this many bytes

    def path(self) -> Path:
        if self.kind == "corpus":
            return ROOT.parent / "shared/corpus/opencsd" / self.options
        name = "-".join([self.kind, *self.programs.split(), *self.options.replace("-", " ").split(),
                         str(self.code_kept)])
        runs = [recorded(program) for program in self.programs.split()]
        path = generate(INPUTS / name, self.kind, "--no-truth", *self.options.split(), *runs)
        if self.code_kept:
            self.cut_code(path)
        return path

    def cut_code(self, snapshot: Path) -> None:
        core = read_ini(snapshot / "cpu_0.ini")
        core["dump0"]["length"] = hex(self.code_kept)
        with open(snapshot / core["dump0"]["file"], "r+b") as code:
            code.truncate(self.code_kept)
        with open(snapshot / "cpu_0.ini", "w") as file:
            core.write(file, space_around_delimiters=False)

    def trace(self) -> Path:
        path = self.path()
        return path / read_ini(path / "trace.ini")["buffer0"]["file"] if path.is_dir() else path

    def program(self) -> Path:
        return PROGRAMS / self.programs.split()[0]

    def with_images(self) -> list[Word]:
        """The snapshot and the ELF files that ran, whose symbols a user would want."""
        truth = (self.path() / "truth.txt").read_text().splitlines()
        images = [line.split(maxsplit=3) for line in truth if line.startswith("image ")]
        return [self.path(), *(f"--image={path}@{bias}".removesuffix("@0x0")
                               for _, _, bias, path in images)]

    def peer_arguments(self) -> list[Word]:
        """What opencsd-client takes in place of the snapshot."""
        snapshot = self.path()
        described: dict[str, None] = {}
        for name in read_ini(snapshot / "snapshot.ini")["device_list"].values():
            device = read_ini(snapshot / name)
            for section in device:
                if section.startswith("dump"):
                    described.setdefault(describe_dump(snapshot, device[section], list(described)))
            if device["device"]["class"] == "trace_source":
                described[describe_source(device)] = None
        return ["bare" if "--bare" in self.options else "framed", self.trace(), *described]


def read_ini(path: Path) -> configparser.ConfigParser:
    ini = configparser.ConfigParser(strict=False)
    ini.read(path)
    return ini


def describe_dump(snapshot: Path, dump: configparser.SectionProxy, known: list[str]) -> str:
    """OpenCSD has one memory map for all cores, so each address is given once."""
    address = f"@{int(dump['address'], 0):#x}"
    return next((word for word in known if word.endswith(address)),
                f"{snapshot / dump['file']}{address}")


def describe_source(device: configparser.ConfigParser) -> str:
    kind = next(kind for kind in PEER_PROTOCOLS if device["device"]["type"].startswith(kind))
    protocol, names = PEER_PROTOCOLS[kind]
    registers = {key.split("(")[0].upper(): int(value, 0) for key, value in device["regs"].items()}
    values = [registers[name] >> (16 if kind == "STM" else 0) for name in names]
    return f"{protocol}={','.join(map(hex, values))}"


@contextlib.contextmanager
def repeated(trace: Path, size: float, tail: bytes = b"") -> Iterator[Path]:
    """Generated buffers start with a sync and end complete, so copies of one make a longer one."""
    with tempfile.NamedTemporaryFile(dir=INPUTS) as whole:
        part = trace.read_bytes()
        while whole.tell() < size:
            whole.write(part)
        whole.write(tail)
        whole.flush()
        os.fsync(whole.fileno())  # or the writing would go on during the timing
        yield Path(whole.name)


def from_trace_port(trace: Path, framing: str) -> Path:
    """A frame sync after every 16 frames; for DSTREAM, also a footer to each block."""
    def with_insertions(data: bytes, period: int, insertion: bytes) -> bytes:
        return insertion.join(data[at:at + period] for at in range(0, len(data), period))

    path = INPUTS / f"{trace.parent.name}.{framing}"
    if not path.exists():
        sync = b"\xff\xff\xff\x7f"
        stream = sync + with_insertions(trace.read_bytes(), 256, sync)
        path.write_bytes(stream if framing == "tpiu" else with_insertions(stream, 504, bytes(8)))
    return path


def branch_records() -> tuple[Path, str]:
    """An MTB's records of a Thumb loop that calls a function, and the --image for them."""
    trace, code = INPUTS / "mtb.bin", INPUTS / "mtb-code.bin"
    INPUTS.mkdir(parents=True, exist_ok=True)
    code.write_bytes(bytes.fromhex("00bf 00f001f8 fbe7 00bf 7047"))  # NOP, BL, B; NOP, BX LR
    trace.write_bytes(struct.pack("<6I", 0x1002, 0x1008, 0x100a, 0x1006, 0x1006, 0x1000) * 50_000)
    return trace, f"{code}@0x1000"


def as_hex_words(trace: Path) -> Path:
    """As gdb's x/4xw prints it."""
    path = INPUTS / f"{trace.parent.name}.txt"
    if not path.exists():
        words = memoryview(trace.read_bytes()).cast("I")
        with open(path, "w") as text:
            for i in range(0, len(words), 4):
                row = "".join(f"\t{word:#010x}" for word in words[i:i + 4])
                text.write(f"{0x20000000 + 4 * i:#x}:{row}\n")
    return path


COMPRESS = Workload("compressor", "compress-a64", "--bytes 32M")
INTERPRET = Workload("interpreter", "interpret-a64", "--bytes 32M")
SORT = Workload("sort", "sort-a64", "--bytes 32M")
LIBRARY = Workload("C library", "library-a64", "--bytes 32M")
SHORT = Workload("C library, 2 MB", "library-a64", "--bytes 2M")
PTM = Workload("PTM", "library-t32", "--bytes 16M --protocol ptm")
ETM3 = Workload("ETMv3", "library-t32", "--bytes 16M --protocol etm3")
ETE = Workload("ETE", "library-a64", "--bytes 16M --protocol ete")
TINY = Workload("C library, 64 KB", "library-a64", "--bytes 64K")

# The ways in which each real program is traced, and the share of a target that each should reach.
AS_PERF_RECORDS = "--timestamps --switch-interval 1M"
TRACE_OPTIONS = {
    "plain": ("", 1.0),
    "timestamps and context IDs": (AS_PERF_RECORDS, 1.0),
    "cycle counts": ("--cycles", 0.5),
    "return stack": ("--return-stack", 0.5),
    "speculation": ("--speculation 16", 0.5),
}
CC1 = Workload("GCC's cc1", "cc1", "")
LONG_CC1 = Workload("GCC's cc1, 1 GB", "cc1", "--bytes 1G")

INSTRUCTION_TRACE = [
    COMPRESS, INTERPRET, SORT, LIBRARY, ETE,
    Workload("Thumb", "library-t32", "--bytes 16M"),
    Workload("4 MB of hot code", "hot-a64", "--bytes 16M"),
    Workload("timestamps and cycle counts", "library-a64", "--bytes 32M --timestamps --cycles"),
    Workload("return stack", "library-a64", "--bytes 16M --return-stack"),
    Workload("six sources", "library-a64", "--bytes 32M --sources 6"),
    Workload("a context every 40 bytes", "library-a64", "--bytes 32M --context-interval 40"),
    Workload("mostly missing code", "library-a64", "--bytes 32M", code_kept=0x4000),
    Workload("speculation", "library-a64", "--bytes 32M --speculation 16"),
    Workload("bare", "library-a64", "--bytes 16M --bare"),
    PTM,
    Workload("PTM, return stack", "library-t32", "--bytes 12M --protocol ptm --return-stack"),
    ETM3,
    Workload("ETMv3, interpreter", "interpret-t32", "--bytes 16M --protocol etm3"),
    Workload("cc1 on a Juno (1 MB)", "", "bugfix-exact-match", kind="corpus"),
]

STM = Workload("STM", "", "--protocol stm --bytes 32M --timestamps", kind="stimulus")
ITM = Workload("ITM", "", "--protocol itm --bytes 32M --timestamps", kind="stimulus")

PER_THREAD = Workload("per-thread", "library-a64", "--bytes 16M", kind="perf")
CPU_WIDE = Workload("CPU-wide, a switch every 5,000 instructions",
                    "library-a64 sort-a64 interpret-a64",
                    "--bytes 16M --cpu-wide --sources 2 --switch-interval 5000", kind="perf")
SWITCHING = Workload("per-thread, a switch every 5,000 instructions", CPU_WIDE.programs,
                     "--bytes 16M --sources 2 --switch-interval 5000", kind="perf")
SHORT_RECORDING = Workload("per-thread, 256 KB", "library-a64", "--bytes 256K", kind="perf")
