"""Each selection against the same choice made from the whole listing."""
import collections
import json
import random
import re
import tempfile
import unittest
from pathlib import Path

from generator import PROGRAMS, generate, needs_generator, recorded
from support import CORPUS, corewalk, events, finding_codes, info, needs_shared, run

Step = collections.namedtuple("Step", "address function cpu tid time")


def steps(*arguments):
    found, times = [], collections.Counter()
    for event in events(*arguments, "--asm"):
        if event["type"] == "timestamp":
            times[event["source"]] = int(event["value"], 16)
        if event["type"] == "range":
            last = event["asm"][-1]
            assert int(last["address"], 16) + len(last["opcode"]) // 2 == int(event["end"], 16)
            found += [Step(int(each["address"], 16), event.get("function"), event.get("cpu"),
                           event.get("tid"), times[event["source"]]) for each in event["asm"]]
    return found


def between(whole, starts, stops, running=False):
    for step in whole:
        running |= step.address in starts
        if running:
            yield step
        running &= step.address not in stops


@needs_generator
class SelectionCase(unittest.TestCase):
    @classmethod
    def make(cls, kind, *arguments):
        directory = tempfile.TemporaryDirectory()
        cls.addClassCleanup(directory.cleanup)
        path = Path(directory.name) / "capture"
        generate(kind, "-o", path, "--no-truth", *arguments)
        return path

    def check(self, options, expected):
        """A span of time may begin between two timestamps, so those are not compared under --time."""
        expected = [(step.address, step.cpu, step.tid, step.time * ("--time" not in options)) for step in expected]
        with self.subTest(options):
            self.assertTrue(expected)
            found = [(step.address, step.cpu, step.tid, step.time * ("--time" not in options))
                     for step in steps(*self.input, *options)]
            self.assertTrue(found == expected, f"{len(found)} found, {len(expected)} expected")


class Addresses(SelectionCase):
    @classmethod
    def setUpClass(cls):
        cls.input = [cls.make("snapshot", "--timestamps", recorded("demo-t32")),
                     "--image", PROGRAMS / "demo-t32"]
        cls.whole = steps(*cls.input)
        cls.addresses = sorted({step.address for step in cls.whole})
        symbols = run("arm-linux-gnueabihf-nm", "-nS", PROGRAMS / "demo-t32").stdout
        cls.functions = {name: range(int(start, 16) & ~1, (int(start, 16) & ~1) + int(size, 16))
                         for start, size,
                         name in re.findall(r"^(\w+) (\w+) [tT] (\w+)", symbols, re.M)}

    def within(self, *spans):
        return [step for step in self.whole if any(step.address in span for span in spans)]

    def test_ranges_are_cut_at_any_address(self):
        chance = random.Random(1)
        for _ in range(12):
            spans = [range(start, start + chance.randint(1, 40))
                     for start in chance.sample(self.addresses, 2)]
            text = chance.choice([",", " ", " , "]).join(f"filter {span.start:#x}/{len(span)}"
                                                         for span in spans)
            self.check(["--filter", text], self.within(*spans))

    def test_starts_and_stops(self):
        chance = random.Random(2)
        for _ in range(8):
            start, stop = chance.choices(self.addresses, k=2)
            self.check(["--filter", f"start {start:#x}", "--filter", f"stop {stop}"],
                       between(self.whole, [start], [stop]))
        self.check(["--filter", f"stop {stop}"], between(self.whole, [], [stop], True))

    def test_symbols(self):
        (first, low), (second, high) = list(self.functions.items())[:2]
        for text, expected in [
            (f"filter {first}", self.within(low)),
            (f"filter {first} #1 @ demo-t32", self.within(low)),
            (f"filter {first}/4@{PROGRAMS}/demo-t32", self.within(low[:4])),
            (f"filter {first} / {second}", self.within(range(low.start, high.stop))),
            (f"filter {low.start + 1:#x}/{len(low)}", self.within(low)),
            ("filter * @ demo-t32", self.whole),
            (f"start {first}, stop {second}", between(self.whole, [low.start], [high.start])),
            (f"tracestop {second}", between(self.whole, [], high, True)),
        ]:
            self.check(["--filter", text], expected)

    def test_a_number_with_a_file_is_an_offset_or_else_an_address(self):
        function = self.functions["start"]
        headers = run("arm-linux-gnueabihf-readelf", "-lW", PROGRAMS / "demo-t32").stdout
        offset, address = (int(word, 16)
                           for word in re.search(r"LOAD +(\w+) (\w+)", headers).groups())
        for number in function.start - address + offset, function.start:
            self.check(["--filter", f"filter {number:#x}/{len(function)} @ demo-t32"],
                       self.within(function))

    def test_a_filter_that_takes_everything_changes_no_range(self):
        def ranges(*options):
            return [event for event in events(*self.input, *options) if event["type"] == "range"]

        halves = f"filter 0/{self.addresses[7]} filter {self.addresses[7]}/0xffffffffffffffff"
        self.assertEqual(ranges("--filter", halves), ranges())

    def test_last_cuts_at_any_instruction(self):
        for count in 1, 2, 3, 50, 10_000:
            self.assertEqual([step.address for step in steps(*self.input, "--last", count)],
                             [step.address for step in self.whole[-count:]])

    def test_every_command_gets_the_selection(self):
        name, span = next(iter(self.functions.items()))
        for options, count in [(["--filter", f"filter {name}"], len(self.within(span))),
                               (["--last", 77], 77)]:
            for command in "info", "profile":
                result = corewalk(command, *self.input, *options, "--format", "json")
                self.assertEqual(json.loads(result.stdout)["instructions"], count)

    def test_counts_made_in_order_are_the_same(self):
        for export in ["autofdo"], ["bolt", "--all-edges"]:
            arguments = ["profile", *self.input, "--format", *export]
            self.assertEqual(corewalk(*arguments, "--cpu", 0).stdout, corewalk(*arguments).stdout)
            arguments += ["--filter", f"filter {self.addresses[9]}/150"]
            self.assertEqual(corewalk(*arguments, "--cpu", 0).stdout, corewalk(*arguments).stdout)

    def test_an_empty_selection_says_so(self):
        for options in ["--filter", "filter 4/4"], ["--cpu", 9], ["--pid", 1]:
            self.assertIn("nothing-selected", finding_codes(info(*self.input, *options)))
            self.assertIn("nothing-selected", corewalk("packets", *self.input, *options).stderr)
        self.assertEqual(finding_codes(info(*self.input, "--cpu", 0)), set())


