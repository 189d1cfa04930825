#include "capture/perf/recording.h"

#include <stdlib.h>

bool recording_set_build_id(struct recording *recording, const char *path, const char *build_id)
{
    uint64_t *number = map_get(&recording->build_id_numbers, (uintptr_t)path, 0);
    if (!number || !ARRAY_PUSH(recording->build_ids, build_id))
        return false;
    *number = recording->build_ids.count;
    return true;
}

const char *recording_build_id(const struct recording *recording, const char *path)
{
    const uint64_t *number = map_find(&recording->build_id_numbers, (uintptr_t)path, 0);
    return number ? recording->build_ids.items[*number - 1] : "";
}

bool is_generated_code(const char *name)
{
    static const char *const prefixes[] = {"//anon", "[anon",   "[heap",
                                           "[stack", "/memfd:", "/dev/"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (strncmp(name, prefixes[i], strlen(prefixes[i])) == 0)
            return true;
    return false;
}

void recording_free(struct recording *recording)
{
    free(recording->units.items);
    free(recording->announcements.items);
    free(recording->chunks.items);
    free(recording->fragments.items);
    free(recording->changes.items);
    free(recording->reused.items);
    kernel_records_free(&recording->kernel_records);
    free(recording->build_ids.items);
    map_free(&recording->build_id_numbers);
    texts_free(&recording->texts);
}
