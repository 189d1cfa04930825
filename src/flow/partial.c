/* The elements that run up to an address or for a count, and so may end within a block. */
#include "flow/walk.h"

static void extend(cw_range *range, const cw_range *more)
{
    cw_range joined = *more;
    if (!more->instructions)
        return;
    if (range->instructions) {
        joined.start = range->start;
        joined.instructions += range->instructions;
    }
    *range = joined;
}

/* Scans on past the waypoints that `passes` allows, as if they were not taken. */
static struct scan scan_across(struct walker *walker, uint64_t stop, uint32_t count,
                               bool (*passes)(struct walker *, const struct scan *))
{
    struct scan whole = walk_scan(walker, stop, count);
    struct scanner scanner = walk_scanner(walker);
    while (whole.end == SCAN_WAYPOINT && whole.range.end < stop &&
           whole.range.instructions < MIN(count, SCAN_LIMIT) && passes(walker, &whole)) {
        struct scan more = scan_code(&scanner, whole.range.end, whole.range.isa, stop,
                                     count - whole.range.instructions);
        extend(&whole.range, &more.range);
        whole.target = more.target;
        whole.end = more.end;
    }
    return whole;
}

static bool is_not_branch(struct walker *walker, const struct scan *scan)
{
    (void)walker;
    return !waypoint_is_direct(scan->range.waypoint) && !waypoint_is_indirect(scan->range.waypoint);
}

/* Runs past the waypoints before an address as not taken, if each of them can have been. */
static void run_past_untraced_n(struct walker *walker, uint64_t address)
{
    struct scan whole = scan_across(walker, address, UINT32_MAX, walk_may_skip);
    if (whole.end == SCAN_DATA || (whole.end == SCAN_WAYPOINT &&
                                   !(whole.range.end == address && walk_may_skip(walker, &whole))))
        return;
    if (walker->opencsd->join_source_address && whole.end != SCAN_MISSING) {
        walk_report(walker, whole.range, whole.end == SCAN_STOPPED);
        walker->state.location = range_end_location(&whole.range);
        return;
    }
    struct scan scan;
    while ((scan = walk_scan(walker, address, UINT32_MAX)).end == SCAN_WAYPOINT) {
        walk_report(walker, scan.range, false);
        walk_follow(walker, &scan, false, false);
    }
}

static void run_to_exception(struct walker *walker, uint64_t return_address, unsigned flags)
{
    struct walker_state *state = &walker->state;
    if (walker->opencsd->repeat_missing_code && state->position == POSITION_LOST &&
        state->loss == CW_GAP_NO_IMAGE && state->missing_address < return_address)
        walk_fail(walker, &(struct scan){.range.end = state->missing_address, .end = SCAN_MISSING});
    if (state->position == POSITION_UNKNOWN || !walk_prepare(walker))
        return;
    bool precise = !(flags & EXCEPTION_MAY_BE_IMPRECISE);
    uint64_t address = location_address(state->location);
    if (address > return_address) {
        if (state->position == POSITION_REACHED && precise)
            walk_lose(walker, CW_GAP_IMAGE_MISMATCH, address,
                      "the walk came here, past where the exception was taken");
        else
            walker_leave(walker);
        return;
    }

    struct scan scan = walk_scan(walker, return_address, UINT32_MAX);
    if (scan.end == SCAN_WAYPOINT && flags & EXCEPTION_AFTER_UNTRACED_N) {
        run_past_untraced_n(walker, return_address);
        scan = walk_scan(walker, return_address, UINT32_MAX);
    }
    if (!precise && (scan.end == SCAN_WAYPOINT || scan.end == SCAN_DATA))
        walker_leave(walker);
    else if (scan.end == SCAN_WAYPOINT)
        walk_lose(walker, CW_GAP_IMAGE_MISMATCH, range_last_address(&scan.range),
                  "a branch before the exception is not traced");
    else if (scan.end == SCAN_MISSING || scan.end == SCAN_DATA)
        walk_fail(walker, &scan);
    else
        walk_report(walker, scan.range, true);
}

void walker_exception(struct walker *walker, const cw_exception *exception, unsigned flags)
{
    struct walker_state *state = &walker->state;
    if (state->halted && !walk_prepare(walker))
        return;
    if (exception->return_address == CW_NO_ADDRESS) {
        walker_leave(walker);
    } else {
        run_to_exception(walker, exception->return_address, flags);
        /* A handler at the very next instruction needs no address (DDI 0608, D6.9.13). */
        if (state->position > POSITION_AWAITED) {
            state->position = POSITION_PRESUMED;
            state->location = exception->return_address | (flags & EXCEPTION_FROM_T32);
        }
    }
    emit(walker->emitter, CW_EVENT_EXCEPTION)->exception = *exception;
}

