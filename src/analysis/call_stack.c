/* Pushes and pops frames, and charges their costs to routines, sites, trees and the timeline. */
#include "analysis/stack_frame.h"
#include "image/module.h"

enum {
    FIRST_TARGET_BITS = 12,
    MOST_TARGET_BITS = 18,
};

bool stacks_init(struct call_stacks *stacks, struct function_table *table, cw_profile_detail detail)
{
    stacks->table = table;
    static const enum stack_output outputs[CW_PROFILE_TIMELINE + 1] = {
        [CW_PROFILE_LINE_TOTALS] = OUTPUT_SITES, [CW_PROFILE_TREES] = OUTPUT_TREES,
        [CW_PROFILE_NAMED_TREES] = OUTPUT_TREES, [CW_PROFILE_ACTIVITY] = OUTPUT_TREES,
        [CW_PROFILE_TIMELINE] = OUTPUT_TIMELINE,
    };
    stacks->output = outputs[detail];
    uint32_t beyond = function_table_label(table, "beyond limit");
    /* Site 0, like cost 0, takes what belongs nowhere. */
    return forest_init(&stacks->open, beyond) && forest_init(&stacks->kept, beyond) &&
           ARRAY_PUSH(stacks->sites, (struct call_site){.caller = UINT32_MAX, .callee = NO_CALLEE});
}

/* Begins the cache again, empty. If memory runs out it stays as it is. */
static bool size_targets(struct call_stacks *stacks, unsigned bits)
{
    struct branch_target *targets = calloc((size_t)1 << bits, sizeof *targets);
    if (targets) {
        free(stacks->targets);
        stacks->targets = targets;
        stacks->target_bits = bits;
    }
    stacks->target_misses = 0;
    return targets;
}

bool stacks_begin_capture(struct call_stacks *stacks)
{
    return size_targets(stacks, FIRST_TARGET_BITS) &&
           ARRAY_PUSH(stacks->costs, (struct function_cost){0});
}

void stacks_end_capture(struct call_stacks *stacks)
{
    for (size_t i = 1; i < stacks->costs.count; i++) {
        const struct function_cost *cost = &stacks->costs.items[i];
        struct routine *routine = &stacks->table->routines.items[cost->routine];
        routine->self = cost_plus(routine->self, cost->self);
        routine->total = cost_plus(routine->total, cost->total);
        routine->calls += cost->calls;
    }
    TABLE_FREE(stacks->costs);
    free(stacks->targets);
    stacks->targets = NULL;
}

void stacks_free(struct call_stacks *stacks)
{
    free(stacks->targets);
    TABLE_FREE(stacks->costs);
    TABLE_FREE(stacks->sites);
    TABLE_FREE(stacks->results);
    forest_free(&stacks->open);
    forest_free(&stacks->kept);
    timeline_free(&stacks->timeline);
}

static uint32_t find_cost(struct call_stacks *stacks, const struct thread_stack *thread,
                          uint32_t routine)
{
    struct function_cost *cost = TABLE_GET(stacks->costs, thread->number, routine,
                                           (struct function_cost){.routine = routine});
    stacks->table->failed |= !cost;
    return cost ? cost - stacks->costs.items : 0;
}

struct branch_target *stack_find_target(struct call_stacks *stacks,
                                        const struct thread_stack *thread, uint64_t origin,
                                        uint64_t address)
{
    if (++stacks->target_misses >> stacks->target_bits && stacks->target_bits < MOST_TARGET_BITS)
        size_targets(stacks, stacks->target_bits + 2);
    struct branch_target *target = target_place(stacks, thread, origin, address);
    *target =
        (struct branch_target){origin, address, .thread = thread->number, .view = thread->view};
    struct function_table *table = stacks->table;
    cw_location place = cw_capture_locate(table->capture, thread->view, target->address);
    uint32_t module = function_table_module(table, place.module);
    uint64_t end;
    target->routine = function_table_routine(table, module, place.address, &end);
    target->cost = find_cost(stacks, thread, target->routine);
    target->low = target->address;
    uint64_t room = MIN(MIN(place.span, end - place.address), UINT64_MAX - target->address);
    target->high = target->address + MAX(room, 1);

    const struct routine *routine = &table->routines.items[target->routine];
    if (routine->shown.function) {
        uint64_t offset = place.address - routine->shown.function->start;
        target->low -= MIN(offset, target->address);
        target->label = target->routine;
        target->role = routine->role;
        target->has_symbol = true;
        target->is_start = offset == 0;
    }
    if (place.module && place.module->entry && place.module->entry == place.address)
        target->role = ROLE_START;
    return target;
}

static uint32_t find_label(struct call_stacks *stacks, struct branch_target *target)
{
    struct function_table *table = stacks->table;
    cw_location place = cw_capture_locate(table->capture, target->view, target->address);
    target->label =
        function_table_entry(table, function_table_module(table, place.module), place.address);
    return target->label;
}

uint32_t stack_find_site(struct call_stacks *stacks, const struct thread_stack *thread,
                         uint64_t origin, uint32_t caller, uint32_t callee)
{
    struct function_table *table = stacks->table;
    cw_location place = cw_capture_locate(table->capture, thread->view, origin - 1);
    uint64_t end;
    uint32_t module = function_table_module(table, place.module);
    if (function_table_routine(table, module, place.address, &end) != caller)
        place.address = CW_NO_ADDRESS;
    struct call_site *site =
        TABLE_GET(stacks->sites, place.address, pair(caller, callee),
                  (struct call_site){place.address, caller, callee, .calls = 0});
    table->failed |= !site;
    return site ? site - stacks->sites.items : 0;
}

