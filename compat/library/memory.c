/* Finds the code at an address among a tree's accessors. */
#include "library/memory.h"

#include <stdlib.h>
#include <sys/mman.h>

#include "flow/code_cache.h"
#include "library/library.h"

enum {
    FOOTPRINT_LIMIT = 128 << 20,
    SERIAL_LIMIT = 1 << 30,
};

static bool find_window(const struct tree_memory *memory, unsigned space, uint64_t address,
                        struct accessor_window *window)
{
    *window = (struct accessor_window){.last = UINT64_MAX};
    for (size_t i = 0; i < memory->accessors.count; i++) {
        const struct memory_accessor *accessor = &memory->accessors.items[i];
        if (!(accessor->spaces & space))
            continue;
        if (accessor->last < address) {
            window->first = MAX(window->first, accessor->last + 1);
        } else if (accessor->first > address) {
            window->last = MIN(window->last, accessor->first - 1);
        } else {
            *window = (struct accessor_window){accessor, MAX(window->first, accessor->first),
                                               MIN(window->last, accessor->last)};
            return true;
        }
    }
    return false;
}

uint32_t accessor_read(const struct memory_accessor *accessor, struct read_origin origin,
                       uint64_t address, uint32_t size, uint8_t *bytes)
{
    if (accessor->bytes) {
        memcpy(bytes, accessor->bytes + (address - accessor->first), size);
        return size;
    }
    ocsd_mem_space_acc_t space = origin.space;
    uint8_t id = origin.id;
    uint32_t given =
        accessor->callback
            ? accessor->callback(accessor->context, address, space, size, bytes)
            : accessor->callback_with_id(accessor->context, address, space, id, size, bytes);
    if (given <= size)
        return given;
    log_error(PROBLEM_SOURCE, OCSD_ERR_SEV_WARN, OCSD_ERR_MEM_ACC_BAD_LEN, NO_INDEX, id, "\n");
    return 0;
}

uint32_t memory_read(const struct tree_memory *memory, struct read_origin origin, uint64_t address,
                     uint32_t size, uint8_t *bytes)
{
    struct accessor_window window;
    if (!size || !find_window(memory, origin.space, address, &window))
        return 0;
    return accessor_read(window.accessor, origin, address, MIN(size - 1, window.last - address) + 1,
                         bytes);
}

static void release(struct memory_accessor *accessor)
{
    if (accessor->mapping_size)
        munmap(accessor->mapping, accessor->mapping_size);
    free(accessor->path);
}

static void drop_pages(struct tree_memory *memory, struct memory_view *view)
{
    view->pages.count = view->line_parts.count = 0;
    view->generation = ++memory->serial;
}

/* Drops every page, and the accessors that have been removed. */
static void drop_everything(struct tree_memory *memory)
{
    size_t kept = 0;
    for (size_t i = 0; i < memory->accessors.count; i++) {
        if (memory->accessors.items[i].spaces)
            memory->accessors.items[kept++] = memory->accessors.items[i];
        else
            release(&memory->accessors.items[i]);
    }
    memory->accessors.count = kept;
    for (size_t i = 0; i < memory->decoders.count; i++)
        for (size_t slot = 0; slot < VIEWS_PER_DECODER; slot++)
            drop_pages(memory, &memory->decoders.items[i]->views[slot]);
    pages_clear(memory);
    memory->is_stale = false;
}

static void update_decoder(struct tree_memory *memory, struct decoder_memory *decoder,
                           struct code_cache *cache)
{
    bool may_have_changed = !memory->page_size;
    if (decoder->selected) {
        uint64_t events = tree_event_count(memory->tree);
        if (decoder->current)
            decoder->current->events = events - decoder->events_at_start;
        decoder->events_at_start = events;
        may_have_changed |= memory->has_callbacks || decoder->selected->resets != memory->resets;
        decoder->current = decoder->selected;
        decoder->checks_lines = false;
        decoder->selected = NULL;
    }
    if (decoder->current &&
        (decoder->found_change || (may_have_changed && !period_begin(memory, decoder)))) {
        code_cache_forget_spaces(cache);
        drop_pages(memory, decoder->current);
        decoder->found_change = decoder->checks_lines = false;
    }
}

/* By now the client has been given every context that has been selected. */
static bool prepare_read(void *self, struct code_cache *cache)
{
    struct tree_memory *memory = self;
    if (memory->is_stale) {
        code_cache_forget(cache);
        drop_everything(memory);
    }
    if (memory->needs_update || !memory->page_size) {
        memory->needs_update = memory->checks_lines = false;
        for (size_t i = 0; i < memory->decoders.count; i++) {
            update_decoder(memory, memory->decoders.items[i], cache);
            memory->checks_lines |= memory->decoders.items[i]->checks_lines;
        }
    }
    return memory->checks_lines;
}

