"""The guide to AutoFDO, with llvm-profgen itself."""
import tools  # noqa: F401
from guides import GuideCase
from support import ROOT


class Guide(GuideCase):
    def test_the_commands_print_what_it_says(self):
        self.assertTrue(self.check(ROOT / "docs/autofdo.md"))
