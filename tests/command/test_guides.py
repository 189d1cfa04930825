"""The manual's commands print what it says."""
import re

from guides import GuideCase
from support import ROOT

# These need LLVM or an installed library, so tests/consumers and tests/installed run them.
ELSEWHERE = {"autofdo.md", "library.md"}
GUIDES = {"cortex-m.md", "swo.md", "slow-call.md", "coverage.md", "diff.md", "crash.md"}


class Guides(GuideCase):
    def test_every_example(self):
        for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
            if page.name not in ELSEWHERE:
                with self.subTest(page.name):
                    self.assertGreaterEqual(self.check(page), page.name in GUIDES)

    def test_every_link_leads_somewhere(self):
        for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
            for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page.read_text()):
                with self.subTest(f"{page.name}: {path}#{anchor}"):
                    target = page.parent / path if path else page
                    self.assertTrue(target.exists())
                    if anchor:
                        headings = re.findall(r"(?m)^#+ (.*)", target.read_text().lower())
                        self.assertIn(anchor, [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings])
