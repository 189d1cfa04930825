/* ITM's packets and elements, as OpenCSD has them. */
#include "tree/internal.h"

enum {
    PORTS_PER_PAGE = 32,
    WHOLE_GLOBAL_LOW = 5, /* the size of a first global timestamp that has its two flags */
};

static bool list(struct id_decoder *decoder, const struct queued_packet *queued)
{
    static const uint8_t types[] = {
        [ITM_RESERVED] = IT_RESERVED,
        [ITM_BAD] = IT_BAD_SEQUENCE,
        [ITM_ALIGNMENT_SYNC] = IT_SYNC,
        [ITM_OVERFLOW] = IT_OVERFLOW,
        [ITM_LOCAL_TIMESTAMP] = IT_LOCAL_TIMESTAMP,
        [ITM_GLOBAL_TIMESTAMP_LOW] = IT_GLOBAL_TIMESTAMP_1,
        [ITM_GLOBAL_TIMESTAMP_HIGH] = IT_GLOBAL_TIMESTAMP_2,
        [ITM_EXTENSION] = IT_EXTENSION,
        [ITM_STIMULUS] = IT_STIMULUS,
        [ITM_HARDWARE] = IT_DWT,
    };
    struct listed_packet *listed = &decoder->state.packet;
    struct listed_itm *itm = &listed->itm;
    const struct itm_packet *packet = &queued->itm;
    listed->intended_type = IT_NO_ERROR;
    *itm = (struct listed_itm){0};
    if (!queued->parsed)
        return false;

    listed->type = types[packet->kind];
    if (packet->kind == ITM_BAD)
        listed->intended_type = types[packet->intended_kind];
    if (packet->kind >= ITM_LOCAL_TIMESTAMP)
        *itm = (struct listed_itm){(uint32_t)packet->value, bits(packet->value, 39, 32),
                                   packet->source, MIN(MAX(packet->size - 1, 1), 5)};
    if (packet->kind == ITM_EXTENSION) {
        /* The source field holds the top bit's number, under a flag. */
        itm->source = MIN(2 + 7 * (packet->size - 1), 31) | packet->source << 7;
        itm->size = sizeof itm->value;
    }
    return packet->fault;
}

/* A first global timestamp is shown without its flags. */
static size_t reshape(const struct id_decoder *decoder, const struct queued_packet *queued,
                      uint8_t bytes[CW_PACKET_MAX_BYTES])
{
    (void)decoder;
    if (queued->itm.kind == ITM_GLOBAL_TIMESTAMP_LOW && queued->size == WHOLE_GLOBAL_LOW)
        bytes[WHOLE_GLOBAL_LOW - 1] &= 0x1f;
    return queued->size;
}

static struct generic_element *add(struct id_decoder *decoder, unsigned kind)
{
    struct generic_element *element = decoder_add_element(decoder, GENERIC_ITM);
    element->itm.kind = kind;
    element->itm.overflowed = decoder->state.itm.overflowed;
    decoder->state.itm.overflowed = false;
    return element;
}

static struct generic_element *add_value(struct id_decoder *decoder, unsigned kind, unsigned source)
{
    struct generic_element *element = add(decoder, kind);
    element->itm.source = source;
    element->itm.value = decoder->state.packet.itm.value;
    element->itm.size = decoder->state.packet.itm.size;
    return element;
}

static void follow_global_time(struct id_decoder *decoder, const struct itm_packet *packet)
{
    struct itm_progress *itm = &decoder->state.itm;
    if (!itm_update_global_time(&itm->global, packet))
        return;
    struct generic_element *element = add(decoder, ITM_IS_GLOBAL_TIME);
    element->timestamp = itm->global.time;
    element->frequency_changed = itm->global.clock_changed;
    itm->global.clock_changed = false;
}

static void follow(struct id_decoder *decoder, const struct queued_packet *queued)
{
    const struct itm_packet *packet = &queued->itm;
    struct itm_progress *itm = &decoder->state.itm;
    uint32_t control = decoder->source.registers[CW_ITMTCR];
    switch (packet->kind) {
    case ITM_STIMULUS:
        add_value(decoder, ITM_IS_STIMULUS, itm->page * PORTS_PER_PAGE + packet->source);
        break;
    case ITM_HARDWARE:
        add_value(decoder, ITM_IS_DWT, packet->source);
        break;
    case ITM_LOCAL_TIMESTAMP:
        /* The prescaler applies only to the clock of the trace port, which SWOENA selects. */
        itm->local_time += packet->value << 2 * bits(control, 9, 8) * bit(control, 4);
        add_value(decoder, ITM_IS_LOCAL_TIME + packet->source, 0)->timestamp = itm->local_time;
        break;
    case ITM_GLOBAL_TIMESTAMP_LOW:
    case ITM_GLOBAL_TIMESTAMP_HIGH:
        follow_global_time(decoder, packet);
        break;
    case ITM_EXTENSION:
        if (packet->size == 1 && !(packet->source & ITM_EXTENDS_HARDWARE))
            itm->page = packet->value;
        break;
    case ITM_OVERFLOW:
        itm->local_time = 0;
        itm->overflowed = true;
        break;
    default:
        break;
    }
}

const struct protocol_adapter itm_adapter = {
    .packet_size = sizeof(struct itm_packet),
    .not_sync_type = IT_NOT_SYNC,
    .incomplete_type = IT_INCOMPLETE,
    .list = list,
    .reshape = reshape,
    .follow = follow,
};
