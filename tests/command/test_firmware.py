"""A preemptive Cortex-M kernel's run comes back exactly from each kind of trace."""
import re
import shutil
import unittest

from generator import Firmware, joined, needs_firmware
from support import Case, events, info, of_type, run

RANGE = re.compile(r"ID:(\w+);.*exec range=(\w+):\[(\w+)\] num_i\((\d+)\)")
# Debian's OpenCSD takes the 0xfffffffe of a tail-chained exception for an address, and walks towards it.
WALK_TO_TAIL_CHAIN = re.compile(r"^.*exec range.*\n.*ADDR_NACC.*\n.*ret addr:0xfffffffe", re.MULTILINE)
SYSTEM_EXCEPTIONS = {"HardFault": 3, "SVCall": 11, "PendSV": 14, "SysTick": 15}
TASK_ID = 16


def runs_of(found):
    return joined((TASK_ID, int(e["start"], 16), int(e["end"], 16), e["instructions"])
                  for e in of_type("range", found))


def entered(truth):
    return [number for step, number, _, _ in truth.lines["exception"][TASK_ID] if step == "enter"]


@needs_firmware
class InstructionTrace(Case):
    def test_the_run_has_what_users_have(self):
        for application in "fan", "fan-optimised":
            truth = Firmware(application=application).truth
            steps = " ".join(f"{step}{number}" for step, number, _, _ in truth.lines["exception"][TASK_ID])
            self.assertIn("enter24 enter25 exit25 resume24", steps)
            self.assertIn("exit15 enter14", steps)
            self.assertTrue(steps.endswith("enter3"))
            self.assertLessEqual({0, 0x8000, 0x20000000}, {start & ~0xfff for start, _, _ in truth.runs[TASK_ID]})
            entries = [entry for _, entry, _, _ in truth.lines["task"][TASK_ID]]
            self.assertEqual((len(entries), len(set(entries))), (6, 5))

    def test_every_instruction_and_exception(self):
        for application, options in (
                ("fan", "--protocol etm4"), ("fan", "--protocol etm3"), ("fan", "--protocol mtb"),
                ("fan-optimised", "--protocol etm4 --timestamps --cycles --sync-period 256 --with-itm"),
                ("fan-optimised", "--protocol etm3 --timestamps --cycles --sync-period 256"),
                ("fan-optimised", "--protocol mtb")):
            with self.subTest(application=application, options=options):
                firmware = Firmware(options, application)
                found = events(*firmware.input)
                self.assertTrue(runs_of(found) == firmware.truth.runs, "the ranges differ")
                self.assertEqual(of_type("gap", found), [])
                if "mtb" not in options:
                    numbers = [SYSTEM_EXCEPTIONS.get(e["name"]) or 16 + e["interrupt"]
                               for e in of_type("exception", found) if e["name"] != "Debug halt"]
                    self.assertEqual(numbers, entered(firmware.truth))

    def test_a_raw_dump_needs_no_options(self):
        for protocol in "etm4", "etm3":
            with self.subTest(protocol=protocol):
                firmware = Firmware(f"--protocol {protocol} --timestamps")
                self.assertTrue(runs_of(events(firmware.dump, *firmware.images)) == firmware.truth.runs)

    @unittest.skipUnless(shutil.which("trc_pkt_lister"), "libopencsd-bin is absent")
    def test_opencsd_agrees(self):
        for options in "--core Cortex-M4 --timestamps --cycles", "--protocol etm3 --timestamps":
            with self.subTest(options=options):
                firmware = Firmware(options)
                listing = run("trc_pkt_lister", "-ss_dir", firmware.directory, "-logstdout", "-decode_only",
                              cwd=self.scratch).stdout
                listing = WALK_TO_TAIL_CHAIN.sub("", listing)
                found = joined((int(key, 16), int(start, 16), int(end, 16), int(count))
                               for key, start, end, count in RANGE.findall(listing))
                self.assertTrue(found == firmware.truth.runs, "the ranges differ")


@needs_firmware
class SerialWireOutput(Case):
    def test_every_write_exception_sample_and_watchpoint(self):
        symbols = run("arm-linux-gnueabihf-nm", Firmware().elf).stdout
        watched = re.search(r"(\w+) . fan_speed", symbols)[1]
        firmware = Firmware(f"--protocol itm --timestamps --sample-period 256 --watch 0x{watched}")
        lines = {kind: by_id.get(TASK_ID) for kind, by_id in firmware.truth.lines.items()}
        found = events(*firmware.input)
        self.assertEqual([(e["channel"], int(e["value"], 16)) for e in of_type("stimulus", found)],
                         [(channel, value) for _, channel, _, value in lines["stimulus"]])
        self.assertEqual([(int(e.get("address", "0"), 16),) for e in of_type("pc-sample", found)], lines["sample"])
        self.assertIn((0,), lines["sample"])
        self.assertEqual([(int(e["pc"], 16), int(e["value"], 16)) for e in of_type("watchpoint", found)],
                         lines["watch"])
        traced = [(e["step"], e["number"], int(e["time"], 0)) for e in of_type("exception-trace", found)]
        origin = lines["exception"][0][3] - traced[0][2]
        self.assertEqual(traced, [(step, number, time - origin) for step, number, _, time in lines["exception"]])
        self.assertEqual(info(*firmware.input)["findings"], [])


if __name__ == "__main__":
    unittest.main()
