#include "reader/merge.h"

#include <stdlib.h>

enum {
    BATCH = 512,
    LOOK_AHEAD = 1 << 19, /* events, between all lanes */
};

/* The trace IDs in a buffer, learnt by the first lane to read it so that others may pass it by. */
struct contents {
    uint64_t ids[CW_TRACE_ID_COUNT / 64];
};

/* ID 0 is never a source's, so its bit says that the others are known. */
enum {
    CONTENTS_KNOWN = 0
};

struct lane {
    struct reader *reader;
    size_t next_buffer;
    uint64_t passed; /* the bytes of the buffers before that */
    bool is_reading;
    bool reports_framing;     /* of this buffer; only one of its lanes does */
    bool is_dated;            /* this buffer has given a timestamp */
    struct statistics before; /* only the sums of the framing, as this buffer began */

    ARRAY(cw_event) events;
    size_t next, end; /* the events that have this time */
    uint64_t time;
};

struct merge {
    struct stage stage;
    const cw_capture *capture;
    const struct starts *starts;
    struct lane *lanes;
    size_t lane_count;
    ARRAY(struct lane *) heap; /* of those with events, the earliest first */
    struct contents *contents; /* by buffer */
    bool has_begun, is_stopped;
    struct statistics statistics;
    bool statistics_are_current;
};

static size_t first_selected(const cw_capture *capture, size_t first, size_t end)
{
    while (first < end && !capture_selects(capture, first))
        first++;
    return first;
}

/* Damage to a buffer is best placed among the events of the CPU that saved it. */
static size_t reporting_source(const cw_capture *capture, size_t index)
{
    size_t recorder = capture_buffer_recorder(capture, index);
    const cw_buffer *buffer = cw_capture_buffer(capture, index);
    return capture_selects(capture, recorder)
               ? recorder
               : first_selected(capture, buffer->first_source,
                                buffer->first_source + buffer->source_count);
}

static bool holds(const struct contents *contents, unsigned id)
{
    return bit(contents->ids[id / 64], id % 64);
}

static void copy_framing(struct statistics *to, const struct statistics *from)
{
    to->framing = from->framing;
    memcpy(to->bytes_by_id, from->bytes_by_id, sizeof to->bytes_by_id);
}

/* False if there is none left. */
static bool begin_buffer(struct merge *merge, struct lane *lane)
{
    size_t source = lane->reader->only_source;
    unsigned id = cw_capture_source(merge->capture, source)->id;
    const cw_buffer *buffer;
    while (!merge->is_stopped && (buffer = cw_capture_buffer(merge->capture, lane->next_buffer))) {
        size_t index = lane->next_buffer++;
        lane->passed += buffer->size - starts_skipped(merge->starts, merge->capture, index);
        if (source - buffer->first_source >= buffer->source_count ||
            starts_pass_over(merge->starts, merge->capture, index))
            continue;
        lane->reports_framing = reporting_source(merge->capture, index) == source;
        if (!lane->reports_framing && holds(&merge->contents[index], CONTENTS_KNOWN) &&
            !holds(&merge->contents[index], id))
            continue;
        reader_seek(lane->reader, (struct capture_position){index, 0},
                    (struct capture_position){index + 1, 0});
        copy_framing(&lane->before, pipeline_statistics(lane->reader->pipeline));
        lane->is_dated = false;
        return true;
    }
    return false;
}

static void end_buffer(struct merge *merge, struct lane *lane)
{
    struct statistics *statistics = pipeline_statistics(lane->reader->pipeline);
    struct contents *contents = &merge->contents[lane->next_buffer - 1];
    for (unsigned id = 0; id < CW_TRACE_ID_COUNT; id++)
        if (id == CONTENTS_KNOWN || statistics->bytes_by_id[id] != lane->before.bytes_by_id[id])
            contents->ids[id / 64] |= UINT64_C(1) << id % 64;
    if (!lane->reports_framing)
        copy_framing(statistics, &lane->before);
    lane->is_reading = false;
}

