/* Turns events in order into those of the counting modes. */
#include "flow/scan.h"
#include "reader/held_counts.h"
#include "reader/selection/batch_stage.h"

struct event_counter {
    struct batch_stage batch;
    struct held_counts held;
    const struct wrong_code *wrong;
    /* By source: the address of an indirect branch whose target comes next, and one more than its
     * view; or 0. */
    struct map addresses, views;
};

static bool add(struct batch_stage *batch, cw_event event, cw_event_type type)
{
    event.type = type;
    event.count = 1;
    return held_counts_add(&((struct event_counter *)batch)->held, &event);
}

static bool give_counts(struct event_counter *counter)
{
    held_counts_finish(&counter->held, counter->wrong);
    bool done = true;
    for (size_t i = 0; done && i < counter->held.events.count; i++)
        done = ARRAY_PUSH(counter->batch.output, counter->held.events.items[i]);
    held_counts_free(&counter->held);
    return done;
}

static uint64_t target_of(const cw_event *event)
{
    switch (event->type) {
    case CW_EVENT_RANGE:
        return event->range.start;
    case CW_EVENT_ADDRESS:
        return event->address;
    case CW_EVENT_GAP:
        return event->gap.reason == CW_GAP_NO_IMAGE ? event->gap.address : CW_NO_ADDRESS;
    case CW_EVENT_EXCEPTION:
        return event->exception.return_address;
    case CW_EVENT_UNKNOWN_PATH:
        return event->unknown_path.start;
    default:
        return CW_NO_ADDRESS;
    }
}

static bool count_branch(struct event_counter *counter, const cw_event *event)
{
    uint64_t to = target_of(event);
    if (to == CW_NO_ADDRESS && event->type != CW_EVENT_GAP && event->type != CW_EVENT_TRACE_ON)
        return true;
    uint64_t *address = map_get(&counter->addresses, event->source, 0);
    uint64_t *view = map_get(&counter->views, event->source, 0);
    if (!address || !view)
        return false;
    cw_event branch = {
        .source = event->source, .view = *view - 1, .branch = {*address, to, event->view}};
    bool arrived = *view && to != CW_NO_ADDRESS;
    bool departs = event->type == CW_EVENT_RANGE && event->range.flags & CW_RANGE_TAKEN &&
                   waypoint_is_indirect(event->range.waypoint);
    *address = departs ? range_last_address(&event->range) : 0;
    *view = departs ? (uint64_t)event->view + 1 : 0;
    return !arrived || add(&counter->batch, branch, CW_EVENT_BRANCH_COUNT);
}

static bool take(struct batch_stage *batch, const cw_event *events, size_t count)
{
    bool branches = batch->options->mode == CW_DECODE_COUNTS_AND_BRANCHES;
    for (const cw_event *event = events; event < events + count; event++)
        if ((branches && !count_branch((struct event_counter *)batch, event)) ||
            (event->type == CW_EVENT_RANGE && !add(batch, *event, CW_EVENT_RANGE_COUNT)) ||
            (event->type == CW_EVENT_PC_SAMPLE && !ARRAY_PUSH(batch->output, *event)))
            return false;
    return count || give_counts((struct event_counter *)batch);
}

static void destroy(struct batch_stage *batch)
{
    held_counts_free(&((struct event_counter *)batch)->held);
    map_free(&((struct event_counter *)batch)->addresses);
    map_free(&((struct event_counter *)batch)->views);
}

struct stage *count_events_new(struct stage *below, const cw_decoder_options *options,
                               const struct wrong_code *wrong)
{
    static const struct batch_stage_kind kind = {sizeof(struct event_counter), take,
                                                 .destroy = destroy};
    struct event_counter *counter = batch_stage_new(&kind, below, options);
    if (counter)
        counter->wrong = wrong;
    return (struct stage *)counter;
}
