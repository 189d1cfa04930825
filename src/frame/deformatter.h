/* Splits a buffer into the bytes of each trace ID (IHI 0029F, D4). */
#ifndef FRAME_DEFORMATTER_H
#define FRAME_DEFORMATTER_H

#include <corewalk/source.h>

#include "base/stream.h"

/* Bytes of one ID that came together. They end at index `end` of that ID's stream. */
struct run {
    uint32_t end;
    uint8_t id;
};

/* What one call took from the buffer. */
struct chunk {
    const struct run *runs; /* in the order of the buffer; neighbours differ in ID */
    size_t run_count;
    /* If not NULL, trace was lost after these runs, at `seam_offset`, and this says how we know. */
    const char *seam;
    uint64_t seam_offset;
};

/* Bounds the trace IDs in use, so that a recording's many small buffers need not visit them all.
 * Zeroed, it is empty. */
struct id_span {
    uint8_t first, end;
};

static inline void id_span_add(struct id_span *span, uint8_t id)
{
    span->first = span->end ? MIN(span->first, id) : id;
    span->end = MAX(span->end, id + 1);
}

struct deformatter;

/* NULL if out of memory. */
struct deformatter *deformatter_new(void);
void deformatter_free(struct deformatter *deformatter);

/* Starts a buffer, forgetting the current ID, any part of a frame, and the bytes of every stream.
 * A bare buffer's bytes all go to `bare_id`. */
void deformatter_start(struct deformatter *deformatter, cw_framing framing, uint8_t bare_id);

/* Takes up to STREAM_CHUNK of the bytes, which lie at `offset` in the file, stopping after a seam,
 * and returns how many it took, or SIZE_MAX if out of memory. The caller must consume all but an
 * unfinished packet of each run's stream before the next call. How the buffer is cut into pieces
 * changes neither the bytes, their offsets, their order nor the seams. */
size_t deformatter_take(struct deformatter *deformatter, const uint8_t *bytes, size_t size,
                        uint64_t offset, struct chunk *chunk);

/* Gives in `chunk` a whole frame that was held back because a barrier might start inside it. */
void deformatter_flush_frame(struct deformatter *deformatter, struct chunk *chunk);

/* Ends the buffer, giving in `chunk` what was held back. Returns how many bytes were left over,
 * short of a frame. */
size_t deformatter_finish(struct deformatter *deformatter, struct chunk *chunk);

/* The stream of an ID that has been in a run. It stays at this address. */
struct stream *deformatter_stream(const struct deformatter *deformatter, uint8_t id);

/* A new deformatter in the same state, but with no streams. NULL if out of memory. */
struct deformatter *deformatter_fork(const struct deformatter *deformatter);

/* Exchanges the streams of an ID that neither has in its current chunk's unread runs. */
void deformatter_swap_stream(struct deformatter *first, struct deformatter *second, uint8_t id);

/* Whether two deformatters at one offset will treat the rest of the buffer alike. The bytes left
 * in their streams are not compared. */
bool deformatter_agree(const struct deformatter *first, const struct deformatter *second);

#endif
