"""Makes trace with cw-generate and reads its truth file (docs/generator.md)."""
import collections
import functools
import shutil
import tempfile
import unittest
from pathlib import Path

from support import BUILD, EMULATOR, run

GENERATOR = BUILD / "tests/generator/cw-generate"
PROGRAMS = BUILD / "tests/programs"

needs_generator = unittest.skipUnless(
    GENERATOR.exists() and (PROGRAMS / "demo-a64").exists() and shutil.which("qemu-aarch64"),
    "the generator needs qemu-user and the Arm cross compilers")

_runs = tempfile.TemporaryDirectory()


def generate(*arguments, **options):
    return run(*EMULATOR, GENERATOR, *arguments, **options)


@functools.lru_cache(maxsize=None)
def recorded(program, *options):
    """The path of a run of a program such as "sort-a64"."""
    path = Path(_runs.name) / f"{program}{''.join(options)}.run"
    generate("record", "-o", path, *options, PROGRAMS / program)
    return path


needs_firmware = unittest.skipUnless(
    GENERATOR.exists() and (PROGRAMS / "fan.elf").exists() and shutil.which("qemu-system-arm"),
    "the firmware needs qemu-system-arm and the Arm cross compiler")


@functools.lru_cache(maxsize=None)
def recorded_firmware(application):
    path = Path(_runs.name) / f"{application}.run"
    generate("record-firmware", "-o", path, PROGRAMS / "boot.elf", PROGRAMS / f"{application}.elf")
    return path


class Firmware:
    """A snapshot of the firmware's run, as `Firmware("--protocol etm3 --timestamps")`.

    `input` is the snapshot with its images, as arguments for corewalk; `dump` is the raw buffer."""

    def __init__(self, options="", application="fan"):
        self.directory = Path(tempfile.mkdtemp(dir=_runs.name))
        generate("firmware", "-o", self.directory, *options.split(), recorded_firmware(application))
        self.truth = Truth(self.directory / "truth.txt")
        self.elf = PROGRAMS / f"{application}.elf"
        self.images = ("--image", self.elf, "--image", PROGRAMS / "boot.elf")
        self.dump = self.directory / "trace.bin"
        self.input = (self.directory, *self.images)
        if "mtb" in options:
            self.input = (self.dump, "--protocol", "mtb", *self.images)


def joined(ranges):
    """Turns (ID, start, end, instructions) ranges into what `Truth.runs` should be."""
    runs = collections.defaultdict(list)
    for key, start, end, count in ranges:
        if runs[key] and runs[key][-1][1] == start:
            start, _, earlier = runs[key].pop()
            count += earlier
        runs[key].append((start, end, count))
    return dict(runs)


class Truth:
    """`lines[kind][ID]` lists the fields of a truth file's lines, with numbers converted."""

    def __init__(self, path):
        self.lines = collections.defaultdict(dict)
        for line in Path(path).read_text().splitlines():
            kind, key, rest = line.split(" ", 2)
            fields = rest.split(" ", 1 if kind == "image" else -1)
            self.lines[kind].setdefault(int(key), []).append(
                tuple(int(field, 0) if field[0].isdigit() else field for field in fields))
        self.runs = self.lines["run"]
        self.totals = {key: dict(pairs) for key, pairs in self.lines["total"].items()}
