"""The GDB command, through a GDB server that simulates each kind of trace buffer."""
import json
import os
import re
import shutil
import sys
import unittest
from pathlib import Path

from generator import PROGRAMS, Firmware, joined, needs_firmware
from support import BUILD, EMULATOR, ROOT, Case, run

SERVER = Path(__file__).with_name("gdb_server.py")
DECODE = "corewalk decode --format json"


@needs_firmware
@unittest.skipUnless(shutil.which("gdb-multiarch") and not EMULATOR, "gdb-multiarch is absent")
class Command(Case):
    def debug(self, firmware, *sessions):
        """Each session is the server's arguments, less the trace, and then commands."""
        commands = [f"source {ROOT}/cli/corewalk-gdb.py", f"add-symbol-file {PROGRAMS}/boot.elf"]
        for server, *rest in sessions:
            kind, more = server.split(" ", 1)
            commands += [f"target remote | {sys.executable} {SERVER} {kind} {firmware.dump} {more}", *rest,
                         "disconnect", r"echo ====\n"]
        environment = {**os.environ, "PATH": f"{BUILD}:{os.environ['PATH']}", "TMPDIR": str(self.scratch)}
        result = run("gdb-multiarch", "-nx", "-batch", *(f"-ex={command}" for command in commands), firmware.elf,
                     env=environment, capture_output=False, stdout=-1, stderr=-2, status=None)
        return result.stdout.split("====\n")[:-1]

    def check(self, firmware, *servers):
        """The saved bytes are the newest of the trace, in order, and decode to the end of the run."""
        trace, runs = firmware.dump.read_bytes(), firmware.truth.runs[16]
        for server, output in zip(servers, self.debug(firmware, *((server, DECODE) for server in servers)), strict=True):
            with self.subTest(server=server):
                saved = Path(re.search(r"to be read as: (\S+)", output)[1]).read_bytes()
                self.assertTrue(saved == trace[-int(server.split()[1]):], "the bytes differ")
                found = [json.loads(line) for line in output.splitlines() if line.startswith('{"type":"range"')]
                decoded = joined((0, int(e["start"], 16), int(e["end"], 16), e["instructions"]) for e in found)[0][1:]
                self.assertGreater(len(decoded), 100)
                self.assertTrue(decoded == runs[-len(decoded):], "the ranges differ")
                self.assertIn("store_record", {e.get("function") for e in found})

    def test_etb_and_etf(self):
        self.check(Firmware("--protocol etm4 --sync-period 256"), "etf 1024", "etf 8192", "etf 1024 stopped")
        self.check(Firmware("--protocol etm3 --sync-period 256 --timestamps"), "etb 1024", "etb 16384")

    def test_mtb(self):
        self.check(Firmware("--protocol mtb"), "mtb 1024")

    def test_the_trace_is_kept_until_the_target_runs(self):
        output, = self.debug(Firmware("--sync-period 256"),
                             ("etf 1024", "corewalk info", "corewalk calls", "x/wx 0xe0043020",
                              "set mem inaccessible-by-default off", "x/wx 0xe0043020", "continue", "corewalk info"))
        self.assertEqual(output.count("Saved"), 1)
        self.assertRegex(output, r"(?s)store_record.*Cannot access memory.*0x00000001.*is empty")

    def test_what_is_wrong_is_named(self):
        outputs = self.debug(Firmware(), ("etf 512 fifo", "corewalk info"), ("etb 512 stalled", "corewalk info"),
                             ("etb 512 unlisted", "corewalk info", "set corewalk-sink 0xe0044000", "corewalk info",
                              "set corewalk-sink 0xe0043000", "corewalk info"))
        for output, pattern in zip(outputs, ("is a FIFO", "did not finish flushing",
                                             r"(?s)set corewalk-sink ADDRESS.*No ETB.*Saved 512 bytes"), strict=True):
            self.assertRegex(output, pattern)
            self.assertNotIn("Traceback", output)


if __name__ == "__main__":
    unittest.main()
