"""Call trees and timelines of real programs."""
import collections
import json
import re
import shutil
import unittest

from analyses import SOURCES, TracedCase, paths, result
from generator import generate, needs_generator, recorded
from support import corewalk


def calls_from_main(thread):
    return {path[path.index("main"):]: node["calls"] for path, node in paths(thread).items()
            if "main" in path}


def without_exceptions(thread):
    return {path: (node["calls"], node["self"], node["total"])
            for path, node in paths(thread).items() if node["total"]}


@needs_generator
class Trees(TracedCase):
    @unittest.skipUnless(shutil.which("aarch64-linux-gnu-g++"), "g++-aarch64-linux-gnu is absent")
    def test_tail_calls_stubs_longjmp_and_exceptions(self):
        for linking in "-pie", "-static":
            trace = self.trace_built("aarch64-linux-gnu-g++", "-O2", linking, SOURCES / "unwind.cc")
            calls = calls_from_main(*result("calls", *trace)["threads"])
            ours = {path: count for path, count in calls.items()
                    if path[-1] in ("after", "clean", "last", "guarded")}
            self.assertEqual(ours, {("main", "after"): 15, ("main", "guarded"): 5,
                                    ("main", "guarded", "clean"): 5,
                                    ("main", "first", "middle", "last"): 5})
            self.assertEqual(calls[("main",) + ("leaper",) * 4], 5)
            self.assertEqual(calls[("main", "guarded") + ("thrower",) * 4 + ("__cxa_throw",)], 5)
            self.assertFalse([path for path in calls if "plt" in "".join(path[:-1])])

    def test_moving_between_processors_changes_no_tree(self):
        names = "sort-a64", "library-a64", "library-pie-a64"
        alone = {name: without_exceptions(*result("calls", *self.trace(name))["threads"])
                 for name in names}
        for options in [], ["--cpu-wide"], ["--cpu-wide", "--aux-size", "8K"]:
            generate("perf", "-o", self.scratch / "perf.data", "--sources", "2",
                     "--switch-interval", "5000", *options, *map(recorded, names))
            threads = result("calls", self.scratch / "perf.data")["threads"]
            self.assertEqual(len(threads), 3)
            for thread in threads:
                self.assertEqual(without_exceptions(thread), alone[names[thread["tid"] - 1000]],
                                 (options, thread["name"]))

    def test_damage_puts_no_function_under_a_false_caller(self):
        trace = self.trace("sort-a64", "--bare", "--sync-period", "256")
        # A function that left by a tail call is not returned to, so its caller may stand for it.
        true_calls = {(caller, path[-1]) for path in paths(*result("calls", *trace)["threads"])
                      for caller in path[-4:-1]}
        data = bytearray((trace[0] / "trace.bin").read_bytes())
        for at in range(len(data) - 5000, 0, -5000):
            sync = data.index(bytes(11) + b"\x80", at)
            data[sync:data.index(bytes(11) + b"\x80", sync + 1500)] = b"\x00\x05"  # an overflow
        (trace[0] / "trace.bin").write_bytes(data)
        thread, = result("calls", *trace)["threads"]
        self.assertGreater(thread["gaps"], 10)
        self.assertEqual({path[-2:] for path in paths(thread) if len(path) > 1} - true_calls, set())

    def test_a_filter_keeps_the_calls_of_what_it_selects(self):
        trace = self.trace("sort-a64")
        whole = {row["function"]: row["calls"] for row in result("profile", *trace)["functions"]}
        thread, = result("calls", *trace, "--filter", "filter sift_down, filter by_name")["threads"]
        found = collections.Counter()
        for path, node in paths(thread).items():
            self.assertEqual(path[0], "_start")
            found += {path[-1]: node["calls"]}
        self.assertEqual(found, {name: whole[name] for name in ("sift_down", "by_name")})

    def test_a_program_that_starts_again_is_not_beneath_its_last_run(self):
        for name in "sort-a64", "library-pie-a64":
            once, thrice = (without_exceptions(*result("calls", *self.trace(
                name, "--repeat", times, "--no-truth"))["threads"]) for times in "13")
            self.assertEqual(thrice, {path: tuple(3 * number for number in numbers)
                                      for path, numbers in once.items()})

    def test_code_with_no_symbols_is_named_by_an_address_or_an_offset(self):
        for trace, pattern in [(self.trace("demo-a64")[:1], r"code_\w+\.bin@0x4\w{5}"),
                               (self.trace("library-pie-a64", "--limit", "200K"), r"libc\.so\.6\+0x\w{5}")]:
            thread, = result("calls", *trace)["threads"]
            names = {node["function"] for node in thread["tree"] if "0x" in node["function"]}
            self.assertTrue(any(re.fullmatch(pattern, name) for name in names), names)

    def test_text(self):
        lines = corewalk("calls", *self.trace("demo-a64"), "--depth", "2").stdout.splitlines()
        total = self.truth.totals[16]["instructions"]
        self.assertEqual(lines[0], f"id 16: {total} instructions")
        self.assertEqual(lines[1].split(), ["total", "%", "self", "calls", "function"])
        self.assertRegex(lines[2], rf"^ *{total}  100.00% +\d+ +1  start$")
        self.assertEqual([line.split()[4] for line in lines[3:]], ["├"] * (len(lines) - 4) + ["└"])


@needs_generator
class Timeline(TracedCase):
    def test_slices_nest_as_the_tree_does(self):
        for options, unit in ([], "instruction"), (["--timestamps"], "timestamp tick"):
            trace = self.trace("sort-a64", "--limit", "100000", *options)
            timeline = json.loads(corewalk("calls", *trace, "--format", "chrome").stdout)
            self.assertEqual(timeline["otherData"]["nanosecond"], unit)
            name, *slices = timeline["traceEvents"]
            self.assertEqual((name["ph"], name["args"]), ("M", {"name": "id 16"}))
            found, stack = collections.Counter(), []
            for piece in slices:
                self.assertEqual((piece["ph"], piece["tid"]), ("X", name["tid"]))
                begin, length = int(piece["ts"] * 1000), int(piece["dur"] * 1000)  # as in Perfetto
                while stack and stack[-1][1] < begin + max(length, 1):
                    self.assertLessEqual(stack.pop()[1], begin)
                stack.append((piece["name"], begin + length))
                found[tuple(name for name, _ in stack)] += piece["args"]["instructions"]
            tree = without_exceptions(*result("calls", *trace)["threads"])
            if options:  # a call shorter than a tick has no place of its own
                found, tree = ({path: value for path, value in nodes.items() if path[-1] == "main"}
                               for nodes in (found, tree))
            self.assertEqual(found, {path: total for path, (_, _, total) in tree.items()})
