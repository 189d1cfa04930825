"""corewalk crash, on firmware that faults and on a Linux program whose trace is cut at a fault."""
import random

from analyses import SOURCES, TracedCase, result
from generator import PROGRAMS, Firmware, generate, needs_firmware, needs_generator
from recordings import CONTEXT_ID, Recording, program, visit, words
from support import corewalk, run

CRASHES = PROGRAMS / "crashes-a64"
DATA_FAULT, INSTRUCTION_FAULT = 0xc, 0xb


def line_with(file, text):
    lines = (SOURCES / file).read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if text in line)


def places(frames):
    return [(frame.get("function"), frame.get("line")) for frame in frames]


def address_packet(address):
    return bytes([0x9d, address >> 2 & 0x7f, address >> 9 & 0x7f]) + words(address)[2:]


def exception(kind, address):
    """ETMv4 for an exception that is to return to an address."""
    return bytes([0x06, kind << 1 | 1]) + address_packet(address)


def resume(address):
    return b"\x04" + address_packet(address)


@needs_firmware
class OnFirmware(TracedCase):
    BUG = ("store_record", line_with("firmware/main.c", "the bug"))
    CALL = ("logger_task", line_with("firmware/main.c", "store_record(temperature);"))

    def test_every_protocol_blames_the_line_that_faulted(self):
        for options in ("", "--protocol etm3", "--ring 8K", "--repeat 2", "--with-itm --cycles"):
            for application in ("fan", "fan-optimised"):
                with self.subTest(options=options, application=application):
                    firmware = Firmware(options, application)
                    stack, = result("crash", *firmware.input)["stacks"]
                    bug = self.BUG
                    if application != "fan":  # the two stores have become one instruction
                        place = run("arm-linux-gnueabihf-addr2line", "-e", firmware.elf,
                                    stack["address"]).stdout
                        bug = ("store_record", int(place.split(":")[1].split()[0]))
                    self.assertEqual((stack["fault"], stack["outcome"]), ("HardFault", "fatal"))
                    self.assertEqual(places(stack["frames"]), [bug, self.CALL])
                    self.assertEqual(stack["frames"][0]["kind"],
                                     "function" if application == "fan" else "inlined")
                    self.assertEqual(places(stack["history"])[-1], bug)
                    self.assertEqual(stack["last_function"], "HardFault_Handler")

    def test_the_text_shows_the_line_and_the_instruction(self):
        text = corewalk("crash", *Firmware().input).stdout
        self.assertRegex(text, r"^HardFault in store_record at main.c:\d+ .*\n +\d+  record->temp"
                               r".*\n +0x\w+  str ")
        self.assertRegex(text, r"next_record +main.c:\d+ +return 0;")

    def test_a_halt_within_an_interrupt_shows_what_it_interrupted(self):
        inside = 0
        for limit in random.Random(1).sample(range(5000, 39000), 12):
            stack, = result("crash", *Firmware(f"--limit {limit}").input)["stacks"]
            self.assertIsNone(stack["fault"])
            frames = stack["frames"][1:]  # the first is the debugger's halt
            self.assertEqual(stack["address"], next(each["address"] for each in frames
                                                    if "address" in each))
            for inner, outer in zip(frames, frames[1:]):
                if inner["kind"] == "function" and inner["function"].endswith("Handler"):
                    self.assertEqual(outer["kind"], "exception")
                    inside += 1
        self.assertTrue(inside)


