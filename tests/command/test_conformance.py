"""Real captures against OpenCSD's listings, and the cases made from public bug reports."""
import shlex
import sys

from support import (BUILD, CASES, CORPUS, EMULATOR, SHARED, Case, corewalk, events, finding_codes,
                     info, needs_shared, run)

CONFORM = SHARED / "tools/conform"


@needs_shared
class Corpus(Case):
    def test_ranges_are_those_of_opencsd(self):
        program = self.scratch / "corewalk"
        command = shlex.join([*EMULATOR, str(BUILD.resolve() / "corewalk")])
        program.write_text(f'#!/bin/sh\nexec {command} "$@"\n')
        program.chmod(0o755)
        result = run(sys.executable, "-B", CONFORM, "ranges", program, status=None, timeout=1800)
        self.assertRegex(result.stdout, r"^\d\d+ passed, 0 failed\n$", result.stderr)

    def test_sound_trace_has_no_mismatch(self):
        script = ("import runpy, sys; tool = runpy.run_path(sys.argv[1]);"
                  "print(*(case.folder for name, case in tool['cases']().items()"
                  " if case.ranges and tool['has_ranges'](name)))")
        folders = run(sys.executable, "-B", "-c", script, CONFORM).stdout.split()
        self.assertGreater(len(folders), 30)
        for folder in folders:
            with self.subTest(folder):
                self.assertFalse({"image-mismatch", "wrong-image"} & finding_codes(info(CORPUS / folder)))

    def test_a_kernel_of_another_build_is_named(self):
        first = info(CORPUS / "opencsd/juno_r1_1")["findings"][0]
        self.assertEqual(first["code"], "wrong-image")
        self.assertIn("kernel_dump.bin is not what ran", first["message"])


def story(case):
    """The events that tell of execution, a short phrase each."""
    phrases = {
        "range": lambda event: (f"{event['start']}..{event['end']}"
                                + ("" if event["taken"] else " not taken")),
        "exception": lambda event: f"{event['name']} returning to {event['return']}",
        "exception-return": lambda event: "exception return",
        "address": lambda event: f"at {event['address']}",
        "gap": lambda event: f"{event['reason']} {event.get('address')}",
    }
    return [phrases[event["type"]](event)
            for event in events(CASES / case) if event["type"] in phrases]


@needs_shared
class Reports(Case):
    def check(self, case, expected, findings=()):
        self.assertEqual(story(case), expected)
        self.assertEqual(finding_codes(info(CASES / case)), set(findings))

    def test_exception_after_return(self):
        self.check("exception-after-return",
                   ["0x1000..0x1008", "exception return", "IRQ returning to 0x2000",
                    "0x1008..0x1010"])

    def test_sync_after_return(self):
        self.check("sync-after-return",
                   ["0x1000..0x1004", "0x1010..0x1014", "0x1004..0x100c not taken",
                    "0x100c..0x1010"])

    def test_source_address_after_return(self):
        self.assertEqual([phrase.split()[0] for phrase in story("source-address-after-return")],
                         ["0x1000..0x1004", "0x1010..0x1014", "0x1004..0x100c", "0x100c..0x1010"])

    def test_v8m_exception_return(self):
        """The last atom is for the branch at 0x1006, which follows a NOP."""
        self.check("v8m-exception-return", ["0x1000..0x1004", "exception return", "0x1004..0x1008"])

    def test_return_inside_instruction(self):
        found = events(CASES / "return-inside-instruction")
        ends = [int(event["end"], 16) for event in found if event["type"] == "range"]
        self.assertLessEqual(max(ends), 0x1006)
        self.assertIn("exception", [event["type"] for event in found])

    def test_newer_conditional_branches(self):
        for case in "compare-and-branch", "loop-start":
            self.assertEqual([phrase.endswith("not taken") for phrase in story(case)],
                             [True, False])
            self.assertEqual(finding_codes(info(CASES / case)), set())

    def test_untraced_handler(self):
        self.assertEqual(story("untraced-handler")[1:3],
                         ["IRQ returning to 0xffffffff801084b0", "at 0x801c1480"])
        self.assertRegex(corewalk("decode", CASES / "untraced-handler").stdout,
                         r"context el=2 .*\n.*address=0x801c1480")

    def test_wrong_image(self):
        self.check("wrong-image", ["image-mismatch 0x1000"], ["image-mismatch"])

    def test_no_image(self):
        self.check("no-image", ["no-image 0x5000", "no-image 0x6000"], ["no-image"])
