/* The sums that totals and findings are made from. Zeroed, they are empty. */
#ifndef BASE_STATISTICS_H
#define BASE_STATISTICS_H

#include <corewalk/decoder.h>

#include "base/map.h"

/* Missing code is counted by the page, for the first pages met. */
enum {
    MISSING_PAGE_SIZE = 4096,
    MISSING_PAGE_LIMIT = 65536
};

struct statistics {
    ARRAY(cw_totals *) sources; /* by index; NULL for one that has had no bytes */
    cw_totals framing;          /* only its losses */
    uint64_t bytes_by_id[CW_TRACE_ID_COUNT];
    struct map missing; /* (view, page address) to the bytes of trace lost there */
};

/* A source's totals, which stay at this address. NULL if out of memory. */
cw_totals *statistics_source(struct statistics *statistics, uint16_t index);

/* A copy of them; zeros for a source that has had no bytes. Takes CW_NO_SOURCE too. */
cw_totals statistics_totals(const struct statistics *statistics, size_t index);

void statistics_add_missing(struct statistics *statistics, uint32_t view, uint64_t address,
                            uint64_t bytes);

/* Adds the statistics of a later stretch of trace. False if out of memory. */
bool statistics_merge(struct statistics *statistics, const struct statistics *later);

/* Sets every sum to zero; the sources' totals stay where they are. */
void statistics_clear(struct statistics *statistics);
void statistics_free(struct statistics *statistics);

#endif
