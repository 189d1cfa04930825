/* Parses the segments of ETMv4 and ETE that does not speculate, for the fast path. */
#include "flow/fast_path.h"
#include "protocol/etm4/fields.h"
#include "protocol/etm4/state.h"
#include "protocol/segment_index.h"

_Static_assert((int)ETM4_FIRST_ROW == SEGMENT_ADDRESS, "a row serves as an end");

enum {
    MOST_ATOM_PACKETS = 4,
    LOOK_AHEAD = 6, /* packets; enough for a sync */
};

enum index_kind {
    WITHOUT_CYCLES = 1,
    WITH_CYCLES,
    WITH_COMMITTING_CYCLES,
};

ALWAYS_INLINE uint8_t is_atom(uint8_t header, unsigned kind)
{
    (void)kind;
    return BYTE_MASK(header >= ETM4_FIRST_ATOM_HEADER);
}

ALWAYS_INLINE uint8_t is_among(uint8_t header, uint8_t first, uint8_t count)
{
    return BYTE_MASK((uint8_t)(header - first) < count);
}

/* The size of a Cycle Count packet. Format 1 is left out if its count is unknown or very large. */
ALWAYS_INLINE uint8_t cycle_count_size(const uint8_t *bytes, unsigned kind)
{
    uint8_t second_ends = BYTE_MASK(bytes[1] < 0x80), third_ends = BYTE_MASK(bytes[2] < 0x80);
    uint8_t fourth_ends = BYTE_MASK(bytes[3] < 0x80);
    uint8_t format_1 = kind == WITH_CYCLES
                           ? (second_ends & 2) | (~second_ends & third_ends & 3)
                           : second_ends & ((third_ends & 3) | (~third_ends & fourth_ends & 4));
    return (is_among(bytes[0], 0x10, 16) & 1) | (is_among(bytes[0], 0x0c, 2) & 2) |
           (is_among(bytes[0], 0x0e, 1) & format_1);
}

/* An address's `end` is the index of its row. */
ALWAYS_INLINE struct segment_ending read_ending(const uint8_t *bytes, unsigned kind)
{
    uint8_t form = bytes[0] - ETM4_FIRST_ADDRESS_HEADER, continues = BYTE_MASK(bytes[1] >= 0x80);
    uint8_t size = (is_among(form, ETM4_MATCH_0, 3) & 1) |
                   (is_among(form, ETM4_SHORT_IS0, 2) & (uint8_t)(2 - continues)) |
                   (is_among(form, ETM4_32_BIT_IS0, 2) & 5) |
                   (is_among(form, ETM4_64_BIT_IS0, 2) & 9);
    uint8_t end = BYTE_MASK(size != 0) & (uint8_t)(ETM4_FIRST_ROW + form + form - continues);
    uint8_t cycles = kind == WITHOUT_CYCLES ? 0 : cycle_count_size(bytes, kind);
    return (struct segment_ending){size | cycles, end | (BYTE_MASK(cycles != 0) & SEGMENT_CYCLES)};
}

ALWAYS_INLINE void index_chunk(struct stream *stream, enum index_kind kind)
{
    if (kind == WITHOUT_CYCLES)
        index_segments(stream, WITHOUT_CYCLES, MOST_ATOM_PACKETS, is_atom, read_ending);
    else if (kind == WITH_CYCLES)
        index_segments(stream, WITH_CYCLES, MOST_ATOM_PACKETS, is_atom, read_ending);
    else
        index_segments(stream, WITH_COMMITTING_CYCLES, MOST_ATOM_PACKETS, is_atom, read_ending);
}

VECTOR_VARIANTS(index_chunk, (struct stream * stream, enum index_kind kind), (stream, kind))

/* How a segment ends is random, so this takes no branch on that. */
ALWAYS_INLINE void parse_batch(struct source *source, bool has_cycles)
{
    const struct etm4_state *state = source->state;
    struct stream *stream = source->stream;
    struct segment *segment = stream->batch.segments, *end = segment + SEGMENT_BATCH;
    const uint64_t *saved = state->history.locations;
    uint64_t history[3] = {saved[0], saved[1], saved[2]};
    const struct etm4_unit unit = state->unit;
    uint32_t threshold = state->history.cycle_threshold;
    size_t at = stream->next, packets = 0;

    for (size_t limit = source->limit; segment < end && at < limit && stream->shapes[at];
         segment++) {
        const uint8_t *last = read_segment(stream, &at, &packets, segment);
        size_t ending = stream->ends[last - stream->bytes];
        uint64_t location = etm4_read_address(&etm4_address_rows[ending], history, last + 1);
        segment->value = location;
        if (has_cycles)
            segment->value =
                blend(ending == SEGMENT_CYCLES,
                      etm4_read_cycle_count(&unit, threshold, last).cycles.count, location);
        history[2] = blend(ending >= SEGMENT_ADDRESS, history[1], history[2]);
        history[1] = blend(ending >= SEGMENT_ADDRESS, history[0], history[1]);
        history[0] = location;
    }
    *segment = (struct segment){.index = (uint16_t)at, .packets = (uint16_t)packets};
    stream->batch.next = 0;
    stream->batch.count = (uint32_t)(segment - stream->batch.segments);
}

