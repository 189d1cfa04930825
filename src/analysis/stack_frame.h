/* The accounts that one frame opens and closes. They are inline, with `output` a constant, in the
 * loop that follows ranges. */
#ifndef ANALYSIS_STACK_FRAME_H
#define ANALYSIS_STACK_FRAME_H

#include "analysis/call_stack.h"

static inline bool frame_holds(const struct stack_frame *frame, uint64_t address)
{
    return address >= frame->low && address < frame->high;
}

ALWAYS_INLINE void frame_begin(struct stack_frame *frame, const struct branch_target *target,
                               enum frame_kind kind, uint64_t return_address)
{
    frame->low = target->low;
    frame->high = target->high;
    frame->return_address = return_address;
    frame->origin = target->origin;
    frame->landing = 0;
    frame->routine = target->routine;
    frame->label = target->label;
    frame->cost = target->cost;
    frame->kind = kind;
    frame->role = target->role;
}

ALWAYS_INLINE uint32_t site_of(struct call_stacks *stacks, const struct thread_stack *thread,
                               struct branch_target *target, uint32_t caller, uint32_t callee)
{
    const struct call_site *last = &stacks->sites.items[target->site];
    if (UNLIKELY(last->caller != caller || last->callee != callee))
        target->site = stack_find_site(stacks, thread, target->origin, caller, callee);
    return target->site;
}

ALWAYS_INLINE uint32_t node_of(struct call_stacks *stacks, const struct thread_stack *thread,
                               struct branch_target *target, const struct stack_frame *frame)
{
    const struct call_node *last = &stacks->open.nodes.items[target->node];
    uint32_t parent = frame[-1].node;
    if (last->parent != parent || last->routine != frame->label)
        target->node = forest_child(&stacks->open, parent, frame->label,
                                    thread->frames.count <= CW_TREE_DEPTH_LIMIT + 1);
    return target->node;
}

/* Returns the cost, having noted its total if this fragment had not yet met it. */
ALWAYS_INLINE struct function_cost *touch_cost(struct call_stacks *stacks,
                                               const struct thread_stack *thread, uint32_t number)
{
    struct function_cost *cost = &stacks->costs.items[number];
    if (UNLIKELY(cost->fragment != thread->fragment)) {
        cost->fragment = thread->fragment;
        cost->total_before_fragment = cost->total;
    }
    return cost;
}

ALWAYS_INLINE void frame_open(struct call_stacks *stacks, const struct thread_stack *thread,
                              struct stack_frame *frame, struct branch_target *target,
                              bool is_entry, enum stack_output output)
{
    struct function_cost *cost = touch_cost(stacks, thread, target->cost);
    cost->calls += target->is_start;
    frame->entry = thread->clock;
    frame->total_before = cost->total;
    if (output == OUTPUT_TREES) {
        frame->node = node_of(stacks, thread, target, frame);
        stacks->open.nodes.items[frame->node].calls += is_entry;
    } else if (output == OUTPUT_SITES) {
        frame->site = site_of(stacks, thread, target, frame[-1].routine, frame->routine);
        frame->caller_before = stacks->costs.items[frame[-1].cost].total;
        stacks->sites.items[frame->site].calls += is_entry;
    }
}

ALWAYS_INLINE void frame_close(struct call_stacks *stacks, const struct thread_stack *thread,
                               const struct stack_frame *frame, enum stack_output output)
{
    cw_cost spent = cost_minus(thread->clock, frame->entry);
    struct function_cost *cost = &stacks->costs.items[frame->cost];
    struct function_cost *caller = &stacks->costs.items[frame[-1].cost];
    /* This replaces what deeper calls of the same routine added, so recursion counts once. */
    cost->total = cost_plus(frame->total_before, spent);
    cost->self = cost_plus(cost->self, spent);
    caller->self = cost_minus(caller->self, spent);

    if (output == OUTPUT_TREES) {
        struct call_node *node = &stacks->open.nodes.items[frame->node];
        node->total = cost_plus(node->total, spent);
    } else if (output == OUTPUT_SITES) {
        struct call_site *site = &stacks->sites.items[frame->site];
        cw_cost counted = cost_minus(caller->total, frame->caller_before);
        site->cost = cost_plus(site->cost, spent);
        site->outside = cost_plus(site->outside, cost_minus(spent, counted));
    } else if (output == OUTPUT_TIMELINE && spent.instructions > stacks->timeline.too_short) {
        timeline_add_span(&stacks->timeline,
                          (struct span){frame->entry.instructions, thread->clock.instructions,
                                        thread->result, frame->label, 0});
    }
}

#endif
