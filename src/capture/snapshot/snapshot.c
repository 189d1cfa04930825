/* Joins a snapshot's files: which sources wrote to each buffer, and which core each traced. */
#include "capture/snapshot/snapshot.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

#include "capture/defaults.h"
#include "capture/dump.h"
#include "capture/snapshot/device.h"

enum {
    DEVICE_LIMIT = 4096,
    BUFFER_LIMIT = 1024,
};

/* What stays once the snapshot is open: the views of each source's core. */
struct memory_map {
    ARRAY(struct core_views) by_source;
};

struct snapshot {
    cw_capture *capture;
    const char *directory;
    struct ini_file head, metadata;
    ARRAY(struct device) devices;
    int core_count;
    struct memory_map *map;
};

static struct code_view select_view(void *self, const struct code_query *query)
{
    const struct memory_map *map = self;
    uint32_t view = core_view(map->by_source.items[query->source], query->context);
    return (struct code_view){view, view, UINT64_MAX};
}

static void free_map(void *self)
{
    struct memory_map *map = self;
    free(map->by_source.items);
    free(map);
}

/* The first `count` devices are searched. */
static bool is_listed(const struct snapshot *snapshot, size_t count, const char *name)
{
    for (size_t i = 0; i < count; i++)
        if (strcasecmp(snapshot->devices.items[i].name, name) == 0)
            return true;
    return false;
}

static cw_status add_device(struct snapshot *snapshot, const struct entry *reference)
{
    cw_capture *capture = snapshot->capture;
    size_t index = snapshot->devices.count;
    const char *path = resolve_path(capture, snapshot->directory, reference->value);
    for (size_t i = 0; path && i < index; i++)
        if (strcmp(snapshot->devices.items[i].file.path, path) == 0)
            return CW_OK; /* listed twice */
    if (index == DEVICE_LIMIT)
        return ENTRY_FAIL(reference, capture, "more than %d devices", DEVICE_LIMIT);
    if (!ARRAY_PUSH(snapshot->devices, (struct device){0}))
        return capture_out_of_memory(capture);
    struct device *device = &snapshot->devices.items[index];
    const struct entry *name, *class, *type;
    cw_status status = ini_file_read(&device->file, capture, path, reference);
    if (status != CW_OK ||
        (status = ini_file_require(&device->file, capture, "device", "name", &name)) ||
        (status = ini_file_require(&device->file, capture, "device", "class", &class)))
        return status;
    device->name = name->value;
    if (is_listed(snapshot, index, device->name))
        return ENTRY_FAIL(name, capture, "another device is also named %s", device->name);
    device->role = strcasecmp(class->value, "core") == 0           ? DEVICE_CORE
                   : strcasecmp(class->value, "trace_source") == 0 ? DEVICE_SOURCE
                                                                   : DEVICE_OTHER;
    if (device->role == DEVICE_OTHER ||
        (status = ini_file_require(&device->file, capture, "device", "type", &type)))
        return status;
    device->type = type->value;
    if (device->role == DEVICE_SOURCE)
        return CW_OK;
    device->cpu = snapshot->core_count++;
    return core_add_memory(device, capture, snapshot->directory);
}

static const struct device *core_of(const struct snapshot *snapshot, const struct device *source)
{
    const char *section = "core_trace_sources";
    const struct entry *location = ini_file_find(&source->file, "device", "location");
    const struct entry *link = NULL;
    while ((link = ini_file_next(&snapshot->metadata, section, link)))
        if (link->value[0] == '@' ? location && strcasecmp(link->value + 1, location->value) == 0
                                  : list_holds(link->value, source->name))
            break;
    for (size_t i = 0; i < snapshot->devices.count; i++) {
        const struct device *core = &snapshot->devices.items[i];
        if (core->role == DEVICE_CORE &&
            (snapshot->core_count == 1 || (link && strcasecmp(link->key, core->name) == 0)))
            return core;
    }
    return NULL;
}

/* A buffer may be called by its name or by its section's. */
static bool writes_to(const struct snapshot *snapshot, const struct device *source,
                      const char *section, const char *name)
{
    const struct entry *entry = ini_file_next(&snapshot->metadata, "source_buffers", NULL);
    if (!entry)
        return true;
    for (; entry; entry = ini_file_next(&snapshot->metadata, "source_buffers", entry))
        if (entry_has_key(entry, source->name) && !strcasestr(entry->key, "stream:1") &&
            (list_holds(entry->value, name) || list_holds(entry->value, section)))
            return true;
    return false;
}

