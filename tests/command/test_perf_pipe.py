"""A recording from perf's pipe is counted as it arrives, with the result that its file gives."""
import json
import random
import signal
import subprocess
from pathlib import Path

from recordings import (CONTEXT_ID, RAW, SYNC, TIMESTAMPS, TRUNCATED, Recording, frames, record,
                        timestamp, visit)
from support import BUILD, EMULATOR, corewalk
from test_perf_records import BASE, NANOSECONDS, RecordingCase

END_OF_ROUND = record(68, b"")
PAGE = 0x1000


class Pipe(RecordingCase):
    def busy_system(self, chance, has_times):
        """Rounds in which each CPU's records come together, and some trace comes a round late."""
        recording = self.process(cpus=3, version=2, clock=NANOSECONDS if has_times else None,
                                 config=CONTEXT_ID | TIMESTAMPS * has_times)
        files = [self.binary(length) for length in range(2, 7)] + [self.scratch / "absent"]
        done, late, pages, announced = recording.records, [], {7: {BASE}}, set()
        for _ in range(60):
            rings, chunks, late = [[], [], []], late, []
            for _ in range(chance.randrange(8)):
                cpu, pid, action = chance.randrange(3), chance.choice(list(pages)), chance.random()
                recording.records = rings[cpu]
                if action < 0.1:
                    pages[7 + len(pages)] = set(pages[pid])
                    recording.fork(6 + len(pages), 6 + len(pages), pid)
                elif action < 0.4:
                    page = BASE + chance.randrange(6) * PAGE
                    pages[pid].add(page)
                    recording.mmap(pid, page, chance.choice(files))
                else:
                    if cpu not in announced:
                        recording.hardware_id(cpu, 1 + cpu // 2, cpu % 2)
                        announced.add(cpu)
                    trace = timestamp(recording.time) * has_times + b"".join(
                        visit(page, pid) for page in pages[pid])
                    recording.trace(frames(1 + cpu // 2, SYNC + trace), TRUNCATED * (action > 0.95),
                                    cpu=cpu)
                    (late if action > 0.8 or late else chunks).append(rings[cpu].pop())
            done += sum(rings, []) + chunks + [END_OF_ROUND]
        recording.records = done + late
        return recording

    def profile(self, *arguments, **options):
        result = corewalk("profile", *arguments, "--format", "json", text=False, **options)
        found = json.loads(result.stdout)
        return found["instructions"], found["functions"], sorted(
            (each["code"], each["message"].replace(str(arguments[0]), "").split("offset")[0])
            if each["code"] != "code-replaced" else ("code-replaced",) for each in found["findings"])

    def test_parts_of_any_size_give_what_the_file_gives(self):
        for seed in range(8):
            recording = self.busy_system(random.Random(seed), seed % 2)
            if seed >= 6:
                recording.compress(100)
            path = self.write("perf.data", recording.pipe())
            expected = self.profile(path)
            self.assertGreater(expected[0], 100)
            for size in 1, 10000, 1 << 30:
                with self.subTest(seed=seed, size=size):
                    self.assertEqual(
                        self.profile("/dev/stdin", "--part-size", size, input=recording.pipe()), expected)

    def test_a_cut_or_damage_gives_what_precedes_it(self):
        chance = random.Random(1)
        data = self.busy_system(chance, False).pipe()
        for cut in chance.sample(range(len(data) // 4, len(data)), 8):
            for cut_data in data[:cut], data[:data.rindex(END_OF_ROUND, 0, cut)] + bytes(4000):
                path = self.write("perf.data", cut_data)
                self.assertEqual(self.profile("-", "--part-size", 1, input=cut_data)[:2],
                                 self.profile(path)[:2])

    def test_a_late_refusal_gives_its_cause(self):
        recording = self.busy_system(random.Random(1), False)
        recording.hardware_id(0, 1 << 60)
        result = corewalk("profile", "-", input=recording.pipe(), text=False, status=1)
        self.assertIn(b"trace IDs in version 1", result.stderr)

    def start(self, recording, *options):
        process = subprocess.Popen(
            [*EMULATOR, BUILD / "corewalk", "profile", "-", "--format", "json", *options],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(process.kill)
        process.stdin.write(recording.pipe())
        return process

    def send_rounds(self, process, recording, count):
        """Each is more than a pipe holds, so all but the last have been read on return."""
        for _ in range(count):
            recording.records = []
            recording.trace(visit(BASE, 7) + b"\x70" * (1 << 18), RAW)
            process.stdin.write(b"".join(recording.records) + END_OF_ROUND)
        process.stdin.flush()

    def test_the_disk_holds_only_a_few_parts(self):
        recording = self.process()
        process = self.start(recording, "--part-size", "1000000")
        self.send_rounds(process, recording, 100)
        saved = max((path.stat() for path in Path(f"/proc/{process.pid}/fd").iterdir()),
                    key=lambda status: status.st_size)
        self.assertGreater(saved.st_size, 25e6)
        self.assertLess(saved.st_blocks * 512, 4e6)
        self.assertEqual(json.loads(process.communicate()[0])["instructions"], 300)

    def test_after_ctrl_c_the_recorder_may_write_its_last_trace(self):
        recording = self.process()
        process = self.start(recording)
        self.send_rounds(process, recording, 4)
        process.send_signal(signal.SIGINT)
        self.send_rounds(process, recording, 2)
        found = json.loads(process.communicate()[0])
        self.assertEqual((found["instructions"], found["findings"]), (18, []))
