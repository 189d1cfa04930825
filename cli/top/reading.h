/* What top shows at one moment: the totals so far, and how they grew in the last interval. */
#ifndef CLI_READING_H
#define CLI_READING_H

#include <corewalk/corewalk.h>

#include "format/rows.h"

struct growing_count {
    uint64_t all, recent;
};

struct reading_row {
    cw_routine routine;
    bool is_exception;
    struct growing_count instructions, samples, calls, time;
    struct growing_count amount; /* that it is ranked by: one of those */
};

/* Zeroed, it is the reading before any trace. */
struct reading {
    struct reading_row *rows; /* the functions and then the exceptions, each busiest first */
    size_t function_count, exception_count;
    struct growing_count instructions, samples, elapsed, exception_time;
    cw_time_unit unit;
    bool is_final; /* the trace has ended, so nothing is recent */

    struct reading_row *by_number; /* of their routines */
    size_t routine_count;
};

void reading_update(struct reading *reading, cw_profile *profile, bool is_final);
void reading_free(struct reading *reading);

struct reading_style {
    size_t most_lines;
    bool colour, full_names;
};

void reading_add_text(struct text *text, const struct reading *reading, struct reading_style style);

#define READING_COLUMNS \
    "seconds,final,function,symbol,module,instructions,samples,share,calls,unit,time,load"

/* The rows of the last interval, or in the final reading those of the whole trace. */
void reading_add_rows(struct rows *rows, const struct reading *reading, double seconds);

#endif
