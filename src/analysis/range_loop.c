/* A range that stays within its function only adds to a counter. A call, direct tail call or
 * jump from a PLT stub that has been made before costs one look-up in the call cache, and a return
 * to the expected address costs none. Everything else goes to stack_update.c. */
#include "analysis/range_loop.h"

#include "analysis/stack_update.h"
#include "flow/code_bytes.h"

/* The parts of a thread that the loop keeps in registers. */
struct stack_cursor {
    struct stack_frame *top;
    const struct stack_frame *last; /* that there is room for */
    cw_cost counted;
};

ALWAYS_INLINE struct stack_cursor cursor_load(const struct thread_stack *thread)
{
    return (struct stack_cursor){stack_top(thread), &thread->frames.items[thread->room - 1],
                                 thread->counted};
}

ALWAYS_INLINE void cursor_store(struct stack_cursor cursor, struct thread_stack *thread)
{
    thread->frames.count = cursor.top - thread->frames.items + 1;
    thread->counted = cursor.counted;
}

ALWAYS_INLINE void add_instructions(struct thread_stack *thread, cw_cost *counted, uint64_t count,
                                    bool is_selected)
{
    if (is_selected)
        *counted = cost_plus_vector(*counted, (cost_vector){count, 0});
    else
        thread->unselected += count;
}

/* Follows a range that runs past the end of its function, and returns how many of its instructions
 * are in the last function. */
