#include "capture/infer/trial.h"

enum {
    EVENT_BATCH = 256,
    FIRST_SLICE = 128, /* slices double, so that a wrong reading is dropped early */
    LAST_SLICE = 4096,
    TRIAL_EFFORT = 256, /* starting a trial takes as long as decoding this many bytes */
    NEIGHBOURHOOD_BITS = 16,
    SEEN_BITS = 12,
    LIKELY_CYCLE_BITS = 25,
};

/* What surprises cost. Real trace keeps to a few places, contexts and channels, and its time runs
 * forwards; misread bytes do not. */
enum {
    NEW_PLACE_COST = BYTE_COST,
    NEW_CONTEXT_COST = 2 * BYTE_COST,
    NEW_CHANNEL_COST = 4 * BYTE_COST,
    ODDITY_COST = 4 * BYTE_COST,
};

/* A walk that fails costs less than a parse that does, or a wrong image would make losing the sync
 * look better than reading on. */
static const struct {
    uint8_t gap, byte;
} loss_costs[CW_GAP_REASON_COUNT] = {
    [CW_GAP_NO_SYNC] = {0, BYTE_COST},  [CW_GAP_BAD_PACKET] = {16 * BYTE_COST, BYTE_COST},
    [CW_GAP_OVERFLOW] = {BYTE_COST, 0}, [CW_GAP_SEAM] = {0, BYTE_COST},

    [CW_GAP_IMAGE_MISMATCH] = {3, 1},   [CW_GAP_NO_ADDRESS] = {3, 1},
    [CW_GAP_NO_IMAGE] = {0, 1},         [CW_GAP_UNSUPPORTED] = {ODDITY_COST, 2},
};

struct trial {
    struct bench *bench;
    const cw_source *source;
    size_t strand_size;
    struct verdict verdict;
    uint64_t surprise;
    uint64_t time;

    uint64_t seen[(1 << SEEN_BITS) / 64];
};

static struct selection select_code(void *self, const struct circumstances *circumstances)
{
    (void)circumstances;
    return (struct selection){0, ((const struct bench *)self)->space, UINT64_MAX};
}

static bool find_code(void *self, const struct selection *selection, uint64_t address,
                      struct region *region)
{
    (void)selection;
    const struct space *code = ((const struct bench *)self)->code;
    const struct mapping *mapping = code ? space_seek(code, address) : NULL;
    if (!mapping || mapping->start > address)
        return false;
    *region = (struct region){mapping->start, mapping->size, mapping->bytes};
    return true;
}

bool bench_open(struct bench *bench)
{
    *bench = (struct bench){0};
    bench->cache =
        code_cache_new((struct code_provider){bench, select_code, find_code, .may_gain_code = true},
                       CW_DECODE_EVENTS);
    bench->pipeline = bench->cache ? pipeline_new(bench->cache) : NULL;
    return bench->pipeline;
}

void bench_close(struct bench *bench)
{
    pipeline_free(bench->pipeline);
    if (bench->cache)
        code_cache_free(bench->cache);
}

void bench_show(struct bench *bench, const struct space *code)
{
    bench->code = code && code->mappings.count ? code : NULL;
    bench->space = bench->code ? ++bench->spaces : 0;
}

static uint64_t mix(uint64_t value)
{
    value = (value ^ value >> 31) * 0x9e3779b97f4a7c15;
    return value ^ value >> 29;
}

static void charge_if_new(struct trial *trial, const cw_event *event, uint64_t key, unsigned cost)
{
    uint64_t index = mix(mix(key) + event->type) >> (64 - SEEN_BITS);
    trial->surprise += bit(trial->seen[index / 64], index % 64) ? 0 : cost;
    trial->seen[index / 64] |= UINT64_C(1) << index % 64;
}

static unsigned significant_bytes(uint32_t value)
{
    return value ? 4 - __builtin_clz(value) / 8 : 0;
}

