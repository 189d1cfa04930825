/* Lays out a profile's call trees, timeline and steps for callers. */
#include "analysis/profile.h"

void cw_profile_limits_met_sized(const cw_profile *profile, cw_limits_met *met, size_t met_size)
{
    const struct call_stacks *stacks = &profile->tracker.stacks;
    cw_limits_met own = {
        .tree = stacks->open.met_limit || stacks->kept.met_limit,
        .stack = stacks->met_stack_limit,
        .threads = profile->tracker.met_thread_limit,
        .shortest_slice = profile->tracker.timer.timeline.too_short + 1,
    };
    copy_sized(met, met_size, &own, sizeof own);
}

static int compare_nodes(const void *left, const void *right, void *context)
{
    const cw_profile *profile = context;
    const struct call_node *nodes = profile->tracker.stacks.kept.nodes.items;
    const struct call_node *a = &nodes[*(const uint32_t *)left],
                           *b = &nodes[*(const uint32_t *)right];
    const struct routine *routines = profile->table.routines.items;
    return COMPARE(b->total.instructions, a->total.instructions)
               ?: compare_routines(&routines[a->routine].shown, &routines[b->routine].shown);
}

/* Appends all that lies beneath a node, and returns its cost. `scratch` has room for it all. */
static cw_cost list_nodes(cw_profile *profile, uint32_t parent, uint32_t depth, uint32_t *scratch)
{
    const struct call_node *nodes = profile->tracker.stacks.kept.nodes.items;
    size_t count = 0;
    for (uint32_t child = nodes[parent].first_child; child; child = nodes[child].next_sibling)
        scratch[count++] = child;
    qsort_r(scratch, count, sizeof *scratch, compare_nodes, profile);
    cw_cost sum = {0};
    for (size_t i = 0; i < count; i++) {
        const struct call_node *node = &nodes[scratch[i]];
        cw_call_node *shown = &profile->nodes.items[profile->nodes.count++];
        cw_cost beneath = list_nodes(profile, scratch[i], depth + 1, scratch + count);
        *shown = (cw_call_node){profile->table.routines.items[node->routine].shown,
                                depth,
                                node->calls,
                                cost_minus(node->total, beneath),
                                node->total,
                                profile->table.routines.items[node->routine].is_inlined};
        sum = cost_plus(sum, node->total);
    }
    return sum;
}

static int compare_results(const void *left, const void *right, void *results)
{
    uint32_t i = *(const uint32_t *)left, j = *(const uint32_t *)right;
    const cw_call_tree *a = &((struct thread_result *)results)[i].shown;
    const cw_call_tree *b = &((struct thread_result *)results)[j].shown;
    return COMPARE(b->total.instructions, a->total.instructions)
               ?: compare_names(a->thread.name, b->thread.name) ?: COMPARE(i, j);
}

/* The results' numbers, the busiest first, and then room for `extra` more. NULL if out of memory.
 */
static uint32_t *order_results(const struct call_stacks *stacks, size_t extra)
{
    uint32_t *order = calloc(stacks->results.count + extra + 1, sizeof *order);
    for (size_t i = 0; order && i < stacks->results.count; i++)
        order[i] = i;
    if (order)
        qsort_r(order, stacks->results.count, sizeof *order, compare_results,
                stacks->results.items);
    return order;
}

cw_status cw_profile_trees_sized(cw_profile *profile, const cw_call_tree **trees, size_t *count,
                                 size_t tree_size, size_t node_size)
{
    cw_status status = profile_check(profile, profile_follows_stacks(profile));
    if (status)
        return status;
    const struct call_stacks *stacks = &profile->tracker.stacks;
    size_t result_count = stacks->results.count, node_count = stacks->kept.nodes.count;
    if (!ARRAY_RESERVE(profile->trees, result_count) || !ARRAY_RESERVE(profile->nodes, node_count))
        return CW_ERROR_MEMORY;
    uint32_t *order = order_results(stacks, node_count);
    if (!order)
        return CW_ERROR_MEMORY;
    profile->nodes.count = profile->trees.count = 0;
    for (size_t i = 0; i < result_count; i++) {
        const struct thread_result *result = &stacks->results.items[order[i]];
        if (!result->shown.total.instructions && !stacks->follows_exception_trace)
            break;
        cw_call_tree *tree = &profile->trees.items[profile->trees.count++];
        size_t first = profile->nodes.count;
        list_nodes(profile, result->root, 0, order + result_count);
        *tree = result->shown;
        tree->node_count = profile->nodes.count - first;
    }
    free(order);
    if (!ARRAY_RESIZE_ITEMS(profile->nodes, node_size))
        return CW_ERROR_MEMORY;
    for (size_t i = 0, first = 0; i < profile->trees.count; i++) {
        profile->trees.items[i].nodes = sized_item(profile->nodes.items, first, node_size);
        first += profile->trees.items[i].node_count;
    }
    return profile_status(profile, ARRAY_GIVE(profile->trees, tree_size, trees, count));
}

cw_status cw_profile_timeline_sized(cw_profile *profile, cw_timeline *timeline,
                                    size_t timeline_size, size_t slice_size)
{
    struct call_stacks *stacks = &profile->tracker.stacks;
    cw_status status = profile_check(profile, profile->tracker.timer.keeps_timeline);
    if (status)
        return status;
    size_t result_count = stacks->results.count,
           count = profile->tracker.timer.timeline.calls.count;
    uint32_t *order =
        ARRAY_RESERVE(profile->slices, count) ? order_results(stacks, result_count) : NULL;
    if (!order)
        return CW_ERROR_MEMORY;
    uint32_t *threads = order + result_count;
    for (size_t i = 0; i < result_count; i++)
        threads[order[i]] = i;
    timeline_list(&profile->tracker.timer.timeline, &profile->table, threads,
                  profile->slices.items);
    free(order);
    profile->slices.count = count;
    cw_timeline own = {.has_timestamps = profile->tracker.timer.timeline.has_timestamps};
    bool done = ARRAY_GIVE(profile->slices, slice_size, &own.slices, &own.count);
    copy_sized(timeline, timeline_size, &own, sizeof own);
    return profile_status(profile, done);
}

const cw_call_tree *cw_profile_thread(const cw_profile *profile, uint32_t number)
{
    const struct call_stacks *stacks = &profile->tracker.stacks;
    return number < stacks->results.count ? &stacks->results.items[number].shown : NULL;
}

cw_time_unit cw_profile_time_unit(const cw_profile *profile)
{
    return profile->tracker.timer.unit;
}

cw_status cw_profile_show_inlined(cw_profile *profile)
{
    struct call_stacks *stacks = &profile->tracker.stacks;
    if (stacks->output != OUTPUT_TREES || profile->table.capture || stacks->results.count)
        return CW_ERROR_ARGUMENT;
    stacks->shows_inlined = true;
    return CW_OK;
}

cw_status cw_profile_keep_steps(cw_profile *profile)
{
    if (!profile_begin_timing(profile))
        return CW_ERROR_ARGUMENT;
    profile->tracker.timer.keeps_steps = true;
    return CW_OK;
}

cw_status cw_profile_read_steps_sized(cw_profile *profile, const cw_call_step **steps,
                                      size_t *count, size_t step_size)
{
    struct call_timer *timer = &profile->tracker.timer;
    if (!timer->keeps_steps)
        return CW_ERROR_ARGUMENT;
    bool done = ARRAY_GIVE(timer->steps, step_size, steps, count);
    timer->steps.count = 0;
    return profile_status(profile, done);
}
