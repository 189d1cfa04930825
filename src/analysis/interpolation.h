/* Gives each call its times, from the timestamps of the sources that it ran on.
 *
 * Each source logs what ran on it since its last timestamp. When the next one comes, the time
 * between the two is divided among those instructions, and the frames and calls that began or ended
 * there get their times. So memory does not depend on the number of timestamps. */
#ifndef ANALYSIS_INTERPOLATION_H
#define ANALYSIS_INTERPOLATION_H

#include "analysis/call_stack.h"

struct time_log_entry {
    enum {
        LOG_RUN,
        LOG_PAUSE,
        LOG_SWITCH, /* of threads */
        LOG_TIMESTAMP,
    } kind;
    uint32_t thread;   /* of a run: its index */
    uint64_t value;    /* a run's instructions, or the timestamp */
    bool shows_switch; /* the time for which the thread was switched out before a run is wanted */
};

struct time_log {
    ARRAY(struct time_log_entry) entries;
    uint64_t time; /* at which the entries begin */
    bool has_time;
    /* To measure the time per instruction. */
    uint64_t timestamp, instructions; /* the latest, and how many have run since */
    bool is_continuous;               /* there is such a timestamp, and no pause since */
};

/* Instructions of one thread that are taken to have run at an even rate. */
struct timed_run {
    uint32_t thread;
    uint64_t begin, end; /* positions in the thread */
    uint64_t begin_time, end_time;
};

/* Zeroed, with `stacks` set, it is ready for interpolation_begin. */
struct interpolation {
    struct call_stacks *stacks;
    struct time_log *logs; /* by source */
    size_t log_count;
    ARRAY(struct timed_run) runs; /* scratch space */
    double time, instructions;    /* sums over the intervals that had no pause */
    uint64_t earliest;            /* timestamp; UINT64_MAX before the first */
};

/* False if out of memory. Other failures are left in the timeline. */
bool interpolation_begin(struct interpolation *times, size_t source_count);
void interpolation_free(struct interpolation *times);

/* Logs an entry. `threads` is the array that the runs' indices refer to. */
void interpolation_add(struct interpolation *times, struct thread_stack *threads, size_t source,
                       struct time_log_entry entry);

/* Gives times to all that a source has logged, without waiting for its next timestamp. */
void interpolation_flush(struct interpolation *times, struct thread_stack *threads, size_t source);

#endif