/* Appends the buffer's next events, or ends it. */
static cw_status read_ahead(struct merge *merge, struct lane *lane)
{
    if (lane->next) {
        memmove(lane->events.items, lane->events.items + lane->next,
                (lane->events.count - lane->next) * sizeof(cw_event));
        lane->events.count -= lane->next;
        lane->end -= lane->next;
        lane->next = 0;
    }
    if (!ARRAY_RESERVE(lane->events, lane->events.count + BATCH))
        return CW_ERROR_MEMORY;
    cw_event *events = lane->events.items + lane->events.count;
    size_t count;
    cw_status status = reader_read(lane->reader, events, BATCH, &count);
    if (!status && !count)
        end_buffer(merge, lane);
    size_t kept = lane->reports_framing ? count : 0;
    for (size_t i = kept; i < count; i++)
        if (events[i].source != CW_NO_SOURCE)
            events[kept++] = events[i];
    lane->events.count += kept;
    return status;
}

/* Extends the lane's stretch over the events at hand. True once its time is settled: by a
 * timestamp, or by a pause in the trace, before which the last timestamp is the nearer. */
static bool extend_stretch(struct lane *lane)
{
    for (; lane->end < lane->events.count; lane->end++) {
        const cw_event *event = &lane->events.items[lane->end];
        if (event->type == CW_EVENT_TIMESTAMP) {
            lane->time = event->timestamp.value;
            lane->is_dated = true;
            lane->end++;
            return true;
        }
        if (event->type == CW_EVENT_TRACE_ON && lane->is_dated && lane->end > lane->next)
            return true;
    }
    return false;
}

/* Finds the lane's next stretch of events and its time. It is empty at the lane's end. */
static cw_status advance(struct merge *merge, struct lane *lane)
{
    cw_status status = CW_OK;
    while (!status && !extend_stretch(lane)) {
        size_t size = lane->end - lane->next;
        if (size && (!lane->is_reading || size >= LOOK_AHEAD / merge->lane_count)) {
            if (!lane->is_dated)
                lane->time =
                    MAX(lane->time, capture_buffer_time(merge->capture, lane->next_buffer - 1));
            break;
        }
        if (!lane->is_reading && !(lane->is_reading = begin_buffer(merge, lane)))
            break;
        status = read_ahead(merge, lane);
    }
    return status;
}

static bool is_earlier(const struct lane *a, const struct lane *b)
{
    return a->time != b->time ? a->time < b->time : a < b;
}

static void sift_down(struct merge *merge, size_t index)
{
    struct lane **heap = merge->heap.items;
    for (size_t child; (child = 2 * index + 1) < merge->heap.count; index = child) {
        child += child + 1 < merge->heap.count && is_earlier(heap[child + 1], heap[child]);
        if (is_earlier(heap[index], heap[child]))
            return;
        struct lane *later = heap[index];
        heap[index] = heap[child];
        heap[child] = later;
    }
}

static cw_status begin(struct merge *merge)
{
    for (size_t i = 0; i < merge->lane_count; i++) {
        struct lane *lane = &merge->lanes[i];
        cw_status status = advance(merge, lane);
        if (status)
            return status;
        if (lane->next < lane->end && !ARRAY_PUSH(merge->heap, lane))
            return CW_ERROR_MEMORY;
    }
    for (size_t i = merge->heap.count / 2; i > 0; i--)
        sift_down(merge, i - 1);
    return CW_OK;
}

static cw_status read_lanes(struct stage *stage, cw_event *events, size_t capacity, size_t *count)
{
    struct merge *merge = (struct merge *)stage;
    cw_status status = merge->has_begun ? CW_OK : begin(merge);
    merge->has_begun = true;
    merge->statistics_are_current = false;
    for (*count = 0; !status && merge->heap.count && *count < capacity;) {
        struct lane *lane = merge->heap.items[0];
        size_t taken = MIN(capacity - *count, lane->end - lane->next);
        memcpy(events + *count, lane->events.items + lane->next, taken * sizeof *events);
        *count += taken;
        lane->next += taken;
        if (lane->next < lane->end)
            break;
        status = advance(merge, lane);
        if (lane->next == lane->end)
            merge->heap.items[0] = merge->heap.items[--merge->heap.count];
        sift_down(merge, 0);
    }
    return status;
}

