#include "capture/ring/scan.h"

#include <stdlib.h>

#include "capture/defaults.h"
#include "pipeline/pipeline.h"
#include "protocol/mtb/mtb.h"

enum {
    EVENT_BATCH = 256,
    SHORTEST_SYNC = 6,
    /* An address, a context and a time follow a sync. They are the last test of the interval
     * before it, which stays open for this many packets. */
    SYNC_PACKETS = 8,
    /* On Juno, TC2 and Snowball a sync comes within 16 bytes of the usual distance. */
    SYNC_JITTER = 20,
    LEAST_JITTER = 3,
    SHORTEST_PERIOD = 256,
    PERIOD_SAMPLES = 31,
    ENOUGH_SYNCS = 4,
    /* A sign that a source shows in more intervals than this tells nothing. A scan may go round
     * twice, and a break just after a sync shows in two. */
    MOST_SHOWINGS = 4,
};

struct sync_interval {
    uint64_t start;  /* of its sync */
    uint64_t length; /* in the source's bytes, up to the next sync */
    uint64_t first_shown[BREAK_SIGN_COUNT];
    uint64_t time_from; /* the last sync before the timestamp from which time stepped back */
    unsigned signs;
    bool is_open;
    bool restarts; /* trace overflowed or came on again, so the next sync may be early */
    bool is_walked, lacks_code, time_spans_mark;
};

struct track {
    struct sync_interval interval;
    uint64_t bytes;               /* since the last sync */
    uint64_t sync;                /* the last one, or 0 */
    uint64_t time, time_position; /* of the last timestamp */
    uint64_t time_sync;           /* the sync before that */
    uint64_t last_before_mark;    /* the offset of its last packet there */
    unsigned packets_to_close;    /* 0 unless a sync has just come */
    unsigned showings[BREAK_SIGN_COUNT];
    struct sync_interval marked; /* the one that holds the mark */
    bool marked_is_whole;
    bool is_mtb;
    uint32_t lengths[PERIOD_SAMPLES];
    size_t length_count, syncs;
};

struct period {
    uint32_t length; /* 0 where syncs are irregular */
    uint32_t jitter;
};

struct ring_scanner {
    const cw_capture *capture;
    cw_buffer buffer;
    struct dump dump;
    struct code_cache *cache;
    struct pipeline *pipeline;
    struct source_options options;
    struct period periods[CW_TRACE_ID_COUNT];

    uint64_t mark;
    bool is_past_mark;
    struct track *closing; /* its interval ends once the events so far have been seen */
    struct track tracks[CW_TRACE_ID_COUNT];
    struct scan_result result;
};

static uint64_t distance(uint64_t first, uint64_t second)
{
    return first > second ? first - second : second - first;
}

static void show(struct sync_interval *interval, unsigned sign, uint64_t position)
{
    if (!(interval->signs & sign))
        interval->first_shown[__builtin_ctz(sign)] = position;
    interval->signs |= sign;
}

/* Lists each sign apart, as it is not yet known which of them are common. */
static void list_breaks(struct ring_scanner *scanner, struct track *track, bool spans_mark)
{
    const struct sync_interval *interval = &track->interval;
    struct scan_result *result = &scanner->result;
    for (unsigned i = 0; i < BREAK_SIGN_COUNT; i++) {
        if (!bit(interval->signs, i) || ++track->showings[i] > MOST_SHOWINGS ||
            result->break_count == MOST_BREAKS)
            continue;
        uint64_t from = 1U << i == BREAK_TIME ? interval->time_from : interval->start;
        uint64_t to = MAX(from, interval->first_shown[i]);
        result->breaks[result->break_count++] =
            (struct trace_break){from, to, 1U << i, (uint8_t)(track - scanner->tracks),
                                 spans_mark || (from < scanner->mark && to >= scanner->mark)};
    }
}

