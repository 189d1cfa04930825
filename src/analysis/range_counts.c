/* Adds up ranges and branches by module, and charges them to routines. */
#include "analysis/range_counts.h"

#include "capture/capture.h"
#include "capture/defaults.h"
#include "flow/code_bytes.h"

enum {
    UNLOCATED_LIMIT = 1 << 18
};

static uint64_t direct_target(const struct function_table *table, const cw_event *event,
                              const cw_module *module)
{
    const cw_capture *capture = table->capture;
    uint64_t address = event->range.end - event->range.last_size;
    struct code_bytes code = {.isa = event->range.isa};
    code.size = cw_capture_code(capture, event->view, address, &code.bytes);
    /* The M profile's own branches are undefined on the others, so its table serves for all. */
    struct instruction last = code_classify(code, address, true);
    if (!waypoint_is_direct(last.waypoint))
        return CW_NO_ADDRESS;
    cw_location target = capture_locate_module(capture, event->view, last.target & ~UINT64_C(1));
    return target.module == module ? target.address : CW_NO_ADDRESS;
}

/* The part of an event's range that begins at `place` and has `size` bytes. */
static struct counted_range new_block(struct function_table *table, const cw_event *event,
                                      cw_location place, uint64_t size)
{
    struct counted_range block = {.range = event->range, .target = CW_NO_ADDRESS};
    block.module = function_table_module(table, place.module);
    block.range.flags &= ~CW_RANGE_TAKEN;
    block.range.start = place.address;
    block.range.end = place.address + size;
    if (size < event->range.end - event->range.start) {
        struct code_bytes code = {.isa = event->range.isa};
        code.size = cw_capture_code(table->capture, event->view, event->range.start, &code.bytes);
        block.range.instructions = MIN(code_count(code, size), event->range.instructions);
        block.range.last_size =
            size > 2 && code_count(code, size - 2) == code_count(code, size) ? 4 : 2;
        block.range.waypoint = CW_WAYPOINT_NONE;
        block.range.flags = 0;
    } else if (waypoint_is_direct(event->range.waypoint)) {
        block.target = direct_target(table, event, place.module);
    }
    return block;
}

/* How many bytes of a range run on in the module where it begins. */
static uint64_t size_in_module(const cw_capture *capture, const cw_event *event, cw_location place)
{
    uint64_t whole = event->range.end - event->range.start, size = place.span;
    while (size < whole) {
        cw_location next = capture_locate_module(capture, event->view, event->range.start + size);
        if (next.module != place.module || next.address != place.address + size)
            return size;
        size += MIN(next.span, whole);
    }
    return whole;
}

/* A count does not say which source ran it, so every source must trace the outcomes. */
static bool traces_all_outcomes(const cw_capture *capture)
{
    for (size_t i = 0; i < cw_capture_source_count(capture); i++) {
        cw_protocol protocol = cw_capture_source(capture, i)->protocol;
        if (capture_selects(capture, i) && protocol_has_flow(protocol) &&
            protocol != CW_PROTOCOL_ETM3)
            return false;
    }
    return true;
}

static void add_range(struct range_counts *counts, struct function_table *table, cw_event event,
                      bool has_outcomes)
{
    for (;;) {
        cw_location place = capture_locate_module(table->capture, event.view, event.range.start);
        uint64_t size = size_in_module(table->capture, &event, place);
        bool is_last = size == event.range.end - event.range.start;
        uint32_t module = function_table_module(table, place.module);
        /* The instruction count tells apart ranges that different code had at one address. */
        uint64_t shape =
            pair(module << 2 | event.range.isa, size + (event.range.instructions << 16));
        struct counted_range *block =
            TABLE_GET(counts->blocks, place.address, shape, new_block(table, &event, place, size));
        if (!block) {
            table->failed = true;
            return;
        }
        block->outcomes[is_last ? event.range.flags & CW_RANGE_TAKEN : CW_RANGE_TAKEN] +=
            event.count;
        if (has_outcomes)
            block->with_outcomes += event.count;
        if (is_last)
            return;
        event.range.start += size;
        event.range.instructions -= block->range.instructions;
    }
}

static void add_jump(struct range_counts *counts, struct function_table *table,
                     struct counted_jump jump)
{
    uint64_t *target = map_get(&counts->targets, jump.module, jump.branch.to);
    if (target && !*target)
        *target = counts->targets.entries.count;
    struct counted_jump *known =
        target
            ? TABLE_GET(counts->jumps, jump.branch.from, *target,
                        (struct counted_jump){jump.module, {jump.branch.from, jump.branch.to, 0}})
            : NULL;
    if (known)
        known->branch.count += jump.branch.count;
    table->failed |= !known;
}

/* A branch out of a module needs no record there: it is what the range's count leaves over. */
static void add_branch(struct range_counts *counts, struct function_table *table,
                       const cw_event *event)
{
    cw_location from = capture_locate_module(table->capture, event->view, event->branch.from);
    cw_location to = capture_locate_module(table->capture, event->branch.to_view, event->branch.to);
    const uint8_t *code;
    if (!cw_capture_code(table->capture, event->branch.to_view, event->branch.to, &code))
        return;
    uint64_t origin = from.module == to.module ? from.address : CW_NO_ADDRESS;
    add_jump(counts, table,
             (struct counted_jump){function_table_module(table, to.module),
                                   {origin, to.address, event->count}});
}

