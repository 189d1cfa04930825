/* Finds where frames start from the bytes alone, with no sync and no knowledge of the protocol.
 *
 * A frame's last byte holds the low bits of eight others. If frames are taken from the wrong
 * offset, those bits are noise. So the right phase is the one under which byte values are least
 * evenly spread. */
#ifndef CAPTURE_INFER_PHASE_H
#define CAPTURE_INFER_PHASE_H

#include "capture/infer/sample.h"
#include "frame/demultiplexer.h"

enum {
    PROBE_SIZE = 2048,
    BARRIER_SEARCH =
        1 << 20, /* how much of a dump is searched for barriers that are out of phase */
    ANY_PHASE = FRAME_SIZE,
};

/* A phase is the position of a frame in the dump, modulo FRAME_SIZE. */

/* Stores the phases that put no reserved trace ID at a position, best first; returns how many. */
size_t phases_at(const struct dump *dump, uint64_t position, uint8_t phases[FRAME_SIZE]);

/* The phase at a position: `presumed`, unless another is clearly better. */
unsigned phase_at(const struct dump *dump, uint64_t position, unsigned presumed);

/* Where one phase gives way to another, within two probes of `position`. */
uint64_t phase_change(const struct dump *dump, uint64_t position, unsigned before, unsigned after);

/* The first position from this one on that has a phase. */
static inline uint64_t next_frame(uint64_t position, unsigned phase)
{
    return position + (phase - position) % FRAME_SIZE;
}

/* The first full frame sync, or NULL. */
const uint8_t *find_full_sync(const uint8_t *bytes, size_t size);

/* Where the first run of full syncs ends that starts in `stretch` and does not end in `phase`;
 * or 0. With ANY_PHASE, every run counts. */
uint64_t find_syncs(const struct dump *dump, struct stretch stretch, unsigned phase);

#endif
