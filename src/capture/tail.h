/* The end of a capture, as a capture of its own. */
#ifndef CAPTURE_TAIL_H
#define CAPTURE_TAIL_H

#include <corewalk/capture.h>

/* Has the last `size` bytes or so that each sink was sent. The sources, views and file offsets are
 * those of the whole, which must outlast it and hold no stream. Unless `mark` is NULL, each cut is
 * a seam with that static detail. NULL if out of memory. */
cw_capture *tail_new(const cw_capture *whole, uint64_t size, const char *mark);
void tail_free(cw_capture *tail);

/* The capture that a tail was cut from; NULL for one that is not a tail. */
const cw_capture *tail_whole(const cw_capture *capture);

/* Whether a tail lacks bytes that may be a source's. */
bool tail_cuts(const cw_capture *tail, size_t source);

/* The bytes in all of a capture's buffers; UINT64_MAX if it cannot be read twice. */
uint64_t capture_size(const cw_capture *capture);

#endif
