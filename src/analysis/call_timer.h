/* Gives each call its times, and passes it to the results that want it.
 *
 * The stack follower logs a thread's entries and returns by position, which is how many
 * instructions the thread has run. When the interpolation has timed a run of those instructions,
 * the log is replayed here on a second stack, which holds times. */
#ifndef ANALYSIS_CALL_TIMER_H
#define ANALYSIS_CALL_TIMER_H

#include <corewalk/steps.h>

#include "analysis/call_stack.h"
#include "analysis/interpolation.h"
#include "analysis/latency.h"
#include "analysis/timeline.h"

/* A thread's totals so far. A call's are the difference between its entry and its return. */
struct thread_times {
    uint64_t position, time, off_cpu, interrupts;
};

struct open_call {
    struct thread_times entry;
    uint64_t call;
    uint64_t callees;  /* their time on the processor */
    size_t first_part; /* in the thread's list */
    size_t part_limit; /* at which its parts are next added together */
    uint32_t routine;
    uint8_t flags; /* of its entry in the log */
};

struct timed_thread {
    ARRAY(struct open_call) calls;
    size_t shown; /* how many of the calls are known to hold something selected */
    part_list parts;
    size_t replayed; /* entries of the log */
    struct thread_times now;
    uint32_t result;
    uint32_t exceptions; /* that are open */
    uint16_t source;
    uint8_t resumption; /* the flags of one whose pause has yet to pass, or 0 */
    bool has_run, is_selected;
};

/* Selected trace on one source. */
struct source_span {
    uint64_t first, last;
    uint64_t since;  /* when the last thread to run took over */
    uint32_t thread; /* its result plus one, or 0 */
    bool has_begun;
};

struct call_timer {
    struct call_stacks *stacks;
    struct thread_stack *const *threads; /* the tracker's array, which may move */
    bool keeps_timeline, keeps_steps, measures_latency;
    struct call_timeline timeline;
    ARRAY(cw_call_step) steps;
    ARRAY(cw_source) sources; /* a copy, for what is exported after the capture has gone */
    struct latencies latencies;
    uint32_t switched_out; /* the routine */
    uint64_t elapsed;
    cw_time_unit unit;

    /* The rest is of the current capture. */
    struct interpolation times;
    ARRAY(struct timed_thread) timed;
    struct source_span *spans;
};

/* False if out of memory. Other failures are left in the function table. */
bool timer_begin_capture(struct call_timer *timer);

/* All stacks must be empty. */
void timer_end_capture(struct call_timer *timer, size_t thread_count);
void timer_free(struct call_timer *timer);

/* Replays a thread's log to the end of a run. This is the interpolation's callback. */
void timer_take_run(void *self, const struct timed_run *timed);

/* Replays the rest of a thread's log, if all of its instructions have been timed. */
void timer_catch_up(struct call_timer *timer, uint32_t index);

/* Notes that a source was traced at a time, though no call began or ended. */
void timer_add_moment(struct call_timer *timer, uint16_t source, uint64_t time);

/* What cw_profile_elapsed gives. */
uint64_t timer_elapsed(const struct call_timer *timer);

void timer_add_step(struct call_timer *timer, const cw_call_step *step);

#endif
