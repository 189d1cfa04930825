/* Gives the events of several CPUs in the order of their timestamps.
 *
 * Each source has a lane: a reader of its own that goes through the buffers which may hold its
 * trace. A timestamp dates the events before it, so a lane reads ahead to its next one. */
#ifndef READER_MERGE_H
#define READER_MERGE_H

#include "reader/reader.h"

/* Whether a capture's events need it. */
bool merge_is_needed(const cw_capture *capture);

/* NULL if out of memory. */
struct stage *merge_new(const cw_capture *capture, const struct starts *starts,
                        struct code_cache *cache);

#endif
