"""An SWO pin in its UART mode, and what a receiver makes of it."""
import bisect
import random


def edges_of(data, seed=1):
    """(time in bits, level) for each change. Bytes come in bursts, with the pin high between them."""
    draw, time, edges = random.Random(seed), 20, [(0, 1)]
    for byte in data:
        for level in 0, *(byte >> bit & 1 for bit in range(8)), 1:
            if level != edges[-1][1]:
                edges.append((time, level))
            time += 1
        time += draw.randrange(40) if draw.randrange(4) == 0 else 0
    return edges + [(time + 20, 1)]


def received(data, speed):
    """By a receiver that runs at `speed` times the pin's, and that passes on frames with no stop bit."""
    edges = edges_of(data)
    times, found, ready = [time for time, _ in edges], bytearray(), 0
    for start, level in edges:
        if level == 0 and start >= ready:
            bits = [edges[bisect.bisect(times, start + (bit + 1.5) / speed) - 1][1] for bit in range(8)]
            found.append(sum(level << bit for bit, level in enumerate(bits)))
            ready = start + 9.5 / speed
    return bytes(found)
