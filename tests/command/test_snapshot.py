"""Snapshot directories, as tools and people write them."""
import re
import unittest

from dumps import CODE, ROUNDS, loop, snapshot_files, swapped, write_files
from recordings import frames
from support import CASES, Case, corewalk, events, finding_codes, info, needs_shared

INSTRUCTIONS = 2 * ROUNDS


class Snapshot(Case):
    def setUp(self):
        super().setUp()
        self.files = snapshot_files()

    def edit(self, name, old, new):
        self.assertIn(old, self.files[name])
        self.files[name] = self.files[name].replace(old, new)

    def write(self):
        return write_files(self.scratch / "snapshot", self.files)

    def check(self, *options, instructions=INSTRUCTIONS, codes=()):
        summary = info(self.write(), *options, status=None)
        self.assertEqual((summary["instructions"], finding_codes(summary)), (instructions, set(codes)))
        return summary


class Spelling(Snapshot):
    def test_the_directory_or_its_head_file(self):
        self.check()
        self.assertEqual(info(self.write() / "snapshot.ini")["instructions"], INSTRUCTIONS)
        self.assertEqual(info("snapshot.ini", cwd=self.write())["instructions"], INSTRUCTIONS)

    def test_every_file_saved_another_way(self):
        ways = {
            "upper case": str.upper,
            "lower case": str.lower,
            "CRLF": lambda text: text.replace("\n", "\r\n"),
            "CR": lambda text: text.replace("\n", "\r"),
            "BOM": lambda text: "\ufeff" + text,
            "indented": lambda text: text.replace("\n", "\n  "),
            "spaced": lambda text: text.replace("=", " = ").replace("\n", " \n\n"),
            "quoted": lambda text: re.sub("=(.*)", r'="\1"', text),
            "commented": lambda text: "# note\n" + text.replace("\n", " ; note\n"),
            "hash comments": lambda text: text.replace("\n", " # note\n"),
            "keys repeated": lambda text: re.sub("(.*=.*\n)", r"\1\1", text),
            "all repeated": lambda text: text + text,
            "no last newline": str.rstrip,
            "long comment": lambda text: ";" + "x" * 500 + "\n" + text,
        }
        for way, change in ways.items():
            with self.subTest(way):
                self.files = {name: change(text) if name.endswith(".ini") else text
                              for name, text in snapshot_files().items()}
                self.check()

    def test_types_of_source(self):
        for name in "ETM4", "ETMv4", "ETM4.0", "etm4.5", "ETM-M7":
            with self.subTest(name):
                self.files = snapshot_files()
                self.edit("etm.ini", "ETM4", name)
                self.assertEqual(self.check()["sources"][0]["protocol"], "etm4")

    def test_names_of_cores(self):
        profiles = {"cortex-a53": "A", "Neoverse-N1": "A", "Cortex-X99": "A", "ARM-AA64": "A", "ARMv8-A": "A",
                    "Cortex-R52+": "R", "ARMv7-R": "R", "Cortex-M7": "M", "CortexM85": "M", "ARMv8.1-M": "M",
                    "cortex_m0+": "M", "ARMv8M": "M"}
        for name, profile in profiles.items():
            with self.subTest(name):
                self.files = snapshot_files()
                self.edit("cpu.ini", "Cortex-A53", name)
                self.assertEqual(info(self.write())["sources"][0]["core"], "Cortex-" + profile)

    def test_a_long_path_with_backslashes(self):
        self.edit("cpu.ini", "code.bin", ".\\" * 150 + "CODE.BIN")
        self.check()

    def test_a_source_named_by_its_location(self):
        self.edit("etm.ini", "[regs]", "location=address:0x1000\n[regs]")
        self.edit("trace.ini", "cpu_0=etm_0", "cpu_0=@address:0x1000")
        self.assertEqual(self.check()["sources"][0]["cpu"], 0)


class Memory(Snapshot):
    def test_offset_and_length(self):
        self.files["code.bin"] = bytes(8) + CODE
        self.edit("cpu.ini", "address", "offset=8\nlength=8\naddress")
        self.check()
        self.edit("cpu.ini", "length=8", "length=4")
        self.check(instructions=1, codes=["no-image"])

    def test_a_dump_is_seen_only_in_its_space(self):
        contexts = {"EL1S": 0x11, "EL1N": 0x30, "EL2": 0x32, "EL3": 0x13}
        seen_from = {"S": ["EL1S", "EL3"], "N": ["EL1N", "EL2"], "H": ["EL2"], "P": contexts,
                     **{state: [state] for state in contexts}}
        for space, states in seen_from.items():
            for state, context in contexts.items():
                with self.subTest(space=space, state=state):
                    self.files = {**snapshot_files(), "trace.bin": frames(0x10, loop(context=context))}
                    self.edit("cpu.ini", "address", f"space={space}\naddress")
                    self.assertEqual(info(self.write())["instructions"], INSTRUCTIONS * (state in states))

    def test_each_core_has_its_own_code(self):
        self.files["other.bin"] = CODE[:4] + CODE[:4] + b"\xc1\xff\xff\x54"
        self.files["cpu1.ini"] = self.files["cpu.ini"].replace("cpu_0", "cpu_1").replace("code.bin", "other.bin")
        self.files["etm1.ini"] = self.files["etm.ini"].replace("etm_0", "etm_1").replace("=0x10", "=0x12")
        self.files["trace.bin"] += frames(0x12, loop())
        self.edit("snapshot.ini", "[trace]", "device2=cpu1.ini\ndevice3=etm1.ini\n[trace]")
        self.edit("trace.ini", "etm_0=etb", "etm_0=etb\netm_1=etb")
        self.files["trace.ini"] += "cpu_1=etm_1\n"
        self.check(instructions=5 * ROUNDS)
        self.check("--id", "0x12", instructions=3 * ROUNDS)
        self.edit("trace.ini", "cpu_1=", "cpu1=")
        self.check(codes=["no-core", "no-image"])

    def test_a_missing_dump_is_a_finding_and_an_image_makes_up_for_it(self):
        (self.scratch / "code").write_bytes(self.files.pop("code.bin"))
        summary = self.check(instructions=0, codes=["file-missing", "no-image"])
        self.assertIn("cpu.ini:8", summary["findings"][0]["message"])
        self.check("--image", f"{self.scratch}/code@0x1000", codes=["file-missing"])


