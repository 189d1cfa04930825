/* Keeps the last instructions, and what came among and after them. */
#include "reader/selection/batch_stage.h"
#include "reader/selection/selection.h"
#include "reader/selection/split_range.h"

/* Trace may go on for ever with no instruction; past this many other events, the older half go. */
enum {
    MOST_OTHER_EVENTS = 1 << 19
};

struct last_window {
    struct batch_stage batch; /* its events from `first` on are the window */
    uint64_t instructions;
    size_t other_events;
    bool counts_events;
};

static void slide(struct last_window *window, const cw_selection *selection)
{
    struct batch_stage *batch = &window->batch;
    while (window->instructions > selection->last) {
        cw_event *oldest = &batch->output.items[batch->first];
        uint64_t excess = window->instructions - selection->last;
        if (oldest->type != CW_EVENT_RANGE) {
            window->other_events--;
        } else if (oldest->range.instructions <= excess) {
            window->instructions -= oldest->range.instructions;
        } else {
            window->instructions -=
                split_range(selection->capture, oldest, UINT64_MAX, excess).instructions;
            return;
        }
        batch->first++;
    }
    /* A full window opens with an instruction, wherever decoding began. */
    for (; window->instructions == selection->last &&
           batch->output.items[batch->first].type != CW_EVENT_RANGE;
         batch->first++)
        window->other_events--;
}

/* Moves the window to the start of its array, leaving out the oldest `dropped` other events. */
static void compact(struct last_window *window, size_t dropped)
{
    struct batch_stage *batch = &window->batch;
    size_t count = 0;
    window->other_events -= dropped;
    for (size_t i = batch->first; i < batch->output.count; i++) {
        if (dropped && batch->output.items[i].type != CW_EVENT_RANGE)
            dropped--;
        else
            batch->output.items[count++] = batch->output.items[i];
    }
    batch->first = 0;
    batch->output.count = count;
}

static bool take(struct batch_stage *batch, const cw_event *events, size_t count)
{
    struct last_window *window = (struct last_window *)batch;
    if (batch->first > batch->output.count / 2)
        compact(window, 0);
    for (const cw_event *event = events; event < events + count; event++) {
        if (!ARRAY_PUSH(batch->output, *event))
            return false;
        if (window->counts_events) {
            batch->first += batch->output.count - batch->first > batch->options->selection->last;
        } else if (event->type == CW_EVENT_RANGE) {
            window->instructions += event->range.instructions;
        } else if (++window->other_events > MOST_OTHER_EVENTS) {
            slide(window, batch->options->selection);
            if (window->other_events > MOST_OTHER_EVENTS)
                compact(window, MOST_OTHER_EVENTS / 2);
        }
    }
    if (count)
        slide(window, batch->options->selection);
    return true;
}

struct stage *last_window_new(struct stage *below, const cw_decoder_options *options,
                              bool counts_events)
{
    static const struct batch_stage_kind kind = {sizeof(struct last_window), take,
                                                 .holds_back = true};
    struct last_window *window = batch_stage_new(&kind, below, options);
    if (!window)
        return NULL;
    window->counts_events = counts_events;
    return &window->batch.stage;
}
