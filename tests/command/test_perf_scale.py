"""Recordings of busy systems take memory in proportion to their records.

COREWALK_SCALE multiplies every size, and the cap on memory with them.
"""
import os
import random
import resource

from recordings import CODE_OFFSET, Recording, program, visit
from support import EMULATOR, corewalk, events
from test_perf_records import BASE, RecordingCase

SCALE = float(os.environ.get("COREWALK_SCALE", 1))
PAGE = 0x1000


def cap_memory():
    limit = int(200e6 * max(SCALE, 1))
    resource.setrlimit(resource.RLIMIT_DATA, (limit, limit))


class Scale(RecordingCase):
    def lengths(self, recording):
        path = self.write("perf.data", recording.file())
        # Sanitizers and emulators reserve more than any cap.
        can_cap = not EMULATOR and not corewalk("--version", preexec_fn=cap_memory,
                                                status=None).returncode
        found = events(path, "--threads", 1, preexec_fn=cap_memory if can_cap else None)
        return [event.get("instructions") for event in found if event["type"] in ("range", "gap")]

    def test_mappings_in_any_order(self):
        recording, files = Recording(), [self.binary(length) for length in (2, 3, 4)]
        places = list(range(int(80000 * SCALE)))
        random.Random(1).shuffle(places)
        for place in places:
            recording.mmap(7, BASE + place * PAGE, files[place % 3])
        recording.trace(b"".join(visit(BASE + place * PAGE, 7) for place in places[::100]))
        self.assertEqual(self.lengths(recording), [2 + place % 3 for place in places[::100]])

    def test_short_lived_children_of_a_large_process(self):
        recording, inherited, own = Recording(), self.binary(3), self.binary(5)
        for place in range(300):
            recording.mmap(7, BASE + place * PAGE, inherited)
        children = range(10, 10 + int(80000 * SCALE))
        for child in children:
            recording.fork(child, child, 7)
            recording.mmap(child, BASE - child * PAGE, own)
            if child % 100 == 0:
                recording.trace(visit(BASE + child % 300 * PAGE, child)
                                + visit(BASE - child * PAGE, child))
            recording.exit(child)
        self.assertEqual(self.lengths(recording), [3, 5] * (len(children) // 100))

    def test_methods_that_a_jit_replaces(self):
        recording, first, second = Recording(), self.binary(3), self.binary(5)
        count = int(10000 * SCALE)
        recording.mmap(7, BASE, "//anon", size=count * 64)
        for method in range(count):
            recording.mmap(7, BASE + method * 64, first, size=64)
        for method in range(0, count, 20):
            recording.trace(visit(BASE + method * 64, 7))
            recording.mmap(7, BASE + method * 64, second, size=64)
            recording.trace(visit(BASE + method * 64, 7))
        self.assertEqual(self.lengths(recording), [3, 5] * (count // 20))

    def test_more_files_than_a_process_may_map(self):
        recording, count = Recording(), int(66000 * SCALE)
        for number in range(count):
            # Files that are one hole take no room on the disk.
            path = f"{self.scratch}/{number}"
            with open(path, "wb") as file:
                file.truncate(64)
            recording.mmap(7, BASE + number * PAGE, path, offset=0)
        recording.mmap(7, BASE - PAGE, self.binary(5))
        recording.mmap(7, BASE - 2 * PAGE, self.write("raw", program(4)[CODE_OFFSET:]), offset=0)
        recording.trace(visit(BASE - PAGE, 7) + visit(BASE - 2 * PAGE, 7))
        self.assertEqual(self.lengths(recording), [5, 4])
