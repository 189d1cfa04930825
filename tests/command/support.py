"""What the command tests share: where things are, and how to run them."""
import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("COREWALK_BUILD", ROOT / "build"))
EMULATOR = os.environ.get("COREWALK_EMULATOR", "").split()
SHARED = ROOT.parent / "shared"
CORPUS = SHARED / "corpus"
CASES = SHARED / "cases"

# No test may reach a server but its own.
os.environ.pop("DEBUGINFOD_URLS", None)

needs_shared = unittest.skipUnless(SHARED.is_dir(), "../shared, with the public captures, is absent")


def run(*command, status=0, **options):
    """Runs a program and checks its exit status, unless that is None."""
    options = {"capture_output": True, "text": True, "timeout": 300, **options}
    result = subprocess.run([str(word) for word in command], **options)
    if status is not None and result.returncode != status:
        raise AssertionError(f"{result.args} gave {result.returncode}:\n{result.stderr}")
    return result


def corewalk(*arguments, **options):
    return run(*EMULATOR, BUILD / "corewalk", *arguments, **options)


def events(*arguments, **options):
    output = corewalk("decode", *arguments, "--format", "json", **options).stdout
    return [json.loads(line) for line in output.splitlines()]


def of_type(kind, found, source=None):
    return [event for event in found
            if event["type"] == kind and source in (None, event.get("source"))]


def info(*arguments, **options):
    return json.loads(corewalk("info", *arguments, "--format", "json", **options).stdout)


def finding_codes(summary):
    return {finding["code"] for finding in summary["findings"]}


class Case(unittest.TestCase):
    """A test with a directory of its own."""

    def setUp(self):
        directory = tempfile.TemporaryDirectory()
        self.addCleanup(directory.cleanup)
        self.scratch = Path(directory.name)

    def need_serial_settings(self):
        if EMULATOR:
            self.skipTest("QEMU 7.2 lacks TCGETS2, with which a serial device is set up")

    def open_terminal(self):
        try:
            return os.openpty()
        except OSError as error:
            self.skipTest(f"there is no pseudo-terminal, as in a chroot with no /dev/pts: {error}")
