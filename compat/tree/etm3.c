/* ETMv3's elements. They are made from events alone, but the events of one packet may be joined or
 * reordered. */
#include "tree/internal.h"

/* Takes the next event, if it has a type and came from the same packet as `event`. */
static const cw_event *take_event_of_same_packet(struct decode_tree *tree, const cw_event *event,
                                                 cw_event_type type)
{
    const cw_event *next = tree->next;
    bool belongs =
        next->type == type && next->source == event->source && next->offset == event->offset;
    return belongs ? tree->next++ : NULL;
}

static void translate(struct id_decoder *decoder, const cw_event *event)
{
    struct decoder_state *state = &decoder->state;
    state->has_i_sync |= event->type == CW_EVENT_TRACE_ON;
    if (!state->has_i_sync && event->type == CW_EVENT_TRIGGER)
        return;

    const cw_event *context =
        event->type == CW_EVENT_EXCEPTION
            ? take_event_of_same_packet(decoder->tree, event, CW_EVENT_CONTEXT)
            : NULL;
    if (context)
        element_for_event(decoder, context);

    struct generic_element *element = element_for_event(decoder, event);
    const cw_event *cycles = event->type == CW_EVENT_RANGE || event->type == CW_EVENT_CONTEXT
                                 ? take_event_of_same_packet(decoder->tree, event, CW_EVENT_CYCLES)
                                 : NULL;
    if (cycles) {
        element->has_cycles = true;
        element->cycles = cycles->cycles.count;
    } else if (event->type == CW_EVENT_EXCEPTION) {
        element->has_return_address = element->tail_chained = false;
    } else if (event->type == CW_EVENT_TIMESTAMP) {
        element->has_timestamp = true;
    }
}

const struct protocol_adapter etm3_adapter = {
    .packet_size = sizeof(struct armv7_packet),
    .not_sync_type = E3_NOT_SYNC,
    .incomplete_type = E3_INCOMPLETE,
    .start = armv7_start_listing,
    .list = armv7_list,
    .translate = translate,
};
