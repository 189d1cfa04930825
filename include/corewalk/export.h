/* An exporter: writes profiles in other tools' formats, through a callback.
 *
 *     cw_exporter *exporter = cw_exporter_new(write, file);
 *     cw_profile_new(cw_exporter_detail(exporter, CW_EXPORT_LCOV), &profile);
 *     ... add events to the profile, and end the capture ...
 *     cw_export_profile(exporter, profile, CW_EXPORT_LCOV);
 *
 * One thread at a time may use an exporter. docs/analysis.md says how each tool takes its file. */
#ifndef COREWALK_EXPORT_H
#define COREWALK_EXPORT_H

#include <corewalk/profile.h>
#include <corewalk/selection.h>

#define CW_EXPORT_FORMATS(X)                                                       \
    X(CW_EXPORT_AUTOFDO, "autofdo")     /* for create_llvm_prof and create_gcov */ \
    X(CW_EXPORT_LLVM, "llvm")           /* for llvm-profgen */                     \
    X(CW_EXPORT_BOLT, "bolt")           /* for perf2bolt */                        \
    X(CW_EXPORT_FOLDED, "folded")       /* for flame graphs */                     \
    X(CW_EXPORT_CALLGRIND, "callgrind") /* for KCachegrind */                      \
    X(CW_EXPORT_LCOV, "lcov")           /* for genhtml */                          \
    X(CW_EXPORT_PERFETTO, "perfetto")   /* a timeline for Perfetto's UI */         \
    X(CW_EXPORT_LLVM_CS, "llvm-cs")     /* for llvm-profgen, context-sensitive */  \
    X(CW_EXPORT_CHROME, "chrome")       /* the longest calls, in the JSON trace event format */
typedef enum cw_export_format {
    CW_EXPORT_FORMATS(CW_ENUMERATOR) CW_EXPORT_FORMAT_COUNT
} cw_export_format;

CW_API const char *cw_export_format_name(cw_export_format format);

typedef struct cw_exporter cw_exporter;

/* Takes the next piece of the output. Any status but CW_OK fails the export with that status, and
 * no more is written. */
typedef cw_status cw_write_callback(void *self, const void *bytes, size_t size);

/* NULL if out of memory. */
CW_API cw_exporter *cw_exporter_new(cw_write_callback *write, void *self);
CW_API void cw_exporter_free(cw_exporter *exporter);

/* Sets an option, in the words of the command's:
 *
 *     "module"     only this binary, by its name, path or build ID; for optimisers and lcov
 *     "all-edges"  yes or no: give optimisers indirect targets and untaken branches too
 *     "full-names" yes or no: give Perfetto the types in C++ names too
 *     "input"      what was traced, for the formats that record it */
CW_API cw_status cw_exporter_set(cw_exporter *exporter, const char *option, const char *value);

/* The detail that a profile needs for a format, with the options set so far. */
CW_API cw_profile_detail cw_exporter_detail(const cw_exporter *exporter, cw_export_format format);

/* Finds the module that the option "module" names among those that ran; NULL if it is not set. */
CW_API cw_status cw_exporter_module(cw_exporter *exporter, cw_profile *profile,
                                    const cw_module **module);

/* Writes a profile. This asks it for results, so arrays that it gave earlier may no longer hold.
 * For optimisers and lcov, a profile with nothing in it fails with CW_ERROR_FORMAT. */
CW_API cw_status cw_export_profile(cw_exporter *exporter, cw_profile *profile,
                                   cw_export_format format);

/* Perfetto's format is written as the trace is decoded. Call cw_profile_keep_steps first, this
 * after each cw_profile_add, and cw_export_profile at the end. */
CW_API cw_status cw_export_steps(cw_exporter *exporter, cw_profile *profile);

/* Writes the sum of files in AutoFDO's text format; "-" is standard input. Binaries are matched by
 * build ID, or without one by path. */
CW_API cw_status cw_export_merged(cw_exporter *exporter, const char *const *paths, size_t count);

/* simpleperf's branch lists are made from packets, not from a profile. The first of these adds a
 * recording or another branch list, and the second writes the sum and empties it. The selection may
 * be NULL, or choose among a recording's threads and CPUs. */
CW_API cw_status cw_exporter_add_branches(cw_exporter *exporter, const cw_capture *capture,
                                          const cw_selection *selection);
CW_API cw_status cw_export_branch_list(cw_exporter *exporter);

/* These tell of the last call that returned a status, and last until the next. The error is a
 * sentence that names the cause of a failure. The notes are sentences for the user, such as what
 * was left out; past the last is NULL. */
CW_API const char *cw_exporter_error(const cw_exporter *exporter);
CW_API const char *cw_exporter_note(const cw_exporter *exporter, size_t index);

#endif
