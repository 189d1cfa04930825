/* The packets of ETMv3 and PTM, as OpenCSD has them. */
#include "tree/internal.h"

/* OpenCSD's exception types that do not follow from the exception's number. */
enum {
    EXCEPTION_RESERVED = 0,
    EXCEPTION_M_INTERRUPT = 23,
    EXCEPTION_THUMB_EE_CHECK = 24,
};

void armv7_start_listing(struct id_decoder *decoder)
{
    decoder->state.packet.armv7.isa = ISA_UNKNOWN;
}

static unsigned type_of(bool ptm, enum armv7_packet_kind kind)
{
    static const uint8_t types[][2] = {
        [ARMV7_BAD_PACKET] = {E3_RESERVED, PT_RESERVED},
        [ARMV7_A_SYNC] = {E3_A_SYNC, PT_A_SYNC},
        [ARMV7_I_SYNC] = {E3_I_SYNC, PT_I_SYNC},
        [ARMV7_ATOM] = {E3_P_HEADER, PT_ATOM},
        [ARMV7_BRANCH_ADDRESS] = {E3_BRANCH_ADDRESS, PT_BRANCH_ADDRESS},
        [ARMV7_CONTEXT_ID] = {E3_CONTEXT_ID, PT_CONTEXT_ID},
        [ARMV7_VMID] = {E3_VMID, PT_VMID},
        [ARMV7_TIMESTAMP] = {E3_TIMESTAMP, PT_TIMESTAMP},
        [ARMV7_TRIGGER] = {E3_TRIGGER, PT_TRIGGER},
        [ARMV7_EXCEPTION_RETURN] = {E3_EXCEPTION_EXIT, PT_EXCEPTION_RETURN},
        [ARMV7_IGNORE] = {E3_IGNORE, PT_IGNORE},
        [ARMV7_WAYPOINT_UPDATE] = {E3_RESERVED, PT_WAYPOINT_UPDATE},
        [ARMV7_CYCLE_COUNT] = {E3_CYCLE_COUNT},
        [ARMV7_EXCEPTION_ENTRY] = {E3_EXCEPTION_ENTRY},
        [ARMV7_NORMAL_DATA] = {E3_NORMAL_DATA},
        [ARMV7_PLACEHOLDER] = {E3_PLACEHOLDER},
        [ARMV7_OUT_OF_ORDER_DATA] = {E3_OUT_OF_ORDER_DATA},
        [ARMV7_VALUE_NOT_TRACED] = {E3_VALUE_NOT_TRACED},
        [ARMV7_DATA_SUPPRESSED] = {E3_DATA_SUPPRESSED},
        [ARMV7_STORE_FAILED] = {E3_STORE_FAILED},
    };
    return types[kind][ptm];
}

static void list_bad(struct listed_packet *listed, bool ptm, enum armv7_packet_kind intended)
{
    listed->type = listed->intended_type = type_of(ptm, intended);
    if (intended >= ARMV7_NORMAL_DATA)
        listed->type = E3_BAD_TRACE_MODE;
    else if (intended != ARMV7_BAD_PACKET)
        listed->type = ptm ? PT_BAD_SEQUENCE : E3_BAD_SEQUENCE;
}

static void list_address(struct listed_address *address, uint32_t value, unsigned sent_bits)
{
    address->sent_bits = sent_bits;
    address->valid_bits = MAX(address->valid_bits, sent_bits);
    address->value = replace_low_bits(0, value, address->valid_bits);
}

static void list_place(struct listed_packet *listed, const struct armv7_packet *packet)
{
    const struct armv7_place *place = &packet->place;
    /* Only a whole address says which instruction set it is in. Until one comes, the parser takes
     * it for A32, and OpenCSD for T32. */
    bool known = listed->address.valid_bits == 32 || packet->address_bits == 32;
    unsigned shift = !known && packet->address_bits;
    list_address(&listed->address, place->address >> shift, packet->address_bits - shift);
    if (known)
        listed->armv7.isa = place->alignment == ARMV7_JAZELLE ? ISA_JAZELLE
                            : place->alignment == ARMV7_ARM   ? ISA_A32
                            : place->alternative_isa          ? ISA_THUMB_EE
                                                              : ISA_T32;
    listed->context.alternative_isa = place->alternative_isa;
    listed->context.non_secure = place->non_secure;
    listed->context.hyp = place->hyp;
    listed->context.updated = packet->kind == ARMV7_I_SYNC || packet->exception_bytes;
}

