/* The loop over an STM stream, and the events and descriptions of its packets. */
#include "protocol/stm/stm.h"

#include "protocol/stm/parse.h"

enum {
    VERSION_OPCODE = 0xf00,
    VERSION_OPCODE_NIBBLES = 3,
};

struct stm_state {
    struct stm_context context;
    bool half_used; /* the low nibble of the stream's next byte is consumed */
};

static void start(struct source *source)
{
    (void)source;
}

static size_t current_position(const struct source *source)
{
    const struct stm_state *state = source->state;
    return 2 * (size_t)source->stream->next + state->half_used;
}

static void move_to(struct source *source, size_t position)
{
    struct stm_state *state = source->state;
    source->stream->next = position / 2;
    state->half_used = position % 2;
}

/* Skips to an Alignment Sync, at either nibble of a byte. False if there is none yet. */
static bool seek_sync(struct source *source)
{
    const uint8_t *bytes = source->stream->bytes;
    size_t position = current_position(source), limit = 2 * (size_t)source->limit, ones = 0;
    for (; position < limit; position++) {
        unsigned nibble = stm_nibble(bytes, position);
        if (!nibble && ones == STM_SYNC_NIBBLES - 1)
            break;
        ones = nibble == 0xf ? MIN(ones + 1, STM_SYNC_NIBBLES - 1) : 0;
    }
    source_skip(source, (position - ones) / 2 - source->stream->next);
    move_to(source, position - ones);
    return source->synchronised = position < limit;
}

static void report_timestamp(struct emitter *emitter, const struct stm_packet *packet)
{
    if (packet->has_timestamp)
        emit(emitter, CW_EVENT_TIMESTAMP)->timestamp.value = packet->context.timestamp;
}

ALWAYS_INLINE bool is_write(const struct stm_packet *packet)
{
    return (1U << STM_DATA | 1U << STM_FLAG) >> packet->kind & 1;
}

ALWAYS_INLINE void fill_stimulus(cw_stimulus *stimulus, const struct stm_packet *packet)
{
    stimulus->time = packet->has_timestamp ? packet->context.timestamp : CW_NO_TIME;
    stimulus->value = packet->value;
    stimulus->master = packet->context.master;
    stimulus->channel = packet->context.channel;
    stimulus->bits = packet->bits;
    stimulus->marked = packet->marked | (packet->kind == STM_FLAG);
}

static void report(struct emitter *emitter, const struct stm_packet *packet)
{
    if (is_write(packet)) {
        fill_stimulus(&emit(emitter, CW_EVENT_STIMULUS)->stimulus, packet);
    } else if (packet->kind == STM_NULL) {
        report_timestamp(emitter, packet);
    } else if (packet->kind == STM_TRIGGER) {
        emit(emitter, CW_EVENT_TRIGGER)->trigger.events = packet->value;
        report_timestamp(emitter, packet);
    } else if (packet->kind == STM_FREQUENCY) {
        emit(emitter, CW_EVENT_FREQUENCY)->frequency = packet->value;
    }
}

static void account(struct source *source, const struct stm_packet *packet)
{
    struct emitter *emitter = &source->emitter;
    if (packet->kind == STM_ALIGNMENT_SYNC)
        emitter->totals->syncs++;
    else if (packet->kind == STM_MASTER_ERROR)
        emit_gap(emitter, CW_GAP_OVERFLOW, CW_NO_ADDRESS, "the STM dropped one master's writes");
    else if (packet->kind == STM_GLOBAL_ERROR)
        emit_gap(emitter, CW_GAP_OVERFLOW, CW_NO_ADDRESS,
                 "the STM dropped several masters' writes");
    else if (packet->fault)
        source_lose_sync(source, CW_GAP_BAD_PACKET, packet->fault);
}

/* Takes writes and what lies between them, with no branch on which is which: each packet fills an
 * event, and only a write keeps it. */
