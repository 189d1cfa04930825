#include "flow/shortcut.h"

#include <sys/mman.h>

static const size_t table_size = sizeof(struct wide_shortcut) * ATOM_CODES * SHORTCUT_COLUMN;

void shortcuts_allow(struct graph *graph, uint64_t trace_bytes, bool counts)
{
    bool wide = shortcuts_are_wide(counts, graph->config.has_return_stack);
    uint32_t limit = (uint32_t)MIN(trace_bytes / (wide ? 1024 : 256), SHORTCUT_BLOCKS);
    if (limit < 256)
        return;
    if (!graph->shortcuts) {
        /* Aligned, zeroed and untouched, which malloc does not promise. */
        void *table =
            mmap(NULL, table_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (table == MAP_FAILED)
            return;
        graph->shortcuts = table;
    }
    graph->shortcut_limit = limit;
}

void shortcuts_free(struct graph *graph)
{
    if (graph->shortcuts)
        munmap(graph->shortcuts, table_size);
    graph->shortcuts = NULL;
    graph->shortcut_limit = 0;
    graph->learnt.count = 0;
}

static void credit(struct graph *graph, size_t index, uint32_t uses)
{
    uint32_t atoms = graph->config.atoms[index / SHORTCUT_COLUMN], block = index % SHORTCUT_COLUMN;
    unsigned length = graph->config.has_return_stack
                          ? ((const struct wide_shortcut *)graph->shortcuts)[index].length
                          : atom_count(atoms);
    for (unsigned i = 0; i < length; i++) {
        struct edge *edge = &graph->blocks[block].edges[bit(atoms, i)];
        edge->count += uses;
        block = edge->next;
    }
}

/* One more than the code of a pattern of atoms; 0 if it has none. */
static uint8_t code_number(const struct walker_config *config, uint32_t atoms)
{
    unsigned number = ATOM_CODES;
    while (number && config->atoms[number - 1] != atoms)
        number--;
    return (uint8_t)number;
}

static bool survey(const struct graph *graph, uint32_t atoms, bool counts,
                   struct wide_shortcut *shortcut)
{
    bool has_return_stack = graph->config.has_return_stack;
    unsigned room = has_return_stack ? SHORTCUT_BURST : SHORTCUT_RANGES;
    struct shortcut *head = &shortcut->head;
    for (; atoms > 1 && head->next <= LINK_INDEX; atoms >>= 1) {
        const struct edge *edge = &graph->blocks[head->next].edges[atoms & 1];
        bool calls = has_return_stack && atoms & 1 && waypoint_is_call(edge->range.waypoint);
        if (edge->next == LINK_NONE ||
            edge->range.instructions > (uint32_t)UINT16_MAX - head->instructions)
            return false;
        if ((calls && shortcut->calls) || (!counts && shortcut->length == room))
            break;

        if (calls) {
            shortcut->calls = true;
            shortcut->link = range_end_location(&edge->range);
        }
        if (!counts)
            shortcut->edges[shortcut->length] = (const char *)edge - (const char *)graph->blocks;
        shortcut->length++;
        head->instructions += edge->range.instructions;
        head->next = edge->next;
    }
    if (atoms == 1)
        return true;
    shortcut->rest = code_number(&graph->config, atoms);
    return shortcut->rest;
}

static void learn(struct graph *graph, uint32_t index, bool counts)
{
    bool wide = shortcuts_are_wide(counts, graph->config.has_return_stack);
    struct shortcut *shortcut = shortcut_at(graph->shortcuts, index, wide);
    if (shortcut->uses_left)
        return;
    if (!shortcut->instructions) {
        struct wide_shortcut surveyed = {.head.next = index % SHORTCUT_COLUMN};
        if (!survey(graph, graph->config.atoms[index / SHORTCUT_COLUMN], counts, &surveyed) ||
            (surveyed.rest && !wide) || (counts && !ARRAY_PUSH(graph->learnt, index)))
            return;
        memcpy(shortcut, &surveyed, wide ? sizeof surveyed : sizeof surveyed.head);
    }
    if (counts)
        credit(graph, index, SHORTCUT_CREDIT);
    shortcut->uses_left = SHORTCUT_CREDIT;
}

void shortcuts_learn(struct graph *graph, bool counts)
{
    for (uint32_t i = 0; i < MIN(graph->wanted_count, WANTED_LIMIT); i++)
        learn(graph, graph->wanted_shortcuts[i], counts);
    graph->wanted_count = 0;
}

void shortcuts_settle(struct graph *graph)
{
    bool wide = shortcuts_are_wide(true, graph->config.has_return_stack);
    for (size_t i = 0; i < graph->learnt.count; i++) {
        uint32_t index = graph->learnt.items[i];
        struct shortcut *shortcut = shortcut_at(graph->shortcuts, index, wide);
        credit(graph, index, -(uint32_t)shortcut->uses_left);
        *shortcut = (struct shortcut){0};
    }
    graph->learnt.count = 0;
}
