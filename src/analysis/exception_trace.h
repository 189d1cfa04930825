/* Follows a DWT's exception trace on a thread's stack, for a capture with no instruction trace. */
#ifndef ANALYSIS_EXCEPTION_TRACE_H
#define ANALYSIS_EXCEPTION_TRACE_H

#include "analysis/call_timer.h"

/* One ITM source's time. Zeroed, it has had none. */
struct local_clock {
    uint64_t now;
    uint64_t offset; /* ITM's time begins again where its trace breaks, and this one goes on */
    bool has_time;
};

/* Brings a thread up to the time of an ITM event. False if the event has no time though others do.
 * `timer` is NULL if calls are not timed. */
bool exception_trace_advance(struct call_stacks *stacks, struct call_timer *timer,
                             struct thread_stack *thread, struct local_clock *clock,
                             uint64_t ticks);

/* `routine` names the exception. */
void exception_trace_follow(struct call_stacks *stacks, struct thread_stack *thread,
                            uint32_t routine, cw_exception_step step);

#endif
