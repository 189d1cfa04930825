"""The Python package as pip installs it, away from any checkout. Nothing is fetched."""
import os
import re
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "command"))

from support import ROOT, Case, run

PYTHON = os.environ.get("COREWALK_PYTHON", "/usr/bin/python3")  # one that has NumPy, pip and build
ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}


class Pip(Case):
    def install_and_decode(self, requirement):
        """Runs the first program of the guide."""
        python = self.scratch / "venv/bin/python"
        run(PYTHON, "-m", "venv", "--system-site-packages", "--without-pip", python.parents[1])
        run(python, "-m", "pip", "install", "--no-index", "--no-cache-dir", requirement, cwd=self.scratch,
            env=ENVIRONMENT, timeout=1800)
        (self.scratch / "examples").symlink_to(ROOT / "examples")
        program = re.search(r"(?s)```python\n(.*?)```", (ROOT / "docs/python.md").read_text())[1]
        printed = run(python, "-c", program + "print(corewalk.__file__)", cwd=self.scratch, env=ENVIRONMENT).stdout
        self.assertRegex(printed, f"^832 instructions\n{re.escape(str(self.scratch))}/venv/")

    def test_from_a_git_url(self):
        self.install_and_decode(f"git+{ROOT.as_uri()}")

    def test_from_a_wheel(self):
        # The checkout's own build saves compiling the library once more.
        run("make", "python", cwd=ROOT, timeout=1800)
        run(PYTHON, "-m", "build", "--wheel", "--no-isolation", "-Cbuild-dir=build", "--outdir", self.scratch, ROOT)
        self.install_and_decode(next(self.scratch.glob("corewalk-*-py3-none-linux_*.whl")))
        self.assertTrue(list(self.scratch.glob("venv/lib/*/site-packages/corewalk/py.typed")))

    def test_a_source_archive_has_all_that_cmake_needs(self):
        run(PYTHON, "-m", "build", "--sdist", "--no-isolation", "--outdir", self.scratch, ROOT)
        run("tar", "xf", next(self.scratch.glob("*.tar.gz")), "--strip-components=1", cwd=self.scratch)
        run("cmake", "-G", "Ninja", "-B", "build", "-DPYTHON_ONLY=ON", cwd=self.scratch)
        run("ninja", "-C", "build", "-n", "python-package", cwd=self.scratch)
