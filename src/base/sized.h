/* Passes public structs to and from a caller that was compiled with other sizes for them. Members
 * are only ever added at the end, so the shorter form of a struct is the start of the longer. */
#ifndef BASE_SIZED_H
#define BASE_SIZED_H

#include "base/array.h"
#include "base/compiler.h"

/* Copies the members that both forms have, and zeroes the rest of `to`. */
static inline void copy_sized(void *to, size_t to_size, const void *from, size_t from_size)
{
    if (LIKELY(to_size == from_size)) {
        memmove(to, from, from_size);
        return;
    }
    size_t shared = MIN(to_size, from_size);
    memmove(to, from, shared);
    memset((char *)to + shared, 0, to_size - shared);
}

/* The same, from a caller. False if it has set a member that this release does not have. */
bool take_sized(void *own, size_t own_size, const void *given, size_t given_size);

static inline void *sized_item(void *items, size_t index, size_t item_size)
{
    return items ? (char *)items + index * item_size : NULL;
}

/* Lays an array's items out again, `size` bytes apart. After that the library may only empty or
 * free the array. False if out of memory. */
#define ARRAY_RESIZE_ITEMS(array, size)                                                         \
    array_resize_items(&(array).items, &(array).capacity, (array).count, sizeof *(array).items, \
                       size)

/* The same, and points the caller at the items. */
#define ARRAY_GIVE(array, size, items_pointer, count_pointer) \
    ({                                                        \
        bool resized_ = ARRAY_RESIZE_ITEMS(array, size);      \
        *(items_pointer) = (array).items;                     \
        *(count_pointer) = resized_ ? (array).count : 0;      \
        resized_;                                             \
    })

bool array_resize_items(void *items_pointer, size_t *capacity, size_t count, size_t old_size,
                        size_t new_size);

#endif
