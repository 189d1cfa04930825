"""Kernels, on small stand-ins. tests/linux has the same checks on a real one."""
import json
import random
import struct

from generator import needs_generator
from recordings import CONTEXT_ID, SYNC, TIMESTAMPS, Recording, program, timestamp, visit, words
from support import corewalk, events, finding_codes, info, run
from test_perf_records import RecordingCase

LINKED = 0xffff800008000000
MOVED = LINKED + 0x12340600000
NOP, RET = 0xd503201f, 0xd65f03c0
SOURCE = "--framing=bare", "--protocol=etm4", "--core=Cortex-A53", "--reg=TRCIDR2=0x488"
CONDITIONS = 6

# With RUNNING, each site is assembled as the kernel would have patched it. Condition N is bit N.
MACROS = r"""
.macro site number, target, inverted
1:  .if ((RUNNING >> \number) & 1) ^ \inverted
    b \target
    .else
    nop
    .endif
.endm
.macro key number, target, inverted
    site \number, \target, \inverted
    .pushsection .rodata.keys, "a"
    .long 1b - ., \target - .
    .quad keys + 8 * \number + \inverted - .
    .popsection
.endm
.macro alternative number, target, inverted
    site \number, \target, \inverted
    .pushsection .altinstructions, "a"
    .if \inverted
    .long 1b - ., f0 - .
    .short 0x8000 + \number, 4
    .else
    .long 1b - ., 2f - .
    .short \number, 0x404
    .popsection
    .pushsection .text, 1
2:  b \target
    .endif
    .popsection
.endm
.section .rodata.keys, "a"
__start___jump_table:
.text
.globl _text, _stext
_text: _stext:
"""
ENDING = """
.section .rodata.keys, "a"
__stop___jump_table:
keys: .space 64
"""


def function(name, body):
    return f".globl {name}\n.type {name}, %function\n{name}:\n{body}\n.size {name}, . - {name}\n"


def random_kernel(seed, count=48):
    """Conditions 0 to 2 are static keys, and the others are features."""
    draw = random.Random(seed)
    text = function("start", "".join(f"bl f{i}\n" for i in range(0, count, 3)) + "b start")
    for i in range(count):
        length, lines = draw.randrange(3, 9), ["nop", "nop"]
        for at in range(length):
            target, number = f".Lf{i}_{draw.randint(at + 1, length)}", draw.randrange(CONDITIONS)
            site = f"{'key' if number < 3 else 'alternative'} {number}, {target}, {draw.randrange(2)}"
            call = f"bl f{draw.randint(i + 1, i + 12)}" if i + 12 < count else "isb"
            lines += [f".Lf{i}_{at}: add x0, x0, 1", draw.choice([site, f"cbz x0, {target}", call])]
        text += function(f"f{i}", "\n".join(lines + [f".Lf{i}_{length}: ret"]))
    return text


def address_packet(address):
    return bytes([0x9d, address >> 2 & 0x7f, address >> 9 & 0x7f]) + words(address)[2:]


