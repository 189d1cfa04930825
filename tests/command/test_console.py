"""The console command, on files and on live input."""
import json
import os
import select
import signal
import subprocess
import termios
import time
import unittest

from dumps import loop
from recordings import frames
from support import BUILD, EMULATOR, Case, corewalk

BARE_ITM = ("--protocol", "itm", "--framing", "bare")
PATIENCE = 60


def itm(data, port=0):
    return b"".join(bytes([port << 3 | 1, byte]) for byte in data)


def stm(nibbles):
    nibbles = "f" * 21 + "0f003" + nibbles.replace(" ", "")
    nibbles += "0" * (len(nibbles) % 2)
    return bytes.fromhex(nibbles[::-1])[::-1]


class Text(Case):
    def console(self, trace, *options, protocol="itm", **keywords):
        path = self.scratch / "trace.bin"
        path.write_bytes(trace)
        return corewalk("console", path, "--protocol", protocol, "--framing", "bare", *options, **keywords)

    def test_writes_of_any_width_and_any_line_end(self):
        trace = b"\x03Hell\x02o,\x03 \0\0\0" + itm("wörld\tµs\r\nnext\n\rlast".encode())
        self.assertEqual(self.console(trace).stdout, "Hello, wörld\tµs\nnext\nlast\n")

    def test_code_that_an_etm_lacks_is_not_mentioned(self):
        path = self.scratch / "trace.bin"
        path.write_bytes(frames(1, itm(b"enough\n" * 20)) + frames(2, loop()))
        result = corewalk("console", path, "--protocol", "etm4", "--protocol", "1:itm")
        self.assertEqual((result.stdout, result.stderr), ("enough\n" * 20, ""))

    def test_an_analysis_of_text_alone_says_why_it_is_empty(self):
        for command in "profile", "calls", "coverage":
            self.assertIn("no instruction", corewalk(command, "-", *BARE_ITM, input="\1a").stderr)

    def test_text_cannot_drive_a_terminal(self):
        for port, label in ((0, ""), (3, "[3] ")):
            trace = itm(b"\x1b[2J\x07\xc2\x9b\xe2\x82a\xff\xe2\n", port)
            self.assertEqual(self.console(trace).stdout, label + r"\x1b[2J\x07\xc2\x9b\xe2\x82a\xff\xe2" "\n")

    def on_terminal(self, trace):
        screen, device = self.open_terminal()
        environment = {**os.environ, "TERM": "xterm"}
        environment.pop("NO_COLOR", None)
        self.console(trace, stdout=device, capture_output=False, env=environment)
        os.write(device, b"END")
        shown = b""
        while not shown.endswith(b"END"):
            shown += os.read(screen, 4096)
        os.close(screen)
        os.close(device)
        return shown[:-3].replace(b"\r", b"")

    def test_a_terminal_shows_colours_and_no_other_control(self):
        colours = b"\x1b[1;31m<err>\x1b[0m \x1b[38;5;8m\x1b[48;2;1;8;3mx\x1b[mopen\x1b[92m"
        others = b"\x1b[2J\x1b[8m\x1b[1;5m\x1b[38;8m\x1b]0;t\x07\x1b[6n\x1b[31\x1b\x1b[" + b"0;" * 30 + b"m\x1b[3"
        for port, label in ((0, b""), (3, b"[3] ")):
            self.assertEqual(self.on_terminal(itm(colours + b"\n" + others + b"\n", port)),
                             label + colours + b"\x1b[m\n"
                             + label + others.replace(b"\x1b", rb"\x1b").replace(b"\x07", rb"\x07") + b"\n")
        self.assertNotIn("\x1b", self.console(itm(colours)).stdout)

    def test_a_line_has_the_time_of_its_first_write(self):
        trace = itm(b"a") + b"\x50" + itm(b"b", 1) + b"\xc0\xe8\x07" + itm(b"\n") + itm(b"\n", 1) + itm(b"c") + b"\x10"
        shown = self.console(trace, "--times", "--reg", "ITMTCR=3").stdout
        self.assertEqual([line.split() for line in shown.splitlines()], [["5", "a"], ["1005", "[1]", "b"], ["1006", "c"]])
        self.assertIn("have no times", self.console(itm(b"a"), "--times").stderr)

    def test_info_counts_what_an_itm_has(self):
        path = self.scratch / "trace.bin"
        path.write_bytes(itm(b"abc") + b"\x0e\x0f\x10\x0e\x0f\x20" * 2 + b"\x15\0")
        self.assertTrue(corewalk("info", path, *BARE_ITM).stdout.endswith("Total\n  3 writes, 2 exceptions, 1 sample\n"))
        source, = json.loads(corewalk("info", path, *BARE_ITM, "--format", "json").stdout)["sources"]
        self.assertEqual([source[key] for key in ("writes", "exceptions", "samples")], [3, 2, 1])

    def test_interleaved_ports_keep_their_lines_whole(self):
        trace = b"".join(itm([a], 1) + itm([b], 2) for a, b in zip(b"one\nun", b"two!\nd")) + itm(b"zero\n")
        self.assertEqual(self.console(trace).stdout, "[1] one\n[2] two!\nzero\n[1] un\n[2] d\n")
        self.assertEqual(self.console(trace, "--channel", "2").stdout, "two!\nd\n")

    def test_a_flag_ends_an_stm_message(self):
        trace = stm("141 307 56968 fe 308 421 142 421")
        self.assertEqual(self.console(trace, protocol="stm").stdout, "[65:7] hi\n[65:8] !\n[66:0] !\n")
        self.assertEqual(self.console(trace, "--master", "66", protocol="stm").stdout, "[66:0] !\n")

    def test_open_lines_are_bounded_and_none_is_lost(self):
        trace = stm("".join(f"f3{channel:04x} 441" for channel in range(1000)) + "442" * 10000)
        lines = self.console(trace, protocol="stm").stdout.splitlines()
        self.assertEqual("".join(line.split()[1] for line in lines).count("A"), 1000)
        self.assertEqual(sorted(line.count("B") for line in lines)[-3:], [1809, 4095, 4096])

    def test_json_has_a_line_a_record(self):
        output = self.console(itm(b'"a"\n') + b"\x30", "--format", "json", "--reg", "ITMTCR=2").stdout
        self.assertEqual(json.loads(output), {"type": "line", "source": 0, "master": 0, "channel": 0,
                                              "time": "0x3", "text": '"a"'})

    def test_raw_keeps_every_byte(self):
        trace = b"\x0b\0\r\x1b\0" + itm(b"x") + itm(b"\n", 1)
        self.assertEqual(self.console(trace, "--format", "raw", "--channel", "1", text=False).stdout,
                         b"\0\r\x1b\0\n")
        self.console(trace, "--format", "raw", status=2)

    def test_silence_is_explained(self):
        self.assertIn("channel 1 of master 0", self.console(itm(b"a", 1), "--channel", "2").stderr)
        self.assertIn("no write", self.console(b"\x15\0").stderr)


