/* The elements that move the walker without running anything. */
#include "flow/walker.h"

#include "flow/walk.h"

static void select_code(struct walker *walker)
{
    struct walker_state *state = &walker->state;
    const struct code_provider *provider = &walker->cache->provider;
    struct code_query query = {
        .buffer = walker->buffer,
        .source = walker->emitter->stamp.source,
        .context = state->has_context ? &state->context : NULL,
        .timestamp = state->timestamp,
    };
    state->selection = provider->select(provider->self, &query);
    walker->emitter->stamp.view = state->selection.view;
}

void walker_start(struct walker *walker, struct walker_config config)
{
    bool first = walker->config.encoding == ENCODING_NONE;
    walker->config = config;
    walker->caches = code_cache_for(walker->cache, &config);
    if (first) {
        walker->state.loss = NO_LOSS;
        select_code(walker);
    }
}

bool walkers_agree(const struct walker *first, const struct walker *second)
{
    const struct walker_state *a = &first->state, *b = &second->state;
    bool located = a->position >= POSITION_AWAITED;
    bool awaited = a->position == POSITION_AWAITED || a->prior_position == POSITION_AWAITED;
    return !memcmp(&first->config.waypoints, &second->config.waypoints,
                   sizeof first->config.waypoints) &&
           a->position == b->position && (!located || a->location == b->location) &&
           a->prior_position == b->prior_position &&
           (a->prior_position == POSITION_UNKNOWN || a->prior_location == b->prior_location) &&
           (!awaited || a->branch_view == b->branch_view) && a->loss == b->loss &&
           (!awaited || a->branch_is_call == b->branch_is_call) && a->halted == b->halted &&
           (a->loss == NO_LOSS ||
            (a->missing_address == b->missing_address && a->missing_view == b->missing_view)) &&
           a->has_context == b->has_context && a->resynchronising == b->resynchronising &&
           a->timestamp == b->timestamp && !memcmp(&a->context, &b->context, sizeof a->context) &&
           a->selection.view == b->selection.view && a->selection.until == b->selection.until &&
           return_stacks_agree(&a->return_stack, &b->return_stack);
}

void walker_tentative_target(struct walker *walker, uint64_t location)
{
    struct walker_state *state = &walker->state;
    if (state->halted)
        return;
    bool to_count = state->position == POSITION_AWAITED && walker->emitter->counting &&
                    walker->cache->counts_branches;
    bool to_check = state->position == POSITION_REACHED &&
                    location_address(location) != location_address(state->location);
    if (to_count || to_check) {
        state->prior_position = state->position;
        state->prior_location = state->location;
    }

    /* Emptying it any sooner would lose a return that straddles the sync. */
    if (state->resynchronising)
        state->return_stack.depth = 0;
    state->resynchronising = false;
    state->position = POSITION_GIVEN;
    state->location = location;
}

void walker_target(struct walker *walker, uint64_t location)
{
    walker_tentative_target(walker, location);
    walk_confirm_target(walker);
}

void walker_context(struct walker *walker, const cw_context *context)
{
    struct walker_state *state = &walker->state;
    cw_context merged = *context;
    if (!(context->flags & CW_CONTEXT_HAS_CONTEXT_ID))
        merged.context_id = state->context.context_id;
    if (!(context->flags & CW_CONTEXT_HAS_VMID))
        merged.vmid = state->context.vmid;
    merged.flags |= state->context.flags & (CW_CONTEXT_HAS_CONTEXT_ID | CW_CONTEXT_HAS_VMID);
    if (state->position == POSITION_REACHED)
        merged.isa = location_isa(state->location, merged.flags & CW_CONTEXT_AARCH64);

    state->context = merged;
    state->has_context = true;
    select_code(walker);
    emit(walker->emitter, CW_EVENT_CONTEXT)->context = merged;
}

void walker_timestamp(struct walker *walker, const cw_timestamp *timestamp)
{
    const struct code_provider *provider = &walker->cache->provider;
    cw_timestamp shown = *timestamp;
    if (provider->time && !walker->emitter->counting)
        shown.value = provider->time(provider->self, shown.value);
    emit(walker->emitter, CW_EVENT_TIMESTAMP)->timestamp = shown;
    walker->state.timestamp = timestamp->value;
    if (timestamp->value >= walker->state.selection.until)
        select_code(walker);
}

void walker_leave(struct walker *walker)
{
    struct walker_state *state = &walker->state;
    walk_confirm_target(walker);
    if (state->position == POSITION_GIVEN)
        emit(walker->emitter, CW_EVENT_ADDRESS)->address = location_address(state->location);
    state->position = POSITION_UNKNOWN;
}

void walker_trace_on(struct walker *walker, cw_trace_on_reason reason)
{
    walker_leave(walker);
    walker->state.return_stack.depth = 0;
    walker->state.halted = false;
    emit(walker->emitter, CW_EVENT_TRACE_ON)->trace_on = reason;
}

void walker_sync(struct walker *walker)
{
    walker->state.resynchronising = true;
    walker->state.halted = false;
}

void walker_halt(struct walker *walker)
{
    walker_leave(walker);
    walker->state.halted = true;
}

void walker_break(struct walker *walker, cw_gap_reason reason, const char *detail)
{
    walker_leave(walker);
    walk_lose(walker, reason, CW_NO_ADDRESS, detail);
    walker->state.has_context &= reason == CW_GAP_DISCARD;
    /* What follows is the trace unit starting again, which is not lost. */
    walker->state.loss = NO_LOSS;
    walker->state.position = POSITION_UNKNOWN;
}

void walker_cycles(struct walker *walker, uint32_t count)
{
    emit_cycles(walker->emitter, (cw_cycles){.count = count});
    if (!walker->emitter->counting)
        recorder_add_step(walker, count, STEP_IS_CYCLES);
}
