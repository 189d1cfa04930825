/* The fast path through ETMv4 and ETE that does not speculate: one trace cache entry for each
 * segment. An address makes the next key without the entry before it, so look-ups overlap. */
#include "flow/fast_path.h"

#include "protocol/etm4/fields.h"
#include "protocol/etm4/segments.h"
#include "protocol/etm4/state.h"

static NEVER_INLINE struct fast_path walk_atoms(struct fast_path fast, uint64_t bytes,
                                                uint32_t index)
{
    struct atom_packets packets = {bytes, .index = index, .last_size = 1};
    for (; bytes; bytes >>= 8)
        packets.atoms[packets.count++] = etm4_atoms[bytes % COUNT_OF(etm4_atoms)];
    return fast_path_walk_atoms(fast, &packets);
}

/* A Mispredict can turn the last atom until another has come, so a segment is walked only if an
 * atom packet follows it before `limit`, with nothing between but addresses and cycle counts. */
ALWAYS_INLINE bool atom_follows(const uint8_t *index, size_t at, size_t limit)
{
    for (;; at += index[at]) {
        if (LIKELY(index[at] >> SEGMENT_COUNT_SHIFT))
            return at + (index[at] & SEGMENT_SIZE) - (index[at] >> SEGMENT_COUNT_SHIFT) < limit;
        if (!index[at] || at >= limit)
            return false;
    }
}

ALWAYS_INLINE void take_segments(struct source *source, unsigned mode)
{
    struct etm4_state *state = source->state;
    struct stream *stream = source->stream;
    uint64_t *saved_history = state->history.locations;
    uint64_t history[3] = {saved_history[0], saved_history[1], saved_history[2]}, packets = 0;
    size_t at = stream->next, limit = source->limit;
    struct fast_path fast = fast_path_begin(
        &source->walker, (struct byte_offsets){stream->places, stream->base}, stream->next);

    for (;;) {
        size_t size = stream->index[at] & SEGMENT_SIZE;
        size_t count = stream->index[at] >> SEGMENT_COUNT_SHIFT, first_size = size - count;
        if (UNLIKELY(!atom_follows(stream->index, at + size, limit) ||
                     !fast_path_has_room(&fast, at, mode)))
            break;

        const uint8_t *bytes = stream->bytes + at;
        if (first_size && bytes[0] >= ETM4_FIRST_ADDRESS_HEADER) {
            const struct etm4_address_row *row = etm4_address_row(bytes[0] % 16, bytes + 1);
            etm4_remember_address(history, etm4_read_address(row, history, bytes + 1));
            fast_path_target(&fast, history[0], at, first_size, false, mode);
            packets++;
        } else if (first_size) {
            cw_cycles cycles =
                etm4_read_cycle_count(&state->unit, state->history.cycle_threshold, bytes).cycles;
            fast_path_cycles(&fast, cycles, at, first_size, mode);
            packets++;
        }

        uint64_t atoms = replace_low_bits(0, load(bytes + first_size, 8), 8 * count);
        if (LIKELY(count) && UNLIKELY(!fast_path_atoms(&fast, atoms, at + first_size, mode)))
            fast = walk_atoms(fast, atoms, at + first_size);
        packets += count;
        at += size;
    }

    fast_path_end(fast);
    memcpy(saved_history, history, sizeof history);
    source->emitter.totals->packets += packets;
    stream->next = (uint32_t)at;
}

ALWAYS_INLINE void take_segments_in_any_mode(struct source *source)
{
    FAST_PATH_DISPATCH(take_segments, source);
}

VECTOR_VARIANTS(take_segments_in_any_mode, (struct source * source), (source))

void etm4_take_segments(struct source *source)
{
    const struct etm4_state *state = source->state;
    struct stream *stream = source->stream;
    enum vector_unit vectors = source->walker.cache->limits.vectors;
    enum segment_kind kind = !(state->history.info & ETM4_INFO_CYCLE_COUNTS)
                                 ? SEGMENTS_WITHOUT_CYCLES
                             : state->unit.cycle_counts_commit ? SEGMENTS_WITH_COMMITTING_CYCLES
                                                               : SEGMENTS_WITH_CYCLES;
    if (stream->index_kind != kind)
        etm4_index_segments(stream, kind, vectors);
    size_t size = stream->index[stream->next] & SEGMENT_SIZE;
    if (atom_follows(stream->index, stream->next + size, source->limit) &&
        fast_path_is_open(&source->walker))
        take_segments_in_any_mode_for[vectors](source);
}
