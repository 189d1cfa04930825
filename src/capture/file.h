/* A file or stream of trace, read by position. */
#ifndef CAPTURE_FILE_H
#define CAPTURE_FILE_H

#include <time.h>

#include <corewalk/base.h>

#include "base/array.h"
#include "capture/serial.h"

#define SIZE_OF_STREAM UINT64_MAX

struct file {
    char *path; /* for messages */
    int descriptor;
    uint64_t size; /* or SIZE_OF_STREAM */
    bool swapped;  /* each 32-bit word is read with its bytes reversed */
    bool ended;    /* a stream's end has been met */
    bool is_connection, is_followed;
    int end_error;  /* the errno with which a connection or a serial device ended, or 0 */
    uint64_t taken; /* how many of a stream's bytes have been given out */
    /* A file's first bytes. In a stream they move on, and start with the last that were given out,
     * which are kept so that images can be checked against them. */
    ARRAY(uint8_t) ahead;
    size_t kept;
    /* If it was converted from text: the offsets, in order, at which bytes may be missing. */
    ARRAY(uint64_t) holes;
    struct serial serial;
    struct timespec modified; /* when it was opened; zero for a temporary file */
};

/* Opens a path, or standard input for "-". NULL on failure, with the reason in errno. */
struct file *file_open(const char *path);

/* Takes over a descriptor, which is negative if it could not be had. NULL as for file_open. */
struct file *file_adopt(int descriptor, const char *path);

/* Makes a stream of a file that has not been read. It waits for the file to grow, and ends only if
 * the file is cut. */
void file_follow(struct file *file);

/* An empty file with no name on disk, to be filled by file_append. NULL as for file_open. */
struct file *file_temporary(const char *name);
bool file_append(struct file *file, const void *bytes, size_t size);

void file_close(struct file *file);

/* Reads on until `ahead` holds `size` new bytes, the file ends, or a stream has been waited on for
 * `patience` milliseconds; -1 is no limit. The bytes are not swapped, and can still be read. */
cw_status file_look_ahead(struct file *file, size_t size, int patience);

/* Reads up to `capacity` bytes, and stores how many: 0 at the end. A stream must be read in order,
 * by one thread, and gives what has arrived. A file that has been cut or rewritten since it was
 * opened gives CW_ERROR_CHANGED. */
cw_status file_read(struct file *file, uint64_t offset, uint8_t *bytes, size_t capacity,
                    size_t *size);

/* Reverses the bytes of each whole 32-bit word. */
void swap_words(uint8_t *bytes, size_t size);

#endif
