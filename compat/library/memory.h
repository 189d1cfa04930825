/* The code of a tree: files, buffers and callbacks, behind a code provider. */
#ifndef LIBRARY_MEMORY_H
#define LIBRARY_MEMORY_H

#include "base/map.h"
#include "library/opencsd.h"
#include "tree/tree.h"

struct memory_accessor {
    uint64_t first, last; /* inclusive */
    unsigned spaces;      /* memory_space bits; 0 once it is removed */
    const uint8_t *bytes; /* at `first`, of a file or a buffer */

    /* A file. Its regions share a mapping, and the first of them owns it. */
    void *mapping;
    size_t mapping_size;
    char *path;

    Fn_MemAcc_CB callback;
    Fn_MemAccID_CB callback_with_id;
    const void *context;
};

/* Who is reading, in the terms of a memory callback. */
struct read_origin {
    uint8_t id;
    uint8_t space; /* memory_space */
};

/* What a page held at some time. */
struct page_copy {
    uint8_t *bytes;
    uint32_t size;
    uint32_t earlier; /* one more than the index of the page's previous copy, or 0 */
};

/* A stretch of a buffer or callback. */
struct cached_page {
    uint64_t start;
    uint32_t size;
    uint32_t accessor; /* its index */
    uint32_t copy;     /* one more than the index of what it was found to hold, or 0 */
};

/* The memory that one decoder sees in one context. Its index is a selection's view. */
struct memory_view {
    struct read_origin origin;
    uint32_t context_id, vmid;
    uint32_t space;                  /* for the atlas */
    uint32_t edition;                /* changes whenever `pages` is emptied */
    ARRAY(struct cached_page) pages; /* those that its space is known to have */
    uint64_t epoch;                  /* in which they were last known to be right */
    uint64_t credit;                 /* the work done in this space, less the cost of rereading */
    unsigned turns;                  /* in this space */
};

enum {
    LARGEST_PAGE = 4096,
    OUTLOOKS_PER_DECODER = 32,
};

/* One decoder's outlooks, of which each context can use only one. */
struct outlooks {
    struct memory_view slots[OUTLOOKS_PER_DECODER];
    struct memory_view *current;
    uint64_t work_at_start; /* of the current one's turn */
};

struct tree_memory {
    struct decode_tree *tree;
    ARRAY(struct memory_accessor) accessors; /* the first that has an address wins */
    bool has_callbacks, is_stale;
    uint8_t ids[CW_TRACE_ID_COUNT]; /* by decoder */
    struct outlooks *outlooks[CW_TRACE_ID_COUNT];
    ARRAY(struct memory_view *) doubted;
    uint64_t epoch;  /* buffers and callbacks may change only from one to the next */
    uint32_t serial; /* the last space or edition given out */

    unsigned page_size; /* 0 to read only what is needed */
    ARRAY(struct page_copy) copies;
    struct map latest; /* (start, size) to one more than the index of that page's latest copy */
    /* (start, size and view) to the page's `copy`, under the edition in which it was read or, if it
     * could not be, the epoch */
    struct map reads;
    size_t footprint;
};

/* The part of an accessor that no earlier one hides, around some address. */
struct accessor_window {
    const struct memory_accessor *accessor;
    uint64_t first, last;
};

static inline struct memory_view *outlook_of(const struct tree_memory *memory, uint32_t view)
{
    return &memory->outlooks[view / OUTLOOKS_PER_DECODER]->slots[view % OUTLOOKS_PER_DECODER];
}

/* memory.c */

struct code_provider memory_provider(struct tree_memory *memory);
void memory_free(struct tree_memory *memory);

/* Prepares for a decoder that has a trace ID. False if out of memory. */
bool memory_add_decoder(struct tree_memory *memory, unsigned number, uint8_t id);

/* Says that the trace starts again, and that buffers and callbacks may hold other code. */
void memory_reset(struct tree_memory *memory);

/* Has the decoded code dropped, and then every copy and removed accessor. */
void memory_forget(struct tree_memory *memory);

/* Reads up to `size` bytes, and returns how many there were. */
uint32_t memory_read(const struct tree_memory *memory, struct read_origin origin, uint64_t address,
                     uint32_t size, uint8_t *bytes);

/* The same, within one accessor. */
uint32_t accessor_read(const struct memory_accessor *accessor, struct read_origin origin,
                       uint64_t address, uint32_t size, uint8_t *bytes);

/* pages.c */

/* A region for an address in a buffer or callback. A page whose bytes are as before is the same
 * region as before. */
bool pages_find(struct tree_memory *memory, const struct accessor_window *window, uint32_t view,
                uint64_t address, struct region *region);

/* Whether all of an outlook's pages still hold what they did. */
bool pages_are_unchanged(const struct tree_memory *memory, const struct memory_view *outlook);

/* Drops every copy. */
void pages_clear(struct tree_memory *memory);

#endif
