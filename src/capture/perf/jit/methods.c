#include "capture/perf/jit/methods.h"

#include <ctype.h>

#include "image/mapping_tree.h"

/* A line is the address and the size in hex, and then the name. One with no end was cut short. */
bool perf_map_read(struct methods *methods, cw_module *file)
{
    char *next = file->mapped, *end = next + file->size;
    for (char *line_end; (line_end = memchr(next, '\n', end - next)); next = line_end + 1) {
        line_end[line_end > next && line_end[-1] == '\r' ? -1 : 0] = '\0';
        char *rest;
        struct method method = {.address = strtoull(next, &rest, 16) & ~UINT64_C(1)};
        method.size = isblank((unsigned char)*rest) ? strtoull(rest, &rest, 16) : 0;
        method.name = rest + strspn(rest, " \t");
        if (method.size && method.size <= UINT64_MAX - method.address && method.name > rest &&
            !ARRAY_PUSH(methods->list, method))
            return false;
    }
    return true;
}

/* A method that is only listed again, with no code to tell a difference, is the same method. */
static bool is_repeated(const struct method *first, const struct method *second)
{
    return !second->offset && first->address == second->address && first->size == second->size &&
           strcmp(first->name, second->name) == 0;
}

bool methods_find_replacements(struct methods *methods)
{
    struct mapping_nodes nodes = {0};
    mapping_tree tree = 0;
    bool done = true;
    for (size_t i = 0; done && i < methods->list.count; i++) {
        struct method *method = &methods->list.items[i];
        const struct mapping *old;
        for (uint64_t at = method->address;
             at < method->address + method->size && (old = mapping_tree_seek(&nodes, tree, at)) &&
             old->start < method->address + method->size;
             at = old->start + old->size) {
            struct method *earlier = &methods->list.items[old->module_address - old->start];
            if (is_repeated(earlier, method) && !earlier->replaces && !earlier->replacement) {
                method->size = 0;
            } else {
                method->replaces = true;
                earlier->replacement = earlier->replacement ?: i + 1;
            }
        }
        /* The difference of the two addresses is the index, however the mapping is cut later. */
        done = !method->size ||
               mapping_tree_put(&nodes, &tree,
                                (struct mapping){.start = method->address,
                                                 .size = method->size,
                                                 .module_address = method->address + i});
    }
    mapping_nodes_free(&nodes);
    return done;
}
