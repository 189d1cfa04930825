/* Runs: instructions that the trace counts, as ETMv3 does, or names the last of, as PTM's waypoint
 * update does. Either may end within a block. */
#ifndef FLOW_RUNS_H
#define FLOW_RUNS_H

#include "flow/stride.h"

/* How a run ends. All its other instructions passed their conditions. */
enum {
    RUN_GOES_ON = 0, /* more may be added to it */
    RUN_STOPS = 1,
    RUN_FAILS = 2,   /* its last instruction failed its condition */
    RUN_EXCEPTS = 4, /* an exception follows, so its last instruction may be undefined */
};

/* Reports the first range of a run, and returns how many instructions that accounts for: all, if
 * it meets a gap, and none if the run goes on and has yet to fill a block. */
uint32_t walker_run(struct walker *walker, uint32_t count, unsigned ending);

/* Runs up to and including the instruction that holds an address, which is not a waypoint. */
void walker_run_through(struct walker *walker, uint64_t address);

/* Whether stride_run would do as walker_run does. */
static inline bool walker_runs_in_blocks(const struct walker *walker)
{
    return walker->state.position != POSITION_PRESUMED;
}

enum run_step {
    RUN_STEPPED,
    RUN_WAITS,    /* it has yet to fill a block */
    RUN_DECLINED, /* the step has to be a careful one */
};

/* The quick form of walker_run, for a run that fails or goes on. Takes the range from `*count`. */
ALWAYS_INLINE enum run_step stride_run(struct stride *stride, uint32_t *count, bool fails,
                                       uint64_t offset, unsigned mode)
{
    if (UNLIKELY(stride->at > LINK_INDEX) && !stride_land(stride, mode))
        return RUN_DECLINED;
    struct block *block = &stride->blocks[stride->at];
    uint32_t length = block->edges[0].range.instructions;
    if (*count < length) {
        if (!fails)
            return RUN_WAITS;
        uint32_t cut = graph_find_cut(stride->walker->graph, stride->at, *count);
        if (UNLIKELY(!cut))
            return RUN_DECLINED;
        block = &stride->blocks[cut];
        length = *count;
    }
    struct edge *edge = &block->edges[!(fails & (*count == length))];
    if (UNLIKELY(edge->next == LINK_NONE))
        return RUN_DECLINED;
    stride_cross(stride, edge, offset, mode);
    *count -= length;
    return RUN_STEPPED;
}

#endif
