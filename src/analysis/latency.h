/* The durations of each routine's calls, and the slowest calls with what they did.
 *
 * To tell what a call did, each thread keeps a list of parts: the own times of the calls that have
 * returned beneath its open ones. A call's parts are the end of that list, and become its caller's
 * when it returns. Parts of one routine are added together whenever a call's have doubled in
 * number, so the list does not grow with the trace. */
#ifndef ANALYSIS_LATENCY_H
#define ANALYSIS_LATENCY_H

#include <corewalk/latency.h>

#include "analysis/function_table.h"
#include "analysis/histogram.h"

struct call_part {
    uint64_t time, calls;
    uint32_t routine;
};

typedef ARRAY(struct call_part) part_list;

/* A call whose entry and return were both seen. */
struct measured_call {
    uint64_t call, begin, duration, off_cpu, interrupts;
    uint32_t routine, thread, nesting;
};

struct kept_call {
    struct measured_call measured;
    struct call_part *parts; /* the longest */
    size_t part_count;
};

struct routine_latency {
    struct histogram histogram;
    uint64_t calls, min, max, total;
    /* A call is kept if it reaches `slow`, or is nearer than `nearest` to `median`. */
    uint64_t slow, median, nearest;
    uint64_t off_cpu, interrupts, preempted, unfinished;
    uint32_t nesting;
    bool is_wanted;
    ARRAY(struct kept_call) slowest; /* the longest first */
    struct kept_call typical;
};

/* Zeroed, with `table` set, it measures every routine and keeps no call. */
struct latencies {
    struct function_table *table;
    const char *function; /* the only one to measure, or NULL */
    size_t slowest;       /* how many calls to keep */
    ARRAY(struct routine_latency) routines;
    ARRAY(uint32_t) part_numbers; /* scratch space, by routine */

    /* The results last asked for. */
    ARRAY(cw_latency) rows;
    ARRAY(cw_latency_bin) bins;
    ARRAY(cw_slow_call) slow_calls;
    ARRAY(cw_excess) excess;
};

void latencies_free(struct latencies *latencies);

/* Adds together the parts of each routine, among those from `first` on. */
void latencies_sum_parts(struct latencies *latencies, part_list *parts, size_t first);

/* The call's parts are those from `first_part` on. Failures are left in the function table. */
void latencies_add(struct latencies *latencies, const struct measured_call *call, part_list *parts,
                   size_t first_part);
void latencies_add_unfinished(struct latencies *latencies, uint32_t routine);

/* The duration that this percentage of a routine's calls do not exceed. */
uint64_t latency_percentile(const struct routine_latency *latency, unsigned percent);

#endif
