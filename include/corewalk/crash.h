/* A crash: where each processor faulted or else stopped, its call stack there, and what led there.
 *
 *     cw_crash_new(capture, &crash);
 *     cw_decoder_new(capture, &(cw_decoder_options){.mode = CW_DECODE_MARKED_EVENTS}, &decoder);
 *     while (cw_decoder_read(decoder, events, 256, &count) == CW_OK && count)
 *         cw_crash_add(crash, events, count);
 *     cw_crash_sites(crash, &sites, &count);
 *     cw_crash_frames(crash, 0, &frames, &count);
 *
 * Results do not depend on how events are batched. An array of results lasts until the function
 * that gave it is called again, or the crash is freed. The capture must outlive the crash. */
#ifndef COREWALK_CRASH_H
#define COREWALK_CRASH_H

#include <corewalk/frame.h>

typedef struct cw_crash cw_crash;

CW_API cw_status cw_crash_new(const cw_capture *capture, cw_crash **crash);
CW_API void cw_crash_free(cw_crash *crash);

/* Only selected events count as faults, as ends, or as what led there. */
CW_API cw_status cw_crash_add(cw_crash *crash, const cw_event *events, size_t count);

/* What became of a fault. */
#define CW_FAULT_OUTCOMES(X)                                                            \
    X(CW_FAULT_NONE, "none")         /* there was none: this is the end of the trace */ \
    X(CW_FAULT_FATAL, "fatal")       /* the code that faulted never went on */          \
    X(CW_FAULT_UNKNOWN, "unknown")   /* its thread lost trace after it */               \
    X(CW_FAULT_RETURNED, "returned") /* M profile: the handler returned to that code */
typedef enum cw_fault_outcome {
    CW_FAULT_OUTCOMES(CW_ENUMERATOR)
} cw_fault_outcome;

CW_API const char *cw_fault_outcome_name(cw_fault_outcome outcome);

/* A source's last fault, or else the end of its trace. On A and R profile cores, a fault after
 * which the code went on, such as a page fault, is passed over. */
typedef struct cw_crash_site {
    uint16_t source; /* for cw_capture_source */
    uint32_t view;
    cw_fault_outcome outcome;
    const char *fault;           /* "HardFault", "Data fault"; NULL if there was none */
    uint64_t address;            /* of the instruction that faulted, or where the trace ends */
    cw_isa isa;                  /* at that address */
    uint64_t offset;             /* in the file */
    uint64_t time;               /* the last timestamp before it, or CW_NO_TIME */
    cw_stack_base base;          /* why its stack goes no further out */
    uint64_t instructions_after; /* that the source ran after a fault */
    const char *last_function;   /* where the source's trace ends; may be NULL */
    uint64_t handled_faults;     /* how many of the source's were passed over */
} cw_crash_site;

/* One for each source that ran anything: those with a fault first, and otherwise in order. */
CW_API cw_status cw_crash_sites_sized(cw_crash *crash, const cw_crash_site **sites, size_t *count,
                                      size_t site_size);
static inline cw_status cw_crash_sites(cw_crash *crash, const cw_crash_site **sites, size_t *count)
{
    return cw_crash_sites_sized(crash, sites, count, sizeof **sites);
}

/* The stack at the site with this index, innermost first. Events must not have been added since
 * cw_crash_sites was called. */
CW_API cw_status cw_crash_frames_sized(cw_crash *crash, size_t site, const cw_frame **frames,
                                       size_t *count, size_t frame_size);
static inline cw_status cw_crash_frames(cw_crash *crash, size_t site, const cw_frame **frames,
                                        size_t *count)
{
    return cw_crash_frames_sized(crash, site, frames, count, sizeof **frames);
}

/* The last source lines that ran up to a site, oldest first, with the exceptions and gaps among
 * them. Each is given once, where it last ran, so a loop takes no more room than its body. Code
 * with no line table is given by function. There are at most `limit`, and fewer if the last 128
 * different ranges had no more. Their counts are over the last `instructions` instructions. */
CW_API cw_status cw_crash_history_sized(cw_crash *crash, size_t site, size_t limit,
                                        const cw_frame **lines, size_t *count,
                                        uint64_t *instructions, size_t frame_size);
static inline cw_status cw_crash_history(cw_crash *crash, size_t site, size_t limit,
                                         const cw_frame **lines, size_t *count,
                                         uint64_t *instructions)
{
    return cw_crash_history_sized(crash, site, limit, lines, count, instructions, sizeof **lines);
}

#endif
