/* ETMv3's packets (Arm IHI 0014, chapter 7). */
#include "protocol/etm3/parse.h"

/* `e` E atoms, then `n` N atoms. */
#define RUN(format, e, n, cycles)                                                  \
    {                                                                              \
        1U << ((e) + (n)) | ((1U << (e)) - 1), (e) + (n), cycles, format, false, n \
    }
/* Two atoms, each 1 for N. */
#define PAIR(first, second, cycles)                                \
    {                                                              \
        4 | !(second) << 1 | !(first), 2, cycles, 2, first, second \
    }

#define EACH_4(X, i) X(i), X((i) + 1), X((i) + 2), X((i) + 3)
#define EACH_8(X, i) EACH_4(X, i), EACH_4(X, (i) + 4)
#define EACH_16(X, i) EACH_8(X, i), EACH_8(X, (i) + 8)

/* Table 7-2 */
#define FORMAT_1(i) [0x80 | (i) << 2] = RUN(1, (i) % 16, (i) / 16, 0) /* 1NEEEE00 */
#define FORMAT_2(i) [0x82 | (i) << 2] = PAIR((i) / 2, (i) % 2, 0)     /* 1000FF10 */

/* Table 7-3. Format 0, a lone W, has the place of a format 1 with no atoms. */
#define TIMED_1E(i) [0x80 | (i) << 2] = RUN((i) > 0, i, 0, MAX(i, 1)) /* 100EEE00 */
#define TIMED_1N(i) [0xc0 | (i) << 2] = RUN(1, i, 1, (i) + 1)         /* 110EEE00 */
#define TIMED_2(i) [0x82 | (i) << 2] = PAIR((i) / 2, (i) % 2, 1)      /* 1000FF10 */
#define TIMED_3W(i) [0xa0 | (i) << 2] = RUN(3, 0, 0, (i) + 1)         /* 101WWW00 */
#define TIMED_3E(i) [0xe0 | (i) << 2] = RUN(3, 1, 0, (i) + 1)         /* 111WWW00 */
#define TIMED_4(i) [0x92 | (i) << 2] = RUN(4, 1 - (i), i, 0)          /* 10010F10 */

const struct p_header etm3_p_headers[2][256] = {
    {EACH_16(FORMAT_1, 0), EACH_16(FORMAT_1, 16), EACH_4(FORMAT_2, 0)},
    {EACH_8(TIMED_1E, 0), EACH_8(TIMED_1N, 0), EACH_4(TIMED_2, 0), EACH_8(TIMED_3W, 0),
     EACH_8(TIMED_3E, 0), TIMED_4(0), TIMED_4(1)},
};

static void parse_p_header(uint8_t header, const struct armv7_config *config,
                           struct armv7_packet *packet)
{
    const struct p_header *row = &etm3_p_headers[config->cycle_accurate][header];
    packet->kind = ARMV7_ATOM;
    packet->atoms = row->atoms;
    packet->atom_format = row->format;
    packet->has_cycles = config->cycle_accurate;
    packet->cycles = row->cycles;
    if (!row->atoms)
        armv7_reject(packet, "a reserved P-header");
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
