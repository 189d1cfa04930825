/* Memory that trace never reached: what a buffer was filled with, or held at power-on. */
#ifndef CAPTURE_INFER_FILL_H
#define CAPTURE_INFER_FILL_H

#include "capture/infer/sample.h"

enum {
    FILL_BLOCK = 4096
};

struct fill {
    uint64_t end;    /* exact after a repeated word; within FILL_BLOCK after random bytes */
    uint32_t word;   /* the last word that was repeated */
    bool is_uniform; /* the fill is that word throughout */
};

/* The fill from a position on, whatever the framing. */
struct fill fill_at(const struct dump *dump, uint64_t position);

/* How many bytes of fill a stretch of frames starts or ends with. `is_real` marks the trace IDs
 * that are known to be in use. */
uint64_t fill_in_frames(const struct dump *dump, struct stretch frames, bool at_end,
                        const bool is_real[CW_TRACE_ID_COUNT]);

#endif
