/* Cuts a range at an instruction. */
#ifndef READER_SELECTION_SPLIT_RANGE_H
#define READER_SELECTION_SPLIT_RANGE_H

#include <corewalk/symbols.h>

/* Takes from the front of an event's range the instructions that start within `bytes`, up to
 * `instructions` of them, and returns them. What is left may have none. */
cw_range split_range(const cw_capture *capture, cw_event *event, uint64_t bytes,
                     uint64_t instructions);

#endif
