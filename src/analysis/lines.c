/* A profile's costs and call sites by source line. */
#include "analysis/line_table.h"
#include "analysis/profile.h"

static cw_routine shown(const cw_profile *profile, uint32_t routine)
{
    return profile->table.routines.items[routine].shown;
}

static cw_profile_row *find_row(cw_profile *profile, uint32_t routine, cw_line_range line)
{
    return TABLE_GET(profile->lines, (uintptr_t)line.file, pair(routine, line.line),
                     (cw_profile_row){shown(profile, routine), line.file, line.line, .calls = 0});
}

static bool add_block(cw_profile *profile, const struct counted_range *block)
{
    struct function_table *table = &profile->table;
    uint32_t done = 0;
    for (uint64_t at = block->range.start, end; at < block->range.end; at = end) {
        uint32_t routine = function_table_routine(table, block->module, at, &end);
        cw_line_range line = line_at(table->modules.items[block->module].module, at);
        end = MIN(MIN(end, line.end), block->range.end);
        uint32_t before = block_instructions_before(block, table, end);
        if (before == done)
            continue;
        cw_profile_row *row = find_row(profile, routine, line);
        if (!row)
            return false;
        row->self.instructions += (before - done) * block_count(block);
        done = before;
    }
    return true;
}

static cw_line_range line_of_site(const cw_profile *profile, const struct call_site *site)
{
    return line_at(shown(profile, site->caller).module, site->address);
}

/* A site that only unselected code used has nothing to show. */
static bool is_empty(const struct call_site *site)
{
    return !site->calls && !site->cost.instructions && !site->cost.cycles;
}

static bool add_site(cw_profile *profile, const struct call_site *site)
{
    if (is_empty(site))
        return true;
    cw_profile_row *row = find_row(profile, site->caller, line_of_site(profile, site));
    if (!row)
        return false;
    row->calls += site->calls;
    row->total = cost_plus(row->total, site->outside);
    if (site->callee == NO_CALLEE)
        row->self = cost_plus(row->self, site->cost);
    return true;
}

static bool add_sample(cw_profile *profile, const struct pc_sample *sample)
{
    cw_line_range line = line_at(shown(profile, sample->routine).module, sample->address);
    cw_profile_row *row = find_row(profile, sample->routine, line);
    if (row)
        row->samples += sample->count;
    return row;
}

cw_status cw_profile_lines_sized(cw_profile *profile, const cw_profile_row **rows, size_t *count,
                                 size_t row_size)
{
    cw_status status = profile_check(profile, !profile_follows_stacks(profile) ||
                                                  profile->detail == CW_PROFILE_LINE_TOTALS);
    if (status)
        return status;
    const struct call_stacks *stacks = &profile->tracker.stacks;
    TABLE_FREE(profile->lines);
    bool done = true;
    for (size_t i = 0; done && i < profile->counts.blocks.count; i++)
        done = add_block(profile, &profile->counts.blocks.items[i]);
    for (size_t i = 1; done && i < stacks->sites.count; i++)
        done = add_site(profile, &stacks->sites.items[i]);
    for (size_t i = 0; done && i < profile->samples.places.count; i++)
        done = add_sample(profile, &profile->samples.places.items[i]);
    for (size_t i = 0; profile_follows_stacks(profile) && i < profile->lines.count; i++) {
        cw_profile_row *row = &profile->lines.items[i];
        row->total = cost_plus(row->total, row->self);
    }
    SORT(profile->lines, compare_rows);
    done &= ARRAY_GIVE(profile->lines, row_size, rows, count);
    return profile_status(profile, done);
}

static int compare_call_sites(const void *left, const void *right)
{
    const cw_call_site *a = left, *b = right;
    return compare_routines(&a->caller, &b->caller) ?: compare_names(a->file, b->file)
           ?: COMPARE(a->line, b->line) ?: compare_routines(&a->callee, &b->callee);
}

/* A line is known by its row, so that the key has room for the callee. */
static bool add_call_site(cw_profile *profile, struct map *lines, const struct call_site *site)
{
    cw_line_range line = line_of_site(profile, site);
    uint64_t *number = map_get(lines, (uintptr_t)line.file, line.line);
    if (number && !*number)
        *number = lines->entries.count;
    cw_call_site *sum =
        number
            ? TABLE_GET(profile->call_sites, *number, pair(site->caller, site->callee),
                        (cw_call_site){shown(profile, site->caller), shown(profile, site->callee),
                                       line.file, line.line, .calls = 0})
            : NULL;
    if (!sum)
        return false;
    sum->calls += site->calls;
    sum->cost = cost_plus(sum->cost, site->cost);
    return true;
}

cw_status cw_profile_call_sites_sized(cw_profile *profile, const cw_call_site **sites,
                                      size_t *count, size_t site_size)
{
    const struct call_stacks *stacks = &profile->tracker.stacks;
    cw_status status = profile_check(profile, stacks->output == OUTPUT_SITES);
    if (status)
        return status;
    TABLE_FREE(profile->call_sites);
    struct map lines = {0};
    bool done = true;
    for (size_t i = 1; done && i < stacks->sites.count; i++)
        if (stacks->sites.items[i].callee != NO_CALLEE && !is_empty(&stacks->sites.items[i]))
            done = add_call_site(profile, &lines, &stacks->sites.items[i]);
    map_free(&lines);
    SORT(profile->call_sites, compare_call_sites);
    done &= ARRAY_GIVE(profile->call_sites, site_size, sites, count);
    return profile_status(profile, done);
}
