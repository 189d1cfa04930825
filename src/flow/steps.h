/* The parts that the walker's careful steps are made of. */
#ifndef FLOW_STEPS_H
#define FLOW_STEPS_H

#include "flow/walker.h"

/* Checks or counts a tentative target, if there is one, now that it is final. */
void step_confirm_target(struct walker *walker);

/* Readies the walker to run from its location, popping the return stack if that is due. If it
 * cannot, a gap has said why. */
bool step_prepare(struct walker *walker);

struct scanner step_scanner(struct walker *walker);

/* Scans from the walker's location; see scan_code. */
struct scan step_scan(struct walker *walker, uint64_t stop, uint32_t count);

static inline void step_account(struct walker *walker, uint32_t instructions)
{
    walker->emitter->totals->instructions += instructions;
    walker->course.loss = NO_LOSS;
}

/* Reports that a range ran, unless it is empty. */
void step_report(struct walker *walker, cw_range range, bool taken);

/* Moves the walker past the waypoint that ends a scan. */
void step_follow(struct walker *walker, const struct scan *scan, bool taken, bool pushes);

/* Whether the waypoint that ends a scan can have been not taken. */
bool step_may_skip(struct walker *walker, const struct scan *scan);

/* Reports a gap at an address, and waits for the trace to give another. */
static inline void step_lose(struct walker *walker, cw_gap_reason reason, uint64_t address,
                             const char *detail)
{
    struct course *course = &walker->course;
    emit_gap(walker->emitter, reason, address, detail);
    course->position = POSITION_LOST;
    course->prior_position = POSITION_UNKNOWN;
    course->loss = reason;
    course->missing_address = address;
    course->missing_view = course->selection.view;
    /* Calls and returns go unseen from here. */
    course->return_stack.depth = 0;
}

static inline void step_miss(struct walker *walker, uint64_t address)
{
    step_lose(walker, CW_GAP_NO_IMAGE, address, "there is no code at this address");
}

/* Reports a miss at once, if the walker is at a location that has lately had no code. */
static inline bool step_miss_again(struct walker *walker)
{
    const struct course *course = &walker->course;
    if (course->position < POSITION_GIVEN || course->prior_position != POSITION_UNKNOWN ||
        !course->has_context || !walker->graph ||
        !graph_knows_hole(walker->graph, course->location,
                          target_tag(&course->selection, walker_in_aarch64(walker))))
        return false;
    step_miss(walker, location_address(course->location));
    return true;
}

/* Reports a scan that ended in SCAN_MISSING or SCAN_DATA. */
void step_fail(struct walker *walker, const struct scan *scan);

#endif
