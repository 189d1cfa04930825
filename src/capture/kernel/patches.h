/* Learns from the trace how a kernel had patched itself, and makes its files' code the same. */
#ifndef CAPTURE_KERNEL_PATCHES_H
#define CAPTURE_KERNEL_PATCHES_H

#include "capture/kernel/kernel.h"

/* For the parts whose code comes from a vmlinux or a .ko file. Where the trace does not tell which
 * form of a site ran, the site is marked so that the walker makes a gap. */
cw_status patches_apply(cw_capture *capture, const struct kernel_part *parts, size_t count);

#endif