void range_counts_add(struct range_counts *counts, struct function_table *table,
                      const cw_event *events, size_t count)
{
    bool has_outcomes = count && traces_all_outcomes(table->capture);
    for (const cw_event *event = events; event < events + count; event++) {
        if (event->type == CW_EVENT_RANGE_COUNT && event->count)
            add_range(counts, table, *event, has_outcomes);
        else if (event->type == CW_EVENT_BRANCH_COUNT && event->count)
            add_branch(counts, table, event);
    }
}

bool range_counts_begin_ordered(struct range_counts *counts)
{
    counts->cache = calloc(CACHED_RANGES, sizeof *counts->cache);
    counts->cached_entries = calloc(CACHED_RANGES, sizeof *counts->cached_entries);
    return counts->cache && counts->cached_entries;
}

static void evict(struct range_counts *counts, struct cached_range *cached)
{
    uint32_t *entry = &counts->cached_entries[cached - counts->cache];
    for (size_t taken = 0; *entry && taken < 2; taken++)
        counts->unlocated.items[*entry - 1].outcomes[taken] += cached->outcomes[taken];
    *cached = (struct cached_range){0};
    *entry = 0;
}

static void locate_ranges(struct range_counts *counts, struct function_table *table)
{
    for (size_t i = 0; i < counts->unlocated.count; i++)
        evict(counts, cache_slot(counts->cache, &counts->unlocated.items[i].event));
    bool has_outcomes = counts->unlocated.count && traces_all_outcomes(table->capture);
    for (size_t i = 0; i < counts->unlocated.count; i++) {
        cw_event event = counts->unlocated.items[i].event;
        for (uint8_t taken = 0; taken < 2; taken++) {
            event.range.flags = (event.range.flags & ~CW_RANGE_TAKEN) | taken;
            event.count = counts->unlocated.items[i].outcomes[taken];
            if (event.count)
                add_range(counts, table, event, has_outcomes);
        }
    }
    TABLE_FREE(counts->unlocated);
}

void range_counts_cache_miss(struct range_counts *counts, struct function_table *table,
                             const cw_event *event)
{
    if (counts->unlocated.count == UNLOCATED_LIMIT)
        locate_ranges(counts, table);
    struct cached_range *cached = cache_slot(counts->cache, event);
    evict(counts, cached);
    uint64_t view_and_end = pair(event->view, event->range.end);
    const struct unlocated_range *entry = TABLE_GET(
        counts->unlocated, event->range.start, view_and_end, (struct unlocated_range){*event, {0}});
    table->failed |= !entry;
    if (!entry)
        return;
    *cached = (struct cached_range){event->range.start, view_and_end, {0}};
    counts->cached_entries[cached - counts->cache] = entry - counts->unlocated.items + 1;
}

void range_counts_end_ordered(struct range_counts *counts, struct function_table *table)
{
    locate_ranges(counts, table);
    free(counts->cache);
    free(counts->cached_entries);
    counts->cache = NULL;
    counts->cached_entries = NULL;
}

void range_counts_free(struct range_counts *counts)
{
    free(counts->cache);
    free(counts->cached_entries);
    TABLE_FREE(counts->unlocated);
    TABLE_FREE(counts->blocks);
    TABLE_FREE(counts->jumps);
    map_free(&counts->targets);
}

uint32_t block_instructions_before(const struct counted_range *block,
                                   const struct function_table *table, uint64_t address)
{
    if (address == block->range.end)
        return block->range.instructions;
    const cw_module *module = table->modules.items[block->module].module;
    struct code_bytes code = {.isa = block->range.isa};
    if (module && code.isa == CW_ISA_T32)
        code.size = cw_module_code(module, block->range.start, &code.bytes);
    return MIN(code_count(code, address - block->range.start), block->range.instructions);
}

static void add_to_routines(const struct counted_range *block, struct function_table *table)
{
    uint32_t done = 0;
    for (uint64_t at = block->range.start, end; at < block->range.end; at = end) {
        uint32_t number = function_table_routine(table, block->module, at, &end);
        struct routine *routine = &table->routines.items[number];
        uint32_t before = block_instructions_before(block, table, MIN(end, block->range.end));
        routine->self.instructions += (before - done) * block_count(block);
        done = before;

        const cw_function *function = routine->shown.function;
        if (function && function->start == at)
            routine->calls += block_count(block);
        /* A loop back to the start is no call. */
        if (function && end >= block->range.end && block->target == function->start &&
            block->range.waypoint == CW_WAYPOINT_BRANCH)
            routine->calls -= block->outcomes[CW_RANGE_TAKEN];
    }
}

void range_counts_sum_routines(const struct range_counts *counts, struct function_table *table)
{
    for (size_t i = 0; i < table->routines.count; i++)
        table->routines.items[i].calls = table->routines.items[i].self.instructions = 0;
    for (size_t i = 0; i < counts->blocks.count; i++)
        add_to_routines(&counts->blocks.items[i], table);
    /* Trace may end between such a loop's branch and its target. */
    for (size_t i = 0; i < table->routines.count; i++)
        if ((int64_t)table->routines.items[i].calls < 0)
            table->routines.items[i].calls = 0;
}
