/* The `firmware` command: a Cortex-M's run, with its handlers and tasks, as a snapshot. */
#ifndef GENERATOR_CORTEX_M_FIRMWARE_H
#define GENERATOR_CORTEX_M_FIRMWARE_H

#include "../options.h"

void write_firmware(const struct options *given);

#endif
