"""corewalk as its users get it: built from a clone of HEAD, and installed away from any checkout.

Run with: python3 -B -m unittest discover -s tests/installed
"""
import json
import os
import re
import shutil
import sys
import tempfile
import unittest
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "command"))

from support import ROOT, Case, run

WORK = Path(tempfile.mkdtemp())
PACKAGE = WORK / "corewalk.deb"
EXAMPLES = sorted(path.stem for path in ROOT.glob("examples/*.c"))
STRICT = ["-Wall", "-Wextra", "-pedantic", "-Werror"]
INSTRUCTIONS = 832  # what QEMU ran for the sample


def setUpModule():
    unittest.addModuleCleanup(shutil.rmtree, WORK)
    clone = WORK / "clone"
    run("git", "clone", ROOT.as_uri(), clone)
    (WORK / "demo.txt").write_text(
        run("make", "demo", "install", "package", f"PREFIX={WORK / 'first'}", cwd=clone,
            timeout=1800).stdout)
    next(clone.glob("build/*.deb")).rename(PACKAGE)
    # Nothing may depend on where it was built or first installed.
    shutil.rmtree(clone)
    (WORK / "first").rename(WORK / "moved")
    run("dpkg-deb", "--extract", PACKAGE, WORK / "root")


def defined(library, *options):
    listing = run("nm", "--defined-only", "--format=just-symbols", *options, library).stdout
    return {line for line in listing.split() if not line.endswith(":")}


def needed(path):
    return set(re.findall(r"\(NEEDED\).*\[(.*)\]", run("readelf", "--dynamic", path).stdout))


