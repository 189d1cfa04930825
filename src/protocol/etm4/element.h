/* Trace elements (DDI 0608, D2): what packets mean, and the unit in which they are speculated. */
#ifndef PROTOCOL_ETM4_ELEMENT_H
#define PROTOCOL_ETM4_ELEMENT_H

#include <corewalk/event.h>

enum element_kind {
    ELEMENT_NOTHING, /* cancelled, or of no consequence for the flow */
    ELEMENT_UNSEEN,  /* P0 elements from before decoding began */
    ELEMENT_ATOMS,
    ELEMENT_EXCEPTION,
    ELEMENT_EXCEPTION_RETURN,
    ELEMENT_SOURCE_ADDRESS,
    ELEMENT_Q,
    ELEMENT_TARGET_ADDRESS,
    ELEMENT_MISPREDICTED_ADDRESS, /* a Target Address that a Mispredict has discarded */
    ELEMENT_MISPREDICT,           /* already applied; queued so that a Cancel can undo it */
    ELEMENT_CONTEXT,
    ELEMENT_SAME_CONTEXT, /* a repeat of the last that was sent, which may have been cancelled */
    ELEMENT_RESYNCHRONIZATION,
    ELEMENT_TRACE_ON,
    ELEMENT_TRANSACTION,
    /* These and the rest are not cancelled with the P0 elements around them. */
    ELEMENT_TRACE_INFO,
    ELEMENT_TIMESTAMP,
    ELEMENT_TIMESTAMP_MARKER,
    ELEMENT_CYCLE_COUNT,
    ELEMENT_EVENT,
    ELEMENT_INSTRUMENTATION,
    ELEMENT_DISCARD, /* with nothing to discard; otherwise it is a break */
    ELEMENT_BREAK,
};

struct element {
    uint64_t offset;
    uint32_t bytes;  /* of trace: its own packet, and those after it that made no element */
    uint16_t weight; /* how many P0 elements it is */
    uint8_t kind;
    bool t32; /* of an exception's return address */
    union {
        struct {
            uint32_t final, first; /* after and before any Mispredict; oldest in bit 0 */
        } atoms;
        cw_exception exception;
        struct {
            uint64_t location;
            uint32_t mispredicts; /* how many have discarded it */
        } address;
        uint32_t instructions; /* of a Q element; 0 if not known */
        cw_context context;
        cw_trace_on_reason trace_on;
        cw_transaction_step transaction;
        uint32_t info;
        cw_timestamp timestamp;
        cw_cycles cycles;
        uint8_t events;
        cw_instrumentation instrumentation;
        cw_gap gap;
        uint64_t words[3];
    };
};

static inline void element_init(struct element *element, uint64_t offset, enum element_kind kind,
                                uint32_t weight)
{
    *element = (struct element){.offset = offset, .weight = weight, .kind = kind, .words = {0}};
}

#endif
