#include "analysis/contexts.h"

#include "flow/code_bytes.h"

/* The context of a frame, which is known again by when it was entered. */
struct frame_context {
    uint64_t position, return_address;
    uint32_t context;
};

struct thread_contexts {
    ARRAY(struct frame_context) frames;
    cw_range open; /* the stretch so far, if it has instructions */
    uint32_t view, context, previous;
};

static uint32_t find_context(struct contexts *contexts, struct function_table *table,
                             uint32_t caller, cw_location place)
{
    uint32_t module = function_table_module(table, place.module);
    const struct calling_context *known = contexts->contexts.items;
    if (caller && known[caller - 1].module != module)
        caller = 0;
    for (uint32_t outer = caller; outer; outer = known[outer - 1].caller)
        if (known[outer - 1].return_address == place.address)
            return outer;
    if (contexts->contexts.count >= CONTEXT_LIMIT) {
        contexts->met_limit = true;
        caller = 0;
    }
    const struct calling_context *context =
        TABLE_GET(contexts->contexts, pair(module, caller), place.address,
                  (struct calling_context){place.address, module, caller});
    table->failed |= !context;
    return context ? context - contexts->contexts.items + 1 : 0;
}

/* A tail call leaves no frame on a real stack, which is what compilers expect to be given. */
static uint32_t context_of_frame(struct contexts *contexts, struct function_table *table,
                                 const struct stack_frame *frame, uint32_t caller, uint32_t view)
{
    if (frame->head.kind == FRAME_EXCEPTION || frame->return_address == CW_NO_ADDRESS)
        return 0;
    if (frame->head.kind != FRAME_CALL)
        return caller;
    uint64_t *number = map_get(&contexts->callees, pair(caller, view), frame->return_address);
    table->failed |= !number;
    if (number && !*number)
        *number = 1 + find_context(contexts, table, caller,
                                   cw_capture_locate(table->capture, view, frame->return_address));
    return number ? *number - 1 : 0;
}

static uint32_t context_of_stack(struct contexts *contexts, struct function_table *table,
                                 struct thread_contexts *thread, const struct thread_stack *stack)
{
    const struct stack_frame *frames = stack->frames.items;
    size_t depth = MIN(thread->frames.count, stack->frames.count);
    while (depth &&
           (thread->frames.items[depth - 1].position != frame_position(&frames[depth - 1]) ||
            thread->frames.items[depth - 1].return_address != frames[depth - 1].return_address))
        depth--;
    uint32_t context = depth ? thread->frames.items[depth - 1].context : 0;
    for (thread->frames.count = depth; depth < stack->frames.count; depth++) {
        const struct stack_frame *frame = &frames[depth];
        context = depth ? context_of_frame(contexts, table, frame, context, stack->view) : 0;
        table->failed |=
            !ARRAY_PUSH(thread->frames, (struct frame_context){frame_position(frame),
                                                               frame->return_address, context});
    }
    return context;
}

static struct context_range locate_stretch(struct function_table *table, uint32_t view,
                                           const cw_range *range)
{
    cw_location place = cw_capture_locate(table->capture, view, range->start);
    uint64_t end = place.address + (range->end - range->start);
    return (struct context_range){place.address, end - range->last_size, end,
                                  function_table_module(table, place.module), range->waypoint};
}

static bool count_stretch(struct contexts *contexts, struct function_table *table,
                          struct thread_contexts *thread)
{
    const cw_range *range = &thread->open;
    const struct context_range *stretch =
        TABLE_GET(contexts->stretches, range->start,
                  pair(thread->view, (range->end - range->start) << 4 | range->waypoint),
                  locate_stretch(table, thread->view, range));
    if (!stretch)
        return false;
    struct context_count wanted = {thread->context, stretch - contexts->stretches.items + 1,
                                   thread->previous, 0};
    if (contexts->counts.count >= CONTEXT_COUNT_LIMIT &&
        !map_find(&contexts->counts.numbers, pair(wanted.context, wanted.stretch),
                  wanted.previous)) {
        contexts->met_limit = true;
        wanted.context = 0;
    }
    struct context_count *counted =
        TABLE_GET(contexts->counts, pair(wanted.context, wanted.stretch), wanted.previous, wanted);
    if (counted)
        counted->count++;
    thread->previous = wanted.stretch;
    thread->open.instructions = 0;
    return counted;
}

/* What the thread runs next was not reached by a branch. */
static void interrupt(struct contexts *contexts, struct function_table *table,
                      struct thread_contexts *thread)
{
    thread->open.waypoint = CW_WAYPOINT_NONE;
    table->failed |= thread->open.instructions && !count_stretch(contexts, table, thread);
    thread->previous = 0;
}

static void add_range(struct contexts *contexts, struct function_table *table,
                      struct thread_contexts *thread, const struct thread_stack *stack,
                      const cw_event *event)
{
    cw_range range = event->range;
    if (thread->open.instructions &&
        (thread->open.end != range.start || thread->view != event->view))
        interrupt(contexts, table, thread);
    if (thread->open.instructions)
        range.start = thread->open.start;
    else
        thread->context = context_of_stack(contexts, table, thread, stack);
    thread->open = range;
    thread->view = event->view;
    if (range.waypoint == CW_WAYPOINT_EXCEPTION_RETURN)
        interrupt(contexts, table, thread);
    else if (range.flags & CW_RANGE_TAKEN && waypoint_is_branch(range.waypoint))
        table->failed |= !count_stretch(contexts, table, thread);
}

static bool interrupts(uint8_t type)
{
    return type == (CW_EVENT_RANGE | CW_EVENT_UNSELECTED) ||
           (type &= ~CW_EVENT_UNSELECTED) == CW_EVENT_GAP || type == CW_EVENT_EXCEPTION ||
           type == CW_EVENT_TRACE_ON || type == CW_EVENT_UNKNOWN_PATH;
}

bool contexts_add(struct contexts *contexts, struct thread_tracker *tracker,
                  struct range_counts *counts, const cw_event *events, size_t count)
{
    struct function_table *table = tracker->stacks.table;
    for (const cw_event *event = events; event < events + count; event++) {
        if (!tracker_add(tracker, counts, event, 1))
            return false;
        uint32_t number =
            event->source == CW_NO_SOURCE ? 0 : tracker->sources[event->source].last_thread;
        if (!number)
            continue;
        while (contexts->threads.count < number)
            if (!ARRAY_PUSH(contexts->threads, (struct thread_contexts){0}))
                return false;
        struct thread_contexts *thread = &contexts->threads.items[number - 1];
        if (event->type == CW_EVENT_RANGE)
            add_range(contexts, table, thread, &tracker->threads.items[number - 1], event);
        else if (interrupts(event->type))
            interrupt(contexts, table, thread);
    }
    return true;
}

static void forget_capture(struct contexts *contexts)
{
    while (contexts->threads.count)
        free(contexts->threads.items[--contexts->threads.count].frames.items);
    map_free(&contexts->callees);
    map_free(&contexts->stretches.numbers);
}

void contexts_end_capture(struct contexts *contexts, struct function_table *table)
{
    for (size_t i = 0; i < contexts->threads.count; i++)
        interrupt(contexts, table, &contexts->threads.items[i]);
    forget_capture(contexts);
}

void contexts_free(struct contexts *contexts)
{
    forget_capture(contexts);
    free(contexts->threads.items);
    TABLE_FREE(contexts->contexts);
    TABLE_FREE(contexts->stretches);
    TABLE_FREE(contexts->counts);
}
