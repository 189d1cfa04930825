/* Marks the events that are not within a call of a chosen function.
 *
 * Events pass through a stack follower of this stage's own. Its log tells at which instructions
 * each thread enters and leaves calls. */
#include "analysis/thread_tracker.h"
#include "reader/selection/batch_stage.h"
#include "reader/selection/selection.h"
#include "reader/selection/split_range.h"

struct thread_depths {
    size_t now;
    size_t chosen; /* that of the outermost chosen call, or 0 outside them all */
};

struct within {
    struct batch_stage batch;
    const cw_selection *selection;
    struct function_table table;
    struct thread_tracker tracker;
    ARRAY(struct thread_depths) threads;
    ARRAY(uint64_t) matches; /* by routine: a bit for each of the selection's functions */
    uint64_t calls[WITHIN_LIMIT];
};

static bool is_match(const struct within *stage, const struct chosen_function *chosen,
                     const cw_routine *routine)
{
    if (routine->function)
        return chosen->is_symbol ? strcmp(routine->function->symbol, chosen->name) == 0
                                 : routine_is_named(routine, chosen->name);
    /* An interrupt has its handler's name, and must not count as a call of that too. */
    return stage->tracker.stacks.follows_exception_trace ? routine_is_named(routine, chosen->name)
                                                         : strcmp(routine->name, chosen->name) == 0;
}

static bool is_chosen(struct within *stage, const struct logged_step *entry)
{
    const struct chosen_function *chosen = stage->selection->functions.items;
    while (stage->matches.count <= entry->routine) {
        const cw_routine *routine = &stage->table.routines.items[stage->matches.count].shown;
        uint64_t matches = 0;
        for (size_t i = 0; i < stage->selection->functions.count; i++)
            matches |= (uint64_t)is_match(stage, &chosen[i], routine) << i;
        if (!ARRAY_PUSH(stage->matches, matches))
            return stage->table.failed = true;
    }
    bool found = false;
    for (uint64_t matches = stage->matches.items[entry->routine]; matches; matches &= matches - 1) {
        int i = __builtin_ctzll(matches);
        found |= (entry->value && ++stage->calls[i] == chosen[i].call) || !chosen[i].call;
    }
    return found;
}

static void follow_step(struct within *stage, struct thread_depths *depths,
                        const struct logged_step *step)
{
    if (step->kind == LOGGED_ENTER) {
        depths->now++;
        if (is_chosen(stage, step) && !depths->chosen)
            depths->chosen = depths->now;
    } else if (step->kind == LOGGED_LEAVE && depths->now-- == depths->chosen) {
        depths->chosen = 0;
    }
}

static void give(struct within *stage, const cw_event *events, size_t count, bool is_inside)
{
    stage->table.failed |=
        !batch_give(&stage->batch, events, count, is_inside ? 0 : CW_EVENT_UNSELECTED);
}

/* Gives ranges that a thread has just run. One that falls into another function may be split. */
static void give_ranges(struct within *stage, const struct thread_stack *thread,
                        struct thread_depths *depths, const cw_event *event, const cw_event *end)
{
    uint64_t position = thread_position(thread); /* where `rest` begins */
    for (const cw_event *range = event; range < end; range++)
        position -= range->range.instructions;
    cw_event rest = *event; /* what has not been given of that event */
    for (size_t i = 0; i < thread->log.count; i++) {
        const struct logged_step *step = &thread->log.items[i];
        bool was_inside = depths->chosen;
        follow_step(stage, depths, step);
        while (was_inside == !depths->chosen && event < end && step->position > position) {
            cw_event front = rest;
            if (step->position < position + rest.range.instructions)
                front.range =
                    split_range(stage->table.capture, &rest, UINT64_MAX, step->position - position);
            else if (++event < end)
                rest = *event;
            give(stage, &front, 1, was_inside);
            position += front.range.instructions;
        }
    }
    if (event == end)
        return;
    give(stage, &rest, 1, depths->chosen);
    give(stage, event + 1, end - event - 1, depths->chosen);
}

/* Gives events of one source that the follower has just taken. */
static void give_followed(struct within *stage, const cw_event *event, const cw_event *end)
{
    uint32_t number =
        event->source == CW_NO_SOURCE ? 0 : stage->tracker.sources[event->source].last_thread;
    while (stage->threads.count < number && !stage->table.failed)
        stage->table.failed = !ARRAY_PUSH(stage->threads, (struct thread_depths){0});
    if (!number || stage->table.failed) {
        give(stage, event, 1, event->source == CW_NO_SOURCE);
        return;
    }
    struct thread_stack *thread = &stage->tracker.threads.items[number - 1];
    struct thread_depths *depths = &stage->threads.items[number - 1];
    if (event->type == CW_EVENT_RANGE) {
        give_ranges(stage, thread, depths, event, end);
    } else {
        /* The gap or exit that ends a call belongs to it. */
        bool was_inside = depths->chosen && event->type != CW_EVENT_EXCEPTION;
        for (size_t i = 0; i < thread->log.count; i++)
            follow_step(stage, depths, &thread->log.items[i]);
        give(stage, event, 1, was_inside || depths->chosen);
    }
    thread->log.count = 0;
}

static bool take(struct batch_stage *batch, const cw_event *events, size_t count)
{
    struct within *stage = (struct within *)batch;
    for (const cw_event *event = events, *next; event < events + count; event = next) {
        next = event + 1;
        while (next < events + count && event->type == CW_EVENT_RANGE &&
               next->type == CW_EVENT_RANGE && next->source == event->source &&
               next->view == event->view)
            next++;
        if (!tracker_add(&stage->tracker, &(struct range_counts){0}, event, next - event) ||
            stage->table.failed)
            return false;
        give_followed(stage, event, next);
    }
    return !stage->table.failed;
}

static void destroy(struct batch_stage *batch)
{
    struct within *stage = (struct within *)batch;
    tracker_free(&stage->tracker);
    function_table_free(&stage->table);
    free(stage->threads.items);
    free(stage->matches.items);
}

struct stage *within_new(struct stage *below, const cw_decoder_options *options)
{
    static const struct batch_stage_kind kind = {sizeof(struct within), take, .destroy = destroy};
    struct within *stage = batch_stage_new(&kind, below, options);
    if (!stage)
        return NULL;
    stage->selection = options->selection;
    stage->table.capture = options->selection->capture;
    if (function_table_init(&stage->table) &&
        tracker_init(&stage->tracker, &stage->table, CW_PROFILE_TOTALS)) {
        stage->tracker.stacks.output = OUTPUT_LOG;
        return &stage->batch.stage;
    }
    stage_free(&stage->batch.stage);
    return NULL;
}
