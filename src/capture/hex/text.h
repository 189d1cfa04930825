/* Text files: tells them from binary ones, and reads them by line in a fixed amount of memory. */
#ifndef CAPTURE_HEX_TEXT_H
#define CAPTURE_HEX_TEXT_H

#include "capture/builder.h"

enum {
    LONGEST_LINE = 1 << 13 /* a longer one is given in parts */
};

/* Whether bytes from the start of a file are text. */
bool is_text(const uint8_t *bytes, size_t size);

/* Replaces a file that starts with a UTF-16 byte order mark by a temporary one in UTF-8, which the
 * capture keeps. The file must not be a stream. */
cw_status text_from_utf16(cw_capture *capture, struct file **file);

/* Zero it, then set `file` and perhaps `wrap`. */
struct text_reader {
    struct file *file;
    size_t wrap; /* a line of exactly this length is joined to the next; 0 for none */
    cw_status status;

    char line[LONGEST_LINE + 1]; /* without its end or a terminal's colour codes */
    size_t length;
    uint64_t number;
    bool is_cut, is_later_part;

    /* The longest line so far, and how many lines were that long. */
    size_t widest;
    uint64_t widest_count;

    uint64_t offset, lines_ended;
    size_t column, held, next, end;
    uint8_t previous;
    bool in_escape;
    uint8_t block[1 << 16];
};

/* False at the end, or if `status` is no longer CW_OK. */
bool text_next_line(struct text_reader *reader);

#endif
