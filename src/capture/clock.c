/* The rate of a capture's timestamps. */
#include <corewalk/clock.h>

#include "capture/builder.h"

enum {
    NANOSECONDS_PER_SECOND = 1000000000
};

const char *cw_time_unit_name(cw_time_unit unit)
{
#define NAME(constant, name) name,
    static const char *const names[] = {CW_TIME_UNITS(NAME)};
    return (size_t)unit < COUNT_OF(names) ? names[unit] : "unknown";
}

uint64_t cw_capture_clock(const cw_capture *capture)
{
    return cw_capture_counts_nanoseconds(capture) ? NANOSECONDS_PER_SECOND : capture->options.clock;
}

/* A rate is at most 10 GHz, so the remainder's product fits in 64 bits. */
uint64_t cw_capture_nanoseconds(const cw_capture *capture, uint64_t ticks)
{
    uint64_t rate = cw_capture_clock(capture), time;
    if (!rate || rate == NANOSECONDS_PER_SECOND)
        return ticks;
    bool overflows =
        __builtin_mul_overflow(ticks / rate, NANOSECONDS_PER_SECOND, &time) ||
        __builtin_add_overflow(time, ticks % rate * NANOSECONDS_PER_SECOND / rate, &time);
    return overflows ? UINT64_MAX - 1 : time;
}