static void stop(struct stage *stage)
{
    struct merge *merge = (struct merge *)stage;
    merge->is_stopped = true;
    for (size_t i = 0; i < merge->lane_count; i++)
        reader_stop(merge->lanes[i].reader);
}

static struct statistics *statistics_of(struct stage *stage)
{
    struct merge *merge = (struct merge *)stage;
    if (merge->statistics_are_current)
        return &merge->statistics;
    statistics_clear(&merge->statistics);
    merge->statistics_are_current = true;
    for (size_t i = 0; i < merge->lane_count; i++)
        merge->statistics_are_current &= statistics_merge(
            &merge->statistics, pipeline_statistics(merge->lanes[i].reader->pipeline));
    return &merge->statistics;
}

/* That of the hindmost lane. */
static uint64_t progress_of(const struct stage *stage)
{
    const struct merge *merge = (const struct merge *)stage;
    uint64_t least = UINT64_MAX;
    for (size_t i = 0; i < merge->lane_count; i++) {
        const struct lane *lane = &merge->lanes[i];
        struct capture_position at = lane->reader->at;
        bool is_within = at.buffer < lane->next_buffer && lane->is_reading;
        uint64_t left =
            is_within ? cw_capture_buffer(merge->capture, at.buffer)->size - at.position : 0;
        least = MIN(least, lane->passed - MIN(left, lane->passed));
    }
    return least;
}

static bool is_contradicted(struct stage *stage)
{
    const struct merge *merge = (const struct merge *)stage;
    for (size_t i = 0; i < merge->lane_count; i++) {
        struct stage *lane = &merge->lanes[i].reader->stage;
        if (lane->kind->is_contradicted(lane))
            return true;
    }
    return false;
}

static void free_merge(struct stage *stage)
{
    struct merge *merge = (struct merge *)stage;
    for (size_t i = 0; i < merge->lane_count; i++) {
        reader_free(merge->lanes[i].reader);
        free(merge->lanes[i].events.items);
    }
    statistics_free(&merge->statistics);
    free(merge->contents);
    free(merge->heap.items);
    free(merge->lanes);
    free(merge);
}

bool merge_is_needed(const cw_capture *capture)
{
    size_t count = cw_capture_source_count(capture);
    return capture_has_parallel_buffers(capture) &&
           first_selected(capture, first_selected(capture, 0, count) + 1, count) < count;
}

struct stage *merge_new(const cw_capture *capture, const struct starts *starts,
                        struct code_cache *cache)
{
    static const struct stage_kind kind = {read_lanes,  stop,       statistics_of,
                                           progress_of, free_merge, is_contradicted};
    struct merge *merge = malloc(sizeof *merge);
    if (!merge)
        return NULL;
    size_t sources = cw_capture_source_count(capture);
    *merge = (struct merge){
        .stage = {&kind},
        .capture = capture,
        .starts = starts,
        .lanes = calloc(sources, sizeof *merge->lanes),
        .contents = calloc(cw_capture_buffer_count(capture) + 1, sizeof *merge->contents),
    };
    bool done = merge->lanes && merge->contents;
    for (size_t i = 0; done && i < sources; i++) {
        if (!capture_selects(capture, i))
            continue;
        struct reader *reader = reader_new(capture, cache);
        merge->lanes[merge->lane_count++].reader = reader;
        if ((done = reader)) {
            reader->only_source = i;
            reader->starts = starts;
        }
    }
    if (done)
        return &merge->stage;
    free_merge(&merge->stage);
    return NULL;
}
