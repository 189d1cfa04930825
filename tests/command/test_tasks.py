"""The tasks of an RTOS are threads, and interrupts have their handlers' names."""
import collections
import json
import random
import re
import unittest

from generator import Firmware, needs_firmware
from support import Case, corewalk, events, of_type, run

HANDLERS = {3: "HardFault", 11: "SVCall", 14: "PendSV", 15: "SysTick", 24: "TIMER0_IRQHandler", 25: "TIMER1_IRQHandler"}
EVERY_KIND = [(f"--protocol {protocol}", application)
              for protocol in ("etm4", "etm3", "mtb") for application in ("fan", "fan-optimised")]


def entry_names(firmware):
    """By task number; none for the code before the first switch."""
    symbols = {int(address, 16) & ~1: name
               for address, name in re.findall(r"(\w+) . (\w+)", run("arm-linux-gnueabihf-nm", firmware.elf).stdout)}
    return [None] + [symbols[entry] for _, entry, _, _ in firmware.truth.lines["task"][16][1:]]


def true_tasks(firmware):
    """The entry function of the task that ran each instruction, or that its handler interrupted."""
    names, found, task = entry_names(firmware), [], 0
    for following, position, _ in firmware.truth.lines["switch"][16]:
        found += [names[task]] * (position - len(found))
        task = following
    return found + [names[task]] * (sum(task[2] for task in firmware.truth.lines["task"][16]) - len(found))


def decoded_tasks(found):
    return [e.get("thread", "").split("#")[0] or None for e in of_type("range", found) for _ in range(e["instructions"])]


def threads_of(*arguments):
    threads = json.loads(corewalk("calls", *arguments, "--format", "json").stdout)["threads"]
    return {thread.get("name"): thread for thread in threads}


