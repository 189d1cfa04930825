"""simpleperf's branch lists, and the places where Android keeps its binaries."""
import json
import os
import random
import struct
import unittest
import zipfile
from pathlib import Path

from generator import PROGRAMS, generate, needs_generator, recorded
from recordings import CODE_OFFSET, Recording, program, visit, zstd
from support import corewalk, run
from test_perf_records import BASE, ID, KERNEL, WRONG_ID, RecordingCase

MAGIC = b"simpleperf:EtmBranchList"
TESTDATA = Path(os.environ.get("COREWALK_ETM_TEST_LOOP", "/absent/file")).parent
needs_testdata = unittest.skipUnless((TESTDATA / "old_branch_list.data").exists(),
                                     "COREWALK_ETM_TEST_LOOP is not in simpleperf's test data")


def varint(value):
    return bytes([value]) if value < 0x80 else bytes([value & 0x7f | 0x80]) + varint(value >> 7)


def field(number, value):
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    return varint(number << 3 | 2) + varint(len(value)) + value


def fields(data):
    """Maps each number in a protobuf message to its values."""
    found, stream = {}, iter(data)

    def rest_of(byte):
        return byte if byte < 0x80 else byte & 0x7f | rest_of(next(stream)) << 7
    for byte in stream:
        tag = rest_of(byte)
        value = rest_of(next(stream))
        found.setdefault(tag >> 3, []).append(
            bytes(next(stream) for _ in range(value)) if tag & 7 == 2 else value)
    return found


