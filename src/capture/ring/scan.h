/* Decodes part of a dump as if its end ran on into its start, and finds where the trace does not
 * follow on from what came before it.
 *
 * Each source is judged one sync interval at a time. A sync is the only place that is known to be
 * on one side of a break, because old trace can walk the same loop as new for a long while. */
#ifndef CAPTURE_RING_SCAN_H
#define CAPTURE_RING_SCAN_H

#include "capture/builder.h"
#include "capture/infer/sample.h"

/* The signs of a break. A greater bit is a surer sign. */
enum {
    BREAK_WALK = 1,    /* the trace contradicts the code */
    BREAK_PACKET = 2,  /* the bytes do not parse */
    BREAK_SPACING = 4, /* two syncs are not the usual distance apart */
    BREAK_TIME = 8,    /* a timestamp steps back */
    BREAK_SIGN_COUNT = 4,
};

enum {
    MOST_BREAKS = 256,
    LONGEST_PACKET = 32,
};

/* Positions are offsets in the file, plus its size for each time round. */
struct trace_break {
    uint64_t from, to; /* the last sync before it, and where it showed */
    unsigned signs;
    uint8_t id;
    bool spans_mark; /* its sync interval holds the mark */
};

/* What all the sources together show at the position that a scan was asked about. */
struct ring_crossing {
    bool is_broken;     /* a break shows first about the mark, or before the next sync */
    bool follows_break; /* one shows after the last sync, and well before the mark */
    bool is_sound;      /* a source goes from sync to sync across it with no break */
    bool is_walked;     /* and through code that is known */
    bool is_on_period;  /* or with its syncs the usual distance apart */
    bool is_timed;      /* or with its time running forwards */
    /* It is timed, or both walked and on period. Either of those alone is often chance. */
    bool is_proven;
    bool starts_packet; /* a packet starts exactly there */
    bool starts_sync;   /* the first thing after it is a sync, or a barrier */
    bool starts_trace;  /* and trace comes on there */
    uint64_t next_sync; /* the first after it, or 0 */
};

struct scan_result {
    struct ring_crossing crossing;
    /* Without the signs that are common in a source, as under a wrong image. */
    struct trace_break breaks[MOST_BREAKS];
    size_t break_count;
};

struct ring_scanner;

/* The capture has the buffer's sources and their code. NULL if out of memory. */
struct ring_scanner *ring_scanner_new(const cw_capture *capture, const cw_buffer *buffer,
                                      struct file *file);

/* Returns false if memory ran out at any time. */
bool ring_scanner_free(struct ring_scanner *scanner);

/* Learns each source's sync period, without which later scans do not judge spacing.
 * Returns false if the stretch has too few syncs to tell. */
bool ring_scanner_learn_periods(struct ring_scanner *scanner, struct stretch stretch);

/* The stretch starts at a frame or record. The result lasts until the next scan. */
const struct scan_result *ring_scanner_scan(struct ring_scanner *scanner, struct stretch stretch,
                                            uint64_t mark);

#endif