@needs_firmware
class Tasks(Case):
    def test_each_instruction_has_its_task(self):
        for options, application in EVERY_KIND:
            with self.subTest(options=options, application=application):
                firmware = Firmware(options, application)
                decoded, true = decoded_tasks(events(*firmware.input)), true_tasks(firmware)
                first = true.index(true[-1]) - decoded.index(true[-1])  # an MTB lacks the ends
                self.assertLess(len(true) - len(decoded), 20)
                self.assertTrue(decoded == true[first:first + len(decoded)], "the tasks differ")

    def test_each_task_has_a_tree_a_share_and_switches(self):
        firmware = Firmware()
        threads = threads_of(*firmware.input)
        self.assertEqual(set(threads), {None, "control_task", "sensor_task", "sensor_task#2", "logger_task", "idle_task"})
        true, found = collections.Counter(), collections.Counter()
        for name, (_, _, instructions, switches) in zip(entry_names(firmware), firmware.truth.lines["task"][16]):
            true.update({(name, "instructions"): instructions, (name, "switches"): switches})
        for name, thread in threads.items():
            entry = name and name.split("#")[0]
            found.update({(entry, key): thread[key] for key in ("instructions", "switches")})
            self.assertEqual(thread["gaps"], 0)
            self.assertEqual([(node["function"], node["calls"]) for node in thread["tree"] if not node["depth"]],
                             [(entry or "boot_reset", 1)])
        self.assertEqual(found, true)
        result = corewalk("calls", *firmware.input)
        self.assertRegex(result.stdout, r"control_task.*: [\d,]+ instructions \(\d+\.\d+%\), \d+ switches")
        self.assertRegex(result.stderr, r"^corewalk: tasks-alike: .*sensor_task.*\n.*\n$")
        self.assertEqual(corewalk("calls", *firmware.input, "--task", "logger_task").stderr, "")

    def test_a_task_is_selected_by_name_or_number(self):
        firmware = Firmware()
        threads = threads_of(*firmware.input)
        for options, names in ((["--task", "logger_task"], ["logger_task"]),
                               (["--tid", threads["idle_task"]["tid"]], ["idle_task"]),
                               (["--task", "sensor_task"], ["sensor_task", "sensor_task#2"]),
                               (["--task", "sensor_task#1", "--task", "idle_task"], ["sensor_task", "idle_task"]),
                               (["--task", "sensor"], [])):
            with self.subTest(options=options):
                profile = json.loads(corewalk("profile", *firmware.input, *options, "--format", "json").stdout)
                self.assertEqual(profile["instructions"], sum(threads[name]["instructions"] for name in names))
                self.assertEqual({name: thread["tree"] for name, thread in threads_of(*firmware.input, *options).items()},
                                 {name: threads[name]["tree"] for name in names})

    def test_a_timeline_has_one_task_running_at_a_time(self):
        for options in "", "--timestamps":
            with self.subTest(options=options):
                trace = json.loads(corewalk("calls", *Firmware(options).input, "--format", "chrome").stdout)
                slices = [e for e in trace["traceEvents"] if e["ph"] == "X"]
                self.assertEqual(len({e["tid"] for e in slices}), 6)
                self.assertGreater(sum(e["name"] == "[switched out]" for e in slices), 100)
                switches = sorted((e["ts"], e["dur"]) for e in slices if e["name"] == "PendSV_Handler")
                for (begin, duration), (following, _) in zip(switches, switches[1:]):
                    self.assertLessEqual(begin + duration, following + 0.001)

    def test_a_buffer_that_wrapped_or_lost_trace_names_no_wrong_task(self):
        firmware = Firmware("--sync-period 128", "fan")
        whole, trace = events(*firmware.input), firmware.dump.read_bytes()
        draw = random.Random(18)
        for _ in range(12):
            start, hole = (16 * draw.randrange(len(trace) // 32) + half for half in (0, len(trace) // 32 * 16))
            damaged = self.scratch / "damaged.bin"
            damaged.write_bytes(trace[start:hole] + b"\xff\xff\xff\x7f" * 4 + trace[hole + 64:])
            found = events(damaged, *firmware.images, "--protocol", "etm4", "--core", "Cortex-M7", "--framing", "frames",
                           "--write-pointer", "0")
            last_gap = max(i for i, e in enumerate(found) if e["type"] == "gap")
            decoded = decoded_tasks(found[last_gap:])
            pairs = collections.Counter(zip(decoded[::-1], decoded_tasks(whole)[::-1]))
            with self.subTest(start=start, hole=hole):
                self.assertEqual([pair for pair in pairs if pair[0] and pair[0].endswith("_task") and pair[0] != pair[1]], [])
                self.assertGreater(sum(count for (one, other), count in pairs.items() if one == other), len(decoded) - 1500)
                self.assertLessEqual(len({e.get("tid") for e in found}), 6)

    def test_a_reset_starts_the_same_tasks_again(self):
        once, thrice = (threads_of(*Firmware(f"--repeat {count}").input) for count in (1, 3))
        self.assertEqual(set(thrice), set(once))
        self.assertEqual(thrice["logger_task"]["instructions"], 3 * once["logger_task"]["instructions"])


@needs_firmware
class Interrupts(Case):
    def test_every_trace_names_them(self):
        for options in "--protocol etm4", "--protocol etm3", "--protocol mtb", "--protocol itm":
            with self.subTest(options=options):
                firmware = Firmware(options)
                names = [e["name"] for e in events(*firmware.input) if e["type"] == "exception" or e.get("step") == "enter"]
                self.assertEqual([name for name in names if name != "Debug halt"],
                                 [HANDLERS[number] for step, number, _, _ in firmware.truth.lines["exception"][16]
                                  if step == "enter"])

    def test_a_default_handler_gives_no_name(self):
        (self.scratch / "swo.bin").write_bytes(b"".join(bytes([0x0e, number, 0x10]) for number in (16, 24, 200)))
        found = events(self.scratch / "swo.bin", "--protocol", "itm", "--framing", "bare", *Firmware().images)
        self.assertEqual([e["name"] for e in of_type("exception-trace", found)], ["IRQ", "TIMER0_IRQHandler", "IRQ"])


if __name__ == "__main__":
    unittest.main()
