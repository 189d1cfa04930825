"""Where results go: files, pipes and terminals; live input; Ctrl-C."""
import json
import os
import resource
import select
import shutil
import signal
import subprocess
import time

from support import BUILD, CASES, EMULATOR, corewalk, needs_shared
from tiny import ONE_LOOP, START, TinyCase

PATIENCE = 60


class OutputCase(TinyCase):
    def setUp(self):
        super().setUp()
        self.result = self.scratch / "result"

    def start(self, *arguments, **options):
        def hear_interrupts():  # a shell's background jobs ignore them
            signal.signal(signal.SIGINT, signal.SIG_DFL)

        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "bufsize": 0, **options}
        process = subprocess.Popen([*EMULATOR, BUILD / "corewalk", *arguments],
                                   preexec_fn=hear_interrupts, **options)
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(process.kill)
        return process

    def read_until(self, descriptor, wanted):
        seen = b""
        while wanted not in seen:
            self.assertTrue(select.select([descriptor], [], [], PATIENCE)[0], seen)
            more = os.read(descriptor, 4096)
            self.assertTrue(more, seen)
            seen += more
        return seen

    def assert_untouched(self):
        self.assertEqual(self.result.read_text(), "precious")
        self.assertEqual(list(self.scratch.glob(".*")), [])


class Files(OutputCase):
    def test_a_file_gets_what_standard_output_would(self):
        self.assertEqual(corewalk("decode", *self.input, "-o", self.result).stdout, "")
        self.assertEqual(self.result.read_text(), corewalk("decode", *self.input).stdout)
        self.assertEqual(self.result.stat().st_mode, self.trace.stat().st_mode)

    def test_a_link_and_a_mode_outlast_replacement(self):
        self.result.write_text("old")
        self.result.chmod(0o600)
        link = self.scratch / "link"
        link.symlink_to(self.result)
        corewalk("decode", *self.input, "-o", link)
        self.assertTrue(link.is_symlink())
        self.assertIn("1000..100c", self.result.read_text())
        self.assertEqual(self.result.stat().st_mode & 0o777, 0o600)

    def test_failure_harms_no_file(self):
        def limit_files():
            resource.setrlimit(resource.RLIMIT_FSIZE, (16, 16))

        self.result.write_text("precious")
        full = corewalk("decode", *self.input, "-o", self.result, status=1, preexec_fn=limit_files)
        self.assertIn("cannot write", full.stderr)
        corewalk("decode", self.scratch / "absent", "-o", self.result, status=1)
        corewalk("decode", *self.input, "--last", "none", "-o", self.result, status=2)
        self.trace.write_bytes(ONE_LOOP * 64)
        corewalk("decode", *self.input, "-o", self.result, status=1)
        self.assert_untouched()

    def test_an_empty_result_harms_no_file(self):
        self.result.write_text("precious")
        without_image = self.input[:-2]
        for command in ("profile", "profile --format folded", "profile --format callgrind",
                        "calls --format perfetto", "coverage", "report", "console"):
            corewalk(*command.split(), *without_image, "-o", self.result, status=1)
            self.assert_untouched()

    def test_no_input_is_overwritten(self):
        os.link(self.trace, self.scratch / "alias")
        for path in self.trace, self.code, self.scratch / "alias":
            before = path.read_bytes()
            self.assertIn("is an input",
                          corewalk("decode", *self.input, "-o", path, status=2).stderr)
            self.assertEqual(path.read_bytes(), before)
        with self.trace.open() as trace:
            corewalk("decode", "-", *self.description, "-o", self.trace, stdin=trace, status=2)

    @needs_shared
    def test_no_file_of_a_snapshot_is_overwritten(self):
        snapshot = shutil.copytree(CASES / "wrong-image", self.scratch / "snapshot",
                                   copy_function=shutil.copyfile)
        snapshot.chmod(0o700)
        for path in list(snapshot.iterdir()):
            corewalk("info", snapshot, "-o", path, status=2)
        for _ in range(2):
            corewalk("info", snapshot, "-o", snapshot / "notes.txt")

    def test_write_errors_are_reported(self):
        for path in "/dev/full", self.scratch, self.scratch / "absent/result":
            result = corewalk("decode", *self.input, "-o", path, status=1)
            self.assertIn(f"cannot write {path}", result.stderr)
        with open("/dev/full", "w") as full:
            process = self.start("info", *self.input, stdout=full)
        self.assertIn(b"cannot write standard output", process.stderr.read())
        self.assertEqual(process.wait(PATIENCE), 1)

    def test_a_closed_pipe_ends_it_quietly(self):
        self.trace.write_bytes(START + ONE_LOOP * 100_000)
        for restore_signals in True, False:  # Python itself ignores SIGPIPE
            process = self.start("decode", *self.input, restore_signals=restore_signals)
            process.stdout.read(10)
            process.stdout.close()
            self.assertEqual(process.stderr.read(), b"")
            self.assertEqual(process.wait(PATIENCE), -signal.SIGPIPE)


