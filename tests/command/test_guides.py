"""The manual's commands print what it says."""
from guides import GuideCase
from support import ROOT

# These need LLVM or an installed library, so tests/consumers and tests/installed run them.
ELSEWHERE = {"autofdo.md", "library.md"}
GUIDES = {"cortex-m.md", "slow-call.md", "coverage.md", "diff.md", "crash.md"}


class Guides(GuideCase):
    def test_every_example(self):
        for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
            if page.name not in ELSEWHERE:
                with self.subTest(page.name):
                    self.assertGreaterEqual(self.check(page), page.name in GUIDES)
