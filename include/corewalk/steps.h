/* Every call in order, with its times, as the trace is decoded.
 *
 *     cw_profile_new(CW_PROFILE_TOTALS, &profile);
 *     cw_profile_keep_steps(profile);
 *     while (cw_decoder_read(decoder, events, 256, &count) == CW_OK && count) {
 *         cw_profile_add(profile, capture, events, count);
 *         cw_profile_read_steps(profile, &steps, &step_count);
 *     }
 *     cw_profile_end_capture(profile, &needs_capture);
 *     cw_profile_read_steps(profile, &steps, &step_count);
 *
 * A step waits for the timestamp that follows it, so each thread's steps are in order, and those of
 * different threads only roughly. With a selection, these are the calls that hold a selected
 * instruction. Times are in the unit that cw_profile_time_unit gives. */
#ifndef COREWALK_STEPS_H
#define COREWALK_STEPS_H

#include <corewalk/calls.h>

#define CW_CALL_STEP_KINDS(X)                                                              \
    X(CW_STEP_ENTER, "enter") /* a call or an exception begins; `end` is not known yet */  \
    X(CW_STEP_LEAVE, "leave") /* the thread's innermost one ends */                        \
    X(CW_STEP_SWITCHED_OUT, "switched-out") /* another thread had the processor */         \
    X(CW_STEP_ON_CPU, "on-cpu")             /* the thread had the processor of `source` */ \
    X(CW_STEP_WATCHPOINT, "watchpoint")     /* without instruction trace: a DWT saw a value */
typedef enum cw_call_step_kind {
    CW_CALL_STEP_KINDS(CW_ENUMERATOR)
} cw_call_step_kind;

enum {
    /* The call was under way when the trace began or resumed, and `begin` is that moment. If a
     * return revealed it, it is entered after the calls that it has made so far have left. */
    CW_STEP_ENTRY_UNSEEN = 1,
    CW_STEP_RETURN_UNSEEN = 2, /* trace was lost or ended at `end` */
    CW_STEP_EXCEPTION = 4,
};

typedef struct cw_call_step {
    const char *name; /* of the routine; NULL for the last two kinds */
    uint64_t begin, end;
    uint64_t off_cpu, interrupts; /* on leaving: parts of the duration, as in latency.h */
    union {
        uint64_t call;  /* from 1, as in cw_slow_call; 0 if the entry is unseen */
        uint64_t value; /* of a watchpoint */
    };
    union {
        uint32_t routine;    /* its number */
        uint32_t comparator; /* of a watchpoint */
    };
    uint32_t thread; /* for cw_profile_thread */
    uint32_t depth;  /* how many of the thread's calls are open around it */
    uint16_t source;
    uint8_t kind;  /* cw_call_step_kind */
    uint8_t flags; /* CW_STEP_* */
} cw_call_step;

/* Call this before the first events, on a profile with CW_PROFILE_TOTALS or CW_PROFILE_TIMELINE. */
CW_API cw_status cw_profile_keep_steps(cw_profile *profile);

/* Gives the steps that have been timed since the last call; there may be none. The array lasts
 * until the profile is next used. Memory grows with the steps that have not been read. */
CW_API cw_status cw_profile_read_steps_sized(cw_profile *profile, const cw_call_step **steps,
                                             size_t *count, size_t step_size);
static inline cw_status cw_profile_read_steps(cw_profile *profile, const cw_call_step **steps,
                                              size_t *count)
{
    return cw_profile_read_steps_sized(profile, steps, count, sizeof **steps);
}

#endif
