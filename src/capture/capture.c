/* A capture's life, and what is asked of one that is open. */
#include "capture/builder.h"

#include <stdlib.h>

#include "capture/context_images.h"
#include "capture/hex/records.h"
#include "capture/infer/sample.h"
#include "image/archive.h"

cw_capture *cw_capture_new(void)
{
    return calloc(1, sizeof(cw_capture));
}

void cw_capture_free(cw_capture *capture)
{
    if (!capture)
        return;
    if (capture->parts.free)
        capture->parts.free(capture->parts.self);
    if (capture->input.free)
        capture->input.free(capture->input.self);
    for (size_t i = 0; i < capture->files.count; i++)
        file_close(capture->files.items[i]);
    for (size_t i = 0; i < capture->texts.count; i++)
        free(capture->texts.items[i]);
    options_free(&capture->options);
    image_free(&capture->image);
    code_pages_free(capture->code.pages);
    free(capture->given.items);
    free(capture->symbols.items);
    free(capture->context_images.items);
    map_free(&capture->context_views);
    text_pokes_free(&capture->text_pokes);
    free(capture->sources.items);
    free(capture->buffers.items);
    free(capture->extents.items);
    free(capture->files.items);
    map_free(&capture->files_read);
    free(capture->notes.items);
    free(capture->inferred.items);
    free(capture->texts.items);
    free(capture);
}

const char *cw_capture_error(const cw_capture *capture)
{
    return capture->error ? capture->error : cw_status_name(CW_OK);
}

static cw_status give(cw_capture *capture, cw_module *module, uint64_t address)
{
    if (!module || !ARRAY_PUSH(capture->given, (struct given_image){module, address}))
        return capture_out_of_memory(capture);
    return CW_OK;
}

cw_status cw_capture_add_image(cw_capture *capture, const char *path, uint64_t address)
{
    if (capture->opened)
        return capture_too_late(capture);
    cw_module *module = modules_load(&capture->image.modules, path);
    if (!module)
        return capture_check_read(capture, CW_ERROR_IO, path);
    if (module->problem)
        return capture_fail(capture, CW_ERROR_FORMAT, "%s %s%s", path, module->problem,
                            module->lacks_code ? "; give it with --symbols" : "");
    cw_status status = records_read_code(capture, &module);
    if (status != CW_OK)
        return status;
    if (!module->code.count && address == CW_NO_ADDRESS && !is_archive(module->bytes, module->size))
        return capture_fail(capture, CW_ERROR_ARGUMENT,
                            "%s is not an ELF file, so it needs an address: %s@ADDRESS", path,
                            path);
    if (address != CW_NO_ADDRESS && address % 2)
        return capture_fail(capture, CW_ERROR_ARGUMENT,
                            "%s cannot be at an odd address. If bit 0 marks Thumb code, leave it "
                            "out: %s@%#llx",
                            path, path, (unsigned long long)address - 1);
    return give(capture, module, address);
}

cw_status cw_capture_add_memory(cw_capture *capture, uint64_t address, const void *bytes,
                                size_t size)
{
    if (capture->opened)
        return capture_too_late(capture);
    if (address == CW_NO_ADDRESS || (size && !bytes))
        return capture_fail(capture, CW_ERROR_ARGUMENT, "code needs bytes and an address");
    return give(capture, modules_add_memory(&capture->image.modules, "memory", bytes, size),
                address);
}

size_t cw_capture_source_count(const cw_capture *capture)
{
    return capture->sources.count;
}

const cw_source *cw_capture_source(const cw_capture *capture, size_t index)
{
    return index < capture->sources.count ? &capture->sources.items[index] : NULL;
}

size_t cw_capture_buffer_count(const cw_capture *capture)
{
    return capture->buffers.count;
}

const cw_buffer *cw_capture_buffer(const cw_capture *capture, size_t index)
{
    return index < capture->buffers.count ? &capture->buffers.items[index].description : NULL;
}

size_t cw_capture_inferred(const cw_capture *capture, const cw_setting **settings)
{
    *settings = capture->inferred.items;
    return capture->inferred.count;
}

bool cw_capture_is_live(const cw_capture *capture)
{
    bool is_live = capture_is_in_parts(capture);
    for (size_t i = 0; i < capture->buffers.count; i++)
        is_live |= capture->buffers.items[i].description.size == SIZE_OF_STREAM;
    return is_live;
}

bool capture_is_described(const cw_capture *capture)
{
    return capture->described;
}

bool capture_selects(const cw_capture *capture, size_t source)
{
    return !capture->options.id_count || capture->options.ids[capture->sources.items[source].id];
}

bool capture_asks_for(const cw_capture *capture, int id)
{
    return id == EVERY_ID ? capture->options.id_count : capture->options.ids[id];
}

const char *capture_first_image(const cw_capture *capture, uint64_t *base)
{
    if (!capture->given.count)
        return NULL;
    const struct given_image *first = capture->given.items;
    bool is_placed = first->address != CW_NO_ADDRESS;
    *base = is_placed ? first->address : first->module->link_base;
    return is_placed || *base ? first->module->path : NULL;
}

