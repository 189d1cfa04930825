/* Ranges that stay within a function only advance the clock, and plain calls and returns are
 * handled in line. The rest goes to stack_update.c. */
#include "analysis/range_loop.h"

#include "analysis/instructions.h"
#include "analysis/stack_update.h"

ALWAYS_INLINE void advance(struct thread_stack *thread, uint64_t instructions)
{
    thread->clock = cost_plus_vector(thread->clock, (cost_vector){instructions, 0});
}

/* Falls through the functions that a range runs out of. Returns the instructions that are left. */
NEVER_INLINE static uint32_t cross_functions(struct call_stacks *stacks,
                                             struct thread_stack *thread, const cw_range *range)
{
    struct code_bytes code = {.isa = range->isa};
    code.size = cw_capture_code(stacks->table->capture, thread->view, range->start, &code.bytes);
    uint32_t done = 0;
    for (uint64_t at; (at = stack_top(thread)->high) < range->end;) {
        uint32_t before = MIN(code_count(code, at - range->start), range->instructions);
        advance(thread, before - done);
        done = before;
        thread->last_end = at;
        thread->step = STEP_ONWARD;
        stack_arrive(stacks, thread, at);
    }
    return range->instructions - done;
}

/* By waypoint, if it is taken. */
static const uint8_t steps[UINT8_MAX + 1] = {
    [CW_WAYPOINT_INDIRECT_BRANCH] = STEP_INDIRECT,
    [CW_WAYPOINT_CALL] = STEP_CALL,
    [CW_WAYPOINT_INDIRECT_CALL] = STEP_CALL,
    [CW_WAYPOINT_RETURN] = STEP_RETURN,
    [CW_WAYPOINT_EXCEPTION_RETURN] = STEP_EXCEPTION_RETURN,
};

/* An event's type, source and view, to compare at once. */
ALWAYS_INLINE uint64_t heading(const cw_event *event)
{
    _Static_assert(offsetof(cw_event, offset) == sizeof(uint64_t), "they fill the first word");
    return load((const uint8_t *)event, sizeof(uint64_t));
}

/* The same as stack_arrive. Takes the top frame, and returns the new one. */
ALWAYS_INLINE struct stack_frame *arrive(struct call_stacks *stacks, struct thread_stack *thread,
                                         struct stack_frame *top, enum step step, uint64_t last_end,
                                         uint64_t address, enum stack_output output)
{
    if (step == STEP_RETURN) {
        if (LIKELY(address == top->return_address && top->kind == FRAME_CALL &&
                   frame_holds(top - 1, address))) {
            thread->frames.count--;
            frame_close(stacks, thread, top, output);
            return top - 1;
        }
    } else if (step == STEP_CALL) {
        struct branch_target *target = stack_target(stacks, thread, last_end, address);
        if (LIKELY(target->is_plain_call && thread->frames.count < thread->room)) {
            thread->frames.count++;
            frame_begin(top + 1, target, FRAME_CALL, last_end);
            frame_open(stacks, thread, top + 1, target, true, output);
            return top + 1;
        }
    } else if (step < STEP_CALL && frame_holds(top, address)) {
        return top;
    }
    thread->step = step;
    thread->last_end = last_end;
    stack_arrive(stacks, thread, address);
    return stack_top(thread);
}

ALWAYS_INLINE const cw_event *run(struct call_stacks *stacks, struct range_counts *counts,
                                  struct thread_stack *thread, const cw_event *event,
                                  const cw_event *end, enum stack_output output)
{
    if (UNLIKELY(thread->is_paused || thread->frames.count == 1))
        stack_arrive(stacks, thread, event->range.start);
    const uint64_t same = heading(event);
    struct cached_range *const cache = counts->cache;
    const uint64_t view = pair(event->view, 0);
    struct stack_frame *top = stack_top(thread);
    enum step step = thread->step;
    uint64_t last_end = thread->last_end;
    do {
        top = arrive(stacks, thread, top, step, last_end, event->range.start, output);
        uint64_t instructions = event->range.instructions;
        if (UNLIKELY(event->range.end > top->high)) {
            instructions = cross_functions(stacks, thread, &event->range);
            top = stack_top(thread);
        }
        for (const uint64_t low = top->low, high = top->high;;
             instructions += event->range.instructions) {
            if (output == OUTPUT_SITES)
                range_counts_add_ordered(counts, stacks->table, cache, view, event);
            step = steps[event++->range.waypoint];
            if (step >= STEP_CALL || UNLIKELY(event == end || heading(event) != same ||
                                              event->range.start < low || event->range.end > high))
                break;
        }
        advance(thread, instructions);
        step &= -(event[-1].range.flags & CW_RANGE_TAKEN);
        last_end = event[-1].range.end;
    } while (event < end && heading(event) == same);
    thread->step = step;
    thread->last_end = last_end;
    return event;
}

const cw_event *follow_ranges(struct call_stacks *stacks, struct range_counts *counts,
                              struct thread_stack *thread, const cw_event *event,
                              const cw_event *end)
{
    switch (stacks->output) {
    case OUTPUT_SITES:
        return run(stacks, counts, thread, event, end, OUTPUT_SITES);
    case OUTPUT_TREES:
        return run(stacks, counts, thread, event, end, OUTPUT_TREES);
    case OUTPUT_TIMELINE:
        return run(stacks, counts, thread, event, end, OUTPUT_TIMELINE);
    default:
        return run(stacks, counts, thread, event, end, OUTPUT_TOTALS);
    }
}
