/* Pushes and pops frames in every case that the range loop does not handle itself. */
#include "analysis/stack_frame.h"
#include "base/large_table.h"
#include "image/module.h"

enum {
    FIRST_CACHE_BITS = 10,
    MOST_CACHE_BITS = 18,
    RARE_MISS_EVENTS = 1024,
    CACHE_LINE = 64,
};

bool stacks_init(struct call_stacks *stacks, struct function_table *table, cw_profile_detail detail)
{
    stacks->table = table;
    static const enum stack_output outputs[CW_PROFILE_TIMELINE + 1] = {
        [CW_PROFILE_LINE_TOTALS] = OUTPUT_SITES, [CW_PROFILE_TREES] = OUTPUT_TREES,
        [CW_PROFILE_NAMED_TREES] = OUTPUT_TREES, [CW_PROFILE_ACTIVITY] = OUTPUT_TREES,
        [CW_PROFILE_TIMELINE] = OUTPUT_LOG,
    };
    stacks->output = outputs[detail];
    uint32_t beyond = function_table_label(table, "beyond limit");
    /* Site 0 and cost 0 receive the costs that belong to no function. */
    return forest_init(&stacks->open, beyond) && forest_init(&stacks->kept, beyond) &&
           ARRAY_PUSH(stacks->call_counts, 0) &&
           ARRAY_PUSH(stacks->sites, (struct call_site){.caller = UINT32_MAX, .callee = NO_CALLEE});
}

/* Replaces a cache with an empty one. If memory runs out, the old one is returned. */
static void *resize_cache(void *entries, struct cache_size *size, unsigned bits)
{
    _Static_assert(sizeof(struct cached_call) == CACHE_LINE &&
                       sizeof(struct branch_target) == CACHE_LINE,
                   "an entry is one line");
    size_t bytes = (size_t)CACHE_LINE << bits;
    void *resized = large_table_new(bytes);
    size->misses = 0;
    if (!resized)
        return entries;
    large_table_free(entries);
    size->bits = bits;
    return resized;
}

/* Rare misses cost little, and would let a long trace grow the cache to its limit. */
static void *count_miss(const struct call_stacks *stacks, void *entries, struct cache_size *size)
{
    if (!(++size->misses >> size->bits))
        return entries;
    bool grows = size->bits < MOST_CACHE_BITS &&
                 stacks->events - size->since < size->misses * RARE_MISS_EVENTS;
    size->since = stacks->events;
    size->misses = 0;
    return grows ? resize_cache(entries, size, size->bits + 2) : entries;
}

bool stacks_begin_capture(struct call_stacks *stacks)
{
    stacks->calls = resize_cache(NULL, &stacks->call_cache, FIRST_CACHE_BITS);
    stacks->targets = resize_cache(NULL, &stacks->target_cache, FIRST_CACHE_BITS);
    return stacks->calls && stacks->targets && ARRAY_PUSH(stacks->costs, (struct function_cost){0});
}

static void free_capture_state(struct call_stacks *stacks)
{
    TABLE_FREE(stacks->costs);
    inlined_end_capture(&stacks->inlined);
    large_table_free(stacks->calls);
    large_table_free(stacks->targets);
    stacks->calls = NULL;
    stacks->targets = NULL;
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
    free_capture_state(stacks);
}

void stacks_free(struct call_stacks *stacks)
{
    free_capture_state(stacks);
    TABLE_FREE(stacks->sites);
    inlined_free(&stacks->inlined);
    TABLE_FREE(stacks->results);
    forest_free(&stacks->open);
    forest_free(&stacks->kept);
    TABLE_FREE(stacks->call_counts);
}

static uint32_t find_cost(struct call_stacks *stacks, const struct thread_stack *thread,
                          uint32_t routine)
{
    struct function_cost *cost = TABLE_GET(stacks->costs, thread->number, routine,
                                           (struct function_cost){.routine = routine});
    stacks->table->failed |= !cost;
    return cost ? cost - stacks->costs.items : 0;
}

static struct branch_target *target_slot(const struct call_stacks *stacks,
                                         const struct thread_stack *thread, uint64_t address)
{
    uint32_t hash = ((uint32_t)address + (thread->number << 20)) * 0x9e3779b1;
    return &stacks->targets[hash >> (32 - stacks->target_cache.bits)];
}

