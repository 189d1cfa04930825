/* A trial decode runs the real decoder on a sample, with one guess at the source's settings, and
 * scores the result. */
#ifndef CAPTURE_INFER_TRIAL_DECODE_H
#define CAPTURE_INFER_TRIAL_DECODE_H

#include "capture/infer/sample.h"
#include "image/space.h"
#include "pipeline/pipeline.h"

enum {
    BYTE_COST = 4, /* the cost of a byte that cannot be read; other costs are relative to it */
    FAULT_PARTS = 16,
};

struct excerpt {
    const struct id_stream *id_stream;
    size_t from, to;
};

struct trial_result {
    /* How unlikely the reading is, from its faults, the bytes that they lose, and how many
     * different addresses, contexts and channels it has. */
    uint64_t cost;
    uint64_t digest; /* a hash of the events, which does not depend on how ranges were split */
    uint64_t packets, syncs, ranges, messages, cycle_counts;
    uint64_t lost_bytes;
    size_t faults[FAULT_PARTS]; /* the offset of the first in each part of the stream, or 0 */
    uint64_t bad_packets, mismatches, no_address_gaps;
    /* Exception returns that had no packet. ETMv4 sends one for each, and ETE does not. */
    int64_t unannounced_returns;
    bool started;       /* it gave an event other than a gap or a time */
    bool located;       /* it reached an instruction address */
    bool rules_out_m;   /* it met a state that no M-profile core has */
    bool has_lost_sync; /* after it started, as at a Debug halt */
    bool has_a64;
    bool has_watchpoint; /* from a DWT, which only an M-profile core has */
    bool abandoned;      /* it exceeded its limit and was stopped */
};

/* A trial decode stops once it exceeds either of these. */
struct trial_limit {
    uint64_t cost, bad_packets;
};
#define NO_LIMIT ((struct trial_limit){UINT64_MAX, UINT64_MAX})

struct trial_decoder {
    struct code_cache *cache;
    struct pipeline *pipeline;
    struct source_options options;
    const struct space *code; /* or NULL */
    uint32_t space, spaces;
    /* If not NULL, sees every event, and may end the trial by returning false. */
    bool (*observe)(void *observer, const cw_event *event);
    void *observer;
    bool is_open_ended; /* the sample is what has come so far of a stream */
    uint64_t effort;    /* the bytes decoded in all trials so far */
    bool failed;        /* out of memory */
};

/* It must not move until it is closed. False if out of memory. */
bool trial_decoder_open(struct trial_decoder *decoder);
void trial_decoder_close(struct trial_decoder *decoder);

/* Sets the code for later trials, or NULL for none. The code must not change while it is set. */
void trial_decoder_set_code(struct trial_decoder *decoder, const struct space *code);

struct trial_result trial_decode(struct trial_decoder *decoder, const cw_source *source,
                                 struct excerpt excerpt, struct trial_limit limit);

/* Only parses, and shows every packet to `watch`. */
struct trial_result trial_parse(struct trial_decoder *decoder, const cw_source *source,
                                struct excerpt excerpt,
                                void (*watch)(void *self, const struct parsed_packet *packet),
                                void *self);

static inline struct excerpt whole_stream(const struct id_stream *id_stream)
{
    return (struct excerpt){id_stream, 0, id_stream->bytes.count};
}

static inline uint64_t faults_of(const struct trial_result *result)
{
    return result->bad_packets + result->mismatches + result->no_address_gaps;
}

/* How well a reading explains an excerpt; higher is better. */
static inline int64_t score_of(const struct trial_result *result, struct excerpt excerpt)
{
    return (int64_t)(BYTE_COST * (excerpt.to - excerpt.from)) - (int64_t)result->cost;
}

#endif
