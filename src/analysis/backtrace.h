/* A copy of a thread's stack at one moment. Making it is cheap; names and lines come later. */
#ifndef ANALYSIS_BACKTRACE_H
#define ANALYSIS_BACKTRACE_H

#include <corewalk/frame.h>

#include "analysis/call_stack.h"

struct saved_frame {
    uint64_t address; /* as in cw_frame */
    uint64_t count;
    uint32_t routine;      /* UINT32_MAX if only the address is known */
    uint8_t kind;          /* cw_frame_kind */
    bool follows_its_call; /* so its line is that of the instruction before `address` */
};

/* Zeroed, it is empty. */
struct backtrace {
    ARRAY(struct saved_frame) frames; /* innermost first */
    uint32_t view;
    cw_stack_base base;
};

struct frame_list {
    ARRAY(cw_frame) list;
};

/* Copies a thread's first `depth` frames, of which the innermost is at `address`. These all return
 * false if out of memory. */
bool backtrace_save(struct backtrace *backtrace, const struct call_stacks *stacks,
                    const struct thread_stack *thread, size_t depth, uint64_t address);

/* Replaces `frames` with the backtrace's, and the calls that were inlined in them. */
bool backtrace_list(const struct backtrace *backtrace, struct function_table *table,
                    struct frame_list *frames);

/* The innermost function and line at an address, with a count of 1. */
cw_frame frame_at(const cw_capture *capture, uint32_t view, uint64_t address);
cw_frame frame_in_module(const cw_module *module, uint64_t module_address, uint64_t address);

/* Whether an exception's frame is of one that an instruction asked for. That returns to the
 * instruction after it. */
bool frame_is_system_call(const struct function_table *table, const struct stack_frame *frame);

#endif
