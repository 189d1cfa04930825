/* Threads' call stacks, and the accounts that pushing and popping their frames keeps.
 *
 * Costs are read off each thread's clock as frames come and go, so that the ranges between need
 * only advance it. A *fragment* lasts from one empty stack to the next. Its tree stands apart until
 * it ends, because a return from the outermost frame can still reveal a caller. */
#ifndef ANALYSIS_CALL_STACK_H
#define ANALYSIS_CALL_STACK_H

#include "analysis/call_tree.h"
#include "analysis/timeline.h"

enum frame_kind {
    FRAME_CALL,
    FRAME_EXCEPTION,
    /* These return when the frame before them does. */
    FRAME_TAIL,
    FRAME_INDIRECT_TAIL,
};

struct stack_frame {
    uint64_t low, high;      /* the addresses that are surely still this frame's routine */
    uint64_t return_address; /* or CW_NO_ADDRESS */
    uint64_t origin;         /* the end of the instruction that led here */
    uint64_t landing;        /* where its last call of setjmp returns to, or 0 */
    cw_cost entry;           /* the thread's clock */
    cw_cost total_before;    /* of its cost, at entry */
    cw_cost caller_before;   /* the same of its caller's cost; only for sites */
    uint32_t routine;
    uint32_t label; /* the routine to show in a tree */
    uint32_t cost, node, site;
    uint8_t kind;
    uint8_t role;
};

struct thread_stack {
    ARRAY(struct stack_frame) frames; /* the first stands for no function, and is never popped */
    cw_cost clock;
    size_t room;       /* for frames, within their capacity and the limit */
    uint64_t last_end; /* of the last range */
    uint64_t last_marked;
    uint64_t fragment;
    uint32_t callers_found; /* in this fragment */
    uint32_t number, result, view;
    uint16_t source;
    uint8_t step;   /* how the last range ended; see stack_update.h */
    bool is_paused; /* it may have run unseen since */
};

/* What a thread finds at an address that it has come to from `origin`. */
struct branch_target {
    uint64_t origin, address;
    uint64_t low, high;
    uint32_t thread, view;
    uint32_t routine;
    uint32_t label; /* 0 until it is entered */
    uint32_t cost;
    uint32_t node, site; /* those last used, to be checked */
    uint8_t role;
    bool has_symbol, is_start;
    bool is_plain_call; /* it has been called from there, and needs only frame_open */
};

/* One thread's part in one routine's costs. */
struct function_cost {
    cw_cost self, total;
    cw_cost total_before_fragment;
    uint64_t fragment;
    uint64_t calls;
    uint32_t routine;
};

/* The calls from one instruction to one routine; or with no callee, its own cycles. */
struct call_site {
    uint64_t address; /* within that instruction, in the caller's module; or CW_NO_ADDRESS */
    uint32_t caller, callee;
    uint64_t calls;
    cw_cost cost;
    cw_cost outside; /* less what deeper calls of the caller have counted */
};

#define NO_CALLEE UINT32_MAX

/* What outlasts a capture of a thread, or of all threads of one name. */
struct thread_result {
    cw_call_tree shown;
    uint32_t root; /* in `kept` */
};

/* What is kept besides the routines' totals. */
enum stack_output {
    OUTPUT_TOTALS,
    OUTPUT_SITES,
    OUTPUT_TREES,
    OUTPUT_TIMELINE,
};

struct call_stacks {
    struct function_table *table;
    enum stack_output output;
    struct branch_target *targets; /* a cache, for the current capture; it grows while it misses */
    unsigned target_bits;
    size_t target_misses;
    TABLE(struct function_cost) costs;
    TABLE(struct call_site) sites;
    TABLE(struct thread_result) results;
    struct forest open, kept;
    struct call_timeline timeline;
    uint64_t fragments;
    bool met_stack_limit;
};

/* Both return false if out of memory. Other failures are left in the function table. */
bool stacks_init(struct call_stacks *stacks, struct function_table *table,
                 cw_profile_detail detail);
bool stacks_begin_capture(struct call_stacks *stacks);

/* Charges the routines with their costs. All stacks must be empty. */
void stacks_end_capture(struct call_stacks *stacks);
void stacks_free(struct call_stacks *stacks);

ALWAYS_INLINE struct branch_target *target_place(const struct call_stacks *stacks,
                                                 const struct thread_stack *thread, uint64_t origin,
                                                 uint64_t address)
{
    uint32_t mixed =
        ((uint32_t)origin * 0x85ebca6b + (uint32_t)address + (thread->number << 20)) * 0x9e3779b1;
    return &stacks->targets[mixed >> (32 - stacks->target_bits)];
}

struct branch_target *stack_find_target(struct call_stacks *stacks,
                                        const struct thread_stack *thread, uint64_t origin,
                                        uint64_t address);

/* The answer lasts until the next call. */
ALWAYS_INLINE struct branch_target *stack_target(struct call_stacks *stacks,
                                                 const struct thread_stack *thread, uint64_t origin,
                                                 uint64_t address)
{
    struct branch_target *target = target_place(stacks, thread, origin, address);
    if (LIKELY(target->origin == origin && target->address == address &&
               target->thread == thread->number && target->view == thread->view))
        return target;
    return stack_find_target(stacks, thread, origin, address);
}

static inline struct stack_frame *stack_top(const struct thread_stack *thread)
{
    return &thread->frames.items[thread->frames.count - 1];
}

/* The site at the instruction that ends at `origin`, if that is the caller's. */
uint32_t stack_find_site(struct call_stacks *stacks, const struct thread_stack *thread,
                         uint64_t origin, uint32_t caller, uint32_t callee);

/* `is_entry` says that the target is where its routine is entered, so that this is one call. */
void stack_push(struct call_stacks *stacks, struct thread_stack *thread,
                struct branch_target *target, bool is_entry, enum frame_kind kind,
                uint64_t return_address);

void stack_push_exception(struct call_stacks *stacks, struct thread_stack *thread, uint32_t routine,
                          uint64_t return_address);

/* Pops until there are `count` frames. */
void stack_pop_to(struct call_stacks *stacks, struct thread_stack *thread, size_t count);

/* The only frame returns to a target, which so turns out to have been its caller all along. */
void stack_return_outward(struct call_stacks *stacks, struct thread_stack *thread,
                          struct branch_target *target);

void stack_add_cycles(struct call_stacks *stacks, struct thread_stack *thread, uint32_t cycles);

#endif
