/* Finds the frames in a buffer, among barriers, syncs and a probe's footers (IHI 0029F, D4).
 *
 * Plain stretches go to the demultiplexer in bulk. Whatever is near a sync or the end of a piece
 * is gathered a byte at a time, so that where the pieces end makes no difference. */
#include "frame/deformatter.h"

#include <stdlib.h>

#include "frame/bit_aligner.h"
#include "frame/demultiplexer.h"
#include "frame/orbflow.h"

enum {
    FULL_SYNC = 0x7fffffff,
    FULL_SYNC_SIZE = 4,
    HALF_SYNC = 0x7fff,
    HALF_SYNC_SIZE = 2,
    SYNC_LAST_BYTE = 0x7f,
    DSTREAM_BLOCK = 512,
    DSTREAM_PAYLOAD = 504, /* the rest of a block is the probe's footer */
    /* Places start this far before a chunk, for the gathered bytes that came earlier. */
    REACH = STREAM_CHUNK,
};

#define NO_FILL UINT64_MAX

/* What Linux's sink drivers write where a buffer lost trace. */
static const uint32_t barrier[] = {FULL_SYNC, FULL_SYNC, FULL_SYNC, FULL_SYNC};

/* Where we stand in a trace port's bytes. */
struct port {
    uint16_t block_position; /* DSTREAM only */
    uint8_t ones;            /* how many SYNC_BYTEs came last, up to FULL_SYNC_SIZE */
    uint8_t ones_in_packet;  /* likewise, but only those since the sync packet began */
    bool aligned;
};

struct deformatter {
    cw_framing framing;
    uint8_t bare_id;
    bool places_are_identity[CW_TRACE_ID_COUNT];
    uint64_t fill_offset; /* of fill that has come since a source's last frame, or NO_FILL */
    struct port port;
    struct bit_aligner aligner;
    struct orbflow orbflow;
    /* Part of a frame; or a whole one, and what may be a barrier that starts inside it. */
    size_t held_count;
    uint8_t held[FRAME_SIZE + sizeof barrier];
    uint64_t held_offsets[FRAME_SIZE + sizeof barrier];
    struct demultiplexer demultiplexer;
};

struct deformatter *deformatter_new(void)
{
    return calloc(1, sizeof(struct deformatter));
}

void deformatter_free(struct deformatter *deformatter)
{
    for (size_t id = 0; deformatter && id < CW_TRACE_ID_COUNT; id++)
        free(deformatter->demultiplexer.streams[id]);
    free(deformatter);
}

void deformatter_start(struct deformatter *deformatter, cw_framing framing, uint8_t bare_id)
{
    deformatter->framing = framing;
    deformatter->bare_id = bare_id % CW_TRACE_ID_COUNT;
    deformatter->fill_offset = NO_FILL;
    deformatter->port = (struct port){0};
    deformatter->aligner = (struct bit_aligner){0};
    deformatter->orbflow.size = 0;
    deformatter->orbflow.has_boundary = false;
    deformatter->held_count = 0;
    deformatter->demultiplexer.id = NULL_ID;
    struct id_span ids = deformatter->demultiplexer.ids;
    for (size_t id = ids.first; id < ids.end; id++) {
        deformatter->places_are_identity[id] &= framing == CW_FRAMING_BARE;
        if (deformatter->demultiplexer.streams[id])
            stream_clear(deformatter->demultiplexer.streams[id]);
    }
}

static size_t take_bare(struct deformatter *self, const uint8_t *bytes, size_t size,
                        uint64_t offset, struct chunk *chunk)
{
    struct stream *stream = demultiplexer_stream(&self->demultiplexer, self->bare_id);
    if (!stream)
        return SIZE_MAX;
    if (!self->places_are_identity[self->bare_id]) {
        for (size_t place = 0; place < STREAM_CHUNK + STREAM_SLACK; place++)
            stream->places[STREAM_SLACK + place] = place;
        self->places_are_identity[self->bare_id] = true;
    }
    size = MIN(size, STREAM_CHUNK);
    stream_rebase(stream, offset);
    memcpy(stream->bytes + stream->end, bytes, size);
    stream->end += size;
    self->demultiplexer.runs[0] = (struct run){stream->end, self->bare_id};
    chunk->runs = self->demultiplexer.runs;
    chunk->run_count = 1;
    return size;
}

static void hold(struct deformatter *self, uint8_t byte, uint64_t offset)
{
    self->held[self->held_count] = byte;
    self->held_offsets[self->held_count++] = offset;
}

