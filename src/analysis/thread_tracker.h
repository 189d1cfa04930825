/* Takes events in order, and passes each to the stack of the thread that it belongs to. */
#ifndef ANALYSIS_THREAD_TRACKER_H
#define ANALYSIS_THREAD_TRACKER_H

#include "analysis/activity.h"
#include "analysis/exception_trace.h"
#include "analysis/range_counts.h"

struct tracked_source {
    uint32_t thread;      /* the current one's number, or 0 until it is looked up */
    uint32_t last_thread; /* the number of the last that ran here */
    uint32_t view;
    uint32_t context_id, vmid;
    uint64_t losses;          /* how often it has become blind, or stopped being so */
    struct local_clock clock; /* for exception trace */
    bool has_context_id;
    bool is_paused; /* trace has stopped since the last range */
    bool is_lost;   /* trace has been lost since the last range */
    bool is_blind;  /* so much is lost that whole threads may be running here unseen */
};

struct thread_tracker {
    struct call_stacks stacks;
    bool joins_threads; /* by name */
    bool keeps_activity;
    bool is_timed;
    struct call_timer timer;
    bool met_thread_limit;
    struct activity activity; /* of the last capture */
    /* The rest is of the current capture. */
    struct tracked_source *sources;
    TABLE(struct thread_stack) threads;
    struct map exception_routines;
    uint64_t losses;        /* the sum of the sources', and the seams that belong to none */
    size_t blind_sources;   /* including those that are not being decoded */
    bool has_parallel_cpus; /* the sources' events are merged in time order */
};

/* Both return false if out of memory. */
bool tracker_init(struct thread_tracker *tracker, struct function_table *table,
                  cw_profile_detail detail);
bool tracker_add(struct thread_tracker *tracker, struct range_counts *counts,
                 const cw_event *events, size_t count);

/* Has the stacks keep logs, and the timer read them. */
void tracker_begin_timing(struct thread_tracker *tracker);

void tracker_end_capture(struct thread_tracker *tracker);
void tracker_free(struct thread_tracker *tracker);

#endif