size_t capture_notes(const cw_capture *capture, const cw_finding **notes)
{
    *notes = capture->notes.items;
    return capture->notes.count;
}

/* The selection is made again at each timestamp, until the last change has been made. */
static void select_poked_kernel(const cw_capture *capture, uint64_t timestamp,
                                struct code_view *selection)
{
    const struct text_pokes *pokes = &capture->text_pokes;
    const struct capture_input *input = &capture->input;
    bool has_clock = pokes->are_timed && input->nanoseconds;
    uint64_t time = has_clock && timestamp ? input->nanoseconds(input->self, timestamp) : 0;
    selection->space = text_pokes_space(pokes, time);
    if (has_clock && time < pokes->times.items[pokes->times.count - 1])
        selection->until = timestamp + 1;
}

static struct code_view select_code(void *self, const struct code_query *query)
{
    const cw_capture *capture = self;
    const struct capture_input *input = &capture->input;
    struct code_view selection =
        input->select ? input->select(input->self, query) : (struct code_view){.until = UINT64_MAX};
    context_images_select(capture, query->context, &selection);
    /* In a recording, space 0 is the kernel's. */
    if (capture->text_pokes.times.count && selection.space == 0)
        select_poked_kernel(capture, query->timestamp, &selection);
    return selection;
}

static bool find_code(void *self, const struct code_view *selection, uint64_t address,
                      struct region *region)
{
    const cw_capture *capture = self;
    return selection->space & SPACE_OF_POKED_KERNEL
               ? text_pokes_find(&capture->text_pokes, &capture->image, selection->space, address,
                                 region)
               : capture_find_code(capture, selection, address, region);
}

static uint64_t tell_time(void *self, uint64_t timestamp)
{
    const struct capture_input *input = &((const cw_capture *)self)->input;
    return input->nanoseconds ? input->nanoseconds(input->self, timestamp) : timestamp;
}

bool cw_capture_counts_nanoseconds(const cw_capture *capture)
{
    return capture->input.nanoseconds;
}

bool capture_has_parallel_buffers(const cw_capture *capture)
{
    return capture->input.has_parallel_buffers;
}

uint64_t capture_buffer_time(const cw_capture *capture, size_t buffer)
{
    return capture->input.buffer_time(capture->input.self, buffer);
}

size_t capture_buffer_recorder(const cw_capture *capture, size_t buffer)
{
    const struct buffer *saved = &capture->buffers.items[buffer];
    return saved->description.first_source + saved->recorder;
}

struct code_provider capture_code_provider(const cw_capture *capture)
{
    /* Other providers change their `self`; this one only reads it. */
    union {
        const cw_capture *capture;
        void *self;
    } pointer = {capture};
    return (struct code_provider){pointer.self, select_code, find_code, .time = tell_time};
}

const char *capture_loss_before(const cw_capture *capture, size_t buffer)
{
    return capture->buffers.items[buffer].loss_before;
}

cw_status capture_read(const cw_capture *capture, size_t buffer, uint64_t position, uint8_t *bytes,
                       size_t capacity, struct piece *piece)
{
    const struct buffer *within = &capture->buffers.items[buffer];
    *piece = (struct piece){0, within->description.offset};
    for (size_t i = 0; i < within->extent_count; i++) {
        const struct extent *extent = &capture->extents.items[within->first_extent + i];
        piece->offset = extent->shown_offset + MIN(position, extent->size);
        if (position < extent->size)
            return file_read(extent->file, extent->offset + position, bytes,
                             (size_t)MIN(capacity, extent->size - position), &piece->size);
        position -= extent->size;
    }
    return CW_OK;
}

const struct extent *capture_stream_of(const cw_capture *capture, size_t buffer)
{
    const struct buffer *within = &capture->buffers.items[buffer];
    return within->description.size == SIZE_OF_STREAM && within->extent_count
               ? &capture->extents.items[within->first_extent]
               : NULL;
}

cw_status capture_peek(const cw_capture *capture, size_t buffer, uint64_t position, uint8_t *bytes,
                       size_t *size)
{
    const struct buffer *within = &capture->buffers.items[buffer];
    if (within->description.size == SIZE_OF_STREAM && within->extent_count) {
        const struct extent *stream = &capture->extents.items[within->first_extent];
        struct file *file = stream->file;
        uint64_t index = stream->offset + position - (file->taken - file->kept);
        *size =
            dump_read(&(struct dump){.file = file, .size = file->ahead.count}, index, bytes, *size);
        return CW_OK;
    }
    cw_status status = CW_OK;
    struct piece piece = {.size = 1};
    size_t done = 0;
    for (; status == CW_OK && piece.size && done < *size; done += piece.size)
        status = capture_read(capture, buffer, position + done, bytes + done, *size - done, &piece);
    *size = done;
    return status;
}
