/* The block graph: each stretch of code up to a waypoint is scanned once, and linked to its
 * successors when execution first goes there.
 *
 * Blocks belong to a region, so they are shared by every address space that maps it. Links stay
 * within a region; every other way into a block is through the target table, which knows the
 * space. Anything unusual, a mismatch included, is an edge that is never linked, so the checks
 * cost the hot loop nothing. */
#ifndef FLOW_GRAPH_H
#define FLOW_GRAPH_H

#include "base/compiler.h"
#include "base/map.h"
#include "flow/phrasebook.h"
#include "flow/scan.h"

/* Where an edge leads: the index of a block, which is never 0, or one of these. */
enum {
    LINK_NONE = 0,           /* the walker must be asked */
    LINK_FAR = 1 << 29,      /* with the edge's index: to a known location that has no link */
    LINK_INDIRECT = 1 << 30, /* with the block's index: the trace will say where */
    LINK_INDEX = LINK_FAR - 1,
};

/* One outcome of a block. */
struct edge {
    cw_range range; /* as its event has it */
    uint32_t next;
    uint32_t count; /* modulo 2^32; see shortcut.h */
};

struct block {
    _Alignas(64) struct edge edges[2]; /* by atom: N, E */
};

/* What the hot loop does not need of a block. */
struct origin {
    uint64_t target;
    uint32_t region;
    uint32_t view; /* in which it was first met */
    uint32_t cuts; /* one more than where its part of the graph's `cuts` starts, or 0 */
};

/* A slot of the target table; `block` is 0 in an empty one. */
struct target {
    uint64_t location;
    uint32_t tag; /* the space, and whether it is AArch64 */
    uint32_t block;
};

enum {
    CUT_LIMIT = 64,
    HOLE_COUNT = 1024,
    WANTED_LIMIT = 256
};

/* The ways in which trace units differ that change the blocks or their links. */
struct walker_config {
    /* The atoms that each of a protocol's 64 atom packets stands for: oldest in bit 0, 1 for E,
     * under a stop bit. */
    const uint32_t *atoms;
    struct waypoint_options waypoints;
    bool implies_exception_return; /* ETE has no packet for it */
    bool has_return_stack;
    /* PTM: an indirect call may go to the top of the return stack, so its edge is never linked. */
    bool calls_may_return;
};

struct graph {
    struct walker_config config;
    struct block *blocks;
    ARRAY(struct origin) origins; /* one for each block */
    size_t block_capacity;
    ARRAY(struct region) regions;
    struct map region_index; /* to one more than a region's index */
    /* The blocks by region and location. Neighbours in the code are neighbours here. */
    uint32_t *index, index_mask;

    /* ETMv3 ends a range at any instruction that fails its condition. A *cut* is a block for the
     * start of another up to such an instruction; these are their indices, by length. */
    ARRAY(uint32_t) cuts;

    struct target *targets;
    uint32_t target_mask, target_count;
    struct target holes[HOLE_COUNT]; /* recent locations with no code; `block` is 1 */

    void *shortcuts;         /* see shortcut.h */
    uint32_t shortcut_limit; /* only blocks below this have them */
    ARRAY(uint32_t) learnt;  /* the shortcuts that hold credit */
    struct phrasebook phrasebook;
    struct map branch_counts; /* (block, block), for indirect branches */
    /* What a stride found missing. It makes no calls, so these wait until it has ended. */
    uint32_t wanted_shortcuts[WANTED_LIMIT], wanted_count;
    uint32_t wanted_branch[2];
    bool failed; /* memory ran out */
};

/* NULL if out of memory. */
struct graph *graph_new(const struct walker_config *config);
void graph_free(struct graph *graph);

/* Forgets every block and count. */
void graph_clear(struct graph *graph);

/* Forgets only which block is where in each space. */
void graph_forget_targets(struct graph *graph);

static inline uint32_t target_tag(const struct selection *selection, bool aarch64)
{
    return selection->space * 2 + aarch64;
}

static inline uint32_t target_home(uint64_t location, uint32_t tag)
{
    return (uint32_t)(location >> 2) + tag * 0x9e3779b1;
}

/* The block known to be at a location, or 0. */
ALWAYS_INLINE uint32_t target_find(const struct target *targets, uint32_t mask, uint64_t location,
                                   uint32_t tag)
{
    for (uint32_t slot = target_home(location, tag), step = 1;; slot += step++) {
        const struct target *target = &targets[slot & mask];
        if (LIKELY(target->location == location && target->tag == tag) || !target->block)
            return target->block;
    }
}

/* Whether graph_enter has lately found no code at a location. */
static inline bool graph_knows_hole(const struct graph *graph, uint64_t location, uint32_t tag)
{
    const struct target *hole = &graph->holes[target_home(location, tag) % HOLE_COUNT];
    return hole->location == location && hole->tag == tag && hole->block;
}

/* The block at a location, scanned if it is new; 0 if the code there does not reach a waypoint
 * within its region. */
uint32_t graph_enter(struct graph *graph, const struct code_provider *provider,
                     const struct selection *selection, uint64_t location, bool aarch64);

/* The location that an edge leads to, unless it is a taken indirect branch. */
ALWAYS_INLINE uint64_t graph_destination(const struct graph *graph, uint32_t block, bool taken)
{
    const cw_range *range = &graph->blocks[block].edges[taken].range;
    if (taken && waypoint_is_direct(range->waypoint))
        return graph->origins.items[block].target;
    return range_end_location(range);
}

/* Links an edge that has been found to need nothing more than following. */
void graph_link(struct graph *graph, uint32_t block, bool taken);

/* Makes and links the cut of a block that has this range, if it is short enough to have one. */
void graph_cut(struct graph *graph, uint32_t block, const cw_range *range);

/* The cut of a block that has `length` of its instructions, but not all; 0 if there is none. */
static inline uint32_t graph_find_cut(const struct graph *graph, uint32_t block, uint32_t length)
{
    uint32_t cuts = graph->origins.items[block].cuts;
    return cuts && length < CUT_LIMIT ? graph->cuts.items[cuts - 1 + length] : 0;
}

#endif
