"""The headers keep the ABI, and the check tells growth from a break."""
import re
import shutil
import tempfile
import unittest
from pathlib import Path

import abi


class Compatibility(unittest.TestCase):
    def setUp(self):
        directory = tempfile.TemporaryDirectory()
        self.addCleanup(directory.cleanup)
        self.scratch = Path(directory.name)
        self.current = abi.describe(abi.INCLUDE, self.scratch)

    def report(self, *edits):
        include = shutil.copytree(abi.INCLUDE, self.scratch / "include", dirs_exist_ok=True)
        for header, old, new in edits:
            path = include / "corewalk" / header
            self.assertIn(old, path.read_text())
            path.write_text(path.read_text().replace(old, new, 1))
        return abi.breaks(self.current, abi.describe(include, self.scratch), self.scratch)

    def test_the_headers_keep_the_baseline(self):
        report = abi.breaks(abi.BASELINE.read_text(), self.current, self.scratch)
        self.assertFalse(report, f"\n{report}\nSee Compatibility in docs/library.md.")

    def test_growth_passes(self):
        self.assertEqual(self.report(
            ("decoder.h", "} cw_totals;", "uint64_t more; } cw_totals;"),
            ("decoder.h", "} cw_decoder_options;", "uint64_t more; } cw_decoder_options;"),
            ("calls.h", "} cw_call_node;", "uint64_t more; } cw_call_node;"),
            ("event.h", "CW_GAP_REASON_COUNT", "CW_GAP_MORE, CW_GAP_REASON_COUNT"),
            ("event.h", "cw_branch branch;", "cw_branch branch; uint64_t more;"),
            ("event.h", "    CW_RANGE_TAKEN = 1,", "    CW_RANGE_MORE = 128,\n    CW_RANGE_TAKEN = 1,"),
            ("base.h", "#define CW_NO_ADDRESS", "CW_API void cw_more(void);\n#define CW_NO_ADDRESS"),
        ), "")

    def test_each_kind_of_break_fails(self):
        for edit in [
            ("decoder.h", "uint64_t bytes, packets, syncs;", "uint64_t packets, bytes, syncs;"),
            ("decoder.h", "uint64_t bytes, packets, syncs;", "uint64_t bytes, more, packets, syncs;"),
            ("decoder.h", "unsigned threads;", "uint16_t threads;"),
            ("decoder.h", "const void *bytes, size_t size", "const void *bytes, int size"),
            ("decoder.h", "cw_decoder_finish(cw", "cw_decoder_end(cw"),
            ("symbols.h", "} cw_line;", "uint32_t in_padding; } cw_line;"),
            ("symbols.h", "} cw_function;", "uint64_t more; } cw_function;"),
            ("event.h", "cw_branch branch;", "cw_branch branch; uint64_t more[4];"),
            ("event.h", "CW_GAP_REASONS(CW_ENUMERATOR)", "CW_GAP_MORE, CW_GAP_REASONS(CW_ENUMERATOR)"),
            ("event.h", 'A32, "a32") X(CW_ISA_T32', 'T32, "a32") X(CW_ISA_A32'),
            ("event.h", "CW_RANGE_TAKEN = 1", "CW_RANGE_TAKEN = 64"),
        ]:
            with self.subTest(edit):
                self.assertRegex(self.report(edit), "(?i)changed|removed")

    def test_the_command_uses_only_the_public_headers_and_the_writers_of_text(self):
        command = abi.INCLUDE.parent / "cli"
        for path in command.rglob("*.[ch]"):
            for name in re.findall(r'#include "(.*)"', path.read_text()):
                self.assertTrue((command / name).exists() or name.startswith("format/"), (path, name))
