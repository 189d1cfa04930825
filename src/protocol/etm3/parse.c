/* ETMv3's packets (Arm IHI 0014, chapter 7). */
#include "protocol/etm3/parse.h"

/* Tables 7-2 and 7-3. W atoms are cycles; in format 1, each instruction has one. */
static void parse_p_header(uint8_t header, const struct armv7_config *config,
                           struct armv7_packet *packet)
{
    unsigned format, passed = 0, failed = 0, cycles = 0;
    packet->kind = ARMV7_ATOM;
    packet->has_cycles = config->cycle_accurate;
    if ((header & 0xf3) == 0x82) { /* 1000FF10 */
        packet->atoms = 4 | !bit(header, 2) << 1 | !bit(header, 3);
        packet->atom_format = 2;
        packet->cycles = config->cycle_accurate;
        return;
    }
    if (!config->cycle_accurate && !bit(header, 1)) { /* 1NEEEE00 */
        format = 1;
        passed = bits(header, 5, 2);
        failed = bit(header, 6);
    } else if (config->cycle_accurate && (header & 0x23) == 0x00) { /* 1N0EEE00; 0x80 is a lone W */
        format = header != 0x80;
        passed = bits(header, 4, 2);
        failed = bit(header, 6);
        cycles = MAX(passed + failed, 1);
    } else if (config->cycle_accurate && (header & 0x23) == 0x20) { /* 1E1WWW00 */
        format = 3;
        passed = bit(header, 6);
        cycles = bits(header, 4, 2) + 1;
    } else if (config->cycle_accurate && (header & 0xfb) == 0x92) { /* 10010F10 */
        format = 4;
        failed = bit(header, 2);
        passed = !failed;
    } else {
        armv7_reject(packet, "a reserved P-header");
        return;
    }
    packet->atoms = 1U << (passed + failed) | ((1U << passed) - 1);
    packet->atom_format = (uint8_t)format;
    packet->cycles = cycles;
}

/* 7.3.4: a count of zero is one that overflowed. A count is that of the gap before an I-sync. */
static void qualify_cycles(struct armv7_packet *packet)
{
    packet->cycles_unknown = packet->history.uncounted || packet->cycles == 0;
    packet->history.uncounted = false;
}

static const uint8_t *parse_cycles(const uint8_t *bytes, struct armv7_packet *packet)
{
    struct septets count = armv7_read_septets(bytes);
    packet->has_cycles = true;
    packet->cycles = (uint32_t)count.value;
    return bytes + count.size;
}

/* 7.10.5 */
static const uint8_t *parse_i_sync(const uint8_t *bytes, const struct armv7_config *config,
                                   struct armv7_packet *packet)
{
    packet->kind = ARMV7_I_SYNC;
    if (*bytes++ == 0x70)
        bytes = parse_cycles(bytes, packet);
    bytes = armv7_parse_context_id(bytes, config, packet);
    uint8_t information = *bytes++;
    armv7_set_sync(information, config->data_only ? 0 : (uint32_t)load(bytes, 4), config, packet);
    if (packet->sync_reason != ARMV7_SYNC_PERIODIC && config->cycle_accurate)
        packet->history.uncounted = bit(config->uncounted_reasons, packet->sync_reason);
    if (packet->has_cycles)
        qualify_cycles(packet);
    if (config->data_only) {
        packet->address_bits = 0;
        return bytes;
    }
    bytes += 4;
    if (!bit(information, 7))
        return bytes;
    packet->transfer_in_progress = true;
    packet->transfer_place = packet->place;
    return armv7_parse_branch(bytes, config, packet);
}