@needs_generator
class OnAProgram(TracedCase):
    def cut_at(self, label, *arguments):
        """The trace up to a label, and its address."""
        symbols = run("aarch64-linux-gnu-nm", CRASHES).stdout.split()
        address = int(symbols[symbols.index(label) - 2], 16)
        recording = self.scratch / "run"
        generate("record", "-o", recording, CRASHES, *arguments)
        self.encode(recording)
        limit = 0
        for start, end, count in self.truth.runs[16]:
            if start <= address < end:
                break
            limit += count
        limit += (address - start) // 4
        snapshot = self.encode(recording, "--bare", "--limit", limit)[0]
        return (snapshot / "trace.bin").read_bytes(), address

    def crash(self, trace, *options):
        path = self.scratch / "trace.bin"
        path.write_bytes(trace)
        self.input = [path, "--image", CRASHES, "--framing=bare", "--protocol=etm4", "--id=16",
                      "--core=Cortex-A53", *options]
        stack, = result("crash", *self.input)["stacks"]
        return stack

    def segfault(self, *arguments):
        trace, address = self.cut_at("store", *arguments)
        return self.crash(trace + resume(address) + exception(DATA_FAULT, address))

    def test_a_segfault_has_its_inlined_frames_and_call_lines(self):
        stack = self.segfault("store", 100000)
        self.assertEqual((stack["fault"], stack["base"]), ("Data fault", "entry"))
        self.assertEqual(places(stack["frames"])[:4], [
            (name, line_with("crashes.c", text)) for name, text in [
                ("set_field", "the store"), ("update", "calls set_field"),
                ("walk", "calls update"), ("main", "calls walk")]])
        self.assertEqual(stack["frames"][-1]["function"], "_start")
        counts = {line.get("line"): line["count"] for line in stack["history"]
                  if line["function"] == "walk"}
        self.assertEqual(counts[line_with("crashes.c", "the loop")], 100000)
        self.assertIn("main", [line["function"] for line in stack["history"]])

    def test_a_spin_leaves_room_for_what_led_to_it(self):
        stack = self.crash(self.cut_at("spun", "spin", 200000)[0])
        self.assertIsNone(stack["fault"])
        history = dict(zip(places(stack["history"]), stack["history"]))
        spin = ("assert_failed", line_with("crashes.c", "the spin"))
        self.assertEqual(history[spin]["count"], 200000)
        self.assertIn(("main", line_with("crashes.c", "calls assert_failed")), history)

    def test_recursion_is_folded_and_every_frame_is_counted(self):
        for way, depth, frames in [("recursion", 50, 51), ("recursion", 5000, 5001),
                                   ("mutual", 40, 81), ("mutual", 3000, 6001)]:
            with self.subTest(way=way, depth=depth):
                stack = self.segfault(way, depth)["frames"]
                names = [frame.get("function") for frame in stack]
                between = stack[names.index("walk") + 1:names.index("main")]
                self.assertEqual(sum(frame["count"] for frame in between), frames)
                self.assertLess(corewalk("crash", *self.input).stdout.count("\n"), 50)

    def test_a_page_fault_is_passed_over(self):
        trace, address = self.cut_at("store")
        trace += resume(address) + exception(DATA_FAULT, address)
        for onward in (address, address + 4):  # the kernel may emulate an instruction
            stack = self.crash(trace + resume(onward) + b"\xf7")
            self.assertEqual((stack["fault"], stack["handled_faults"]), (None, 1))

    def test_a_loss_after_a_fault_leaves_it_in_doubt(self):
        trace, address = self.cut_at("store")
        overflow = b"\x00\x05"
        stack = self.crash(trace + resume(address) + exception(DATA_FAULT, address) + overflow)
        self.assertEqual((stack["outcome"], stack["frames"][2]["function"]), ("unknown", "walk"))

    def test_damage_at_the_end_keeps_the_stack(self):
        stack = self.crash(self.cut_at("store")[0] + b"\x9d\x01")
        self.assertIn("main", [frame.get("function") for frame in stack["frames"]])

    def test_a_tail_of_the_trace_says_that_callers_are_missing(self):
        trace, address = self.cut_at("store", "store", 400000)
        trace += resume(address) + exception(DATA_FAULT, address)
        stack = self.crash(trace[-9000:])
        self.assertEqual([frame["function"] for frame in stack["frames"]],
                         ["set_field", "update", "walk"])
        self.assertIn("does not reach back", corewalk("crash", *self.input).stdout)


class OnSeveralProcessors(TracedCase):
    def record(self, *pieces):
        """Each piece is a CPU and its trace. Two threads run a row of NOPs at 0x400000."""
        binary = self.scratch / "app"
        binary.write_bytes(program(8))
        recording = Recording(cpus=2, config=CONTEXT_ID)
        for pid in (10, 11):
            recording.name(pid, f"app{pid}")
            recording.mmap(pid, 0x400000, binary)
        for cpu, trace in pieces:
            recording.trace(trace, cpu=cpu)
        path = self.scratch / "perf.data"
        path.write_bytes(recording.file())
        return path

    def test_the_processor_that_faulted_comes_first(self):
        path = self.record((0, visit(0x400000, 10)),
                           (1, visit(0x400000, 11)[:-1] + exception(DATA_FAULT, 0x400008)))
        stacks = result("crash", path)["stacks"]
        self.assertEqual([(each["cpu"], each["tid"], each["fault"], each["address"])
                          for each in stacks],
                         [(1, 11, "Data fault", "0x400008"), (0, 10, None, "0x40001c")])
        self.assertEqual([each["tid"] for each in result("crash", path, "--pid", 10)["stacks"]],
                         [10])

    def test_a_fault_is_found_after_other_threads_have_run(self):
        path = self.record((0, visit(0x400000, 11)[:-1] + exception(DATA_FAULT, 0x400008) +
                            visit(0x400008, 10) * 3000))
        stack, = result("crash", path)["stacks"]
        self.assertEqual((stack["tid"], stack["instructions_after"]), (11, 18000))

    def test_a_page_fault_may_return_on_another_processor(self):
        path = self.record((0, visit(0x400000, 11)[:-1] + exception(DATA_FAULT, 0x400008)),
                           (1, visit(0x400008, 11)))
        self.assertEqual([each["fault"] for each in result("crash", path)["stacks"]], [None, None])

    def test_a_jump_to_null_shows_who_jumped(self):
        path = self.record((0, visit(0x400000, 10) + address_packet(0) +
                            exception(INSTRUCTION_FAULT, 0)))
        stack, = result("crash", path)["stacks"]
        self.assertEqual([frame["address"] for frame in stack["frames"]], ["0x0", "0x400020"])
        self.assertIn("Instruction fault at 0x0, where no image has code",
                      corewalk("crash", path).stdout)