class Threads(SelectionCase):
    @classmethod
    def setUpClass(cls):
        runs = map(recorded, ["sort-a64", "compress-a64", "demo-a64"])
        cls.input = [cls.make("perf", "--cpu-wide", "--sources", 2, "--switch-interval", 300,
                              "--limit", 2500, *runs)]
        cls.whole = steps(*cls.input)

    def chosen(self, test):
        return filter(test, self.whole)

    def test_cpus_processes_and_threads(self):
        self.check(["--cpu", 1], self.chosen(lambda step: step.cpu == 1))
        self.check(["--pid", "1000,1002"], self.chosen(lambda step: step.tid != 1001))
        self.check(["--tid", "1001-1005", "--cpu", 0],
                   self.chosen(lambda step: step.tid > 1000 and step.cpu == 0))

    def test_times(self):
        """Each instruction has the time that `--times` gives its range."""
        times = [int(event["time"].replace(".", "")) for event in events(*self.input, "--times")
                 if event["type"] == "range" for _ in range(event["instructions"])]
        start, end = sorted(times)[len(times) // 3], sorted(times)[len(times) // 2]
        middle = [step for step, time in zip(self.whole, times) if start <= time <= end]
        self.check(["--time", f"{start:#x},{end}"], middle)
        self.check(["--time", ",".join(f"{time // 10**9}.{time % 10**9:09}"
                                       for time in (start, end))], middle)
        self.check(["--time", f",{end}"], [step for step, time in zip(self.whole, times) if time <= end])

    def test_a_start_follows_its_thread_and_its_file(self):
        found = steps(*self.input, "--filter", "start __libc_start_main @ sort-a64")
        own = [step for step in self.whole if step.tid == 1000]
        self.assertEqual({step.cpu for step in found}, {0, 1})
        self.assertTrue(found == own[-len(found):] and len(found) < len(own))


class Tails(SelectionCase):
    def check_tail(self, capture, *options, count=500):
        """The reference has a stop that is never met, which makes it decode from the start."""
        options = [capture, "--last", count, *options]
        found = corewalk("decode", *options)
        self.assertIn("..", found.stdout)
        self.assertTrue(found.stdout == corewalk("decode", *options, "--filter", "stop 2").stdout)
        self.assertNotRegex(found.stderr, "late-sync|no-address")
        return sum(source["bytes"] for source in info(*options)["sources"])

    def test_a_tail_gives_what_the_whole_does(self):
        for kind, program, options in [
            ("snapshot", "sort-a64", "--return-stack --speculation 4 --timestamps --cycles"),
            ("snapshot", "sort-a64", "--sources 3"),
            ("snapshot", "sort-t32", "--protocol ptm --return-stack --bare"),
            ("perf", "sort-a64", "--aux-size 20K"),
            ("perf", "sort-a64", "--cpu-wide --sources 2 --switch-interval 3000 --bare"),
        ]:
            with self.subTest(options):
                capture = self.make(kind, "--bytes", "500K", *options.split(), recorded(program))
                self.assertLess(self.check_tail(capture), 300_000)

    def test_cpus_that_were_recorded_at_once(self):
        runs = map(recorded, ["library-a64", "sort-a64"])
        capture = self.make("perf", "--cpu-wide", "--sources", 2, "--switch-interval", 5000, *runs)
        for count in 100, 30_000:
            self.check_tail(capture, count=count)

    def test_a_tail_grows_to_reach_a_sync_or_what_is_selected(self):
        self.check_tail(self.make("snapshot", "--sync-period", 0, recorded("sort-a64")))
        capture = self.make("snapshot", "--bytes", "500K", recorded("sort-a64"))
        self.check_tail(capture, "--filter", "filter _start", "--image", PROGRAMS / "sort-a64",
                        count=3)

    def test_a_stream_gives_the_same(self):
        capture = self.make("snapshot", recorded("sort-a64"))
        options = ["--image", PROGRAMS / "sort-a64", "--last", 100]
        piped = corewalk("decode", "-", *options, input=(capture / "trace.bin").read_bytes(),
                         text=False)
        self.assertEqual(piped.stdout.decode(),
                         corewalk("decode", capture / "trace.bin", *options).stdout)

    def test_with_no_instructions_it_counts_events(self):
        for protocol in "itm", "stm":
            capture = self.make("stimulus", "--protocol", protocol, "--bytes", "8K", "--timestamps")
            whole = events(capture)
            for count in 1, 5, 100:
                self.assertEqual(events(capture, "--last", count), whole[-count:])

    def test_the_packets_of_the_last_instructions(self):
        capture = self.make("snapshot", "--limit", 20_000, recorded("sort-a64"))
        whole, last = (corewalk("packets", capture, *options).stdout
                       for options in ([], ["--last", 100]))
        self.assertIn(last, whole[-4000:])
        self.assertIn("atom", last)

    @needs_shared
    def test_real_captures(self):
        self.assertLess(self.check_tail(CORPUS / "opencsd/bugfix-exact-match"), 100_000)
