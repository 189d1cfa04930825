/* What a trace says for and against its images.
 *
 * The addresses that a trace gives are true whatever the image is. In the build that ran, each is
 * a place where a block can start, and the walk often predicts it. In another build they fall
 * within blocks, and the walk from them fails. */
#ifndef CAPTURE_VERIFY_EVIDENCE_H
#define CAPTURE_VERIFY_EVIDENCE_H

#include <corewalk/symbols.h>

#include "base/map.h"
#include "capture/capture.h"

/* An address that the trace gave, or that the walk expects it to give. */
struct site {
    const cw_module *module;
    const uint8_t *code; /* the same in every address space */
    uint64_t address;    /* within the module */
    uint32_t visits;     /* how often the trace gave it */
    uint32_t arbitrary;  /* visits, as after an exception, that need not start a block */
    uint32_t confirmed;  /* visits that the walk bore out */
    uint32_t faults;     /* visits that it contradicted, on the way there or onwards */
    uint32_t own_faults; /* those before it had made a call or returned */
    uint32_t reach;      /* how many bytes on from here it came before that, with no fault */
    /* Damage misleads once; another build does so in one period after another. A period of a
     * source ends at a sync or a confirmed visit. */
    uint32_t periods, first_period, last_period;
    uint32_t open_calls, open_exceptions; /* those that are yet to return here */
    bool starts_block;                    /* according to the image */
};

struct evidence {
    const cw_capture *capture;
    ARRAY(struct site) sites;
    struct map index;   /* from a site's code to one more than its place in `sites` */
    struct walk *walks; /* by source */
    uint32_t periods;
    uint64_t confirmations; /* of all sites */
    uint32_t bad_packets;   /* a measure of damage */
    bool failed;            /* for want of memory */
};

/* False if out of memory. */
bool evidence_open(struct evidence *evidence, const cw_capture *capture);
void evidence_close(struct evidence *evidence);

/* The trace that follows does not continue what came before. */
void evidence_restart(struct evidence *evidence);

/* Each short piece of trace is decoded twice. First comes each event of a pipeline with no code,
 * then how many syncs each source has had, and then each event of one with all the code. */
void evidence_add_address(struct evidence *evidence, const cw_event *event);
void evidence_count_syncs(struct evidence *evidence, size_t source, uint64_t syncs);
void evidence_add_walk(struct evidence *evidence, const cw_event *event);

/* Whether a source's gaps of some kind may be the image's fault. */
static inline bool gap_may_blame_image(const cw_source *source, cw_gap_reason reason)
{
    /* Other protocols leave out the targets that their return stacks hold. */
    return reason == CW_GAP_IMAGE_MISMATCH ||
           (reason == CW_GAP_NO_ADDRESS && source->protocol == CW_PROTOCOL_ETM3);
}

#endif
