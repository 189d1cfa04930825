#include "capture/perf/timeline.h"

#include <stdlib.h>

enum {
    TRCCONFIGR_CID = 6,
    TRCCONFIGR_VMID = 7,
    TRCCONFIGR_TS = 11,
    TRCCONFIGR_VMIDOPT = 15,
    ETMCR_CONTEXT_ID_HIGH = 15,
    ETMCR_CONTEXT_ID_LOW = 14,
    ETMCR_TIMESTAMPS = 28,
    ASID_BITS = 8,
};

static enum thread_source find_thread_source(const cw_source *source)
{
    uint32_t configuration = source->registers[CW_TRCCONFIGR];
    if (bit(configuration, TRCCONFIGR_VMID) || bit(configuration, TRCCONFIGR_VMIDOPT))
        return THREAD_IN_VMID;
    if (bit(configuration, TRCCONFIGR_CID) ||
        bits(source->registers[CW_ETMCR], ETMCR_CONTEXT_ID_HIGH, ETMCR_CONTEXT_ID_LOW))
        return THREAD_IN_CONTEXT_ID;
    return THREAD_NOT_TRACED;
}

uint64_t timeline_buffer_start(const struct timeline *timeline, uint64_t time)
{
    /* Buffers are in the order of their ends, and about as many are open at once as there are
     * CPUs. */
    size_t low =
        BISECT(i, 0, timeline->buffer_times.count, timeline->buffer_times.items[i].end_time < time);
    size_t high = MIN(low + timeline->capture->sources.count, timeline->buffer_times.count);
    for (size_t i = low; i < high; i++)
        time = MIN(time, timeline->buffer_times.items[i].start_time);
    return time;
}

/* Views are numbered in the order of time. */
static int compare_periods(const void *left, const void *right)
{
    const struct view_period *a = left, *b = right;
    return a->tid != b->tid ? COMPARE(a->tid, b->tid) : COMPARE(a->view, b->view);
}

bool timeline_finish(struct timeline *timeline)
{
    ARRAY_SORT(timeline->periods, compare_periods);
    for (size_t i = 0; i < timeline->periods.count; i++) {
        uint64_t *run = map_get(&timeline->threads, (uint32_t)timeline->periods.items[i].tid, 0);
        if (!run)
            return false;
        *run = (*run ? *run : i) + (UINT64_C(1) << 32);
    }
    return true;
}

/* The periods of the thread that is running, or NULL; then `tid` is all that is known. */
static const uint64_t *find_thread(const struct timeline *timeline,
                                   const struct buffer_time *buffer_time, const cw_context *context,
                                   bool in_kernel, int32_t *tid)
{
    bool in_vmid = timeline->thread_source == THREAD_IN_VMID;
    unsigned needed = in_vmid ? CW_CONTEXT_HAS_VMID : CW_CONTEXT_HAS_CONTEXT_ID;
    if (timeline->thread_source != THREAD_NOT_TRACED && context && context->flags & needed) {
        uint32_t id = in_vmid ? context->vmid : context->context_id;
        /* Thread 0 has no user code: the kernel is not writing its IDs to the register. */
        if (id || (in_kernel && buffer_time->tid == UNKNOWN)) {
            const uint64_t *run = map_find(&timeline->threads, id, 0);
            /* A 32-bit kernel keeps the ID above the address space's. */
            if (!run && !(context->flags & CW_CONTEXT_AARCH64) && id >> ASID_BITS)
                run = map_find(&timeline->threads, id >> ASID_BITS, 0);
            *tid = (int32_t)id;
            if (run || !timeline->is_per_thread)
                return run;
        }
    }
    *tid = buffer_time->tid;
    return map_find(&timeline->threads, (uint32_t)buffer_time->tid, 0);
}

/* The timestamp by which a later time has come; rather too early than too late. */
static uint64_t timestamp_after(const struct perf_clock *clock, uint64_t timestamp, uint64_t delay)
{
    double ticks =
        (double)delay * (double)(UINT64_C(1) << clock->shift) / (double)clock->multiplier;
    return timestamp + (uint64_t)MAX(MIN(ticks * 0.999, 0x1p62), 1);
}