static void list_exception(struct listed_packet *listed, const struct armv7_packet *packet)
{
    static const uint8_t a_types[16] = {1, 6, 9, 10, 5, 7, 0, 0, 2, 11, 8, 12, 14, 13, 3, 4};
    static const uint8_t m_types[24] = {1,  23, 23, 23, 23, 23, 23, 23, 23, 15, 16, 8,
                                        17, 18, 19, 20, 0,  2,  0,  22, 0,  21, 0,  0};
    const unsigned jazelle = 5, interrupt_0 = 8, interrupt_base = 0x10;
    struct listed_armv7 *armv7 = &listed->armv7;
    unsigned number = listed->exception = packet->exception;
    armv7->has_exception = true;
    armv7->cancels = packet->cancels;
    armv7->resume = packet->resume;
    if (listed->m_profile)
        armv7->exception_type =
            number < COUNT_OF(m_types) ? m_types[number] : EXCEPTION_M_INTERRUPT;
    else if (listed->protocol == CW_PROTOCOL_PTM && number == jazelle)
        armv7->exception_type = EXCEPTION_THUMB_EE_CHECK;
    else
        armv7->exception_type = number < COUNT_OF(a_types) ? a_types[number] : EXCEPTION_RESERVED;
    armv7->interrupt = armv7->exception_type != EXCEPTION_M_INTERRUPT ? 0
                       : number > interrupt_0                         ? number - interrupt_base
                                                                      : number % interrupt_0;
}

static void list_sync(struct listed_packet *listed, const struct armv7_packet *packet)
{
    struct listed_armv7 *armv7 = &listed->armv7;
    list_place(listed, packet);
    armv7->sync_reason = packet->sync_reason;
    armv7->sync_has_cycles = packet->has_cycles;
    armv7->sync_lacks_address = !packet->address_bits;
    if (packet->has_cycles && listed->protocol == CW_PROTOCOL_ETM3)
        listed->type = E3_I_SYNC_WITH_CYCLES;
    if (packet->transfer_in_progress) {
        armv7->transfer_in_progress = true;
        armv7->data_address = listed->address;
        armv7->data_address.valid_bits = 32;
        armv7->data_address.value = packet->place.address;
        list_address(&listed->address, packet->transfer_place.address, 32);
    }
}

static void list_data(struct listed_armv7 *armv7, const struct armv7_packet *packet)
{
    armv7->has_data_address = packet->data_address_bits;
    armv7->has_endianness = packet->data_address_bits == 32;
    armv7->big_endian = packet->history.big_endian;
    armv7->has_value = packet->has_value;
    armv7->value = packet->value;
    armv7->tag = packet->tag;
    if (packet->data_address_bits)
        list_address(&armv7->data_address, packet->history.data_address, packet->data_address_bits);
}

static void begin_packet(struct listed_packet *listed, bool ptm)
{
    struct listed_armv7 *armv7 = &listed->armv7;
    *armv7 = (struct listed_armv7){
        .isa = armv7->isa,
        .previous_isa = armv7->isa,
        .sync_reason = armv7->sync_reason,
        .data_address = armv7->data_address,
        .big_endian = armv7->big_endian,
    };
    listed->intended_type = ptm ? PT_NO_ERROR : E3_NO_ERROR;
    listed->address.sent_bits = ptm ? listed->address.sent_bits : 0;
    listed->context.updated = listed->context.id_updated = listed->context.vmid_updated = false;
    listed->atoms = listed->atom_count = listed->cycles = listed->timestamp_bits = 0;
    listed->has_cycles = false;
}

bool armv7_list(struct id_decoder *decoder, const struct queued_packet *queued)
{
    struct listed_packet *listed = &decoder->state.packet;
    const struct armv7_packet *packet = &queued->armv7;
    bool ptm = listed->protocol == CW_PROTOCOL_PTM;
    begin_packet(listed, ptm);
    if (!queued->parsed)
        return false;
    if (packet->kind == ARMV7_BAD_PACKET) {
        list_bad(listed, ptm, packet->intended_kind);
        return true;
    }

    listed->type = type_of(ptm, packet->kind);
    listed->m_profile = decoder->source.core == CW_CORE_M;
    listed->has_cycles = packet->has_cycles;
    listed->cycles = packet->cycles;
    if ((listed->context.id_updated = packet->has_context_id))
        listed->context.id = packet->context_id;
    switch (packet->kind) {
    case ARMV7_I_SYNC:
        list_sync(listed, packet);
        break;
    case ARMV7_ATOM:
        list_atoms(listed, packet->atoms);
        listed->armv7.atom_format = packet->atom_format;
        break;
    case ARMV7_BRANCH_ADDRESS:
        if (packet->exception_bytes || packet->deprecated_exception)
            list_exception(listed, packet);
        /* fall through */
    case ARMV7_WAYPOINT_UPDATE:
        list_place(listed, packet);
        break;
    case ARMV7_VMID:
        listed->context.vmid_updated = true;
        listed->context.vmid = packet->vmid;
        break;
    case ARMV7_TIMESTAMP:
        listed->timestamp = packet->timestamp;
        listed->timestamp_bits = packet->timestamp_bits;
        break;
    default:
        list_data(&listed->armv7, packet);
    }
    return false;
}
