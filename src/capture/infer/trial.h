/* A trial: the real decoder reads a sample under one description of its source, and is marked. */
#ifndef CAPTURE_INFER_TRIAL_H
#define CAPTURE_INFER_TRIAL_H

#include "capture/infer/sample.h"
#include "image/space.h"
#include "pipeline/pipeline.h"

enum {
    BYTE_COST = 4, /* of one that cannot be read, and so what one that can is worth */
    FAULT_PARTS = 16,
};

struct excerpt {
    const struct strand *strand;
    size_t from, to;
};

struct verdict {
    /* How unlikely the reading is: its faults, the bytes they lose, and how scattered it is. */
    uint64_t cost;
    uint64_t digest; /* of what it found, however that was cut into ranges */
    uint64_t packets, syncs, ranges, messages, cycle_counts;
    uint64_t lost_bytes;
    size_t faults[FAULT_PARTS]; /* where the first is in each part of the strand, or 0 */
    uint64_t bad_packets, mismatches, lost_ways; /* the last are branches with no target */
    int64_t unannounced_returns; /* from exceptions: an ETMv4 has a packet for each, an ETE none */
    bool started;                /* it gave an event other than a gap or a time */
    bool located;                /* it came to an address */
    bool beyond_m;               /* it met a state that no M-profile core has */
    bool has_a64;
    bool abandoned; /* it passed its limit */
};

/* A trial stops once it has more than either. */
struct limit {
    uint64_t cost, bad_packets;
};
#define NO_LIMIT ((struct limit){UINT64_MAX, UINT64_MAX})

struct bench {
    struct code_cache *cache;
    struct pipeline *pipeline;
    struct source_options options;
    const struct space *code; /* or NULL */
    uint32_t space, spaces;
    /* If not NULL, sees every event, and may end the trial by returning false. */
    bool (*observe)(void *observer, const cw_event *event);
    void *observer;
    bool is_open_ended; /* the sample is what has come so far of a stream */
    uint64_t effort;    /* spent on all trials, in bytes decoded */
    bool failed;        /* for want of memory */
};

/* It must not move until it is closed. False if out of memory. */
bool bench_open(struct bench *bench);
void bench_close(struct bench *bench);

/* Sets the code for the trials to come: NULL for none. It must not change while it is set. */
void bench_show(struct bench *bench, const struct space *code);

struct verdict trial_run(struct bench *bench, const cw_source *source, struct excerpt excerpt,
                         struct limit limit);

/* Only parses, and shows every packet to `watch`. */
struct verdict trial_parse(struct bench *bench, const cw_source *source, struct excerpt excerpt,
                           void (*watch)(void *self, const struct parsed_packet *packet),
                           void *self);

static inline struct excerpt whole_strand(const struct strand *strand)
{
    return (struct excerpt){strand, 0, strand->bytes.count};
}

static inline uint64_t faults_of(const struct verdict *verdict)
{
    return verdict->bad_packets + verdict->mismatches + verdict->lost_ways;
}

/* How much of an excerpt a reading explains. */
static inline int64_t merit_of(const struct verdict *verdict, struct excerpt excerpt)
{
    return (int64_t)(BYTE_COST * (excerpt.to - excerpt.from)) - (int64_t)verdict->cost;
}

#endif
