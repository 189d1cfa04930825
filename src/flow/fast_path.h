/* The fast path walks segments by trace cache entries. Whatever the cache cannot answer goes to the
 * careful walker, which is recorded for the next time. So the result is always the careful
 * walker's.
 */
#ifndef FLOW_FAST_PATH_H
#define FLOW_FAST_PATH_H

#include "base/segment.h"
#include "flow/recorder.h"

enum {
    FAST_LOOK_BACK = 15 /* ETMv3: a step may be of a byte this far before its segment */
};

/* How to read a batch of segments. */
struct segment_reader {
    /* The file offset of the byte at an index is base + places[index]. */
    const uint16_t *places;
    uint64_t base;
    /* The atoms of one packet in a segment's `atoms`, or 0 past the last. It is NULL for ETMv3,
     * which gives its own packets to the careful walker. */
    uint32_t (*atoms)(uint64_t packets, unsigned number);
    bool addresses_are_final; /* as walker_target takes them, not walker_tentative_target */
    uint32_t protocol_state;  /* ETMv3's part of a key's state, before and after */
};

/* Whether a walker may use the fast path now. */
static inline bool fast_path_is_open(const struct walker *walker)
{
    return walker->caches && walker->cache->limits.trace_slots &&
           !sink_full(walker->emitter->sink) &&
           trace_cache_prepare(&walker->caches->traces, walker->cache->limits.trace_slots);
}

/* Starts loading the entries that a new batch will need. */
void fast_path_prefetch(const struct walker *walker, const struct segment_batch *batch);

/* Walks the segments from the batch's `next`, and moves that on. It stops early for a full sink,
 * and for ETMv3 at a segment that the cache cannot answer. */
void fast_path_walk(struct walker *walker, struct segment_batch *batch,
                    struct segment_reader *reader);

#endif
