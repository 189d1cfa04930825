/* Finds the stop sequence that a sink writes after its last trace (IHI 0029F, D4.4). In frames it
 * is zeros under the null ID. With the formatter bypassed it is a byte of 1, and then zeros. */
#ifndef CAPTURE_RING_STOP_H
#define CAPTURE_RING_STOP_H

#include <corewalk/source.h>

#include "capture/infer/sample.h"

enum {
    MOST_STOPS = 4
};

struct formatter_stop {
    uint64_t start, end; /* in frames, of the frames that hold it */
    /* Data follows with no ID. A formatter that goes on after padding names the source first. */
    bool precedes_stray_data;
};

struct stops {
    struct formatter_stop list[MOST_STOPS];
    size_t count;
    bool are_common; /* there were too many, so only those before stray data are listed */
};

/* Lists what may be stop sequences in a stretch that starts at a frame. One that runs to the end of
 * the dump is left out. */
void find_stops(const struct dump *dump, cw_framing framing, struct stretch stretch,
                struct stops *stops);

/* Whether the frames from `first_frame` on end in padding, or in memory that was cleared. */
bool frames_end_padded(const struct dump *dump, uint64_t first_frame);

/* How many bytes at the end of a dump are zero. */
uint64_t trailing_zeros(const struct dump *dump);

#endif
