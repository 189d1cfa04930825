/* The fast path through ETMv3. A key has a segment's P-headers and the run that is pending before
 * them, and says whether a branch packet ends the run. */
#include "protocol/armv7/segments.h"

#include "protocol/etm3/parse.h"
#include "protocol/etm3/state.h"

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

/* Gives a segment's P-headers to the careful path, and records it. Its branch packet is left. */
static void record_segment(struct source *source, uint64_t key)
{
    struct armv7_state *state = source->state;
    struct walker *walker = &source->walker;
    struct stream *stream = source->stream;
    struct recorder recorder;
    union packed_run run;
    pack_run(source, &run.bits);
    recorder_start(&recorder, walker, key, run.bits);
    recorder.index = FAST_LOOK_BACK;
    recorder.earlier_index = FAST_LOOK_BACK - run.distance;

    for (; armv7_is_atom((uint8_t)key); key >>= 8, recorder.index++) {
        struct armv7_packet packet = {0};
        etm3_parse(stream->bytes + stream->next, &state->config, &packet);
        if (packet.kind != ARMV7_ATOM)
            break;
        source_accept(source, &packet, 1);
        recorder.offset = source->emitter.stamp.offset;
        recorder.spoilt |= state->run.count && state->run.offset == recorder.offset;
        etm3_interpret(source, &packet);
        walker_charge(walker, 1);
        if (packet.atoms > 1)
            recorder.earlier_index = recorder.index;
    }
    if (key == ETM3_THEN_A_BRANCH) {
        recorder.offset = UINT64_MAX;
        etm3_flush(source, RUN_STOPS);
    }
    recorder.spoilt |= key > ETM3_THEN_A_BRANCH || !pack_run(source, &run.bits);
    recorder_finish(&recorder, walker, run.bits);
}

void etm3_take_segments(struct source *source)
{
    const struct etm3_state *state = source->state;
    struct stream *stream = source->stream;
    struct segment_batch *batch = &stream->batch;
    struct segment_reader reader = {stream->places, .base = stream->base};
    if (state->common.config.data || state->common.config.splits_thumb32 ||
        source->options->opencsd.range_per_instruction || state->returning)
        return;

    while (!state->held_count && walker_is_on_track(&source->walker) &&
           pack_run(source, &reader.protocol_state)) {
        uint32_t start = stream->next;
        if (!armv7_take_batch(source, &reader))
            return;
        if (stream->next != start) {
            const struct segment *last = &batch->segments[batch->next - 1];
            source->emitter.stamp.offset = stream_offset(
                stream, last->index + MIN(segment_atoms_size(last), segment_size(last) - 1));
            unpack_run(source, reader.protocol_state);
        }
        if (batch->next == batch->count || sink_full(source->emitter.sink))
            continue;
        const struct segment *missing = &batch->segments[batch->next++];
        record_segment(source, missing->atoms);
        if (stream->next != missing[1].index)
            return;
    }
}
