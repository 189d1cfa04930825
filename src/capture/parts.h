/* A capture that is read in parts has only one part's buffers at a time. Its sources and views keep
 * their numbers, and more may follow them. */
#ifndef CAPTURE_PARTS_H
#define CAPTURE_PARTS_H

#include <corewalk/capture.h>

/* Zeroed, the capture is whole. */
struct parts {
    uint64_t size; /* that the caller asked for */
    void *self;
    cw_status (*read)(void *self, bool is_stopping, bool *is_last);
    void (*free)(void *self);
};

bool capture_is_in_parts(const cw_capture *capture);

/* Moves on to the next part, while nothing else uses the capture. `is_stopping` asks that it be the
 * last. After CW_ERROR_INTERRUPTED it can be called again. */
cw_status capture_read_part(const cw_capture *capture, bool is_stopping, bool *is_last);

#endif
