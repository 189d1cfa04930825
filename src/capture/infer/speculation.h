/* How deep an ETMv4 or ETE unit speculates (TRCIDR8), judged from its packets alone. */
#ifndef CAPTURE_INFER_SPECULATION_H
#define CAPTURE_INFER_SPECULATION_H

#include "capture/infer/trial_decode.h"

enum {
    DEEPEST_SPECULATION = 255,
    COMMOPT = 1 << 29, /* in TRCIDR0: cycle counts carry no commits */
};

struct speculation {
    uint32_t depth;
    uint32_t alternative; /* another depth that fits but ends the trace elsewhere; or `depth` */
    uint64_t faults;      /* packets that are bad, or that contradict this depth */
    bool has_cycle_counts;
};

/* Finds the depth that fits best, given the source's other settings. The source's own depth is
 * kept if `keep` is set and it fits. `is_whole` says that there is no trace beyond the excerpt. */
struct speculation speculation_find(struct trial_decoder *decoder, const cw_source *source,
                                    struct excerpt excerpt, bool keep, bool is_whole);

#endif
