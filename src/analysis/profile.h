/* What a profile holds: what has been gathered, and the results last asked for. */
#ifndef ANALYSIS_PROFILE_H
#define ANALYSIS_PROFILE_H

#include <corewalk/coverage.h>
#include <corewalk/running.h>

#include "analysis/contexts.h"
#include "analysis/pc_samples.h"
#include "analysis/range_counts.h"
#include "analysis/thread_tracker.h"
#include "base/sized.h"

struct cw_profile {
    cw_profile_detail detail;
    struct function_table table;
    struct range_counts counts;    /* if it counts ranges */
    struct thread_tracker tracker; /* if it follows stacks */
    struct contexts contexts;
    struct pc_samples samples;
    bool may_sample; /* the current capture */

    ARRAY(cw_profile_row) functions;
    ARRAY(cw_running_total) running;
    TABLE(cw_profile_row) lines;
    ARRAY(cw_module_count) modules;
    ARRAY(cw_finding) findings;
    ARRAY(cw_range_count) ranges;
    TABLE(cw_branch_count) branches;
    TABLE(cw_call_site) call_sites;
    ARRAY(cw_call_tree) trees;
    ARRAY(cw_call_node) nodes;
    ARRAY(cw_slice) slices;
    ARRAY(cw_covered_file) covered_files;
    ARRAY(cw_covered_line) covered_lines;
    ARRAY(cw_covered_function) covered_functions;
    ARRAY(cw_covered_branch) covered_branches;
};

static inline bool profile_follows_stacks(const cw_profile *profile)
{
    return profile->detail >= CW_PROFILE_TOTALS;
}

/* Whether a result can be given: no capture is open, and the profile's detail `suits` it. */
cw_status profile_check(const cw_profile *profile, bool suits);

/* The status to give once a result has been made, if that was `done`. */
cw_status profile_status(const cw_profile *profile, bool done);

/* Has the profile time its calls. False if its detail does not allow that, or it is too late. */
bool profile_begin_timing(cw_profile *profile);

/* Brings the routines' own costs and calls up to date. */
void profile_sum_routines(cw_profile *profile);

int compare_rows(const void *left, const void *right);

#endif
