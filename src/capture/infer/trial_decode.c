#include "capture/infer/trial_decode.h"

enum {
    EVENT_BATCH = 256,
    FIRST_SLICE = 128, /* slices double, so that a wrong reading is dropped early */
    LAST_SLICE = 4096,
    TRIAL_EFFORT = 256, /* starting a trial takes as long as decoding this many bytes */
    NEIGHBOURHOOD_BITS = 16,
    SEEN_BITS = 12,
    LIKELY_CYCLE_BITS = 25,
};

/* The costs of unlikely events. Real trace keeps to a few addresses, contexts and channels, and
 * its time runs forwards. Misread bytes do not. */
enum {
    NEW_PLACE_COST = BYTE_COST,
    NEW_CONTEXT_COST = 2 * BYTE_COST,
    NEW_CHANNEL_COST = 4 * BYTE_COST,
    ODDITY_COST = 4 * BYTE_COST,
};

/* A walk error costs less than a parse error. Otherwise, with a wrong image, a setting that
 * loses the sync would score better than the right one. */
static const struct {
    uint8_t gap, byte;
} loss_costs[CW_GAP_REASON_COUNT] = {
    [CW_GAP_NO_SYNC] = {0, BYTE_COST},  [CW_GAP_BAD_PACKET] = {16 * BYTE_COST, BYTE_COST},
    [CW_GAP_OVERFLOW] = {BYTE_COST, 0}, [CW_GAP_SEAM] = {0, BYTE_COST},

    [CW_GAP_IMAGE_MISMATCH] = {3, 1},   [CW_GAP_NO_ADDRESS] = {3, 1},
    [CW_GAP_NO_IMAGE] = {0, 1},         [CW_GAP_UNSUPPORTED] = {ODDITY_COST, 2},
};

struct trial {
    struct trial_decoder *decoder;
    const cw_source *source;
    size_t stream_size;
    struct trial_result result;
    uint64_t penalty;
    uint64_t time;

    uint64_t seen[(1 << SEEN_BITS) / 64];
};

static struct code_view select_code(void *self, const struct code_query *query)
{
    (void)query;
    return (struct code_view){0, ((const struct trial_decoder *)self)->space, UINT64_MAX};
}

static bool find_code(void *self, const struct code_view *selection, uint64_t address,
                      struct region *region)
{
    (void)selection;
    const struct space *code = ((const struct trial_decoder *)self)->code;
    const struct mapping *mapping = code ? space_seek(code, address) : NULL;
    if (!mapping || mapping->start > address)
        return false;
    *region = (struct region){mapping->start, mapping->size, mapping->bytes};
    return true;
}

bool trial_decoder_open(struct trial_decoder *decoder)
{
    *decoder = (struct trial_decoder){0};
    decoder->cache = code_cache_new(
        (struct code_provider){decoder, select_code, find_code, .may_gain_code = true},
        CW_DECODE_EVENTS);
    decoder->pipeline = decoder->cache ? pipeline_new(decoder->cache) : NULL;
    return decoder->pipeline;
}

void trial_decoder_close(struct trial_decoder *decoder)
{
    pipeline_free(decoder->pipeline);
    if (decoder->cache)
        code_cache_free(decoder->cache);
}

void trial_decoder_set_code(struct trial_decoder *decoder, const struct space *code)
{
    decoder->code = code && code->mappings.count ? code : NULL;
    decoder->space = decoder->code ? ++decoder->spaces : 0;
}

static uint64_t mix(uint64_t value)
{
    value = (value ^ value >> 31) * 0x9e3779b97f4a7c15;
    return value ^ value >> 29;
}

static void charge_if_new(struct trial *trial, const cw_event *event, uint64_t key, unsigned cost)
{
    uint64_t index = mix(mix(key) + event->type) >> (64 - SEEN_BITS);
    trial->penalty += bit(trial->seen[index / 64], index % 64) ? 0 : cost;
    trial->seen[index / 64] |= UINT64_C(1) << index % 64;
}

static unsigned significant_bytes(uint32_t value)
{
    return value ? 4 - __builtin_clz(value) / 8 : 0;
}

