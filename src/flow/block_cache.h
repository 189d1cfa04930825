/* The block cache. A block is a stretch of code up to a waypoint, which is scanned only once.
 *
 * Blocks belong to a region, so every address space that maps the region shares them. An *edge* is
 * one outcome of a block: twice the block's index, plus 1 if its last instruction was taken. All
 * counts are counts of edges. */
#ifndef FLOW_BLOCK_CACHE_H
#define FLOW_BLOCK_CACHE_H

#include "base/map.h"
#include "base/sink.h"
#include "flow/scan.h"

/* In place of a region's index, for what is here only so that it has an edge. */
enum {
    BLOCK_OF_RANGE = -1,  /* a range that stops short of a waypoint, or spans regions */
    BLOCK_OF_BRANCH = -2, /* an indirect branch and its target */
};

struct block {
    union {
        cw_range range; /* without CW_RANGE_TAKEN */
        cw_branch branch;
    };
    uint32_t
        next[2]; /* the block that each edge leads to, once known, if it is in the same region */
};

struct block_details {
    uint64_t counts[2];
    uint64_t target; /* the location that a direct waypoint branches to */
    int32_t region;
    uint32_t view; /* in which the block was first met */
};

/* What the code provider said of an address in a space. `tag` is 0 in an empty slot. */
struct known_region {
    uint64_t start, size;
    uint32_t tag;
    int32_t region;
};

enum {
    KNOWN_REGIONS = 256,
    KNOWN_HOLES = 1024,
};

/* Zeroed, with its waypoint options set, it is empty. */
struct block_cache {
    struct waypoint_options waypoints;
    struct block *blocks;                /* the first is all zeros, and stands for no block */
    ARRAY(struct block_details) details; /* one for each block */
    ARRAY(uint32_t) counted;             /* the blocks that have counts */
    size_t released; /* how many of those a release that was cut short has done */

    uint32_t *index, index_mask; /* a hash table of blocks, by region and location */
    struct map other_blocks;     /* those that have no region */
    ARRAY(struct region) regions;
    struct map region_index; /* to one more than a region's index */
    struct known_region known_regions[KNOWN_REGIONS];
    struct hole {
        uint64_t address;
        uint32_t tag;
    } holes[KNOWN_HOLES]; /* recent addresses that had no code */
    bool failed;          /* memory ran out */
};

/* Drops every block and count, and frees the memory. */
void block_cache_clear(struct block_cache *cache);

/* Keeps the blocks, but forgets which region is where in each space. */
void block_cache_forget_spaces(struct block_cache *cache);

/* The block at a location, scanned if it is new. 0 if the code there does not reach a waypoint
 * within its region. */
uint32_t block_cache_find(struct block_cache *cache, const struct code_provider *provider,
                          const struct code_view *selection, uint64_t location, bool aarch64);

/* Whether block_cache_find has lately found no code at an address. */
static inline bool block_cache_knows_hole(const struct block_cache *cache,
                                          const struct code_view *selection, uint64_t address)
{
    const struct hole *hole = &cache->holes[address / 4 % KNOWN_HOLES];
    return hole->address == address && hole->tag == selection->space + 1;
}

/* The block that an edge leads to, or 0 if that is not known. */
static inline uint32_t block_cache_follow(const struct block_cache *cache, uint32_t edge)
{
    return cache->blocks[edge / 2].next[edge % 2];
}

/* Notes that an edge led to a block. Another region may be mapped elsewhere in the next space. */
static inline void block_cache_link(struct block_cache *cache, uint32_t edge, uint32_t block)
{
    if (cache->details.items[edge / 2].region == cache->details.items[block].region)
        cache->blocks[edge / 2].next[edge % 2] = block;
}

/* What scanning a block found. */
static inline struct scan block_cache_scan(const struct block_cache *cache, uint32_t block)
{
    return (struct scan){cache->blocks[block].range, cache->details.items[block].target,
                         SCAN_WAYPOINT};
}

/* The edge that stands for any range, or for an indirect branch. 0 if out of memory. */
uint32_t block_cache_range_edge(struct block_cache *cache, uint32_t view, const cw_range *range);
uint32_t block_cache_branch_edge(struct block_cache *cache, uint32_t view, const cw_branch *branch);

static inline void block_cache_count(struct block_cache *cache, uint32_t edge, uint64_t count)
{
    uint64_t *counts = cache->details.items[edge / 2].counts;
    cache->counted.items[cache->counted.count] = edge / 2;
    cache->counted.count += !(counts[0] | counts[1]);
    counts[edge % 2] += count;
}

/* Turns the counts into events, and zeroes them. Returns false if it stopped for a full sink. */
bool block_cache_release(struct block_cache *cache, struct sink *sink);

/* The memory that it uses, in bytes. */
size_t block_cache_size(const struct block_cache *cache);

#endif