class Installed:
    """What holds of any `prefix`."""

    def setUp(self):
        super().setUp()
        self.command = self.prefix / "bin/corewalk"
        self.lib = self.prefix / "lib"
        self.examples = self.prefix / "share/doc/corewalk/examples"
        self.trace = self.examples / "thermostat/trace.bin"
        self.elf = self.examples / "thermostat/thermostat.elf"

    def corewalk(self, command, *options):
        return run(self.command, command, self.trace, "--image", self.elf, *options,
                   cwd=self.scratch).stdout

    def flags(self, *options):
        return run("pkg-config", "--cflags", "--libs", *options, "corewalk",
                   env={**os.environ, "PKG_CONFIG_PATH": str(self.lib / "pkgconfig")}).stdout.split()

    def check_examples(self, shared):
        def output(name, *arguments, **options):
            self.assertEqual("libcorewalk.so.1" in needed(self.scratch / name), shared)
            return run(self.scratch / name, *arguments, env={"LD_LIBRARY_PATH": str(self.lib)},
                       **options).stdout

        ranges = [line.split() for line in output("ranges", self.trace, self.elf).splitlines()]
        self.assertEqual(sum(int(count) for _, count, _ in ranges), INSTRUCTIONS)
        self.assertEqual([name for _, _, name in ranges[:2]], ["start", "main"])
        with open(self.trace) as trace:
            self.assertEqual(output("feed", self.elf, stdin=trace),
                             f"{INSTRUCTIONS} instructions, 0 gaps\n")
        rows = [line.split() for line in output("profile", self.trace, self.elf).splitlines()]
        self.assertEqual(sum(int(count) for count, _, _ in rows), INSTRUCTIONS)
        self.assertIn(["8", "control"], [row[1:] for row in rows])

    def build_by_pkg_config(self, *flags):
        for name in EXAMPLES:
            run("cc", "-std=c11", *STRICT, "-o", self.scratch / name, self.examples / f"{name}.c",
                *flags)

    def build_by_cmake(self, library):
        run("cmake", "-G", "Ninja", "-S", self.examples, "-B", self.scratch,
            f"-DCMAKE_PREFIX_PATH={self.prefix}", f"-DLIBRARY={library}")
        run("cmake", "--build", self.scratch)

    def test_the_command_decodes(self):
        profile = json.loads(self.corewalk("profile", "--format", "json"))
        self.assertEqual(profile["instructions"], INSTRUCTIONS)
        self.assertRegex(self.corewalk("decode", "--asm"), r"\bsvc\b")
        self.assertIn("set_heater", self.corewalk("report"))

    def test_pkg_config_shared(self):
        self.build_by_pkg_config(*self.flags())
        self.check_examples(shared=True)

    def test_pkg_config_static(self):
        self.build_by_pkg_config("-static", *self.flags("--static"))
        self.check_examples(shared=False)

    def test_find_package_shared(self):
        self.build_by_cmake("corewalk::corewalk")
        self.check_examples(shared=True)

    def test_find_package_static(self):
        self.build_by_cmake("corewalk::static")
        self.check_examples(shared=False)

    def test_the_libraries_export_what_the_headers_declare_and_no_more(self):
        headers = "".join(path.read_text() for path in self.prefix.glob("include/corewalk/*.h"))
        declared = set(re.findall(r"^CW_API [^(]*\b(cw_\w+)\(", headers, re.MULTILINE))
        self.assertIn("cw_decoder_read", declared)
        self.assertEqual(defined(self.lib / "libcorewalk.so", "--dynamic"), declared)
        self.assertEqual(defined(self.lib / "libcorewalk.a", "--extern-only"), declared)

    def test_cplusplus_can_use_the_library(self):
        source = "#include <corewalk/corewalk.h>\n#include <cstdio>\n" \
                 "int main() { std::printf(\"%s %s\", CW_VERSION, cw_version()); }"
        run("c++", "-std=c++11", *STRICT, "-o", self.scratch / "version", "-xc++", "-",
            *self.flags(), input=source)
        version = run("dpkg-deb", "--field", PACKAGE, "Version").stdout.strip()
        self.assertEqual(
            run(self.scratch / "version", env={"LD_LIBRARY_PATH": str(self.lib)}).stdout,
            f"{version} {version}")

    def test_each_header_compiles_alone(self):
        run("cc", "-std=c11", *STRICT, "-fsyntax-only", "-I", self.prefix / "include",
            *self.prefix.glob("include/corewalk/*.h"))

    def test_the_stand_ins_keep_to_their_own_directory(self):
        directory = self.lib / "corewalk/opencsd"
        found = [*self.prefix.rglob("libopencsd*"), *self.prefix.rglob("trc_pkt_lister")]
        self.assertEqual({path.parent for path in found}, {directory})
        self.assertIn("-ss_dir", run(directory / "trc_pkt_lister", "-help", status=None,
                                     cwd=self.scratch).stdout)

    def test_the_stand_in_library_needs_only_libc(self):
        library = self.lib / "corewalk/opencsd/libopencsd_c_api.so.1"
        self.assertEqual({name for name in needed(library) if not name.startswith("ld-linux")},
                         {"libc.so.6"})
        self.assertEqual({name.split("_")[0] for name in defined(library, "--dynamic")}, {"ocsd"})

    def test_manual_pages_and_completion(self):
        for page in ("man1/corewalk.1", "man3/corewalk.3"):
            shown = run("groff", "-man", "-ww", "-Tutf8", self.prefix / "share/man" / page)
            self.assertEqual(shown.stderr, "")
            self.assertIn("CoreSight", shown.stdout)
        for script in ("bash-completion/completions/corewalk", "zsh/vendor-completions/_corewalk"):
            self.assertIn("corewalk", (self.prefix / "share" / script).read_text())


class FromTheClone(Installed, Case):
    prefix = WORK / "moved"

    def test_the_demo_shows_what_ran(self):
        self.assertRegex((WORK / "demo.txt").read_text(), r"(?s)simulated.*logger_task.*HardFault in store_record")

    def test_the_guide_opens_with_a_program_that_works(self):
        guide = (self.prefix / "share/doc/corewalk/docs/library.md").read_text()
        run("cc", "-std=c11", *STRICT, "-o", self.scratch / "count", "-xc", "-", *self.flags(),
            input=re.search(r"(?s)```c\n(.*?)```", guide)[1])
        counted = run(self.scratch / "count", self.trace, self.elf,
                      env={"LD_LIBRARY_PATH": str(self.lib)})
        self.assertEqual(counted.stdout, f"{INSTRUCTIONS} instructions\n")


class FromThePackage(Installed, Case):
    prefix = WORK / "root/usr"

    def test_it_depends_on_the_libraries_that_it_links_and_loads(self):
        depends = run("dpkg-deb", "--field", PACKAGE, "Depends").stdout
        for library in ("libc6", "libdw", "libelf", "libinih", "libzstd", "libcapstone"):
            self.assertIn(library, depends)
