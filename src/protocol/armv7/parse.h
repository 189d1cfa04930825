/* The packets and fields that ETMv3 and PTM encode alike.
 *
 * A parser is given a zeroed packet that holds the history, and returns the end of what it read.
 * It does not check for the end of the stream; see base/stream.h. */
#ifndef PROTOCOL_ARMV7_PARSE_H
#define PROTOCOL_ARMV7_PARSE_H

#include "base/compiler.h"
#include "protocol/armv7/config.h"
#include "protocol/armv7/packet.h"

enum {
    ARMV7_SYNC_ZEROS = 5,
    ARMV7_ADDRESS_MAX_SIZE = 5,
};

typedef const uint8_t *armv7_parser(const uint8_t *bytes, const struct armv7_config *config,
                                    struct armv7_packet *packet);

static inline bool armv7_is_branch(uint8_t header)
{
    return header & 1;
}

static inline bool armv7_is_atom(uint8_t header)
{
    return (header & 0x81) == 0x80;
}

/* Bytes of seven bits each, lowest first, with bit 7 set in all but the last. */
struct septets {
    uint64_t value; /* with bit 6 of the last byte */
    unsigned size;  /* up to 5 */
    uint8_t last;
};

/* Joins the low seven bits of four bytes, a pair at a time. */
ALWAYS_INLINE uint32_t armv7_join_septets(uint32_t bytes)
{
    uint32_t pairs = (bytes & 0x007f007f) | (bytes >> 1 & 0x3f803f80);
    return (pairs & 0x3fff) | pairs >> 16 << 14;
}

ALWAYS_INLINE struct septets armv7_read_septets(const uint8_t *bytes)
{
    uint64_t word = load(bytes, 8);
    unsigned size = (unsigned)__builtin_ctzll((~word & 0x80808080) | UINT64_C(1) << 39) / 8 + 1;
    word = replace_low_bits(0, word, 8 * size);
    return (struct septets){armv7_join_septets((uint32_t)word) | (uint64_t)bits(word, 38, 32) << 28,
                            size, bytes[size - 1]};
}

/* How many bits of an address up to four bytes give, apart from those that alignment implies. */
ALWAYS_INLINE unsigned armv7_short_address_bits(unsigned size, bool alternative_encoding)
{
    return 7 * size - 1 - (alternative_encoding & (size > 1));
}

struct branch_address {
    uint32_t address;
    uint8_t alignment; /* armv7_alignment */
    uint8_t bits, size;
    bool continues; /* into exception bytes */
    bool regular;   /* false for a fifth byte that is reserved, or tells of an exception itself */
};

/* The address bytes of a branch packet (IHI 0014, 7.3.5; IHI 0035, 4.5.4). */
ALWAYS_INLINE struct branch_address armv7_read_branch_address(const uint8_t *bytes,
                                                              const struct armv7_place *last,
                                                              bool alternative_encoding)
{
    struct septets septets = armv7_read_septets(bytes);
    struct branch_address branch = {.size = (uint8_t)septets.size, .regular = true};
    if (septets.size < ARMV7_ADDRESS_MAX_SIZE) {
        bool has_flag = alternative_encoding & (septets.size > 1);
        branch.alignment = last->alignment;
        branch.bits =
            armv7_short_address_bits(septets.size, alternative_encoding) + branch.alignment;
        branch.continues = has_flag & bit(septets.last, 6);
    } else {
        bool deprecated = bit(septets.last, 7);
        unsigned marker = deprecated ? 1 : bits(septets.last, 5, 3);
        branch.alignment = marker >= 4 ? ARMV7_JAZELLE : marker >= 2 ? ARMV7_THUMB : ARMV7_ARM;
        branch.bits = 32;
        branch.continues = !deprecated && bit(septets.last, 6);
        branch.regular = !deprecated && marker != 0;
    }
    branch.address = (uint32_t)replace_low_bits(
        last->address, septets.value >> 1 << branch.alignment, branch.bits);
    return branch;
}

/* Makes the packet a bad one, of the kind that it had been taken for. */
void armv7_reject(struct armv7_packet *packet, const char *fault);

/* Sets the packet's place from address bytes and any exception bytes after them. */
const uint8_t *armv7_parse_branch(const uint8_t *bytes, const struct armv7_config *config,
                                  struct armv7_packet *packet);

const uint8_t *armv7_parse_context_id(const uint8_t *bytes, const struct armv7_config *config,
                                      struct armv7_packet *packet);

/* Sets the packet's reason and place from the fields of an I-sync. */
void armv7_set_sync(uint8_t information, uint32_t address, const struct armv7_config *config,
                    struct armv7_packet *packet);

/* A-sync, context ID, VMID, timestamp, trigger, exception return and ignore. Other headers are
 * taken for reserved. */
armv7_parser armv7_parse_common;

#endif
