/* The packets that ETMv3 and PTM have in common (IHI 0014Q chapter 7, IHI 0035B chapter 4). */
#ifndef GENERATOR_ETM3_PTM_H
#define GENERATOR_ETM3_PTM_H

#include "source.h"

enum {
    ALIGNMENT_ZEROS = 5,
    HEADER_I_SYNC = 0x08,
    HEADER_TIMESTAMP = 0x42,
    HEADER_IGNORE = 0x66,
    HEADER_CONTEXT_ID = 0x6e,
};

/* What the decoder will expand the next branch address against. */
struct branch_history {
    struct location last;
    bool alternative; /* the last address byte gives up a bit to say that an exception follows */
};

/* Refuses what neither protocol has. */
void check_etm3_ptm(const struct options *options, const struct run *run);

/* The ETMCR bits that mean the same in both. */
uint32_t main_control(const struct source *source);

/* Whether a taken branch is traced with its target. */
static inline bool branch_needs_address(const struct source *source, const struct step *step)
{
    return step->last->flow == FLOW_INDIRECT || may_vary(&source->variation, VARY_BROADCAST);
}

/* Writes the address bytes for a branch, from code of instruction set `from`. */
void put_branch_address(struct source *source, struct branch_history *history, enum isa from,
                        struct location target);

/* Writes a branch to the exception's vector. */
void put_exception_branch(struct source *source, struct branch_history *history,
                          enum exception exception);

/* The address and the information byte of an I-sync packet. */
void put_sync_address(struct source *source, struct branch_history *history, struct location at);
void put_sync_information(struct source *source, bool periodic);

#endif
