"""What info, packets and decode print."""
import json
import os
import random
import re
import shutil
import struct

from generator import PROGRAMS, generate, needs_generator, recorded
from support import CORPUS, Case, corewalk, events, info, needs_shared, run
from tiny import ONE_LOOP, START, TinyCase


def ranges(*arguments):
    return [event for event in events(*arguments) if event["type"] == "range"]


class Formats(TinyCase):
    def test_json_range(self):
        line = corewalk("decode", *self.input, "--format", "json").stdout.splitlines()[-1]
        self.assertEqual(line, '{"type":"range","source":16,"start":"0x1000","end":"0x100c",'
                               '"instructions":3,"isa":"a64","taken":true,"waypoint":"branch"}')

    def test_text(self):
        self.trace.write_bytes(START + ONE_LOOP + bytes.fromhex("061d 9a01080000 9a00280000 f7"))
        self.assertEqual(corewalk("decode", *self.input, "--asm").stdout.splitlines(), [
            "id 16   -- trace-on enabled",
            "id 16   -- context el=1 non-secure a64",
            "id 16               1000..100c                3  branch            (code.bin)",
            "                      1000  d503201f   nop",
            "                      1004  02345678   .inst   0x02345678",
            "                      1008  17fffffe   b       #0x1000",
            "id 16               1000..1004                1                    (code.bin)",
            "                      1000  d503201f   nop",
            "id 16   -- exception IRQ number=14 return=0x1004 (code.bin)",
            "id 16   !!!!!!!! gap no-image address=0x5000 offset=0x23: "
            "there is no code at this address",
        ])

    def test_a_failed_condition_is_told_where_a_range_begins_inside_an_it_block(self):
        self.code.write_bytes(bytes.fromhex("1cbf 0121 0122 00bf"))  # itt ne; movne; movne; nop
        # A-sync, I-sync at 0x1000 in Thumb state, and the atoms E N, N and E.
        self.trace.write_bytes(bytes.fromhex("000000000080 08 21 01100000 86 c0 84"))
        arguments = [self.trace, "--framing", "bare", "--protocol", "etm3", "--core", "Cortex-A7",
                     "--image", f"{self.code}@0x1000"]
        lines = [line for line in corewalk("decode", *arguments).stdout.splitlines() if ".." in line]
        self.assertEqual([event["taken"] for event in ranges(*arguments)], [False, False, True])
        self.assertEqual(["condition failed" in line for line in lines], [True, True, False])

    def test_info(self):
        self.trace.write_bytes(b"junk" + START + ONE_LOOP * 400)
        summary = info(*self.input)
        source, = summary["sources"]
        self.assertEqual((summary["instructions"], source["id"], source["protocol"]),
                         (1200, 16, "etm4"))
        self.assertEqual((source["packets"], source["bytes"], source["decoded_bytes"]),
                         (405, 426, 422))
        self.assertEqual([(loss["reason"], loss["bytes"]) for loss in source["losses"]],
                         [("no-sync", 4)])
        text = corewalk("info", *self.input).stdout
        self.assertRegex(text, r"decoded +422 bytes +99.1% +405 packets, 1,200 instructions")
        self.assertRegex(text, r"no-sync +4 bytes +0.9% +1 gap at offset 0x0")

    def test_packets_account_for_every_byte(self):
        lines = corewalk("packets", *self.input, "--format", "json").stdout.splitlines()
        packets = [json.loads(line) for line in lines]
        self.assertEqual("".join(packet["bytes"] for packet in packets),
                         self.trace.read_bytes().hex())
        self.assertEqual([packet["offset"] for packet in packets[-3:]], ["0x16", "0x17", "0x18"])
        self.assertEqual(packets[-1]["fields"]["atoms"], "E")
        self.assertRegex(corewalk("packets", *self.input).stdout,
                         r"\n00000018  id 16 +f7 +atom .*atoms=E\n$")

    def test_more_ranges_than_the_cache_holds(self):
        count = 70_000
        self.code.write_bytes(struct.pack("<I", 0x14000001) * count)  # b .+4
        self.trace.write_bytes((START + ONE_LOOP * count) * 2)
        starts = re.findall(r"(\w+)\.\.", corewalk("decode", *self.input).stdout)
        self.assertTrue(starts == [f"{0x1000 + 4 * i:x}" for i in range(count)] * 2)


