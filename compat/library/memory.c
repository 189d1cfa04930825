/* Finds the code at an address among a tree's accessors. */
#include "library/memory.h"

#include <stdlib.h>
#include <sys/mman.h>

#include "flow/atlas.h"
#include "library/library.h"

enum {
    FOOTPRINT_LIMIT = 128 << 20,
    SERIAL_LIMIT = 1 << 30,
    WORK_PER_PAGE = 16, /* the events that rereading one page is worth */
    TURN_LIMIT = 256,   /* a new space sheds the pages that are no longer used */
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

static void empty(struct tree_memory *memory, struct memory_view *outlook)
{
    outlook->pages.count = 0;
    outlook->edition = ++memory->serial;
    outlook->epoch = memory->epoch;
}

static void drop_what_is_stale(struct tree_memory *memory)
{
    size_t kept = 0;
    for (size_t i = 0; i < memory->accessors.count; i++) {
        if (memory->accessors.items[i].spaces)
            memory->accessors.items[kept++] = memory->accessors.items[i];
        else
            release(&memory->accessors.items[i]);
    }
    memory->accessors.count = kept;
    for (uint32_t view = 0; view < CW_TRACE_ID_COUNT * OUTLOOKS_PER_DECODER; view++)
        if (memory->outlooks[view / OUTLOOKS_PER_DECODER])
            empty(memory, outlook_of(memory, view));
    pages_clear(memory);
    memory->is_stale = false;
}

/* By now the client has heard of every context that has been selected. */
static void prepare(void *self, struct atlas *atlas)
{
    struct tree_memory *memory = self;
    if (memory->is_stale) {
        atlas_forget(atlas);
        drop_what_is_stale(memory);
    }
    while (memory->doubted.count) {
        struct memory_view *outlook = memory->doubted.items[--memory->doubted.count];
        outlook->epoch = memory->epoch;
        if (!pages_are_unchanged(memory, outlook)) {
            atlas_forget_spaces(atlas);
            empty(memory, outlook);
        }
    }
}

void memory_forget(struct tree_memory *memory)
{
    memory->is_stale = true;
    tree_prepare(memory->tree, prepare);
}

bool memory_add_decoder(struct tree_memory *memory, unsigned number, uint8_t id)
{
    memory->ids[number] = id;
    if (!memory->outlooks[number])
        memory->outlooks[number] = calloc(1, sizeof(struct outlooks));
    return memory->outlooks[number];
}

void memory_reset(struct tree_memory *memory)
{
    memory->epoch++;
    memory->doubted.count = 0;
}

void memory_free(struct tree_memory *memory)
{
    for (size_t i = 0; i < memory->accessors.count; i++)
        release(&memory->accessors.items[i]);
    for (unsigned number = 0; number < CW_TRACE_ID_COUNT; number++) {
        for (size_t slot = 0; memory->outlooks[number] && slot < OUTLOOKS_PER_DECODER; slot++)
            free(memory->outlooks[number]->slots[slot].pages.items);
        free(memory->outlooks[number]);
    }
    free(memory->accessors.items);
    free(memory->doubted.items);
    pages_clear(memory);
}

/* What tells one outlook from another. */
static struct memory_view identity_of(const struct tree_memory *memory,
                                      const struct circumstances *circumstances)
{
    struct memory_view identity = {
        .origin = {memory->ids[circumstances->source], OCSD_MEM_SPACE_ANY}};
    if (!circumstances->context)
        return identity;
    struct generic_context context = generic_context_of(circumstances->context);
    /* Older headers have no Root or Realm. */
    if (memory_space_of(&context) & OCSD_MEM_SPACE_ANY)
        identity.origin.space = memory_space_of(&context);
    if (memory->has_callbacks) {
        identity.context_id = context.context_id;
        identity.vmid = context.vmid;
    }
    return identity;
}

/* There are two ways to be sure of code that may have changed. In a new space each page is reread
 * if it is entered, but every branch target has to be looked up again. In the old space all of its
 * pages are reread at once, which is cheaper while turns are long. */
static bool keeps_its_space(struct tree_memory *memory, struct memory_view *outlook)
{
    if (outlook->epoch == memory->epoch || !outlook->pages.count)
        return true;
    uint64_t cost = outlook->pages.count * WORK_PER_PAGE;
    if (outlook->credit < cost || ++outlook->turns == TURN_LIMIT)
        return false;
    outlook->credit -= cost;
    tree_prepare(memory->tree, prepare);
    return ARRAY_PUSH(memory->doubted, outlook);
}

static void begin_space(struct tree_memory *memory, struct memory_view *outlook,
                        struct memory_view identity)
{
    if (memory->serial >= SERIAL_LIMIT) {
        memory->serial = 0;
        memory_forget(memory);
    }
    identity.pages = outlook->pages;
    identity.space = ++memory->serial;
    *outlook = identity;
    empty(memory, outlook);
}

static struct selection select_code(void *self, const struct circumstances *circumstances)
{
    struct tree_memory *memory = self;
    struct outlooks *outlooks = memory->outlooks[circumstances->source];
    uint64_t work = tree_work(memory->tree);
    if (outlooks->current)
        outlooks->current->credit += work - outlooks->work_at_start;
    outlooks->work_at_start = work;

    /* A client may change what its memory holds when it hears of the context. */
    tree_pause(memory->tree);
    memory->epoch += memory->has_callbacks;

    struct memory_view identity = identity_of(memory, circumstances);
    uint32_t slot = (identity.context_id + 7 * identity.vmid + 11 * identity.origin.space) %
                    OUTLOOKS_PER_DECODER;
    struct memory_view *outlook = outlooks->current = &outlooks->slots[slot];
    if (memcmp(&outlook->origin, &identity.origin, sizeof identity.origin) != 0 ||
        outlook->context_id != identity.context_id || outlook->vmid != identity.vmid ||
        !keeps_its_space(memory, outlook))
        begin_space(memory, outlook, identity);
    return (struct selection){circumstances->source * OUTLOOKS_PER_DECODER + slot, outlook->space,
                              UINT64_MAX};
}

static bool find_code(void *self, const struct selection *selection, uint64_t address,
                      struct region *region)
{
    struct tree_memory *memory = self;
    struct accessor_window window;
    bool found =
        find_window(memory, outlook_of(memory, selection->view)->origin.space, address, &window);
    if (found && window.accessor->mapping)
        *region = (struct region){window.first, window.last - window.first + 1,
                                  window.accessor->bytes + (window.first - window.accessor->first)};
    else if (found)
        found = pages_find(memory, &window, selection->view, address, region);

    if (memory->footprint > FOOTPRINT_LIMIT)
        memory_forget(memory);
    /* A client may add memory when it hears that some is missing. */
    if (!found)
        tree_pause(memory->tree);
    return found;
}

struct code_provider memory_provider(struct tree_memory *memory)
{
    memory->page_size = LARGEST_PAGE;
    return (struct code_provider){memory, select_code, find_code, .may_gain_code = true};
}
