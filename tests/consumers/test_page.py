"""The report, used in headless Chromium."""
import html
import json
import os
import re

from tools import tool  # first: it extends the path

from analyses import COMPILERS, TracedCase, paths, result
from generator import generate, recorded
from support import corewalk, run

FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
         "--disable-background-networking", "--disable-component-update", "--window-size=1280,900",
         *["--no-sandbox"] * (os.geteuid() == 0)]

HELPERS = """
const all = (selector) => [...document.querySelectorAll(selector)];
const texts = (selector) => all(selector).map((each) => each.textContent);
const frame = (name) => all(".frame").find((each) => each.ariaLabel === name);
const share = (name) => frame(name).offsetWidth / document.querySelector("#flame").offsetWidth;
const seen = {};
"""


class Page(TracedCase):
    def use(self, trace, script):
        """Runs a script at the end of the report, and returns what it put in `seen`."""
        page = corewalk("report", *trace).stdout
        page = page.replace("<head>", "<head><script>errors = []; "
                            "onerror = (message) => errors.push(message)</script>")
        page = page.replace("</body>", f"<script>{{ {HELPERS} {script}; seen.errors = errors; "
                            "document.title = JSON.stringify(seen) }</script></body>")
        (self.scratch / "report.html").write_text(page)
        shown = run(tool("chromium", "google-chrome"), *FLAGS, "--dump-dom",
                    f"--user-data-dir={self.scratch / 'browser'}",
                    (self.scratch / "report.html").as_uri()).stdout
        seen = json.loads(html.unescape(re.search("<title>(.*?)</title>", shown)[1]))
        self.assertEqual(seen["errors"], [])
        return seen

    def test_zoom_search_and_sort(self):
        trace = self.trace("sort-a64", "--timestamps", "--sources", "2")
        profile = result("profile", *trace, "--totals")
        rows = {row["function"]: row for row in profile["functions"]}
        seen = self.use(trace, """
            seen.figures = texts("#figures dd");
            seen.lanes = texts("#lanes .sum");
            seen.hottest = texts("td button")[0];
            seen.before = share("sift_down");
            frame("sift_down").click();
            seen.zoomed = [share("sift_down"), share("main"), Boolean(frame("merge_sort"))];
            frame("by_name").dispatchEvent(new MouseEvent("mousemove", { bubbles: true }));
            seen.tip = texts("#tip p");
            all("#reset")[0].click();
            seen.after = share("sift_down");
            all("#search")[0].value = "MERGE_s";
            all("#search")[0].dispatchEvent(new Event("input"));
            const names = new Set(all(".match").map((each) => each.ariaLabel));
            seen.matches = [...names, ...texts("#matches")];
            dispatchEvent(new KeyboardEvent("keydown", { key: "Escape" }));
            seen.cleared = all(".match").length;
            all("th button").at(-1).click();
            seen.mostCalled = texts("td button")[0];
        """)
        everything = profile["instructions"]
        self.assertEqual(seen["figures"][0], f"{everything:,}")
        self.assertEqual(seen["lanes"], [f"{everything // 2:,}"] * 2)
        self.assertEqual(seen["hottest"], profile["functions"][0]["function"])
        self.assertAlmostEqual(seen["before"], rows["sift_down"]["total"] / everything, places=2)
        self.assertEqual(seen["zoomed"], [1, 1, False])
        node, = (node for path, node in paths(result("calls", *trace)["threads"][0]).items()
                 if path[-2:] == ("sift_down", "by_name"))
        self.assertEqual(seen["tip"][:2], ["by_name", "sort-a64"])
        self.assertIn(f"in {2 * node['calls']:,} calls", seen["tip"][3])
        self.assertEqual(seen["after"], seen["before"])
        self.assertEqual(seen["matches"],
                         ["merge_sort", f"{rows['merge_sort']['total'] / everything:.2%} matched"])
        self.assertEqual(seen["cleared"], 0)
        self.assertEqual(rows[seen["mostCalled"]]["calls"],
                         max(row["calls"] for row in rows.values()))

    def test_a_symbol_stays_text(self):
        name = "</script><img src=x onerror=errors.push(1)>"
        (self.scratch / "a.s").write_text(
            f'.globl _start; _start: bl "{name}"\n"{name}": mov x8, 93; mov x0, 0; svc 0\n')
        trace = self.trace_built(*COMPILERS["a64"], "-nostdlib", "-static", self.scratch / "a.s")
        seen = self.use(trace, 'seen.names = texts(".frame, td button"); seen.images = all("img")')
        self.assertEqual((seen["names"].count(name), seen["images"]), (2, []))

    def test_a_cut_and_a_selection_are_shown(self):
        path = self.scratch / "perf.data"
        generate("perf", "-o", path, "--cpu-wide", "--sources", 2, "--switch-interval", 1500, "--aux-size",
                 "4K", "--limit", "90K", *map(recorded, ["sort-a64", "library-a64"]))
        path.write_bytes(path.read_bytes()[:20_000])
        seen = self.use([path, "--tid", 1000], """
            seen.gaps = texts("#figures .loss");
            seen.lost = all("path.lost").map((each) => each.getTotalLength() > 0);
            seen.selection = texts("#selection")[0];
            seen.findings = texts("#findings code")""")
        self.assertGreater(int(*seen["gaps"]), 1)
        self.assertEqual(seen["lost"], [True, True])
        self.assertIn("--tid 1000", seen["selection"])
        self.assertIn("selection", seen["findings"])

    def test_findings_and_gaps_are_shown_when_nothing_ran(self):
        snapshot = self.trace("sort-a64")[0]
        seen = self.use([snapshot / "trace.bin"], """
            seen.findings = texts("#findings code");
            seen.gaps = all("path.gap")[0].getTotalLength();
            seen.flame = all("#flame")[0].offsetWidth""")
        self.assertIn("no-image", seen["findings"])
        self.assertGreater(seen["gaps"], 0)
        self.assertEqual(seen["flame"], 0)
