/* How often each duration occurred, in bounded memory. Durations are exact until there are too many
 * different ones; then all of them lose their low bits. */
#ifndef ANALYSIS_HISTOGRAM_H
#define ANALYSIS_HISTOGRAM_H

#include "analysis/table.h"

struct duration_count {
    uint64_t duration, count;
};

/* Zeroed, it is empty. */
struct histogram {
    struct duration_count *slots; /* a hash table; a count of 0 marks a free slot */
    uint32_t used;
    uint8_t slot_bits;
    uint8_t precision; /* significant bits, or 0 for all */
};

/* The least duration that is counted together with this one. */
ALWAYS_INLINE uint64_t histogram_round(const struct histogram *histogram, uint64_t duration)
{
    if (!histogram->precision)
        return duration;
    int dropped = MAX(64 - __builtin_clzll(duration | 1) - histogram->precision, 0);
    return duration >> dropped << dropped;
}

ALWAYS_INLINE struct duration_count *histogram_slot(const struct histogram *histogram,
                                                    uint64_t rounded)
{
    size_t i = rounded * UINT64_C(0x9e3779b97f4a7c15) >> (64 - histogram->slot_bits);
    while (histogram->slots[i].duration != rounded && histogram->slots[i].count)
        i = (i + 1) & (((size_t)1 << histogram->slot_bits) - 1);
    return &histogram->slots[i];
}

bool histogram_add_new(struct histogram *histogram, uint64_t duration);

/* False if out of memory. */
ALWAYS_INLINE bool histogram_add(struct histogram *histogram, uint64_t duration)
{
    if (LIKELY(histogram->slots)) {
        struct duration_count *slot =
            histogram_slot(histogram, histogram_round(histogram, duration));
        if (LIKELY(slot->count))
            return ++slot->count;
    }
    return histogram_add_new(histogram, duration);
}

/* The duration with this rank, from 1, in increasing order. A rounded one is the middle of those
 * that it stands for. */
uint64_t histogram_at_rank(const struct histogram *histogram, uint64_t rank);

/* How many durations are at most `most`. */
uint64_t histogram_count_up_to(const struct histogram *histogram, uint64_t most);

#endif
