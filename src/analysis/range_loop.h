/* The loop that every range in order passes through. */
#ifndef ANALYSIS_RANGE_LOOP_H
#define ANALYSIS_RANGE_LOOP_H

#include "analysis/call_stack.h"
#include "analysis/range_counts.h"

/* Takes a range and all that follow it from the same source and view, and returns the next event.
 * If the stacks keep sites, the ranges are counted in `counts` too. */
const cw_event *follow_ranges(struct call_stacks *stacks, struct range_counts *counts,
                              struct thread_stack *thread, const cw_event *event,
                              const cw_event *end);

#endif
