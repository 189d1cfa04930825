#include "protocol/armv7/segments.h"

#include "protocol/ptm/parse.h"
#include "protocol/segment_index.h"

enum {
    PTM_MOST_ATOM_PACKETS = 4,
    ETM3_MOST_ATOM_PACKETS = 6,
};

/* The bits of an index's kind. */
enum {
    INDEXED = 1,
    IS_PTM = 2,
    ALTERNATIVE_ENCODING = 4,
};

/* Whether a branch packet says no more than an address that can be followed. */
ALWAYS_INLINE bool is_plain(struct branch_address branch)
{
    return branch.regular && !branch.continues && branch.alignment != ARMV7_JAZELLE;
}

ALWAYS_INLINE uint64_t go_to(struct armv7_place *place, struct branch_address branch)
{
    place->address = branch.address;
    place->alignment = branch.alignment;
    return armv7_location(branch.address, branch.alignment);
}

/* ETMv3's reserved headers count as atoms here, since a segment that has one is never cached. */
ALWAYS_INLINE uint8_t is_atom(uint8_t header, unsigned kind)
{
    return BYTE_MASK(armv7_is_atom(header)) & BYTE_MASK(!(kind & IS_PTM) | (header >= PTM_ONE_E));
}

/* A branch packet that is_plain. Its `end` is SEGMENT_ADDRESS, less one, plus its size. */
ALWAYS_INLINE struct segment_ending read_ending(const uint8_t *bytes, unsigned kind)
{
    uint8_t goes_on = BYTE_MASK(armv7_is_branch(bytes[0])), size = 0;
#pragma GCC unroll 4
    for (uint8_t i = 0; i < (uint8_t)(ARMV7_ADDRESS_MAX_SIZE - 1); i++) {
        bool has_flag = (i > 0) & !!(kind & ALTERNATIVE_ENCODING);
        size |= goes_on & BYTE_MASK(!(bytes[i] & (uint8_t)(0x80 | has_flag << 6))) & (i + 1);
        goes_on &= BYTE_MASK(bytes[i] >= 0x80);
    }
    size |= goes_on & BYTE_MASK((uint8_t)(bytes[4] - 0x08) < 0x18) & ARMV7_ADDRESS_MAX_SIZE;
    return (struct segment_ending){size, size - BYTE_MASK(size != 0)};
}

/* By `end`: the bits of a location that a short branch packet leaves alone. */
static void make_masks(uint32_t *kept, const struct armv7_place *place, bool alternative_encoding)
{
    kept[SEGMENT_GOES_ON] = UINT32_MAX;
    for (unsigned size = 1; size < ARMV7_ADDRESS_MAX_SIZE; size++)
        kept[SEGMENT_ADDRESS - 1 + size] =
            UINT32_MAX << (armv7_short_address_bits(size, alternative_encoding) +
                           place->alignment) |
            1;
}

ALWAYS_INLINE void parse_batch(struct source *source, bool is_ptm)
{
    enum {
        LONGEST = SEGMENT_ADDRESS - 1 + ARMV7_ADDRESS_MAX_SIZE
    };
    const struct armv7_state *state = source->state;
    struct stream *stream = source->stream;
    bool alternative = state->config.alternative_branches;
    unsigned kind = INDEXED | is_ptm * IS_PTM | alternative * ALTERNATIVE_ENCODING;
    if (stream->index_kind != kind)
        index_segments(stream, kind, is_ptm ? PTM_MOST_ATOM_PACKETS : ETM3_MOST_ATOM_PACKETS,
                       is_atom, read_ending);

    struct segment *segment = stream->batch.segments, *end = segment + SEGMENT_BATCH;
    struct armv7_place place = state->history.place;
    uint32_t location = (uint32_t)armv7_location(place.address, place.alignment), kept[LONGEST];
    size_t at = stream->next, packets = 0;
    make_masks(kept, &place, alternative);
    for (size_t limit = source->limit; segment < end && at < limit && stream->shapes[at];
         segment++) {
        const uint8_t *last = read_segment(stream, &at, &packets, segment);
        size_t ending = stream->ends[last - stream->bytes];
        uint64_t branch_byte = blend(ending, is_ptm ? PTM_ONE_E : ETM3_THEN_A_BRANCH, 0);
        segment->atoms |= branch_byte << 8 * segment_atoms_size(segment);
        if (UNLIKELY(ending == LONGEST)) {
            location =
                (uint32_t)go_to(&place, armv7_read_branch_address(last, &place, alternative));
            make_masks(kept, &place, alternative);
        } else {
            uint32_t sent = armv7_join_septets((uint32_t)load(last, 4)) >> 1 << place.alignment;
            location = (location & kept[ending]) | (sent & ~kept[ending]);
        }
        segment->value = location;
    }
    if (at > source->limit)
        segment--;
    else
        *segment = (struct segment){.index = (uint16_t)at, .packets = (uint16_t)packets};
    stream->batch.count = (uint32_t)(segment - stream->batch.segments);
}

