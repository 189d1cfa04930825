/* How often each range ran and each indirect branch went where, in modules' own addresses. */
#ifndef ANALYSIS_RANGE_COUNTS_H
#define ANALYSIS_RANGE_COUNTS_H

#include "analysis/function_table.h"

/* A range, or as much of it as lies in one module. */
struct counted_range {
    uint64_t outcomes[2];   /* by CW_RANGE_TAKEN */
    uint64_t with_outcomes; /* how many of its runs were traced with every condition's outcome */
    cw_range range;         /* its flags lack CW_RANGE_TAKEN */
    uint64_t target;        /* of a direct branch within the module, or CW_NO_ADDRESS */
    uint32_t module;
};

struct counted_jump {
    uint32_t module;
    cw_branch_count branch;
};

/* Ranges that come in order are counted at the addresses where they ran, and located in bulk. */
struct cached_range {
    uint64_t start, view_and_end;
    uint64_t outcomes[2]; /* by CW_RANGE_TAKEN */
};

struct unlocated_range {
    cw_event event; /* the first of its kind */
    uint64_t outcomes[2];
};

enum {
    CACHED_RANGES = 1 << 18
};

/* Zeroed, it is empty. */
struct range_counts {
    TABLE(struct counted_range) blocks;
    TABLE(struct counted_jump) jumps;
    struct map targets;                      /* a module and an address in it, to a small number */
    TABLE(struct unlocated_range) unlocated; /* less what `cache` still holds */
    struct cached_range *cache;
    uint32_t *cached_entries; /* each slot's number in `unlocated`, from 1 */
};

/* Takes the events that are counts. */
void range_counts_add(struct range_counts *counts, struct function_table *table,
                      const cw_event *events, size_t count);

/* For ranges in order. Beginning fails if out of memory. */
bool range_counts_begin_ordered(struct range_counts *counts);
void range_counts_end_ordered(struct range_counts *counts, struct function_table *table);

void range_counts_cache_miss(struct range_counts *counts, struct function_table *table,
                             const cw_event *event);

/* Neighbours in the code are neighbours here, so only pages for code that ran are touched. */
ALWAYS_INLINE struct cached_range *cache_slot(struct cached_range *cache, const cw_event *event)
{
    return &cache[event->range.start / 2 % CACHED_RANGES];
}

/* The caller keeps `counts->cache`, and pair(event->view, 0), at hand. */
ALWAYS_INLINE void range_counts_add_ordered(struct range_counts *counts,
                                            struct function_table *table,
                                            struct cached_range *cache, uint64_t view,
                                            const cw_event *event)
{
    struct cached_range *cached = cache_slot(cache, event);
    if (UNLIKELY(cached->start != event->range.start ||
                 cached->view_and_end != (view | (uint32_t)event->range.end)))
        range_counts_cache_miss(counts, table, event);
    cached->outcomes[event->range.flags & CW_RANGE_TAKEN]++;
}

void range_counts_free(struct range_counts *counts);

static inline uint64_t block_count(const struct counted_range *block)
{
    return block->outcomes[0] + block->outcomes[1];
}

/* How many of a block's instructions begin before an address within it, or at its end. */
uint32_t block_instructions_before(const struct counted_range *block,
                                   const struct function_table *table, uint64_t address);

/* Sets each routine's self instructions and calls from the blocks. */
void range_counts_sum_routines(const struct range_counts *counts, struct function_table *table);

#endif
