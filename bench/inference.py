#!/usr/bin/env python3
"""Counts how often a dump decodes differently with inferred settings than with the true ones (docs/inputs.md)."""
import argparse
import configparser
import json
import os
import random
import re
import subprocess
import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

BUILD = Path(os.environ.get("COREWALK_BUILD", Path(__file__).resolve().parent.parent / "build"))
EMULATOR = os.environ.get("COREWALK_EMULATOR", "").split()
REGISTERS = "TRCCONFIGR TRCIDR0 TRCIDR1 TRCIDR2 TRCIDR8 TRCDEVARCH ETMCR ETMIDR ETMCCER".split()
CUTS_PER_TRACE = 16
OUTCOMES = ["same", "warned", "refused", "silent", "invented cycles"]


@dataclass(frozen=True)
class Recipe:
    program: str
    protocol: str
    options: tuple[str, ...]

    def __str__(self) -> str:
        return " ".join([self.program, "--protocol", self.protocol, *self.options])


def draw_recipe(chance: random.Random) -> Recipe:
    """Any combination of the generator's options for a snapshot."""
    protocol = chance.choice(["etm4", "ete", "ptm", "etm3"])
    is_etm4 = protocol in ("etm4", "ete")
    isa = chance.choice(["a64", "a64", "a32", "t32"] if is_etm4 else ["a32", "t32"])
    program = chance.choice(["compress", "interpret", "sort", "library"]) + "-" + isa
    options = ["--seed", str(chance.randrange(1, 1000)), "--sync-period", chance.choice(["256", "1024", "4096"])]
    options += chance.choice([["--bare"], [], [], ["--sources", "2"]])

    def sometimes(odds: float, *words: str) -> None:
        if chance.random() < odds:
            options.extend(words)

    sometimes(.4, "--timestamps")
    sometimes(.4, "--cycles")
    sometimes(.3, "--switch-interval", chance.choice(["900", "5000"]))
    sometimes(.2, "--context-interval", "700")
    sometimes(.4, "--alternative-branches" if protocol == "etm3" else "--return-stack")
    sometimes(.5 * is_etm4, "--speculation", chance.choice(["1", "2", "4", "8", "17", "32", "64"]))
    sometimes(.5 * ("--speculation" in options and "--cycles" in options), "--commits-in-cycles")
    sometimes(.15 * (protocol == "etm3"), "--data")
    if protocol == "etm4" and chance.random() < .15:
        program = "demo-t32"
        options += ["--core", "Cortex-M7"]
        sometimes(.3, "--data")
    return Recipe(program, protocol, tuple(options))


class Traces:
    """Generates snapshots in a directory, recording each program once."""

    def __init__(self, directory: Path) -> None:
        self.directory = directory

    def generate(self, *arguments: str | Path) -> None:
        subprocess.run([*EMULATOR, BUILD / "tests/generator/cw-generate", *arguments], check=True)

    def make(self, recipe: Recipe, size: str) -> Path:
        recording = ["--data"] if "--data" in recipe.options else []
        run = self.directory / "".join([recipe.program, *recording, ".run"])
        if not run.exists():
            self.generate("record", "-o", run, *recording, BUILD / "tests/programs" / recipe.program)
        snapshot = self.directory / "snapshot"
        self.generate("snapshot", "-o", snapshot, "--protocol", recipe.protocol, *recipe.options, "--no-truth",
                      "--bytes", size, run)
        return snapshot


def true_settings(recipe: Recipe, snapshot: Path) -> list[str]:
    ini = configparser.ConfigParser()
    ini.read(snapshot / "source_0.ini")
    values = {key.split("(")[0].upper(): value for key, value in ini["regs"].items()}
    return ["--framing", "bare" if "--bare" in recipe.options else "frames", "--frame-offset", "0",
            "--swap-words", "no", "--protocol", recipe.protocol,
            *(word for name in REGISTERS if name in values for word in ("--reg", f"{name}={values[name]}"))]


def corewalk(*arguments: str | Path, data: bytes | None = None) -> subprocess.CompletedProcess[bytes]:
    return subprocess.run([*EMULATOR, BUILD / "corewalk", *arguments, "--format", "json"], input=data,
                          capture_output=True)


def findings(result: subprocess.CompletedProcess[bytes]) -> set[bytes]:
    return set(re.findall(rb"^corewalk: ([a-z-]+):", result.stderr, re.MULTILINE))


def facts(listing: bytes) -> list[bytes]:
    """The events that say what happened. An ETMv4 announces exception returns, which an ETE only implies."""
    return [line for line in listing.splitlines() if not re.search(rb'"type":"(gap|exception.return)"', line)]


