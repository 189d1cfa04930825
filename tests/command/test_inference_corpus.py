"""Each public buffer, given alone with its images, yields the instructions of its snapshot."""
import os
import re
import unittest
from concurrent.futures import ThreadPoolExecutor

from support import CASES, CORPUS, Case, corewalk, events, finding_codes, info, needs_shared

# Too many instructions to list quickly; their totals by source are compared.
MANY = 20000


def read_ini(path):
    """Sections as lists of (key, value), since keys repeat and hold colons."""
    sections = {}
    for line in path.read_text().splitlines():
        line = line.strip()
        if line.startswith("["):
            entries = sections.setdefault(line.strip("[]"), [])
        elif "=" in line and line[0] not in ";#":
            entries.append(tuple(part.strip() for part in line.split("=", 1)))
    return sections


def image_options(snapshot, scratch):
    """The dumps of all the cores, each cut out into a file of its own."""
    dumps = {}
    for _, name in read_ini(snapshot / "snapshot.ini")["device_list"]:
        for section, entries in read_ini(snapshot / name).items():
            dump = dict(entries)
            if section.startswith("dump") and (snapshot / dump["file"]).exists():
                numbers = (int(dump.get(key, "0"), 0) for key in ("address", "offset", "length"))
                dumps[dump["file"], *numbers] = None
    options = []
    for index, (name, address, offset, length) in enumerate(dumps):
        path = scratch / f"{snapshot.name}-{index}.bin"
        path.write_bytes((snapshot / name).read_bytes()[offset:][:length or None])
        options += ["--image", f"{path}@{address:#x}"] if path.stat().st_size else []
    return options


def buffers(snapshot):
    """Each buffer's section and file."""
    metadata = read_ini(snapshot / "trace.ini")
    for section in re.findall(r"\w+", dict(metadata["trace_buffers"])["buffers"]):
        yield section, snapshot / dict(metadata[section])["file"]


def with_one_buffer(snapshot, section, directory):
    directory.mkdir()
    for path in snapshot.iterdir():
        if path.name != "trace.ini":
            (directory / path.name).symlink_to(path)
    text = (snapshot / "trace.ini").read_text()
    (directory / "trace.ini").write_text(re.sub(r"(?m)^buffers=.*", f"buffers={section}", text))
    return directory


def ranges(*arguments):
    """Each source's, in order. A bare buffer does not hold its source's ID."""
    by_source = {}
    for event in events(*arguments, status=None):
        if event["type"] == "range":
            by_source.setdefault(event["source"], []).append((event["start"], event["end"]))
    return [by_source[source] for source in sorted(by_source)]


def totals(summary):
    return [source["instructions"] for source in summary["sources"] if source["instructions"]]


@needs_shared
class Corpus(Case):
    def misses(self, snapshot):
        """The snapshot's buffers, each with whether it came out otherwise when given alone."""
        images = image_options(snapshot, self.scratch)
        result = []
        for section, path in buffers(snapshot):
            alone = with_one_buffer(snapshot, section, self.scratch / f"{snapshot.name}-{section}")
            wanted, found = info(alone, status=None), info(path, *images, status=None)
            same = totals(wanted) == totals(found) and (
                not 0 < wanted["instructions"] < MANY or ranges(alone) == ranges(path, *images))
            result.append(None if same else (snapshot.name, path, images, wanted, found))
        return result

    def test_each_buffer_alone(self):
        snapshots = sorted(path.parent for folder in (CORPUS, CASES) for path in folder.rglob("snapshot.ini"))
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            results = [result for results in pool.map(self.misses, snapshots) for result in results]
        misses = [result for result in results if result]
        print(f"{len(results) - len(misses)} of {len(results)} buffers give their snapshot's instructions")
        self.assertEqual([miss[0] for miss in misses], ["ete_spec_2"])

        # The bytes cannot decide: a greater depth of speculation reads them as cleanly, and holds back one atom.
        _, path, images, wanted, found = misses[0]
        self.assertEqual(finding_codes(found) - finding_codes(wanted), {"ambiguous"})
        self.assertIn("TRCIDR8", found["findings"][0]["message"])
        told = info(path, *images, "--reg", "TRCIDR8=" + wanted["sources"][0]["registers"]["TRCIDR8"])
        self.assertEqual((totals(told), finding_codes(told)), (totals(wanted), finding_codes(wanted)))

    def test_swo_with_no_syncs(self):
        path = CORPUS / "stm32f105-swo/swo.bin"
        self.assertEqual([(source["id"], source["protocol"], source["core"]) for source in info(path)["sources"]],
                         [(1, "itm", "Cortex-M"), (2, "etm3", "Cortex-M")])
        self.assertIn("On", corewalk("console", path).stdout)

    def test_itm_from_a_cortex_m7(self):
        for name, ids in ("blinky.swo", [0]), ("reset.swo", [0]), ("blinky.etb", [1, 2]):
            sources = info(CORPUS / "ctrace" / name)["sources"]
            self.assertEqual([(source["id"], source["protocol"]) for source in sources],
                             [(number, "itm") for number in ids])


if __name__ == "__main__":
    unittest.main()
