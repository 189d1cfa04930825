#include "capture/infer/phase.h"

#include "capture/defaults.h"

enum {
    FRAME_SYMBOLS = FRAME_SIZE - 1,
    FIRST_ID_SYMBOL = 256,
    SYMBOL_COUNT = FIRST_ID_SYMBOL + CW_TRACE_ID_COUNT,
    SYNC_SIZE = 4,
    LEAST_PROBE_SIZE = 256, /* bytes */
};

struct symbol_counts {
    uint32_t counts[SYMBOL_COUNT];
};

const uint8_t *find_full_sync(const uint8_t *bytes, size_t size)
{
    return memmem(bytes, size, "\xff\xff\xff\x7f", 4);
}

uint64_t find_syncs(const struct dump *dump, struct stretch stretch, unsigned phase)
{
    uint8_t bytes[4 * PROBE_SIZE];
    for (uint64_t at = stretch.position, limit = at + stretch.size; at < limit;) {
        size_t size = dump_read(dump, at, bytes, MIN(sizeof bytes, limit - at + PROBE_SIZE / 8));
        size_t end = 0;
        for (const uint8_t *sync; (sync = find_full_sync(bytes + end, size - end));) {
            if (at + (size_t)(sync - bytes) >= limit)
                return 0;
            for (end = (size_t)(sync - bytes); end + SYNC_SIZE <= size; end += SYNC_SIZE)
                if (!find_full_sync(bytes + end, SYNC_SIZE))
                    break;
            if (end + SYNC_SIZE <= size && (at + end) % FRAME_SIZE != phase)
                return at + end;
        }
        /* A run that meets the end of what was read is seen again. */
        at = size < sizeof bytes ? limit : at + size - 2 * SYNC_SIZE;
    }
    return 0;
}

/* A byte of a frame as a data value, or as an ID after FIRST_ID_SYMBOL. */
static unsigned symbol(const uint8_t *frame, unsigned index)
{
    unsigned byte = frame[index];
    if (index % 2)
        return byte;
    return byte & 1 ? FIRST_ID_SYMBOL + byte / 2 : byte | bit(frame[FRAME_SYMBOLS], index / 2);
}

static void count_frames(struct symbol_counts *symbols, const uint8_t *frames, size_t count)
{
    for (const uint8_t *frame = frames; count--; frame += FRAME_SIZE) {
#pragma GCC unroll 15
        for (unsigned i = 0; i < FRAME_SYMBOLS; i++)
            symbols->counts[symbol(frame, i)]++;
    }
}

struct phase_probe {
    uint64_t position;
    size_t frame_count; /* whole frames that fit in every phase */
    uint8_t bytes[PROBE_SIZE];
};

/* A sync may change the phase, so a probe ends at one, or starts after one at its very start. */
static void take_probe(struct phase_probe *probe, const struct dump *dump, uint64_t position)
{
    position = MAX(position, find_syncs(dump, (struct stretch){position, 1}, ANY_PHASE));
    size_t size = dump_read(dump, position, probe->bytes, PROBE_SIZE);
    const uint8_t *sync = find_full_sync(probe->bytes, size);
    if (sync)
        size = (size_t)(sync - probe->bytes);
    probe->position = position;
    probe->frame_count = size < FRAME_SYMBOLS ? 0 : (size - FRAME_SYMBOLS) / FRAME_SIZE;
}

/* How unevenly byte values are spread under a phase; 0 if that phase gives many reserved IDs. */
static uint64_t orderliness(const struct phase_probe *probe, unsigned phase)
{
    struct symbol_counts symbols = {0};
    count_frames(&symbols, probe->bytes + (next_frame(probe->position, phase) - probe->position),
                 probe->frame_count);
    uint64_t sum = 1, ids = 0, reserved = 0;
    for (unsigned value = 0; value < SYMBOL_COUNT; value++)
        sum += (uint64_t)symbols.counts[value] * symbols.counts[value];
    for (unsigned id = 1; id < CW_TRACE_ID_COUNT; id++) {
        ids += symbols.counts[FIRST_ID_SYMBOL + id];
        if (!is_source_id(id) && id != FLUSH_ID && id != TRIGGER_ID)
            reserved += symbols.counts[FIRST_ID_SYMBOL + id];
    }
    return reserved > 1 + ids / 32 ? 0 : sum;
}

size_t phases_at(const struct dump *dump, uint64_t position, uint8_t phases[FRAME_SIZE])
{
    struct phase_probe probe;
    take_probe(&probe, dump, position);
    uint64_t scores[FRAME_SIZE];
    size_t count = 0;
    for (unsigned phase = 0; phase < FRAME_SIZE; phase++) {
        if (!(scores[phase] = orderliness(&probe, phase)))
            continue;
        size_t at = count++;
        for (; at && scores[phases[at - 1]] < scores[phase]; at--)
            phases[at] = phases[at - 1];
        phases[at] = (uint8_t)phase;
    }
    return count;
}

unsigned phase_at(const struct dump *dump, uint64_t position, unsigned presumed)
{
    struct phase_probe probe;
    take_probe(&probe, dump, position);
    if (probe.frame_count * FRAME_SIZE < LEAST_PROBE_SIZE)
        return presumed;
    uint64_t best = orderliness(&probe, presumed);
    best += best / 32;
    unsigned found = presumed;
    for (unsigned phase = 0; phase < FRAME_SIZE; phase++) {
        uint64_t score = phase == presumed ? 0 : orderliness(&probe, phase);
        if (score > best) {
            best = score;
            found = phase;
        }
    }
    return found;
}

/* The logarithm of a frame's likelihood, given the counts of symbols, in half bits. */
static int likelihood(const struct symbol_counts *symbols, const uint8_t *frame)
{
    int sum = 0;
    for (unsigned i = 0; i < FRAME_SYMBOLS; i++) {
        uint64_t weight = 8 * (uint64_t)symbols->counts[symbol(frame, i)] + 1;
        sum += 63 - __builtin_clzll(weight * weight);
    }
    return sum;
}

uint64_t phase_change(const struct dump *dump, uint64_t position, unsigned before, unsigned after)
{
    uint8_t bytes[4 * PROBE_SIZE];
    uint64_t start = next_frame(position - MIN(position, PROBE_SIZE), before);
    size_t size = dump_read(dump, start, bytes, sizeof bytes);
    size_t shift = next_frame(start, after) - start;
    size_t count = size < shift ? 0 : (size - shift) / FRAME_SIZE, change = count / 2;
    /* Each round learns what is usual from either side of the last guess. */
    for (int round = 0; round < 3; round++) {
        struct symbol_counts symbols = {0};
        count_frames(&symbols, bytes, change);
        count_frames(&symbols, bytes + shift + change * FRAME_SIZE, count - change);
        int lead = 0, best = 0;
        change = 0;
        for (size_t i = 0; i < count; i++) {
            const uint8_t *frame = bytes + i * FRAME_SIZE;
            lead += likelihood(&symbols, frame) - likelihood(&symbols, frame + shift);
            if (lead > best) {
                best = lead;
                change = i + 1;
            }
        }
    }
    return start + change * FRAME_SIZE;
}
