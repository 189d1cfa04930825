/* Events are only copied as they come. They are looked at when the array is full, and then only as
 * far back as it takes to find enough different ones. */
#include "analysis/history.h"

#include "image/lines.h"

enum {
    CAPACITY = 4096,
    UNFOLDED = 256, /* the latest events, which stay as they came */
    DIFFERENT = 128,
    SLOT_BITS = 9,
};

static void event_key(const cw_event *event, uint64_t key[2])
{
    if (event->type == CW_EVENT_RANGE) {
        key[0] = event->range.start;
        key[1] = pair(event->view, event->range.instructions);
    } else if (event->type == CW_EVENT_EXCEPTION) {
        key[0] = (uintptr_t)event->exception.name;
        key[1] = pair(event->exception.number, 0);
    } else {
        key[0] = event->gap.reason;
        key[1] = 0;
    }
}

static uint64_t count_of(const struct history *history, size_t index)
{
    return index < history->folded ? history->events.items[index].count : 1;
}

static void fold(struct history *history)
{
    if (history->events.count <= history->folded + UNFOLDED)
        return;
    struct {
        uint64_t key[2];
        cw_event *folded;
    } different[DIFFERENT];
    uint8_t slots[1 << SLOT_BITS] = {0}; /* one more than an index into `different` */
    cw_event folded[DIFFERENT], *first = folded + DIFFERENT;
    cw_event *events = history->events.items;
    size_t tail = history->events.count - UNFOLDED, count = 0;
    for (size_t i = history->events.count; i--;) {
        uint64_t key[2];
        event_key(&events[i], key);
        size_t slot = (key[0] + key[1]) * UINT64_C(0x9e3779b97f4a7c15) >> (64 - SLOT_BITS);
        while (slots[slot] && memcmp(different[slots[slot] - 1].key, key, sizeof key) != 0)
            slot = (slot + 1) % COUNT_OF(slots);
        if (!slots[slot]) {
            if (count == DIFFERENT)
                break;
            memcpy(different[count].key, key, sizeof key);
            different[count].folded = NULL;
            slots[slot] = ++count;
        }
        if (i >= tail)
            continue;
        cw_event **kept = &different[slots[slot] - 1].folded;
        if (!*kept) {
            *(*kept = --first) = events[i];
            first->count = 0;
        }
        (*kept)->count += count_of(history, i);
    }
    history->folded = folded + DIFFERENT - first;
    history->events.count = history->folded + UNFOLDED;
    memmove(events + history->folded, events + tail, UNFOLDED * sizeof *events);
    memcpy(events, first, history->folded * sizeof *events);
}

bool history_add(struct history *history, const cw_event *events, size_t count)
{
    for (size_t taken; count; events += taken, count -= taken) {
        if (history->events.count == CAPACITY)
            fold(history);
        taken = MIN(count, CAPACITY - history->events.count);
        if (!ARRAY_RESERVE(history->events, history->events.count + taken))
            return false;
        memcpy(history->events.items + history->events.count, events, taken * sizeof *events);
        history->events.count += taken;
    }
    return true;
}

bool history_copy(struct history *to, struct history *from)
{
    fold(from);
    to->events.count = 0;
    to->folded = from->folded;
    return history_add(to, from->events.items, from->events.count);
}

struct line_listing {
    const cw_capture *capture;
    TABLE(cw_frame) lines;
    struct map runs; /* of each instruction */
    size_t limit;
    bool is_full, failed;
};

/* Finds a row, or adds an empty one. NULL if there is no room. */
static cw_frame *find_row(struct line_listing *listing, uint64_t first, uint64_t second)
{
    if (listing->lines.count == listing->limit &&
        !map_find(&listing->lines.numbers, first, second)) {
        listing->is_full = true;
        return NULL;
    }
    cw_frame *row = TABLE_GET(listing->lines, first, second, (cw_frame){0});
    listing->failed |= !row;
    return row;
}

/* A line ran as often as its most executed instruction. */
static void list_instruction(struct line_listing *listing, uint32_t view, uint64_t address,
                             uint64_t count)
{
    cw_location place = cw_capture_locate(listing->capture, view, address);
    cw_line_range line =
        place.module ? lines_row_at(place.module, place.address) : (cw_line_range){.file = NULL};
    const cw_function *functions;
    cw_frame *row;
    if (line.file)
        row = find_row(listing, (uintptr_t)line.file, line.line);
    else if (place.function)
        row = find_row(listing, (uintptr_t)place.function, 0);
    else if (place.module && cw_module_functions(place.module, &functions))
        row = find_row(listing, (uintptr_t)place.module, 0); /* the insides of a library */
    else
        row = find_row(listing, (uintptr_t)place.module, place.address | UINT64_C(1) << 63);
    uint64_t *runs = map_get(&listing->runs, (uintptr_t)place.module, place.address);
    listing->failed |= !runs;
    if (!row || !runs)
        return;
    if (!row->count)
        *row = frame_at(listing->capture, view, address);
    *runs += count;
    row->count = MAX(row->count, *runs);
}

/* Latest first. Code with no symbol has a row for each range, and not for each instruction. */
static void list_range(struct line_listing *listing, const cw_event *event, uint64_t count)
{
    ARRAY(uint64_t) addresses = {0};
    for (uint64_t at = event->range.start, size = 1; size && at < event->range.end; at += size) {
        const uint8_t *code;
        size_t available = cw_capture_code(listing->capture, event->view, at, &code);
        size = cw_instruction_size(event->range.isa, code, available);
        if (!addresses.count || cw_capture_locate(listing->capture, event->view, at).function)
            listing->failed |= !ARRAY_PUSH(addresses, at);
    }
    while (addresses.count)
        list_instruction(listing, event->view, addresses.items[--addresses.count], count);
    free(addresses.items);
}

static void list_mark(struct line_listing *listing, const cw_event *event, uint64_t count)
{
    bool is_gap = event->type == CW_EVENT_GAP;
    const char *name = is_gap ? cw_gap_reason_name(event->gap.reason) : event->exception.name;
    cw_frame *row = find_row(listing, (uintptr_t)name, is_gap ? 0 : event->exception.number);
    if (row && !row->count)
        *row = (cw_frame){is_gap ? CW_FRAME_GAP : CW_FRAME_EXCEPTION,
                          is_gap ? event->gap.address : CW_NO_ADDRESS, NULL, CW_NO_ADDRESS,
                          .function = name};
    if (row)
        row->count += count;
}

bool history_list(const struct history *history, const cw_capture *capture, uint32_t view,
                  uint64_t fault, size_t limit, struct frame_list *lines, uint64_t *instructions)
{
    struct line_listing listing = {capture, .limit = limit};
    *instructions = 0;
    if (fault != CW_NO_ADDRESS)
        list_instruction(&listing, view, fault, 1);
    /* The folded events are taken all or not at all, since their runs were interleaved. */
    for (size_t i = history->events.count; i && (!listing.is_full || i < history->folded); i--) {
        const cw_event *event = &history->events.items[i - 1];
        uint64_t count = count_of(history, i - 1);
        if (event->type == CW_EVENT_RANGE) {
            list_range(&listing, event, count);
            *instructions += count * event->range.instructions;
        } else {
            list_mark(&listing, event, count);
        }
    }
    lines->list.count = 0;
    while (listing.lines.count)
        listing.failed |= !ARRAY_PUSH(lines->list, listing.lines.items[--listing.lines.count]);
    TABLE_FREE(listing.lines);
    map_free(&listing.runs);
    return !listing.failed;
}
