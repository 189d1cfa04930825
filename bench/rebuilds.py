#!/usr/bin/env python3
"""Edits one function of a traced program, rebuilds it, and decodes the old trace with it (docs/damage.md)."""
import argparse
import functools
import itertools
import random
import re
import shutil
import struct
import subprocess
import tempfile
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SOURCES = ROOT / "tests/programs"
PROGRAMS = ["sort", "compress", "interpret", "library", "demo"]
COMPILERS = {"a64": "aarch64-linux-gnu-gcc", "a32": "arm-linux-gnueabihf-gcc -marm",
             "t32": "arm-linux-gnueabihf-gcc -mthumb"}
FLAGS = ["-O2 -static", "-O2 -fno-inline -static", "-Os -fno-inline -static", "-Og -static"]
DEMO_FLAGS = "-Og -fno-inline -fno-pie -static -nostdlib -Wl,--entry=start"
EDITS = ["edited++;", "if (edited) edited = 3;", "if (edited > 7) edited *= edited; else edited = 1;",
         "for (int k = 0; k < edited; k++) edited /= 2;"]
INPUTS = ["dump", "snapshot", "recording", "dump", "pipe"]
COMMANDS = ["decode", "profile", "--last 50"]
JSON_RANGE = rb'"type":"range"[^\n]*?"start":"(\w+)","end":"(\w+)"'

# How often the code from a start to an end ran.
Spans = Counter[tuple[int, int]]


def run(*command: object, piped: bytes | None = None) -> subprocess.CompletedProcess[bytes]:
    return subprocess.run([str(word) for word in command], capture_output=True, check=True, input=piped)


@dataclass(frozen=True)
class Build:
    elf: bytes
    base: int  # where the file's first byte is loaded
    code_size: int
    functions: frozenset[tuple[int, int, str]]  # start, end and name
    mnemonics: dict[int, str]  # by address, in the program's own functions


@functools.lru_cache(maxsize=None)
def compiled(source: str, isa: str, flags: str) -> Build:
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory) / "program"
        # With build IDs, a recording would refuse the other build before it was decoded.
        run(*COMPILERS[isa].split(), "-D_GNU_SOURCE", "-Wl,--build-id=none", f"-I{SOURCES}", "-o", path, "-xc", "-",
            *flags.split(), piped=source.encode())
        tools = COMPILERS[isa].partition("gcc")[0]
        symbols = re.findall(r"^(\w+) (\w+) [tTWi] (\S+)$", run(tools + "nm", "-S", path).stdout.decode(), re.MULTILINE)
        functions = frozenset((int(start, 16) & ~1, (int(start, 16) & ~1) + int(size, 16), name)
                              for start, size, name in symbols)
        own = set(re.findall(r"^\w.*?(\w+)\(", source, re.MULTILINE))
        stop = max(end for _, end, name in functions if name.partition(".")[0] in own)
        listing = run(tools + "objdump", "-d", "--no-show-raw-insn", f"--stop-address={stop}", path).stdout.decode()
        elf = path.read_bytes()
    mnemonics = {int(address, 16): name for address, name in re.findall(r"^ +(\w+):\t(\S+)", listing, re.MULTILINE)}
    header, first = ("<IIQQQQ", 64) if isa == "a64" else ("<IIIII", 52)
    for offset in range(first, len(elf), 56 if isa == "a64" else 32):
        segment = struct.unpack_from(header, elf, offset)
        if segment[0] == 1:
            return Build(elf, segment[-3], segment[-1], functions, mnemonics)
    raise ValueError("there is no loadable segment")


def edit(source: str, chance: random.Random) -> str:
    """Adds a statement after one that stands directly in a function's body."""
    bodies = re.finditer(r"^\{$.*?^\}", source, re.MULTILINE | re.DOTALL)
    statement = re.compile(r"^    (?!return|static|else|\})\w.*;\n(?!    else)", re.MULTILINE)
    places = [found.end() for body in bodies for found in statement.finditer(source, body.start(), body.end())]
    place = chance.choice(places)
    return f"static volatile int edited;\n{source[:place]}    {chance.choice(EDITS)}\n{source[place:]}"


def halfwords(spans: Spans) -> Counter[int]:
    counts: Counter[int] = Counter()
    for (start, end), count in spans.items():
        for address in range(start, end, 2):
            counts[address] += count
    return counts


def differing(ran: Build, other: Build) -> set[int]:
    """The halfwords that are other code in the other build: all of a function that has moved, and in the edited one
    the instructions that have another mnemonic. The rest have at most other registers and offsets."""
    places = {(start, name) for start, _, name in ran.functions}
    wrong: set[int] = set()
    for start, end, name in other.functions:
        if (start, name) not in places:
            wrong.update(range(start, end, 2))
    for address, following in itertools.pairwise(sorted(other.mnemonics)):
        if ran.mnemonics.get(address) != other.mnemonics[address]:
            wrong.update(range(address, min(following, address + 4), 2))
    return wrong


@dataclass
class Result:
    reported: Counter[str] = field(default_factory=Counter)  # halfwords of code, by command
    never_ran: Counter[str] = field(default_factory=Counter)
    sound: int = 0  # what ran below the first difference
    kept: int = 0  # how much of that `decode` reported
    finding: str = ""

    def share(self, command: str) -> float:
        return 100 * self.never_ran[command] / max(self.reported[command], 1)


def spans_in(text: bytes, pattern: bytes) -> Spans:
    found = Counter(re.findall(pattern, text))
    return Counter({(int(start, 16), int(end, 16)): count for (start, end), count in found.items()})


