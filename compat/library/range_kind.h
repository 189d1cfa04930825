/* Numbers the kinds of range, by the four small members that describe its last instruction. */
#ifndef LIBRARY_RANGE_KIND_H
#define LIBRARY_RANGE_KIND_H

#include <corewalk/event.h>

#include "base/compiler.h"

enum {
    RANGE_KIND_COUNT = 2 * 4 * 16 * 3, /* sizes, flags, waypoints and instruction sets */
    RANGE_KIND_BITS = 9,
};

/* A range of each kind, for `number` below RANGE_KIND_COUNT. */
static inline cw_range range_of_kind(unsigned number)
{
    return (cw_range){.last_size = 2 << number % 2,
                      .flags = number / 2 % 4,
                      .waypoint = number / 8 % 16,
                      .isa = number / 128};
}

/* A perfect hash of the kind, which costs one load and one multiplication. */
static inline size_t range_kind_slot(const cw_range *range)
{
    const uint32_t significant_bits = 0x03040f03, multiplier = 0x04100021;
    _Static_assert(offsetof(cw_range, flags) == offsetof(cw_range, isa) + 3, "one word has them");
    uint32_t members = (uint32_t)load((const uint8_t *)range + offsetof(cw_range, isa), 4);
    return (members & significant_bits) * multiplier >> (32 - RANGE_KIND_BITS);
}

#endif
