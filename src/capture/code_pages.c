#include "capture/code_pages.h"

#include <pthread.h>

#include "base/array.h"
#include "base/compiler.h"

enum {
    PAGE_BYTES = 4096
};

struct page {
    uint64_t start, size;
    uint8_t *bytes;
};

struct code_pages {
    cw_code_callback *callback;
    void *self;
    pthread_mutex_t lock;
    ARRAY(struct page) pages; /* sorted and disjoint */
};

struct code_pages *code_pages_new(cw_code_callback *callback, void *self)
{
    struct code_pages *pages = malloc(sizeof *pages);
    if (pages)
        *pages = (struct code_pages){callback, self, .lock = PTHREAD_MUTEX_INITIALIZER};
    return pages;
}

void code_pages_free(struct code_pages *pages)
{
    if (!pages)
        return;
    code_pages_drop(pages, 0, UINT64_MAX);
    free(pages->pages.items);
    free(pages);
}

/* The index of the first page that ends above an address. */
static size_t seek_page(const struct code_pages *pages, uint64_t address)
{
    const struct page *items = pages->pages.items;
    return BISECT(i, 0, pages->pages.count, items[i].start + items[i].size <= address);
}

static struct page ask(const struct code_pages *pages, uint8_t *bytes, uint64_t start, uint64_t end)
{
    size_t size = pages->callback(pages->self, start, bytes, end - start);
    return (struct page){start, MIN(size, end - start), bytes};
}

/* Reads as much of an address's page as lies between its neighbours, and inserts it at `index`. */
static bool read_page(struct code_pages *pages, size_t index, uint64_t address)
{
    uint8_t *bytes =
        ARRAY_RESERVE(pages->pages, pages->pages.count + 1) ? malloc(PAGE_BYTES) : NULL;
    if (!bytes)
        return false;
    struct page *place = &pages->pages.items[index];
    uint64_t start = address - address % PAGE_BYTES;
    uint64_t end = start + MIN(PAGE_BYTES, UINT64_MAX - start);
    start = index ? MAX(start, place[-1].start + place[-1].size) : start;
    end = index < pages->pages.count ? MIN(end, place->start) : end;

    struct page page = ask(pages, bytes, start, end);
    /* Code may begin part of the way through a page. */
    if (address - start >= page.size && address > start)
        page = ask(pages, bytes, address, end);
    if (address - page.start >= page.size) {
        free(bytes);
        return false;
    }
    memmove(place + 1, place, (pages->pages.count++ - index) * sizeof *place);
    *place = page;
    return true;
}

bool code_pages_find(struct code_pages *pages, uint64_t address, struct region *region)
{
    pthread_mutex_lock(&pages->lock);
    size_t index = seek_page(pages, address);
    bool found = (index < pages->pages.count && pages->pages.items[index].start <= address) ||
                 read_page(pages, index, address);
    if (found) {
        const struct page *page = &pages->pages.items[index];
        *region = (struct region){page->start, page->size, page->bytes};
    }
    pthread_mutex_unlock(&pages->lock);
    return found;
}

void code_pages_drop(struct code_pages *pages, uint64_t address, uint64_t size)
{
    struct page *items = pages->pages.items;
    uint64_t limit = address + MIN(size, UINT64_MAX - address);
    size_t first = seek_page(pages, address), end = first;
    while (end < pages->pages.count && items[end].start < limit)
        free(items[end++].bytes);
    if (end == first)
        return;
    memmove(items + first, items + end, (pages->pages.count - end) * sizeof *items);
    pages->pages.count -= end - first;
}
