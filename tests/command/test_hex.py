"""Hex text, as debuggers, tools and people write it."""
import random
import re
import struct
import unittest

from dumps import CODE, SYNC, start
from printers import hard_wrapped, numbers, shown
from recordings import frames
from support import CASES, Case, corewalk, finding_codes, info, needs_shared

BASE = 0x20000000


def make_trace():
    chance = random.Random(1)
    body = b"".join(start(chance.randrange(0x1000, 0x9000, 4)) + bytes(chance.choices(range(0xd5, 0x100), k=9))
                    for _ in range(30))
    return frames(2, SYNC + body + b"\xf7" * 70 + body)


TRACE = make_trace()


def table(line, word="{:08x}", size=4, order="little", columns=16, gap=" "):
    """`line` may use the fields address, offset, index, words and text."""
    result = ""
    for offset in range(0, len(TRACE), columns):
        row = TRACE[offset:offset + columns]
        words = gap.join(word.format(int.from_bytes(row[i:i + size], order)) for i in range(0, len(row), size))
        text = "".join(chr(byte) if 32 <= byte < 127 else "." for byte in row)
        result += line.format(address=BASE + offset, offset=offset, index=offset // 4, words=words, text=text) + "\n"
    return result


def squeezed(text):
    """With a * for repeated lines, as od and hexdump have it."""
    result, count = re.subn(r"(?m)^(\w+( .*\n))(\w+\2)+", r"\1*\n", text)
    assert count
    return result


BYTES = {"word": "{:02x}", "size": 1}
COLUMN = table("{words}", columns=4)
FORMS = {
    "one word a line": COLUMN,
    "notes around": "ETB contents:\n" + COLUMN + "read pointer 40\nwrite pointer: 00000050\n00000040 words read\n",
    "upper case, CRLF and a BOM": "\ufeff" + COLUMN.upper().replace("\n", "\r\n"),
    "no leading zeros": table("{words}", "{:#x}", columns=4),
    "gdb": "(gdb) x/400xw 0x20000000\n" + table("{address:#x} <etb+{offset}>:\t{words}", "{:#010x}", gap="\t")
           + "(gdb) p $pc\n$1 = 0x080001c4\n",
    "gdb in colour": table("\x1b[34m{address:#x}\x1b[m <\x1b[33metb+{offset}\x1b[m>:\t{words}", "{:#010x}"),
    "gdb array": "$1 = {" + table("  {words},", "{:#x}", gap=", ") + "}\n",
    "gdb array with repeats": re.sub(
        r" (\w+),( \1,){9,}", lambda run: f" {run[1]} <repeats {run[0].count(',')} times>,",
        "$1 = {" + table(" {words},", "{:#x}", 1, columns=len(TRACE), gap=", ") + "}"),
    "openocd": "> mdw 0x20000000 400\n" + table("{address:#010x}: {words} ", columns=32) + "> ",
    "one register read often": table("0xe0042010: {words}", columns=4),
    "j-link": "J-Link>mem32 20000000,100\n" + table("{address:08X} = {words}", "{:08X}"),
    "trace32": table("  SD:{address:08X}|{words} {text}", "{:08X}"),
    "u-boot": "=> md.l 20000000 100\n" + table("{address:08x}: {words}    {text}"),
    "kernel log": table("[   12.{index:06}] etb: {offset:08x}: {words}"),
    "indexed": table("ETB[{index}] = {words}", "{:#010x}", columns=4),
    "unmarked addresses": table("{address:08x} {words}"),
    "c array": "static const uint8_t trace[1328] = {\n" + table("    {words},", "{:#04x}", 1, gap=", ") + "};\n",
    "c words": table("{words}, /* {index} */", "{:#010x}UL", gap=", "),
    "c offsets": "uint32_t etb[] = {\n" + table("  /* {offset:04x} */ {words},", "{:#010x}", gap=", ") + "};\n",
    "serial monitor": table("10:11:12.{index:03} -> {words}"),
    "syslog": table("May  1 10:11:12 board kernel: {words}"),
    "syslog, later in the month": table("May 12 10:11:12 board kernel: {words}", **BYTES),
    "logcat": table("05-01 10:11:12.{index:03} etb: {words}", **BYTES),
    "milliseconds after a colon": table("[10:11:12:{index:03}] {words}", **BYTES),
    "a time and bytes": table("10:11:12 {words}", **BYTES),
    "logic analyser": "Time [s],Value,Error\n" + table("0.{offset:06},{words},", "{:#04x}", 1, columns=1),
    "colons": table("{words}", **BYTES, gap=":"),
    "dashes": table("{words}", **BYTES, gap="-"),
    "windbg": re.sub(r"(  (\w\w ){7}\w\w) ", r"\1-", table("00000000`{address:08x}  {words}  {text}", **BYTES)),
    "csv": "address,value\n" + table("{address:#x},{words}", "{:#010x}", columns=4),
    "bytes": table("{words}", **BYTES),
    "one line": table("{words}", **BYTES, columns=len(TRACE)),
    "hexdump -C": squeezed(table("{offset:08x}  {words}  |{text}|", **BYTES)),
    "od -x": squeezed(table("{offset:07o} {words}", "{:04x}", 2)) + f"{len(TRACE):07o}\n",
    "xxd": table("{offset:08x}: {words}  {text}", "{:04x}", 2, "big"),
    "xxd -p": table("{words}", **BYTES, columns=30, gap=""),
    "xxd -g4": table("{offset:08x}: {words}  {text}", order="big"),
    "64-bit words": table("{address:#x}: {words}", "{:#018x}", 8),
    "xxd -b": table("{offset:08x}: {words}  {text}", "{:08b}", 1, columns=6),
    "gdb in binary": table("{address:#x}:\t{words}", "{:032b}"),
    "binary literals": table("{words},", "{:#010b}", 1, gap=", "),
    "decimal bytes": table("{words}", "{}", 1, columns=1),
    "decimal with zeros": table("{words}", "{:03}", 1),
    "od -tu4": squeezed(table("{offset:07o} {words}", "{:10}")) + f"{len(TRACE):07o}\n",
    "signed bytes": str(numbers(TRACE, 1, signed=True)),
    "printf's # flag": table("{words}", "{:#010x}").replace("0x00000000", "0000000000"),
    "rtt viewer": table("00> {words}", **BYTES),
    "a dash in the row": re.sub(r"(  (\w\w ){8})", r"\1- ", table("{address:#010x}  {words}  {text}", **BYTES)),
    "format-hex": "   Path: C:\\dump.bin\n\n           " + bytes(range(16)).hex(" ").upper() + "\n\n"
                  + table("{offset:08X}   {words}  {text}", "{:02X}", 1),
    "a register's address beside each word": table("0xe0042010 {words}", "{:#010x}", columns=4),
    "a short last row of colons": table("{words}", **BYTES, gap=":", columns=len(TRACE) - 2),
    "a serial log with noise": "\0\0\x05boot\n" + table("{address:08x}: {words}").replace("\n", "\0\n", 3),
    "wrapped within words": hard_wrapped(COLUMN.replace("\n", " "), 76),
    "wrapped within rows": hard_wrapped(table("{address:08x}: {words}", columns=64), 72),
    "a wrapped gdb array": hard_wrapped("$1 = {" + ", ".join(map(hex, numbers(TRACE, 4))) + "}", 72),
    "a wrapped string": hard_wrapped(TRACE.hex(), 75),
}


class Hex(Case):
    def write(self, contents, name="dump.txt"):
        path = self.scratch / name
        path.write_bytes(contents.encode() if isinstance(contents, str) else contents)
        return path

    def test_every_form_gives_the_packets_of_the_bytes(self):
        expected = corewalk("packets", self.write(TRACE, "dump.bin")).stdout
        self.assertGreater(expected.count("\n"), 700)
        for form, text in FORMS.items():
            with self.subTest(form):
                result = corewalk("packets", self.write(text))
                self.assertTrue(result.stdout == expected)
                self.assertNotIn("hex-gap", result.stderr)
        self.assertTrue(corewalk("packets", "-", input=COLUMN).stdout == expected)

    def test_a_slip_amid_the_data_is_named_by_its_line(self):
        def changed(text, change):
            lines = text.splitlines(keepends=True)
            return "".join(lines[:39] + [change(lines[39])] + lines[40:])

        for slip, text in {
            "a letter for a digit": changed(COLUMN, lambda line: "O" + line[1:]),
            "a digit lost": changed(COLUMN, lambda line: line[1:]),
            "in a row": changed(table("{words}"), lambda line: line[:12] + "x" + line[13:]),
            "a point for a digit": changed(table("{words}"), lambda line: "0000.001" + line[8:]),
            "in the only line": "\n" * 39 + COLUMN[:900].replace("\n", " ") + "O" + COLUMN[901:].replace("\n", " "),
            "a row lost": changed(table("{address:08x}: {words}"), lambda line: ""),
        }.items():
            with self.subTest(slip):
                self.assertIn("at line 40 of", corewalk("info", self.write(text), status=None).stderr)

    def test_a_word_that_is_short_by_any_number_of_digits_is_named_by_its_line(self):
        chance = random.Random(3)
        for form in "one word a line", "gdb", "openocd", "u-boot", "unmarked addresses", "c array", "c words", \
                "c offsets", "indexed", "syslog", "bytes", "xxd":
            lines = FORMS[form].splitlines(keepends=True)
            width = {"c array": 2, "bytes": 2, "xxd": 4}.get(form, 8)
            for lost in range(1, width):
                number = chance.randrange(3, 12)
                line = lines[number - 1]
                words = list(re.finditer(rf"(?:\b|0x)[0-9a-f]{{{width}}}(?=UL|[\s,](?!<|\*/))", line))
                end = chance.choice(words[form == "unmarked addresses":]).end()
                text = "".join([*lines[:number - 1], line[:end - lost] + line[end:], *lines[number:]])
                with self.subTest(form, lost=lost):
                    self.assertIn(f"at line {number} of", corewalk("info", self.write(text), status=None).stderr)

    def test_what_the_text_leaves_out_is_named(self):
        words = ", ".join(map(hex, numbers(TRACE, 4)))
        rows = table("{words}").splitlines(keepends=True)
        for text, line, cause in [
            ("\n$1 = {" + words + "...}\n", 2, "set print elements"),
            ("$1 = {{" + words + "},\n{0x0, 0x0} <repeats 20 times>}\n", 2, "repeats"),
            ("".join(rows[:9] + ["*\n"] + rows[9:]), 10, "repeated rows"),
            ("".join(rows[:9] + ["...\n"] + rows[20:]), 10, "not laid out"),
            ("".join(rows[:9] + [rows[9][9:]] + rows[10:]), 10, "not as long"),
            (COLUMN[1:], 1, "not written like"),
            (COLUMN[:-3], len(TRACE) // 4, "not written like"),
        ]:
            with self.subTest(cause):
                self.assertRegex(corewalk("info", self.write(text), status=None).stderr, f"line {line} of .*{cause}")

    def test_nothing_is_decoded_across_a_hole(self):
        """Atoms are lost, so those that follow would be walked from the wrong place."""
        trace = (SYNC + start() + b"\xf7" * 228) * 3
        rows = [trace[i:i + 16].hex(" ") for i in range(0, len(trace), 16)]
        rows[20] = rows[20].replace("f7", "f?", 1)
        summary = info(self.write("\n".join(rows)), "--image", f"{self.write(CODE, 'code.bin')}@0x1000")
        self.assertIn("hex-gap", finding_codes(summary))
        self.assertEqual(summary["instructions"], 2 * (228 + 38 + 228))

    def test_short_words_of_an_mtb(self):
        code = self.write(b"\x00\xbf" * 0x1000 + b"\xfd\xe7", "code.bin")  # nop, and a branch back to the last
        for base in 0, 0x8000000:
            words = [base + 0x2000, base + 0x1ffe] * 64
            options = ["--image", f"{code}@{base:#x}"]
            expected = corewalk("decode", self.write(struct.pack("<128I", *words), "dump.bin"), *options).stdout
            self.assertGreater(expected.count("\n"), 60)
            for text in "$1 = {" + ", ".join(map(hex, words)) + "}\n", "".join(f"{word:#x}\n" for word in words):
                self.assertEqual(corewalk("decode", self.write(text), *options).stdout, expected)

    def test_the_last_byte_is_kept_and_none_is_added(self):
        for size in range(len(TRACE) - 4, len(TRACE)):
            data = TRACE[:size]
            rows = [(i, data[i:i + 16]) for i in range(0, size, 16)]
            od = "".join(f"{i:07o} " + " ".join(f"{word:04x}" for word in numbers(row, 2)) + "\n" for i, row in rows)
            xxd = "".join(f"{i:08x}: {row.hex(' ', -2):39}  {shown(row)}\n" for i, row in rows)
            for text in od + f"{size:07o}\n", xxd:
                self.assertEqual(info(self.write(text))["buffers"][0]["bytes"], size)

    def test_a_line_of_any_length(self):
        data = TRACE * 12
        expected = corewalk("packets", self.write(data, "dump.bin")).stdout
        for text in data.hex(), "etb: " + data.hex(" ", 4), data.hex(":"), str(list(data)):
            self.assertTrue(corewalk("packets", self.write(text)).stdout == expected)

    def test_numbers_that_could_be_decimal_or_hex_are_refused(self):
        text = "\n" + "1 31 1 32 1 10\n" * 40
        self.assertRegex(corewalk("info", self.write(text), status=1).stderr, "line 2 .*decimal or hex")

    def test_octal_is_refused_by_name(self):
        for size, digits in (1, 3), (2, 6), (4, 11), (8, 22):
            for line in "{offset:07o} {words}", " {words}":
                text = table(line, f"{{:0{digits}o}}", size)
                self.assertIn("in octal", corewalk("info", self.write(text), status=1).stderr)

    def test_other_text_is_refused(self):
        for text, cause in [
            ("Dear all,\nthe cafe at 10 is dead.\n" * 50, "is text"),
            (random.Random(2).randbytes(900).hex(" ", 4), "does not look like trace"),
            ("0000000 0001 0203\n*\nfffffffffff 0405 0607\n", "does not look like trace"),
        ]:
            with self.subTest(cause):
                self.assertIn(cause, corewalk("info", self.write(text), status=1).stderr)

    @needs_shared
    def test_words_that_a_cortex_m7_user_pasted(self):
        text = (CASES / "m7-etb-words.txt").read_text()
        reversed_words = re.sub(r"\b\w{8}\b(?=\n)", lambda word: bytes.fromhex(word[0])[::-1].hex(), text)
        for words in text, reversed_words:
            summary = info(self.write(words))
            self.assertEqual([(source["id"], source["protocol"], source["core"], source["packets"])
                              for source in summary["sources"]], [(2, "etm4", "unknown", 18)])
            self.assertNotIn("bad-packet", finding_codes(summary))
            self.assertEqual("words-swapped" in finding_codes(summary), words != text)


if __name__ == "__main__":
    unittest.main()
