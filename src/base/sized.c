#include "base/sized.h"

#include <corewalk/event.h>
#include <corewalk/source.h>

_Static_assert(sizeof(cw_event) == 40, "callers' arrays of events have no size beside them");
_Static_assert(CW_GAP_REASON_COUNT <= CW_GAP_REASON_LIMIT, "cw_totals has no room for a reason");
_Static_assert(CW_REGISTER_COUNT <= CW_REGISTER_LIMIT, "cw_source has no room for a register");

bool take_sized(void *own, size_t own_size, const void *given, size_t given_size)
{
    copy_sized(own, own_size, given, given_size);
    for (size_t i = own_size; i < given_size; i++)
        if (((const char *)given)[i])
            return false;
    return true;
}

bool array_resize_items(void *items_pointer, size_t *capacity, size_t count, size_t old_size,
                        size_t new_size)
{
    if (new_size == old_size || !count)
        return true;
    size_t needed = count * new_size / old_size + 1;
    if (needed > *capacity && !array_grow(items_pointer, capacity, needed, old_size))
        return false;
    char *items;
    memcpy(&items, items_pointer, sizeof items);
    /* Items that spread out move from the last, so that none overwrites one that has yet to move.
     */
    for (size_t step = 0; step < count; step++) {
        size_t i = new_size < old_size ? step : count - 1 - step;
        copy_sized(items + i * new_size, new_size, items + i * old_size, old_size);
    }
    return true;
}
