/* Where events go: straight into the caller's array, and past its end into a spill, so that the
 * code which makes them never has to stop half way through an element. */
#ifndef BASE_SINK_H
#define BASE_SINK_H

#include "base/compiler.h"
#include "base/statistics.h"

/* A sink with this much room left is full. A hot loop may write that many events per packet. */
enum {
    SINK_MARGIN = 32
};

struct sink {
    cw_event *next;
    cw_event *limit; /* full from here on; sink_pause pulls it back */
    cw_event *start, *end;
    ARRAY(cw_event) spill;
    cw_event scratch; /* takes what there is no memory for */
    bool failed;
};

static inline bool sink_full(const struct sink *sink)
{
    return sink->next >= sink->limit;
}

static inline void sink_pause(struct sink *sink)
{
    sink->limit = sink->start;
}

cw_event *sink_spill(struct sink *sink);

static inline cw_event *sink_slot(struct sink *sink)
{
    return LIKELY(sink->next < sink->end) ? sink->next++ : sink_spill(sink);
}

/* One source's way to the sink and the statistics. */
struct emitter {
    struct sink *sink;
    struct statistics *statistics;
    cw_totals *totals;
    cw_event stamp; /* the ID, source, view and offset for the next event; the rest is zero */
    bool counting;  /* CW_DECODE_COUNTS: only emit_always gets through */
};

/* An event with a zeroed payload for the caller to fill, in any mode. */
static inline cw_event *emit_always(struct emitter *emitter, cw_event_type type)
{
    cw_event *event = sink_slot(emitter->sink);
    /* Member by member: one wide read of the stamp would stall on the offset just written. */
    const cw_event *stamp = &emitter->stamp;
    *event = (cw_event){type, stamp->id, stamp->source, stamp->view, {stamp->offset}, .range = {0}};
    return event;
}

/* The same for an event that tells of order or time, which counting has no use for. */
static inline cw_event *emit(struct emitter *emitter, cw_event_type type)
{
    return emitter->counting ? &emitter->sink->scratch : emit_always(emitter, type);
}

static inline void emit_cycles(struct emitter *emitter, cw_cycles cycles)
{
    emitter->totals->cycles += cycles.count;
    emit(emitter, CW_EVENT_CYCLES)->cycles = cycles;
}

/* `detail` is static; `address` may be CW_NO_ADDRESS. */
static inline void emit_gap(struct emitter *emitter, cw_gap_reason reason, uint64_t address,
                            const char *detail)
{
    cw_gap *gap = &emit(emitter, CW_EVENT_GAP)->gap;
    gap->address = address;
    gap->detail = detail;
    gap->reason = reason;

    cw_loss *loss = &emitter->totals->losses[reason];
    if (UNLIKELY(!loss->gaps++)) {
        loss->first = *gap;
        loss->first_offset = emitter->stamp.offset;
    }
}

#endif
