/* The loop over an ETMv3 or PTM stream, and the packets that mean the same in both. */
#include "protocol/armv7/armv7.h"

#include "flow/walk.h"

enum {
    EXCEPTION_DEBUG_HALT = 1
};

void armv7_start(struct source *source)
{
    struct armv7_state *state = source->state;
    state->config = armv7_configure(source->description);
    state->history.place.alignment = ARMV7_ARM;
    struct walker_config config = {
        .encoding = source->protocol == &ptm_protocol ? ENCODING_PTM
                    : state->config.cycle_accurate    ? ENCODING_ETM3_CYCLE_ACCURATE
                                                      : ENCODING_ETM3,
        .waypoints = {.m_profile = state->config.m_profile, .barriers = state->config.barriers},
        .has_return_stack = state->config.return_stack,
        .calls_may_return = state->config.return_stack,
    };
    if (!source->options->packets_only)
        walker_start(&source->walker, config);
}

static bool tells_of_instructions(const struct armv7_packet *packet)
{
    return packet->atoms > 1 || packet->kind == ARMV7_BRANCH_ADDRESS ||
           packet->kind == ARMV7_WAYPOINT_UPDATE;
}

/* A halted processor runs nothing before its next I-sync. So these bytes are what a buffer held
 * before, and need not even start with a packet. */
static void skip_older_trace(struct source *source)
{
    source->emitter.stamp.offset = stream_offset(source->stream, source->stream->next);
    if (source->protocol->finish)
        source->protocol->finish(source);
    walker_break(&source->walker, CW_GAP_NO_SYNC, HALTED_DETAIL);
    source->walker.state.halted = false;
    source->synchronised = false;
    source->loss = CW_GAP_NO_SYNC;
}

/* Instructions between an A-sync and the first I-sync are lost for the same reason as the bytes
 * before them. */
static void await_i_sync(struct source *source, const struct armv7_packet *packet)
{
    struct walker_state *walk = &source->walker.state;
    if (!tells_of_instructions(packet))
        return;
    if (source->loss == NO_LOSS) {
        source->loss = CW_GAP_NO_SYNC;
        emit_gap(&source->emitter, CW_GAP_NO_SYNC, CW_NO_ADDRESS, "trace before the first I-sync");
    }
    walk->position = POSITION_LOST;
    walk->loss = source->loss;
}

/* False if the next packet is not all there. */
static bool take_packet(struct source *source, const struct armv7_reader *reader)
{
    struct armv7_state *state = source->state;
    const uint8_t *bytes = source->stream->bytes + source->stream->next;
    struct armv7_packet packet = {.history = state->history};
    size_t size = reader->parse(bytes, &state->config, &packet) - bytes;
    if (size > source->limit - source->stream->next)
        return false;

    /* The rest of a bad packet may be the start of a sync. */
    bool bad = packet.kind == ARMV7_BAD_PACKET;
    if (source->walker.state.halted && (bad || tells_of_instructions(&packet))) {
        skip_older_trace(source);
        return true;
    }
    source_accept(source, &packet, bad ? 1 : size);
    if (!bad)
        state->history = packet.history;
    source->emitter.totals->syncs += packet.kind == ARMV7_A_SYNC;
    if (!source->options->packets_only) {
        if (!armv7_is_following(source))
            await_i_sync(source, &packet);
        reader->interpret(source, &packet);
        walker_charge(&source->walker, size);
    } else if (bad) {
        source_lose_sync(source, CW_GAP_BAD_PACKET, packet.fault);
    } else if (packet.sync_reason == ARMV7_SYNC_OVERFLOW) {
        emit_gap(&source->emitter, CW_GAP_OVERFLOW, CW_NO_ADDRESS, OVERFLOW_DETAIL);
    }
    return true;
}

static bool may_take_segments(const struct source *source)
{
    const struct armv7_place *place = &((const struct armv7_state *)source->state)->history.place;
    return !source->options->monitor && source->stream->next >= STREAM_SLACK &&
           armv7_is_following(source) && !source->walker.state.halted && !place->alternative_isa &&
           place->alignment != ARMV7_JAZELLE && source->walker.caches;
}

bool armv7_decode(struct source *source, const struct armv7_reader *reader)
{
    const struct stream *stream = source->stream;
    for (;;) {
        if (!source->synchronised && !source_seek_sync(source, ARMV7_SYNC_ZEROS))
            return true;
        if (may_take_segments(source))
            reader->take_segments(source);
        if (stream->next == source->limit)
            return true;
        if (sink_full(source->emitter.sink))
            return false;
        if (!take_packet(source, reader))
            return true;
    }
}

void armv7_lose_sync(struct source *source, const char *detail)
{
    walker_break(&source->walker, CW_GAP_BAD_PACKET, detail);
    source->synchronised = false;
    source->loss = CW_GAP_BAD_PACKET;
}

static cw_context context_of(const struct armv7_place *place)
{
    return (cw_context){
        .exception_level = place->hyp ? 2 : 0,
        .security = place->non_secure ? CW_NON_SECURE : CW_SECURE,
        .isa = place->alignment == ARMV7_THUMB ? CW_ISA_T32 : CW_ISA_A32,
        .flags = place->hyp ? CW_CONTEXT_HAS_LEVEL : 0,
    };
}

