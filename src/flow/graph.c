#include "flow/graph.h"

#include <stdlib.h>

#include "flow/shortcut.h"
#include "flow/table.h"

enum {
    FIRST_TARGETS = 1 << 10,
    FIRST_INDEX_SLOTS = 1 << 11,
};

struct graph *graph_new(const struct walker_config *config)
{
    struct graph *graph = calloc(1, sizeof *graph);
    struct target *targets = calloc(FIRST_TARGETS, sizeof *targets);
    if (!graph || !targets) {
        free(graph);
        free(targets);
        return NULL;
    }
    graph->config = *config;
    graph->targets = targets;
    graph->target_mask = FIRST_TARGETS - 1;
    return graph;
}

void graph_forget_targets(struct graph *graph)
{
    memset(graph->targets, 0, (graph->target_mask + 1) * sizeof *graph->targets);
    memset(graph->holes, 0, sizeof graph->holes);
    graph->target_count = 0;
}

void graph_clear(struct graph *graph)
{
    graph->origins.count = graph->regions.count = graph->cuts.count = 0;
    map_free(&graph->region_index);
    free(graph->index);
    graph->index = NULL;
    map_free(&graph->branch_counts);
    graph_forget_targets(graph);
    shortcuts_free(graph);
    phrasebook_clear(&graph->phrasebook);
}

void graph_free(struct graph *graph)
{
    if (!graph)
        return;
    graph_clear(graph);
    free(graph->blocks);
    free(graph->origins.items);
    free(graph->regions.items);
    free(graph->learnt.items);
    free(graph->cuts.items);
    free(graph->targets);
    free(graph);
}

static void place_target(struct graph *graph, struct target target)
{
    uint32_t slot = target_home(target.location, target.tag);
    for (uint32_t step = 1; graph->targets[slot & graph->target_mask].block; step++)
        slot += step;
    graph->targets[slot & graph->target_mask] = target;
    graph->target_count++;
}

/* The table is kept sparse, so that the first slot tried is nearly always the one. It is a cache:
 * once it is large beside the graph, what fills it is spaces that are no longer used. */
static void make_room_for_target(struct graph *graph)
{
    size_t size = graph->target_mask + 1;
    if (graph->target_count < size / (size < 1 << 16 ? 4 : 2))
        return;
    struct target *old = graph->targets;
    bool grow = graph->target_count < 4 * graph->origins.count && size < 1 << 20;
    struct target *larger = grow ? table_allocate(size * 2 * sizeof *larger) : NULL;
    if (!larger) {
        graph_forget_targets(graph);
        return;
    }
    graph->targets = memset(larger, 0, size * 2 * sizeof *larger);
    graph->target_mask = (uint32_t)size * 2 - 1;
    graph->target_count = 0;
    for (size_t slot = 0; slot < size; slot++)
        if (old[slot].block)
            place_target(graph, old[slot]);
    free(old);
}

static bool make_room_for_block(struct graph *graph)
{
    size_t count = MAX(graph->origins.count, 1);
    if (!ARRAY_RESERVE(graph->origins, count + 1))
        return false;
    if (count >= graph->block_capacity) {
        size_t capacity = graph->blocks ? graph->block_capacity * (count < 1 << 20 ? 16 : 2) : 4096;
        struct block *blocks = table_allocate(capacity * sizeof *blocks);
        if (!blocks)
            return false;
        if (graph->blocks)
            memcpy(blocks, graph->blocks, count * sizeof *blocks);
        free(graph->blocks);
        graph->blocks = blocks;
        graph->block_capacity = capacity;
    }
    graph->origins.count = count;
    return true;
}

/* There must be room for it. */
static uint32_t add_block(struct graph *graph, const cw_range *range, struct origin origin)
{
    size_t index = graph->origins.count++;
    graph->origins.items[index] = origin;
    graph->blocks[index] = (struct block){{{.range = *range}, {.range = *range}}};
    graph->blocks[index].edges[1].range.flags |= CW_RANGE_TAKEN;
    return (uint32_t)index;
}

/* The slot of the index that has a block, or else the empty one where it belongs. */
static uint32_t *index_slot(const struct graph *graph, uint32_t region, uint64_t location,
                            bool aarch64)
{
    for (uint32_t slot = target_home(location, region), step = 1;; slot += step++) {
        uint32_t *block = &graph->index[slot & graph->index_mask];
        if (!*block)
            return block;
        const cw_range *range = &graph->blocks[*block].edges[0].range;
        if (range_start_location(range) == location && (range->isa == CW_ISA_A64) == aarch64 &&
            graph->origins.items[*block].region == region)
            return block;
    }
}

/* A cut comes after its block, so it finds its slot taken and stays out of the index. */
static bool make_room_in_index(struct graph *graph)
{
    if (graph->index && graph->origins.count < graph->index_mask / 4)
        return true;
    size_t size = graph->index ? (graph->index_mask + 1) * 8 : FIRST_INDEX_SLOTS;
    uint32_t *larger = table_allocate(size * sizeof *larger);
    if (!larger)
        return false;
    free(graph->index);
    graph->index = memset(larger, 0, size * sizeof *larger);
    graph->index_mask = (uint32_t)size - 1;
    for (uint32_t block = 1; block < graph->origins.count; block++) {
        const cw_range *range = &graph->blocks[block].edges[0].range;
        uint32_t *slot = index_slot(graph, graph->origins.items[block].region,
                                    range_start_location(range), range->isa == CW_ISA_A64);
        *slot = *slot ? *slot : block;
    }
    return true;
}

