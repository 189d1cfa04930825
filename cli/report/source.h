/* The report's source code: the counted lines of its functions, and coverage by file. */
#ifndef CLI_REPORT_SOURCE_H
#define CLI_REPORT_SOURCE_H

#include "common/output.h"
#include "report/routine_list.h"

/* Adds the member "source". The profile has CW_PROFILE_LINE_TOTALS, and the first `function_count`
 * of the routines are the report's functions. */
void json_source_code(struct output *output, cw_profile *profile,
                      const struct routine_list *routines, size_t function_count);

#endif
