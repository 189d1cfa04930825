"""Checks that the headers keep the ABI in baseline.xml, or with --write makes that file again.

The library exports exactly what the headers declare (tests/installed checks that). So the ABI is
read from a stub that points at each function, which takes no build and shows no private type.
"""
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from xml.etree import ElementTree

BASELINE = Path(__file__).resolve().with_name("baseline.xml")
INCLUDE = BASELINE.parents[2] / "include"

# Their sizes travel with each call, or the library gives them one at a time.
GROWABLE = {f"cw_{name}" for name in """
    annotation branch_count buffer call_node call_site call_step call_tree counted_instruction covered_branch
    covered_file covered_function covered_line crash_site decoder_options difference excess finding frame function_change
    lane latency latency_bin limits_met line location module_count packet
    profile_row range_count running_total slice slow_call source timeline totals""".split()}


def describe(include, scratch):
    """The ABI of the headers in a directory, as abidw's XML."""
    headers = "".join(path.read_text() for path in sorted(include.glob("corewalk/*.h")))
    functions = re.findall(r"^CW_API [^(]*\b(cw_\w+)\(", headers, re.MULTILINE)
    flags = [name for name in re.findall(r"^ +(CW_\w+) = \w", headers, re.MULTILINE)
             if not name.endswith("_LIMIT")]
    (scratch / "stub.c").write_text(
        "#include <corewalk/corewalk.h>\n" +
        "".join(f"__typeof__({name}) *{name}_;\n" for name in functions) +
        "enum flags {" + "".join(f"{name}_ = {name}," for name in flags) + "} flags;\n")
    subprocess.run(["cc", "-g", "-shared", "-fPIC", "-I", include, "-o", "stub.so", "stub.c"],
                   cwd=scratch, check=True)
    return subprocess.run(
        ["abidw", "--no-architecture", "--no-corpus-path", "--no-comp-dir-path", "--no-show-locs",
         "--no-elf-needed", "--type-id-style", "hash", "stub.so"],
        cwd=scratch, check=True, stdout=subprocess.PIPE, text=True).stdout


def offset_of(member):
    return int(member.get("layout-offset-in-bits"))


def without_additions(old, new):
    """Takes out of `new` what a release may add, and out of both the constants.
    abidiff's own suppressions would hide other changes to the same type as well."""
    structs = {each.get("name"): each for each in old.iter("class-decl")}
    for struct in new.iter("class-decl"):
        before = structs.get(struct.get("name"))
        if before is None or struct.get("name") not in GROWABLE:
            continue
        # A member within the old size would lie in padding, which old programs need not zero.
        size = int(before.get("size-in-bits"))
        added = [member for member in struct.findall("data-member") if offset_of(member) >= size]
        for member in added:
            struct.remove(member)
            struct.set("size-in-bits", str(size))

    payloads = {each.get("name") for union in old.iter("union-decl") for each in union.iter("var-decl")}
    for union in new.iter("union-decl"):
        for member in union.findall("data-member"):
            if member.find("var-decl").get("name") not in payloads:
                union.remove(member)

    for enumeration in *old.iter("enum-decl"), *new.iter("enum-decl"):
        for constant in enumeration.findall("enumerator"):
            enumeration.remove(constant)


def constants(tree):
    """abidiff overlooks a constant that takes the value of another, so these are compared here."""
    return {constant.get("name"): constant.get("value")
            for enumeration in tree.iter("enum-decl") for constant in enumeration.iter("enumerator")
            if constant.get("name") != f"{enumeration.get('name').upper()}_COUNT"}


def breaks(old_text, new_text, scratch):
    """A report of what would break a program built for the old ABI; empty if nothing."""
    old, new = ElementTree.fromstring(old_text), ElementTree.fromstring(new_text)
    values = constants(new)
    report = "".join(f"{name} changed from {value} to {values.get(name)}\n"
                     for name, value in constants(old).items() if values.get(name) != value)
    without_additions(old, new)
    for name, tree in ("old.xml", old), ("new.xml", new):
        # abidiff knows its format by a quote that is single.
        (scratch / name).write_text(ElementTree.tostring(tree, "unicode").replace('"', "'"))
    result = subprocess.run(["abidiff", "--no-added-syms", "old.xml", "new.xml"], cwd=scratch,
                            capture_output=True, text=True)
    return report + (result.stdout + result.stderr or "abidiff failed" if result.returncode else "")


def main():
    with tempfile.TemporaryDirectory() as directory:
        scratch = Path(directory)
        current = describe(INCLUDE, scratch)
        if sys.argv[1:] == ["--write"]:
            BASELINE.write_text(current)
        elif report := breaks(BASELINE.read_text(), current, scratch):
            sys.exit(f"{report}\nThis breaks the ABI: see Compatibility in docs/library.md.")


if __name__ == "__main__":
    main()
