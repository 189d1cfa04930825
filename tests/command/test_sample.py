"""The samples that `make demo` and the examples decode."""
import json
import struct

from generator import PROGRAMS, Truth, generate, joined, needs_firmware, needs_generator, recorded
from support import ROOT, Case, corewalk, events

TRACE = ROOT / "examples/thermostat/trace.bin"
ELF = ROOT / "examples/thermostat/thermostat.elf"
SERVER = ROOT / "examples/server"
FAN = ROOT / "examples/fan"


def calls(*arguments):
    profile = json.loads(corewalk("profile", *arguments, "--format", "json").stdout)
    return {row["function"]: row["calls"] for row in profile["functions"]}


@needs_generator
class Sample(Case):
    def test_the_trace_is_what_the_generator_makes_of_the_program(self):
        generate("record", "-o", self.scratch / "run", ELF)
        generate("snapshot", "-o", self.scratch / "made", self.scratch / "run")
        self.assertEqual(TRACE.read_bytes(), (self.scratch / "made/trace.bin").read_bytes())
        ranges = [(each["source"], int(each["start"], 16), int(each["end"], 16),
                   each["instructions"])
                  for each in events(TRACE, "--image", ELF) if each["type"] == "range"]
        self.assertEqual(joined(ranges), Truth(self.scratch / "made/truth.txt").runs)

    def test_the_second_trace_is_of_the_program_with_one_hot_reading(self):
        hot = self.scratch / "hot.elf"
        hot.write_bytes(ELF.read_bytes().replace(struct.pack("<2i", 23, 22), struct.pack("<2i", 23, 45)))
        hot.chmod(0o755)
        generate("record", "-o", self.scratch / "run", hot)
        generate("snapshot", "-o", self.scratch / "made", self.scratch / "run")
        self.assertEqual(TRACE.with_name("hot.bin").read_bytes(), (self.scratch / "made/trace.bin").read_bytes())

    def test_the_program_does_what_its_source_does_today(self):
        """Compilers differ in their instructions, but not in the calls."""
        generate("snapshot", "-o", self.scratch / "made", recorded("demo-a64"))
        self.assertEqual(calls(TRACE, "--image", ELF),
                         calls(self.scratch / "made", "--image", PROGRAMS / "demo-a64"))


@needs_generator
class Server(Case):
    def test_the_trace_is_what_the_generator_makes_of_the_program(self):
        generate("record", "-o", self.scratch / "run", SERVER / "server.elf")
        generate("snapshot", "-o", self.scratch, "--timestamps", "--sync-period", 256, self.scratch / "run")
        self.assertTrue((SERVER / "trace.bin").read_bytes() == (self.scratch / "trace.bin").read_bytes())


class Fan(Case):
    @needs_firmware
    def test_the_trace_is_what_the_generator_makes_of_the_firmware(self):
        generate("record-firmware", "-o", self.scratch / "run", FAN / "boot.elf", FAN / "fan.elf")
        generate("firmware", "-o", self.scratch, "--with-itm", "--timestamps", "--sync-period", "1K", self.scratch / "run")
        self.assertTrue((FAN / "trace.bin").read_bytes() == (self.scratch / "trace.bin").read_bytes())
        generate("firmware", "-o", self.scratch, "--protocol", "itm", "--bare", "--timestamps", "--sample-period", "256",
                 "--watch", "0x20000cac", self.scratch / "run")
        self.assertTrue((FAN / "swo.bin").read_bytes() == (self.scratch / "trace.bin").read_bytes())

    def test_the_crash_is_shown_with_the_line_that_the_source_has_today(self):
        result = corewalk("crash", FAN / "trace.bin", "--image", FAN / "fan.elf", "--image", FAN / "boot.elf", cwd=ROOT)
        self.assertRegex(result.stdout, r"^HardFault in store_record .*logger_task.*\n.*record->temperature = temperature")
        self.assertEqual(result.stderr, "")