def binary(path, runs, build_id=b"", kind=0, text_address=None):
    """`runs` maps (address, atoms such as "EN") to a count."""
    body = field(1, str(path).encode()) + field(2, build_id.hex().encode()) + field(4, kind)
    for (address, atoms), count in runs.items():
        bits = sum(1 << i for i, atom in enumerate(atoms) if atom == "E")
        body += field(3, field(1, address) + field(2, field(
            1, bits.to_bytes((len(atoms) + 7) // 8, "little")) + field(2, len(atoms)) + field(3, count)))
    return field(2, body + (b"" if text_address is None else field(5, field(1, text_address))))


def listed(data):
    """Maps (path, build ID, kind, text address) to runs, as `binary` takes them."""
    message, result = fields(data), {}
    assert message[1] == [MAGIC]
    for each in map(fields, message[2]):
        key = (each[1][0].decode(), each.get(2, [b""])[0].decode(), each.get(4, [0])[0],
               fields(each.get(5, [b""])[0]).get(1, [0])[0])
        result[key] = {
            (start.get(1, [0])[0], "".join("NE"[one[1][0][i // 8] >> i % 8 & 1] for i in range(one[2][0]))): one[3][0]
            for start in map(fields, each[3]) for one in map(fields, start[2])}
    return result


def newer_form(*messages, is_compressed=False):
    messages = map(zstd, messages) if is_compressed else messages
    return (MAGIC + struct.pack("<IB", 1, is_compressed)
            + b"".join(struct.pack("<I", len(message)) + message for message in messages))


def profile(*arguments, **options):
    return json.loads(corewalk("profile", *arguments, "--format", "json", **options).stdout)


class ListCase(RecordingCase):
    def make_list(self, *arguments, command="profile"):
        output = self.scratch / "made.data"
        self.said = corewalk(command, *arguments, "--format", "branch-list", "-o", output).stderr
        return output


class BranchLists(ListCase):
    def test_every_form_gives_the_same_counts(self):
        self.write("symbols/a/b/renamed.so", program(5, ID))
        parts = [binary("/system/lib64/libc.so", {(CODE_OFFSET + 4 * i, "E"): 10**i}, ID) for i in range(3)]
        older = field(1, MAGIC) + b"".join(parts)
        recording = self.process()
        recording.branch_list = newer_form(*parts)
        for data in (older, zstd(older), newer_form(*parts), newer_form(*parts, is_compressed=True),
                     recording.file()):
            for path in self.write("list", data), "-":
                found = profile(path, "--symfs", self.scratch / "symbols", input=data, text=False)
                self.assertEqual((found["instructions"], found["findings"]), (5 + 40 + 300, []))

    def test_a_run_that_does_not_fit_the_code_counts_for_nothing(self):
        path = self.write("list", newer_form(binary(self.binary(3), {
            (CODE_OFFSET, "E"): 1, (CODE_OFFSET, "N"): 10, (CODE_OFFSET, "EE"): 100}),
            binary("/absent", {(0, "E"): 1})))
        found = profile(path)
        self.assertEqual((found["instructions"], [each["code"] for each in found["findings"]]),
                         (3, ["no-image", "image-mismatch"]))

    def test_what_cannot_be_done_is_refused_with_the_reason(self):
        good = newer_form(binary(self.binary(3), {(CODE_OFFSET, "E"): 1}))
        for data, reason in [(good[:-1], "cut short"), (MAGIC + b"\2\0\0\0\0", "later version"),
                             (newer_form(field(3, field(1, b""))), "LBR"),
                             (good.replace(field(2, 1), field(2, 9)), "damaged")]:
            self.assertIn(reason, corewalk("profile", self.write("list", data), status=1).stderr)
        for command in ["decode"], ["calls"], ["profile", "--totals"], ["profile", "--pid", 1]:
            self.assertIn("no order", corewalk(*command, self.write("list", good), status=1).stderr)

    def test_merging_adds_up_and_needs_no_binaries(self):
        chance, expected, paths = random.Random(1), {}, []
        keys = [("/a", ID, 0, None), ("/a", WRONG_ID[:16] + bytes(4), 0, None), ("/b.ko", b"", 2, None),
                ("[kernel.kallsyms]", ID, 1, KERNEL), ("[kernel.kallsyms]", ID, 1, KERNEL + (2 << 20))]
        for number in range(8):
            parts = []
            for path, build_id, kind, text in chance.sample(keys, 3):
                runs = {(chance.randrange(4) * 4, "".join(chance.choices("EN", k=chance.choice([1, 2, 8, 9, 70])))):
                        chance.randrange(1, 1 << 40) for _ in range(30)}
                parts.append(binary(path, runs, build_id, kind, text))
                sums = expected.setdefault((path, build_id.hex(), kind, text or 0), {})
                for key, count in runs.items():
                    sums[key] = sums.get(key, 0) + count
            paths.append(self.write(f"list{number}", newer_form(*parts)))
        merged = self.make_list(*paths, command="merge").read_bytes()
        self.assertEqual(listed(merged), expected)
        self.assertEqual(self.make_list(*reversed(paths), command="merge").read_bytes(), merged)
        self.assertEqual([key[0] for key in listed(
            self.make_list(*paths, "--module", "b.ko", command="merge").read_bytes())], ["/b.ko"])

    @needs_generator
    def test_a_recording_and_its_list_give_one_profile(self):
        for name in "sort-a64", "interpret-t32":
            path = self.scratch / f"{name}.data"
            generate("perf", "-o", path, recorded(name))
            direct, through_list = (corewalk("profile", each, "--format", "autofdo").stdout.splitlines()
                                    for each in (path, self.make_list(path)))
            # A list has no place for the instructions between a branch and a system call.
            self.assertLess(len(set(direct) - set(through_list)), len(direct) / 25)
            self.assertEqual([line for line in direct if "->" in line],
                             [line for line in through_list if "->" in line])
            self.assertEqual({line for line in through_list if "-" in line} - set(direct), set())

    @needs_generator
    def test_the_kernel_is_listed_without_its_code_and_read_with_it(self):
        recording = Recording()
        recording.kernel_mmap(KERNEL, 1 << 20, "[kernel.kallsyms]_stext")
        recording.list_build_id("[kernel.kallsyms]", ID, in_kernel=True)
        recording.trace(visit(KERNEL + 4, 7, level=1) * 3)
        path = self.make_list(self.write("perf.data", recording.file()))
        self.assertEqual(listed(path.read_bytes()),
                         {("[kernel.kallsyms]", ID.hex(), 1, KERNEL): {(KERNEL + 4, "E"): 3}})

        source = self.write("out/deep/k.s", b"nop; start_kernel: nop; nop; ret\n")
        run("aarch64-linux-gnu-gcc", "-nostdlib", "-static", "-o", source.parent / "vmlinux", source,
            "-Wl,--build-id,-Ttext=0xffffffc008010000,-e,0")
        options = "--symfs", self.scratch / "out"
        self.assertEqual(profile(path, *options)["findings"][0]["code"], "wrong-build-id")
        found = profile(path, *options, "--allow-mismatched-build-id")
        self.assertEqual([(row["function"], row["instructions"]) for row in found["functions"]],
                         [("start_kernel", 9)])
        self.assertEqual([each["code"] for each in found["findings"]], ["build-id-ignored"])


class Exclusion(ListCase):
    def test_by_the_name_of_the_process_and_as_the_recorder(self):
        recording = Recording()
        for pid, name in (7, "/system/bin/adbd"), (8, "perf"), (9, "app"):
            recording.name(pid, name, is_exec=True)
            recording.mmap(pid, BASE, self.binary(pid))
        recording.fork(7, 70, 7)
        recording.name(7, "usb worker", tid=70)
        recording.fork(10, 10, 8)
        recording.name(10, "workload", is_exec=True)
        recording.mmap(10, BASE, self.binary(10))
        recording.trace(b"".join(visit(BASE, tid) for tid in (7, 70, 8, 9, 10)))
        for options, left in [(["--exclude-process-name", "adbd$"], [8, 9, 10]),
                              (["--exclude-process-name", "usb"], [7, 7, 8, 9, 10]),
                              (["--exclude-perf", "--exclude-process-name=^a"], [7, 7, 10])]:
            self.assertEqual(self.ran(recording, *options), left)
            self.assertEqual(profile(self.path, *options)["instructions"], sum(left))
            self.assertEqual(profile(self.make_list(self.path, *options))["instructions"], sum(left))
        recording.meta_info = b"recording_process\x009\0"
        self.assertEqual(self.ran(recording, "--exclude-perf"), [7, 7, 8, 10])
        self.assertIn("regular expression",
                      corewalk("profile", self.path, "--exclude-process-name", "(", status=2).stderr)


class Binaries(RecordingCase):
    def mapped(self, path, build_id=b"", offset=CODE_OFFSET):
        recording = Recording()
        recording.mmap(7, BASE, path, build_id, offset=offset)
        recording.trace(visit(BASE, 7))
        return recording

    def test_any_depth_by_build_id_and_by_a_name_that_is_not_ambiguous(self):
        self.write("root/system/lib64/libc.so", program(2, WRONG_ID))
        self.write("root/obj/x/y/z/other-name", program(3, ID))
        self.write("root/obj/x/libm.so", program(4))
        os.symlink("..", self.scratch / "root/obj/loop")
        os.mkfifo(self.scratch / "root/fifo")
        options = "--symfs", self.scratch / "root"
        self.assertEqual(self.ran(self.mapped("/system/lib64/libc.so", ID), *options), [3])
        self.assertEqual(self.ran(self.mapped("/system/lib64/libc.so", ID), *options,
                                  "--allow-mismatched-build-id"), [3])
        self.assertEqual(self.ran(self.mapped("/apex/libm.so"), *options), [4])
        self.write("root/obj/w/libm.so", program(5))
        self.assertEqual(self.ran(self.mapped("/apex/libm.so"), *options), ["no-image"])
        self.assertIn("to choose between", self.findings(*options)["no-image"])

    @needs_generator
    def test_the_copy_with_symbols_gives_the_names(self):
        path, original = self.scratch / "perf.data", PROGRAMS / "sort-a64"
        generate("perf", "-o", path, recorded("sort-a64"))
        stripped = self.write(f"root{original}", original.read_bytes())
        run("aarch64-linux-gnu-strip", stripped)
        self.write("root/symbols/bin/unstripped", original.read_bytes())
        rows = [[(row["function"], row.get("line"), row["instructions"])
                 for row in profile(path, "--lines", *options)["lines"]]
                for options in ([], ["--symfs", self.scratch / "root"])]
        self.assertEqual(*rows)

    def apk(self, name, compression=zipfile.ZIP_STORED):
        path = self.write(name, b"")
        with zipfile.ZipFile(path, "w", compression) as archive:
            archive.writestr("classes.dex", bytes(5000))
            archive.writestr("lib/arm64-v8a/libone.so", program(3, WRONG_ID))
            archive.writestr("lib/arm64-v8a/libtwo.so", program(4, ID))
        return path

    def test_a_library_that_simpleperf_names_within_an_apk(self):
        recording = self.mapped("/data/app/~~x/base.apk!/lib/arm64-v8a/libtwo.so", ID)
        for compression in zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED:
            apk = self.apk("build/outputs/app-release.apk", compression)
            for options in ["--image", apk], ["--symfs", self.scratch / "build"]:
                self.assertEqual(self.ran(recording, *options), [4])
                self.assertEqual(self.findings(*options), {})
        self.assertEqual(self.ran(recording, "--image", self.write("libtwo.so", program(4, ID))), [4])
        apk.write_bytes(apk.read_bytes()[:-30])
        self.assertEqual(self.ran(recording, "--image", apk), ["no-image"])

    def test_a_library_that_perf_gives_as_an_offset_in_an_apk(self):
        apk = self.apk("base.apk")
        for length, build_id in (3, WRONG_ID), (4, ID):
            offset = apk.read_bytes().index(program(length, build_id)) + CODE_OFFSET
            self.assertEqual(self.ran(self.mapped(apk, offset=offset)), [length])
        self.assertEqual(self.ran(self.mapped(apk, offset=100)), ["no-image"])


@needs_testdata
class Simpleperf(ListCase):
    def test_its_autofdo_text_comes_through_a_list(self):
        for recording, expected in ("perf_etm", "perf_inject"), ("perf_for_small_binary", "perf_inject_small"):
            path = self.make_list(TESTDATA / f"{recording}.data", "--symfs", TESTDATA)
            text = corewalk("profile", path, "--symfs", TESTDATA, "--format", "autofdo").stdout
            self.assertEqual(text.split("//")[:2], (TESTDATA / f"{expected}.data").read_text().split("//")[:2])

    def test_a_kernel_module_has_one_profile_with_and_without_a_list(self):
        options = "--symfs", TESTDATA, "--module", "rq_stats.ko"
        recording = TESTDATA / "perf_kernel.data"
        direct, through_list = (corewalk("profile", each, *options, "--format", "autofdo").stdout
                                for each in (recording, self.make_list(recording, *options)))
        self.assertIn("1140-1168:1\n", direct)
        self.assertEqual(direct, through_list)

    def test_its_own_list_is_written_back_unchanged(self):
        path = TESTDATA / "old_branch_list.data"
        self.assertEqual(listed(self.make_list(path, command="merge").read_bytes()), listed(path.read_bytes()))