static NEVER_INLINE void fast_path(struct source *source)
{
    const unsigned common = 1U << STM_MASTER | 1U << STM_CHANNEL | 1U << STM_NULL;
    struct stm_state *state = source->state;
    const struct stream *stream = source->stream;
    struct sink *sink = source->emitter.sink;
    struct stm_context context = state->context;
    cw_event *event = sink->next, *full = sink->limit;
    size_t position = current_position(source), limit = 2 * (size_t)source->limit, packets = 0;
    bool wanted = !source->emitter.counting;

    for (; event < full; packets++) {
        struct stm_packet packet;
        stm_parse(&context, stream->bytes, position, &packet);
        bool is_common = is_write(&packet) | (common >> packet.kind & !packet.has_timestamp);
        if (UNLIKELY(!is_common || position + packet.nibbles > limit))
            break;
        *event = source->emitter.stamp;
        event->type = CW_EVENT_STIMULUS;
        event->offset = stream_offset(stream, position / 2);
        fill_stimulus(&event->stimulus, &packet);
        event += is_write(&packet) & wanted;
        position += packet.nibbles;
        context = packet.context;
    }
    sink->next = event;
    state->context = context;
    source->emitter.totals->packets += packets;
    move_to(source, position);
}

/* False if the next packet is not all there. */
static bool take_packet(struct source *source)
{
    struct stm_state *state = source->state;
    const uint8_t *bytes = source->stream->bytes;
    size_t position = current_position(source);
    struct stm_packet packet;
    stm_parse(&state->context, bytes, position, &packet);
    size_t end = position + packet.nibbles;
    bool odd_sync = packet.fault && packet.intended_kind == STM_ALIGNMENT_SYNC;
    if (end + (odd_sync ? VERSION_OPCODE_NIBBLES : 0) > 2 * (size_t)source->limit)
        return false;
    /* A sync may have more ones than it needs. */
    if (odd_sync && stm_nibble(bytes, end - 1) == 0xf) {
        move_to(source, position + 1);
        return true;
    }

    source_accept(source, &packet, (end + 1) / 2 - position / 2);
    account(source, &packet);
    /* A packet that was cut short takes the start of the next sync for its payload. */
    if (odd_sync && stm_number(bytes, end - 1, 1 + VERSION_OPCODE_NIBBLES) == VERSION_OPCODE)
        source->synchronised = true;
    /* The rest of a bad packet may be the start of a sync. */
    move_to(source, source->synchronised ? end : position + 1);
    state->context = packet.context;
    if (!packet.fault && !source->options->packets_only)
        report(&source->emitter, &packet);
    return true;
}

static bool decode(struct source *source)
{
    bool has_fast_path = !source->options->monitor && !source->options->packets_only;
    while (source->synchronised || seek_sync(source)) {
        if (has_fast_path)
            fast_path(source);
        if (source->stream->next == source->limit)
            break;
        if (sink_full(source->emitter.sink))
            return false;
        if (!take_packet(source))
            break;
    }
    return true;
}

static bool agree(const void *first, const void *second)
{
    const struct stm_state *a = first, *b = second;
    return a->half_used == b->half_used && a->context.timestamp == b->context.timestamp &&
           a->context.master == b->context.master && a->context.channel == b->context.channel &&
           a->context.version == b->context.version;
}

static void describe(const struct parsed_packet *parsed, cw_packet *described)
{
#define NAME(constant, name) name,
    static const char *const names[] = {STM_PACKET_KINDS(NAME)};
    const struct stm_packet *packet = parsed->fields;
    described->name = names[packet->kind];
    if (packet->fault) {
        packet_add_text(described, "fault", packet->fault);
        return;
    }
    if (packet->kind == STM_DATA || packet->kind == STM_FLAG || packet->kind == STM_MASTER ||
        packet->kind == STM_CHANNEL || packet->kind == STM_MASTER_ERROR) {
        packet_add(described, "master", CW_FIELD_DECIMAL, packet->context.master);
        packet_add(described, "channel", CW_FIELD_DECIMAL, packet->context.channel);
    }
    if (packet->kind == STM_DATA)
        packet_add(described, "bits", CW_FIELD_DECIMAL, packet->bits);
    if (packet->kind == STM_FREQUENCY)
        packet_add(described, "hertz", CW_FIELD_DECIMAL, packet->value);
    else if (packet->bits && packet->kind != STM_MASTER && packet->kind != STM_CHANNEL)
        packet_add(described, "value", CW_FIELD_HEX, packet->value);
    if (packet->marked)
        packet_add(described, "marked", CW_FIELD_DECIMAL, 1);
    if (packet->has_timestamp)
        packet_add(described, "timestamp", CW_FIELD_HEX, packet->context.timestamp);
}

const struct protocol stm_protocol = {
    .state_size = sizeof(struct stm_state),
    .start = start,
    .decode = decode,
    .agree = agree,
    .describe = describe,
};
