/* The report's durations: those of its functions and exceptions, and the slowest calls. */
#ifndef CLI_DURATIONS_H
#define CLI_DURATIONS_H

#include "report/routine_list.h"

/* Adds the members "unit", "elapsed", "durations" and "slowest". The first `function_count` of the
 * routines are the report's functions, and times count from `origin`. */
void json_durations(struct text *text, cw_profile *profile, struct routine_list *routines,
                    size_t function_count, uint64_t origin);

#endif
