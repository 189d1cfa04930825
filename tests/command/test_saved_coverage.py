"""Coverage that is saved and merged is that of the runs decoded together; and where sources are."""
import os
import re

from analyses import COMPILERS, SOURCES, TracedCase, result
from generator import Firmware, needs_firmware, needs_generator
from support import corewalk, run

VIEWS = [("--format=lcov",), ("--format=csv",), ("--asm",)]


class SavedCase(TracedCase):
    def save(self, name, *arguments):
        corewalk("coverage", *arguments, "--format=counts", "-o", self.scratch / name)
        return self.scratch / name

    def assert_alike(self, first, second):
        for view in VIEWS:
            expected = corewalk("coverage", *first, *view).stdout
            self.assertTrue(expected and expected == corewalk("coverage", *second, *view).stdout, view)


@needs_generator
class Saved(SavedCase):
    def test_a_merge_is_the_runs_together(self):
        traces = [self.trace("interpret-t32", "--limit", limit, "--protocol", protocol)
                  for limit, protocol in ((9000, "etm3"), (60000, "etm4"), (30000, "ptm"))]
        files = [self.save(f"{number}.cov", *trace) for number, trace in enumerate(traces)]
        merged = self.scratch / "all.cov"
        corewalk("merge", *files, "-o", merged)
        self.assert_alike([trace[0] for trace in traces] + traces[0][1:], [merged])
        self.assertEqual(corewalk("merge", *files[::-1]).stdout, merged.read_text())
        self.assertEqual(self.save("again.cov", *files).read_text(), merged.read_text())
        joined = "".join(file.read_text() for file in files).replace("\n", "\r\n")
        self.assertEqual(corewalk("merge", "-", input="\ufeff" + joined).stdout, merged.read_text())

    def test_a_saved_path_that_is_no_file_is_not_waited_for(self):
        saved, pipe = self.save("saved", *self.trace("demo-a64")), self.scratch / "pipe"
        os.mkfifo(pipe)
        saved.write_text(saved.read_text().replace(str(self.program.resolve()), str(pipe)))
        self.assertIn(str(pipe), corewalk("coverage", saved, status=1, timeout=20).stderr)

    def test_runs_at_other_load_addresses_add_up(self):
        files = [self.save(str(seed), *self.trace("library-pie-a64", "--aslr", seed, "--limit", 200000))
                 for seed in (1, 2)]
        self.assertEqual(files[0].read_text(), files[1].read_text())

    def test_the_build_is_found_where_it_is_now_and_no_other_is_taken(self):
        for flag in "-Wl,--build-id", "-Wl,--build-id=none":
            build = (*COMPILERS["a64"], "-g", "-static", flag, SOURCES / "parcels.c")
            saved = self.save("saved", *self.trace_built(*build))
            expected = result("coverage", saved)["summary"]
            moved = self.scratch / "kept/moved"
            moved.parent.mkdir(exist_ok=True)
            self.program.rename(moved)
            run(*build, "-O1", "-o", self.program)
            self.assertIn("--image", corewalk("coverage", saved, status=1).stderr)
            self.assertEqual(result("coverage", saved, "--image", moved)["summary"], expected)
            if not flag.endswith("none"):
                self.assertEqual(result("coverage", saved, "--symfs", moved.parent)["summary"], expected)

    def test_bad_files_are_refused_and_harm_no_output(self):
        trace = self.trace("demo-a64")
        good, bad, kept = self.save("good", *trace), self.scratch / "bad", self.scratch / "kept"
        text = good.read_text()
        kept.write_text("kept")
        for content, saying in [
            (text[:text.rindex("range")], "cut short"),
            (text.replace("coverage 1", "coverage 2"), "later corewalk"),
            (text.replace("range ", "range x", 1), "bad:3: expected"),
            (re.sub(r"module.*\n", "", text), "bad:2: expected"),
            (re.sub(r"(range \w+) \d+", r"\1 0", text), "bad:3: expected"),
            (text + "more\n", "heading"),
        ]:
            bad.write_text(content)
            for command in "merge", "coverage":
                self.assertIn(saying, corewalk(command, good, bad, "-o", kept, status=1).stderr)
        for form, saying in ("lcov", "--format counts"), ("autofdo", "each kind apart"):
            corewalk("coverage" if form == "lcov" else "profile", *trace, "--format", form, "-o", bad)
            self.assertIn(saying, corewalk("merge", good, bad, "-o", kept, status=1).stderr)
        self.assertIn("some are not", corewalk("coverage", good, *trace, status=2).stderr)
        self.assertIn("selected", corewalk("coverage", good, "--cpu", 0, status=2).stderr)
        self.assertIn("convert", corewalk("merge", good, "--format", "autofdo", status=2).stderr)
        self.assertIn("saved coverage", corewalk("profile", good, status=1).stderr)
        self.assertEqual(kept.read_text(), "kept")


