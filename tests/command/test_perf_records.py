"""Each kind of record in perf.data, and each place where a binary is sought."""
import os
import random
import re
import struct
from pathlib import Path

from generator import needs_generator
from recordings import (BARRIER, CODE_OFFSET, COLLISION, CONTEXT_ID, OVERWRITE, RAW, SYNC,
                        TIMESTAMPS, TRUNCATED, VMID, Recording, frames, program, record, timestamp,
                        visit, zstd)
from support import EMULATOR, Case, corewalk, events, finding_codes, info, run

BASE, OTHER, KERNEL = 0xaaaa00001000, 0xbbbb00001000, 0xffff800010000000
ID, WRONG_ID = bytes(range(1, 21)), bytes(range(2, 22))
NANOSECONDS = 0, 1, 0


class RecordingCase(Case):
    def write(self, name, data):
        path = self.scratch / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
        return path

    def binary(self, length):
        return self.write(f"length{length}", program(length))

    def process(self, **options):
        """A recording in which process 7 has three instructions at BASE."""
        recording = Recording(**options)
        recording.name(7, "seven", is_exec=True)
        recording.mmap(7, BASE, self.binary(3))
        return recording

    def decode(self, recording, *options):
        data = recording.file() if isinstance(recording, Recording) else recording
        self.path = self.write("perf.data", data)
        return events(self.path, *options, status=None)

    def ran(self, recording, *options, fields=("instructions",)):
        """The fields of each range, and the reason for each gap."""
        return [event["reason"] if event["type"] == "gap" else
                event[fields[0]] if len(fields) == 1 else tuple(map(event.get, fields))
                for event in self.decode(recording, *options) if event["type"] in ("range", "gap")]

    def findings(self, *options):
        return {finding["code"]: finding["message"]
                for finding in info(self.path, *options, status=None)["findings"]}


