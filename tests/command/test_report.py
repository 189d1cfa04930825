"""The report's data and size. tests/consumers looks at the page in a browser."""
import collections
import json
import re

from analyses import COMPILERS, TracedCase, paths, result
from generator import generate, needs_generator, recorded
from support import corewalk, info, run
from tiny import TinyCase


def data_of(page):
    return json.loads(re.search(r'<script id="data" [^>]*>(.*?)</script>', page)[1])


class Tiny(TinyCase):
    def test_the_page_stands_alone_and_names_stay_text(self):
        image = self.code.rename(self.scratch / "<!--<script>")
        page = corewalk("report", *self.input[:-1], f"{image}@0x1000").stdout
        self.assertEqual(data_of(page)["routines"][0], ["[<!--<script>]", "<!--<script>"])
        self.assertNotIn("<!--", page)
        self.assertNotRegex(page, r"\b(src|href)=|url\(|@import")

    def test_findings_and_gaps_explain_an_empty_report(self):
        data = data_of(corewalk("report", *self.input[:-2]).stdout)
        self.assertEqual([finding["code"] for finding in data["summary"]["findings"]], ["no-image"])
        lane, = data["sources"]
        self.assertEqual((data["summary"]["instructions"], sum(lane["gaps"])), (0, 1))
        self.assertEqual(max(lane["gap_reasons"]), 1 << data["gap_reasons"].index("no-image"))

    def test_every_reason_for_a_gap_is_explained(self):
        page = corewalk("report", *self.input).stdout
        explained = re.findall(r'^  "?([\w-]+)"?: ', re.search(r"GAP_MEANINGS = {(.*?)}", page, re.S)[1], re.M)
        self.assertEqual(explained, data_of(page)["gap_reasons"])


