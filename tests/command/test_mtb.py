"""Micro Trace Buffer records."""
import json
import struct
import unittest

from generator import PROGRAMS, Truth, generate, joined, needs_generator, recorded
from support import Case, corewalk, events

CODE = bytes.fromhex(
    "00bf"      # 1000 nop
    "00d0"      # 1002 beq 1006
    "00bf"      # 1004 nop
    "bff36f8f"  # 1006 isb
    "80f31488"  # 100a msr control, r0
    "00f001f8"  # 100e bl 1014
    "f5e7"      # 1012 b 1000
    "00bf"      # 1014 nop
    "7047")     # 1016 bx lr
BY_EXCEPTION = START = 1
EXC_RETURN = 0xfffffff8
LOCKUP = 0xfffffffe


def ranges(found):
    return [(e["source"], int(e["start"], 16), int(e["end"], 16), e["instructions"])
            for e in found if e["type"] == "range"]


class Records(Case):
    def decode(self, records, image, *options):
        path = self.scratch / "mtb.bin"
        path.write_bytes(b"".join(struct.pack("<II", *record) for record in records))
        return events(path, "--protocol", "mtb", "--image", image, *options)

    def story(self, *records, options=()):
        (self.scratch / "code.bin").write_bytes(CODE)
        found = self.decode(records, f"{self.scratch}/code.bin@0x1000", *options)
        return " ".join(f"{e['start'][2:]}..{e['end'][2:]}" if e["type"] == "range"
                        else f"{e['type']}@{e['address'][2:]}" if e["type"] == "address"
                        else "lockup" if e.get("name") == "Lockup"
                        else e["reason"] if e["type"] == "gap" else e["type"]
                        for e in found if e["type"] != "context")

    def test_branches_that_have_no_record_were_not_taken(self):
        self.assertEqual(self.story((0x1012, 0x1000 | START), (0x100e, 0x1014), (0x1016, 0x1012)),
                         "trace-on 1012..1014 1000..1004 1004..100a 100a..1012 1014..1018 address@1012")

    def test_any_instruction_may_have_a_record(self):
        self.assertEqual(self.story((0x1002, 0x1006), (0x1006, 0x100a), (0x100a, 0x100e), (0x100e, 0x1014)),
                         "1002..1004 1006..100a 100a..100e 100e..1012 address@1014")

    def test_an_exception_and_its_return(self):
        self.assertEqual(
            self.story((0x1012, 0x1000), (0x1006 | BY_EXCEPTION, 0x1014), (0x1016, EXC_RETURN),
                       (EXC_RETURN | BY_EXCEPTION, 0x1006), (0x100e, 0x1014)),
            "1012..1014 1000..1004 1004..1006 exception 1014..1018 exception-return "
            "1006..100a 100a..1012 address@1014")

    def test_the_lockup_address_is_no_exception_return(self):
        locks_up = (0x1012, 0x1000), (0x1004 | BY_EXCEPTION, LOCKUP), (LOCKUP | BY_EXCEPTION, LOCKUP)
        self.assertEqual(self.story(*locks_up), "1012..1014 1000..1004 lockup")
        self.assertEqual(self.story(*locks_up, (LOCKUP | BY_EXCEPTION, 0x1014), (0x1016, EXC_RETURN),
                                    (EXC_RETURN | BY_EXCEPTION, LOCKUP)),
                         "1012..1014 1000..1004 lockup exception 1014..1018 exception-return lockup")
        # A return to the value that LR has at reset is a branch, which then faults.
        self.assertEqual(self.story((0x1016, LOCKUP), (LOCKUP | BY_EXCEPTION, 0x1014)),
                         "1016..1018 address@fffffffe exception address@1014")

    def test_nothing_runs_across_a_restart_or_unwritten_memory(self):
        self.assertEqual(self.story((0x1012, 0x1000), (0x100e, 0x1014 | START), (0, 0), (0x1016, 0x1012)),
                         "1012..1014 address@1000 trace-on 100e..1012 address@1014 1016..1018 address@1012")

    def test_records_that_contradict_the_code(self):
        for second in ((0x1016, 0x1012), (0x1002, 0x1014), (0x1004, 0x1014), (0x1016 | BY_EXCEPTION, 0x1000)):
            with self.subTest(second=second):
                self.assertIn("image-mismatch", self.story((0x1012, 0x1000), second))

    def test_a_ring_is_unwrapped_at_its_write_pointer(self):
        self.assertEqual(self.story((0x1016, 0x1012), (0x100e, 0x1014), options=("--write-pointer", "8")),
                         "100e..1012 1014..1018 address@1012")

    @needs_generator
    def test_a_real_run_comes_back(self):
        generate("snapshot", "-o", self.scratch, "--core", "Cortex-M7", recorded("demo-t32"))
        runs = Truth(self.scratch / "truth.txt").runs[16]
        elf = (PROGRAMS / "demo-t32").read_bytes()
        table, count = struct.unpack_from("<I", elf, 28)[0], struct.unpack_from("<H", elf, 44)[0]
        segments = [struct.unpack_from("<7I", elf, table + 32 * i) for i in range(count)]
        base = next(segment[2] - segment[1] for segment in segments if segment[0] == 1 and segment[6] & 1)

        def last_instruction(start, _, instructions):
            for _ in range(instructions - 1):
                start += 4 if elf[start - base + 1] >= 0xe8 else 2
            return start

        records = [(last_instruction(*run), following[0]) for run, following in zip(runs, runs[1:])]
        found = self.decode(records, PROGRAMS / "demo-t32")
        self.assertEqual([event for event in found if event["type"] == "gap"], [])
        self.assertGreater(len(runs), 50)
        self.assertEqual(joined(ranges(found))[0][1:], runs[1:-1])
        mtb = (self.scratch / "mtb.bin", "--protocol", "mtb", "--image", PROGRAMS / "demo-t32")
        profile = json.loads(corewalk("profile", *mtb, "--format", "json").stdout)
        self.assertEqual(profile["instructions"], 1 + sum(run[2] for run in runs[1:-1]))


if __name__ == "__main__":
    unittest.main()
