/* Memory for the tables that the fast path reads at random. */
#ifndef FLOW_TABLE_H
#define FLOW_TABLE_H

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

/* `size` is a whole number of cache lines. A large table gets huge pages, because TLB misses would
 * cost more than the reads. NULL if out of memory. */
static inline void *table_allocate(size_t size)
{
    enum {
        CACHE_LINE = 64,
        HUGE_PAGE = 2 << 20,
    };
    void *table = aligned_alloc(size < HUGE_PAGE ? CACHE_LINE : HUGE_PAGE, size);
    if (table && size >= HUGE_PAGE)
        madvise(table, size, MADV_HUGEPAGE);
    return table;
}

static inline void *table_allocate_zeroed(size_t size)
{
    void *table = table_allocate(size);
    return table ? memset(table, 0, size) : NULL;
}

/* Moves the first `used` bytes of a table into a new one. NULL, with the old one kept, if out of
 * memory. */
static inline void *table_grow(void *table, size_t used, size_t size)
{
    void *larger = table_allocate(size);
    if (larger && table) {
        memcpy(larger, table, used);
        free(table);
    }
    return larger;
}

#endif
