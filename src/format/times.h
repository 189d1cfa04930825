/* Times and durations, in any of the units of corewalk/clock.h. */
#ifndef FORMAT_TIMES_H
#define FORMAT_TIMES_H

#include <corewalk/clock.h>

#include "format/rows.h"

/* A moment, as --time takes it: seconds with nine decimals, or else a whole number. */
void text_time(struct text *text, cw_time_unit unit, uint64_t time);

/* The same as a cell. Seconds are a string in JSON, since a double would lose their last digits. */
void cell_time(struct rows *rows, const char *key, cw_time_unit unit, uint64_t time);

/* For a person: "41.2 us", or else "41,200". */
void text_duration(struct text *text, cw_time_unit unit, uint64_t duration);

#endif
