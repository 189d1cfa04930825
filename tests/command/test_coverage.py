"""Coverage of an uninstrumented program is what gcov finds in an instrumented one."""
import json
import random
import re

from analyses import COMPILERS, SOURCES, TracedCase, result
from generator import generate, needs_generator
from support import corewalk, run

SOURCE = SOURCES / "parcels.c"

# Line 4 fails its condition, and line 5 passes. The generator knows the outcomes of loads.
PREDICATED = """\
.syntax unified; .globl _start; .type _start, %function; _start: movs r0, 0
    cmp r0, 0
    ite ne
    ldrne r1, [sp]
    ldreq r1, [sp]
    movs r7, 1; svc 0
.size _start, . - _start
"""


def inconsistencies(tracefile):
    """What lcov 2.2 and later refuse. A function owns the lines up to the next one."""
    for record in tracefile.split("end_of_record\n"):
        lines = {int(line): int(count) for line, count in re.findall(r"^DA:(\d+),(\d+)", record, re.M)}
        functions, branches = {}, {}
        for line, count in re.findall(r"^FN:(\d+),.*\nFNDA:(\d+)", record, re.M):
            functions[int(line)] = functions.get(int(line), 0) + int(count)
        for line, count in re.findall(r"^BRDA:(\d+),\d+,\d+,(\S+)", record, re.M):
            branches[int(line)] = branches.get(int(line), False) or count not in "-0"
        starts = sorted(functions)
        for start, end in zip(starts, starts[1:] + [2**32]):
            if bool(functions[start]) != any(count for line, count in lines.items() if start <= line < end):
                yield "function", start
        yield from (("branch", line) for line, hit in branches.items() if hit != bool(lines[line]))


@needs_generator
class Coverage(TracedCase):
    def gcov(self, isa):
        compiler = COMPILERS[isa]
        run(*compiler, "-O0", "-static", "--coverage", "-o", isa, SOURCE, cwd=self.scratch)
        run("qemu-aarch64" if isa == "a64" else "qemu-arm", f"./{isa}", cwd=self.scratch)
        report = run(compiler[0].replace("gcc", "gcov"), "--json-format", "--stdout",
                     "--branch-probabilities", f"{isa}-parcels.gcda", cwd=self.scratch).stdout
        return json.loads(report)["files"][0]

    def traced(self, isa):
        return self.trace_built(*COMPILERS[isa], "-O0", "-g", "-static", SOURCE)

    def test_calls_lines_and_branches_are_those_of_gcov(self):
        text = SOURCE.read_text().splitlines()
        for isa in COMPILERS:
            gcov, trace = self.gcov(isa), self.traced(isa)
            file, = result("coverage", *trace)["files"]

            calls = {row["name"]: row["execution_count"] for row in gcov["functions"]}
            self.assertEqual({row["function"]: row["calls"] for row in file["functions"]}, calls)
            for options in [], ["--totals"]:
                self.assertEqual({row["function"]: row["calls"]
                                  for row in result("profile", *trace, *options)["functions"]
                                  if row["function"] in calls},
                                 {name: count for name, count in calls.items() if count})

            # gcov counts a function's heading and a label; their code is on lines of braces.
            lines = {row["line"]: row["count"] for row in file["lines"]
                     if text[row["line"] - 1] not in ("{", "}")}
            self.assertEqual(lines, {
                row["line_number"]: row["count"] for row in gcov["lines"]
                if not re.match(r"\w| *(case|default)", text[row["line_number"] - 1])}, isa)

            for row in gcov["lines"]:
                if "switch" not in text[row["line_number"] - 1]:
                    ways = [count for branch in file["branches"]
                            if branch["line"] == row["line_number"]
                            for count in (branch["taken"], branch["not_taken"])]
                    self.assertEqual(sorted(ways), sorted(way["count"] for way in row["branches"]))

    def test_the_formats_agree_and_inputs_add_up(self):
        trace = self.traced("t32")
        summary = result("coverage", *trace)["summary"]
        lcov = corewalk("coverage", *trace, "--format", "lcov").stdout
        text = corewalk("coverage", *trace).stdout.splitlines()
        for kind, key, entry in (("lines", "L", r"^DA:\d+,"), ("functions", "FN", "^FNDA:"),
                                 ("branches", "BR", r"^BRDA:\d+,\d+,\d,")):
            covered, whole = summary[kind]["covered"], summary[kind]["all"]
            self.assertTrue(0 < covered < whole)
            self.assertIn(f"\n{key}F:{whole}\n{key}H:{covered}\n", lcov)
            self.assertEqual(len(re.findall(entry, lcov, re.M)), whole)
            self.assertEqual(len(re.findall(entry + "[1-9]", lcov, re.M)), covered)
            self.assertIn(f" {covered}/{whole} ", text[1])
        twice = corewalk("coverage", trace[0], *trace, "--format", "lcov").stdout
        self.assertIn("FNDA:2,main\n", twice)

    def test_a_predicated_line_is_covered_only_if_the_trace_says_that_it_passed(self):
        (self.scratch / "it.s").write_text(PREDICATED)
        program, recording = self.scratch / "it", self.scratch / "run"
        for isa in ["-Wa,-mthumb"], []:
            run(*COMPILERS["a32"], *isa, "-g", "-nostdlib", "-static", "-o", program, self.scratch / "it.s")
            generate("record", "--data", "-o", recording, program)
            for protocol in "etm3", "ptm", "etm4":
                with self.subTest(isa=isa, protocol=protocol):
                    trace = self.encode(recording, "--protocol", protocol)
                    file, = result("coverage", *trace)["files"]
                    lines = {row["line"]: (row["count"], row.get("unknown", False)) for row in file["lines"]}
                    self.assertEqual([lines[2], lines[4], lines[5]],
                                     [(1, False), (0, False), (1, False)] if protocol == "etm3"
                                     else [(1, False), (0, True), (0, True)])
                    self.assertIn("DA:4,0\n", corewalk("coverage", *trace, "--format", "lcov").stdout)

    def test_a_tracefile_of_any_part_of_optimised_code_is_consistent(self):
        chance = random.Random(1)
        for program in "library-a64", "sort-t32", "interpret-a64":
            trace = self.trace(program, "--limit", "150K")
            for last in 1, *(chance.randrange(2, 10**power) for power in (2, 3, 4, 5, 6)):
                export = corewalk("coverage", *trace, "--last", last, "--format", "lcov").stdout
                self.assertEqual(list(inconsistencies(export)), [], (program, last))

    def test_a_program_with_no_line_table_says_so(self):
        trace = self.trace_built(*COMPILERS["a64"], "-static", SOURCE)
        module, = result("coverage", *trace)["modules_without_lines"]
        self.assertEqual(module["functions"]["covered"],
                         sum("address" in row and not row["function"].endswith("plt")
                             for row in result("profile", *trace)["functions"]))
        self.assertIn("-g", corewalk("coverage", *trace, "--format", "lcov", status=1).stderr)

    def test_stubs_are_not_the_functions_of_a_stripped_program(self):
        trace = self.trace_built(*COMPILERS["a64"], "-static", "-s", SOURCE)
        self.assertEqual(result("coverage", *trace)["modules_without_lines"], [])
