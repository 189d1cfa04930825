/* Demangled names that fit on a line. */
#ifndef FORMAT_SHORT_NAME_H
#define FORMAT_SHORT_NAME_H

#include "format/text.h"

/* Adds a function's scopes and name, without its result, parameters and template arguments:
 * "std::vector::push_back". Other names stay as they are. The text is not escaped. */
void add_short_name(struct text *text, const char *name);

/* The same, or with `is_full` the whole name, escaped for a terminal. */
void add_function_name(struct text *text, const char *name, bool is_full);

#endif
