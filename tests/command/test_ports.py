"""Trace as probes record it from a pin or a port: out of step, idle, in ORBFLOW, and with bytes lost."""
import random
import unittest

from dumps import ADDRESS, CODE, ROUNDS, loop
from recordings import frames
from support import Case, corewalk, events, finding_codes, info

FULL_SYNC, HALF_SYNC = b"\xff\xff\xff\x7f", b"\xff\x7f"
SIGNATURE = b"%%ORBFLOW1.0.0%%"
TEXT = "".join(f"line {number}\n" for number in range(59))  # fills whole frames


def itm(text):
    return b"".join(bytes([1, byte]) for byte in text.encode())


def on_port(framed):
    return b"".join(FULL_SYNC * (at % 64 == 0) + framed[at:at + 6] + HALF_SYNC * (at % 48 == 0) + framed[at + 6:at + 16]
                    for at in range(0, len(framed), 16)) + FULL_SYNC


def delayed(data, bits):
    return (int.from_bytes(data, "little") << bits).to_bytes(len(data) + 1, "little")


def high_nibble_first(data):
    return bytes(byte >> 4 | byte << 4 & 0xff for byte in data)


def orbflow(tag, data):
    encoded = b""
    for run in (bytes([tag]) + data + bytes([-(tag + sum(data)) & 0xff])).split(b"\0"):
        while len(run) >= 254:
            encoded, run = encoded + b"\xff" + run[:254], run[254:]
        encoded += bytes([len(run) + 1]) + run
    return encoded + b"\0"


def packets(chance, tag, data, longest):
    while data:
        size = chance.randrange(1, longest + 1)
        yield orbflow(tag, data[:size])
        data = data[size:]


class Ports(Case):
    def write(self, data, name="dump"):
        (self.scratch / name).write_bytes(data)
        return self.scratch / name

    def summary(self, data, *options):
        return info(self.write(data), "--image", f"{self.write(CODE, 'code')}@{ADDRESS}", *options)

    def test_bits_at_any_alignment_in_either_order(self):
        for bits in range(8):
            for order in bytes, high_nibble_first:
                with self.subTest(bits=bits, order=order.__name__):
                    result = corewalk("console", self.write(order(delayed(on_port(frames(1, itm(TEXT))), bits))))
                    self.assertEqual((result.stdout, result.stderr), (TEXT, ""))
                    summary = self.summary(order(delayed(on_port(frames(16, loop() * 3)), bits)))
                    self.assertEqual(summary["instructions"], 6 * ROUNDS)

    def test_a_slip_is_a_seam(self):
        port = on_port(frames(16, loop() * 6))
        summary = self.summary(delayed(port, 4) + delayed(port, 6))
        self.assertEqual((summary["instructions"], finding_codes(summary)), (24 * ROUNDS, {"seam"}))

    def test_an_idle_port_is_empty(self):
        for data in FULL_SYNC * 64, (FULL_SYNC + HALF_SYNC * 7) * 999, b"\xff\xff\xf7\xff" * 64, FULL_SYNC[1:] + FULL_SYNC, \
                b"\x12\x00\x9c\x31" + HALF_SYNC + FULL_SYNC * 64:
            self.assertEqual(finding_codes(info(self.write(data), status=None)), {"empty"})

    def test_long_runs_of_syncs_are_an_idle_port_and_no_barriers(self):
        for count in 4, 8, 12, 16:
            result = corewalk("console", self.write(FULL_SYNC * count + frames(1, itm("1234567")) + FULL_SYNC * 8))
            self.assertEqual((result.stdout.strip(), result.stderr), ("1234567", ""))

    def test_orbflow_from_a_file_or_joined_late(self):
        chance = random.Random(1)
        for longest in 3, 300, 4094:
            stream = b"".join([*packets(chance, 1, itm(TEXT), longest), orbflow(255, b"the probe's own"),
                               *packets(chance, 2, loop() * 40, longest)])
            for start in SIGNATURE, b"", orbflow(1, b"\x01x\x01y")[2:]:
                with self.subTest(longest=longest, start=start):
                    summary = self.summary(start + stream)
                    self.assertEqual((summary["instructions"], finding_codes(summary)), (80 * ROUNDS, set()))
                    self.assertEqual(corewalk("console", "-", input=start + stream, text=False).stdout, TEXT.encode())

    def test_orbflow_events_have_their_offsets_in_the_file(self):
        data = SIGNATURE + orbflow(1, itm(TEXT[:200]) + b"\x70" + itm(TEXT))
        gap, = (event for event in events(self.write(data)) if event["type"] == "gap")
        self.assertEqual(data[int(gap["offset"], 16)], 0x70)

    def test_a_damaged_orbflow_packet_is_dropped_whole(self):
        chance = random.Random(2)
        for _ in range(10):
            stream = [bytearray(orbflow(2, loop())) for _ in range(20)]
            victim = stream[chance.randrange(1, 19)]
            victim[chance.randrange(-50, -2)] ^= chance.randrange(1, 256)
            summary = self.summary(b"".join(stream))
            self.assertEqual((summary["instructions"], finding_codes(summary)), (38 * ROUNDS, {"seam"}))

    def test_orbflow_and_shifted_bits_on_several_threads(self):
        trace, copies = loop() * 100, 170  # enough for two threads
        for data in (b"".join(packets(random.Random(3), 2, trace, 900)) * copies,
                     delayed(on_port(frames(16, trace)) * copies, 4)):
            self.assertEqual(self.summary(data, "--threads", "2")["instructions"], 200 * copies * ROUNDS)

    def test_swo_that_lost_bytes_gets_one_finding_that_fits(self):
        words = b"".join(b"\x03" + bytes([number, 4, 4, 4]) for number in range(200))
        self.assertEqual(finding_codes(info(self.write(words[2:-2]))), set())
        finding, = info(self.write(words[2:501] + words[506:507] + b"\x04" * 5 + words[510:-2]))["findings"]
        self.assertEqual(finding["code"], "bad-packet")
        self.assertIn("baud rate", finding["advice"])


if __name__ == "__main__":
    unittest.main()
