/* Deals the data bytes of whole frames to the stream of each trace ID (IHI 0029F, D4.2). */
#include "frame/demultiplexer.h"

#include <stdlib.h>

#include "frame/vector.h"

enum {
    AUXILIARY_BYTE = FRAME_SIZE - 1,
};

struct stream *demultiplexer_stream(struct demultiplexer *self, uint8_t id)
{
    if (!self->streams[id]) {
        self->streams[id] = calloc(1, sizeof(struct stream));
        id_span_add(&self->ids, id);
        if (self->streams[id])
            stream_clear(self->streams[id]);
    }
    return self->streams[id];
}

static NEVER_INLINE struct stream *make_ready(struct demultiplexer *self, uint8_t id)
{
    struct stream *stream = NULL;
    if (id != NULL_ID) {
        stream = demultiplexer_stream(self, id);
        self->failed |= !stream;
    }
    if (!stream) {
        stream = &self->dropped;
        stream_clear(stream);
    }
    stream_rebase(stream, self->base);
    return self->ready[id] = stream;
}

ALWAYS_INLINE void begin_run(struct demultiplexer *self, uint8_t id)
{
    struct stream *stream = LIKELY(self->ready[id]) ? self->ready[id] : make_ready(self, id);
    self->id = id;
    self->stream = stream;
    self->run_start = stream->end;
}

ALWAYS_INLINE void end_run(struct demultiplexer *self)
{
    uint32_t end = self->stream->end;
    if (self->id == NULL_ID || end == self->run_start)
        return;
    size_t count = self->run_count;
    count -= count && self->runs[count - 1].id == self->id;
    self->runs[count] = (struct run){end, self->id};
    self->run_count = count + 1;
}

/* A frame's bytes lie at `places`, or if that is NULL one after another from `place`. */
struct placed_frame {
    const uint8_t *data; /* restored, and readable for twice FRAME_SIZE */
    const uint16_t *places;
    uint16_t place;
};

/* Copies whole vectors, of which only the bytes from `from` up to `to` count. */
ALWAYS_INLINE void append(struct stream *stream, struct placed_frame frame, unsigned from,
                          unsigned to)
{
    uint32_t end = stream->end;
    memcpy(stream->bytes + end, frame.data + from, FRAME_SIZE);
    if (frame.places)
        memcpy(stream->places + end, frame.places + from, (to - from) * sizeof(uint16_t));
    else
        lanes_count_from(stream->places + end, frame.place + from);
    stream->end = end + to - from;
}

/* Any frame. `changes` has a bit for each ID byte. */
ALWAYS_INLINE void deal(struct demultiplexer *self, const uint8_t *bytes, unsigned changes,
                        const uint16_t *places, uint16_t place)
{
    const lanes restored[2] = {lanes_restore(lanes_load(bytes), bytes[AUXILIARY_BYTE])};
    const struct placed_frame frame = {(const uint8_t *)restored, places, place};
    /* No data byte follows an ID in byte 14, so its auxiliary bit is ignored. */
    unsigned delays = bytes[AUXILIARY_BYTE] & 0x7f;
    unsigned from = 0;
    for (; changes; changes &= changes - 1) {
        unsigned at = (unsigned)__builtin_ctz(changes);
        struct stream *stream = self->stream;
        append(stream, frame, from, at);

        uint32_t end = stream->end, delayed = bit(delays, at / 2);
        stream->bytes[end] = bytes[at + 1];
        stream->places[end] = places ? places[at + 1] : place + at + 1;
        stream->end = end + delayed;
        from = at + 1 + delayed;

        uint8_t id = bytes[at] >> 1;
        if (id != self->id) {
            end_run(self);
            /* A reserved ID keeps its bytes, so that the damage which made it can be told of. */
            begin_run(self, id == FLUSH_ID ? NULL_ID : id);
        }
    }
    append(self->stream, frame, from, AUXILIARY_BYTE);
}

void demultiplexer_deal_one(struct demultiplexer *self, const uint8_t *frame,
                            const uint16_t *places)
{
    deal(self, frame, lanes_low_bits(lanes_load(frame)), places, 0);
}

void demultiplexer_deal_bytes(struct demultiplexer *self, uint8_t id, const uint8_t *bytes,
                              size_t size, uint16_t place, const uint16_t *distances)
{
    end_run(self);
    begin_run(self, id);
    struct stream *stream = self->stream;
    memcpy(stream->bytes + stream->end, bytes, size);
    for (size_t i = 0; i < size; i++)
        stream->places[stream->end + i] = place - distances[i];
    stream->end += size;
}

/* A barrier that starts in a frame puts SYNC_BYTE in one of that frame's mixed-use bytes or in the
 * next frame's first. So a frame with no ID costs one more comparison, which never succeeds. */
ALWAYS_INLINE size_t deal_many(struct demultiplexer *self, const uint8_t *bytes, size_t size,
                               uint16_t place, bool look_ahead)
{
    struct stream *stream = self->stream;
    size_t end = stream->end, at = 0;
    for (; at + FRAME_SIZE + look_ahead <= size; at += FRAME_SIZE) {
        if (look_ahead && UNLIKELY(bytes[at + FRAME_SIZE] == SYNC_BYTE))
            break;
        lanes frame = lanes_load(bytes + at);
        unsigned changes = lanes_low_bits(frame);
        if (LIKELY(!changes)) {
            frame = lanes_restore(frame, bytes[at + AUXILIARY_BYTE]);
            memcpy(stream->bytes + end, &frame, sizeof frame);
            lanes_count_from(stream->places + end, place + at);
            end += AUXILIARY_BYTE;
            continue;
        }
        if (UNLIKELY(lanes_low_bits((lanes)((frame & 0xff) == SYNC_BYTE))))
            break;
        stream->end = end;
        deal(self, bytes + at, changes, NULL, place + at);
        stream = self->stream;
        end = stream->end;
    }
    stream->end = end;
    return at;
}

size_t demultiplexer_deal_many(struct demultiplexer *self, const uint8_t *bytes, size_t size,
                               uint16_t place, bool look_ahead)
{
    return look_ahead ? deal_many(self, bytes, size, place, true)
                      : deal_many(self, bytes, size, place, false);
}

void demultiplexer_open(struct demultiplexer *self, uint64_t base)
{
    memset(self->ready, 0, sizeof self->ready);
    self->base = base;
    self->run_count = 0;
    self->failed = false;
    begin_run(self, self->id);
}

void demultiplexer_close(struct demultiplexer *self, struct chunk *chunk)
{
    end_run(self);
    chunk->runs = self->runs;
    chunk->run_count = self->run_count;
}
