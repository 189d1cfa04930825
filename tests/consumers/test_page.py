"""The report, used with keys and the pointer in headless Chromium and Firefox."""
import functools
import json
import re
import tempfile
import unittest
from pathlib import Path

import browsers  # first: it extends the path

from analyses import COMPILERS, paths, result
from generator import PROGRAMS, Firmware, generate, recorded
from support import corewalk, run

_directory = tempfile.TemporaryDirectory()
SCRATCH = Path(_directory.name)
HOSTILE = "</script><img src=x onerror=errors.push(1)>"

# These share the page's global names.
HELPERS = """<script>
errors = [];
onerror = (message) => errors.push(message);
all = (selector) => [...document.querySelectorAll(selector)];
texts = (selector) => all(selector).map((each) => each.textContent);
cells = (selector) => all(`${selector} tbody tr`).map((row) => [...row.cells].map(
    (cell) => (cell.querySelector("button") ?? cell).textContent));
named = (selector, text) => all(selector).find((each) => each.textContent === text);
frame = (name) => all(".frame").find((each) => each.ariaLabel === name);
share = (name) => frame(name).offsetWidth / all("#flame")[0].offsetWidth;
track = (name) => named("#timeline .label", name).nextSibling.firstChild;
place = (target, x, y) => {
  target.scrollIntoView({ block: "center" });
  const box = target.getBoundingClientRect();
  return [box.left + x * box.width, box.top + (y ?? box.height / 2)].map(Math.round);
};
</script>"""


def snapshot(name, recording, program, *options):
    generate("snapshot", "-o", SCRATCH / name, *options, recording)
    return SCRATCH / name, "--image", program


@functools.lru_cache(maxsize=None)
def trace_of(name, *options):
    return snapshot(name + "".join(options), recorded(name), PROGRAMS / name, *options)


@functools.lru_cache(maxsize=None)
def firmware():
    return Firmware("--with-itm --timestamps")


@functools.lru_cache(maxsize=None)
def crowded():
    """300 busy functions, beneath 12 that do little themselves, and 15 with long C++ names."""
    scope = "_ZN4shop5TableIN" + "".join(f"21a_long_scope_number_{i}" for i in range(10)) + "EE"
    methods = [f"{scope}8method{i:02}Ev" for i in range(13)] + [f"{scope}3putEi", f"{scope}3putEd"]
    leaves = [f"busy{i}" for i in range(300)] + methods + [HOSTILE]
    lines = [".globl _start; _start: bl main; bl tiny_irq; bl domain; mov x8, 93; mov x0, 0; svc 0",
             "tiny_irq: ret", "domain: ret", "main: mov x19, x30; bl outer0; ret x19"]
    lines += [f"outer{i}: str x30, [sp, -16]!; bl outer{i + 1}; ldr x30, [sp], 16; ret" for i in range(12)]
    lines += ["outer12: mov x20, x30", *(f'bl "{name}"' for name in leaves), "ret x20"]
    lines += [f'"{name}": mov x0, {100 + i}; 1: subs x0, x0, 1; b.ne 1b; ret' for i, name in enumerate(leaves)]
    (SCRATCH / "crowded.s").write_text("\n".join(lines) + "\n")
    run(*COMPILERS["a64"], "-nostdlib", "-static", SCRATCH / "crowded.s", "-o", SCRATCH / "program")
    generate("record", "-o", SCRATCH / "crowded.run", SCRATCH / "program")
    return snapshot("crowded", SCRATCH / "crowded.run", SCRATCH / "program")


@functools.lru_cache(maxsize=None)
def two_cpus(*programs, cut=None):
    path = SCRATCH / f"{len(programs)}-{cut}.data"
    generate("perf", "-o", path, "--cpu-wide", "--sources", 2, "--switch-interval", 1500, "--aux-size", "4K",
             "--limit", "90K", *map(recorded, programs))
    path.write_bytes(path.read_bytes()[:cut])
    return path


@functools.lru_cache(maxsize=None)
def page_of(*trace):
    return corewalk("report", *trace).stdout.replace("<head>", "<head>" + HELPERS, 1)