ALWAYS_INLINE void take_addresses_home(struct segment_batch *restrict batch,
                                       const struct relocation *restrict relocation)
{
    for (struct segment *segment = batch->segments; segment < batch->segments + batch->count;
         segment++)
        if (segment->end != SEGMENT_CYCLES)
            segment->value = home_address(relocation, segment->value);
}

ALWAYS_INLINE void parse(struct source *source)
{
    if (source->stream->index_kind == WITHOUT_CYCLES)
        parse_batch(source, false);
    else
        parse_batch(source, true);
    if (source->options->relocation)
        take_addresses_home(&source->stream->batch, source->options->relocation);
}

VECTOR_VARIANTS(parse, (struct source * source), (source))

/* Whether an atom packet comes soon after an index, and nothing between can affect earlier atoms.
 */
static bool atom_follows(const struct source *source, size_t at)
{
    const struct etm4_state *state = source->state;
    const uint64_t harmless = UINT64_C(1) << ETM4_ADDRESS |
                              UINT64_C(1) << ETM4_ADDRESS_WITH_CONTEXT |
                              UINT64_C(1) << ETM4_CONTEXT | UINT64_C(1) << ETM4_TIMESTAMP |
                              UINT64_C(1) << ETM4_ALIGNMENT_SYNC | UINT64_C(1) << ETM4_TRACE_INFO;
    for (unsigned i = 0; i < LOOK_AHEAD && at < source->limit; i++) {
        const uint8_t *bytes = source->stream->bytes + at;
        struct etm4_packet packet;
        if (*bytes >= ETM4_FIRST_ATOM_HEADER)
            return true;
        at += etm4_parse(&state->unit, &state->history, bytes, &packet);
        if (!bit(harmless, packet.kind))
            break;
    }
    return false;
}

/* A Mispredict can turn the last atom until another has come, so this ends the batch before its
 * last atom packet, which also drops whatever runs past the limit. False if it has none. */
static bool drop_last_atoms(struct segment_batch *batch, size_t limit)
{
    bool is_full = batch->count == SEGMENT_BATCH;
    while (batch->count && !batch->segments[--batch->count].atoms)
        continue;
    struct segment *last = &batch->segments[batch->count];
    size_t count = MIN(segment_atoms_size(last), limit - last->index);
    if (count > 1 && !(is_full && batch->count)) {
        size_t kept = count - 1;
        last->atoms = replace_low_bits(0, last->atoms, 8 * kept);
        last->shape = segment_shape(kept, kept);
        last->end = SEGMENT_GOES_ON;
        last[1] = (struct segment){.index = last->index + kept, .packets = last->packets + kept};
        batch->count++;
    }
    return count;
}

/* Remembers the last three addresses of the segments from `first` up to the next. */
static void remember_addresses(uint64_t history[3], const struct segment_batch *batch, size_t first,
                               const struct relocation *relocation)
{
    size_t from = batch->next;
    for (unsigned found = 0; from > first && found < 3;)
        found += batch->segments[--from].end >= SEGMENT_ADDRESS;
    for (; from < batch->next; from++)
        if (batch->segments[from].end >= SEGMENT_ADDRESS)
            etm4_remember_address(history,
                                  relocation ? real_address(relocation, batch->segments[from].value)
                                             : batch->segments[from].value);
}

static uint32_t atoms_of(uint64_t packets, unsigned number)
{
    uint8_t header = (uint8_t)(packets >> 8 * number);
    return header ? etm4_atoms[header - ETM4_FIRST_ATOM_HEADER] : 0;
}

bool etm4_take_segments(struct source *source)
{
    struct etm4_state *state = source->state;
    struct stream *stream = source->stream;
    enum vector_unit vectors = source->walker.cache->limits.vectors;
    enum index_kind kind = !(state->history.info & ETM4_INFO_CYCLE_COUNTS) ? WITHOUT_CYCLES
                           : state->unit.cycle_counts_commit               ? WITH_COMMITTING_CYCLES
                                                                           : WITH_CYCLES;
    if (stream->index_kind != kind)
        index_chunk_for[vectors](stream, kind);

    struct segment_reader reader = {stream->places, stream->base, .atoms = atoms_of};
    struct segment_batch *batch = &stream->batch;
    for (bool goes_on = true;
         goes_on && stream->shapes[stream->next] && fast_path_is_open(&source->walker);) {
        bool may_wait = false;
        if (!source_has_batch(source)) {
            parse_for[vectors](source);
            size_t end = batch->segments[batch->count].index;
            goes_on = batch->count == SEGMENT_BATCH;
            if (goes_on || !atom_follows(source, end))
                may_wait =
                    drop_last_atoms(batch, source->limit) && !goes_on && end >= source->limit;
            fast_path_prefetch(&source->walker, batch);
        }
        size_t first = batch->next;
        source_walk_batch(source, &reader);
        remember_addresses(state->history.locations, batch, first, source->options->relocation);
        if (!batch->count || batch->next < batch->count || may_wait)
            return may_wait && batch->next == batch->count;
    }
    return false;
}
