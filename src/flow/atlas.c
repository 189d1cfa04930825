#include "flow/atlas.h"

#include <stdlib.h>

#include "flow/shortcut.h"

enum {
    BLOCK_LIMIT = 1 << 20,
    TALLY_LIMIT = 1 << 18,
    /* A byte holds fewer than 32 atoms, so no 32-bit count can wrap within this many. */
    COUNTABLE_BYTES = 1 << 27,
};

struct atlas *atlas_new(struct code_provider provider, cw_decode_mode mode)
{
    struct atlas *atlas = calloc(1, sizeof *atlas);
    if (atlas) {
        atlas->provider = provider;
        atlas->counts_branches = mode == CW_DECODE_COUNTS_AND_BRANCHES;
        atlas->counts = mode == CW_DECODE_COUNTS || atlas->counts_branches;
    }
    return atlas;
}

static void forget_loose_counts(struct atlas *atlas)
{
    atlas->loose.count = 0;
    map_free(&atlas->loose_index);
    atlas->released.graph = atlas->released.item = 0;
    atlas->unreleased_bytes = 0;
}

void atlas_forget(struct atlas *atlas)
{
    for (size_t i = 0; i < atlas->graphs.count; i++)
        graph_clear(atlas->graphs.items[i]);
    forget_loose_counts(atlas);
}

void atlas_forget_spaces(struct atlas *atlas)
{
    for (size_t i = 0; i < atlas->graphs.count; i++)
        graph_forget_targets(atlas->graphs.items[i]);
}

void atlas_free(struct atlas *atlas)
{
    if (!atlas)
        return;
    for (size_t i = 0; i < atlas->graphs.count; i++)
        graph_free(atlas->graphs.items[i]);
    free(atlas->graphs.items);
    free(atlas->loose.items);
    map_free(&atlas->loose_index);
    free(atlas);
}

static bool same_dialect(const struct dialect *a, const struct dialect *b)
{
    return a->atoms == b->atoms && !memcmp(&a->waypoints, &b->waypoints, sizeof a->waypoints) &&
           a->implies_exception_return == b->implies_exception_return &&
           a->has_return_stack == b->has_return_stack && a->calls_may_return == b->calls_may_return;
}

struct graph *atlas_graph(struct atlas *atlas, const struct dialect *dialect)
{
    for (size_t i = 0; i < atlas->graphs.count; i++)
        if (same_dialect(&atlas->graphs.items[i]->dialect, dialect))
            return atlas->graphs.items[i];

    struct graph *graph = graph_new(dialect);
    if (graph && ARRAY_PUSH(atlas->graphs, graph))
        return graph;
    graph_free(graph);
    atlas->failed = true;
    return NULL;
}

static cw_event count_event(cw_event_type type, uint32_t view, uint64_t count)
{
    return (cw_event){.type = type, .source = CW_NO_SOURCE, .view = view, .count = count};
}

static bool counts_the_same(const cw_event *a, const cw_event *b)
{
    return a->type == b->type && a->view == b->view &&
           !memcmp(&a->range, &b->range, sizeof a->range);
}

/* The key only finds a likely match; an event that differs from it is simply added anew. */
static void count_loosely(struct atlas *atlas, const cw_event *event, uint64_t first,
                          uint64_t second)
{
    uint64_t *number = map_get(&atlas->loose_index, first, second ^ (uint64_t)event->view << 32);
    if (number && *number && counts_the_same(&atlas->loose.items[*number - 1], event))
        atlas->loose.items[*number - 1].count++;
    else if (number && ARRAY_PUSH(atlas->loose, *event))
        *number = atlas->loose.count;
    else
        atlas->failed = true;
}

void atlas_count_range(struct atlas *atlas, uint32_t view, const cw_range *range)
{
    cw_event event = count_event(CW_EVENT_RANGE_COUNT, view, 1);
    event.range = *range;
    count_loosely(atlas, &event, range->start, range->instructions * 4 + range->flags);
}

void atlas_count_branch(struct atlas *atlas, uint32_t view, const cw_branch *branch)
{
    cw_event event = count_event(CW_EVENT_BRANCH_COUNT, view, 1);
    event.branch.from = branch->from;
    event.branch.to = branch->to;
    event.branch.to_view = branch->to_view;
    count_loosely(atlas, &event, ~branch->from, branch->to);
}

void atlas_expect(struct atlas *atlas, size_t bytes)
{
    atlas->trace_bytes += bytes;
    atlas->unreleased_bytes += atlas->counts ? bytes : 0;
    for (size_t i = 0; i < atlas->graphs.count; i++)
        shortcuts_allow(atlas->graphs.items[i], atlas->trace_bytes, atlas->counts);
}

bool atlas_is_due(const struct atlas *atlas)
{
    for (size_t i = 0; i < atlas->graphs.count; i++) {
        const struct graph *graph = atlas->graphs.items[i];
        if (graph->origins.count > BLOCK_LIMIT || graph->branch_counts.entries.count > TALLY_LIMIT)
            return true;
    }
    return atlas->loose.count > TALLY_LIMIT || atlas->unreleased_bytes > COUNTABLE_BYTES;
}

static void release_edge(struct graph *graph, size_t index, struct sink *sink)
{
    struct edge *edge = &graph->blocks[index / 2].edges[index % 2];
    if (index < 2 || !edge->count)
        return;
    cw_event *event = sink_slot(sink);
    *event = count_event(CW_EVENT_RANGE_COUNT, graph->origins.items[index / 2].view, edge->count);
    event->range = edge->range;
    edge->count = 0;
}

static void release_branch(const struct graph *graph, size_t index, struct sink *sink)
{
    const struct map_entry *entry = &graph->branch_counts.entries.items[index];
    uint64_t from = entry->key[0], to = entry->key[1];
    if (!entry->value)
        return;
    cw_event *event = sink_slot(sink);
    *event = count_event(CW_EVENT_BRANCH_COUNT, graph->origins.items[from].view, entry->value);
    event->branch.from = range_last_address(&graph->blocks[from].edges[0].range);
    event->branch.to = graph->blocks[to].edges[0].range.start;
    event->branch.to_view = graph->origins.items[to].view;
}

static bool release_graph(struct graph *graph, bool counts, size_t *item, struct sink *sink)
{
    shortcuts_settle(graph);
    if (*item == 0)
        phrasebook_settle(graph);
    size_t edges = counts ? graph->origins.count * 2 : 0;
    for (; *item < edges + graph->branch_counts.entries.count; ++*item) {
        if (sink_full(sink))
            return false;
        if (*item < edges)
            release_edge(graph, *item, sink);
        else
            release_branch(graph, *item - edges, sink);
    }
    map_free(&graph->branch_counts);
    if (graph->origins.count > BLOCK_LIMIT)
        graph_clear(graph);
    *item = 0;
    return true;
}

bool atlas_release(struct atlas *atlas, struct sink *sink)
{
    size_t *item = &atlas->released.item;
    for (; atlas->released.graph < atlas->graphs.count; atlas->released.graph++)
        if (!release_graph(atlas->graphs.items[atlas->released.graph], atlas->counts, item, sink))
            return false;
    for (; *item < atlas->loose.count; ++*item) {
        if (sink_full(sink))
            return false;
        *sink_slot(sink) = atlas->loose.items[*item];
    }
    forget_loose_counts(atlas);
    return true;
}

bool atlas_failed(const struct atlas *atlas)
{
    for (size_t i = 0; i < atlas->graphs.count; i++)
        if (atlas->graphs.items[i]->failed)
            return true;
    return atlas->failed;
}
