/* What a source's packets rule out or prove, whatever the image. */
#ifndef CAPTURE_INFER_EVIDENCE_H
#define CAPTURE_INFER_EVIDENCE_H

#include "capture/infer/trial.h"

struct evidence {
    bool has_a32; /* an address that is not in T32 */
    bool has_exception;
    bool has_handler; /* the start or the end of one was traced */
    /* ETMv3 */
    uint64_t cycle_counts; /* which only cycle-accurate trace has */
    uint64_t branches;
    uint64_t idle_branches;   /* with no instruction since the last, to be the branch */
    uint64_t uncounted_syncs; /* not periodic, and with no cycle count */
    /* P-headers that are full of instructions, in cycle-accurate mode and out of it, and that
     * another follows. */
    uint64_t runs_of_7, runs_of_15;
};

/* For an ETMv3, ETMv4 or ETE. */
struct evidence evidence_gather(struct bench *bench, const cw_source *source,
                                struct excerpt excerpt);

/* Whether an ETMv3 that was read as cycle-accurate broke the rules of that mode. */
bool evidence_denies_cycles(const struct evidence *evidence);

/* Whether its P-headers are packed as that mode packs them. */
bool evidence_suggests_cycles(const struct evidence *evidence);

#endif