static uint32_t block_in_region(struct graph *graph, uint32_t region, uint32_t view,
                                uint64_t location, bool aarch64)
{
    if (!make_room_in_index(graph) || !make_room_for_block(graph)) {
        graph->failed = true;
        return 0;
    }
    location = aarch64 ? location_address(location) : location;
    uint32_t *slot = index_slot(graph, region, location, aarch64);
    if (*slot)
        return *slot;

    struct scanner scanner = {
        .region = graph->regions.items[region],
        .waypoints = graph->config.waypoints,
    };
    struct scan scan = scan_code(&scanner, location_address(location),
                                 location_isa(location, aarch64), UINT64_MAX, UINT32_MAX);
    if (scan.end == SCAN_WAYPOINT)
        *slot = add_block(graph, &scan.range, (struct origin){scan.target, region, view, 0});
    return *slot;
}

/* Links an edge, making the block that it leads to. */
static void link_edge(struct graph *graph, uint32_t block, bool taken)
{
    const cw_range *range = &graph->blocks[block].edges[taken].range;
    uint32_t next = LINK_INDIRECT | block;
    if (!taken || !waypoint_is_indirect(range->waypoint)) {
        struct origin origin = graph->origins.items[block];
        next = block_in_region(graph, origin.region, origin.view,
                               graph_destination(graph, block, taken), range->isa == CW_ISA_A64);
    }
    graph->blocks[block].edges[taken].next = next ? next : LINK_FAR | (block * 2 + taken);
}

/* A graph that outgrows the caches is walked at the pace of memory. So the blocks from `first` on
 * are followed at once by the rest of their function, for stride_target to fetch together, and the
 * edges that no check could refuse are linked. */
static void explore(struct graph *graph, size_t first)
{
    enum {
        NEIGHBOUR_LIMIT = 128
    };
    for (uint32_t block = first; first >= SHORTCUT_BLOCKS && block < graph->origins.count &&
                                 graph->origins.count < first + NEIGHBOUR_LIMIT;
         block++) {
        cw_range range = graph->blocks[block].edges[0].range;
        struct origin origin = graph->origins.items[block];
        if (range.flags & CW_RANGE_CONDITIONAL)
            link_edge(graph, block, false);
        if (range.waypoint == CW_WAYPOINT_BRANCH || range.waypoint == CW_WAYPOINT_RETURN)
            link_edge(graph, block, true);
        if (waypoint_is_call(range.waypoint))
            block_in_region(graph, origin.region, origin.view, range_end_location(&range),
                            range.isa == CW_ISA_A64);
    }
}

/* One more than a region's index; 0 if out of memory. */
static uint32_t region_number(struct graph *graph, const struct region *region)
{
    /* A key has room for only two of the three members, so a clash moves on to the next key. */
    uint64_t start_and_size = region->start ^ (region->size << 32 | region->size >> 32);
    for (;; start_and_size++) {
        uint64_t *number = map_get(&graph->region_index, (uintptr_t)region->bytes, start_and_size);
        if (number && !*number && ARRAY_PUSH(graph->regions, *region))
            *number = graph->regions.count;
        if (!number || !*number) {
            graph->failed = true;
            return 0;
        }
        const struct region *known = &graph->regions.items[*number - 1];
        if (known->start == region->start && known->size == region->size)
            return (uint32_t)*number;
    }
}

uint32_t graph_enter(struct graph *graph, const struct code_provider *provider,
                     const struct selection *selection, uint64_t location, bool aarch64)
{
    uint32_t tag = target_tag(selection, aarch64);
    uint32_t block = target_find(graph->targets, graph->target_mask, location, tag);
    struct region region;
    if (block)
        return block;
    if (!provider->find(provider->self, selection, location_address(location), &region)) {
        graph->holes[target_home(location, tag) % HOLE_COUNT] =
            (struct target){location, tag, !provider->may_gain_code};
        return 0;
    }

    uint32_t number = region_number(graph, &region);
    size_t first_new = graph->origins.count;
    if (number)
        block = block_in_region(graph, number - 1, selection->view, location, aarch64);
    if (block) {
        make_room_for_target(graph);
        place_target(graph, (struct target){location, tag, block});
        explore(graph, first_new);
    }
    return block;
}

void graph_link(struct graph *graph, uint32_t block, bool taken)
{
    size_t first_new = graph->origins.count;
    link_edge(graph, block, taken);
    explore(graph, first_new);
}

void graph_cut(struct graph *graph, uint32_t block, const cw_range *range)
{
    if (range->instructions >= CUT_LIMIT || graph_find_cut(graph, block, range->instructions))
        return;
    struct origin origin = graph->origins.items[block];
    size_t slots =
        origin.cuts ? 0 : MIN(graph->blocks[block].edges[0].range.instructions, CUT_LIMIT);
    if (!ARRAY_RESERVE(graph->cuts, graph->cuts.count + slots) || !make_room_for_block(graph)) {
        graph->failed = true;
        return;
    }
    if (slots) {
        memset(graph->cuts.items + graph->cuts.count, 0, slots * sizeof *graph->cuts.items);
        origin.cuts = graph->origins.items[block].cuts = (uint32_t)graph->cuts.count + 1;
        graph->cuts.count += slots;
    }
    uint32_t cut = add_block(graph, range, origin);
    graph->cuts.items[origin.cuts - 1 + range->instructions] = cut;
    graph_link(graph, cut, false);
}
