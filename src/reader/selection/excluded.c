#include "reader/selection/excluded.h"

#include <regex.h>

#include "capture/perf/timeline.h"

static cw_status begin_excluding(cw_selection *selection)
{
    size_t count = selection->capture->image.views.count;
    if (!timeline_of(selection->capture))
        return selection_refuse(selection, "only a recording has processes to exclude");
    if (!selection->excluded.items && !(selection->excluded.items = calloc(count, sizeof(bool))))
        return CW_ERROR_MEMORY;
    selection->excluded.count = count;
    return CW_OK;
}

/* A process has the name of its first thread, and views are in the order of time. Other threads get
 * no new view when it is renamed, so they also go by its last name. */
static bool exclude_matches(cw_selection *selection, const regex_t *pattern)
{
    const struct view *views = selection->capture->image.views.items;
    struct map matches = {0}; /* by process: whether its name does */
    bool done = true;
    for (size_t i = 0; done && i < selection->excluded.count; i++) {
        const cw_thread *thread = &views[i].thread;
        uint64_t *is_match = map_get(&matches, (uint32_t)thread->pid, 0);
        if (is_match && thread->tid == thread->pid)
            *is_match = thread->name && regexec(pattern, thread->name, 0, NULL, 0) == 0;
        selection->excluded.items[i] |= is_match && *is_match;
        done = is_match;
    }
    for (size_t i = 0; done && i < selection->excluded.count; i++)
        selection->excluded.items[i] |= views[i].thread.tid != views[i].thread.pid &&
                                        *map_find(&matches, (uint32_t)views[i].thread.pid, 0);
    map_free(&matches);
    return done;
}

cw_status exclude_by_name(cw_selection *selection, char *pattern)
{
    regex_t compiled;
    if (!*pattern || regcomp(&compiled, pattern, REG_EXTENDED | REG_NOSUB))
        return CW_ERROR_FORMAT;
    cw_status status = begin_excluding(selection);
    if (!status && !exclude_matches(selection, &compiled))
        status = CW_ERROR_MEMORY;
    regfree(&compiled);
    return status;
}

cw_status exclude_recorder(cw_selection *selection, char *value)
{
    if (strcmp(value, "yes") != 0)
        return strcmp(value, "no") == 0 ? CW_OK : CW_ERROR_FORMAT;
    cw_status status = begin_excluding(selection);
    if (status)
        return status;
    int32_t recorder = timeline_of(selection->capture)->recorder;
    if (!recorder)
        return exclude_by_name(selection, (char[]){"(^|/)(simple)?perf$"});
    for (size_t i = 0; i < selection->excluded.count; i++)
        selection->excluded.items[i] |= cw_capture_thread(selection->capture, i).pid == recorder;
    return CW_OK;
}
