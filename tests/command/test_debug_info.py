"""Debug information gives the same lines however it is stored, or else a finding."""
import http.server
import json
import os
import random
import re
import shutil
import socket
import threading
import unittest

from generator import needs_generator
from recordings import SYNC, visit
from support import EMULATOR, Case, corewalk, run

HEADER = """
struct shared { volatile int first, second, third; const char *a_long_name_to_share; };
static inline __attribute__((always_inline)) int inner(struct shared *p)
{
    return p->first;
}
"""
SOURCE = """#include "inner.h"
int NAME(struct shared *p)
{
    return inner(p) + p->second;
}
static int local(void) { return 7; }
void *NAME_pointer = local;
"""
EXPECTED = [("inner", "inner.h", 5), ("one", "one.c", 4)]


@needs_generator
class DebugInfo(Case):
    def tool(self, name, *arguments):
        return run(f"aarch64-linux-gnu-{name}", *arguments, cwd=self.scratch).stdout

    def build(self, *options, output="program", offset=0):
        (self.scratch / "inner.h").write_text(HEADER)
        for name in "one", "two":
            (self.scratch / f"{name}.c").write_text("\n" * offset + SOURCE.replace("NAME", name))
        self.tool("gcc", "-O2", "-g", "-nostdlib", "-shared", "-fno-toplevel-reorder",
                  "-Wl,--build-id,-Ttext=0x1000", "-o", output, "one.c", "two.c", *options)
        return self.scratch / output

    def strip(self, *options):
        self.tool("objcopy", "--only-keep-debug", "program", "program.debug")
        self.tool("objcopy", "--strip-all", *options, "program")
        return self.scratch / "program"

    def command(self, name, image, *options, address=0x1000, **settings):
        trace = self.scratch / "trace.bin"
        trace.write_bytes(SYNC + visit(address))
        return corewalk(name, trace, "--framing", "bare", "--protocol", "etm4", "--reg",
                        "TRCCONFIGR=1", "--image", f"{image}@0", "--format", "json", *options,
                        **settings)

    def frames(self, image, *options, **settings):
        """The first instruction's inlined calls, and what was said."""
        result = self.command("decode", image, "--source", *options, **settings)
        event, = (event for event in map(json.loads, result.stdout.splitlines())
                  if event["type"] == "range")
        first = event["lines"][0] if event.get("lines") else None
        frames = [first, *first.get("inlined_at", [])] if first else []
        return [(frame.get("function"), os.path.basename(frame["file"]), frame["line"])
                for frame in frames], result.stderr

    def test_every_way_to_store_it(self):
        for version in "-gdwarf-4", "-gdwarf-5":
            for options in ([], ["-gsplit-dwarf"], ["-gz=zlib"], ["-gz=zlib-gnu"],
                            ["-Wl,--compress-debug-sections=zstd"],
                            ["-gsplit-dwarf", "-Wl,--compress-debug-sections=zstd"]):
                with self.subTest(version=version, options=options):
                    self.assertEqual(self.frames(self.build(version, *options)), (EXPECTED, ""))

    def test_split_files_that_moved_with_the_program_or_were_lost(self):
        image = self.build("-gsplit-dwarf")
        moved = self.scratch / "moved"
        moved.mkdir()
        for path in image, *self.scratch.glob("*.dwo"):
            shutil.move(path, moved)
        self.assertEqual(self.frames(moved / "program"), (EXPECTED, ""))
        shutil.copy(moved / "program-two.dwo", moved / "program-one.dwo")
        frames, said = self.frames(moved / "program")
        self.assertEqual(frames, [("one", "inner.h", 5)])
        self.assertRegex(said, "debug-info: .*program-one.dwo")

    @unittest.skipUnless(shutil.which("dwz"), "dwz is not installed")
    def test_what_dwz_shares(self):
        image, other = self.build(), self.build("-O1", output="other")
        run("dwz", "-m", "common", "-r", image, other, cwd=self.scratch)
        self.assertEqual(self.frames(image), (EXPECTED, ""))
        (self.scratch / "deep/down").mkdir(parents=True)
        shutil.move(self.scratch / "common", self.scratch / "deep/down/renamed")
        shutil.copy(other, self.scratch / "common")
        frames, said = self.frames(image)
        self.assertEqual([frame[1:] for frame in frames], [frame[1:] for frame in EXPECTED])
        self.assertRegex(said, "debug-info: .*in common, with build ID")
        self.assertEqual(self.frames(image, "--symfs", self.scratch), (EXPECTED, ""))

    def test_symbols_packed_in_a_stripped_library(self):
        self.build()
        address = int(re.search(r"(\w+) t local", self.tool("nm", "program"))[1], 16)
        self.tool("objcopy", "--only-keep-debug", "program", "mini")
        self.tool("objcopy", "-S", "--keep-symbol=local", "mini")
        run("xz", self.scratch / "mini")
        shutil.copy(self.scratch / "program", self.scratch / "whole")
        image = self.strip("--add-section", ".gnu_debugdata=mini.xz")
        for place, name in (address, "local"), (0x1000, "one"):
            found = json.loads(self.command("profile", image, address=place).stdout)
            self.assertEqual((found["functions"][0]["function"], found["findings"]), (name, []))

        packed = self.scratch / "mini.xz"
        packed.write_bytes(packed.read_bytes()[:-40])
        self.tool("objcopy", "-S", "--add-section", ".gnu_debugdata=mini.xz", "whole", "program")
        finding, = json.loads(self.command("profile", image).stdout)["findings"]
        self.assertIn("damaged .gnu_debugdata", finding["message"])

    def test_a_debug_file_that_is_stale_or_cut_short(self):
        self.build()
        image = self.strip("--add-gnu-debuglink=program.debug")
        debug_file = self.scratch / "program.debug"
        self.assertEqual(self.frames(image), (EXPECTED, ""))
        for data in debug_file.read_bytes()[:2000], self.build(output="new", offset=3).read_bytes():
            debug_file.write_bytes(data)
            frames, said = self.frames(image)
            self.assertEqual(frames, [])
            self.assertIn("damaged or of another build", said)

    def test_a_section_that_cannot_be_read_is_a_finding(self):
        chance = random.Random(1)
        for options in [], ["-gz=zlib"], ["-gz=zlib-gnu"], ["-Wl,--compress-debug-sections=zstd"]:
            image = self.build(*options)
            data, headers = image.read_bytes(), self.tool("readelf", "-SW", "program")
            for name in "info", "line", "abbrev":
                start, size = (int(number, 16) for number in re.search(
                    rf"debug_{name} +PROGBITS +\w+ (\w+) (\w+)", headers).groups())
                image.write_bytes(data[:start] + chance.randbytes(size) + data[start + size:])
                with self.subTest(options=options, section=name):
                    found = json.loads(self.command("profile", image, "--lines").stdout)
                    self.assertEqual([each["code"] for each in found["findings"]], ["debug-info"])

    def serve(self, files):
        """The environment for a server on the loopback interface, and the paths asked of it."""
        asked = []

        class Handler(http.server.BaseHTTPRequestHandler):
            def do_GET(self):
                asked.append(self.path)
                status, body = files.get(self.path, (404, b""))
                self.send_response(status)
                self.send_header("Content-Length", len(body))
                self.end_headers()
                self.wfile.write(body)

            def log_message(self, *arguments):
                pass

        server = http.server.HTTPServer(("127.0.0.1", 0), Handler)
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        self.addCleanup(server.server_close)
        self.addCleanup(server.shutdown)
        environment = {name: value for name, value in os.environ.items() if "proxy" not in name.lower()}
        return {**environment, "DEBUGINFOD_URLS": f"http://127.0.0.1:{server.server_port}",
                "DEBUGINFOD_CACHE_PATH": str(self.scratch / f"cache{server.server_port}"),
                "DEBUGINFOD_RETRY_LIMIT": "0"}, asked

    @unittest.skipIf(EMULATOR, "libdebuginfod is installed for the host only")
    def test_debuginfod_is_asked_only_if_it_is_named_and_needed(self):
        other = self.build(output="other", offset=3).read_bytes()
        self.build()
        path = "/buildid/{}/debuginfo".format(
            re.search(r"Build ID: (\w+)", self.tool("readelf", "-n", "program"))[1])
        environment, asked = self.serve({})
        self.assertEqual(self.frames(self.scratch / "program", env=environment), (EXPECTED, ""))
        self.assertEqual(asked, [])

        image = self.strip()
        right = (self.scratch / "program.debug").read_bytes()
        for answer, frames, complains in [((200, right), EXPECTED, False), ((404, b""), [], False),
                                          ((200, other), [], True)]:
            environment, asked = self.serve({path: answer})
            self.assertEqual(self.frames(image, env={**environment, "DEBUGINFOD_URLS": ""})[0], [])
            self.assertEqual(asked, [])
            found, said = self.frames(image, env=environment)
            self.assertEqual((found, "debug-info" in said, asked), (frames, complains, [path]))
        with socket.socket() as deaf:
            deaf.bind(("127.0.0.1", 0))
            environment = {**self.serve({})[0], "DEBUGINFOD_URLS": f"http://127.0.0.1:{deaf.getsockname()[1]}"}
            self.assertIn("Connection refused", self.frames(image, env=environment)[1])

    def test_only_the_units_that_ran_are_read(self):
        image = self.build()
        data = bytearray(image.read_bytes())
        start = int(re.search(r"debug_line +PROGBITS +\w+ (\w+)",
                              self.tool("readelf", "-SW", "program"))[1], 16)
        second = start + 4 + int.from_bytes(data[start:start + 4], "little")
        data[second + 4] = 99  # its version
        image.write_bytes(data)
        self.assertEqual(self.command("profile", image, "--lines").stderr, "")
        self.assertIn("debug-info", self.command("coverage", image).stderr)
