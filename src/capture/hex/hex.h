/* Converts text to bytes: hex as debuggers, od, xxd and people write it, and decimal and binary. */
#ifndef CAPTURE_HEX_HEX_H
#define CAPTURE_HEX_HEX_H

#include "capture/hex/format.h"

enum {
    MOST_HOLES = 4096 /* more are not recorded */
};

struct hex {
    struct hex_format format;
    struct file *bytes;     /* kept by the capture; it has a hole for each doubt */
    uint64_t doubtful_line; /* the first where data may be missing, or 0 */
    const char *doubt;
};

/* Finds the format of a file that is not a stream, and converts it. */
cw_status hex_read(cw_capture *capture, struct file *text, struct hex *hex);

/* Converts it again, by a format that the caller has changed. */
cw_status hex_convert(cw_capture *capture, struct file *text, struct hex *hex);

#endif
