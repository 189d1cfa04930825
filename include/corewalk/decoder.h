/* A decoder: one pass over a capture. One thread at a time may call it. */
#ifndef COREWALK_DECODER_H
#define COREWALK_DECODER_H

#include <corewalk/capture.h>
#include <corewalk/clock.h>
#include <corewalk/event.h>
#include <corewalk/packet.h>
#include <corewalk/selection.h>

typedef struct cw_decoder cw_decoder;

typedef enum cw_decode_mode {
    /* Every event, in the order of the buffer; a recording's CPUs are merged by their timestamps.
     */
    CW_DECODE_EVENTS,
    /* How often each range ran, which is several times faster. Ranges come as
     * CW_EVENT_RANGE_COUNT, in no order, and one range may come more than once: add them up. A
     * count's source and view serve only to locate its code. Of the other events, those that tell
     * of order, time or gaps are left out; the totals and findings still cover them. */
    CW_DECODE_COUNTS,
    /* The same, and CW_EVENT_BRANCH_COUNT for the targets of indirect branches. */
    CW_DECODE_COUNTS_AND_BRANCHES,
    /* No events: use cw_decoder_read_packets. */
    CW_DECODE_PACKETS,
    /* As CW_DECODE_EVENTS, but an event outside the selection is given too, with
     * CW_EVENT_UNSELECTED set in its type. Ranges are split at the selection's edges. Call stacks
     * need this. The exception is "last" on a stream, which gives only the selected events. */
    CW_DECODE_MARKED_EVENTS,
    /* As CW_DECODE_EVENTS, but each range has its `time` in place of its offset; see clock.h.
     * Events are given only once the timestamp after them has come. */
    CW_DECODE_TIMED_EVENTS,
} cw_decode_mode;

enum {
    CW_EVENT_UNSELECTED = 0x80
};

/* Zero in any member is its default. */
typedef struct cw_decoder_options {
    cw_decode_mode mode;
    unsigned threads; /* by default the caller's alone; results do not depend on it */
    /* By default everything. Of packets it gives each source's from the first selected event to
     * the last, which a stream allows only for a choice of CPUs. */
    const cw_selection *selection;
    /* Called often while a read passes over trace that is not selected. It may call
     * cw_decoder_progress and cw_decoder_finish. */
    void (*pulse)(void *self);
    void *pulse_self;
} cw_decoder_options;

/* `options` may be NULL. */
CW_API cw_status cw_decoder_new_sized(const cw_capture *capture, const cw_decoder_options *options,
                                      cw_decoder **decoder, size_t options_size);
static inline cw_status cw_decoder_new(const cw_capture *capture, const cw_decoder_options *options,
                                       cw_decoder **decoder)
{
    return cw_decoder_new_sized(capture, options, decoder, sizeof *options);
}

CW_API void cw_decoder_free(cw_decoder *decoder);

/* Stores up to `capacity` events, and how many in `count`. A count of 0 means that the trace has
 * ended, or that all fed bytes are used. Any capacity works; a few hundred is the fastest. */
CW_API cw_status cw_decoder_read(cw_decoder *decoder, cw_event *events, size_t capacity,
                                 size_t *count);
CW_API cw_status cw_decoder_read_packets_sized(cw_decoder *decoder, cw_packet *packets,
                                               size_t capacity, size_t *count, size_t packet_size);
static inline cw_status cw_decoder_read_packets(cw_decoder *decoder, cw_packet *packets,
                                                size_t capacity, size_t *count)
{
    return cw_decoder_read_packets_sized(decoder, packets, capacity, count, sizeof *packets);
}

/* For a described capture: lends the next piece of trace, of any size, until a read gives 0. */
CW_API cw_status cw_decoder_feed(cw_decoder *decoder, const void *bytes, size_t size);

/* Ends the trace at the bytes taken so far; read on for what that releases. A described capture
 * may then be fed another trace, which starts from a reset with the decoded code kept warm. */
CW_API void cw_decoder_finish(cw_decoder *decoder);

/* With CW_DECODE_TIMED_EVENTS, the unit of the ranges' times once any has been given. Otherwise
 * CW_TIME_NONE. */
CW_API cw_time_unit cw_decoder_time_unit(const cw_decoder *decoder);

/* How many bytes of trace have been taken. */
CW_API uint64_t cw_decoder_progress(const cw_decoder *decoder);

typedef struct cw_loss {
    uint64_t gaps;
    uint64_t bytes; /* of the source's trace that the gaps made useless */
    uint64_t first_offset;
    cw_gap first;
} cw_loss;

/* What one source has given so far. */
typedef struct cw_totals {
    uint64_t bytes, packets, syncs;
    uint64_t instructions, cycles;
    cw_loss losses[CW_GAP_REASON_LIMIT]; /* indexed by cw_gap_reason */
} cw_totals;

/* `source` may be CW_NO_SOURCE, for gaps in the framing. */
CW_API void cw_decoder_totals_sized(const cw_decoder *decoder, size_t source, cw_totals *totals,
                                    size_t totals_size);
static inline void cw_decoder_totals(const cw_decoder *decoder, size_t source, cw_totals *totals)
{
    cw_decoder_totals_sized(decoder, source, totals, sizeof *totals);
}

/* Why a result is empty or partial. */
typedef struct cw_finding {
    const char *code;    /* stable: "no-image", "id-absent", ... */
    const char *message; /* names the cause */
    const char *advice;  /* what to try */
} cw_finding;

/* Explains what has been decoded so far. The array lasts until the next call or the decoder's
 * end. */
CW_API cw_status cw_decoder_findings_sized(cw_decoder *decoder, const cw_finding **findings,
                                           size_t *count, size_t finding_size);
static inline cw_status cw_decoder_findings(cw_decoder *decoder, const cw_finding **findings,
                                            size_t *count)
{
    return cw_decoder_findings_sized(decoder, findings, count, sizeof **findings);
}

/* Debug information is read only as names and lines are asked for, so its findings come apart, at
 * most one for each module. Set `*cursor` to 0, and call this until it gives NULL. What it gives
 * lasts as long as the capture. */
CW_API const cw_finding *cw_capture_debug_finding(const cw_capture *capture, size_t *cursor);

#endif
