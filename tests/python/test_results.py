"""From any input, the package gives what the command gives."""
import json
import random

import numpy as np

import corewalk
import support
from analyses import exported
from generator import Firmware, generate, joined, needs_firmware, needs_generator, recorded
from package import ELF, INSTRUCTIONS, TRACE, Case, command, instructions, opened, rows

SAMPLE = (TRACE, "--image", ELF)
EVENT_NAMES = {"source": "id", "return": "return_address", "el": "exception_level"}


class Batches(Case):
    @needs_generator
    def test_ranges_are_what_ran(self):
        arguments = self.trace("sort-a64", "--sources=2", "--timestamps", "--cycles", "--limit=150K")
        batches = list(opened(arguments).ranges())  # each must outlast the next
        self.assertGreater(len(batches), 1)
        self.assertEqual(joined(np.concatenate(batches)[["id", "start", "end", "instructions"]].tolist()),
                         self.truth.runs)

    @needs_firmware
    def test_events_are_those_that_decode_lists(self):
        self.allow_findings()
        for options, required in [("--protocol etm4 --timestamps --cycles --limit 6000", ("name", "count", "value")),
                                  ("--protocol itm --timestamps --sample-period 256", ("state", "step", "channel"))]:
            arguments = Firmware(options).input
            self.assert_same(corewalk.named(opened(arguments).events().all()), command("decode", *arguments),
                             "type", *required, reason=None, **EVENT_NAMES)

    @needs_generator
    def test_any_choice_of_types_is_a_part_of_all_events(self):
        capture = opened(self.trace("sort-a64", "--timestamps", "--cycles", "--switch-interval=300", "--limit=100K"))
        every = capture.events().all()
        self.assertFalse(every.dtype.hasobject)
        names = corewalk.named(every[["type"]])["type"]
        chance = random.Random(1)
        for _ in range(8):
            chosen = chance.sample(sorted(set(names)), chance.randint(1, 3))
            some, expected = capture.events(*chosen).all(), every[np.isin(names, chosen)]
            for column in some.dtype.names:
                np.testing.assert_array_equal(some[column], expected[column])

    def test_a_field_that_a_type_lacks_is_zero_and_has_no_name(self):
        events = corewalk.open(TRACE, ELF).events("range", "exception").all()
        self.assertEqual(events[-1][["start", "name"]].tolist(), (0, corewalk.code("Call")))
        self.assertEqual(corewalk.named(events)[["isa", "name"]][-2:].tolist(), [("a64", None), (None, "Call")])

    def test_bit_fields_are_columns_of_their_own(self):
        # A DWT's packet for a write of one byte, 0x55, that comparator 2 matched.
        capture = corewalk.open(bytes(5) + b"\x80" + b"\xad\x55" * 8, protocol="itm", framing="bare")
        self.assertEqual(capture.events("watchpoint").all()[["comparator", "write", "value"]].tolist(),
                         [(2, 1, 0x55)] * 8)

    def test_packets_are_those_that_the_command_lists(self):
        capture, printed = corewalk.open(TRACE), command("packets", TRACE)
        self.assert_same(corewalk.named(capture.packets().all()), printed, "name", "bytes", "offset", type="name",
                         source="id")
        fields = rows(corewalk.named(capture.packet_fields().all()))
        expected = [(packet["offset"], *field) for packet in printed for field in packet["fields"].items()]
        self.assertEqual(len(fields), len(expected))
        for field, (offset, name, value) in zip(fields, expected):
            self.assertEqual((field["offset"], field["field"]), (int(str(offset), 0), name))
            if name != "atoms":
                self.assertIn(value, (field["text"], field["value"], hex(field["value"])))

    @needs_generator
    def test_seeking_steps_back_through_the_syncs(self):
        capture = opened(self.trace("sort-a64", "--sync-period=512", "--limit=20K"))
        packets, every = capture.packets().all(), capture.ranges().all()
        batches, sync = capture.ranges(), None
        for expected in packets["offset"][packets["name"] == corewalk.code("alignment-sync")][::-1]:
            sync = batches.seek(sync)
            self.assertEqual(sync, expected)
            rest = batches.all()
            self.assertEqual(rest.tolist(), every[len(every) - len(rest):].tolist())
        self.assertEqual((len(rest), batches.seek(sync)), (len(every), None))
        self.assertGreater(batches.seek(sync + 1, forward=True), sync)