def has_cycles(listing: bytes) -> bool:
    return b'"type":"cycles"' in listing


def image_options(recipe: Recipe) -> list[str]:
    """The demo's ELF says that it is for an A profile, so an M profile has to be named."""
    core = ["--core", "Cortex-M"] if "--core" in recipe.options else []
    return ["--image", str(BUILD / "tests/programs" / recipe.program), *core]


def outcome(recipe: Recipe, dump: Path, settings: list[str]) -> str:
    command = ["decode", str(dump), *image_options(recipe)]
    true, inferred = corewalk(*command, *settings), corewalk(*command)
    if inferred.stdout == true.stdout or facts(inferred.stdout) == facts(true.stdout):
        return "same"
    if has_cycles(inferred.stdout) and "--cycles" not in recipe.options:
        return "invented cycles"
    if inferred.returncode:
        return "refused"
    return "warned" if findings(inferred) - findings(true) else "silent"


def cut_dumps(traces: Traces, seeds: range) -> Iterator[tuple[str, str]]:
    """Each dump's outcome and description. Sizes are spread evenly over the octaves from 256 B to 16 KB."""
    for seed in seeds:
        chance = random.Random(seed)
        recipe = draw_recipe(chance)
        snapshot = traces.make(recipe, "40K")
        trace, settings = (snapshot / "trace.bin").read_bytes(), true_settings(recipe, snapshot)
        for _ in range(CUTS_PER_TRACE):
            size = int(2 ** chance.uniform(4, 10)) * 16
            start = chance.randrange(0, len(trace) - size, 1 if "--bare" in recipe.options else 16)
            (traces.directory / "dump").write_bytes(trace[start:start + size])
            yield outcome(recipe, traces.directory / "dump", settings), f"{seed}: {recipe}: {size} bytes from {start}"


def ending(*arguments: str | Path, data: bytes | None = None) -> list[list[object]]:
    """The last instructions and exceptions, without the fields that only a snapshot can fill."""
    events = map(json.loads, corewalk("decode", *arguments, "--last", "100", data=data).stdout.splitlines())
    return [[event.get(key) for key in ("start", "end", "name")] for event in events
            if event["type"] in ("range", "exception")]


def piped_traces(traces: Traces, seeds: range) -> Iterator[tuple[str, str]]:
    """Whole traces that speculate deeply, and are longer than the part of a stream that inference sees."""
    for seed in seeds:
        chance = random.Random(seed)
        recipe = draw_recipe(chance)
        while "--speculation" not in recipe.options or "--data" in recipe.options:
            recipe = draw_recipe(chance)
        options = list(recipe.options)
        options[options.index("--speculation") + 1] = chance.choice(["32", "64"])
        recipe = Recipe(recipe.program, recipe.protocol, tuple(options))
        snapshot = traces.make(recipe, chance.choice(["300K", "600K", "1M"]))
        true = json.loads(corewalk("info", snapshot).stdout)
        trace, pipe = (snapshot / "trace.bin").read_bytes(), ["-", *image_options(recipe)]
        piped = json.loads(corewalk("info", *pipe, data=trace).stdout)
        is_whole = piped["instructions"] == true["instructions"] and ending(*pipe, data=trace) == ending(snapshot)
        yield ("same" if is_whole and not piped["findings"] else "warned" if piped["findings"] else "silent",
               f"{seed}: {recipe}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--traces", type=int, default=300, help=f"traces to cut, into {CUTS_PER_TRACE} dumps each")
    parser.add_argument("--pipes", type=int, default=100, help="whole traces to read from a pipe")
    parser.add_argument("--verbose", action="store_true", help="list those that differ")
    arguments = parser.parse_args()
    print("| Input | " + " | ".join(OUTCOMES) + " |\n|---" + "|--:" * len(OUTCOMES) + "|")
    with tempfile.TemporaryDirectory() as directory:
        for title, sweep, count in ("Cut dumps", cut_dumps, arguments.traces), ("Pipes", piped_traces, arguments.pipes):
            counts: Counter[str] = Counter()
            for result, description in sweep(Traces(Path(directory)), range(arguments.first, arguments.first + count)):
                counts[result] += 1
                if arguments.verbose and result != "same":
                    print(f"{result}: {description}", flush=True)
            print(f"| {title} | " + " | ".join(str(counts[kind]) for kind in OUTCOMES) + " |", flush=True)


if __name__ == "__main__":
    main()
