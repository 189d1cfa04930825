/* Adds up a profile's costs without ending its stacks. */
#include "analysis/profile.h"

/* A frame's instructions are charged when it closes. This charges the open ones in the same way. */
static void add_open_frames(const struct call_stacks *stacks, const struct thread_stack *thread,
                            cw_running_total *rows)
{
    for (size_t i = 1; i < thread->frames.count; i++) {
        const struct stack_frame *frame = &thread->frames.items[i];
        uint64_t spent = thread->counted.instructions - frame->entry.instructions;
        rows[stacks->costs.items[frame->head.cost].routine].instructions += spent;
        if (i > 1)
            rows[stacks->costs.items[frame[-1].head.cost].routine].instructions -= spent;
    }
}

cw_status cw_profile_running_totals_sized(cw_profile *profile, const cw_running_total **rows,
                                          size_t *count, size_t row_size)
{
    const struct thread_tracker *tracker = &profile->tracker;
    if (!profile_follows_stacks(profile))
        return CW_ERROR_ARGUMENT;
    if (profile_status(profile, ARRAY_RESERVE(profile->running, profile->table.routines.count)))
        return CW_ERROR_MEMORY;
    cw_running_total *totals = profile->running.items;
    profile->running.count = profile->table.routines.count;
    for (size_t i = 0; i < profile->running.count; i++) {
        const struct routine *routine = &profile->table.routines.items[i];
        totals[i] = (cw_running_total){routine->shown, routine->self.instructions, routine->samples,
                                       .is_exception = routine->is_exception};
    }
    for (size_t i = 0; i < tracker->timer.latencies.routines.count; i++) {
        const struct routine_latency *latency = &tracker->timer.latencies.routines.items[i];
        totals[i].calls = latency->calls;
        totals[i].time = latency->total - latency->off_cpu - latency->interrupts;
    }
    for (size_t i = 1; i < tracker->stacks.costs.count; i++) {
        const struct function_cost *cost = &tracker->stacks.costs.items[i];
        totals[cost->routine].instructions += cost->self.instructions;
    }
    for (size_t i = 0; i < tracker->threads.count; i++)
        add_open_frames(&tracker->stacks, &tracker->threads.items[i], totals);
    return profile_status(profile, ARRAY_GIVE(profile->running, row_size, rows, count));
}
