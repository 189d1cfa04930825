/* The tasks of an RTOS that decoders have found. Unlike the rest of an image, this grows while the
 * capture is in use, from any thread. Nothing in it changes once it is added. */
#ifndef IMAGE_TASK_NAMES_H
#define IMAGE_TASK_NAMES_H

#include <corewalk/symbols.h>

/* A task's view is this bit, its index here, and the view that its source had. */
#define VIEW_OF_TASK UINT32_C(0x40000000)

enum {
    SOURCE_VIEW_BITS = 12,
    SOURCE_VIEW_MASK = (1 << SOURCE_VIEW_BITS) - 1,
    TASK_NAME_LIMIT = 1 << 16,
};

struct task_names;

/* NULL if out of memory. */
struct task_names *task_names_new(void);
void task_names_free(struct task_names *names);

/* The bits to add to a source's view, for task `number`, which is the `ordinal`th to have this
 * function's name. 0 if there is no room. */
uint32_t task_names_add(struct task_names *names, int32_t number, const char *function,
                        uint32_t ordinal);

cw_thread task_names_find(struct task_names *names, uint32_t view);

static inline bool is_task_view(uint32_t view)
{
    return view >> 30 == VIEW_OF_TASK >> 30;
}

#endif