class LiveCase(Case):
    def start(self, *arguments, **options):
        process = subprocess.Popen([*EMULATOR, BUILD / "corewalk", *arguments], bufsize=0,
                                   stdout=subprocess.PIPE, stderr=subprocess.PIPE,
                                   preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL), **options)
        self.addCleanup(process.communicate)
        self.addCleanup(process.kill)
        return process

    def expect(self, process, wanted):
        seen = b""
        while len(seen) < len(wanted) and select.select([process.stdout], [], [], PATIENCE)[0]:
            more = process.stdout.read(len(wanted) - len(seen))
            if not more:
                break
            seen += more
        self.assertEqual(seen, wanted)

    def converse(self, process, descriptor):
        os.write(descriptor, itm(b"boot") + b"\x01")
        self.expect(process, b"boot")
        os.write(descriptor, b"\n" + itm(b"\x03\x11\x7f\xff\n") + itm(b"open", 2) + itm(b"."))
        self.expect(process, b"\n" + rb"\x03\x11\x7f\xff" + b"\n.")

    def interrupt(self, process):
        process.send_signal(signal.SIGINT)
        self.expect(process, b"\n[2] open\n")
        self.assertEqual(process.wait(PATIENCE), 0)


class Live(LiveCase):
    def pipe(self):
        ends = os.pipe()
        for end in ends:
            self.addCleanup(os.close, end)
        return ends

    def test_a_pipe(self):
        for options in (BARE_ITM, ["--protocol", "itm"], []):
            with self.subTest(options=options):
                reading, writing = self.pipe()
                process = self.start("console", "-", *options, stdin=reading)
                self.converse(process, writing)
                self.interrupt(process)

    def test_a_first_character_alone_is_shown(self):
        reading, writing = self.pipe()
        process = self.start("console", "-", *BARE_ITM, stdin=reading)
        os.write(writing, itm(b">"))
        self.expect(process, b">")

    def test_a_fifo(self):
        os.mkfifo(self.scratch / "swo")
        process = self.start("console", self.scratch / "swo", *BARE_ITM)
        with open(self.scratch / "swo", "wb") as fifo:
            self.converse(process, fifo.fileno())
            self.interrupt(process)

    def serial_console(self):
        self.need_serial_settings()
        line, device = self.open_terminal()
        self.addCleanup(os.close, device)
        before = termios.tcgetattr(device)
        process = self.start("console", os.ttyname(device), *BARE_ITM)
        deadline = time.monotonic() + PATIENCE
        while termios.tcgetattr(device) == before and time.monotonic() < deadline:
            time.sleep(0.01)
        self.converse(process, line)
        return process, line, lambda: termios.tcgetattr(device) == before

    def test_a_serial_device_is_raw_while_it_is_read(self):
        process, line, is_restored = self.serial_console()
        self.addCleanup(os.close, line)
        self.assertEqual(select.select([line], [], [], 0)[0], [], "the trace was echoed")
        self.interrupt(process)
        self.assertTrue(is_restored())

    def test_a_serial_device_that_hangs_up_ends_the_trace(self):
        process, line, _ = self.serial_console()
        os.close(line)
        self.expect(process, b"\n[2] open\n")
        self.assertEqual(process.wait(PATIENCE), 0)

    def test_ctrl_c_leaves_a_whole_profile(self):
        reading, writing = self.pipe()
        result = self.scratch / "profile.json"
        process = self.start("profile", "-", *BARE_ITM, "--format", "json", "-o", result, stdin=reading)
        # More than a pipe holds, so that the decoder is at work before the signal.
        os.write(writing, b"\x17\0\1\0\x08" * 200000)
        while select.select([reading], [], [], 0)[0] and process.poll() is None:
            time.sleep(0.01)
        process.send_signal(signal.SIGINT)
        self.assertEqual(process.wait(PATIENCE), 0)
        self.assertEqual(json.loads(result.read_text())["samples"], 200000)


if __name__ == "__main__":
    unittest.main()
