#include "capture/perf/jit/jit.h"

#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "capture/perf/jit/methods.h"
#include "image/functions.h"

enum {
    NOTE_LIMIT = 5,
    FILE_LIMIT = 1 << 30,
};

/* Some buffer that began by `start` lasted until `end`. */
struct traced_span {
    uint64_t start, end;
};

struct jit_import {
    cw_capture *capture;
    struct recording *recording;
    const struct timeline *timeline;
    const char *path;
    ARRAY(struct traced_span) spans;
    struct map tried;  /* (process, the name of its dump or 0) */
    struct map listed; /* the processes whose methods are known */
    unsigned notes;
};

static bool is_jitdump(const struct change *change)
{
    return change->kind == CHANGE_MMAP && !change->module &&
           !fnmatch("*/jit-*.dump", change->name, 0);
}

static bool is_anonymous(const struct change *change)
{
    return change->kind == CHANGE_MMAP && !change->module && is_generated_code(change->name);
}

/* Looks beside the recording, and then where the file was written. */
static bool find_file(const cw_capture *capture, const char *recording, const struct change *change,
                      char path[PATH_MAX])
{
    char map[32];
    snprintf(map, sizeof map, "/tmp/perf-%d.map", change->pid);
    const char *written = is_jitdump(change) ? change->name : map, *name = strrchr(written, '/');
    const char *symfs = capture->options.symfs;
    const struct {
        const char *directory;
        int length;
        const char *rest;
    } places[] = {
        {recording, (int)(basename(recording) - recording), name + 1},
        {symfs ?: "", INT_MAX, written},
        {symfs, INT_MAX, name},
    };
    for (size_t i = 0; i < COUNT_OF(places) && places[i].directory; i++)
        if (snprintf(path, PATH_MAX, "%.*s%s", places[i].length, places[i].directory,
                     places[i].rest) < PATH_MAX &&
            access(path, F_OK) == 0)
            return true;
    return false;
}

bool jit_has_files(const cw_capture *capture, const struct recording *recording, const char *path)
{
    char found[PATH_MAX];
    for (size_t i = 0; i < recording->changes.count; i++) {
        const struct change *change = &recording->changes.items[i];
        if (is_jitdump(change) || (is_anonymous(change) && find_file(capture, path, change, found)))
            return true;
    }
    return false;
}

/* A copy, since a JIT that is still running adds to the file. */
static cw_module *copy_file(cw_capture *capture, const char *path, bool *is_too_large)
{
    cw_module *file = module_open(path);
    *is_too_large = file && file->size > FILE_LIMIT;
    cw_module *copy = file && file->size && !*is_too_large
                          ? modules_add_copy(&capture->image.modules, path, file->bytes, file->size)
                          : NULL;
    if (copy && !map_get(&capture->files_read, file->opened.st_dev, file->opened.st_ino))
        copy = NULL;
    module_free(file);
    return copy;
}

static int compare_spans(const void *left, const void *right)
{
    const struct traced_span *a = left, *b = right;
    return COMPARE(a->start, b->start);
}

static bool make_spans(struct jit_import *import)
{
    const struct timeline *timeline = import->timeline;
    for (size_t i = 0; !timeline->follows_timestamps && i < timeline->buffer_times.count; i++)
        if (!ARRAY_PUSH(import->spans,
                        (struct traced_span){timeline->buffer_times.items[i].start_time,
                                             timeline->buffer_times.items[i].end_time}))
            return false;
    ARRAY_SORT(import->spans, compare_spans);
    for (size_t i = 1; i < import->spans.count; i++)
        import->spans.items[i].end =
            MAX(import->spans.items[i].end, import->spans.items[i - 1].end);
    return true;
}

/* Without timestamps, a buffer that was open at a time may have trace from before or after it. This
 * is the first time by which all of those have ended. */
static uint64_t end_of_doubt(const struct jit_import *import, uint64_t time)
{
    const struct traced_span *spans = import->spans.items;
    size_t count = BISECT(i, 0, import->spans.count, spans[i].start < time);
    uint64_t end = count ? spans[count - 1].end : 0;
    return end < time ? time : end + (end < UINT64_MAX);
}

static bool add_change(struct jit_import *import, struct change change, uint64_t time,
                       const cw_module *module, const struct method *method)
{
    change.time = MAX(change.time, time);
    change.sequence = (uint32_t)import->recording->changes.count;
    change.module = module;
    change.start = method->address;
    change.size = method->size;
    change.offset = module->missing ? method->address : method->offset;
    return ARRAY_PUSH(import->recording->changes, change);
}

/* Where it cannot be told which of two methods ran, the code is missing. */
static bool add_dumped(struct jit_import *import, struct change marker, const cw_module *file,
                       struct methods *methods)
{
    const struct recording *recording = import->recording;
    bool has_times =
        recording->has_times &&
        (methods->counts_cycles ? recording->clock.multiplier && !recording->has_other_clock
                                : recording->has_monotonic_clock);
    const cw_module *unknown = modules_add_missing(
        &import->capture->image.modules, file->path,
        has_times
            ? "has a method that replaced another within one stretch of trace"
            : "has methods that reuse addresses, and its times are not in the recording's clock");
    struct method *list = methods->list.items;
    for (size_t i = 0; methods->counts_cycles && has_times && i < methods->list.count; i++)
        list[i].time = perf_clock_time(&recording->clock, list[i].time);
    bool done = unknown;
    for (size_t i = 0; done && i < methods->list.count; i++) {
        const struct method *method = &list[i];
        uint64_t time = has_times ? method->time : 0;
        uint64_t certain = !method->replaces ? time
                           : has_times       ? end_of_doubt(import, time)
                                             : UINT64_MAX;
        uint64_t replaced =
            method->replacement && has_times ? list[method->replacement - 1].time : UINT64_MAX;
        done = (certain == time || add_change(import, marker, time, unknown, method)) &&
               (certain >= replaced || add_change(import, marker, certain, file, method));
    }
    return done;
}

