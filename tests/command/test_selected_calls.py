"""Selections, losses and context switches invent no caller and change no duration."""
import collections
import json
import random

from analyses import paths, result
from generator import generate, needs_generator, recorded
from support import Case, corewalk, events, info

Slice = collections.namedtuple("Slice", "tid name begin duration")
SWITCHED_OUT = "[switched out]"


def nodes(*arguments):
    """Maps (thread, path) to the node of the call tree."""
    return {(thread["tid"], path): node for thread in result("calls", *arguments)["threads"]
            for path, node in paths(thread).items()}


def slices(*arguments):
    """Maps each slice of the timeline, in the trace's own time, to its instructions."""
    timeline = json.loads(corewalk("calls", *arguments, "--format", "chrome").stdout)
    origin, found = int(timeline["otherData"]["origin"], 16), collections.Counter()
    for piece in timeline["traceEvents"]:
        if piece["ph"] == "X":
            found[Slice(piece["tid"], piece["name"], origin + round(piece["ts"] * 1000),
                        round(piece["dur"] * 1000))] += piece["args"]["instructions"]
    return found


@needs_generator
class Recording(Case):
    """Three programs take turns on two CPUs. One of them recurses."""

    def setUp(self):
        super().setUp()
        self.input = self.scratch / "perf.data"
        generate("perf", "-o", self.input, "--no-truth", "--cpu-wide", "--sources", 2,
                 "--switch-interval", 1500, "--aux-size", "4K", "--limit", "60K",
                 *map(recorded, ["sort-a64", "library-a64", "interpret-a64"]))
        self.tree = nodes(self.input)

    def selections(self, chance, timeline):
        names = sorted({path[-1] for _, path in self.tree if path[-1].isidentifier()})
        files = {node["function"]: node["module"] for node in self.tree.values() if "module" in node}
        times = sorted(piece.begin for piece in timeline)

        def function():
            name = chance.choice(names)
            return f"{name} #1 @ {files[name]}"

        kinds = [
            lambda: ["--filter", f"filter {function()}, filter {function()}"],
            lambda: ["--filter", f"start {function()}, stop {function()}"],
            lambda: ["--time", "{},{}".format(*sorted(chance.sample(times, 2)))],
            lambda: ["--cpu", chance.randrange(2)],
            lambda: ["--tid", 1000 + chance.randrange(3)],
            lambda: ["--last", chance.randrange(1, 20_000)],
        ]
        yield from (kind() for kind in kinds)
        for _ in range(6):
            yield [word for kind in chance.sample(kinds, 2) for word in kind()]

    def test_no_selection_changes_a_duration_or_a_caller_of_what_it_keeps(self):
        timeline, partial = slices(self.input), 0
        outermost = {piece.tid: piece for piece in reversed(timeline)}.values()
        for options in self.selections(random.Random(1), timeline):
            with self.subTest(options=options):
                tree, kept = nodes(self.input, *options), slices(self.input, *options)
                self.assertEqual(tree.keys() - self.tree.keys(), set())
                self.assertEqual(kept.keys() - timeline.keys(), set())
                for key, node in tree.items():
                    self.assertLessEqual(node["self"], self.tree[key]["self"])
                    self.assertLessEqual(node["calls"], self.tree[key]["calls"])
                count = info(self.input, *options)["instructions"]
                self.assertEqual(sum(node["self"] for node in tree.values()), count)
                self.assertEqual(sum(kept[piece] for piece in outermost), count)
                partial += 0 < len(kept) < len(timeline)
        self.assertGreater(partial, 8)

    def test_a_stack_ends_where_its_thread_ran_unseen(self):
        # A function that left by a tail call is not returned to, so its caller may stand for it.
        true_calls = {(tid, caller, path[-1]) for tid, path in self.tree for caller in path[-4:-1]}
        depths = collections.Counter()
        for tid, path in self.tree:
            depths[tid, path[-1]] = max(depths[tid, path[-1]], path.count(path[-1]))
        data, cut = self.input.read_bytes(), self.scratch / "cut.data"
        cases = [(data, ["--id", source["id"]]) for source in info(self.input)["sources"]]
        buffers = info(self.input)["buffers"]
        cases += [(data[:int(buffer["offset"], 16) + buffer["bytes"] // 2], []) for buffer in buffers[1::2]]
        for contents, options in cases:
            cut.write_bytes(contents)
            with self.subTest(size=len(contents), options=options):
                tree = nodes(cut, *options)
                self.assertGreater(len(tree), 20)
                for (tid, path), node in tree.items():
                    if len(path) > 1 and node["total"]:
                        self.assertIn((tid, *path[-2:]), true_calls)
                        self.assertLessEqual(path.count(path[-1]), depths[tid, path[-1]], path)

    def test_time_off_the_processor_is_not_given_to_what_ran_next(self):
        timeline = slices(self.input)
        away = [piece for piece in timeline if piece.name == SWITCHED_OUT]
        self.assertEqual({piece.tid for piece in away}, {1000, 1001, 1002})
        times = collections.defaultdict(set)
        in_kernel, after_exception = collections.defaultdict(list), set()
        for event in events(self.input):
            if event["type"] == "exception":
                after_exception.add(event["source"])
            elif event["type"] == "timestamp":
                times[event["tid"]].add(time := int(event["value"], 16))
                if event["source"] in after_exception and not any(
                        piece.tid == event["tid"] and abs(piece.begin - time) < 20 for piece in away):
                    in_kernel[event["tid"]].append(time)
                after_exception.discard(event["source"])
        for piece in away:
            self.assertIn(piece.begin + piece.duration, times[piece.tid])
        # The generator's instructions take about a nanosecond each, and the kernel's work thousands.
        interrupted = 0
        for piece, instructions in timeline.items():
            span = range(piece.begin, piece.begin + piece.duration + 1)
            if 50 < instructions < 500 and not any(time in span for time in in_kernel[piece.tid]):
                idle = sum(other.duration for other in away
                           if other.tid == piece.tid and other.begin in span[:-1])
                self.assertLess(piece.duration - idle, 5 * instructions, piece)
                interrupted += idle > 0
        self.assertGreater(interrupted, 10)
