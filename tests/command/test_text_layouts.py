"""Known bytes, printed in layouts that are drawn at random, must come back or be named as in doubt."""
import os
import random
import re
import textwrap
import unittest

from dumps import SYNC, start
from printers import draw_encoding, draw_text, hard_wrapped
from recordings import frames
from support import Case, corewalk

CASES = int(os.environ.get("COREWALK_TEXT_CASES", 25))


def draw_trace(chance):
    """The addresses put letters, digits and punctuation into a column of text."""
    def address():
        return int.from_bytes(bytes(chance.choices(b"0123abcdEF :=|,;#<>[]{}./\x00\x00\x90\xe7", k=6)), "little") << 16

    return frames(2, SYNC + b"".join(start(address() + 0x1000) + bytes(chance.choices(range(0xd5, 0x100), k=5))
                                     for _ in range(chance.randrange(15, 40))))


class DrawnLayouts(Case):
    def check(self, seeds, change=None):
        """A changed text may instead be refused, or get a finding, with a line's number."""
        for seed in seeds:
            chance = random.Random(seed)
            trace = draw_trace(chance)
            text = draw_text(chance, trace)
            text = change(chance, text) if change else text
            (self.scratch / "dump.bin").write_bytes(trace)
            (self.scratch / "dump.txt").write_bytes(draw_encoding(chance, text))
            expected = corewalk("packets", self.scratch / "dump.bin")
            result = corewalk("packets", self.scratch / "dump.txt", status=None)
            with self.subTest(seed=seed):
                if not (change and re.search(r"\bline \d+", result.stderr)):
                    self.assertTrue(result.stdout == expected.stdout and "hex-gap" not in result.stderr,
                                    f"{result.stderr}{text[:300]}")

    def test_every_layout_reads_as_the_binary_does(self):
        self.check(range(2 * CASES))

    def test_lines_that_were_wrapped(self):
        def wrap(chance, text):
            width = chance.randrange(60, 80)
            if chance.random() < 0.5:
                return hard_wrapped(text, width)
            return "".join(textwrap.fill(line, width, expand_tabs=False, break_on_hyphens=False) + "\n"
                           for line in text.splitlines())

        self.check(range(10_000, 10_000 + CASES), wrap)

    def test_a_character_that_was_mistyped(self):
        def mistype(chance, text):
            place = chance.choice([digit.start() for digit in re.finditer(r"\d", text)])
            return text[:place] + chance.choice("OIg?") + text[place + 1:]

        self.check(range(20_000, 20_000 + CASES), mistype)


if __name__ == "__main__":
    unittest.main()
