/* Looks addresses up by view and by space. */
#include "image/image.h"

#include <stdlib.h>

#include "base/compiler.h"
#include "image/functions.h"

struct view image_view(const struct image *image, uint32_t view)
{
    if (view < image->views.count)
        return image->views.items[view];
    if (is_task_view(view) && image->task_names) {
        struct view of_source = image_view(image, view & SOURCE_VIEW_MASK);
        of_source.thread = task_names_find(image->task_names, view);
        return of_source;
    }
    int32_t tid = view & VIEW_OF_STRANGER ? (int32_t)(view & ~VIEW_OF_STRANGER) : -1;
    return (struct view){.thread = {.pid = -1, .tid = tid}};
}

/* A search through layers of mappings, each of which hides those after it. */
struct mapping_search {
    uint64_t address;
    uint64_t start, end; /* the hole around the address in the layers so far */
    struct mapping found;
};

/* `mapping` is a layer's first that ends above the address, or NULL. */
static bool try_mapping(struct mapping_search *search, const struct mapping *mapping)
{
    if (mapping && mapping->start > search->address)
        search->end = MIN(search->end, mapping->start);
    else if (mapping)
        search->found = mapping_clip(*mapping, search->start, search->end);
    return search->found.size;
}

static bool try_tree(struct mapping_search *search, const struct image *image, mapping_tree tree)
{
    if (try_mapping(search, mapping_tree_seek(&image->nodes, tree, search->address)))
        return true;
    const struct mapping *below = mapping_tree_below(&image->nodes, tree, search->address);
    if (below)
        search->start = MAX(search->start, below->start + below->size);
    return false;
}

static bool try_process(struct mapping_search *search, const struct image *image, size_t index)
{
    if (index >= image->process_spaces.count)
        return false;
    const struct process_space *space = &image->process_spaces.items[index];
    if (try_tree(search, image, image->placed) || try_tree(search, image, space->own) ||
        try_tree(search, image, space->next))
        return true;
    for (int i = 1; i < EXEC_CHAIN_LIMIT && space->before_exec; i++) {
        space = &image->process_spaces.items[space->before_exec - 1];
        if (try_tree(search, image, space->own))
            return true;
    }
    return false;
}

/* The mapping that holds an address, or one of no size. `span` is how far the answer holds. */
static struct mapping find_mapping(const struct image *image, uint32_t space, uint64_t address,
                                   uint64_t *span)
{
    struct mapping_search search = {.address = address, .end = UINT64_MAX};
    bool is_own = space < image->spaces.count
                      ? try_mapping(&search, space_seek(&image->spaces.items[space], address))
                      : try_process(&search, image, space - image->spaces.count);
    const struct mapping *common = is_own ? NULL : space_seek(&image->common, address);
    try_mapping(&search, common);
    *span =
        MAX((search.found.size ? search.found.start + search.found.size : search.end) - address, 1);
    /* Common code is left whole, so that every space shares its blocks. */
    return common && search.found.size ? *common : search.found;
}

bool image_find(const struct image *image, uint32_t space, uint64_t address, struct region *region)
{
    uint64_t span;
    struct mapping mapping = find_mapping(image, space, address, &span);
    if (mapping.bytes)
        *region = (struct region){mapping.start, mapping.size, mapping.bytes};
    return mapping.bytes;
}

struct mapping image_mapping(const struct image *image, uint32_t view, uint64_t address)
{
    uint64_t span;
    return find_mapping(image, image_view(image, view).space, address, &span);
}

/* A file that is missing from one space, such as a guest's kernel, is not what the names are for.
 */
static bool wants_names(const struct image *image, const struct mapping *code)
{
    const cw_function *functions;
    if (!code->size || !code->module->missing)
        return !code->size || !cw_module_functions(code->module, &functions);
    const struct mapping *common = space_seek(&image->common, code->start);
    return common && common->module == code->module;
}

cw_location image_locate_module(const struct image *image, uint32_t view, uint64_t address)
{
    cw_location location = {.address = address};
    struct mapping mapping =
        find_mapping(image, image_view(image, view).space, address, &location.span);
    const struct mapping *names = space_seek(&image->names, address);
    if (names && wants_names(image, &mapping)) {
        uint64_t change = names->start > address ? names->start : names->start + names->size;
        location.span = MIN(location.span, change - address);
        mapping = names->start > address ? mapping : *names;
    }
    if (!mapping.size)
        return location;
    location.module = mapping.module;
    location.address = mapping.module_address + (address - mapping.start);
    return location;
}

cw_location image_locate(const struct image *image, uint32_t view, uint64_t address)
{
    cw_location location = image_locate_module(image, view, address);
    const cw_function *function =
        location.module ? functions_seek(location.module, location.address) : NULL;
    if (!function)
        return location;
    if (function->start <= location.address)
        location.function = function;
    uint64_t change = location.function ? function->end : function->start;
    location.span = MIN(location.span, change - location.address);
    return location;
}

size_t image_code(const struct image *image, uint32_t view, uint64_t address, const uint8_t **bytes)
{
    struct region region = {0};
    *bytes = NULL;
    if (!image_find(image, image_view(image, view).space, address, &region))
        return 0;
    *bytes = region.bytes + (address - region.start);
    return region.size - (address - region.start);
}

void image_free(struct image *image)
{
    for (size_t i = 0; i < image->spaces.count; i++)
        space_free(&image->spaces.items[i]);
    space_free(&image->common);
    space_free(&image->names);
    free(image->spaces.items);
    free(image->process_spaces.items);
    mapping_nodes_free(&image->nodes);
    free(image->views.items);
    task_names_free(image->task_names);
    modules_free(&image->modules);
    *image = (struct image){0};
}
