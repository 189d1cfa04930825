/* One trace ID's decoder: its settings, its packets, and the queueing of its elements. */
#include <stdlib.h>

#include "tree/parts.h"

/* Skipped bytes are shown in groups of this many. */
enum {
    SKIPPED_GROUP = 8
};

static const struct adapter *const adapters[CW_PROTOCOL_COUNT] = {
    [CW_PROTOCOL_ETM4] = &etm4_adapter, [CW_PROTOCOL_ETE] = &etm4_adapter,
    [CW_PROTOCOL_ETM3] = &etm3_adapter, [CW_PROTOCOL_PTM] = &ptm_adapter,
    [CW_PROTOCOL_STM] = &stm_adapter,   [CW_PROTOCOL_ITM] = &itm_adapter,
};

static void see_packet(void *self, const struct parsed_packet *parsed)
{
    struct channel *channel = self;
    struct tree *tree = channel->tree;
    pipeline_pause(tree->pipeline);
    if (!ARRAY_RESERVE(tree->packets, tree->packets.count + 1)) {
        tree_out_of_memory(tree);
        return;
    }
    struct seen_packet *seen = &tree->packets.items[tree->packets.count++];
    seen->channel = channel;
    seen->before = tree->events + pipeline_stored(tree->pipeline);
    seen->index = parsed->offset;
    seen->bytes = parsed->bytes;
    seen->size = parsed->size;
    seen->parsed = parsed->fields;
    if (parsed->fields)
        memcpy(&seen->etm4, parsed->fields, channel->adapter->packet_size);
}

/* Watching packets is slow, so a full decoder that can do without stops after the first. */
static void choose_whether_to_watch(struct channel *channel)
{
    bool full = channel->flags & CHANNEL_FULL_DECODER;
    bool watches = !channel->removed &&
                   (channel->monitor.take || channel->sink.take ||
                    (full && channel->adapter->follow) || (full && !channel->state.announced));
    channel->options.monitor = watches ? see_packet : NULL;
}

unsigned tree_channel_number(const struct tree *tree, uint8_t id)
{
    return tree->framing == CW_FRAMING_BARE ? 0 : id;
}

void channel_route(struct channel *channel)
{
    pipeline_route(channel->tree->pipeline, (uint16_t)channel->number, &channel->source,
                   &channel->options);
}

void channel_reset(struct channel *channel)
{
    channel->state = (struct channel_state){
        .packet = {.protocol = channel->source.protocol},
        .context = {.level = LEVEL_UNKNOWN},
        .isa = ISA_UNKNOWN,
    };
    if (channel->adapter->start)
        channel->adapter->start(channel);
    choose_whether_to_watch(channel);
}

bool tree_add_channel(struct tree *tree, const cw_source *source, unsigned flags)
{
    unsigned number = tree_channel_number(tree, source->id);
    struct channel *channel = tree->channels[number];
    census_collect(tree);
    if (!channel && !(channel = tree->channels[number] = malloc(sizeof *channel)))
        return false;
    const struct adapter *adapter = adapters[source->protocol];
    *channel = (struct channel){
        .tree = tree,
        .adapter = adapter,
        .number = number,
        .flags = flags,
        .source = *source,
        .options = {.monitor_self = channel,
                    .packets_only = !(flags & CHANNEL_FULL_DECODER) || !adapter->translate,
                    .hold_elements = true,
                    .range_per_instruction = true,
                    .await_sync = !(flags & CHANNEL_NEEDS_NO_SYNC),
                    .walker = {.join_source_address = !(flags & CHANNEL_SPLIT_SOURCE_ADDRESS),
                               .repeat_missing_code = adapter == &etm4_adapter}},
        .start_reason = UNSYNC_AT_START,
    };
    channel_reset(channel);
    channel_route(channel);
    return true;
}

void tree_remove_channel(struct tree *tree, unsigned number)
{
    struct channel *channel = tree_channel(tree, number);
    census_collect(tree);
    if (tree->tap)
        tree->tap->outputs[number] = (struct byte_output){0};
    if (!channel)
        return;
    channel->removed = true;
    pipeline_unroute(tree->pipeline, &channel->source);

    /* Nothing of this channel may reach another that takes its number. */
    for (cw_event *event = tree->events; event < tree->end; event++)
        if (event->source == number)
            event->source = CW_TRACE_ID_COUNT;
    for (size_t i = 0; i < tree->packets.count; i++)
        if (tree->packets.items[i].channel == channel)
            tree->packets.items[i].channel = NULL;
    for (size_t i = 0; i < tree->elements.count; i++)
        if (tree->elements.items[i].channel == channel)
            tree->elements.items[i].channel = NULL;
}

