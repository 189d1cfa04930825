/* What a protocol is given, and what it must provide. */
#ifndef PROTOCOL_PROTOCOL_H
#define PROTOCOL_PROTOCOL_H

#include "base/relocation.h"
#include "base/stream.h"
#include "flow/fast_path.h"

#define OVERFLOW_DETAIL "the trace unit's buffer overflowed"

/* A packet as its protocol parsed it. */
struct parsed_packet {
    uint16_t source;
    const cw_source *description;
    uint64_t offset;
    const uint8_t *bytes;
    size_t size;
    const void *fields; /* the protocol's own packet struct; NULL for bytes skipped out of sync */
};

struct source_options {
    /* If not NULL, sees every packet before it takes effect. */
    void (*monitor)(void *self, const struct parsed_packet *packet);
    void *monitor_self;
    bool packets_only; /* no flow: the only events are gaps */
    struct opencsd_style opencsd;
    const struct relocation
        *relocation; /* usually NULL; only for ETMv4 and ETE that do not speculate */
};

/* One trace unit's stream, being decoded. */
struct source {
    const struct protocol *protocol;
    const cw_source *description;
    const struct source_options *options;
    struct stream *stream;
    uint32_t limit; /* the index in the stream to decode up to */
    bool synchronised;
    uint8_t loss; /* cw_gap_reason: why bytes are being skipped, or NO_LOSS */
    struct emitter emitter;
    struct walker walker;
    void *state; /* the protocol's own */
};

struct protocol {
    /* State is plain data, with no pointer into itself or the heap: it is copied and compared. */
    size_t state_size;
    size_t scratch_size; /* this much of its end is written before it is read, and is not zeroed */
    /* Prepares zeroed state from the description. Calls walker_start if there is a flow. */
    void (*start)(struct source *source);
    /* Consumes whole packets up to `limit`. Returns false if it stopped for a full sink. */
    bool (*decode)(struct source *source);
    /* Gives out what was held back, as the trace ends or breaks. False for a full sink; may be
     * NULL. */
    bool (*finish)(struct source *source);
    /* Whether two states will decode what follows alike; NULL to compare their bytes. */
    bool (*agree)(const void *first, const void *second);
    /* Copies a state, without the scratch that is not in use; NULL to copy all its bytes. */
    void (*copy)(void *to, const void *from);
    /* Sets a packet's name and fields. */
    void (*describe)(const struct parsed_packet *parsed, cw_packet *packet);
};

const struct protocol *protocol_for(cw_protocol name);

/* Shows bytes to the monitor and moves past them. */
static inline void source_consume(struct source *source, const void *fields, size_t size)
{
    struct stream *stream = source->stream;
    if (source->options->monitor)
        source->options->monitor(
            source->options->monitor_self,
            &(struct parsed_packet){source->emitter.stamp.source, source->description,
                                    stream_offset(stream, stream->next),
                                    stream->bytes + stream->next, size, fields});
    stream->next += (uint32_t)size;
}

/* Consumes a parsed packet: counts it, and stamps its offset on the events to come. */
static inline void source_accept(struct source *source, const void *fields, size_t size)
{
    source->emitter.stamp.offset = stream_offset(source->stream, source->stream->next);
    source->emitter.totals->packets++;
    source_consume(source, fields, size);
}

/* Whether the stream's batch has segments left, which are what comes next. */
static inline bool source_has_batch(const struct source *source)
{
    const struct segment_batch *batch = &source->stream->batch;
    return batch->next < batch->count &&
           batch->segments[batch->next].index == source->stream->next &&
           batch->segments[batch->count].index < source->limit + 1;
}

/* Consumes as much of the batch as fast_path_walk does. */
static inline void source_walk_batch(struct source *source, struct segment_reader *reader)
{
    struct segment_batch *batch = &source->stream->batch;
    uint32_t packets = batch->segments[batch->next].packets;
    fast_path_walk(&source->walker, batch, reader);
    source->emitter.totals->packets += batch->segments[batch->next].packets - packets;
    source->stream->next = batch->segments[batch->next].index;
}

/* Consumes bytes that cannot be read for want of synchronisation. The first that a source skips
 * make a CW_GAP_NO_SYNC; later ones are charged to the gap that lost it. */
void source_skip(struct source *source, size_t size);

/* Skips to a run of at least `zeros` zero bytes followed by 0x80, which is how most protocols
 * align. True if the stream is now at the last `zeros` of them, and synchronised. */
bool source_seek_sync(struct source *source, size_t zeros);

/* Reports a gap after which nothing can be read until the next synchronisation. */
void source_lose_sync(struct source *source, cw_gap_reason reason, const char *detail);

/* The public form of a packet that has fields. */
void packet_describe(const struct parsed_packet *parsed, cw_packet *packet);

static inline void packet_add(cw_packet *packet, const char *name, cw_field_format format,
                              uint64_t value)
{
    packet->fields[packet->field_count++] = (cw_field){name, {.value = value}, format};
}

static inline void packet_add_text(cw_packet *packet, const char *name, const char *text)
{
    packet->fields[packet->field_count++] = (cw_field){name, {.text = text}, CW_FIELD_TEXT};
}

/* Adds a decimal field, if it is `present`. */
static inline void packet_add_number(cw_packet *packet, const char *name, uint64_t value,
                                     bool present)
{
    if (present)
        packet_add(packet, name, CW_FIELD_DECIMAL, value);
}

void packet_add_exception(cw_packet *packet, const cw_exception *exception);

#endif