class Container(RecordingCase):
    def sample(self, **options):
        recording = self.process(**options)
        recording.trace(visit(BASE, 7))
        recording.mmap(7, OTHER, self.binary(5))
        recording.trace(frames(0x10, SYNC + visit(OTHER, 7)), flags=0)
        return recording

    def test_missing_code_is_not_blamed_on_the_next_process(self):
        recording = self.process()
        recording.name(8, "eight", is_exec=True)
        recording.mmap(8, OTHER, self.scratch / "absent")
        recording.trace(visit(OTHER, 8) + visit(BASE, 7))
        self.assertEqual(self.ran(recording), ["no-image", 3])
        finding, = info(self.path)["findings"]
        self.assertIn("absent", finding["message"])

    def test_an_option_that_would_do_nothing_is_refused(self):
        path = self.write("perf.data", self.sample().file())
        for option, value in (("--write-pointer", 16), ("--frame-offset", 4), ("--swap-words", "yes"),
                              ("--framing", "bare"), ("--symfs", path), ("--symfs", self.scratch / "absent")):
            self.assertIn(option, corewalk("info", path, option, value, status=2).stderr)

    def test_versions_with_framed_and_bare_trace_mixed(self):
        for version, protocol in (0, "etm4"), (1, "etm4"), (1, "ete"), (2, "ete"):
            self.assertEqual(self.ran(self.sample(cpus=3, version=version, protocol=protocol)),
                             [3, 5])

    def test_trcdevarch_tells_the_protocol_whatever_the_label(self):
        for devarch, protocol in (0x47724a13, "etm4"), (0x47715a13, "ete"), (0, "ete"):
            self.assertEqual(self.ran(self.sample(protocol="ete", devarch=devarch)), [3, 5])
            self.assertEqual(info(self.path)["sources"][0]["protocol"], protocol)
        self.decode(self.sample(protocol="ete", devarch=0x47724a13))
        self.assertEqual(info(self.path, "--protocol", "ete")["sources"][0]["protocol"], "ete")

    def test_a_cut_among_the_records_is_a_loss_on_every_cpu(self):
        recording = self.sample(cpus=3)
        recording.list_build_id("/a", ID)
        size = len(recording.file()) - len(recording.build_ids) - 16
        recording.trace(visit(BASE, 7), cpu=2)
        self.assertEqual(self.ran(recording.file()[:size]), [3, 5] + ["seam"] * 3)
        self.assertEqual(self.ran(recording.file()[:-1]), [3, 5, 3])

    def test_a_pipe_or_a_file_on_standard_input(self):
        for data in self.sample().pipe(), self.sample().file():
            self.assertEqual(self.ran(data), [3, 5])
            self.assertEqual(info("-", input=data, text=False)["instructions"], 8)

    def test_compressed_records(self):
        for kind, size in (81, 1), (81, 37), (81, 60000), (83, 37):
            recording = self.sample()
            recording.compress(size, kind)
            self.assertEqual(self.ran(recording), [3, 5])
            self.assertEqual(self.findings(), {})

    def test_simpleperf_with_compressed_trace_and_maps_as_a_feature(self):
        recording, trace = self.process(), SYNC + visit(BASE, 7)
        recording.initial_maps = record(81, zstd(recording.records.pop()))
        recording.records.append(struct.pack("<IHH", 32769, 1, 8) + b"\xff" * 65536)
        recording.aux(0, len(trace), RAW)
        recording.compress(1000)
        recording.chunk(0, zstd(trace))
        self.assertEqual(self.ran(recording), [3])

    def test_a_file_that_perf_did_not_finish(self):
        data = self.sample().file()
        self.assertEqual(self.ran(data[:48] + bytes(8) + data[56:]), [3, 5])
        self.assertIn("unfinished", self.findings()["truncated"])

    def test_no_damage_crashes_it(self):
        chance = random.Random(1)
        recording = self.sample(cpus=2, config=CONTEXT_ID | TIMESTAMPS, clock=NANOSECONDS)
        recording.fork(8, 8, 7)
        recording.hardware_id(1, 0x12, 5)
        recording.list_build_id("/a", ID)
        for turn in range(60):
            if turn == 40:
                recording.compress(100)
            data = bytearray(chance.choice((recording.file, recording.pipe))())
            for _ in range(3):
                at = chance.randrange(2, len(data) // 4) * 4
                data[at:at + 4] = chance.choice((bytes(4), b"\xff" * 4, chance.randbytes(4)))
            result = corewalk("decode", self.write("damaged", data), status=None)
            self.assertIn(result.returncode, (0, 1))
            self.assertNotRegex(result.stderr, "Sanitizer|runtime error")

    def test_other_recordings_say_what_they_hold(self):
        samples = Recording(trace_type=0)
        samples.records += [record(9, bytes(32))] * 3
        for data, words in ((samples.file(), "3 samples"),
                            (Recording(trace_type=4).file(), "Arm SPE"),
                            (Recording(trace_type=1).pipe(), "Intel PT"),
                            (Recording(version=3).file(), "version 3"),
                            (b"2ELIFREP" + bytes(200), "big-endian")):
            self.assertIn(words, corewalk("info", self.write("other", data), status=1).stderr)


class TraceIDs(RecordingCase):
    def cpus(self, announcements, buffers):
        recording = self.process(cpus=3, version=2)
        for cpu, ids in buffers:
            data = b"".join(frames(each, SYNC + visit(BASE, 7)) for each in ids)
            recording.trace(data, flags=0, cpu=cpu)
        for announcement in announcements * 2:
            recording.hardware_id(*announcement)
        return self.ran(recording, fields=("cpu",))

    def test_global_ids_replace_the_metadata_and_share_a_buffer(self):
        self.assertEqual(self.cpus([(0, 0x12), (2, 0x10)], [(0, [0x10, 0x12])]), [2, 0])

    def test_ids_are_unique_only_within_a_sink(self):
        self.assertEqual(self.cpus([(0, 1, 77), (1, 1, 88), (2, 2, 77)],
                                   [(1, [1]), (2, [1, 2]), (0, [2])]), [1, 0, 2, 2])


class Fragments(RecordingCase):
    def test_each_fragment_starts_from_a_reset(self):
        recording = self.process()
        recording.trace(visit(BASE, 7))
        recording.trace(frames(0x10, visit(BASE, 7)), flags=0)
        self.assertEqual(self.ran(recording), [3, "no-sync"])

    def test_losses_are_gaps_where_they_happened(self):
        for flag in TRUNCATED, COLLISION:
            recording = self.process()
            recording.trace(visit(BASE, 7), RAW | flag)
            recording.trace(visit(BASE, 7))
            recording.aux(recording.heads[0], 64, RAW)
            self.assertEqual(self.ran(recording), [3, "seam", 3, "seam"])
            self.assertLessEqual({"aux-full", "aux-missing"}, set(self.findings()))

    def test_a_sink_that_wraps_loses_its_oldest_trace_once(self):
        for barrier in b"", BARRIER:
            recording = self.process()
            recording.trace(frames(0x10, SYNC + visit(BASE + 4, 7)), flags=0)
            recording.trace(barrier + frames(0x10, b"\xf7" * 20 + SYNC + visit(BASE, 7)), TRUNCATED)
            recording.trace(frames(0x10, SYNC + visit(BASE + 8, 7)), flags=0)
            recording.trace(b"", TRUNCATED)
            self.assertEqual(self.ran(recording), [2, "seam", 3, 1, "seam"])
            self.assertEqual(set(self.findings()), {"aux-full", "seam"})

    def test_a_fragment_may_span_chunks_and_follow_them(self):
        recording, trace = self.process(), SYNC + visit(BASE, 7) * 2
        recording.chunk(0, trace[:21])
        recording.chunk(21, trace[21:])
        recording.aux(0, len(trace), RAW)
        self.assertEqual(self.ran(recording), [3, 3])

    def test_trace_with_no_aux_records_is_still_read(self):
        recording = self.process()
        recording.chunk(0, frames(0x10, SYNC + visit(BASE, 7)))
        self.assertEqual(self.ran(recording), [3])

    def test_snapshots_overlap_and_lack_what_was_overwritten(self):
        recording = self.process()
        pieces = [frames(0x10, SYNC + visit(BASE + 4 * i, 7)) for i in range(3)]
        ring, size = b"".join(pieces), len(pieces[0])
        recording.aux(2 * size, 2 * size, OVERWRITE)
        recording.chunk(size, ring[size:2 * size])
        recording.aux(3 * size, size, OVERWRITE)
        recording.chunk(size + 16, ring[size + 16:])
        self.assertEqual(self.ran(recording), ["seam", 2, 1])
        self.assertNotIn("aux-missing", self.findings())


class Processes(RecordingCase):
    WHO = "pid", "tid", "thread", "instructions"

    def test_fork_exec_exit_and_an_id_used_again(self):
        recording = self.process()
        recording.fork(7, 8, 7)
        recording.fork(9, 9, 7)
        recording.trace(visit(BASE, 8) + visit(BASE, 9))
        recording.start(9)
        recording.trace(b"")
        recording.name(9, "nine", is_exec=True)
        recording.mmap(9, BASE, self.binary(5))
        recording.name(7, "eight", tid=8)
        recording.start(9)
        recording.trace(visit(BASE, 9) + visit(BASE, 8) + visit(BASE, 7))
        recording.exit(9)
        recording.fork(9, 9, 7)
        recording.start(9)
        recording.trace(visit(BASE, 9) + visit(BASE, 55))
        self.assertEqual(self.ran(recording, fields=self.WHO), [
            (7, 8, "seven", 3), (9, 9, "seven", 3),
            (9, 9, "nine", 5), (7, 8, "eight", 3), (7, 7, "seven", 3),
            (9, 9, "seven", 3), "no-image"])
        self.assertNotIn("code-replaced", self.findings())

    def test_records_count_by_time_and_not_by_their_place_in_the_file(self):
        recording = self.process()
        recording.time = 5000
        recording.mmap(7, BASE, self.binary(5))
        recording.trace(visit(BASE, 7), cpu=0)
        recording.time = 1000
        recording.trace(visit(BASE, 7), cpu=0)
        self.assertEqual(self.ran(recording), [3, 5])

    def replaced_library(self, **options):
        recording = self.process(**options)
        recording.fork(7, 8, 7)
        recording.start(7, 8)
        recording.time = 2000
        recording.mmap(7, BASE, self.binary(5))
        recording.time = 4000
        return recording

    def test_timestamps_tell_when_a_library_took_the_place_of_another(self):
        for shift, multiplier, zero in NANOSECONDS, (10, 10240, 500):
            recording = self.replaced_library(config=CONTEXT_ID | TIMESTAMPS,
                                              clock=(shift, multiplier, zero))
            times = 1990, 2000, 3000
            recording.trace(visit(BASE, 8) + b"".join(
                timestamp((time - zero << shift) // multiplier) + visit(BASE, 8)[7:]
                for time in times))
            self.assertEqual(self.ran(recording), [3, 3, 5, 5])
            self.assertEqual([int(event["value"], 16) for event in self.decode(recording)
                              if event["type"] == "timestamp"], list(times))

    def test_without_timestamps_that_is_a_finding(self):
        recording = self.replaced_library()
        recording.trace(visit(BASE, 8))
        self.assertEqual(self.ran(recording), [5])
        self.assertIn("length5 took the place of", self.findings()["code-replaced"])

    def test_code_from_before_an_exec_in_the_same_fragment(self):
        recording = self.process()
        recording.start(7)
        recording.name(7, "new", is_exec=True)
        recording.mmap(7, OTHER, self.binary(5))
        recording.mmap(7, BASE, self.binary(4), protection=1)
        recording.trace(visit(BASE, 7) + visit(OTHER, 7))
        self.assertEqual(self.ran(recording), [3, 5])
        self.assertEqual(self.findings(), {})

    def programs_in_one_fragment(self, addresses):
        recording = self.process()
        recording.start(7)
        for length, address in enumerate(addresses, 4):
            recording.name(7, "next", is_exec=True)
            recording.mmap(7, address, self.binary(length))
        recording.mmap(7, 0x1000, "//anon")
        recording.mmap(7, 0x1000, self.binary(2))
        recording.trace(b"".join(visit(address, 7) for address in (BASE, *addresses)))
        return self.ran(recording)

    def test_several_execs_in_one_fragment(self):
        self.assertEqual(self.programs_in_one_fragment([OTHER + (i << 20) for i in range(5)]),
                         [3, 4, 5, 6, 7, 8])
        self.assertEqual(self.findings(), {})
        self.programs_in_one_fragment([OTHER, OTHER + 0x10000, BASE])
        self.assertRegex(self.findings()["code-replaced"], "length6 took the place of .*length3")

    def test_each_fragment_sees_the_latest_mapping_of_its_process(self):
        """Against a model that keeps, for each process, the length of code in each page."""
        page, nops = 0x1000, program(0x400)[CODE_OFFSET:-4]
        files = {length: self.write(f"pages{length}", (program(length)[CODE_OFFSET:] + nops)[:page] * 6)
                 for length in range(2, 7)}
        for seed in range(5):
            chance, recording = random.Random(seed), Recording()
            memories, expected = {7: {}}, []
            for _ in range(400):
                pid, action = chance.choice(list(memories)), chance.random()
                memory = memories[pid]
                if action < 0.04:
                    memories[7 + len(memories)] = dict(memory)
                    recording.fork(6 + len(memories), 6 + len(memories), pid)
                elif action < 0.06:
                    memory.clear()
                    recording.name(pid, "new", is_exec=True)
                elif action < 0.6 or not memory:
                    first, count, length = (chance.randint(1, most) + 1 for most in (40, 4, 5))
                    memory.update(dict.fromkeys(range(first, first + count), length))
                    recording.mmap(pid, BASE + first * page, files[length], offset=0,
                                   size=count * page)
                else:
                    recording.trace(b"".join(visit(BASE + each * page, pid) for each in memory))
                    expected += memory.values()
            self.assertEqual(self.ran(recording), expected)

    def test_code_from_perf_inject_has_a_mode_for_its_protection(self):
        for mode in 0o100644, 0o100640, 0o100600:
            recording = self.process()
            recording.mmap(7, OTHER, self.binary(5), protection=mode)
            recording.trace(visit(OTHER, 7))
            self.assertEqual(self.ran(recording), [5])

    def test_the_record_names_the_thread_when_the_trace_does_not(self):
        for config, tid in (0, None), (CONTEXT_ID, 0):
            recording = self.process(config=config)
            recording.trace(visit(BASE, tid), tid=7)
            self.assertEqual(self.ran(recording, fields=self.WHO), [(7, 7, "seven", 3)])

    def test_a_32_bit_kernel_keeps_the_thread_above_the_address_space_id(self):
        recording = self.process()
        recording.trace(b"\x04\x81\xa0" + struct.pack("<I", 7 << 8 | 0x2a))
        self.assertEqual([event["tid"] for event in self.decode(recording)
                          if event["type"] == "context"], [7])

    def test_a_shared_sink_is_merged_by_time_and_counted_once(self):
        recording = self.process(cpus=3, config=CONTEXT_ID | TIMESTAMPS)

        def part(cpu, *times):
            return frames(0x10 + 2 * cpu,
                          SYNC + b"".join(visit(BASE, 7) + timestamp(time) for time in times))

        recording.trace(part(0, 10, 40) + part(1, 20, 30) + frames(0x33, b"x"), flags=0, cpu=1)
        recording.trace(part(2, 25, 60) + part(0, 50), flags=TRUNCATED, cpu=2)
        self.assertEqual(self.ran(recording, fields=("cpu",)), [0, 1, "seam", 2, 1, 0, 0, 2])
        self.assertEqual(self.ran(recording, "--id", 0x12, "--id", 0x14, fields=("cpu",)),
                         [1, "seam", 2, 1, 2])
        self.assertIn(self.findings()["id-unknown"], corewalk("decode", self.path).stderr)


class Kernel(RecordingCase):
    def kernel(self, symbol="_text", offset=KERNEL, **options):
        recording = self.process(**options)
        recording.kernel_mmap(KERNEL, 1 << 30, f"[kernel.kallsyms]{symbol}", offset)
        recording.kernel_mmap(KERNEL + 0x100000, 0x1000, "/lib/modules/fat.ko")
        return recording

    def test_kcore_holds_the_kernel_and_its_modules(self):
        recording = self.kernel()
        recording.trace(visit(KERNEL, 7, 1) + visit(BASE, 7) + visit(KERNEL + 0x100000, 55, 1))
        self.assertEqual(self.ran(recording), ["no-image", 3, "no-image"])
        messages = " ".join(each["message"] for each in info(self.path)["findings"])
        self.assertRegex(messages, r"\[kernel.kallsyms\] was not found")
        self.assertRegex(messages, r"fat.ko was not found")

        self.write("kept/data", recording.file())
        self.write("kept/kcore_dir/kcore", program(0x40004, address=KERNEL, kind=4))
        self.write("kept/kcore_dir/kallsyms", f"{KERNEL:x} T schedule\n{KERNEL + 8:x} d data\n"
                   f"{KERNEL + 0x100000:x} t fat_read\t[fat]\n".encode())
        self.assertEqual([(event["tid"], event.get("function"), event["instructions"])
                          for event in events(self.scratch / "kept") if event["type"] == "range"],
                         [(7, "schedule", 0x40004), (7, None, 3), (55, "fat_read", 4)])

    def test_the_cached_kcore_of_the_same_boot(self):
        recording = self.kernel()
        recording.list_build_id("[kernel.kallsyms]", ID)
        stext = KERNEL + 0x10000
        recording.trace(visit(stext, 7, 1))
        for date, (length, address) in enumerate(((4, stext), (6, stext), (8, stext + 0x200000),
                                                  (0x90000, stext - 0x200000))):
            self.write(f"cache/[kernel.kcore]/{ID.hex()}/{date}/kcore",
                       program(length, address=address, kind=4))
        self.assertEqual(self.ran(recording, "--buildid-dir", self.scratch / "cache"), [6])

    def test_the_kernel_may_be_listed_under_the_path_of_its_vmlinux(self):
        path = self.scratch / "build/kernel.elf"
        recording = self.kernel(symbol="")
        for name, build_id in (path, ID), ("/lib/fat.ko.xz", WRONG_ID), ("[nfs]", WRONG_ID):
            recording.list_build_id(name, build_id, in_kernel=True)
        recording.trace(visit(KERNEL, 7, 1))
        wrong = "--image", self.write("vmlinux", program(4, WRONG_ID, KERNEL, kind=2))
        self.assertEqual(self.ran(recording, *wrong), ["no-image"])
        self.assertIn(ID.hex(), self.findings(*wrong)["wrong-build-id"])
        self.write(path, program(6, ID, KERNEL, kind=2))
        self.assertEqual(self.ran(recording), [6])
        self.assertEqual(self.ran(recording, "--image", path.rename(self.scratch / "moved")), [6])

    def test_simpleperf_says_in_a_feature_that_it_traced_the_idle_task(self):
        kcore = self.write("kcore", program(6, address=KERNEL, kind=4))
        for value, tid in (b"true", 0), (b"false", 7):
            recording = self.kernel()
            recording.meta_info = b"clockid\0perf\0system_wide_collection\0" + value + b"\0"
            recording.trace(visit(KERNEL, 0, 1) + visit(KERNEL, 7, 1), tid=7)
            self.assertEqual(self.ran(recording, "--image", kcore, fields=("tid",)), [tid, 7])

    @needs_generator
    def test_vmlinux_is_moved_to_where_it_ran(self):
        source = self.write("k.s", b".globl _text\nnop\n_text: nop\nwork: nop\nbr x0\n")
        vmlinux = self.scratch / "vmlinux-6.1"
        run("aarch64-linux-gnu-gcc", "-nostdlib", "-static", "-Wl,-e,_text", "-o", vmlinux, source)
        for offset in KERNEL, 0:  # as perf has it, and as simpleperf has
            recording = self.kernel(offset=offset)
            recording.trace(visit(KERNEL + 4, 7, 1))
            self.assertEqual(self.ran(recording, "--image", vmlinux,
                                      fields=("function", "instructions")), [("work", 2)])

    def test_a_guest_is_not_taken_for_the_host(self):
        recording = self.kernel(config=VMID)
        recording.trace(visit(KERNEL, level=2, vmid=7) + visit(KERNEL, level=1, vmid=7)
                        + visit(BASE, vmid=7))
        kcore = self.write("kcore", program(6, address=KERNEL, kind=4))
        self.assertEqual(self.ran(recording, "--image", kcore), [6, "no-image", 3])


class Binaries(RecordingCase):
    def sample(self, path="/opt/app/tool", build_id=ID, listed=False):
        recording = self.process()
        recording.mmap(7, OTHER, path, b"" if listed else build_id)
        if listed:
            recording.list_build_id(path, build_id)
        recording.trace(visit(BASE, 7) + visit(OTHER, 7))
        self.write(f"root/{self.binary(3)}", program(3))
        return recording

    def test_each_place_that_is_searched(self):
        entry = f".build-id/{ID.hex()[:2]}/{ID.hex()[2:]}"
        for place, *options in (("root/opt/app/tool", "--symfs", "root"),
                                ("root/tool", "--symfs", "root"),
                                (f"root/.debug/{entry}/elf", "--symfs", "root"),
                                (f"cache/{entry}", "--buildid-dir", "cache"),
                                ("renamed", "--image", "renamed")):
            for listed in False, True:
                with self.subTest(place, listed=listed):
                    path = self.write(place, program(5, ID))
                    self.assertEqual(self.ran(self.sample(listed=listed), options[0],
                                              self.scratch / options[1]), [3, 5])
                    path.unlink()

    def test_the_cache_in_the_home_directory_has_the_vdso(self):
        self.decode(self.sample("[vdso]", ID[:16], listed=True))
        self.write(f".debug/.build-id/01/{ID[1:16].hex()}/vdso", program(5, ID[:16]))
        decoded = events(self.path, env={**os.environ, "HOME": str(self.scratch)})
        self.assertEqual([event["module"] for event in decoded if event.get("instructions") == 5],
                         ["[vdso]"])

    def test_a_vdso_with_no_build_id_gets_advice_that_works(self):
        self.assertEqual(self.ran(self.sample("[vdso]", b"")), [3, "no-image"])
        self.assertIn("vdso.so", info(self.path)["findings"][0]["advice"])
        vdso = self.write("vdso.so", program(5))
        self.assertEqual(self.ran(self.sample("[vdso]", b""), "--image", vdso), [3, 5])

    def test_the_vdso_of_the_running_kernel_is_tried_only_if_that_kernel_recorded(self):
        notes = Path("/sys/kernel/notes")
        found = notes.exists() and re.search(rb"(?s)\x14\0{3}\x03\0{3}GNU\0(.{20})", notes.read_bytes())
        if not found or EMULATOR:
            self.skipTest("the running kernel shows no build ID, or the command is emulated")
        for build_id in found[1], ID:
            recording = self.sample("[vdso]", b"")
            recording.list_build_id("[kernel.kallsyms]", build_id, in_kernel=True)
            self.decode(recording)
            # On a host that is not Arm it is then refused, and the finding says so.
            self.assertEqual("[vdso] was not found" in self.findings().get("no-image", ""),
                             build_id == ID)

    def test_a_32_bit_process_does_not_get_the_64_bit_vdso(self):
        recording = self.process()
        recording.mmap(7, 0xf7001000, "[vdso]")
        recording.trace(visit(0xf7001000, 7))
        self.assertEqual(self.ran(recording, "--image", self.write("vdso.so", program(5))),
                         ["no-image"])

    def test_a_file_that_cannot_be_opened_is_not_called_absent(self):
        (self.scratch / "loop").symlink_to("loop")
        causes = {self.scratch / "loop": "symbolic links"}
        if os.geteuid():
            causes[self.binary(5)] = "Permission denied"
            self.binary(5).chmod(0)
        for path, cause in causes.items():
            self.assertEqual(self.ran(self.sample(path, b"")), [3, "no-image"])
            self.assertRegex(self.findings()["no-image"], f"could not be opened .*{cause}")

    def test_an_image_is_matched_by_name_without_a_build_id(self):
        tool, other = self.write("elsewhere/tool", program(5)), self.binary(9)
        options = "--image", other, "--image", tool
        self.assertEqual(self.ran(self.sample(build_id=b""), *options), [3, 5])
        self.assertIn("length9", self.findings(*options)["image-unused"])

    def test_an_image_with_an_address_is_in_every_process(self):
        self.assertEqual(self.ran(self.sample(), "--image", f"{self.binary(9)}@{OTHER:#x}"), [3, 9])

    def test_the_wrong_build_is_refused(self):
        for build_id in WRONG_ID, ID[:16], b"":
            tool = self.write("tool", program(5, build_id))
            for recording, options in (self.sample(tool), ()), (self.sample(), ("--image", tool)):
                self.assertEqual(self.ran(recording, *options), [3, "no-image"])
                self.assertIn(ID.hex(), self.findings(*options)["wrong-build-id"])

    def test_a_missing_binary_is_named_with_its_share(self):
        self.assertEqual(self.ran(self.sample()), [3, "no-image"])
        self.assertRegex(self.findings()["no-image"], r"^/opt/app/tool .* \(\d+% of the trace\)")

    def test_files_that_cannot_be_code(self):
        os.mkfifo(self.scratch / "fifo")
        for path in (self.write("host", program(5, machine=62)), self.scratch / "fifo",
                     self.scratch, self.write("empty", b""), "//anon", "/dev/zero"):
            self.assertEqual(self.ran(self.sample(path, b"")), [3, "no-image"])
            self.assertEqual(finding_codes(info(self.path)), {"no-image"})

    def test_a_library_within_an_archive(self):
        recording = self.process()
        recording.mmap(7, OTHER, self.write("app.apk", bytes(0x4000) + program(5)),
                       offset=0x4000 + CODE_OFFSET)
        recording.trace(visit(OTHER, 7))
        self.assertEqual(self.ran(recording), [5])
