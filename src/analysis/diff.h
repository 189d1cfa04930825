/* What a diff holds. diff.c follows the runs, and diff_results.c tells what it found. */
#ifndef ANALYSIS_DIFF_H
#define ANALYSIS_DIFF_H

#include <corewalk/diff.h>

#include "analysis/backtrace.h"
#include "analysis/path_comparison.h"
#include "analysis/thread_tracker.h"

/* A thread of one run; or where the capture knows no threads, all that a source ran. */
struct run_thread {
    uint32_t path;    /* an index into cw_diff.paths */
    uint32_t tracked; /* the tracker's number for what ran last */
    uint64_t place;   /* after the last instruction */
    cw_event last;    /* the last range; empty before the first */
    bool has_lost_trace;
};

struct run_source {
    uint32_t thread; /* from 1; 0 before the first */
    uint32_t view;
    bool is_settled;     /* the next range is of the same thread, in or out of the same interrupt */
    bool is_interrupted; /* if it is settled */
    /* For contexts that change at an interrupt; see hold_context. */
    bool awaits_return, has_held_context, has_alias;
    uint64_t return_address;
    cw_event held_context;
    uint32_t alias;
};

/* What to add to the addresses in one granule of a view to make them places. */
struct granule {
    uint64_t number, offset;
    uint64_t view_from_1; /* 0 if it is empty */
};

struct compared_run {
    struct function_table table;
    struct thread_tracker tracker;
    struct range_counts counts; /* unused at this detail */
    struct run_source *sources;
    TABLE(struct run_thread) threads;
    struct map namesakes;      /* how many threads have had each name */
    struct map module_numbers; /* each of the capture's modules to its number in places */
    struct granule *granules;
    uint64_t jumps;
    bool has_ended;
};

struct diff_module {
    const cw_module *module;
};

enum {
    COMPARED_RANGES = 256 /* at a time */
};

struct cw_diff {
    struct compared_run runs[2];
    TABLE(struct diff_module) modules; /* of both runs, by identity */
    TABLE(struct path_comparison) paths;
    size_t waiting; /* in all paths */
    struct path_jump jumps[COMPARED_RANGES];
    bool failed;

    cw_difference difference;
    struct backtrace backtrace;
    cw_frame next[2]; /* with a count of 0 if the run ended */

    struct frame_list frames;
    TABLE(cw_function_change) changes;
};

/* Records the difference between a jump of `run`, whose tracker has come up to it, and the other
 * run's. False if a loss of trace hides whether there is one. */
bool diff_record(cw_diff *diff, int run, const struct run_thread *thread, const cw_event *next,
                 struct path_jump own, struct path_jump other);

#endif