NEVER_INLINE static struct branch_target *
locate_target(struct call_stacks *stacks, const struct thread_stack *thread, uint64_t address)
{
    stacks->targets = count_miss(stacks, stacks->targets, &stacks->target_cache);
    struct branch_target *target = target_slot(stacks, thread, address);
    *target =
        (struct branch_target){.address = address, .thread = thread->number, .view = thread->view};
    struct function_table *table = stacks->table;
    cw_location place = cw_capture_locate(table->capture, thread->view, address);
    uint32_t module = function_table_module(table, place.module);
    uint64_t end;
    target->routine = function_table_routine(table, module, place.address, &end);
    target->cost = find_cost(stacks, thread, target->routine);
    target->low = address;
    uint64_t room = MIN(MIN(place.span, end - place.address), UINT64_MAX - address);
    target->high = address + MAX(room, 1);

    const struct routine *routine = &table->routines.items[target->routine];
    if (routine->shown.function) {
        uint64_t offset = place.address - routine->shown.function->start;
        target->low -= MIN(offset, address);
        target->label = target->routine;
        target->role = routine->role;
        target->has_symbol = true;
        target->is_start = offset == 0;
    }
    if (place.module && place.module->entry && place.module->entry == place.address)
        target->role = ROLE_START;
    return target;
}

