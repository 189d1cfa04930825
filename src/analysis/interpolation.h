/* Gives times to instructions, from the timestamps or cycle counts of the source that ran them.
 *
 * Each source logs what ran on it since its last timestamp. When the next one comes, the time
 * between the two is divided among those instructions. So memory does not depend on the number of
 * timestamps. The start of a trace is held until it shows which unit it can be timed in. */
#ifndef ANALYSIS_INTERPOLATION_H
#define ANALYSIS_INTERPOLATION_H

#include <corewalk/clock.h>

#include "analysis/table.h"

/* Instructions of one owner, such as a thread, that are taken to have run at an even rate. Their
 * times are reckoned from the last timestamp, so they do not depend on how runs are cut. */
struct timed_run {
    uint32_t owner;
    uint16_t source;
    uint64_t instructions;
    uint64_t base;   /* the timestamp */
    uint64_t before; /* how many instructions ran between that and these */
    double rate;     /* time per instruction */
    double offset;   /* the time in pauses since the timestamp */
};

/* Rounds, and stops at the ends of the range. */
static inline uint64_t add_time(uint64_t time, double offset)
{
    double size = (offset < 0 ? -offset : offset) + 0.5;
    if (LIKELY(offset >= 0 && offset < 0x1p62 && time < INT64_MAX))
        return time + (int64_t)size;
    uint64_t most = offset < 0 ? time : UINT64_MAX - time;
    uint64_t change = size < (double)most ? MIN((uint64_t)size, most) : most;
    return offset < 0 ? time - change : time + change;
}

/* The time when this many of a run's instructions have run. */
static inline uint64_t run_time(const struct timed_run *run, uint64_t instructions)
{
    return add_time(run->base,
                    (double)(int64_t)(run->before + instructions) * run->rate + run->offset);
}

/* The same run, moved in time. */
static inline struct timed_run run_starting_at(const struct timed_run *run, uint64_t time)
{
    struct timed_run moved = *run;
    moved.base = 0;
    moved.offset += (double)time + ((double)run->base - (double)run_time(run, 0));
    return moved;
}

typedef void timed_run_callback(void *self, const struct timed_run *run);

struct time_log_entry {
    enum {
        LOG_RUN,
        LOG_PAUSE,
        LOG_TIMESTAMP,
        /* These two are only among the entries that wait for the unit. */
        LOG_CYCLES,
        LOG_FLUSH,
    } kind;
    uint16_t source;
    uint32_t owner; /* of a run */
    uint64_t value; /* a run's instructions, the timestamp or the cycles */
};

typedef ARRAY(struct time_log_entry) time_log_entries;

struct time_log {
    time_log_entries entries;
    uint64_t waiting; /* instructions in them */
    uint64_t time;    /* at which they begin */
    bool has_time;
    uint64_t cycles; /* so far */
    /* To measure the time per instruction. */
    uint64_t timestamp, instructions; /* the latest, and how many have run since */
    bool is_continuous;               /* there is such a timestamp, and no pause since */
};

struct interpolation {
    const cw_capture *capture;
    timed_run_callback *take_run; /* it gets each source's runs in order */
    void *self;
    struct time_log *logs; /* by source */
    size_t log_count;
    double time, instructions; /* sums over the intervals that had no pause */
    uint64_t earliest;         /* timestamp; UINT64_MAX before the first */
    bool failed;

    cw_time_unit unit; /* CW_TIME_NONE until it is known */
    /* Time is a count of cycles or instructions, which means nothing on another source. */
    bool counts_by_source;
    struct {
        time_log_entries entries;
        uint64_t instructions, timestamps, cycles;
    } start; /* what waits for the unit */
};

/* False if out of memory. */
bool interpolation_begin(struct interpolation *times, const cw_capture *capture,
                         timed_run_callback *take_run, void *self);
void interpolation_free(struct interpolation *times);

void interpolation_add_run(struct interpolation *times, uint16_t source, uint32_t owner,
                           uint64_t instructions);

/* Takes any event but a range, selected or not. */
void interpolation_add_event(struct interpolation *times, const cw_event *event);

/* Times all that a source has logged without waiting for its next timestamp, once the unit is
 * known. */
void interpolation_flush(struct interpolation *times, uint16_t source);

/* Settles the unit, and times all that has been logged. */
void interpolation_finish(struct interpolation *times);

/* How many instructions usually run in a time. */
uint64_t interpolation_instructions_in(const struct interpolation *times, uint64_t time);

#endif