/* Timestamps tell the time within a buffer. Without them its end stands for all of it. */
static struct code_view select_period(const struct timeline *timeline,
                                      const struct buffer_time *buffer_time, uint64_t timestamp,
                                      const struct view_period *periods, size_t count)
{
    uint64_t time = !timeline->follows_timestamps ? buffer_time->end_time
                    : timestamp                   ? perf_clock_time(&timeline->clock, timestamp)
                                                  : buffer_time->start_time;
    size_t next = BISECT(i, 1, count, periods[i].time <= time);
    struct code_view selection = {.view = periods[next - 1].view, .until = UINT64_MAX};
    if (timeline->follows_timestamps && !timestamp)
        selection.until = 1;
    else if (timeline->follows_timestamps && next < count)
        selection.until = timestamp_after(&timeline->clock, timestamp, periods[next].time - time);
    return selection;
}

static struct code_view select_view(void *self, const struct code_query *query)
{
    const struct timeline *timeline = self;
    const cw_capture *capture = timeline->capture;
    const cw_context *context = query->context;
    unsigned level =
        context && context->flags & CW_CONTEXT_HAS_LEVEL ? context->exception_level : 0;
    if (level == 1 && timeline->thread_source == THREAD_IN_VMID)
        return (struct code_view){VIEW_OF_GUEST, VIEW_OF_GUEST, UINT64_MAX};

    const struct buffer *buffer = query->buffer;
    const struct buffer_time *buffer_time =
        &timeline->buffer_times.items[buffer - capture->buffers.items];
    int32_t tid;
    const uint64_t *run = find_thread(timeline, buffer_time, context, level > 0, &tid);
    if (!run)
        return (struct code_view){tid < 0 ? VIEW_OF_KERNEL : VIEW_OF_STRANGER | (uint32_t)tid,
                                  VIEW_OF_KERNEL, UINT64_MAX};

    const struct view_period *periods = &timeline->periods.items[bits(*run, 31, 0)];
    size_t count = bits(*run, 63, 32);
    struct code_view selection =
        count == 1 ? (struct code_view){.view = periods->view, .until = UINT64_MAX}
                   : select_period(timeline, buffer_time, query->timestamp, periods, count);
    /* One space serves the kernel in every process, so its blocks are found only once. */
    selection.space = level ? VIEW_OF_KERNEL : capture->image.views.items[selection.view].space;
    return selection;
}

static uint64_t convert_timestamp(void *self, uint64_t timestamp)
{
    return perf_clock_time(&((const struct timeline *)self)->clock, timestamp);
}

static uint64_t time_of_buffer(void *self, size_t buffer)
{
    const struct timeline *timeline = self;
    return timeline->follows_timestamps ? timeline->buffer_times.items[buffer].start_time : 0;
}

static void free_timeline(void *self)
{
    struct timeline *timeline = self;
    free(timeline->buffer_times.items);
    free(timeline->periods.items);
    map_free(&timeline->threads);
    texts_free(&timeline->texts);
    free(timeline);
}

const struct timeline *timeline_of(const cw_capture *capture)
{
    return capture->input.free == free_timeline ? capture->input.self : NULL;
}

struct timeline *timeline_new(cw_capture *capture, const struct recording *recording)
{
    struct timeline *timeline = malloc(sizeof *timeline);
    if (!timeline)
        return NULL;
    const cw_source *first = &recording->units.items[0].source;
    bool has_timestamps = bit(first->registers[CW_TRCCONFIGR], TRCCONFIGR_TS) ||
                          bit(first->registers[CW_ETMCR], ETMCR_TIMESTAMPS);
    bool has_clock = recording->clock.multiplier;
    for (size_t i = 0; i < recording->units.count; i++)
        has_clock &= recording->units.items[i].counts_perf_time;
    *timeline = (struct timeline){
        .capture = capture,
        .clock = recording->clock,
        .recorder = recording->recorder,
        .thread_source = find_thread_source(first),
        .follows_timestamps =
            has_timestamps && has_clock && recording->has_times && !recording->has_other_clock,
    };
    capture->input = (struct capture_input){
        .self = timeline,
        .select = select_view,
        .free = free_timeline,
        .nanoseconds = has_clock ? convert_timestamp : NULL,
        .buffer_time = time_of_buffer,
        .has_parallel_buffers = has_timestamps,
    };
    return timeline;
}
