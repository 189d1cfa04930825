"""The package cannot fall out of step with the headers unnoticed."""
import ctypes
import re

import corewalk
from corewalk import _batches
from corewalk._declarations import Declarations
from corewalk._library import c, declarations
from package import Case
from support import ROOT, run

HEADERS = "".join(path.read_text() for path in ROOT.glob("include/corewalk/*.h"))
SOURCES = "".join(path.read_text() for path in ROOT.glob("python/corewalk/*.py")) + (ROOT / "python/glue.c").read_text()

# A new function is either used by the package, or listed here.
ONLY_IN_C = {f"cw_{name}" for name in """
    capture_describe decoder_feed capture_add_callback capture_replace_code capture_move_image capture_reads_file
    extractor_new extractor_read extractor_done extractor_finish extractor_progress extractor_has_met
    capture_nanoseconds diff_instructions is_saved_coverage exporter_load_coverage
    instruction_size module_code module_file_offset module_text_address
    profile_functions_run profile_lane profile_running_totals profile_samples profile_timeline""".split()}


class Headers(Case):
    def test_the_compiler_agrees_with_every_layout_and_constant(self):
        facts = [f"{name} == {value}" for name, value in declarations.constants.items()]
        for name, kind in declarations.types.items():
            if name.startswith(("cw_", "py_")) and kind and ctypes.sizeof(kind):
                facts.append(f"sizeof({name}) == {ctypes.sizeof(kind)}")
                for member in getattr(kind, "members", []):
                    within = member.type.members if member.name in kind._anonymous_ else [member]
                    facts += [f"offsetof({name}, {each.name}) == {getattr(kind, each.name).offset} && "
                              f"sizeof(({name}){{0}}.{each.name}) == {ctypes.sizeof(each.type)}"
                              for each in within if not each.bits]
        self.assertIn("sizeof(cw_event) == 40", facts)
        run("cc", "-fsyntax-only", "-I", ROOT / "include", "-include", ROOT / "python/glue.h", "-xc", "-",
            input="".join(f'_Static_assert({fact}, "{fact}");\n' for fact in facts))

    def test_every_function_is_declared_and_given_all_its_sizes(self):
        declared = set(re.findall(r"^CW_API [^(]*\b(cw_\w+)\(", HEADERS, re.MULTILINE))
        self.assertEqual({name for name in declarations.functions if name.startswith("cw_")}, declared)
        for name in (name for name in declared if name.endswith("_sized")):
            sizes = [each for each in declarations.functions[name].parameters if each.name.endswith("_size")]
            self.assertEqual(len(declarations.sizes[name]), len(sizes), name)
        self.assertEqual(declarations.sizes["cw_profile_trees_sized"],
                         (ctypes.sizeof(c.cw_call_tree), ctypes.sizeof(c.cw_call_node)))

    def test_every_name_that_the_package_uses_is_in_the_headers(self):
        self.assertEqual([name for name in re.findall(r"\bc\.(\w+)", SOURCES) if not hasattr(c, name)], [])

    def test_every_function_is_used_or_known_to_be_left_out(self):
        used = set(re.findall(r"\bcw_\w+", SOURCES))
        used |= {f"{kind}_new" for kind in re.findall(r'Handle\.new\("(\w+)"', SOURCES)}
        used |= {f"{enum}_name" for enum in declarations.enums}
        declared = {name.removesuffix("_sized") for name in declarations.functions
                    if name.startswith("cw_") and not name.endswith("_free")}
        self.assertEqual(declared - used, ONLY_IN_C)

    def test_every_code_in_an_event_can_be_named(self):
        events = (ROOT / "include/corewalk/event.h").read_text()
        coded = re.findall(r"uint8_t (\w+); +/\* (cw_\w+)", events)
        for kind in declarations.enums["cw_event_type"]:
            for field in _batches._payload(kind):
                if field.base in declarations.enums:
                    coded.append((field.name, field.base))
                self.assertEqual(field.is_pointer, field.name in _batches.STRING_COLUMNS, field)
        self.assertEqual(set(coded), set(_batches.ENUMS.items()))

    def test_c_that_is_not_understood_is_refused(self):
        for text in ("struct s { int a[2][3]; };", "int f(int a[], ...);", "enum e { A = 1 + 2 };", "long f(void);"):
            with self.assertRaises((ImportError, KeyError, ValueError), msg=text):
                Declarations(text)

    def test_the_version_and_constants_are_those_of_the_headers(self):
        self.assertIn(f'#define CW_VERSION "{corewalk.__version__}"', HEADERS)
        self.assertEqual((corewalk.RANGE_CONDITIONAL, corewalk.NO_ADDRESS, corewalk.NO_SOURCE), (2, 2**64 - 1, 65535))
