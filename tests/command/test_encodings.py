"""Every legal encoding of one execution decodes to the same events, counts and edges."""
import re

from generator import Truth, generate, joined, needs_generator, recorded
from support import Case, corewalk, events, info
from test_generator import RANGE, GeneratorCase, needs_opencsd

# Where an event's packet is, and what only says which packets were chosen.
ENCODING_FIELDS = {"offset", "at_target"}
TIMED = "--timestamps --cycles"


@needs_generator
class SameResult(Case):
    def result(self, program, options, vary, seed, syncs):
        path = self.scratch / "snapshot"
        generate("snapshot", "-o", path, "--limit", "20K", "--switch-interval", 150, "--vary", vary,
                 "--seed", seed, "--sync-period", 300 * syncs, *options.split(), recorded(program))
        # Syncs come after so many bytes, and bring a context and a timestamp.
        moved = {"context", "timestamp"} if syncs else set()
        decoded = []
        for event in events(path):
            # A context that comes before its address cannot tell A32 from T32.
            ignored = ENCODING_FIELDS | ({"isa"} if event["type"] == "context" else set())
            if event["type"] not in moved:
                decoded.append({name: event[name] for name in event.keys() - ignored})
        self.assertTrue(Truth(path / "truth.txt").runs == joined(
            (event["source"], int(event["start"], 16), int(event["end"], 16), event["instructions"])
            for event in decoded if event["type"] == "range"), "the ranges differ from the truth")
        summary = info(path)
        self.assertEqual(summary["findings"], [])
        edges = corewalk("profile", path, "--format", "autofdo", "--all-edges").stdout
        return decoded, summary["instructions"], edges, (path / "trace.bin").read_bytes()

    def check(self, program, options):
        for seed, syncs in (1, False), (2, True):
            with self.subTest(program=program, options=options, seed=seed):
                plain = self.result(program, options, "none", seed, syncs)
                varied = self.result(program, options, "all", seed, syncs)
                for index, (expected, found) in enumerate(zip(plain[0], varied[0])):
                    self.assertEqual(found, expected, f"event {index}")
                self.assertEqual(len(varied[0]), len(plain[0]))
                self.assertEqual(varied[1:3], plain[1:3])
                self.assertNotEqual(varied[3], plain[3])

    def test_etm4(self):
        self.check("interpret-a64", "--bare")
        self.check("library-t32", f"--return-stack --speculation 9 {TIMED}")

    def test_ete(self):
        self.check("library-a64", f"--protocol ete --return-stack {TIMED}")
        self.check("sort-a64", f"--protocol ete --speculation 20 --commits-in-cycles {TIMED}")
        self.check("library-t32", "--protocol ete --bare --return-stack")

    def test_ptm(self):
        self.check("library-t32", "--protocol ptm --timestamps")
        self.check("library-a32", f"--protocol ptm --return-stack {TIMED}")

    def test_etm3(self):
        self.check("library-t32", "--protocol etm3 --timestamps")
        self.check("library-a32", f"--protocol etm3 --alternative-branches {TIMED}")

    def test_the_rare_packets_are_drawn(self):
        generate("snapshot", "-o", self.scratch, "--limit", "20K", "--protocol", "ete", "--vary", "all",
                 "--speculation", 9, recorded("library-a64"))
        listing = corewalk("packets", self.scratch).stdout
        for phrase in (" q ", "source-address", "mispredict", "ignore", r"context$",
                       *(f"cancel format={number}" for number in (1, 2, 3))):
            self.assertTrue(re.search(phrase, listing, re.MULTILINE), phrase)
