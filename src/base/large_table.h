/* Memory for the tables that the fast path reads at random. */
#ifndef BASE_LARGE_TABLE_H
#define BASE_LARGE_TABLE_H

#include <stddef.h>

/* It is zeroed, and aligned to a cache line. NULL if out of memory. */
void *large_table_new(size_t size);
void large_table_free(void *table);

/* Moves the first `used` bytes of a table, or of NULL, into a new one. NULL, with the old one kept,
 * if out of memory. */
void *large_table_grow(void *table, size_t used, size_t size);

#endif
