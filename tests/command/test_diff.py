"""corewalk diff, against where the generator's truth says that two runs part."""
import collections
import csv
import itertools
import random

from analyses import COMPILERS, SOURCES, TracedCase, result
from generator import (PROGRAMS, Firmware, Truth, generate, needs_firmware, needs_generator,
                       recorded)
from support import corewalk, run

PARTING = """
volatile int sink;
__attribute__((noinline)) void rare(void) { sink += 2; }
__attribute__((noinline)) void request(int number, int chosen) {
    if (number == chosen)
        rare();
    sink++;
}
int main(int count, char **words) {
    for (int i = 0; i < 100; i++)
        request(i, words[1][0] - '0' + 50);
}
"""

# SysTick and a timer interrupt each other and a fixed computation. Only the constants differ.
TIMED = """
#include "board.h"
extern uint32_t stack_top[];
static const volatile uint32_t period = PERIOD, chosen = CHOSEN;
static volatile uint32_t sink;
static uint32_t steps(uint32_t n) { return n == 1 ? 0 : 1 + steps(n & 1 ? 3 * n + 1 : n / 2); }
static void tick(void) { sink += steps(sink % 4 + 1); }
static void timer(void) { TIMER0->clear = 1; sink += steps(4); }
static void work(uint32_t n) { sink += steps(n); if (n == chosen) sink = 0; }
void reset(void) {
    SYST_RVR = period; SHPR3 = 0x80000000; TIMER0->value = TIMER0->reload = period + 37;
    NVIC_ISER = 1 << TIMER0_IRQ; TIMER0->control = 9; SYST_CSR = 7;
    for (uint32_t n = 1; n < 60; n++)
        work(n);
    __asm__ volatile("cpsid i; movs r0, #0x18; movw r1, #0x26; movt r1, #2; bkpt 0xab");
}
__attribute__((section(".isr_vector"), used)) static void *const vectors[] = {
    stack_top, reset, [15] = tick, [16 + TIMER0_IRQ] = timer};
"""


def parting(first, second):
    """From two lists of truth's runs: the end of what both ran, and where each went from there."""
    for (a, after_a), (b, after_b) in zip(zip(first, first[1:]), zip(second, second[1:])):
        end = min(a[1], b[1])
        targets = [after[0] if own[1] == end else end for own, after in ((a, after_a), (b, after_b))]
        if targets[0] != targets[1]:
            return end, targets
    raise AssertionError("the runs do not part")


class DiffCase(TracedCase):
    def diff(self, first, second, *options):
        return result("diff", first[0], second[0], *first[1:], *options)

    def assert_same(self, found):
        self.assertEqual((found["first_difference"], found["complete"], found["functions"]),
                         (None, True, []))
        self.assertGreater(found["equal_branches"], 100)

    def record(self, name, program, *arguments):
        generate("record", "-o", self.scratch / name, program, *arguments)
        return self.scratch / name


