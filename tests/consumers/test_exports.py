"""The tools that the exports are for accept them, and find in them what corewalk does."""
import collections
import re

from tools import llvm, tool  # first: it extends the path

from analyses import COMPILERS, SOURCES, TracedCase, result
from generator import generate, recorded
from support import BUILD, corewalk, run

SORT = SOURCES / "sort.c"
CLANG_FLAGS = "--target=aarch64-linux-gnu -O2 -g -fdebug-info-for-profiling -D_GNU_SOURCE".split()

CONTEXTS = """
volatile int sink;
__attribute__((noinline)) void choose(int way) {
    if (way)
        sink += 3;
    else
        sink = sink * sink / 7;
}
__attribute__((noinline)) void left(void) { choose(1); sink++; }
__attribute__((noinline)) void right(void) { choose(0); sink--; }
int main(void) {
    for (volatile int i = 0; i < 3000; i++)
        i % 3 ? left() : right();
}
"""


class Exports(TracedCase):
    def export(self, command, name, *arguments):
        corewalk(command, *arguments, "--format", name, "-o", self.scratch / name)
        return self.scratch / name

    def test_clang_takes_the_profile_that_llvm_profgen_makes(self):
        # The last has its code in a segment of its own, which moves the base of the offsets.
        for linking in ["-static"], ["-pie"], ["-pie", "-Wl,-z,separate-code"]:
            trace = self.trace_built(llvm("clang"), *CLANG_FLAGS, *linking, SORT)
            raw = self.export("profile", "llvm", *trace, "--module", "program")
            profile = self.scratch / "sort.prof"
            run(llvm("llvm-profgen"), f"--binary={self.program}", f"--unsymbolized-profile={raw}",
                "--format=text", f"--output={profile}")
            functions = re.findall(r"^(\w+):\d+:(\d+)$", profile.read_text(), re.M)
            rows = result("profile", *trace)["functions"]
            hottest = rows[0]
            merge_sort = next(row for row in rows if row["function"] == "merge_sort")
            self.assertEqual(functions[0], (hottest["function"], str(hottest["calls"])))

            code = run(llvm("clang"), *CLANG_FLAGS, "-Werror", f"-fprofile-sample-use={profile}",
                       "-S", "-emit-llvm", "-o", "-", SORT).stdout
            tag = re.search(r"^define .*@merge_sort\(.*!prof (!\d+)", code, re.M)[1]
            entries = re.search(rf'^{tag} = .*"function_entry_count", i64 (\d+)', code, re.M)[1]
            self.assertEqual(int(entries), merge_sort["calls"] + 1)  # clang adds one

    def test_clang_builds_with_a_context_sensitive_profile(self):
        source, profile = self.scratch / "contexts.c", self.scratch / "contexts.prof"
        source.write_text(CONTEXTS)
        trace = self.trace_built(llvm("clang"), *CLANG_FLAGS, "-pie", source)
        raw = self.export("profile", "llvm-cs", *trace)  # of the program, though the loader ran more
        profgen = llvm("llvm-profgen"), f"--binary={self.program}", f"--perfscript={raw}"
        run(*profgen, f"--output={profile}", "--format=text", "--csspgo-preinliner=0",
            "--gen-cs-nested-profile=0")
        bodies = dict(re.findall(r"^\[main:\S+ @ (\w+):0 @ choose\]:\d+:(\d+\n(?: .*\n)+)",
                                 profile.read_text(), re.M))
        for caller, calls, own, other in ("left", 2000, 2, 4), ("right", 1000, 4, 2):
            self.assertTrue(bodies[caller].startswith(f"{calls}\n"))
            lines = dict(re.findall(r"^ (\d+): (\d+)$", bodies[caller], re.M))
            self.assertEqual([lines.get(str(line)) for line in (own, other, 5)],
                             [str(calls), None, str(calls)])

        run(*profgen, f"--output={profile}")
        code = run(llvm("clang"), *CLANG_FLAGS, "-Werror", f"-fprofile-sample-use={profile}", "-S",
                   "-emit-llvm", "-o", "-", source).stdout
        tag = re.search(r"^define .*@choose\(.*!prof (!\d+)", code, re.M)[1]
        entries = re.search(rf'^{tag} = .*"function_entry_count", i64 (\d+)', code, re.M)[1]
        self.assertAlmostEqual(int(entries), 3000, delta=1)

    def test_contexts_add_up_to_the_profile_without_them(self):
        for source in SORT, SOURCES / "interpret.c":
            trace = self.trace_built(llvm("clang"), *CLANG_FLAGS, "-pie", source)
            unwound, counts = self.scratch / "unwound", []
            run(llvm("llvm-profgen"), f"--binary={self.program}", "--skip-symbolization",
                f"--perfscript={self.export('profile', 'llvm-cs', *trace)}", f"--output={unwound}")
            # llvm-profgen does not take the PLT, which comes before .text, for code.
            text = int(re.search(r" \.text +\w+ +(\w+)", run("readelf", "-SW", self.program).stdout)[1], 16)
            for raw in self.export("profile", "llvm", *trace), unwound:
                counts.append(collections.Counter())
                for first, last, count in re.findall(r"^ *(\w+)-(\w+):(\d+)$", raw.read_text(), re.M):
                    for address in range(max(int(first, 16), text), int(last, 16) + 4, 4):
                        counts[-1][address] += int(count)
            self.assertGreater(len(counts[0]), 400)
            self.assertEqual(*counts)

    def test_bolt_optimises_with_the_profile(self):
        trace = self.trace_built(*COMPILERS["a64"], "-O2", "-D_GNU_SOURCE", "-Wl,--emit-relocs",
                                 SORT)
        calls = {row["function"]: row["calls"] for row in result("profile", *trace)["functions"]}
        for options in [], ["--all-edges"]:
            raw = self.export("profile", "bolt", *trace, "--module", "program", *options)
            data, better = self.scratch / "fdata", self.scratch / "better"
            log = run(llvm("llvm-bolt"), self.program, "--aggregate-only", "--pa", "-p", raw,
                      "-o", data).stdout
            # BOLT does not disassemble the PLT, so the ranges there do not match.
            self.assertRegex(log, r"mismatching disassembled function contents: \d+ \(0\.\d%")
            for name in ["sift_down"] + ["by_name"] * bool(options):  # called through a pointer
                entries = re.findall(rf"^1 (?!{name})\S+ \w+ 1 {name}/1 0 0 (\d+)$",
                                     data.read_text(), re.M)
                self.assertEqual(sum(map(int, entries)), calls[name])
            log = run(llvm("llvm-bolt"), self.program, "--data", data, "--reorder-blocks=ext-tsp",
                      "-o", better).stdout
            self.assertRegex(log, r"BOLT-INFO: [1-9]\d* out of \d+ functions .* non-empty")
            outputs = [run("qemu-aarch64", "-L", "/usr/aarch64-linux-gnu", program).stdout
                       for program in (self.program, better)]
            self.assertEqual(*outputs)

    def test_genhtml_finds_the_same_coverage(self):
        trace = self.trace("library-a64")
        log = run(tool("genhtml"), "--branch-coverage", "-o", self.scratch / "html",
                  self.export("coverage", "lcov", *trace))
        # lcov 2 warns that it has to work out where functions end.
        self.assertEqual(re.sub(r".*unsupported.*\n", "", log.stderr), "")
        for kind, ratio in result("coverage", *trace)["summary"].items():
            self.assertIn(f"({ratio['covered']} of {ratio['all']} {kind})", log.stdout)

    def test_genhtml_takes_optimised_code_and_partial_traces(self):
        trace = self.trace_built("aarch64-linux-gnu-g++", "-O2", "-g", "-static", SOURCES / "unwind.cc")
        for last in 2000, 20_000, 10_000_000:
            run(tool("genhtml"), "--branch-coverage", "-o", self.scratch / "html",
                self.export("coverage", "lcov", *trace, "--last", last))

    def test_callgrind_annotate_finds_the_same_costs(self):
        trace = self.trace_built(*COMPILERS["a64"], "-O0", "-g", "-static", SOURCES / "parcels.c")
        profile = result("profile", *trace, "--totals")
        rows = {row["function"]: row for row in profile["functions"]}
        path = self.export("profile", "callgrind", *trace)
        for member, inclusive in ("self", "no"), ("total", "yes"):
            log = run(tool("callgrind_annotate"), f"--inclusive={inclusive}", "--threshold=100",
                      "--auto=yes", path, cwd=self.scratch)
            self.assertEqual(log.stderr, "")
            self.assertRegex(log.stdout, rf"{profile['instructions']:,} .* PROGRAM TOTALS")
            for name in "main", "by_weight", "by_zone":
                self.assertRegex(log.stdout, rf"(?m)^ *{rows[name][member]:,} .*parcels.c:{name} ")
            self.assertIn(f"parcels.c:by_zone ({rows['by_zone']['calls']}x)", log.stdout)

    def test_a_fleet_run_with_gnu_parallel_is_one_profile(self):
        recordings = [self.scratch / f"{limit}.data" for limit in (300000, 400000, 500000)]
        for path in recordings:
            generate("perf", "-o", path, "--limit", path.stem, recorded("library-pie-a64"))
        options = "--format", "autofdo"
        profiles = run(tool("parallel"), BUILD / "corewalk", "profile", "{}", "--threads", "1",
                       *options, ":::", *recordings).stdout
        self.assertEqual(corewalk("merge", "-", "--module", "libc.so.6", input=profiles).stdout,
                         corewalk("profile", *recordings, *options, "--module", "libc.so.6").stdout)
