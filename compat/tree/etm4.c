/* ETMv4 and ETE, as OpenCSD has them. */
#include "tree/internal.h"

static void clear_history(struct listed_etm4 *etm4)
{
    for (size_t i = 0; i < COUNT_OF(etm4->history); i++)
        etm4->history[i] = (struct listed_address){.valid_bits = 64, .wide = true};
}

static void start(struct id_decoder *decoder)
{
    const uint32_t *registers = decoder->source.registers;
    struct listed_etm4 *etm4 = &decoder->state.packet.etm4;
    clear_history(etm4);
    /* A TRCIDR1 with all ones here leaves the version to TRCDEVARCH. */
    if (decoder->source.protocol == CW_PROTOCOL_ETE || bits(registers[CW_TRCIDR1], 11, 4) == 0xff)
        etm4->version =
            bits(registers[CW_TRCDEVARCH], 15, 12) << 4 | bits(registers[CW_TRCDEVARCH], 19, 16);
    else
        etm4->version = bits(registers[CW_TRCIDR1], 11, 4);
}

static enum etm4_type type_of(const struct etm4_packet *packet, uint8_t header)
{
    static const uint8_t atom_types[] = {E4_ATOM_1, E4_ATOM_2, E4_ATOM_3,
                                         E4_ATOM_4, E4_ATOM_5, E4_ATOM_6};
    switch (packet->kind) {
    case ETM4_ATOM:
        return atom_types[packet->format - 1];
    case ETM4_ALIGNMENT_SYNC:
        return E4_ALIGNMENT_SYNC;
    case ETM4_DISCARD:
        return E4_DISCARD;
    case ETM4_OVERFLOW:
        return E4_OVERFLOW;
    case ETM4_PE_RESET:
        return E4_PE_RESET;
    case ETM4_TRANSACTION_FAILURE:
        return E4_TRANSACTION_FAILURE;
    default:
        return etm4_type_of_header(header);
    }
}

static void list_bad(struct listed_packet *listed, uint8_t header)
{
    unsigned type = listed->intended_type = etm4_type_of_header(header);
    bool can_be_malformed = type == E4_EXTENSION || type == E4_TRACE_INFO || type == E4_EXCEPTION;
    listed->type = can_be_malformed                      ? E4_BAD_SEQUENCE
                   : type == E4_RESERVED || type == E4_Q ? E4_RESERVED
                                                         : E4_RULED_OUT;
    listed->etm4.bad_header = header;
}

/* OpenCSD's address history also keeps each address's size, which an Exact Match restores. */
static void list_address(struct listed_packet *listed, uint64_t location, unsigned sent_bits,
                         uint8_t header)
{
    struct listed_address *address = &listed->address, *history = listed->etm4.history;
    if (!sent_bits) {
        listed->etm4.match = bits(header, 1, 0);
        *address = history[listed->etm4.match];
    } else {
        address->sent_bits = sent_bits;
        address->valid_bits = MAX(address->valid_bits, sent_bits);
        if (sent_bits >= 32)
            address->wide =
                sent_bits == 64 || (listed->etm4.has_context && listed->context.aarch64);
    }
    address->value = location & ~UINT64_C(1);
    listed->etm4.is1 = location & 1;
    memmove(history + 1, history, 2 * sizeof *history);
    history[0] = *address;
}

static void list_context(struct listed_context *listed, const cw_context *context)
{
    listed->updated = true;
    listed->level = context->exception_level;
    listed->aarch64 = context->flags & CW_CONTEXT_AARCH64;
    listed->non_secure = bit(context->security, 0);
    listed->extended_security = bit(context->security, 1);
    listed->id_updated = context->flags & CW_CONTEXT_HAS_CONTEXT_ID;
    listed->vmid_updated = context->flags & CW_CONTEXT_HAS_VMID;
    listed->id = listed->id_updated ? context->context_id : listed->id;
    listed->vmid = listed->vmid_updated ? context->vmid : listed->vmid;
}

static void list_trace_info(struct listed_packet *listed, const struct etm4_packet *packet)
{
    struct listed_etm4 *etm4 = &listed->etm4;
    unsigned sections = packet->trace_info.sections;
    etm4->first_info = !etm4->has_info;
    etm4->has_info = etm4->has_speculation = true;
    etm4->has_timestamp = etm4->is1 = false;
    etm4->has_key = sections & ETM4_HAS_KEY;
    etm4->has_threshold = sections & ETM4_HAS_THRESHOLD;
    etm4->sent_speculation = sections & ETM4_HAS_SPECULATION;
    etm4->info = packet->trace_info.info;
    etm4->key = packet->trace_info.key;
    etm4->speculation = packet->trace_info.speculation;
    etm4->threshold = packet->trace_info.threshold;
    clear_history(etm4);
    listed->address = etm4->history[0];
}

static void list_condition(struct listed_etm4 *etm4, const struct etm4_packet *packet)
{
    unsigned field = packet->conditional.field;
    etm4->condition.has_key = packet->format == 1;
    etm4->condition.key = packet->conditional.keys[0];
    etm4->condition.increments = packet->format == 2 && field != 1;
    etm4->condition.final = packet->format == 3 && bit(field, 0);
    etm4->condition.count = packet->format == 3 ? bits(field, 6, 1) + bit(field, 0)
                                                : 1U + (packet->format == 2 && field == 2);
}

