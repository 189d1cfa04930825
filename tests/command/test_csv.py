"""--format csv: the rows of the JSON, as text that a spreadsheet cannot take for a formula."""
import csv
import io
import json
import os
import random

from generator import needs_generator
from support import ROOT, Case, corewalk, run

TRACE = ROOT / "examples/thermostat/trace.bin"
ELF = ROOT / "examples/thermostat/thermostat.elf"


def output(form, *arguments, image=ELF):
    return corewalk(*arguments, TRACE, "--image", image, "--format", form).stdout


def table(*arguments, **options):
    """The rows, without their empty cells."""
    rows = list(csv.DictReader(io.StringIO(output("csv", *arguments, **options)), strict=True))
    assert rows and not any(None in row or None in row.values() for row in rows), rows
    return [{key: value for key, value in row.items() if value} for row in rows]


def document(*arguments, **options):
    return json.loads(output("json", *arguments, **options))


def as_text(rows):
    return [{key: str(value) for key, value in row.items()} for row in rows]


class Tables(Case):
    def test_profile(self):
        for options in [], ["--totals"], ["--lines"], ["--lines", "--totals"]:
            rows = document("profile", *options)["lines" if "--lines" in options else "functions"]
            self.assertEqual(table("profile", *options), as_text(rows))

    def test_calls(self):
        for options in [], ["--depth", "2"]:
            thread, = document("calls", *options)["threads"]
            self.assertEqual(table("calls", *options),
                             as_text({"source": 16, **node} for node in thread["tree"]))

    def test_coverage(self):
        file, = document("coverage")["files"]
        expected = {"file": file["file"]}
        for kind, ratio in file["summary"].items():
            expected.update({kind: ratio["all"], f"{kind}_covered": ratio["covered"]})
        self.assertEqual(table("coverage"), as_text([expected]))

    def test_info_divides_the_bytes_by_what_became_of_them(self):
        image = f"{TRACE}@0"  # so that the code is missing
        source, = document("info", image=image)["sources"]
        row, = table("info", image=image)
        lost = {loss["reason"]: loss["bytes"] for loss in source.pop("losses")}
        del source["registers"]
        self.assertGreater(lost["no-image"], 0)
        self.assertEqual(row, {**dict.fromkeys(row, "0"), **as_text([{**source, **lost}])[0]})


@needs_generator
class Symbols(Case):
    FUNCTIONS = ["average", "remember", "control", "main", "set_heater"]

    def renamed(self, names):
        image = self.scratch / "renamed"
        run("aarch64-linux-gnu-objcopy",
            *(f"--redefine-sym={old}={os.fsdecode(new)}" for old, new in zip(self.FUNCTIONS, names)),
            ELF, image)
        return image

    def test_the_mangled_name_is_beside_the_one_shown(self):
        image = self.renamed([b"_ZN4heat7averageEi"])
        for rows in document("profile", image=image)["functions"], table("profile", image=image):
            self.assertEqual((rows[0]["function"], rows[0]["symbol"]),
                             ("heat::average(int)", "_ZN4heat7averageEi"))

    def test_a_formula_stays_text_and_other_names_come_back_whole(self):
        names = [b"=1+1", b'say"a,b"', b"-[View draw]", b"a\r\n\xffb", b"[u8; 4]"]
        found = {row["symbol"] for row in table("profile", image=self.renamed(names)) if "symbol" in row}
        self.assertLessEqual({"'=1+1", 'say"a,b"', "'-[View draw]", r"a\x0d\x0a\xffb", "[u8; 4]"},
                             found)

    def test_no_name_makes_a_cell_that_starts_a_formula(self):
        chance = random.Random(1)
        for _ in range(12):
            names = [bytes(chance.choices(b'=+-",; \t\n\\\xc3', k=6)) + b"%d" % i for i in range(5)]
            image = self.renamed(names)
            self.assertEqual(len(table("calls", image=image)), len(table("calls")))
            for delimiter in ",;":
                for row in csv.reader(io.StringIO(output("csv", "calls", image=image)),
                                      delimiter=delimiter):
                    for cell in row:
                        self.assertNotRegex(cell, r"^\s*[-=+@]")
