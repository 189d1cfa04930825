"""Getting SWO in: from a server, a file that grows, a serial adapter at any speed, and a logic analyser."""
import fcntl
import os
import re
import shutil
import socket
import struct
import time
import unittest
import zipfile

import uart
from support import Case, corewalk, run
from test_console import BARE_ITM, PATIENCE, LiveCase, itm

LOG = b"".join(b"temperature: %d\n" % (7 * i) for i in range(100))
TCGETS2 = 0x802c542a


class Server(LiveCase):
    def listen(self):
        server = socket.create_server(("127.0.0.1", 0))
        self.addCleanup(server.close)
        server.settimeout(PATIENCE)
        return server, f"tcp:127.0.0.1:{server.getsockname()[1]}"

    def connect(self, *options):
        server, name = self.listen()
        process = self.start("console", name, *options)
        connection = server.accept()[0]
        self.addCleanup(connection.close)
        return process, connection

    def test_text_appears_as_it_comes(self):
        for options in BARE_ITM, ():
            process, connection = self.connect(*options)
            self.converse(process, connection.fileno())
            self.interrupt(process)
            self.assertNotIn(b"disconnected", process.stderr.read())

    def test_orbflow(self):
        process, connection = self.connect()
        for start in range(0, len(LOG), 50):
            frame = b"\x01" + itm(LOG[start:start + 50])  # the tag, then the data, then a sum that makes 0
            frame += bytes([-sum(frame) % 256])
            connection.sendall(b"".join(bytes([len(part) + 1]) + part for part in frame.split(b"\0")) + b"\0")
        self.expect(process, LOG)

    def test_a_connection_that_ends_keeps_the_result(self):
        for linger, cause in (0, b"closed the connection"), (1, b"broke: Connection reset"):
            process, connection = self.connect(*BARE_ITM)
            self.converse(process, connection.fileno())
            connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", linger, 0))
            connection.close()
            self.expect(process, b"\n[2] open\n")
            self.assertEqual(process.wait(PATIENCE), 0)
            self.assertIn(cause, process.stderr.read())

    def test_a_connection_that_is_refused(self):
        with socket.socket() as deaf:
            deaf.bind(("127.0.0.1", 0))
            result = corewalk("console", f"tcp:127.0.0.1:{deaf.getsockname()[1]}", status=1)
        self.assertRegex(result.stderr, "Connection refused. Start the probe's server")

    def test_no_host_is_assumed(self):
        for name in "tcp:", "tcp:3443", "tcp::3443", "tcp:127.0.0.1", "tcp:127.0.0.1:0", "tcp:127.0.0.1:65536":
            self.assertIn("tcp:HOST:PORT", corewalk("console", name, status=2).stderr)


class GrowingFile(LiveCase):
    def test_it_is_followed_until_ctrl_c_or_until_it_is_cut(self):
        for is_cut in False, True:
            with open(self.scratch / "swo.bin", "wb", buffering=0) as file:
                process = self.start("console", file.name, "--follow")
                self.converse(process, file.fileno())
                if not is_cut:
                    self.interrupt(process)
                    continue
                file.truncate(0)
                self.assertEqual(process.wait(PATIENCE), 0)
                self.assertIn(b"cut short", process.stderr.read())


class BaudRate(LiveCase):
    def adapter(self, *options):
        self.need_serial_settings()
        line, device = self.open_terminal()
        self.addCleanup(os.close, device)
        self.addCleanup(os.close, line)
        process = self.start("console", os.ttyname(device), *options)

        def speed():
            return struct.unpack("36xII", fcntl.ioctl(device, TCGETS2, bytes(44)))[0]

        deadline = time.monotonic() + PATIENCE
        while speed() != 2250000 and time.monotonic() < deadline:
            time.sleep(0.01)
        self.assertEqual(speed(), 2250000)
        time.sleep(0.02)
        return process, line, speed

    def test_any_speed_is_set_and_then_restored(self):
        for baud in "2250000", "2,250,000", "2.25M":
            process, line, speed = self.adapter("--baud", baud, *BARE_ITM)
            self.converse(process, line)
            self.interrupt(process)
            self.assertEqual(speed(), 38400)
        for baud in "0", "fast", "2.250.000", "2.25", "5000M":
            corewalk("console", "-", "--baud", baud, status=2)

    def test_an_adapter_at_a_wrong_speed_does_not_wait_in_silence(self):
        for speed in 0.5, 17:
            process, line, _ = self.adapter("--baud", "2250000")
            os.write(line, uart.received(itm(2 * LOG), speed)[:3000])
            self.assertEqual(process.wait(PATIENCE), 1)
            self.assertIn(b"baud rate is probably wrong", process.stderr.read())

    def test_a_file_that_was_received_at_a_wrong_speed(self):
        path = self.scratch / "swo.bin"
        for speed in 0.25, 0.5, 0.89, 1.5, 2, 3, 4, 8:
            with self.subTest(speed=speed):
                path.write_bytes(uart.received(itm(LOG), speed))
                cause = "too high a baud rate" if speed > 1 else "check the baud rate"
                self.assertIn(cause, corewalk("console", path, status=1).stderr)
                if speed > 1:
                    self.assertIn(cause, corewalk("console", path, *BARE_ITM, status=None).stderr)

    def test_dull_trace_is_not_taken_for_that(self):
        for text in LOG, b"0123456789\n" * 40, b"." * 400, b"AC" * 200:
            self.assertEqual(corewalk("console", "-", *BARE_ITM, input=itm(text), text=False).stderr, b"")


@unittest.skipUnless(shutil.which("sigrok-cli"), "sigrok-cli is absent")
class LogicAnalyser(Case):
    DATA = itm(LOG[:100])

    def follow_advice(self, name, *options):
        command = re.search(r"with: (.*)", corewalk("console", name, *options, status=1, cwd=self.scratch).stderr)[1]
        run("sh", "-c", command, cwd=self.scratch)
        self.assertEqual((self.scratch / "swo.bin").read_bytes(), self.DATA)
        (self.scratch / "swo.bin").unlink()
        return command

    def test_a_sigrok_session_gives_its_channel_and_speed(self):
        edges = uart.edges_of(self.DATA)
        for baud, names in (2250000, "LED,D1,D2"), (4000000, "CLK,TRACE SWO,D2"):
            samples = b"".join(bytes([level << 1 | 1]) * (round(end * 24e6 / baud) - round(start * 24e6 / baud))
                               for (start, level), (end, _) in zip(edges, edges[1:]))
            (self.scratch / "pins.bin").write_bytes(samples)
            run("sigrok-cli", "-I", "binary:numchannels=3:samplerate=24000000", "-i", "pins.bin", "-o", "my pins.sr",
                "-C", ",".join(f"{i}={name}" for i, name in enumerate(names.split(","))), cwd=self.scratch)
            self.assertIn(f"rx={names.split(',')[1]}:baudrate={baud}'", self.follow_advice("my pins.sr"))

    def test_saleae(self):
        rows = "".join(f"{12.5 + bits / 2e6:.9f},{level}\r\n" for bits, level in uart.edges_of(self.DATA))
        (self.scratch / "digital.csv").write_text("Time [s],Channel 3\r\n" + rows)
        with zipfile.ZipFile(self.scratch / "Session 0.sal", "w") as session:
            session.writestr("meta.json", "{}")
        for name in "digital.csv", "Session 0.sal":
            self.follow_advice(name, "--baud", "2M")


if __name__ == "__main__":
    unittest.main()
