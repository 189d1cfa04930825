/* The fast path through PTM. A branch packet implies an E atom, so a key is a segment's atom
 * packets and then one more for that atom. */
#include "protocol/ptm/fast_path.h"

#include "protocol/armv7/segment.h"
#include "protocol/ptm/parse.h"

enum {
    SEGMENT_ATOM_PACKETS = 3,
    ONE_E = 0x84, /* the headers for one atom, without a cycle count */
    ONE_N = 0x86,
};

/* False, with nothing done, if a header is reserved. */
static NEVER_INLINE bool read_atoms(struct atom_packets *packets)
{
    for (uint64_t bytes = packets->bytes; bytes; bytes >>= 8) {
        packets->atoms[packets->count] = ptm_atoms[bits(bytes, 6, 1)];
        if (packets->atoms[packets->count++] == 1)
            return false;
    }
    return true;
}

/* With cycle counts, a segment is one packet. */
ALWAYS_INLINE struct armv7_segment read_counted_packet(const uint8_t *bytes,
                                                       const struct armv7_place *place,
                                                       bool alternative_encoding, uint32_t *cycles)
{
    struct armv7_segment segment = armv7_read_segment(bytes, 0, place, alternative_encoding);
    if (armv7_is_atom(*bytes)) {
        segment.atoms = ptm_counted_atom(*bytes) ? ONE_E : ONE_N;
        segment.count = 1;
    } else if (!segment.branches) {
        return segment;
    }
    const uint8_t *end = ptm_read_cycles(bytes + segment.size, cycles);
    segment.size = *cycles == PTM_CYCLES_OVERFLOWED ? 0 : end - bytes;
    return segment;
}

ALWAYS_INLINE void take_segments(struct source *source, unsigned mode)
{
    struct armv7_state *state = source->state;
    struct stream *stream = source->stream;
    const struct armv7_config config = state->config;
    struct armv7_place place = state->history.place;
    size_t at = stream->next, limit = source->limit, packets = 0;
    struct fast_path fast = fast_path_begin(
        &source->walker, (struct byte_offsets){stream->places, stream->base}, stream->next);

    for (;;) {
        uint32_t cycles = 0;
        struct armv7_segment segment =
            config.cycle_accurate ? read_counted_packet(stream->bytes + at, &place,
                                                        config.alternative_branches, &cycles)
                                  : armv7_read_segment(stream->bytes + at, SEGMENT_ATOM_PACKETS,
                                                       &place, config.alternative_branches);
        if (UNLIKELY(!segment.size || at + segment.size > limit ||
                     !fast_path_has_room(&fast, at, mode)))
            break;

        /* A reserved header must not pop the return stack. */
        if (mode & FAST_RETURN_STACK && UNLIKELY((segment.atoms & 0xfd) == 0x80))
            break;
        uint64_t key = segment.atoms | (uint64_t)(segment.branches * ONE_E) << 8 * segment.count;
        if (UNLIKELY(!fast_path_atoms(&fast, key, at, mode))) {
            /* The rest of a segment's bytes are charged below. */
            struct atom_packets atoms = {key, .index = at,
                                         .last_size = !segment.branches && !config.cycle_accurate};
            if (!read_atoms(&atoms))
                break;
            fast = fast_path_walk_atoms(fast, &atoms);
        }
        if (segment.branches)
            fast_path_target(&fast, armv7_take_branch(&place, segment.branch), at + segment.count,
                             config.cycle_accurate ? 0 : segment.size - segment.count, true, mode);
        if (config.cycle_accurate)
            fast_path_cycles(&fast, (cw_cycles){.count = cycles}, at, segment.size, mode);
        packets += segment.count + segment.branches;
        at += segment.size;
    }

    fast_path_end(fast);
    state->history.place = place;
    source->emitter.totals->packets += packets;
    stream->next = (uint32_t)at;
}

ALWAYS_INLINE void take_segments_in_any_mode(struct source *source)
{
    FAST_PATH_DISPATCH(take_segments, source);
}

VECTOR_VARIANTS(take_segments_in_any_mode, (struct source * source), (source))

void ptm_take_segments(struct source *source)
{
    take_segments_in_any_mode_for[source->walker.cache->limits.vectors](source);
}
