/* The loop over an ETMv4 or ETE stream. Common packets take the fast path, and others are parsed
 * and interpreted one by one. */
#include "protocol/etm4/etm4.h"

#include "protocol/etm4/fields.h"
#include "protocol/etm4/state.h"

static void start(struct source *source)
{
    struct etm4_state *state = source->state;
    state->unit = etm4_unit_of(source->description);
    /* Until a Trace Info says otherwise, there may be cycle counts. */
    state->history.info = state->unit.info | ETM4_INFO_CYCLE_COUNTS;
    etm4_start_walker(source, state->unit.info);
}

/* How many bytes of one value come next. */
static size_t run_length(const struct source *source, uint8_t byte)
{
    const struct stream *stream = source->stream;
    uint32_t end = stream->next;
    while (end < source->limit && stream->bytes[end] == byte)
        end++;
    return end - stream->next;
}

/* Ignore packets before the first sync are padding, as Linux writes for a TRBE, not lost trace. */
static bool seek_sync(struct source *source)
{
    size_t padding = source->loss == NO_LOSS ? run_length(source, ETM4_IGNORE_HEADER) : 0;
    if (padding)
        source_consume(source, NULL, padding);
    return source_seek_sync(source, ETM4_SYNC_ZEROS);
}

/* An alignment sync may have any number of zeros (D9.2.3). The parser gets the last eleven. */
static void pass_extra_zeros(struct source *source)
{
    struct etm4_state *state = source->state;
    size_t zeros = run_length(source, 0);
    if (zeros <= ETM4_SYNC_ZEROS)
        return;
    if (!state->extra_zeros.count)
        state->extra_zeros.offset = stream_offset(source->stream, source->stream->next);
    state->extra_zeros.count += zeros - ETM4_SYNC_ZEROS;
    source_consume(source, NULL, zeros - ETM4_SYNC_ZEROS);
}

static void follow_packet(struct source *source, const struct etm4_packet *packet, size_t size)
{
    struct etm4_state *state = source->state;
    if (state->extra_zeros.count && packet->kind == ETM4_BAD) {
        source->emitter.stamp.offset = state->extra_zeros.offset;
        source->emitter.totals->losses[CW_GAP_BAD_PACKET].bytes += state->extra_zeros.count;
    }
    state->extra_zeros.count = state->extra_zeros.offset = 0;

    if (!source->options->packets_only) {
        etm4_interpret(source, packet);
        etm4_charge(source, packet->kind == ETM4_BAD ? 0 : size);
    } else if (packet->kind == ETM4_BAD) {
        source_lose_sync(source, CW_GAP_BAD_PACKET, packet->fault);
    } else if (packet->kind == ETM4_OVERFLOW) {
        emit_gap(&source->emitter, CW_GAP_OVERFLOW, CW_NO_ADDRESS, OVERFLOW_DETAIL);
    }
}

/* False if the next packet is not all there. */
static bool take_packet(struct source *source)
{
    struct etm4_state *state = source->state;
    struct stream *stream = source->stream;
    struct etm4_packet packet;
    pass_extra_zeros(source);
    size_t size = etm4_parse(&state->unit, &state->history, stream->bytes + stream->next, &packet);
    if (size + packet.needs_next_byte > source->limit - stream->next)
        return false;

    /* The rest of a bad packet may be the start of a sync. */
    source_accept(source, &packet, packet.kind == ETM4_BAD ? 1 : size);
    etm4_remember(&state->unit, &state->history, &packet);
    source->emitter.totals->syncs += packet.kind == ETM4_ALIGNMENT_SYNC;
    if (source->options->relocation && packet.has_address)
        packet.location = home_address(source->options->relocation, packet.location);
    follow_packet(source, &packet, size);
    return true;
}

static bool may_take_common_packets(const struct source *source)
{
    const struct etm4_state *state = source->state;
    const struct stream *stream = source->stream;
    return !source->options->monitor && !source->options->packets_only &&
           state->progress.has_info && state->unaddressed.kind == ELEMENT_NOTHING &&
           stream->next >= STREAM_SLACK && stream->next < source->limit &&
           source->walker.cache->limits.trace_slots;
}

static bool decode(struct source *source)
{
    struct etm4_state *state = source->state;
    const struct stream *stream = source->stream;
    bool holds_elements = source->options->opencsd.hold_elements;
    const struct sink *sink = source->emitter.sink;
    for (;;) {
        if (!queue_is_empty(&state->queue) && !etm4_release(source))
            return false;
        if (!source->synchronised && !seek_sync(source))
            return true;
        if (!may_take_common_packets(source)) {
            /* The next packet is for the careful path. */
        } else if (state->unit.max_speculation) {
            if (etm4_queue_packets(source))
                continue;
        } else if (queue_is_empty(&state->queue)) {
            /* What would wait in the queue can as well wait in the stream, for the source's next
             * bytes in this chunk. */
            if (etm4_take_segments(source) && source->limit < stream->end && !holds_elements)
                return true;
        } else if (stream->bytes[stream->next] >= ETM4_FIRST_ATOM_HEADER && !holds_elements) {
            /* Nothing can cancel that atom, so what waits for it may go. */
            state->progress.flushing = true;
            continue;
        }
        if (source->stream->next == source->limit)
            return true;
        if (sink_full(sink))
            return false;
        if (!take_packet(source))
            return true;
    }
}

static bool finish(struct source *source)
{
    const struct etm4_state *state = source->state;
    if (state->extra_zeros.count)
        follow_packet(source, &(struct etm4_packet){.kind = ETM4_BAD, .fault = ETM4_BROKEN_SYNC},
                      0);
    etm4_flush(source);
    return etm4_release(source);
}

static bool agree(const void *first, const void *second)
{
    const struct etm4_state *a = first, *b = second;
    return !memcmp(&a->history, &b->history, sizeof a->history) &&
           !memcmp(&a->progress, &b->progress, sizeof a->progress) &&
           !memcmp(&a->context, &b->context, sizeof a->context) &&
           !memcmp(&a->extra_zeros, &b->extra_zeros, sizeof a->extra_zeros) &&
           a->unaddressed.kind == b->unaddressed.kind &&
           a->unaddressed.offset == b->unaddressed.offset && queues_agree(&a->queue, &b->queue);
}

static void copy(void *to, const void *from)
{
    struct etm4_state *target = to;
    const struct etm4_state *state = from;
    memcpy(target, state, offsetof(struct etm4_state, queue.elements));
    for (uint32_t i = state->queue.front; i != state->queue.back; i++)
        *queue_at(&target->queue, i) = state->queue.elements[i % QUEUE_SIZE];
}

const struct protocol etm4_protocol = {
    .state_size = sizeof(struct etm4_state),
    .scratch_size = sizeof(struct etm4_state) - offsetof(struct etm4_state, queue.elements),
    .start = start,
    .decode = decode,
    .finish = finish,
    .agree = agree,
    .copy = copy,
    .describe = etm4_describe,
};
