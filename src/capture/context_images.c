#include "capture/context_images.h"

#include "image/elf_file.h"

cw_status cw_capture_add_context_image(cw_capture *capture, const char *path, uint64_t address,
                                       uint32_t context_id)
{
    cw_status status = cw_capture_add_image(capture, path, address);
    if (status)
        return status;
    struct given_image image = capture->given.items[--capture->given.count];
    GElf_Ehdr header;
    if (address == CW_NO_ADDRESS && gelf_getehdr(image.module->elf, &header) &&
        header.e_type != ET_EXEC)
        return capture_fail(capture, CW_ERROR_ARGUMENT,
                            "%s can be loaded anywhere, so for one context it needs its load base: "
                            "%s@ADDRESS",
                            path, path);
    return ARRAY_PUSH(capture->context_images, (struct context_image){image, context_id})
               ? CW_OK
               : capture_out_of_memory(capture);
}

/* NULL if out of memory. */
static struct space *space_of(cw_capture *capture, uint32_t context_id)
{
    struct image *image = &capture->image;
    uint64_t *view = map_get(&capture->context_views, context_id, 0);
    if (view && !*view && ARRAY_PUSH(image->spaces, (struct space){0}) &&
        ARRAY_PUSH(image->views, (struct view){{-1, -1, NULL}, (uint32_t)image->spaces.count - 1}))
        *view = image->views.count - 1;
    return view && *view ? &image->spaces.items[image->views.items[*view].space] : NULL;
}

cw_status context_images_add_views(cw_capture *capture)
{
    struct image *image = &capture->image;
    size_t first = image->spaces.count;
    if (capture->context_images.count && (capture->input.self || first != 1))
        return capture_fail(capture, CW_ERROR_ARGUMENT,
                            "an image for one context needs a raw dump; this input names its own "
                            "code");
    bool done = true;
    for (size_t i = 0; done && i < capture->context_images.count; i++) {
        const struct context_image *own = &capture->context_images.items[i];
        struct space *space = space_of(capture, own->context_id);
        done = space && space_add_image(space, own->image.module, own->image.address);
    }
    for (size_t i = first; done && i < image->spaces.count; i++)
        done = capture_add_given(capture, &image->spaces.items[i]);
    return done ? CW_OK : capture_out_of_memory(capture);
}

/* A kernel that runs at EL2 has its thread IDs traced as the VMID. */
void context_images_select(const cw_capture *capture, const cw_context *context,
                           struct code_view *selection)
{
    const uint64_t *view = NULL;
    if (context && context->flags & CW_CONTEXT_HAS_CONTEXT_ID)
        view = map_find(&capture->context_views, context->context_id, 0);
    if (!view && context && context->flags & CW_CONTEXT_HAS_VMID && !context->context_id)
        view = map_find(&capture->context_views, context->vmid, 0);
    if (view) {
        selection->view = (uint32_t)*view;
        selection->space = capture->image.views.items[*view].space;
    }
}
