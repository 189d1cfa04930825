/* All that one thread has learnt about the code, and its counts: a block cache and a trace cache
 * for each kind of trace unit. */
#ifndef FLOW_CODE_CACHE_H
#define FLOW_CODE_CACHE_H

#include "base/vector_unit.h"
#include "flow/trace_cache.h"

/* What the bytes in a trace cache's keys are. */
enum trace_encoding {
    ENCODING_NONE, /* the walker has not been started */
    ENCODING_ETM4,
    ENCODING_PTM,
    ENCODING_ETM3,
    ENCODING_ETM3_CYCLE_ACCURATE,
    ENCODING_MTB,
};

/* The ways in which trace units differ that change what is cached. It has no padding. */
struct walker_config {
    uint8_t encoding; /* trace_encoding */
    struct waypoint_options waypoints;
    bool implies_exception_return; /* ETE has no packet for it */
    bool has_return_stack;
    /* PTM: an indirect call may go to the top of the return stack, which it pops before it pushes
     * (IHI 0035, 4.13). */
    bool calls_may_return;
};

enum {
    STEP_QUEUE_SIZE = 512
};

struct walker_caches {
    struct walker_config config;
    struct block_cache blocks;
    struct trace_cache traces;
    uint32_t step_queue[STEP_QUEUE_SIZE + ENTRY_STEP_LIMIT + STEP_BURST]; /* for the fast path */
    bool has_cycles; /* a step may be a count of cycles */
};

/* Results do not depend on any of these. Tests change them to show that. */
struct cache_limits {
    size_t bytes;             /* with more than this, the caches are dropped and built again */
    size_t trace_slots;       /* a power of two; 0 turns the fast path off */
    uint64_t countable_bytes; /* counts are released after this much trace, before any can wrap */
    enum vector_unit vectors;
};

struct code_cache {
    struct code_provider provider;
    bool counts, counts_branches;
    struct cache_limits limits;
    ARRAY(struct walker_caches *) by_config;
    uint64_t unreleased_bytes;
    bool has_been_dropped; /* for outgrowing its limit */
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
struct walker_caches *code_cache_for(struct code_cache *cache, const struct walker_config *config);

/* Notes that this much more trace is about to be walked. */
static inline void code_cache_expect(struct code_cache *cache, size_t bytes)
{
    cache->unreleased_bytes += cache->counts ? bytes : 0;
}

/* Whether code_cache_release must run before more is walked, to keep within the limits. */
bool code_cache_is_due(const struct code_cache *cache);

/* Turns the counts into events and zeroes them, and drops caches that have outgrown their limit.
 * Returns false if it stopped for a full sink. */
bool code_cache_release(struct code_cache *cache, struct sink *sink);

bool code_cache_failed(const struct code_cache *cache);

#endif
