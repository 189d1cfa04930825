/* What a transfer of control does to a thread's stack. */
#ifndef ANALYSIS_STACK_UPDATE_H
#define ANALYSIS_STACK_UPDATE_H

#include "analysis/stack_frame.h"

/* Completes the thread's step at an address. Afterwards its top frame holds that address. */
void stack_arrive(struct call_stacks *stacks, struct thread_stack *thread, uint64_t address);

/* Whether the thread last stopped at an exception whose handler was not traced, and `address` is
 * neither where that would return to nor the start of a program. */
bool stack_resumes_elsewhere(struct call_stacks *stacks, const struct thread_stack *thread,
                             uint64_t address);

/* Takes an exception, which `routine` names. */
void stack_take_exception(struct call_stacks *stacks, struct thread_stack *thread, uint32_t routine,
                          const cw_exception *exception);

/* Ends the handler of a task that has been switched out, which is not to last until it resumes. */
void stack_leave_handler(struct call_stacks *stacks, struct thread_stack *thread);

#endif
