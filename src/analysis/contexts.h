/* Counts each stretch of code between two taken branches, apart for each chain of calls that led
 * to it. Addresses are those within modules. */
#ifndef ANALYSIS_CONTEXTS_H
#define ANALYSIS_CONTEXTS_H

#include "analysis/thread_tracker.h"

enum {
    /* Past these, what is new is counted with no callers. */
    CONTEXT_LIMIT = 1 << 20,
    CONTEXT_COUNT_LIMIT = 1 << 23,
};

/* In these three, other items are named by one more than their index, and 0 is for none. */

/* A call, and the calls in the same module that it was made under. Recursion goes back to the
 * first call from the same place. */
struct calling_context {
    uint64_t return_address;
    uint32_t module, caller;
};

struct context_range {
    uint64_t first, last, end; /* of its first and last instructions, and after the last */
    uint32_t module;
    uint8_t waypoint; /* the branch that was taken at its end, or CW_WAYPOINT_NONE */
};

struct context_count {
    uint32_t context, stretch;
    uint32_t previous; /* the stretch whose branch led to this one */
    uint64_t count;
};

/* Zeroed, it is empty. */
struct contexts {
    TABLE(struct calling_context) contexts;
    TABLE(struct context_range) stretches;
    TABLE(struct context_count) counts;
    bool met_limit;

    /* Of the current capture. */
    ARRAY(struct thread_contexts) threads;
    struct map callees; /* (context and view, return address) to the context, plus one */
};

/* Passes the events on to the tracker. False if out of memory. */
bool contexts_add(struct contexts *contexts, struct thread_tracker *tracker,
                  struct range_counts *counts, const cw_event *events, size_t count);
void contexts_end_capture(struct contexts *contexts, struct function_table *table);
void contexts_free(struct contexts *contexts);

#endif
