#!/usr/bin/env python3
"""Counts how ring buffers end when they are dumped from their base with no write pointer (docs/rings.md)."""
import argparse
import json
import random
import re
import shutil
import subprocess
import tempfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PROTOCOLS = ["etm4", "ete", "ptm", "etm3", "mtb"]
LAST = 1000  # instructions
SOURCE = 16
RING_OUTCOMES = ["right", "bracketed", "doubted", "wrong"]
ORDER_OUTCOMES = ["kept", "doubted", "reordered"]

Run = tuple[int, int]  # straight instructions: start and end


@dataclass(frozen=True)
class Ring:
    seed: int
    protocol: str
    program: str
    size: int
    flushed: bool
    options: list[str]


def draw(seed: int, largest: int) -> Ring:
    """Every fifth ring is an MTB, which has no flush. Of the others, half are flushed."""
    chance = random.Random(seed)
    protocol = PROTOCOLS[seed % len(PROTOCOLS)]
    size = 1 << chance.randrange(12, largest.bit_length())
    options = ["--bytes", str(size + chance.randrange(64, size))]
    if protocol == "mtb":
        return Ring(seed, protocol, "demo-t32", size, False, options + ["--switch-interval", "3000"])
    isa = chance.choice({"etm4": ["a64", "a64", "t32"], "ete": ["a64"]}.get(protocol, ["a32", "t32"]))
    sources = chance.choice([1, 1, 1, 2, 4])
    period = chance.choice([period for period in (256, 1024, 4096) if period * sources * 4 <= size])
    options += ["--sync-period", str(period)]
    options += ["--bare"] if sources == 1 and chance.random() < 0.5 else ["--sources", str(sources)]
    choices = ["--timestamps", "--cycles", "--switch-interval 20000"]
    choices += ["--alternative-branches" if protocol == "etm3" else "--return-stack"]
    choices += ["--speculation 8"] if protocol in ("etm4", "ete") else []
    options += [word for choice in choices if chance.random() < 0.3 for word in choice.split()]
    flushed = seed // len(PROTOCOLS) % 2 == 0
    program = chance.choice(["compress", "interpret", "sort", "library"])
    return Ring(seed, protocol, f"{program}-{isa}", size, flushed, options + ([] if flushed else ["--unflushed"]))


@dataclass(frozen=True)
class Ending:
    runs: list[Run]
    messages: str

    def order(self) -> str:
        if "is a ring buffer that wrapped" in self.messages:
            return "reordered"
        return "doubted" if "may be a ring buffer" in self.messages else "kept"


@dataclass(frozen=True)
class Outcomes:
    ring: str
    in_order: str  # the same bytes, oldest first
    damaged: str  # those, with some lost


