/* Coverage: which lines, functions and branches of a module ran, from a profile and DWARF. */
#ifndef COREWALK_COVERAGE_H
#define COREWALK_COVERAGE_H

#include <corewalk/profile.h>

typedef struct cw_covered_line {
    uint32_t line;
    /* It was reached, but all of its instructions are predicated and the trace does not say whether
     * they passed. Its count is 0. */
    bool unknown;
    uint64_t count; /* of its most executed instruction, summed over the functions that hold it */
} cw_covered_line;

typedef struct cw_covered_function {
    const char *symbol, *name; /* as linked, and as shown */
    uint32_t line;
    uint64_t calls;
    bool ran; /* even if its entry is not in the trace, or only an inlined copy ran */
} cw_covered_function;

/* A conditional branch instruction. */
typedef struct cw_covered_branch {
    uint32_t line;
    uint64_t taken, not_taken;
} cw_covered_branch;

typedef struct cw_ratio {
    uint64_t covered, all;
} cw_ratio;

/* A source file, with all that it gave code to, sorted by line. */
typedef struct cw_covered_file {
    const char *path;
    const cw_covered_line *lines;
    const cw_covered_function *functions;
    const cw_covered_branch *branches;
    size_t line_count, function_count, branch_count;
    cw_ratio line_ratio, function_ratio;
    cw_ratio branch_ratio; /* each branch has two ways */
} cw_covered_file;

/* The source files of all modules that ran, or of `module` unless it is NULL, sorted by path. A
 * module with no line table has none. */
CW_API cw_status cw_profile_coverage_sized(cw_profile *profile, const cw_module *module,
                                           const cw_covered_file **files, size_t *count,
                                           size_t file_size, size_t line_size, size_t function_size,
                                           size_t branch_size);
static inline cw_status cw_profile_coverage(cw_profile *profile, const cw_module *module,
                                            const cw_covered_file **files, size_t *count)
{
    return cw_profile_coverage_sized(profile, module, files, count, sizeof **files,
                                     sizeof(cw_covered_line), sizeof(cw_covered_function),
                                     sizeof(cw_covered_branch));
}

/* How many of a module's functions ran, leaving out stubs. This needs only symbols. */
CW_API cw_status cw_profile_functions_run(cw_profile *profile, const cw_module *module,
                                          cw_ratio *ratio);

#endif
