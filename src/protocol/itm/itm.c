/* The loop over an ITM stream. A local timestamp follows the packets that it dates, and a match may
 * come in two packets; both are found by looking ahead, so that no event is held back. */
#include "protocol/itm/itm.h"

#include "protocol/itm/state.h"

enum {
    PORTS_PER_PAGE = 32,
    TIMESTAMP_ENABLE_BIT = 1, /* in ITMTCR */
};

static void start(struct source *source)
{
    struct itm_state *state = source->state;
    uint32_t control = source->description->registers[CW_ITMTCR];
    state->prescale_shift = 2 * bits(control, 9, 8);
    state->timed = bit(control, TIMESTAMP_ENABLE_BIT);
    state->group_time = CW_NO_TIME;
    /* A capture nearly always begins on a quiet line, and its first line of text must not wait. */
    source->synchronised = source->loss == NO_LOSS && !source->options->opencsd.await_sync;
}

static uint64_t local_time_after(const struct itm_state *state, const struct itm_packet *timestamp)
{
    return state->local_time + (timestamp->value << state->prescale_shift);
}

/* Finds the time of the source packets from `first` on. False if more bytes are needed. */
ALWAYS_INLINE bool date_group(struct itm_state *state, const uint8_t *first, const uint8_t *limit)
{
    const uint8_t *next = first;
    while (next < limit && next < first + ITM_LOOK_AHEAD) {
        struct itm_packet packet = itm_parse(next);
        next += packet.size;
        if (next > limit)
            break;
        if (packet.kind == ITM_LOCAL_TIMESTAMP)
            state->group_time = local_time_after(state, &packet);
        if (packet.kind == ITM_LOCAL_TIMESTAMP || packet.kind == ITM_OVERFLOW || packet.fault)
            return true;
    }
    if (!state->ending && (next > limit || next < first + ITM_LOOK_AHEAD))
        return false;
    state->timed = false; /* until the next one comes */
    return true;
}

bool itm_update_global_time(struct itm_global_time *global, const struct itm_packet *packet)
{
    if (packet->kind == ITM_GLOBAL_TIMESTAMP_LOW) {
        unsigned width = MIN(7 * (packet->size - 1), ITM_GLOBAL_LOW_BITS);
        global->time = replace_low_bits(global->time, packet->value, width);
        global->clock_changed |= packet->source & ITM_CLOCK_CHANGED;
        global->has_high_bits &= !(packet->source & ITM_HIGH_BITS_CHANGED);
    } else {
        global->time = replace_low_bits(packet->value << ITM_GLOBAL_LOW_BITS, global->time,
                                        ITM_GLOBAL_LOW_BITS);
        global->has_high_bits = true;
    }
    return global->has_high_bits;
}

static void report_global_time(struct source *source, const struct itm_packet *packet)
{
    struct itm_global_time *global = &((struct itm_state *)source->state)->global;
    if (itm_update_global_time(global, packet)) {
        emit(&source->emitter, CW_EVENT_TIMESTAMP)->timestamp =
            (cw_timestamp){global->time, .frequency_changed = global->clock_changed};
        global->clock_changed = false;
    }
}

ALWAYS_INLINE void report_protocol(struct source *source, const struct itm_packet *packet)
{
    struct itm_state *state = source->state;
    switch (packet->kind) {
    case ITM_LOCAL_TIMESTAMP:
        state->local_time = local_time_after(state, packet);
        state->group_time = CW_NO_TIME;
        state->timed = true;
        cw_timestamp *timestamp = &emit(&source->emitter, CW_EVENT_TIMESTAMP)->timestamp;
        timestamp->value = state->local_time;
        timestamp->local = true;
        break;
    case ITM_GLOBAL_TIMESTAMP_LOW:
    case ITM_GLOBAL_TIMESTAMP_HIGH:
        report_global_time(source, packet);
        break;
    case ITM_EXTENSION:
        if (packet->size == 1 && !(packet->source & ITM_EXTENDS_HARDWARE))
            state->page = packet->value;
        break;
    case ITM_ALIGNMENT_SYNC:
        state->page = 0;
        break;
    default:
        break;
    }
}

ALWAYS_INLINE void report_stimulus(struct source *source, const struct itm_packet *packet)
{
    const struct itm_state *state = source->state;
    cw_stimulus *stimulus = &emit(&source->emitter, CW_EVENT_STIMULUS)->stimulus;
    stimulus->time = state->group_time;
    stimulus->value = packet->value;
    stimulus->channel = state->page * PORTS_PER_PAGE + packet->source;
    stimulus->bits = 8 * (packet->size - 1);
}

