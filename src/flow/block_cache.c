#include "flow/block_cache.h"

#include "base/large_table.h"

enum {
    FIRST_BLOCKS = 1 << 12,
    FIRST_INDEX_SLOTS = 1 << 11,
    GROWTH = 16, /* memory that is never touched costs nothing, and copying does */
};

void block_cache_forget_spaces(struct block_cache *cache)
{
    memset(cache->known_regions, 0, sizeof cache->known_regions);
    memset(cache->holes, 0, sizeof cache->holes);
}

void block_cache_clear(struct block_cache *cache)
{
    large_table_free(cache->blocks);
    large_table_free(cache->details.items);
    free(cache->counted.items);
    large_table_free(cache->index);
    free(cache->regions.items);
    map_free(&cache->other_blocks);
    map_free(&cache->region_index);
    *cache = (struct block_cache){.waypoints = cache->waypoints, .failed = cache->failed};
}

static bool grow_blocks(struct block_cache *cache)
{
    size_t count = cache->details.count;
    size_t capacity = count ? count * (count < 1 << 20 ? GROWTH : 2) : FIRST_BLOCKS;
    struct block_details *details =
        large_table_grow(cache->details.items, count * sizeof *details, capacity * sizeof *details);
    cache->details.items = details ? details : cache->details.items;
    struct block *blocks =
        large_table_grow(cache->blocks, count * sizeof *blocks, capacity * sizeof *blocks);
    cache->blocks = blocks ? blocks : cache->blocks;
    if (!details || !blocks || !ARRAY_RESERVE(cache->counted, capacity + 1))
        return false;
    cache->details.capacity = capacity;
    blocks[0] = (struct block){.range = {0}};
    details[0] = (struct block_details){.region = BLOCK_OF_RANGE};
    cache->details.count = MAX(count, 1);
    return true;
}

/* Returns its index, or 0 if out of memory. */
static uint32_t add_block(struct block_cache *cache, const struct block *block,
                          struct block_details details)
{
    if (cache->details.count == cache->details.capacity && !grow_blocks(cache)) {
        cache->failed = true;
        return 0;
    }
    size_t index = cache->details.count++;
    cache->blocks[index] = *block;
    cache->details.items[index] = details;
    return (uint32_t)index;
}

/* The slot that has a block, or else the empty one where it belongs. Blocks that are neighbours in
 * the code are neighbours here, and so share cache lines. */
ALWAYS_INLINE uint32_t *index_slot(const struct block_cache *cache, int32_t region,
                                   uint64_t address, cw_isa isa)
{
    for (uint32_t slot = (uint32_t)(address >> 2) + region * 0x9e3779b1, step = 1;;
         slot += step++) {
        uint32_t *index = &cache->index[slot & cache->index_mask];
        if (!*index)
            return index;
        const cw_range *range = &cache->blocks[*index].range;
        if (range->start == address && range->isa == isa &&
            cache->details.items[*index].region == region)
            return index;
    }
}

static bool grow_index(struct block_cache *cache)
{
    size_t size = cache->index ? (cache->index_mask + 1) * 8 : FIRST_INDEX_SLOTS;
    uint32_t *larger = large_table_new(size * sizeof *larger);
    if (!larger)
        return false;
    large_table_free(cache->index);
    cache->index = larger;
    cache->index_mask = (uint32_t)size - 1;
    for (uint32_t i = 1; i < cache->details.count; i++) {
        const cw_range *range = &cache->blocks[i].range;
        int32_t region = cache->details.items[i].region;
        if (region >= 0)
            *index_slot(cache, region, range->start, range->isa) = i;
    }
    return true;
}

static NEVER_INLINE uint32_t scan_block(struct block_cache *cache, int32_t region, uint32_t view,
                                        uint64_t address, cw_isa isa)
{
    struct scanner scanner = {.region = cache->regions.items[region],
                              .waypoints = cache->waypoints};
    struct scan scan = scan_code(&scanner, address, isa, UINT64_MAX, UINT32_MAX);
    if (scan.end != SCAN_WAYPOINT)
        return 0;
    if (cache->details.count >= cache->index_mask / 4 && !grow_index(cache)) {
        cache->failed = true;
        return 0;
    }
    uint32_t index = add_block(cache, &(struct block){.range = scan.range},
                               (struct block_details){{0}, scan.target, region, view});
    return *index_slot(cache, region, address, isa) = index;
}

/* A region's index, or -1 if out of memory. */
static int32_t add_region(struct block_cache *cache, const struct region *region)
{
    /* A key has room for only two of the three members, so a clash moves on to the next key. */
    uint64_t start_and_size = region->start ^ (region->size << 32 | region->size >> 32);
    for (;; start_and_size++) {
        uint64_t *number = map_get(&cache->region_index, (uintptr_t)region->bytes, start_and_size);
        if (number && !*number && ARRAY_PUSH(cache->regions, *region))
            *number = cache->regions.count;
        if (!number || !*number)
            return -1;
        const struct region *known = &cache->regions.items[*number - 1];
        if (known->start == region->start && known->size == region->size)
            return (int32_t)*number - 1;
    }
}

