#include "flow/stride.h"

static void move_to(struct walker *walker, uint32_t at, bool given)
{
    struct walker_state *state = &walker->state;
    const struct graph *graph = walker->graph;
    uint32_t index = at & LINK_INDEX;
    state->position = given ? POSITION_GIVEN : POSITION_REACHED;
    if (at & LINK_INDIRECT) {
        state->position = POSITION_AWAITED;
        state->location = range_last_address(&graph->blocks[index].edges[0].range);
        state->branch_view = state->selection.view;
    } else if (at & LINK_FAR) {
        state->location = graph_destination(graph, index / 2, index % 2);
    } else {
        state->location = range_start_location(&graph->blocks[index].edges[0].range);
    }
}

void stride_settle(struct walker *walker, uint32_t at, uint64_t instructions, bool given)
{
    walker->emitter->totals->instructions += instructions;
    if (instructions || given)
        move_to(walker, at, given);

    struct graph *graph = walker->graph;
    if (graph->wanted_count)
        shortcuts_learn(graph, walker->emitter->counting);
    if (graph->wanted_branch[0])
        graph->failed |=
            !map_add(&graph->branch_counts, graph->wanted_branch[0], graph->wanted_branch[1]);
    graph->wanted_branch[0] = 0;
}
