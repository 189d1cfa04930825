/* A routine is [short name, module], and then its full name if that differs and there is room. */
#include "report/routine_list.h"

#include <search.h>

#include "common/process.h"
#include "format/short_name.h"

enum {
    NAME_BUDGET = 1 << 20, /* bytes of the list, after which names are cut harder */
    MOST_FULL_BYTES = 800,
    MOST_SHORT_BYTES = 120,
    MOST_LATE_BYTES = 48,
    MOST_MODULE_BYTES = 60,
};

struct listed_routine {
    cw_routine routine;
    size_t place;
};

int compare_shared_routines(const void *left, const void *right)
{
    const cw_routine *a = left, *b = right;
    return compare_numbers((uintptr_t)a->module, (uintptr_t)b->module)
               ?: compare_numbers((uintptr_t)a->function, (uintptr_t)b->function)
                  ?: (a->function ? 0 : strcmp(a->name, b->name));
}

/* A name that is too long loses its start, since the method is at its end. */
static void json_name_end(struct text *text, const char *name, size_t most)
{
    struct text end = {0};
    if (strlen(name) > most) {
        text_add(&end, "…");
        for (name += strlen(name) - most; (*name & 0xc0) == 0x80;)
            name++;
    }
    text_add(&end, name);
    json_short_string(text, NULL, text_terminated(&end), 2 * most);
    text_free(&end);
}

static void json_routine(struct text *text, const cw_routine *routine)
{
    bool has_room = text->size < NAME_BUDGET;
    struct text name = {0};
    if (routine->function)
        add_short_name(&name, routine->name);
    else
        text_add(&name, routine->name);
    json_array(text, NULL);
    json_name_end(text, text_terminated(&name), has_room ? MOST_SHORT_BYTES : MOST_LATE_BYTES);
    json_short_string(text, NULL,
                      routine->module ? basename(cw_module_path(routine->module)) : NULL,
                      MOST_MODULE_BYTES);
    if (has_room && (name.size > MOST_SHORT_BYTES || strcmp(name.bytes, routine->name) != 0))
        json_short_string(text, NULL, routine->name, MOST_FULL_BYTES);
    json_end_array(text);
    text_free(&name);
}

size_t routine_list_find(const struct routine_list *list, const cw_routine *routine)
{
    struct listed_routine *const *found = tfind(routine, &list->tree, compare_shared_routines);
    return found ? (*found)->place : SIZE_MAX;
}

size_t routine_list_place(struct routine_list *list, const cw_routine *routine)
{
    size_t place = routine_list_find(list, routine);
    if (place != SIZE_MAX)
        return place;
    struct listed_routine *added = must(malloc(sizeof *added));
    *added = (struct listed_routine){*routine, list->count};
    must(tsearch(added, &list->tree, compare_shared_routines));
    json_routine(json_gather(&list->text), routine);
    return list->count++;
}

void routine_list_free(struct routine_list *list)
{
    text_free(&list->text);
    tdestroy(list->tree, free);
}
