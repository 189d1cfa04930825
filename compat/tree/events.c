/* From the pipeline's events to generic elements, and to problems for the error log. */
#include <inttypes.h>
#include <stdio.h>

#include "tree/internal.h"

struct generic_context generic_context_of(const cw_context *context)
{
    bool has_level = context->flags & CW_CONTEXT_HAS_LEVEL;
    return (struct generic_context){
        .context_id = context->context_id,
        .vmid = context->vmid,
        .level = has_level ? context->exception_level : LEVEL_UNKNOWN,
        .security = context->security,
        .aarch64 = context->flags & CW_CONTEXT_AARCH64,
        .has_context_id = context->flags & CW_CONTEXT_HAS_CONTEXT_ID,
        .has_vmid = context->flags & CW_CONTEXT_HAS_VMID,
        .has_level = has_level,
    };
}

enum memory_space memory_space_of(const struct generic_context *context)
{
    static const uint8_t spaces[][4] = {
        [CW_SECURE] = {SPACE_EL1_SECURE, SPACE_EL1_SECURE, SPACE_EL2_SECURE, SPACE_EL3},
        [CW_NON_SECURE] = {SPACE_EL1, SPACE_EL1, SPACE_EL2, SPACE_EL3},
        [CW_ROOT] = {SPACE_ROOT, SPACE_ROOT, SPACE_ROOT, SPACE_ROOT},
        [CW_REALM] = {SPACE_EL1_REALM, SPACE_EL1_REALM, SPACE_EL2_REALM, SPACE_ROOT},
    };
    if (!context->has_level)
        return context->security == CW_SECURE ? SPACE_SECURE : SPACE_NON_SECURE;
    return spaces[context->security][context->level];
}

static void set_exception(struct generic_element *element, const cw_exception *exception)
{
    element->number = exception->number;
    element->has_return_address = exception->return_address != CW_NO_ADDRESS;
    element->end = exception->return_address;
    element->at_target = exception->flags & CW_EXCEPTION_AT_TARGET;
    element->tail_chained = exception->flags & CW_EXCEPTION_TAIL_CHAINED;
}

static void set_payload(struct generic_element *element, const cw_event *event)
{
    switch (event->type) {
    case CW_EVENT_RANGE:
        generic_set_range(element, &event->range);
        break;
    case CW_EVENT_TRACE_ON:
        element->number = event->trace_on;
        break;
    case CW_EVENT_CONTEXT:
        element->context = generic_context_of(&event->context);
        element->isa = generic_isa_of(event->context.isa);
        break;
    case CW_EVENT_EXCEPTION:
        set_exception(element, &event->exception);
        break;
    case CW_EVENT_UNKNOWN_PATH:
        element->isa = generic_isa_of(event->unknown_path.isa);
        element->start = event->unknown_path.start;
        element->end = event->unknown_path.next;
        element->number = event->unknown_path.instructions;
        break;
    case CW_EVENT_TIMESTAMP:
        element->timestamp = event->timestamp.value;
        element->has_cycles = event->timestamp.has_cycles;
        element->cycles = event->timestamp.cycles;
        break;
    case CW_EVENT_CYCLES:
        element->has_cycles = true;
        element->cycles = event->cycles.count;
        break;
    case CW_EVENT_TRIGGER:
        element->event.kind = event->trigger.events ? EVENT_IS_NUMBERED : EVENT_IS_TRIGGER;
        element->event.number = event->trigger.events;
        break;
    case CW_EVENT_TRANSACTION:
        element->number = event->transaction;
        break;
    case CW_EVENT_INSTRUMENTATION:
        element->instrumentation = event->instrumentation;
        break;
    default:
        break;
    }
}

