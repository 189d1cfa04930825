/* The longest calls of each thread, and the times that it spent switched out. */
#ifndef ANALYSIS_TIMELINE_H
#define ANALYSIS_TIMELINE_H

#include <corewalk/calls.h>

#include "analysis/function_table.h"

struct timeline_call {
    uint64_t position; /* how many instructions the thread had run before it */
    /* How many the thread ran during it. For a time switched out, how many it could have run. */
    uint64_t length;
    uint64_t instructions; /* the selected ones */
    uint64_t begin_time, end_time;
    uint32_t result, routine;
    uint32_t order; /* of two with the same extent, the caller ends later */
};

/* Zeroed, it is empty. */
struct call_timeline {
    ARRAY(struct timeline_call) calls;
    uint64_t too_short; /* calls of this length or less are not kept */
    bool has_timestamps;
    bool has_tasks; /* of an RTOS. Without timestamps, their time is counted by their source. */
    bool failed;
};

static inline bool timeline_has_times(const struct call_timeline *timeline)
{
    return timeline->has_timestamps || timeline->has_tasks;
}

void timeline_add(struct call_timeline *timeline, struct timeline_call call);

/* Stores a slice for each call. `threads` gives each result's thread number in the slices. */
void timeline_list(struct call_timeline *timeline, const struct function_table *table,
                   uint32_t *threads, cw_slice *slices);

void timeline_free(struct call_timeline *timeline);

#endif
