/* The bounded part of a dump that inference looks at, and each trace ID's bytes within it. */
#ifndef CAPTURE_INFER_SAMPLE_H
#define CAPTURE_INFER_SAMPLE_H

#include "capture/file.h"
#include "frame/deformatter.h"

/* A dump's bytes, oldest first. For a stream, only the bytes that have been read ahead. */
struct dump {
    struct file *file;
    uint64_t size;
    uint64_t write_pointer; /* where in the file the oldest byte is */
};

/* Copies bytes, swapping words if the file's `swapped` is set. Returns how many, which is fewer
 * at the end or after an error. Decoding reports the error later. */
size_t dump_read(const struct dump *dump, uint64_t position, uint8_t *bytes, size_t size);

/* Bytes that follow one another with no loss between. */
struct stretch {
    uint64_t position, size;
};

/* One trace ID's bytes. */
struct id_stream {
    ARRAY(uint8_t) bytes;
    ARRAY(size_t) breaks; /* the indexes before which trace is missing, in order */
};

/* Zeroed, it is empty. A bare dump's bytes are under ID 0. */
struct sample {
    struct id_stream id_streams[CW_TRACE_ID_COUNT];
    size_t seams;
    struct deformatter *deformatter;
    bool failed; /* out of memory */
};

void sample_clear(struct sample *sample);
void sample_add(struct sample *sample, const struct dump *dump, cw_framing framing,
                struct stretch stretch);

/* Stores the IDs that a source could have and that have bytes, most first. Returns how many. */
size_t sample_ids(const struct sample *sample, cw_framing framing, uint8_t ids[CW_TRACE_ID_COUNT]);

void sample_free(struct sample *sample);

#endif
