/* The longest calls of each thread, and the timestamps that date them. */
#ifndef ANALYSIS_TIMELINE_H
#define ANALYSIS_TIMELINE_H

#include <corewalk/calls.h>

#include "analysis/function_table.h"

/* Positions are how many instructions a result had run. */
struct span {
    uint64_t begin, end;
    uint32_t result, routine;
    uint32_t order; /* of two with the same extent, the caller ends later */
};

struct mark {
    uint64_t position, time;
    uint32_t result;
    uint32_t order;
};

/* Zeroed, it is empty. */
struct call_timeline {
    ARRAY(struct span) spans;
    uint64_t too_short; /* spans of this many instructions or fewer are not kept */
    ARRAY(struct mark) marks;
    uint64_t mark_spacing; /* in instructions */
    bool failed;
};

void timeline_add_span(struct call_timeline *timeline, struct span span);

/* Dates a position. `last_marked` is the result's own, and starts as 0. */
void timeline_add_mark(struct call_timeline *timeline, struct mark mark, uint64_t *last_marked);

/* Stores a slice for each span, and says whether they have timestamps. `threads` gives each
 * result's number in the slices. */
bool timeline_date(struct call_timeline *timeline, const struct function_table *table,
                   uint32_t *threads, cw_slice *slices);

void timeline_free(struct call_timeline *timeline);

#endif
