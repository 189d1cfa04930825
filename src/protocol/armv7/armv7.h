/* What decoding ETMv3 and decoding PTM have in common. */
#ifndef PROTOCOL_ARMV7_ARMV7_H
#define PROTOCOL_ARMV7_ARMV7_H

#include "protocol/armv7/parse.h"
#include "protocol/protocol.h"

extern const struct protocol etm3_protocol, ptm_protocol;

/* ETMv3: instructions from the walker's location that have not been walked. */
struct instruction_run {
    uint64_t offset; /* of its last P-header */
    uint32_t count;
    uint32_t cycles;      /* up to its last instruction */
    uint32_t idle_cycles; /* since then */
    bool fails;           /* its last instruction did */
    bool spread;          /* its last P-header gave each instruction one cycle */
};

/* The whole of PTM's state, and the first member of ETMv3's. */
struct armv7_state {
    struct armv7_config config;
    struct armv7_history history;
    struct instruction_run run;
};

/* How the two differ in reading a stream. */
struct armv7_reader {
    armv7_parser *parse;
    /* Consumes the common packets that come next, on the fast path. */
    void (*take_segments)(struct source *source);
    void (*interpret)(struct source *source, const struct armv7_packet *packet);
};

void armv7_start(struct source *source);
bool armv7_decode(struct source *source, const struct armv7_reader *reader);
void armv7_describe(const struct parsed_packet *parsed, cw_packet *packet);

/* What a branch address tells of, with no return address. */
cw_exception armv7_exception_of(bool m_profile, const struct armv7_packet *packet);

/* Whether an I-sync has been seen since synchronisation was found. */
static inline bool armv7_is_following(const struct source *source)
{
    return source->walker.state.has_context;
}

static inline uint64_t armv7_location(uint32_t address, enum armv7_alignment alignment)
{
    return address | (alignment == ARMV7_THUMB);
}

static inline cw_cycles armv7_cycles_of(const struct armv7_packet *packet)
{
    return (cw_cycles){packet->cycles_unknown ? 0 : packet->cycles, packet->cycles_unknown};
}

/* These act on a packet once the instructions before it have been walked. */

void armv7_lose_sync(struct source *source, const char *detail);
void armv7_synchronise(struct source *source, const struct armv7_packet *packet);
/* `flags` are CW_EXCEPTION_*, in case it tells of one. */
void armv7_branch(struct source *source, const struct armv7_packet *packet, unsigned flags);

/* The event for a packet that only tells of something: a timestamp, trigger, context ID, VMID or
 * exception return. False for others. */
bool armv7_notice_of(const struct source *source, const struct armv7_packet *packet,
                     cw_event *notice);
void armv7_announce(struct source *source, const cw_event *notice);

#endif
