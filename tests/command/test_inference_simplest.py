"""Inference makes nothing up: no cycles, no core profile and no source."""
import random
import struct
import sys
import unittest

from dumps import ADDRESS, CODE, ROUNDS, SYNC, arm_elf, loop, subsection
from generator import PROGRAMS, generate, needs_generator, recorded
from recordings import frames
from support import ROOT, Case, corewalk, events, finding_codes, info, of_type

sys.path.insert(0, str(ROOT / "bench"))
import inference as sweep  # noqa: E402

A_SYNC = bytes(5) + b"\x80"
THUMB_LOOP = bytes.fromhex("00bf 00bf 00bf fbe7")  # three NOPs and a branch back


def i_sync(reason):
    return b"\x08" + bytes([reason << 5 | 1]) + struct.pack("<I", ADDRESS | 1)


class Dump(Case):
    def write(self, data, name="dump"):
        (self.scratch / name).write_bytes(data)
        return self.scratch / name

    def summary(self, data, code=CODE):
        return info(self.write(data), "--image", f"{self.write(code, 'code')}@{ADDRESS}")


@needs_generator
class Sweep(Dump):
    def test_cut_dumps_decode_as_with_their_true_registers_or_say_so(self):
        traces = sweep.Traces(self.scratch)
        for seed in 8, 28, 227:
            for outcome, description in sweep.cut_dumps(traces, range(seed, seed + 1)):
                self.assertIn(outcome, ["same", "warned"], description)

    def test_deep_speculation_from_a_pipe_loses_nothing(self):
        for outcome, description in sweep.piped_traces(sweep.Traces(self.scratch), range(2, 6, 3)):
            self.assertEqual(outcome, "same", description)

    def test_the_wrong_program_brings_no_cycles(self):
        for protocol in "etm3", "ptm":
            generate("snapshot", "-o", self.scratch, "--protocol", protocol, "--bytes", "6K", "--sync-period", "512",
                     "--no-truth", recorded("sort-t32"))
            for program in "compress-t32", "library-a32":
                source, = info(self.scratch / "trace.bin", "--image", PROGRAMS / program)["sources"]
                self.assertEqual((source["protocol"], source["cycles"]), (protocol, 0))


class Settings(Dump):
    def test_waits_that_would_hide_a_wrong_image_are_not_believed(self):
        """0xb0 is twelve instructions, or in cycle-accurate mode five cycles with none."""
        for reason in 0, 1:
            trace = A_SYNC + i_sync(reason) + (b"\xb0" * 6 + A_SYNC + i_sync(0)) * 6
            stale, = self.summary(trace, bytes.fromhex("00bf 7047 7047 7047"))["sources"]
            self.assertEqual(stale["cycles"], 0)
            summary = self.summary(trace, THUMB_LOOP)
            self.assertEqual((summary["instructions"], finding_codes(summary)), (12 * 36, set()))

    def test_a_branch_needs_an_instruction_so_these_are_no_waits(self):
        summary = info(self.write(A_SYNC + i_sync(0) + b"\xb0\x53" * 200))
        self.assertEqual((summary["sources"][0]["cycles"], finding_codes(summary)), (0, {"no-image"}))

    def test_one_core_s_cycle_counts_settle_the_other_s(self):
        """0x90 is four instructions in either mode."""
        plain = A_SYNC + i_sync(0) + b"\x90" * 58
        counted = A_SYNC + b"\x70\x05" + i_sync(1)[1:] + b"\x90" * 15
        sources = self.summary(frames(16, plain) + frames(18, counted), THUMB_LOOP)["sources"]
        self.assertEqual([source["cycles"] for source in sources], [4 * 58, 5 + 4 * 15])

    def test_a_context_id_and_data_are_not_taken_for_a_debug_halt(self):
        """With no context ID, the I-sync's address reads as a branch that halts the core."""
        packets = bytes.fromhex("08 eb030000 09 874c0200 42 9382fc85d484808000") + bytes.fromhex("8c 26 d495808404 00 84 22 24") * 30
        source, = info(self.write(A_SYNC + packets))["sources"]
        self.assertEqual((source["protocol"], source["cycles"], source["packets"]), ("etm3", 0, 123))

    def test_a_profile_needs_evidence(self):
        start = A_SYNC + i_sync(1) + b"\xb0"
        a32_irq, thumb_pendsv = bytes.fromhex("8d 80 80 80 48 1c"), bytes.fromhex("83 a0 80 80 50 1c")
        for trace, core, names in [(start + b"\xb0\x53" * 8, "unknown", []),
                                   (start + a32_irq + b"\x84", "unknown", ["IRQ"]),
                                   (start + thumb_pendsv + b"\x84", "Cortex-M", ["PendSV"]),
                                   (loop(), "Cortex-A", [])]:
            summary = info(self.write(trace))
            self.assertEqual(summary["sources"][0]["core"], core)
            self.assertEqual([event["name"] for event in of_type("exception", events(self.write(trace)))], names)
            self.assertEqual(info(self.write(trace), *summary["inferred"])["sources"], summary["sources"])

    def test_a_depth_of_one_needs_no_commits_but_the_last(self):
        trace = SYNC + b"\x04\x83\x00\x10\x00\x00\x00" + b"\xf7" * 9 + b"\x2d\x01"
        self.assertEqual(self.summary(trace, THUMB_LOOP)["instructions"], 4 * 9)