class RawBytes(TinyCase):
    def raw(self, *arguments, **options):
        return corewalk("packets", *arguments, "--format", "raw", text=False, **options)

    def test_any_id_comes_out_whole(self):
        """Each frame has an ID and fourteen bytes, whose even ones lend it their lowest bits."""
        chance = random.Random(1)
        streams, frames = {16: b"", 17: b"", 0x6F: b""}, b""
        for _ in range(6000):
            key, data = chance.choice(list(streams)), chance.randbytes(14)
            streams[key] += data
            lowest = sum((data[2 * i - 1] & 1) << i for i in range(1, 8))
            frames += bytes([2 * key + 1, *(byte & ~(i % 2) for i, byte in enumerate(data)),
                             lowest])
        self.trace.write_bytes(frames)
        dump = [self.trace]
        for key, data in streams.items():
            self.assertTrue(self.raw(*dump, "--id", key).stdout == data)
        absent = self.raw(*dump, "--id", 2, status=1)
        self.assertIn(b"holds ID 16, 17, 111", absent.stderr)

    def test_a_guess_at_the_framing_is_told(self):
        self.trace.write_bytes(START + ONE_LOOP * 100)
        result = self.raw(self.trace, "--id", 16)
        self.assertEqual(result.stdout, self.trace.read_bytes())
        self.assertIn(b"inferred --framing bare", result.stderr)

    @needs_shared
    def test_a_real_buffer(self):
        snapshot = CORPUS / "opencsd/TC2"
        for source in info(snapshot)["sources"]:
            if source["bytes"]:
                self.assertEqual(len(self.raw(snapshot, "--id", source["id"]).stdout),
                                 source["bytes"])


HOSTILE_NAMES = [b'a"b\\c', b"\x1b[2Jx\x07", b"two\nlines\r", b"caf\xc3\xa9\xf0\x9f\x98\x80",
                 b"\xff\xc3(\xe2\x82", b"\xc2\x9b\xe2\x80\xae\x7f", b"\xed\xa0\x80\xc0\xaf",
                 b"<script>%n%s"]


class EscapingCase(Case):
    def assert_stays_text(self, name, arguments, find_name):
        shown = corewalk(*arguments, text=False).stdout.decode()
        self.assertTrue(shown.replace("\n", "").isprintable())
        self.assertIn(name, re.sub(rb"\\x(..)", lambda match: bytes.fromhex(match[1].decode()),
                                   shown.encode()))
        line = corewalk(*arguments, "--format", "json", text=False).stdout.decode().splitlines()[-1]
        self.assertNotIn("<", line)
        self.assertIn(name.decode(errors="ignore"),
                      find_name(json.loads(line)).replace("\ufffd", ""))


class Paths(TinyCase, EscapingCase):
    def test_paths_stay_text(self):
        for name in HOSTILE_NAMES:
            path = self.scratch / os.fsdecode(name)
            message = corewalk("info", path, status=1, text=False).stderr.decode()
            self.assertTrue(message[:-1].isprintable(), message)
            shutil.copy(self.trace, path)
            self.assert_stays_text(name, ["info", path, *self.description],
                                   lambda summary: summary["buffers"][0]["name"])


