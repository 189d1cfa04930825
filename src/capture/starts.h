/* Where decoding starts, when that is not at the start of the capture: after a seek, and for the
 * last instructions. Each sink has a start of its own, since a recording's sinks were filled at the
 * same time. */
#ifndef CAPTURE_STARTS_H
#define CAPTURE_STARTS_H

#include <corewalk/capture.h>

/* A place in a capture. The place after its last byte is {buffer count, 0}. */
struct capture_position {
    size_t buffer;
    uint64_t position;
};

struct start {
    struct capture_position place; /* the sink's bytes before this are skipped */
    bool has_sync;                 /* and so are those of `source` before the file offset `sync` */
    uint16_t source;
    uint64_t sync;
};

/* Zeroed, it is the start of the capture. The functions take NULL for that too. */
struct starts {
    struct start *by_sink; /* indexed as capture_buffer_recorder gives */
    const char *mark;      /* if not NULL, each start is a seam with this static detail */
    bool is_tail;
};

/* These two replace what `starts` held, and return false if out of memory. */
bool starts_at(struct starts *starts, const cw_capture *capture, struct start start);
/* Leaves about the last `size` bytes of each sink. The capture must hold no stream. */
bool starts_near_end(struct starts *starts, const cw_capture *capture, uint64_t size);

void starts_free(struct starts *starts);

/* The start that lies in a buffer, or NULL. */
const struct start *starts_within(const struct starts *starts, const cw_capture *capture,
                                  size_t buffer);

/* How many of a buffer's bytes are skipped. */
uint64_t starts_skipped(const struct starts *starts, const cw_capture *capture, size_t buffer);

/* Whether a buffer lies wholly before its sink's start. */
bool starts_pass_over(const struct starts *starts, const cw_capture *capture, size_t buffer);

/* The bytes that are not skipped; UINT64_MAX if the capture cannot be read twice. */
uint64_t starts_size(const struct starts *starts, const cw_capture *capture);

static inline uint64_t capture_size(const cw_capture *capture)
{
    return starts_size(NULL, capture);
}

/* The last place at or before a position where reading can begin with the frames in phase. */
uint64_t aligned_position(uint64_t position);

/* Where a file offset is in a buffer. False if the buffer does not hold it. */
bool capture_find_position(const cw_capture *capture, size_t buffer, uint64_t offset,
                           uint64_t *position);

#endif
