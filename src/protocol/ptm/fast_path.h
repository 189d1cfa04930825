#ifndef PROTOCOL_PTM_FAST_PATH_H
#define PROTOCOL_PTM_FAST_PATH_H

#include "protocol/protocol.h"

/* Consumes the atom and branch packets that come next. */
void ptm_take_segments(struct source *source);

#endif
