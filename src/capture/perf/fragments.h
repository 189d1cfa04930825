/* Makes a buffer of each stretch of trace that decoding can begin with. */
#ifndef CAPTURE_PERF_FRAGMENTS_H
#define CAPTURE_PERF_FRAGMENTS_H

#include "capture/perf/timeline.h"
#include "capture/perf/units.h"

/* Zeroed but for the first three members, it is ready. */
struct assembly {
    cw_capture *capture;
    struct recording *recording;
    struct timeline *timeline;
    struct routes routes;
    bool is_per_thread;
    uint64_t absent_bytes, losses;
    uint64_t allowance; /* of bytes for the fragments still to come */
};

/* Adds the capture's sources, and replaces its buffers and their buffer_times with those of the
 * fragments up to the recording's settled time. That time is lowered if some of their trace is
 * still to come. Those fragments, and the chunks that they use up, leave the recording. */
cw_status fragments_add_buffers(struct assembly *assembly);

#endif
