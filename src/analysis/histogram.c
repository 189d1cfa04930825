#include "analysis/histogram.h"

#include <corewalk/latency.h>

enum {
    FIRST_SLOT_BITS = 2,
    MOST_SLOT_BITS = 12,
    FIRST_PRECISION = 12,
};

static size_t slot_count(const struct histogram *histogram)
{
    return histogram->slots ? (size_t)1 << histogram->slot_bits : 0;
}

static void insert(struct histogram *histogram, struct duration_count added)
{
    uint64_t rounded = histogram_round(histogram, added.duration);
    struct duration_count *slot = histogram_slot(histogram, rounded);
    histogram->used += !slot->count;
    *slot = (struct duration_count){rounded, slot->count + added.count};
}

static bool rebuild(struct histogram *histogram, unsigned slot_bits, unsigned precision)
{
    struct histogram rebuilt = {calloc((size_t)1 << slot_bits, sizeof *rebuilt.slots), 0, slot_bits,
                                precision};
    if (!rebuilt.slots)
        return false;
    for (size_t i = 0; i < slot_count(histogram); i++)
        if (histogram->slots[i].count)
            insert(&rebuilt, histogram->slots[i]);
    free(histogram->slots);
    *histogram = rebuilt;
    return true;
}

bool histogram_add_new(struct histogram *histogram, uint64_t duration)
{
    while (histogram->used == CW_EXACT_DURATIONS)
        if (!rebuild(histogram, histogram->slot_bits,
                     histogram->precision ? histogram->precision - 1 : FIRST_PRECISION))
            return false;
    /* A sparse table has few collisions, each of which costs a mispredicted branch. */
    if (histogram->used >= slot_count(histogram) / 4 && histogram->slot_bits < MOST_SLOT_BITS &&
        !rebuild(histogram, MAX(histogram->slot_bits + 1, FIRST_SLOT_BITS), histogram->precision))
        return false;
    insert(histogram, (struct duration_count){duration, 1});
    return true;
}

static uint64_t count_up_to(const struct duration_count *counts, size_t size, uint64_t most)
{
    uint64_t count = 0;
    for (size_t i = 0; i < size; i++)
        count += counts[i].count & -(uint64_t)(counts[i].duration <= most);
    return count;
}

uint64_t histogram_count_up_to(const struct histogram *histogram, uint64_t most)
{
    return count_up_to(histogram->slots, slot_count(histogram), most);
}

/* The answer is found a bit at a time, from the top, which needs no sorting. */
uint64_t histogram_at_rank(const struct histogram *histogram, uint64_t rank)
{
    struct duration_count used[CW_EXACT_DURATIONS + 1];
    size_t size = 0;
    uint64_t all_bits = 1, duration = 0;
    for (size_t i = 0; i < slot_count(histogram); i++) {
        used[size] = histogram->slots[i];
        all_bits |= used[size].duration;
        size += used[size].count != 0;
    }
    for (uint64_t bit = UINT64_C(1) << (63 - __builtin_clzll(all_bits)); bit; bit >>= 1)
        if (all_bits & bit && count_up_to(used, size, duration | (bit - 1)) < rank)
            duration |= bit;
    uint64_t low_bits = histogram->precision
                            ? UINT64_MAX >> __builtin_clzll(duration | 1) >> histogram->precision
                            : 0;
    return duration + low_bits / 2;
}
