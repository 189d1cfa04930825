/* Each thread's call stack, and the costs that are recorded as its frames are pushed and popped.
 *
 * A call's cost is the difference between the thread's counters at its entry and at its return, so
 * the ranges in between only add to those counters. The stack follows every instruction, but the
 * counters take only the selected ones.
 *
 * A fragment is the time from one empty stack to the next. Its call tree is kept apart until it
 * ends, because a return from the outermost frame can still reveal a caller. */
#ifndef ANALYSIS_CALL_STACK_H
#define ANALYSIS_CALL_STACK_H

#include <corewalk/calls.h>

#include "analysis/inlined.h"

enum frame_kind {
    FRAME_CALL,
    FRAME_EXCEPTION,
    /* These return when the frame before them does. */
    FRAME_TAIL,
    FRAME_INDIRECT_TAIL,
};

/* The part of a frame that the call cache holds ready to copy. */
struct frame_head {
    uint64_t low, high; /* addresses that are known to be in this frame's routine */
    uint64_t landing;   /* where its last call of setjmp returns to, or 0 */
    uint32_t routine;
    uint32_t label;  /* the routine to show in a tree */
    uint32_t cost;   /* an index into call_stacks.costs */
    uint32_t record; /* by the output: its tree node, its call site or its count of calls */
    uint8_t kind, role;
    bool is_start; /* it was entered at its function's first instruction */
};

struct stack_frame {
    struct frame_head head;
    cw_cost entry;           /* the thread's `counted` at entry */
    cw_cost total_before;    /* the routine's total at entry */
    cw_cost caller_before;   /* the same of its caller; only for call sites */
    uint64_t return_address; /* or CW_NO_ADDRESS */
    uint64_t origin;         /* the end of the instruction that led here */
    uint64_t unselected;     /* the thread's at entry */
};

/* How the last range ended. What that meant is known only from the next address. */
enum step {
    STEP_ONWARD, /* in sequence, or by a direct branch */
    STEP_INDIRECT,
    /* These matter even if the next address is in the same function. */
    STEP_CALL,
    STEP_RETURN,
    STEP_EXCEPTION,
    STEP_EXCEPTION_RETURN,
};

enum {
    LOGGED_SELECTED = 1,
    LOGGED_EXCEPTION = 2,
    LOGGED_CALLER = 4,    /* of an entry: it is of the caller that a return has just revealed */
    LOGGED_CUT = 8,       /* of a frame that is left: trace was lost or ended before its return */
    LOGGED_PAUSE = 16,    /* every resumption has this */
    LOGGED_SWITCH = 32,   /* of a resumption: another thread had the processor */
    LOGGED_RETURNED = 64, /* of a resumption: the thread's last instruction was a return */
};

/* An entry of a thread's log, from which calls are timed and selected. */
struct logged_step {
    uint64_t position; /* how many instructions the thread had run */
    /* On entry, which call of the function this is, from 1; 0 if it was not entered at its start.
     * On leaving, the selected instructions that ran within it. */
    uint64_t value;
    uint32_t routine;
    uint8_t kind;
    uint8_t flags; /* LOGGED_* */
};

enum logged_kind {
    LOGGED_ENTER,
    LOGGED_LEAVE,
    LOGGED_RESUME,
    LOGGED_SELECT, /* the instructions that follow are selected, or no longer are */
};

struct thread_stack {
    ARRAY(struct stack_frame) frames; /* the first stands for no function, and is never popped */
    cw_cost counted;                  /* selected instructions and cycles so far */
    uint64_t unselected;              /* the other instructions */
    size_t room;                      /* for frames, within their capacity and the limit */
    uint64_t last_end;                /* of the last range */
    uint64_t fragment;                /* a number that no other fragment has */
    uint64_t cache_key;               /* of its entries in the call cache */
    uint32_t callers_found;           /* in this fragment */
    uint32_t number, result, view;
    uint16_t source;
    uint8_t step;
    bool is_selected; /* what it is running now */
    bool is_paused;   /* trace stopped after its last range */

    /* For thread_tracker.c. */
    uint64_t losses_seen;
    bool can_migrate; /* the capture identifies it on any source */

    ARRAY(struct logged_step) log; /* with OUTPUT_LOG; its reader empties it */
    bool is_abandoning;            /* the frames that are being popped did not return */
};

/* What a thread finds at an address that it has come to from `origin`. */
struct branch_target {
    uint64_t origin, address;
    uint64_t low, high;
    uint32_t thread, view;
    uint32_t routine;
    uint32_t label; /* 0 until it is entered */
    uint32_t cost;
    uint32_t site; /* the one last used, to be checked */
    uint8_t role;
    bool has_symbol, is_start;
};

/* All that a repeated call needs, in one cache line. The key is the address called, the thread's
 * cache_key, and the call's context: see call_key. */
