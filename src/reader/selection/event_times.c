/* Gives each range the time at which it began, and marks the events outside the chosen times.
 *
 * A range's time is known only at its source's next timestamp, so events wait here until then. The
 * times are those that the analyses give to calls, so one that they show selects what it names. */
#include "analysis/interpolation.h"
#include "capture/capture.h"
#include "reader/selection/batch_stage.h"
#include "reader/selection/selection.h"

enum {
    HELD_LIMIT = 1 << 20 /* events; then the oldest is timed at the usual rate */
};

struct held_event {
    cw_event event;
    uint64_t time;
    uint32_t next; /* of an untimed range: how far on its source's next one is, or 0 */
    bool is_waiting;
};

struct timed_source {
    uint64_t first, last; /* the numbers of its untimed ranges, from 1; `first` is 0 if none */
    uint64_t owed;        /* instructions of its last timed range that no run has covered yet */
    uint64_t time;        /* of the last event given */
    uint32_t view, owner;
    bool has_view;
};

struct event_times {
    struct batch_stage batch;
    const cw_capture *capture;
    const cw_selection *selection; /* NULL unless it chooses times */
    bool stamps_ranges;
    struct interpolation times;
    struct timed_source *sources;
    struct map thread_times; /* of a recording's threads, if they count their own */
    ARRAY(struct held_event) held;
    uint64_t dropped; /* how many events came before those in the array */
    size_t given;     /* of those in the array */
    bool failed;
};

static void time_ranges(void *self, const struct timed_run *timed)
{
    struct event_times *stage = self;
    struct timed_source *source = &stage->sources[timed->source];
    struct timed_run run = *timed;
    if (run.owner && stage->times.counts_by_source) {
        uint64_t *time = map_get(&stage->thread_times, run.owner, 0);
        stage->failed |= !time;
        if (time) {
            run = run_starting_at(timed, *time);
            *time = run_time(&run, run.instructions);
        }
    }
    uint64_t done = source->owed;
    while (done < run.instructions && source->first) {
        struct held_event *held = &stage->held.items[source->first - 1 - stage->dropped];
        held->time = run_time(&run, done);
        held->is_waiting = false;
        done += held->event.range.instructions;
        source->first = held->next ? source->first + held->next : 0;
    }
    source->owed = done - MIN(done, run.instructions);
}

/* CW_NO_TIME if it carries none. */
static uint64_t ticks_of(const cw_event *event)
{
    switch (event->type & ~CW_EVENT_UNSELECTED) {
    case CW_EVENT_TIMESTAMP:
        return event->timestamp.value;
    case CW_EVENT_STIMULUS:
        return event->stimulus.time;
    case CW_EVENT_EXCEPTION_TRACE:
        return event->exception_trace.time;
    case CW_EVENT_PC_SAMPLE:
        return event->pc_sample.time;
    case CW_EVENT_WATCHPOINT:
        return event->watchpoint.time;
    case CW_EVENT_COUNTER_WRAP:
        return event->counter_wrap.time;
    default:
        return CW_NO_TIME;
    }
}

static bool is_range(const cw_event *event)
{
    return (event->type & ~CW_EVENT_UNSELECTED) == CW_EVENT_RANGE;
}

static bool has_instructions(const cw_event *event)
{
    return is_range(event) && event->range.instructions;
}

/* Holds ranges that have instructions while they are of one source and view, and returns how many.
 * There must be room for `most`. */
static size_t hold_ranges(struct event_times *stage, const cw_event *events, size_t most)
{
    struct timed_source *source = &stage->sources[events->source];
    if (!source->has_view || source->view != events->view) {
        cw_thread thread = cw_capture_thread(stage->capture, events->view);
        source->owner = thread.tid > 0 && thread.pid >= 0 ? thread.tid : 0;
        source->view = events->view;
        source->has_view = true;
    }
    struct held_event *held = stage->held.items + stage->held.count;
    uint64_t instructions = 0, number = stage->dropped + stage->held.count + 1;
    size_t count = 0;
    for (const cw_event *event = events;
         count < most && has_instructions(event) && event->source == events->source &&
         event->view == events->view;
         event++) {
        held[count].event = *event;
        held[count].next = 1;
        held[count++].is_waiting = true;
        instructions += event->range.instructions;
    }
    held[count - 1].next = 0;
    stage->held.count += count;
    if (source->first)
        stage->held.items[source->last - 1 - stage->dropped].next = number - source->last;
    else
        source->first = number;
    source->last = number + count - 1;
    interpolation_add_run(&stage->times, events->source, source->owner, instructions);
    return count;
}

