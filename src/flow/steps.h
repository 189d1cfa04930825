/* Turns the steps of trace cache entries into events. */
#ifndef FLOW_STEPS_H
#define FLOW_STEPS_H

#include "flow/walker.h"

/* Copies steps with `index` added to each, and returns the end of the copy. It writes whole bursts,
 * because copying steps that are not needed is cheaper than asking how many are. */
ALWAYS_INLINE uint32_t *steps_copy(uint32_t *restrict to, const uint32_t *restrict from,
                                   size_t count, uint32_t index)
{
    uint32_t *end = to + count;
    do {
#pragma GCC unroll 1
        for (unsigned i = 0; i < STEP_BURST; i++)
            to[i] = from[i] + index;
        from += STEP_BURST;
        to += STEP_BURST;
    } while (UNLIKELY(to < end));
    return end;
}

/* Reports the first `count` steps of the walker's queue. The file offset of a step is
 * base + places[its index]. */
void steps_write_events(struct walker *walker, const uint16_t *places, uint64_t base, size_t count);

#endif
