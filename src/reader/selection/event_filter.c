/* Keeps the events of the chosen CPUs, threads and addresses, less those that come marked.
 *
 * An address filter acts as a trace unit's own does. Ranges are cut at its edges; a trace-on marks
 * each return to the chosen code, followed by the context and time if they have changed; and other
 * events go with the instruction before them.
 *
 * With CW_DECODE_MARKED_EVENTS nothing is left out or added: the other events are marked. */
#include <stdlib.h>

#include "capture/defaults.h"
#include "reader/selection/address_filter.h"
#include "reader/selection/batch_stage.h"
#include "reader/selection/split_range.h"

enum {
    CACHED_SPANS = 1 << 12
};

/* One source's place in the selection. */
struct filtered_source {
    bool started, has_flow, cpu_chosen, thread_chosen;
    bool inside;  /* its last instruction passed the address filters */
    bool skipped; /* some have been left out since the last that was kept, or a trace-on */
    uint32_t view;
    int32_t tid;
    cw_event context, timestamp; /* the latest, if they were left out; otherwise zero */
};

struct cached_span {
    uint64_t address;
    uint32_t view;
    struct address_span span;
};

struct event_filter {
    struct batch_stage batch;
    const cw_selection *selection;
    struct filtered_source *states;
    struct map toggled; /* threads, or sources with none, that are not as they began: 1 */
    bool marks;         /* the events that are not selected, instead of dropping them */
    bool failed;
    struct cached_span spans[CACHED_SPANS];
};

static void keep(struct event_filter *filter, const cw_event *event)
{
    filter->failed |= !ARRAY_PUSH(filter->batch.output, *event);
}

static void pass_over(struct event_filter *filter, const cw_event *event)
{
    if (filter->marks)
        filter->failed |= !batch_give(&filter->batch, event, 1, CW_EVENT_UNSELECTED);
}

static struct address_span span_at(struct event_filter *filter, uint32_t view, uint64_t address)
{
    struct cached_span *slot = &filter->spans[(address / 2 + view * 61) % CACHED_SPANS];
    if (slot->address != address || slot->view != view || !slot->span.length)
        *slot = (struct cached_span){address, view,
                                     address_filter_span(filter->selection, view, address)};
    return slot->span;
}

static bool passes_filters(const struct event_filter *filter, struct address_span span)
{
    return !(filter->selection->rule_kinds & RULE_FILTER & ~span.kinds);
}

/* Whether the instruction at the start of a span is kept. Starts and stops both are. */
static bool selects_address(struct event_filter *filter, const cw_event *event,
                            struct address_span span)
{
    unsigned kinds = filter->selection->rule_kinds;
    if (!(kinds & (RULE_START | RULE_STOP)))
        return passes_filters(filter, span);
    int32_t tid = filter->states[event->source].tid;
    uint64_t *toggled = map_get(&filter->toggled, tid, tid < 0 ? event->source : 0);
    filter->failed |= !toggled;
    if (!toggled)
        return false;
    bool at_first = !(kinds & RULE_START);
    bool running = at_first != *toggled || span.kinds & RULE_START;
    *toggled = at_first != (running && !(span.kinds & RULE_STOP));
    return running && passes_filters(filter, span);
}

static void release(struct event_filter *filter, cw_event *held, const cw_event *next)
{
    if (held->type) {
        held->view = next->view;
        keep(filter, held);
    }
    held->type = 0;
}

static void resume(struct event_filter *filter, struct filtered_source *state, const cw_event *next)
{
    if (next->type == CW_EVENT_RANGE_COUNT || filter->marks)
        return;
    bool is_timed = filter->batch.options->mode == CW_DECODE_TIMED_EVENTS;
    if (state->skipped)
        keep(filter, &(cw_event){.type = CW_EVENT_TRACE_ON,
                                 .id = next->id,
                                 .source = next->source,
                                 .view = next->view,
                                 .offset = is_timed ? 0 : next->offset});
    state->skipped = false;
    release(filter, &state->context, next);
    release(filter, &state->timestamp, next);
}

/* `joins` if the part follows the one that was last kept, in the same range. */
static void keep_part(struct event_filter *filter, struct filtered_source *state, cw_event part,
                      bool joins)
{
    if (joins && !filter->failed) {
        const cw_range *before = &filter->batch.output.items[--filter->batch.output.count].range;
        part.range.start = before->start;
        part.range.instructions += before->instructions;
    }
    resume(filter, state, &part);
    keep(filter, &part);
}

static void filter_range(struct event_filter *filter, struct filtered_source *state, cw_event rest,
                         bool is_wanted)
{
    for (bool joins = false; rest.range.instructions; joins = state->inside) {
        struct address_span span = span_at(filter, rest.view, rest.range.start);
        bool selected = selects_address(filter, &rest, span);
        bool stops = selected && span.kinds & RULE_STOP;
        cw_event part = rest;
        if (stops || span.length < rest.range.end - rest.range.start)
            part.range =
                split_range(filter->selection->capture, &rest, span.length, stops ? 1 : UINT64_MAX);
        else
            rest.range.instructions = 0;
        state->inside = selected;
        state->skipped |= !selected;
        if (selected && is_wanted)
            keep_part(filter, state, part, joins);
        else
            pass_over(filter, &part);
    }
}

static bool address_passes(struct event_filter *filter, uint32_t view, uint64_t address)
{
    return passes_filters(filter, span_at(filter, view, address));
}

