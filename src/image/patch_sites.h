/* The instructions that an arm64 kernel or module may rewrite as it runs, from its own tables. */
#ifndef IMAGE_PATCH_SITES_H
#define IMAGE_PATCH_SITES_H

#include "image/module.h"

/* What decides whether a site is patched. All sites with one condition change together. */
struct patch_condition {
    const cw_module *owner; /* NULL for a feature of the CPU, which all modules share */
    uint64_t number;        /* the feature's, or the address of a static key or a callback */
};

struct patch_site {
    uint64_t address; /* as linked */
    struct patch_condition condition;
    bool when; /* the condition has this value if the instruction is replaced */
    uint32_t replacement;
    bool has_callback; /* a function of the kernel decides, and no key or feature */
};

typedef ARRAY(struct patch_site) patch_sites;

/* Where the table of static keys lies in a vmlinux, which only its symbols tell. */
struct jump_table {
    uint64_t start, end;
};

/* Adds a site for each instruction. Of two at one address the later wins. False if out of memory.
 */
bool patch_sites_read(patch_sites *sites, const cw_module *module, struct jump_table jump_table);

/* Changes the module's code in memory, and not in its file. */
void module_patch(const cw_module *module, uint64_t address, uint32_t instruction);

#endif