/* If `tentative`, another branch packet may replace the place. */
static void go_to(struct walker *walker, const struct armv7_place *place, bool tentative)
{
    if (place->alignment == ARMV7_JAZELLE)
        walk_lose(walker, CW_GAP_UNSUPPORTED, place->address, "the processor is in Jazelle state");
    else if (place->alignment == ARMV7_THUMB && place->alternative_isa)
        walk_lose(walker, CW_GAP_UNSUPPORTED, place->address, "the processor is in ThumbEE state");
    else if (tentative)
        walker_tentative_target(walker, armv7_location(place->address, place->alignment));
    else
        walker_target(walker, armv7_location(place->address, place->alignment));
}

void armv7_synchronise(struct source *source, const struct armv7_packet *packet)
{
    static const cw_trace_on_reason reasons[] = {
        [ARMV7_SYNC_PERIODIC] = CW_TRACE_ON_ENABLED,
        [ARMV7_SYNC_TRACE_ON] = CW_TRACE_ON_ENABLED,
        [ARMV7_SYNC_OVERFLOW] = CW_TRACE_ON_OVERFLOW,
        [ARMV7_SYNC_DEBUG_EXIT] = CW_TRACE_ON_DEBUG_EXIT,
    };
    struct walker *walker = &source->walker;
    if (packet->sync_reason == ARMV7_SYNC_OVERFLOW)
        walker_break(walker, CW_GAP_OVERFLOW, OVERFLOW_DETAIL);
    if (packet->sync_reason != ARMV7_SYNC_PERIODIC || !armv7_is_following(source))
        walker_trace_on(walker, reasons[packet->sync_reason]);
    walker_sync(walker);

    const struct armv7_place *place =
        packet->transfer_in_progress ? &packet->transfer_place : &packet->place;
    cw_context context = context_of(place);
    context.context_id = packet->context_id;
    context.flags |= packet->has_context_id ? CW_CONTEXT_HAS_CONTEXT_ID : 0;
    walker_context(walker, &context);
    if (packet->address_bits)
        go_to(walker, place, false);
}

void armv7_branch(struct source *source, const struct armv7_packet *packet, unsigned flags)
{
    const struct armv7_state *state = source->state;
    struct walker *walker = &source->walker;
    const struct walker_state *walk = &walker->state;
    if (!armv7_is_following(source))
        return;
    if (packet->exception) {
        cw_exception exception = armv7_exception_of(state->config.m_profile, packet);
        exception.flags = (uint8_t)flags;
        if (walk->position >= POSITION_GIVEN)
            exception.return_address = location_address(walk->location);
        walker_exception(walker, &exception, walk->location & 1);
    }

    /* The address and state in a halt's packet mean nothing (IHI 0014, 7.3.5; IHI 0035, 5.3.8). */
    if (packet->exception == EXCEPTION_DEBUG_HALT && !state->config.m_profile) {
        walker_halt(walker);
        return;
    }
    cw_context context = context_of(&packet->place);
    if (context.security != walk->context.security ||
        context.exception_level != walk->context.exception_level)
        walker_context(walker, &context);
    go_to(walker, &packet->place, source->protocol == &etm3_protocol); /* IHI 0014, 7.3.5 */
}

bool armv7_notice_of(const struct source *source, const struct armv7_packet *packet,
                     cw_event *notice)
{
    *notice = (cw_event){.offset = source->emitter.stamp.offset};
    switch (packet->kind) {
    case ARMV7_TIMESTAMP:
        notice->type = CW_EVENT_TIMESTAMP;
        notice->timestamp.value = packet->timestamp;
        notice->timestamp.cycles = armv7_cycles_of(packet).count;
        notice->timestamp.has_cycles = packet->has_cycles && !packet->cycles_unknown;
        notice->timestamp.frequency_changed = packet->frequency_changed;
        return true;
    case ARMV7_TRIGGER:
        notice->type = CW_EVENT_TRIGGER;
        return true;
    case ARMV7_EXCEPTION_RETURN:
        notice->type = CW_EVENT_EXCEPTION_RETURN;
        return armv7_is_following(source);
    case ARMV7_CONTEXT_ID:
    case ARMV7_VMID:
        notice->type = CW_EVENT_CONTEXT;
        notice->context = context_of(&packet->history.place);
        notice->context.context_id = packet->context_id;
        notice->context.vmid = packet->vmid;
        notice->context.flags |=
            packet->has_context_id ? CW_CONTEXT_HAS_CONTEXT_ID : CW_CONTEXT_HAS_VMID;
        return armv7_is_following(source) && !source->walker.state.halted;
    default:
        return false;
    }
}

void armv7_announce(struct source *source, const cw_event *notice)
{
    struct emitter *emitter = &source->emitter;
    uint64_t offset = emitter->stamp.offset;
    emitter->stamp.offset = notice->offset;
    if (notice->type == CW_EVENT_TIMESTAMP)
        walker_timestamp(&source->walker, &notice->timestamp);
    else if (notice->type == CW_EVENT_CONTEXT)
        walker_context(&source->walker, &notice->context);
    else if (notice->type == CW_EVENT_CYCLES)
        emit_cycles(emitter, notice->cycles);
    else /* the other notices have this payload or none */
        emit(emitter, notice->type)->data = notice->data;
    emitter->stamp.offset = offset;
}
