#include "flow/walk.h"

static void count_branch(struct walker *walker)
{
    const struct walker_state *state = &walker->state;
    struct block_cache *blocks = &walker->caches->blocks;
    cw_branch branch = {state->prior_location, location_address(state->location),
                        state->selection.view};
    uint32_t edge = block_cache_branch_edge(blocks, state->branch_view, &branch);
    if (!edge)
        return;
    block_cache_count(blocks, edge, 1);
    if (state->branch_view == branch.to_view)
        recorder_add_branch(walker, &branch, edge);
}

void walk_confirm_target(struct walker *walker)
{
    struct walker_state *state = &walker->state;
    uint64_t address = location_address(state->location);
    if (state->prior_position == POSITION_AWAITED && walker->caches)
        count_branch(walker);

    /* A sync or a broadcast branch repeats what the walk should have found. */
    if (state->prior_position == POSITION_REACHED &&
        address != location_address(state->prior_location)) {
        walk_lose(walker, CW_GAP_IMAGE_MISMATCH, location_address(state->prior_location),
                  "the walk came here, but the trace is elsewhere");
        state->position = POSITION_GIVEN;
    }
    state->prior_position = POSITION_UNKNOWN;
}

static void take_return(struct walker *walker)
{
    struct walker_state *state = &walker->state;
    struct return_stack *stack = &state->return_stack;
    uint64_t location = return_stack_pop(stack);
    /* The call pushed its own return address after it had popped its target. */
    if (state->branch_is_call) {
        uint64_t own = location;
        location = return_stack_pop(stack);
        return_stack_push(stack, own);
    }
    /* A sync may come between a return and the element that shows it to be one. */
    bool resynchronising = state->resynchronising;
    state->resynchronising = false;
    walker_target(walker, location);
    state->resynchronising = resynchronising;
}

bool walk_prepare(struct walker *walker)
{
    struct walker_state *state = &walker->state;
    if (walker->recorder)
        walker->recorder->entry.confirms_target = true;
    if (state->prior_position != POSITION_UNKNOWN)
        walk_confirm_target(walker);
    if (state->position == POSITION_AWAITED && state->return_stack.depth > state->branch_is_call)
        take_return(walker);

    if (state->position == POSITION_AWAITED)
        walk_lose(walker, CW_GAP_NO_ADDRESS, state->location, "an indirect branch has no target");
    else if (state->position == POSITION_UNKNOWN && state->halted)
        walk_lose(walker, CW_GAP_NO_SYNC, CW_NO_ADDRESS, HALTED_DETAIL);
    else if (state->position == POSITION_UNKNOWN)
        walk_lose(walker, CW_GAP_NO_ADDRESS, CW_NO_ADDRESS, "no address has been traced yet");
    else if (state->position != POSITION_LOST && !state->has_context)
        walk_lose(walker, CW_GAP_NO_ADDRESS, location_address(state->location),
                  "no context has been traced yet");
    return state->position != POSITION_LOST && walker->caches;
}

struct scanner walk_scanner(struct walker *walker)
{
    return (struct scanner){
        .provider = &walker->cache->provider,
        .selection = &walker->state.selection,
        .waypoints = walker->config.waypoints,
    };
}

struct scan walk_scan(struct walker *walker, uint64_t stop, uint32_t count)
{
    struct scanner scanner = walk_scanner(walker);
    uint64_t location = walker->state.location;
    return scan_code(&scanner, location_address(location),
                     location_isa(location, walker_in_aarch64(walker)), stop, count);
}

/* `edge` is the range's, or 0 if it has none and needs none. */
ALWAYS_INLINE void report(struct walker *walker, const cw_range *range, bool taken, uint32_t edge)
{
    struct emitter *emitter = walker->emitter;
    emitter->totals->instructions += range->instructions;
    walker->state.loss = NO_LOSS;
    recorder_add_step(walker, edge, 0);
    if (!emitter->counting) {
        cw_range *reported = &emit_always(emitter, CW_EVENT_RANGE)->range;
        *reported = *range;
        reported->flags |= taken * CW_RANGE_TAKEN;
    } else if (edge) {
        block_cache_count(&walker->caches->blocks, edge, 1);
    }
}

