/* Parses the segments of ETMv3 and PTM for the fast path: a few atom packets, and the branch packet
 * after them if there is one. */
#ifndef PROTOCOL_ARMV7_SEGMENTS_H
#define PROTOCOL_ARMV7_SEGMENTS_H

#include "flow/fast_path.h"
#include "protocol/armv7/armv7.h"

/* In a segment's `atoms`, a branch packet has a byte too. In PTM that is the header of the E atom
 * that it implies. */
enum {
    ETM3_THEN_A_BRANCH = 0x01,
    PTM_ONE_E = 0x84,
    PTM_ONE_N = 0x86,
};

/* Walks the segments that come next. False if there are none. */
bool armv7_take_batch(struct source *source, struct segment_reader *reader);

#endif