static const uint8_t *parse_data_address(const uint8_t *bytes, uint8_t header,
                                         const struct armv7_config *config,
                                         struct armv7_packet *packet)
{
    packet->starts_transfer = bit(header, packet->kind == ARMV7_VALUE_NOT_TRACED ? 4 : 5);
    if (!packet->starts_transfer || !config->data_addresses)
        return bytes;
    struct armv7_history *history = &packet->history;
    struct septets address = armv7_read_septets(bytes);
    packet->data_address_bits = (uint8_t)MIN(7 * address.size, 32);
    history->data_address =
        (uint32_t)replace_low_bits(history->data_address, address.value, packet->data_address_bits);
    if (address.size == ARMV7_ADDRESS_MAX_SIZE)
        history->big_endian = bit(address.last, 4);
    return bytes + address.size;
}

/* Coprocessor registers have their values traced whether or not memory does. */
static const uint8_t *parse_value(const uint8_t *bytes, uint8_t header,
                                  const struct armv7_config *config, struct armv7_packet *packet)
{
    if (!config->data_values && !config->coprocessor_values)
        return bytes;
    size_t size = (1U << bits(header, 3, 2)) / 2;
    packet->has_value = config->data_values || size != 0;
    packet->value = (uint32_t)load(bytes, size);
    return bytes + size;
}

/* Table 7-1. */
static enum armv7_packet_kind data_kind(uint8_t header)
{
    if ((header & 0xd3) == 0x02) /* 00A0SS10 */
        return ARMV7_NORMAL_DATA;
    if ((header & 0xd3) == 0x50 && bits(header, 3, 2)) /* 01A1TT00 */
        return ARMV7_PLACEHOLDER;
    if ((header & 0x93) == 0x00 && bits(header, 6, 5)) /* 0TT0SS00 */
        return ARMV7_OUT_OF_ORDER_DATA;
    if ((header & 0xef) == 0x6a) /* 011A1010 */
        return ARMV7_VALUE_NOT_TRACED;
    if (header == 0x62)
        return ARMV7_DATA_SUPPRESSED;
    return header == 0x50 ? ARMV7_STORE_FAILED : ARMV7_BAD_PACKET;
}

static const uint8_t *parse_data(const uint8_t *bytes, const struct armv7_config *config,
                                 struct armv7_packet *packet)
{
    uint8_t header = *bytes++;
    if (!config->data)
        armv7_reject(packet, "a data packet, though ETMCR says that data is not traced");
    switch (packet->kind) {
    case ARMV7_NORMAL_DATA:
        bytes = parse_data_address(bytes, header, config, packet);
        return parse_value(bytes, header, config, packet);
    case ARMV7_PLACEHOLDER:
        packet->tag = (uint8_t)bits(header, 3, 2);
        return parse_data_address(bytes, header, config, packet);
    case ARMV7_OUT_OF_ORDER_DATA:
        packet->tag = (uint8_t)bits(header, 6, 5);
        return parse_value(bytes, header, config, packet);
    case ARMV7_VALUE_NOT_TRACED:
        return parse_data_address(bytes, header, config, packet);
    default:
        return bytes;
    }
}

const uint8_t *etm3_parse(const uint8_t *bytes, const struct armv7_config *config,
                          struct armv7_packet *packet)
{
    if (armv7_is_atom(*bytes)) {
        parse_p_header(*bytes, config, packet);
        return bytes + 1;
    }
    if (armv7_is_branch(*bytes)) {
        packet->kind = ARMV7_BRANCH_ADDRESS;
        return armv7_parse_branch(bytes, config, packet);
    }
    switch (*bytes) {
    case 0x04:
        packet->kind = ARMV7_CYCLE_COUNT;
        bytes = parse_cycles(bytes + 1, packet);
        qualify_cycles(packet);
        return bytes;
    case 0x08:
    case 0x70:
        return parse_i_sync(bytes, config, packet);
    case 0x7e:
        packet->kind = ARMV7_EXCEPTION_ENTRY;
        return bytes + 1;
    default:
        packet->kind = data_kind(*bytes);
        return packet->kind == ARMV7_BAD_PACKET ? armv7_parse_common(bytes, config, packet)
                                                : parse_data(bytes, config, packet);
    }
}
