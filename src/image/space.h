/* Address spaces: which bytes of which module lie at each address. */
#ifndef IMAGE_SPACE_H
#define IMAGE_SPACE_H

#include "flow/code.h"
#include "image/module.h"

struct mapping {
    uint64_t start, size;
    const cw_module *module;
    const uint8_t *bytes;    /* at `start`; NULL if the module is missing */
    uint64_t module_address; /* of `start`, as nm gives it */
};

/* The part of a mapping from `start` to before `end`, which may have no size. */
struct mapping mapping_clip(struct mapping mapping, uint64_t start, uint64_t end);

/* Zeroed, it is empty. What is added first wins: later additions only fill the holes. Those of no
 * size are dropped. The functions that add return false if out of memory. */
struct space {
    ARRAY(struct mapping) mappings; /* sorted and disjoint */
};

bool space_add(struct space *space, struct mapping mapping);

/* Adds a whole module as cw_capture_add_image does: an ELF's code with its load base at `address`,
 * or where it was linked for CW_NO_ADDRESS; any other file's bytes from `address`, which the
 * caller must then have. The caller has also checked module->problem. */
bool space_add_image(struct space *space, const cw_module *module, uint64_t address);

/* Adds `length` bytes from `offset` in a file, or as many as it has, all as code. */
bool space_add_dump(struct space *space, const cw_module *module, uint64_t address, uint64_t offset,
                    uint64_t length);

/* The same as mmap would: of an ELF only the code, and of a missing module the name. */
bool space_add_mmap(struct space *space, const cw_module *module, uint64_t address, uint64_t offset,
                    uint64_t length);

/* Takes out whatever is at these addresses. False if out of memory. */
bool space_remove(struct space *space, uint64_t address, uint64_t size);

/* The mapping that holds an address, or else the first one above it, or else NULL. */
const struct mapping *space_seek(const struct space *space, uint64_t address);

void space_free(struct space *space);

#endif
