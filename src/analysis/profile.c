/* A profile's life, and its results by function and by module. */
#include "analysis/profile.h"

cw_status cw_profile_new(cw_profile_detail detail, cw_profile **result)
{
    *result = NULL;
    if ((unsigned)detail > CW_PROFILE_CONTEXTS)
        return CW_ERROR_ARGUMENT;
    cw_profile *profile = calloc(1, sizeof *profile);
    if (!profile || !function_table_init(&profile->table) ||
        !tracker_init(&profile->tracker, &profile->table,
                      detail == CW_PROFILE_CONTEXTS ? CW_PROFILE_TOTALS : detail)) {
        cw_profile_free(profile);
        return CW_ERROR_MEMORY;
    }
    profile->detail = detail;
    *result = profile;
    return CW_OK;
}

void cw_profile_free(cw_profile *profile)
{
    if (!profile)
        return;
    contexts_free(&profile->contexts);
    tracker_free(&profile->tracker);
    range_counts_free(&profile->counts);
    TABLE_FREE(profile->samples.places);
    function_table_free(&profile->table);
    free(profile->functions.items);
    free(profile->running.items);
    TABLE_FREE(profile->lines);
    free(profile->modules.items);
    free(profile->findings.items);
    free(profile->ranges.items);
    TABLE_FREE(profile->branches);
    TABLE_FREE(profile->call_sites);
    free(profile->trees.items);
    free(profile->nodes.items);
    free(profile->slices.items);
    free(profile->covered_files.items);
    free(profile->covered_lines.items);
    free(profile->covered_functions.items);
    free(profile->covered_branches.items);
    free(profile);
}

cw_decode_mode cw_profile_mode(const cw_profile *profile)
{
    if (profile_follows_stacks(profile))
        return CW_DECODE_MARKED_EVENTS;
    return profile->detail == CW_PROFILE_FLAT ? CW_DECODE_COUNTS : CW_DECODE_COUNTS_AND_BRANCHES;
}

cw_status profile_status(const cw_profile *profile, bool done)
{
    const struct call_stacks *stacks = &profile->tracker.stacks;
    bool failed = profile->table.failed || stacks->open.failed || stacks->kept.failed ||
                  profile->tracker.timer.timeline.failed;
    return done && !failed ? CW_OK : CW_ERROR_MEMORY;
}

cw_status profile_check(const cw_profile *profile, bool suits)
{
    return suits && !profile->table.capture ? profile_status(profile, true) : CW_ERROR_ARGUMENT;
}

bool profile_begin_timing(cw_profile *profile)
{
    if ((profile->detail != CW_PROFILE_TOTALS && profile->detail != CW_PROFILE_TIMELINE) ||
        profile->table.capture || profile->tracker.stacks.results.count)
        return false;
    tracker_begin_timing(&profile->tracker);
    return true;
}

cw_status cw_profile_add(cw_profile *profile, const cw_capture *capture, const cw_event *events,
                         size_t count)
{
    struct function_table *table = &profile->table;
    if (!capture || (table->capture && table->capture != capture))
        return CW_ERROR_ARGUMENT;
    /* Another capture may have another unit of time, and numbers its calls from 1 again. */
    const struct call_timer *timer = &profile->tracker.timer;
    if (!table->capture && timer->sources.count && (timer->measures_latency || timer->keeps_steps))
        return CW_ERROR_ARGUMENT;
    if (!table->capture)
        profile->may_sample = samples_may_come(capture);
    table->capture = capture;
    if (table->failed)
        return CW_ERROR_MEMORY;
    if (profile->may_sample)
        samples_add(&profile->samples, table, events, count);
    if (!profile_follows_stacks(profile))
        range_counts_add(&profile->counts, table, events, count);
    else if (profile->detail == CW_PROFILE_CONTEXTS)
        table->failed |=
            !contexts_add(&profile->contexts, &profile->tracker, &profile->counts, events, count);
    else if (!tracker_add(&profile->tracker, &profile->counts, events, count))
        table->failed = true;
    return profile_status(profile, true);
}

