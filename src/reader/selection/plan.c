/* Chooses the stages for a selection, and how much of the capture they need. */
#include "reader/selection/plan.h"

#include <stdlib.h>

#include "capture/capture.h"
#include "capture/defaults.h"
#include "reader/cortex_m/cortex_m.h"
#include "reader/image_check.h"
#include "reader/selection/batch_stage.h"
#include "reader/selection/last_start.h"

enum {
    BATCH = 512,
    LARGE_FIRMWARE_TRACE = 16 << 20,
};

/* Whether what is chosen depends on what came before. */
static bool depends_on_history(const cw_selection *selection)
{
    return selection->rule_kinds & (RULE_START | RULE_STOP) || selection->times.intervals.count ||
           selection->functions.count;
}

/* A count says nothing of order, source or thread. */
bool selection_needs_order(const cw_selection *selection)
{
    return depends_on_history(selection) || selection_chooses_threads(selection) ||
           selection->cpus.intervals.count || selection->last;
}

static bool counts(cw_decode_mode mode)
{
    return mode == CW_DECODE_COUNTS || mode == CW_DECODE_COUNTS_AND_BRANCHES;
}

/* Whether any source that is decoded traces instructions. If none does, "last" counts
 * events. */
static bool has_instructions(const cw_selection *selection)
{
    for (size_t i = 0; i < cw_capture_source_count(selection->capture); i++)
        if (capture_selects(selection->capture, i) &&
            protocol_has_flow(cw_capture_source(selection->capture, i)->protocol))
            return true;
    return false;
}

/* Counts the instructions that the rest of the selection keeps, to know where the last begin. */
static cw_status find_skipped(struct selection_plan *plan, const cw_capture *capture)
{
    cw_selection unlimited = *plan->asked.selection;
    unlimited.last = 0;
    cw_decoder_options options = {CW_DECODE_COUNTS, plan->asked.threads, .selection = &unlimited};
    cw_decoder *decoder;
    uint64_t total = 0;
    cw_status status = cw_decoder_new(capture, &options, &decoder);
    for (size_t count = 1; status == CW_OK && count;) {
        cw_event events[BATCH];
        status = cw_decoder_read(decoder, events, BATCH, &count);
        for (const cw_event *event = events; event < events + count; event++)
            if (event->type == CW_EVENT_RANGE_COUNT)
                total += event->count * event->range.instructions;
    }
    cw_decoder_free(decoder);
    plan->skipped = total - MIN(total, plan->asked.selection->last);
    return status;
}

static cw_status find_spans(struct selection_plan *plan, const cw_capture *capture)
{
    if (capture_size(capture) == UINT64_MAX)
        return CW_ERROR_ARGUMENT;
    cw_decoder_options options = {.threads = plan->asked.threads,
                                  .selection = plan->asked.selection};
    cw_decoder *decoder = NULL;
    plan->spans = calloc(cw_capture_source_count(capture) + 1, sizeof *plan->spans);
    cw_status status = plan->spans ? cw_decoder_new(capture, &options, &decoder) : CW_ERROR_MEMORY;
    for (size_t count = 1; status == CW_OK && count;) {
        cw_event events[BATCH];
        status = cw_decoder_read(decoder, events, BATCH, &count);
        for (const cw_event *event = events; event < events + count; event++) {
            /* Gaps are kept wherever they are, and a context may be repeated from long before. */
            if (event->source == CW_NO_SOURCE || event->type == CW_EVENT_CONTEXT ||
                (event->type == CW_EVENT_GAP && !plan->spans[event->source].found))
                continue;
            struct packet_span *span = &plan->spans[event->source];
            *span = (struct packet_span){
                true, {span->found ? span->offsets.first : event->offset, event->offset}};
        }
    }
    cw_decoder_free(decoder);
    return status;
}

/* The tasks of an RTOS are numbered and named from the start of the trace. Of a large one, a tail
 * is still decoded alone unless a task is chosen, and its tasks are what it shows of them. */
static bool needs_all_tasks(const cw_selection *selection)
{
    return cortex_m_is_needed(selection->capture) &&
           (selection_chooses_threads(selection) ||
            capture_size(selection->capture) <= LARGE_FIRMWARE_TRACE);
}

cw_status plan_make(struct selection_plan *plan, const cw_capture *capture,
                    cw_decoder_options *options)
{
    const cw_selection *selection = options->selection;
    plan->capture = capture;
    plan->asked = *options;
    bool is_timed = options->mode == CW_DECODE_TIMED_EVENTS;
    if (options->mode == CW_DECODE_MARKED_EVENTS || is_timed)
        options->mode = CW_DECODE_EVENTS;
    if (!selection)
        return CW_OK;
    if (counts(options->mode) && selection_needs_order(selection))
        options->mode = CW_DECODE_EVENTS;
    bool counts_instructions = selection->last && has_instructions(selection);
    if (selection->last && plan->asked.mode == CW_DECODE_MARKED_EVENTS) {
        if (counts_instructions && capture_size(capture) != UINT64_MAX)
            return find_skipped(plan, capture);
        plan->asked.mode = CW_DECODE_EVENTS;
    }
    /* ITM's times count from the start of the trace, so a tail of it would give other events. */
    cw_status status = counts_instructions && !is_timed && !depends_on_history(selection) &&
                               !needs_all_tasks(selection)
                           ? find_last_start(selection, &plan->starts)
                           : CW_OK;
    bool by_events = selection->rule_kinds || selection->last || depends_on_history(selection) ||
                     selection_chooses_threads(selection);
    if (status == CW_OK && options->mode == CW_DECODE_PACKETS && by_events)
        status = find_spans(plan, capture);
    return status;
}

