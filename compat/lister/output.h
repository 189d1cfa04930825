/* The listing, gathered into large writes to each place that the options name. */
#ifndef LISTER_OUTPUT_H
#define LISTER_OUTPUT_H

#include "lister/options.h"
#include "text/text.h"

struct lister_output {
    FILE *files[3];
    size_t file_count;
    bool failed, shows_on_terminal;
    char *next;
    char text[64 * 1024];
};

/* False, with the reason on standard error, if the log cannot be opened. */
bool output_open(struct lister_output *output, const struct lister_options *options);

/* False, with the reason on standard error, if anything could not be written. */
bool output_close(struct lister_output *output);

void output_flush(struct lister_output *output);

/* Where to put a line; the caller then sets `next` to its end. */
static inline char *output_room(struct lister_output *output)
{
    if (UNLIKELY(output->next > output->text + sizeof output->text - LINE_CAPACITY))
        output_flush(output);
    return output->next;
}

/* For text of any length. Control characters other than tab and newline come out as "?". */
PRINTF_LIKE(2) void output_say(struct lister_output *output, const char *format, ...);

#endif
