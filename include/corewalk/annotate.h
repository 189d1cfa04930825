/* An annotator: a profile's counts for each instruction of a function, run or not.
 *
 *     cw_annotator_new(profile, &annotator);
 *     cw_annotate(annotator, row->routine.module, row->routine.function, &annotation);
 *
 * The profile's detail must be CW_PROFILE_FLAT, CW_PROFILE_BRANCHES for the targets of indirect
 * branches, or CW_PROFILE_LINE_TOTALS for cycles. It must outlive the annotator, and be given no
 * more events meanwhile. */
#ifndef COREWALK_ANNOTATE_H
#define COREWALK_ANNOTATE_H

#include <corewalk/coverage.h>

typedef struct cw_annotator cw_annotator;

CW_API cw_status cw_annotator_new(cw_profile *profile, cw_annotator **annotator);
CW_API void cw_annotator_free(cw_annotator *annotator);

typedef struct cw_counted_instruction {
    uint64_t address; /* within the module */
    const char *file; /* NULL if it has no line */
    uint32_t line;
    uint8_t size;
    uint8_t isa;         /* cw_isa */
    uint8_t waypoint;    /* cw_waypoint; CW_WAYPOINT_NONE unless it is a branch */
    bool is_conditional; /* a conditional branch, or any other predicated instruction */
    uint64_t count;      /* how often it was reached */
    /* If it is conditional, how often it was taken or passed, and how often not. The trace did not
     * tell the rest of `count`. */
    uint64_t passed, failed;
    uint64_t cycles, samples;
    /* With CW_PROFILE_BRANCHES, where an indirect branch or call went: a part of the annotation's
     * `targets`. If its jump table was found, the entries that were never taken are there too. If
     * not, it is unknown where else it could have gone. */
    uint32_t first_target, target_count;
    bool has_table;
} cw_counted_instruction;

/* `unknown` is how many of the rest were reached, but with outcomes that the trace did not tell. */
typedef struct cw_coverage_count {
    uint64_t covered, unknown, all;
} cw_coverage_count;

typedef struct cw_annotation {
    const cw_counted_instruction *instructions; /* by address, with no data or padding */
    size_t count;
    const cw_branch_count *targets; /* `to` is CW_NO_ADDRESS for all outside the module */
    size_t target_count;
    cw_coverage_count executed;   /* instructions; a predicated one must have passed */
    cw_coverage_count branches;   /* two ways for each conditional branch */
    cw_coverage_count conditions; /* two ways for each other predicated instruction */
    /* The different targets of jump tables. Any other indirect jump counts as one unknown. */
    cw_coverage_count jumps;
    cw_core_profile core; /* what the module was built for, if it says */
} cw_annotation;

/* `module` is one that cw_profile_modules gave. With no `function` the result is its code that ran
 * outside every function. The arrays last until the next call. */
CW_API cw_status cw_annotate_sized(cw_annotator *annotator, const cw_module *module,
                                   const cw_function *function, cw_annotation *annotation,
                                   size_t annotation_size, size_t instruction_size,
                                   size_t target_size);
static inline cw_status cw_annotate(cw_annotator *annotator, const cw_module *module,
                                    const cw_function *function, cw_annotation *annotation)
{
    return cw_annotate_sized(annotator, module, function, annotation, sizeof *annotation,
                             sizeof(cw_counted_instruction), sizeof(cw_branch_count));
}

#endif
