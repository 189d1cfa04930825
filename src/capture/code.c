#include "capture/code.h"

#include "capture/builder.h"

cw_status cw_capture_add_callback(cw_capture *capture, cw_code_callback *callback, void *self)
{
    if (capture->opened)
        return capture_too_late(capture);
    if (!callback || capture->code.pages)
        return capture_fail(capture, CW_ERROR_ARGUMENT, "a capture takes one callback for code");
    capture->code.pages = code_pages_new(callback, self);
    return capture->code.pages ? CW_OK : capture_out_of_memory(capture);
}

bool capture_find_code(const cw_capture *capture, const struct selection *selection,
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

size_t cw_capture_code(const cw_capture *capture, uint32_t view, uint64_t address,
                       const uint8_t **bytes)
{
    struct selection selection = {.view = view, .space = image_view(&capture->image, view).space};
    struct region region;
    *bytes = NULL;
    if (!capture_find_code(capture, &selection, address, &region))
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
    capture->code.version.moves++;
    capture->code.version.replacements += capture->code.has_replacements;
    capture->code.has_replacements = false;
    struct space *space = capture->image.spaces.items;
    space->mappings.count = 0;
    return capture_add_given(capture, space) ? CW_OK : capture_out_of_memory(capture);
}
