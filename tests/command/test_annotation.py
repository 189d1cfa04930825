"""profile and coverage by instruction, against the generator's truth and the compiler's listing."""
import collections
import csv
import re
import shutil

from analyses import COMPILERS, SOURCES, TracedCase, result
from generator import Firmware, needs_firmware, needs_generator
from support import corewalk, run

# Cases 2 and 6 never run, and neither does the default.
SWITCH = """
volatile int sink, inputs[] = {0, 1, 3, 3, 4, 5, 7};
__attribute__((noinline)) void step(int command) {
    switch (command) {
    case 0: sink += 11; break;
    case 1: sink *= 7; break;
    case 2: sink ^= 5; break;
    case 3: sink -= 9; break;
    case 4: sink <<= 1; break;
    case 5: sink |= 64; break;
    case 6: sink &= 77; break;
    case 7: sink >>= 2; break;
    default: sink = 0;
    }
}
int main(void) {
    for (int i = 0; i < 7; i++)
        step(inputs[i]);
}
"""


def instructions_of(found):
    return {int(row["address"], 16): row for function in found["functions"] for row in function["asm"]}


def listed(program):
    """objdump's instructions, as their sizes by address."""
    tool = "aarch64-linux-gnu" if program.name.endswith("a64") else "arm-linux-gnueabihf"
    rows = re.findall(r"^ *(\w+):\t([0-9a-f ]+)\t(\S+)", run(f"{tool}-objdump", "-dz", program).stdout, re.M)
    return {int(address, 16): len(code.replace(" ", "")) // 2
            for address, code, name in rows if not name.startswith(".")}


def true_counts(runs, sizes):
    """How often each instruction was reached, and how often execution left the sequence after it."""
    reached, left = collections.Counter(), collections.Counter()
    for (address, end, _), times in collections.Counter(runs).items():
        while address < end:
            reached[address] += times
            address, last = address + sizes[address], address
        left[last] += times
    return reached, left


@needs_generator
class Counts(TracedCase):
    def test_each_instruction_and_branch_has_its_true_count(self):
        for name, options in [("sort-a64", "--return-stack --switch-interval 500"),
                              ("sort-t32", "--protocol ptm"), ("sort-a32", "--protocol etm3")]:
            trace = self.trace(name, "--limit", 100000, *options.split())
            sizes = listed(self.program)
            reached, left = true_counts(self.truth.runs[16], sizes)
            last = max(address for address in reached if address < self.truth.runs[16][-1][1])
            with self.subTest(name):
                rows = instructions_of(result("profile", *trace, "--asm"))
                self.assertEqual({address: row["count"] for address, row in rows.items()
                                  if row["count"]}, dict(reached))
                self.assertLessEqual(set(rows), set(sizes), "data is not listed")
                branches = {address: row for address, row in rows.items()
                            if "taken" in row and address != last}
                self.assertGreater(len(branches), 100)
                for address, row in branches.items():
                    self.assertEqual((row["taken"], row["not_taken"], row["unknown"]),
                                     (left[address], reached[address] - left[address], 0), row)

    def test_cycles_and_lines_add_up_to_the_functions(self):
        snapshot, image = self.trace("sort-a64", "--cycles", "--limit", 100000)
        self.check_sums([snapshot / "trace.bin", image])
        self.check_sums([snapshot, image, "--filter", "filter quicksort"])
        piped = corewalk("profile", "-", image, "--asm", input=(snapshot / "trace.bin").read_bytes(), text=False)
        self.assertEqual(piped.stdout.decode(), corewalk("profile", snapshot, image, "--asm").stdout)
        self.check_sums(self.trace("sort-t32", "--cycles", "--protocol", "ptm", "--limit", 50000))

    def check_sums(self, trace):
        totals = {(row["function"], row.get("address")): row
                  for row in result("profile", *trace, "--totals")["functions"]}
        found = result("profile", *trace, "--asm", "--source")
        self.assertGreater(found["cycles"], 0)
        for function in found["functions"]:
            total = totals[function["function"], function.get("address")]
            for rows, key in (function["asm"], "count"), (function["lines"], "instructions"):
                self.assertEqual((sum(row[key] for row in rows), sum(row["cycles"] for row in rows)),
                                 (total["self"], total["self_cycles"]), function["function"])

    def test_text_and_csv_show_one_function(self):
        trace = self.trace("sort-a64", "--limit", 100000)
        chosen = (*trace, "--function", "quicksort")
        function, = result("profile", *chosen, "--asm")["functions"]
        rows = csv.DictReader(corewalk("profile", *chosen, "--asm", "--format=csv").stdout.splitlines())
        self.assertEqual([(row["address"], int(row["count"])) for row in rows],
                         [(row["address"], row["count"]) for row in function["asm"]])
        branch = next(row for row in function["asm"] if row.get("taken") and row["not_taken"])
        self.assertRegex(corewalk("profile", *chosen, "--asm").stdout,
                         rf"{branch['count']:,}  {branch['address'][2:]} .* "
                         rf"taken {100 * branch['taken'] / branch['count']:.1f}%\n")
        line = (SOURCES / "sort.c").read_text().splitlines()[branch["line"] - 1]
        self.assertIn(f"{branch['line']}  {line}   [", corewalk("profile", *chosen, "--source").stdout)

    def test_code_with_no_symbols_is_listed_as_it_ran(self):
        trace = self.trace("demo-t32")
        run("arm-linux-gnueabihf-strip", self.program, "-o", self.scratch / "stripped")
        reached, _ = true_counts(self.truth.runs[16], listed(self.program))
        for command in "profile", "coverage":
            rows = instructions_of(result(command, trace[0], "--image", self.scratch / "stripped", "--asm"))
            self.assertEqual({address: row["count"] for address, row in rows.items()}, dict(reached))

    def test_wrong_usage(self):
        trace = self.trace("demo-a64")
        for words, saying, status in [
            ("profile --function main", "needs --asm or --source", 2),
            ("profile --asm --totals", "do not go with", 2),
            ("profile --asm --format folded", "does not go with", 2),
            ("coverage --asm --format lcov", "does not go with", 2),
            ("profile --asm --function mian", "no function named 'mian'", 1),
            ("coverage --source-map nowhere", "OLD=NEW", 2),
        ]:
            self.assertIn(saying, corewalk(*words.split(), *trace, status=status).stderr)


