/* Splits a line of any dump into labels, a run of numbers, and whatever follows the run. */
#ifndef CAPTURE_HEX_LINE_H
#define CAPTURE_HEX_LINE_H

#include "capture/hex/text.h"

struct token {
    const char *start;
    const char *text; /* of a number, its digits */
    uint64_t repeats; /* N if GDB's <repeats N times> follows it, or else 0 */
    uint16_t length;
    uint16_t gap; /* how many characters part it from the token before */
    char mark;    /* what makes a label of it, such as a colon; or 0 */
    bool is_number, is_negative, is_time;
    bool has_prefix; /* 0x, or the suffix h */
    bool opens_list; /* { or [ comes before it */
};

/* The column of a CSV file whose heading says that it is the data. */
struct csv_column {
    char delimiter; /* 0 if there is no such column */
    size_t index, count;
    uint64_t heading_line;
};

/* Labels are compared by a hash of their words, which leaves out numbers. */
enum {
    LABEL_NONE = 0,
    LABEL_NUMBER = 1,   /* an address, an index or a time */
    LABEL_UNMARKED = 2, /* other columns of a table, or words with no mark */
};

struct text_line {
    struct text_reader reader;
    struct csv_column csv;

    size_t count;
    size_t first, end; /* the run */
    size_t opening;    /* the token after the last label that has a mark */
    uint32_t marked_label;
    uint32_t label;              /* the same, or else made from the words before the run */
    const struct token *address; /* or NULL */
    const char *omission;        /* why numbers are known to be left out of it, or NULL */
    bool has_joined_bytes;       /* as in 21:00:80 */
    struct token tokens[LONGEST_LINE];
};

/* Starts at the top of a file. */
void line_rewind(struct text_line *line, struct file *file, size_t wrap, struct csv_column csv);

/* Reads the next line that is not blank. False at the end, or if the reader has failed. */
bool line_next(struct text_line *line);

/* If the line is a row of headings that names one column as the data, stores that. */
bool line_is_heading(const struct text_line *line, struct csv_column *csv);

/* Modulo 2 to the 64, and without its sign. */
uint64_t token_value(const struct token *token, unsigned radix);

/* The fewest of 1, 2, 4 or 8 bytes that hold it. */
size_t token_size(const struct token *token, unsigned radix);

bool token_is(const struct token *token, const char *text);

static inline bool token_is_padded(const struct token *token)
{
    return token->length > 1 && token->text[0] == '0';
}

static inline unsigned digit_value(char digit)
{
    return digit <= '9' ? digit - '0' : (digit | ' ') - 'a' + 10;
}

#endif
