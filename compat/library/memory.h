/* A tree's memory: files, buffers and callbacks, behind a code provider.
 *
 * Buffers and callbacks are read in pages, and the decoded code of a page is kept. The client may
 * change what a callback gives at any context element, and never says so. So each context element
 * starts a new "period", in which no range is given out until its bytes have been read again. */
#ifndef LIBRARY_MEMORY_H
#define LIBRARY_MEMORY_H

#include "base/map.h"
#include "library/opencsd.h"
#include "tree/tree.h"

enum {
    LARGEST_PAGE = 4096,
    VIEWS_PER_DECODER = 32,

    /* A large program's code is checked by the line. A line's check reaches into the next line, so
     * that it covers any short range that starts in it. */
    LINE_SHIFT = 9,
    LINE_SIZE = 1 << LINE_SHIFT,
    LINE_OVERLAP = 128,
    CHECKED_LINE_SLOTS = 2048,
};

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

/* The part of an accessor that no earlier one hides, around some address. */
struct accessor_window {
    const struct memory_accessor *accessor;
    uint64_t first, last;
};

/* The trace ID and memory space that a callback is asked to read for. */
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

/* Bytes that an accessor gave: a whole page, or the part of one that lies in a line. */
struct cached_bytes {
    uint64_t start;
    const uint8_t *bytes;
    uint32_t size;
    uint32_t accessor; /* its index */
    uint32_t period;   /* in which they were last read */
    uint32_t next;     /* one more than the index of another part of the same line, or 0 */
};

/* The memory that one decoder sees in one context. */
struct memory_view {
    struct read_origin origin;
    uint32_t context_id, vmid;
    uint32_t index;      /* a selection's `view` */
    uint32_t space;      /* a selection's `space` */
    uint32_t generation; /* changes whenever its pages are dropped */
    uint32_t period;
    uint64_t resets; /* the tree's count when this period began */
    uint64_t events; /* how many were decoded in its last period */
    ARRAY(struct cached_bytes) pages, line_parts;
};

struct decoder_memory {
    uint8_t id;
    struct memory_view *current;  /* of the last context that the client was given */
    struct memory_view *selected; /* of a context that it has yet to be given, or NULL */
    uint64_t events_at_start;     /* of the current period */
    bool checks_lines;            /* not all of the current view has been read in this period */
    bool found_change;

    /* A direct-mapped set of the lines that have been checked. Each slot has a line's number, and
     * the period's tag in its top byte. */
    uint8_t tag;
    uint64_t checked_lines[CHECKED_LINE_SLOTS];
    struct memory_view views[VIEWS_PER_DECODER];
};

struct tree_memory {
    struct decode_tree *tree;
    ARRAY(struct memory_accessor) accessors; /* the first that has an address wins */
    bool has_callbacks;
    bool is_stale;     /* every page is to be dropped before the next read */
    bool needs_update; /* some decoder has a new context, or has found a change */
    bool checks_lines; /* some decoder has `checks_lines` set */
    ARRAY(struct decoder_memory *) decoders;
    struct decoder_memory *by_number[CW_TRACE_ID_COUNT];
    uint64_t resets;
    uint32_t serial; /* the last space or generation given out */

    unsigned page_size; /* 0 if caching is off */
    ARRAY(struct page_copy) copies;
    /* Key: a page's start and size. Value: the index of its latest copy, plus 1. */
    struct map latest;
    /* Key: a page's start, size and view. Value: the index of its copy plus 1, with the view's
     * generation in the top half. If it could not be read: 0, with the view's period. */
    struct map reads;
    /* Key: a line and a view. Value: the index of its first part plus 1, with the view's generation
     * in the top half. */
    struct map lines;
    size_t footprint;
};

/* memory.c */

/* Makes the tree's code provider and its checker. */
struct code_provider memory_provider(struct tree_memory *memory);
struct code_checker memory_checker(struct tree_memory *memory);
void memory_free(struct tree_memory *memory);

/* Prepares for a decoder that has a trace ID. False if out of memory. */
bool memory_add_decoder(struct tree_memory *memory, unsigned number, uint8_t id);

/* Reads up to `size` bytes, and returns how many there were. */
uint32_t memory_read(const struct tree_memory *memory, struct read_origin origin, uint64_t address,
                     uint32_t size, uint8_t *bytes);

/* The same, within one accessor. */
uint32_t accessor_read(const struct memory_accessor *accessor, struct read_origin origin,
                       uint64_t address, uint32_t size, uint8_t *bytes);

/* page_cache.c */

/* Finds the region for an address in a buffer or callback. A page whose bytes are as before is the
 * same region as before. */
bool pages_find(struct tree_memory *memory, const struct accessor_window *window,
                struct memory_view *view, uint64_t address, struct region *region);

/* Drops every copy. */
void pages_clear(struct tree_memory *memory);

/* code_check.c */

/* Notes which lines a view's new page has. False if out of memory. */
bool lines_add_page(struct tree_memory *memory, struct memory_view *view,
                    const struct cached_bytes *page);

/* Starts a period in the decoder's current view. False if its code was found to have changed. */
bool period_begin(struct tree_memory *memory, struct decoder_memory *decoder);

/* Whether the code behind the events still holds what it did when it was decoded. */
bool events_are_current(void *self, const cw_event *events, size_t count);

#endif