def execute(code, steps, seed, return_stack=False):
    """Returns the trace and the addresses. `code(step)` gives the kernel's words at that step."""
    draw, at, calls, ran = random.Random(seed), MOVED, [], []
    trace = bytearray(SYNC + b"\x04\x81\x31" + address_packet(at))
    while len(ran) < steps or calls or ran[-1] + 4 == at:
        word = code(len(ran))[(at - MOVED) // 4]
        ran.append(at)
        at += 4
        if word == RET:
            at = calls.pop()
            trace += b"\xf7" + (b"" if return_stack else address_packet(at))
        elif word >> 26 & 0x1f == 5:
            calls += [at] * (word >> 31)
            at += ((word & 0x3ffffff ^ 0x2000000) - 0x2000000) * 4 - 4
            trace += b"\xf7"
            if return_stack and len(calls) == 1 and word >> 31:
                trace += address_packet(at)  # as at each entry to a real kernel
        elif word >> 24 == 0xb4:
            taken = draw.randrange(2)
            at += taken * ((word >> 5 & 0x7ffff) * 4 - 4)
            trace.append(0xf6 + taken)
        elif word == 0xd5033fdf:
            trace += b"\xf7"
    return bytes(trace), ran


def addresses(found):
    return [address for event in found if event["type"] == "range"
            for address in range(int(event["start"], 16), int(event["end"], 16), 4)]


@needs_generator
class KernelCase(RecordingCase):
    def link(self, name, text, running=0):
        source, path = self.write("kernel.s", (MACROS + text + ENDING).encode()), self.scratch / name
        run("aarch64-linux-gnu-gcc", "-g", "-nostdlib", "-static", f"-Wa,--defsym,RUNNING={running}",
            f"-Wl,-e,_text,--build-id,-Ttext-segment={LINKED:#x},-Ttext={LINKED + 0x10000:#x}", "-o", path, source)
        return path

    def code_of(self, text, running):
        run("aarch64-linux-gnu-objcopy", "-Obinary", "-j.text", self.link("running", text, running),
            self.scratch / "code")
        return memoryview((self.scratch / "code").read_bytes()).cast("I")

    def symbols_of(self, vmlinux, start=None):
        lines = [line.split() for line in run("aarch64-linux-gnu-nm", "-n", vmlinux).stdout.splitlines()]
        shift = start - LINKED - 0x10000 if start else 0
        return "".join(f"{int(address, 16) + shift:016x} {kind} {name}\n"
                       for address, kind, name in lines)

    def placed(self, text):
        """Options for the vmlinux, which only its kallsyms places."""
        vmlinux = self.link("vmlinux", text)
        kallsyms = self.write("kallsyms", self.symbols_of(vmlinux, MOVED).encode())
        return "--image", vmlinux, "--symbols", kallsyms

    def decode_dump(self, trace, *options, configuration=1):
        self.path = self.write("trace.bin", trace)
        self.options = *SOURCE, f"--reg=TRCCONFIGR={configuration}", *options
        return events(self.path, *self.options)


class PatchedSites(KernelCase):
    def check_nothing_invented(self, found, ran):
        remaining = iter(ran)
        self.assertTrue(all(address in remaining for address in addresses(found)))

    def test_the_trace_tells_which_form_ran(self):
        for seed in range(4):
            with self.subTest(seed=seed):
                text = random_kernel(seed)
                code = self.code_of(text, random.Random(seed).randrange(1, 1 << CONDITIONS))
                trace, ran = execute(lambda _: code, 4000, seed, return_stack=seed % 2)
                found = self.decode_dump(trace, *self.placed(text), configuration=1 | seed % 2 << 12)
                self.assertTrue(addresses(found) == ran, "the instructions differ")

    def test_a_short_trace_has_gaps_where_it_does_not_tell(self):
        text = random_kernel(7)
        options = self.placed(text)
        for seed in range(4):
            code = self.code_of(text, 0b101101 >> seed)
            trace, ran = execute(lambda _: code, 10, seed)
            self.check_nothing_invented(self.decode_dump(trace, *options), ran)

    def test_a_key_that_changes_is_a_gap(self):
        text = random_kernel(8)
        before, after = self.code_of(text, 0b010010), self.code_of(text, 0b010011)
        trace, ran = execute(lambda step: before if step < 3000 else after, 6000, 0)
        found = self.decode_dump(trace, *self.placed(text))
        self.check_nothing_invented(found, ran)
        self.assertGreater(len(addresses(found)), len(ran) / 2)
        self.assertEqual(finding_codes(info(self.path, *self.options)), {"patched-code"})

    def test_two_forms_with_the_same_trace_are_a_gap(self):
        text = function("start", "nop\nkey 0, 3f, 0\nnop\nb 4f\n3: nop\n4: ret")
        trace = SYNC + visit(MOVED, level=1) + b"\xf7" + address_packet(MOVED)
        found = self.decode_dump(trace, *self.placed(text))
        self.assertEqual(addresses(found), [MOVED])
        self.assertEqual([event["address"] for event in found if event["type"] == "gap"],
                         [hex(MOVED + 4)])

    def test_a_function_that_ftrace_traces(self):
        text = function("start", "nop\nnop\nnop\ncbz x0, 3f\nnop\n3: ret") + function("other", "key 0, 3f, 0\n3: ret")
        once = b"\xf7" + address_packet(MOVED + 8) + b"\xf6\xf7" + address_packet(MOVED) + b"\xf7"
        found = self.decode_dump(SYNC + visit(MOVED, level=1) + once, *self.placed(text))
        self.assertEqual([address - MOVED for address in addresses(found)], [0, 8, 12, 16, 20, 0])

    def test_other_ways_to_the_third_instruction_are_not_taken_for_ftrace(self):
        for body in "eret", "b start + 8":
            text = function("start", f"nop\nnop\n{body}") + function("other", "key 0, 3f, 0\n3: ret")
            trace = SYNC + b"\x04\x81\x31" + address_packet(MOVED) + b"\xf7" + address_packet(MOVED + 8) + b"\xf7"
            found = self.decode_dump(trace, *self.placed(text))
            self.assertEqual([address - MOVED for address in addresses(found)], [0, 4, 8, 8])


class Stacks(KernelCase):
    def test_a_vector_that_jumps_by_returning_keeps_the_interrupted_stack(self):
        text = (function("start", "bl work\nnop") + function("work", "nop\nnop\nret") + function("hardened", "ret")
                + function("vectors", "nop\nbl serve\neret") + function("serve", "ret"))
        interrupt = b"\x06\x1d" + address_packet(MOVED + 12) + address_packet(MOVED + 20)
        enter = b"\xf7" + address_packet(MOVED + 28) + b"\xf7"
        trace = SYNC + b"\x04\x81\x31" + address_packet(MOVED) + b"\xf7" + interrupt + enter
        trace += b"\x06\x1d" + address_packet(MOVED + 36) + address_packet(MOVED + 20) + enter + b"\xf7"
        tree = corewalk("calls", self.write("dump", trace), *SOURCE, *self.placed(text), "--format=json").stdout
        self.assertEqual([(node["depth"], node["function"]) for node in json.loads(tree)["threads"][0]["tree"]],
                         list(enumerate(["start", "work", *["[IRQ]", "hardened", "vectors", "serve"] * 2])))


class Names(KernelCase):
    def setUp(self):
        super().setUp()
        text = random_kernel(1)
        self.vmlinux, code = self.link("vmlinux", text), self.code_of(text, 5)
        self.trace, self.ran_at = execute(lambda _: code, 300, 1)
        self.raw = f"--image={self.write('memory', bytes(code))}@{MOVED:#x}"
        kcore = program(1, address=MOVED, kind=4)[:0x1000]
        self.kcore = self.write("kcore", kcore[:96] + words(4 * len(code)) + kcore[104:] + bytes(code))

    def names(self, *options):
        found = self.decode_dump(self.trace, *options)
        self.assertTrue(addresses(found) == self.ran_at)
        return [event.get("function") for event in found if event["type"] == "range"]

    def test_any_file_names_any_code(self):
        debug, listed = self.scratch / "vmlinux.debug", self.symbols_of(self.vmlinux)
        run("aarch64-linux-gnu-objcopy", "--only-keep-debug", self.vmlinux, debug)
        from_windows = self.write("windows.map", ("\ufeff" + listed).replace("\n", "\r\n").encode())
        kallsyms = self.write("saved", self.symbols_of(self.vmlinux, MOVED).encode())
        expected = self.names("--image", self.kcore, "--image", self.vmlinux)
        self.assertEqual(expected[:2], ["start", "f0"])
        for code in self.raw, f"--image={self.kcore}":
            for names in self.vmlinux, debug, self.write("System.map", listed.encode()), from_windows, kallsyms:
                with self.subTest(code=code, names=names.name):
                    self.assertEqual(self.names(code, "--symbols", names), expected)
        self.assertIn("kernel.s:", corewalk("decode", self.path, *SOURCE, self.raw, "--symbols", debug,
                                            "--source").stdout)

    def test_names_of_another_build_are_not_used(self):
        other = self.link("other", random_kernel(2).replace("nop\nnop\n", "add x1, x1, 1\n"))
        self.assertEqual(set(self.names(self.raw, "--symbols", other)), {None})
        self.assertIn("symbols-unused", finding_codes(info(self.path, *self.options)))

    def test_a_list_that_cannot_serve_says_why(self):
        for content, reason in ((b"", "is empty"), (b"0000000000000000 T _stext\n", "as root"),
                                (b"ffffffffffffffff B The real System.map is elsewhere\n", "placeholder"),
                                (b"hello\n", "neither an ELF file nor a list")):
            self.assertIn(reason, corewalk("info", self.kcore, "--symbols", self.write("list", content),
                                           status=1).stderr)


class Modules(KernelCase):
    MODULE = """
        .section .gnu.linkonce.this_module, "aw"
        .section .modinfo, "a"
        .asciz "name=fat_fs"
        .text""" + "\n" + function("fat_read", "bl second\nbl first\nbl second\nb cold") + """
        .section .text.unlikely, "ax"
        .balign 32""" + "\n" + function("cold", "ret") + """
        .section .plt, "ax"
        .byte 0
    """

    def test_a_module_is_linked_as_linux_links_it(self):
        module = self.scratch / "fat-fs.ko"
        run("aarch64-linux-gnu-gcc", "-g", "-c", "-o", module, self.write("fat.s", self.MODULE.encode()))
        options = self.placed(function("first", "ret") + function("second", "nop\nret"))
        kallsyms = options[-1].read_text()
        for distance in 1 << 20, 1 << 30:
            base, trace, ran = MOVED - distance, b"", []
            for call, (veneer, body) in enumerate([(64, (4, 8)), (76, (0,)), (64, (4, 8))]):
                ran.append(base + 4 * call)
                trace += b"\xf7"
                if distance > 1 << 27:
                    ran += range(base + veneer, base + veneer + 12, 4)
                    trace += b"\xf7" + address_packet(MOVED + body[0])
                ran += [MOVED + at for at in body]
                trace += b"\xf7" + address_packet(base + 4 * call + 4)
            options[-1].write_text(f"{kallsyms}{base:x} t fat_read\t[fat_fs]\n")
            found = self.decode_dump(SYNC + visit(base, level=1) + trace + b"\xf7\xf7", *options,
                                     "--image", module)
            self.assertEqual(addresses(found), ran + [base + 12, base + 32])
            self.assertEqual(found[-1]["function"], "cold")
        self.assertRegex(corewalk("decode", self.path, *self.options, "--source").stdout, r"fat\.s:\d")


class ChangingCode(RecordingCase):
    def recording(self, **options):
        recording = Recording(**options)
        recording.kernel_mmap(MOVED, 0x1000, "[kernel.kallsyms]_text", MOVED)
        self.kcore = "--image", self.write("kcore", program(6, address=MOVED, kind=4))
        return recording

    def test_text_pokes_are_applied_at_their_times(self):
        for clock, expected in ((0, 1, 0), [6, 3, 6]), (None, [2, "no-image"] * 3):
            recording = self.recording(config=CONTEXT_ID | TIMESTAMPS, clock=clock)
            for recording.time, old, new in (1000, NOP, RET), (2000, RET, NOP):
                recording.add(20, words(MOVED + 8) + struct.pack("<HHII", 4, 4, old, new))
            recording.trace(b"".join(timestamp(time) + visit(MOVED, 7, 1) for time in (500, 1500, 2500)))
            self.assertEqual(self.ran(recording, *self.kcore), expected)

    def test_bpf_programs(self):
        recording, saved = self.recording(), struct.pack("<I", 3)
        starts = [MOVED + 0x10000 * i for i in (1, 2, 2, 3)]
        for number, start in enumerate(starts):
            code = program(number + 2)[0x1000:]
            recording.add(17, struct.pack("<QIHH", start, len(code), 1, 0) + b"bpf_prog_%d\0" % number)
            description = struct.pack("<16xI4xQ72xIIQQ", len(code), 16, 1, 1, 0, 8)
            saved += (struct.pack("<IIQ", len(description), 16 + len(code), 0x19) + description
                      + words(start, len(code)) + code) * (number < 3)
        recording.trace(b"".join(visit(start, 7, 1) for start in starts[:2] + starts[3:]))
        # The recording's first feature is renumbered as HEADER_BPF_PROG_INFO.
        recording.build_ids = saved
        data = recording.file()
        data = data[:72] + words(1 << 25) + data[80:]
        self.assertEqual(self.ran(data, *self.kcore, fields=("function", "instructions")),
                         [("bpf_prog_0", 2), "no-image", "no-image"])


class Contexts(RecordingCase):
    def test_each_context_has_its_own_images(self):
        dump = self.write("trace.bin", SYNC + b"".join(visit(0x1000, tid) for tid in (7, 8, 9, 7)))
        images = [f"--image={self.binary(length)}@0x1000{context}"
                  for length, context in ((2, ""), (3, ",context=7"), (4, ",context=0x8"))]
        found = events(dump, *SOURCE, "--reg=TRCCONFIGR=0x41", *images)
        self.assertEqual([event["instructions"] for event in found if event["type"] == "range"],
                         [3, 4, 2, 3])
        for image, reason in (",context=7", "needs its load base"), ("@0,context=x", "context ID"):
            self.assertIn(reason, corewalk("info", dump, f"--image={self.binary(2)}{image}",
                                           status=2).stderr)
