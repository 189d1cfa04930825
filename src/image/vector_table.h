/* The vector tables of M-profile firmware, which say what function handles each exception. */
#ifndef IMAGE_VECTOR_TABLE_H
#define IMAGE_VECTOR_TABLE_H

#include "image/module.h"

struct vector {
    const cw_module *module;
    uint32_t address; /* of the handler, as linked */
    uint16_t number;  /* as in IPSR */
    /* NULL if the handler has no symbol, or serves other exceptions too: a default handler has
     * the names of all that it stands in for. */
    const char *name;
};

typedef ARRAY(struct vector) vector_list;

/* Appends the vectors of the ELF file's first table, from NMI on. False if out of memory. */
bool vector_table_read(const cw_module *module, vector_list *vectors);

#endif
