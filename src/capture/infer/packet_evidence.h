/* Facts about a source that its packets show without any image, such as that it ran A32 code. */
#ifndef CAPTURE_INFER_PACKET_EVIDENCE_H
#define CAPTURE_INFER_PACKET_EVIDENCE_H

#include "capture/infer/trial_decode.h"

struct packet_evidence {
    bool has_a32; /* an address that is not in T32 */
    bool has_exception;
    bool has_handler; /* the start or the end of one was traced */
    /* ETMv3 */
    uint64_t cycle_counts; /* which only cycle-accurate trace has */
    uint64_t branches;
    uint64_t idle_branches;   /* branch packets with no instruction since the last one */
    uint64_t uncounted_syncs; /* not periodic, and with no cycle count */
    /* Full P-headers that another P-header follows. A full one holds 7 instructions in cycle-
     * accurate mode and 15 otherwise. */
    uint64_t runs_of_7, runs_of_15;
};

/* For an ETMv3, ETMv4 or ETE. */
struct packet_evidence packet_evidence_gather(struct trial_decoder *decoder,
                                              const cw_source *source, struct excerpt excerpt);

/* Whether an ETMv3 that was read as cycle-accurate broke the rules of that mode. */
bool packet_evidence_denies_cycles(const struct packet_evidence *evidence);

/* Whether its P-headers are packed as cycle-accurate mode packs them. */
bool packet_evidence_suggests_cycles(const struct packet_evidence *evidence);

#endif
