/* A profile's totals while its trace is still arriving, for a live display.
 *
 *     cw_profile_new(CW_PROFILE_TOTALS, &profile);
 *     cw_profile_measure_latency(profile, NULL, 0);
 *     while (cw_decoder_read(decoder, events, 256, &count) == CW_OK && count) {
 *         cw_profile_add(profile, capture, events, count);
 *         if (is_time_to_draw())
 *             cw_profile_running_totals(profile, &rows, &row_count);
 *     }
 *
 * The totals only grow, so the difference between two readings is what ran between them. */
#ifndef COREWALK_RUNNING_H
#define COREWALK_RUNNING_H

#include <corewalk/latency.h>

typedef struct cw_running_total {
    cw_routine routine;
    uint64_t instructions; /* its own, with those of calls that have not returned */
    uint64_t samples;
    /* If latency is measured: the calls that have returned and been timed, and their time less
     * `off_cpu` and `interrupts`. An exception's load is its share of cw_profile_elapsed. */
    uint64_t calls, time;
    bool is_exception;
} cw_running_total;

/* Gives a row for each routine met so far, at the index of its number. It may be called between
 * any two batches, or after the end. The profile's detail must be CW_PROFILE_TOTALS or a later one.
 */
CW_API cw_status cw_profile_running_totals_sized(cw_profile *profile, const cw_running_total **rows,
                                                 size_t *count, size_t row_size);
static inline cw_status cw_profile_running_totals(cw_profile *profile,
                                                  const cw_running_total **rows, size_t *count)
{
    return cw_profile_running_totals_sized(profile, rows, count, sizeof **rows);
}

#endif