struct generic_element *element_for_event(struct id_decoder *decoder, const cw_event *event)
{
    static const uint8_t types[CW_EVENT_TYPE_COUNT] = {
        [CW_EVENT_RANGE] = GENERIC_RANGE,
        [CW_EVENT_TRACE_ON] = GENERIC_TRACE_ON,
        [CW_EVENT_CONTEXT] = GENERIC_CONTEXT,
        [CW_EVENT_EXCEPTION] = GENERIC_EXCEPTION,
        [CW_EVENT_EXCEPTION_RETURN] = GENERIC_EXCEPTION_RETURN,
        [CW_EVENT_UNKNOWN_PATH] = GENERIC_NO_PATH,
        [CW_EVENT_TIMESTAMP] = GENERIC_TIMESTAMP,
        [CW_EVENT_TIMESTAMP_MARKER] = GENERIC_MARKER,
        [CW_EVENT_CYCLES] = GENERIC_CYCLE_COUNT,
        [CW_EVENT_TRIGGER] = GENERIC_EVENT,
        [CW_EVENT_TRANSACTION] = GENERIC_TRANSACTION,
        [CW_EVENT_INSTRUMENTATION] = GENERIC_INSTRUMENTATION,
    };
    if (types[event->type] == GENERIC_UNKNOWN)
        return NULL;
    struct generic_element *element = decoder_add_element(decoder, types[event->type]);
    set_payload(element, event);
    decoder->state.isa = element->isa;
    decoder->state.context = element->context;
    return element;
}

static void report(struct decode_tree *tree, enum problem_kind kind, bool warning,
                   const cw_event *event)
{
    uint8_t id = event->source == CW_NO_SOURCE ? NO_ID : event->id;
    tree->client.problem(tree->client.self, &(struct decode_problem){kind, warning, event->offset,
                                                                     id, event->gap.detail});
}

static void lose_sync(struct id_decoder *decoder, enum unsync_reason reason)
{
    if (!(decoder->flags & DECODER_FULL_DECODER))
        return;
    decoder_report_initial_state(decoder);
    decoder_add_element(decoder, GENERIC_NO_SYNC)->number = reason;
}

static void take_bad_packet(struct id_decoder *decoder, const cw_event *event)
{
    /* OpenCSD counts bad headers apart from bad sequences. Only the gap's text says which it is. */
    bool header = strstr(event->gap.detail, "header");
    ++*(header ? &decoder->statistics.bad_headers : &decoder->statistics.bad_sequences);
    report(decoder->tree, header ? PROBLEM_BAD_HEADER : PROBLEM_BAD_SEQUENCE, false, event);
    if (decoder->flags & (DECODER_BAD_PACKETS_ARE_FATAL | DECODER_HALT_ON_ERROR))
        tree_respond(decoder->tree, RESPONSE_BAD_DATA);
    else if (decoder->flags & DECODER_BAD_PACKETS_ARE_ERRORS)
        tree_respond(decoder->tree, RESPONSE_ERROR);
    else if (decoder->flags & DECODER_FULL_DECODER)
        tree_respond(decoder->tree, RESPONSE_WARNING);
    decoder->state.has_i_sync = false;
    lose_sync(decoder, UNSYNC_FOR_BAD_PACKET);
}

/* A wrong image fails again and again, so only a decoder's first few addresses are logged. */
static void log_mismatch(struct id_decoder *decoder, const cw_event *event)
{
    if (decoder->mismatch_count > LOGGED_MISMATCHES)
        return;
    for (unsigned i = 0; i < decoder->mismatch_count; i++)
        if (decoder->mismatches[i] == event->gap.address)
            return;

    char message[256] = "The trace contradicts the image in more places, which are not logged.";
    if (decoder->mismatch_count < LOGGED_MISMATCHES) {
        decoder->mismatches[decoder->mismatch_count] = event->gap.address;
        snprintf(message, sizeof message, "The trace contradicts the image at 0x%" PRIx64 ": %s.",
                 event->gap.address, event->gap.detail);
    }
    decoder->mismatch_count++;
    const struct tree_client *client = &decoder->tree->client;
    client->problem(client->self, &(struct decode_problem){PROBLEM_BAD_IMAGE, false, event->offset,
                                                           event->id, message});
}

