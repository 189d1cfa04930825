/* The walker's quick steps, which every protocol inlines into its hot loop.
 *
 * A stride is a walker held in registers. It only follows links that the careful steps have made,
 * and when it meets anything else it declines, having changed nothing:
 *
 *     if (stride_begin(&stride, walker)) {
 *         while (stride_has_room(&stride) && the next packet is common && its step succeeds) ...
 *         stride_end(&stride);
 *     }
 *     ... one careful step ...
 *
 * `mode` should be a constant, so that each mode gets a loop of its own: see STRIDE_VARIANTS. */
#ifndef FLOW_STRIDE_H
#define FLOW_STRIDE_H

#include "flow/shortcut.h"
#include "flow/walker.h"

enum {
    STRIDE_COUNTS = 1,
    STRIDE_RETURN_STACK = 2,
    STRIDE_TRAILS = 4, /* each edge crossed leaves a footprint, from which a phrase is learnt */
    STRIDE_FIRST_SPARE_MODE = 8,
};

struct footprint {
    uint32_t edge, cycles;
    uint64_t offset;
};

static inline unsigned stride_mode(const struct walker *walker)
{
    return (walker->emitter->counting ? STRIDE_COUNTS : 0) |
           (walker->config.has_return_stack ? STRIDE_RETURN_STACK : 0);
}

/* Makes function_variants[], by mode, from function(struct source *, mode). */
#define STRIDE_VARIANT(function, mode)                                \
    static NEVER_INLINE void function##_##mode(struct source *source) \
    {                                                                 \
        function(source, mode);                                       \
    }
