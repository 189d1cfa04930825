#include "support/decoding.h"

#include <inttypes.h>
#include <stdio.h>

#include "capture/builder.h"
#include "reader/parallel_decoder.h"

enum {
    DEFAULT_BATCH = 512,
    THREADS = 3,
};

void unmet(const char *condition, const char *file, int line)
{
    fprintf(stderr, "%s:%d: not so: %s\n", file, line, condition);
    abort();
}

/* Where events come from: a decoder, or one of its stages with settings of its own. */
struct supply {
    cw_decoder *decoder;
    struct stage *stage;
};

/* Each batch has an allocation of its own size, so that a sanitizer sees a write past it. */
static void read_events(struct supply supply, size_t batch, struct decoding *decoding)
{
    cw_event *events = malloc(batch * sizeof *events);
    REQUIRE(events);
    for (size_t count = 1; count;) {
        REQUIRE((supply.stage ? supply.stage->kind->read(supply.stage, events, batch, &count)
                              : cw_decoder_read(supply.decoder, events, batch, &count)) == CW_OK);
        for (size_t i = 0; i < count; i++)
            REQUIRE(ARRAY_PUSH(decoding->events, events[i]));
    }
    free(events);
}

static void read_packets(cw_decoder *decoder, size_t batch, struct decoding *decoding)
{
    cw_packet *packets = malloc(batch * sizeof *packets);
    REQUIRE(packets);
    for (size_t count = 1; count; decoding->packets += count) {
        REQUIRE(cw_decoder_read_packets(decoder, packets, batch, &count) == CW_OK);
        for (size_t i = 0; i < count; i++)
            REQUIRE(packets[i].name && packets[i].field_count <= CW_PACKET_MAX_FIELDS);
    }
    free(packets);
}

static void read_all(struct supply supply, struct manner manner, struct decoding *decoding)
{
    size_t batch = manner.batch ? manner.batch : DEFAULT_BATCH;
    if (manner.mode == CW_DECODE_PACKETS)
        read_packets(supply.decoder, batch, decoding);
    else
        read_events(supply, batch, decoding);
}

static void read_totals(struct supply supply, size_t source_count, struct decoding *decoding)
{
    for (size_t i = 0; i <= source_count; i++) {
        size_t source = i < source_count ? i : CW_NO_SOURCE;
        cw_totals totals;
        if (supply.stage)
            totals = statistics_totals(supply.stage->kind->statistics(supply.stage), source);
        else
            cw_decoder_totals(supply.decoder, source, &totals);
        REQUIRE(ARRAY_PUSH(decoding->totals, totals));
    }
}

/* `fed` is for a described capture. */
static struct decoding decode(const cw_capture *capture, struct manner manner, struct bytes fed)
{
    struct decoding decoding = {0};
    struct supply supply = {0};
    struct code_cache *cache = NULL;
    if (manner.job_size || manner.limits) {
        REQUIRE(cache = code_cache_new(capture_code_provider(capture), manner.mode));
        cache->limits = manner.limits ? *manner.limits : cache->limits;
    }
    if (manner.job_size)
        supply.stage = parallel_decoder_new(capture, cache, manner.mode, THREADS, manner.job_size);
    bool is_parallel = supply.stage;
    if (cache && !is_parallel) {
        struct reader *reader = reader_new(capture, cache);
        REQUIRE(reader);
        supply.stage = &reader->stage;
    }
    if (!supply.stage)
        REQUIRE(cw_decoder_new(capture, &(cw_decoder_options){.mode = manner.mode},
                               &supply.decoder) == CW_OK);

    for (size_t at = 0, size; at < fed.size; at += size) {
        size = MIN(manner.piece ? manner.piece : fed.size, fed.size - at);
        uint8_t *piece = malloc(size);
        REQUIRE(piece);
        REQUIRE(cw_decoder_feed(supply.decoder, memcpy(piece, fed.start + at, size), size) ==
                CW_OK);
        read_all(supply, manner, &decoding);
        free(piece);
    }
    if (capture_is_described(capture))
        cw_decoder_finish(supply.decoder);
    read_all(supply, manner, &decoding);
    read_totals(supply, cw_capture_source_count(capture), &decoding);