@needs_generator
class Programs(DiffCase):
    def test_the_first_difference_is_where_the_truth_parts(self):
        for isa, options in [("a64", "--return-stack --speculation 8"), ("t32", "--protocol ptm"),
                             ("a32", "--protocol etm3")]:
            with self.subTest(isa):
                program = PROGRAMS / f"sort-{isa}"
                first = self.encode(self.record("a", program, 1), "--limit", 200000)
                runs = self.truth.runs[16]
                second = self.encode(self.record("b", program, 2), "--limit", 200000,
                                     "--switch-interval", 200, *options.split())
                end, targets = parting(runs, self.truth.runs[16])
                for inputs, expected in ((first, second), targets), ((second, first), targets[::-1]):
                    found = self.diff(*inputs)["first_difference"]
                    self.assertIn(end - int(found["address"], 16), (2, 4) if isa != "a64" else (4,))
                    self.assertEqual([int(each["address"], 16) for each in found["next"]], expected)
                    self.assertFalse(found["precedes_gap"])
                    self.assertIn("main", [frame.get("function") for frame in found["frames"]])

    def test_one_call_in_a_hundred_has_its_line_stack_and_counts(self):
        source, program = self.scratch / "parting.c", self.scratch / "parting"
        source.write_text(PARTING)
        run(*COMPILERS["a64"], "-g", "-O1", "-static", source, "-o", program)
        first = self.encode(self.record("a", program, 7), "--switch-interval", 40)
        second = self.encode(self.record("b", program, "z"), "--switch-interval", 70)
        found = self.diff(first, second)
        self.assertEqual([(frame["function"], frame["line"])
                          for frame in found["first_difference"]["frames"][:2]],
                         [("request", 5), ("main", 11)])
        self.assertEqual({row["function"]: (row["calls_a"], row["calls_b"])
                          for row in found["functions"]}, {"rare": (1, 0), "request": (100, 100)})
        words = ("diff", first[0], *second)
        self.assertRegex(corewalk(*words).stdout,
                         r"^The runs part in request at parting.c:5.*\n +5  if \(number == chosen\)")
        rows = csv.DictReader(corewalk(*words, "--format", "csv").stdout.splitlines())
        self.assertEqual(list(rows), [{key: str(value) for key, value in row.items()}
                                      for row in found["functions"]])

    def test_the_counts_are_those_of_each_profile(self):
        runs = [self.encode(self.record(name, PROGRAMS / "sort-a64", rounds), "--no-truth")
                for name, rounds in (("a", 1), ("b", 2))]
        counts = [collections.Counter(), collections.Counter()]
        for each, sums in zip(runs, counts):
            for row in result("profile", *each)["functions"]:
                sums[row["function"]] += row["instructions"]
        found = self.diff(*runs)
        rows = [(row["function"], row["instructions_a"], row["instructions_b"])
                for row in found["functions"]]
        self.assertEqual(set(rows), {(name, counts[0].get(name, 0), count)
                                     for name, count in counts[1].items()
                                     if count != counts[0].get(name)})
        self.assertEqual(rows, sorted(rows, key=lambda row: -abs(row[1] - row[2])))
        self.assertEqual(found["b"]["instructions"], self.truth.totals[16]["instructions"])
        self.assertEqual(found, self.diff(*runs, "--threads", 1))

    def test_interrupts_and_encodings_are_not_differences(self):
        for name, variants in [
            ("library-a64", ["--switch-interval 7", "--vary all --speculation 6 --switch-interval 90",
                             "--protocol ete --cycles --timestamps", "--context-interval 100"]),
            ("library-t32", ["--protocol etm3 --switch-interval 30",
                             "--protocol ptm --switch-interval 11", "--switch-interval 5"]),
        ]:
            plain = self.trace(name, "--limit", 60000)
            for options in variants:
                with self.subTest(name, options=options):
                    options = options.replace("all", "formats,targets,order,mispredicts")
                    self.assert_same(self.diff(plain, self.trace(name, "--limit", 60000,
                                                                 *options.split())))

    def test_load_addresses_and_schedules_are_not_differences(self):
        runs = recorded("library-pie-a64"), recorded("sort-a64")
        paths = []
        for seed in 1, 2:
            paths.append(self.scratch / f"{seed}.data")
            generate("perf", "-o", paths[-1], "--aslr", seed, "--seed", seed, "--cpu-wide",
                     "--sources", seed, "--switch-interval", 3000 * seed, "--limit", 300000, *runs)
        bases = [Truth(f"{path}.truth").lines["image"][1000] for path in paths]
        self.assertNotEqual(*bases)
        self.assert_same(result("diff", *paths))

    def test_a_second_image_places_the_second_run(self):
        first, second = (self.trace("library-pie-a64", "--aslr", seed, "--limit", 200000)
                         for seed in (1, 2))
        self.assert_same(self.diff(first, second,
                                   *(word.replace("--image", "--image-b") for word in second[1:])))

    def test_runs_that_begin_apart_are_compared_from_a_common_point(self):
        whole, ring = self.trace("sort-a64"), self.trace("sort-a64", "--ring", "128K")
        self.assertIn("--filter 'start FUNCTION'", corewalk("diff", whole[0], *ring).stdout)
        self.assert_same(self.diff(whole, ring, "--filter", "start sift_down"))

    def test_a_run_that_stops_early_ends_there(self):
        short = self.trace("sort-a64", "--limit", 30000)
        end = self.truth.runs[16][-1][1]
        found = self.diff(short, self.trace("sort-a64", "--limit", 40000))["first_difference"]
        self.assertEqual((found["kind"], found["address"], found["next"][0]),
                         ("end", hex(end - 4), None))

    def test_lost_trace_is_neither_a_difference_nor_the_same(self):
        whole, damaged = (self.trace("sort-a64", "--bare", "--limit", 200000) for _ in range(2))
        trace = (damaged[0] / "trace.bin").read_bytes()
        draw, kinds = random.Random(3), set()
        for _ in range(16):
            at = draw.randrange(1000, len(trace) - 8000)
            (damaged[0] / "trace.bin").write_bytes(trace[:at] + draw.randbytes(999) + trace[at + 999:])
            found = self.diff(*draw.sample([whole, damaged], 2))
            first = found["first_difference"]
            self.assertTrue(first["precedes_gap"] if first else not found["complete"], at)
            kinds.add(bool(first))
        self.assertEqual(kinds, {False, True})

    def test_two_builds_are_compared_by_function(self):
        first, second = self.trace("demo-a64"), self.trace("demo-t32")
        found = self.diff(first, second, second[1].replace("--image", "--image-b"))
        self.assertEqual(found["first_difference"]["kind"], "start")
        self.assertTrue(found["functions"])
        for row in found["functions"]:
            self.assertEqual(row["calls_a"], row["calls_b"], row)

    def test_wrong_usage_and_an_empty_run_are_refused(self):
        trace = self.trace("demo-a64")
        self.assertIn("two inputs", corewalk("diff", *trace, status=2).stderr)
        self.assertIn("standard input", corewalk("diff", "-", "-", status=2).stderr)
        kept = self.scratch / "kept"
        kept.write_text("kept")
        refusal = corewalk("diff", trace[0], *trace, "--cpu", 5, "-o", kept, status=None)
        self.assertNotEqual(refusal.returncode, 0)
        self.assertEqual(kept.read_text(), "kept")