/* `end` is the next sync, or UINT64_MAX if the scan ends first. */
static void close_interval(struct ring_scanner *scanner, struct track *track, uint64_t end)
{
    struct sync_interval *interval = &track->interval;
    struct period period = scanner->periods[track - scanner->tracks];
    bool is_whole = end != UINT64_MAX;
    bool spans_mark = interval->start < scanner->mark && end >= scanner->mark;
    if (interval->is_open && is_whole && !interval->restarts) {
        if (period.length &&
            distance(interval->length, period.length) > period.jitter + SYNC_JITTER)
            show(interval, BREAK_SPACING, end);
        if (track->length_count < PERIOD_SAMPLES && interval->start < scanner->dump.size)
            track->lengths[track->length_count++] = (uint32_t)MIN(interval->length, UINT32_MAX);
    }
    if (interval->is_open)
        list_breaks(scanner, track, spans_mark);
    if (interval->is_open && spans_mark) {
        track->marked = *interval;
        track->marked_is_whole = is_whole;
    }
    *interval = (struct sync_interval){.start = end, .is_open = is_whole};
    track->packets_to_close = 0;
}

static bool is_sync(const struct parsed_packet *packet)
{
    return packet->fields && packet->size >= SHORTEST_SYNC && !packet->bytes[0] &&
           packet->bytes[packet->size - 1] == 0x80;
}

static void watch_packet(void *self, const struct parsed_packet *packet)
{
    struct ring_scanner *scanner = self;
    struct track *track = &scanner->tracks[packet->description->id];
    struct ring_crossing *crossing = &scanner->result.crossing;
    bool syncs = !track->is_mtb && is_sync(packet);
    if (packet->offset >= scanner->mark) {
        /* In frames an ID comes first. */
        if (!scanner->is_past_mark && packet->offset <= scanner->mark + 1)
            crossing->starts_sync |= syncs || track->is_mtb;
        crossing->starts_packet |= packet->offset == scanner->mark && packet->fields;
        if (syncs && !crossing->next_sync)
            crossing->next_sync = packet->offset;
        scanner->is_past_mark = true;
    } else {
        track->last_before_mark = packet->offset;
    }
    if (syncs) {
        track->interval.length += track->bytes;
        track->bytes = 0;
        track->syncs++;
        track->sync = packet->offset;
        track->packets_to_close = SYNC_PACKETS;
    } else if (track->packets_to_close && !--track->packets_to_close) {
        scanner->closing = track;
        pipeline_pause(scanner->pipeline);
    }
    track->bytes += packet->size;
}

static void watch_time(struct ring_scanner *scanner, struct track *track, const cw_event *event)
{
    struct sync_interval *interval = &track->interval;
    if (!event->timestamp.value)
        return;
    if (event->timestamp.value < track->time) {
        interval->time_from = interval->signs & BREAK_TIME ? interval->time_from : track->time_sync;
        show(interval, BREAK_TIME, event->offset);
    }
    interval->time_spans_mark |=
        track->time && track->time_position < scanner->mark && event->offset >= scanner->mark;
    track->time = event->timestamp.value;
    track->time_position = event->offset;
    track->time_sync = track->sync <= event->offset ? track->sync : interval->start;
}

static void watch_gap(struct ring_scanner *scanner, struct track *track, const cw_event *event)
{
    switch (event->gap.reason) {
    case CW_GAP_BAD_PACKET:
        show(&track->interval, BREAK_PACKET, event->offset);
        break;
    case CW_GAP_IMAGE_MISMATCH:
    case CW_GAP_NO_ADDRESS:
        show(&track->interval, BREAK_WALK, event->offset);
        break;
    case CW_GAP_NO_IMAGE:
        track->interval.lacks_code = true;
        break;
    case CW_GAP_OVERFLOW:
        track->interval.restarts = true;
        break;
    case CW_GAP_SEAM:
        scanner->result.crossing.starts_sync |= event->offset == scanner->mark;
        track->interval.is_open = false;
        track->time = 0;
        break;
    default:
        break;
    }
}