static void take_mismatch(struct id_decoder *decoder, const cw_event *event)
{
    log_mismatch(decoder, event);
    if (decoder->flags & DECODER_ASKS_FOR_CHECKS)
        tree_respond(decoder->tree,
                     decoder->flags & DECODER_HALT_ON_ERROR ? RESPONSE_BAD_DATA : RESPONSE_ERROR);
    lose_sync(decoder, UNSYNC_FOR_BAD_IMAGE);
}

/* Each source that had bytes reports a seam, but the outputs hear of it once, as a reset. */
static void take_seam(struct decode_tree *tree, struct id_decoder *decoder, const cw_event *event)
{
    if (decoder)
        decoder_reset(decoder);
    if (tree->has_seam && tree->seam_index == event->offset)
        return;
    tree->has_seam = true;
    tree->seam_index = event->offset;
    if (tree->framing != CW_FRAMING_FRAMES)
        report(tree, PROBLEM_FRAMING, false, event);
    for (unsigned number = 0; number < CW_TRACE_ID_COUNT; number++) {
        struct id_decoder *each = tree_decoder(tree, number);
        if (each) {
            each->start_reason = UNSYNC_AT_RESET;
            decoder_notify(each, OPERATION_RESET, event->offset);
        } else {
            custom_decoder_notify(tree, number, OPERATION_RESET, event->offset);
        }
    }
}

static void take_gap(struct id_decoder *decoder, const cw_event *event)
{
    struct decoder_state *state = &decoder->state;
    switch (event->gap.reason) {
    case CW_GAP_OVERFLOW:
    case CW_GAP_DISCARD:
        /* The other protocols report an overflow in the element that follows it. */
        if (decoder->adapter == &etm4_adapter) {
            state->overflowed |= event->gap.reason == CW_GAP_OVERFLOW;
            lose_sync(decoder, state->overflowed ? UNSYNC_FOR_OVERFLOW : UNSYNC_FOR_DISCARD);
        }
        break;
    case CW_GAP_NO_ADDRESS:
        if (decoder->adapter == &etm3_adapter && state->has_i_sync)
            decoder_add_element(decoder, GENERIC_NO_ADDRESS);
        break;
    case CW_GAP_BAD_PACKET:
        take_bad_packet(decoder, event);
        break;
    case CW_GAP_IMAGE_MISMATCH:
        take_mismatch(decoder, event);
        break;
    case CW_GAP_NO_IMAGE: {
        struct generic_element *element = decoder_add_element(decoder, GENERIC_NO_ACCESS);
        element->start = event->gap.address;
        element->number = memory_space_of(&state->context);
        break;
    }
    case CW_GAP_UNSUPPORTED:
        report(decoder->tree, PROBLEM_UNSUPPORTED, true, event);
        tree_respond(decoder->tree, RESPONSE_WARNING);
        break;
    case CW_GAP_TRUNCATED:
        state->truncated = true;
        break;
    default:
        break;
    }
}

void tree_take_event(struct decode_tree *tree, const cw_event *event)
{
    struct id_decoder *decoder = tree_decoder(tree, event->source);
    bool gap = event->type == CW_EVENT_GAP;
    if (gap && event->gap.reason == CW_GAP_SEAM) {
        take_seam(tree, decoder, event);
    } else if (gap && event->source == CW_NO_SOURCE) {
        report(tree, PROBLEM_FRAMING, true, event);
    } else if (decoder && gap) {
        decoder->index = event->offset;
        take_gap(decoder, event);
    } else if (decoder && decoder->adapter->translate) {
        decoder->index = event->offset;
        decoder_report_initial_state(decoder);
        decoder->adapter->translate(decoder, event);
    }
}