bool memory_add_decoder(struct tree_memory *memory, unsigned number, uint8_t id)
{
    struct decoder_memory *decoder = memory->by_number[number];
    if (!decoder) {
        decoder = calloc(1, sizeof *decoder);
        if (!decoder || !ARRAY_PUSH(memory->decoders, decoder)) {
            free(decoder);
            return false;
        }
        memory->by_number[number] = decoder;
    }
    decoder->id = id;
    return true;
}

void memory_free(struct tree_memory *memory)
{
    for (size_t i = 0; i < memory->accessors.count; i++)
        release(&memory->accessors.items[i]);
    for (size_t i = 0; i < memory->decoders.count; i++) {
        for (size_t slot = 0; slot < VIEWS_PER_DECODER; slot++) {
            free(memory->decoders.items[i]->views[slot].pages.items);
            free(memory->decoders.items[i]->views[slot].line_parts.items);
        }
        free(memory->decoders.items[i]);
    }
    free(memory->accessors.items);
    free(memory->decoders.items);
    pages_clear(memory);
}

/* Each context may use either of two views, so the current one never has to be replaced while its
 * last ranges are still to be checked. */
static struct memory_view *view_for(struct tree_memory *memory, unsigned number,
                                    const cw_context *traced)
{
    struct decoder_memory *decoder = memory->by_number[number];
    struct read_origin origin = {decoder->id, OCSD_MEM_SPACE_ANY};
    struct generic_context context = {0};
    if (traced) {
        context = generic_context_of(traced);
        /* Older headers have no Root or Realm. */
        if (memory_space_of(&context) & OCSD_MEM_SPACE_ANY)
            origin.space = memory_space_of(&context);
    }
    if (!memory->has_callbacks)
        context.context_id = context.vmid = 0;

    size_t pair =
        (context.context_id + 7 * context.vmid + 11 * origin.space) % (VIEWS_PER_DECODER / 2);
    struct memory_view *views = &decoder->views[2 * pair];
    for (struct memory_view *view = views; view < views + 2; view++)
        if (view->origin.id == origin.id && view->origin.space == origin.space &&
            view->context_id == context.context_id && view->vmid == context.vmid)
            return view;

    struct memory_view *view = &views[views[1].space < views[0].space];
    if (view == decoder->current)
        view = &views[view == views];
    if (memory->serial >= SERIAL_LIMIT) {
        memory->serial = 0;
        memory->is_stale = true;
    }
    view->origin = origin;
    view->context_id = context.context_id;
    view->vmid = context.vmid;
    view->index = number * VIEWS_PER_DECODER + (view - decoder->views);
    view->space = ++memory->serial;
    view->period++;
    drop_pages(memory, view);
    return view;
}

static struct code_view select_code(void *self, const struct code_query *query)
{
    struct tree_memory *memory = self;
    struct memory_view *view = view_for(memory, query->source, query->context);
    memory->by_number[query->source]->selected = view;
    memory->needs_update = true;
    /* A client may change what its memory holds when it is given the context. */
    tree_pause(memory->tree);
    return (struct code_view){view->index, view->space, UINT64_MAX};
}

static bool find_code(void *self, const struct code_view *selection, uint64_t address,
                      struct region *region)
{
    struct tree_memory *memory = self;
    struct memory_view *view = &memory->by_number[selection->view / VIEWS_PER_DECODER]
                                    ->views[selection->view % VIEWS_PER_DECODER];
    struct accessor_window window;
    bool found = find_window(memory, view->origin.space, address, &window);
    if (found && window.accessor->mapping)
        *region = (struct region){window.first, window.last - window.first + 1,
                                  window.accessor->bytes + (window.first - window.accessor->first)};
    else if (found)
        found = pages_find(memory, &window, view, address, region);

    memory->is_stale |= memory->footprint > FOOTPRINT_LIMIT;
    /* A client may add memory when it is told that some is missing. */
    if (!found)
        tree_pause(memory->tree);
    return found;
}

struct code_provider memory_provider(struct tree_memory *memory)
{
    memory->page_size = LARGEST_PAGE;
    return (struct code_provider){memory, select_code, find_code, .may_gain_code = true};
}

struct code_checker memory_checker(struct tree_memory *memory)
{
    return (struct code_checker){memory, prepare_read, events_are_current};
}
