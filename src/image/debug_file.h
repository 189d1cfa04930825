/* Finds the separate files that hold a module's symbols and lines. For all of these the caller
 * holds the module's lock. */
#ifndef IMAGE_DEBUG_FILE_H
#define IMAGE_DEBUG_FILE_H

#include "image/module.h"

/* The module itself if it has one of the DEBUG_HAS_* bits, or else its debug file if that has; else
 * NULL. */
const cw_module *debug_file_with(const cw_module *module, unsigned wanted);

/* The symbols that are packed in the module's .gnu_debugdata, as an ELF file; or NULL. */
Elf *debug_file_mini(const cw_module *module);

/* The file into which dwz moved what `file` shares with others, for the caller to free; or NULL.
 * `file` is the module or its debug file. */
cw_module *debug_file_open_shared(const cw_module *module, const cw_module *file, const char *name,
                                  const char *build_id);

/* Gives the module a finding, unless it has one. The sentence follows its path. */
PRINTF_LIKE(3)
void debug_file_complain(const cw_module *module, const char *advice, const char *format, ...);

#endif