/* Runs from the walker's location to the waypoint at `address`. */
static bool run_to_source(struct walker *walker, uint64_t address)
{
    cw_range joined = {0};
    for (;;) {
        struct scan scan = walk_scan(walker, UINT64_MAX, UINT32_MAX);
        if (scan.end != SCAN_WAYPOINT) {
            walk_report(walker, joined, false);
            walk_fail(walker, &scan);
            return false;
        }
        uint64_t last = range_last_address(&scan.range);
        bool arrived = last == address;
        if (!arrived && (last > address || !walk_may_skip(walker, &scan))) {
            walk_report(walker, joined, false);
            walk_lose(walker, CW_GAP_IMAGE_MISMATCH, last,
                      "the walk cannot reach the branch that was traced");
            return false;
        }

        extend(&joined, &scan.range);
        if (arrived || !walker->opencsd->join_source_address) {
            walk_report(walker, joined, arrived);
            joined.instructions = 0;
        }
        walk_follow(walker, &scan, arrived, arrived);
        if (arrived)
            return true;
    }
}

void walker_source_address(struct walker *walker, uint64_t location)
{
    struct walker_state *state = &walker->state;
    uint64_t address = location_address(location);
    if (walk_prepare(walker) && run_to_source(walker, address))
        return;
    /* However execution got there, that one instruction ran. */
    bool just_failed_there = state->loss != NO_LOSS && state->missing_address == address;
    if (state->has_context && !state->halted && walker->caches && !just_failed_there) {
        state->position = POSITION_PRESUMED;
        state->location = location;
        run_to_source(walker, address);
    }
}

void walker_run_straight(struct walker *walker, uint64_t address)
{
    const struct walker_state *state = &walker->state;
    while (state->position >= POSITION_GIVEN && location_address(state->location) < address &&
           walk_prepare(walker)) {
        struct scan scan = walk_scan(walker, address, UINT32_MAX);
        bool is_branch = !is_not_branch(walker, &scan);
        if (scan.end != SCAN_WAYPOINT || (is_branch && !walk_may_skip(walker, &scan)))
            return;
        walk_report(walker, scan.range, !is_branch);
        walk_follow(walker, &scan, false, false);
    }
}

void walker_jump(struct walker *walker, uint64_t location, uint64_t next)
{
    uint64_t address = location_address(location);
    walker_run_straight(walker, address);
    /* An instruction that is no waypoint may still make the processor fetch the next one anew. */
    if (next > address && next - address <= 4 && walk_prepare(walker)) {
        struct scan scan = walk_scan(walker, next, UINT32_MAX);
        if (scan.end == SCAN_STOPPED && scan.range.end == next &&
            range_last_address(&scan.range) == address) {
            walk_report(walker, scan.range, true);
            walk_follow(walker, &scan, false, false);
            return;
        }
    }
    walker_source_address(walker, location);
}

/* The path is known only if no branch comes before the last instruction. */
static bool run_counted(struct walker *walker, uint32_t count, uint64_t next)
{
    struct scan scan = scan_across(walker, UINT64_MAX, count, is_not_branch);
    const cw_range *range = &scan.range;
    bool branches = !is_not_branch(walker, &scan);
    if (!count || range->instructions != count || (!branches && range->end != next))
        return false;
    bool skipped = branches && range->flags & CW_RANGE_CONDITIONAL && range->end == next;
    walk_report(walker, *range, !skipped);
    if (waypoint_is_indirect(range->waypoint) && !skipped) {
        walker->state.position = POSITION_AWAITED;
        walker->state.location = range_last_address(range);
        walker->state.branch_view = walker->state.selection.view;
    } else {
        walker->state.position = POSITION_UNKNOWN;
    }
    return true;
}

void walker_q(struct walker *walker, uint32_t count, uint64_t next)
{
    struct walker_state *state = &walker->state;
    bool located = walk_prepare(walker);
    bool has_next = next != CW_NO_ADDRESS;
    if (!located || !has_next || !run_counted(walker, count, location_address(next))) {
        cw_unknown_path *path = &emit(walker->emitter, CW_EVENT_UNKNOWN_PATH)->unknown_path;
        path->start = located ? location_address(state->location) : CW_NO_ADDRESS;
        path->next = has_next ? location_address(next) : CW_NO_ADDRESS;
        path->instructions = count;
        path->isa = location_isa(has_next ? next : state->location, walker_in_aarch64(walker));
        state->position = POSITION_UNKNOWN;
    }
    if (has_next)
        walker_tentative_target(walker, next);
}
