/* One source's bytes from one chunk of a buffer, each with its place in the file.
 *
 * The frame layer appends; a protocol consumes. A parser may read STREAM_SLACK bytes past `end`,
 * so it parses unchecked and asks afterwards whether the packet was all there. */
#ifndef BASE_STREAM_H
#define BASE_STREAM_H

#include "base/compiler.h"
#include "base/segment.h"

enum {
    STREAM_CHUNK = 16384, /* with its offsets and the code's blocks, stays near the processor */
    STREAM_SLACK = 64,    /* longer than any packet */
};

struct stream {
    uint32_t next; /* the first byte not consumed */
    uint32_t end;
    uint64_t base; /* the file offset that `places` count from */
    /* A chunk starts at index STREAM_SLACK; a packet left unfinished lies just before it. */
    uint8_t bytes[STREAM_SLACK + STREAM_CHUNK + 2 * STREAM_SLACK];
    uint16_t places[STREAM_SLACK + STREAM_CHUNK + STREAM_SLACK];
    uint64_t carried_offsets[STREAM_SLACK];

    /* What a protocol has worked out from this chunk, so as not to do that twice. */
    uint8_t index_kind; /* 0 until the next two are filled; see protocol/segment_index.h */
    uint8_t shapes[STREAM_SLACK + STREAM_CHUNK + 2 * STREAM_SLACK];
    uint8_t ends[STREAM_SLACK + STREAM_CHUNK + 2 * STREAM_SLACK];
    struct segment_batch batch;
};

static inline uint64_t stream_offset(const struct stream *stream, size_t index)
{
    return index < STREAM_SLACK ? stream->carried_offsets[index]
                                : stream->base + stream->places[index];
}

/* Forgets every byte. */
static inline void stream_clear(struct stream *stream)
{
    stream->next = stream->end = STREAM_SLACK;
    stream->index_kind = 0;
    stream->batch.count = 0;
}

/* Prepares for a new chunk, keeping the bytes not consumed: fewer than STREAM_SLACK. */
static inline void stream_rebase(struct stream *stream, uint64_t base)
{
    uint32_t kept = stream->end - stream->next;
    for (uint32_t i = 0; i < kept; i++) {
        stream->carried_offsets[STREAM_SLACK - kept + i] = stream_offset(stream, stream->next + i);
        stream->bytes[STREAM_SLACK - kept + i] = stream->bytes[stream->next + i];
    }
    stream->next = STREAM_SLACK - kept;
    stream->end = STREAM_SLACK;
    stream->base = base;
    stream->index_kind = 0;
    stream->batch.count = 0;
}

#endif