static int compare_functions(const void *left, const void *right)
{
    const cw_function *a = left, *b = right;
    return COMPARE(a->start, b->start);
}

/* Gives a module the names of the methods that have addresses of their own, between two bounds. */
static bool give_names(cw_module *module, const struct methods *methods, uint64_t start,
                       uint64_t size)
{
    ARRAY(cw_function) functions = {0};
    bool done = true;
    for (size_t i = 0; done && i < methods->list.count; i++) {
        const struct method *method = &methods->list.items[i];
        if (method->size && !method->replaces && !method->replacement &&
            method->address - start < size)
            done = ARRAY_PUSH(functions,
                              (cw_function){method->name, method->address,
                                            method->address + method->size,
                                            method->address >> 32 ? CW_ISA_A64 : CW_ISA_A32});
    }
    ARRAY_SORT(functions, compare_functions);
    done = done && (!functions.count || functions_give(module, functions.items, functions.count));
    free(functions.items);
    return done;
}

/* The code is in the user's dumps of memory, if anywhere. The list has no times, so where it has
 * two methods at one address, it is not known when the dump's code was there. */
static bool add_named(struct jit_import *import, struct change memory, const cw_module *file,
                      const struct methods *methods)
{
    cw_capture *capture = import->capture;
    cw_module *names = modules_add_missing(&capture->image.modules, file->path,
                                           "has only the names of code that was made at run time");
    const cw_module *unknown =
        modules_add_missing(&capture->image.modules, file->path,
                            "has methods that reuse addresses, and no times for them");
    bool done = names && unknown && give_names(names, methods, 0, UINT64_MAX);
    for (size_t i = 0; done && i < capture->given.count; i++) {
        const struct given_image *given = &capture->given.items[i];
        if (given->address != CW_NO_ADDRESS && !given->module->code.count)
            done = give_names(given->module, methods, given->address, given->module->size);
    }
    for (size_t i = 0; done && i < methods->list.count; i++) {
        const struct method *method = &methods->list.items[i];
        if (method->replaces || method->replacement)
            done = ARRAY_PUSH(import->recording->reused,
                              (struct mapping){method->address, method->size, unknown, NULL,
                                               method->address}) &&
                   add_change(import, memory, 0, unknown, method);
        else if (method->size)
            done = add_change(import, memory, 0, names, method);
    }
    return done;
}

static bool add_file(struct jit_import *import, struct change change)
{
    bool is_dump = is_jitdump(&change);
    uint64_t *tried =
        map_get(&import->tried, (uint32_t)change.pid, is_dump ? (uintptr_t)change.name : 0);
    if (!tried || (*tried)++)
        return tried;
    char path[PATH_MAX];
    bool is_found = find_file(import->capture, import->path, &change, path);
    bool is_too_large = false;
    cw_module *file = is_found ? copy_file(import->capture, path, &is_too_large) : NULL;
    struct methods methods = {.fault = file ? NULL
                                       : is_too_large
                                           ? "is over the limit of 1 GB, so it was not read"
                                       : is_found ? "is empty or cannot be read"
                                                  : "was not found"};
    bool done = !file || ((is_dump ? jitdump_read : perf_map_read)(&methods, file) &&
                          methods_find_replacements(&methods));
    if (done && methods.list.count)
        done = map_get(&import->listed, (uint32_t)change.pid, 0) &&
               (is_dump ? add_dumped(import, change, file, &methods)
                        : add_named(import, change, file, &methods));
    free(methods.list.items);
    return done && (!(is_dump || is_too_large) || !methods.fault || import->notes++ >= NOTE_LIMIT ||
                    !capture_note(
                        import->capture, "jitdump",
                        is_too_large
                            ? "Record a shorter run."
                            : "Copy the whole file to the recording's directory, or under --symfs.",
                        "%s %s.", is_found ? path : change.name, methods.fault));
}

static bool is_listed(const struct jit_import *import, const struct change *change)
{
    return map_find(&import->listed, (uint32_t)change->pid, 0);
}

cw_status jit_add_methods(cw_capture *capture, struct recording *recording,
                          const struct timeline *timeline, const char *path)
{
    if (!jit_has_files(capture, recording, path))
        return CW_OK;
    struct jit_import import = {capture, recording, timeline, .path = path};
    size_t count = recording->changes.count;
    bool done = make_spans(&import);
    for (size_t i = 0; done && i < count; i++)
        if (is_jitdump(&recording->changes.items[i]))
            done = add_file(&import, recording->changes.items[i]);
    for (size_t i = 0; done && i < count; i++) {
        struct change change = recording->changes.items[i];
        if (!is_anonymous(&change))
            continue;
        done = is_listed(&import, &change) || add_file(&import, change);
        /* A JIT maps its memory again whenever it changes the protection. */
        if (is_listed(&import, &change) && i >= recording->settled_changes)
            recording->changes.items[i].kind = CHANGE_SIGHTING;
    }
    free(import.spans.items);
    map_free(&import.tried);
    map_free(&import.listed);
    return done ? CW_OK : capture_out_of_memory(capture);
}
