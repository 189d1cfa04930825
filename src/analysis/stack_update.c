/* Trace gives addresses and no stack pointer. This tells calls, returns, tail calls, unwinding and
 * exceptions apart by comparing each address with the frames. Where nothing fits, the stack is
 * ended and begun again, so that no function appears under one that did not call it. */
#include "analysis/stack_update.h"

enum {
    TAIL_CHAIN_LIMIT = 16, /* frames that one return ends; then each tail call replaces the last */
    STUB_INSTRUCTIONS = 8, /* at most, in a stub that has no symbol */
};

static bool is_tail(const struct stack_frame *frame)
{
    return frame->head.kind >= FRAME_TAIL;
}

/* The first of the frames that return together with frame `index`. */
static size_t chain_start(const struct thread_stack *thread, size_t index)
{
    while (is_tail(&thread->frames.items[index]))
        index--;
    return index;
}

static size_t top_chain_start(const struct thread_stack *thread)
{
    return chain_start(thread, thread->frames.count - 1);
}

/* Returns from the innermost frame that is due to return to an address, or to the one whose call
 * of setjmp did. */
static bool return_to(struct call_stacks *stacks, struct thread_stack *thread, uint64_t address)
{
    for (size_t i = thread->frames.count - 1; i > 0; i--) {
        const struct stack_frame *frame = &thread->frames.items[i];
        if (frame->return_address == address)
            stack_pop_to(stacks, thread, chain_start(thread, i));
        else if (frame->head.landing && frame->head.landing == address)
            stack_pop_to(stacks, thread, i + 1);
        else
            continue;
        return true;
    }
    return false;
}

/* The innermost of the frames from `first` to before `end` that is the target's function, or 0. An
 * unwinder surely lands in a caller, so for it any frame of a module with no symbols will do. */
static size_t find_frame(const struct thread_stack *thread, const struct branch_target *target,
                         size_t first, size_t end)
{
    bool can_tell = target->has_symbol || stack_top(thread)->head.role == ROLE_UNWINDER;
    for (size_t i = end; can_tell && i-- > first;)
        if (thread->frames.items[i].head.routine == target->routine)
            return i;
    return 0;
}

static bool unwind_to(struct call_stacks *stacks, struct thread_stack *thread,
                      const struct branch_target *target, size_t first, size_t end)
{
    size_t index = find_frame(thread, target, first, end);
    if (index)
        stack_pop_to(stacks, thread, index + 1);
    return index;
}

static void restart_stack(struct call_stacks *stacks, struct thread_stack *thread,
                          struct branch_target *target)
{
    stack_abandon(stacks, thread);
    stack_push(stacks, thread, target, target->is_start, FRAME_CALL, CW_NO_ADDRESS);
}

static bool is_stub(const struct call_stacks *stacks, const struct thread_stack *thread,
                    bool is_indirect)
{
    const struct stack_frame *top = stack_top(thread);
    if (top->head.role == ROLE_STUB || top->head.role == ROLE_BINDER)
        return true;
    const cw_function *function = stacks->table->routines.items[top->head.routine].shown.function;
    if (function)
        return top->head.role == ROLE_SETJMP && strchr(function->symbol, '@');
    return is_indirect && top->head.label != top->head.routine &&
           thread_position(thread) - frame_position(top) <= STUB_INSTRUCTIONS;
}

/* A tail call goes beneath the function that made it, unless it takes the place of a frame: that of
 * a stub, of the same function in a cycle of tail calls, or of one handler that dispatches to the
 * next in an interpreter. */
static void tail_call(struct call_stacks *stacks, struct thread_stack *thread,
                      struct branch_target *target, bool is_indirect)
{
    size_t start = top_chain_start(thread), count = thread->frames.count;
    const struct stack_frame *top = stack_top(thread);
    bool from_stub = is_stub(stacks, thread, is_indirect);
    bool is_entry = target->is_start || !target->has_symbol;
    size_t replaced = find_frame(thread, target, start, count);
    if (!replaced && (from_stub || count - start >= TAIL_CHAIN_LIMIT ||
                      (is_indirect && top->head.kind == FRAME_INDIRECT_TAIL)))
        replaced = count - 1;
    if (!replaced) {
        stack_push(stacks, thread, target, is_entry, is_indirect ? FRAME_INDIRECT_TAIL : FRAME_TAIL,
                   top->return_address);
        return;
    }
    struct stack_frame old = thread->frames.items[replaced];
    stack_pop_to(stacks, thread, replaced);
    stack_push(stacks, thread, stack_target(stacks, thread, old.origin, target->address), is_entry,
               old.head.kind, old.return_address);
    /* In a stripped dynamic linker the resolver has no name to be known by. */
    if (old.head.role == ROLE_BINDER && !stack_top(thread)->head.role &&
        stack_top(thread)->head.label != stack_top(thread)->head.routine)
        stack_top(thread)->head.role = ROLE_STUB;
}

