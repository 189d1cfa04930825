/* Atoms, the careful way: this is where edges are checked, and then linked. */
#include "flow/stride.h"
#include "flow/walk.h"

void walker_atom(struct walker *walker, bool taken, bool first_traced_as_taken)
{
    if (!walk_prepare(walker) || walk_miss_again(walker))
        return;
    struct walker_state *state = &walker->state;
    struct graph *graph = walker->graph;
    uint32_t block = graph_enter(graph, &walker->cache->provider, &state->selection,
                                 state->location, walker_in_aarch64(walker));
    struct scan scan = block ? (struct scan){graph->blocks[block].edges[0].range,
                                             graph->origins.items[block].target, SCAN_WAYPOINT}
                             : walk_scan(walker, UINT64_MAX, UINT32_MAX);
    if (scan.end != SCAN_WAYPOINT) {
        walk_fail(walker, &scan);
        return;
    }

    bool linked = block && graph->blocks[block].edges[taken].next != LINK_NONE;
    if (!taken && !linked && !walk_may_skip(walker, &scan)) {
        walk_lose(walker, CW_GAP_IMAGE_MISMATCH, range_last_address(&scan.range),
                  "an unconditional branch is traced as not taken");
        return;
    }
    if (block && walker->emitter->counting) {
        graph->blocks[block].edges[taken].count++;
        walk_account(walker, scan.range.instructions);
    } else {
        walk_report(walker, scan.range, taken);
    }
    walk_follow(walker, &scan, taken, first_traced_as_taken);

    bool makes_event = scan.range.waypoint == CW_WAYPOINT_EXCEPTION_RETURN &&
                       walker->config.implies_exception_return;
    bool may_return = taken && scan.range.waypoint == CW_WAYPOINT_INDIRECT_CALL &&
                      walker->config.calls_may_return;
    if (block && !linked && !makes_event && !may_return)
        graph_link(graph, block, taken);
}

ALWAYS_INLINE uint32_t stride_over(struct walker *walker, uint32_t atoms, unsigned mode)
{
    struct stride stride;
    if (!stride_begin(&stride, walker))
        return atoms;
    atoms = stride_each_atom(&stride, atoms, walker->emitter->stamp.offset, mode);
    stride_end(&stride);
    return atoms;
}

void walker_atoms(struct walker *walker, uint32_t atoms)
{
    while (atoms > 1 && walker->state.position != POSITION_LOST) {
        atoms = stride_over(walker, atoms, stride_mode(walker));
        if (atoms > 1) {
            walker_atom(walker, atoms & 1, atoms & 1);
            atoms >>= 1;
        }
    }
}
