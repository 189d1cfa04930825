/* Reads the records of a perf.data file into a recording. Damage ends the reading, but is no
 * failure. */
#ifndef CAPTURE_PERF_CONTAINER_H
#define CAPTURE_PERF_CONTAINER_H

#include "capture/perf/records.h"

enum {
    PIPE_HEADER_SIZE = 16
};

/* The file is not a stream, but may grow. NULL if out of memory. */
struct container *container_new(struct recording *recording, cw_capture *capture,
                                struct file *file);
void container_free(struct container *container);

/* Reads all that has not been read, to the end of the file. */
cw_status container_read_rest(struct container *container);

/* For the format of a pipe: reads on to `end`, where a record begins. */
cw_status container_read_until(struct container *container, uint64_t end);

/* Whether a file's first PIPE_HEADER_SIZE bytes say that it has the format of a pipe. */
static inline bool is_pipe_header(const uint8_t *bytes)
{
    return load(bytes + 8, 8) == PIPE_HEADER_SIZE;
}

#endif
