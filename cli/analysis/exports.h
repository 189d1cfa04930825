/* Profiles in other tools' formats. docs/analysis.md says how each tool takes them. */
#ifndef CLI_EXPORTS_H
#define CLI_EXPORTS_H

#include "analysis/load_profile.h"

/* For optimisers. */
void export_autofdo(const struct loaded_profile *loaded, struct output *output);
void export_llvm(const struct loaded_profile *loaded, struct output *output);
void export_bolt(const struct loaded_profile *loaded, struct output *output);

/* For viewers. */
void export_lcov(const cw_covered_file *files, size_t count, struct output *output);
void export_folded(const struct loaded_profile *loaded, struct output *output);
void export_callgrind(const struct loaded_profile *loaded, struct output *output);
void export_perfetto(const struct loaded_profile *loaded, struct output *output);

#endif
