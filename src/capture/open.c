/* Tells what kind of input a path is, and hands it to that kind's reader. */
#include <strings.h>
#include <sys/stat.h>

#include "base/sized.h"
#include "capture/branch_list/open.h"
#include "capture/context_images.h"
#include "capture/dump.h"
#include "capture/kernel/kernel.h"
#include "capture/live.h"
#include "capture/perf/perf.h"
#include "capture/snapshot/snapshot.h"
#include "capture/symbol_files.h"

static cw_status open_directory(cw_capture *capture, const char *path)
{
    if (snapshot_is_in(capture, path))
        return kernel_place_images(capture) ?: snapshot_open(capture, path, "snapshot.ini");
    if (perf_is_in(capture, path))
        return perf_open_directory(capture, path);
    return capture_fail(capture, CW_ERROR_FORMAT,
                        "%s is a directory with no snapshot.ini, nor data from perf", path);
}

static cw_status open_head_of_snapshot(cw_capture *capture, const char *path)
{
    const char *slash = strrchr(path, '/');
    const char *directory = slash ? capture_text(capture, "%.*s", (int)(slash - path), path) : ".";
    return directory ? snapshot_open(capture, directory, slash ? slash + 1 : path)
                     : capture_out_of_memory(capture);
}

static cw_status refuse_archives(cw_capture *capture)
{
    for (size_t i = 0; i < capture->given.count; i++) {
        const struct given_image *given = &capture->given.items[i];
        if (given->address == CW_NO_ADDRESS && !given->module->code.count)
            return capture_fail(capture, CW_ERROR_ARGUMENT,
                                "%s is an archive, and a dump does not say which of its libraries "
                                "ran; unpack it and give those",
                                given->module->path);
    }
    return CW_OK;
}

static cw_status open_file(cw_capture *capture, const char *path)
{
    struct file *file = NULL;
    cw_status status = live_open(capture, path, &file);
    bool is_recording = false;
    if (status != CW_OK || (status = perf_recognise(capture, file, &is_recording)))
        return status;
    if (is_recording)
        return perf_open(capture, file, NULL);
    bool is_list;
    status = branch_list_recognise(capture, file, &is_list);
    if (status || is_list)
        return status ?: branch_list_open(capture, file, 0, UINT64_MAX);
    return refuse_archives(capture) ?: kernel_place_images(capture) ?: dump_open(capture, file);
}

void capture_begin_opening(cw_capture *capture)
{
    capture->opened = true;
    for (size_t i = 0; i < capture->given.count; i++)
        symbol_files_attach(capture, capture->given.items[i].module);
    capture->parts.size = capture->options.part_size;
    capture->image.modules.places.index.root = capture->options.symfs;
    capture->image.modules.places.source_map = &capture->options.source_map;
    capture->image.modules.places.asks_servers = capture->options.uses_debuginfod;
}

static cw_status open_path(cw_capture *capture, const char *path)
{
    struct stat status;
    if (strcmp(path, "-") != 0 && stat(path, &status) == 0 && S_ISDIR(status.st_mode))
        return open_directory(capture, path);
    const char *extension = strrchr(path, '.');
    if (extension && strcasecmp(extension, ".ini") == 0)
        return kernel_place_images(capture) ?: open_head_of_snapshot(capture, path);
    return open_file(capture, path);
}

cw_status cw_capture_open(cw_capture *capture, const char *path)
{
    if (capture->opened)
        return capture_too_late(capture);
    capture_begin_opening(capture);
    return open_path(capture, path) ?: context_images_add_views(capture) ?: kernel_finish(capture);
}

static const char *fault_in(cw_framing framing, const cw_source *sources, size_t count)
{
    if ((unsigned)framing >= CW_FRAMING_COUNT)
        return "unknown framing";
    if (!count || (framing == CW_FRAMING_BARE && count > 1))
        return "a bare buffer has one source, and any other at least one";
    bool used[CW_TRACE_ID_COUNT] = {0};
    for (size_t i = 0; i < count; i++) {
        if ((unsigned)sources[i].protocol >= CW_PROTOCOL_COUNT ||
            (unsigned)sources[i].core > CW_CORE_UNKNOWN)
            return "a source has an unknown protocol or core";
        if (sources[i].id >= CW_TRACE_ID_COUNT || used[sources[i].id])
            return "each source needs a trace ID of its own, below 128";
        used[sources[i].id] = true;
    }
    return NULL;
}

cw_status cw_capture_describe_sized(cw_capture *capture, cw_framing framing,
                                    const cw_source *sources, size_t count, size_t source_size)
{
    if (capture->opened)
        return capture_too_late(capture);
    cw_source own[CW_TRACE_ID_COUNT];
    if (count > COUNT_OF(own))
        return capture_fail(capture, CW_ERROR_ARGUMENT, "there are more sources than trace IDs");
    for (size_t i = 0; i < count; i++)
        if (!take_sized(&own[i], sizeof *own, (const char *)sources + i * source_size, source_size))
            return capture_fail(capture, CW_ERROR_ARGUMENT,
                                "a source sets a member that corewalk " CW_VERSION
                                " does not have");
    const char *fault = fault_in(framing, own, count);
    if (fault)
        return capture_fail(capture, CW_ERROR_ARGUMENT, "%s", fault);
    capture_begin_opening(capture);
    capture->described = true;
    cw_status status = kernel_place_images(capture) ?: capture_add_view(capture);
    for (size_t i = 0; status == CW_OK && i < count; i++)
        status = capture_add_source(capture, own[i]);
    cw_buffer buffer = {.name = "fed", .framing = framing, .source_count = (uint16_t)count};
    if (status == CW_OK && (status = capture_add_buffer(capture, buffer, NULL)) == CW_OK)
        capture->buffers.items[0].description.size = SIZE_OF_STREAM;
    return status ?: context_images_add_views(capture) ?: kernel_finish(capture);
}
