#include "capture/builder.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "protocol/architecture.h"

__attribute__((format(printf, 2, 0))) static const char *
keep_text(cw_capture *capture, const char *format, va_list arguments)
{
    char *text;
    if (!ARRAY_RESERVE(capture->texts, capture->texts.count + 1) ||
        vasprintf(&text, format, arguments) < 0)
        return NULL;
    return capture->texts.items[capture->texts.count++] = text;
}

const char *capture_text(cw_capture *capture, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *text = keep_text(capture, format, arguments);
    va_end(arguments);
    return text;
}

cw_status capture_fail(cw_capture *capture, cw_status status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *text = keep_text(capture, format, arguments);
    va_end(arguments);
    capture->error = text ? text : cw_status_name(status);
    return status;
}

cw_status capture_out_of_memory(cw_capture *capture)
{
    capture->error = cw_status_name(CW_ERROR_MEMORY);
    return CW_ERROR_MEMORY;
}

cw_status capture_too_late(cw_capture *capture)
{
    return capture_fail(capture, CW_ERROR_ARGUMENT, "a capture cannot change once it is opened");
}

cw_status capture_check_read(cw_capture *capture, cw_status status, const char *path)
{
    if (status == CW_OK)
        return CW_OK;
    return capture_fail(capture, status, "cannot read %s: %s", path,
                        status == CW_ERROR_IO ? strerror(errno) : cw_status_name(status));
}

cw_status capture_note(cw_capture *capture, const char *code, const char *advice,
                       const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *message = keep_text(capture, format, arguments);
    va_end(arguments);
    if (!message || !advice || !ARRAY_PUSH(capture->notes, (cw_finding){code, message, advice}))
        return capture_out_of_memory(capture);
    return CW_OK;
}

cw_status capture_keep_file(cw_capture *capture, struct file *file, const char *path)
{
    if (!file)
        return capture_check_read(capture, errno == EINTR ? CW_ERROR_INTERRUPTED : CW_ERROR_IO,
                                  path);
    if (ARRAY_PUSH(capture->files, file))
        return CW_OK;
    file_close(file);
    return capture_out_of_memory(capture);
}

cw_status capture_fail_to_save(cw_capture *capture)
{
    return capture_fail(capture, CW_ERROR_IO, "cannot write a temporary file: %s", strerror(errno));
}

cw_status capture_save_stream(cw_capture *capture, struct file **file)
{
    struct file *stream = *file;
    if (stream->size != SIZE_OF_STREAM)
        return CW_OK;
    stream->swapped = false;
    *file = file_temporary(stream->path);
    cw_status status = capture_keep_file(capture, *file, "a temporary file");
    uint8_t bytes[1 << 16];
    for (size_t size = 1; status == CW_OK && size;) {
        status = capture_check_read(
            capture, file_read(stream, stream->taken, bytes, sizeof bytes, &size), stream->path);
        if (status == CW_OK && !file_append(*file, bytes, size))
            return capture_fail_to_save(capture);
    }
    return status;
}

cw_status capture_add_source(cw_capture *capture, cw_source source)
{
    if (capture->sources.count >= CW_NO_SOURCE)
        return capture_fail(capture, CW_ERROR_FORMAT, "a capture may have at most %d sources",
                            CW_NO_SOURCE);
    source.protocol = source_true_protocol(&source);
    options_apply(&capture->options, &source);
    if (source.name && !(source.name = capture_text(capture, "%s", source.name)))
        return capture_out_of_memory(capture);
    return ARRAY_PUSH(capture->sources, source) ? CW_OK : capture_out_of_memory(capture);
}

cw_status capture_add_buffer(cw_capture *capture, cw_buffer buffer, const char *loss_before)
{
    buffer.offset = buffer.size = 0;
    struct buffer added = {buffer, loss_before, .first_extent = (uint32_t)capture->extents.count};
    return ARRAY_PUSH(capture->buffers, added) ? CW_OK : capture_out_of_memory(capture);
}

static cw_status append_extent(cw_capture *capture, struct extent extent)
{
    struct buffer *buffer = &capture->buffers.items[capture->buffers.count - 1];
    if (!ARRAY_PUSH(capture->extents, extent))
        return capture_out_of_memory(capture);
    if (buffer->extent_count++ == 0)
        buffer->description.offset = extent.shown_offset;
    buffer->description.size =
        extent.size == SIZE_OF_STREAM ? SIZE_OF_STREAM : buffer->description.size + extent.size;
    return CW_OK;
}

/* A buffer ends at each hole, and another starts, so that nothing is decoded across it. The frame,
 * block or MTB record that holds the hole is left out. */
cw_status capture_extend_buffer(cw_capture *capture, struct extent extent)
{
    const struct file *file = extent.file;
    for (size_t i = 0; i < file->holes.count; i++) {
        uint64_t distance = file->holes.items[i] - extent.offset;
        if (!distance || distance >= extent.size)
            continue;
        cw_buffer buffer = capture->buffers.items[capture->buffers.count - 1].description;
        uint64_t unit = buffer.framing == CW_FRAMING_DSTREAM ? 512
                        : buffer.framing == CW_FRAMING_BARE  ? 8
                                                             : 16;
        uint64_t within = (buffer.size + distance) % unit;
        struct extent before = extent;
        before.size = distance - MIN(within, distance);
        cw_status status = append_extent(capture, before);
        if (status != CW_OK ||
            (status = capture_add_buffer(capture, buffer, "a line of the text could not be read")))
            return status;
        uint64_t skipped = MIN(distance + (unit - within) % unit, extent.size);
        extent.offset += skipped;
        extent.shown_offset += skipped;
        extent.size -= skipped;
    }
    return append_extent(capture, extent);
}

bool capture_add_given(const cw_capture *capture, struct space *space)
{
    for (size_t i = 0; i < capture->given.count; i++)
        if (!space_add_image(space, capture->given.items[i].module,
                             capture->given.items[i].address))
            return false;
    return true;
}

cw_status capture_add_view(cw_capture *capture)
{
    struct image *image = &capture->image;
    struct view view = {{-1, -1, NULL}, (uint32_t)image->spaces.count};
    image->task_names = image->task_names ?: task_names_new();
    if (!image->task_names || !ARRAY_PUSH(image->spaces, (struct space){0}) ||
        !ARRAY_PUSH(image->views, view))
        return capture_out_of_memory(capture);
    if (!capture_add_given(capture, &image->spaces.items[view.space]))
        return capture_out_of_memory(capture);
    return CW_OK;
}

bool capture_mark(const cw_capture *capture, struct capture_mark *mark)
{
    *mark = (struct capture_mark){
        .sources = capture->sources.count,
        .notes = capture->notes.count,
        .inferred = capture->inferred.count,
        .spaces = capture->image.spaces.count,
        .views = capture->image.views.count,
        .given_count = capture->given.count,
        .given = calloc(capture->given.count + 1, sizeof *mark->given),
    };
    for (size_t i = 0; mark->given && i < mark->given_count; i++)
        mark->given[i] = capture->given.items[i];
    return mark->given;
}

void capture_rewind(cw_capture *capture, const struct capture_mark *mark)
{
    capture->sources.count = mark->sources;
    capture->notes.count = mark->notes;
    capture->inferred.count = mark->inferred;
    while (capture->image.spaces.count > mark->spaces)
        space_free(&capture->image.spaces.items[--capture->image.spaces.count]);
    capture->image.views.count = mark->views;
    capture->given.count = mark->given_count;
    for (size_t i = 0; i < mark->given_count; i++)
        capture->given.items[i] = mark->given[i];
}