void walk_report(struct walker *walker, cw_range range, bool taken)
{
    if (!range.instructions)
        return;
    uint32_t edge = 0;
    range.flags |= taken * CW_RANGE_TAKEN;
    if (walker->emitter->counting || walker->recorder)
        edge = block_cache_range_edge(&walker->caches->blocks, walker->emitter->stamp.view, &range);
    report(walker, &range, taken, edge);
}

void walk_follow(struct walker *walker, const struct scan *scan, bool taken, bool pushes)
{
    struct walker_state *state = &walker->state;
    const cw_range *range = &scan->range;
    bool is_call = pushes && waypoint_is_call(range->waypoint);
    if (walker->config.has_return_stack && is_call) {
        return_stack_push(&state->return_stack, range_end_location(range));
        recorder_add_call(walker, range_end_location(range));
    }

    if (taken && waypoint_is_indirect(range->waypoint)) {
        state->position = POSITION_AWAITED;
        state->location = range_last_address(range);
        state->branch_view = state->selection.view;
        state->branch_is_call = walker->config.calls_may_return && is_call;
        if (range->waypoint == CW_WAYPOINT_EXCEPTION_RETURN &&
            walker->config.implies_exception_return) {
            emit(walker->emitter, CW_EVENT_EXCEPTION_RETURN);
            recorder_spoil(walker);
        }
    } else {
        state->position = POSITION_REACHED;
        state->location =
            taken && waypoint_is_direct(range->waypoint) ? scan->target : range_end_location(range);
    }
}

bool walk_may_skip(struct walker *walker, const struct scan *scan)
{
    const cw_range *range = &scan->range;
    bool direct = waypoint_is_direct(range->waypoint);
    if (range->flags & CW_RANGE_CONDITIONAL)
        return true;
    /* Some trace units give N for a branch to the next instruction. */
    if (direct && scan->target == range_end_location(range))
        return true;
    if (range->isa != CW_ISA_T32)
        return false;
    struct scanner scanner = walk_scanner(walker);
    return scan_finds_it_before(&scanner, range);
}

void walk_fail(struct walker *walker, const struct scan *scan)
{
    if (scan->end == SCAN_DATA) {
        walk_lose(walker, CW_GAP_IMAGE_MISMATCH, scan->range.end, "the walk runs into data");
        return;
    }
    walk_report(walker, scan->range, true);
    walk_miss(walker, scan->range.end);
}

/* `edge` is that of the atom just walked, or 0. Returns this atom's, if it led to a known location.
 */
ALWAYS_INLINE uint32_t walk_atom(struct walker *walker, uint32_t edge, bool taken, bool pushes)
{
    uint32_t block = edge ? block_cache_follow(&walker->caches->blocks, edge) : 0;
    if (!block) {
        if (!walk_prepare(walker) || walk_miss_again(walker))
            return 0;
        block = walk_find_block(walker);
        if (edge)
            block_cache_link(&walker->caches->blocks, edge, block);
    }
    struct scan scan = block ? block_cache_scan(&walker->caches->blocks, block)
                             : walk_scan(walker, UINT64_MAX, UINT32_MAX);
    if (scan.end != SCAN_WAYPOINT) {
        walk_fail(walker, &scan);
        return 0;
    }
    if (!taken && !walk_may_skip(walker, &scan)) {
        walk_lose(walker, CW_GAP_IMAGE_MISMATCH, range_last_address(&scan.range),
                  "an unconditional branch is traced as not taken");
        return 0;
    }
    if (block)
        report(walker, &scan.range, taken, 2 * block + taken);
    else
        walk_report(walker, scan.range, taken);
    walk_follow(walker, &scan, taken, pushes);
    return block && walker->state.position == POSITION_REACHED ? 2 * block + taken : 0;
}

void walker_atom(struct walker *walker, bool taken, bool first_traced_as_taken)
{
    walk_atom(walker, 0, taken, first_traced_as_taken);
}

__attribute__((flatten)) uint32_t walk_atoms(struct walker *walker, uint32_t edge, uint32_t atoms)
{
    for (; atoms > 1 && walker->state.position != POSITION_LOST; atoms >>= 1)
        edge = walk_atom(walker, edge, atoms & 1, atoms & 1);
    return edge;
}

void walker_atoms(struct walker *walker, uint32_t atoms)
{
    walk_atoms(walker, 0, atoms);
}
