/* Reads a recording's records, then makes the capture's sources, buffers and views from them. */
#include "capture/perf/perf.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "capture/branch_list/open.h"
#include "capture/perf/container.h"
#include "capture/perf/fragments.h"
#include "capture/perf/jit/jit.h"
#include "capture/perf/kernel.h"
#include "capture/perf/processes.h"
#include "capture/perf/spool.h"

enum {
    MAGIC_SIZE = 8,
};

static const char MAGIC[] = "PERFILE2", BIG_ENDIAN_MAGIC[] = "2ELIFREP";

static bool starts_as(const struct file *file, const char *magic)
{
    return memcmp(file->ahead.items, magic, MIN(file->ahead.count, MAGIC_SIZE)) == 0;
}

cw_status perf_recognise(cw_capture *capture, struct file *file, bool *is_recording)
{
    *is_recording = true;
    for (size_t size = 1; *is_recording && size <= MAGIC_SIZE; size++) {
        cw_status status = file_look_ahead(file, size, -1);
        if (status)
            return capture_check_read(capture, status, file->path);
        *is_recording = file->ahead.count >= size &&
                        (starts_as(file, MAGIC) || starts_as(file, BIG_ENDIAN_MAGIC));
    }
    return CW_OK;
}

static cw_status say_what_it_holds(cw_capture *capture, const struct recording *recording,
                                   const char *path)
{
    /* By enum auxtrace_type, in perf's util/auxtrace.h. */
    static const char *const kinds[] = {[1] = "Intel PT trace",
                                        [2] = "Intel BTS trace",
                                        [4] = "Arm SPE samples",
                                        [5] = "s390 samples",
                                        [6] = "HiSilicon PTT trace"};
    const char *advice = "record with perf record -e cs_etm// or simpleperf record -e cs-etm";
    uint32_t type = recording->trace_type;
    if (type)
        return capture_fail(capture, CW_ERROR_FORMAT, "%s holds %s, not CoreSight trace; %s", path,
                            type < COUNT_OF(kinds) ? kinds[type] : "trace of an unknown kind",
                            advice);
    if (recording->damage && !recording->samples)
        return capture_fail(capture, CW_ERROR_FORMAT, "%s, before any trace", recording->damage);
    return capture_fail(capture, CW_ERROR_FORMAT,
                        "%s holds %" PRIu64 " sample%s and %zu record%s of threads and their "
                        "mappings, but no CoreSight trace; %s",
                        path, recording->samples, recording->samples == 1 ? "" : "s",
                        recording->changes.count, recording->changes.count == 1 ? "" : "s", advice);
}

static cw_status note_condition(cw_capture *capture, const struct recording *recording)
{
    cw_status status = CW_OK;
    if (recording->damage)
        status = capture_note(
            capture, "truncated",
            "Copy the whole file again; if the recorder was killed, stop it with "
            "Ctrl-C instead.",
            "%s; only what precedes that is read.%s", recording->damage,
            recording->build_ids.count
                ? ""
                : " Its list of build IDs comes last, so binaries are not checked against it.");
    if (!status && recording->lost_records)
        status = capture_note(capture, "records-lost",
                              "Record with a larger buffer for records: the first size of perf "
                              "record -m.",
                              "The kernel dropped %" PRIu64
                              " of its records, so some threads, mappings or trace may be unknown.",
                              recording->lost_records);
    return status;
}

/* A recording on its way into a capture: whole, or from a pipe a part at a time. */
struct import {
    cw_capture *capture;
    const char *path, *directory;
    struct recording recording;
    struct container *container;
    struct assembly assembly;
    struct binaries binaries;
    struct spool spool;
};

static void free_import(void *self)
{
    struct import *import = self;
    container_free(import->container);
    routes_free(&import->assembly.routes);
    binaries_free(&import->binaries);
    recording_free(&import->recording);
    free(import);
}

static uint64_t find_kernel_text(const struct recording *recording)
{
    for (size_t i = 0; i < recording->changes.count; i++) {
        const struct change *change = &recording->changes.items[i];
        if (change->kind == CHANGE_KERNEL_MMAP && strcmp(change->name, KERNEL_NAME "_stext") == 0)
            return change->offset ?: change->start;
    }
    return 0;
}

static cw_status add_code(struct import *import)
{
    import->assembly.timeline->kernel_text = find_kernel_text(&import->recording);
    struct binaries *binaries = &import->binaries;
    bool has_kernel = binaries->kernel_build_id || kernel_add_code(binaries, import->directory);
    cw_status status = has_kernel ? processes_add_views(binaries, import->assembly.timeline)
                                  : capture_out_of_memory(import->capture);
    return status || !import->recording.is_whole ? status : binaries_note_unused(binaries);
}