class PageTests:
    @classmethod
    def setUpClass(cls):
        cls.browser = cls.start()
        cls.addClassCleanup(cls.browser.close)
        cls.browser.resize(1400, 1000)

    def open(self, *trace):
        path = SCRATCH / f"{self.id()}.html"
        path.write_text(page_of(*trace))
        self.browser.open(path.as_uri())
        self.see, self.press = self.browser.evaluate, self.browser.press
        self.addCleanup(lambda: self.assertEqual(self.see("errors"), []))

    def place(self, target, x=0.5, y=None):
        return self.see(f"place({target}, {x}, {json.dumps(y)})")

    def click(self, *where):
        self.browser.drag(*[self.place(*where)] * 2)

    def tip_at(self, *where):
        self.browser.point(*self.place(*where))
        return self.see("texts('#tip:not([hidden]) p')")

    def time_in_view(self):
        return self.see("texts('#timeline-range code')[0]").split()[1]

    def test_a_frame_zooms_and_back_undoes_that(self):
        trace = trace_of("sort-a64", "--timestamps", "--sources", "2")
        profile = result("profile", *trace, "--totals")
        everything = profile["instructions"]
        total, = (row["total"] for row in profile["functions"] if row["function"] == "sift_down")
        self.open(*trace)
        self.assertEqual(self.see("texts('#figures dd')[0]"), f"{everything:,}")
        self.assertEqual(self.see("texts('#lanes .sum')"), [f"{everything // 2:,}"] * 2)
        before = self.see("share('sift_down')")
        self.assertAlmostEqual(before, total / everything, places=2)
        self.click("frame('sift_down')")
        self.assertEqual(self.see("[share('sift_down'), share('main'), !frame('merge_sort')]"), [1, 1, True])
        node, = (node for path, node in paths(result("calls", *trace)["threads"][0]).items()
                 if path[-2:] == ("sift_down", "by_name"))
        tip = self.tip_at("frame('by_name')")
        self.assertEqual(tip[:2], ["by_name", "sort-a64"])
        self.assertIn(f"in {2 * node['calls']:,} calls", tip[3])
        self.see("history.back()")
        browsers.wait_for(lambda: self.see("share('sift_down')") == before)
        self.see("history.forward()")
        browsers.wait_for(lambda: self.see("share('sift_down')") == 1)

    def test_search_leads_to_a_tiny_match(self):
        self.open(*crowded())
        self.assertTrue(self.see("!frame('tiny_irq')"))
        self.press("/", *"IRQ")
        self.assertEqual(self.see("[texts('.match'), share('tiny_irq'), texts('#matches')]"),
                         [["tiny_irq"], 1, ["<0.01% in 1 frame"]])
        self.assertEqual(self.see("texts('#functions td button')"), ["tiny_irq"])
        self.press("Escape", *"main")
        self.assertGreaterEqual(self.see("frame('domain').offsetWidth"), 5)
        self.press("Enter", "Enter")
        self.assertEqual(self.see("share('domain')"), 1)

    def test_a_row_selects_just_its_function(self):
        self.open(*crowded())
        self.click("named('#functions th button', 'Total')")
        self.click("named('#functions td button', 'main')")
        self.assertEqual(self.see("[texts('.match'), texts('#function-name')]"), [["main"], ["main"]])
        unmarked = self.see("""all("#functions td button").filter((link, index) => {
            if (index % 10) return false;
            link.click();
            return !all(".match").some((each) => each.ariaLabel === link.textContent && each.offsetWidth > 50);
        }).length""")
        self.assertEqual(unmarked, 0)

    def test_sorting_gives_the_true_top(self):
        rows = result("profile", *crowded(), "--totals")["functions"]
        self.open(*crowded())
        self.click("named('#functions th button', 'Total')")
        top = sorted(rows, key=lambda row: -row["total"])[:15]
        self.assertCountEqual(self.see("texts('#functions td button').slice(0, 15)"),
                              [row["function"] for row in top])

    def test_long_names_keep_the_method_and_symbols_stay_text(self):
        self.open(*crowded())
        self.assertEqual(self.see("texts('#functions td.name').slice(0, 16)"),
                         [HOSTILE, "shop::Table::put…double)", "shop::Table::put…int)",
                          *(f"shop::Table::method{i:02}" for i in range(12, -1, -1))])
        self.click("all('#functions td button')[0]")
        self.assertEqual(self.see("[texts('.match'), all('img')]"), [[HOSTILE], []])

    def test_a_stripped_program_is_listed_by_entry(self):
        directory, _, program = trace_of("sort-a64")
        run("aarch64-linux-gnu-strip", "-o", SCRATCH / "stripped", program)
        entry = re.search(r"0*(\w+) t sift_down", run("aarch64-linux-gnu-nm", program).stdout)[1]
        row, = (row for row in result("profile", directory, "--image", program)["functions"]
                if row["function"] == "sift_down")
        self.open(directory, "--image", SCRATCH / "stripped")
        self.assertRegex(self.see("texts('#findings li')[0]"), "^no-symbols.*--symbols FILE")
        listed = {name: (own, calls) for name, own, *_, calls in self.see("cells('#functions')")}
        self.assertEqual(listed[f"stripped@0x{entry}"], (f"{row['instructions']:,}", f"{row['calls']:,}"))

    def test_a_function_has_its_callers_callees_and_counted_lines(self):
        trace = trace_of("requests-a64", "--timestamps")
        self.open(*trace)
        self.click("named('#functions td button', 'parse')")
        self.assertEqual(self.see("cells('.callers')"), [["request", "100", "100.00%"]])
        lines = {str(row["line"]): f"{row['instructions']:,}" for row in result("profile", *trace, "--lines")["lines"]
                 if row["function"] == "parse"}
        shown = self.see("cells('#function .source')")
        self.assertEqual({line: own for own, _, line, _ in shown if own}, lines)
        self.assertIn("    while (length--)", [text for *_, text in shown])
        self.click("named('.callers button', 'request')")
        self.assertCountEqual([row[:2] for row in self.see("cells('.callees')")],
                              [["parse", "100"], ["insert", "100"]])

    def test_the_slowest_call_leads_to_the_timeline(self):
        trace = trace_of("requests-a64", "--timestamps")
        slowest = result("latency", *trace)["slowest"][0]
        self.open(*trace)
        whole = self.time_in_view()
        self.assertEqual(self.see("cells('#slowest')[0].slice(0, 3)"),
                         [slowest["function"], f"{slowest['duration']:,}", f"{slowest['median']:,}"])
        self.click("all('#slowest button')[0]")
        self.assertEqual(self.see("texts('#timeline-range code')[1]"), f"--within '{slowest['within']}'")
        rows = [self.tip_at("track('id 16')", 0.5, 9 + 18 * row)[:1] for row in range(4, 8)]
        self.assertEqual(rows, [["main #1"], ["request #58"], ["insert #58"], ["rehash #1"]])
        counted = {row["function"]: row["calls"]
                   for row in result("profile", *trace, "--time", self.time_in_view())["functions"]}
        self.assertEqual(counted["move_entry"], 1024)
        self.assertLess(counted["request"], 20)
        self.click("all('#zoom-all')[0]")
        self.assertEqual(self.time_in_view(), whole)

    def test_the_timeline_shows_each_cpu_s_thread_and_moves(self):
        path = two_cpus("sort-a64", "library-a64", "compress-a64")
        self.open(path)

        def span():
            return [round(float(time) * 1e9) for time in self.time_in_view().split(",")]

        whole = span()
        name = self.tip_at("track('cpu 1 threads')", 0.3, 9)[0]
        self.click("track('cpu 1 threads')", 0.3, 9)
        first, last = span()
        self.assertLess(last - first, (whole[1] - whole[0]) / 4)
        middle = f"{(3 * first + last) // 4}ns,{(first + 3 * last) // 4}ns"
        thread, = result("calls", path, "--cpu", 1, "--time", middle)["threads"]
        self.assertEqual(name, "{name} {pid}/{tid}".format(**thread))
        self.browser.drag(self.place("track('cpu 1 threads')", 0.75), self.place("track('cpu 1 threads')", 0.25))
        self.assertAlmostEqual(span()[0], (first + last) / 2, delta=(last - first) / 50)
        self.press("+")
        self.assertAlmostEqual(span()[1] - span()[0], (last - first) / 2, delta=3)
        self.press("0")
        self.assertEqual(span(), whole)
        self.see("""[1, 2, 3].forEach(() => track("cpu 1 threads").dispatchEvent(
            new WheelEvent("wheel", { ctrlKey: true, deltaY: -100, clientX: 700 })))""")
        self.assertLess(span()[1] - span()[0], (whole[1] - whole[0]) / 3)
        self.see("history.back()")
        browsers.wait_for(lambda: span() == whole)

    def test_a_caller_that_a_return_reveals_is_drawn_above(self):
        directory, *image = trace_of("requests-a64", "--timestamps", "--sync-period", "256")
        whole = (directory / "trace.bin").read_bytes()
        (SCRATCH / "tail.bin").write_bytes(whole[len(whole) // 32 * 16:])
        self.open(SCRATCH / "tail.bin", *image)
        nodes = list(paths(result("calls", SCRATCH / "tail.bin", *image)["threads"][0]))
        rows = tuple(self.tip_at("track('id 16')", 0.001, 9 + 18 * row)[0].split()[0] for row in range(5))
        self.assertIn(("main", "request"), list(zip(rows, rows[1:])))
        self.assertIn(rows, nodes)

    def test_exceptions_come_from_instruction_trace_or_from_a_dwt_alone(self):
        for source in 16, 18:
            trace = *firmware().input, "--id", source
            expected = [[row["function"], *(f"{row[key]:,}" for key in ("calls", "unfinished", "min", "median",
                                                                        "p99", "max")),
                         f"{row['load']:.2%}", str(row["nesting"])]
                        for row in result("latency", *trace)["functions"] if "load" in row and row["calls"]]
            self.open(*trace)
            self.assertGreater(len(expected), 4)
            self.assertCountEqual([row for row in self.see("cells('#exceptions')") if row[1] != "0"], expected)
        self.click("all('#slowest button')[0]")
        name = self.see("texts('#slowest button')[0]")
        self.assertEqual(self.tip_at(f"track('{name}')")[0], f"{name} {self.see('texts(`#slowest small`)[0]')}")
        self.assertEqual(self.tip_at("track('cpu 0 exceptions')", 0.5, 9)[0], name)

    def test_pc_samples_alone_give_functions_and_lines(self):
        trace = Firmware("--protocol itm --sample-period 64").input
        rows = [row for row in result("profile", *trace)["functions"] if "sched" in row["function"]]
        self.open(*trace)
        self.assertIn("no timestamps", self.see("texts('#exceptions-note')[0]"))
        self.press("/", *"sched")
        self.assertEqual([row[:2] for row in self.see("cells('#functions')")],
                         [[row["function"], f"{row['samples']:,}"] for row in rows])
        self.assertEqual(sum(int(count or 0) for count, *_ in self.see("cells('#function .source')")),
                         rows[0]["samples"])

    def test_coverage_marks_the_lines_that_lcov_has(self):
        trace = trace_of("demo-a64")
        record, = (record for record in corewalk("coverage", *trace, "--format", "lcov").stdout.split("SF:")
                   if record.split("\n")[0].endswith("demo.c"))
        counts = {line: f"{int(count):,}" for line, count in re.findall(r"^DA:(\d+),(\d+)", record, re.M)}
        untaken = set(re.findall(r"^BRDA:(\d+),.*,0$", record, re.M))
        self.open(*trace)
        self.click("all('#files td button').find((each) => each.title.endsWith('demo.c'))")
        self.assertEqual({line: count for count, _, line, _ in self.see("cells('#file')") if count}, counts)
        missed = [line for line, count in counts.items() if count == "0"]
        self.assertEqual(self.see("texts('#file .missed .line')"), missed)
        self.assertEqual(set(self.see("texts('#file .partial .line')")), untaken - set(missed))
        self.click("all('#next-missed')[0]")
        self.assertEqual(self.see("texts('#file .chosen .line')"), [min([*missed, *untaken], key=int)])

    def test_the_keyboard_reaches_everything(self):
        self.open(*crowded())
        self.press("/", "Tab", "ArrowDown", "ArrowDown")
        self.assertEqual(self.see("texts('#tip:not([hidden]) p')[0]"), "main")
        self.press("Enter")
        self.assertEqual(self.see("texts('#function-name')"), ["main"])
        self.press("Escape")
        self.assertEqual(self.see("[document.activeElement.ariaLabel, all('.outer')]"), ["main", []])
        self.press(*["Tab"] * 4, "ArrowDown", "Enter")
        self.assertEqual(self.see("texts('#function-name')"), ["shop::Table::put"])
        self.press("Tab")
        self.assertFalse(self.see("all('#functions')[0].contains(document.activeElement)"))

    def test_no_column_is_clipped(self):
        self.addCleanup(self.browser.resize, 1400, 1000)
        self.open(*firmware().input)
        for width in 700, 920, 1210:
            self.browser.resize(width, 1000)
            clipped = self.see("all('.scrolls, html').filter((box) => box.scrollWidth > box.clientWidth).length")
            self.assertEqual(clipped, 0, width)

    def test_a_gap_gives_its_reason_and_hides_nothing(self):
        self.open(two_cpus("sort-a64", "library-a64", cut=20_000), "--tid", 1000)
        self.assertGreater(int(*self.see("texts('#figures .loss')")), 1)
        self.assertEqual(self.see("all('path.lost').map((each) => each.getTotalLength() > 0)"), [True, True])
        self.assertIn("--tid 1000", self.see("texts('#selection')[0]"))
        self.assertIn("selection", self.see("texts('#findings code')"))
        ran, gap = self.see("['ran', 'gap'].map((name) => all(`path.${name}`)[0].getBBox())"
                            ".map(({ x, y, height }) => [x, y, y + height])")
        self.assertGreater(gap[1], ran[2])
        reason = self.tip_at("all('#lanes svg')[0]", min(gap[0] / 1000, 0.999))[-1].split(": ")
        self.assertIn(reason[0], self.see("texts('#gap-reasons dt')"))

    def test_findings_and_gaps_are_shown_when_nothing_ran(self):
        self.open(trace_of("sort-a64")[0] / "trace.bin")
        self.assertIn("no-image", self.see("texts('#findings code')"))
        self.assertIn("no-image", self.see("texts('#gap-reasons dt')"))
        self.assertEqual(self.see("all('#flame')[0].offsetWidth"), 0)


class InChromium(PageTests, unittest.TestCase):
    start = browsers.Chromium


class InFirefox(PageTests, unittest.TestCase):
    start = browsers.Firefox
