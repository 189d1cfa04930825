"""latency, --within, --time, --clock, calls in order, inlined frames and Perfetto's format."""
import collections
import csv
import json
import os
import random
import re
import shutil
import unittest
from pathlib import Path

import perfetto
from analyses import TracedCase, paths, result
from generator import Firmware, generate, needs_firmware, needs_generator, recorded
from support import Case, corewalk, events, of_type, run

SCHEMA = os.environ.get("COREWALK_PERFETTO_PROTO")


def rows(*arguments):
    return {row["function"]: row for row in result("latency", *arguments)["functions"]}


def in_order(*arguments):
    lines = corewalk("calls", *arguments, "--in-order", "--format", "json").stdout.splitlines()
    return list(map(json.loads, lines))


def nanoseconds(time):
    return int(str(time).replace(".", ""))


def instructions(*arguments):
    return result("profile", *arguments)["instructions"]


def timeline(case, *arguments):
    path = case.scratch / "calls.pftrace"
    corewalk("calls", *arguments, "--format", "perfetto", "-o", path)
    return perfetto.Trace(path.read_bytes())


def ranked(durations):
    durations = sorted(durations)
    return {"calls": len(durations), "min": durations[0], "max": durations[-1],
            "median": durations[(len(durations) + 1) // 2 - 1], "total": sum(durations),
            "p99": durations[(len(durations) * 99 + 99) // 100 - 1]}


@needs_generator
class OneSlowCall(TracedCase):
    def test_it_is_found_and_explained_in_every_unit(self):
        for options, clock, unit in (((), (), "instructions"), (("--cycles",), (), "cycles"),
                                     (("--timestamps",), (), "ticks"),
                                     (("--cycles",), ("--clock", "1.5GHz"), "ns"),
                                     (("--timestamps",), ("--clock", "25M"), "ns")):
            trace = [*self.trace("requests-a64", *options), *clock]
            for function in (), ("--function", "request"):
                with self.subTest(unit=unit, function=function):
                    found = result("latency", *trace, *function)
                    slow = found["slowest"][0]
                    self.assertEqual((found["unit"], slow["function"], slow["call"]),
                                     (unit, "request", 58))
                    self.assertEqual({(each["function"], each["calls"], each["typical_calls"])
                                      for each in slow["excess"][:2]},
                                     {("move_entry", 1024, 0), ("rehash", 1, 0)})
            self.assertEqual(sum(each["calls"] for each in found["functions"][0]["histogram"]), 100)
            # The span also holds the range that its end returns to.
            call = of_type("range", events(*trace, "--within", slow["within"]))
            span = of_type("range", events(*trace, "--time", slow["time"]))
            self.assertEqual(span[:len(call)], call)
            self.assertLessEqual(len(span), len(call) + 2)

    def test_durations_are_those_of_the_listing(self):
        trace = self.trace("requests-a64")
        durations = []
        for event in of_type("range", events(*trace)):
            if event["function"] == "main":
                durations += [0] if event["waypoint"] == "call" else []
            elif event["function"] in ("request", "parse", "insert", "rehash", "move_entry"):
                durations[-1] += event["instructions"]
        expected = ranked(durations)
        self.assertEqual({key: rows(*trace)["request"][key] for key in expected}, expected)
        self.assertEqual([call["duration"] for call in in_order(*trace)
                          if call["function"] == "request"], durations)
        self.assertEqual(instructions(*trace, "--within", "request"), sum(durations))
        self.assertEqual(instructions(*trace, "--within", "request#1", "--within", "request#58"),
                         durations[0] + durations[57])
        text = corewalk("latency", *trace).stdout
        self.assertIn(f"request #58 took {durations[57]:,}", text)
        self.assertIn("--within 'request#58'", text)

    def test_every_command_takes_within(self):
        trace = [*self.trace("requests-t32"), "--within", "rehash"]
        self.assertEqual(set(rows(*trace)), {"rehash", "move_entry"})
        self.assertEqual([path[-3:] for path in paths(result("calls", *trace)["threads"][0])][-1],
                         ("insert", "rehash", "move_entry"))
        for command in "info", "packets", "coverage", "report":
            self.assertNotEqual(corewalk(command, *trace).stdout,
                                corewalk(command, *trace[:-2]).stdout)

    def test_wrong_options_are_explained(self):
        trace = self.trace("requests-a64")
        for options, message in (("--within reqest", "no function 'reqest'"),
                                 ("--within request#0", "from 1"), ("--clock 72", "such as 72M"),
                                 ("--clock 1.2.3M", "such as 72M"), ("--time 1ms,", "--clock"),
                                 ("--slowest 1001", "1000")):
            self.assertIn(message, corewalk("latency", *trace, *options.split(), status=2).stderr)
        self.assertIn("nothing-selected",
                      corewalk("decode", *trace, "--within", "request#101").stderr)
        self.assertIn("no call of 'mix'", corewalk("latency", *trace, "--function", "mix").stderr)

    def test_inlined_functions_are_frames_and_filters(self):
        trace = self.trace("requests-t32")
        tree = paths(result("calls", *trace, "--inline")["threads"][0])
        self.assertIn(("rehash", "move_all", "move_entry", "mix"), {path[-4:] for path in tree})
        real = collections.Counter()
        for path, node in tree.items():
            if not node.get("inlined"):
                real[tuple(name for i, name in enumerate(path)
                           if not tree[path[:i + 1]].get("inlined"))] += node["total"]
        plain = paths(result("calls", *trace)["threads"][0])
        self.assertEqual(real, {path: node["total"] for path, node in plain.items()})
        self.assertEqual(instructions(*trace, "--filter", "filter mix"),
                         sum(node["total"] for path, node in tree.items() if path[-1] == "mix"))

    def test_a_cut_off_leaves_the_large_nodes(self):
        trace = self.trace("requests-a64")
        whole = result("calls", *trace)["threads"][0]
        self.assertEqual(result("calls", *trace, "--min-share", "2.5%")["threads"][0]["tree"],
                         [node for node in whole["tree"]
                          if node["total"] * 40 >= whole["instructions"]])


@needs_generator
class Threads(Case):
    """Two programs take turns on two CPUs."""

    def setUp(self):
        super().setUp()
        self.input = self.scratch / "perf.data"
        generate("perf", "-o", self.input, "--no-truth", "--cpu-wide", "--sources", 2,
                 "--switch-interval", 1500, "--aux-size", "4K", "--limit", "30K",
                 *map(recorded, ["requests-a64", "library-a64", "sort-a64"]))

    def test_latency_the_order_and_perfetto_agree(self):
        calls, by_symbol = in_order(self.input), collections.defaultdict(list)
        for call in calls:
            if call["whole"] and "call" in call:
                by_symbol[call["function"]].append(call)
        measured = collections.Counter()
        for row in result("latency", self.input)["functions"]:
            measured.update({(row["function"], key): row.get(key, 0)
                             for key in ("calls", "total", "off_cpu")})
        for name, own in by_symbol.items():
            self.assertEqual([measured[name, key] for key in ("calls", "total", "off_cpu")],
                             [len(own), sum(call["duration"] for call in own),
                              sum(call["off_cpu"] for call in own)])
        self.assertGreater(measured["request", "off_cpu"], 0)
        slices = timeline(self, self.input).slices
        self.assertEqual(set(slices), {1000, 1001, 1002, "CPU 0", "CPU 1"})
        for tid in 1000, 1001, 1002:
            self.assertEqual(
                sorted(piece[:3] for piece in slices[tid]),
                sorted((call["function"], nanoseconds(call["begin"]), nanoseconds(call["end"]))
                       for call in calls if call["tid"] == tid))

    def test_a_call_number_and_its_times_select_that_call(self):
        calls = [call for call in in_order(self.input)
                 if call["whole"] and call["function"].isidentifier() and call["duration"]]
        for call in random.Random(1).sample(calls, 6):
            ranges = of_type("range", events(self.input, "--times", "--within",
                                             f"{call['function']}#{call['call']}"))
            self.assertEqual((ranges[0]["time"], ranges[0]["tid"]), (call["begin"], call["tid"]))
            span = events(self.input, "--times", "--time", f"{call['begin']},{call['end']}")
            self.assertEqual([each for each in ranges if each not in span], [])

    @unittest.skipUnless(SCHEMA and shutil.which("protoc-c"), "COREWALK_PERFETTO_PROTO is not set")
    def test_every_field_is_in_perfettos_schema(self):
        path = self.scratch / "calls.pftrace"
        for arguments in (self.input,), watched().input:
            corewalk("calls", *arguments, "--format", "perfetto", "-o", path)
            with path.open("rb") as file:
                text = run("protoc-c", "--decode=perfetto.protos.Trace", "-I", Path(SCHEMA).parent,
                           SCHEMA, stdin=file).stdout
            self.assertNotRegex(text, r"(?m)^ *\d+[: ]")  # as protoc shows an unknown field
            self.assertIn("type: TYPE_SLICE_BEGIN", text)
        self.assertIn("counter_value:", text)


@needs_generator
class Fragments(TracedCase):
    def test_callers_found_late_lie_above_their_callees_in_perfetto(self):
        trace = self.trace("sort-a64", "--ring", "4K", "--sync-period", 512)
        slices = timeline(self, *trace).slices["id 16"]
        late = [call for call in in_order(*trace) if "call" not in call]
        self.assertGreater(len(late), 1)
        self.assertEqual([(piece.name, piece.end, piece.depth) for piece in slices if not piece.call],
                         [(call["function"], call["end"], len(late) - 1 - i)
                          for i, call in enumerate(late)])


def watched(options="--timestamps"):
    symbols = run("arm-linux-gnueabihf-nm", Firmware().elf).stdout.split()
    return Firmware(f"--protocol itm {options} --watch 0x{symbols[symbols.index('fan_speed') - 2]}")


@needs_firmware
class ExceptionTrace(Case):
    def test_durations_nesting_and_load_are_the_truth(self):
        firmware = watched()
        stack, durations, nesting, own = [], collections.defaultdict(list), {}, collections.Counter()
        for step, number, _, time in next(iter(firmware.truth.lines["exception"].values())):
            if step == "enter":
                stack.append((number, time))
                nesting[number] = max(nesting.get(number, 0), len(stack))
            elif step == "exit":
                duration = time - stack.pop()[1]
                durations[number].append(duration)
                own[number] += duration
                if stack:
                    own[stack[-1][0]] -= duration
        found = result("latency", *firmware.input)
        measured = {row["function"]: row for row in found["functions"]}
        for number, name in (14, "PendSV"), (15, "SysTick"), (24, "TIMER0_IRQHandler"), (
                25, "TIMER1_IRQHandler"):
            row, expected = measured[f"[{name}]"], ranked(durations[number])
            self.assertEqual({key: row[key] for key in expected}, expected)
            self.assertEqual(row["nesting"], nesting[number])
            self.assertAlmostEqual(row["load"], own[number] / found["elapsed"], 5)
        self.assertEqual(measured["[HardFault]"]["unfinished"], 1)
        self.assertEqual(rows(*firmware.input, "--clock", "25 MHz")["[SysTick]"]["max"],
                         40 * max(durations[15]))
        slices, = (pieces for track, pieces in timeline(self, *firmware.input).slices.items()
                   if "CPU" not in track)
        self.assertEqual([piece.end - piece.begin for piece in slices if piece.name == "[SysTick]"],
                         durations[15])

    def test_watchpoints_go_to_csv_and_counters(self):
        firmware = watched()
        trace = (*firmware.input, "--clock", "25M")
        table = list(csv.DictReader(corewalk("watch", *trace, "--format", "csv").stdout.split()))
        values = [value for _, value in next(iter(firmware.truth.lines["watch"].values()))]
        self.assertEqual([int(row["value"]) for row in table], values)
        self.assertEqual(timeline(self, *trace).counters,
                         {"watchpoint 0": [(nanoseconds(row["time"]), int(row["value"]))
                                           for row in table]})
        time = table[1]["time"]
        self.assertEqual(len(corewalk("watch", *trace, "--time", f"{time},{time}",
                                      "--format", "json").stdout.splitlines()), 1)

    def test_the_load_is_a_share_of_the_whole_trace(self):
        trace = self.scratch / "swo.bin"
        # SysTick runs from tick 3 to 5, between two samples at ticks 2 and 11.
        trace.write_bytes(bytes.fromhex("000000000080 10  1500 10  0e0f10 10  0e0f20 20  1500 60"))
        found = result("latency", trace, "--protocol", "itm", "--framing", "bare")
        self.assertEqual((found["elapsed"], found["functions"][0]["total"]), (9, 2))

    def test_with_no_image_for_the_etm_the_itm_is_offered(self):
        trace = Firmware("--with-itm --timestamps").dump
        self.assertNotIn("max", rows(trace)["[SysTick]"])
        advice = re.search(r"--id \d+", corewalk("latency", trace).stderr)
        self.assertGreater(rows(trace, *advice[0].split())["[SysTick]"]["max"], 0)

    def test_without_timestamps_there_are_only_counts(self):
        firmware = watched("")
        row = rows(*firmware.input)["[SysTick]"]
        self.assertTrue(row["calls"] > 10 and "max" not in row)
        self.assertIn("no timestamps", corewalk("calls", *firmware.input, "--format", "perfetto",
                                                "-o", self.scratch / "out", status=1).stderr)

    def test_instruction_trace_sets_interrupts_and_other_tasks_apart(self):
        firmware = Firmware("--protocol etm4")
        found = result("latency", *firmware.input)["functions"]
        totals = {row["function"]: row for row in result("profile", *firmware.input,
                                                         "--totals")["functions"]}
        leaves = [row for row in found if row.get("interrupts") and not row["unfinished"]
                  and row["function"] in ("read_adc", "next_record", "schedule")]
        self.assertTrue(leaves)
        for row in leaves:
            self.assertEqual(row["total"] - row["off_cpu"] - row["interrupts"],
                             totals[row["function"]]["self"])
