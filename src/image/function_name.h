/* Whether a name that a user typed means a function. */
#ifndef IMAGE_FUNCTION_NAME_H
#define IMAGE_FUNCTION_NAME_H

#include <corewalk/symbols.h>

/* As linked, or demangled with or without its types. A template's arguments may be left out. */
bool function_is_named(const cw_module *module, const cw_function *function, const char *name);

/* The same for a name that is already demangled, such as an inlined function's. */
bool name_matches(const char *shown, const char *name);

#endif
