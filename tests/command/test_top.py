"""corewalk top: its figures, a stream's intervals, and the terminal, which tmux stands in for."""
import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import time
import unittest

from analyses import result
from support import BUILD, EMULATOR, ROOT, Case, corewalk, run

FAN = ROOT / "examples/fan"
IMAGES = ["--image", FAN / "fan.elf", "--image", FAN / "boot.elf"]
LIVE = [*IMAGES, "--protocol", "itm", "--framing", "bare", "--interval", "0.1"]
SWO = (FAN / "swo.bin").read_bytes()
ASLEEP = bytes.fromhex("1500 10") * 7  # samples, each with a timestamp
PATIENCE = 30


class Figures(Case):
    def test_they_are_those_of_profile_and_latency(self):
        for trace, key in ("swo.bin", "samples"), ("trace.bin", "instructions"):
            arguments = [FAN / trace, *IMAGES]
            rows = list(map(json.loads, corewalk("top", *arguments, "--format=json").stdout.splitlines()))
            self.assertEqual([(row["function"], row[key]) for row in rows if key in row],
                             [(row["function"], row[key]) for row in result("profile", *arguments)["functions"]])
            self.assertEqual({row["function"]: (row["calls"], row["load"]) for row in rows if "load" in row},
                             {row["function"]: (row["calls"], row["load"])
                              for row in result("latency", *arguments)["functions"] if "load" in row and row["calls"]})

    def test_each_interval_of_a_stream_has_only_its_own(self):
        with subprocess.Popen([*EMULATOR, BUILD / "corewalk", "top", "-", *LIVE, "--format=json"], bufsize=0,
                              stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as top:
            try:
                top.stdin.write(SWO[:6])
                for _ in range(3):
                    top.stdin.write(ASLEEP)
                    row = json.loads(top.stdout.readline())
                    self.assertEqual((row["function"], row["samples"], row["final"]), ("[asleep]", 7, False))
                top.send_signal(signal.SIGINT)
                row = json.loads(top.stdout.readline())
                self.assertEqual((row["samples"], row["final"], top.wait(PATIENCE)), (21, True, 0))
            finally:
                top.kill()

    def test_a_wrong_interval_is_refused(self):
        for value in "0", "nan", "1m", "":
            self.assertIn("0.1 to 3600", corewalk("top", FAN / "swo.bin", "--interval", value, status=2).stderr)


@unittest.skipUnless(shutil.which("tmux"), "tmux is absent")
class Terminal(Case):
    def tmux(self, *words, **options):
        return run("tmux", "-S", self.scratch / "socket", "-f", os.devnull, *words, cwd=self.scratch, **options).stdout

    def wait_for(self, pattern):
        deadline = time.monotonic() + PATIENCE
        while not re.search(pattern, screen := self.tmux("capture-pane", "-p")):
            self.assertLess(time.monotonic(), deadline, f"{pattern} is not in:\n{screen}")
            time.sleep(0.02)
        return screen

    def type(self, line):
        self.tmux("send-keys", "-l", line + "\n")

    def setUp(self):
        super().setUp()
        for descriptor in self.open_terminal():
            os.close(descriptor)
        os.mkfifo(self.scratch / "swo")
        self.stream = os.open(self.scratch / "swo", os.O_RDWR)
        self.addCleanup(os.close, self.stream)
        self.tmux("new-session", "-d", "-x", 80, "-y", 24, "env -u ENV PS1=ready: sh -i")
        self.addCleanup(self.tmux, "kill-server", status=None)
        self.wait_for("ready:")
        command = shlex.join(map(str, [*EMULATOR, BUILD / "corewalk", "top", "-", *LIVE]))
        (self.scratch / "top").write_text(f"echo $$ > pid; exec {command} < swo")
        self.type("stty -g > modes; echo earlier output; sh top")
        os.write(self.stream, SWO)
        self.wait_for(r"(?s)7,078 bytes.*now +load.*34\.\d\d% +142  \[PendSV\].*114  schedule")

    def check_restored(self):
        self.wait_for(r"(?s)\nearlier output.*ready:\s*$|ready:\s*$")
        self.assertEqual(self.tmux("display", "-p", "#{alternate_on} #{cursor_flag}"), "0 1\n")
        self.type("echo status $?; stty -g | cmp - modes && echo same modes")
        self.wait_for(r"\nsame modes\n")
        self.assertIn("\nearlier output\n", self.tmux("capture-pane", "-p", "-S", "-"))

    def test_it_follows_the_trace_and_the_size_until_q(self):
        deadline = time.monotonic() + PATIENCE
        while not re.search(r"function\n100\.00% .*\[asleep\]", self.tmux("capture-pane", "-p")):
            self.assertLess(time.monotonic(), deadline)
            os.write(self.stream, ASLEEP)
        self.tmux("resize-window", "-x", 32, "-y", 12)
        self.wait_for(r"\A\d+ s, .*\n(.*\n){3,5}.* in al\n\n.*funct\n(.*%.*\n)+\Z")
        self.tmux("resize-window", "-x", 100, "-y", 50)
        self.wait_for(r"(?s)q ends the trace.*TIMER1_IRQHandler\].*set_fan")
        self.tmux("send-keys", "q")
        self.check_restored()
        self.wait_for(r"(?s)The whole trace.*114  schedule.*status 0")

    def test_a_signal_restores_the_terminal(self):
        os.kill(int((self.scratch / "pid").read_text()), signal.SIGTERM)
        self.check_restored()

    def test_it_can_be_suspended_and_then_interrupted(self):
        self.tmux("send-keys", "C-z")
        self.check_restored()
        self.type("clear; echo; echo earlier output; fg")
        self.wait_for(r"(?s)q ends the trace.*114  schedule")
        self.tmux("send-keys", "C-c")
        self.check_restored()
        self.wait_for("status 0")
