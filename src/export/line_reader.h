/* Reads a saved text file a line at a time, however an editor or a shell has left it. */
#ifndef EXPORT_LINE_READER_H
#define EXPORT_LINE_READER_H

#include <stdio.h>

#include "export/exporter.h"

/* No line is longer than a path. */
enum {
    LINE_LIMIT = 1 << 15
};

struct line_reader {
    cw_exporter *exporter;
    const char *path;
    const char *advice; /* for a line that is refused */
    FILE *file;
    uint64_t line_number;
    const char *line; /* with no space around it; NULL at the end, and after a failure */
    char buffer[LINE_LIMIT];
};

/* Goes to the first line that is not blank. "-" is standard input. False if it cannot be opened. */
bool reader_open(struct line_reader *reader, cw_exporter *exporter, const char *path);
void reader_close(struct line_reader *reader);

void reader_next_line(struct line_reader *reader);
void reader_skip_blanks(struct line_reader *reader);

/* Fails the export at the current line. */
void reader_refuse(struct line_reader *reader, const char *expected);

/* These step over a prefix or a number, if it is there. `*at` may be NULL. */
bool line_take_prefix(const char **at, const char *prefix);
bool line_take_number(const char **at, int base, uint64_t *number);

#endif
