/* Writes ETMv4 and ETE packets, each in the shortest form that says it unless --vary draws another
 * (DDI 0608, D5 and D6.11). */
#ifndef GENERATOR_ETM4_PACKETS_H
#define GENERATOR_ETM4_PACKETS_H

#include "source.h"

enum {
    ETM4_CYCLE_THRESHOLD = 16,
    ETM4_P0_KEYS = 32, /* with data trace */
    ETM4_TYPE_IRQ = 0x0e,
};

struct etm4 {
    struct source source;
    uint32_t atoms; /* not yet in a packet: the oldest in bit 0, set for E */
    unsigned atom_count;
    struct location history[3];
    unsigned exception_level;
    unsigned uncommitted;
    uint64_t p0_count, marked_p0_count; /* now, and at the last data sync marker */
    unsigned marker_number;

    /* What --vary needs. */
    unsigned held_n;             /* N atoms that a Source Address or an Exception may yet cover */
    unsigned untraced;           /* instructions since the last branch, or since trace came on */
    struct location late_target; /* owed before the next P0 element; address 0 if none */
    uint32_t sent_context_id;    /* the last since Trace Info, which makes it 0 */
};

bool etm4_is_m_profile(const struct options *options);

/* Writes the waiting atoms, and then this header. */
void etm4_put_header(struct etm4 *etm, unsigned header);

void etm4_put_atom(struct etm4 *etm, bool executed);
void etm4_flush_atoms(struct etm4 *etm);
void etm4_put_sync(struct etm4 *etm);
void etm4_put_address(struct etm4 *etm, struct location target);
void etm4_put_late_target(struct etm4 *etm);
void etm4_put_held_n(struct etm4 *etm);
void etm4_put_source_address(struct etm4 *etm, struct location branch);

/* Returns whether the packet holds `next`, which may be NULL or need too many bits. */
bool etm4_put_q(struct etm4 *etm, unsigned instructions, const struct location *next);

/* Packets that say nothing new, if --vary draws any. */
void etm4_put_padding(struct etm4 *etm);

void etm4_put_address_with_context(struct etm4 *etm, struct location target);
void etm4_put_context(struct etm4 *etm);
void etm4_put_exception(struct etm4 *etm, unsigned type, struct location return_to);
void etm4_put_timestamp(struct etm4 *etm);
void etm4_put_commit(struct etm4 *etm, unsigned count);

/* Commits `commits` elements first; under --commits-in-cycles that must be at least one. */
void etm4_put_cycle_count(struct etm4 *etm, unsigned commits);

/* Cancels the newest `count` elements, and then flips the newest atom left if `mispredict`. */
void etm4_put_cancel(struct etm4 *etm, unsigned count, bool mispredict);

#endif
