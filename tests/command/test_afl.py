"""examples/afl.c: one decoder follows images that move, and ASLR does not show in the map."""
import unittest

from generator import generate, needs_generator, recorded
from support import BUILD, EMULATOR, Case, run

PEER = BUILD / "bench/opencsd-afl"


@needs_generator
class EdgeMap(Case):
    def setUp(self):
        super().setUp()
        self.runs = []
        for seed in 1, 2, 3:
            snapshot = self.scratch / str(seed)
            generate("snapshot", "-o", snapshot, "--no-truth", "--aslr", seed, "--limit", 150_000,
                     recorded("library-pie-a64"))
            images = [line.split(maxsplit=3)[2:]
                      for line in (snapshot / "truth.txt").read_text().splitlines()
                      if line.startswith("image ")]
            self.runs.append(" ".join([f"{seed}/trace.bin", *(base for base, _ in images)]))
            self.images = [path for _, path in images]

    def summary(self, order, client=(*EMULATOR, BUILD / "bench/afl-example")):
        return run(*client, *self.images, cwd=self.scratch,
                   input="\n".join(self.runs[i] for i in order)).stdout

    def test_the_map_is_the_same_wherever_the_images_are(self):
        self.assertEqual(len({base for line in self.runs for base in line.split()[1:]}), 9)
        moved = self.summary([0, 1, 2, 0, 2])
        self.assertEqual(moved, self.summary([1] * 5))
        self.assertGreater(int(moved.split()[2]), 1000)

    @unittest.skipUnless(PEER.exists(), "OpenCSD's library is not installed")
    def test_opencsd_fills_the_same_map(self):
        peer = ["env", "ASAN_OPTIONS=detect_leaks=0", *EMULATOR, PEER]  # OpenCSD leaks its callback
        self.assertEqual(self.summary([0, 1, 2]), self.summary([0, 1, 2], peer))
