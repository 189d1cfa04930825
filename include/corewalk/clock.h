/* Time: what it is measured in, and how fast a capture's clock runs.
 *
 * Trace dates only some instructions. The time between two timestamps is spread evenly over the
 * instructions between them, so a stretch that holds no timestamp has an estimated time. */
#ifndef COREWALK_CLOCK_H
#define COREWALK_CLOCK_H

#include <corewalk/capture.h>

/* Results use the first of these that the trace allows. Cycles and instructions are counted from 0
 * for each source, or for each thread of a recording. */
#define CW_TIME_UNITS(X)                                                         \
    X(CW_TIME_NANOSECONDS, "ns") /* ticks or cycles, at the rate of the clock */ \
    X(CW_TIME_TICKS, "ticks")    /* of the timestamps */                         \
    X(CW_TIME_CYCLES, "cycles")                                                  \
    X(CW_TIME_INSTRUCTIONS, "instructions")                                      \
    X(CW_TIME_NONE, "none") /* ITM with no timestamps: every time is 0 */
typedef enum cw_time_unit {
    CW_TIME_UNITS(CW_ENUMERATOR)
} cw_time_unit;

CW_API const char *cw_time_unit_name(cw_time_unit unit);

/* The rate of the capture's timestamps in hertz, or of its cycle counts if it has no timestamps.
 * This is the option "clock", or 1,000,000,000 for a recording in perf's clock; otherwise 0. */
CW_API uint64_t cw_capture_clock(const cw_capture *capture);

/* A timestamp in nanoseconds, rounded down. If the rate is not known it is returned as it is. */
CW_API uint64_t cw_capture_nanoseconds(const cw_capture *capture, uint64_t ticks);

#endif
