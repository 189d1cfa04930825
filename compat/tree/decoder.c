/* One trace ID's decoder: its settings, its packets, and the queueing of its elements. */
#include <stdlib.h>

#include "tree/internal.h"

/* Skipped bytes are shown in groups of this many. */
enum {
    SKIPPED_GROUP = 8
};

static const struct protocol_adapter *const adapters[CW_PROTOCOL_COUNT] = {
    [CW_PROTOCOL_ETM4] = &etm4_adapter, [CW_PROTOCOL_ETE] = &etm4_adapter,
    [CW_PROTOCOL_ETM3] = &etm3_adapter, [CW_PROTOCOL_PTM] = &ptm_adapter,
    [CW_PROTOCOL_STM] = &stm_adapter,   [CW_PROTOCOL_ITM] = &itm_adapter,
};

static void queue_packet(void *self, const struct parsed_packet *parsed)
{
    struct id_decoder *decoder = self;
    struct queued_packet *queued =
        tree_queue_packet(decoder->tree, parsed->offset, parsed->bytes, parsed->size);
    if (!queued)
        return;
    queued->decoder = decoder;
    queued->parsed = parsed->fields;
    if (parsed->fields)
        memcpy(&queued->etm4, parsed->fields, decoder->adapter->packet_size);
}

/* The packet hook turns the fast path off. So if nobody needs a full decoder's packets, the hook is
 * removed after the first. */
static void update_packet_hook(struct id_decoder *decoder)
{
    bool full = decoder->flags & DECODER_FULL_DECODER;
    bool needs_packets =
        !decoder->removed &&
        (decoder->monitor.take || decoder->sink.take || decoder->tree->single_step ||
         (full && decoder->adapter->follow) || (full && !decoder->state.started));
    decoder->options.monitor = needs_packets ? queue_packet : NULL;
}

unsigned tree_decoder_number(const struct decode_tree *tree, uint8_t id)
{
    return tree->framing == CW_FRAMING_BARE ? 0 : id;
}

void decoder_route(struct id_decoder *decoder)
{
    pipeline_route(decoder->tree->pipeline, (uint16_t)decoder->number, &decoder->source,
                   &decoder->options);
}

void decoder_reset(struct id_decoder *decoder)
{
    decoder->state = (struct decoder_state){
        .packet = {.protocol = decoder->source.protocol},
        .context = {.level = LEVEL_UNKNOWN},
        .isa = ISA_UNKNOWN,
    };
    if (decoder->adapter->start)
        decoder->adapter->start(decoder);
    update_packet_hook(decoder);
}

bool tree_add_decoder(struct decode_tree *tree, const cw_source *source, unsigned flags)
{
    unsigned number = tree_decoder_number(tree, source->id);
    struct id_decoder *decoder = tree->decoders[number];
    statistics_collect(tree);
    if (!decoder && !(decoder = tree->decoders[number] = malloc(sizeof *decoder)))
        return false;
    const struct protocol_adapter *adapter = adapters[source->protocol];
    *decoder = (struct id_decoder){
        .tree = tree,
        .adapter = adapter,
        .number = number,
        .flags = flags,
        .source = *source,
        .options = {.monitor_self = decoder,
                    .packets_only = !(flags & DECODER_FULL_DECODER) || !adapter->translate,
                    .opencsd =
                        {
                            .hold_elements = true,
                            .join_source_address = !(flags & DECODER_SPLIT_SOURCE_ADDRESS),
                            .repeat_missing_code = adapter == &etm4_adapter,
                            .range_per_instruction = true,
                            .await_sync = !(flags & DECODER_NEEDS_NO_SYNC),
                        }},
        .start_reason = UNSYNC_AT_START,
    };
    decoder_reset(decoder);
    decoder_route(decoder);
    return true;
}

void tree_remove_decoder(struct decode_tree *tree, unsigned number)
{
    struct id_decoder *decoder = tree_decoder(tree, number);
    statistics_collect(tree);
    tree->custom_decoders[number] = (struct byte_output){0};
    if (!decoder)
        return;
    decoder->removed = true;
    pipeline_unroute(tree->pipeline, &decoder->source);

    /* Its queued output must not reach a later decoder that has the same number. */
    for (cw_event *event = tree->events; event < tree->end; event++)
        if (event->source == number)
            event->source = CW_TRACE_ID_COUNT;
    for (size_t i = 0; i < tree->packets.count; i++)
        if (tree->packets.items[i].decoder == decoder)
            tree->packets.items[i].decoder = NULL;
    for (size_t i = 0; i < tree->elements.count; i++)
        if (tree->elements.items[i].decoder == decoder)
            tree->elements.items[i].decoder = NULL;
}

