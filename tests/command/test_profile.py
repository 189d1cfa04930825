"""Profiles are what QEMU ran, in every format."""
import bisect
import collections
import os
import re
import unittest

from analyses import TracedCase, exported, result
from generator import generate, needs_generator, recorded
from support import CORPUS, corewalk, info, needs_shared, run
from tiny import TinyCase

SIMPLEPERF = CORPUS / "simpleperf"
TEST_LOOP = os.environ.get("COREWALK_ETM_TEST_LOOP")


def counts(profile, member="instructions"):
    return {(row["function"], row.get("address")): row[member] for row in profile["functions"]
            if row["instructions"]}


def without_comments(text):
    return [line for line in text.splitlines() if not line.startswith("//")]


@needs_generator
class Generated(TracedCase):
    def executed(self):
        """How often the truth has each A64 instruction run."""
        times = collections.Counter()
        for (start, end, _), count in collections.Counter(self.truth.runs[16]).items():
            times.update(dict.fromkeys(range(start, end, 4), count))
        return times

    def test_functions_have_the_instructions_that_ran_within_their_symbols(self):
        profile = result("profile", *self.trace("library-a64"))
        self.assertEqual(profile["instructions"], self.truth.totals[16]["instructions"])
        self.assertEqual(sum(counts(profile).values()), profile["instructions"])
        times = self.executed()
        addresses = sorted(times)
        found = {int(row["address"], 16): row["instructions"] for row in profile["functions"]
                 if "address" in row}
        listing = run("aarch64-linux-gnu-nm", "-S", self.program).stdout
        symbols = re.findall(r"^(\w+) (\w+) [tTW] ", listing, re.M)
        self.assertGreater(len(symbols), 500)
        starts = sorted({int(start, 16) for start, _ in symbols})
        for start, size in {(int(start, 16), int(size, 16)) for start, size in symbols}:
            if starts[bisect.bisect_left(starts, start + size) - 1] == start:  # holds no other
                within = addresses[bisect.bisect_left(addresses, start):
                                   bisect.bisect_left(addresses, start + size)]
                self.assertEqual(found.get(start, 0), sum(map(times.get, within)), hex(start))

    def test_lines_are_those_of_addr2line(self):
        profile = result("profile", *self.trace("sort-a64"), "--lines")
        times = self.executed()
        places = run("aarch64-linux-gnu-addr2line", "-e", self.program,
                     input="\n".join(map(hex, times))).stdout.splitlines()
        expected, found = collections.Counter(), collections.Counter()
        for place, count in zip(places, times.values()):
            if match := re.search(r"/sort\.c:(\d+)", place):
                expected[int(match[1])] += count
        for row in profile["lines"]:
            if row.get("file", "").endswith("/sort.c"):
                found[row["line"]] += row["instructions"]
        self.assertGreater(len(found), 30)
        self.assertEqual(found, expected)

    def test_following_stacks_gives_the_same_counts_and_every_cycle(self):
        for name in "library-t32", "library-pie-a64":
            trace = self.trace(name, "--cycles", "--return-stack")
            flat, full = result("profile", *trace), result("profile", *trace, "--totals")
            for member in "instructions", "calls":
                self.assertEqual(counts(full, member), counts(flat, member))
            self.assertEqual(full["cycles"], self.truth.totals[16]["cycles"])
            by_line = collections.Counter()
            for row in result("profile", *trace, "--totals", "--lines")["lines"]:
                by_line.update({(row["function"], member): row[member]
                                for member in ("self", "total", "self_cycles", "total_cycles")})
            for row in full["functions"]:
                by_line.subtract({(row["function"], member): row[member]
                                  for member in ("self", "total", "self_cycles", "total_cycles")})
            self.assertFalse(any(by_line.values()))

    def test_inputs_add_up_though_their_programs_share_addresses(self):
        for name in "sort-a64", "interpret-a64":
            generate("perf", "-o", self.scratch / name, recorded(name))
        inputs = [self.scratch / name for name in ("sort-a64", "interpret-a64", "sort-a64")]
        for options in [], ["--totals"]:
            expected = collections.Counter()
            for path in inputs:
                for row in result("profile", path, *options)["functions"]:
                    expected[row["function"], row.get("module")] += row["instructions"]
            found = collections.Counter()
            for row in result("profile", *inputs, *options)["functions"]:
                found[row["function"], row.get("module")] += row["instructions"]
            self.assertEqual(found, expected)
        once, twice = (dict(line.rsplit(" ", 1) for line in exported("folded", *given).splitlines())
                       for given in (inputs[:1], inputs[::2]))
        self.assertEqual(twice, {stack: str(2 * int(count)) for stack, count in once.items()})

    def test_no_format_depends_on_threads(self):
        trace = self.trace("library-a64", "--repeat", "8", "--return-stack", "--no-truth")
        for name in "text", "autofdo", "llvm", "folded", "callgrind":
            self.assertEqual(exported(name, *trace, "--threads", "1"),
                             exported(name, *trace, "--threads", "3"), name)

    def test_all_edges_are_the_branches_that_were_taken(self):
        trace = self.trace("interpret-a64")
        runs = self.truth.runs[16]
        expected = collections.Counter((a[1] - 4, b[0]) for a, b in zip(runs, runs[1:]))
        lines = [line.split() for line in exported("bolt", *trace, "--all-edges").splitlines()]
        found = {(int(line[1], 16), int(line[2], 16)): int(line[3]) for line in lines
                 if line[0] == "B" and int(line[2], 16) != int(line[1], 16) + 4}
        self.assertEqual(found, expected)

    def test_an_export_is_for_one_module(self):
        trace = self.trace("library-pie-a64")
        self.assertRegex(corewalk("profile", *trace, "--format", "bolt").stderr,
                         "the busiest program, .*/library-pie-a64;")
        self.assertEqual(exported("autofdo", *trace).count("// build_id"), 3)
        chosen = exported("autofdo", *trace, "--module", "library-pie-a64")
        self.assertEqual(re.findall("^// (/.*)", chosen, re.M), [str(self.program.resolve())])
        refusal = corewalk("profile", *trace, "--format", "llvm", "--module", "absent", status=1)
        self.assertIn("library-pie-a64", refusal.stderr)

    def test_samples_of_the_program_counter_are_counted(self):
        generate("stimulus", "-o", self.scratch / "itm", "--protocol", "itm", "--bytes", "20000")
        total = re.search(r"total 16 samples (\d+)", (self.scratch / "itm/truth.txt").read_text())
        for options in [], ["--totals", "--lines"]:
            profile = result("profile", self.scratch / "itm", *options)
            self.assertEqual(profile["samples"], int(total[1]))
            rows = profile["lines" if options else "functions"]
            self.assertEqual(sum(row["samples"] for row in rows), int(total[1]))