static void filter_branch(struct event_filter *filter, const cw_event *event)
{
    if (address_passes(filter, event->view, event->branch.from) &&
        address_passes(filter, event->branch.to_view, event->branch.to))
        keep(filter, event);
}

/* Whether the address filters keep an event that is not a range. */
static bool is_inside(struct event_filter *filter, struct filtered_source *state,
                      const cw_event *event)
{
    switch (event->type) {
    case CW_EVENT_PC_SAMPLE:
        return address_passes(filter, event->view, event->pc_sample.address);
    case CW_EVENT_GAP:
        /* Chosen code may have run in any other kind of gap. */
        if (event->gap.reason != CW_GAP_NO_IMAGE)
            return true;
        state->inside =
            selects_address(filter, event, span_at(filter, event->view, event->gap.address));
        state->skipped |= !state->inside;
        return state->inside;
    case CW_EVENT_EXCEPTION:
        /* In a call tree it lies beneath the function that it returns to. */
        if (filter->marks && filter->selection->rule_kinds == RULE_FILTER &&
            event->exception.return_address != CW_NO_ADDRESS)
            return address_passes(filter, event->view, event->exception.return_address);
        return state->inside;
    default:
        return state->inside || !state->has_flow;
    }
}

/* Brings a source's state up to an event. */
static struct filtered_source *update_state(struct event_filter *filter, const cw_event *event)
{
    const cw_selection *selection = filter->selection;
    struct filtered_source *state = &filter->states[event->source];
    if (!state->started) {
        const cw_source *source = cw_capture_source(selection->capture, event->source);
        state->has_flow = protocol_has_flow(source->protocol);
        state->cpu_chosen = number_set_has(&selection->cpus, source->cpu);
        state->inside = !(selection->rule_kinds & (RULE_FILTER | RULE_START));
    }
    if (!state->started || state->view != event->view) {
        cw_thread thread = cw_capture_thread(selection->capture, event->view);
        state->thread_chosen = selection_has_thread(selection, event->view);
        state->tid = thread.tid;
        state->view = event->view;
    }
    state->started = true;
    return state;
}

static void filter_event(struct event_filter *filter, const cw_event *event, bool is_marked)
{
    struct filtered_source *state = update_state(filter, event);
    state->skipped |=
        is_marked && event->type == CW_EVENT_RANGE && filter->selection->functions.count;
    bool chosen = state->cpu_chosen && state->thread_chosen,
         filtered = filter->selection->rule_kinds;
    bool is_range = event->type == CW_EVENT_RANGE;
    if (is_range && filtered) {
        if (chosen)
            filter_range(filter, state, *event, !is_marked);
        else
            pass_over(filter, event);
        return;
    }
    bool kept = chosen && !is_marked && (!filtered || is_inside(filter, state, event));
    if (event->type == CW_EVENT_CONTEXT)
        state->context = kept ? (cw_event){0} : *event;
    if (event->type == CW_EVENT_TIMESTAMP)
        state->timestamp = kept ? (cw_event){0} : *event;
    if (kept && is_range)
        resume(filter, state, event);
    if (kept)
        keep(filter, event);
    else
        pass_over(filter, event);
}

/* Counts belong to no source, and come only when there is nothing but address filters. */
static bool take(struct batch_stage *batch, const cw_event *events, size_t count)
{
    struct event_filter *filter = (struct event_filter *)batch;
    const cw_selection *selection = filter->selection;
    if (filter->marks && !selection->rule_kinds && !selection->cpus.intervals.count &&
        !selection_chooses_threads(selection))
        return batch_give(batch, events, count, 0);
    for (size_t i = 0; i < count; i++) {
        const cw_event *event = &events[i];
        if (event->type == (CW_EVENT_RANGE | CW_EVENT_UNSELECTED) && !filter->marks &&
            !selection->rule_kinds) {
            filter->states[event->source].skipped |= selection->functions.count != 0;
            continue;
        }
        cw_event unmarked;
        if (event->type & CW_EVENT_UNSELECTED) {
            unmarked = *event;
            unmarked.type &= ~CW_EVENT_UNSELECTED;
            event = &unmarked;
        }
        if (event->type == CW_EVENT_RANGE_COUNT)
            filter_range(filter, &(struct filtered_source){0}, *event, true);
        else if (event->type == CW_EVENT_BRANCH_COUNT)
            filter_branch(filter, event);
        else if (event->source == CW_NO_SOURCE)
            keep(filter, event);
        else
            filter_event(filter, event, events[i].type & CW_EVENT_UNSELECTED);
    }
    return !filter->failed;
}

static void destroy(struct batch_stage *batch)
{
    struct event_filter *filter = (struct event_filter *)batch;
    map_free(&filter->toggled);
    free(filter->states);
}

struct stage *event_filter_new(struct stage *below, const cw_decoder_options *options)
{
    static const struct batch_stage_kind kind = {sizeof(struct event_filter), take,
                                                 .destroy = destroy};
    struct event_filter *filter = batch_stage_new(&kind, below, options);
    if (!filter)
        return NULL;
    filter->selection = options->selection;
    filter->marks = options->mode == CW_DECODE_MARKED_EVENTS;
    filter->states =
        calloc(cw_capture_source_count(filter->selection->capture) + 1, sizeof *filter->states);
    if (filter->states)
        return &filter->batch.stage;
    stage_free(&filter->batch.stage);
    return NULL;
}
