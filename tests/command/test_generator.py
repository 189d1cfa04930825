"""The generator's output, as OpenCSD and perf decode it, is what its truth file says."""
import collections
import re
import shutil
import unittest

from generator import PROGRAMS, Truth, generate, joined, needs_generator, recorded
from support import Case, run

needs_opencsd = unittest.skipUnless(shutil.which("trc_pkt_lister"), "libopencsd-bin is absent")
needs_perf = unittest.skipUnless(shutil.which("perf"), "linux-perf is absent")

RANGE = re.compile(r"ID:(\w+);.*exec range=(\w+):\[(\w+)\] num_i\((\d+)\)")
BUSY = "--timestamps --cycles --switch-interval 700 --context-interval 60 --sources 2"


class GeneratorCase(Case):
    def generate(self, command, options, *runs):
        self.output = self.scratch / command
        generate(command, "-o", self.output, *options.split(), *runs)
        return Truth(f"{self.output}.truth" if command == "perf" else self.output / "truth.txt")

    def listing(self, *options):
        return run("trc_pkt_lister", "-ss_dir", self.output, "-logstdout", *options,
                   cwd=self.scratch).stdout


@needs_generator
@needs_opencsd
class AgreesWithOpenCSD(GeneratorCase):
    def check(self, program, options):
        with self.subTest(program=program, options=options):
            truth = self.generate("snapshot", f"--limit 25000 --sync-period 1K {options}",
                                  recorded(program))
            listing = self.listing("-decode_only")
            found = joined((int(key, 16), int(start, 16), int(end, 16), int(count))
                           for key, start, end, count in RANGE.findall(listing))
            self.assertTrue(found == truth.runs, "the ranges differ")
            for name, element in ("exceptions", "EXCEPTION("), ("timestamps", "TIMESTAMP("):
                self.assertEqual(listing.count(element),
                                 sum(totals[name] for totals in truth.totals.values()))

    def test_every_program(self):
        for name in "compress", "interpret", "sort", "library", "demo":
            for isa in "a64", "a32", "t32":
                self.check(f"{name}-{isa}", "")
        self.check("library-pie-a64", "")

    def test_etm4_and_ete(self):
        for program in "library-a64", "library-t32":
            self.check(program, "--bare --return-stack")
            self.check(program, "--protocol ete --speculation 20")
            self.check(program, f"--speculation 3 --return-stack {BUSY}")
        self.check("demo-t32", "--core Cortex-M4 --repeat 3 --switch-interval 100")

    def test_ptm_and_etm3(self):
        for program in "library-a32", "library-t32":
            self.check(program, "--protocol ptm")
            self.check(program, f"--protocol ptm --return-stack {BUSY}")
            self.check(program, "--protocol etm3")
            self.check(program, f"--protocol etm3 --alternative-branches {BUSY}")

    def test_the_other_encodings_that_it_supports(self):
        common = "--switch-interval 300 --vary formats,broadcast,targets"
        self.check("library-a64", f"--protocol ete --speculation 9 {common},order,source-addresses")
        self.check("library-a64", f"--return-stack {common}")
        self.check("library-t32", f"{common},order,q")
        for protocol in "ptm", "etm3":
            self.check("library-t32", f"--protocol {protocol} {common}")

    def test_cycle_counts_add_up(self):
        for protocol in "etm4", "ptm", "etm3":
            truth = self.generate("snapshot", f"--protocol {protocol} --cycles --repeat 3",
                                  recorded("demo-t32"))
            counts = re.findall(r"CC=(\d+)", self.listing("-decode_only"))
            self.assertEqual(sum(map(int, counts)), truth.totals[16]["cycles"], protocol)

    def test_speculation_uses_every_kind_of_packet(self):
        self.generate("snapshot", "--limit 60000 --speculation 32", recorded("sort-a64"))
        packets = set(re.findall(r"I_(\w+) :", self.listing()))
        self.assertLessEqual({"COMMIT", "MISPREDICT", "CANCEL_F1_MISPRED", "CANCEL_F2", "CANCEL_F3",
                              "ADDR_MATCH", *(f"ATOM_F{n}" for n in range(1, 7))}, packets)

    def test_etm4_data_packets_parse(self):
        self.generate("snapshot", "--limit 25000 --data --timestamps --return-stack",
                      recorded("library-t32", "--data"))
        self.assertIn("TRCCONFIGR=0x00031F07", (self.output / "source_0.ini").read_text())
        listing = self.listing()
        self.assertNotRegex(listing, "RESERVED|BAD_")
        for packet in "I_NUM_DS_MKR", "I_UNNUM_DS_MKR", "I_COND_I_F3", "I_COND_RES_F3":
            self.assertIn(packet, listing)

    def test_stm(self):
        truth = self.generate("stimulus", "--protocol stm --bytes 20K --timestamps")
        writes = re.findall(r"Ma:(\w+); Ch:(\w+)\) 0x(\w+);", self.listing("-decode_only"))
        self.assertEqual([(int(master, 16), int(channel, 16), len(value) // 2, int(value, 16))
                          for master, channel, value in writes], truth.lines["stimulus"][16])


@needs_generator
@needs_perf
class AgreesWithPerf(GeneratorCase):
    def check(self, options, *programs):
        truth = self.generate("perf", f"--limit 8000 {options}", *map(recorded, programs))
        script = run("perf", "script", "-i", self.output, "--itrace=i1i", "-F", "tid,ip").stdout
        addresses = collections.defaultdict(list)
        for thread, address in map(str.split, script.splitlines()):
            addresses[int(thread)].append(int(address, 16))
        self.assertEqual(len(addresses), len(programs))
        for thread, runs in truth.runs.items():
            done = 0
            for start, end, count in runs:
                self.assertEqual(addresses[thread][done], start)
                done += count
                self.assertIn(end - addresses[thread][done - 1], (2, 4))
            self.assertEqual(len(addresses[thread]), done)

    def test_per_thread(self):
        self.check("--switch-interval 1000 --sources 3", "library-pie-a64", "sort-t32")

    def test_cpu_wide(self):
        self.check("--cpu-wide --switch-interval 500 --sources 2 --aux-size 512",
                   "sort-a64", "library-a64", "interpret-a64")

    def test_bare_ete(self):
        self.check("--cpu-wide --bare --protocol ete --return-stack", "sort-a64", "library-a64")

    def test_ptm(self):
        self.check("--protocol ptm", "library-t32")


@needs_generator
class OnItsOwn(GeneratorCase):
    def test_data_is_what_the_program_read(self):
        truth = self.generate("snapshot", "--protocol etm3 --data", recorded("demo-t32", "--data"))
        first = next(address for _, _, address, value in truth.lines["data"][16] if value == 17)
        readings = [value for _, _, address, value in truth.lines["data"][16]
                    if first <= address < first + 32]
        self.assertEqual(readings, [17, 18, 19, 2**32 - 99, 21, 23, 22, 19])

    def test_the_seed_changes_the_trace_but_not_what_ran(self):
        traces, runs = [], []
        for seed in 1, 1, 2:
            truth = self.generate("snapshot", f"--seed {seed} {BUSY}", recorded("demo-a64"))
            traces.append((self.output / "trace.bin").read_bytes())
            runs.append(truth.runs)
        self.assertEqual(traces[0], traces[1])
        self.assertNotEqual(traces[0], traces[2])
        self.assertEqual(runs[0], runs[2])

    def test_sizes(self):
        truth = self.generate("snapshot", "--limit 1001 --repeat 2", recorded("demo-a64"))
        self.assertEqual(truth.totals[16]["instructions"], 1001)
        self.generate("snapshot", "--bytes 64K --no-truth", recorded("demo-a64"))
        self.assertIn((self.output / "trace.bin").stat().st_size, range(65536, 66560))

    def test_a_cut_run_is_refused(self):
        whole = recorded("demo-t32").read_bytes()
        for size in range(0, len(whole), 101):
            (self.scratch / "cut.run").write_bytes(whole[:size])
            result = generate("snapshot", "-o", self.scratch, self.scratch / "cut.run", status=1)
            self.assertIn("not a complete run", result.stderr)

    def test_a_changed_program_is_refused(self):
        program = shutil.copy(PROGRAMS / "demo-a32", self.scratch / "a, b")
        generate("record", "-o", self.scratch / "a, b.run", program)
        shutil.copy(PROGRAMS / "demo-t32", program)
        result = generate("snapshot", "-o", self.scratch, self.scratch / "a, b.run", status=1)
        self.assertIn("record the run again", result.stderr)