struct cached_call {
    _Alignas(64) struct frame_head head;
    uint64_t address, key;
};

/* A direct-mapped cache that grows while it misses often. */
struct cache_size {
    unsigned bits;
    uint64_t misses, since; /* the second is a count of events */
};

/* One routine's costs in one thread. */
struct function_cost {
    cw_cost self, total;
    uint64_t calls;
    uint32_t routine;
    uint64_t fragment; /* the last in which it was entered */
    cw_cost total_before_fragment;
};

/* The calls from one instruction to one routine; or with no callee, the instruction's cycles. */
struct call_site {
    uint64_t address; /* within that instruction, in the caller's module; or CW_NO_ADDRESS */
    uint32_t caller, callee;
    uint64_t calls;
    cw_cost cost;
    cw_cost outside; /* less what recursive calls of the caller have already counted */
};

#define NO_CALLEE UINT32_MAX

/* What is kept of a thread, or of all threads of one name, after its capture has ended. */
struct thread_result {
    cw_call_tree shown;
    uint32_t root; /* in `kept` */
};

/* What is recorded besides each routine's totals. */
enum stack_output {
    OUTPUT_TOTALS,
    OUTPUT_SITES,
    OUTPUT_TREES,
    OUTPUT_LOG,
};

struct call_stacks {
    struct function_table *table;
    enum stack_output output;
    /* The caches and the costs are those of the current capture. */
    struct cached_call *calls;
    struct branch_target *targets;
    struct cache_size call_cache, target_cache;
    TABLE(struct function_cost) costs;
    TABLE(struct call_site) sites;
    TABLE(struct thread_result) results;
    struct forest open, kept;     /* the trees of open fragments, and the sum of those that ended */
    TABLE(uint64_t) call_counts;  /* for the log: by symbol, selected or not */
    bool follows_exception_trace; /* the capture has no instruction trace */
    bool shows_inlined;           /* in the trees */
    struct inlined_code inlined;
    uint64_t events, fragments;
    uint32_t cache_keys; /* how many have been given out */
    bool met_stack_limit;
};

/* Both return false if out of memory. Other failures are left in the function table. */
bool stacks_init(struct call_stacks *stacks, struct function_table *table,
                 cw_profile_detail detail);
bool stacks_begin_capture(struct call_stacks *stacks);

/* Adds the threads' costs to the routines. All stacks must be empty. */
void stacks_end_capture(struct call_stacks *stacks);
void stacks_free(struct call_stacks *stacks);

static inline struct stack_frame *stack_top(const struct thread_stack *thread)
{
    return &thread->frames.items[thread->frames.count - 1];
}

/* How many instructions the thread has run, selected or not. */
static inline uint64_t thread_position(const struct thread_stack *thread)
{
    return thread->counted.instructions + thread->unselected;
}

/* The same when the frame was entered. */
static inline uint64_t frame_position(const struct stack_frame *frame)
{
    return frame->entry.instructions + frame->unselected;
}

/* The answer lasts until the next call. */
struct branch_target *stack_target(struct call_stacks *stacks, const struct thread_stack *thread,
                                   uint64_t origin, uint64_t address);

/* `is_entry` says that the target is where its routine is entered, so that this is one call. */
void stack_push(struct call_stacks *stacks, struct thread_stack *thread,
                struct branch_target *target, bool is_entry, enum frame_kind kind,
                uint64_t return_address);

void stack_push_exception(struct call_stacks *stacks, struct thread_stack *thread, uint32_t routine,
                          uint64_t return_address);

/* Pops until there are `count` frames. */
void stack_pop_to(struct call_stacks *stacks, struct thread_stack *thread, size_t count);

/* The same where the trace does not show the frames' returns. */
void stack_abandon_to(struct call_stacks *stacks, struct thread_stack *thread, size_t count);

/* Empties the stack. If the thread's last instruction was a return, that call is complete. */
void stack_abandon(struct call_stacks *stacks, struct thread_stack *thread);

/* The only frame returns to a target, which is thereby found to have been its caller. */
void stack_return_outward(struct call_stacks *stacks, struct thread_stack *thread,
                          struct branch_target *target);

/* Empties the stack, because calls and returns may have been missed. */
void stack_lose(struct call_stacks *stacks, struct thread_stack *thread);

/* Other code may now be at the addresses that the thread has used. */
void stack_change_view(struct call_stacks *stacks, struct thread_stack *thread, uint32_t view);

/* Gives tree nodes to the frames that were pushed while nothing was selected. */
void stack_add_pending_nodes(struct call_stacks *stacks, struct thread_stack *thread);

void stack_add_cycles(struct call_stacks *stacks, struct thread_stack *thread, uint32_t cycles);

#endif
