#include "flow/walk.h"

void walk_confirm_target(struct walker *walker)
{
    struct walker_state *state = &walker->state;
    uint64_t address = location_address(state->location);
    if (state->prior_position == POSITION_AWAITED)
        code_cache_count_branch(
            walker->cache, state->branch_view,
            &(cw_branch){state->prior_location, address, state->selection.view});

    /* A sync or a broadcast branch repeats what the walk should have found. */
    if (state->prior_position == POSITION_REACHED &&
        address != location_address(state->prior_location)) {
        walk_lose(walker, CW_GAP_IMAGE_MISMATCH, location_address(state->prior_location),
                  "the walk came here, but the trace is elsewhere");
        state->position = POSITION_GIVEN;
    }
    state->prior_position = POSITION_UNKNOWN;
}

bool walk_prepare(struct walker *walker)
{
    struct walker_state *state = &walker->state;
    walk_confirm_target(walker);
    if (state->position == POSITION_AWAITED && state->return_stack.depth) {
        /* A sync may come between a return and the element that shows it to be one. */
        bool resynchronising = state->resynchronising;
        state->resynchronising = false;
        walker_target(walker, return_stack_pop(&state->return_stack));
        state->resynchronising = resynchronising;
    }

    if (state->position == POSITION_AWAITED)
        walk_lose(walker, CW_GAP_NO_ADDRESS, state->location, "an indirect branch has no target");
    else if (state->position == POSITION_UNKNOWN && state->halted)
        walk_lose(walker, CW_GAP_NO_SYNC, CW_NO_ADDRESS, HALTED_DETAIL);
    else if (state->position == POSITION_UNKNOWN)
        walk_lose(walker, CW_GAP_NO_ADDRESS, CW_NO_ADDRESS, "no address has been traced yet");
    else if (state->position != POSITION_LOST && !state->has_context)
        walk_lose(walker, CW_GAP_NO_ADDRESS, location_address(state->location),
                  "no context has been traced yet");
    return state->position != POSITION_LOST && walker->graph;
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

void walk_report(struct walker *walker, cw_range range, bool taken)
{
    if (!range.instructions)
        return;
    struct emitter *emitter = walker->emitter;
    range.flags |= taken ? CW_RANGE_TAKEN : 0;
    walk_account(walker, range.instructions);
    if (emitter->counting)
        code_cache_count_range(walker->cache, emitter->stamp.view, &range);
    else
        emit(emitter, CW_EVENT_RANGE)->range = range;
}

void walk_follow(struct walker *walker, const struct scan *scan, bool taken, bool pushes)
{
    struct walker_state *state = &walker->state;
    const cw_range *range = &scan->range;
    if (pushes && walker->config.has_return_stack && waypoint_is_call(range->waypoint))
        return_stack_push(&state->return_stack, range_end_location(range));

    if (taken && waypoint_is_indirect(range->waypoint)) {
        state->position = POSITION_AWAITED;
        state->location = range_last_address(range);
        state->branch_view = state->selection.view;
        if (range->waypoint == CW_WAYPOINT_EXCEPTION_RETURN &&
            walker->config.implies_exception_return)
            emit(walker->emitter, CW_EVENT_EXCEPTION_RETURN);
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
