/* The hot loop of the analyses that follow stacks. */
#ifndef ANALYSIS_RANGE_LOOP_H
#define ANALYSIS_RANGE_LOOP_H

#include "analysis/call_stack.h"
#include "analysis/range_counts.h"

/* Takes a range and all that follow it with the same type, source and view, and returns the next
 * event. If call sites are recorded, selected ranges are added to `counts` too. */
const cw_event *follow_ranges(struct call_stacks *stacks, struct range_counts *counts,
                              struct thread_stack *thread, const cw_event *event,
                              const cw_event *end);

#endif
