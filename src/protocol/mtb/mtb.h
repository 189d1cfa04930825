/* The Micro Trace Buffer: a record for each jump of the PC. */
#ifndef PROTOCOL_MTB_MTB_H
#define PROTOCOL_MTB_MTB_H

#include "protocol/protocol.h"

enum {
    MTB_RECORD_SIZE = 8
};

extern const struct protocol mtb_protocol;

#endif
