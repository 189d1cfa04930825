/* The fast path through ETMv3. A key has a segment's P-headers and the run that is pending before
 * them, and says whether a branch packet ends the run. */
#include "protocol/armv7/segment.h"
#include "protocol/etm3/parse.h"
#include "protocol/etm3/state.h"

enum {
    SEGMENT_P_HEADERS = 6,
    THEN_A_BRANCH = 0x01, /* in a key, after the P-headers */
};

/* A run as the protocol's part of a key's state. */
union packed_run {
    uint32_t bits;
    struct {
        uint32_t idle_cycles : 7, cycles : 8, count : 7;
        uint32_t distance : 4; /* from its last P-header to the next packet */
        uint32_t fails : 1, spread : 1;
    };
};

/* False if it does not fit. */
static bool pack_run(const struct source *source, uint32_t *bits)
{
    const struct instruction_run *run = &((const struct armv7_state *)source->state)->run;
    const struct stream *stream = source->stream;
    unsigned reach = MIN(FAST_LOOK_BACK, stream->next - STREAM_SLACK), distance = 0;
    if (run->count)
        for (distance = 1; distance <= reach; distance++)
            if (stream_offset(stream, stream->next - distance) == run->offset)
                break;
    union packed_run packed = {0};
    packed.idle_cycles = run->idle_cycles;
    packed.cycles = run->cycles;
    packed.count = run->count;
    packed.distance = distance;
    packed.fails = run->fails;
    packed.spread = run->spread && run->count;
    *bits = packed.bits;
    return packed.idle_cycles == run->idle_cycles && packed.cycles == run->cycles &&
           packed.count == run->count && distance <= reach;
}

static void unpack_run(struct source *source, uint32_t bits)
{
    union packed_run packed = {bits};
    ((struct armv7_state *)source->state)->run = (struct instruction_run){
        .offset = stream_offset(source->stream, source->stream->next - packed.distance),
        .count = packed.count,
        .cycles = packed.cycles,
        .idle_cycles = packed.idle_cycles,
        .fails = packed.fails,
        .spread = packed.spread,
    };
}

/* Gives the P-headers of a key to the careful path, and records it. False if the next packet
 * is for the careful path too. */
static bool record_segment(struct source *source, uint64_t key)
{
    struct armv7_state *state = source->state;
    struct walker *walker = &source->walker;
    struct stream *stream = source->stream;
    struct recording recording;
    union packed_run run;
    pack_run(source, &run.bits);
    recording_start(&recording, walker, key, run.bits);
    recording.index = FAST_LOOK_BACK;
    recording.earlier_index = FAST_LOOK_BACK - run.distance;

    for (; armv7_is_atom((uint8_t)key); key >>= 8, recording.index++) {
        struct armv7_packet packet = {0};
        etm3_parse(stream->bytes + stream->next, &state->config, &packet);
        if (packet.kind != ARMV7_ATOM)
            break;
        source_accept(source, &packet, 1);
        recording.offset = source->emitter.stamp.offset;
        recording.spoilt |= state->run.count && state->run.offset == recording.offset;
        etm3_interpret(source, &packet);
        walker_charge(walker, 1);
        if (packet.atoms > 1)
            recording.earlier_index = recording.index;
    }
    if (key == THEN_A_BRANCH) {
        recording.offset = UINT64_MAX;
        etm3_flush(source, RUN_STOPS);
    }
    recording.spoilt |= key > THEN_A_BRANCH || !pack_run(source, &run.bits);
    recording_finish(&recording, walker, run.bits);
    return !key && walker_is_on_track(walker);
}

/* Returns the key of a segment that has no entry, or 0 if the careful path has to go on. */
ALWAYS_INLINE uint64_t take_segments(struct source *source, unsigned mode)
{
    struct armv7_state *state = source->state;
    struct stream *stream = source->stream;
    const struct armv7_config config = state->config;
    struct armv7_place place = state->history.place;
    size_t at = stream->next, last = at, limit = source->limit, packets = 0, cycles = 0;
    uint64_t missing = 0;
    uint32_t run;
    struct fast_path fast = fast_path_begin(
        &source->walker, (struct byte_offsets){stream->places, stream->base}, stream->next);
    if (!fast.state || !pack_run(source, &run))
        return 0;
    fast.state |= run << KEY_PROTOCOL_SHIFT;

    for (;;) {
        struct armv7_segment segment = armv7_read_segment(stream->bytes + at, SEGMENT_P_HEADERS,
                                                          &place, config.alternative_branches);
        if (UNLIKELY(!segment.size || at + segment.size > limit ||
                     !fast_path_has_room(&fast, at, mode)))
            break;
        uint64_t key = segment.atoms | (uint64_t)segment.branches << 8 * segment.count;
        struct trace_entry *entry =
            fast_path_find(&fast, (struct trace_key){fast.location, key, fast.state});
        if (mode & FAST_BRANCHES && entry && entry->confirms_target)
            entry = fast_path_confirm_target(&fast, mode)
                        ? fast_path_find(&fast, (struct trace_key){fast.location, key, fast.state})
                        : NULL;
        if (UNLIKELY(!entry)) {
            missing = key;
            break;
        }
        fast_path_replay(&fast, entry, at - FAST_LOOK_BACK, mode);
        cycles += entry->cycles;
        packets += segment.count;

        if (segment.branches) {
            /* Only idle cycles outlast a branch. */
            uint64_t idle = (uint32_t)fast.state >> KEY_PROTOCOL_SHIFT << KEY_PROTOCOL_SHIFT;
            uint64_t location = armv7_location(segment.branch.address, segment.branch.alignment);
            if (UNLIKELY(!fast_path_try_target(&fast, location, mode))) {
                at += segment.count;
                last = segment.count ? at - 1 : last;
                break;
            }
            if (!(mode & FAST_COUNTS) && UNLIKELY(config.cycle_accurate))
                fast.state |= idle;
            armv7_take_branch(&place, segment.branch);
            packets++;
        }
        last = at + segment.count - !segment.branches;
        at += segment.size;
    }

    if (at != stream->next)
        source->emitter.stamp.offset = stream_offset(stream, last);
    stream->next = (uint32_t)at;
    unpack_run(source, fast_path_protocol_state(&fast));
    fast_path_end(fast);
    state->history.place = place;
    source->emitter.totals->packets += packets;
    source->emitter.totals->cycles += cycles;
    return missing;
}

ALWAYS_INLINE void take_segments_in_any_mode(struct source *source)
{
    const struct code_cache *cache = source->walker.cache;
    for (uint64_t missing = 1; missing && !sink_full(source->emitter.sink);) {
        missing = FAST_PATH_BY_OUTPUT(take_segments, source, cache, 0);
        if (missing && !record_segment(source, missing))
            return;
    }
}

VECTOR_VARIANTS(take_segments_in_any_mode, (struct source * source), (source))

void etm3_take_segments(struct source *source)
{
    const struct etm3_state *state = source->state;
    if (!state->common.config.data && !state->common.config.splits_thumb32 &&
        !source->options->opencsd.range_per_instruction && !state->held_count && !state->returning)
        take_segments_in_any_mode_for[source->walker.cache->limits.vectors](source);
}
