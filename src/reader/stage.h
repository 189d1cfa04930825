/* What a decoder pulls its events from. Stages stack: at the bottom is a reader or a parallel
 * decoder, and those above reorder or select what the ones below give. */
#ifndef READER_STAGE_H
#define READER_STAGE_H

#include "base/statistics.h"

/* The first member of each kind of stage. */
struct stage {
    const struct stage_kind *kind;
};

struct stage_kind {
    /* As cw_decoder_read. */
    cw_status (*read)(struct stage *stage, cw_event *events, size_t capacity, size_t *count);
    /* As cw_decoder_finish. */
    void (*stop)(struct stage *stage);
    /* What has been seen so far; it lasts until the stage's next call. */
    struct statistics *(*statistics)(struct stage *stage);
    /* As cw_decoder_progress. */
    uint64_t (*progress)(const struct stage *stage);
    /* Frees the stages below too. */
    void (*free)(struct stage *stage);
    /* For the bottom stage, and quick. It turns true no later than the read that gives the first
     * gap which puts an image in doubt. */
    bool (*is_contradicted)(struct stage *stage);
};

static inline void stage_free(struct stage *stage)
{
    if (stage)
        stage->kind->free(stage);
}

#endif
