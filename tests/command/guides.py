"""Runs the commands that a page of the manual shows, and compares what they print."""
import os
import re
import shlex
import subprocess

from support import BUILD, EMULATOR, ROOT, Case, run


def examples(page):
    """Each command and its output, from the console blocks that use a sample."""
    for block in re.findall(r"(?ms)^```console\n(.*?)^```", page.read_text()):
        if "examples/" in block:
            yield from re.findall(r"(?m)^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", block)


def pattern(shown):
    """A line of three dots stands for any lines."""
    return "".join(r"(?:.*\n)*" if line == "..." else re.escape(line) + r" *\n" for line in shown.splitlines())


class GuideCase(Case):
    def check(self, page):
        """Runs them in order, in a directory that looks like the top of the repository. Returns their number."""
        top = self.scratch / page.stem
        (top / "bin").mkdir(parents=True)
        for name in "examples", "tests":
            (top / name).symlink_to(ROOT / name)
        (top / "bin/corewalk").write_text(f'#!/bin/sh\nexec {shlex.join([*EMULATOR, str(BUILD / "corewalk")])} "$@"\n')
        (top / "bin/corewalk").chmod(0o755)
        found = list(examples(page))
        for command, shown in found:
            printed = run("sh", "-c", command, cwd=top, env={**os.environ, "PATH": f"{top}/bin:{os.environ['PATH']}"},
                          capture_output=False, stdout=subprocess.PIPE, stderr=subprocess.STDOUT).stdout
            self.assertTrue(re.fullmatch(pattern(shown), printed), f"{page.name}: {command} printed:\n{printed}")
        return len(found)
