/* Lists of symbols in the form that nm prints, such as System.map and /proc/kallsyms:
 *
 *   ffff800008010000 T _stext
 *   ffff800001230040 t zram_submit_bio	[zram] */
#ifndef IMAGE_SYMBOL_LIST_H
#define IMAGE_SYMBOL_LIST_H

#include "image/labels.h"

/* Adds to `modules` one with no code for each run of lines that has functions: those of the program
 * itself, under the file's path, and those of each kernel module, as [NAME]. False if out of
 * memory. */
bool symbol_list_split(struct modules *modules, const cw_module *file);

/* For one of those modules. False if out of memory. */
bool symbol_list_add_labels(struct labels *labels, const cw_module *list);

/* The address of any kind of symbol in one of them; 0 if it has none of that name. */
uint64_t symbol_list_find(const cw_module *list, const char *name);

#endif