static void release(struct deformatter *self, size_t count)
{
    self->held_count -= count;
    memmove(self->held, self->held + count, self->held_count);
    memmove(self->held_offsets, self->held_offsets + count, self->held_count * sizeof(uint64_t));
}

/* Deals the first frame held. A byte that came more than REACH before `now`, as when a port fell
 * idle inside a frame, is placed at that distance. */
static void deal_held(struct deformatter *self, uint64_t now)
{
    uint16_t places[FRAME_SIZE];
    for (size_t i = 0; i < FRAME_SIZE; i++)
        places[i] = now - MIN(now - self->held_offsets[i], REACH) - self->demultiplexer.base;
    demultiplexer_deal_one(&self->demultiplexer, self->held, places);
    release(self, FRAME_SIZE);
}

static void mark_seam(struct deformatter *self, struct chunk *chunk, const char *how,
                      uint64_t offset)
{
    chunk->seam = how;
    chunk->seam_offset = offset;
    self->held_count = 0;
    self->fill_offset = NO_FILL;
}

/* Fill at the end of the trace is harmless, but if more frames follow, it may have replaced some.
 * The frame that is held stays so. */
static void mark_fill(struct deformatter *self, struct chunk *chunk)
{
    size_t held_count = self->held_count;
    mark_seam(self, chunk, "frames of 0xff within the trace", self->fill_offset);
    self->held_count = held_count;
}

/* Where in the first frame held a barrier starts that runs to the last byte held, whether or not
 * it is complete; or FRAME_SIZE. */
static size_t find_barrier(const struct deformatter *self)
{
    size_t start = self->held_count - sizeof barrier;
    while (start < FRAME_SIZE &&
           (self->held[start] != SYNC_BYTE ||
            memcmp(self->held + start, barrier, self->held_count - start) != 0))
        start++;
    return start;
}

/* Drops a full sync between frames, or a frame of all ones. No formatter writes such a frame, as
 * ID 0x7f is never used (D4.2.4): it is erased memory, or a read of an empty buffer. */
static bool release_padding(struct deformatter *self)
{
    if (self->held_count >= FULL_SYNC_SIZE && load(self->held, FULL_SYNC_SIZE) == FULL_SYNC) {
        release(self, FULL_SYNC_SIZE);
        return true;
    }
    if (self->held_count < FRAME_SIZE ||
        (load(self->held, 8) & load(self->held + 8, 8)) != UINT64_MAX)
        return false;
    if (self->demultiplexer.id != NULL_ID)
        self->fill_offset = MIN(self->fill_offset, self->held_offsets[0]);
    release(self, FRAME_SIZE);
    return true;
}

/* Resolves what it can of the bytes held. True if that leaves only the start of a new frame. */
static bool settle(struct deformatter *self, uint64_t now, struct chunk *chunk)
{
    bool settled = false;
    for (; self->held_count >= FRAME_SIZE && !chunk->seam; settled = true) {
        size_t start = find_barrier(self);
        if (start == FRAME_SIZE) {
            if (release_padding(self))
                continue;
            if (self->fill_offset != NO_FILL)
                mark_fill(self, chunk);
            else
                deal_held(self, now);
        } else if (self->held_count - start == sizeof barrier) {
            mark_seam(self, chunk, "a barrier packet", self->held_offsets[start]);
        } else {
            return false;
        }
    }
    return settled;
}

/* Frames as a sink stores them. */
static size_t take_frames(struct deformatter *self, const uint8_t *bytes, size_t size,
                          uint64_t offset, struct chunk *chunk)
{
    size_t limit = MIN(size, STREAM_CHUNK), at = 0;
    bool more = limit < size;
    while (at < limit && !chunk->seam) {
        if (!self->held_count && self->fill_offset == NO_FILL) {
            at += demultiplexer_deal_many(&self->demultiplexer, bytes + at, limit + more - at,
                                          REACH + at, true);
            if (at == limit || (more && limit - at < FRAME_SIZE))
                break;
        }
        hold(self, bytes[at], offset + at);
        at++;
        if (settle(self, offset + at - 1, chunk) && self->held_count <= at) {
            /* What was only looked at goes back, to be dealt in bulk. */
            at -= self->held_count;
            self->held_count = 0;
        }
    }
    return at;
}

