/* Regroups the bits of a narrow trace port that were packed into bytes with no regard to frames.
 * A full sync, 31 ones and a zero, occurs nowhere else at any alignment (IHI 0029F, D4.2.2). */
#ifndef FRAME_BIT_ALIGNER_H
#define FRAME_BIT_ALIGNER_H

#include <corewalk/source.h>

#include "base/compiler.h"

enum {
    FULL_SYNC_ONES = 31
};

/* Zeroed, it has seen no sync. */
struct bit_aligner {
    uint8_t ones;  /* that came last, up to FULL_SYNC_ONES */
    uint8_t shift; /* how many of a byte's bits, 1 to 8, ended the last sync */
    uint8_t last;
};

/* Takes a byte of CW_FRAMING_TPIU_BITS or CW_FRAMING_TPIU_NIBBLES, and gives an aligned one in its
 * place. Returns whether that ends a full sync. */
static inline bool bit_aligner_step(struct bit_aligner *aligner, cw_framing framing, uint8_t *byte)
{
    uint8_t next = framing == CW_FRAMING_TPIU_NIBBLES ? (uint8_t)(*byte << 4 | *byte >> 4) : *byte;
    unsigned first_ones = (unsigned)__builtin_ctz(~(unsigned)next);
    unsigned run = MIN(aligner->ones + first_ones, FULL_SYNC_ONES);
    bool ends_sync = first_ones < 8 && run == FULL_SYNC_ONES;
    if (ends_sync)
        aligner->shift = (uint8_t)(first_ones + 1);
    aligner->ones =
        (uint8_t)(first_ones == 8 ? run : (unsigned)__builtin_clz(~((unsigned)next << 24)));
    *byte = (uint8_t)((next << 8 | aligner->last) >> aligner->shift);
    aligner->last = next;
    return ends_sync;
}

#endif