@needs_firmware
class OnFirmware(DiffCase):
    def test_one_run_is_the_same_in_every_protocol(self):
        runs = [Firmware(options).input for options in ("", "--protocol etm3 --cycles", "--with-itm")]
        for pair in itertools.combinations(runs, 2):
            self.assert_same(self.diff(*pair))

    def test_handlers_are_left_out(self):
        found = self.diff(Firmware("--limit 20000").input, Firmware().input)
        self.assertEqual(found["first_difference"]["kind"], "end")
        names = {row["function"] for row in found["functions"]}
        self.assertIn("filter", names)
        self.assertFalse(names & {"schedule", "read_adc", "PendSV_Handler", "TIMER1_IRQHandler"})

    def timed(self, period, chosen, protocol):
        """The ELF file keeps one build ID, as its code is always the same."""
        name = self.scratch / f"{period}-{chosen}"
        elf, source = name.with_suffix(".elf"), self.scratch / "timed.c"
        source.write_text(TIMED)
        run(*COMPILERS["t32"], "-mcpu=cortex-m3", "-mfloat-abi=soft", "-ffreestanding", "-fno-pie", "-static",
            "-nostdlib", "-g", "-Og", "-fno-inline", f"-DPERIOD={period}", f"-DCHOSEN={chosen}",
            "-I", SOURCES / "firmware", "-T", SOURCES / "firmware/firmware.ld", source, "-o", elf,
            "-Wl,--build-id=0x12345678,--entry=reset,--defsym=FLASH_START=0,--section-start=.note.gnu.build-id=0x7000")
        generate("record-firmware", "-o", name.with_suffix(".run"), elf)
        generate("firmware", "-o", name, "--protocol", protocol, name.with_suffix(".run"))
        self.assertGreater(Truth(name / "truth.txt").totals[16]["exceptions"], 50)
        return name, "--image", elf

    def test_traced_handlers_at_other_times_are_not_differences(self):
        first = self.timed(401, 99, "etm4")
        self.assert_same(self.diff(first, self.timed(233, 99, "etm3")))
        found = self.diff(first, self.timed(307, 50, "etm4"))
        self.assertEqual([frame["function"] for frame in found["first_difference"]["frames"]],
                         ["work", "reset"])
        self.assertEqual([row["function"] for row in found["functions"]], ["work"])
