/* A profile: exact counts, added up from the events of any number of captures.
 *
 *     cw_profile_new(CW_PROFILE_FLAT, &profile);
 *     cw_decoder_new(capture, &(cw_decoder_options){.mode = cw_profile_mode(profile)}, &decoder);
 *     while (cw_decoder_read(decoder, events, 256, &count) == CW_OK && count)
 *         cw_profile_add(profile, capture, events, count);
 *     cw_profile_end_capture(profile, &needs_capture);
 *     cw_profile_functions(profile, &rows, &count);
 *
 * Results do not depend on how events are batched, nor on the order of count events. An array of
 * results lasts until the function that gave it is called again, or the profile ends. One thread
 * at a time may use a profile. */
#ifndef COREWALK_PROFILE_H
#define COREWALK_PROFILE_H

#include <corewalk/decoder.h>
#include <corewalk/symbols.h>

typedef struct cw_profile cw_profile;

/* What to gather. The first two need only counts, which decode several times faster. */
typedef enum cw_profile_detail {
    CW_PROFILE_FLAT,        /* self instructions and calls, by function and line; ranges */
    CW_PROFILE_BRANCHES,    /* the same, and where indirect branches went */
    CW_PROFILE_TOTALS,      /* self and total instructions and cycles, and calls, by function */
    CW_PROFILE_LINE_TOTALS, /* the same by line too, and call sites */
    CW_PROFILE_TREES,       /* CW_PROFILE_TOTALS and a call tree for each thread */
    CW_PROFILE_NAMED_TREES, /* the same, but threads of one name, or of none, share a tree */
    CW_PROFILE_ACTIVITY,    /* the same, and when each source ran; see activity.h */
    CW_PROFILE_TIMELINE,    /* CW_PROFILE_TOTALS and the longest calls in time */
    CW_PROFILE_CONTEXTS, /* CW_PROFILE_TOTALS and ranges by their callers, for CW_EXPORT_LLVM_CS */
} cw_profile_detail;

CW_API cw_status cw_profile_new(cw_profile_detail detail, cw_profile **profile);
CW_API void cw_profile_free(cw_profile *profile);

/* The mode in which to decode for this profile. */
CW_API cw_decode_mode cw_profile_mode(const cw_profile *profile);

CW_API cw_status cw_profile_add(cw_profile *profile, const cw_capture *capture,
                                const cw_event *events, size_t count);

/* Call this after a capture's last events, before another capture's and before asking for results.
 * If it sets `needs_capture`, that capture was the first to show some module and must outlive the
 * profile. Modules are the same if their build IDs are, or without those their paths. */
CW_API cw_status cw_profile_end_capture(cw_profile *profile, bool *needs_capture);

typedef struct cw_cost {
    uint64_t instructions, cycles;
} cw_cost;

CW_API cw_cost cw_profile_total(const cw_profile *profile);
CW_API uint64_t cw_profile_samples(const cw_profile *profile);

/* What costs are charged to: a function, "[libc.so.6]" for a module's code that has no symbol, or
 * an exception such as "[IRQ]". Call trees name such code by its entry: "libc.so.6+0x2a40". */
typedef struct cw_routine {
    const char *name;
    const cw_module *module;     /* may be NULL */
    const cw_function *function; /* may be NULL */
    uint32_t number;             /* small, and its own within the profile */
} cw_routine;

typedef struct cw_profile_row {
    cw_routine routine;
    const char *file; /* NULL in a function's row, and for code with no line */
    uint32_t line;
    /* How often a function was entered at its start; how many calls a line made. */
    uint64_t calls;
    /* `total` adds all that ran beneath, once however deep the recursion; the totals of a
     * function's lines add up to its own. Totals, cycles and a line's calls are 0 unless the
     * profile's detail gives them. */
    cw_cost self, total;
    uint64_t samples; /* of the program counter, by a DWT */
} cw_profile_row;

/* Both give the most self instructions first, and then the most samples. Lines need one of the
 * first two details, or CW_PROFILE_LINE_TOTALS. */
CW_API cw_status cw_profile_functions_sized(cw_profile *profile, const cw_profile_row **rows,
                                            size_t *count, size_t row_size);
static inline cw_status cw_profile_functions(cw_profile *profile, const cw_profile_row **rows,
                                             size_t *count)
{
    return cw_profile_functions_sized(profile, rows, count, sizeof **rows);
}

CW_API cw_status cw_profile_lines_sized(cw_profile *profile, const cw_profile_row **rows,
                                        size_t *count, size_t row_size);
static inline cw_status cw_profile_lines(cw_profile *profile, const cw_profile_row **rows,
                                         size_t *count)
{
    return cw_profile_lines_sized(profile, rows, count, sizeof **rows);
}

typedef struct cw_module_count {
    const cw_module *module;
    uint64_t instructions;
} cw_module_count;

/* The modules that ran, the busiest first. */
CW_API cw_status cw_profile_modules_sized(cw_profile *profile, const cw_module_count **modules,
                                          size_t *count, size_t row_size);
static inline cw_status cw_profile_modules(cw_profile *profile, const cw_module_count **modules,
                                           size_t *count)
{
    return cw_profile_modules_sized(profile, modules, count, sizeof **modules);
}

/* A finding "no-symbols" for each module in which 5% or more ran outside every function. */
CW_API cw_status cw_profile_findings_sized(cw_profile *profile, const cw_finding **findings,
                                           size_t *count, size_t finding_size);
static inline cw_status cw_profile_findings(cw_profile *profile, const cw_finding **findings,
                                            size_t *count)
{
    return cw_profile_findings_sized(profile, findings, count, sizeof **findings);
}

/* A range, in its module's addresses. */
typedef struct cw_range_count {
    uint64_t first, last, end; /* of its first and last instructions, and after the last */
    uint64_t count;
    uint64_t not_taken; /* how often the last was a conditional branch that was not taken */
} cw_range_count;

/* A taken branch, in its module's addresses. An end that lies in another module, or is not known,
 * is CW_NO_ADDRESS. */
typedef struct cw_branch_count {
    uint64_t from, to;
    uint64_t count;
} cw_branch_count;

/* Both are sorted by address. `module` is one that cw_profile_modules gave. These, and coverage,
 * need CW_PROFILE_FLAT or CW_PROFILE_BRANCHES. */
CW_API cw_status cw_profile_ranges_sized(cw_profile *profile, const cw_module *module,
                                         const cw_range_count **ranges, size_t *count,
                                         size_t row_size);
static inline cw_status cw_profile_ranges(cw_profile *profile, const cw_module *module,
                                          const cw_range_count **ranges, size_t *count)
{
    return cw_profile_ranges_sized(profile, module, ranges, count, sizeof **ranges);
}

CW_API cw_status cw_profile_branches_sized(cw_profile *profile, const cw_module *module,
                                           const cw_branch_count **branches, size_t *count,
                                           size_t row_size);
static inline cw_status cw_profile_branches(cw_profile *profile, const cw_module *module,
                                            const cw_branch_count **branches, size_t *count)
{
    return cw_profile_branches_sized(profile, module, branches, count, sizeof **branches);
}

#endif