@needs_generator
class JumpTables(TracedCase):
    def check(self, *compiler):
        source = self.scratch / "switch.c"
        source.write_text(SWITCH)
        trace = self.trace_built(*compiler, "-g", "-static", source)
        function, = result("coverage", *trace, "--asm", "--function", "step")["functions"]
        rows = {row["address"]: row for row in function["asm"]}
        jump, = (row for row in rows.values() if row.get("jump_table"))
        self.assertEqual(sorted(target["count"] for target in jump["targets"]), [0, 0, 1, 1, 1, 1, 1, 2])
        self.assertLessEqual({target["address"] for target in jump["targets"]}, set(rows))
        self.assertEqual(function["summary"]["jump_targets"], {"covered": 6, "unknown": 0, "all": 8})

    def test_those_of_gcc_are_read(self):
        for isa, compiler in COMPILERS.items():
            for level in "-O0", "-O2", "-Os":
                with self.subTest(isa, level=level):
                    self.check(*compiler, level, *["--param=case-values-threshold=4"] * (isa == "a64"))

    def test_those_of_clang_are_read(self):
        clang = shutil.which("clang") or shutil.which("clang-19") or self.skipTest("clang is absent")
        for target in "aarch64-linux-gnu", "arm-linux-gnueabihf -marm", "arm-linux-gnueabihf -mthumb":
            with self.subTest(target):
                self.check(clang, "-target", *target.split(), "-O2")


@needs_firmware
class Predicates(TracedCase):
    def test_etm3_gives_each_outcome_and_etm4_leaves_it_unknown(self):
        firmware = Firmware("--protocol etm3")
        failed = collections.Counter(address for address, in firmware.truth.lines["failed"][16])
        known, unknown = (result("coverage", *each.input, "--asm") for each in (firmware, Firmware()))
        rows = {address: row for address, row in instructions_of(known).items() if "failed" in row}
        self.assertEqual({address: row["failed"] for address, row in rows.items() if row["failed"]},
                         dict(failed))
        self.assertEqual(known["summary"]["conditions"], {
            "covered": sum(bool(row["passed"]) + bool(row["failed"]) for row in rows.values()),
            "unknown": 0, "all": 2 * len(rows)})
        self.assertEqual(unknown["summary"]["conditions"], {
            "covered": 0, "unknown": 2 * sum(bool(row["count"]) for row in rows.values()),
            "all": 2 * len(rows)})
        self.assertEqual(known["summary"]["branches"], unknown["summary"]["branches"])

    def test_every_instruction_of_the_firmware_is_listed(self):
        for application in "fan", "fan-optimised":
            firmware = Firmware(application=application)
            rows = instructions_of(result("coverage", *firmware.input, "--asm", "--module", firmware.elf))
            code = listed(firmware.elf)
            self.assertLessEqual(set(rows), set(code))
            dump = run("arm-linux-gnueabihf-objdump", "-dz", firmware.elf).stdout
            for address in set(code) - set(rows):
                self.assertRegex(dump, rf"\n *{address:x}:\t[0-9a-f ]+\t(nop|movs\tr0, r0)")
