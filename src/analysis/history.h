/* What a source ran last, in bounded memory. A loop that runs on and on is folded into counts, so
 * that it does not push out what came before it. */
#ifndef ANALYSIS_HISTORY_H
#define ANALYSIS_HISTORY_H

#include "analysis/backtrace.h"

/* Zeroed, it is empty. */
struct history {
    /* Ranges, exceptions and gaps, oldest first. The first `folded` are each different, are in the
     * order in which they last came, and have their `count`. */
    ARRAY(cw_event) events;
    size_t folded;
};

/* These all return false if out of memory. */
bool history_add(struct history *history, const cw_event *events, size_t count);

/* Copies what history_list needs. */
bool history_copy(struct history *to, struct history *from);

/* See cw_crash_history. Unless it is CW_NO_ADDRESS, `fault` is an instruction that began last. */
bool history_list(const struct history *history, const cw_capture *capture, uint32_t view,
                  uint64_t fault, size_t limit, struct frame_list *lines, uint64_t *instructions);

#endif
