/* The elements that move the walker without running anything. */
#include "flow/walker.h"

#include "flow/steps.h"

static void select_code(struct walker *walker)
{
    struct course *course = &walker->course;
    const struct code_provider *provider = &walker->atlas->provider;
    struct circumstances circumstances = {
        .buffer = walker->buffer,
        .source = walker->emitter->stamp.source,
        .context = course->has_context ? &course->context : NULL,
        .timestamp = course->timestamp,
    };
    course->selection = provider->select(provider->self, &circumstances);
    walker->emitter->stamp.view = course->selection.view;
}

void walker_start(struct walker *walker, struct dialect dialect, bool has_return_stack)
{
    bool first = !walker->dialect.atoms;
    dialect.has_return_stack = has_return_stack;
    walker->dialect = dialect;
    walker->graph = atlas_graph(walker->atlas, &dialect);
    if (first) {
        walker->course.loss = NO_LOSS;
        select_code(walker);
    }
}

bool walkers_agree(const struct walker *first, const struct walker *second)
{
    const struct course *a = &first->course, *b = &second->course;
    bool located = a->position >= POSITION_AWAITED;
    bool awaited = a->position == POSITION_AWAITED || a->prior_position == POSITION_AWAITED;
    return !memcmp(&first->dialect.waypoints, &second->dialect.waypoints,
                   sizeof first->dialect.waypoints) &&
           a->position == b->position && (!located || a->location == b->location) &&
           a->prior_position == b->prior_position &&
           (a->prior_position == POSITION_UNKNOWN || a->prior_location == b->prior_location) &&
           (!awaited || a->branch_view == b->branch_view) && a->loss == b->loss &&
           a->halted == b->halted &&
           (a->loss == NO_LOSS ||
            (a->missing_address == b->missing_address && a->missing_view == b->missing_view)) &&
           a->has_context == b->has_context && a->resynchronising == b->resynchronising &&
           a->timestamp == b->timestamp && !memcmp(&a->context, &b->context, sizeof a->context) &&
           a->selection.view == b->selection.view && a->selection.until == b->selection.until &&
           return_stacks_agree(&a->return_stack, &b->return_stack);
}

void walker_tentative_target(struct walker *walker, uint64_t location)
{
    struct course *course = &walker->course;
    if (course->halted)
        return;
    bool to_count = course->position == POSITION_AWAITED && walker->emitter->counting &&
                    walker->atlas->counts_branches;
    bool to_check = course->position == POSITION_REACHED &&
                    location_address(location) != location_address(course->location);
    if (to_count || to_check) {
        course->prior_position = course->position;
        course->prior_location = course->location;
    }

    /* Emptying it any sooner would lose a return that straddles the sync. */
    if (course->resynchronising)
        course->return_stack.depth = 0;
    course->resynchronising = false;
    course->position = POSITION_GIVEN;
    course->location = location;
}

void walker_target(struct walker *walker, uint64_t location)
{
    walker_tentative_target(walker, location);
    step_confirm_target(walker);
}

void walker_context(struct walker *walker, const cw_context *context)
{
    struct course *course = &walker->course;
    cw_context merged = *context;
    if (!(context->flags & CW_CONTEXT_HAS_CONTEXT_ID))
        merged.context_id = course->context.context_id;
    if (!(context->flags & CW_CONTEXT_HAS_VMID))
        merged.vmid = course->context.vmid;
    merged.flags |= course->context.flags & (CW_CONTEXT_HAS_CONTEXT_ID | CW_CONTEXT_HAS_VMID);
    if (course->position == POSITION_REACHED)
        merged.isa = location_isa(course->location, merged.flags & CW_CONTEXT_AARCH64);

    course->context = merged;
    course->has_context = true;
    select_code(walker);
    emit(walker->emitter, CW_EVENT_CONTEXT)->context = merged;
}

void walker_timestamp(struct walker *walker, const cw_timestamp *timestamp)
{
    const struct code_provider *provider = &walker->atlas->provider;
    cw_timestamp shown = *timestamp;
    if (provider->time && !walker->emitter->counting)
        shown.value = provider->time(provider->self, shown.value);
    emit(walker->emitter, CW_EVENT_TIMESTAMP)->timestamp = shown;
    walker->course.timestamp = timestamp->value;
    if (timestamp->value >= walker->course.selection.until)
        select_code(walker);
}

void walker_leave(struct walker *walker)
{
    struct course *course = &walker->course;
    step_confirm_target(walker);
    if (course->position == POSITION_GIVEN)
        emit(walker->emitter, CW_EVENT_ADDRESS)->address = location_address(course->location);
    course->position = POSITION_UNKNOWN;
}

void walker_trace_on(struct walker *walker, cw_trace_on_reason reason)
{
    walker_leave(walker);
    walker->course.return_stack.depth = 0;
    walker->course.halted = false;
    emit(walker->emitter, CW_EVENT_TRACE_ON)->trace_on = reason;
}

void walker_sync(struct walker *walker)
{
    walker->course.resynchronising = true;
    walker->course.halted = false;
}

void walker_halt(struct walker *walker)
{
    walker_leave(walker);
    walker->course.halted = true;
}

void walker_break(struct walker *walker, cw_gap_reason reason, const char *detail)
{
    walker_leave(walker);
    step_lose(walker, reason, CW_NO_ADDRESS, detail);
    walker->course.has_context &= reason == CW_GAP_DISCARD;
    /* What follows is the trace unit starting again, which is not lost. */
    walker->course.loss = NO_LOSS;
    walker->course.position = POSITION_UNKNOWN;
}

void walker_charge(struct walker *walker, size_t bytes)
{
    const struct course *course = &walker->course;
    if (course->loss == NO_LOSS)
        return;
    walker->emitter->totals->losses[course->loss].bytes += bytes;
    if (course->loss == CW_GAP_NO_IMAGE)
        ledger_add_missing(walker->emitter->ledger, course->missing_view, course->missing_address,
                           bytes);
}
