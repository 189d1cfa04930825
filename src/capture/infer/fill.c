#include "capture/infer/fill.h"

#include "capture/infer/phase.h"

enum {
    WORD_SIZE = 4,
    LEAST_FRAMES = 8,
    LEAST_STRAY_IDS = 12, /* more than a chip has sources that never synchronise */
    TRACE_WEIGHT = 3,     /* a frame that may be trace outweighs this many that cannot be */
    GIVE_UP = 8 * TRACE_WEIGHT,
};

/* How many bytes repeat the first word. A repeated halfword may be an ITM's packet. */
static size_t repeats(const uint8_t *bytes, size_t size)
{
    if (size < 2 * WORD_SIZE || (load(bytes, 2) == load(bytes + 2, 2) && bytes[0] != bytes[1]))
        return 0;
    size_t count = WORD_SIZE;
    while (count < size && bytes[count] == bytes[count - WORD_SIZE])
        count++;
    return count < 2 * WORD_SIZE ? 0 : count;
}

/* Whether all values are about as common. In trace a few are far commoner than the rest. */
static bool is_random(const uint8_t bytes[FILL_BLOCK])
{
    uint32_t counts[UINT8_MAX + 1] = {0}, pairs = 0;
    for (size_t i = 0; i < FILL_BLOCK; i++)
        pairs += counts[bytes[i]]++;
    uint32_t expected = FILL_BLOCK * (FILL_BLOCK - 1) / 2 / COUNT_OF(counts);
    return pairs < expected + expected / 32;
}

struct fill fill_at(const struct dump *dump, uint64_t position)
{
    struct fill fill = {position, 0, true};
    uint8_t bytes[FILL_BLOCK];
    for (size_t size; (size = dump_read(dump, fill.end, bytes, sizeof bytes));) {
        size_t count = repeats(bytes, size);
        uint32_t word = count ? (uint32_t)load(bytes, WORD_SIZE) : 0;
        fill.is_uniform &= count == size && (fill.end == position || word == fill.word);
        fill.word = count ? word : fill.word;
        if (count < size && !(size == FILL_BLOCK && is_random(bytes))) {
            fill.end += count - count % WORD_SIZE;
            break;
        }
        fill.end += size;
    }
    return fill;
}

/* The counts so far, in a scan of frames from one end of the dump inwards. */
struct fill_scan {
    int64_t score;
    uint64_t frames, patterned;
    size_t stray_ids;
};

static void scan_frame(struct fill_scan *scan, const uint8_t *frame, const bool *is_real,
                       bool *is_seen)
{
    bool has_stray = false;
    for (size_t at = 0; at < FRAME_SIZE - 1; at += 2) {
        uint8_t id = frame[at] >> 1;
        if (!(frame[at] & 1) || is_real[id] || id == NULL_ID || id == FLUSH_ID || id == TRIGGER_ID)
            continue;
        has_stray = true;
        scan->stray_ids += !is_seen[id];
        is_seen[id] = true;
    }
    /* A frame holds 15 bytes of trace, so no trace but zeros makes it repeat a word. The
     * deformatter passes over zeros and ones by itself. */
    uint32_t word = (uint32_t)load(frame, WORD_SIZE);
    bool is_patterned = word && word != UINT32_MAX && repeats(frame, FRAME_SIZE) == FRAME_SIZE &&
                        !find_full_sync(frame, FRAME_SIZE);
    scan->frames++;
    scan->patterned += is_patterned;
    scan->score += has_stray || is_patterned ? 1 : -TRACE_WEIGHT;
}

uint64_t fill_in_frames(const struct dump *dump, struct stretch frames, bool at_end,
                        const bool is_real[CW_TRACE_ID_COUNT])
{
    uint64_t whole = frames.size - frames.size % FRAME_SIZE;
    struct fill_scan scan = {0}, best = {0};
    bool is_seen[CW_TRACE_ID_COUNT] = {0};
    uint8_t bytes[FILL_BLOCK];
    for (uint64_t done = 0; done < whole && scan.score > best.score - GIVE_UP; done += FILL_BLOCK) {
        size_t size = MIN(FILL_BLOCK, whole - done);
        uint64_t position = frames.position + (at_end ? whole - done - size : done);
        if (dump_read(dump, position, bytes, size) < size)
            return 0;
        for (size_t at = 0; at < size && scan.score > best.score - GIVE_UP; at += FRAME_SIZE) {
            scan_frame(&scan, bytes + (at_end ? size - FRAME_SIZE - at : at), is_real, is_seen);
            best = scan.score > best.score ? scan : best;
        }
    }
    uint64_t size = best.frames * FRAME_SIZE;
    if (best.patterned < LEAST_FRAMES) {
        /* Frames in another phase have stray IDs too. */
        uint8_t phases[FRAME_SIZE];
        if (best.stray_ids < LEAST_STRAY_IDS ||
            (at_end && phases_at(dump, frames.position + whole - MIN(size, PROBE_SIZE), phases)))
            return 0;
    }
    return size + (at_end ? frames.size - whole : 0);
}
