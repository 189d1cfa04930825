#include "flow/code_cache.h"

struct code_cache *code_cache_new(struct code_provider provider, cw_decode_mode mode)
{
    struct code_cache *cache = calloc(1, sizeof *cache);
    if (!cache)
        return NULL;
    cache->provider = provider;
    cache->counts_branches = mode == CW_DECODE_COUNTS_AND_BRANCHES;
    cache->counts = mode == CW_DECODE_COUNTS || cache->counts_branches;
    cache->limits = (struct cache_limits){
        .bytes = 256 << 20,
        .trace_slots = 1 << 19,
        /* A byte holds fewer than 32 atoms, and each use of an entry takes at least one. */
        .countable_bytes = 1 << 27,
        .vectors = vector_unit_best(),
    };
    return cache;
}

static void clear(struct walker_caches *caches)
{
    trace_cache_clear(&caches->traces);
    block_cache_clear(&caches->blocks);
}

void code_cache_forget(struct code_cache *cache)
{
    for (size_t i = 0; i < cache->by_config.count; i++)
        clear(cache->by_config.items[i]);
    cache->unreleased_bytes = 0;
}

void code_cache_forget_spaces(struct code_cache *cache)
{
    for (size_t i = 0; i < cache->by_config.count; i++) {
        struct walker_caches *caches = cache->by_config.items[i];
        trace_cache_settle(&caches->traces, &caches->blocks);
        trace_cache_clear(&caches->traces);
        block_cache_forget_spaces(&caches->blocks);
    }
}

void code_cache_free(struct code_cache *cache)
{
    if (!cache)
        return;
    code_cache_forget(cache);
    for (size_t i = 0; i < cache->by_config.count; i++)
        free(cache->by_config.items[i]);
    free(cache->by_config.items);
    free(cache);
}

struct walker_caches *code_cache_for(struct code_cache *cache, const struct walker_config *config)
{
    for (size_t i = 0; i < cache->by_config.count; i++)
        if (!memcmp(&cache->by_config.items[i]->config, config, sizeof *config))
            return cache->by_config.items[i];

    struct walker_caches *caches = calloc(1, sizeof *caches);
    if (!caches || !ARRAY_PUSH(cache->by_config, caches)) {
        free(caches);
        cache->failed = true;
        return NULL;
    }
    caches->config = *config;
    caches->has_cycles = config->encoding == ENCODING_ETM3_CYCLE_ACCURATE;
    caches->blocks.waypoints = config->waypoints;
    return caches;
}

static bool has_outgrown(const struct code_cache *cache)
{
    size_t size = 0;
    for (size_t i = 0; i < cache->by_config.count; i++)
        size += block_cache_size(&cache->by_config.items[i]->blocks) +
                trace_cache_size(&cache->by_config.items[i]->traces);
    return size > cache->limits.bytes;
}

bool code_cache_is_due(const struct code_cache *cache)
{
    return has_outgrown(cache) || cache->unreleased_bytes > cache->limits.countable_bytes;
}

bool code_cache_release(struct code_cache *cache, struct sink *sink)
{
    bool drops = has_outgrown(cache);
    for (size_t i = 0; i < cache->by_config.count; i++) {
        struct walker_caches *caches = cache->by_config.items[i];
        trace_cache_settle(&caches->traces, &caches->blocks);
        if (!block_cache_release(&caches->blocks, sink))
            return false;
    }
    if (drops)
        code_cache_forget(cache);
    cache->has_been_dropped |= drops;
    cache->unreleased_bytes = 0;
    return true;
}

bool code_cache_failed(const struct code_cache *cache)
{
    for (size_t i = 0; i < cache->by_config.count; i++)
        if (cache->by_config.items[i]->blocks.failed)
            return true;
    return cache->failed;
}
