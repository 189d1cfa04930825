/* The capture itself, and the functions with which each kind of input fills it in. */
#ifndef CAPTURE_BUILDER_H
#define CAPTURE_BUILDER_H

#include "base/compiler.h"
#include "capture/capture.h"
#include "capture/code.h"
#include "capture/file.h"
#include "capture/kernel/text_pokes.h"
#include "capture/options.h"
#include "capture/parts.h"
#include "image/image.h"

/* Bytes of a buffer that lie together in one file. */
struct extent {
    struct file *file;
    uint64_t offset, size;
    uint64_t shown_offset; /* what events call its first byte */
};

struct buffer {
    cw_buffer description; /* first, so that a pointer to it is one to the buffer */
    const char *loss_before;
    uint32_t first_extent, extent_count;
    uint16_t recorder; /* in a recording: which of its sources is the CPU that saved it */
};

/* From cw_capture_add_image, cw_capture_add_memory or cw_capture_add_symbols. */
struct given_image {
    cw_module *module;
    uint64_t address; /* or CW_NO_ADDRESS */
};

/* What a kind of input keeps for itself. Zeroed, every source sees view 0. */
struct capture_input {
    void *self;
    /* As for a code provider. The space is one of the capture's image. */
    struct code_view (*select)(void *self, const struct code_query *query);
    void (*free)(void *self);
    /* For capture.h and the code provider. */
    uint64_t (*nanoseconds)(void *self, uint64_t timestamp);
    uint64_t (*buffer_time)(void *self, size_t buffer);
    bool has_parallel_buffers;
};

struct context_image {
    struct given_image image;
    uint32_t context_id;
};

/* What a recording says of its kernel. Zeroed, it says nothing. */
struct kernel_anchor {
    const char *symbol; /* which was at this address */
    uint64_t address;
    const char *build_id;
};

struct cw_capture {
    struct capture_options options;
    ARRAY(struct given_image) given, symbols;
    ARRAY(struct context_image) context_images;
    struct map context_views; /* the ID of each of those contexts to its view */
    struct kernel_anchor kernel_anchor;
    struct text_pokes text_pokes;
    struct image image;
    struct changing_code code;
    struct capture_input input;
    struct parts parts;

    ARRAY(cw_source) sources;
    ARRAY(struct buffer) buffers;
    ARRAY(struct extent) extents;
    ARRAY(struct file *) files;
    struct map files_read; /* those since closed, by device and inode */

    ARRAY(cw_finding) notes;
    ARRAY(cw_setting) inferred;
    ARRAY(char *) texts;
    const char *error;
    bool opened, described;
    bool order_is_presumed; /* a dump may be a ring buffer that wrapped, though nothing shows it */
};

/* Functions that return a status have set the capture's error if it is not CW_OK. */

/* Sets the error, and returns `status`. */
PRINTF_LIKE(3)
cw_status capture_fail(cw_capture *capture, cw_status status, const char *format, ...);
cw_status capture_out_of_memory(cw_capture *capture);
cw_status capture_too_late(cw_capture *capture);

/* Puts the options and symbol files into effect. No more can be given. */
void capture_begin_opening(cw_capture *capture);

/* Explains a failure of a function in file.h; passes CW_OK through. */
cw_status capture_check_read(cw_capture *capture, cw_status status, const char *path);

/* A string that lasts as long as the capture. NULL if out of memory. */
PRINTF_LIKE(2) const char *capture_text(cw_capture *capture, const char *format, ...);

/* Adds a finding to those of every decoder. `code` and `advice` must outlast the capture. */
PRINTF_LIKE(4)
cw_status capture_note(cw_capture *capture, const char *code, const char *advice,
                       const char *format, ...);

/* Takes over what file_open or file_temporary returned for `path`, even NULL. */
cw_status capture_keep_file(cw_capture *capture, struct file *file, const char *path);

/* For a file that is read and closed. False if out of memory. */
bool capture_remember_file(cw_capture *capture, const struct file *file);

/* Replaces a stream, of which nothing has been taken, by a temporary file of all its bytes. */
cw_status capture_save_stream(cw_capture *capture, struct file **file);

/* Explains a failure of file_append. */
cw_status capture_fail_to_save(cw_capture *capture);

/* Adds a source, with its name copied and the options applied. */
cw_status capture_add_source(cw_capture *capture, cw_source source);

/* Adds a buffer of no bytes; its offset and size come from its extents. The name and
 * `loss_before`, which may be NULL, must outlast the capture. */
cw_status capture_add_buffer(cw_capture *capture, cw_buffer buffer, const char *loss_before);

/* Appends bytes to the last buffer. `size` is SIZE_OF_STREAM for the rest of a stream. */
cw_status capture_extend_buffer(cw_capture *capture, struct extent extent);

/* A buffer's extent if it is a stream, or NULL. */
const struct extent *capture_stream_of(const cw_capture *capture, size_t buffer);

/* Reads from a buffer without taking the bytes; of a stream, only those that are in memory. `size`
 * becomes less if there are not so many. It sets no error. */
cw_status capture_peek(const cw_capture *capture, size_t buffer, uint64_t position, uint8_t *bytes,
                       size_t *size);

/* Adds the given images to a space. False if out of memory. */
bool capture_add_given(const cw_capture *capture, struct space *space);

/* Adds a space that holds the given images, and a view of it with no thread. */
cw_status capture_add_view(cw_capture *capture);

/* How far a capture with no buffers of a dump had been filled, so that inference can start again.
 */
struct capture_mark {
    size_t sources, notes, inferred, spaces, views, given_count;
    struct given_image *given; /* a copy, for the caller to free */
};

/* False if out of memory. */
bool capture_mark(const cw_capture *capture, struct capture_mark *mark);
void capture_rewind(cw_capture *capture, const struct capture_mark *mark);

#endif