/* Makes the capture's buffers and views from what has been read. */
static cw_status interpret(struct import *import)
{
    cw_capture *capture = import->capture;
    struct recording *recording = &import->recording;
    struct timeline **timeline = &import->assembly.timeline;
    struct extent list = recording->branch_list;
    if (list.file && !recording->chunks.count && !*timeline)
        return branch_list_open(capture, list.file, list.offset, list.size);
    if (!recording->units.count)
        return say_what_it_holds(capture, recording, import->path);
    if (!*timeline && !(*timeline = timeline_new(capture, recording)))
        return capture_out_of_memory(capture);
    cw_status status = CW_OK;
    if (recording->is_whole) {
        recording->settled_time = UINT64_MAX;
        status = note_condition(capture, recording);
    }
    if (!status)
        status = fragments_add_buffers(&import->assembly);
    if (!status && recording->is_whole)
        status = jit_add_methods(capture, recording, *timeline, import->path);
    if (!status && (capture->buffers.count || recording->is_whole))
        status = add_code(import);
    return status;
}

static cw_status read_whole(struct import *import)
{
    cw_status status = container_read_rest(import->container);
    import->recording.is_whole = true;
    if (!status)
        status = interpret(import);
    if (import->assembly.timeline) {
        import->assembly.timeline->texts = import->recording.texts;
        import->recording.texts = (struct texts){0};
    }
    return status;
}

static cw_status read_part(void *self, bool is_stopping, bool *is_last)
{
    struct import *import = self;
    struct spool *spool = &import->spool;
    struct recording *recording = &import->recording;
    spool->is_stopping = is_stopping;
    spool_release(spool, recording);
    cw_status status;
    bool waits_for_end = false;
    do {
        status = spool_fill(spool, import->capture, recording);
        if (!status && !spool->has_ended)
            status = container_read_until(import->container, spool->end);
        *is_last = spool->has_ended || recording->damage;
        waits_for_end = waits_for_end || jit_has_files(import->capture, recording, import->path);
    } while (!status && !*is_last &&
             (waits_for_end || (!recording->units.count && !recording->trace_type)));
    return status ? status : *is_last ? read_whole(import) : interpret(import);
}

/* Whether a file is a stream in perf's format for pipes, which can be decoded as it arrives. */
static cw_status find_pipe(cw_capture *capture, struct file *file, bool *is_pipe)
{
    *is_pipe = false;
    if (!capture->parts.size || file->size != SIZE_OF_STREAM)
        return CW_OK;
    cw_status status = file_look_ahead(file, PIPE_HEADER_SIZE, -1);
    *is_pipe = file->ahead.count >= PIPE_HEADER_SIZE && is_pipe_header(file->ahead.items);
    return capture_check_read(capture, status, file->path);
}

static cw_status import_file(cw_capture *capture, struct file *file, const char *directory)
{
    struct import *import = malloc(sizeof *import);
    if (!import)
        return capture_out_of_memory(capture);
    *import = (struct import){
        .capture = capture,
        .path = file->path,
        .directory = directory,
        .assembly = {.capture = capture, .recording = &import->recording},
        .binaries = {.capture = capture, .recording = &import->recording},
    };
    bool is_pipe, is_last = true;
    cw_status status = find_pipe(capture, file, &is_pipe);
    if (!status)
        status = is_pipe ? spool_open(&import->spool, capture, file)
                         : capture_save_stream(capture, &file);
    if (!status && !(import->container = container_new(&import->recording, capture,
                                                       is_pipe ? import->spool.file : file)))
        status = capture_out_of_memory(capture);
    if (!status)
        status = is_pipe ? read_part(import, false, &is_last) : read_whole(import);
    if (status || is_last)
        free_import(import);
    else
        capture->parts = (struct parts){capture->parts.size, import, read_part, free_import};
    return status;
}

cw_status perf_open(cw_capture *capture, struct file *file, const char *directory)
{
    if (starts_as(file, BIG_ENDIAN_MAGIC))
        return capture_fail(capture, CW_ERROR_FORMAT,
                            "%s was recorded on a big-endian machine, which is not supported",
                            file->path);
    const struct capture_options *options = &capture->options;
    if (options->write_pointer.given || options->frame_offset.given || options->swap_words.given ||
        options->framing.given)
        return capture_fail(capture, CW_ERROR_ARGUMENT,
                            "%s is a recording, and gives its own layout; --framing, "
                            "--frame-offset, --swap-words and --write-pointer do not apply",
                            file->path);
    return import_file(capture, file, directory);
}

bool perf_is_in(cw_capture *capture, const char *directory)
{
    const char *path = capture_text(capture, "%s/data", directory);
    return path && access(path, F_OK) == 0;
}

cw_status perf_open_directory(cw_capture *capture, const char *directory)
{
    const char *path = capture_text(capture, "%s/data", directory);
    if (!path)
        return capture_out_of_memory(capture);
    struct file *file = file_open(path);
    bool is_recording = false;
    cw_status status = capture_keep_file(capture, file, path);
    if (status || (status = perf_recognise(capture, file, &is_recording)))
        return status;
    return is_recording ? perf_open(capture, file, directory)
                        : capture_fail(capture, CW_ERROR_FORMAT,
                                       "%s has no snapshot.ini, and %s is not a recording by perf",
                                       directory, path);
}
