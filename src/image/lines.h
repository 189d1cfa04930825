/* A module's source lines, from DWARF, read a compilation unit at a time as they are asked for. */
#ifndef IMAGE_LINES_H
#define IMAGE_LINES_H

#include "image/module.h"

/* The row of the line table that holds an address. Between rows it has no file, and ends no later
 * than the next begins. */
cw_line_range lines_row_at(const cw_module *module, uint64_t address);

typedef bool inlined_copy_callback(void *self, uint64_t start, uint64_t end);

/* Gives the code of each place where a function was inlined, until the callback returns false. This
 * reads all of the module's debug information. */
void lines_find_inlined(const cw_module *module, const char *name, inlined_copy_callback *take,
                        void *self);

/* The same as functions_give for rows of a line table. Their paths are copied. */
bool lines_give(cw_module *module, const cw_line_range *rows, size_t count);

void lines_free(struct lines *lines);

#endif
