#include "capture/code.h"

#include <elf.h>

#include "capture/builder.h"
#include "capture/defaults.h"

cw_status cw_capture_add_callback(cw_capture *capture, cw_code_callback *callback, void *self)
{
    if (capture->opened)
        return capture_too_late(capture);
    if (!callback || capture->code.pages)
        return capture_fail(capture, CW_ERROR_ARGUMENT, "a capture takes one callback for code");
    capture->code.pages = code_pages_new(callback, self);
    return capture->code.pages ? CW_OK : capture_out_of_memory(capture);
}

static bool find_real_code(const cw_capture *capture, const struct code_view *selection,
                           uint64_t address, struct region *region)
{
    if (image_find(&capture->image, selection->space, address, region))
        return true;
    if (!capture->code.pages || !code_pages_find(capture->code.pages, address, region))
        return false;
    /* Images win, so the page is cut to the part between them that holds the address. */
    uint64_t start = region->start, span;
    while ((span = image_locate(&capture->image, selection->view, start).span) <= address - start)
        start += span;
    uint64_t skipped = start - region->start;
    *region = (struct region){start, MIN(span, region->size - skipped), region->bytes + skipped};
    return true;
}

/* Position-independent AArch64 code leaves its image only by indirect branches. */
static bool can_have_home(const cw_capture *capture, size_t image)
{
    const cw_module *module = image < MIN(capture->given.count, RELOCATION_LIMIT)
                                  ? capture->given.items[image].module
                                  : NULL;
    return module && module->is_elf && module->code.count && !module->link_base &&
           module->size > EI_CLASS && module->bytes[EI_CLASS] == ELFCLASS64;
}

/* From an image's first code to its last. */
static struct relocated_image extent_of(const cw_capture *capture, size_t image)
{
    const struct given_image *given = &capture->given.items[image];
    const cw_module *module = given->module;
    if (!module->code.count)
        return (struct relocated_image){given->address, module->size, 0};
    uint64_t start = UINT64_MAX, end = 0;
    for (size_t i = 0; i < module->code.count; i++) {
        start = MIN(start, module->code.items[i].address);
        end = MAX(end, module->code.items[i].address + module->code.items[i].size);
    }
    uint64_t bias = given->address == CW_NO_ADDRESS ? 0 : given->address - module->link_base;
    return (struct relocated_image){start + bias, end - start, home_of(image) - bias};
}

static bool overlaps_another(const cw_capture *capture, size_t image, struct relocated_image own)
{
    for (size_t i = 0; i < capture->given.count; i++) {
        struct relocated_image other = extent_of(capture, i);
        if (i != image &&
            (other.start - own.start < own.size || own.start - other.start < other.size))
            return true;
    }
    return false;
}

void capture_relocation(const cw_capture *capture, struct relocation *relocation)
{
    relocation->count = 0;
    for (size_t i = 0; i < capture->sources.count; i++) {
        const cw_source *source = &capture->sources.items[i];
        bool is_etm4 = source->protocol == CW_PROTOCOL_ETM4 || source->protocol == CW_PROTOCOL_ETE;
        if (is_etm4 ? source->registers[CW_TRCIDR8] : protocol_has_flow(source->protocol))
            return;
    }
    size_t count = 0;
    for (size_t i = 0; i < MIN(capture->given.count, RELOCATION_LIMIT); i++) {
        struct relocated_image *image = &relocation->images[i];
        *image = can_have_home(capture, i) ? extent_of(capture, i) : (struct relocated_image){0};
        if (image->size && overlaps_another(capture, i, *image))
            return;
        count = image->size ? i + 1 : count;
    }
    relocation->count = count;
}

bool capture_find_code(const cw_capture *capture, const struct code_view *selection,
                       uint64_t address, struct region *region)
{
    if (!capture->code.version.relocations || !can_have_home(capture, image_at_home(address)))
        return find_real_code(capture, selection, address, region);
    struct relocated_image image = extent_of(capture, image_at_home(address));
    address -= image.to_home;
    if (address - image.start >= image.size || !find_real_code(capture, selection, address, region))
        return false;
    uint64_t start = MAX(region->start, image.start);
    uint64_t end = MIN(region->start + region->size, image.start + image.size);
    *region = (struct region){start + image.to_home, end - start,
                              region->bytes + (start - region->start)};
    return true;
}

size_t cw_capture_code(const cw_capture *capture, uint32_t view, uint64_t address,
                       const uint8_t **bytes)
{
    struct code_view selection = {.view = view, .space = image_view(&capture->image, view).space};
    struct region region;
    *bytes = NULL;
    if (!find_real_code(capture, &selection, address, &region))
        return 0;
    *bytes = region.bytes + (address - region.start);
    return region.size - (address - region.start);
}

struct code_version capture_code_version(const cw_capture *capture)
{
    return capture->code.version;
}

static cw_status check_described(cw_capture *capture)
{
    return capture->described ? CW_OK
                              : capture_fail(capture, CW_ERROR_ARGUMENT,
                                             "code can change only after cw_capture_describe");
}

cw_status cw_capture_replace_code(cw_capture *capture, uint64_t address, const void *bytes,
                                  size_t size)
{
    cw_status status = check_described(capture);
    if (status != CW_OK)
        return status;
    if (!capture->code.replaced &&
        !(capture->code.replaced = modules_add_memory(&capture->image.modules, "memory", NULL, 0)))
        return capture_out_of_memory(capture);
    capture->code.has_replacements = true;
    capture->code.version.replacements++;
    if (capture->code.pages)
        code_pages_drop(capture->code.pages, address, size);
    struct space *space = capture->image.spaces.items;
    struct mapping mapping = {address, bytes ? size : 0, capture->code.replaced, bytes, address};
    return space_remove(space, address, size) && space_add(space, mapping)
               ? CW_OK
               : capture_out_of_memory(capture);
}

cw_status cw_capture_move_image(cw_capture *capture, size_t image, uint64_t address)
{
    cw_status status = check_described(capture);
    if (status != CW_OK)
        return status;
    if (image >= capture->given.count)
        return capture_fail(capture, CW_ERROR_ARGUMENT, "there is no image %zu: %zu were added",
                            image, capture->given.count);
    struct given_image *given = &capture->given.items[image];
    if (address == CW_NO_ADDRESS && !given->module->code.count)
        return capture_fail(capture, CW_ERROR_ARGUMENT, "image %zu needs an address", image);
    if (address == given->address && !capture->code.has_replacements)
        return CW_OK;
    given->address = address;
    if (can_have_home(capture, image))
        capture->code.version.relocations++;
    else
        capture->code.version.moves++;
    capture->code.version.replacements += capture->code.has_replacements;
    capture->code.has_replacements = false;
    struct space *space = capture->image.spaces.items;
    space->mappings.count = 0;
    return capture_add_given(capture, space) ? CW_OK : capture_out_of_memory(capture);
}