    const cw_finding *findings;
    size_t count;
    if (supply.stage)
        decoding.joins = is_parallel ? parallel_decoder_joins(supply.stage) : 0;
    else
        REQUIRE(cw_decoder_findings(supply.decoder, &findings, &count) == CW_OK);
    stage_free(supply.stage);
    code_cache_free(cache);
    cw_decoder_free(supply.decoder);
    return decoding;
}

struct decoding decode_capture(const cw_capture *capture, struct manner manner)
{
    return decode(capture, manner, (struct bytes){0});
}

/* Threads need a buffer that they can read by position. */
static void put_in_file(cw_capture *capture, struct bytes trace)
{
    struct file *file = file_temporary("trace");
    REQUIRE(capture_keep_file(capture, file, "trace") == CW_OK);
    REQUIRE(file_append(file, trace.start, trace.size));
    capture->described = false;
    capture->buffers.items[0].description.size = 0;
    REQUIRE(capture_extend_buffer(capture, (struct extent){file, 0, trace.size, 0}) == CW_OK);
}

struct decoding decode_specimen(const struct specimen *specimen, struct manner manner)
{
    cw_capture *capture = cw_capture_new();
    REQUIRE(capture);
    /* Code that would wrap round the address space may be refused. */
    cw_capture_add_memory(capture, specimen->code_address, specimen->code.start,
                          specimen->code.size);
    REQUIRE(cw_capture_describe(capture, specimen->framing, specimen->sources,
                                specimen->source_count) == CW_OK);
    bool needs_file = manner.job_size || manner.limits;
    if (needs_file)
        put_in_file(capture, specimen->trace);
    struct decoding decoding =
        needs_file ? decode_capture(capture, manner) : decode(capture, manner, specimen->trace);
    cw_capture_free(capture);
    return decoding;
}

void decoding_free(struct decoding *decoding)
{
    free(decoding->events.items);
    free(decoding->totals.items);
}

#define THROUGH(member) (offsetof(cw_event, member) + sizeof((cw_event){0}.member))

/* How much of an event has meaning. Payloads have padding only at their ends. */
static size_t meaningful_size(const cw_event *event)
{
    static const uint8_t sizes[CW_EVENT_TYPE_COUNT] = {
        [CW_EVENT_RANGE] = THROUGH(range.flags),
        [CW_EVENT_GAP] = THROUGH(gap.address),
        [CW_EVENT_TRACE_ON] = THROUGH(trace_on),
        [CW_EVENT_CONTEXT] = THROUGH(context.flags),
        [CW_EVENT_EXCEPTION] = THROUGH(exception.flags),
        [CW_EVENT_ADDRESS] = THROUGH(address),
        [CW_EVENT_UNKNOWN_PATH] = THROUGH(unknown_path.isa),
        [CW_EVENT_DATA] = THROUGH(data.flags),
        [CW_EVENT_TIMESTAMP] = THROUGH(timestamp.local),
        [CW_EVENT_CYCLES] = THROUGH(cycles.unknown),
        [CW_EVENT_TRIGGER] = THROUGH(trigger.events),
        [CW_EVENT_TRANSACTION] = THROUGH(transaction),
        [CW_EVENT_INSTRUMENTATION] = THROUGH(instrumentation.exception_level),
        [CW_EVENT_STIMULUS] = THROUGH(stimulus.marked),
        [CW_EVENT_FREQUENCY] = THROUGH(frequency),
        [CW_EVENT_EXCEPTION_TRACE] = THROUGH(exception_trace.step),
        [CW_EVENT_PC_SAMPLE] = THROUGH(pc_sample.state),
        [CW_EVENT_WATCHPOINT] = THROUGH(watchpoint),
        [CW_EVENT_COUNTER_WRAP] = THROUGH(counter_wrap.pmu),
    };
    return MAX(sizes[event->type], THROUGH(offset));
}

bool events_equal(const cw_event *first, const cw_event *second)
{
    return !memcmp((const uint8_t *)first, (const uint8_t *)second, meaningful_size(first)) &&
           (first->type != CW_EVENT_GAP || (first->gap.reason == second->gap.reason &&
                                            !strcmp(first->gap.detail, second->gap.detail)));
}

