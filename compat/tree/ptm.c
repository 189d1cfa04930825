/* PTM's elements. Each event arrives while its packet is still the decoder's current one. */
#include "tree/internal.h"

static void follow(struct id_decoder *decoder, const struct queued_packet *queued)
{
    struct decoder_state *state = &decoder->state;
    bool sync = queued->armv7.kind == ARMV7_I_SYNC;
    state->cycles_reported = false;
    state->starting =
        sync && (!state->has_i_sync || queued->armv7.sync_reason != ARMV7_SYNC_PERIODIC);
    state->has_i_sync |= sync;
}

/* OpenCSD gives a context element only if the context may have changed. */
static bool context_changed(const struct decoder_state *state,
                            const struct generic_context *context)
{
    const struct listed_packet *packet = &state->packet;
    if (state->starting)
        return packet->context.id_updated || packet->armv7.isa != packet->armv7.previous_isa;
    return context->has_context_id != state->context.has_context_id ||
           context->context_id != state->context.context_id ||
           context->has_vmid != state->context.has_vmid || context->vmid != state->context.vmid;
}

static void translate_context(struct id_decoder *decoder, const cw_context *traced)
{
    struct decoder_state *state = &decoder->state;
    struct generic_context context = generic_context_of(traced);
    context.has_level = false;
    context.level = LEVEL_UNKNOWN;
    bool changed = context_changed(state, &context);
    state->context = context;
    if (changed && state->packet.type == PT_I_SYNC)
        state->isa = state->packet.armv7.isa;
    if (changed)
        decoder_add_element(decoder, GENERIC_CONTEXT);
}

static void translate(struct id_decoder *decoder, const cw_event *event)
{
    struct decoder_state *state = &decoder->state;
    if (!state->has_i_sync || (event->type == CW_EVENT_CYCLES && state->cycles_reported))
        return;
    if (event->type == CW_EVENT_CONTEXT) {
        translate_context(decoder, &event->context);
        return;
    }

    struct generic_element *element = element_for_event(decoder, event);
    bool carries_cycles = event->type == CW_EVENT_TRACE_ON || event->type == CW_EVENT_EXCEPTION ||
                          (event->type == CW_EVENT_RANGE && event->range.waypoint);
    if (carries_cycles && state->packet.has_cycles) {
        element->has_cycles = state->cycles_reported = true;
        element->cycles = state->packet.cycles;
    }
}

const struct protocol_adapter ptm_adapter = {
    .packet_size = sizeof(struct armv7_packet),
    .not_sync_type = PT_NOT_SYNC,
    .incomplete_type = PT_INCOMPLETE,
    .start = armv7_start_listing,
    .list = armv7_list,
    .follow = follow,
    .translate = translate,
};
