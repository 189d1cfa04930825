/* Notices code that has changed since it was decoded.
 *
 * OpenCSD drops its cache at every context element, even one that repeats the context, so a client
 * may count on that. A small program's pages are all compared as the period begins. That would
 * cost a large one more than decoding does, so only the lines that its ranges touch are compared,
 * before those ranges go out. If one differs, the tree decodes them again. */
#include "base/compiler.h"
#include "library/memory.h"

enum {
    EVENTS_PER_PAGE = 64, /* checking so many ranges costs about as much as reading a page */
    LONGEST_READ = 2 * LARGEST_PAGE,
    MISMATCH_REACH = 4096, /* how far before a mismatch the failed walk is taken to have begun */
    LINE_BOOKKEEPING = 64, /* about what a line's part and its map entry cost, in bytes */
};

bool lines_add_page(struct tree_memory *memory, struct memory_view *view,
                    const struct cached_bytes *page)
{
    uint64_t last = page->start + page->size - 1;
    uint64_t line = (page->start - MIN(page->start, LINE_OVERLAP)) >> LINE_SHIFT;
    for (; line <= last >> LINE_SHIFT; line++) {
        uint64_t *first_part = map_get(&memory->lines, line, view->index);
        if (!first_part)
            return false;
        struct cached_bytes part = *page;
        part.start = MAX(page->start, line << LINE_SHIFT);
        part.bytes += part.start - page->start;
        part.size = MIN(last - part.start + 1,
                        LINE_SIZE + LINE_OVERLAP - part.start + (line << LINE_SHIFT));
        part.next = *first_part >> 32 == view->generation ? (uint32_t)*first_part : 0;
        if (!ARRAY_PUSH(view->line_parts, part))
            return false;
        *first_part = (uint64_t)view->generation << 32 | view->line_parts.count;
        memory->footprint += LINE_BOOKKEEPING;
    }
    return true;
}

static bool is_unchanged(const struct tree_memory *memory, const struct memory_view *view,
                         struct cached_bytes *cached)
{
    if (cached->period == view->period)
        return true;
    cached->period = view->period;
    _Alignas(64) uint8_t bytes[LONGEST_READ];
    return accessor_read(&memory->accessors.items[cached->accessor], view->origin, cached->start,
                         cached->size, bytes) == cached->size &&
           memcmp(bytes, cached->bytes, cached->size) == 0;
}

bool period_begin(struct tree_memory *memory, struct decoder_memory *decoder)
{
    struct memory_view *view = decoder->current;
    view->period++;
    view->resets = memory->resets;
    /* Buffers alone change only at a reset, so they are compared just once after each. */
    decoder->checks_lines = (memory->has_callbacks || !memory->page_size) &&
                            view->events < view->pages.count * EVENTS_PER_PAGE;
    if (decoder->checks_lines) {
        if (++decoder->tag == 0) {
            memset(decoder->checked_lines, 0, sizeof decoder->checked_lines);
            decoder->tag = 1;
        }
        return true;
    }
    for (size_t i = 0; i < view->pages.count; i++)
        if (!is_unchanged(memory, view, &view->pages.items[i]))
            return false;
    return true;
}

/* A line's number has its top bits clear, which leaves them for the tag. */
static inline uint64_t shifted_tag(const struct decoder_memory *decoder)
{
    return (uint64_t)decoder->tag << 56;
}

static inline bool is_checked(const struct decoder_memory *decoder, uint64_t line, uint64_t tag)
{
    return (decoder->checked_lines[line % CHECKED_LINE_SLOTS] ^ line) == tag;
}

/* Checks the lines that hold `size` bytes from `start`. */
static NEVER_INLINE bool check_lines(const struct tree_memory *memory,
                                     struct decoder_memory *decoder, uint64_t start, uint64_t size)
{
    struct memory_view *view = decoder->current;
    uint64_t reach = start % LINE_SIZE + size;
    for (uint64_t done = 0; !done || done + LINE_OVERLAP < reach; done += LINE_SIZE) {
        uint64_t line = (start + done) >> LINE_SHIFT;
        if (is_checked(decoder, line, shifted_tag(decoder)))
            continue;
        const uint64_t *first_part = map_find(&memory->lines, line, view->index);
        uint32_t next = first_part && *first_part >> 32 == view->generation ? *first_part : 0;
        for (; next; next = view->line_parts.items[next - 1].next)
            if (!is_unchanged(memory, view, &view->line_parts.items[next - 1]))
                return false;
        decoder->checked_lines[line % CHECKED_LINE_SLOTS] = line | shifted_tag(decoder);
    }
    return true;
}

/* Checks the range at `event` and those after it that have the same source and view. Returns the
 * event after them, or NULL if their code has changed. */
static const cw_event *check_ranges(const struct tree_memory *memory,
                                    struct decoder_memory *decoder, const cw_event *event,
                                    const cw_event *end)
{
    uint64_t heading = load((const uint8_t *)event, 8), tag = shifted_tag(decoder);
#pragma GCC unroll 4
    for (; event < end; event++) {
        const cw_range *range = &event->range;
        if (UNLIKELY(load((const uint8_t *)event, 8) != heading))
            break;
        if (UNLIKELY(!is_checked(decoder, range->start >> LINE_SHIFT, tag) ||
                     range->instructions > LINE_OVERLAP / 4) &&
            !check_lines(memory, decoder, range->start, range->end - range->start))
            return NULL;
    }
    return event;
}

/* These events depend on code that was read but is in no range. */
static bool check_other(const struct tree_memory *memory, struct decoder_memory *decoder,
                        const cw_event *event)
{
    if (event->type == CW_EVENT_GAP && event->gap.reason == CW_GAP_IMAGE_MISMATCH) {
        uint64_t before = MIN(event->gap.address, MISMATCH_REACH);
        return check_lines(memory, decoder, event->gap.address - before, before + 4);
    }
    if (event->type == CW_EVENT_UNKNOWN_PATH && event->unknown_path.start != CW_NO_ADDRESS)
        return check_lines(memory, decoder, event->unknown_path.start,
                           4 * (uint64_t)MIN(event->unknown_path.instructions, MISMATCH_REACH));
    return true;
}

bool events_are_current(void *self, const cw_event *events, size_t count)
{
    struct tree_memory *memory = self;
    for (const cw_event *event = events, *end = events + count; event < end;) {
        struct decoder_memory *decoder =
            event->source < CW_TRACE_ID_COUNT ? memory->by_number[event->source] : NULL;
        if (!decoder || !decoder->checks_lines || event->view != decoder->current->index)
            event++;
        else if (event->type == CW_EVENT_RANGE)
            event = check_ranges(memory, decoder, event, end);
        else
            event = check_other(memory, decoder, event) ? event + 1 : NULL;
        if (!event) {
            decoder->found_change = memory->needs_update = true;
            /* The contexts in these events will be selected again. */
            for (size_t i = 0; i < memory->decoders.count; i++)
                memory->decoders.items[i]->selected = NULL;
            return false;
        }
    }
    return true;
}
