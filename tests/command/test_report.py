"""The report's data and size. tests/consumers looks at the page in a browser."""
import json
import re

from analyses import COMPILERS, TracedCase
from generator import generate, needs_generator, recorded
from support import corewalk, info
from tiny import TinyCase


def data_of(page):
    return json.loads(re.search(r'<script id="data" [^>]*>(.*?)</script>', page)[1])


class Tiny(TinyCase):
    def test_the_page_stands_alone_and_names_stay_text(self):
        image = self.code.rename(self.scratch / "<!--<script>")
        page = corewalk("report", *self.input[:-1], f"{image}@0x1000").stdout
        self.assertEqual(data_of(page)["routines"], [["[<!--<script>]", "<!--<script>"]])
        self.assertNotIn("<!--", page)
        self.assertNotRegex(page, r"\b(src|href)=|url\(|@import")

    def test_findings_and_gaps_explain_an_empty_report(self):
        data = data_of(corewalk("report", *self.input[:-2]).stdout)
        self.assertEqual([finding["code"] for finding in data["findings"]], ["no-image"])
        self.assertEqual((data["instructions"], sum(data["sources"][0]["gaps"])), (0, 1))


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
            for source in data["sources"]:
                last_run = max(at for at, count in enumerate(source["instructions"]) if count)
                self.assertTrue(any(source["gaps"][max(last_run - 1, 0):]))
        for source in data["sources"]:
            lanes = data_of(corewalk("report", path, "--cpu", source["cpu"]).stdout)["sources"]
            self.assertIn(source, lanes)

    def test_a_selection_and_a_limit_are_on_the_page(self):
        (self.scratch / "deep.s").write_text(
            ".globl _start; _start: mov x0, 600; bl down; mov x8, 93; svc 0\n"
            "down: cbz x0, 1f; sub x0, x0, 1; str x30, [sp, -16]!; bl down; ldr x30, [sp], 16; 1: ret\n")
        trace = self.trace_built(*COMPILERS["a64"], "-nostdlib", "-static", self.scratch / "deep.s")
        data = data_of(corewalk("report", *trace).stdout)
        self.assertEqual(data["selection"], [])
        self.assertIn("512 levels", *data["limits"])
        for option, value in ("last", "10"), ("filter", "filter _start"), ("cpu", "0"), ("id", "16"):
            data = data_of(corewalk("report", *trace, f"--{option}", value).stdout)
            self.assertEqual(data["selection"], [{"option": option, "value": value}])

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