static cw_status add_source(struct snapshot *snapshot, const struct device *device,
                            cw_buffer *buffer)
{
    cw_capture *capture = snapshot->capture;
    cw_source source;
    cw_status status = source_describe(device, capture, buffer->framing, &source);
    if (status != CW_OK || source.protocol == CW_PROTOCOL_COUNT)
        return status;
    for (size_t i = 0; i < buffer->source_count; i++) {
        const cw_source *rival = &capture->sources.items[buffer->first_source + i];
        /* A unit that was never programmed has ID 0, under which frames carry nothing. */
        if (buffer->framing == CW_FRAMING_BARE || (rival->id == source.id && source.id))
            return capture_note(capture, "id-conflict",
                                "Correct the trace IDs, or [source_buffers] in the metadata.",
                                "The bytes of %s and %s cannot be told apart in buffer %s, so all "
                                "are taken for those of %s.",
                                rival->name, source.name, buffer->name, rival->name);
    }
    const struct device *core = core_of(snapshot, device);
    if (core) {
        source.cpu = core->cpu;
        source.core = core_profile_named(core->type);
    } else if (snapshot->core_count && protocol_has_flow(source.protocol)) {
        status = capture_note(
            capture, "no-core",
            "Add CORE=SOURCE under [core_trace_sources], as their device files name them.",
            "%s gives %s no core, so it sees none of the memory dumps.", snapshot->metadata.path,
            source.name);
    }
    if (!ARRAY_PUSH(snapshot->map->by_source, core ? core->views : (struct core_views){0}))
        return capture_out_of_memory(capture);
    buffer->source_count++;
    return status == CW_OK ? capture_add_source(capture, source) : status;
}

static cw_status read_framing(struct snapshot *snapshot, const char *section, cw_framing *framing)
{
    static const char *const formats[CW_FRAMING_COUNT] = {
        [CW_FRAMING_FRAMES] = "coresight",
        [CW_FRAMING_BARE] = "source_data",
        [CW_FRAMING_TPIU] = "tpiu",
        [CW_FRAMING_DSTREAM] = "dstream_coresight",
    };
    cw_capture *capture = snapshot->capture;
    *framing = (cw_framing)capture->options.framing.value;
    if (capture->options.framing.given)
        return CW_OK;
    const struct entry *format;
    cw_status status = ini_file_require(&snapshot->metadata, capture, section, "format", &format);
    if (status != CW_OK)
        return status;
    for (*framing = 0; *framing < CW_FRAMING_COUNT; ++*framing)
        if (formats[*framing] && strcasecmp(format->value, formats[*framing]) == 0)
            return CW_OK;
    return ENTRY_FAIL(format, capture,
                      "unknown format \"%s\"; use coresight, source_data or dstream_coresight",
                      format->value);
}

/* Offsets run on from one of a buffer's files to the next. */
static cw_status add_files(struct snapshot *snapshot, const struct entry *files, cw_buffer buffer)
{
    cw_capture *capture = snapshot->capture;
    bool several = strchr(files->value, ',') || !*files->value;
    cw_status status = several ? capture_add_buffer(capture, buffer, NULL) : CW_OK;
    uint64_t position = 0;
    char name[PATH_MAX];
    for (const char *list = files->value; status == CW_OK && list_next(&list, name, sizeof name);) {
        const char *path = resolve_path(capture, snapshot->directory, name);
        if (!path)
            return capture_out_of_memory(capture);
        struct file *file = file_open(path);
        if (!file)
            return ENTRY_FAIL(files, capture, "cannot read %s: %s", path, strerror(errno));
        if ((status = capture_keep_file(capture, file, path)))
            return status;
        if (!several)
            return dump_add_buffer(capture, file, buffer);
        file->swapped = capture->options.swap_words.value;
        status = capture_extend_buffer(capture, (struct extent){file, 0, file->size, position});
        position += file->size;
    }
    return status;
}

