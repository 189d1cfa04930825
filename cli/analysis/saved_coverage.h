/* Makes a profile from files of saved coverage in place of trace. A failure ends the program. */
#ifndef CLI_SAVED_COVERAGE_H
#define CLI_SAVED_COVERAGE_H

#include <corewalk/saved_coverage.h>

#include "analysis/load_profile.h"

/* Whether the inputs are such files. Some of each kind is wrong usage. */
bool has_saved_coverage(const struct options *options);

void load_saved_coverage(struct loaded_profile *loaded, const struct options *options,
                         struct output *output, cw_exporter *exporter);

#endif
