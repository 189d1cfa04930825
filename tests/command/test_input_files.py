"""Trace and code in the files that tools write: records, ELF files, and files that change while they are read."""
import os
import random
import struct
import subprocess
import unittest

from dumps import ADDRESS, CODE, ROUNDS, arm_elf, loop, snapshot_files, subsection, write_files
from printers import intel_hex, intel_record, pieces_of, s_records
from recordings import frames
from support import BUILD, EMULATOR, Case, corewalk, finding_codes, info

TRACE = frames(16, loop() * 4)


class Files(Case):
    def write(self, name, contents):
        return write_files(self.scratch, {name: contents}) / name


class Records(Files):
    def test_as_trace(self):
        expected = corewalk("packets", self.write("dump.bin", TRACE)).stdout
        for printer in intel_hex, s_records:
            for address, size, encoding in (0, 16, "ascii"), (0xffe0, 32, "utf-16"), (0x20000000, 7, "utf-8-sig"):
                with self.subTest(printer.__name__, address=address):
                    text = printer(pieces_of(TRACE, address, size)).replace("\n", "\r\n")
                    result = corewalk("packets", self.write("dump", text.encode(encoding)))
                    self.assertTrue(result.stdout == expected, result.stderr)

    def test_as_code_in_any_order_and_with_holes(self):
        trace = self.write("dump.bin", frames(16, loop() + loop(0x8000000)))
        pieces = pieces_of(CODE, ADDRESS, 3) + pieces_of(CODE, 0x8000000, 2)
        for printer in intel_hex, s_records:
            random.Random(1).shuffle(pieces)
            summary = info(trace, "--image", self.write("code", printer(pieces)))
            self.assertEqual((summary["instructions"], finding_codes(summary)), (4 * ROUNDS, set()))

    def test_any_wrong_digit_or_lost_line_is_refused(self):
        chance = random.Random(2)
        for printer in intel_hex, s_records:
            lines = printer(pieces_of(TRACE, 0x1000)).splitlines(keepends=True)
            for _ in range(8):
                number = chance.randrange(3, len(lines) - 3)
                place = chance.randrange(2, len(lines[number]) - 1)
                slip = lines[number][:place] + f"{int(lines[number][place], 16) ^ 1:X}" + lines[number][place + 1:]
                path = self.write("records", "".join(lines[:number] + [slip] + lines[number + 1:]))
                for arguments in [path], [self.write("dump.bin", TRACE), "--image", path]:
                    self.assertIn(f"line {number + 1} of", corewalk("info", *arguments, status=1).stderr)
            self.assertRegex(corewalk("info", self.write("records", "".join(lines[:9] + lines[11:])), status=1).stderr,
                             r"line \d+ of")

    def test_records_that_disagree_are_refused(self):
        text = intel_record(0, ADDRESS, CODE) + intel_record(0, ADDRESS + 4, bytes(4)) + intel_record(1, 0)
        result = corewalk("info", self.write("dump.bin", TRACE), "--image", self.write("code", text), status=1)
        self.assertIn("code", result.stderr)


class Images(Files):
    def test_the_profile_is_in_the_public_attributes_wherever_they_come(self):
        trace = self.write("dump.bin", bytes(5) + b"\x80\x08\x21" + struct.pack("<I", ADDRESS | 1) + b"\xb0" * 40)
        for letter in "ARM":
            public, private = subsection(b"aeabi", letter.encode()), subsection(b"TI", b"M" if letter == "A" else b"A")
            for attributes in public, private + public, public + private, subsection(b"aeabi2", b"A") + public:
                image = self.write("app.elf", arm_elf(bytes.fromhex("00bf 00bf 00bf fbe7"), b"A" + attributes))
                self.assertEqual(info(trace, "--image", image)["sources"][0]["core"], f"Cortex-{letter}")

    def test_a_snapshot_s_dump_may_be_a_program(self):
        for code in arm_elf(CODE), intel_hex(pieces_of(CODE, ADDRESS)):
            for address in "0x1000", "0":
                files = {**snapshot_files(), "code.bin": code}
                files["cpu.ini"] = files["cpu.ini"].replace("0x1000", address)
                self.assertEqual(info(write_files(self.scratch, files))["instructions"], 2 * ROUNDS)

    def test_a_snapshot_s_lines_may_have_any_length(self):
        for length in *range(184, 204), 5000:
            files = snapshot_files()
            files["snapshot.ini"] = files["snapshot.ini"].replace("1.0\n", "1.0\ndescription=" + "x" * length + "\n")
            self.assertEqual(info(write_files(self.scratch, files))["instructions"], 2 * ROUNDS)


class Changes(Files):
    """The listing is far larger than a pipe holds, so corewalk waits in the midst of it while a file is changed."""

    def decode_during(self, change, *arguments):
        with subprocess.Popen([*EMULATOR, BUILD / "corewalk", "decode", "--threads", "1", *arguments],
                              stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
            process.stdout.read(1)
            change()
            message = process.communicate(timeout=300)[1].decode()
        return process.returncode, message

    def setUp(self):
        super().setUp()
        padding = frames(0, bytes(14)) * 60000
        self.files = {**snapshot_files(), "trace.bin": frames(16, loop() * 200) + padding + frames(16, loop(0x9000)),
                      "code.bin": CODE + bytes(0x8000 - len(CODE)) + CODE}
        write_files(self.scratch, self.files)
        self.trace, self.code = self.scratch / "trace.bin", self.scratch / "code.bin"

    def test_a_trace_or_image_that_is_cut_or_rewritten_is_an_error(self):
        for path in self.trace, self.code:
            for change in lambda: os.truncate(path, 16), lambda: path.write_bytes(bytes(path.stat().st_size)):
                write_files(self.scratch, self.files)
                os.utime(path, (1, 1))
                status, message = self.decode_during(change, self.scratch)
                self.assertEqual(status, 1, message)
                self.assertIn("changed while", message)

    def test_a_trace_may_grow_and_an_image_be_replaced(self):
        def change():
            with open(self.trace, "ab") as trace:
                trace.write(TRACE)
            self.write("new", b"").replace(self.code)

        self.assertEqual(self.decode_during(change, self.scratch), (0, ""))

    def test_a_small_image_that_was_given_may_be_overwritten(self):
        self.assertEqual(self.decode_during(lambda: os.truncate(self.code, 0), self.trace, "--image", f"{self.code}@{ADDRESS}"),
                         (0, ""))


if __name__ == "__main__":
    unittest.main()
