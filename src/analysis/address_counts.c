/* Each range adds to the counts at its start and takes from them at its end. Every protocol gives
 * the outcome of a branch, and only ETMv3 gives that of other predicated instructions. */
#include "analysis/address_counts.h"

#include "flow/code_bytes.h"

static bool add_span(struct address_counts *counts, struct address_count start, uint64_t end)
{
    return ARRAY_PUSH(counts->list, start) &&
           ARRAY_PUSH(counts->list, (struct address_count){end, -start.reached, -start.with_outcome,
                                                           -start.failed, 0});
}

static bool add_range(struct address_counts *counts, const struct counted_range *counted)
{
    const cw_range *range = &counted->range;
    uint64_t count = block_count(counted), last = range->end - range->last_size;
    uint64_t others = waypoint_is_branch(range->waypoint) ? count - counted->with_outcomes : 0;
    struct address_count all = {range->start, count, counted->with_outcomes, 0, range->isa};
    return add_span(counts, all, range->end) &&
           add_span(counts, (struct address_count){last, 0, others, counted->outcomes[0], 0},
                    range->end);
}

static int compare_addresses(const void *left, const void *right)
{
    const struct address_count *a = left, *b = right;
    return COMPARE(a->address, b->address);
}

bool address_counts_sum(struct address_counts *counts, const struct range_counts *ranges,
                        uint32_t module)
{
    counts->list.count = 0;
    bool done = ARRAY_PUSH(counts->list, (struct address_count){0});
    for (size_t i = 0; done && i < ranges->blocks.count; i++)
        if (ranges->blocks.items[i].module == module)
            done = add_range(counts, &ranges->blocks.items[i]);
    SORT(counts->list, compare_addresses);
    struct address_count sum = {0};
    size_t kept = 0;
    for (size_t i = 0; i < counts->list.count; i++) {
        const struct address_count *change = &counts->list.items[i];
        kept += change->address != sum.address;
        sum = (struct address_count){
            change->address, sum.reached + change->reached, sum.with_outcome + change->with_outcome,
            sum.failed + change->failed, (int64_t)change->reached > 0 ? change->isa : sum.isa};
        counts->list.items[kept] = sum;
    }
    counts->list.count = kept + 1;
    return done && ARRAY_PUSH(counts->list, (struct address_count){.address = UINT64_MAX});
}
