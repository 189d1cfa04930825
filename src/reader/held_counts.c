#include "reader/held_counts.h"

static bool is_same(const cw_event *a, const cw_event *b)
{
    if (a->type != b->type || a->view != b->view)
        return false;
    if (a->type == CW_EVENT_RANGE_COUNT)
        return memcmp(&a->range, &b->range, sizeof a->range) == 0;
    return a->branch.from == b->branch.from && a->branch.to == b->branch.to &&
           a->branch.to_view == b->branch.to_view;
}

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
    if (*number && is_same(&held->events.items[*number - 1], event)) {
        held->events.items[*number - 1].count += event->count;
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
