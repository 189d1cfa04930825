/* All that one thread has learnt about the code: a graph for each config, and the counts. */
#ifndef FLOW_CODE_CACHE_H
#define FLOW_CODE_CACHE_H

#include "base/sink.h"
#include "flow/graph.h"

struct code_cache {
    struct code_provider provider;
    bool counts, counts_branches;
    ARRAY(struct graph *) graphs;

    /* Counts of what no edge stands for, such as a range cut short by an exception. */
    ARRAY(cw_event) loose;
    struct map loose_index;

    uint64_t trace_bytes, unreleased_bytes;
    struct {
        size_t graph, item;
    } released; /* how far code_cache_release has come */
    bool failed;
};

/* NULL if out of memory. */
struct code_cache *code_cache_new(struct code_provider provider, cw_decode_mode mode);
void code_cache_free(struct code_cache *cache);

/* Drops every block and count, so that the provider's regions may change. Not during a read. */
void code_cache_forget(struct code_cache *cache);

/* Keeps the blocks, but lets the provider give other regions in a space. Not during a read. */
void code_cache_forget_spaces(struct code_cache *cache);

/* NULL if out of memory. */
struct graph *code_cache_graph(struct code_cache *cache, const struct walker_config *config);

/* Adds one to a count. */
void code_cache_count_range(struct code_cache *cache, uint32_t view, const cw_range *range);
void code_cache_count_branch(struct code_cache *cache, uint32_t view, const cw_branch *branch);

/* Notes that this much more trace is about to be walked. */
void code_cache_expect(struct code_cache *cache, size_t bytes);

/* Whether code_cache_release must run before more is walked, to bound memory or a counter. */
bool code_cache_is_due(const struct code_cache *cache);

/* Turns the counts into events and zeroes them, and drops the blocks if they have outgrown their
 * bound. Returns false if it stopped for a full sink. */
bool code_cache_release(struct code_cache *cache, struct sink *sink);

bool code_cache_failed(const struct code_cache *cache);

#endif
