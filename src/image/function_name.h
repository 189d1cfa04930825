/* Whether a name that a user typed means a function. */
#ifndef IMAGE_FUNCTION_NAME_H
#define IMAGE_FUNCTION_NAME_H

#include <corewalk/symbols.h>

/* As cw_function_is_named, for a name that is already demangled, such as an inlined function's. */
bool name_matches(const char *shown, const char *name);

#endif