static cw_status add_buffer(struct snapshot *snapshot, const char *section)
{
    cw_capture *capture = snapshot->capture;
    const struct entry *files, *name = ini_file_find(&snapshot->metadata, section, "name");
    cw_buffer buffer = {.first_source = (uint16_t)capture->sources.count};
    cw_status status = ini_file_require(&snapshot->metadata, capture, section, "file", &files);
    if (status != CW_OK || (status = read_framing(snapshot, section, &buffer.framing)))
        return status;
    buffer.name = name ? name->value : files->section;
    if (capture->buffers.count >= BUFFER_LIMIT)
        return ENTRY_FAIL(files, capture, "more than %d buffers", BUFFER_LIMIT);
    for (size_t i = 0; status == CW_OK && i < snapshot->devices.count; i++) {
        const struct device *device = &snapshot->devices.items[i];
        if (device->role == DEVICE_SOURCE && writes_to(snapshot, device, section, buffer.name))
            status = add_source(snapshot, device, &buffer);
    }
    if (status == CW_OK && !buffer.source_count)
        status = capture_note(capture, "no-source",
                              "Name the buffer's sources under [source_buffers], as their device "
                              "files name them.",
                              "%s gives buffer %s no source that can be decoded.",
                              snapshot->metadata.path, buffer.name);
    return status == CW_OK ? add_files(snapshot, files, buffer) : status;
}

/* Marks the first entry of each section that a list names. Only the last list must be right. */
static cw_status mark_buffers(struct snapshot *snapshot, bool *marks)
{
    const struct ini_file *metadata = &snapshot->metadata;
    const struct entry *last, *entry = NULL;
    cw_status status =
        ini_file_require(metadata, snapshot->capture, "trace_buffers", "buffers", &last);
    char name[PATH_MAX];
    while (status == CW_OK && (entry = ini_file_next(metadata, "trace_buffers", entry))) {
        const char *list = entry_has_key(entry, "buffers") ? entry->value : "";
        while (list_next(&list, name, sizeof name)) {
            const struct entry *first = ini_file_next(metadata, name, NULL);
            if (first)
                marks[first - metadata->entries.items] = true;
            else if (entry == last)
                return ENTRY_FAIL(entry, snapshot->capture, "there is no section [%s]", name);
        }
    }
    return status;
}

/* They come in the order of their sections. */
static cw_status add_buffers(struct snapshot *snapshot)
{
    const struct ini_file *metadata = &snapshot->metadata;
    bool *marks = calloc(metadata->entries.count + 1, sizeof *marks);
    if (!marks)
        return capture_out_of_memory(snapshot->capture);
    cw_status status = mark_buffers(snapshot, marks);
    for (size_t i = 0; status == CW_OK && i < metadata->entries.count; i++)
        if (marks[i])
            status = add_buffer(snapshot, metadata->entries.items[i].section);
    free(marks);
    return status;
}

static cw_status read_all(struct snapshot *snapshot, const char *name)
{
    cw_capture *capture = snapshot->capture;
    struct ini_file *head = &snapshot->head;
    const struct entry *metadata, *device = NULL;
    cw_status status =
        ini_file_read(head, capture, resolve_path(capture, snapshot->directory, name), NULL);
    if (status != CW_OK ||
        (status = ini_file_require(head, capture, "trace", "metadata", &metadata)) ||
        (status =
             ini_file_read(&snapshot->metadata, capture,
                           resolve_path(capture, snapshot->directory, metadata->value), metadata)))
        return status;
    const struct entry *version = ini_file_find(head, "snapshot", "version");
    if (version && strtol(version->value, NULL, 10) != 1)
        return ENTRY_FAIL(version, capture, "version %s is unknown; only 1.0 is defined",
                          version->value);
    if (!ini_file_next(head, "device_list", NULL))
        return capture_fail(capture, CW_ERROR_FORMAT, "%s lists no devices under [device_list]",
                            head->path);
    /* View 0 is for sources with no core. */
    status = capture_add_view(capture);
    while (status == CW_OK && (device = ini_file_next(head, "device_list", device)))
        status = add_device(snapshot, device);
    return status == CW_OK ? add_buffers(snapshot) : status;
}

bool snapshot_is_in(cw_capture *capture, const char *directory)
{
    const char *path = resolve_path(capture, directory, "snapshot.ini");
    return path && access(path, F_OK) == 0;
}

cw_status snapshot_open(cw_capture *capture, const char *directory, const char *name)
{
    struct snapshot snapshot = {capture, directory, .map = calloc(1, sizeof *snapshot.map)};
    if (!snapshot.map)
        return capture_out_of_memory(capture);
    capture->input =
        (struct capture_input){.self = snapshot.map, .select = select_view, .free = free_map};
    cw_status status = read_all(&snapshot, name);
    for (size_t i = 0; i < snapshot.devices.count; i++)
        ini_file_free(&snapshot.devices.items[i].file);
    free(snapshot.devices.items);
    ini_file_free(&snapshot.head);
    ini_file_free(&snapshot.metadata);
    return status;
}