/* One byte from a trace port (D4.2.2, D4.2.3). */
ALWAYS_INLINE void step_port(struct deformatter *self, uint8_t byte, uint64_t offset,
                             struct chunk *chunk)
{
    struct port *port = &self->port;
    bool full_sync = byte == SYNC_LAST_BYTE && port->ones >= FULL_SYNC_SIZE - 1;
    port->ones = byte == SYNC_BYTE ? MIN(port->ones + 1, FULL_SYNC_SIZE) : 0;
    if (!port->aligned) {
        port->aligned = full_sync;
    } else if (byte == SYNC_BYTE && (port->ones_in_packet || self->held_count % 2 == 0)) {
        port->ones_in_packet = MIN(port->ones_in_packet + 1, FULL_SYNC_SIZE);
    } else if (!port->ones_in_packet) {
        hold(self, byte, offset);
        if (self->held_count == FRAME_SIZE)
            deal_held(self, offset);
    } else {
        bool expected = full_sync ? port->ones_in_packet == FULL_SYNC_SIZE - 1 && !self->held_count
                                  : port->ones_in_packet == 1 && byte == SYNC_LAST_BYTE;
        port->ones_in_packet = 0;
        if (!expected) {
            mark_seam(self, chunk, full_sync ? "a frame sync inside a frame" : "a broken sync",
                      offset);
            port->aligned = full_sync;
        }
    }
}

/* Between frames: all the whole frames and syncs that come next. */
static size_t take_port_frames(struct deformatter *self, const uint8_t *bytes, size_t size,
                               uint16_t place)
{
    size_t at = 0, before;
    do {
        before = at;
        while (size - at >= FULL_SYNC_SIZE && load(bytes + at, FULL_SYNC_SIZE) == FULL_SYNC)
            at += FULL_SYNC_SIZE;
        while (size - at >= HALF_SYNC_SIZE && load(bytes + at, HALF_SYNC_SIZE) == HALF_SYNC)
            at += HALF_SYNC_SIZE;
        at +=
            demultiplexer_deal_many(&self->demultiplexer, bytes + at, size - at, place + at, false);
    } while (at != before);
    if (at)
        self->port.ones = bytes[at - 1] == SYNC_BYTE;
    return at;
}

/* Takes a trace port's bytes from index `at` up to `limit` or a seam, and returns where it got. */
static size_t take_port(struct deformatter *self, const uint8_t *bytes, size_t at, size_t limit,
                        uint64_t offset, struct chunk *chunk)
{
    while (at < limit && !chunk->seam) {
        if (self->port.aligned && !self->port.ones_in_packet && !self->held_count)
            at += take_port_frames(self, bytes + at, limit - at, REACH + at);
        if (at < limit) {
            step_port(self, bytes[at], offset + at, chunk);
            at++;
        }
    }
    return at;
}

static size_t take_dstream(struct deformatter *self, const uint8_t *bytes, size_t limit,
                           uint64_t offset, struct chunk *chunk)
{
    size_t at = 0;
    while (at < limit && !chunk->seam) {
        size_t from = at, position = self->port.block_position;
        if (position < DSTREAM_PAYLOAD)
            at = take_port(self, bytes, at, MIN(limit, at + DSTREAM_PAYLOAD - position), offset,
                           chunk);
        else
            at = MIN(limit, at + DSTREAM_BLOCK - position);
        self->port.block_position = (position + at - from) % DSTREAM_BLOCK;
    }
    return at;
}

static size_t take_port_bits(struct deformatter *self, const uint8_t *bytes, size_t limit,
                             uint64_t offset, struct chunk *chunk)
{
    size_t at = 0;
    for (; at < limit && !chunk->seam; at++) {
        uint8_t byte = bytes[at], shift = self->aligner.shift;
        bool ends_sync = bit_aligner_step(&self->aligner, self->framing, &byte);
        if (ends_sync && (!self->port.aligned || shift != self->aligner.shift)) {
            if (self->port.aligned)
                mark_seam(self, chunk, "the port's bits slipped", offset + at);
            self->port = (struct port){.aligned = true};
        } else if (self->port.aligned) {
            step_port(self, byte, offset + at, chunk);
        }
    }
    return at;
}

/* Not inlined, so that other framings do not pay for its large stack frame. */
NEVER_INLINE static size_t take_orbflow(struct deformatter *self, const uint8_t *bytes,
                                        size_t limit, uint64_t offset, struct chunk *chunk)
{
    /* The streams must have room for a packet that began in an earlier chunk. */
    limit = MIN(limit, STREAM_CHUNK - ORBFLOW_LONGEST);
    struct orbflow_packet packet;
    size_t at = 0;
    while (at < limit && !chunk->seam) {
        at += orbflow_take(&self->orbflow, bytes + at, limit - at, &packet);
        if (packet.state == ORBFLOW_DAMAGED)
            mark_seam(self, chunk, "a damaged ORBFLOW packet", offset + at - 1);
        else if (packet.state == ORBFLOW_GOOD && packet.bytes[0] < FIRST_RESERVED_ID)
            demultiplexer_deal_bytes(&self->demultiplexer, packet.bytes[0], packet.bytes + 1,
                                     packet.size - 1, REACH + at - 1, packet.distances + 1);
    }
    return at;
}

