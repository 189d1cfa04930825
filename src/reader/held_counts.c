#include "reader/held_counts.h"

bool held_counts_add(struct held_counts *held, const cw_event *event)
{
    bool is_range = event->type == CW_EVENT_RANGE_COUNT;
    const cw_range *range = &event->range;
    uint64_t first = is_range ? range->start : event->branch.from;
    uint64_t second = is_range ? range->end : event->branch.to;
    uint64_t kind = is_range ? (uint32_t)(range->isa << 16 | range->waypoint << 8 | range->flags)
                             : event->branch.to_view;
    uint64_t *number = map_get(&held->index, first ^ (uint64_t)event->view << 40,
                               second ^ (kind << 1 | is_range) << 32);
    if (!number)
        return false;
    cw_event *same = *number ? &held->events.items[*number - 1] : NULL;
    if (same && same->type == event->type && same->view == event->view &&
        (is_range ? !memcmp(&same->range, range, sizeof *range)
                  : same->branch.from == first && same->branch.to == second &&
                        same->branch.to_view == kind)) {
        same->count += event->count;
        return true;
    }
    *number = ARRAY_PUSH(held->events, *event) ? held->events.count : 0;
    return *number;
}

void held_counts_finish(struct held_counts *held, const struct wrong_code *wrong)
{
    if (!wrong->parts.count)
        return;
    size_t kept = 0;
    for (size_t i = 0; i < held->events.count; i++)
        if (!wrong_code_touches(wrong, &held->events.items[i]))
            held->events.items[kept++] = held->events.items[i];
    held->events.count = kept;
}

void held_counts_free(struct held_counts *held)
{
    free(held->events.items);
    map_free(&held->index);
    *held = (struct held_counts){0};
}
