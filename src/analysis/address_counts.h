/* How often each address of one module was reached, from the ranges that cover it. */
#ifndef ANALYSIS_ADDRESS_COUNTS_H
#define ANALYSIS_ADDRESS_COUNTS_H

#include "analysis/range_counts.h"

/* These hold from `address` up to that of the next. */
struct address_count {
    uint64_t address;
    uint64_t reached;
    uint64_t with_outcome; /* how many of those times the trace gave a condition's outcome */
    uint64_t failed;
    uint8_t isa;
};

/* By address. The first is at 0, and the last at UINT64_MAX. */
struct address_counts {
    ARRAY(struct address_count) list;
};

/* Replaces what `counts` held. False if out of memory. */
bool address_counts_sum(struct address_counts *counts, const struct range_counts *ranges,
                        uint32_t module);

/* Never the last. */
static inline const struct address_count *address_counts_at(const struct address_counts *counts,
                                                            uint64_t address)
{
    const struct address_count *items = counts->list.items;
    return &items[BISECT(i, 1, counts->list.count - 1, items[i].address <= address) - 1];
}

static inline uint64_t count_passed(const struct address_count *count)
{
    return count->with_outcome - MIN(count->failed, count->with_outcome);
}

#endif
