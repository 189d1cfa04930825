#include "flow/code_cache.h"

#include <stdlib.h>

#include "flow/shortcut.h"

enum {
    BLOCK_LIMIT = 1 << 20,
    TALLY_LIMIT = 1 << 18,
    /* A byte holds fewer than 32 atoms, so no 32-bit count can wrap within this many. */
    COUNTABLE_BYTES = 1 << 27,
};

struct code_cache *code_cache_new(struct code_provider provider, cw_decode_mode mode)
{
    struct code_cache *cache = calloc(1, sizeof *cache);
    if (cache) {
        cache->provider = provider;
        cache->counts_branches = mode == CW_DECODE_COUNTS_AND_BRANCHES;
        cache->counts = mode == CW_DECODE_COUNTS || cache->counts_branches;
    }
    return cache;
}

static void forget_loose_counts(struct code_cache *cache)
{
    cache->loose.count = 0;
    map_free(&cache->loose_index);
    cache->released.graph = cache->released.item = 0;
    cache->unreleased_bytes = 0;
}

void code_cache_forget(struct code_cache *cache)
{
    for (size_t i = 0; i < cache->graphs.count; i++)
        graph_clear(cache->graphs.items[i]);
    forget_loose_counts(cache);
}

void code_cache_forget_spaces(struct code_cache *cache)
{
    for (size_t i = 0; i < cache->graphs.count; i++)
        graph_forget_targets(cache->graphs.items[i]);
}

void code_cache_free(struct code_cache *cache)
{
    if (!cache)
        return;
    for (size_t i = 0; i < cache->graphs.count; i++)
        graph_free(cache->graphs.items[i]);
    free(cache->graphs.items);
    free(cache->loose.items);
    map_free(&cache->loose_index);
    free(cache);
}

static bool same_config(const struct walker_config *a, const struct walker_config *b)
{
    return a->atoms == b->atoms && !memcmp(&a->waypoints, &b->waypoints, sizeof a->waypoints) &&
           a->implies_exception_return == b->implies_exception_return &&
           a->has_return_stack == b->has_return_stack && a->calls_may_return == b->calls_may_return;
}

struct graph *code_cache_graph(struct code_cache *cache, const struct walker_config *config)
{
    for (size_t i = 0; i < cache->graphs.count; i++)
        if (same_config(&cache->graphs.items[i]->config, config))
            return cache->graphs.items[i];

    struct graph *graph = graph_new(config);
    if (graph && ARRAY_PUSH(cache->graphs, graph))
        return graph;
    graph_free(graph);
    cache->failed = true;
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
static void count_loosely(struct code_cache *cache, const cw_event *event, uint64_t first,
                          uint64_t second)
{
    uint64_t *number = map_get(&cache->loose_index, first, second ^ (uint64_t)event->view << 32);
    if (number && *number && counts_the_same(&cache->loose.items[*number - 1], event))
        cache->loose.items[*number - 1].count++;
    else if (number && ARRAY_PUSH(cache->loose, *event))
        *number = cache->loose.count;
    else
        cache->failed = true;
}

void code_cache_count_range(struct code_cache *cache, uint32_t view, const cw_range *range)
{
    cw_event event = count_event(CW_EVENT_RANGE_COUNT, view, 1);
    event.range = *range;
    count_loosely(cache, &event, range->start, range->instructions * 4 + range->flags);
}

void code_cache_count_branch(struct code_cache *cache, uint32_t view, const cw_branch *branch)
{
    cw_event event = count_event(CW_EVENT_BRANCH_COUNT, view, 1);
    event.branch.from = branch->from;
    event.branch.to = branch->to;
    event.branch.to_view = branch->to_view;
    count_loosely(cache, &event, ~branch->from, branch->to);
}

void code_cache_expect(struct code_cache *cache, size_t bytes)
{
    cache->trace_bytes += bytes;
    cache->unreleased_bytes += cache->counts ? bytes : 0;
    for (size_t i = 0; i < cache->graphs.count; i++)
        shortcuts_allow(cache->graphs.items[i], cache->trace_bytes, cache->counts);
}

bool code_cache_is_due(const struct code_cache *cache)
{
    for (size_t i = 0; i < cache->graphs.count; i++) {
        const struct graph *graph = cache->graphs.items[i];
        if (graph->origins.count > BLOCK_LIMIT || graph->branch_counts.entries.count > TALLY_LIMIT)
            return true;
    }
    return cache->loose.count > TALLY_LIMIT || cache->unreleased_bytes > COUNTABLE_BYTES;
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

bool code_cache_release(struct code_cache *cache, struct sink *sink)
{
    size_t *item = &cache->released.item;
    for (; cache->released.graph < cache->graphs.count; cache->released.graph++)
        if (!release_graph(cache->graphs.items[cache->released.graph], cache->counts, item, sink))
            return false;
    for (; *item < cache->loose.count; ++*item) {
        if (sink_full(sink))
            return false;
        *sink_slot(sink) = cache->loose.items[*item];
    }
    forget_loose_counts(cache);
    return true;
}

bool code_cache_failed(const struct code_cache *cache)
{
    for (size_t i = 0; i < cache->graphs.count; i++)
        if (cache->graphs.items[i]->failed)
            return true;
    return cache->failed;
}