/* A branch that neither calls nor returns, or falling out of a function's end. */
static void jump(struct call_stacks *stacks, struct thread_stack *thread, uint64_t address,
                 bool is_indirect)
{
    struct branch_target *target = stack_target(stacks, thread, thread->last_end, address);
    struct stack_frame *top = stack_top(thread);
    size_t count = thread->frames.count;
    if (count == 1) {
        restart_stack(stacks, thread, target);
        return;
    }
    if (is_indirect && top->return_address == address && return_to(stacks, thread, address))
        return;
    if (top->head.routine == target->routine) {
        top->head.low =
            top->head.high == target->high ? MIN(top->head.low, target->low) : target->low;
        top->head.high = target->high;
        return;
    }
    if (!target->is_start) {
        if ((is_indirect && return_to(stacks, thread, address)) ||
            unwind_to(stacks, thread, target, is_indirect ? 1 : top_chain_start(thread), count))
            return;
        if (is_indirect && top->head.role == ROLE_UNWINDER) {
            restart_stack(stacks, thread, target);
            return;
        }
    }
    tail_call(stacks, thread, target, is_indirect);
}

static void call(struct call_stacks *stacks, struct thread_stack *thread, uint64_t address)
{
    struct branch_target *target = stack_target(stacks, thread, thread->last_end, address);
    /* A call of the very next instruction only reads the program counter. */
    if (!target->is_start && address == thread->last_end)
        return;
    bool is_entry = target->is_start || !target->has_symbol;
    stack_push(stacks, thread, target, is_entry, FRAME_CALL, thread->last_end);
}

static void take_return(struct call_stacks *stacks, struct thread_stack *thread, uint64_t address)
{
    if (return_to(stacks, thread, address))
        return;
    struct branch_target *target = stack_target(stacks, thread, thread->last_end, address);
    size_t start = top_chain_start(thread);
    bool is_unwinding = stack_top(thread)->head.role == ROLE_UNWINDER;
    if (target->is_start) {
        jump(stacks, thread, address, true); /* as to a signal's trampoline */
    } else if (thread->frames.items[start].head.kind == FRAME_EXCEPTION && !is_unwinding) {
        /* The handler has no call to return from. Linux's hardened vectors jump this way. */
        tail_call(stacks, thread, target, true);
    } else if (start == 1 && !is_unwinding) {
        stack_pop_to(stacks, thread, 2);
        stack_return_outward(stacks, thread, target);
    } else if (!unwind_to(stacks, thread, target, 1, start)) {
        restart_stack(stacks, thread, target);
    }
}

/* The thread has run on unseen, as in a filtered kernel or a library with no image. */
static void resume(struct call_stacks *stacks, struct thread_stack *thread, uint64_t address,
                   enum step step)
{
    struct branch_target *target = stack_target(stacks, thread, thread->last_end, address);
    const struct stack_frame *top = stack_top(thread);
    bool may_stay = step < STEP_CALL || !target->is_start;
    if (step == STEP_CALL && address == thread->last_end)
        return;
    if (step != STEP_RETURN && may_stay && target->has_symbol &&
        top->head.routine == target->routine)
        return;
    if (return_to(stacks, thread, address))
        return;
    if (step == STEP_RETURN)
        stack_pop_to(stacks, thread, MAX(top_chain_start(thread), 1));

    top = stack_top(thread);
    if (target->is_start || (step == STEP_CALL && !target->has_symbol)) {
        if (top->head.kind == FRAME_EXCEPTION)
            stack_push(stacks, thread, target, true, FRAME_TAIL, top->return_address);
        else
            stack_push(stacks, thread, target, true, FRAME_CALL,
                       step == STEP_CALL ? thread->last_end : CW_NO_ADDRESS);
        return;
    }
    while (stack_top(thread)->head.kind == FRAME_EXCEPTION)
        stack_pop_to(stacks, thread, thread->frames.count - 1);
    if (stack_top(thread)->head.routine != target->routine &&
        !unwind_to(stacks, thread, target, 1, thread->frames.count))
        restart_stack(stacks, thread, target);
}

/* Pops the innermost exception, or all if it was taken before the fragment began. Returns the
 * address at which it was due to return. */
