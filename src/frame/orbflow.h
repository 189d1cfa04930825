/* ORBFLOW, in which Orbuculum and the ORBTrace probe carry trace.
 *
 * A packet is a tag, which is the trace ID, then data, then a byte that makes them all sum to zero.
 * It is encoded with Consistent Overhead Byte Stuffing (COBS) and ended by a zero. A file starts
 * with a signature; a network stream does not. */
#ifndef FRAME_ORBFLOW_H
#define FRAME_ORBFLOW_H

#include <corewalk/base.h>

#include "base/compiler.h"

enum {
    ORBFLOW_LONGEST = 4352 /* encoded; Orbuculum's packets hold up to 4,096 bytes */
};

/* The packet being gathered. Zeroed, it is at the start of a stream. */
struct orbflow {
    uint64_t size;     /* may be more than is kept */
    bool has_boundary; /* a zero has come, so this packet's start was seen */
    uint8_t encoded[ORBFLOW_LONGEST];
};

struct orbflow_packet {
    enum {
        ORBFLOW_NONE,
        ORBFLOW_GOOD,
        ORBFLOW_DAMAGED
    } state;
    size_t size;                         /* with the tag, without the checksum */
    uint8_t bytes[ORBFLOW_LONGEST];      /* the tag, then the data */
    uint16_t distances[ORBFLOW_LONGEST]; /* of each from the zero that ended the packet */
};

/* Takes bytes up to and including the next zero, and returns how many. */
size_t orbflow_take(struct orbflow *orbflow, const uint8_t *bytes, size_t size,
                    struct orbflow_packet *packet);

bool orbflows_agree(const struct orbflow *first, const struct orbflow *second);

/* Whether the first bytes of a file or stream are ORBFLOW. */
bool orbflow_is_likely(const uint8_t *bytes, size_t size);

#endif