/* In cycle-accurate PTM, each packet makes two segments: its atom, and then its cycles. */
ALWAYS_INLINE void parse_counted_batch(struct source *source)
{
    const struct armv7_state *state = source->state;
    struct segment_batch *batch = &source->stream->batch;
    struct armv7_place place = state->history.place;
    uint16_t at = (uint16_t)source->stream->next;
    for (batch->count = 0; batch->count < SEGMENT_BATCH;) {
        const uint8_t *bytes = source->stream->bytes + at, *end = bytes;
        struct segment atom = {ptm_counted_atom(*bytes) ? PTM_ONE_E : PTM_ONE_N, .index = at,
                               .packets = batch->count / 2};
        if (!armv7_is_atom(*bytes)) {
            struct branch_address branch =
                armv7_read_branch_address(bytes, &place, state->config.alternative_branches);
            if (!armv7_is_branch(*bytes) || !is_plain(branch))
                break;
            atom.atoms = PTM_ONE_E;
            atom.value = go_to(&place, branch);
            atom.end = SEGMENT_ADDRESS;
            end += branch.size;
        }
        uint32_t cycles;
        uint8_t size = (uint8_t)(ptm_read_cycles(end, &cycles) - bytes);
        if (cycles == PTM_CYCLES_OVERFLOWED || (size_t)at + size > source->limit)
            break;
        batch->segments[batch->count++] = atom;
        batch->segments[batch->count++] =
            (struct segment){.value = cycles, at, .shape = segment_shape(size, 0), SEGMENT_CYCLES};
        at += size;
    }
    batch->segments[batch->count] = (struct segment){.index = at, .packets = batch->count / 2};
}

ALWAYS_INLINE void parse(struct source *source)
{
    const struct armv7_config *config = &((const struct armv7_state *)source->state)->config;
    if (source->protocol == &ptm_protocol && config->cycle_accurate)
        parse_counted_batch(source);
    else if (source->protocol == &ptm_protocol)
        parse_batch(source, true);
    else
        parse_batch(source, false);
    source->stream->batch.next = 0;
}

VECTOR_VARIANTS(parse, (struct source * source), (source))

bool armv7_take_batch(struct source *source, struct segment_reader *reader)
{
    struct armv7_place *place = &((struct armv7_state *)source->state)->history.place;
    const struct segment_batch *batch = &source->stream->batch;
    if (!fast_path_is_open(&source->walker))
        return false;
    if (!source_has_batch(source)) {
        parse_for[source->walker.cache->limits.vectors](source);
        fast_path_prefetch(&source->walker, batch);
    }
    size_t first = batch->next;
    if (first == batch->count)
        return false;
    source_walk_batch(source, reader);

    for (size_t i = batch->next; i-- > first;) {
        if (batch->segments[i].end < SEGMENT_ADDRESS)
            continue;
        place->address = (uint32_t)location_address(batch->segments[i].value);
        place->alignment = batch->segments[i].value & 1 ? ARMV7_THUMB : ARMV7_ARM;
        break;
    }
    return true;
}