#define STRIDE_VARIANTS(function)                                                              \
    STRIDE_VARIANT(function, 0)                                                                \
    STRIDE_VARIANT(function, 1)                                                                \
    STRIDE_VARIANT(function, 2)                                                                \
    STRIDE_VARIANT(function, 3)                                                                \
    static void (*const function##_variants[])(struct source *) = {function##_0, function##_1, \
                                                                   function##_2, function##_3};

struct stride {
    struct walker *walker;
    struct block *blocks;
    void *shortcuts;
    const struct target *targets;
    uint32_t shortcut_limit, target_mask, tag;
    uint32_t plain_targets; /* this many blocks, from the first, need no stride_attend */
    bool counts_branches;

    uint32_t at; /* a link; LINK_INDIRECT alone stands for the branch in the walker's state */
    uint64_t instructions;
    uint64_t instructions_when_given; /* tells at the end whether anything ran from an address */
    cw_event *next, *limit;
    uint64_t stamp; /* the first eight bytes of a range event */
    struct footprint *trail;
};

ALWAYS_INLINE uint32_t stride_find(const struct stride *stride, uint64_t location)
{
    return target_find(stride->targets, stride->target_mask, location, stride->tag);
}

/* False if the next step has to be a careful one. */
ALWAYS_INLINE bool stride_begin(struct stride *stride, struct walker *walker)
{
    const struct walker_state *state = &walker->state;
    const struct graph *graph = walker->graph;
    struct sink *sink = walker->emitter->sink;
    if (state->position < POSITION_AWAITED || state->loss != NO_LOSS || !state->has_context ||
        state->resynchronising || state->prior_position != POSITION_UNKNOWN || !graph ||
        sink_full(sink))
        return false;

    *stride = (struct stride){
        .walker = walker,
        .blocks = graph->blocks,
        .shortcuts = graph->shortcuts,
        .targets = graph->targets,
        .shortcut_limit = graph->shortcut_limit,
        .target_mask = graph->target_mask,
        .tag = target_tag(&state->selection, walker_in_aarch64(walker)),
        .plain_targets = walker->cache->counts_branches ? 0 : SHORTCUT_BLOCKS - 1,
        .counts_branches = walker->cache->counts_branches,
        .instructions_when_given = UINT64_MAX,
        .next = sink->next,
        .limit = sink->limit,
    };
    _Static_assert(CW_EVENT_RANGE == 0, "the emitter's stamp is a range's");
    memcpy(&stride->stamp, &walker->emitter->stamp, sizeof stride->stamp);
    stride->at =
        state->position == POSITION_AWAITED ? LINK_INDIRECT : stride_find(stride, state->location);
    return stride->at != LINK_NONE;
}

/* stride_end's work, out of line. */
void stride_settle(struct walker *walker, uint32_t at, uint64_t instructions, bool given);

ALWAYS_INLINE void stride_end(const struct stride *stride)
{
    stride->walker->emitter->sink->next = stride->next;
    stride_settle(stride->walker, stride->at, stride->instructions,
                  stride->instructions_when_given == stride->instructions);
}

/* Whether there is room for the events of one more packet. */
ALWAYS_INLINE bool stride_has_room(const struct stride *stride, unsigned mode)
{
    return mode & STRIDE_COUNTS || stride->next < stride->limit;
}

/* An event for the caller to fill. Not when counting. */
ALWAYS_INLINE cw_event *stride_emit(struct stride *stride, cw_event_type type, uint64_t offset)
{
    cw_event *event = stride->next++;
    __attribute__((vector_size(16))) uint64_t head = {stride->stamp | type, offset};
    memcpy(event, &head, sizeof head);
    event->range = (cw_range){0};
    return event;
}

/* What few targets need: counting, or fetching from memory. */
ALWAYS_INLINE bool stride_attend(struct stride *stride, uint32_t block, unsigned mode)
{
    if (mode & STRIDE_COUNTS && stride->counts_branches) {
        struct graph *graph = stride->walker->graph;
        uint32_t from = stride->at & LINK_INDEX;
        uint64_t *count = map_find(&graph->branch_counts, from, block);
        if (UNLIKELY(!count)) {
            graph->wanted_branch[0] = from;
            graph->wanted_branch[1] = block;
            return false;
        }
        ++*count;
    }
    /* See explore in graph.c. */
    enum {
        FETCHED_BLOCKS = 20
    };
    if (block >= SHORTCUT_BLOCKS)
        for (int i = 1; i < FETCHED_BLOCKS; i++)
            __builtin_prefetch(stride->blocks + block + i);
    return true;
}

/* The target of the indirect branch just taken. */
ALWAYS_INLINE bool stride_target(struct stride *stride, uint64_t location, unsigned mode)
{
    if (UNLIKELY(!(stride->at & LINK_INDIRECT))) {
        /* With branch broadcast, the trace repeats the targets of direct branches. */
        if (stride->at > LINK_INDEX ||
            location != range_start_location(&stride->blocks[stride->at].edges[0].range))
            return false;
        stride->instructions_when_given = stride->instructions;
        return true;
    }
    uint32_t block = stride_find(stride, location);
    if (UNLIKELY(block - 1 >= stride->plain_targets) &&
        (!block || !stride_attend(stride, block, mode)))
        return false;
    stride->at = block;
    stride->instructions_when_given = stride->instructions;
    return true;
}

/* Finds the block for an atom that comes where no link gives one. */
ALWAYS_INLINE bool stride_land(struct stride *stride, unsigned mode)
{
    if (stride->at & LINK_FAR) {
        uint32_t edge = stride->at & LINK_INDEX;
        uint32_t block =
            stride_find(stride, graph_destination(stride->walker->graph, edge / 2, edge % 2));
        stride->at = block ? block : stride->at;
        return block;
    }
    struct return_stack *stack = &stride->walker->state.return_stack;
    if (!(mode & STRIDE_RETURN_STACK) || !stack->depth ||
        !stride_target(stride, return_stack_peek(stack, 0), mode))
        return false;
    return_stack_pop(stack);
    return true;
}

/* Reports a linked edge's range and follows it. */
ALWAYS_INLINE void stride_cross(struct stride *stride, struct edge *edge, uint64_t offset,
                                unsigned mode)
{
    stride->at = edge->next;
    stride->instructions += edge->range.instructions;
    if (mode & STRIDE_TRAILS)
        *stride->trail++ = (struct footprint){(uint32_t)(edge - stride->blocks->edges), 0, offset};
    if (mode & STRIDE_COUNTS)
        edge->count++;
    else
        stride_emit(stride, CW_EVENT_RANGE, offset)->range = edge->range;
}

/* Walks atoms one at a time, and returns those that are left: 1, the stop bit, if none. */
ALWAYS_INLINE uint32_t stride_each_atom(struct stride *stride, uint32_t atoms, uint64_t offset,
                                        unsigned mode)
{
    do {
        if (UNLIKELY(stride->at > LINK_INDEX) && !stride_land(stride, mode))
            break;
        struct edge *edge = &stride->blocks[stride->at].edges[atoms & 1];
        if (UNLIKELY(edge->next == LINK_NONE))
            break;
        stride_cross(stride, edge, offset, mode);
        if (mode & STRIDE_RETURN_STACK && waypoint_is_call(edge->range.waypoint) && atoms & 1)
            return_stack_push(&stride->walker->state.return_stack,
                              range_end_location(&edge->range));
        atoms >>= 1;
    } while (atoms > 1);
    return atoms;
}

ALWAYS_INLINE void stride_emit_edges(struct stride *stride, const uint32_t *edges, unsigned count,
                                     uint64_t offset)
{
#pragma GCC unroll 4
    for (unsigned i = 0; i < count; i++) {
        const void *edge = (const char *)stride->blocks + edges[i];
        stride_emit(stride, CW_EVENT_RANGE, offset)->range = ((const struct edge *)edge)->range;
    }
}

/* The return stack and the ranges of a wide shortcut. */
ALWAYS_INLINE void stride_widen(struct stride *stride, const struct wide_shortcut *shortcut,
                                uint64_t offset, unsigned mode)
{
    if (mode & STRIDE_RETURN_STACK)
        return_stack_push_if(&stride->walker->state.return_stack, shortcut->link, shortcut->calls);
    if (mode & STRIDE_COUNTS)
        return;
    /* Writing events that are not needed is cheaper than asking how many are. */
    size_t length = shortcut->length;
    cw_event *after = stride->next + length;
    stride_emit_edges(stride, shortcut->edges, SHORTCUT_BURST, offset);
    if (!(mode & STRIDE_RETURN_STACK) && UNLIKELY(length > SHORTCUT_BURST))
        stride_emit_edges(stride, shortcut->edges + SHORTCUT_BURST,
                          SHORTCUT_RANGES - SHORTCUT_BURST, offset);
    stride->next = after;
}

/* Walks the packet that has `code` in the config's table, and returns the atoms that are left. */
ALWAYS_INLINE uint32_t stride_atoms(struct stride *stride, size_t code, uint64_t offset,
                                    unsigned mode)
{
    bool is_wide = shortcuts_are_wide(mode & STRIDE_COUNTS, mode & STRIDE_RETURN_STACK);
    while (LIKELY(stride->at < stride->shortcut_limit) ||
           (stride->at > LINK_INDEX && stride_land(stride, mode) &&
            stride->at < stride->shortcut_limit)) {
        struct shortcut *shortcut =
            shortcut_at(stride->shortcuts, shortcut_index(code, stride->at), is_wide);
        if (UNLIKELY(!shortcut->uses_left)) {
            struct graph *graph = stride->walker->graph;
            graph->wanted_shortcuts[graph->wanted_count++ % WANTED_LIMIT] =
                (uint32_t)shortcut_index(code, stride->at);
            break;
        }
        stride->at = shortcut->next;
        stride->instructions += shortcut->instructions;
        if (mode & STRIDE_COUNTS)
            shortcut->uses_left--;
        if (!is_wide)
            return 1;
        const struct wide_shortcut *wide = (const void *)shortcut;
        stride_widen(stride, wide, offset, mode);
        if (LIKELY(!wide->rest))
            return 1;
        code = wide->rest - 1U;
    }
    return stride_each_atom(stride, stride->walker->config.atoms[code], offset, mode);
}

#endif
