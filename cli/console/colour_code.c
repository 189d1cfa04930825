/* Select Graphic Rendition (ECMA-48, 8.3.117): ESC [, numbers with semicolons between them, m. */
#include "console/colour_code.h"

#include <stdlib.h>
#include <string.h>

enum {
    LONGEST_CODE = 48
};

/* The length of the introducer and the numbers. */
static size_t unfinished_length(const char *text)
{
    return strncmp(text, "\033[", 2) == 0 ? 2 + strspn(text + 2, "0123456789;") : 0;
}

/* Reset, bold, faint and their end; and the 16 foregrounds and backgrounds with their defaults. */
static bool is_colour(unsigned long number)
{
    return number <= 2 || number == 22 || (number >= 30 && number <= 49 && number % 10 != 8) ||
           (number >= 90 && number <= 107 && number % 10 < 8);
}

static unsigned long take_number(const char **next)
{
    char *end;
    unsigned long number = strtoul(*next, &end, 10);
    *next = end + (*end == ';');
    return number;
}

size_t colour_code_length(const char *text)
{
    size_t length = unfinished_length(text);
    if (!length || length >= LONGEST_CODE || text[length] != 'm')
        return 0;
    for (const char *next = text + 2; *next != 'm';) {
        unsigned long number = take_number(&next);
        if (is_colour(number))
            continue;
        /* 38 and 48 are followed by 5 and an index, or by 2 and red, green and blue. */
        unsigned long model = number == 38 || number == 48 ? take_number(&next) : 0;
        if (model != 5 && model != 2)
            return 0;
        for (int count = model == 5 ? 1 : 3; count; count--)
            if (take_number(&next) > 255)
                return 0;
    }
    return length + 1;
}

bool may_become_colour_code(const char *text)
{
    size_t length = strlen(text);
    return strcmp(text, "\033") == 0 ||
           (length < LONGEST_CODE && unfinished_length(text) == length);
}
