"""Debian's kernel, as tests/linux/boot ran it, is decoded as it ran. `make linux` runs this."""
import bisect
import collections
import functools
import json
import os
import re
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
RANGE = re.compile(rb'{"type":"range".*?"cpu":(\d+).*?"tid":(\d+).*?"start":"(\w+)","end":"(\w+)",'
                   rb'"instructions":(\d+)')
FILES = "--symfs", ROOT, "--image", BOOT / "vmlinux"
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
        ranges = (match.groups() for match in map(RANGE.match, child.stdout) if match)
        return joined((int(tid) or IDLE_THREADS + int(cpu), int(start, 16), int(end, 16), int(count))
                      for cpu, tid, start, end, count in ranges)


@functools.lru_cache(maxsize=None)
def kernel_symbols():
    lines = (line.split() for line in (BOOT / "kallsyms").read_text().splitlines())
    return sorted((int(address, 16), name) for address, kind, name, *_ in lines
                  if kind in "tTwW" and name[0] != "$")


def kernel_start():
    return next(address for address, name in kernel_symbols() if name == "_stext")


def names_at(address):
    """A function may have several."""
    symbols = kernel_symbols()
    end = bisect.bisect(symbols, (address + 1,))
    return {name for _, name in symbols[bisect.bisect(symbols, (symbols[end - 1][0],)):end]}


def kernel_counts(runs):
    """How often each thread ran each instruction of the kernel."""
    counts = collections.Counter()
    for thread, each in runs.items():
        for (start, end, _), times in collections.Counter(each).items():
            for address in range(start, end, 4) if start >= KERNEL else ():
                counts[thread, address] += times
    return counts


class Generator(unittest.TestCase):
    def test_perf_finds_the_same_branches(self):
        """perf 6.1 takes whatever lies below _stext for user code, as modules and BPF programs do
        here. It does not read generated code, and knows only a process's last program."""
        path = recording()
        script = run("perf", "script", "-i", path, "--symfs", ROOT, "--itrace=b",
                     "-F", "cpu,tid,ip,addr").stdout
        found = collections.defaultdict(list)
        for line in script.splitlines():
            tid, cpu, source, _, target = line.split()
            source, target = int(source, 16), int(target, 16)
            if source and target and target != source + 4:
                found[int(tid) or IDLE_THREADS + int(cpu[1:-1])].append((source, target))
        differing = []
        for thread, runs in truth_of(path).runs.items():
            ran = [(before[1] - 4, after[0]) for before, after in zip(runs, runs[1:])]
            missed = collections.Counter(ran) - collections.Counter(found[thread])
            self.assertLess(sum(missed.values()), len(ran) / 10)
            differing += [thread] * (ran != found[thread])
        # Those that run BPF, a module, the JIT, and a second program at the first one's address.
        self.assertEqual(len(differing), 4)


