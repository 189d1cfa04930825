/* Writes a listing on several threads. Each takes a turn at reading a batch, formats it while the
 * others do theirs, and writes it when the batches before it have been written. */
#ifndef CLI_PARALLEL_WRITER_H
#define CLI_PARALLEL_WRITER_H

#include "common/input.h"

/* What is listed, and how. Each thread has a formatter of its own. */
struct listing_format {
    size_t item_size;
    size_t (*read)(struct input *input, void *items, size_t capacity);
    void *(*new_formatter)(const struct input *input);
    void (*format)(void *formatter, const void *items, size_t count, struct text *text);
    void (*free_formatter)(void *formatter);
};

/* Lists all that a started input gives. */
void write_in_parallel(const struct listing_format *work, struct input *input);

#endif
