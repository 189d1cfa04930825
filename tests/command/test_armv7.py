"""PTM and ETMv3: real captures against DS-5's decode, and generated trace against what QEMU ran."""
import collections
import csv
import itertools
import json
import os
import unittest

from generator import PROGRAMS, Truth, generate, joined, needs_generator, recorded
from support import CORPUS, Case, corewalk, events, finding_codes, info, needs_shared, of_type

# arm_trace/stm32f105/trace_example.elf, from sigrokproject/sigrok-dumps on GitHub.
STM32_ELF = os.environ.get("COREWALK_STM32F105_ELF")

BUSY = "--timestamps --cycles --switch-interval 700 --context-interval 60 --sources 2"
LIMIT = "--limit 30000 --sync-period 512"


def cycles_in(event):
    return event.get("count", event.get("cycles", 0))


def spans(found):
    return [(event["source"], int(event["start"], 16), int(event["end"], 16), event["instructions"])
            for event in of_type("range", found)]


def ds5_rows(source):
    """The rows of DS-5's decode of one of TC2's sources."""
    path, = (CORPUS / "opencsd/TC2/ds5-dumps").glob(f"*_{source:#x}.txt")
    with path.open(newline="") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


@needs_shared
class Ds5(Case):
    @classmethod
    def setUpClass(cls):
        cls.found = events(CORPUS / "opencsd/TC2")

    def check_instructions(self, source):
        """Each range is the next few rows, with their outcomes, and ends at the same cycle."""
        rows = ds5_rows(source)
        clocks = itertools.accumulate(int(row["Cycles"] or 0) for row in rows)
        rows = collections.deque({**row, "clock": clock} for row, clock in zip(rows, clocks)
                                 if row["Record Type"] == "Instruction" and row["0x + Opcode"] != "0x?")
        found = [event for event in self.found if event["source"] == source]
        leads = set()
        for event, clock in zip(found, itertools.accumulate(map(cycles_in, found[1:]))):
            if event["type"] != "range":
                continue
            own = [rows.popleft() for _ in range(event["instructions"])]
            address = int(event["start"], 16)
            for row in own:
                self.assertEqual(int(row["Address"].removeprefix("S:"), 16), address)
                address += len(row["0x + Opcode"]) // 2 - 1
            self.assertEqual(address, int(event["end"], 16))
            self.assertEqual([row["Condition Failure"] == "fail" for row in own],
                             [False] * (len(own) - 1) + [not event["taken"]])
            leads.add(clock - own[-1]["clock"])
        self.assertEqual(len(leads), 1, leads)
        self.assertFalse(rows)

    def test_instructions(self):
        for source in 0x10, 0x11, 0x12, 0x13:
            with self.subTest(source):
                self.check_instructions(source)

    def test_timestamps_and_returns(self):
        for source in 0x10, 0x11, 0x12, 0x13:
            details = [row["Detail"] for row in ds5_rows(source)]
            times = [int(detail.split()[1]) for detail in details if detail.startswith("Timestamp: ")]
            ours = [int(event["value"], 16) for event in of_type("timestamp", self.found, source)]
            # DS-5 leaves out a timestamp that comes before the first I-sync.
            self.assertIn(times, (ours, ours[1:]))
            self.assertEqual(len(of_type("exception-return", self.found, source)),
                             details.count("Return from exception"))

    def test_cycles_in_missing_code_are_kept(self):
        self.assertEqual(sum(cycles_in(event) for event in self.found if event["source"] == 0x13), 172579)

    def test_return_stack(self):
        case = CORPUS / "opencsd/tc2-ptm-rstk-t32"
        lines = (case / "ds-5_trace_dump/a15_rs.txt").read_text().splitlines()
        rows = [(int(address[2:], 16), len(opcode) // 2)
                for address, opcode, *_ in (line.split("\t") for line in lines) if address and opcode]
        wanted = joined((2, address, address + size, 1) for address, size in rows)[2][:-1]
        self.assertGreater(len(wanted), 1000)
        self.assertEqual(joined(spans(events(case)))[2][:len(wanted)], wanted)


@needs_shared
class Hardware(Case):
    def test_gray_coded_timestamps(self):
        found = events(CORPUS / "opencsd/Snowball")
        for source in 0x10, 0x11:
            times = [int(event["value"], 16) for event in of_type("timestamp", found, source)]
            self.assertEqual(times, sorted(times))
        self.assertLessEqual({"0x6f4e0d2fba", "0x6f4e0e27a2"},
                             {event["value"] for event in of_type("timestamp", found)})

    def test_damage_to_one_source_leaves_the_others(self):
        case = CORPUS / "opencsd/TC2"
        for path in case.glob("*.*"):
            (self.scratch / path.name).write_bytes(path.read_bytes())
        packets = map(json.loads, corewalk("packets", case, "--id", "16", "--format", "json").stdout.splitlines())
        offsets = [int(packet["offset"], 16) for packet in packets if packet["type"] == "atom"]
        trace = bytearray((case / "cstrace.bin").read_bytes())
        trace[next(offset for offset in offsets[2000:] if offset % 2)] = 0xfe
        (self.scratch / "cstrace.bin").write_bytes(trace)

        sound, damaged = joined(spans(events(case))), joined(spans(events(self.scratch)))
        self.assertIn("bad-packet", finding_codes(info(self.scratch)))
        self.assertEqual(damaged.pop(16)[-100:], sound.pop(16)[-100:])
        self.assertEqual(damaged, sound)

    @unittest.skipUnless(STM32_ELF, "COREWALK_STM32F105_ELF does not name trace_example.elf")
    def test_cortex_m3_on_an_swo_pin(self):
        summary = info(CORPUS / "stm32f105-swo/swo.bin", "--image", STM32_ELF)
        self.assertEqual(summary["instructions"], 1200)
        self.assertFalse({"image-mismatch", "no-image"} & finding_codes(summary))


class DataOnly(Case):
    def test_it_is_no_fault_that_there_are_no_instructions(self):
        dump = self.scratch / "trace.bin"
        dump.write_bytes(bytes.fromhex("0000000000 80 08 21 26 8082808000 01 06 02"))
        arguments = dump, "--framing", "bare", "--protocol", "etm3", "--reg", "ETMCR=0x10000c"
        self.assertEqual([(event["address"], event["value"]) for event in of_type("data", events(*arguments))],
                         [("0x100", "0x1"), ("0x104", "0x2")])
        self.assertEqual(finding_codes(info(*arguments)), set())


@needs_generator
class Generated(Case):
    def generated(self, options, *run):
        generate("snapshot", "-o", self.scratch, *options.split(), recorded(*run))
        return Truth(self.scratch / "truth.txt")

    def check(self, options, *run):
        truth = self.generated(options, *run)
        found = events(self.scratch)
        self.assertEqual(of_type("gap", found), [])
        self.assertEqual(joined(spans(found)), truth.runs)
        for source, totals in truth.totals.items():
            own = [event for event in found if event["source"] == source]
            self.assertEqual(len(of_type("exception", own)), totals["exceptions"])
            self.assertEqual(len(of_type("timestamp", own)), totals["timestamps"])
            self.assertEqual(sum(map(cycles_in, own)), totals["cycles"])
            failures = [int(event["end"], 16) for event in of_type("range", own)
                        if not event["taken"] and event["waypoint"] == "none"]
            wanted = truth.lines["failed"].get(source, [])
            self.assertEqual(len(failures), len(wanted))
            self.assertLessEqual({end - address for end, (address,) in zip(failures, wanted)}, {2, 4})
        return truth, found

    def test_ptm(self):
        for program, options in (("library-t32", ""), ("sort-a32", "--return-stack --bare"),
                                 ("interpret-t32", f"--return-stack {BUSY}"), ("compress-a32", BUSY)):
            with self.subTest(program):
                self.check(f"--protocol ptm {LIMIT} {options}", program)

    def test_etm3(self):
        for program, options in (("library-t32", ""), ("sort-a32", "--alternative-branches --bare"),
                                 ("interpret-t32", f"--alternative-branches {BUSY}"), ("compress-a32", BUSY)):
            with self.subTest(program):
                self.check(f"--protocol etm3 {LIMIT} {options}", program)

    def test_long_traces_on_any_number_of_threads(self):
        """These are long enough to be decoded by the fast path."""
        for protocol in "ptm", "etm3":
            truth = self.generated(f"--protocol {protocol} --bytes 3M --no-truth", "library-t32")
            profiles = [json.loads(corewalk("profile", self.scratch, "--format", "json", "--threads", threads).stdout)
                        for threads in (1, 3)]
            self.assertEqual(profiles[0], profiles[1])
            self.assertEqual(profiles[0]["instructions"], truth.totals[16]["instructions"])

    def test_data_is_what_qemu_saw(self):
        for program, options in ("library-t32", ""), ("sort-a32", BUSY):
            truth, found = self.check(f"--protocol etm3 --data {LIMIT} {options}", program, "--data")
            for source, transfers in truth.lines["data"].items():
                self.assertGreater(len(transfers), 1000)
                self.assertEqual([(int(event["instruction"], 16), event["access"], int(event["address"], 16),
                                   int(event["value"], 16)) for event in of_type("data", found, source)], transfers)

    def test_a_dump_shows_that_it_has_values(self):
        self.generated(f"--protocol etm3 --data {LIMIT}", "sort-t32", "--data")
        inferred = events(self.scratch / "trace.bin", "--image", PROGRAMS / "sort-t32")
        self.assertEqual(*([event["value"] for event in of_type("data", found)]
                           for found in (inferred, events(self.scratch))))

    def test_data_as_text(self):
        self.generated("--protocol etm3 --data", "demo-t32", "--data")
        self.assertRegex(corewalk("decode", self.scratch).stdout,
                         r"data store address=0x\w+ value=0x\w+ size=4 word=1 instruction=0x\w+")
