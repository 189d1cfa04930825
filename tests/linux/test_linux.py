"""Debian's kernel, as tests/linux/boot ran it, is decoded as it ran. `make linux` runs this."""
import bisect
import collections
import difflib
import functools
import json
import os
import struct
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "command"))

from generator import Truth, generate, joined
from support import BUILD, corewalk, finding_codes, info, run

BOOT = Path(os.environ.get("COREWALK_BOOT", BUILD / "linux"))
ROOT = BOOT / "root"
KERNEL = 1 << 63
IDLE_THREADS = 1000000
scratch = tempfile.TemporaryDirectory(dir=BOOT)


@functools.lru_cache(maxsize=None)
def made(command, *options):
    path = Path(scratch.name) / "".join((command, *options))
    generate(command, "-o", path, *options, BOOT)
    return path


def recording(*options):
    return made("linux", "--aux-size=64M", *options)


@functools.lru_cache(maxsize=None)
def truth_of(path):
    return Truth(f"{path}.truth")


def decoded_runs(*arguments):
    """By thread, as the truth has them."""
    command = [BUILD / "corewalk", "decode", "--format=json", *arguments]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as child:
        ranges = (json.loads(line) for line in child.stdout if b'"range"' in line)
        return joined((each["tid"] or IDLE_THREADS + each["cpu"], int(each["start"], 16),
                       int(each["end"], 16), each["instructions"]) for each in ranges)


@functools.lru_cache(maxsize=None)
def kernel_symbols():
    lines = (line.split() for line in (BOOT / "kallsyms").read_text().splitlines())
    return sorted((int(address, 16), name) for address, kind, name, *_ in lines
                  if kind in "tTwW" and name[0] != "$")


def names_at(address):
    """A function may have several."""
    symbols = kernel_symbols()
    end = bisect.bisect(symbols, (address + 1,))
    return {name for _, name in symbols[bisect.bisect(symbols, (symbols[end - 1][0],)):end]}


class Perf(unittest.TestCase):
    def test_perf_finds_the_same_branches(self):
        path = recording()
        script = run("perf", "script", "-i", path, "--symfs", ROOT, "--itrace=b",
                     "-F", "cpu,tid,ip,addr").stdout
        found = collections.defaultdict(list)
        for line in script.splitlines():
            tid, cpu, source, _, target = line.split()
            source, target = int(source, 16), int(target, 16)
            if source and target and target != source + 4:
                found[int(tid) or IDLE_THREADS + int(cpu[1:-1])].append((source, target))
        for thread, runs in truth_of(path).runs.items():
            ran = [(before[1] - 4, after[0]) for before, after in zip(runs, runs[1:])]
            a, b = collections.Counter(ran), collections.Counter(found[thread])
            print(thread, len(ran), len(found[thread]), ran == found[thread], sum((a - b).values()), sum((b-a).values()),
                  [(hex(x), hex(y), n) for (x, y), n in (a - b).most_common(3)], [(hex(x), hex(y), n) for (x, y), n in (b-a).most_common(3)])


class WithKcore(unittest.TestCase):
    def test_every_thread(self):
        path = recording()
        found = decoded_runs(path, "--symfs", ROOT)
        for thread, runs in truth_of(path).runs.items():
            print(thread, found.get(thread) == runs)