static void score_context(struct trial *trial, const cw_event *event)
{
    const cw_context *context = &event->context;
    bool identified = context->flags & (CW_CONTEXT_HAS_CONTEXT_ID | CW_CONTEXT_HAS_VMID);
    /* An ETMv4's context comes before the address that tells A32 from T32. */
    bool is_a32 = context->isa == CW_ISA_A32 && trial->source->protocol != CW_PROTOCOL_ETM4;
    trial->result.has_a64 |= context->isa == CW_ISA_A64;
    trial->result.rules_out_m |= context->isa == CW_ISA_A64 || is_a32 || identified;
    /* IDs are mostly small numbers; one that has taken in the next packet's bytes is not. */
    unsigned size = significant_bytes(context->vmid) + significant_bytes(context->context_id);
    if (identified)
        charge_if_new(trial, event, (uint64_t)context->vmid << 32 | context->context_id,
                      NEW_CONTEXT_COST + size * BYTE_COST);
}

static void note_address(struct trial *trial, uint64_t address)
{
    /* An M profile never runs code between its devices and its exception return values. */
    trial->result.rules_out_m |=
        address >= 0xa0000000 && address >> 24 != 0xff && address >> 24 != 0xfe;
    trial->result.has_a64 |= address > UINT32_MAX;
    trial->result.located = true;
}

static void note_fault(struct trial *trial, const cw_event *event)
{
    const cw_gap *gap = &event->gap;
    size_t *first = &trial->result.faults[event->offset * FAULT_PARTS / (trial->stream_size + 1)];
    if (!*first && (gap->reason == CW_GAP_BAD_PACKET || gap->address != CW_NO_ADDRESS))
        *first = event->offset;
}

static void score_event(struct trial *trial, const cw_event *event)
{
    struct trial_result *result = &trial->result;
    switch (event->type) {
    case CW_EVENT_RANGE:
        result->ranges++;
        note_address(trial, event->range.start);
        result->digest += mix(event->range.end) - mix(event->range.start);
        result->rules_out_m |= event->range.isa != CW_ISA_T32;
        result->unannounced_returns += event->range.waypoint == CW_WAYPOINT_EXCEPTION_RETURN;
        break;
    case CW_EVENT_EXCEPTION_RETURN:
        result->unannounced_returns--;
        break;
    case CW_EVENT_GAP:
        result->has_lost_sync |= result->started && event->gap.reason == CW_GAP_NO_SYNC;
        if (event->gap.reason != CW_GAP_NO_IMAGE) {
            note_fault(trial, event);
            return;
        }
        result->digest += mix(event->gap.address);
        note_address(trial, event->gap.address);
        charge_if_new(trial, event, event->gap.address >> NEIGHBOURHOOD_BITS, NEW_PLACE_COST);
        break;
    case CW_EVENT_CONTEXT:
        score_context(trial, event);
        break;
    case CW_EVENT_EXCEPTION:
        result->digest += mix(event->exception.interrupt) + (uint8_t)event->exception.name[0];
        trial->penalty += strcmp(event->exception.name, "reserved") ? 0 : ODDITY_COST;
        break;
    case CW_EVENT_TIMESTAMP:
        trial->penalty += event->timestamp.value < trial->time && !event->timestamp.local;
        trial->time = event->timestamp.local ? trial->time : event->timestamp.value;
        return;
    case CW_EVENT_CYCLES:
        result->cycle_counts++;
        /* A count this large is more often misread bytes than a real wait. */
        trial->penalty += event->cycles.count >> LIKELY_CYCLE_BITS ? ODDITY_COST : 0;
        break;
    case CW_EVENT_STIMULUS:
        result->messages++;
        charge_if_new(trial, event, event->stimulus.master << 16 | event->stimulus.channel,
                      trial->source->protocol == CW_PROTOCOL_STM ? 0 : NEW_CHANNEL_COST);
        break;
    default:
        result->has_watchpoint |= event->type == CW_EVENT_WATCHPOINT;
        charge_if_new(trial, event, 0,
                      trial->source->protocol == CW_PROTOCOL_ITM ? ODDITY_COST : 0);
    }
    result->started = true;
}