void tree_set_monitor(struct decode_tree *tree, unsigned number, struct packet_output output)
{
    tree->decoders[number]->monitor = output;
    update_packet_hook(tree->decoders[number]);
}

void tree_set_sink(struct decode_tree *tree, unsigned number, struct packet_output output)
{
    tree->decoders[number]->sink = output;
    tree->has_sinks = true;
    update_packet_hook(tree->decoders[number]);
}

void tree_set_single_step(struct decode_tree *tree, bool on)
{
    tree->single_step = on;
    for (unsigned number = 0; number < CW_TRACE_ID_COUNT; number++)
        if (tree->decoders[number])
            update_packet_hook(tree->decoders[number]);
}

void decoder_notify(struct id_decoder *decoder, enum operation operation, uint64_t index)
{
    struct packet_notice notice = {operation, index, NULL, NULL, 0};
    if (decoder->sink.take)
        tree_respond(decoder->tree, decoder->sink.take(decoder->sink.self, &notice));
    if (decoder->monitor.take && operation != OPERATION_FLUSH)
        decoder->monitor.take(decoder->monitor.self, &notice);
}

struct generic_element *decoder_add_element(struct id_decoder *decoder, enum generic_type type)
{
    struct decode_tree *tree = decoder->tree;
    if (!ARRAY_RESERVE(tree->elements, tree->elements.count + 1)) {
        tree_out_of_memory(tree);
        return &tree->scratch;
    }
    static const struct generic_element blank = {.start = CW_NO_ADDRESS, .end = CW_NO_ADDRESS};
    struct queued_element *queued = &tree->elements.items[tree->elements.count++];
    queued->decoder = decoder;
    queued->index = decoder->last_index = decoder->index;
    queued->element = blank;
    queued->element.type = type;
    queued->element.isa = decoder->state.isa;
    queued->element.context = decoder->state.context;
    return &queued->element;
}

void decoder_report_initial_state(struct id_decoder *decoder)
{
    if (decoder->state.started || !(decoder->flags & DECODER_FULL_DECODER))
        return;
    decoder->state.started = true;
    decoder_add_element(decoder, GENERIC_NO_SYNC)->number = decoder->start_reason;
    update_packet_hook(decoder);
}

static void give_to_monitor(struct id_decoder *decoder, const struct queued_packet *queued,
                            bool not_sync)
{
    struct packet_notice notice = {OPERATION_DATA, queued->index, &decoder->state.packet,
                                   queued->bytes, 0};
    uint8_t reshaped[CW_PACKET_MAX_BYTES];
    size_t left = queued->size;
    if (queued->parsed && decoder->adapter->reshape) {
        notice.bytes = memcpy(reshaped, queued->bytes, MIN(left, sizeof reshaped));
        left = decoder->adapter->reshape(decoder, queued, reshaped);
    }
    for (; left; left -= notice.size, notice.bytes += notice.size) {
        notice.size = not_sync ? MIN(left, SKIPPED_GROUP) : left;
        decoder->monitor.take(decoder->monitor.self, &notice);
    }
}

static void show(struct id_decoder *decoder, const struct queued_packet *queued)
{
    struct decoder_state *state = &decoder->state;
    bool bad = decoder->adapter->list(decoder, queued);
    bool not_sync = !queued->parsed && !state->truncated;
    if (!queued->parsed)
        state->packet.type =
            not_sync ? decoder->adapter->not_sync_type : decoder->adapter->incomplete_type;
    if (decoder->monitor.take && !(bad && decoder->flags & DECODER_NO_BAD_PACKETS_TO_MONITOR))
        give_to_monitor(decoder, queued, not_sync);

    struct packet_notice notice = {OPERATION_DATA, queued->index, &state->packet, NULL, 0};
    bool withheld = not_sync ? state->not_sync_reported
                             : bad && decoder->flags & DECODER_NO_BAD_PACKETS_TO_SINK;
    state->not_sync_reported |= not_sync;
    if (decoder->sink.take && !withheld)
        tree_respond(decoder->tree, decoder->sink.take(decoder->sink.self, &notice));
}

void decoder_take_packet(const struct queued_packet *queued)
{
    struct id_decoder *decoder = queued->decoder;
    const struct decode_tree *tree = decoder->tree;
    /* A packet that a seam cut short is dropped by the reset. */
    if (!queued->parsed && tree->has_seam && queued->index < tree->seam_index)
        return;
    decoder->index = queued->index;
    if (decoder->monitor.take || decoder->sink.take || decoder->adapter->follow)
        show(decoder, queued);
    decoder->state.truncated = false;
    decoder_report_initial_state(decoder);
    if (queued->parsed && decoder->adapter->follow && decoder->flags & DECODER_FULL_DECODER)
        decoder->adapter->follow(decoder, queued);
}
