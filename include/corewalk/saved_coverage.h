/* Saved coverage: a profile's counts as a small text file, with nothing lost that coverage.h or
 * annotate.h needs. cw_export_merged adds such files up. docs/coverage.md has the format. */
#ifndef COREWALK_SAVED_COVERAGE_H
#define COREWALK_SAVED_COVERAGE_H

#include <corewalk/export.h>

/* Writes a profile whose detail is CW_PROFILE_BRANCHES. */
CW_API cw_status cw_export_coverage(cw_exporter *exporter, cw_profile *profile);

/* Whether a regular file begins as saved coverage does. */
CW_API bool cw_is_saved_coverage(const char *path);

/* Adds such a file to a profile with that detail. Each module is the image of `capture` that is the
 * same build, or else the file at the saved path, which is added to `capture`. That needs no trace,
 * must not be in use by a decoder, and must outlive the profile. */
CW_API cw_status cw_exporter_load_coverage(cw_exporter *exporter, const char *path,
                                           cw_capture *capture, cw_profile *profile);

#endif
