"""The stand-in trc_pkt_lister: its lines, its options and its exit status."""
import re
import shutil
import sys
import unittest

from generator import Truth, generate, joined, needs_generator, recorded
from stand_in import LISTER, SANITIZED
from support import CASES, CORPUS, EMULATOR, SHARED, Case, needs_shared, run

JUNO = CORPUS / "opencsd/juno_r1_1"
RANGE = re.compile(r"ID:(\w+);.*exec range=(\w+):\[(\w+)\] num_i\((\d+)\)")


class ListerCase(Case):
    def lister(self, *arguments, **options):
        return run(*EMULATOR, LISTER, *arguments, cwd=self.scratch, **options)

    def listing(self, snapshot, *arguments, **options):
        return self.lister("-ss_dir", snapshot, "-logstdout", *arguments, **options).stdout

    def lines(self, snapshot, *arguments):
        return re.findall("^Idx.*", self.listing(snapshot, *arguments), re.M)


@needs_shared
class Corpus(ListerCase):
    @unittest.skipIf(EMULATOR, "conform runs only a native program")
    def test_lists_what_opencsd_does(self):
        # The sanitizers take a minute over them all.
        some = ["Snowball", "TC2", "q_elem", "itm_only_raw", "stm_only-2", "a55-test-tpiu"]
        result = run(sys.executable, "-B", SHARED / "tools/conform", "lister", LISTER,
                     *(some if SANITIZED else []), status=None, timeout=900)
        self.assertEqual(result.returncode, 0, result.stdout)

    def test_elements_do_not_depend_on_waits_or_on_what_else_is_shown(self):
        for snapshot in JUNO, CORPUS / "opencsd/TC2":
            elements = self.lines(snapshot, "-decode_only")
            self.assertTrue(elements == self.lines(snapshot, "-decode_only", "-test_waits", "9000"))
            everything = self.lines(snapshot, "-decode", "-o_raw_packed", "-o_raw_unpacked")
            self.assertTrue(elements == [line for line in everything if "OCSD_GEN" in line])

    def test_id_selects(self):
        self.assertEqual(set(re.findall(r"; ID:(\w+)", self.listing(JUNO, "-id", "0x11", "-id", "19"))),
                         {"11", "13"})

    def test_checks_report_a_wrong_image_and_can_halt(self):
        self.assertIn("bad-program-image", self.listing(JUNO, "-decode_only", "-halt_err"))
        self.assertIn("fatal error",
                      self.listing(JUNO, "-decode_only", "-direct_br_cond", "-halt_err", status=1))

    def test_checks_know_the_newer_conditional_branches(self):
        for name in "armv8_1m_branches", "feat_cmpbr":
            self.listing(CORPUS / "opencsd" / name, "-decode_only", "-strict_br_cond", "-halt_err")

    def test_itm_needs_no_sync(self):
        listing = self.listing(CASES / "itm-without-sync", "-decode_only")
        self.assertEqual(bytes.fromhex("".join(re.findall(r"Data: 0x(\w+)", listing))), b"Hi\n")

    def test_profile_and_statistics(self):
        listing = self.listing(JUNO, "-decode", "-profile", "-stats", "-no_time_print")
        ranges = len(RANGE.findall(self.listing(JUNO, "-decode_only")))
        self.assertNotIn("Idx:", listing)
        self.assertIn(f"OCSD_GEN_TRC_ELEM_INSTR_RANGE : {ranges}\n", listing)
        self.assertIn("processed 65536 bytes.\n", listing)
        self.assertIn("Total bytes processed by frame demux: 65536\n", listing)

    def test_a_wrong_buffer_or_id_fails_and_says_what_there_is(self):
        self.assertIn("Valid source names are:-\nETB_0\n",
                      self.listing(JUNO, "-src_name", "ETB_9", status=1))
        self.assertIn("No source has an ID", self.listing(JUNO, "-id", "0x33", status=1))
        self.assertIn("The buffer held ID 0x10, 0x11", self.listing(JUNO, "-id", "0x14", status=1))

    def test_the_default_log_is_appended_to(self):
        snapshot = CORPUS / "opencsd/a57_single_step"
        (self.scratch / "trc_pkt_lister.ppl").write_text("kept\n")
        shown = self.lister("-ss_dir", snapshot).stdout
        self.assertEqual((self.scratch / "trc_pkt_lister.ppl").read_text(), "kept\n" + shown)
        self.assertEqual(self.lister("-ss_dir", snapshot, "-logfilename", "other").stdout, "")
        self.assertIn("I_ASYNC", (self.scratch / "other").read_text())

    def test_a_missing_trace_file_fails(self):
        snapshot = self.scratch / "copy"
        shutil.copytree(CORPUS / "opencsd/init-short-addr", snapshot,
                        ignore=shutil.ignore_patterns("*.bin"))
        self.assertIn("cannot read", self.listing(snapshot, status=1))


class Failures(ListerCase):
    def test_no_snapshot(self):
        self.assertIn("Failed to read snapshot", self.listing("nowhere", status=1))
        self.assertIn("says why", self.lister("-ss_dir", "nowhere", "-logfile", status=1).stderr)

    def test_wrong_usage(self):
        for arguments in ["-id"], ["-id", "0x70"], ["-id", "1x"], ["-ss_dir"]:
            self.assertIn(arguments[0], self.lister(*arguments, status=2).stderr)
        self.assertIn("-decode_only", self.lister("-help").stdout)
        self.assertEqual(list(self.scratch.iterdir()), [])

    def test_output_that_cannot_be_written(self):
        for name in "/dev/full", "no/such/directory":
            self.assertIn("cannot write", self.lister("-logfilename", name, status=1).stderr)


@needs_generator
class Generated(ListerCase):
    def test_ranges_are_what_ran(self):
        for program, options in (("library-a64", "--speculation 8 --return-stack --sources 2"),
                                 ("library-a64", "--protocol ete --timestamps --cycles"),
                                 ("library-t32", "--protocol ptm --return-stack --cycles"),
                                 ("library-a32", "--protocol etm3 --cycles")):
            with self.subTest(options):
                generate("snapshot", "-o", self.scratch / "snapshot", "--limit", "20000",
                         "--switch-interval", "700", *options.split(), recorded(program))
                listing = self.listing("snapshot", "-decode_only", "-strict_br_cond", "-range_cont",
                                       "-halt_err")
                found = joined((int(key, 16), int(start, 16), int(end, 16), int(count))
                               for key, start, end, count in RANGE.findall(listing))
                self.assertTrue(found == Truth(self.scratch / "snapshot/truth.txt").runs)
