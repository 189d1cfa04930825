/* A module's ranges and taken branches, as optimisers want them. */
#include "analysis/profile.h"
#include "flow/code_bytes.h"

static int compare_ranges(const void *left, const void *right)
{
    const cw_range_count *a = left, *b = right;
    return COMPARE(a->first, b->first) ?: COMPARE(a->last, b->last);
}

cw_status cw_profile_ranges_sized(cw_profile *profile, const cw_module *module,
                                  const cw_range_count **ranges, size_t *count, size_t row_size)
{
    uint32_t number = function_table_find_module(&profile->table, module);
    cw_status status = profile_check(profile, number && !profile_follows_stacks(profile));
    if (status)
        return status;
    profile->ranges.count = 0;
    for (size_t i = 0; i < profile->counts.blocks.count; i++) {
        const struct counted_range *block = &profile->counts.blocks.items[i];
        const cw_range *range = &block->range;
        cw_range_count counted = {range->start, range->end - range->last_size, range->end,
                                  block_count(block),
                                  waypoint_is_branch(range->waypoint) ? block->outcomes[0] : 0};
        if (block->module == number && !ARRAY_PUSH(profile->ranges, counted))
            return CW_ERROR_MEMORY;
    }
    SORT(profile->ranges, compare_ranges);
    return profile_status(profile, ARRAY_GIVE(profile->ranges, row_size, ranges, count));
}

static cw_branch_count *find_branch(cw_profile *profile, uint64_t from, uint64_t to)
{
    return TABLE_GET(profile->branches, from, to, (cw_branch_count){from, to, 0});
}

static bool add_taken(cw_profile *profile, const struct counted_range *block)
{
    if (!waypoint_is_branch(block->range.waypoint))
        return true;
    cw_branch_count *branch =
        find_branch(profile, block->range.end - block->range.last_size, block->target);
    if (branch)
        branch->count += block->outcomes[CW_RANGE_TAKEN];
    return branch;
}

/* Each known target accounts for some of a branch's count, which had gone to no known address. */
static bool add_jump(cw_profile *profile, cw_branch_count jump)
{
    cw_branch_count *unknown = find_branch(profile, jump.from, CW_NO_ADDRESS);
    if (!unknown)
        return false;
    unknown->count -= MIN(unknown->count, jump.count);
    cw_branch_count *branch = find_branch(profile, jump.from, jump.to);
    if (branch)
        branch->count += jump.count;
    return branch;
}

/* An unknown end comes first, as the 0 that stands for it in files does. */
static int compare_branches(const void *left, const void *right)
{
    const cw_branch_count *a = left, *b = right;
    return COMPARE(a->from + 1, b->from + 1) ?: COMPARE(a->to + 1, b->to + 1);
}

cw_status cw_profile_branches_sized(cw_profile *profile, const cw_module *module,
                                    const cw_branch_count **branches, size_t *count,
                                    size_t row_size)
{
    uint32_t number = function_table_find_module(&profile->table, module);
    cw_status status = profile_check(profile, number && !profile_follows_stacks(profile));
    if (status)
        return status;
    const struct range_counts *counts = &profile->counts;
    TABLE_FREE(profile->branches);
    for (size_t i = 0; i < counts->blocks.count; i++)
        if (counts->blocks.items[i].module == number &&
            !add_taken(profile, &counts->blocks.items[i]))
            return CW_ERROR_MEMORY;
    for (size_t i = 0; i < counts->jumps.count; i++)
        if (counts->jumps.items[i].module == number &&
            !add_jump(profile, counts->jumps.items[i].branch))
            return CW_ERROR_MEMORY;

    size_t kept = 0;
    for (size_t i = 0; i < profile->branches.count; i++)
        if (profile->branches.items[i].count)
            profile->branches.items[kept++] = profile->branches.items[i];
    profile->branches.count = kept;
    SORT(profile->branches, compare_branches);
    return profile_status(profile, ARRAY_GIVE(profile->branches, row_size, branches, count));
}
