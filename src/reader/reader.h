/* Takes a capture's buffers through a pipeline, one after another, on the caller's thread. */
#ifndef READER_READER_H
#define READER_READER_H

#include "capture/capture.h"
#include "capture/starts.h"
#include "pipeline/pipeline.h"
#include "reader/stage.h"

struct reader {
    struct stage stage;
    const cw_capture *capture;
    struct pipeline *pipeline;
    struct code_cache *cache; /* the one that it was made with */
    struct source_options options;
    struct relocation relocation; /* of the trace that is being fed */
    uint64_t relocations;         /* as in the code version that this follows */
    size_t only_source;           /* the one to decode, or CW_NO_SOURCE for all */
    const struct starts *starts;  /* it skips what lies before them; may be NULL */
    struct capture_position at, end;
    bool started;      /* the pipeline is in the buffer that `at` names */
    bool released;     /* the counts up to `end` have been asked for */
    uint64_t progress; /* bytes taken */
    uint8_t *piece;
};

/* A reader of the whole capture. NULL if out of memory. */
struct reader *reader_new(const cw_capture *capture, struct code_cache *cache);
void reader_free(struct reader *reader);

/* Starts afresh at `from`. Within a buffer, decoding begins at each source's next sync. */
void reader_seek(struct reader *reader, struct capture_position from, struct capture_position end);

/* Goes on past the end that it has reached, to a later one. */
void reader_extend(struct reader *reader, struct capture_position end);

/* Ends the capture at the bytes taken so far. */
void reader_stop(struct reader *reader);

/* Has the pipeline start the buffer that `at` names, if it has not. */
void reader_start_buffer(struct reader *reader);

/* Does one piece of work, which may store events. */
cw_status reader_step(struct reader *reader, cw_event *events, size_t capacity, size_t *count);

/* Whether everything up to the end, or all that was fed, has been read. */
bool reader_done(const struct reader *reader);

/* Steps until there are events or it is done. */
cw_status reader_read(struct reader *reader, cw_event *events, size_t capacity, size_t *count);

#endif
