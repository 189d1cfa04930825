/* Saves a recording from a pipe in a temporary file, a part at a time. Bytes keep their offsets
 * there, and those that have been decoded become holes. */
#ifndef CAPTURE_PERF_SPOOL_H
#define CAPTURE_PERF_SPOOL_H

#include "capture/perf/recording.h"

struct spool {
    struct file *stream, *file;
    uint64_t end; /* of the whole records that have been seen */
    uint64_t part_start;
    /* The recorder has most likely had the same Ctrl-C, and is writing its last trace. It gets a
     * few seconds to end. */
    bool is_stopping;
    bool has_ended;
};

/* Takes over a stream that starts with the header of a pipe. */
cw_status spool_open(struct spool *spool, cw_capture *capture, struct file *stream);

/* Saves the next part, which ends at `end` with one of perf's rounds, or else with the stream.
 * After CW_ERROR_INTERRUPTED it can be called again. */
cw_status spool_fill(struct spool *spool, cw_capture *capture, const struct recording *recording);

/* Gives back the disk space of the parts so far, except for the recording's chunks. */
void spool_release(const struct spool *spool, struct recording *recording);

#endif
