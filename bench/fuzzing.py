"""Input for examples/afl.c and its peer: short traces of a PIE and its libraries, under ASLR."""
from pathlib import Path

import workloads as w

TRACE_BYTES = 14_000
LAYOUTS = 16
SYNC = bytes(11) + b"\x80"
TRACE_ID = 0x10


def up_to_last_atoms(stream: bytes) -> bytes:
    """OpenCSD does not tell the target of a branch that ends a trace, so no trace ends with one.
    Of three bytes like these, the last cannot be part of an address."""
    end = len(stream)
    while min(stream[end - 3:end]) < 0xc0:
        end -= 1
    return stream[:end]


def in_frames(stream: bytes) -> bytes:
    """Formatter frames that each name the ID. The last is filled with ETMv4's Trace On packets."""
    stream += b"\x04" * (-len(stream) % 14)
    frames = bytearray()
    for at in range(0, len(stream), 14):
        frame = bytearray([TRACE_ID << 1 | 1, *stream[at:at + 14], 0])
        for i in range(2, 15, 2):
            frame[15] |= (frame[i] & 1) << i // 2
            frame[i] &= 0xfe
        frames += frame
    return bytes(frames)


def runs(count: int) -> tuple[Path, list[str]]:
    """A list of runs, and their ELF files. One long run is cut at its syncs, so the traces take
    different paths. Each has another layout than the one before it."""
    folder = w.INPUTS / "fuzzing"
    folder.mkdir(parents=True, exist_ok=True)
    lines = {}
    for layout in range(LAYOUTS):
        snapshot = w.generate(
            folder / f"layout-{layout}", "snapshot", "--no-truth", "--bare", f"--aslr={layout + 1}",
            f"--sync-period={TRACE_BYTES * 14 // 16}", "--bytes=2M", w.recorded("library-pie-a64"))
        truth = (snapshot / "truth.txt").read_text().splitlines()
        images = [line.split(maxsplit=3)[2:] for line in truth if line.startswith("image ")]
        pieces = (snapshot / "trace.bin").read_bytes().split(SYNC)[1:-1]
        for index in range(layout, len(pieces) // LAYOUTS * LAYOUTS - LAYOUTS, LAYOUTS):
            trace = folder / f"{index}.bin"
            trace.write_bytes(in_frames(SYNC + up_to_last_atoms(pieces[index])))
            lines[index] = " ".join([trace.name, *(base for base, _ in images)]) + "\n"
    order = sorted(lines)
    listing = folder / f"runs-{count}.txt"
    listing.write_text("".join(lines[order[i % len(order)]] for i in range(count)))
    return listing, [path for _, path in images]
