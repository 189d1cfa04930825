#include "flow/steps.h"

void step_confirm_target(struct walker *walker)
{
    struct course *course = &walker->course;
    uint64_t address = location_address(course->location);
    if (course->prior_position == POSITION_AWAITED)
        atlas_count_branch(walker->atlas, course->branch_view,
                           &(cw_branch){course->prior_location, address, course->selection.view});

    /* A sync or a broadcast branch repeats what the walk should have found. */
    if (course->prior_position == POSITION_REACHED &&
        address != location_address(course->prior_location)) {
        step_lose(walker, CW_GAP_IMAGE_MISMATCH, location_address(course->prior_location),
                  "the walk came here, but the trace is elsewhere");
        course->position = POSITION_GIVEN;
    }
    course->prior_position = POSITION_UNKNOWN;
}

bool step_prepare(struct walker *walker)
{
    struct course *course = &walker->course;
    step_confirm_target(walker);
    if (course->position == POSITION_AWAITED && course->return_stack.depth) {
        /* A sync may come between a return and the element that shows it to be one. */
        bool resynchronising = course->resynchronising;
        course->resynchronising = false;
        walker_target(walker, return_stack_pop(&course->return_stack));
        course->resynchronising = resynchronising;
    }

    if (course->position == POSITION_AWAITED)
        step_lose(walker, CW_GAP_NO_ADDRESS, course->location, "an indirect branch has no target");
    else if (course->position == POSITION_UNKNOWN && course->halted)
        step_lose(walker, CW_GAP_NO_SYNC, CW_NO_ADDRESS, HALTED_DETAIL);
    else if (course->position == POSITION_UNKNOWN)
        step_lose(walker, CW_GAP_NO_ADDRESS, CW_NO_ADDRESS, "no address has been traced yet");
    else if (course->position != POSITION_LOST && !course->has_context)
        step_lose(walker, CW_GAP_NO_ADDRESS, location_address(course->location),
                  "no context has been traced yet");
    return course->position != POSITION_LOST && walker->graph;
}

struct scanner step_scanner(struct walker *walker)
{
    return (struct scanner){
        .provider = &walker->atlas->provider,
        .selection = &walker->course.selection,
        .waypoints = walker->dialect.waypoints,
    };
}

struct scan step_scan(struct walker *walker, uint64_t stop, uint32_t count)
{
    struct scanner scanner = step_scanner(walker);
    uint64_t location = walker->course.location;
    return scan_code(&scanner, location_address(location),
                     location_isa(location, walker_in_aarch64(walker)), stop, count);
}

void step_report(struct walker *walker, cw_range range, bool taken)
{
    if (!range.instructions)
        return;
    struct emitter *emitter = walker->emitter;
    range.flags |= taken ? CW_RANGE_TAKEN : 0;
    step_account(walker, range.instructions);
    if (emitter->counting)
        atlas_count_range(walker->atlas, emitter->stamp.view, &range);
    else
        emit(emitter, CW_EVENT_RANGE)->range = range;
}

void step_follow(struct walker *walker, const struct scan *scan, bool taken, bool pushes)
{
    struct course *course = &walker->course;
    const cw_range *range = &scan->range;
    if (pushes && walker->dialect.has_return_stack && waypoint_is_call(range->waypoint))
        return_stack_push(&course->return_stack, range_end_location(range));

    if (taken && waypoint_is_indirect(range->waypoint)) {
        course->position = POSITION_AWAITED;
        course->location = range_last_address(range);
        course->branch_view = course->selection.view;
        if (range->waypoint == CW_WAYPOINT_EXCEPTION_RETURN &&
            walker->dialect.implies_exception_return)
            emit(walker->emitter, CW_EVENT_EXCEPTION_RETURN);
    } else {
        course->position = POSITION_REACHED;
        course->location =
            taken && waypoint_is_direct(range->waypoint) ? scan->target : range_end_location(range);
    }
}

bool step_may_skip(struct walker *walker, const struct scan *scan)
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
    struct scanner scanner = step_scanner(walker);
    return scan_finds_it_before(&scanner, range);
}

void step_fail(struct walker *walker, const struct scan *scan)
{
    if (scan->end == SCAN_DATA) {
        step_lose(walker, CW_GAP_IMAGE_MISMATCH, scan->range.end, "the walk runs into data");
        return;
    }
    step_report(walker, scan->range, true);
    step_miss(walker, scan->range.end);
}
