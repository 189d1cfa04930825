/* The parts of the parser that the fast path inlines too. */
#ifndef PROTOCOL_ETM4_FIELDS_H
#define PROTOCOL_ETM4_FIELDS_H

#include "base/compiler.h"
#include "protocol/etm4/packet.h"

enum {
    ETM4_FIRST_ATOM_HEADER = 0xc0,
    ETM4_FIRST_ADDRESS_HEADER = 0x90,
};

/* How an address is sent, as the low four bits of a Target Address or Q header have it. */
enum etm4_address_form {
    ETM4_MATCH_0 = 0x0,
    ETM4_MATCH_1 = 0x1,
    ETM4_MATCH_2 = 0x2,
    ETM4_SHORT_IS0 = 0x5,
    ETM4_SHORT_IS1 = 0x6,
    ETM4_32_BIT_IS0 = 0xa,
    ETM4_32_BIT_IS1 = 0xb,
    ETM4_64_BIT_IS0 = 0xd,
    ETM4_64_BIT_IS1 = 0xe,
};

static inline bool etm4_is_address_form(unsigned form)
{
    return bit(0x7 | 0x3 << ETM4_SHORT_IS0 | 0x3 << ETM4_32_BIT_IS0 | 0x3 << ETM4_64_BIT_IS0, form);
}

/* Seven bits a byte, lowest first, for as long as bit 7 is set. */
ALWAYS_INLINE const uint8_t *etm4_read_number(const uint8_t *bytes, unsigned most, uint32_t *value)
{
    *value = 0;
    for (unsigned i = 0;; i++) {
        *value |= (uint32_t)(bytes[i] & 0x7f) << 7 * i;
        if (bytes[i] < 0x80 || i + 1 == most)
            return bytes + i + 1;
    }
}

/* How to read one form of address (D5.55 to D5.63). */
struct etm4_address_row {
    _Alignas(64) uint64_t sent; /* the bits of the payload that hold the address */
    uint64_t is0;               /* those that IS0 shifts by one more than IS1 does */
    uint64_t kept[3];           /* the bits that come from each address in the history */
    uint64_t is1;
    uint8_t size, bits; /* of the payload; how many low bits it gives */
};

/* From ETM4_FIRST_ROW, by twice the form plus bit 7 of the payload, which makes a short address
 * longer. The rows before stand for no address, and give the last one again. */
enum {
    ETM4_FIRST_ROW = 2
};
extern const struct etm4_address_row etm4_address_rows[32];

ALWAYS_INLINE const struct etm4_address_row *etm4_address_row(unsigned form, const uint8_t *payload)
{
    return &etm4_address_rows[ETM4_FIRST_ROW + 2 * form + (payload[0] >> 7)];
}

/* The forms come at random, so this has no branch. Adding a field to itself shifts it up by one. */
ALWAYS_INLINE uint64_t etm4_read_address(const struct etm4_address_row *row,
                                         const uint64_t history[3], const uint8_t *payload)
{
    uint64_t sent = load(payload, 8) & row->sent;
    sent += sent & 0x7f;
    sent += sent & row->is0;
    return (sent | row->is1 | (history[2] & row->kept[2]) | (history[1] & row->kept[1])) |
           (history[0] & row->kept[0]);
}

ALWAYS_INLINE void etm4_remember_address(uint64_t history[3], uint64_t location)
{
    history[2] = history[1];
    history[1] = history[0];
    history[0] = location;
}

static inline bool etm4_is_cycle_count(unsigned header)
{
    return header >= 0x0c && header <= 0x1f;
}

struct etm4_cycle_count {
    size_t payload_size;
    cw_cycles cycles;
    uint32_t commit; /* meant only if cycle counts commit */
    uint8_t format;
};

/* Takes the whole packet, from its header. */
ALWAYS_INLINE struct etm4_cycle_count
etm4_read_cycle_count(const struct etm4_unit *unit, uint32_t threshold, const uint8_t *bytes)
{
    unsigned header = bytes[0];
    if (header >> 1 != 0x0e >> 1) {
        /* Formats 2 and 3 alternate at random, so they are told apart without a branch. */
        unsigned wide = header < 0x10, width = 2 << wide, fields = bytes[wide];
        uint32_t commit =
            bits(fields, 2 * width - 1, width) + (header == 0x0d ? unit->max_speculation - 15 : 1);
        return (struct etm4_cycle_count){
            wide, {threshold + bits(fields, width - 1, 0), false}, commit, 3 - wide};
    }

    struct etm4_cycle_count packet = {0, {0, bit(header, 0)}, 0, 1};
    const uint8_t *next = bytes + 1;
    if (unit->cycle_counts_commit)
        next = etm4_read_number(next, 5, &packet.commit);
    if (!packet.cycles.unknown) {
        next = etm4_read_number(next, 3, &packet.cycles.count);
        packet.cycles.count += threshold;
    }
    packet.payload_size = next - bytes - 1;
    return packet;
}

/* Cancel and Mispredict packets. */
static inline bool etm4_is_correction(unsigned header)
{
    return header >= 0x2e && header <= 0x3f;
}

/* Its parts take effect in this order. */
struct etm4_correction {
    size_t payload_size;
    uint32_t atoms; /* 0 if there are none */
    uint32_t cancel;
    bool mispredict;
    uint8_t format;
};

/* Takes the whole packet, from its header. */
ALWAYS_INLINE struct etm4_correction etm4_read_correction(const uint8_t *bytes)
{
    static const uint8_t atoms[] = {0x0, 0x3, 0x7, 0x2}; /* none, E, EE, N */
    unsigned header = bytes[0];
    if (header >= 0x38)
        return (struct etm4_correction){0, atoms[bit(header, 0)], bits(header, 2, 1) + 2, true, 3};
    if (header >= 0x30)
        return (struct etm4_correction){0, atoms[bits(header, 1, 0)], bit(header, 2), true,
                                        2 * bit(header, 2)};
    struct etm4_correction packet = {.mispredict = bit(header, 0), .format = 1};
    packet.payload_size = etm4_read_number(bytes + 1, 5, &packet.cancel) - bytes - 1;
    return packet;
}

#endif
