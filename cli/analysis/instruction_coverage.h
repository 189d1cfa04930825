/* What coverage --asm shows: every function of the modules that ran, by instruction. */
#ifndef CLI_INSTRUCTION_COVERAGE_H
#define CLI_INSTRUCTION_COVERAGE_H

#include "analysis/load_profile.h"

/* Of one module, or if that is NULL of all. */
void write_instruction_coverage(const struct loaded_profile *loaded, const cw_module *chosen,
                                struct output *output);

#endif
