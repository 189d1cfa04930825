#include "image/task_names.h"

#include <pthread.h>
#include <stdio.h>

#include "base/array.h"
#include "base/compiler.h"
#include "base/map.h"

struct task_name {
    int32_t number;
    char *text;
};

struct task_names {
    pthread_mutex_t lock;
    ARRAY(struct task_name) list;
    struct map views; /* by function name, number and ordinal */
};

struct task_names *task_names_new(void)
{
    struct task_names *names = calloc(1, sizeof *names);
    if (names)
        pthread_mutex_init(&names->lock, NULL);
    return names;
}

void task_names_free(struct task_names *names)
{
    if (!names)
        return;
    for (size_t i = 0; i < names->list.count; i++)
        free(names->list.items[i].text);
    free(names->list.items);
    map_free(&names->views);
    pthread_mutex_destroy(&names->lock);
    free(names);
}

static uint32_t append(struct task_names *names, int32_t number, const char *function,
                       uint32_t ordinal)
{
    size_t index = names->list.count;
    char *text;
    if (index == TASK_NAME_LIMIT || !ARRAY_RESERVE(names->list, index + 1) ||
        asprintf(&text, ordinal > 1 ? "%s#%u" : "%s", function, ordinal) < 0)
        return 0;
    names->list.items[names->list.count++] = (struct task_name){number, text};
    return VIEW_OF_TASK | index << SOURCE_VIEW_BITS;
}

uint32_t task_names_add(struct task_names *names, int32_t number, const char *function,
                        uint32_t ordinal)
{
    pthread_mutex_lock(&names->lock);
    uint64_t *known = map_get(&names->views, (uintptr_t)function, (uint64_t)number << 32 | ordinal);
    if (known && !*known)
        *known = append(names, number, function, ordinal);
    uint32_t view = known ? *known : 0;
    pthread_mutex_unlock(&names->lock);
    return view;
}

cw_thread task_names_find(struct task_names *names, uint32_t view)
{
    size_t index = (view & ~VIEW_OF_TASK) >> SOURCE_VIEW_BITS;
    cw_thread thread = {.pid = -1, .tid = -1};
    pthread_mutex_lock(&names->lock);
    if (index < names->list.count) {
        thread.tid = names->list.items[index].number;
        thread.name = names->list.items[index].text;
    }
    pthread_mutex_unlock(&names->lock);
    return thread;
}
