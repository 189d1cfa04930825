/* The inside of a pipeline. */
#ifndef PIPELINE_INTERNAL_H
#define PIPELINE_INTERNAL_H

#include "frame/deformatter.h"
#include "pipeline/pipeline.h"

/* Where one trace ID's bytes go. */
struct route {
    const cw_source *description; /* NULL to drop them */
    const struct source_options *options;
    struct source *source; /* with its protocol's state after it; made when first needed */
    uint32_t counted;      /* how far into the stream the statistics have counted */
    uint64_t first_offset; /* in the file, of the byte that ends `is_skipping` */
    uint16_t index;
    uint8_t loss;     /* what to charge bytes to before the first sync */
    bool active;      /* the source has had bytes since the start or the last seam */
    bool is_skipping; /* its bytes are dropped, and not counted */
    bool exhausted;   /* all its runs in this chunk have been taken */
    bool disturbed;   /* it has had bytes, or been ended, since the last checkpoint */
};

/* The sources being brought to an end, at a seam or the end of the buffer. */
struct ending {
    bool active;
    const char *seam;
    uint64_t offset;
    size_t left_over;
    bool restarts, reported;
    bool flushed; /* the sources have given out what they held back */
};

/* What is still to be done, in the order of its members. */
struct work {
    struct chunk chunk;
    size_t run;
    struct ending ending;
    bool releasing;
    const uint8_t *bytes;
    size_t size;
    uint64_t offset;
    bool flush_frames;
    const char *seam;
    bool finish, release;
};

enum rewind_mode {
    REWIND_OFF,
    REWIND_ARMED, /* the read in progress may be taken back */
    REWIND_SAVED, /* and it has begun to decode, so it must not move on to another chunk */
};

struct pipeline {
    struct code_cache *cache;
    struct deformatter *deformatter;
    const void *buffer;
    cw_framing framing;
    struct route routes[CW_TRACE_ID_COUNT]; /* a bare buffer uses the first */
    struct id_span routed;
    run_monitor *run_monitor;
    void *run_monitor_self;
    struct rewind *rewind;
    enum rewind_mode rewind_mode;
    struct work work;
    struct statistics statistics;

    struct sink sink;
    size_t spill_taken;
    cw_event stage[8 * SINK_MARGIN]; /* stands in for a caller's array that is too small */
    size_t staged, staged_taken;
};

/* rewind.c */

/* Saves an ID's state before the read in progress changes it. */
void rewind_save(struct pipeline *pipeline, uint8_t id);
void rewind_free(struct rewind *rewind);

#endif
