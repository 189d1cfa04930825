/* STM's packets and elements, as OpenCSD has them. */
#include "tree/internal.h"

static enum stm_type type_of(enum stm_packet_kind kind, unsigned bits)
{
    static const uint8_t types[] = {
        [STM_RESERVED] = ST_RESERVED,
        [STM_BAD] = ST_BAD_SEQUENCE,
        [STM_ALIGNMENT_SYNC] = ST_ASYNC,
        [STM_VERSION] = ST_VERSION,
        [STM_FREQUENCY] = ST_FREQUENCY,
        [STM_NULL] = ST_NULL,
        [STM_TRIGGER] = ST_TRIGGER,
        [STM_GLOBAL_ERROR] = ST_GLOBAL_ERROR,
        [STM_MASTER_ERROR] = ST_MASTER_ERROR,
        [STM_MASTER] = ST_M8,
        [STM_CHANNEL] = ST_C8,
        [STM_FLAG] = ST_FLAG,
        [STM_DATA] = ST_D4,
    };
    /* OpenCSD numbers the packets of one kind in order of width. */
    unsigned narrowest = kind == STM_DATA ? 4 : kind == STM_CHANNEL ? 8 : bits;
    return types[kind] + (bits > narrowest ? __builtin_ctz(bits / narrowest) : 0);
}

static bool list(struct id_decoder *decoder, const struct queued_packet *queued)
{
    struct listed_packet *listed = &decoder->state.packet;
    const struct stm_packet *packet = &queued->stm;
    decoder->state.found_sync = listed->type == ST_NOT_SYNC;
    listed->intended_type = ST_NO_ERROR;
    listed->timestamp_bits = 0;
    listed->stm.marked = listed->stm.has_timestamp = false;
    if (!queued->parsed)
        return false;

    listed->type = type_of(packet->kind, packet->bits);
    if (packet->kind == STM_BAD)
        listed->intended_type = type_of(packet->intended_kind, packet->bits);
    listed->timestamp = packet->context.timestamp;
    listed->timestamp_bits = packet->timestamp_bits;
    listed->stm = (struct listed_stm){
        .payload = packet->value,
        .channel = packet->context.channel,
        .master = packet->context.master,
        .timestamp_code =
            packet->context.version ? 1 + packet->context.version - STM_VERSION_BINARY : 0,
        .marked = packet->marked,
        .has_timestamp = packet->has_timestamp,
    };
    return packet->fault;
}

static size_t reshape(const struct id_decoder *decoder, const struct queued_packet *queued,
                      uint8_t bytes[CW_PACKET_MAX_BYTES])
{
    const size_t sync_size = STM_SYNC_NIBBLES / 2;
    if (decoder->state.found_sync && queued->stm.kind == STM_ALIGNMENT_SYNC) {
        /* OpenCSD shows the packet as if it were aligned to a byte. If it lies within one frame,
         * the nibble that follows it is also shown first. */
        bool in_one_frame = decoder->tree->framing == CW_FRAMING_BARE ||
                            queued->index % TREE_FRAME_SIZE + queued->size < TREE_FRAME_SIZE;
        size_t before = queued->stm.starts_high && in_one_frame;
        bytes[0] = bytes[queued->size - 1];
        memset(bytes + before, 0xff, sync_size - 1);
        bytes[before + sync_size - 1] = 0x0f;
        return before + sync_size;
    }
    if (queued->stm.starts_high)
        bytes[0] &= 0xf0;
    return queued->size;
}

static void follow(struct id_decoder *decoder, const struct queued_packet *queued)
{
    const struct stm_packet *packet = &queued->stm;
    unsigned kind = packet->kind;
    if (kind == STM_MASTER || kind == STM_GLOBAL_ERROR)
        decoder->state.has_master = kind == STM_MASTER;
    bool is_error = kind == STM_GLOBAL_ERROR || kind == STM_MASTER_ERROR;
    bool has_value = is_error || kind == STM_DATA || kind == STM_FREQUENCY || kind == STM_TRIGGER;
    if (packet->fault || !(has_value || kind == STM_FLAG || packet->has_timestamp))
        return;

    struct generic_element *element = decoder_add_element(decoder, GENERIC_STM);
    element->timestamp = packet->context.timestamp;
    element->has_timestamp = element->stm.has_timestamp = packet->has_timestamp;
    element->stm.value = packet->value;
    element->stm.bits = has_value ? packet->bits : 0;
    element->stm.master = packet->context.master;
    element->stm.channel = packet->context.channel;
    element->stm.has_master = decoder->state.has_master;
    element->stm.marked = packet->marked || kind == STM_FLAG;
    element->stm.master_error = kind == STM_MASTER_ERROR;
    element->stm.global_error = kind == STM_GLOBAL_ERROR;
    element->stm.trigger = kind == STM_TRIGGER;
    element->stm.frequency = kind == STM_FREQUENCY;
}

const struct protocol_adapter stm_adapter = {
    .packet_size = sizeof(struct stm_packet),
    .not_sync_type = ST_NOT_SYNC,
    .incomplete_type = ST_INCOMPLETE,
    .list = list,
    .reshape = reshape,
    .follow = follow,
};