class Tiny(TinyCase):
    def test_code_with_no_symbol_is_listed_by_module(self):
        self.assertEqual(corewalk("profile", *self.input).stdout.splitlines(), [
            "instructions        %  calls  function",
            "           9  100.00%      0  [code.bin]",
            "           9  in all"])

    def test_names_stay_text(self):
        image = self.code.rename(self.scratch / "a;\n\x1b[2J")
        arguments = *self.input[:-1], f"{image}@0x1000"
        self.assertEqual(exported("folded", *arguments), "[a:\\x0a\\x1b[2J] 9\n")
        for name in "text", "json", "autofdo", "callgrind":
            self.assertNotIn("\x1b", exported(name, *arguments))

    def test_an_empty_profile_does_not_replace_one_for_an_optimiser(self):
        output = self.scratch / "profile"
        output.write_text("earlier")
        for name in "autofdo", "llvm", "bolt":
            refusal = corewalk("profile", *self.input[:-2], "--format", name, "-o", output,
                               status=1)
            self.assertIn("no-image", refusal.stderr)
            self.assertEqual(output.read_text(), "earlier")

    def test_an_option_that_a_format_would_ignore_is_refused(self):
        for words in ["--all-edges"], ["--module", "x"], ["--format", "bolt", "--lines"]:
            refusal = corewalk("profile", *self.input, *words, status=2)
            self.assertIn("does not go with", refusal.stderr)


@needs_shared
class Captures(unittest.TestCase):
    def test_every_analysis_has_every_instruction(self):
        for name in "juno_r1_1 TC2 tc2-ptm-rstk-t32 q_elem tme_test armv8_1m_branches".split():
            path = CORPUS / "opencsd" / name
            for command in ["profile"], ["profile", "--totals"], ["calls"]:
                self.assertEqual(result(*command, path)["instructions"], info(path)["instructions"],
                                 (name, command))

    @unittest.skipUnless(TEST_LOOP, "COREWALK_ETM_TEST_LOOP does not name AOSP's etm_test_loop")
    def test_counts_are_those_of_simpleperf(self):
        for name in "autofdo", "bolt":
            found = exported(name, SIMPLEPERF / "perf_etm.data", "--image", TEST_LOOP)
            expected = (SIMPLEPERF / f"perf_etm.{name}.txt").read_text()
            self.assertEqual(without_comments(found), without_comments(expected))
            if name == "autofdo":
                self.assertIn(re.search("// build_id.*", expected)[0], found)


class LoopBranches(TinyCase):
    def test_an_armv8_1_m_loop_has_its_edge(self):
        self.code.write_bytes(bytes.fromhex("00bf 0ff003c8"))  # nop; le lr, 0x1000
        self.trace.write_bytes(bytes(11) + bytes.fromhex("80 0100 04 8100 9b00100000 f7f7"))
        arguments = [word if word != "Cortex-A53" else "Cortex-M55" for word in self.input]
        self.assertIn("\n1002->1000:2\n", exported("autofdo", *arguments))