cw_status cw_profile_end_capture(cw_profile *profile, bool *needs_capture)
{
    struct function_table *table = &profile->table;
    samples_end_capture(&profile->samples);
    contexts_end_capture(&profile->contexts, table);
    tracker_end_capture(&profile->tracker);
    range_counts_end_ordered(&profile->counts, table);
    map_free(&table->module_numbers);
    *needs_capture = table->needs_capture;
    table->needs_capture = false;
    table->capture = NULL;
    return profile_status(profile, true);
}

cw_cost cw_profile_total(const cw_profile *profile)
{
    const struct call_stacks *stacks = &profile->tracker.stacks;
    cw_cost total = {0};
    for (size_t i = 0; i < stacks->results.count; i++)
        total = cost_plus(total, stacks->results.items[i].shown.total);
    for (size_t i = 0; !profile_follows_stacks(profile) && i < profile->counts.blocks.count; i++) {
        const struct counted_range *block = &profile->counts.blocks.items[i];
        total.instructions += block_count(block) * block->range.instructions;
    }
    return total;
}

uint64_t cw_profile_samples(const cw_profile *profile)
{
    return profile->samples.count;
}

const cw_lane *cw_profile_lane(const cw_profile *profile, size_t source)
{
    return profile->table.capture ? NULL : activity_lane(&profile->tracker.activity, source);
}

int compare_rows(const void *left, const void *right)
{
    const cw_profile_row *a = left, *b = right;
    return COMPARE(b->self.instructions, a->self.instructions) ?: COMPARE(b->samples, a->samples)
               ?: compare_routines(&a->routine, &b->routine)
               ?: compare_names(a->file, b->file) ?: COMPARE(a->line, b->line);
}

void profile_sum_routines(cw_profile *profile)
{
    if (!profile_follows_stacks(profile))
        range_counts_sum_routines(&profile->counts, &profile->table);
}

cw_status cw_profile_functions_sized(cw_profile *profile, const cw_profile_row **rows,
                                     size_t *count, size_t row_size)
{
    cw_status status = profile_check(profile, true);
    if (status)
        return status;
    profile_sum_routines(profile);
    bool done = true;
    profile->functions.count = 0;
    for (size_t i = 0; done && i < profile->table.routines.count; i++) {
        const struct routine *routine = &profile->table.routines.items[i];
        cw_profile_row row = {routine->shown, .calls = routine->calls, routine->self,
                              routine->total, routine->samples};
        if (row.self.instructions || row.total.instructions || row.total.cycles || row.samples)
            done = ARRAY_PUSH(profile->functions, row);
    }
    SORT(profile->functions, compare_rows);
    done &= ARRAY_GIVE(profile->functions, row_size, rows, count);
    return profile_status(profile, done);
}

static int compare_modules(const void *left, const void *right)
{
    const cw_module_count *a = left, *b = right;
    return COMPARE(b->instructions, a->instructions)
               ?: strcmp(cw_module_path(a->module), cw_module_path(b->module));
}

cw_status cw_profile_modules_sized(cw_profile *profile, const cw_module_count **modules,
                                   size_t *count, size_t row_size)
{
    cw_status status = profile_check(profile, true);
    if (status)
        return status;
    const struct function_table *table = &profile->table;
    if (!ARRAY_RESERVE(profile->modules, table->modules.count))
        return CW_ERROR_MEMORY;
    profile_sum_routines(profile);
    cw_module_count *counts = profile->modules.items;
    for (size_t i = 0; i < table->modules.count; i++)
        counts[i] = (cw_module_count){table->modules.items[i].module, 0};
    for (size_t i = 0; i < table->routines.count; i++)
        counts[table->routines.items[i].module].instructions +=
            table->routines.items[i].self.instructions;
    profile->modules.count = 0;
    for (size_t i = 0; i < table->modules.count; i++)
        if (counts[i].module && counts[i].instructions)
            counts[profile->modules.count++] = counts[i];
    SORT(profile->modules, compare_modules);
    return profile_status(profile, ARRAY_GIVE(profile->modules, row_size, modules, count));
}
