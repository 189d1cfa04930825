/* Carries out "last" for marked events. The instructions have been counted in an earlier pass, so
 * no event has to be held back. */
#include "reader/selection/batch_stage.h"
#include "reader/selection/selection.h"
#include "reader/selection/split_range.h"

struct instruction_skipper {
    struct batch_stage batch;
    uint64_t left;
    bool is_skipping; /* until the first instruction that is kept */
};

static bool take(struct batch_stage *batch, const cw_event *events, size_t count)
{
    struct instruction_skipper *skipper = (struct instruction_skipper *)batch;
    for (size_t i = 0; i < count; i++) {
        cw_event event = events[i];
        if (skipper->is_skipping && event.type == CW_EVENT_RANGE) {
            skipper->is_skipping = event.range.instructions <= skipper->left;
            if (skipper->is_skipping) {
                skipper->left -= event.range.instructions;
            } else if (skipper->left) {
                cw_event front = event;
                front.type |= CW_EVENT_UNSELECTED;
                front.range = split_range(batch->options->selection->capture, &event, UINT64_MAX,
                                          skipper->left);
                if (!ARRAY_PUSH(batch->output, front))
                    return false;
            }
        }
        event.type |= skipper->is_skipping ? CW_EVENT_UNSELECTED : 0;
        if (!ARRAY_PUSH(batch->output, event))
            return false;
    }
    return true;
}

struct stage *skip_instructions_new(struct stage *below, const cw_decoder_options *options,
                                    uint64_t instructions)
{
    static const struct batch_stage_kind kind = {sizeof(struct instruction_skipper), .take = take};
    struct instruction_skipper *skipper = batch_stage_new(&kind, below, options);
    if (!skipper)
        return NULL;
    skipper->left = instructions;
    skipper->is_skipping = instructions;
    return &skipper->batch.stage;
}
