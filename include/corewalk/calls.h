/* Who called whom: a profile's call trees, call sites and timeline.
 *
 * A tail call and an exception lie beneath the function that they left. A PLT stub or veneer stands
 * beside the function that it leads to. Where trace begins, or resumes after a loss, the callers
 * are known only as execution returns to them.
 *
 * Stacks follow all of the trace, and a selection decides only what is counted. So it changes
 * neither the callers nor the duration of a call that it keeps. */
#ifndef COREWALK_CALLS_H
#define COREWALK_CALLS_H

#include <corewalk/clock.h>
#include <corewalk/profile.h>

/* The limits that keep memory from growing with the trace. */
enum {
    CW_TREE_NODE_LIMIT = 2000000, /* further calls, and those deeper than the next limit, */
    CW_TREE_DEPTH_LIMIT = 512,    /* add up in nodes named "[beyond limit]" */
    CW_STACK_LIMIT = 65536,       /* a deeper stack is ended and begun again, as at a loss */
    CW_THREAD_LIMIT = 65536,      /* further threads of one capture count as one */
    CW_TIMELINE_LIMIT = 250000,   /* of more calls, the longest are kept */
};

typedef struct cw_limits_met {
    bool tree, stack, threads;
    uint64_t shortest_slice; /* the timeline lacks calls of fewer instructions than this */
} cw_limits_met;

CW_API void cw_profile_limits_met_sized(const cw_profile *profile, cw_limits_met *met,
                                        size_t met_size);
static inline cw_limits_met cw_profile_limits_met(const cw_profile *profile)
{
    cw_limits_met met;
    cw_profile_limits_met_sized(profile, &met, sizeof met);
    return met;
}

typedef struct cw_call_node {
    cw_routine routine;
    uint32_t depth; /* from 0 */
    uint64_t calls; /* 0 for a function whose entry is not in the trace */
    cw_cost self, total;
    bool is_inlined; /* it has no `function`, and its calls are not counted */
} cw_call_node;

/* Gives the trees nodes for inlined functions too, which takes debug information and more time.
 * Call this before the first events, on a profile whose detail has trees. */
CW_API cw_status cw_profile_show_inlined(cw_profile *profile);

/* A thread. Where the capture names none, it is what one source ran under one context ID. A task
 * of an RTOS has a name, a `tid` and a `trace_id`, and no `pid`. */
typedef struct cw_call_tree {
    cw_thread thread;
    int32_t trace_id;   /* -1 if the thread is known */
    int64_t context_id; /* -1 if the thread is known, or none was traced */
    uint64_t gaps;      /* how often a loss of trace ended its stack */
    cw_cost total;
    /* Each node is followed by those beneath it, the greatest total first. */
    const cw_call_node *nodes;
    size_t node_count;
    uint64_t switches; /* how often it took over a processor from another thread */
} cw_call_tree;

/* The threads, the busiest first. They have nodes only if the profile's detail has trees. */
CW_API cw_status cw_profile_trees_sized(cw_profile *profile, const cw_call_tree **trees,
                                        size_t *count, size_t tree_size, size_t node_size);
static inline cw_status cw_profile_trees(cw_profile *profile, const cw_call_tree **trees,
                                         size_t *count)
{
    return cw_profile_trees_sized(profile, trees, count, sizeof **trees, sizeof(cw_call_node));
}

/* A thread by the number that a step or a slow call has for it; NULL if there is none. It has no
 * nodes, and lasts until events are next added. */
CW_API const cw_call_tree *cw_profile_thread(const cw_profile *profile, uint32_t number);

/* The unit of a timeline, of latencies and of steps. It is settled once there is any of those. */
CW_API cw_time_unit cw_profile_time_unit(const cw_profile *profile);

/* The calls from one line to one function. */
typedef struct cw_call_site {
    cw_routine caller, callee;
    const char *file; /* may be NULL */
    uint32_t line;
    uint64_t calls;
    cw_cost cost; /* of every call whole, so recursion counts more than once */
} cw_call_site;

/* Needs CW_PROFILE_LINE_TOTALS. Sorted by caller, line and callee. */
CW_API cw_status cw_profile_call_sites_sized(cw_profile *profile, const cw_call_site **sites,
                                             size_t *count, size_t site_size);
static inline cw_status cw_profile_call_sites(cw_profile *profile, const cw_call_site **sites,
                                              size_t *count)
{
    return cw_profile_call_sites_sized(profile, sites, count, sizeof **sites);
}

/* One call that holds a selected instruction, from its entry to its return. With timestamps, the
 * time while another thread had the processor is a slice too, named "[switched out]". */
typedef struct cw_slice {
    const char *name;
    uint32_t thread; /* an index into what cw_profile_trees gives */
    uint64_t begin, end;
    uint64_t instructions;   /* the selected ones */
    uint64_t time, duration; /* in the unit of cw_profile_time_unit, as latency.h has them */
} cw_slice;

typedef struct cw_timeline {
    const cw_slice *slices; /* by thread and beginning; a caller comes before its callees */
    size_t count;
    /* If true, times are the trace's timestamps, interpolated by instruction. If not, they are
     * how many instructions the thread had run, or with the tasks of an RTOS, as `time` is. */
    bool has_timestamps;
} cw_timeline;

/* Needs CW_PROFILE_TIMELINE. */
CW_API cw_status cw_profile_timeline_sized(cw_profile *profile, cw_timeline *timeline,
                                           size_t timeline_size, size_t slice_size);
static inline cw_status cw_profile_timeline(cw_profile *profile, cw_timeline *timeline)
{
    return cw_profile_timeline_sized(profile, timeline, sizeof *timeline, sizeof(cw_slice));
}

#endif
