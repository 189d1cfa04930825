/* Finds the common packets in a chunk of ETMv4, many bytes at a time.
 *
 * A *segment* is a Target Address or Cycle Count packet, if there is one, and the atom packets that
 * follow it, up to a limit. Where packets start is not known without parsing, so this works out the
 * segment that would start at every byte. The fast path then needs one load to step over each. */
#ifndef PROTOCOL_ETM4_SEGMENTS_H
#define PROTOCOL_ETM4_SEGMENTS_H

#include "base/stream.h"
#include "base/vector_unit.h"

enum {
    /* Longer segments take fewer look-ups, but repeat less often. */
    SEGMENT_ATOM_PACKETS = 4,
    /* A byte of the index has a segment's size, and above that how many atom packets it has. It is
     * 0 at any other packet. */
    SEGMENT_SIZE = 0x1f,
    SEGMENT_COUNT_SHIFT = 5,
};

enum segment_kind {
    SEGMENTS_WITHOUT_CYCLES = 1,
    SEGMENTS_WITH_CYCLES,
    SEGMENTS_WITH_COMMITTING_CYCLES,
};

/* Fills the stream's index. */
void etm4_index_segments(struct stream *stream, enum segment_kind kind, enum vector_unit vectors);

#endif