class Buffers(Snapshot):
    def test_a_buffer_in_several_files(self):
        trace = self.files.pop("trace.bin")
        self.files.update({"a.bin": trace[:21], "b.bin": b"", "c.bin": trace[21:]})
        self.edit("trace.ini", "trace.bin", "a.bin, b.bin,c.bin")
        self.check()

    def test_sources_share_an_id_in_different_buffers(self):
        self.files["etm1.ini"] = self.files["etm.ini"].replace("etm_0", "etm_1")
        self.files["second.bin"] = loop(0x2000)
        self.edit("snapshot.ini", "[trace]", "device2=etm1.ini\n[trace]")
        self.edit("trace.ini", "=buffer0", "=buffer0,buffer1")
        self.edit("trace.ini", "[source_buffers]",
                  "[buffer1]\nname=trbe\nfile=second.bin\nformat=source_data\n[source_buffers]\netm_1=trbe")
        self.assertEqual([event["type"] for event in events(self.write()) if event["type"] in ("range", "gap")],
                         ["range"] * ROUNDS + ["gap"])

    def test_frames_that_start_anywhere_or_are_swapped(self):
        trace = frames(0x10, b"\xf7" * 14) + self.files["trace.bin"]
        for cut in range(1, 16):
            with self.subTest(cut=cut):
                self.files["trace.bin"] = trace[cut:]
                self.check(codes=["mid-frame"])
        self.files["trace.bin"] = swapped(frames(0x10, loop() * 4))
        self.check(instructions=4 * INSTRUCTIONS, codes=["words-swapped"])

    @needs_shared
    def test_frames_among_half_syncs(self):
        summary = info(CASES / "half-sync")
        self.assertEqual((summary["sources"][0]["packets"], summary["buffers"][0]["framing"]), (32, "tpiu"))

    def test_what_is_left_out_is_said(self):
        self.edit("etm.ini", "TRCIDR2=0x488\n", "")
        self.check(codes=["register-missing"])
        self.check("--reg", "TRCIDR2=0x488")
        self.edit("etm.ini", "=0x10", "=0x11")
        self.check("--reg", "TRCIDR2=0x488", instructions=0, codes=["id-absent", "id-unknown"])
        self.edit("etm.ini", "ETM4", "HTM")
        self.check(instructions=0, codes=["unsupported", "no-source", "id-unknown"])


class Errors(Snapshot):
    def test_an_error_gives_the_file_the_line_and_the_cause(self):
        for name, old, new, message in [
            ("cpu.ini", "0x1000", "10a0", 'cpu.ini:9: address is "10a0", not a number'),
            ("cpu.ini", "address=0x1000\n", "", "cpu.ini:8: this dump of [dump0] has no address="),
            ("cpu.ini", "address", "space=EL9\naddress", 'cpu.ini:9: unknown space "EL9"'),
            ("cpu.ini", "class=core", "class core", "cpu.ini:3: expected [section], key=value"),
            ("etm.ini", "name=etm_0", "name=cpu_0", "etm.ini:2: another device is also named cpu_0"),
            ("etm.ini", "TRCTRACEIDR", "X", "etm.ini:5: [regs] has no TRCTRACEIDR="),
            ("trace.ini", "coresight", "frames", 'trace.ini:6: unknown format "frames"'),
            ("trace.ini", "=buffer0", "=buffer9", "trace.ini:2: there is no section [buffer9]"),
            ("trace.ini", "trace.bin", "gone.bin", "trace.ini:5: cannot read"),
            ("snapshot.ini", "cpu.ini", "gone.ini", "snapshot.ini:4: cannot read"),
            ("snapshot.ini", "1.0", "2.0", "snapshot.ini:2: version 2.0 is unknown"),
        ]:
            with self.subTest(message):
                self.files = snapshot_files()
                self.edit(name, old, new)
                self.assertIn(message, corewalk("info", self.write(), status=1).stderr)


if __name__ == "__main__":
    unittest.main()
