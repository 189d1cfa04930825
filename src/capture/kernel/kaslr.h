/* Finds how far a Linux kernel was moved from where it was linked. */
#ifndef CAPTURE_KERNEL_KASLR_H
#define CAPTURE_KERNEL_KASLR_H

#include "image/image.h"

/* No kernel of a 64-bit system lies below this. */
#define LOWEST_KERNEL_ADDRESS UINT64_C(0xfff0000000000000)

/* perf's name for the kernel, which the name of a symbol may follow. */
#define KERNEL_NAME "[kernel.kallsyms]"

enum {
    KASLR_ALIGNMENT = 64 << 10
};

/* Whether a file's code or names are those of an arm64 kernel, without its modules. */
bool is_kernel_proper(const cw_module *module);

/* A kcore or a vmcore. */
bool is_core_file(const cw_module *module);

/* From the VMCOREINFO note of a core file. False if it has none. */
bool kaslr_offset_in_note(const cw_module *core, uint64_t *offset);

enum offset_fit {
    FIT_UNTESTED, /* there is too little code at those addresses */
    FIT_BAD,
    FIT_GOOD,
};

/* Whether functions start in the image's code where `names`, moved by `offset`, says they do. */
enum offset_fit kaslr_test_offset(const struct image *image, const cw_module *names,
                                  uint64_t offset);

/* Tries every offset at which the names would lie over kernel code. */
enum offset_fit kaslr_search_offset(const struct image *image, const cw_module *names,
                                    uint64_t *offset);

#endif
