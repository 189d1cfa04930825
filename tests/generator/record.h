/* The `record` command: runs a program under QEMU with the plugin. */
#ifndef GENERATOR_RECORD_H
#define GENERATOR_RECORD_H

#include "options.h"

/* Becomes QEMU, and so ends with the program's exit status. */
void record_run(const struct options *options);

/* The `record-firmware` command: runs a Cortex-M3 from reset to a semihosting exit. */
void record_firmware(const struct options *options);

#endif