static uint64_t leave_exception(struct call_stacks *stacks, struct thread_stack *thread)
{
    size_t index = thread->frames.count - 1;
    while (index > 0 && thread->frames.items[index].head.kind != FRAME_EXCEPTION)
        index--;
    uint64_t return_address = thread->frames.items[index].return_address;
    stack_pop_to(stacks, thread, MAX(index, 1));
    return return_address;
}

static void return_from_exception(struct call_stacks *stacks, struct thread_stack *thread,
                                  uint64_t address)
{
    uint64_t due = leave_exception(stacks, thread);
    if (address == due)
        return;
    /* A return to somewhere else delivers a signal; on a microcontroller it switches tasks. */
    const cw_source *source = cw_capture_source(stacks->table->capture, thread->source);
    if (due != CW_NO_ADDRESS && !thread->is_paused &&
        (source->core == CW_CORE_M || source->core == CW_CORE_R))
        stack_abandon_to(stacks, thread, 1);
    else
        resume(stacks, thread, address, STEP_ONWARD);
}

void stack_leave_handler(struct call_stacks *stacks, struct thread_stack *thread)
{
    leave_exception(stacks, thread);
    thread->step = STEP_ONWARD;
    thread->is_paused = true;
}

static void enter_handler(struct call_stacks *stacks, struct thread_stack *thread, uint64_t address)
{
    uint64_t return_address = stack_top(thread)->return_address;
    if (address == return_address)
        return_to(stacks, thread, address); /* the handler was not traced */
    else
        stack_push(stacks, thread, stack_target(stacks, thread, thread->last_end, address), true,
                   FRAME_TAIL, return_address);
}

bool stack_resumes_elsewhere(struct call_stacks *stacks, const struct thread_stack *thread,
                             uint64_t address)
{
    const struct stack_frame *top = stack_top(thread);
    if (top->head.kind != FRAME_EXCEPTION || top->return_address == CW_NO_ADDRESS ||
        address == CW_NO_ADDRESS)
        return false;
    /* The kernel may restart or emulate one instruction, or return from a signal handler. */
    for (const struct stack_frame *frame = top; frame > thread->frames.items; frame--)
        if (frame->head.kind == FRAME_EXCEPTION && address - frame->return_address + 4 <= 8)
            return false;
    return stack_target(stacks, thread, thread->last_end, address)->role != ROLE_START;
}

void stack_arrive(struct call_stacks *stacks, struct thread_stack *thread, uint64_t address)
{
    enum step step = thread->step;
    bool may_be_anywhere = thread->is_paused || step >= STEP_EXCEPTION;
    struct branch_target *target =
        may_be_anywhere ? stack_target(stacks, thread, thread->last_end, address) : NULL;
    if (target && target->role == ROLE_START && address != stack_top(thread)->return_address)
        restart_stack(stacks, thread, target); /* an exec or a reset */
    else if (step == STEP_EXCEPTION_RETURN)
        return_from_exception(stacks, thread, address);
    else if (thread->is_paused)
        resume(stacks, thread, address, step);
    else if (step == STEP_CALL)
        call(stacks, thread, address);
    else if (step == STEP_RETURN)
        take_return(stacks, thread, address);
    else if (step == STEP_EXCEPTION)
        enter_handler(stacks, thread, address);
    else if (step == STEP_INDIRECT && !frame_holds(stack_top(thread), address))
        jump(stacks, thread, address, true);
    while (!frame_holds(stack_top(thread), address))
        jump(stacks, thread, address, false);
    thread->step = STEP_ONWARD;
    thread->is_paused = false;
}

void stack_take_exception(struct call_stacks *stacks, struct thread_stack *thread, uint32_t routine,
                          const cw_exception *exception)
{
    uint64_t return_address = exception->return_address;
    const uint8_t *code;
    bool is_in_code = return_address != CW_NO_ADDRESS &&
                      cw_capture_code(stacks->table->capture, thread->view, return_address, &code);
    bool is_in_sequence = thread->step == STEP_ONWARD && !thread->is_paused &&
                          thread->frames.count > 1 && return_address == thread->last_end;
    if (exception->flags & CW_EXCEPTION_TAIL_CHAINED ||
        (thread->step == STEP_EXCEPTION_RETURN && !is_in_code))
        return_address = leave_exception(stacks, thread);
    else if (is_in_code && !is_in_sequence)
        stack_arrive(stacks, thread, return_address);
    else if (thread->is_paused && stack_top(thread)->head.kind == FRAME_EXCEPTION)
        leave_exception(stacks, thread); /* an earlier one, of which nothing was traced */
    stack_push_exception(stacks, thread, routine, return_address);
    thread->step = STEP_EXCEPTION;
    thread->is_paused = false;
}