/* A stack that cannot grow is emptied. */
static void make_room(struct call_stacks *stacks, struct thread_stack *thread)
{
    if (thread->frames.count > CW_STACK_LIMIT) {
        stacks->met_stack_limit = true;
        stack_pop_to(stacks, thread, 1);
    } else if (!ARRAY_RESERVE(thread->frames, thread->frames.count + 1)) {
        stacks->table->failed = true;
        stack_pop_to(stacks, thread, 1);
    }
    thread->room = MIN(thread->frames.capacity, CW_STACK_LIMIT + 1);
}

void stack_push(struct call_stacks *stacks, struct thread_stack *thread,
                struct branch_target *target, bool is_entry, enum frame_kind kind,
                uint64_t return_address)
{
    if (thread->frames.count >= thread->room)
        make_room(stacks, thread);
    bool is_first = thread->frames.count == 1;
    if (is_first) {
        thread->fragment = ++stacks->fragments;
        thread->callers_found = 0;
    }
    struct stack_frame *frame = &thread->frames.items[thread->frames.count++];
    if (is_first && kind != FRAME_EXCEPTION)
        frame_begin(frame, target, FRAME_CALL, CW_NO_ADDRESS);
    else
        frame_begin(frame, target, kind, return_address);
    frame->label = is_entry ? target->label ?: find_label(stacks, target) : target->routine;
    if (target->role == ROLE_SETJMP && kind == FRAME_CALL && return_address != CW_NO_ADDRESS)
        frame[-1].landing = return_address;

    frame_open(stacks, thread, frame, target, is_entry, is_first ? OUTPUT_TOTALS : stacks->output);
    if (is_first && stacks->output == OUTPUT_TREES) {
        frame->node = forest_add_root(&stacks->open, frame->label);
        stacks->open.nodes.items[frame->node].calls += is_entry;
    }
    if (is_first)
        frame->site = 0;
}

void stack_push_exception(struct call_stacks *stacks, struct thread_stack *thread, uint32_t routine,
                          uint64_t return_address)
{
    struct branch_target target = {
        .origin = thread->last_end,
        .routine = routine,
        .label = routine,
        .cost = find_cost(stacks, thread, routine),
        .is_start = true,
    };
    stack_push(stacks, thread, &target, true, FRAME_EXCEPTION, return_address);
}

static void end_fragment(struct call_stacks *stacks, const struct thread_stack *thread,
                         const struct stack_frame *frame)
{
    struct thread_result *result = &stacks->results.items[thread->result];
    result->shown.total = cost_plus(result->shown.total, cost_minus(thread->clock, frame->entry));
    if (stacks->output == OUTPUT_TREES)
        forest_move(&stacks->open, frame->node, &stacks->kept, result->root);
}

void stack_pop_to(struct call_stacks *stacks, struct thread_stack *thread, size_t count)
{
    while (thread->frames.count > count) {
        const struct stack_frame *frame = &thread->frames.items[--thread->frames.count];
        frame_close(stacks, thread, frame, stacks->output);
        if (thread->frames.count == 1)
            end_fragment(stacks, thread, frame);
    }
}

void stack_return_outward(struct call_stacks *stacks, struct thread_stack *thread,
                          struct branch_target *target)
{
    /* Each caller makes the tree deeper. */
    if (stacks->output == OUTPUT_TREES && thread->callers_found++ == CW_TREE_DEPTH_LIMIT) {
        stacks->open.met_limit = true;
        stack_pop_to(stacks, thread, 1);
        stack_push(stacks, thread, target, false, FRAME_CALL, CW_NO_ADDRESS);
        return;
    }
    struct stack_frame *caller = &thread->frames.items[1], *callee = caller + 1;
    *callee = *caller;
    thread->frames.count = 3;
    frame_begin(caller, target, FRAME_CALL, CW_NO_ADDRESS);
    caller->label = caller->routine;
    caller->total_before = touch_cost(stacks, thread, target->cost)->total_before_fragment;
    if (stacks->output == OUTPUT_TREES) {
        caller->node = forest_add_root(&stacks->open, caller->label);
        forest_attach(&stacks->open, caller->node, callee->node);
    } else if (stacks->output == OUTPUT_SITES) {
        callee->site =
            stack_find_site(stacks, thread, target->address, caller->routine, callee->routine);
        callee->caller_before = caller->total_before;
    }
    stack_pop_to(stacks, thread, 2);
}

void stack_add_cycles(struct call_stacks *stacks, struct thread_stack *thread, uint32_t cycles)
{
    thread->clock = cost_plus_vector(thread->clock, (cost_vector){0, cycles});
    if (stacks->output != OUTPUT_SITES)
        return;
    struct branch_target *place =
        stack_target(stacks, thread, thread->last_end, thread->last_end - 1);
    uint32_t site = site_of(stacks, thread, place, stack_top(thread)->routine, NO_CALLEE);
    stacks->sites.items[site].cost.cycles += cycles;
}
