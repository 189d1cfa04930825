/* Finds where the frames of a dump change phase in a way that the deformatter cannot follow: at a
 * seam that no barrier marks, or after a barrier that part of a frame follows. */
#include "capture/infer/inference.h"
#include "capture/infer/phase.h"

enum {
    MOST_PROBES = 16,
    MOST_CHANGES = 16,
    /* A change of phase is found to within a frame or two. The frames in doubt go to the later
     * piece, which reads nothing before a sync. */
    GUARD = 3 * FRAME_SIZE,
    STRAY_ID_COST = 4 * BYTE_COST,
};

/* Scores how well the known sources read some stretches of frames. */
static int64_t score_stretches(struct inference *inference, const struct stretch *stretches,
                               size_t count)
{
    sample_clear(&inference->sample);
    for (size_t i = 0; i < count; i++)
        sample_add(&inference->sample, &inference->dump, CW_FRAMING_FRAMES, stretches[i]);
    uint8_t ids[CW_TRACE_ID_COUNT];
    int64_t score =
        -STRAY_ID_COST * (int64_t)sample_ids(&inference->sample, CW_FRAMING_FRAMES, ids);
    for (size_t i = 0; i < inference->layout_fit.source_count; i++) {
        const cw_source *source = &inference->layout_fit.sources[i];
        struct excerpt excerpt = whole_stream(&inference->sample.id_streams[source->id]);
        struct trial_result result = trial_decode(&inference->decoder, source, excerpt, NO_LIMIT);
        score += score_of(&result, excerpt);
    }
    return score;
}

static struct stretch between(uint64_t from, uint64_t to)
{
    return (struct stretch){from, to - MIN(from, to)};
}

/* Cuts the last piece at a change of phase, if that reads better than leaving it whole. `before`
 * differs from the piece's phase only if that phase was measured beyond the change. */
static bool cut(struct inference *inference, uint64_t change, unsigned before, unsigned after,
                uint64_t floor)
{
    struct stretch *last = &inference->pieces.items[inference->pieces.count - 1];
    uint64_t from = MAX(change - MIN(change, WINDOW_SIZE / 2), floor),
             to = change + WINDOW_SIZE / 2;
    uint64_t end = change - MIN(change, GUARD);
    struct stretch parts[] = {between(next_frame(from, before), end),
                              between(next_frame(end, after), to)};
    bool misjudged = !floor && before != last->position % FRAME_SIZE;
    struct stretch whole = between(next_frame(from, misjudged ? after : before), to);
    if (end <= last->position ||
        score_stretches(inference, parts, 2) <= score_stretches(inference, &whole, 1))
        return false;
    *last = between(misjudged ? before : last->position, end);
    inference->pieces.items[inference->pieces.count++] =
        between(parts[1].position, inference->dump.size);
    return true;
}

/* The deformatter takes a frame to start where a barrier ends. Cuts the last piece there if frames
 * read better in another phase, and returns their phase. */
static unsigned pass_barrier(struct inference *inference, uint64_t end)
{
    unsigned presumed = end % FRAME_SIZE, phase = phase_at(&inference->dump, end, presumed);
    struct stretch *last = &inference->pieces.items[inference->pieces.count - 1];
    struct stretch as_is = {end, 2 * PROBE_SIZE}, moved = {next_frame(end, phase), as_is.size};
    if (phase == presumed ||
        score_stretches(inference, &moved, 1) <= score_stretches(inference, &as_is, 1))
        return presumed;
    *last = between(last->position, end);
    inference->pieces.items[inference->pieces.count++] =
        between(moved.position, inference->dump.size);
    return phase;
}

/* Narrows down a change from `phase`, which holds at `low`, and returns the phase after it. */
static unsigned bisect(const struct dump *dump, uint64_t *low, uint64_t high, unsigned phase)
{
    while (high - *low > PROBE_SIZE) {
        uint64_t middle = *low + (high - *low) / 2;
        *(phase_at(dump, middle, phase) == phase ? low : &high) = middle;
    }
    return phase_at(dump, high, phase);
}

bool infer_pieces(struct inference *inference)
{
    const struct dump *dump = &inference->dump;
    const struct dump_layout *layout = &inference->layout_fit.layout;
    inference->pieces.count = 0;
    if (!ARRAY_RESERVE(inference->pieces, MOST_CHANGES + 1))
        return false;
    inference->pieces.items[inference->pieces.count++] = between(layout->frame_offset, dump->size);
    if (layout->framing != CW_FRAMING_FRAMES || !inference->layout_fit.source_count ||
        dump->file->size == SIZE_OF_STREAM || dump->size < PROBE_SIZE)
        return true;

    unsigned phase = layout->frame_offset % FRAME_SIZE;
    if (!inference->capture->options.frame_offset.given)
        phase = phase_at(dump, 0, phase);
    uint64_t last = dump->size - PROBE_SIZE / 2, step = MAX(last / MOST_PROBES, 2 * PROBE_SIZE);
    uint64_t low = layout->frame_offset, floor = 0, reach = BARRIER_SEARCH / MOST_PROBES;
    for (int changes = 0; low < last && changes < MOST_CHANGES;) {
        uint64_t high = MIN(low + step, last);
        uint64_t barrier = find_syncs(dump, between(low, MIN(high, low + reach)), phase);
        if (barrier)
            high = MAX(low, barrier - MIN(barrier, PROBE_SIZE / 2));
        bool holds = phase_at(dump, high, phase) == phase;
        if (holds && !barrier) {
            low = high;
            continue;
        }
        changes++;
        unsigned after = holds ? phase : bisect(dump, &low, high, phase);
        if (!holds)
            barrier = find_syncs(dump, (struct stretch){low, PROBE_SIZE + FRAME_SIZE}, ANY_PHASE);
        if (barrier) {
            phase = pass_barrier(inference, barrier);
            low = floor = barrier;
            continue;
        }
        uint64_t change = phase_change(dump, low, phase, after);
        if (cut(inference, change, phase, after, floor)) {
            phase = after;
            floor = change;
            low = MAX(low + FRAME_SIZE, change);
        } else {
            phase = floor ? phase : layout->frame_offset % FRAME_SIZE;
            low = high;
        }
    }
    return true;
}
