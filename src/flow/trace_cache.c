#include "flow/trace_cache.h"

#include "base/large_table.h"

enum {
    FIRST_BITS = 9,
    SPARSEST = 32,    /* slots for each entry */
    SETTLE_AHEAD = 8, /* entries */
};

static size_t slot_count(const struct trace_cache *cache)
{
    return cache->entries ? (size_t)1 << cache->bits : 0;
}

/* The entry that has a key, or else the empty slot where it belongs. */
ALWAYS_INLINE struct trace_entry *probe(const struct trace_cache *cache, struct trace_key key)
{
    size_t mask = ((size_t)1 << cache->bits) - 1;
    for (size_t slot = trace_key_home(key, 64 - cache->bits);; slot = (slot + 1) & mask) {
        struct trace_entry *entry = &cache->entries[slot];
        if (!entry->key.state || trace_keys_equal(entry->key, key))
            return entry;
    }
}

struct trace_entry *trace_cache_find(struct trace_cache *cache, struct block_cache *blocks,
                                     uint64_t location, uint64_t bytes, uint64_t state)
{
    struct trace_key key = {location, bytes, state};
    struct trace_entry *found = probe(cache, key);
    if (!found->key.state)
        return NULL;
    struct trace_entry moved = *found;
    struct trace_entry *home = &cache->entries[trace_key_home(key, 64 - cache->bits)];
    cache->collisions += home != found;
    *found = *home;
    *home = moved;
    /* Uses have moved to a slot that may not be listed. A slot that is listed twice does no harm,
     * but the list must keep room for every entry. */
    if (!home->uses != !found->uses)
        cache->used.items[cache->used.count++] =
            (uint32_t)((home->uses ? home : found) - cache->entries);
    if (cache->used.count > slot_count(cache))
        trace_cache_settle(cache, blocks);
    return home;
}

void trace_cache_settle(struct trace_cache *cache, struct block_cache *blocks)
{
    const uint32_t *used = cache->used.items;
    for (size_t i = 0; i < cache->used.count; i++) {
        struct trace_entry *entry = &cache->entries[used[i]];
        if (i + 2 * SETTLE_AHEAD < cache->used.count) {
            __builtin_prefetch(&cache->entries[used[i + 2 * SETTLE_AHEAD]]);
            __builtin_prefetch(cache->steps.items +
                               cache->entries[used[i + SETTLE_AHEAD]].first_step);
        }
        const uint32_t *steps = cache->steps.items + entry->first_step;
        for (unsigned step = 0; entry->uses && step < entry->step_count; step++)
            block_cache_count(blocks, steps[step] >> STEP_VALUE_SHIFT, entry->uses);
        entry->uses = 0;
    }
    cache->used.count = 0;
}

/* Moves the entries to a new table. False if out of memory. */
static bool resize(struct trace_cache *cache, unsigned bits)
{
    size_t old_count = slot_count(cache), count = (size_t)1 << bits;
    if (!ARRAY_RESERVE(cache->used, 2 * count) || !ARRAY_RESERVE(cache->steps, STEP_BURST))
        return false;
    struct trace_entry *old = cache->entries, *entries = large_table_new(count * sizeof *old);
    if (!entries)
        return false;
    cache->entries = entries;
    cache->bits = bits;
    cache->collisions = 0;
    cache->used.count = 0;
    for (size_t slot = 0; slot < old_count; slot++) {
        if (!old[slot].key.state)
            continue;
        struct trace_entry *entry = probe(cache, old[slot].key);
        *entry = old[slot];
        if (entry->uses)
            cache->used.items[cache->used.count++] = (uint32_t)(entry - entries);
    }
    large_table_free(old);
    return true;
}

bool trace_cache_prepare(struct trace_cache *cache, size_t slot_limit)
{
    /* A collision costs about as much as the first touch of a slot. So the table grows when they
     * have cost as much as that would, unless it is very sparse already. */
    size_t slots = slot_count(cache);
    if (cache->collisions > 2 * slots && slots < MIN(slot_limit, SPARSEST * (size_t)cache->count))
        resize(cache, cache->bits + 1);
    return cache->entries || resize(cache, FIRST_BITS);
}

static void make_room(struct trace_cache *cache, struct block_cache *blocks, size_t slot_limit)
{
    size_t slots = slot_count(cache), eighths = slots < 1 << 15 ? 2 : 5;
    if (cache->count < MIN(slots, slot_limit) * eighths / 8)
        return;
    if (slots < slot_limit && resize(cache, cache->bits + (slots < 1 << 15 ? 2 : 1)))
        return;
    trace_cache_settle(cache, blocks);
    memset(cache->entries, 0, slots * sizeof *cache->entries);
    cache->count = 0;
    cache->steps.count = 0;
}

void trace_cache_add(struct trace_cache *cache, struct block_cache *blocks, size_t slot_limit,
                     const struct trace_entry *entry, const uint32_t *steps)
{
    if (!cache->entries && !resize(cache, FIRST_BITS))
        return;
    make_room(cache, blocks, slot_limit);
    struct trace_entry *slot = probe(cache, entry->key);
    if (slot->key.state ||
        !ARRAY_RESERVE(cache->steps, cache->steps.count + entry->step_count + STEP_BURST))
        return;
    *slot = *entry;
    slot->first_step = (uint32_t)cache->steps.count;
    memcpy(cache->steps.items + cache->steps.count, steps, entry->step_count * sizeof *steps);
    cache->steps.count += entry->step_count;
    cache->count++;
}

void trace_cache_clear(struct trace_cache *cache)
{
    large_table_free(cache->entries);
    free(cache->steps.items);
    free(cache->used.items);
    *cache = (struct trace_cache){0};
}

size_t trace_cache_size(const struct trace_cache *cache)
{
    return slot_count(cache) * sizeof *cache->entries +
           (cache->steps.count + cache->count) * sizeof(uint32_t);
}
