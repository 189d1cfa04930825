/* Text for a terminal. In the command, a text that runs out of memory ends the program. */
#ifndef CLI_TEXT_H
#define CLI_TEXT_H

#include "format/json.h"

/* Where the next bytes go, with room for more than `room` of them. */
static inline char *text_reserve(struct text *text, size_t room)
{
    text_make_room(text, room);
    return text->bytes + text->size;
}

/* Select Graphic Rendition sequences. */
#define STYLE_PLAIN "\033[m"
#define STYLE_BOLD "\033[1m"
#define STYLE_DIM "\033[2m"
#define STYLE_RED "\033[1;31m"
#define STYLE_GREEN "\033[32m"
#define STYLE_YELLOW "\033[33m"
#define STYLE_MAGENTA "\033[35m"
#define STYLE_CYAN "\033[36m"

static inline void text_style(struct text *text, bool colour, const char *style)
{
    if (colour)
        text_add(text, style);
}

#endif