static void mark_context(struct trial *trial, const cw_event *event)
{
    const cw_context *context = &event->context;
    bool identified = context->flags & (CW_CONTEXT_HAS_CONTEXT_ID | CW_CONTEXT_HAS_VMID);
    /* An ETMv4's context comes before the address that tells A32 from T32. */
    bool is_a32 = context->isa == CW_ISA_A32 && trial->source->protocol != CW_PROTOCOL_ETM4;
    trial->verdict.has_a64 |= context->isa == CW_ISA_A64;
    trial->verdict.beyond_m |= context->isa == CW_ISA_A64 || is_a32 || identified;
    /* IDs are mostly small numbers; one that has taken in the next packet's bytes is not. */
    unsigned size = significant_bytes(context->vmid) + significant_bytes(context->context_id);
    if (identified)
        charge_if_new(trial, event, (uint64_t)context->vmid << 32 | context->context_id,
                      NEW_CONTEXT_COST + size * BYTE_COST);
}

static void mark_address(struct trial *trial, uint64_t address)
{
    /* An M profile never runs code between its devices and its exception return values. */
    trial->verdict.beyond_m |=
        address >= 0xa0000000 && address >> 24 != 0xff && address >> 24 != 0xfe;
    trial->verdict.has_a64 |= address > UINT32_MAX;
    trial->verdict.located = true;
}

static void mark_fault(struct trial *trial, const cw_event *event)
{
    const cw_gap *gap = &event->gap;
    size_t *first = &trial->verdict.faults[event->offset * FAULT_PARTS / (trial->strand_size + 1)];
    if (!*first && (gap->reason == CW_GAP_BAD_PACKET || gap->address != CW_NO_ADDRESS))
        *first = event->offset;
}

static void mark(struct trial *trial, const cw_event *event)
{
    struct verdict *verdict = &trial->verdict;
    switch (event->type) {
    case CW_EVENT_RANGE:
        verdict->ranges++;
        mark_address(trial, event->range.start);
        verdict->digest += mix(event->range.end) - mix(event->range.start);
        verdict->beyond_m |= event->range.isa != CW_ISA_T32;
        verdict->unannounced_returns += event->range.waypoint == CW_WAYPOINT_EXCEPTION_RETURN;
        break;
    case CW_EVENT_EXCEPTION_RETURN:
        verdict->unannounced_returns--;
        break;
    case CW_EVENT_GAP:
        if (event->gap.reason != CW_GAP_NO_IMAGE) {
            mark_fault(trial, event);
            return;
        }
        verdict->digest += mix(event->gap.address);
        mark_address(trial, event->gap.address);
        charge_if_new(trial, event, event->gap.address >> NEIGHBOURHOOD_BITS, NEW_PLACE_COST);
        break;
    case CW_EVENT_CONTEXT:
        mark_context(trial, event);
        break;
    case CW_EVENT_EXCEPTION:
        verdict->digest += mix(event->exception.interrupt) + (uint8_t)event->exception.name[0];
        trial->surprise += strcmp(event->exception.name, "reserved") ? 0 : ODDITY_COST;
        break;
    case CW_EVENT_TIMESTAMP:
        trial->surprise += event->timestamp.value < trial->time && !event->timestamp.local;
        trial->time = event->timestamp.local ? trial->time : event->timestamp.value;
        return;
    case CW_EVENT_CYCLES:
        verdict->cycle_counts++;
        /* So long a wait is more often bytes of something else. */
        trial->surprise += event->cycles.count >> LIKELY_CYCLE_BITS ? ODDITY_COST : 0;
        break;
    case CW_EVENT_STIMULUS:
        verdict->messages++;
        charge_if_new(trial, event, event->stimulus.master << 16 | event->stimulus.channel,
                      trial->source->protocol == CW_PROTOCOL_STM ? 0 : NEW_CHANNEL_COST);
        break;
    default:
        charge_if_new(trial, event, 0,
                      trial->source->protocol == CW_PROTOCOL_ITM ? ODDITY_COST : 0);
    }
    verdict->started = true;
}

