/* What every kind of input is turned into, and what the reader needs of it. */
#ifndef CAPTURE_CAPTURE_H
#define CAPTURE_CAPTURE_H

#include <sys/types.h>

#include <corewalk/decoder.h>
#include <corewalk/symbols.h>

#include "flow/code.h"

/* The description of a source or buffer never changes once the capture is open, and all of these
 * may be called from any thread. */

/* Whether the caller feeds the bytes. Such a capture has one buffer. */
bool capture_is_described(const cw_capture *capture);

/* Whether a source is to be decoded: --id selects. */
bool capture_selects(const cw_capture *capture, size_t source);

/* Whether --id named an ID; or, for EVERY_ID, any. */
bool capture_asks_for(const cw_capture *capture, int id);
enum {
    EVERY_ID = -1
};

/* The path and load base of the first image that was given; NULL if it has no known place. */
const char *capture_first_image(const cw_capture *capture, uint64_t *base);

/* The findings made as the capture opened. */
size_t capture_notes(const cw_capture *capture, const cw_finding **notes);

/* Its `buffer` circumstance must be a pointer that cw_capture_buffer returned. */
struct code_provider capture_code_provider(const cw_capture *capture);

/* If not NULL, says that trace was lost just before this buffer, and how that is known. */
const char *capture_loss_before(const cw_capture *capture, size_t buffer);

/* Whether a dump may be a ring buffer that wrapped, though nothing in it shows that. */
bool capture_order_is_presumed(const cw_capture *capture);

/* Whether buffers were traced at the same time, with timestamps by which to merge them. */
bool capture_has_parallel_buffers(const cw_capture *capture);

/* For such a capture: when a buffer began, as its timestamp events count time; 0 if not known. */
uint64_t capture_buffer_time(const cw_capture *capture, size_t buffer);

/* For such a capture: the source of the CPU that saved a buffer. */
size_t capture_buffer_recorder(const cw_capture *capture, size_t buffer);

struct piece {
    size_t size;     /* 0 at the end of the buffer */
    uint64_t offset; /* in the file */
};

/* Reads up to `capacity` bytes from `position` within a buffer. A stream must be read in order and
 * only once, and gives what has arrived. Fails with CW_ERROR_IO or CW_ERROR_INTERRUPTED. */
cw_status capture_read(const cw_capture *capture, size_t buffer, uint64_t position, uint8_t *bytes,
                       size_t capacity, struct piece *piece);

/* As cw_capture_locate, but faster, since it leaves out the function. */
cw_location capture_locate_module(const cw_capture *capture, uint32_t view, uint64_t address);

#endif
