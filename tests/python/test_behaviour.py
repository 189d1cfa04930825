"""Errors, findings, lifetimes, threads and signals."""
import concurrent.futures
import gc
import itertools
import os
import signal
import subprocess
import sys
import threading
import time

import corewalk
import support
from package import ELF, INSTRUCTIONS, PYTHON_ENVIRONMENT, TRACE, Case, instructions


class Errors(Case):
    def test_an_exception_has_the_sentence_of_the_command(self):
        (self.scratch / "perf.data").write_bytes(b"PERFILE2" + bytes(200))
        for kind, trace, options in [(OSError, self.scratch / "absent", {}), (ValueError, TRACE, {"protocol": "pt"}),
                                     (corewalk.FormatError, self.scratch / "perf.data", {})]:
            with self.assertRaises(kind) as caught:
                corewalk.open(trace, **options)
            self.assertIsInstance(caught.exception, corewalk.Error)
            said = support.corewalk("info", trace, *(f"--{name}={value}" for name, value in options.items()), status=None)
            self.assertIn(f"corewalk: {caught.exception}\n", said.stderr)

    def test_misuse_is_refused_with_its_cause(self):
        capture = corewalk.open(TRACE, ELF)
        for cause, misuse in {
                "no option --colour": lambda: corewalk.open(TRACE, colour=1),
                "hex needs 0x": lambda: corewalk.open(TRACE, f"{ELF}@7f00"),
                "-2 is not an address": lambda: corewalk.open(TRACE, (ELF, -2)),
                "needs an address": lambda: corewalk.open(TRACE, [b"code"]),
                "NUL": lambda: corewalk.open(f"{TRACE}\0"),
                "threads must be": lambda: corewalk.open(TRACE, threads=0),
                "nowhere": lambda: capture.select(filter="filter nowhere"),
                "cpu is empty": lambda: capture.select(cpu=[]),
                "use range, gap": lambda: capture.events("ranges"),
                "use autofdo": lambda: capture.export("gprof"),
                "libz": lambda: capture.coverage(module="libz"),
                "an address must be": lambda: capture.locate([4194628.0]),
                "a view must be": lambda: capture.locate(0, -1),
                "one of its sources": lambda: capture.ranges().seek(source=1)}.items():
            with self.subTest(cause), self.assertRaisesRegex(corewalk.Error, cause):
                misuse()

    def test_a_partial_result_warns_at_the_callers_line(self):
        for ask in instructions, lambda capture: capture.profile(), lambda capture: capture.crash():
            capture = corewalk.open(TRACE)
            with self.assertWarnsRegex(corewalk.FindingWarning, "^no-image: No image holds") as caught:
                ask(capture)
            self.assertIn("tests/python", caught.filename)
            self.assertEqual(list(capture.findings["code"]), ["no-image"])

    def test_an_image_that_changes_fails_the_pass(self):
        image = self.scratch / "image"
        image.write_bytes(ELF.read_bytes() + bytes(17 << 20))  # large enough to be mapped
        capture = corewalk.open(TRACE, image)
        with image.open("ab") as file:
            file.write(b"rebuilt")
        with self.assertRaisesRegex(corewalk.FileError, "image: it changed while it was being read"):
            capture.profile()


class Lifetimes(Case):
    def test_objects_keep_alive_what_they_need(self):
        whole = corewalk.open(TRACE, ELF)
        start = int(whole.ranges().all()["start"].min())
        code = bytearray(whole.code(start, 0x1000))
        with corewalk.open(TRACE, (code, start)) as capture:
            batches = capture.select(last=100).ranges()
        module, profile = whole.module(start), whole.profile()
        with self.assertRaisesRegex(corewalk.Error, "closed"):
            capture.ranges()
        code[:] = bytes(len(code))
        del whole, capture, code
        gc.collect()
        self.assertEqual(batches.all()["instructions"].sum(), 100)
        self.assertIn(profile["function"][0], module.functions()["function"])

    def test_files_are_closed_with_the_last_reference_even_in_a_cycle(self):
        gc.collect()
        before = os.listdir("/proc/self/fd")
        for order in itertools.permutations(range(3)):
            capture = corewalk.open(TRACE, ELF)
            held = [capture, capture.select(last=5), capture.events()]
            next(held[2])
            held = [held[index] for index in order]
            held.append(held)
            del capture, held
            self.assertNotEqual(os.listdir("/proc/self/fd"), before)
            for _ in order:  # each collection frees what the one before let go of
                gc.collect()
            self.assertEqual(os.listdir("/proc/self/fd"), before)

    def test_a_pass_that_has_ended_stays_ended(self):
        batches = corewalk.open(TRACE, ELF).ranges()
        self.assertEqual((len(list(batches)), list(batches), batches.progress), (1, [], TRACE.stat().st_size))
        batches.close()
        with self.assertRaisesRegex(corewalk.Error, "closed"):
            next(batches)