@needs_firmware
class SavedFirmware(SavedCase):
    def test_two_images_with_no_build_id(self):
        firmware = Firmware("--protocol etm3")
        self.assert_alike(firmware.input, [self.save("saved", *firmware.input)])


@needs_generator
class SourceMap(TracedCase):
    MAIN = '#include "../include/twice.h"\nint main(void) {\n    return twice(0);\n}\n'
    HEADER = "static int twice(int x) {\n    return 2 * x;\n}\n"

    def built_on_windows(self, version):
        """The listing is edited to hold the paths that a compiler on Windows records."""
        self.tree = self.scratch / "my app"
        for name, text in ("src/main.c", self.MAIN), ("include/twice.h", self.HEADER):
            (self.tree / name).parent.mkdir(parents=True, exist_ok=True)
            (self.tree / name).write_bytes(text.replace("\n", "\r\n").encode())
        listing = run(*COMPILERS["t32"], f"-gdwarf-{version}", "-S", "-o-", "src/main.c", cwd=self.tree).stdout
        for old, new in [(str(self.tree), r"c:\Work\My App\build"), ("src/main.c", r"..\src\main.c"),
                         ("src/../include/twice.h", r"C:\Work\My App\src\..\include/twice.h")]:
            listing, count = re.subn(rf'"{re.escape(old)}(?=\\000"|")',
                                     lambda _: '"' + new.replace("\\", "\\\\"), listing)
            self.assertTrue(count, old)
        (self.scratch / "main.s").write_text(listing)
        return self.trace_built(*COMPILERS["t32"], "-static", self.scratch / "main.s")

    def files(self, *arguments):
        return re.findall(r"^SF:(.*)", corewalk("coverage", *arguments, "--format=lcov").stdout, re.M)

    def test_an_elf_from_windows_finds_its_sources(self):
        for version in 4, 5:
            trace = self.built_on_windows(version)
            self.assertEqual(self.files(*trace),
                             ["C:/Work/My App/include/twice.h", "C:/Work/My App/src/main.c"])
            self.assertIn("--source-map", corewalk("profile", *trace, "--source").stderr)
            for old in r"C:\Work\My App", "c:/work/my app/":
                mapped = (*trace, "--source-map", "C:/=/nowhere", "--source-map", f"{old}={self.tree}")
                self.assertEqual(self.files(*mapped),
                                 [f"{self.tree}/include/twice.h", f"{self.tree}/src/main.c"])
            for words in "profile --source", "coverage --asm", "decode --source":
                self.assertIn("return 2 * x;\n", corewalk(*words.split(), *mapped).stdout)

    def test_a_prefix_is_whole_names(self):
        trace = self.trace("demo-a64")
        self.assertEqual(self.files(*trace, f"--source-map={SOURCES}="), ["demo.c"])
        self.assertEqual(self.files(*trace, f"--source-map={str(SOURCES)[:-1]}=/x"), [f"{SOURCES}/demo.c"])
