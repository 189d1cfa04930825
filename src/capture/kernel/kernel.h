/* Makes a Linux kernel's files into the code that ran, whatever kind of input has the trace. */
#ifndef CAPTURE_KERNEL_KERNEL_H
#define CAPTURE_KERNEL_KERNEL_H

#include "capture/builder.h"

/* The kernel proper or one of its modules, where it ran. */
struct kernel_part {
    const cw_module *module;
    uint64_t base;
};

typedef ARRAY(struct kernel_part) kernel_parts;

/* Before an input that does not say where the kernel was: gives the images of a kernel and its
 * modules the addresses that a kallsyms tells, and lets a core file supply their code. */
cw_status kernel_place_images(cw_capture *capture);

/* After any input: places the symbol files, links the modules, and patches the code as the kernel
 * had patched itself. */
cw_status kernel_finish(cw_capture *capture);

#endif
