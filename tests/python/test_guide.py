"""The programs in docs/python.md print what it says, and pandas takes every result."""
import contextlib
import io
import os
import re
import warnings

import matplotlib.image
import pandas

import corewalk
from generator import needs_generator
from package import ELF, TRACE, Case, opened, rows
from support import ROOT

GUIDE = (ROOT / "docs/python.md").read_text()
EXAMPLES = re.findall(r"(?s)```python\n(.*?)```\s*(?:```text\n(.*?)```)?", GUIDE)


class Guide(Case):
    def setUp(self):
        super().setUp()
        warnings.simplefilter("ignore", DeprecationWarning)  # of pandas and Matplotlib
        matplotlib.use("agg")
        for name in "examples", "tests":
            (self.scratch / name).symlink_to(ROOT / name)
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(self.scratch)

    def test_the_examples_print_and_draw_what_the_guide_shows(self):
        self.assertGreaterEqual(len(EXAMPLES), 4)
        names = {}
        for program, expected in EXAMPLES:
            with contextlib.redirect_stdout(io.StringIO()) as printed:
                exec(program, names)
            self.assertEqual(printed.getvalue(), expected)
        self.assertEqual(matplotlib.image.imread("timeline.png").shape,
                         matplotlib.image.imread(ROOT / "docs/timeline.png").shape)
        self.assertEqual([label.get_text() for label in names["axes"].get_yticklabels()][:3], ["start", "main", "control"])

    @needs_generator
    def test_flips_are_counted_across_batches(self):
        capture = opened(self.trace("sort-a64", "--limit", "300K"))
        self.assertGreater(len(list(capture.ranges())), 1)
        last, flips = {}, 0
        for end, flags in capture.ranges().all()[["end", "flags"]].tolist():
            if flags & corewalk.RANGE_CONDITIONAL:
                flips += last.get(end, flags) != flags
                last[end] = flags
        names = {"corewalk": corewalk, "capture": capture}
        with contextlib.redirect_stdout(io.StringIO()):
            exec(EXAMPLES[1][0], names)
        self.assertEqual(names["seen"]["flips"].sum(), flips)

    def test_every_method_is_in_the_guide(self):
        public = [name for kind in (corewalk.Capture, corewalk.Batches) for name in dir(kind) if name[0] != "_"]
        self.assertEqual([name for name in public if not re.search(rf"[`.]{name}\b", GUIDE)], [])

    def test_pandas_takes_every_result_as_it_is(self):
        capture = corewalk.open(TRACE, ELF)
        batches = [next(start()) for start in (capture.ranges, capture.events, capture.packets, capture.packet_fields)]
        start = batches[0]["start"]
        tables = [*batches, *map(corewalk.named, batches), capture.sources, capture.buffers, capture.profile(),
                  capture.calls(), capture.call_sites(), capture.counts(), capture.branches(), *capture.coverage(),
                  *capture.info(), *capture.crash(), *capture.latency(slowest=2)[2:], next(capture.calls_in_order()),
                  *capture.diff(capture), *capture.annotate("main"), capture.locate(start), capture.threads(0), capture.lines(start[0]),
                  capture.module(start[0]).functions(), capture.module(start[0]).line_table()]
        for table in tables:
            frame = pandas.DataFrame(table)
            self.assertEqual(tuple(frame.columns), table.dtype.names)
            self.assertEqual(frame.astype(object).where(frame.notna(), None).to_dict("records"), rows(table))
