/* Finds the sync before or after a place, by parsing the packets near it. */
#ifndef READER_SYNC_SEARCH_H
#define READER_SYNC_SEARCH_H

#include <corewalk/seek.h>

#include "reader/reader.h"

/* Each sets `start->has_sync` if it finds one, and otherwise leaves `start` as it was. */

/* As cw_decoder_seek searches. */
cw_status find_sync(const cw_capture *capture, uint16_t source, uint64_t offset,
                    cw_seek_direction direction, struct start *start);

/* Moves a start on to the next sync in its buffer, of any source. */
cw_status find_next_sync(const cw_capture *capture, struct start *start);

#endif