/* False if there is no code at the address. */
static NEVER_INLINE bool ask_provider(struct block_cache *cache,
                                      const struct code_provider *provider,
                                      const struct code_view *selection, uint64_t address,
                                      struct known_region *known)
{
    struct region region;
    uint32_t tag = selection->space + 1;
    if (!provider->find(provider->self, selection, address, &region)) {
        if (!provider->may_gain_code)
            cache->holes[address / 4 % KNOWN_HOLES] = (struct hole){address, tag};
        return false;
    }
    int32_t index = add_region(cache, &region);
    if (index < 0 || (!cache->index && !grow_index(cache))) {
        cache->failed = true;
        return false;
    }
    *known = (struct known_region){region.start, region.size, tag, index};
    return true;
}

uint32_t block_cache_find(struct block_cache *cache, const struct code_provider *provider,
                          const struct code_view *selection, uint64_t location, bool aarch64)
{
    uint64_t address = location_address(location);
    struct known_region *known =
        &cache->known_regions[((address >> 12) + selection->space * 67) % KNOWN_REGIONS];
    if ((address - known->start >= known->size || known->tag != selection->space + 1) &&
        !ask_provider(cache, provider, selection, address, known))
        return 0;
    cw_isa isa = location_isa(location, aarch64);
    uint32_t block = *index_slot(cache, known->region, address, isa);
    return block ? block : scan_block(cache, known->region, selection->view, address, isa);
}

/* Finds or adds a block that has no region. */
static uint32_t other_block(struct block_cache *cache, const struct block *block, int32_t kind,
                            uint32_t view)
{
    uint64_t words[3];
    memcpy(words, block, sizeof words);
    /* A key has no room for the whole block, so a clash moves on to the next key. */
    for (uint64_t key = words[1] ^ words[2] ^ (uint64_t)view << 32;; key++) {
        uint64_t *index = map_get(&cache->other_blocks, words[0], key);
        if (!index) {
            cache->failed = true;
            return 0;
        }
        if (!*index)
            return *index = add_block(cache, block, (struct block_details){.region = kind, view});
        const struct block_details *details = &cache->details.items[*index];
        if (!memcmp(&cache->blocks[*index].range, words, sizeof words) && details->region == kind &&
            details->view == view)
            return (uint32_t)*index;
    }
}

uint32_t block_cache_range_edge(struct block_cache *cache, uint32_t view, const cw_range *range)
{
    struct block block = {.range = *range};
    block.range.flags &= ~CW_RANGE_TAKEN;
    uint32_t index = other_block(cache, &block, BLOCK_OF_RANGE, view);
    return index ? 2 * index + !!(range->flags & CW_RANGE_TAKEN) : 0;
}

uint32_t block_cache_branch_edge(struct block_cache *cache, uint32_t view, const cw_branch *branch)
{
    /* Member by member, to leave the padding zero. */
    struct block block = {.range = {0}};
    block.branch.from = branch->from;
    block.branch.to = branch->to;
    block.branch.to_view = branch->to_view;
    return 2 * other_block(cache, &block, BLOCK_OF_BRANCH, view);
}

static void release_edge(struct block_cache *cache, uint32_t edge, struct sink *sink)
{
    struct block_details *details = &cache->details.items[edge / 2];
    /* The event is written in any case, as a branch here would often be mispredicted. */
    cw_event *event = sink->next;
    *event = (cw_event){
        .type = details->region == BLOCK_OF_BRANCH ? CW_EVENT_BRANCH_COUNT : CW_EVENT_RANGE_COUNT,
        .source = CW_NO_SOURCE,
        .view = details->view,
        .count = details->counts[edge % 2],
        .range = cache->blocks[edge / 2].range,
    };
    event->range.flags |= edge % 2 * CW_RANGE_TAKEN;
    sink->next += details->counts[edge % 2] != 0;
    details->counts[edge % 2] = 0;
}

/* A block's edges go out together, which is quicker for whatever adds them up. */
bool block_cache_release(struct block_cache *cache, struct sink *sink)
{
    for (; cache->released < cache->counted.count; cache->released++) {
        if (sink->next + 1 >= sink->limit) {
            sink_pause(sink);
            return false;
        }
        release_edge(cache, 2 * cache->counted.items[cache->released], sink);
        release_edge(cache, 2 * cache->counted.items[cache->released] + 1, sink);
    }
    cache->counted.count = cache->released = 0;
    return true;
}

size_t block_cache_size(const struct block_cache *cache)
{
    return cache->details.count * (sizeof(struct block) + sizeof(struct block_details)) +
           cache->index_mask * sizeof *cache->index +
           cache->other_blocks.entries.capacity * sizeof(struct map_entry);
}