static void watch_event(struct ring_scanner *scanner, const cw_event *event)
{
    struct track *track = &scanner->tracks[event->id];
    struct ring_crossing *crossing = &scanner->result.crossing;
    if (event->source == CW_NO_SOURCE)
        return;
    /* An MTB's record is tested against the one before it, so each is an interval. */
    if (track->is_mtb && event->offset >= track->interval.start + MTB_RECORD_SIZE + 1) {
        close_interval(scanner, track, track->interval.start + MTB_RECORD_SIZE);
        track->interval.start = event->offset - MTB_RECORD_SIZE;
    }
    bool follows_sync =
        (track->packets_to_close || scanner->closing == track) && event->offset >= track->sync;
    if (event->type == CW_EVENT_RANGE) {
        track->interval.is_walked |= event->offset >= scanner->mark && !follows_sync;
    } else if (event->type == CW_EVENT_TIMESTAMP) {
        watch_time(scanner, track, event);
    } else if (event->type == CW_EVENT_GAP) {
        watch_gap(scanner, track, event);
    } else if (event->type == CW_EVENT_TRACE_ON) {
        track->interval.restarts |= follows_sync || track->is_mtb;
        crossing->starts_trace |= track->is_mtb ? event->offset == scanner->mark
                                                : follows_sync && crossing->starts_sync &&
                                                      track->sync == crossing->next_sync;
    }
}

static void drain(struct ring_scanner *scanner)
{
    while (!pipeline_idle(scanner->pipeline) && !pipeline_failed(scanner->pipeline)) {
        cw_event events[EVENT_BATCH];
        size_t count = pipeline_read(scanner->pipeline, events, EVENT_BATCH);
        for (size_t i = 0; i < count; i++)
            watch_event(scanner, &events[i]);
        if (scanner->closing)
            close_interval(scanner, scanner->closing, scanner->closing->sync);
        scanner->closing = NULL;
    }
}

static void decode(struct ring_scanner *scanner, struct stretch stretch, uint64_t mark)
{
    memset(scanner->tracks, 0, sizeof scanner->tracks);
    scanner->result.crossing = (struct ring_crossing){0};
    scanner->result.break_count = 0;
    scanner->mark = mark;
    scanner->is_past_mark = false;
    pipeline_start(scanner->pipeline, scanner->buffer.framing, stretch.position, &scanner->buffer);
    for (uint16_t i = 0; i < scanner->buffer.source_count; i++) {
        uint16_t index = scanner->buffer.first_source + i;
        const cw_source *source = cw_capture_source(scanner->capture, index);
        scanner->tracks[source->id].is_mtb = source->protocol == CW_PROTOCOL_MTB;
        if (protocol_has_flow(source->protocol))
            pipeline_route(scanner->pipeline, index, source, &scanner->options);
    }
    uint8_t bytes[STREAM_CHUNK];
    uint64_t end = stretch.position + stretch.size;
    for (uint64_t at = stretch.position, size = 1; at < end && size; at += size) {
        size =
            dump_read(&scanner->dump, at % scanner->dump.size, bytes, MIN(sizeof bytes, end - at));
        pipeline_feed(scanner->pipeline, bytes, size, at);
        drain(scanner);
    }
    pipeline_finish(scanner->pipeline);
    drain(scanner);
    for (size_t id = 0; id < CW_TRACE_ID_COUNT; id++) {
        struct track *track = &scanner->tracks[id];
        if (track->packets_to_close)
            close_interval(scanner, track, track->sync);
        close_interval(scanner, track, UINT64_MAX);
    }
}

/* The length that most intervals have. One of them may be the break, so it does not count. */
static struct period usual_period(const struct track *track)
{
    struct period usual = {0};
    size_t most = MAX(1, (track->length_count - !!track->length_count) / 2);
    for (size_t i = 0; i < track->length_count; i++) {
        uint32_t length = track->lengths[i], least = length, greatest = length;
        size_t near = 0;
        for (size_t other = 0; other < track->length_count; other++) {
            if (distance(length, track->lengths[other]) > SYNC_JITTER)
                continue;
            near++;
            least = MIN(least, track->lengths[other]);
            greatest = MAX(greatest, track->lengths[other]);
        }
        if (near > most && length >= SHORTEST_PERIOD - SYNC_JITTER) {
            most = near;
            uint32_t jitter = (greatest - least + 1) / 2;
            usual = (struct period){least + jitter, MAX(jitter, LEAST_JITTER)};
        }
    }
    return usual;
}

