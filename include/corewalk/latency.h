/* How long calls and exceptions took, one by one.
 *
 *     cw_profile_new(CW_PROFILE_TOTALS, &profile);
 *     cw_profile_measure_latency(profile, "request", 5);
 *     ... add one capture's events, and end it, as in profile.h ...
 *     cw_profile_latencies(profile, &rows, &count);
 *     cw_profile_slowest(profile, &calls, &count);
 *
 * A call is measured if its first instruction is selected, and both its entry and its return are in
 * the trace. In a capture with no instruction trace, the exceptions come from a DWT's exception
 * trace. All times are in the unit that cw_profile_time_unit gives. */
#ifndef COREWALK_LATENCY_H
#define COREWALK_LATENCY_H

#include <corewalk/calls.h>

enum {
    CW_SLOWEST_LIMIT = 1000,
    CW_EXACT_DURATIONS = 1536, /* of a routine with more different ones, they are rounded */
};

#define CW_ALL_EXCEPTIONS "[*]"

/* Call this before the first events, on a profile with CW_PROFILE_TOTALS or CW_PROFILE_TIMELINE.
 * `function` is a function, an exception, CW_ALL_EXCEPTIONS, or NULL for everything. `slowest` is
 * how many single calls to keep; 0 is a little faster. */
CW_API cw_status cw_profile_measure_latency(cw_profile *profile, const char *function,
                                            size_t slowest);

typedef struct cw_latency {
    cw_routine routine;
    uint64_t calls;      /* that were measured */
    uint64_t unfinished; /* entered, but trace was lost or ended before they returned */
    /* From entry to return. The median and p99 are durations of calls, by nearest rank. */
    uint64_t min, median, p99, max;
    uint64_t total;      /* of all the calls, so recursion counts more than once */
    uint64_t off_cpu;    /* the part of the total for which another thread had the processor */
    uint64_t interrupts; /* the part in interrupts and faults; a system call counts as a callee */
    uint64_t preempted;  /* how many of the calls were interrupted */
    /* For an exception: the most that were active at once, with this one innermost. Otherwise 0. */
    uint32_t nesting;
    uint32_t precision; /* the significant bits of the median, p99 and histogram; 64 if exact */
    bool is_exception;
} cw_latency;

/* The greatest maximum first. */
CW_API cw_status cw_profile_latencies_sized(cw_profile *profile, const cw_latency **rows,
                                            size_t *count, size_t row_size);
static inline cw_status cw_profile_latencies(cw_profile *profile, const cw_latency **rows,
                                             size_t *count)
{
    return cw_profile_latencies_sized(profile, rows, count, sizeof **rows);
}

/* The calls that took from `least` to `most`, both included. */
typedef struct cw_latency_bin {
    uint64_t least, most;
    uint64_t calls;
} cw_latency_bin;

/* The histogram of a routine, by its number. It has up to `most_bins` adjoining bins, from the
 * minimum to the maximum. They widen geometrically if the two are far apart. */
CW_API cw_status cw_profile_histogram_sized(cw_profile *profile, uint32_t routine, size_t most_bins,
                                            const cw_latency_bin **bins, size_t *count,
                                            size_t bin_size);
static inline cw_status cw_profile_histogram(cw_profile *profile, uint32_t routine,
                                             size_t most_bins, const cw_latency_bin **bins,
                                             size_t *count)
{
    return cw_profile_histogram_sized(profile, routine, most_bins, bins, count, sizeof **bins);
}

/* A routine that ran for longer during a slow call than during a typical one. The times are its
 * own, without its callees'. Time off the processor is the routine "[switched out]". */
typedef struct cw_excess {
    cw_routine routine;
    uint64_t time, calls;
    uint64_t typical_time, typical_calls;
} cw_excess;

typedef struct cw_slow_call {
    cw_routine routine;
    uint64_t call;   /* from 1: the selection "within" takes it as NAME#N */
    uint32_t thread; /* for cw_profile_thread */
    uint64_t begin, duration;
    uint64_t off_cpu, interrupts; /* parts of the duration */
    uint64_t median;              /* of the routine's calls */
    uint64_t typical_call;        /* the one near the median that it is compared with */
    const cw_excess *excess;      /* the greatest first */
    size_t excess_count;
} cw_slow_call;

/* With a function, its longest calls. With none, the calls that exceed their routine's median by
 * the most, of which no two lie one within the other. */
CW_API cw_status cw_profile_slowest_sized(cw_profile *profile, const cw_slow_call **calls,
                                          size_t *count, size_t call_size, size_t excess_size);
static inline cw_status cw_profile_slowest(cw_profile *profile, const cw_slow_call **calls,
                                           size_t *count)
{
    return cw_profile_slowest_sized(profile, calls, count, sizeof **calls, sizeof(cw_excess));
}

/* How long the selected trace has lasted so far, added up over its sources. An exception's load is
 * its total, less `off_cpu` and `interrupts`, as a share of this. */
CW_API uint64_t cw_profile_elapsed(const cw_profile *profile);

#endif
