#include "analysis/inlined.h"

#include "flow/code_bytes.h"
#include "image/lines.h"

enum {
    DEPTH_LIMIT = 129,     /* as deep as debug information is read */
    CACHE_LIMIT = 1 << 20, /* entries of each map */
};

static uint32_t find_scope(struct inlined_code *code, struct function_table *table,
                           const cw_module *module, uint64_t address)
{
    cw_line lines[DEPTH_LIMIT];
    size_t count = module ? cw_module_lines(module, address, lines, COUNT_OF(lines)) : 0;
    uint32_t scope = 0;
    for (size_t i = MAX(count, 1) - 1; i--;) {
        uint32_t routine = function_table_inlined(table, function_table_module(table, module),
                                                  lines[i].function ?: "[inlined]");
        const struct inlined_scope *inner =
            TABLE_GET(code->scopes, scope, routine, (struct inlined_scope){scope, routine});
        table->failed |= !inner;
        scope = inner ? inner - code->scopes.items + 1 : 0;
    }
    return scope;
}

static uint32_t scope_at(struct inlined_code *code, struct function_table *table, uint32_t view,
                         uint64_t address)
{
    uint64_t *scope = map_get(&code->places, address, view);
    table->failed |= !scope;
    if (scope && !*scope) {
        cw_location place = cw_capture_locate(table->capture, view, address);
        *scope = find_scope(code, table, place.module, place.address) + 1;
    }
    return scope ? *scope - 1 : 0;
}

static uint32_t node_of(const struct inlined_code *code, struct forest *forest, uint32_t node,
                        uint32_t scope)
{
    if (!scope)
        return node;
    const struct inlined_scope *inlined = &code->scopes.items[scope - 1];
    uint32_t outer = node_of(code, forest, node, inlined->outer);
    uint32_t child = forest_child(forest, outer, inlined->routine, true);
    /* In a tree that is full, the cost stays with what holds it. */
    if (forest->nodes.items[child].routine != inlined->routine)
        return outer;
    forest->nodes.items[child].is_inlined = true;
    return child;
}

uint32_t inlined_node(struct inlined_code *code, struct function_table *table,
                      struct forest *forest, uint32_t node, uint32_t view, uint64_t address)
{
    if (code->places.entries.count >= CACHE_LIMIT)
        map_free(&code->places);
    return node_of(code, forest, node, scope_at(code, table, view, address));
}

/* Inlined code begins and ends at rows of the line table. */
static void add_pieces(struct inlined_code *code, struct function_table *table,
                       const cw_event *event)
{
    const cw_range *range = &event->range;
    cw_location place = cw_capture_locate(table->capture, event->view, range->start);
    struct code_bytes bytes = {.isa = range->isa};
    bytes.size = cw_capture_code(table->capture, event->view, range->start, &bytes.bytes);
    uint32_t done = 0;
    for (uint64_t offset = 0, end; place.module && offset < range->end - range->start;
         offset = end) {
        end = lines_row_at(place.module, place.address + offset).end - place.address;
        end = MIN(MAX(end, offset + 1), range->end - range->start);
        uint32_t count = MIN(code_count(bytes, end), range->instructions) - done;
        uint32_t scope = find_scope(code, table, place.module, place.address + offset);
        done += count;
        if (scope && count)
            table->failed |= !ARRAY_PUSH(code->pieces, (struct inlined_piece){scope, count});
    }
    table->failed |= !ARRAY_PUSH(code->pieces, (struct inlined_piece){0});
}

void inlined_add_range(struct inlined_code *code, struct function_table *table,
                       struct forest *forest, uint32_t node, const cw_event *event)
{
    if (code->ranges.entries.count >= CACHE_LIMIT)
        inlined_end_capture(code);
    uint64_t *first =
        map_get(&code->ranges, event->range.start, pair(event->view, event->range.instructions));
    table->failed |= !first;
    if (first && !*first) {
        *first = code->pieces.count + 1;
        add_pieces(code, table, event);
    }
    if (table->failed)
        return;
    for (const struct inlined_piece *piece = &code->pieces.items[*first - 1]; piece->instructions;
         piece++) {
        uint32_t inner = node_of(code, forest, node, piece->scope);
        if (inner != node)
            forest->nodes.items[inner].total.instructions += piece->instructions;
    }
}

void inlined_end_capture(struct inlined_code *code)
{
    map_free(&code->places);
    map_free(&code->ranges);
    code->pieces.count = 0;
}

void inlined_free(struct inlined_code *code)
{
    inlined_end_capture(code);
    TABLE_FREE(code->scopes);
    free(code->pieces.items);
}
