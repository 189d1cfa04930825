"""Images that are not what ran are treated as missing, and sound ones are left alone."""
import random
import re
import struct
import sys
import unittest

from generator import GENERATOR, PROGRAMS, generate, needs_generator, recorded
from support import BUILD, EMULATOR, ROOT, SHARED, Case, corewalk, finding_codes, info, needs_shared, run

sys.path.insert(0, str(ROOT / "bench"))
import rebuilds  # noqa: E402

NOP = struct.pack("<I", 0xd503201f)


@needs_generator
@unittest.skipIf(EMULATOR, "the sweep runs the generator directly")
class Rebuilds(Case):
    """A slice of bench/rebuilds.py."""

    def measure(self, seed):
        directory = self.scratch / str(seed)
        directory.mkdir()
        rebuild = rebuilds.prepare(seed, GENERATOR, directory)
        return rebuild, rebuilds.measure(rebuild, BUILD / "corewalk")

    def test_what_never_ran_is_not_reported(self):
        for seed in 4, 9, 14, 29, 34, 44, 23:
            with self.subTest(seed):
                _, result = self.measure(seed)
                self.assertIn("wrong-image", result.finding)
                for command in rebuilds.COMMANDS:
                    self.assertLessEqual(result.share(command), 1, command)

    def test_code_before_the_edit_is_kept(self):
        rebuild, result = self.measure(2)
        self.assertGreater(result.kept, 0.8 * result.sound)
        self.assertLessEqual(result.share("decode"), 1)
        named = int(re.search(r"differs from (0x\w+)", result.finding)[1], 16)
        self.assertLess(abs(named - rebuild.first), 256)


@needs_generator
class Traced(Case):
    """Traces of a static program, whose file offsets are its addresses less `BASE`."""
    BASE = 0x400000

    def trace(self, program, *options):
        folder = self.scratch / program
        generate("snapshot", "-o", folder, *options, recorded(program))
        return (folder / "trace.bin").read_bytes()

    def write(self, name, content):
        (self.scratch / name).write_bytes(content)
        return self.scratch / name


class Sound(Traced):
    def test_patched_instructions_condemn_nothing(self):
        trace = self.write("trace", self.trace("sort-a64"))
        code = (PROGRAMS / "sort-a64").read_bytes()
        ranges = corewalk("profile", trace, "--image", PROGRAMS / "sort-a64", "--format", "autofdo").stdout
        branches = sorted({int(last, 16) for last in re.findall(r"^\w+-(\w+):", ranges, re.MULTILINE)})
        contradicted = 0
        for seed in range(6):
            patched = bytearray(code)
            for offset in random.Random(seed).sample(branches, 3):
                patched[offset:offset + 4] = NOP
            codes = finding_codes(info(trace, "--image", self.write("patched", patched)))
            self.assertNotIn("wrong-image", codes, seed)
            contradicted += "image-mismatch" in codes
        self.assertGreater(contradicted, 3)

    def test_damage_condemns_nothing(self):
        for program, protocol in ("sort-a64", "etm4"), ("sort-t32", "ptm"), ("sort-a32", "etm3"):
            trace = self.trace(program, "--protocol", protocol)
            chance = random.Random(1)
            for changes in 1, 10, 100:
                damaged = bytearray(trace)
                for _ in range(changes):
                    damaged[chance.randrange(len(damaged))] = chance.randrange(256)
                summary = info(self.write("trace", damaged), "--image", PROGRAMS / program)
                self.assertNotIn("wrong-image", finding_codes(summary), (protocol, changes))


class Late(Traced):
    """The regular expression functions have moved by two instructions, and run only after much else."""

    def setUp(self):
        super().setUp()
        program = PROGRAMS / "library-a64"
        symbols = run("aarch64-linux-gnu-nm", "-n", program).stdout
        self.start, *_, self.end = (int(address, 16) for address in re.findall(r"(\w+) t re_", symbols))
        code = bytearray(program.read_bytes())
        start, end = self.start - self.BASE, self.end - self.BASE
        code[start:end] = 2 * NOP + code[start:end - 8]
        self.image = self.write("moved", code)
        self.bytes = (self.trace("library-a64", "--bare", "--limit", 2000, "--bytes", 1_500_000) +
                      self.trace("library-a64", "--bare"))
        self.file = self.write("trace", self.bytes)

    def output(self, command, *options, piped=False, image=None):
        result = corewalk(command, "-" if piped else self.file, "--image", image or self.image, *options,
                          input=self.bytes if piped else None, text=False)
        self.assertEqual(result.stderr.startswith(b"corewalk: wrong-image"), not image, result.stderr)
        self.judged = [int(address, 16) for address in re.findall(rb"(?:from|to) (0x\w+)", result.stderr)[:2]]
        return result.stdout

    def test_exports_hold_no_wrong_code(self):
        for options, piped in ([], False), (["--threads", 2], False), ([], True), (["--last", 10**7], False):
            with self.subTest(options=options, piped=piped):
                output = self.output("profile", "--format", "autofdo", *options, piped=piped)
                addresses = {self.BASE + int(address, 16)  # all but the targets of sound branches
                             for address in re.findall(rb"(?m)(?:^(?=\w+-)|-)(\w+)", output)}
                start, end = self.judged
                self.assertGreater(len(addresses), 1000)
                self.assertEqual([address for address in addresses if start <= address < end], [])
                self.assertLess(abs(start - self.start), 0x4000)

    def test_a_listing_leaves_the_wrong_code_out(self):
        moved = "--filter", f"filter {self.start:#x}/{self.end - self.start:#x}"
        for piped in False, True:
            with self.subTest(piped=piped):
                listed = self.output("decode", "--format", "json", *moved, piped=piped)
                self.assertLess(listed.count(b'"type":"range"'), 100)
        right = self.output("decode", "--format", "json", *moved, image=PROGRAMS / "library-a64")
        self.assertGreater(right.count(b'"type":"range"'), 10_000)


class Coverage(Traced):
    def test_an_image_that_moved_has_no_counts(self):
        trace = self.write("trace", self.trace("demo-a64", "--repeat", 3))
        covered = r"(?m)^DA:\d+,[1-9]"
        self.assertRegex(corewalk("coverage", trace, "--image", PROGRAMS / "demo-a64", "--format", "lcov").stdout, covered)
        result = corewalk("coverage", trace, "--image", f"{PROGRAMS / 'demo-a64'}@0x400008", "--format", "lcov", status=None)
        self.assertIn("demo-a64 is not what ran", result.stderr)
        self.assertNotRegex(result.stdout, covered)


class Placement(Case):
    def test_an_odd_address_is_refused(self):
        (self.scratch / "code").write_bytes(NOP)
        result = corewalk("info", self.scratch / "code", "--image", f"{self.scratch / 'code'}@0x8001", status=None)
        self.assertNotEqual(result.returncode, 0)
        self.assertRegex(result.stderr, r"odd address.*code@0x8000")

    @needs_shared
    def test_a_stale_image_is_named_and_invents_no_cycles(self):
        folder = SHARED / "faults/dumps/stale-image-invents-cycles"
        result = corewalk("info", "trace.bin", "--image", "stale.elf", cwd=folder)
        self.assertRegex(result.stderr, r"^corewalk: wrong-image: stale.elf is not what ran")
        self.assertNotIn("cycles", result.stdout)
        result = corewalk("info", "trace.bin", "--image", "ran.elf", cwd=folder)
        self.assertIn("453 instructions", result.stdout)
        self.assertEqual(result.stderr, "")