def exported(output: bytes, base: int) -> Spans:
    """AutoFDO's ranges are file offsets, and end at their last instruction, of which this counts the first halfword."""
    spans: Spans = Counter()
    for start, last, count in re.findall(rb"^(\w+)-(\w+):(\d+)$", output, re.MULTILINE):
        spans[base + int(start, 16), base + int(last, 16) + 2] += int(count)
    return spans


@dataclass
class Rebuild:
    """A trace of one build, beside the other build."""
    title: str
    kind: str
    arguments: list[object]  # for any of corewalk's commands
    piped: bytes | None
    base: int
    true: Counter[int]  # how often each halfword ran
    wrong: set[int]
    first: int  # the lowest address that is wrong


def prepare(seed: int, generator: Path, directory: Path) -> Rebuild:
    chance = random.Random(seed)
    name, kind = PROGRAMS[seed % 5], INPUTS[(seed + seed // 5) % 5]
    isa = chance.choice(list(COMPILERS))
    protocol = chance.choice(["etm4", "ete"] if isa == "a64" else ["etm4", "ptm", "etm3"])
    options = ["--protocol", protocol, "--seed", str(seed)]
    if protocol != "etm3" and chance.random() < 0.3:
        options.append("--return-stack")
    if chance.random() < 0.3:
        options += ["--switch-interval", "20000"]
    source, flags = (SOURCES / f"{name}.c").read_text(), DEMO_FLAGS if name == "demo" else chance.choice(FLAGS)
    builds = [compiled(source, isa, flags), compiled(edit(source, chance), isa, flags)]
    ran, other = builds if chance.random() < 0.7 else reversed(builds)

    program, trace = directory / "program", directory / ("perf.data" if kind == "recording" else "snapshot")
    program.write_bytes(ran.elf)
    program.chmod(0o755)
    run(generator, "record", "-o", directory / "run", program)
    run(generator, "perf" if kind == "recording" else "snapshot", "-o", trace, *options, directory / "run")
    truth = (directory / "perf.data.truth" if kind == "recording" else trace / "truth.txt").read_bytes()
    shutil.move(program, directory / "ran")
    program.write_bytes(other.elf)

    arguments: list[object] = [trace]
    if kind == "snapshot":
        code = trace / "code_0_0.bin"
        start = ran.elf.find(code.read_bytes())
        code.write_bytes(other.elf[start:start + code.stat().st_size])
    elif kind != "recording":
        arguments = ["-" if kind == "pipe" else trace / "trace.bin", "--image", program]
    wrong = differing(ran, other)
    first = min(wrong, default=ran.base + ran.code_size)
    title = f"{seed} {name}-{isa} {kind} {' '.join(options[1:2] + options[4:])}, differs from {first:#x}"
    true = halfwords(spans_in(truth, rb"(?m)^run \d+ (\w+) (\w+)"))
    piped = (trace / "trace.bin").read_bytes() if kind == "pipe" else None
    return Rebuild(title, kind, arguments, piped, ran.base, true, wrong, first)


def measure(rebuild: Rebuild, *corewalk: object) -> Result:
    def command_output(command: str, *options: object) -> subprocess.CompletedProcess[bytes]:
        return run(*corewalk, command, *rebuild.arguments, *options, piped=rebuild.piped)

    decoded = command_output("decode", "--format", "json")
    reports = {
        "decode": spans_in(decoded.stdout, JSON_RANGE),
        "--last 50": spans_in(command_output("decode", "--format", "json", "--last", 50).stdout, JSON_RANGE),
    }
    if rebuild.kind != "snapshot" and reports["decode"]:  # an export is of an ELF file
        reports["profile"] = exported(command_output("profile", "--format", "autofdo").stdout, rebuild.base)

    true, wrong, first = rebuild.true, rebuild.wrong, rebuild.first
    result = Result(finding=decoded.stderr.decode().split("\n")[0])
    for command, spans in reports.items():
        counts = halfwords(spans)
        result.reported[command] = sum(counts.values())
        result.never_ran[command] = sum(count if address in wrong else max(count - true[address], 0)
                                        for address, count in counts.items())
        if command == "decode":
            result.sound = sum(count for address, count in true.items() if address < first)
            result.kept = sum(min(count, true[address]) for address, count in counts.items() if address < first)
    return result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seeds", type=int, nargs="*", default=range(50))
    parser.add_argument("--corewalk", type=Path, default=ROOT / "build/corewalk", help="the command to measure")
    parser.add_argument("--keep", type=Path, help="a directory in which to leave each rebuild's files")
    arguments = parser.parse_args()
    results, total = [], Result()
    for seed in arguments.seeds:
        with tempfile.TemporaryDirectory() as scratch:
            directory = (arguments.keep or Path(scratch)) / str(seed)
            directory.mkdir(parents=True, exist_ok=True)
            rebuild = prepare(seed, ROOT / "build/tests/generator/cw-generate", directory)
            result = measure(rebuild, arguments.corewalk)
        print(f"{rebuild.title}: never ran", *(f"{result.share(command):.1f}%" for command in COMMANDS),
              f"of {result.reported['decode']}, kept {result.kept} of {result.sound}\n    {result.finding[:170]}",
              flush=True)
        results.append(result)
        total.reported += result.reported
        total.never_ran += result.never_ran

    print("| Command | Never ran, of all reported | Rebuilds over 1% | Worst |\n|---|--:|--:|--:|")
    for command in COMMANDS:
        shares = [result.share(command) for result in results]
        over = sum(share > 1 for share in shares)
        print(f"| `{command}` | {total.share(command):.3f}% | {over} | {max(shares):.1f}% |")
    named = sum("wrong-image" in result.finding for result in results)
    kept = sum(result.kept for result in results) / max(sum(result.sound for result in results), 1)
    print(f"{named} of {len(results)} are named first; {kept:.1%} of what ran below the first difference is reported.")


if __name__ == "__main__":
    main()
