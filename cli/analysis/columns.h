/* The cells that the tables of profile, calls and coverage share. */
#ifndef CLI_COLUMNS_H
#define CLI_COLUMNS_H

#include <corewalk/corewalk.h>

#include "common/output.h"
#include "format/names.h"
#include "format/rows.h"

enum {
    PERCENT_WIDTH = 7 /* 100.00% */
};

/* Of a column with this heading and numbers up to `most`. */
size_t column_width(const char *heading, uint64_t most);

/* Each is aligned right, and followed by the space between columns. */
void column_heading(struct text *text, const char *heading, size_t width);
void column_number(struct text *text, uint64_t number, size_t width);
void column_percent(struct text *text, uint64_t part, uint64_t whole);

/* A number, and beside it its percentage. */
void column_share_heading(struct text *text, const char *heading, size_t width);
void column_share(struct text *text, uint64_t part, uint64_t whole, size_t width);

/* Text from an input, set apart by being dim. */
void add_aside(struct output *output, const char *aside);

/* The cells "function", "symbol" and "module". */
void cell_routine(struct rows *rows, const cw_routine *routine);

/* Those of the cells "name", "pid", "tid", "source" and "context_id" that are known. */
void cell_thread(struct rows *rows, const cw_call_tree *tree);

/* The cells "self" and "total", and their cycles if the trace has any. */
void cell_costs(struct rows *rows, cw_cost self, cw_cost total, bool has_cycles);

#endif
