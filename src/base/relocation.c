#include "base/relocation.h"

void relocation_restore_events(const struct relocation *relocation, cw_event *events, size_t count)
{
    for (cw_event *event = events; event < events + count; event++) {
        uint64_t *first, *second = NULL;
        if (event->type == CW_EVENT_RANGE || event->type == CW_EVENT_RANGE_COUNT) {
            first = &event->range.start;
            second = &event->range.end;
        } else if (event->type == CW_EVENT_BRANCH_COUNT) {
            first = &event->branch.from;
            second = &event->branch.to;
        } else if (event->type == CW_EVENT_UNKNOWN_PATH) {
            first = &event->unknown_path.start;
            second = &event->unknown_path.next;
        } else if (event->type == CW_EVENT_EXCEPTION) {
            first = &event->exception.return_address;
        } else if (event->type == CW_EVENT_GAP) {
            first = &event->gap.address;
        } else if (event->type == CW_EVENT_ADDRESS) {
            first = &event->address;
        } else {
            continue;
        }
        *first = real_address(relocation, *first);
        if (second)
            *second = real_address(relocation, *second);
    }
}