class Terminals(OutputCase):
    def on_terminal(self, *arguments, **environment):
        ours, theirs = self.open_terminal()
        self.addCleanup(os.close, ours)
        environment = {**os.environ, "TERM": "xterm", "NO_COLOR": "", **environment}
        self.start(*arguments, *self.input, stdout=theirs, stderr=theirs, env=environment)
        os.close(theirs)
        return self.read_until(ours, b"\n")

    def test_colour_is_for_text_on_a_terminal(self):
        for command in "decode", "packets", "info":
            self.assertIn(b"\033[", self.on_terminal(command))
            self.assertNotIn(b"\033", self.on_terminal(command, "--format", "json"))
            self.assertNotIn("\033", corewalk(command, *self.input).stdout)
        self.assertNotIn(b"\033", self.on_terminal("decode", NO_COLOR="1"))
        self.assertNotIn(b"\033", self.on_terminal("decode", TERM="dumb"))

    def test_raw_bytes_are_kept_off_a_terminal(self):
        self.assertIn(b"not for a terminal", self.on_terminal("packets", "--format", "raw"))

    def test_long_work_shows_progress(self):
        ours, theirs = self.open_terminal()
        self.addCleanup(os.close, ours)
        process = self.start("decode", "-", *self.description, stdin=subprocess.PIPE, stderr=theirs,
                             stdout=subprocess.DEVNULL, env={**os.environ, "TERM": "xterm"})
        os.close(theirs)
        process.stdin.write(START)
        deadline = time.monotonic() + PATIENCE
        while not select.select([ours], [], [], 0.1)[0] and time.monotonic() < deadline:
            process.stdin.write(ONE_LOOP)
        self.read_until(ours, b"MB read")


class Streams(OutputCase):
    def test_output_keeps_up_with_a_stream_and_ctrl_c_completes_it(self):
        for arguments, sign in [(["decode"], b"1000..100c"), (["packets"], b"atoms=E"),
                                (["packets", "--format", "raw"], ONE_LOOP)]:
            with self.subTest(arguments):
                process = self.start(*arguments, "-", *self.description, stdin=subprocess.PIPE)
                process.stdin.write(START + ONE_LOOP)  # a Mispredict may yet turn the last atom
                for _ in range(3):
                    process.stdin.write(ONE_LOOP)
                    self.read_until(process.stdout.fileno(), sign)
                for _ in range(2):  # as timeout(1) does
                    process.send_signal(signal.SIGINT)
                    time.sleep(0.0001)
                self.assertEqual(process.wait(PATIENCE), 0)

    def test_ctrl_c_gives_the_summary_of_a_stream(self):
        for selection in [], ["--last", "7"]:
            process = self.start("info", "-", *self.description, "--format", "json", *selection,
                                 "-o", self.result, stdin=subprocess.PIPE)
            # More than the pipe and inference hold, so decoding is under way when this returns.
            rest = memoryview(START + (bytes(11) + START) * 100_000 + ONE_LOOP * 200_000)
            while rest:
                rest = rest[process.stdin.write(rest):]
            process.send_signal(signal.SIGINT)
            self.assertEqual(process.wait(PATIENCE), 0)
            instructions = json.loads(self.result.read_text())["instructions"]
            self.assertTrue(instructions == 7 if selection else instructions > 7, instructions)

    def test_ctrl_c_within_a_file_is_not_success(self):
        self.trace.write_bytes(START + ONE_LOOP * 400_000)
        process = self.start("decode", *self.input, "--format", "json", "--threads", "1")
        first = process.stdout.read(1)
        process.send_signal(signal.SIGINT)
        rest, errors = process.communicate(timeout=PATIENCE)
        self.assertEqual(process.returncode, -signal.SIGINT)
        self.assertIn(b"interrupted: the result covers", errors)
        self.assertEqual(json.loads((first + rest).splitlines()[-1])["type"], "range")

    def test_a_kill_leaves_nothing_behind(self):
        self.result.write_text("precious")
        process = self.start("decode", "-", *self.description, "-o", self.result,
                             stdin=subprocess.PIPE)
        process.stdin.write(bytes(200_000))
        process.terminate()
        self.assertEqual(process.wait(PATIENCE), -signal.SIGTERM)
        self.assert_untouched()