size_t deformatter_take(struct deformatter *deformatter, const uint8_t *bytes, size_t size,
                        uint64_t offset, struct chunk *chunk)
{
    *chunk = (struct chunk){0};
    if (!size)
        return 0;
    if (deformatter->framing == CW_FRAMING_BARE)
        return take_bare(deformatter, bytes, size, offset, chunk);

    size_t limit = MIN(size, STREAM_CHUNK), taken;
    demultiplexer_open(&deformatter->demultiplexer, offset - REACH);
    if (deformatter->framing == CW_FRAMING_FRAMES)
        taken = take_frames(deformatter, bytes, size, offset, chunk);
    else if (deformatter->framing == CW_FRAMING_TPIU)
        taken = take_port(deformatter, bytes, 0, limit, offset, chunk);
    else if (deformatter->framing == CW_FRAMING_DSTREAM)
        taken = take_dstream(deformatter, bytes, limit, offset, chunk);
    else if (deformatter->framing == CW_FRAMING_ORBFLOW)
        taken = take_orbflow(deformatter, bytes, limit, offset, chunk);
    else
        taken = take_port_bits(deformatter, bytes, limit, offset, chunk);
    demultiplexer_close(&deformatter->demultiplexer, chunk);
    if (chunk->seam)
        deformatter->demultiplexer.id = NULL_ID;
    return deformatter->demultiplexer.failed ? SIZE_MAX : taken;
}

void deformatter_flush_frame(struct deformatter *deformatter, struct chunk *chunk)
{
    *chunk = (struct chunk){0};
    while (deformatter->held_count >= FRAME_SIZE && release_padding(deformatter))
        continue;
    if (deformatter->held_count >= FRAME_SIZE && deformatter->fill_offset == NO_FILL) {
        uint64_t last = deformatter->held_offsets[deformatter->held_count - 1];
        demultiplexer_open(&deformatter->demultiplexer, last - REACH);
        deal_held(deformatter, last);
        demultiplexer_close(&deformatter->demultiplexer, chunk);
    }
}

size_t deformatter_finish(struct deformatter *deformatter, struct chunk *chunk)
{
    while (release_padding(deformatter))
        continue;
    deformatter_flush_frame(deformatter, chunk);
    size_t left_over = deformatter->held_count + deformatter->orbflow.size;
    deformatter->held_count = deformatter->orbflow.size = 0;
    return left_over;
}

struct stream *deformatter_stream(const struct deformatter *deformatter, uint8_t id)
{
    return deformatter->demultiplexer.streams[id];
}

struct deformatter *deformatter_fork(const struct deformatter *deformatter)
{
    struct deformatter *fork = deformatter_new();
    if (fork) {
        memcpy(fork, deformatter, offsetof(struct deformatter, demultiplexer));
        memset(fork->places_are_identity, 0, sizeof fork->places_are_identity);
        fork->demultiplexer.id = deformatter->demultiplexer.id;
    }
    return fork;
}

void deformatter_swap_stream(struct deformatter *first, struct deformatter *second, uint8_t id)
{
    struct stream *stream = first->demultiplexer.streams[id];
    first->demultiplexer.streams[id] = second->demultiplexer.streams[id];
    second->demultiplexer.streams[id] = stream;
    first->places_are_identity[id] = second->places_are_identity[id] = false;
    id_span_add(&first->demultiplexer.ids, id);
    id_span_add(&second->demultiplexer.ids, id);
}

bool deformatter_agree(const struct deformatter *first, const struct deformatter *second)
{
    return first->demultiplexer.id == second->demultiplexer.id &&
           first->fill_offset == second->fill_offset &&
           first->port.block_position == second->port.block_position &&
           first->port.aligned == second->port.aligned && first->port.ones == second->port.ones &&
           first->port.ones_in_packet == second->port.ones_in_packet &&
           memcmp(&first->aligner, &second->aligner, sizeof first->aligner) == 0 &&
           orbflows_agree(&first->orbflow, &second->orbflow) &&
           first->held_count == second->held_count &&
           memcmp(first->held, second->held, first->held_count) == 0;
}
