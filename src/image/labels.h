/* Labels: the names that a module gives to places in its code, before overlaps are settled. */
#ifndef IMAGE_LABELS_H
#define IMAGE_LABELS_H

#include "image/module.h"

/* Of two labels at one address the higher rank names the function. */
enum label_rank {
    RANK_LOCAL,
    RANK_WEAK,
    RANK_GLOBAL,
};

struct label {
    const char *name;
    uint64_t start, size; /* the size is 0 if it is not known */
    uint8_t isa;
    uint8_t rank;
    bool is_function; /* by its type, not only by lying in code */
};

/* Zeroed, it is empty. */
struct labels {
    ARRAY(struct label) list;
    ARRAY(char *) texts; /* the names that are not in a mapped file */
};

/* The caller holds the module's lock. False if out of memory. */
bool labels_read(struct labels *labels, const cw_module *module);

/* Adds NAME@plt for each stub in the procedure linkage table. False if out of memory. */
bool labels_add_plt(struct labels *labels, const cw_module *module);

/* Adds a label named by two strings joined. False if out of memory. */
bool labels_add_copy(struct labels *labels, struct label label, const char *suffix);

/* The address of any kind of symbol, or 0. For use while the capture opens. */
uint64_t module_find_symbol(const cw_module *module, const char *wanted);

void labels_free(struct labels *labels);

#endif
