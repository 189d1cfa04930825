"""Code that a JIT makes, from jitdump files and from perf's lists of names."""
import json
import os
import random
import struct

from recordings import CODE_OFFSET, CONTEXT_ID, TIMESTAMPS, Recording, program, timestamp, visit
from support import corewalk
from test_perf_pipe import END_OF_ROUND
from test_perf_records import BASE, NANOSECONDS, OTHER, RecordingCase

MONOTONIC = 1


class Jitdump:
    def __init__(self, flags=0):
        self.data = bytearray(struct.pack("<6IQQ", 0x4a695444, 1, 40, 183, 0, 7, 0, flags))
        self.count = 0

    def add(self, kind, time, body):
        self.data += struct.pack("<IIQ", kind, 16 + len(body), time) + body

    def load(self, time, address, name, length):
        self.count += 1
        self.add(0, time, struct.pack("<II4Q", 7, 7, address, address, 4 * length, self.count)
                 + name.encode() + b"\0" + program(length)[CODE_OFFSET:])

    def move(self, time, number, address):
        self.add(1, time, struct.pack("<II5Q", 7, 7, address, 0, address, 0, number))

    def lines(self, address, *entries):
        self.add(2, 0, struct.pack("<QQ", address, len(entries)) + b"".join(
            struct.pack("<QII", address + 4 * index, line, 0) + name + b"\0"
            for index, name, line in entries))


class Jit(RecordingCase):
    def jit(self, **options):
        recording = Recording(**options)
        recording.name(7, "java", is_exec=True)
        recording.mmap(7, BASE, "//anon", size=1 << 24)
        recording.mmap(7, OTHER, "/elsewhere/jit-7.dump", offset=0)
        return recording

    def methods(self, recording, dump, *options):
        self.write("jit-7.dump", dump.data)
        return self.ran(recording, *options, fields=("function", "instructions"))

    def test_each_run_has_the_method_that_was_there_then(self):
        for seed in range(6):
            chance, has_timestamps = random.Random(seed), seed % 2
            recording = (self.jit(version=2, clock=NANOSECONDS, config=CONTEXT_ID | TIMESTAMPS)
                         if has_timestamps else self.jit(clock_id=MONOTONIC))
            dump, expected, current, made = Jitdump(flags=has_timestamps), [], {}, []
            for _ in range(40):
                recording.start(7)
                trace, runs, doubtful = b"", [], set()
                for _ in range(chance.randrange(1, 6)):
                    recording.time += 100
                    address = BASE + 64 * chance.randrange(8)
                    if address in current and chance.random() < 0.7:
                        trace += timestamp(recording.time) * has_timestamps + visit(address, 7)
                        runs.append((address, current[address]))
                        continue
                    doubtful |= {address} if address in current and not has_timestamps else set()
                    if made and chance.random() < 0.3:
                        number = chance.randrange(len(made))
                        dump.move(recording.time, number + 1, address)
                    else:
                        number = len(made)
                        made.append((f"method {number}", chance.randrange(1, 16)))
                        dump.load(recording.time, address, *made[number])
                    current[address] = made[number]
                    recording.mmap(7, BASE, "//anon", size=1 << 24)
                recording.trace(trace)
                expected += ["no-image" if address in doubtful else method for address, method in runs]
            with self.subTest(seed=seed):
                self.assertEqual(self.methods(recording, dump), expected)

    def test_without_a_common_clock_only_reused_addresses_are_lost(self):
        recording, dump = self.jit(), Jitdump()
        for time, (place, name) in enumerate([(0, "old"), (64, "kept"), (0, "new")]):
            dump.load(10**15 + time, BASE + place, name, 3)
        recording.trace(visit(BASE, 7) + visit(BASE + 64, 7))
        self.assertEqual(self.methods(recording, dump), ["no-image", ("kept", 3)])
        self.assertIn("-k mono", corewalk("profile", self.path).stderr)

    def test_lines_from_a_file_or_a_pipe(self):
        recording, dump = self.jit(clock_id=MONOTONIC), Jitdump()
        dump.lines(BASE, (0, b"Main.java", 10), (2, b"\xff", 11), (3, b"List.java", 5))
        dump.load(recording.time, BASE, "Main::run", 7)
        for _ in range(5):
            recording.trace(visit(BASE, 7))
            recording.records.append(END_OF_ROUND)
        self.write("elsewhere/jit-7.dump", dump.data)
        for path in self.write("recorded/perf.data", recording.file()), "-":
            found = json.loads(corewalk("profile", path, "--lines", "--format", "json", "--symfs",
                                        self.scratch, "--part-size", 1, input=recording.pipe(),
                                        text=False).stdout)
            self.assertEqual(
                [(row["function"], row["file"], row["line"], row["instructions"]) for row in found["lines"]],
                [("Main::run", "List.java", 5, 20), ("Main::run", "Main.java", 10, 10),
                 ("Main::run", "Main.java", 11, 5)])
            self.assertEqual(found["findings"], [])

    def test_a_dump_that_is_missing_cut_short_or_damaged(self):
        recording, dump = self.jit(clock_id=MONOTONIC), Jitdump()
        dump.load(0, BASE, "first", 3)
        whole = len(dump.data)
        dump.load(0, BASE + 64, "second", 4)
        recording.trace(visit(BASE, 7) + visit(BASE + 64, 7))
        self.assertEqual(self.ran(recording), ["no-image"] * 2)
        self.assertEqual(self.findings()["jitdump"], "/elsewhere/jit-7.dump was not found.")
        for dump.data, is_damaged in (dump.data[:-1], False), (dump.data[:whole] + bytes(64), True):
            self.assertEqual(self.methods(recording, dump), [("first", 3), "no-image"])
            self.assertEqual("jitdump" in self.findings(), is_damaged)
        self.assertIn("input", corewalk("decode", self.path, "-o", self.scratch / "jit-7.dump",
                                        status=2).stderr)

    def test_a_file_that_is_too_large_is_refused_unread(self):
        recording = self.jit()
        recording.trace(visit(BASE, 7))
        os.truncate(self.write("jit-7.dump", Jitdump().data), (1 << 30) + 1)
        self.assertEqual(self.ran(recording), ["no-image"])
        self.assertIn("over the limit of 1 GB", self.findings()["jitdump"])
        self.assertIn("at most 256 MB", corewalk("info", self.path, "--symbols", self.scratch / "jit-7.dump",
                                                 status=1).stderr)

    def test_a_list_of_names_with_and_without_the_code(self):
        recording = Recording()
        recording.mmap(7, BASE, "//anon")
        recording.trace(b"".join(visit(BASE + 64 * i, 7) for i in range(3)))
        memory = self.write("memory.bin", b"".join(
            program(length)[CODE_OFFSET:].ljust(64, b"\0") for length in (3, 4, 5)))
        lines = [f"{BASE:x} 40 LazyCompile:*first app.js:1", f"0x{BASE + 64:x} 0x40 old",
                 f"{BASE + 128:x} 40 third", "", f"{BASE + 64:x} 20 new", f"{BASE + 128:x} 40 third"]
        for end in "\n", "\r\n":
            self.write("perf-7.map", (end.join(lines) + end + f"{BASE:x} 4").encode())
            self.assertEqual(self.ran(recording, "--image", f"{memory}@{BASE}", fields=("function", "instructions")),
                             [("LazyCompile:*first app.js:1", 3), "no-image", ("third", 5)])
        self.assertEqual([event.get("function") for event in self.decode(recording) if event["type"] == "gap"],
                         ["LazyCompile:*first app.js:1", None, "third"])
