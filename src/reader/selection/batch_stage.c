#include "reader/selection/batch_stage.h"

#include <stdlib.h>

#include "base/compiler.h"

enum {
    BATCH = 512
};

static struct stage *below_of(const struct stage *stage)
{
    return ((const struct batch_stage *)stage)->below;
}

static cw_status fill(struct batch_stage *batch)
{
    const cw_decoder_options *options = batch->options;
    for (;;) {
        cw_event events[BATCH];
        size_t count;
        cw_status status = batch->below->kind->read(batch->below, events, BATCH, &count);
        batch->is_drained = status == CW_OK && !count;
        if (!batch->kind->take(batch, events, count))
            return CW_ERROR_MEMORY;
        batch->is_stopped &= !batch->is_drained;
        if (status != CW_OK || !count || (batch->output.count && !batch->kind->holds_back))
            return status;
        if (options->pulse)
            options->pulse(options->pulse_self);
    }
}

static cw_status read_events(struct stage *stage, cw_event *events, size_t capacity, size_t *count)
{
    struct batch_stage *batch = (struct batch_stage *)stage;
    *count = 0;
    if (batch->first == batch->output.count)
        batch->first = batch->output.count = 0;
    if (!batch->output.count || (batch->kind->holds_back && !batch->has_given)) {
        cw_status status = fill(batch);
        if (status != CW_OK || !batch->output.count)
            return status;
    }
    *count = MIN(capacity, batch->output.count - batch->first);
    memcpy(events, batch->output.items + batch->first, *count * sizeof *events);
    batch->first += *count;
    batch->has_given = true;
    for (size_t i = 0; i < *count; i++) {
        batch->has_non_gap |=
            events[i].type != CW_EVENT_GAP && !(events[i].type & CW_EVENT_UNSELECTED);
        batch->gap_reasons |= events[i].type == CW_EVENT_GAP ? 1u << events[i].gap.reason : 0;
    }
    return CW_OK;
}

static void stop(struct stage *stage)
{
    ((struct batch_stage *)stage)->is_stopped = true;
    below_of(stage)->kind->stop(below_of(stage));
}

static struct statistics *statistics(struct stage *stage)
{
    return below_of(stage)->kind->statistics(below_of(stage));
}

static uint64_t progress(const struct stage *stage)
{
    return below_of(stage)->kind->progress(below_of(stage));
}

static void free_stage(struct stage *stage)
{
    struct batch_stage *batch = (struct batch_stage *)stage;
    if (batch->kind->destroy)
        batch->kind->destroy(batch);
    stage_free(batch->below);
    free(batch->output.items);
    free(batch);
}

void batch_stages_remove(struct stage *top, struct stage *kept)
{
    while (top != kept) {
        struct batch_stage *batch = (struct batch_stage *)top;
        top = batch->below;
        batch->below = NULL;
        free_stage(&batch->stage);
    }
}

void *batch_stage_new(const struct batch_stage_kind *kind, struct stage *below,
                      const cw_decoder_options *options)
{
    static const struct stage_kind stage_kind = {.read = read_events,
                                                 .stop = stop,
                                                 .statistics = statistics,
                                                 .progress = progress,
                                                 .free = free_stage};
    struct batch_stage *batch = below ? calloc(1, kind->size) : NULL;
    if (batch)
        *batch = (struct batch_stage){{&stage_kind}, kind, below, .options = options};
    else
        stage_free(below);
    return batch;
}