void tree_set_monitor(struct tree *tree, unsigned number, struct packet_output output)
{
    tree->channels[number]->monitor = output;
    choose_whether_to_watch(tree->channels[number]);
}

void tree_set_sink(struct tree *tree, unsigned number, struct packet_output output)
{
    tree->channels[number]->sink = output;
    tree->has_sinks = true;
    choose_whether_to_watch(tree->channels[number]);
}

void channel_notify(struct channel *channel, enum operation operation, uint64_t index)
{
    struct packet_notice notice = {operation, index, NULL, NULL, 0};
    if (channel->sink.take)
        tree_respond(channel->tree, channel->sink.take(channel->sink.self, &notice));
    if (channel->monitor.take && operation != OPERATION_FLUSH)
        channel->monitor.take(channel->monitor.self, &notice);
}

struct generic_element *channel_add(struct channel *channel, enum generic_type type)
{
    struct tree *tree = channel->tree;
    if (!ARRAY_RESERVE(tree->elements, tree->elements.count + 1)) {
        tree_out_of_memory(tree);
        return &tree->scratch;
    }
    static const struct generic_element blank = {.start = CW_NO_ADDRESS, .end = CW_NO_ADDRESS};
    struct queued_element *queued = &tree->elements.items[tree->elements.count++];
    queued->channel = channel;
    queued->index = channel->last_index = channel->index;
    queued->element = blank;
    queued->element.type = type;
    queued->element.isa = channel->state.isa;
    queued->element.context = channel->state.context;
    return &queued->element;
}

void channel_announce(struct channel *channel)
{
    if (channel->state.announced || !(channel->flags & CHANNEL_FULL_DECODER))
        return;
    channel->state.announced = true;
    channel_add(channel, GENERIC_NO_SYNC)->number = channel->start_reason;
    choose_whether_to_watch(channel);
}

static void tell_monitor(struct channel *channel, const struct seen_packet *seen, bool not_sync)
{
    struct packet_notice notice = {OPERATION_DATA, seen->index, &channel->state.packet, seen->bytes,
                                   0};
    uint8_t reshaped[CW_PACKET_MAX_BYTES];
    size_t left = seen->size;
    if (seen->parsed && channel->adapter->reshape) {
        notice.bytes = memcpy(reshaped, seen->bytes, MIN(left, sizeof reshaped));
        left = channel->adapter->reshape(channel, seen, reshaped);
    }
    for (; left; left -= notice.size, notice.bytes += notice.size) {
        notice.size = not_sync ? MIN(left, SKIPPED_GROUP) : left;
        channel->monitor.take(channel->monitor.self, &notice);
    }
}

static void show(struct channel *channel, const struct seen_packet *seen)
{
    struct channel_state *state = &channel->state;
    bool bad = channel->adapter->list(channel, seen);
    bool not_sync = !seen->parsed && !state->truncated;
    if (!seen->parsed)
        state->packet.type =
            not_sync ? channel->adapter->not_sync_type : channel->adapter->incomplete_type;
    if (channel->monitor.take && !(bad && channel->flags & CHANNEL_NO_BAD_PACKETS_TO_MONITOR))
        tell_monitor(channel, seen, not_sync);

    struct packet_notice notice = {OPERATION_DATA, seen->index, &state->packet, NULL, 0};
    bool withheld =
        not_sync ? state->told_not_sync : bad && channel->flags & CHANNEL_NO_BAD_PACKETS_TO_SINK;
    state->told_not_sync |= not_sync;
    if (channel->sink.take && !withheld)
        tree_respond(channel->tree, channel->sink.take(channel->sink.self, &notice));
}

void channel_take_packet(const struct seen_packet *seen)
{
    struct channel *channel = seen->channel;
    const struct tree *tree = channel->tree;
    /* A packet that a seam cut short is dropped by the reset. */
    if (!seen->parsed && tree->has_seam && seen->index < tree->seam_index)
        return;
    channel->index = seen->index;
    if (channel->monitor.take || channel->sink.take || channel->adapter->follow)
        show(channel, seen);
    channel->state.truncated = false;
    channel_announce(channel);
    if (seen->parsed && channel->adapter->follow && channel->flags & CHANNEL_FULL_DECODER)
        channel->adapter->follow(channel, seen);
}
