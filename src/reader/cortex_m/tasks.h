/* Tells which task of an RTOS one core is running.
 *
 * Trace has neither a stack pointer nor a task ID. But a task resumes where it was interrupted, and
 * then returns to the callers that it had. Many tasks wait at one address, inside the kernel, so
 * what resumes is *pending* until its returns have been seen, and its events are held until then.
 */
#ifndef READER_CORTEX_M_TASKS_H
#define READER_CORTEX_M_TASKS_H

#include <corewalk/symbols.h>

#include "base/array.h"

enum {
    TASK_DEPTH = 64, /* return addresses that are kept, the innermost */
    OUTWARD_RETURNS = 16,
    TASK_LIMIT = 1024,
};

#define NOWHERE UINT32_MAX

/* Events that have not been given yet. Each has a position, which counts from the first ever. */
struct held_events {
    ARRAY(cw_event) events;
    uint64_t first_position;
};

static inline uint64_t held_end(const struct held_events *held)
{
    return held->first_position + held->events.count;
}

struct task {
    enum {
        TASK_FREE,
        TASK_PENDING,
        TASK_UNNAMED, /* its events keep their source's view */
        TASK_NAMED,
    } state;
    uint32_t view_bits;
    uint32_t resume;       /* where it was interrupted; NOWHERE while it runs */
    uint64_t suspended_at; /* in resumptions */
    uint32_t outermost;    /* an address in the outermost function that it has been in */
    uint32_t depth, returns[TASK_DEPTH];

    /* If named: */
    const char *function;
    uint32_t number, ordinal;
    uint64_t guesses; /* switches to it that fitted another task as well */
    bool is_stale;    /* it may have run unseen */

    /* If pending: */
    uint32_t origin; /* where it resumed, or NOWHERE after a loss */
    uint64_t resumed_at, first_held;
    uint32_t previous; /* the task that was interrupted just before, or NOWHERE */
    uint32_t outward_count, outward[OUTWARD_RETURNS]; /* returns to callers from before `origin` */
};

struct tasks {
    const cw_capture *capture;
    struct held_events *held;
    uint16_t source;
    uint32_t view; /* the source's own */
    ARRAY(struct task) all;
    uint32_t running;
    uint32_t named_count;
    uint64_t resumptions;
    bool has_switched; /* until then, there is no sign of an RTOS */
    bool failed;
};

/* The first three members must be set, and the rest zero. False if out of memory. */
bool tasks_init(struct tasks *tasks);

static inline struct task *tasks_running(const struct tasks *tasks)
{
    return &tasks->all.items[tasks->running];
}

/* In Thread mode, a taken branch of this kind has led from before `end` to `target`. */
void tasks_branch(struct tasks *tasks, cw_waypoint waypoint, uint32_t end, uint32_t target);

/* An exception returns to Thread mode. `due` is where it was interrupted, if that is known.
 * `may_switch` says that a handler ran which kernels use for switching. */
void tasks_resume(struct tasks *tasks, uint32_t due, uint32_t address, bool may_switch);

/* Trace was lost, so any task may have run. */
void tasks_lose(struct tasks *tasks);

/* Decides about each pending task whose first event is before `position`. Returns the position
 * of the first event that is still pending, or UINT64_MAX. */
uint64_t tasks_settle_before(struct tasks *tasks, uint64_t position);

#endif
