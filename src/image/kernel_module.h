/* Lays out and links an arm64 kernel module as Linux does when it loads one. The module's bytes are
 * then its code as it lies from the load address that /proc/modules shows. Its own addresses count
 * from .text, as nm's do. */
#ifndef IMAGE_KERNEL_MODULE_H
#define IMAGE_KERNEL_MODULE_H

#include "image/module.h"

/* A call to a function that cannot be located goes this far before the module, where Linux leaves
 * a page unmapped. */
enum {
    UNRESOLVED_DISTANCE = 4
};

struct symbol_resolver {
    void *self;
    uint64_t (*find)(void *self, const char *name); /* 0 if it is not known */
};

bool is_kernel_module(Elf *elf);

/* Gives the sections and symbols their addresses. If the file has its code, the module's bytes
 * become the linked code, with every outside function unresolved. False if out of memory. */
bool kernel_module_read(cw_module *module);

/* Links the code again, for a load address. False if out of memory. */
bool kernel_module_link(const cw_module *module, uint64_t base, struct symbol_resolver resolver);

/* A table's bytes with its relocations applied, or NULL. An outside symbol counts as a number that
 * is its own and no address. */
Elf_Data *kernel_module_relocate(Elf *elf, Elf_Scn *section);

/* Does the same for the debug information, if the file is a kernel module. */
void kernel_module_relocate_debug(Elf *elf);

#endif
