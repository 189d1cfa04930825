/* The one writer of tables. A row is described once, and becomes a line of CSV or an object in a
 * JSON array.
 *
 *     struct rows rows = rows_json(text, "functions");  or  rows_csv(text, "function,calls");
 *     row_begin(&rows);
 *     cell_string(&rows, "function", name);
 *     cell_number(&rows, "calls", calls);
 *     row_end(&rows);
 *     rows_end(&rows);
 *
 * Give cells in the order of the columns. One that is not given is empty in CSV and absent from
 * JSON, and one whose key is not a column is left out of CSV. */
#ifndef FORMAT_ROWS_H
#define FORMAT_ROWS_H

#include "format/json.h"

struct rows {
    struct text *text;
    const char *columns; /* NULL for JSON */
    const char *column;  /* the one that the current row has reached, within `columns` */
};

/* Opens an array in the JSON object that is being written. */
struct rows rows_json(struct text *text, const char *key);

/* Writes the line of headings. `columns` is that line, and must last until rows_end. */
struct rows rows_csv(struct text *text, const char *columns);

void rows_end(struct rows *rows);

void row_begin(struct rows *rows);
void row_end(struct rows *rows);

void cell_number(struct rows *rows, const char *key, uint64_t value);
void cell_hex(struct rows *rows, const char *key, uint64_t value);
/* From 0 to 1, with six decimals. */
void cell_fraction(struct rows *rows, const char *key, double value);
void cell_bool(struct rows *rows, const char *key, bool value);

/* A NULL string is not given. In CSV, control characters become \xNN, and a string that a
 * spreadsheet would take for a formula gets an apostrophe in front. */
void cell_string(struct rows *rows, const char *key, const char *string);

#endif
