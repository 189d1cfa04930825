/* PTM's packets (Arm IHI 0035, 4.5), with the commonest fields inline for the fast path. */
#ifndef PROTOCOL_PTM_PARSE_H
#define PROTOCOL_PTM_PARSE_H

#include "protocol/armv7/parse.h"

armv7_parser ptm_parse;

/* By bits 6:1 of an atom header without a cycle count: its atoms as armv7_packet has them. The
 * reserved headers have none. */
extern const uint32_t ptm_atoms[64];

/* The one atom of a cycle-accurate header: 1 for E. */
static inline unsigned ptm_counted_atom(uint8_t header)
{
    return !bit(header, 1);
}

#define PTM_CYCLES_OVERFLOWED UINT32_MAX /* 4.5.4 */

/* A cycle count, whose first byte may be an atom's header too. */
ALWAYS_INLINE const uint8_t *ptm_read_cycles(const uint8_t *bytes, uint32_t *cycles)
{
    *cycles = bits(*bytes, 5, 2);
    bool more = bit(*bytes++, 6);
    for (unsigned shift = 4; more && shift < 32; shift += 7) {
        *cycles |= bits(*bytes, 6, 0) << shift;
        more = bit(*bytes++, 7);
    }
    return bytes;
}

#endif