class Signalled(Exception):
    pass


def raise_signalled(*_):
    raise Signalled


class ThreadsAndSignals(Case):
    def stream(self):
        """A capture of a pipe that has the sample in it, and the other end."""
        reading, writing = (open(end, mode, buffering=0) for end, mode in zip(os.pipe(), ("rb", "wb")))
        self.addCleanup(reading.close)
        self.addCleanup(writing.close)
        writing.write(TRACE.read_bytes())
        options = corewalk.open(TRACE, ELF).inferred
        return corewalk.open(f"/dev/fd/{reading.fileno()}", ELF, **options), writing

    def on_timer(self, handler, every=0):
        self.addCleanup(signal.signal, signal.SIGALRM, signal.signal(signal.SIGALRM, handler))
        self.addCleanup(signal.setitimer, signal.ITIMER_REAL, 0)
        signal.setitimer(signal.ITIMER_REAL, 0.02, every)

    def test_threads_share_a_capture_and_a_pass(self):
        capture = corewalk.open(TRACE.read_bytes() * 500, ELF)
        shared = capture.ranges()
        with concurrent.futures.ThreadPoolExecutor(4) as pool:
            self.assertEqual(set(pool.map(instructions, [capture] * 8)), {500 * INSTRUCTIONS})
            self.assertEqual(sum(pool.map(lambda _: shared.all()["instructions"].sum(), range(4))), 500 * INSTRUCTIONS)

    def test_python_runs_while_the_library_reads(self):
        capture, writing = self.stream()
        threading.Timer(0.05, writing.close).start()  # it could not run if the read held the GIL
        self.assertEqual(capture.profile()["instructions"].sum(), INSTRUCTIONS)
        with self.assertRaisesRegex(corewalk.Error, "only once"):
            capture.ranges()

    def test_a_stream_gives_what_has_arrived(self):
        capture, _ = self.stream()
        self.assertGreater(next(capture.ranges())["instructions"].sum(), 0)

    def test_a_signal_that_raises_nothing_loses_nothing(self):
        capture, writing = self.stream()
        pieces = [TRACE.read_bytes()] * 3
        self.on_timer(lambda *_: writing.write(pieces.pop()) if pieces else writing.close(), every=0.02)
        self.assertEqual(instructions(capture), 4 * INSTRUCTIONS)

    def test_a_handler_breaks_into_a_long_call_and_ends_the_pass(self):
        self.allow_findings()
        options = corewalk.open(TRACE, ELF).inferred
        # None of these calls would ever return: the trace has no end, and they keep none of it.
        for start in (lambda capture: capture.profile, lambda capture: capture.events("data").all,
                      lambda capture: capture.select(filter="filter 0x10/4").ranges().all):
            endless = "import sys; trace = sys.stdin.buffer.read() * 999\nwhile sys.stdout.buffer.write(trace): pass"
            with TRACE.open() as trace, subprocess.Popen([sys.executable, "-Ic", endless], stdin=trace,
                                                         stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as writer:
                work = start(corewalk.open(f"/dev/fd/{writer.stdout.fileno()}", ELF, **options))
                with self.assertRaises(Signalled):
                    self.on_timer(raise_signalled)
                    work()
                writer.kill()
        with self.assertRaisesRegex(corewalk.Error, "ended by an exception"):
            work()

    def test_ctrl_c_ends_a_wait_on_standard_input(self):
        program = ("import corewalk, signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
                   f"capture = corewalk.open('-', {str(ELF)!r}); print(flush=True); capture.profile()")
        with subprocess.Popen([sys.executable, "-c", program], env=PYTHON_ENVIRONMENT, stdin=subprocess.PIPE,
                              stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
            process.stdin.write(TRACE.read_bytes())
            process.stdin.flush()
            process.stdout.readline()
            time.sleep(0.1)
            process.send_signal(signal.SIGINT)
            self.assertEqual(process.wait(60), -signal.SIGINT)
            self.assertIn(b"KeyboardInterrupt", process.stderr.read())
