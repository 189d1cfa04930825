/* Works out the order of a dump that may be a ring buffer, read from its base.
 *
 * Read round and round, any dump has one break where its newest trace meets its oldest. In a dump
 * that is in order, that is where the file's end meets its start. In a ring that wrapped, the end
 * runs on into the start, and the break is at the write pointer. */
#ifndef CAPTURE_RING_RING_H
#define CAPTURE_RING_RING_H

#include "capture/builder.h"
#include "capture/ring/stop.h"

enum {
    ETR_PAGE_SIZE = 4096 /* drivers allocate an ETR's buffer by the page */
};

enum ring_order {
    RING_IN_ORDER,  /* it starts where trace began, or ends where trace was flushed */
    RING_PRESUMED,  /* nothing says that it wrapped, but a pointer near either end would not show */
    RING_DOUBTFUL,  /* there are signs of a wrap, but too few to reorder it */
    RING_WRAPPED,   /* the write pointer is known */
    RING_BRACKETED, /* it is known to be among the bytes that are left out */
    RING_UNFILLED,  /* trace stops short of the end, and the rest is stale memory */
};

/* The bytes to decode are `size` from the offset `oldest`, going round at the end of the file. */
struct ring {
    enum ring_order order;
    uint64_t oldest, size;
    /* Offsets that follow a flush, where the trace does not go on from what came before. */
    uint64_t cuts[MOST_STOPS + 1];
    size_t cut_count;

    bool starts_trace;      /* trace comes on at the start of the file */
    bool ends_are_apart;    /* an MTB's last record cannot have come just before its first */
    bool is_given;          /* the order is --write-pointer, taken as it stands */
    uint64_t other_reading; /* of --write-pointer, if another fits as well; or 0 */
};

/* A dump in a file, whose sources and code the capture has. */
struct ring_dump {
    cw_capture *capture;
    struct file *file;
    cw_buffer buffer;
    uint64_t phase; /* the offset of a frame, modulo their size */
    /* Where the frames first change phase, or 0; and where they resume, if that is the only time.
     */
    uint64_t phase_end, second_phase_start;
};

static inline bool is_power_of_two(uint64_t value)
{
    return value && !(value & (value - 1));
}

static inline bool ring_dump_is_mtb(const struct ring_dump *dump)
{
    return dump->buffer.source_count &&
           cw_capture_source(dump->capture, dump->buffer.first_source)->protocol == CW_PROTOCOL_MTB;
}

/* Whether it holds instruction trace, as a sink would store it. */
bool ring_is_searchable(const struct ring_dump *dump);

/* Finds the order from the trace alone. Returns false if out of memory. */
bool ring_search(const struct ring_dump *dump, struct ring *ring);

/* Leaves out a stop sequence that ends bare trace, where it would read as a packet. Returns false
 * if out of memory. */
bool ring_trim_stop(const struct ring_dump *dump, struct ring *ring);

/* Finds the order from --write-pointer, the trace or both. */
cw_status ring_find(const struct ring_dump *dump, struct ring *ring);

/* Adds the findings about the order, and if `as_setting`, the inferred --write-pointer. */
cw_status ring_report(const struct ring_dump *dump, const struct ring *ring, bool as_setting);

/* Adds the capture's buffers. `pieces` count from the oldest byte, and have seams between them. */
cw_status ring_add_buffers(const struct ring_dump *dump, const struct ring *ring,
                           const struct stretch *pieces, size_t piece_count);

#endif
