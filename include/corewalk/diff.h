/* A diff: where two runs of a program part, and which functions ran more or less.
 *
 *     cw_diff_new(captures[0], captures[1], &diff);
 *     while ((run = cw_diff_next_run(diff)) >= 0) {
 *         cw_decoder_read(decoders[run], events, 256, &count);
 *         cw_diff_add(diff, run, events, count);
 *     }
 *     cw_diff_first(diff, &difference);
 *
 * Decode both with CW_DECODE_MARKED_EVENTS. Addresses are compared as they were linked, and all
 * that runs in an exception is left out unless that is a system call. Threads are paired by name
 * and by the order in which they first run. The captures must outlive the diff. */
#ifndef COREWALK_DIFF_H
#define COREWALK_DIFF_H

#include <corewalk/frame.h>

typedef struct cw_diff cw_diff;

/* How many branches of one run can wait for those of the other. */
enum {
    CW_DIFF_LEAD_LIMIT = 1 << 22
};

CW_API cw_status cw_diff_new(const cw_capture *first, const cw_capture *second, cw_diff **diff);
CW_API void cw_diff_free(cw_diff *diff);

/* Which run's events to add next, 0 or 1, to keep the two in step; or -1 once both have ended. */
CW_API int cw_diff_next_run(const cw_diff *diff);

/* A count of 0 ends the run. */
CW_API cw_status cw_diff_add(cw_diff *diff, int run, const cw_event *events, size_t count);

#define CW_DIFFERENCE_KINDS(X)                                                             \
    X(CW_DIFFERENCE_NONE, "none")                                                          \
    X(CW_DIFFERENCE_BRANCH, "branch") /* one run branched, and the other went elsewhere */ \
    X(CW_DIFFERENCE_END, "end")       /* one run's thread ends, and the other's goes on */ \
    X(CW_DIFFERENCE_START, "start")   /* they begin apart, or only one run has the thread */
typedef enum cw_difference_kind {
    CW_DIFFERENCE_KINDS(CW_ENUMERATOR)
} cw_difference_kind;

CW_API const char *cw_difference_kind_name(cw_difference_kind kind);

typedef struct cw_difference {
    cw_difference_kind kind;
    /* Some thread was not compared to its end, because trace was lost or the runs were further out
     * of step than the limit. With no difference, the runs are then not known to be the same. */
    bool met_gap, met_limit;
    bool precedes_gap;   /* trace is lost soon after it, so it may be an effect of damage */
    bool has_other_code; /* the runs began in different builds or programs */
    uint64_t branches;   /* how many were taken alike before it, by all threads */
    /* The rest is of the last instruction that both ran. Run-time addresses are those of `run`. */
    int run;
    uint16_t source;
    uint32_t view;
    uint64_t address;
    cw_isa isa;
    cw_stack_base base;
} cw_difference;

/* These need both runs to have ended. Arrays last until the same function is called again. */
CW_API cw_status cw_diff_first_sized(const cw_diff *diff, cw_difference *difference,
                                     size_t difference_size);
static inline cw_status cw_diff_first(const cw_diff *diff, cw_difference *difference)
{
    return cw_diff_first_sized(diff, difference, sizeof *difference);
}

/* The stack there, innermost first. */
CW_API cw_status cw_diff_frames_sized(cw_diff *diff, const cw_frame **frames, size_t *count,
                                      size_t frame_size);
static inline cw_status cw_diff_frames(cw_diff *diff, const cw_frame **frames, size_t *count)
{
    return cw_diff_frames_sized(diff, frames, count, sizeof **frames);
}

/* Where a run went from there, with its address as linked; NULL if it ended. */
CW_API const cw_frame *cw_diff_next(const cw_diff *diff, int run);

typedef struct cw_function_change {
    const char *name;
    const cw_module *module;
    uint64_t instructions[2], calls[2]; /* in each run; its own, outside interrupts */
} cw_function_change;

/* The functions whose counts differ, the greatest change in instructions first. They are paired by
 * name, so the builds may differ. */
CW_API cw_status cw_diff_functions_sized(cw_diff *diff, const cw_function_change **rows,
                                         size_t *count, size_t row_size);
static inline cw_status cw_diff_functions(cw_diff *diff, const cw_function_change **rows,
                                          size_t *count)
{
    return cw_diff_functions_sized(diff, rows, count, sizeof **rows);
}

/* How many instructions a run had outside interrupts. */
CW_API uint64_t cw_diff_instructions(const cw_diff *diff, int run);

#endif