class Sweep:
    def __init__(self, build: Path, directory: Path, emulator: list[str]) -> None:
        self.build, self.directory, self.emulator = build, directory, emulator

    def generate(self, *arguments: object) -> None:
        subprocess.run([*self.emulator, self.build / "tests/generator/cw-generate", *map(str, arguments)],
                       check=True, stdout=subprocess.DEVNULL)

    def make(self, ring: Ring) -> tuple[bytes, int, list[Run]]:
        """The dump, its write pointer and the last runs of the truth."""
        run, made = self.directory / f"{ring.program}.run", self.directory / "made"
        if not run.exists():
            self.generate("record", "-o", run, self.build / "tests/programs" / ring.program)
        shutil.rmtree(made, ignore_errors=True)
        self.generate("snapshot", "-o", made, "--protocol", ring.protocol, "--ring", ring.size, "--seed", ring.seed,
                      *ring.options, *([] if ring.flushed else ["--no-truth"]), run)
        with open(made / "truth.txt", "rb") as file:
            file.seek(max(file.seek(0, 2) - (1 << 17), 0))
            tail = file.read().decode()
        runs = [(int(start, 16), int(end, 16)) for start, end in re.findall(rf"\nrun {SOURCE} (\w+) (\w+)", tail)]
        return (made / "trace.bin").read_bytes(), int(re.findall(r"\nring 0 (\w+)", tail)[0], 16), runs

    def ending(self, ring: Ring, data: bytes) -> Ending:
        (self.directory / "dump").write_bytes(data)
        result = subprocess.run(
            [*self.emulator, self.build / "corewalk", "decode", self.directory / "dump", "--last", str(LAST),
             "--image", self.build / "tests/programs" / ring.program, "--id", str(SOURCE), "--format", "json"],
            capture_output=True, text=True)
        runs: list[Run] = []
        for event in map(json.loads, result.stdout.splitlines()):
            if event["type"] == "range":
                start = int(event["start"], 16)
                runs.append((runs.pop()[0] if runs and runs[-1][1] == start else start, int(event["end"], 16)))
        return Ending(runs, result.stderr)

    def judge(self, ring: Ring) -> Outcomes:
        data, pointer, truth = self.make(ring)
        in_order = data[pointer:] + data[:pointer]
        found, expected = self.ending(ring, data), self.ending(ring, in_order)
        chance = random.Random(ring.seed)
        lost = chance.randrange(0, ring.size, 16)
        damaged = self.ending(ring, in_order[:lost] + in_order[lost + chance.randrange(16, 512, 16):])

        # Without a flush the last few instructions never reach the buffer, so the truth goes on further.
        last_runs = truth if ring.flushed else expected.runs
        bracket = re.search(r"among the (\d+) bytes from offset (\w+)", found.messages)
        if bracket:
            outcome = "bracketed" if (pointer - int(bracket[2], 0)) % ring.size <= int(bracket[1]) else "wrong"
        elif len(found.runs) > 1 and found.runs[1:] == last_runs[1 - len(found.runs):]:
            outcome = "right"
        else:
            outcome = "doubted" if "end-uncertain" in found.messages else "wrong"
        return Outcomes(outcome, expected.order(), damaged.order())


def print_table(title: str, columns: list[str], rows: dict[str, Counter[str]]) -> None:
    print(f"\n| {title} | " + " | ".join(columns) + " |")
    print("|---" + "|--:" * len(columns) + "|")
    for name, row in rows.items():
        print(f"| {name} | " + " | ".join(f"{row[column]:,}" for column in columns) + " |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rings", type=int, default=1000)
    parser.add_argument("--first", type=int, default=0, help="the first ring's seed")
    parser.add_argument("--largest", type=int, default=1 << 20, help="ring size in bytes")
    parser.add_argument("--verbose", action="store_true", help="list the rings that miss")
    arguments = parser.parse_args()
    rings: dict[str, Counter[str]] = {kind: Counter() for kind in ("flushed", "not flushed", "MTB")}
    orders: dict[str, Counter[str]] = {kind: Counter() for kind in ("whole", "with bytes lost")}
    with tempfile.TemporaryDirectory() as directory:
        sweep = Sweep(ROOT / "build", Path(directory), [])
        for seed in range(arguments.first, arguments.first + arguments.rings):
            ring = draw(seed, arguments.largest)
            outcomes = sweep.judge(ring)
            kind = "MTB" if ring.protocol == "mtb" else "flushed" if ring.flushed else "not flushed"
            rings[kind][outcomes.ring] += 1
            orders["whole"][outcomes.in_order] += 1
            orders["with bytes lost"][outcomes.damaged] += 1
            misses = outcomes.ring == "wrong" or (kind != "not flushed" and outcomes.ring != "right")
            if arguments.verbose and (misses or outcomes.in_order != "kept" or outcomes.damaged == "reordered"):
                print(outcomes, ring, flush=True)
    print_table("Rings", RING_OUTCOMES, rings)
    print_table("Dumps in order", ORDER_OUTCOMES, orders)


if __name__ == "__main__":
    main()
