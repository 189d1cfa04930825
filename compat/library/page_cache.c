/* Copies of the pages of buffers and callbacks. A page that is read again is compared with its
 * earlier copies, so code that has not changed stays decoded. */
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
    map_free(&memory->lines);
    memory->footprint = 0;
}

/* Where a page lies, and which accessor has it. */
struct page_address {
    uint64_t start;
    uint32_t size;
    uint32_t accessor; /* its index */
};

/* A page as it is now. */
struct page_read {
    _Alignas(64) uint8_t bytes[LARGEST_PAGE + OVERHANG];
    const struct memory_accessor *accessor;
    struct read_origin origin;
    uint64_t start;
    uint32_t size;
};

static void read_page(const struct tree_memory *memory, const struct memory_view *view,
                      const struct page_address *page, struct page_read *fresh)
{
    fresh->accessor = &memory->accessors.items[page->accessor];
    fresh->origin = view->origin;
    fresh->start = page->start;
    fresh->size =
        accessor_read(fresh->accessor, view->origin, page->start, page->size, fresh->bytes);
}

static bool matches(const struct page_copy *copy, const struct page_read *fresh)
{
    return copy->size == fresh->size && memcmp(copy->bytes, fresh->bytes, copy->size) == 0;
}

static bool agrees_at(const struct page_read *fresh, uint64_t offset)
{
    uint8_t word[WORD];
    uint32_t size = MIN(WORD, fresh->size - offset);
    return accessor_read(fresh->accessor, fresh->origin, fresh->start + offset, size, word) ==
               size &&
           memcmp(word, fresh->bytes + offset, size) == 0;
}

/* perf answers from the file that is mapped at the start of a read, even past the end of that
 * mapping, and a JIT's mappings are many to a page. */
static bool is_one_mapping(const struct page_read *fresh, uint64_t address)
{
    if (fresh->size <= WORD)
        return true;
    uint32_t step = MAX(fresh->size / PROBES / WORD, 1) * WORD;
    for (uint32_t offset = step; offset < fresh->size; offset += step)
        if (!agrees_at(fresh, offset))
            return false;
    uint64_t wanted = address - fresh->start;
    return agrees_at(fresh, fresh->size - WORD) &&
           (wanted >= fresh->size || agrees_at(fresh, wanted));
}

/* One more than the index of the copy that the page now equals; 0 if it cannot be used. */
static uint32_t find_or_add_copy(struct tree_memory *memory, const struct memory_view *view,
                                 const struct page_address *page, uint64_t address)
{
    struct page_read fresh;
    read_page(memory, view, page, &fresh);
    uint64_t *latest = fresh.size ? map_get(&memory->latest, page->start, page->size) : NULL;
    if (!latest)
        return 0;
    for (uint32_t number = *latest; number; number = memory->copies.items[number - 1].earlier)
        if (matches(&memory->copies.items[number - 1], &fresh))
            return number;

    uint8_t *saved = is_one_mapping(&fresh, address) ? malloc(fresh.size) : NULL;
    if (!saved || !ARRAY_PUSH(memory->copies, (struct page_copy){saved, fresh.size, *latest})) {
        free(saved);
        return 0;
    }
    memcpy(saved, fresh.bytes, fresh.size);
    memory->footprint += fresh.size + BOOKKEEPING;
    return *latest = memory->copies.count;
}

static bool add_to_view(struct tree_memory *memory, struct memory_view *view,
                        const struct page_address *page, const struct page_copy *copy)
{
    struct cached_bytes cached = {page->start,    copy->bytes,  copy->size,
                                  page->accessor, view->period, 0};
    return ARRAY_PUSH(view->pages, cached) && lines_add_page(memory, view, &cached);
}

static bool try_page(struct tree_memory *memory, struct page_address page, struct memory_view *view,
                     uint64_t address, struct region *region)
{
    size_t known = memory->reads.entries.count;
    uint64_t *read = map_get(&memory->reads, page.start, (uint64_t)page.size << 32 | view->index);
    if (!read)
        return false;
    bool is_new = memory->reads.entries.count > known;
    memory->footprint += is_new ? BOOKKEEPING : 0;

    uint32_t number = (uint32_t)*read;
    if (is_new || *read >> 32 != (number ? view->generation : view->period)) {
        number = find_or_add_copy(memory, view, &page, address);
        if (number && !add_to_view(memory, view, &page, &memory->copies.items[number - 1]))
            number = 0;
        *read = (uint64_t)(number ? view->generation : view->period) << 32 | number;
    }
    if (!number)
        return false;
    const struct page_copy *copy = &memory->copies.items[number - 1];
    *region = (struct region){page.start, copy->size, copy->bytes};
    return address - region->start + 2 <= region->size;
}

static struct page_address page_within(const struct tree_memory *memory,
                                       const struct accessor_window *window, uint64_t start,
                                       uint64_t size)
{
    uint64_t first = MAX(start, window->first), span = size - 1 - (first - start);
    return (struct page_address){first, MIN(span, window->last - first) + 1,
                                 window->accessor - memory->accessors.items};
}

/* A callback may lack the start of a page, or refuse a read that it cannot fill, so smaller pages
 * are tried, down to the one instruction. */
bool pages_find(struct tree_memory *memory, const struct accessor_window *window,
                struct memory_view *view, uint64_t address, struct region *region)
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
