/* What a transfer of control does to a thread's stack. */
#ifndef ANALYSIS_STACK_UPDATE_H
#define ANALYSIS_STACK_UPDATE_H

#include "analysis/stack_frame.h"

/* How a thread last left off. Only the next address tells what that meant. */
enum step {
    STEP_ONWARD, /* in sequence, or by a direct branch */
    STEP_INDIRECT,
    /* These matter even if the next address is in the same function. */
    STEP_CALL,
    STEP_RETURN,
    STEP_EXCEPTION,
    STEP_EXCEPTION_RETURN,
};

/* Completes the thread's step at an address. Afterwards its top frame holds that address. */
void stack_arrive(struct call_stacks *stacks, struct thread_stack *thread, uint64_t address);

/* Takes an exception, which `routine` names. */
void stack_take_exception(struct call_stacks *stacks, struct thread_stack *thread, uint32_t routine,
                          const cw_exception *exception);

#endif
