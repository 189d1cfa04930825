/* The escape sequences that set colours, as Zephyr's log writes them. Nothing else in traced text
 * may reach a terminal: other sequences move the cursor, hide text or make the terminal answer. */
#ifndef CLI_COLOUR_CODE_H
#define CLI_COLOUR_CODE_H

#include <stdbool.h>
#include <stddef.h>

/* The length of the colour code at the start of a string, or 0. */
size_t colour_code_length(const char *text);

/* Whether a whole string is the beginning of one. */
bool may_become_colour_code(const char *text);

#endif