static NEVER_INLINE void take_bad_packet(struct source *source, struct itm_packet packet)
{
    struct itm_state *state = source->state;
    struct stream *stream = source->stream;
    /* A sync may have more zeros than it needs. */
    if (!load(stream->bytes + stream->next, ITM_SYNC_ZEROS + 1) && packet.size > ITM_SYNC_ZEROS) {
        stream->next++;
        return;
    }
    state->sync_seen = state->global.has_high_bits = source->synchronised = false;
    state->group_time = CW_NO_TIME;
    state->page = 0;
    state->after_zeros = !stream->bytes[stream->next];
    if (!state->begun)
        return;
    if (!packet.fault) {
        packet.kind = ITM_BAD;
        packet.fault = "the DWT sends no such packet";
    }
    /* The rest of a bad packet may be the start of a good one. */
    source_accept(source, &packet, 1);
    source_lose_sync(source, CW_GAP_BAD_PACKET, packet.fault);
}

/* A hardware packet of no known meaning is far more often a sign of lost alignment. */
static bool is_passed_over(const struct source *source, const struct itm_packet *packet)
{
    const struct itm_state *state = source->state;
    return !packet->fault &&
           (source->options->opencsd.await_sync || (state->sync_seen && dwt_is_reserved(packet)));
}

/* Whether the packet at `next` tells more of the match that `packet` is the PC or address of. */
static bool continues(const struct itm_packet *packet, const uint8_t *next)
{
    unsigned source = *next >> 3;
    return itm_is_source(*next) && bit(*next, 2) && source > packet->source &&
           source < DWT_VALUE_END && bits(source, 2, 1) == bits(packet->source, 2, 1);
}

/* Each of these returns false if more bytes are needed. */

ALWAYS_INLINE bool take_hardware(struct source *source, const struct itm_packet *packet,
                                 const uint8_t *after, const uint8_t *limit)
{
    const struct itm_state *state = source->state;
    bool continued = false;
    if (packet->source >= DWT_FIRST_ADDRESS && packet->source < DWT_FIRST_VALUE) {
        continued = continues(packet, after);
        if (after == limit || (continued && after + itm_source_size(*after) > limit)) {
            if (!state->ending)
                return false;
            continued = false;
        }
    }
    source_accept(source, packet, packet->size);
    dwt_report(source, packet, continued);
    return true;
}

ALWAYS_INLINE bool take_packet(struct source *source, const uint8_t *next, const uint8_t *limit)
{
    struct itm_state *state = source->state;
    struct emitter *emitter = &source->emitter;
    struct itm_packet packet = itm_parse(next);
    if (UNLIKELY(next + packet.size > limit))
        return false;

    if (UNLIKELY(!itm_is_sound(&packet))) {
        if (!is_passed_over(source, &packet)) {
            take_bad_packet(source, packet);
            return true;
        }
        source_accept(source, &packet, packet.size);
        emit_gap(emitter, CW_GAP_UNSUPPORTED, CW_NO_ADDRESS, "a hardware packet has no meaning");
    } else if (itm_is_source(*next) && !source->options->packets_only) {
        if (state->timed && state->group_time == CW_NO_TIME && !date_group(state, next, limit))
            return false;
        if (packet.kind == ITM_HARDWARE)
            return take_hardware(source, &packet, next + packet.size, limit);
        source_accept(source, &packet, packet.size);
        report_stimulus(source, &packet);
    } else {
        source_accept(source, &packet, packet.size);
        emitter->totals->syncs += packet.kind == ITM_ALIGNMENT_SYNC;
        state->sync_seen |= packet.kind == ITM_ALIGNMENT_SYNC;
        if (packet.kind == ITM_OVERFLOW)
            emit_gap(emitter, CW_GAP_OVERFLOW, CW_NO_ADDRESS, "the ITM dropped packets");
        else if (!source->options->packets_only)
            report_protocol(source, &packet);
    }
    return true;
}

static bool synchronise(struct source *source)
{
    return source->options->opencsd.await_sync ? source_seek_sync(source, ITM_SYNC_ZEROS)
                                               : itm_find_boundary(source);
}

static bool decode(struct source *source)
{
    struct itm_state *state = source->state;
    const struct stream *stream = source->stream;
    const uint8_t *limit = stream->bytes + source->limit;
    while ((source->synchronised || synchronise(source)) && stream->next < source->limit) {
        if (sink_full(source->emitter.sink))
            return false;
        if (!take_packet(source, stream->bytes + stream->next, limit))
            break;
        state->begun = true;
    }
    return true;
}

static bool finish(struct source *source)
{
    struct itm_state *state = source->state;
    state->ending = true;
    source->limit = source->stream->end;
    return decode(source);
}

const struct protocol itm_protocol = {
    .state_size = sizeof(struct itm_state),
    .start = start,
    .decode = decode,
    .finish = finish,
    .describe = itm_describe,
};
