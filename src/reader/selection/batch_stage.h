/* A stage that makes its events from the batches of the one below, and leaves the rest to it. */
#ifndef READER_SELECTION_BATCH_STAGE_H
#define READER_SELECTION_BATCH_STAGE_H

#include "reader/stage.h"

struct batch_stage;
struct wrong_code;

/* Each returns false if out of memory. */
struct batch_stage_kind {
    size_t size; /* of the struct that begins with the batch_stage */
    bool (*take)(struct batch_stage *batch, const cw_event *events, size_t count);
    bool holds_back; /* nothing is given until the stage below has ended */
    void (*destroy)(struct batch_stage *batch);
};

struct batch_stage {
    struct stage stage;
    const struct batch_stage_kind *kind;
    struct stage *below;
    const cw_decoder_options *options;
    ARRAY(cw_event) output;
    size_t first;         /* of those not yet given */
    bool is_drained;      /* the stage below had no more events at the last read */
    bool is_stopped;      /* and has been told that no more trace will come */
    bool has_given;       /* any event */
    bool has_non_gap;     /* it has given a selected event that is not a gap */
    unsigned gap_reasons; /* a bit for each that it has given */
};

/* Adds events to the output, with `mark` set in their types. False if out of memory. */
static inline bool batch_give(struct batch_stage *batch, const cw_event *events, size_t count,
                              uint8_t mark)
{
    if (!ARRAY_RESERVE(batch->output, batch->output.count + count))
        return false;
    for (size_t i = 0; i < count; i++) {
        cw_event *given = &batch->output.items[batch->output.count + i];
        *given = events[i];
        given->type = events[i].type | mark;
    }
    batch->output.count += count;
    return true;
}

/* The rest of the struct is zeroed. It takes over `below`, even when it fails. NULL if out of
 * memory, or if `below` is NULL. `options` must outlast it. */
void *batch_stage_new(const struct batch_stage_kind *kind, struct stage *below,
                      const cw_decoder_options *options);

/* Frees the batch stages from `top` down to `kept`, which stays. */
void batch_stages_remove(struct stage *top, struct stage *kept);

/* Marks the events that are not within the selection's functions. */
struct stage *within_new(struct stage *below, const cw_decoder_options *options);

/* Marks the events outside the selection's times, and gives ranges theirs if the mode asks. */
struct stage *event_times_new(struct stage *below, const cw_capture *capture,
                              const cw_decoder_options *options);
cw_time_unit event_times_unit(const struct stage *stage);

/* Keeps the events of the chosen CPUs, threads and addresses, less those that come marked. */
struct stage *event_filter_new(struct stage *below, const cw_decoder_options *options);

/* Keeps the last instructions, and what came among and after them. With `counts_events` it keeps
 * the last events of any type instead. */
struct stage *last_window_new(struct stage *below, const cw_decoder_options *options,
                              bool counts_events);

/* Marks events as unselected until `instructions` selected ones have passed. */
struct stage *skip_instructions_new(struct stage *below, const cw_decoder_options *options,
                                    uint64_t instructions);

/* Turns events in order into those of the counting modes, less any in `wrong` at the end. */
struct stage *count_events_new(struct stage *below, const cw_decoder_options *options,
                               const struct wrong_code *wrong);

#endif