@needs_generator
class Generated(TracedCase):
    def test_lanes_hold_each_source_s_instructions(self):
        for options in [], ["--timestamps"]:
            trace = self.trace("sort-a64", "--sources", "2", *options)
            data = data_of(corewalk("report", *trace).stdout)
            for source in data["sources"]:
                self.assertEqual(source["has_timestamps"], bool(options))
                self.assertEqual(sum(source["instructions"]),
                                 self.truth.totals[source["id"]]["instructions"])
            self.assertEqual(len(data["sources"]), 2)

    def test_a_cut_recording_has_the_gaps_of_info_on_every_cpu(self):
        path = self.scratch / "perf.data"
        generate("perf", "-o", path, "--cpu-wide", "--sources", 2, "--switch-interval", 1500, "--aux-size",
                 "4K", "--limit", "60K", *map(recorded, ["sort-a64", "library-a64"]))
        whole = path.read_bytes()
        for buffer in info(path)["buffers"][1::2]:
            path.write_bytes(whole[:int(buffer["offset"], 16) + buffer["bytes"] // 2])
            summary, data = info(path), data_of(corewalk("report", path).stdout)
            losses = summary["framing_losses"] + [loss for source in summary["sources"] for loss in source["losses"]]
            self.assertEqual(data["gaps"], sum(loss["gaps"] for loss in losses))
            lanes = [source for source in data["sources"] if "gaps" in source]
            for source in lanes:
                last_run = max(at for at, count in enumerate(source["instructions"]) if count)
                self.assertTrue(any(source["gaps"][max(last_run - 1, 0):]))
        self.assertEqual(len(lanes), 2)
        for source in lanes:
            # A gap in the framing has no source, so a selection keeps those of the other CPU too.
            alone = data_of(corewalk("report", path, "--cpu", source["cpu"]).stdout)["sources"][source["cpu"]]
            self.assertTrue(alone["instructions"] == source["instructions"])
            self.assertTrue(all(kept >= own for kept, own in zip(alone["gaps"], source["gaps"])))

    def test_a_selection_and_a_limit_are_on_the_page(self):
        (self.scratch / "deep.s").write_text(
            ".globl _start; _start: mov x0, 600; bl down; mov x8, 93; svc 0\n"
            "down: cbz x0, 1f; sub x0, x0, 1; str x30, [sp, -16]!; bl down; ldr x30, [sp], 16; 1: ret\n")
        trace = self.trace_built(*COMPILERS["a64"], "-nostdlib", "-static", self.scratch / "deep.s")
        data = data_of(corewalk("report", *trace).stdout)
        self.assertEqual(data["selection"], [])
        self.assertIn("512 levels", *data["limits"])
        names = [name for name, *_ in data["routines"]]
        self.assertNotIn("[beyond limit]", names[:len(data["functions"])])
        self.assertEqual({(names[caller], names[callee]): calls for caller, callee, calls, *_ in data["calls"]},
                         {("_start", "down"): 1, ("down", "down"): 600, ("_start", "[Call]"): 1})
        for option, value in ("last", "10"), ("filter", "filter _start"), ("cpu", "0"), ("id", "16"):
            data = data_of(corewalk("report", *trace, f"--{option}", value).stdout)
            self.assertEqual(data["selection"], [{"option": option, "value": value}])

    def test_missing_symbols_are_told_with_what_to_give(self):
        snapshot, _ = self.trace("sort-a64")
        stripped = self.scratch / "stripped"
        run("aarch64-linux-gnu-strip", "-o", stripped, self.program)
        for command in "report", "profile", "calls":
            self.assertRegex(corewalk(command, snapshot, "--image", stripped).stderr,
                             r"no-symbols: 99.\d% .*stripped .*\n.*--symbols FILE")
            self.assertEqual(corewalk(command, snapshot, "--image", stripped, "--symbols", self.program).stderr, "")

    def test_callers_and_callees_count_recursion_once(self):
        trace = self.trace("sort-a64")
        data = data_of(corewalk("report", *trace).stdout)
        expected = collections.defaultdict(lambda: [0, 0])
        for path, node in paths(result("calls", *trace)["threads"][0]).items():
            pairs = list(zip(path, path[1:]))
            if pairs:
                expected[pairs[-1]][0] += node["calls"]
                expected[pairs[-1]][1] += node["total"] * (pairs[-1] not in pairs[:-1])
        names = [name for name, *_ in data["routines"]]
        self.assertEqual({(names[caller], names[callee]): rest
                          for caller, callee, *rest, _ in data["calls"]}, expected)
        self.assertIn(("merge_sort", "merge_sort"), expected)

    def test_source_is_optional_found_by_a_map_and_never_replaced(self):
        source = self.scratch / "a.c"
        text = "int main(void)\n{\n\treturn 0; /* </script> a secret */\n}\n"
        source.write_text(text)
        trace = self.trace_built(*COMPILERS["a64"], "-g", "-static", source)

        def file_of(*options):
            return data_of(corewalk("report", *trace, *options).stdout)["source"]["files"][0]

        self.assertEqual([row[1] for row in file_of()["rows"]], text.splitlines())
        self.assertNotIn("a secret", corewalk("report", *trace, "--no-source").stdout)
        self.assertNotEqual(corewalk("report", *trace, "-o", source, status=None).returncode, 0)
        self.assertEqual(source.read_text(), text)
        (self.scratch / "moved").mkdir()
        source.rename(self.scratch / "moved/a.c")
        self.assertEqual((file_of()["found"], file_of()["rows"][-1]), (False, [4, "", 1]))
        self.assertTrue(file_of("--source-map", f"{self.scratch}={self.scratch}/moved")["whole"])

    def test_a_long_timeline_keeps_the_long_calls_and_counts_every_exception(self):
        (self.scratch / "long.s").write_text(
            ".globl _start; _start: mov x19, 50000\n"
            "1: mov x0, 1; bl spin; mov x8, 172; svc 0; subs x19, x19, 1; b.ne 1b\n"
            "mov x0, 1000; bl spin; mov x8, 93; svc 0\n"
            "spin: subs x0, x0, 1; b.ne spin; ret\n")
        trace = self.trace_built(*COMPILERS["a64"], "-nostdlib", "-static", self.scratch / "long.s")
        page = corewalk("report", *trace, "--threads", 1).stdout
        self.assertTrue(page == corewalk("report", *trace, "--threads", 4).stdout)
        data = data_of(page)
        timeline = data["timeline"]
        self.assertEqual([(data["routines"][routine][0], call, length)
                          for _, length, _, routine, _, call, _ in timeline["calls"]],
                         [("spin", 50001, 2001), ("_start", 1, timeline["length"])])
        self.assertLessEqual(len(timeline["exceptions"]), 8000)
        self.assertEqual(sum(count for *_, count, _ in timeline["exceptions"]), 50001)

    def test_a_vast_tree_of_long_names_stays_small(self):
        """The size depends on the tree alone, so this stands for a trace of any length."""
        lines = [".globl _start; _start:"]
        name = ("x" + "<" * 20) * 20
        lines += [f'bl "{name}{i}"' for i in range(11900)] + ["mov x8, 93; mov x0, 0; svc 0"]
        lines += [f'"{name}{i}": mov x9, x30; bl leaf; ret x9' for i in range(11900)]
        lines += ["leaf: ret"]
        (self.scratch / "wide.s").write_text("\n".join(lines) + "\n")
        trace = self.trace_built(*COMPILERS["a64"], "-nostdlib", "-static", self.scratch / "wide.s")
        page = corewalk("report", *trace).stdout
        self.assertLess(len(page.encode()), 5_000_000)
        self.assertGreater(data_of(page)["least_total"], 1)