/* Reads the events of all the bytes fed so far, and updates the result. */
static void drain(struct trial *trial, struct trial_limit limit)
{
    struct trial_decoder *decoder = trial->decoder;
    struct trial_result *result = &trial->result;
    cw_event events[EVENT_BATCH];
    for (size_t count; (count = pipeline_read(decoder->pipeline, events, EVENT_BATCH));) {
        for (size_t i = 0; i < count; i++) {
            score_event(trial, &events[i]);
            result->abandoned |=
                decoder->observe && !decoder->observe(decoder->observer, &events[i]);
        }
    }
    cw_totals totals = statistics_totals(pipeline_statistics(decoder->pipeline), 0);
    result->packets = totals.packets;
    result->syncs = totals.syncs;
    result->bad_packets = totals.losses[CW_GAP_BAD_PACKET].gaps;
    result->mismatches = totals.losses[CW_GAP_IMAGE_MISMATCH].gaps;
    result->no_address_gaps = totals.losses[CW_GAP_NO_ADDRESS].gaps;
    result->cost = trial->penalty;
    result->lost_bytes = 0;
    for (size_t reason = 0; reason < CW_GAP_REASON_COUNT; reason++) {
        const cw_loss *loss = &totals.losses[reason];
        if ((!decoder->code && reason == CW_GAP_NO_IMAGE) ||
            (decoder->is_open_ended && reason == CW_GAP_TRUNCATED))
            continue;
        result->cost += loss_costs[reason].gap * loss->gaps + loss_costs[reason].byte * loss->bytes;
        result->lost_bytes += loss->bytes;
    }
    result->abandoned |= result->cost > limit.cost || result->bad_packets > limit.bad_packets;
}

static void feed(struct trial *trial, struct excerpt excerpt, struct trial_limit limit)
{
    const struct id_stream *id_stream = excerpt.id_stream;
    struct pipeline *pipeline = trial->decoder->pipeline;
    size_t next_break = 0, slice = FIRST_SLICE;
    for (size_t at = excerpt.from; at < excerpt.to && !trial->result.abandoned;) {
        while (next_break < id_stream->breaks.count && id_stream->breaks.items[next_break] <= at)
            next_break++;
        size_t stop =
            next_break < id_stream->breaks.count ? id_stream->breaks.items[next_break] : SIZE_MAX;
        size_t size = MIN(slice, MIN(stop, excerpt.to) - at);
        uint64_t packets = trial->result.packets;
        pipeline_feed(pipeline, id_stream->bytes.items + at, size, at);
        at += size;
        if (at == stop)
            pipeline_seam(pipeline, "the sample's edge");
        if (at == excerpt.to)
            pipeline_finish(pipeline);
        drain(trial, limit);
        /* Seeking a sync is far quicker than decoding. */
        trial->decoder->effort += trial->result.packets > packets ? size : size / 32;
        slice = MIN(2 * slice, LAST_SLICE);
    }
}

struct trial_result trial_decode(struct trial_decoder *decoder, const cw_source *source,
                                 struct excerpt excerpt, struct trial_limit limit)
{
    struct trial trial = {
        .decoder = decoder, .source = source, .stream_size = excerpt.id_stream->bytes.count};
    struct trial_result *result = &trial.result;
    statistics_clear(pipeline_statistics(decoder->pipeline));
    pipeline_start(decoder->pipeline, CW_FRAMING_BARE, excerpt.from, NULL);
    pipeline_route(decoder->pipeline, 0, source, &decoder->options);
    feed(&trial, excerpt, limit);
    decoder->effort += TRIAL_EFFORT;
    decoder->failed |= pipeline_failed(decoder->pipeline);

    result->digest += mix(result->packets);
    /* An excerpt may be cut anywhere, but a trace that was flushed ends with a whole packet. */
    if (excerpt.to == excerpt.id_stream->bytes.count && !decoder->is_open_ended)
        result->cost += 2 * statistics_totals(pipeline_statistics(decoder->pipeline), 0)
                                .losses[CW_GAP_TRUNCATED]
                                .bytes;
    if (source->protocol == CW_PROTOCOL_ETM4 && result->unannounced_returns > 0)
        result->cost += 1;
    /* Packets that yield no event explain little, unless they are only syncs. */
    bool is_idle = source->protocol == CW_PROTOCOL_ETM4 && result->packets <= 2 * result->syncs;
    if (!result->started && !is_idle && !decoder->options.packets_only)
        result->cost = MAX(result->cost, BYTE_COST * (excerpt.to - excerpt.from) * 3 / 4);
    result->abandoned |= result->cost > limit.cost;
    return *result;
}

struct trial_result trial_parse(struct trial_decoder *decoder, const cw_source *source,
                                struct excerpt excerpt,
                                void (*watch)(void *self, const struct parsed_packet *packet),
                                void *self)
{
    decoder->options =
        (struct source_options){.monitor = watch, .monitor_self = self, .packets_only = true};
    struct trial_result result = trial_decode(decoder, source, excerpt, NO_LIMIT);
    decoder->options = (struct source_options){0};
    return result;
}