struct branch_target *stack_target(struct call_stacks *stacks, const struct thread_stack *thread,
                                   uint64_t origin, uint64_t address)
{
    struct branch_target *target = target_slot(stacks, thread, address);
    if (target->address != address || target->thread != thread->number ||
        target->view != thread->view)
        target = locate_target(stacks, thread, address);
    if (target->origin != origin)
        target->site = 0;
    target->origin = origin;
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

/* The site at the instruction that ends at `origin`, if that is the caller's. */
static uint32_t find_site(struct call_stacks *stacks, const struct thread_stack *thread,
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

static uint32_t site_of(struct call_stacks *stacks, const struct thread_stack *thread,
                        struct branch_target *target, uint32_t caller, uint32_t callee)
{
    const struct call_site *last = &stacks->sites.items[target->site];
    if (last->caller != caller || last->callee != callee)
        target->site = find_site(stacks, thread, target->origin, caller, callee);
    return target->site;
}

/* Saves a routine's total the first time that a fragment meets it, for stack_return_outward. */
static const struct function_cost *touch_cost(struct call_stacks *stacks,
                                              const struct thread_stack *thread, uint32_t number)
{
    struct function_cost *cost = &stacks->costs.items[number];
    if (cost->fragment != thread->fragment) {
        cost->fragment = thread->fragment;
        cost->total_before_fragment = cost->total;
    }
    return cost;
}

/* A stack that cannot grow is emptied. */
static void make_room(struct call_stacks *stacks, struct thread_stack *thread)
{
    if (thread->frames.count > CW_STACK_LIMIT) {
        stacks->met_stack_limit = true;
        stack_abandon_to(stacks, thread, 1);
    } else if (!ARRAY_RESERVE(thread->frames, thread->frames.count + 1)) {
        stacks->table->failed = true;
        stack_abandon_to(stacks, thread, 1);
    }
    thread->room = MIN(thread->frames.capacity, CW_STACK_LIMIT + 1);
}

/* Makes the thread's entries in the call cache unreachable. Keys are reused after 2^32 calls of
 * this, so the cache is emptied then. */
static void renew_cache_key(struct call_stacks *stacks, struct thread_stack *thread)
{
    if (!++stacks->cache_keys) {
        memset(stacks->calls, 0, sizeof *stacks->calls << stacks->call_cache.bits);
        stacks->cache_keys = 1;
    }
    thread->cache_key = pair(stacks->cache_keys, 0);
}

void stack_change_view(struct call_stacks *stacks, struct thread_stack *thread, uint32_t view)
{
    thread->view = view;
    stack_top(thread)->head.low = stack_top(thread)->head.high = 0;
    renew_cache_key(stacks, thread);
}

/* The node of a frame, or of what is inlined in it at the instruction that ends at `origin`. */
static uint32_t node_at(struct call_stacks *stacks, const struct thread_stack *thread,
                        const struct stack_frame *frame, uint64_t origin)
{
    if (!stacks->shows_inlined || !frame_holds(frame, origin - 1))
        return frame->head.record;
    return inlined_node(&stacks->inlined, stacks->table, &stacks->open, frame->head.record,
                        thread->view, origin - 1);
}

/* Only selected code gets nodes, so that the rest cannot fill the tree. */
void stack_add_pending_nodes(struct call_stacks *stacks, struct thread_stack *thread)
{
    struct stack_frame *frames = thread->frames.items;
    size_t first = thread->frames.count;
    while (first > 1 && frames[first - 1].head.record == PENDING_NODE)
        first--;
    for (size_t i = first; i < thread->frames.count; i++)
        frames[i].head.record =
            i == 1 ? forest_add_root(&stacks->open, frames[i].head.label)
                   : forest_child(&stacks->open,
                                  node_at(stacks, thread, &frames[i - 1], frames[i].origin),
                                  frames[i].head.label, i <= CW_TREE_DEPTH_LIMIT);
}

static void frame_begin(struct stack_frame *frame, const struct branch_target *target,
                        enum frame_kind kind, uint64_t return_address)
{
    frame->head = (struct frame_head){
        .low = target->low,
        .high = target->high,
        .routine = target->routine,
        .label = target->routine,
        .cost = target->cost,
        .kind = kind,
        .role = target->role,
        .is_start = target->is_start,
    };
    frame->return_address = return_address;
    frame->origin = target->origin;
}

/* Functions with one symbol share a count, since --within names a call by symbol and number. */
static uint32_t find_call_count(struct call_stacks *stacks, uint32_t label)
{
    struct routine *routine = &stacks->table->routines.items[label];
    if (!routine->call_count) {
        const cw_function *function = routine->shown.function;
        const char *key = function ? function_table_text(stacks->table, "%s", function->symbol)
                                   : routine->shown.name;
        const uint64_t *count = TABLE_GET(stacks->call_counts, (uintptr_t)key, 0, 0);
        stacks->table->failed |= !count;
        routine->call_count = count ? count - stacks->call_counts.items : 0;
    }
    return routine->call_count;
}

static void cache_call(struct call_stacks *stacks, const struct thread_stack *thread,
                       const struct stack_frame *frame, uint64_t address)
{
    uint64_t key = call_key(thread, frame - 1, frame->origin, stacks->output, thread->is_selected);
    struct cached_call *slot = call_slot(stacks, key, address);
    if (slot->key == key && slot->address == address)
        return;
    /* A larger cache helps only if this displaces an entry that is still in use. */
    if (slot->key >> 32 == key >> 32)
        stacks->calls = count_miss(stacks, stacks->calls, &stacks->call_cache);
    slot = call_slot(stacks, key, address);
    *slot = (struct cached_call){frame->head, address, key};
    slot->head.kind = FRAME_CALL;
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
        renew_cache_key(stacks, thread);
    }
    struct stack_frame *frame = &thread->frames.items[thread->frames.count++];
    if (is_first && kind != FRAME_EXCEPTION)
        frame_begin(frame, target, FRAME_CALL, CW_NO_ADDRESS);
    else
        frame_begin(frame, target, kind, return_address);
    if (is_entry)
        frame->head.label = target->label ?: find_label(stacks, target);
    if (target->role == ROLE_SETJMP && kind == FRAME_CALL && return_address != CW_NO_ADDRESS)
        frame[-1].head.landing = return_address;

    if (stacks->output == OUTPUT_TREES) {
        frame->head.record = PENDING_NODE;
        if (thread->is_selected)
            stack_add_pending_nodes(stacks, thread);
    } else if (stacks->output == OUTPUT_SITES && !is_first) {
        frame->head.record =
            site_of(stacks, thread, target, frame[-1].head.routine, frame->head.routine);
    } else if (stacks->output == OUTPUT_LOG) {
        frame->head.record = find_call_count(stacks, frame->head.label);
        log_entry(stacks, thread, frame, thread->counted, is_entry,
                  (thread->is_selected ? LOGGED_SELECTED : 0) |
                      (kind == FRAME_EXCEPTION ? LOGGED_EXCEPTION : 0));
    }
    touch_cost(stacks, thread, target->cost);
    frame_open(stacks, thread, frame, thread->counted, is_entry && thread->is_selected,
               stacks->output);

    bool is_plain = target->is_start || !target->has_symbol;
    /* With inlined functions a call's node depends on its instruction, which the key lacks. */
    if (is_entry && is_plain && !stacks->shows_inlined && !is_first && kind != FRAME_EXCEPTION &&
        target->role != ROLE_SETJMP)
        cache_call(stacks, thread, frame, target->address);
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
    result->shown.total = cost_plus(result->shown.total, cost_minus(thread->counted, frame->entry));
    if (stacks->output == OUTPUT_TREES && frame->head.record != PENDING_NODE)
        forest_move(&stacks->open, frame->head.record, &stacks->kept, result->root);
}

void stack_pop_to(struct call_stacks *stacks, struct thread_stack *thread, size_t count)
{
    while (thread->frames.count > count) {
        const struct stack_frame *frame = &thread->frames.items[--thread->frames.count];
        frame_close(stacks, thread, frame, thread->counted, stacks->output);
        if (thread->frames.count == 1)
            end_fragment(stacks, thread, frame);
    }
}

void stack_abandon_to(struct call_stacks *stacks, struct thread_stack *thread, size_t count)
{
    thread->is_abandoning = true;
    stack_pop_to(stacks, thread, count);
    thread->is_abandoning = false;
}

void stack_abandon(struct call_stacks *stacks, struct thread_stack *thread)
{
    size_t index = MAX(thread->frames.count, 1) - 1;
    while (index &&
           (thread->step == STEP_RETURN ? thread->frames.items[index].head.kind >= FRAME_TAIL
                                        : thread->frames.items[index].head.kind != FRAME_EXCEPTION))
        index--;
    if (index && (thread->step == STEP_RETURN || thread->step == STEP_EXCEPTION_RETURN))
        stack_pop_to(stacks, thread, index);
    stack_abandon_to(stacks, thread, 1);
}

void stack_lose(struct call_stacks *stacks, struct thread_stack *thread)
{
    stacks->results.items[thread->result].shown.gaps += thread->frames.count > 1;
    stack_abandon(stacks, thread);
    thread->step = STEP_ONWARD;
}

void stack_return_outward(struct call_stacks *stacks, struct thread_stack *thread,
                          struct branch_target *target)
{
    /* Each caller makes the tree deeper. */
    if (stacks->output == OUTPUT_TREES && thread->callers_found++ == CW_TREE_DEPTH_LIMIT) {
        stacks->open.met_limit = true;
        stack_abandon_to(stacks, thread, 1);
        stack_push(stacks, thread, target, false, FRAME_CALL, CW_NO_ADDRESS);
        return;
    }
    struct stack_frame *caller = &thread->frames.items[1], *callee = caller + 1;
    *callee = *caller;
    thread->frames.count = 3;
    frame_begin(caller, target, FRAME_CALL, CW_NO_ADDRESS);
    caller->total_before = touch_cost(stacks, thread, target->cost)->total_before_fragment;
    if (stacks->output == OUTPUT_TREES && callee->head.record == PENDING_NODE) {
        caller->head.record = PENDING_NODE;
    } else if (stacks->output == OUTPUT_TREES) {
        caller->head.record = forest_add_root(&stacks->open, caller->head.label);
        forest_attach(&stacks->open, node_at(stacks, thread, caller, target->address),
                      callee->head.record);
    } else if (stacks->output == OUTPUT_SITES) {
        callee->head.record =
            find_site(stacks, thread, target->address, caller->head.routine, callee->head.routine);
        callee->caller_before = caller->total_before;
    }
    stack_pop_to(stacks, thread, 2);
    if (stacks->output == OUTPUT_LOG) {
        bool holds_selected = thread->counted.instructions > caller->entry.instructions;
        log_entry(stacks, thread, caller, thread->counted, false,
                  LOGGED_CALLER | (holds_selected ? LOGGED_SELECTED : 0));
    }
}

void stack_add_cycles(struct call_stacks *stacks, struct thread_stack *thread, uint32_t cycles)
{
    thread->counted = cost_plus_vector(thread->counted, (cost_vector){0, cycles});
    if (stacks->output == OUTPUT_TREES && stack_top(thread)->head.record == PENDING_NODE)
        stack_add_pending_nodes(stacks, thread);
    if (stacks->shows_inlined) {
        uint32_t node = node_at(stacks, thread, stack_top(thread), thread->last_end);
        if (node != stack_top(thread)->head.record)
            stacks->open.nodes.items[node].total.cycles += cycles;
    }
    if (stacks->output != OUTPUT_SITES)
        return;
    struct branch_target *place =
        stack_target(stacks, thread, thread->last_end, thread->last_end - 1);
    uint32_t site = site_of(stacks, thread, place, stack_top(thread)->head.routine, NO_CALLEE);
    stacks->sites.items[site].cost.cycles += cycles;
}
