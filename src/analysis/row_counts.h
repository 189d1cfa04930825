/* How often the code of each row of a line table ran, allowing for predication. */
#ifndef ANALYSIS_ROW_COUNTS_H
#define ANALYSIS_ROW_COUNTS_H

#include "analysis/range_counts.h"

struct row_count {
    uint64_t count; /* of its most executed instruction, less the times that it failed */
    bool is_unsure; /* it has a predicated instruction whose outcome the trace did not give */
};

/* One count for each row of a module's line table, which the caller frees. NULL if out of
 * memory. */
struct row_count *count_rows(struct function_table *table, const struct range_counts *ranges,
                             uint32_t module);

#endif
