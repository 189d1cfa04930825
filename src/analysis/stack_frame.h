/* What is recorded when one frame opens and closes. These functions are inlined into the range
 * loop, where `output` and `is_selected` are constants. */
#ifndef ANALYSIS_STACK_FRAME_H
#define ANALYSIS_STACK_FRAME_H

#include "analysis/call_stack.h"

static inline bool frame_holds(const struct stack_frame *frame, uint64_t address)
{
    return address >= frame->head.low && address < frame->head.high;
}

/* The call cache's key. A tree node depends on the caller's node, and a call site on the calling
 * instruction. Totals depend on neither, so they need only one entry for each function. */
ALWAYS_INLINE uint64_t call_key(const struct thread_stack *thread, const struct stack_frame *caller,
                                uint64_t origin, enum stack_output output, bool is_selected)
{
    if (output == OUTPUT_TREES)
        return thread->cache_key | (is_selected ? caller->head.record : PENDING_NODE);
    return thread->cache_key | (output == OUTPUT_SITES ? (uint32_t)origin : 0);
}

ALWAYS_INLINE struct cached_call *call_slot(const struct call_stacks *stacks, uint64_t key,
                                            uint64_t address)
{
    uint64_t hash = (key * 0x2545f491 + address) * UINT64_C(0x9e3779b97f4a7c15);
    return &stacks->calls[hash >> (64 - stacks->call_cache.bits)];
}

ALWAYS_INLINE void log_step(struct call_stacks *stacks, struct thread_stack *thread,
                            struct logged_step step)
{
    if (UNLIKELY(!ARRAY_PUSH(thread->log, step)))
        stacks->table->failed = true;
}

/* `now` is the thread's `counted`. */
ALWAYS_INLINE void log_entry(struct call_stacks *stacks, struct thread_stack *thread,
                             const struct stack_frame *frame, cw_cost now, bool is_call,
                             uint8_t flags)
{
    log_step(stacks, thread,
             (struct logged_step){now.instructions + thread->unselected,
                                  is_call ? ++stacks->call_counts.items[frame->head.record] : 0,
                                  frame->head.label, LOGGED_ENTER, flags});
}

/* The frame's head must be complete. `now` is the thread's `counted`. */
ALWAYS_INLINE void frame_open(struct call_stacks *stacks, const struct thread_stack *thread,
                              struct stack_frame *frame, cw_cost now, bool counts_call,
                              enum stack_output output)
{
    struct function_cost *cost = &stacks->costs.items[frame->head.cost];
    uint32_t record = frame->head.record;
    cost->calls += counts_call & frame->head.is_start;
    frame->entry = now;
    frame->unselected = thread->unselected;
    frame->total_before = cost->total;
    if (output == OUTPUT_TREES) {
        stacks->open.nodes.items[record].calls += counts_call;
    } else if (output == OUTPUT_SITES) {
        frame->caller_before = stacks->costs.items[frame[-1].head.cost].total;
        stacks->sites.items[record].calls += counts_call;
    }
}

ALWAYS_INLINE void frame_close(struct call_stacks *stacks, struct thread_stack *thread,
                               const struct stack_frame *frame, cw_cost now,
                               enum stack_output output)
{
    cw_cost spent = cost_minus(now, frame->entry);
    struct function_cost *cost = &stacks->costs.items[frame->head.cost];
    struct function_cost *caller = &stacks->costs.items[frame[-1].head.cost];
    /* This replaces what deeper calls of the same routine added, so recursion counts once. */
    cost->total = cost_plus(frame->total_before, spent);
    cost->self = cost_plus(cost->self, spent);
    caller->self = cost_minus(caller->self, spent);

    if (output == OUTPUT_TREES) {
        struct call_node *node = &stacks->open.nodes.items[frame->head.record];
        node->total = cost_plus(node->total, spent);
    } else if (output == OUTPUT_SITES) {
        struct call_site *site = &stacks->sites.items[frame->head.record];
        cw_cost counted = cost_minus(caller->total, frame->caller_before);
        site->cost = cost_plus(site->cost, spent);
        site->outside = cost_plus(site->outside, cost_minus(spent, counted));
    } else if (output == OUTPUT_LOG) {
        log_step(stacks, thread,
                 (struct logged_step){now.instructions + thread->unselected, spent.instructions,
                                      .kind = LOGGED_LEAVE,
                                      .flags = thread->is_abandoning ? LOGGED_CUT : 0});
    }
}

#endif