@needs_generator
class Programs(EscapingCase):
    def snapshot(self, program, *options):
        generate("snapshot", "-o", self.scratch / program, *options, recorded(program))
        return self.scratch / program

    def test_symbols_stay_text(self):
        trace, program = self.snapshot("demo-a64") / "trace.bin", self.scratch / "renamed"
        for name in HOSTILE_NAMES:
            run("aarch64-linux-gnu-objcopy", "--redefine-sym", "start=" + os.fsdecode(name),
                PROGRAMS / "demo-a64", program)
            self.assert_stays_text(name, ["decode", trace, "--image", program, "--filter",
                                          f"filter {self.entry(program):#x}/4"],
                                   lambda event: event["function"])

    @staticmethod
    def entry(program):
        return struct.unpack_from("<Q", program.read_bytes(), 24)[0]

    def test_instructions_and_lines_are_those_of_binutils(self):
        for program, tools in [("demo-a64", "aarch64-linux-gnu"),
                               ("demo-a32", "arm-linux-gnueabihf"),
                               ("demo-t32", "arm-linux-gnueabihf")]:
            dump = run(f"{tools}-objdump", "-d", PROGRAMS / program).stdout
            opcodes = {f"0x{address}": opcode.replace(" ", "")
                       for address, opcode in re.findall(r"^ *(\w+):\t([\w ]+)\t", dump, re.M)}
            places = run(f"{tools}-addr2line", "-e", PROGRAMS / program, *opcodes).stdout
            lines = dict(zip(opcodes, re.findall(r":(\d+|\?)", places)))
            found = ranges(self.snapshot(program), "--image", PROGRAMS / program, "--asm",
                           "--source")
            self.assertTrue(found)
            for event in found:
                self.assertEqual(len(event["asm"]), event["instructions"])
                changes, line = {each["address"]: each["line"] for each in event["lines"]}, None
                for instruction in event["asm"]:
                    line = changes.get(instruction["address"], line)
                    self.assertEqual(instruction["opcode"], opcodes[instruction["address"]])
                    self.assertEqual(str(line), lines[instruction["address"]])
                    self.assertNotIn(".inst", instruction["text"])

    def test_an_it_block_does_not_reach_into_the_next_range(self):
        """Interrupts cut IT blocks short; a range's text must not depend on the one before."""
        snapshot = self.snapshot("sort-t32", "--switch-interval", 7, "--limit", 20_000)
        cut_short = 0
        found = ranges(snapshot, "--asm")
        for before, event in zip(found, found[1:]):
            if re.match(r"it[te]* ", before["asm"][-1]["text"]) and cut_short < 3:
                cut_short += 1
                size = int(event["end"], 16) - int(event["start"], 16)
                alone = ranges(snapshot, "--asm", "--filter", f"filter {event['start']}/{size}")
                self.assertIn(event["asm"], [each["asm"] for each in alone])
        self.assertEqual(cut_short, 3)

    def test_source_shows_inlining_and_the_line_itself(self):
        text = corewalk("decode", self.snapshot("sort-a64", "--limit", 30_000), "--source",
                        "--image", PROGRAMS / "sort-a64").stdout
        self.assertRegex(text, r"workload.h:\d+ \(random_below, inlined at sort.c:\d+ in "
                               r"invent_records, inlined at sort.c:\d+\)  \w")

    def test_a_relocated_address_is_shown_as_nm_gives_it(self):
        program, recording = PROGRAMS / "library-pie-a64", self.scratch / "perf.data"
        generate("perf", "-o", recording, recorded(program.name))
        symbols = run("aarch64-linux-gnu-nm", program).stdout
        linked = int(re.search(r"(\w+) T main$", symbols, re.M)[1], 16)
        first = ranges(recording, "--filter", "filter main")[0]
        self.assertNotEqual(int(first["start"], 16), linked)
        self.assertEqual([first[key]
                          for key in ("function", "module", "module_address", "cpu", "tid")],
                         ["main", str(program.resolve()), hex(linked), 0, 1000])
        self.assertRegex(corewalk("decode", recording, "--filter", "filter main").stdout,
                         rf"cpu 0 .* 1000/1000 +{first['start'][2:]}\.\..* main "
                         rf"\(library-pie-a64 {linked:#x}\)\n")
