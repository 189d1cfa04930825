/* A module's functions, read on first use. */
#ifndef IMAGE_FUNCTIONS_H
#define IMAGE_FUNCTIONS_H

#include "image/module.h"

/* The function that holds an address, or else the first one above it, or else NULL. */
const cw_function *functions_seek(const cw_module *module, uint64_t address);

/* A C++ or Rust symbol as its source has it, to be freed; NULL for any other. The types are those
 * of its parameters and, for a template, its result. */
char *demangle(const char *symbol, bool with_types);

/* Gives a module functions that are in no symbol table, unless it has been asked for its own. They
 * are sorted and disjoint, and their names outlast it. False if out of memory. */
bool functions_give(cw_module *module, const cw_function *list, size_t count);

void functions_free(struct functions *functions);

#endif
