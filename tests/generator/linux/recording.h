/* What a Linux system's trace is written as. */
#ifndef GENERATOR_LINUX_RECORDING_H
#define GENERATOR_LINUX_RECORDING_H

#include "../options.h"

/* The directory that `perf record -e cs_etm// -a --kcore` makes. */
void write_linux_recording(const struct options *given);

/* What reading /dev/crash_tmc_etr0 gives after a panic. */
void write_linux_crash(const struct options *options);

#endif