/* Reads all that has been fed, and brings the verdict up to date. */
static void drain(struct trial *trial, struct limit limit)
{
    struct bench *bench = trial->bench;
    struct verdict *verdict = &trial->verdict;
    cw_event events[EVENT_BATCH];
    for (size_t count; (count = pipeline_read(bench->pipeline, events, EVENT_BATCH));) {
        for (size_t i = 0; i < count; i++) {
            mark(trial, &events[i]);
            verdict->abandoned |= bench->observe && !bench->observe(bench->observer, &events[i]);
        }
    }
    cw_totals totals = ledger_totals(pipeline_ledger(bench->pipeline), 0);
    verdict->packets = totals.packets;
    verdict->syncs = totals.syncs;
    verdict->bad_packets = totals.losses[CW_GAP_BAD_PACKET].gaps;
    verdict->mismatches = totals.losses[CW_GAP_IMAGE_MISMATCH].gaps;
    verdict->lost_ways = totals.losses[CW_GAP_NO_ADDRESS].gaps;
    verdict->cost = trial->surprise;
    verdict->lost_bytes = 0;
    for (size_t reason = 0; reason < CW_GAP_REASON_COUNT; reason++) {
        const cw_loss *loss = &totals.losses[reason];
        if ((!bench->code && reason == CW_GAP_NO_IMAGE) ||
            (bench->is_open_ended && reason == CW_GAP_TRUNCATED))
            continue;
        verdict->cost +=
            loss_costs[reason].gap * loss->gaps + loss_costs[reason].byte * loss->bytes;
        verdict->lost_bytes += loss->bytes;
    }
    verdict->abandoned |= verdict->cost > limit.cost || verdict->bad_packets > limit.bad_packets;
}

static void feed(struct trial *trial, struct excerpt excerpt, struct limit limit)
{
    const struct strand *strand = excerpt.strand;
    struct pipeline *pipeline = trial->bench->pipeline;
    size_t next_break = 0, slice = FIRST_SLICE;
    for (size_t at = excerpt.from; at < excerpt.to && !trial->verdict.abandoned;) {
        while (next_break < strand->breaks.count && strand->breaks.items[next_break] <= at)
            next_break++;
        size_t stop =
            next_break < strand->breaks.count ? strand->breaks.items[next_break] : SIZE_MAX;
        size_t size = MIN(slice, MIN(stop, excerpt.to) - at);
        uint64_t packets = trial->verdict.packets;
        pipeline_feed(pipeline, strand->bytes.items + at, size, at);
        at += size;
        if (at == stop)
            pipeline_seam(pipeline, "the sample's edge");
        if (at == excerpt.to)
            pipeline_finish(pipeline);
        drain(trial, limit);
        /* Seeking a sync is far quicker than decoding. */
        trial->bench->effort += trial->verdict.packets > packets ? size : size / 32;
        slice = MIN(2 * slice, LAST_SLICE);
    }
}

struct verdict trial_run(struct bench *bench, const cw_source *source, struct excerpt excerpt,
                         struct limit limit)
{
    struct trial trial = {
        .bench = bench, .source = source, .strand_size = excerpt.strand->bytes.count};
    struct verdict *verdict = &trial.verdict;
    ledger_clear(pipeline_ledger(bench->pipeline));
    pipeline_start(bench->pipeline, CW_FRAMING_BARE, excerpt.from, NULL);
    pipeline_route(bench->pipeline, 0, source, &bench->options);
    feed(&trial, excerpt, limit);
    bench->effort += TRIAL_EFFORT;
    bench->failed |= pipeline_failed(bench->pipeline);

    verdict->digest += mix(verdict->packets);
    /* An excerpt may be cut anywhere, but a trace that was flushed ends with a whole packet. */
    if (excerpt.to == excerpt.strand->bytes.count && !bench->is_open_ended)
        verdict->cost +=
            2 * ledger_totals(pipeline_ledger(bench->pipeline), 0).losses[CW_GAP_TRUNCATED].bytes;
    if (source->protocol == CW_PROTOCOL_ETM4 && verdict->unannounced_returns > 0)
        verdict->cost += 1;
    /* Packets that never come to anything explain little, unless they are only syncs. */
    bool is_idle = source->protocol == CW_PROTOCOL_ETM4 && verdict->packets <= 2 * verdict->syncs;
    if (!verdict->started && !is_idle && !bench->options.packets_only)
        verdict->cost = MAX(verdict->cost, BYTE_COST * (excerpt.to - excerpt.from) * 3 / 4);
    verdict->abandoned |= verdict->cost > limit.cost;
    return *verdict;
}

struct verdict trial_parse(struct bench *bench, const cw_source *source, struct excerpt excerpt,
                           void (*watch)(void *self, const struct parsed_packet *packet),
                           void *self)
{
    bench->options =
        (struct source_options){.monitor = watch, .monitor_self = self, .packets_only = true};
    struct verdict verdict = trial_run(bench, source, excerpt, NO_LIMIT);
    bench->options = (struct source_options){0};
    return verdict;
}
