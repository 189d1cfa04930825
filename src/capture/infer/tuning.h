/* Finds a source's settings by changing one at a time and keeping what makes the trial better. */
#ifndef CAPTURE_INFER_TUNING_H
#define CAPTURE_INFER_TUNING_H

#include "capture/infer/trial.h"
#include "capture/options.h"

enum {
    ETM4_RETURN_STACK = 1 << 12, /* in TRCCONFIGR */
    PTM_RETURN_STACK = 1 << 29,  /* in ETMCR */
};

/* A description of a source, and how it fared. */
struct reading {
    cw_source source;
    struct verdict verdict;
};

struct tuning {
    struct bench *bench;
    const struct options *options; /* what they give is never changed */
    struct excerpt excerpt;
    bool core_is_known;
    bool has_itm;          /* among the dump's other sources */
    uint64_t effort_limit; /* no trial starts once the bench has spent this */
    uint64_t loyalty; /* added to the cost of any reading that has no fewer faults than the best */
    struct reading best;
    bool has_moved; /* from where it started */
    /* Readings that fit as well as the best, and give another result. */
    cw_source rivals[4];
    size_t rival_count;
};

/* Marks `best.source` on the excerpt. */
void tuning_start(struct tuning *tuning);

/* Makes a candidate the best if it is better, and says whether it was. */
bool tuning_try(struct tuning *tuning, const cw_source *candidate);

/* Improves the best until no one change does. Those of the walk are tried only if there is code. */
void tuning_climb(struct tuning *tuning);

/* One step of that: the depth of speculation, and whether cycle counts commit. Returns whether the
 * best changed. Unless the excerpt is the whole trace, it allows for deeper than it shows. */
bool tuning_turn_speculation(struct tuning *tuning, bool is_whole);

/* The search takes a core for an A profile until it is shown to be an M. Only A64 proves that. */
void tuning_settle_core(struct tuning *tuning);

#endif
