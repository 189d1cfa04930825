/* Tables past a small size are mapped directly. Freed through malloc, they would stay in the arena
 * of a thread that has ended. They get huge pages, since TLB misses would cost more than reads. */
#include "base/large_table.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum {
    CACHE_LINE = 64,
    SMALLEST_MAPPED = 256 << 10,
    HUGE_PAGE = 2 << 20,
};

/* This lies just before a table. */
struct table_header {
    void *allocation;
    size_t mapped_size; /* 0 if it came from malloc */
};

void *large_table_new(size_t size)
{
    size_t alignment = size < HUGE_PAGE ? CACHE_LINE : HUGE_PAGE;
    size_t whole = sizeof(struct table_header) + alignment + size;
    struct table_header header = {0};
    if (size < SMALLEST_MAPPED)
        header.allocation = calloc(1, whole);
    else if ((header.allocation = mmap(NULL, header.mapped_size = whole, PROT_READ | PROT_WRITE,
                                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)) == MAP_FAILED)
        return NULL;
    if (!header.allocation)
        return NULL;
    char *table = (char *)header.allocation + sizeof header;
    table += -(uintptr_t)table % alignment;
    memcpy(table - sizeof header, &header, sizeof header);
    if (size >= HUGE_PAGE)
        madvise(table, size, MADV_HUGEPAGE);
    return table;
}

void large_table_free(void *table)
{
    struct table_header header =
        table ? ((struct table_header *)table)[-1] : (struct table_header){0};
    if (header.mapped_size)
        munmap(header.allocation, header.mapped_size);
    else
        free(header.allocation);
}

void *large_table_grow(void *table, size_t used, size_t size)
{
    void *larger = large_table_new(size);
    if (larger && table) {
        memcpy(larger, table, used);
        large_table_free(table);
    }
    return larger;
}