class WithKcore(unittest.TestCase):
    def test_every_instruction_of_every_thread(self):
        path = recording()
        found, ran = decoded_runs(path, "--symfs", ROOT), truth_of(path).runs
        self.assertEqual([thread for thread in {*ran, *found} if found.get(thread) != ran.get(thread)], [])
        self.assertEqual(finding_codes(info(path, "--symfs", ROOT)), set())

    def test_the_kernel_alone(self):
        path = recording("--kernel-only")
        found = decoded_runs(path)
        self.assertTrue(found == truth_of(path).runs)
        self.assertEqual(finding_codes(info(path, "--symfs", ROOT)), set())
        self.assertTrue(kernel_counts(found) == kernel_counts(truth_of(recording()).runs))

    def test_a_buffer_that_is_saved_in_pieces(self):
        path = made("linux", "--aux-size=256K")
        self.assertTrue(decoded_runs(path, "--symfs", ROOT) == truth_of(path).runs)

    def test_calls_last_as_long_as_they_did(self):
        """Calls nest, so if each has its length then so has every stack. The timeline keeps the
        longest 250,000, and shows a stub of three or four instructions beside its function."""
        path = recording()
        timeline = json.loads(corewalk("calls", path, "--symfs", ROOT, "--format=chrome").stdout)
        found = collections.Counter(
            (each["tid"] if each["tid"] < IDLE_THREADS else 0, each["args"]["instructions"])
            for each in timeline["traceEvents"] if each["ph"] == "X")
        shortest = min(length for _, length in found if length) + 4
        # A call through a program's PLT may pass through the dynamic linker and further stubs too.
        stubs = {start for runs in truth_of(path).runs.values() for start, _, count in runs
                 if count == 4 and start < KERNEL}
        ran = collections.Counter(
            (thread if thread < IDLE_THREADS else 0, end - start)
            for thread, calls in truth_of(path).lines["call"].items()
            for target, start, end in calls if end - start > max(shortest, 40) and target not in stubs)
        missed, spare = ran - found, found - ran
        for stub in 4, 3:
            for (thread, length), count in missed.items():
                matched = min(count, spare[thread, length - stub])
                spare[thread, length - stub] -= matched
                missed[thread, length] -= matched
        print(f"\n{sum(ran.values())} calls, of which {sum(missed.values())} differ")
        self.assertEqual(+missed, collections.Counter())

    def test_names_and_lines_come_from_vmlinux_and_the_modules(self):
        listing = corewalk("profile", recording(), *FILES, "--lines", "--format=json").stdout
        for file in "kernel/sched/core.c", "zram_drv.c", "zsmalloc.c":
            self.assertIn(file, listing)


class WithoutKcore(unittest.TestCase):
    def check(self, *options):
        path = recording(*options)
        found = kernel_counts(decoded_runs(path / "data", *FILES))
        ran = kernel_counts(truth_of(path).runs)
        total, missed, invented = (sum(each.values()) for each in (ran, ran - found, found - ran))
        print(f"\n{total} kernel instructions: {missed} missed, {invented} invented")
        self.assertLess(missed, total / 100)
        self.assertLess(invented, total / 10000)

    def test_vmlinux_and_modules(self):
        self.check()

    def test_with_a_return_stack_and_ete(self):
        self.check("--return-stack", "--protocol=ete", "--bare")


class Panic(unittest.TestCase):
    def check(self, *options):
        path = made("linux-crash", "--ring=256K", "--timestamps")
        programs = f"--image={ROOT}/init,context=1", f"--image={ROOT}/bin/sort-a64"
        for source, frames in truth_of(path).lines["frame"].items():
            result = corewalk("crash", path, *options, *programs, f"--id={source}", "--format=json")
            stack = json.loads(result.stdout)["stacks"][0]["frames"]
            found = iter(frame.get("function") for frame in stack)
            for address, in frames:
                if address >= KERNEL:
                    self.assertTrue(any(name in names_at(address - 4) for name in found),
                                    f"{names_at(address - 4)} is not in {stack}")

    def test_vmlinux_alone(self):
        self.check("--image", BOOT / "vmlinux")

    def test_vmlinux_and_kallsyms(self):
        self.check("--image", BOOT / "vmlinux", "--symbols", BOOT / "kallsyms")

    def test_vmcore(self):
        """The kernel's text as in kcore, with the note that kdump adds."""
        core = bytearray((BOOT / "kcore").read_bytes())
        linked = re.search(r"(\w+) T _stext", (BOOT / "System.map").read_text())[1]
        text = f"OSRELEASE=6\nKERNELOFFSET={kernel_start() - int(linked, 16):x}\n".encode()
        note = struct.pack("<III12s", 11, len(text), 0, b"VMCOREINFO") + text
        core[120:176] = struct.pack("<II6Q", 4, 0, 176, 0, 0, len(note), 0, 4)
        core[176:176 + len(note)] = note
        vmcore = Path(scratch.name) / "vmcore"
        vmcore.write_bytes(core)
        for names in "vmlinux", "System.map":
            self.check("--image", vmcore, "--symbols", BOOT / names)