static void list_result(struct listed_etm4 *etm4, const struct etm4_packet *packet)
{
    unsigned field = packet->conditional.field;
    for (unsigned i = 0; i < 2; i++) {
        etm4->result.has_key[i] = i < packet->conditional.count;
        etm4->result.keys[i] = packet->conditional.keys[i];
        etm4->result.values[i] = packet->conditional.results[i];
        etm4->result.continues[i] = packet->format == 1 && bit(field, i);
    }
    etm4->result.increment = packet->format == 2 ? 1 + bit(field, 2) : 0;
    etm4->result.token = packet->format % 2 ? 0 : bits(field, 1, 0);
    etm4->result.tokens = packet->format == 3 ? field : 0;
}

static void list_payload(struct id_decoder *decoder, const struct etm4_packet *packet,
                         uint8_t header)
{
    struct listed_packet *listed = &decoder->state.packet;
    struct listed_etm4 *etm4 = &listed->etm4;
    switch (packet->kind) {
    case ETM4_TRACE_INFO:
        list_trace_info(listed, packet);
        break;
    case ETM4_TIMESTAMP:
        listed->timestamp = packet->timestamp.value;
        listed->timestamp_bits =
            etm4->has_info && !etm4->has_timestamp ? 64 : packet->timestamp.bits;
        etm4->has_timestamp = true;
        listed->has_cycles = packet->has_count;
        break;
    case ETM4_CYCLE_COUNT:
        listed->has_cycles = true;
        break;
    case ETM4_PE_RESET:
    case ETM4_TRANSACTION_FAILURE:
        list_address(listed, 0, 64, header);
        /* fall through */
    case ETM4_EXCEPTION:
        listed->exception = packet->exception.type;
        listed->m_profile = decoder->source.core == CW_CORE_M;
        etm4->exception_address = 1 + packet->exception.at_target;
        etm4->fault_pending = packet->exception.fault_pending;
        break;
    case ETM4_CANCEL:
    case ETM4_MISPREDICT:
        etm4->has_cancel = true;
        etm4->cancel = packet->cancel;
        break;
    case ETM4_Q:
        etm4->q_type = bits(header, 3, 0);
        etm4->q_count = packet->count;
        etm4->q_has_count = packet->has_count;
        etm4->q_has_address = packet->has_address;
        etm4->q_matches = packet->has_address && !packet->address_bits;
        break;
    case ETM4_CONTEXT:
    case ETM4_ADDRESS_WITH_CONTEXT:
        etm4->has_context = true;
        break;
    case ETM4_EVENT:
        etm4->events = packet->number;
        break;
    case ETM4_NUMBERED_MARKER:
    case ETM4_UNNUMBERED_MARKER:
        etm4->marker = packet->number;
        break;
    case ETM4_INSTRUMENTATION:
        etm4->instrumentation = packet->instrumentation.value;
        etm4->instrumentation_level = packet->instrumentation.exception_level;
        break;
    case ETM4_CONDITIONAL_INSTRUCTION:
        list_condition(etm4, packet);
        break;
    case ETM4_CONDITIONAL_RESULT:
        list_result(etm4, packet);
        break;
    default:
        break;
    }
}

static bool list(struct id_decoder *decoder, const struct queued_packet *queued)
{
    struct listed_packet *listed = &decoder->state.packet;
    struct listed_etm4 *etm4 = &listed->etm4;
    const struct etm4_packet *packet = &queued->etm4;
    uint8_t header = queued->bytes[0];
    listed->intended_type = decoder->state.truncated ? etm4_type_of_header(header) : E4_NO_ERROR;
    listed->atom_count = 0;
    listed->has_cycles = etm4->has_commit = etm4->has_cancel = false;
    listed->context.updated = listed->context.id_updated = listed->context.vmid_updated = false;
    etm4->first_info = etm4->sent_speculation = false;
    if (!queued->parsed)
        return false;
    if (packet->kind == ETM4_BAD) {
        list_bad(listed, header);
        return true;
    }

    listed->type = type_of(packet, header);
    if (packet->has_address)
        list_address(listed, packet->location, packet->address_bits, header);
    if (packet->has_context)
        list_context(&listed->context, &packet->context);
    if (packet->atoms)
        list_atoms(listed, packet->atoms);
    if ((etm4->has_commit = packet->has_commit))
        etm4->commit = packet->commit;
    list_payload(decoder, packet, header);
    if (listed->has_cycles)
        listed->cycles = packet->count;
    return false;
}

static void translate(struct id_decoder *decoder, const cw_event *event)
{
    struct generic_element *element = element_for_event(decoder, event);
    if (event->type == CW_EVENT_TRACE_ON)
        decoder->state.overflowed = false;
    /* While cycles are counted, every timestamp has a count, if only 0. */
    if (event->type == CW_EVENT_TIMESTAMP)
        element->has_cycles |= bit(decoder->source.registers[CW_TRCCONFIGR], 4);
}

const struct protocol_adapter etm4_adapter = {
    .packet_size = sizeof(struct etm4_packet),
    .not_sync_type = E4_NOT_SYNC,
    .incomplete_type = E4_INCOMPLETE,
    .start = start,
    .list = list,
    .translate = translate,
};