bool ring_scanner_learn_periods(struct ring_scanner *scanner, struct stretch stretch)
{
    memset(scanner->periods, 0, sizeof scanner->periods);
    decode(scanner, stretch, 0);
    size_t most = 0;
    for (size_t id = 0; id < CW_TRACE_ID_COUNT; id++) {
        scanner->periods[id] = usual_period(&scanner->tracks[id]);
        most = MAX(most, scanner->tracks[id].syncs);
    }
    return most >= ENOUGH_SYNCS;
}

static unsigned telling_signs(const struct track *track)
{
    unsigned signs = 0;
    for (unsigned i = 0; i < BREAK_SIGN_COUNT; i++)
        signs |= (unsigned)(track->showings[i] <= MOST_SHOWINGS) << i;
    return signs;
}

static void judge_crossing(struct ring_scanner *scanner, size_t id)
{
    const struct track *track = &scanner->tracks[id];
    const struct sync_interval *interval = &track->marked;
    struct ring_crossing *crossing = &scanner->result.crossing;
    unsigned signs = interval->signs & telling_signs(track);
    /* A packet that the mark cuts short is misread, and so is an exception that it belongs to. */
    uint64_t cut_from = track->is_mtb ? scanner->mark : track->last_before_mark;
    uint64_t slack = track->is_mtb ? 0 : LONGEST_PACKET;
    bool is_early = false;
    for (unsigned i = 0; i < BREAK_SIGN_COUNT; i++)
        is_early |= bit(signs, i) && interval->first_shown[i] + slack < cut_from;
    crossing->follows_break |= is_early;
    crossing->is_broken |= signs && !is_early;
    if (signs || !track->marked_is_whole)
        return;
    struct period period = scanner->periods[id];
    bool is_walked = interval->is_walked && !interval->lacks_code && !interval->signs;
    bool is_on_period = period.length && distance(interval->length, period.length) <= period.jitter;
    crossing->is_sound = true;
    crossing->is_walked |= is_walked;
    crossing->is_on_period |= is_on_period;
    crossing->is_timed |= interval->time_spans_mark && !(interval->signs & BREAK_TIME);
    crossing->is_proven |= crossing->is_timed || (is_walked && is_on_period);
}

const struct scan_result *ring_scanner_scan(struct ring_scanner *scanner, struct stretch stretch,
                                            uint64_t mark)
{
    struct scan_result *result = &scanner->result;
    decode(scanner, stretch, mark);
    for (size_t id = 0; id < CW_TRACE_ID_COUNT; id++)
        judge_crossing(scanner, id);
    size_t kept = 0;
    for (size_t i = 0; i < result->break_count; i++)
        if (result->breaks[i].signs & telling_signs(&scanner->tracks[result->breaks[i].id]))
            result->breaks[kept++] = result->breaks[i];
    result->break_count = kept;
    return result;
}

struct ring_scanner *ring_scanner_new(const cw_capture *capture, const cw_buffer *buffer,
                                      struct file *file)
{
    struct ring_scanner *scanner = calloc(1, sizeof *scanner);
    if (!scanner)
        return NULL;
    scanner->capture = capture;
    scanner->buffer = *buffer;
    scanner->dump = (struct dump){file, file->size, 0};
    scanner->options = (struct source_options){.monitor = watch_packet, .monitor_self = scanner};
    scanner->cache = code_cache_new(capture_code_provider(capture), CW_DECODE_EVENTS);
    scanner->pipeline = scanner->cache ? pipeline_new(scanner->cache) : NULL;
    if (scanner->pipeline)
        return scanner;
    ring_scanner_free(scanner);
    return NULL;
}

bool ring_scanner_free(struct ring_scanner *scanner)
{
    bool is_sound = scanner->pipeline && !pipeline_failed(scanner->pipeline);
    pipeline_free(scanner->pipeline);
    if (scanner->cache)
        code_cache_free(scanner->cache);
    free(scanner);
    return is_sound;
}