static bool numbers_equal(uint64_t first, uint64_t second, const char *what, size_t index)
{
    if (first != second)
        fprintf(stderr, "%s [%zu]: %" PRIu64 " and %" PRIu64 "\n", what, index, first, second);
    return first == second;
}

static bool totals_equal(const struct decoding *first, const struct decoding *second)
{
    bool equal = numbers_equal(first->totals.count, second->totals.count, "sources", 0);
    for (size_t i = 0; equal && i < first->totals.count; i++) {
        const cw_totals *a = &first->totals.items[i], *b = &second->totals.items[i];
        equal = numbers_equal(a->bytes, b->bytes, "bytes", i) &&
                numbers_equal(a->packets, b->packets, "packets", i) &&
                numbers_equal(a->syncs, b->syncs, "syncs", i) &&
                numbers_equal(a->instructions, b->instructions, "instructions", i) &&
                numbers_equal(a->cycles, b->cycles, "cycles", i);
        for (size_t reason = 0; equal && reason < CW_GAP_REASON_COUNT; reason++) {
            const cw_loss *x = &a->losses[reason], *y = &b->losses[reason];
            equal = numbers_equal(x->gaps, y->gaps, "gaps by reason", reason) &&
                    numbers_equal(x->bytes, y->bytes, "bytes lost by reason", reason) &&
                    numbers_equal(x->first_offset, y->first_offset, "first gap by reason", reason);
        }
    }
    return equal;
}

static void show(const struct decoding *decoding, size_t index)
{
    for (size_t i = index - MIN(index, 2); i < MIN(index + 2, decoding->events.count); i++) {
        const cw_event *event = &decoding->events.items[i];
        uint64_t words[3];
        memcpy(words, &event->range, sizeof words);
        fprintf(stderr, "%c ID %u at %" PRIu64 ": %s %" PRIx64 " %" PRIx64 " %" PRIx64 " %s\n",
                i == index ? '>' : ' ', event->id, event->offset, cw_event_type_name(event->type),
                words[0], words[1], words[2], event->type == CW_EVENT_GAP ? event->gap.detail : "");
    }
}

bool decodings_equal(const struct decoding *first, const struct decoding *second)
{
    size_t same = 0;
    while (same < MIN(first->events.count, second->events.count) &&
           events_equal(&first->events.items[same], &second->events.items[same]))
        same++;
    if (same == MAX(first->events.count, second->events.count))
        return numbers_equal(first->packets, second->packets, "packets listed", 0) &&
               totals_equal(first, second);
    fprintf(stderr, "Event %zu differs:\n", same);
    show(first, same);
    show(second, same);
    return false;
}

/* A hash of the ranges that does not depend on their order, or on how they are gathered. */
static uint64_t hash_ranges(const struct decoding *decoding)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < decoding->events.count; i++) {
        const cw_event *event = &decoding->events.items[i];
        const cw_range *range = &event->range;
        if (event->type == CW_EVENT_RANGE || event->type == CW_EVENT_RANGE_COUNT)
            sum += (range->start * 0x9e3779b97f4a7c15 ^ range->end) *
                   (range->instructions * 4 + range->flags) *
                   (event->type == CW_EVENT_RANGE ? 1 : event->count);
    }
    return sum;
}

static uint64_t hash_branches(const struct decoding *decoding)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < decoding->events.count; i++) {
        const cw_event *event = &decoding->events.items[i];
        if (event->type == CW_EVENT_BRANCH_COUNT)
            sum += (event->branch.from * 0x9e3779b97f4a7c15 ^ event->branch.to) * event->count;
    }
    return sum;
}

bool decodings_branch_alike(const struct decoding *first, const struct decoding *second)
{
    return numbers_equal(hash_branches(first), hash_branches(second), "hash of the branches", 0);
}

bool decodings_count_alike(const struct decoding *first, const struct decoding *second)
{
    return totals_equal(first, second) &&
           numbers_equal(hash_ranges(first), hash_ranges(second), "hash of the ranges", 0);
}
