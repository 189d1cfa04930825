"""Every way of getting nothing or little has a finding that names the cause."""
import re
import unittest

from dumps import ADDRESS, CODE, ROUNDS, SYNC, loop, start
from recordings import frames
from support import ROOT, Case, corewalk, finding_codes, info


class Findings(Case):
    def findings(self, trace, *options, code=CODE, status=0):
        (self.scratch / "trace").write_bytes(trace)
        (self.scratch / "code").write_bytes(code)
        self.summary = info(self.scratch / "trace", "--image", f"{self.scratch}/code@{ADDRESS}", *options,
                            status=status)
        for finding in self.summary["findings"]:
            self.assertRegex(finding["message"], r"\S.*\.$")
            self.assertRegex(finding["advice"], r"\S.*\.$")
        return {finding["code"]: finding["message"] for finding in self.summary["findings"]}

    def test_sound_trace_has_none(self):
        self.assertEqual(self.findings(frames(16, loop()) + frames(18, loop()) + frames(0, bytes(56))), {})
        self.assertEqual(self.summary["instructions"], 4 * ROUNDS)

    def test_nothing_but_padding(self):
        for trace in b"", bytes(4096):
            self.assertEqual(set(self.findings(trace, status=1)), {"empty"})

    def test_frames_with_no_sync_are_not_taken_for_a_silent_port(self):
        self.findings(frames(16, loop()), "--framing", "tpiu", status=1)
        self.assertIn("--framing frames", self.summary["findings"][0]["advice"])

    def test_an_absent_id_is_set_beside_those_present(self):
        found = self.findings(frames(16, loop()) + frames(3, loop()), "--id", 17, status=1)
        self.assertEqual(found, {"id-absent": "There is no trace for ID 17 (0x11); the input holds IDs 3, 16 (0x10)."})

    def test_no_sync(self):
        atoms = b"\xf7\xdb" * 70
        self.assertIn("140 bytes of ID 5", self.findings(frames(5, atoms), status=1)["no-sync"])
        self.assertEqual(set(self.findings(atoms, "--protocol", "etm4", status=1)), {"no-sync"})
        self.assertIn("140 bytes", self.findings(frames(5, atoms + loop()))["late-sync"])

    def test_missing_code_is_located(self):
        kernel, user = 0xffff800010020000, 0xaaaab0000000
        for addresses, phrase in [([kernel], "all kernel code"), ([user], "all user code"),
                                  ([user, kernel], "both kernel and user code")]:
            message = self.findings(SYNC + b"".join(start(address) + b"\xf7" for address in addresses))["no-image"]
            self.assertIn(phrase, message)
            self.assertIn(f"code, which is at {ADDRESS:#x}", message)
            for address in addresses:
                self.assertIn(f"{address:#x}-{address + 0xfff:#x}", message)

    def test_an_image_that_does_not_match(self):
        always_back = CODE[:4] + b"\xff\xff\xff\x17"
        self.assertIn("address 0x100", self.findings(loop() + b"\xf6", code=always_back)["image-mismatch"])

    def test_each_loss_gives_its_offset(self):
        for code, damage in ("overflow", b"\x00\x05"), ("bad-packet", b"\x08"):
            with self.subTest(code):
                found = self.findings(loop() + damage + loop())
                self.assertEqual(set(found), {code})
                self.assertIn(f"offset {len(loop()):#x}", found[code])
                self.assertEqual(self.summary["instructions"], 4 * ROUNDS)

    def test_a_discard_is_a_loss_only_if_something_was_speculative(self):
        discard, commit = b"\x00\x03", b"\x2d\x01"
        self.assertEqual(self.findings(loop() + discard + loop()), {})
        found = self.findings(loop() + discard + loop() + commit, "--reg", "TRCIDR8=1")
        self.assertEqual(set(found), {"discard"})
        self.assertIn(f"offset {len(loop()):#x}", found["discard"])
        self.assertEqual(self.summary["instructions"], 4 * ROUNDS - 2)

    def test_a_barrier_and_a_short_tail(self):
        trace = frames(16, loop())
        self.assertEqual(set(self.findings(trace + b"\xff\xff\xff\x7f" * 4 + trace)), {"seam"})
        self.assertEqual(set(self.findings(trace[:-5])), {"truncated"})

    def test_trace_that_ran_nothing(self):
        self.assertEqual(set(self.findings(SYNC * 3)), {"no-instructions"})

    def test_a_data_stream_is_kept_from_the_parser(self):
        with_loads_and_stores = bytes(11) + b"\x80\x01\x01\x30\x04\x83\x00\x10\x00\x00\x00" + b"\xf7\x20" * 40
        data = bytes(11) + b"\x80\x00\x01" + bytes(range(0x20, 0x9e))
        found = self.findings(frames(2, with_loads_and_stores) + frames(3, data), code=b"\0")
        self.assertIn("140 bytes of ETMv4 data stream on ID 3", found["data-stream"])
        self.assertEqual([source["id"] for source in self.summary["sources"]], [2])
        self.assertEqual(finding_codes(self.summary), {"data-stream", "no-image"})
        raw = corewalk("packets", self.scratch / "trace", "--id", 3, "--format", "raw", text=False)
        self.assertEqual(raw.stdout, data)

    def test_every_code_is_in_the_manual(self):
        manual = (ROOT / "docs/findings.md").read_text()
        sources = "".join(path.read_text() for path in (ROOT / "src").rglob("*.c"))
        codes = set(re.findall(r'(?:capture_note|conclude)\(\s*[^,"]+,\s*"([a-z-]+)"', sources))
        self.assertIn("id-absent", codes)
        self.assertEqual([code for code in codes if f"`{code}`" not in manual], [])


if __name__ == "__main__":
    unittest.main()
