/* Cuts ETMv4 and ETE trace of a kernel into sequences, without reading any code. A sequence is an
 * address, the atoms that follow it, and what the trace says next of where execution is. */
#ifndef CAPTURE_KERNEL_SEQUENCES_H
#define CAPTURE_KERNEL_SEQUENCES_H

#include "capture/capture.h"

enum {
    SEQUENCE_ATOMS = 1024, /* any more are left out */
    SEQUENCE_RETURNS = 16,
};

enum sequence_end {
    ENDS_UNSEEN,
    ENDS_AT_ADDRESS,   /* the target of the last atom, or where that led */
    ENDS_AT_EXCEPTION, /* its return address, which comes before the next waypoint */
};

/* The newest entries of a trace unit's return stack. */
struct return_addresses {
    uint64_t addresses[SEQUENCE_RETURNS];
    unsigned count;
};

struct atom_sequence {
    uint64_t start, end;
    uint64_t atoms[SEQUENCE_ATOMS / 64]; /* the oldest in bit 0, set for E */
    uint32_t atom_count;
    uint8_t ending;
    bool has_return_stack, waits_are_waypoints;
    struct return_addresses returns; /* at the start */
};

/* Replaces the sequence's returns by those at its end, or by none if they are not known. */
typedef void sequence_visitor(void *self, struct atom_sequence *sequence);

/* Visits the sequences that start in the upper half of the address space. Of a large capture only a
 * sample is read, from all over it, and of a stream only what has been seen ahead. */
cw_status sequences_visit(const cw_capture *capture, sequence_visitor *visit, void *self);

#endif
