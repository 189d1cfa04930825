/* Follows events in order, and hands each to the stack of the thread that it belongs to. */
#ifndef ANALYSIS_THREAD_TRACKER_H
#define ANALYSIS_THREAD_TRACKER_H

#include "analysis/activity.h"
#include "analysis/call_stack.h"
#include "analysis/range_counts.h"

struct tracked_source {
    uint32_t thread; /* its number, or 0 until it is looked up */
    uint32_t view;
    uint32_t context_id, vmid;
    bool has_context_id;
    bool is_paused; /* trace has stopped since the last range */
};

struct thread_tracker {
    struct call_stacks stacks;
    bool joins_threads; /* by name */
    bool keeps_activity;
    bool met_thread_limit;
    struct activity activity; /* of the last capture */
    /* The rest is of the current capture. */
    struct tracked_source *sources;
    TABLE(struct thread_stack) threads;
    struct map exception_routines;
};

/* Both return false if out of memory. */
bool tracker_init(struct thread_tracker *tracker, struct function_table *table,
                  cw_profile_detail detail);
bool tracker_add(struct thread_tracker *tracker, struct range_counts *counts,
                 const cw_event *events, size_t count);

void tracker_end_capture(struct thread_tracker *tracker);
void tracker_free(struct thread_tracker *tracker);

#endif