static bool is_chosen(const struct event_times *stage, uint64_t time)
{
    bool is_count =
        stage->times.unit == CW_TIME_CYCLES || stage->times.unit == CW_TIME_INSTRUCTIONS;
    return number_set_has(is_count ? &stage->selection->counts : &stage->selection->times,
                          MIN(time, INT64_MAX));
}

/* An event with no time of its own has that of the one before it. */
static void give_timed(struct event_times *stage)
{
    for (; stage->given < stage->held.count; stage->given++) {
        struct held_event *held = &stage->held.items[stage->given];
        if (held->is_waiting)
            return;
        cw_event *event = &held->event;
        uint8_t mark = 0;
        if (event->source != CW_NO_SOURCE) {
            struct timed_source *source = &stage->sources[event->source];
            if (held->time != CW_NO_TIME)
                source->time = held->time;
            if (stage->selection && !is_chosen(stage, source->time))
                mark = CW_EVENT_UNSELECTED;
            if (stage->stamps_ranges && is_range(event))
                event->time = source->time;
        }
        stage->failed |= !batch_give(&stage->batch, event, 1, mark);
    }
}

static void hold_other(struct event_times *stage, const cw_event *event)
{
    uint64_t ticks = ticks_of(event);
    stage->held.items[stage->held.count++] = (struct held_event){
        *event,
        .time = ticks == CW_NO_TIME ? ticks : cw_capture_nanoseconds(stage->capture, ticks)};
    interpolation_add_event(&stage->times, event);
}

static void keep_within_limit(struct event_times *stage)
{
    if (stage->held.count - stage->given < HELD_LIMIT)
        return;
    give_timed(stage);
    if (stage->held.count - stage->given < HELD_LIMIT)
        return;
    if (stage->times.unit == CW_TIME_NONE)
        interpolation_finish(&stage->times);
    else
        interpolation_flush(&stage->times, stage->held.items[stage->given].event.source);
}

static bool take(struct batch_stage *batch, const cw_event *events, size_t count)
{
    struct event_times *stage = (struct event_times *)batch;
    if (!ARRAY_RESERVE(stage->held, stage->held.count + count))
        return false;
    for (size_t i = 0; i < count && !stage->failed; keep_within_limit(stage)) {
        /* The limit is met at the same event however they were batched. */
        size_t room = HELD_LIMIT - MIN(stage->held.count - stage->given, HELD_LIMIT - 1);
        if (has_instructions(&events[i]))
            i += hold_ranges(stage, &events[i], MIN(count - i, room));
        else
            hold_other(stage, &events[i++]);
    }
    if (batch->is_drained && (batch->is_stopped || !capture_is_described(stage->capture)))
        interpolation_finish(&stage->times);
    give_timed(stage);
    size_t left = stage->held.count - stage->given;
    if (stage->given > left) {
        memmove(stage->held.items, stage->held.items + stage->given,
                left * sizeof *stage->held.items);
        stage->dropped += stage->given;
        stage->held.count = left;
        stage->given = 0;
    }
    return !stage->failed && !stage->times.failed;
}

static void destroy(struct batch_stage *batch)
{
    struct event_times *stage = (struct event_times *)batch;
    interpolation_free(&stage->times);
    map_free(&stage->thread_times);
    free(stage->sources);
    free(stage->held.items);
}

struct stage *event_times_new(struct stage *below, const cw_capture *capture,
                              const cw_decoder_options *options)
{
    static const struct batch_stage_kind kind = {sizeof(struct event_times), take,
                                                 .destroy = destroy};
    struct event_times *stage = batch_stage_new(&kind, below, options);
    if (!stage)
        return NULL;
    stage->capture = capture;
    stage->stamps_ranges = options->mode == CW_DECODE_TIMED_EVENTS;
    if (options->selection && options->selection->times.intervals.count)
        stage->selection = options->selection;
    stage->sources = calloc(cw_capture_source_count(capture) + 1, sizeof *stage->sources);
    if (stage->sources && interpolation_begin(&stage->times, capture, time_ranges, stage))
        return &stage->batch.stage;
    stage_free(&stage->batch.stage);
    return NULL;
}

cw_time_unit event_times_unit(const struct stage *stage)
{
    return ((const struct event_times *)stage)->times.unit;
}
