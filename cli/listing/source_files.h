/* The text of source files, read when first wanted. */
#ifndef CLI_SOURCE_FILES_H
#define CLI_SOURCE_FILES_H

#include <stddef.h>
#include <stdint.h>

#include "common/output.h"

struct source_files {
    const struct output *output; /* which must not replace one of them */
    void *tree;                  /* for tsearch */
    const char *first;           /* that was asked for */
    bool has_found;
};

/* A line, counted from 1, without the white space around it. NULL if it cannot be read. */
const char *source_files_line(struct source_files *files, const char *path, uint32_t line);

/* The same with its indentation, which may begin with tabs. */
const char *source_files_indented_line(struct source_files *files, const char *path, uint32_t line);

/* Says so if files were asked for and none was found. */
void source_files_tell_missing(const struct source_files *files);

void source_files_free(struct source_files *files);

#endif