class Sources(Dump):
    TRACE = frames(16, loop() * 5)

    def assert_only_the_trace(self, data, findings):
        summary = self.summary(data)
        self.assertEqual([(source["id"], source["instructions"]) for source in summary["sources"]],
                         [(16, 2 * ROUNDS * 5)])
        self.assertEqual(finding_codes(summary), findings)

    def test_memory_that_trace_never_reached(self):
        chance = random.Random(1)
        for size in 3008, 16384, 1 << 20:
            for name, fill in ("random", chance.randbytes(size)), ("deadbeef", b"\xef\xbe\xad\xde" * (size // 4)), \
                    ("aa", b"\xaa" * size):
                with self.subTest(name, size=size):
                    self.assert_only_the_trace(self.TRACE + fill, {"unwritten"})
                    if size > 4096:
                        self.assert_only_the_trace(fill + self.TRACE, {"unwritten"})
                        self.assert_only_the_trace(fill + self.TRACE + fill, {"unwritten"})

    def test_trace_after_megabytes_of_ones(self):
        self.assert_only_the_trace(b"\xff" * (2 << 20) + self.TRACE, {"unwritten"})
        self.assertEqual(self.summary(b"\xff" * (2 << 20) + loop())["instructions"], 2 * ROUNDS)

    def test_one_word_throughout_is_empty(self):
        for word in "ffffffff", "deadbeef", "aaaaaaaa":
            finding, = info(self.write(bytes.fromhex(word)[::-1] * 64), status=None)["findings"]
            self.assertEqual(finding["code"], "empty")
            self.assertIn(word, finding["message"])
            self.assertEqual("Read Data register" in finding["advice"], word == "ffffffff")

    def test_one_character_throughout_is_not(self):
        self.assertEqual(corewalk("console", self.write(b"\x01A" * 2000)).stdout.strip(), "A" * 2000)

    def test_an_id_that_never_synchronises_has_no_protocol(self):
        self.assert_only_the_trace(frames(18, b"\xf7\xfe\xdb\xf6" * 60) + self.TRACE, {"no-sync"})

    def test_a_loop_with_no_sync_is_no_itm_of_an_a_profile_core(self):
        """These PTM branches read as writes to three ports and a watchpoint."""
        trace = frames(18, bytes.fromhex("8a578a 970b8ad909 9aa10a 9a638a 118a") * 70)
        summary = info(self.write(trace), "--image", self.write(arm_elf(CODE, b"A" + subsection(b"aeabi", b"A")), "app"),
                       status=None)
        self.assertEqual((summary["sources"], finding_codes(summary)), ([], {"no-sync"}))

    def test_a_ti_buffer_s_counter_is_no_source(self):
        trace = loop() * 200
        data = b"".join(frames(16, trace[at:at + 210]) + bytes([111 << 1 | 1, at // 210 + 250 & 255, 1]) + bytes(13)
                        for at in range(0, len(trace), 210))
        summary = self.summary(data)
        self.assertEqual(([source["id"] for source in summary["sources"]], finding_codes(summary)), ([16], set()))


if __name__ == "__main__":
    unittest.main()