class Inputs(Case):
    def test_a_dump_in_any_form(self):
        data = TRACE.read_bytes()
        (self.scratch / "words.txt").write_text("\n".join(f"0x{word:08x}" for word in np.frombuffer(data, "<u4")))
        for trace in str(TRACE), TRACE, data, bytearray(data), np.frombuffer(data, "u1"), self.scratch / "words.txt":
            self.assertEqual(instructions(corewalk.open(trace, ELF)), INSTRUCTIONS)

    def test_an_image_in_any_form(self):
        start = int(next(corewalk.open(TRACE, ELF).ranges())["start"].min())
        code = corewalk.open(TRACE, ELF).code(start, 0x1000)
        (self.scratch / "code").write_bytes(code)
        (self.scratch / "a@1").symlink_to(ELF)
        for image in (ELF, str(ELF), self.scratch / "a@1", f"{self.scratch}/code@{start:#x}", (code, start),
                      (self.scratch / "code", np.uint64(start))):
            for images in image, [image], iter([image]):
                self.assertEqual(instructions(corewalk.open(TRACE, images)), INSTRUCTIONS)
        self.assertEqual(corewalk.open(TRACE, (code, start), symbols=ELF).profile()["function"][0], "average")

    def test_what_was_inferred_can_be_given_back(self):
        capture = corewalk.open(TRACE, ELF)
        for options in capture.inferred, {"id": [16], "protocol": {16: "etm4"}, "reg": {"TRCCONFIGR": 0},
                                          "swap_words": False, "core": None}:
            self.assertEqual(instructions(corewalk.open(TRACE, ELF, **options)), INSTRUCTIONS)
        self.assertEqual(capture.inferred["protocol"], ["etm4"])

    @needs_generator
    def test_a_recording_has_threads_and_selections(self):
        path = self.scratch / "perf.data"
        generate("perf", "-o", path, "--cpu-wide", "--sources=2", "--switch-interval=500", "--limit=3000",
                 recorded("sort-a64"), recorded("demo-a64"))
        capture = corewalk.open(path)
        times = capture.events("timestamp").all()["value"]
        middle = int(times[len(times) // 2])
        for selection, words in [({}, []), ({"tid": 1001}, ["--tid=1001"]), ({"cpu": range(1)}, ["--cpu=0"]),
                                 ({"time": (middle, None), "last": 99}, [f"--time={middle},", "--last=99"])]:
            printed = support.of_type("range", command("decode", path, *words))
            ranges = capture.select(**selection).ranges().all()
            self.assert_same(ranges[["start", "end", "instructions"]], printed, "start")
            self.assert_same(capture.threads(ranges["view"]), printed, "tid", "thread")
            self.assert_same(capture.locate(ranges["start"], ranges["view"]), printed, "function", "function_offset")
        self.assertEqual(instructions(capture.select(tid=1001).select(last=50)), 50)
        self.assertEqual(set(capture.calls()["tid"]), {1000, 1001})
        self.assertEqual(capture.export("branch-list"),
                         support.corewalk("profile", path, "--format=branch-list", text=False).stdout)


class Results(Case):
    def setUp(self):
        super().setUp()
        self.capture = corewalk.open(TRACE, ELF)

    def test_profiles(self):
        self.assert_same(self.capture.profile(), command("profile", *SAMPLE)["functions"], "function", "symbol",
                         "module", "address", "instructions", "calls")
        self.assert_same(self.capture.profile(lines=True, totals=True),
                         command("profile", *SAMPLE, "--lines", "--totals")["lines"], "file", "line", "total")
        self.assertNotIn("total", self.capture.profile().dtype.names)
        counts = self.capture.counts()
        self.assertEqual((counts["count"] * ((counts["end"] - counts["first"]) // 4)).sum(), INSTRUCTIONS)
        taken = self.capture.ranges().all()
        taken = taken[(taken["flags"] & corewalk.RANGE_TAKEN != 0) & (taken["waypoint"] != corewalk.WAYPOINT_NONE)]
        self.assertEqual(self.capture.branches()["count"].sum(), len(taken))

    def test_call_trees(self):
        nodes = self.capture.calls()
        self.assert_same(nodes, command("calls", *SAMPLE)["threads"][0]["tree"], "function", "depth", "self", "total")
        for index, node in enumerate(nodes):
            self.assertEqual(node["total"], node["self"] + nodes["total"][nodes["parent"] == index].sum())
        self.assertIn(("main", "control", 8), self.capture.call_sites()[["caller", "callee", "calls"]].tolist())

    def test_coverage(self):
        covered, lcov = self.capture.coverage(module=ELF.name), self.capture.export("lcov").decode()
        self.assertEqual(lcov, support.corewalk("coverage", *SAMPLE, "--format=lcov").stdout)
        self.assertEqual([f"DA:{line},{count}" for line, count in covered.lines[["line", "count"]].tolist()],
                         [line for line in lcov.splitlines() if line.startswith("DA:")])
        self.assertIn(f"BRH:{covered.files['branch_covered'][0]}\n", lcov)
        self.assertIn(("control", 8), covered.functions[["function", "calls"]].tolist())

    def test_exports_and_sums(self):
        for name in "autofdo", "bolt", "folded", "callgrind":
            self.assertEqual(self.capture.export(name).decode(), exported(name, *SAMPLE))
        for verb, name in ("calls", "perfetto"), ("coverage", "counts"):
            self.assertEqual(self.capture.export(name),
                             support.corewalk(verb, *SAMPLE, "--format", name, text=False).stdout)
        both = corewalk.combine([self.capture, corewalk.open(TRACE, ELF)])
        self.assertEqual(list(both.profile()["instructions"]), list(2 * self.capture.profile()["instructions"]))
        (self.scratch / "one").write_bytes(self.capture.export("autofdo"))
        self.assertEqual(corewalk.merge([self.scratch / "one"] * 2), both.export("autofdo"))

    def test_symbols(self):
        printed = support.of_type("range", command("decode", *SAMPLE, "--source"))
        starts = self.capture.ranges().all()["start"]
        self.assert_same(self.capture.locate(starts, lines=True), [each["lines"][0] for each in printed], "file", "line")
        self.assert_same(self.capture.lines(starts[0]), printed[0]["lines"][:1], "function", "line")
        module = self.capture.module(starts[0])
        self.assertIn(("start", starts[0], "a64"), module.functions()[["function", "start", "isa"]].tolist())
        self.assertIn((starts[0], printed[0]["lines"][0]["line"]), module.line_table()[["start", "line"]].tolist())
        kernel = 0xffff800010000001
        self.assertEqual(self.capture.locate([int(starts[0]), kernel])[["function", "module_address"]].tolist(),
                         [("start", starts[0]), (None, corewalk.NO_ADDRESS)])
        self.assertEqual((self.capture.module(kernel), len(self.capture.locate([]))), (None, 0))

    def test_info_and_findings(self):
        self.allow_findings()
        info, printed = corewalk.open(TRACE).info(), command("info", TRACE)
        self.assert_same(info.sources, printed["sources"], "id", "protocol", "packets", "bytes")
        self.assert_same(info.losses, printed["sources"][0]["losses"], "reason", "gaps", "bytes", "first_address")
        self.assert_same(info.findings, printed["findings"], "code", "message", "advice")

    @needs_firmware
    def test_crash(self):
        arguments = Firmware("--protocol etm4").input
        with self.assertWarnsRegex(corewalk.FindingWarning, "tasks-alike"):
            found = opened(arguments).crash()
        printed = command("crash", *arguments)["stacks"][0]
        self.assertEqual(found.sites[["fault", "outcome"]].tolist(), [("HardFault", "fatal")])
        self.assert_same(found.frames, printed["frames"], "address", "function", "file", "line")
        self.assertEqual(found.history["function"][-1], "store_record")

    def test_an_image_for_one_context(self):
        with self.assertRaisesRegex(corewalk.ArgumentError, "only an image"):
            corewalk.open(TRACE, symbols=f"{ELF},context=7")
        self.allow_findings()
        self.assertEqual(instructions(corewalk.open(TRACE, f"{ELF},context=0x7")), 0)

    def test_latency(self):
        found, printed = opened(SAMPLE).latency("control", slowest=2), command("latency", *SAMPLE, "--function=control",
                                                                              "--slowest=2")
        self.assertEqual((found.unit, found.elapsed), (printed["unit"], printed["elapsed"]))
        self.assert_same(found.functions, printed["functions"], "function", "calls", "min", "median", "p99", "max")
        self.assert_same(found.slowest, printed["slowest"], "call", "duration", "median")
        self.assertEqual(found.histograms["calls"].sum(), 8)
        self.assertEqual(found.excess["function"].tolist(),
                         [each["function"] for call in printed["slowest"] for each in call["excess"]])

    def test_calls_in_order_and_timed_ranges(self):
        printed = support.corewalk("calls", *SAMPLE, "--in-order", "--format=json").stdout.splitlines()
        self.assert_same(np.concatenate([*opened(SAMPLE).calls_in_order()]), [*map(json.loads, printed)],
                         "function", "depth", "call", "begin", "end", "unit", source="trace_id")
        timed = opened(SAMPLE).ranges(timed=True)
        ranges = next(timed)
        self.assertEqual(timed.time_unit, "instructions")
        self.assertEqual(np.diff(ranges["time"]).tolist(), ranges["instructions"][:-1].tolist())

    def test_diff(self):
        other = TRACE.with_name("hot.bin")
        found, printed = opened(SAMPLE).diff(corewalk.open(other, ELF)), command("diff", TRACE, other, "--image", ELF)
        self.assertEqual(found.first[["kind", "branches"]].tolist(), [("branch", printed["equal_branches"])])
        self.assert_same(found.frames, printed["first_difference"]["frames"], "address", "function", "line")
        self.assert_same(found.next, printed["first_difference"]["next"], "address", "line")
        self.assert_same(found.functions, printed["functions"], "function", "instructions_a", "calls_b")
        self.assertEqual(opened(SAMPLE).diff(opened(SAMPLE)).first["kind"].tolist(), ["none"])

    def test_annotate(self):
        printed = command("profile", *SAMPLE, "--asm", "--function=average")["functions"][0]["asm"]
        self.assert_same(opened(SAMPLE).annotate("average").instructions, printed, "address", "line", "count")
        self.assertRaisesRegex(corewalk.ArgumentError, "no function named absent", opened(SAMPLE).annotate, "absent")
