/* Deals the data bytes of whole frames to the stream of each trace ID (IHI 0029F, D4.2). */
#ifndef FRAME_DEMULTIPLEXER_H
#define FRAME_DEMULTIPLEXER_H

#include "frame/deformatter.h"

enum {
    FRAME_SIZE = 16,
    NULL_ID = 0, /* these three belong to no source (D4.2.4) */
    FIRST_RESERVED_ID = 0x70,
    FLUSH_ID = 0x7b,
    TRIGGER_ID = 0x7d,
    SYNC_BYTE = 0xff, /* as a mixed-use byte it would be ID 0x7f, which is never used */
};

struct demultiplexer {
    uint8_t id; /* NULL_ID while bytes are being dropped */
    bool failed;
    uint32_t run_start;
    struct stream *stream; /* where the bytes of `id` go */
    uint64_t base;
    size_t run_count;
    struct stream *streams[CW_TRACE_ID_COUNT];
    struct id_span ids;                      /* of those streams */
    struct stream *ready[CW_TRACE_ID_COUNT]; /* those already rebased for this chunk */
    struct run runs[STREAM_CHUNK / 2 + 2 * FRAME_SIZE];
    struct stream dropped;
};

/* An ID's stream, made at its first use. NULL if out of memory. */
struct stream *demultiplexer_stream(struct demultiplexer *self, uint8_t id);

/* Begins a chunk whose places count from `base`. */
void demultiplexer_open(struct demultiplexer *self, uint64_t base);

/* Deals frames from `place` on, and returns how many bytes that was. It stops before a frame that
 * may hold a sync, and with `look_ahead` also before one whose next byte may be part of a sync or
 * is not among the `size`. */
size_t demultiplexer_deal_many(struct demultiplexer *self, const uint8_t *bytes, size_t size,
                               uint16_t place, bool look_ahead);

/* Deals one frame whose bytes lay apart. */
void demultiplexer_deal_one(struct demultiplexer *self, const uint8_t *frame,
                            const uint16_t *places);

/* Deals bytes that came with their ID, not in a frame. Each lay at its distance before `place`. */
void demultiplexer_deal_bytes(struct demultiplexer *self, uint8_t id, const uint8_t *bytes,
                              size_t size, uint16_t place, const uint16_t *distances);

/* Ends the chunk, and gives its runs. */
void demultiplexer_close(struct demultiplexer *self, struct chunk *chunk);

#endif
