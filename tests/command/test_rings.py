"""Ring buffers that were dumped from their base (docs/rings.md)."""
import random
import re
import sys
import unittest

from generator import PROGRAMS, Truth, generate, joined, needs_generator, recorded
from support import BUILD, CORPUS, EMULATOR, ROOT, SHARED, Case, corewalk, events, finding_codes, info, needs_shared

sys.path.append(str(ROOT / "bench"))
import rings  # noqa: E402

SIZE = 4096
WRAP = 4  # in an MTB's POSITION


def ranges(found):
    return [(0, int(event["start"], 16), int(event["end"], 16), event["instructions"])
            for event in found if event["type"] == "range"]


@needs_generator
class Generated(Case):
    def make(self, program, options):
        """Writes a ring to self.dump, and notes its write pointer and what ran."""
        generate("snapshot", "-o", self.scratch, "--ring", SIZE, "--sync-period", 256, *options.split(),
                 recorded(program))
        truth = Truth(self.scratch / "truth.txt")
        self.dump, self.image = self.scratch / "trace.bin", ("--image", PROGRAMS / program)
        self.pointer, self.runs = truth.lines["ring"][0][0][0], truth.runs.get(16)

    def put_in_order(self):
        data = self.dump.read_bytes()
        self.dump.write_bytes(data[self.pointer:] + data[:self.pointer])

    def decode(self, *options):
        return events(self.dump, *self.image, *options)

    def findings(self, *options):
        return {finding["code"]: finding for finding in info(self.dump, *self.image, *options)["findings"]}

    def last_messages(self):
        return corewalk("decode", self.dump, *self.image, "--last", 5).stderr

    def assert_ends_truly(self, *options):
        self.assertEqual(joined(ranges(self.decode(*options)))[0][-50:], self.runs[-50:])

    def test_a_slice_of_the_sweep(self):
        sweep = rings.Sweep(BUILD, self.scratch, EMULATOR)
        for ring in (rings.draw(seed, 8192) for seed in range(15)):
            with self.subTest(ring=ring):
                (self.scratch / f"{ring.program}.run").unlink(missing_ok=True)
                (self.scratch / f"{ring.program}.run").symlink_to(recorded(ring.program))
                outcomes = sweep.judge(ring)
                self.assertIn(outcomes.ring, ["right"] if ring.flushed else ["right", "bracketed", "doubted"])
                self.assertNotIn("reordered", (outcomes.in_order, outcomes.damaged))

    def test_the_write_pointer_is_reported_and_can_be_given_back(self):
        self.make("sort-a64", "--bytes 6K")
        self.assert_ends_truly()
        self.assertIn(f"offset {self.pointer:#x}", self.findings()["wrapped"]["message"])
        inferred = re.search(r"Inferred\n(.*)", corewalk("info", self.dump, *self.image).stdout)[1].split()
        self.assertEqual(inferred[inferred.index("--write-pointer") + 1], hex(self.pointer))
        self.assertEqual(self.decode(*inferred), self.decode())

    def test_a_snapshot_is_put_in_order_too(self):
        self.make("sort-t32", "--protocol ptm --bytes 6K")
        self.assertEqual(joined(ranges(events(self.scratch)))[0][-50:], self.runs[-50:])

    def test_the_register_is_taken_as_it_was_read(self):
        self.make("sort-a64", "--bytes 6K")
        for name, value in ("TMC", self.pointer), ("ETB", self.pointer // 4), ("ETR", 0x8f000000 + self.pointer):
            with self.subTest(name):
                self.assert_ends_truly("--write-pointer", hex(value))

    def test_an_mtb_position_is_taken_as_it_was_read(self):
        self.make("demo-t32", "--protocol mtb --bytes 6K")
        expected = self.decode("--write-pointer", self.pointer)
        self.assertNotIn("gap", [event["type"] for event in expected])
        self.assertEqual(self.decode(), expected)
        for value in self.pointer | WRAP, 0x3000 | self.pointer | WRAP:
            self.assertEqual(self.decode("--write-pointer", hex(value)), expected)

    def test_an_mtb_that_did_not_fill(self):
        self.make("demo-t32", "--protocol mtb --limit 200")
        expected = ranges(self.decode())
        self.assertEqual(joined(expected)[0][1:], self.runs[1:-1])
        self.assertEqual(set(self.findings()), set())
        stale = self.dump.read_bytes()[:self.pointer]
        self.dump.write_bytes((stale + stale[8:] * SIZE)[:SIZE])
        self.assertEqual(ranges(self.decode("--write-pointer", hex(0x3000 | self.pointer))), expected)

    def test_without_a_flush_the_seam_is_a_gap(self):
        self.make("sort-a64", "--bytes 6K --timestamps --unflushed")
        result = corewalk("decode", self.dump, *self.image, "--last", 5)
        self.assertIn("gap seam", result.stdout.splitlines()[-1])
        size, start = re.search(r"end-uncertain: .* among the (\d+) bytes from offset (\w+)", result.stderr).groups()
        self.assertIn(self.pointer, range(int(start, 0), int(start, 0) + int(size) + 1))
        self.assertNotIn("end-uncertain", self.findings("--write-pointer", self.pointer))

    def test_stale_memory_after_a_flush_is_left_out(self):
        self.make("sort-a64", "--bytes 6K --sync-period 0")
        stale = self.dump.read_bytes()
        self.make("sort-a64", "--bytes 1K")
        self.dump.write_bytes(self.dump.read_bytes()[:self.pointer] + stale[:SIZE // 4] * 2)
        self.assertEqual(joined(ranges(self.decode()))[0], self.runs)
        self.assertIn("unwritten", self.findings())

    def test_a_dump_in_order_is_not_asked_for_a_write_pointer(self):
        for options in "", "--bare", "--unflushed":
            with self.subTest(options):
                self.make("sort-a64", f"--bytes 6K --timestamps {options}")
                self.put_in_order()
                self.assertNotIn("write-pointer", corewalk("info", self.dump, *self.image).stdout)
                self.assertEqual("end-uncertain" in self.last_messages(), options == "--unflushed")

    def test_a_large_ring(self):
        """It is beyond the size that is always read through."""
        self.make("interpret-a64", "--ring 3M --bytes 4M --no-truth --timestamps")
        self.assertIn(f"write pointer at offset {self.pointer:#x}", self.last_messages())
        self.put_in_order()
        self.dump.write_bytes(self.dump.read_bytes()[:-SIZE])
        self.assertNotRegex(self.last_messages(), "(is|may be) a ring buffer that wrapped")
        cut = self.dump.read_bytes()
        self.dump.write_bytes(cut[1 << 20:] + cut[:1 << 20])
        self.assertIn("with its write pointer among", self.last_messages())

    def test_a_long_pipe_is_not_searched_and_says_so(self):
        self.make("interpret-a64", "--ring 512K --bytes 600K --no-truth")
        result = corewalk("decode", "-", *self.image, "--last", 1, input=self.dump.read_bytes(), text=False)
        self.assertIn(b"save it to a file", result.stderr)


@needs_shared
class Hardware(Case):
    BUFFERS = {"opencsd/TC2": "cstrace.bin", "opencsd/Snowball": "cstrace.bin", "opencsd/juno_r1_1": "cstrace.bin",
               "csal-juno": "cstrace.bin"}

    def test_a_real_buffer_is_read_alike_from_any_base(self):
        chance = random.Random(1)
        for number, (name, buffer) in enumerate(self.BUFFERS.items()):
            with self.subTest(name):
                copy = self.scratch / str(number)
                copy.mkdir()
                for path in (CORPUS / name).iterdir():
                    if path.name != buffer:
                        (copy / path.name).symlink_to(path)
                data = (CORPUS / name / buffer).read_bytes()
                pointer = chance.randrange(16, len(data), 16)
                (copy / buffer).write_bytes(data[-pointer:] + data[:-pointer])
                found, expected = info(copy), info(CORPUS / name)
                self.assertFalse(finding_codes(expected) & {"wrapped", "end-uncertain", "unwritten"})
                self.assertEqual(finding_codes(found), finding_codes(expected) | {"wrapped"})
                self.assertEqual(found["instructions"], expected["instructions"])

    def test_an_mtb_of_fifteen_records(self):
        folder = SHARED / "faults/dumps/mtb-not-full"
        summary = info(folder / "mtb.bin", "--image", folder / "app.elf")
        self.assertEqual((summary["instructions"], finding_codes(summary)), (30, set()))


if __name__ == "__main__":
    unittest.main()