NEVER_INLINE static uint32_t cross_functions(struct call_stacks *stacks,
                                             struct thread_stack *thread, const cw_range *range)
{
    struct code_bytes code = {.isa = range->isa};
    code.size = cw_capture_code(stacks->table->capture, thread->view, range->start, &code.bytes);
    uint32_t done = 0;
    for (uint64_t at; (at = stack_top(thread)->head.high) < range->end;) {
        uint32_t before = MIN(code_count(code, at - range->start), range->instructions);
        add_instructions(thread, &thread->counted, before - done, thread->is_selected);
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
ALWAYS_INLINE uint64_t header_of(const cw_event *event)
{
    _Static_assert(offsetof(cw_event, offset) == sizeof(uint64_t), "they fill the first word");
    return load((const uint8_t *)event, sizeof(uint64_t));
}

/* NULL if the call is not in the cache. */
ALWAYS_INLINE const struct frame_head *find_cached(const struct call_stacks *stacks,
                                                   const struct thread_stack *thread,
                                                   const struct stack_frame *caller,
                                                   uint64_t origin, uint64_t address,
                                                   enum stack_output output, bool is_selected)
{
    uint64_t key = call_key(thread, caller, origin, output, is_selected);
    const struct cached_call *call = call_slot(stacks, key, address);
    if (UNLIKELY(call->key != key || call->address != address))
        return NULL;
    /* The key has only the low half of the origin. */
    if (output == OUTPUT_SITES &&
        UNLIKELY(stacks->sites.items[call->head.record].caller != caller->head.routine))
        return NULL;
    return &call->head;
}

/* Fills in the top frame's head, and opens it. */
ALWAYS_INLINE void open_cached(struct call_stacks *stacks, struct thread_stack *thread,
                               const struct stack_cursor *cursor, const struct frame_head *head,
                               enum frame_kind kind, enum stack_output output, bool is_selected)
{
    struct stack_frame *frame = cursor->top;
    frame->head = *head;
    if (kind != FRAME_CALL)
        frame->head.kind = kind;
    frame_open(stacks, thread, frame, cursor->counted, is_selected, output);
    if (output == OUTPUT_LOG)
        log_entry(stacks, thread, frame, cursor->counted, true, is_selected ? LOGGED_SELECTED : 0);
}

/* Pushes a frame from the call cache. False if it is not there. */
ALWAYS_INLINE bool try_call(struct call_stacks *stacks, struct thread_stack *thread,
                            struct stack_cursor *cursor, enum frame_kind kind, uint64_t origin,
                            uint64_t address, enum stack_output output, bool is_selected)
{
    struct stack_frame *caller = cursor->top;
    const struct frame_head *head =
        find_cached(stacks, thread, caller, origin, address, output, is_selected);
    if (UNLIKELY(!head || caller == cursor->last))
        return false;
    if (kind == FRAME_TAIL ? head->routine == caller->head.routine
                           : UNLIKELY(address == origin) && !head->is_start)
        return false;
    struct stack_frame *frame = ++cursor->top;
    frame->return_address = kind == FRAME_TAIL ? caller->return_address : origin;
    frame->origin = origin;
    open_cached(stacks, thread, cursor, head, kind, output, is_selected);
    return true;
}

/* Puts the function that a stub leads to in the stub's place. False unless that call is in the
 * cache, and the stub was called, or tail-called by a function that was. */
ALWAYS_INLINE bool try_leave_stub(struct call_stacks *stacks, struct thread_stack *thread,
                                  const struct stack_cursor *cursor, uint64_t address,
                                  enum stack_output output, bool is_selected)
{
    const struct stack_frame *stub = cursor->top, *caller = stub - 1;
    if (UNLIKELY(caller == thread->frames.items || address == stub->return_address))
        return false;
    const struct frame_head *head =
        find_cached(stacks, thread, caller, stub->origin, address, output, is_selected);
    if (UNLIKELY(!head || !head->is_start || head->routine == stub->head.routine))
        return false;
    enum frame_kind kind = stub->head.kind;
    if (kind != FRAME_CALL &&
        (caller->head.kind != FRAME_CALL || head->routine == caller->head.routine))
        return false;
    frame_close(stacks, thread, stub, cursor->counted, output);
    open_cached(stacks, thread, cursor, head, kind, output, is_selected);
    return true;
}

/* Pops a call, or a tail call and its maker. False if the return goes anywhere else. */
ALWAYS_INLINE bool try_return(struct call_stacks *stacks, struct thread_stack *thread,
                              struct stack_cursor *cursor, uint64_t address,
                              enum stack_output output)
{
    struct stack_frame *top = cursor->top;
    if (UNLIKELY(address != top->return_address))
        return false;
    if (UNLIKELY(top->head.kind != FRAME_CALL)) {
        if (top->head.kind == FRAME_EXCEPTION || top[-1].head.kind != FRAME_CALL ||
            !frame_holds(top - 2, address))
            return false;
        frame_close(stacks, thread, top--, cursor->counted, output);
    } else if (UNLIKELY(!frame_holds(top - 1, address))) {
        return false;
    }
    frame_close(stacks, thread, top, cursor->counted, output);
    cursor->top = top - 1;
    return true;
}

/* Does what stack_arrive would in the common cases. False if this is not one. */
ALWAYS_INLINE bool try_arrive(struct call_stacks *stacks, struct thread_stack *thread,
                              struct stack_cursor *cursor, enum step step, uint64_t origin,
                              uint64_t address, enum stack_output output, bool is_selected)
{
    if (step == STEP_RETURN)
        return try_return(stacks, thread, cursor, address, output);
    if (step == STEP_CALL)
        return try_call(stacks, thread, cursor, FRAME_CALL, origin, address, output, is_selected);
    if (step < STEP_CALL && frame_holds(cursor->top, address))
        return true;
    const struct frame_head *top = &cursor->top->head;
    if (step < STEP_CALL && top->role == ROLE_STUB)
        return try_leave_stub(stacks, thread, cursor, address, output, is_selected);
    return step == STEP_ONWARD && top->kind == FRAME_CALL && top->role == ROLE_ORDINARY &&
           try_call(stacks, thread, cursor, FRAME_TAIL, origin, address, output, is_selected);
}

ALWAYS_INLINE const cw_event *follow(struct call_stacks *stacks, struct range_counts *counts,
                                     struct thread_stack *thread, const cw_event *event,
                                     const cw_event *end, enum stack_output output,
                                     bool is_selected)
{
    bool needs_nodes =
        is_selected && output == OUTPUT_TREES && stack_top(thread)->head.record == PENDING_NODE;
    if (UNLIKELY(thread->is_paused || thread->frames.count == 1 || needs_nodes)) {
        stack_arrive(stacks, thread, event->range.start);
        if (needs_nodes)
            stack_add_pending_nodes(stacks, thread);
    }
    const uint64_t header = header_of(event);
    struct cached_range *const cache = counts->cache;
    const uint64_t view = pair(event->view, 0);
    struct stack_cursor cursor = cursor_load(thread);
    enum step step = thread->step;
    uint64_t last_end = thread->last_end;
    do {
        if (UNLIKELY(!try_arrive(stacks, thread, &cursor, step, last_end, event->range.start,
                                 output, is_selected))) {
            cursor_store(cursor, thread);
            thread->step = step;
            thread->last_end = last_end;
            stack_arrive(stacks, thread, event->range.start);
            cursor = cursor_load(thread);
        }
        uint64_t instructions = event->range.instructions;
        if (UNLIKELY(event->range.end > cursor.top->head.high)) {
            cursor_store(cursor, thread);
            instructions = cross_functions(stacks, thread, &event->range);
            cursor = cursor_load(thread);
        }
        for (const uint64_t low = cursor.top->head.low, high = cursor.top->head.high;;
             instructions += event->range.instructions) {
            if (output == OUTPUT_SITES && is_selected)
                range_counts_add_ordered(counts, stacks->table, cache, view, event);
            step = steps[event++->range.waypoint];
            if (step >= STEP_CALL || UNLIKELY(event == end || header_of(event) != header ||
                                              event->range.start < low || event->range.end > high))
                break;
        }
        add_instructions(thread, &cursor.counted, instructions, is_selected);
        step &= -(event[-1].range.flags & CW_RANGE_TAKEN);
        last_end = event[-1].range.end;
    } while (event < end && header_of(event) == header);
    cursor_store(cursor, thread);
    thread->step = step;
    thread->last_end = last_end;
    return event;
}

/* Takes one range at a time, so that the usual loop need not know of inlined functions. */
NEVER_INLINE static const cw_event *follow_inlined(struct call_stacks *stacks,
                                                   struct range_counts *counts,
                                                   struct thread_stack *thread,
                                                   const cw_event *event, const cw_event *end)
{
    const uint64_t header = header_of(event);
    for (; event < end && header_of(event) == header; event++) {
        follow(stacks, counts, thread, event, event + 1, OUTPUT_TREES, true);
        const struct stack_frame *top = stack_top(thread);
        if (frame_holds(top, event->range.start))
            inlined_add_range(&stacks->inlined, stacks->table, &stacks->open, top->head.record,
                              event);
    }
    return event;
}

const cw_event *follow_ranges(struct call_stacks *stacks, struct range_counts *counts,
                              struct thread_stack *thread, const cw_event *event,
                              const cw_event *end)
{
    if (!thread->is_selected)
        return follow(stacks, counts, thread, event, end, stacks->output, false);
    switch (stacks->output) {
    case OUTPUT_SITES:
        return follow(stacks, counts, thread, event, end, OUTPUT_SITES, true);
    case OUTPUT_TREES:
        if (UNLIKELY(stacks->shows_inlined))
            return follow_inlined(stacks, counts, thread, event, end);
        return follow(stacks, counts, thread, event, end, OUTPUT_TREES, true);
    case OUTPUT_LOG:
        return follow(stacks, counts, thread, event, end, OUTPUT_LOG, true);
    default:
        return follow(stacks, counts, thread, event, end, OUTPUT_TOTALS, true);
    }
}
