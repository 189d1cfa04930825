/* Code that can change behind our back. A page that is read again is compared with its earlier
 * copies, so the blocks of code that has not changed stay decoded. */
#include <stdlib.h>

#include "base/compiler.h"
#include "library/memory.h"

enum {
    WORD = 4,
    PROBES = 17,      /* so that one falls on the start of the overhang */
    OVERHANG = 256,   /* keeps whole the blocks and short loops that cross the end of a page */
    SHRINKING = 16,   /* how much smaller a page is tried after one that fails */
    BOOKKEEPING = 64, /* about what a copy or a map entry costs */
};

void pages_clear(struct tree_memory *memory)
{
    for (size_t i = 0; i < memory->copies.count; i++)
        free(memory->copies.items[i].bytes);
    free(memory->copies.items);
    memset(&memory->copies, 0, sizeof memory->copies);
    map_free(&memory->latest);
    map_free(&memory->reads);
    memory->footprint = 0;
}

/* A page as it is now. */
struct page_read {
    _Alignas(64) uint8_t bytes[LARGEST_PAGE + OVERHANG];
    const struct memory_accessor *accessor;
    struct read_origin origin;
    uint64_t start;
    uint32_t size;
};

static void read_page(const struct tree_memory *memory, const struct memory_view *outlook,
                      const struct cached_page *page, struct page_read *reading)
{
    reading->accessor = &memory->accessors.items[page->accessor];
    reading->origin = outlook->origin;
    reading->start = page->start;
    reading->size =
        accessor_read(reading->accessor, outlook->origin, page->start, page->size, reading->bytes);
}

static bool matches(const struct page_copy *copy, const struct page_read *reading)
{
    return copy->size == reading->size && memcmp(copy->bytes, reading->bytes, copy->size) == 0;
}

bool pages_are_unchanged(const struct tree_memory *memory, const struct memory_view *outlook)
{
    for (size_t i = 0; i < outlook->pages.count; i++) {
        struct page_read reading;
        read_page(memory, outlook, &outlook->pages.items[i], &reading);
        if (!matches(&memory->copies.items[outlook->pages.items[i].copy - 1], &reading))
            return false;
    }
    return true;
}

static bool agrees_at(const struct page_read *reading, uint64_t offset)
{
    uint8_t word[WORD];
    uint32_t size = MIN(WORD, reading->size - offset);
    return accessor_read(reading->accessor, reading->origin, reading->start + offset, size, word) ==
               size &&
           memcmp(word, reading->bytes + offset, size) == 0;
}

/* perf answers from the file that is mapped at the start of a read, even past the end of that
 * mapping, and a JIT's mappings are many to a page. */
static bool is_one_memory(const struct page_read *reading, uint64_t address)
{
    if (reading->size <= WORD)
        return true;
    uint32_t step = MAX(reading->size / PROBES / WORD, 1) * WORD;
    for (uint32_t offset = step; offset < reading->size; offset += step)
        if (!agrees_at(reading, offset))
            return false;
    uint64_t wanted = address - reading->start;
    return agrees_at(reading, reading->size - WORD) &&
           (wanted >= reading->size || agrees_at(reading, wanted));
}

/* One more than the index of the copy that the page now equals; 0 if it cannot be used. */
static uint32_t identify(struct tree_memory *memory, const struct memory_view *outlook,
                         const struct cached_page *page, uint64_t address)
{
    struct page_read reading;
    read_page(memory, outlook, page, &reading);
    uint64_t *latest = reading.size ? map_get(&memory->latest, page->start, page->size) : NULL;
    if (!latest)
        return 0;
    for (uint32_t number = *latest; number; number = memory->copies.items[number - 1].earlier)
        if (matches(&memory->copies.items[number - 1], &reading))
            return number;

    uint8_t *saved = is_one_memory(&reading, address) ? malloc(reading.size) : NULL;
    if (!saved || !ARRAY_PUSH(memory->copies, (struct page_copy){saved, reading.size, *latest})) {
        free(saved);
        return 0;
    }
    memcpy(saved, reading.bytes, reading.size);
    memory->footprint += reading.size + BOOKKEEPING;
    return *latest = memory->copies.count;
}

static bool try_page(struct tree_memory *memory, struct cached_page page, uint32_t view,
                     uint64_t address, struct region *region)
{
    struct memory_view *outlook = outlook_of(memory, view);
    size_t known = memory->reads.entries.count;
    uint64_t *read = map_get(&memory->reads, page.start, (uint64_t)page.size << 32 | view);
    if (!read)
        return false;
    bool is_new = memory->reads.entries.count > known;
    memory->footprint += is_new ? BOOKKEEPING : 0;

    page.copy = (uint32_t)*read;
    if (is_new || *read >> 32 != (page.copy ? outlook->edition : (uint32_t)memory->epoch)) {
        page.copy = identify(memory, outlook, &page, address);
        if (page.copy && !ARRAY_PUSH(outlook->pages, page))
            page.copy = 0;
        *read = (page.copy ? outlook->edition : memory->epoch) << 32 | page.copy;
    }
    if (!page.copy)
        return false;
    const struct page_copy *copy = &memory->copies.items[page.copy - 1];
    *region = (struct region){page.start, copy->size, copy->bytes};
    return address - region->start + 2 <= region->size;
}

static struct cached_page page_within(const struct tree_memory *memory,
                                      const struct accessor_window *window, uint64_t start,
                                      uint64_t size)
{
    uint64_t first = MAX(start, window->first), span = size - 1 - (first - start);
    return (struct cached_page){first, MIN(span, window->last - first) + 1,
                                window->accessor - memory->accessors.items, 0};
}

/* A callback may lack the start of a page, or refuse a read that it cannot fill, so smaller pages
 * are tried, down to the one instruction. */
bool pages_find(struct tree_memory *memory, const struct accessor_window *window, uint32_t view,
                uint64_t address, struct region *region)
{
    uint64_t size = memory->page_size;
    if (size == LARGEST_PAGE &&
        try_page(memory, page_within(memory, window, address & -size, size + OVERHANG), view,
                 address, region))
        return true;
    for (; size > WORD; size /= SHRINKING)
        if (try_page(memory, page_within(memory, window, address & -size, size), view, address,
                     region))
            return true;
    return try_page(memory, page_within(memory, window, address, WORD), view, address, region);
}
