/* The elements that run up to an address or for a count, and so may end within a block. */
#include "flow/steps.h"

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
    struct scan whole = step_scan(walker, stop, count);
    struct scanner scanner = step_scanner(walker);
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
    struct scan whole = scan_across(walker, address, UINT32_MAX, step_may_skip);
    if (whole.end == SCAN_DATA || (whole.end == SCAN_WAYPOINT &&
                                   !(whole.range.end == address && step_may_skip(walker, &whole))))
        return;
    if (walker->opencsd->join_source_address && whole.end != SCAN_MISSING) {
        step_report(walker, whole.range, whole.end == SCAN_STOPPED);
        walker->course.location = range_end_location(&whole.range);
        return;
    }
    struct scan scan;
    while ((scan = step_scan(walker, address, UINT32_MAX)).end == SCAN_WAYPOINT) {
        step_report(walker, scan.range, false);
        step_follow(walker, &scan, false, false);
    }
}

static void run_to_exception(struct walker *walker, uint64_t return_address, unsigned flags)
{
    struct course *course = &walker->course;
    if (walker->opencsd->repeat_missing_code && course->position == POSITION_LOST &&
        course->loss == CW_GAP_NO_IMAGE && course->missing_address < return_address)
        step_fail(walker,
                  &(struct scan){.range.end = course->missing_address, .end = SCAN_MISSING});
    if (course->position == POSITION_UNKNOWN || !step_prepare(walker))
        return;
    bool precise = !(flags & EXCEPTION_MAY_BE_IMPRECISE);
    uint64_t address = location_address(course->location);
    if (address > return_address) {
        if (course->position == POSITION_REACHED && precise)
            step_lose(walker, CW_GAP_IMAGE_MISMATCH, address,
                      "the walk came here, past where the exception was taken");
        else
            walker_leave(walker);
        return;
    }

    struct scan scan = step_scan(walker, return_address, UINT32_MAX);
    if (scan.end == SCAN_WAYPOINT && flags & EXCEPTION_AFTER_UNTRACED_N) {
        run_past_untraced_n(walker, return_address);
        scan = step_scan(walker, return_address, UINT32_MAX);
    }
    if (!precise && (scan.end == SCAN_WAYPOINT || scan.end == SCAN_DATA))
        walker_leave(walker);
    else if (scan.end == SCAN_WAYPOINT)
        step_lose(walker, CW_GAP_IMAGE_MISMATCH, range_last_address(&scan.range),
                  "a branch before the exception is not traced");
    else if (scan.end == SCAN_MISSING || scan.end == SCAN_DATA)
        step_fail(walker, &scan);
    else
        step_report(walker, scan.range, true);
}

void walker_exception(struct walker *walker, const cw_exception *exception, unsigned flags)
{
    struct course *course = &walker->course;
    if (course->halted && !step_prepare(walker))
        return;
    if (exception->return_address == CW_NO_ADDRESS) {
        walker_leave(walker);
    } else {
        run_to_exception(walker, exception->return_address, flags);
        /* A handler at the very next instruction needs no address (DDI 0608, D6.9.13). */
        if (course->position > POSITION_AWAITED) {
            course->position = POSITION_PRESUMED;
            course->location = exception->return_address | (flags & EXCEPTION_FROM_T32);
        }
    }
    emit(walker->emitter, CW_EVENT_EXCEPTION)->exception = *exception;
}

/* Runs from the walker's location to the waypoint at `address`. */
static bool run_to_source(struct walker *walker, uint64_t address)
{
    cw_range joined = {0};
    for (;;) {
        struct scan scan = step_scan(walker, UINT64_MAX, UINT32_MAX);
        if (scan.end != SCAN_WAYPOINT) {
            step_report(walker, joined, false);
            step_fail(walker, &scan);
            return false;
        }
        uint64_t last = range_last_address(&scan.range);
        bool arrived = last == address;
        if (!arrived && (last > address || !step_may_skip(walker, &scan))) {
            step_report(walker, joined, false);
            step_lose(walker, CW_GAP_IMAGE_MISMATCH, last,
                      "the walk cannot reach the branch that was traced");
            return false;
        }

        extend(&joined, &scan.range);
        if (arrived || !walker->opencsd->join_source_address) {
            step_report(walker, joined, arrived);
            joined.instructions = 0;
        }
        step_follow(walker, &scan, arrived, arrived);
        if (arrived)
            return true;
    }
}

void walker_source_address(struct walker *walker, uint64_t location)
{
    struct course *course = &walker->course;
    uint64_t address = location_address(location);
    if (step_prepare(walker) && run_to_source(walker, address))
        return;
    /* However execution got there, that one instruction ran. */
    bool just_failed_there = course->loss != NO_LOSS && course->missing_address == address;
    if (course->has_context && !course->halted && walker->graph && !just_failed_there) {
        course->position = POSITION_PRESUMED;
        course->location = location;
        run_to_source(walker, address);
    }
}

void walker_run_straight(struct walker *walker, uint64_t address)
{
    const struct course *course = &walker->course;
    while (course->position >= POSITION_GIVEN && location_address(course->location) < address &&
           step_prepare(walker)) {
        struct scan scan = step_scan(walker, address, UINT32_MAX);
        bool is_branch = !is_not_branch(walker, &scan);
        if (scan.end != SCAN_WAYPOINT || (is_branch && !step_may_skip(walker, &scan)))
            return;
        step_report(walker, scan.range, !is_branch);
        step_follow(walker, &scan, false, false);
    }
}

void walker_jump(struct walker *walker, uint64_t location, uint64_t next)
{
    uint64_t address = location_address(location);
    walker_run_straight(walker, address);
    /* An instruction that is no waypoint may still make the processor fetch the next one anew. */
    if (next > address && next - address <= 4 && step_prepare(walker)) {
        struct scan scan = step_scan(walker, next, UINT32_MAX);
        if (scan.end == SCAN_STOPPED && scan.range.end == next &&
            range_last_address(&scan.range) == address) {
            step_report(walker, scan.range, true);
            step_follow(walker, &scan, false, false);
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
    step_report(walker, *range, !skipped);
    if (waypoint_is_indirect(range->waypoint) && !skipped) {
        walker->course.position = POSITION_AWAITED;
        walker->course.location = range_last_address(range);
        walker->course.branch_view = walker->course.selection.view;
    } else {
        walker->course.position = POSITION_UNKNOWN;
    }
    return true;
}

void walker_q(struct walker *walker, uint32_t count, uint64_t next)
{
    struct course *course = &walker->course;
    bool located = step_prepare(walker);
    bool has_next = next != CW_NO_ADDRESS;
    if (!located || !has_next || !run_counted(walker, count, location_address(next))) {
        cw_unknown_path *path = &emit(walker->emitter, CW_EVENT_UNKNOWN_PATH)->unknown_path;
        path->start = located ? location_address(course->location) : CW_NO_ADDRESS;
        path->next = has_next ? location_address(next) : CW_NO_ADDRESS;
        path->instructions = count;
        path->isa = location_isa(has_next ? next : course->location, walker_in_aarch64(walker));
        course->position = POSITION_UNKNOWN;
    }
    if (has_next)
        walker_tentative_target(walker, next);
}
