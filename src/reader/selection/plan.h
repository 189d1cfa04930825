/* How a decoder carries out its selection. With none, each of these changes nothing. */
#ifndef READER_SELECTION_PLAN_H
#define READER_SELECTION_PLAN_H

#include "capture/starts.h"
#include "reader/findings.h"
#include "reader/selection/selection.h"
#include "reader/stage.h"

/* The file offsets of a source's first and last selected events. */
struct packet_span {
    bool found;
    struct interval offsets;
};

struct selection_plan {
    const cw_capture *capture;
    cw_decoder_options asked;
    const struct stage *times;          /* gives ranges their times; or NULL */
    const struct stage *cortex_m;       /* finds the tasks that can be selected; or NULL */
    struct starts starts;               /* for the last instructions, or after a seek */
    struct packet_span *spans;          /* by source, when packets are selected by their events */
    const struct batch_stage *selector; /* the last that leaves events out */
    uint64_t skipped; /* with marked events, how many instructions come before the last ones */
    bool kept_packet;
};

/* Changes `options` to those that the stages under the selection are to have. This
 * may decode part of the capture. The plan must be zeroed, and must not move afterwards. */
cw_status plan_make(struct selection_plan *plan, const cw_capture *capture,
                    cw_decoder_options *options);
void plan_free(struct selection_plan *plan);

/* Puts the selection's stages on the image check. As for batch_stage_new, NULL if out of memory. */
struct stage *plan_stack(struct selection_plan *plan, struct stage *below);

/* Whether the mode and the selection allow a start in the middle of the trace. */
bool plan_can_seek(const struct selection_plan *plan);

bool plan_keeps_packet(struct selection_plan *plan, uint16_t source, uint64_t offset);

/* Whether it chooses by anything that counts do not have. */
bool selection_needs_order(const cw_selection *selection);

/* Amends the findings. False if out of memory. */
bool plan_explain(const struct selection_plan *plan, struct findings *findings);

#endif