void plan_free(struct selection_plan *plan)
{
    starts_free(&plan->starts);
    free(plan->spans);
}

struct stage *plan_stack(struct selection_plan *plan, struct stage *below)
{
    const cw_selection *selection = plan->asked.selection;
    if (plan->asked.mode == CW_DECODE_PACKETS)
        return below;
    const struct wrong_code *wrong = image_check_result(below);
    bool has_order = !counts(plan->asked.mode) || (selection && selection_needs_order(selection));
    if (has_order && cortex_m_is_needed(plan->capture))
        plan->cortex_m = below = cortex_m_new(below, plan->capture, &plan->asked);
    if (selection && selection->functions.count)
        below = within_new(below, &plan->asked);
    if (plan->asked.mode == CW_DECODE_TIMED_EVENTS ||
        (selection && selection->times.intervals.count))
        plan->times = below = event_times_new(below, plan->capture, &plan->asked);
    if (!selection)
        return below;
    struct stage *top = event_filter_new(below, &plan->asked);
    if (selection->last && plan->asked.mode == CW_DECODE_MARKED_EVENTS)
        top = skip_instructions_new(top, &plan->asked, plan->skipped);
    else if (selection->last)
        top = last_window_new(top, &plan->asked, !has_instructions(selection));
    plan->selector = (const struct batch_stage *)top;
    return counts(plan->asked.mode) && selection_needs_order(selection)
               ? count_events_new(top, &plan->asked, wrong)
               : top;
}

bool plan_can_seek(const struct selection_plan *plan)
{
    const cw_selection *selection = plan->asked.selection;
    return !counts(plan->asked.mode) && plan->asked.mode != CW_DECODE_TIMED_EVENTS &&
           !(selection && (selection->last || depends_on_history(selection)));
}

static bool is_within(const struct packet_span *span, uint64_t offset)
{
    /* Unsigned differences go round with a ring buffer's offsets. */
    return span->found && offset - span->offsets.first <= span->offsets.last - span->offsets.first;
}

bool plan_keeps_packet(struct selection_plan *plan, uint16_t source, uint64_t offset)
{
    const cw_selection *selection = plan->asked.selection;
    if (!selection)
        return true;
    bool kept = plan->spans ? is_within(&plan->spans[source], offset)
                            : number_set_has(&selection->cpus,
                                             cw_capture_source(selection->capture, source)->cpu);
    plan->kept_packet |= kept;
    return kept;
}

/* Most sources begin a tail between syncs, which makes gaps; they lie before what is given. */
static bool is_of_the_cut(const struct selection_plan *plan, const char *code)
{
    if (!plan->starts.by_sink)
        return false;
    for (unsigned reason = 0; plan->selector && reason < CW_GAP_REASON_COUNT; reason++)
        if (strcmp(code, cw_gap_reason_name(reason)) == 0)
            return !bit(plan->selector->gap_reasons, reason);
    return strcmp(code, "late-sync") == 0;
}

bool plan_explain(const struct selection_plan *plan, struct findings *findings)
{
    static const cw_finding nothing = {
        "nothing-selected", "Nothing that was decoded lies within the selection.",
        "Run 'corewalk decode' without the selection to see which addresses, CPUs, threads and "
        "times the trace has. A raw dump has no CPUs or threads."};
    static const cw_finding uncertain = {
        "end-uncertain",
        "No flush marks the end of the trace, so the last instruction shown may not be the last "
        "that ran.",
        "Flush and stop the sink before reading it. If the dump is a ring buffer from its base, "
        "give --write-pointer."};
    size_t kept = 0;
    for (size_t i = 0; i < findings->list.count; i++)
        if (!is_of_the_cut(plan, findings->list.items[i].code))
            findings->list.items[kept++] = findings->list.items[i];
    findings->list.count = kept;
    if (plan->cortex_m && !cortex_m_explain(plan->cortex_m, findings))
        return false;
    const cw_selection *selection = plan->asked.selection;
    if (selection && selection->last && capture_order_is_presumed(selection->capture) &&
        capture_size(selection->capture) != UINT64_MAX && !ARRAY_PUSH(findings->list, uncertain))
        return false;
    bool empty = plan->selector ? !plan->selector->has_non_gap : !plan->kept_packet;
    return !selection || !empty || ARRAY_PUSH(findings->list, nothing);
}
