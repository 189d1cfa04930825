"""One C client sees the same elements and packets on the stand-in as on the system's OpenCSD."""
import collections
import configparser
import re
import unittest

from stand_in import LIBRARY, ON_OPENCSD, ON_STAND_IN, first_difference, needs_plain_library
from support import BUILD, CORPUS, needs_shared, run

DUMP = BUILD / "tests/compat/opencsd-dump"

ETM4_REGISTERS = [f"TRCIDR{n}" for n in (0, 1, 2, 8, 9, 10, 11, 12, 13)]
ARMV7_REGISTERS = ["ETMIDR", "ETMCR", "ETMCCER", "ETMTRACEIDR"]
# By device type: the decoder, and its configuration up to the core's profile.
DECODERS = {
    "ETM4": ("ETMV4I", [*ETM4_REGISTERS, "TRCCONFIGR", "TRCTRACEIDR", 0x800]),
    "ETE": ("ETE", [*ETM4_REGISTERS[:4], "TRCDEVARCH", "TRCCONFIGR", "TRCTRACEIDR", 0x864]),
    "ETM3": ("ETMV3", [*ARMV7_REGISTERS, 0x700]),
    "PTM": ("PTM", [*ARMV7_REGISTERS, 0x700]),
    "PFT": ("PTM", [*ARMV7_REGISTERS, 0x700]),
    "STM": ("STM", ["STMTCSR", 0x7f, 0x10000]),
}
DEFAULTS = {"TRCIDR1": 0x4100f403, "TRCDEVARCH": 0x47705a13}
CORTEX_A = 3

# The snapshots that OpenCSD 1.3.3 does not decode properly, and why.
LEFT_OUT = {
    "ete-ite-instr": "it has no Instrumentation packet",
    "feat_cmpbr": "it does not know CB<cc>",
    "pauth_lr": "it does not know RETAASPPC",
    "pauth_lr_Rm": "it does not know RETAASPPCR",
    "texit-poe2": "it does not know TEXIT",
    "itm_only_csformat": "it has no ITM decoder",
    "itm_only_raw": "it has no ITM decoder",
    "ete_ip": "it invents a range before an exception",
    "q_elem": "it invents a range before an exception",
    "armv8_1m_branches": "it does not know the loop instructions",
    "init-short-addr": "it stops part of the way through",
    "m7-excerpt": "it stops at an atom before Trace Info",
    "maxspec78_commopt0": "it ignores the commits in cycle counts",
    "stm_only": "it keeps the master past a Version packet",
    "stm_only-juno": "it stops in the last frame",
    "a55-test-tpiu": "opencsd-dump does not take DSTREAM blocks apart",
}

# Text where it is wrong, which is deleted from both sides.
MISSING_BEFORE_EXCEPTION = r"element \w+ \w+NACC .*\n(?=element \w+ \w+EXCEPTION )"
MASKS = {
    "Snowball": r"timestamp=\w+|element \w+ \w+CYCLE_COUNT .*",
    # It does not know that one branch is in an IT block.
    "TC2": r"element 13 \w+CYCLE_COUNT .*|flag_bits=4?19(?= .* st_addr=c000ce9e )",
    "juno-ret-stck": MISSING_BEFORE_EXCEPTION,
    "juno-uname-001": MISSING_BEFORE_EXCEPTION,
    "juno_r1_1": r"element .*",  # it walks an image that is not the code that ran
}


def read_ini(path):
    ini = configparser.ConfigParser(strict=False, delimiters="=")
    ini.optionxform = str
    ini.read(path)
    return ini


def describe_decoder(device):
    registers = {**DEFAULTS, **{name.split("(")[0]: int(value, 0)
                                for name, value in device["regs"].items()}}
    for prefix, (name, members) in DECODERS.items():
        if device["device"]["type"].startswith(prefix):
            words = [registers.get(member, 0) if isinstance(member, str) else member
                     for member in members]
            yield f"{name}={','.join(map(hex, [*words, CORTEX_A]))}"


def arguments_for(snapshot):
    """Describes the first buffer, its sources, and every core's memory."""
    head = read_ini(snapshot / "snapshot.ini")
    trace = read_ini(snapshot / head["trace"]["metadata"])
    buffer = next(section for section in trace.values() if "file" in section)
    decoders, regions = [], collections.defaultdict(dict)
    for device in (read_ini(snapshot / name) for name in head["device_list"].values()):
        if trace["source_buffers"].get(device["device"]["name"]) == buffer["name"]:
            decoders += describe_decoder(device)
        for dump in (section for name, section in device.items() if name.startswith("dump")):
            numbers = [dump["address"], dump.get("offset", "0"), dump.get("length", "0")]
            regions[snapshot / dump["file"]][",".join(numbers)] = None
    return ["bare" if buffer["format"] == "source_data" else "framed", snapshot / buffer["file"],
            *decoders, *(f"{path}@{','.join(numbers)}" for path, numbers in regions.items())]


def dump(snapshot, environment):
    """The version, and the lines by kind and trace ID."""
    output = run(DUMP, *arguments_for(snapshot), env=environment).stdout
    if snapshot.name in MASKS:
        output = re.sub(MASKS[snapshot.name], "", output)
    version, *lines = filter(None, output.splitlines())
    streams = collections.defaultdict(list)
    for line in lines:
        kind, trace_id, name, _ = (line + " ").split(" ", 3)
        if not re.search("NOT_?SYNC|INCOMPLETE", name):
            streams[kind, trace_id].append(line)
    return version, streams


@needs_plain_library
class Library(unittest.TestCase):
    def test_exports_only_the_c_api_and_needs_only_libc(self):
        names = run("nm", "--dynamic", "--defined-only", "-j", LIBRARY).stdout.split()
        self.assertEqual([name for name in names if not name.startswith("ocsd_")], [])
        self.assertEqual(len(names), 34)
        needed = re.findall(r"NEEDED +(\S+)", run("objdump", "-p", LIBRARY).stdout)
        self.assertEqual([name for name in needed if not name.startswith("ld-")], ["libc.so.6"])

    @needs_shared
    def test_a_client_sees_the_same_on_both(self):
        if "not found" in run("ldd", DUMP, env=ON_OPENCSD).stdout:
            self.skipTest("OpenCSD's own library is absent")
        snapshots = [path.parent for path in sorted(CORPUS.glob("**/snapshot.ini"))]
        for snapshot in (path for path in snapshots if path.name not in LEFT_OUT):
            with self.subTest(snapshot.name):
                version, wanted = dump(snapshot, ON_OPENCSD)
                our_version, found = dump(snapshot, ON_STAND_IN)
                self.assertNotIn("corewalk", version)
                self.assertIn("corewalk", our_version)
                self.assertTrue(wanted)
                for key in wanted:
                    self.assertIsNone(first_difference(wanted[key], found[key]))
