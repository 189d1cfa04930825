/* What the stages of an ETMv4 or ETE source share. */
#ifndef PROTOCOL_ETM4_STATE_H
#define PROTOCOL_ETM4_STATE_H

#include "protocol/etm4/packet.h"
#include "protocol/etm4/queue.h"
#include "protocol/protocol.h"

struct etm4_state {
    struct etm4_unit unit;
    struct etm4_history history;
    struct etm4_progress {
        bool has_info;   /* a Trace Info has been seen since sync was last lost */
        bool overflowed; /* and no Trace On since */
        bool discarded;  /* and no P0 element since */
        bool has_marker; /* a timestamp belongs to this trace, not to what came before it */
        bool flushing;   /* everything in the queue is to go out */
    } progress;
    cw_context context;         /* as last sent; Context packets are compressed against it */
    struct element unaddressed; /* an Exception whose address is the next packet */
    struct {
        uint64_t count, offset;
    } extra_zeros; /* those passed so far of an alignment sync that is longer than it need be */
    struct queue queue;
};

/* Consumes the common packets that come next, on the fast path (segments.c). Only for a trace unit
 * that does not speculate, and with the queue empty. True if all that is left before the limit
 * would only wait in the queue. */
bool etm4_take_segments(struct source *source);

/* Queues the common packets that come next (speculation.c). True if there were any. */
bool etm4_queue_packets(struct source *source);

/* Walks the atoms and addresses at the front of the queue that are final, on the fast path. */
void etm4_walk_queue(struct source *source);

/* Turns a packet into elements (interpret.c). */
void etm4_interpret(struct source *source, const struct etm4_packet *packet);

/* Drops what is still speculative, and has the rest go out. */
void etm4_flush(struct source *source);

/* Starts the walker for the trace unit as a Trace Info's INFO section describes it (release.c). */
void etm4_start_walker(struct source *source, uint32_t info);

/* Whether later packets can change what a committed element means, until the next P0 element is
 * committed. A Mispredict can turn the last atom, even if the trace unit does not speculate
 * (D6.9.8), and a Q element depends on the addresses that follow it (D6.9.13). */
static inline bool etm4_awaits_next_p0(const struct source *source, const struct element *element)
{
    return element->kind == ELEMENT_Q ||
           (element->kind == ELEMENT_ATOMS && !source->options->opencsd.hold_elements);
}

/* Gives an element to the walker. A Q element must be at the front of the queue. */
void etm4_apply(struct source *source, const struct element *element);

/* Charges a packet's bytes to the gap, if any, that the walker is in when it gets that far. */
void etm4_charge(struct source *source, size_t bytes);

/* Gives it the queue's resolved elements. Returns false if it stopped for a full sink. */
bool etm4_release(struct source *source);

#endif
