/* Finds how a text dump is written, from what most of its lines have in common. */
#ifndef CAPTURE_HEX_FORMAT_H
#define CAPTURE_HEX_FORMAT_H

#include "capture/hex/line.h"

struct hex_format {
    size_t wrap; /* as for a text_reader */
    struct csv_column csv;
    uint32_t label;        /* that of the lines of data */
    size_t index_columns;  /* indexes and addresses, with no mark, before the data */
    bool has_wrapped_rows; /* those columns are missing from some lines */
    bool has_comments;     /* such as a column of text */

    unsigned radix;
    size_t width;     /* of a number in digits; 0 if leading zeros are left out */
    size_t word_size; /* in bytes; 0 for strings of bytes */
    bool has_prefix;
    bool as_written;        /* the high byte of a word comes first */
    bool may_be_half_words; /* no number shows that the words have more than 16 bits */

    /* From row to row an address grows by `address_step` for each number, or for each byte of a
     * string, or else by 1. The radix is 0 if there are no such addresses. */
    unsigned address_radix, address_step;
    size_t row_digits; /* that nearly every row has, or 0 */

    size_t line_tokens, first_length; /* of a line of data, and of its first token */
    size_t row_numbers;               /* on average */
    size_t longest;                   /* number, in digits */
    size_t likely_wrap;               /* a column at which many lines end and none goes on, or 0 */
    bool is_table;                    /* nearly every line is data */
    const char *problem;              /* why the numbers cannot be read, or NULL */
    uint64_t first_line;              /* of data */
};

/* The part of a line that may be data. */
struct text_row {
    const struct token *address; /* or NULL */
    const struct token *first, *end;
    bool is_continuation; /* of the row before, which was wrapped */
};

/* Zeroed at the top of the file. */
struct row_finder {
    uint64_t last_address;
    bool follows_row, has_seen_row;
};

/* False if the line is a prompt or a note. */
bool format_find_row(const struct hex_format *format, const struct text_line *line,
                     struct row_finder *finder, struct text_row *row);

/* `line` is working space. Returns a status of file_read. */
cw_status format_find(struct hex_format *format, struct file *text, size_t wrap,
                      struct text_line *line);

#endif
