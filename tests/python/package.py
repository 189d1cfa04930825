"""What the tests of the Python package share."""
import json
import os
import warnings

import corewalk
import support
from analyses import TracedCase

# What lets Python load a library that has AddressSanitizer would upset QEMU, so only Python is given it.
PYTHON_ENVIRONMENT = dict(os.environ)
os.environ.pop("LD_PRELOAD", None)

TRACE = support.ROOT / "examples/thermostat/trace.bin"
ELF = TRACE.with_name("thermostat.elf")
INSTRUCTIONS = 832  # what QEMU ran for the sample


def opened(arguments, **options):
    """Opens what these arguments would give the command."""
    words = [str(word) for argument in arguments[1:] for word in str(argument).split("=", 1)]
    given = {}
    for name, value in zip(words[::2], words[1::2]):
        given.setdefault(name.removeprefix("--").replace("-", "_"), []).append(value)
    return corewalk.open(arguments[0], given.pop("image", ()), **given, **options)


def command(name, *arguments):
    """The objects that the command prints."""
    output = support.corewalk(name, *arguments, "--format=json").stdout
    return [json.loads(line) for line in output.splitlines()] if name in ("decode", "packets") else json.loads(output)


def rows(table):
    return [dict(zip(table.dtype.names, row)) for row in table.tolist()]


def instructions(capture):
    return sum(batch["instructions"].sum() for batch in capture.ranges())


class Case(TracedCase):
    """A finding is an error, unless a test expects it."""

    def setUp(self):
        super().setUp()
        caught = warnings.catch_warnings()
        caught.__enter__()
        self.addCleanup(caught.__exit__, None, None, None)
        warnings.simplefilter("error")

    def allow_findings(self):
        warnings.simplefilter("ignore", corewalk.FindingWarning)

    def assert_same(self, table, printed, *required, **renamed):
        """Compares every column that the command's JSON has too, which must include those named."""
        self.assertTrue(printed)
        self.assertEqual(len(table), len(printed))
        compared = set()
        for row, fields in zip(rows(table), printed):
            for name, value in fields.items():
                column = renamed.get(name, name)
                if column in row:
                    is_hex = isinstance(value, str) and isinstance(row[column], int)
                    self.assertEqual(row[column], int(value, 16) if is_hex else value, (name, row, fields))
                    compared.add(column)
        self.assertLessEqual(set(required), compared)
