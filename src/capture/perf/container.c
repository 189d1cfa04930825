/* The file around the records: its header, its features, and compression. perf's
 * Documentation/perf.data-file-format.txt describes it. */
#include "capture/perf/container.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <zstd.h>

enum {
    WORD = 8,
    FILE_HEADER_SIZE = 104,
    SECTION_SIZE = 16,
    FEATURE_COUNT = 256,
    FEATURE_BUILD_IDS = 2,
    FEATURE_BPF_PROGRAMS = 25,
    FEATURE_META_INFO = 129, /* simpleperf's, as are the next */
    FEATURE_BRANCH_LISTS = 133,
    FEATURE_INITIAL_MAPS = 134,

    SHORTEST_READ = 2048,
    WINDOW_SIZE = 2 * (RECORD_SIZE_LIMIT + 1),
    INFLATED_CHUNK_LIMIT = 1 << 30,
};

struct section {
    uint64_t offset, size;
};

struct container {
    struct record_reader reader;
    struct file *file;
    cw_status status;
    const char *damage; /* why the reading stopped, if it did */
    uint64_t damage_offset;
    bool has_all_records;
    uint64_t pipe_offset; /* how far a pipe has been read; 0 at first */

    struct section window;
    uint8_t window_bytes[WINDOW_SIZE];

    ZSTD_DStream *records_stream, *chunk_stream;
    struct file *inflated_chunks;
    uint64_t skip; /* inflated bytes that are of no interest */
    size_t inflated_size;
    uint8_t inflated[WINDOW_SIZE];
    uint8_t inflated_chunk[WINDOW_SIZE];
};

static const char CUT_SHORT[] = "is cut short";

static bool is_going(const struct container *container)
{
    return !container->status && !container->damage;
}

static void stop(struct container *container, const char *damage, uint64_t offset)
{
    if (container->damage)
        return;
    container->damage = damage;
    container->damage_offset = offset;
}

static bool have_memory(struct container *container, bool done)
{
    if (!done)
        container->status = capture_out_of_memory(container->reader.capture);
    return done;
}

/* Up to RECORD_SIZE_LIMIT bytes, until the next call; NULL if the file lacks them. Reads grow while
 * they are in sequence and start small after a jump, so that the trace itself is not read. */
static const uint8_t *peek(struct container *container, uint64_t offset, size_t size)
{
    struct section *window = &container->window;
    struct file *file = container->file;
    if (offset > file->size || size > file->size - offset) {
        stop(container, CUT_SHORT, file->size);
        return NULL;
    }
    if (offset >= window->offset && offset + size <= window->offset + window->size)
        return container->window_bytes + (offset - window->offset);
    bool is_near = offset - window->offset <= window->size + SHORTEST_READ;
    size_t wanted = MAX(size, is_near ? MIN(2 * window->size, WINDOW_SIZE) : SHORTEST_READ);
    size_t got;
    container->status = capture_check_read(
        container->reader.capture, file_read(file, offset, container->window_bytes, wanted, &got),
        file->path);
    *window = (struct section){offset, got};
    if (got < size)
        stop(container, CUT_SHORT, offset + got);
    return got < size ? NULL : container->window_bytes;
}

static struct section section_at(const uint8_t *bytes)
{
    uint64_t offset = load(bytes, WORD), size = load(bytes + WORD, WORD);
    return (struct section){offset, MIN(size, UINT64_MAX - offset)};
}

/* Takes the whole records among the inflated bytes, and keeps the rest. */
static void take_inflated(struct container *container, uint64_t offset)
{
    size_t at = 0, end = container->inflated_size;
    while (is_going(container)) {
        size_t skipped = MIN(container->skip, end - at);
        container->skip -= skipped;
        at += skipped;
        if (end - at < RECORD_HEADER_SIZE)
            break;
        struct record record;
        uint64_t size = record_read_header(container->inflated + at, &record);
        if (size < RECORD_HEADER_SIZE)
            stop(container, "has a damaged compressed record", offset);
        else if (record.type < RECORD_FIRST_OF_SIMPLEPERF && size > end - at)
            break;
        else if (record.type < RECORD_FIRST_OF_SIMPLEPERF)
            container->status = records_take(&container->reader, &record);
        container->skip = size;
    }
    memmove(container->inflated, container->inflated + at, end - at);
    container->inflated_size = end - at;
}

/* All compressed records form one stream, and the records inside may straddle them. */
static void take_compressed(struct container *container, const struct record *record,
                            uint64_t offset)
{
    ZSTD_inBuffer input = {record->body, record->size, 0};
    if (record->type == RECORD_COMPRESSED2) {
        input.pos = MIN(WORD, record->size);
        input.size = input.pos + MIN(record_field(record, 0, WORD), record->size - input.pos);
    }
    if (!container->records_stream &&
        !have_memory(container, (container->records_stream = ZSTD_createDStream())))
        return;
    for (bool full = true; is_going(container) && (full || input.pos < input.size);) {
        ZSTD_outBuffer output = {container->inflated, WINDOW_SIZE, container->inflated_size};
        if (ZSTD_isError(ZSTD_decompressStream(container->records_stream, &output, &input))) {
            stop(container, "has a damaged compressed record", offset);
            return;
        }
        full = output.pos == output.size;
        container->inflated_size = output.pos;
        take_inflated(container, offset);
    }
}

static bool prepare_to_inflate(struct container *container)
{
    if (!container->inflated_chunks) {
        const char *name = "a temporary file";
        container->inflated_chunks = file_temporary(name);
        container->status =
            capture_keep_file(container->reader.capture, container->inflated_chunks, name);
    }
    return !container->status &&
           (container->chunk_stream ||
            have_memory(container, (container->chunk_stream = ZSTD_createDStream())));
}

/* simpleperf compresses each chunk as a frame of its own. What cannot be inflated is left out, and
 * so becomes a gap. */
static struct extent inflate_chunk(struct container *container, struct extent packed)
{
    struct file *file = container->inflated_chunks;
    struct extent plain = {file, file->size, 0, packed.shown_offset};
    ZSTD_initDStream(container->chunk_stream);
    ZSTD_inBuffer input = {0};
    for (bool full = false; plain.size < INFLATED_CHUNK_LIMIT;) {
        if (!full && input.pos == input.size) {
            size_t size = MIN(packed.size, RECORD_SIZE_LIMIT);
            input = (ZSTD_inBuffer){peek(container, packed.offset, size), size, 0};
            if (!size || !input.src)
                break;
            packed.offset += size;
            packed.size -= size;
        }
        ZSTD_outBuffer output = {container->inflated_chunk, WINDOW_SIZE, 0};
        if (ZSTD_isError(ZSTD_decompressStream(container->chunk_stream, &output, &input)))
            break;
        if (!file_append(file, output.dst, output.pos)) {
            container->status = capture_fail(container->reader.capture, CW_ERROR_IO,
                                             "cannot write %s: %s", file->path, strerror(errno));
            break;
        }
        plain.size += output.pos;
        full = output.pos == output.size;
    }
    return plain;
}

static bool is_compressed(struct container *container, struct extent extent)
{
    const uint8_t *magic =
        container->records_stream && extent.size >= 4 ? peek(container, extent.offset, 4) : NULL;
    return magic && load(magic, 4) == ZSTD_MAGICNUMBER;
}

/* The trace follows the record, at `offset`. */
static void take_chunk(struct container *container, const struct record *record, uint64_t offset)
{
    enum {
        POSITION = 8,
        TID = 28,
        CPU = 32
    };
    uint64_t size = record_payload_size(record);
    int32_t cpu = (int32_t)record_field(record, CPU, 4),
            tid = (int32_t)record_field(record, TID, 4);
    struct aux_chunk chunk = {
        .ring = cpu == UNKNOWN ? ring_of_thread(tid) : ring_of_cpu(cpu),
        .position = record_field(record, POSITION, WORD),
        .bytes = {container->file, offset, MIN(size, container->file->size - offset), offset},
    };
    if (is_compressed(container, chunk.bytes) && prepare_to_inflate(container))
        chunk.bytes = inflate_chunk(container, chunk.bytes);
    chunk.bytes.size = MIN(chunk.bytes.size, UINT64_MAX - chunk.position);
    if (chunk.bytes.size)
        have_memory(container, ARRAY_PUSH(container->reader.recording->chunks, chunk));
}

static void take_record(struct container *container, const struct record *record, uint64_t offset)
{
    if (record->type == RECORD_AUXTRACE)
        take_chunk(container, record, offset + RECORD_HEADER_SIZE + record->size);
    else if (record->type == RECORD_COMPRESSED || record->type == RECORD_COMPRESSED2)
        take_compressed(container, record, offset);
    else
        container->status = records_take(&container->reader, record);
}

/* If `type` is not 0, every record is of it, whatever its header says. */
static void read_records(struct container *container, struct section section, uint32_t type)
{
    uint64_t offset = section.offset;
    const uint8_t *bytes;
    while (offset < section.offset + section.size && is_going(container) &&
           (bytes = peek(container, offset, RECORD_HEADER_SIZE))) {
        struct record record;
        uint64_t size = record_read_header(bytes, &record), payload = 0;
        if (size < RECORD_HEADER_SIZE) {
            stop(container, "has a damaged record", offset);
            return;
        }
        if (record.type < RECORD_FIRST_OF_SIMPLEPERF && (bytes = peek(container, offset, size))) {
            record.body = bytes + RECORD_HEADER_SIZE;
            record.type = type ? type : record.type;
            payload = record_payload_size(&record);
            take_record(container, &record, offset);
        }
        uint64_t left = container->file->size - offset;
        if (size > left || payload > left - size)
            stop(container, CUT_SHORT, container->file->size);
        offset += size + payload;
    }
}

static void read_event(struct container *container, uint64_t offset, size_t size)
{
    const uint8_t *bytes = peek(container, offset, size);
    if (!bytes)
        return;
    struct section ids = section_at(bytes + size - SECTION_SIZE);
    container->status = records_add_event(&container->reader, bytes, size - SECTION_SIZE);
    while (ids.size >= WORD && is_going(container)) {
        size_t part = MIN(ids.size, RECORD_SIZE_LIMIT) / WORD * WORD;
        if ((bytes = peek(container, ids.offset, part)))
            container->status = records_add_ids(&container->reader, bytes, part);
        ids = (struct section){ids.offset + part, ids.size - part};
    }
}

/* Keys and values, each ended by a zero. simpleperf writes no switch records unless it is asked,
 * so only this says that it traced every thread. */
static void read_meta_info(struct container *container, struct section section)
{
    static const char wanted[] = "system_wide_collection\0true";
    size_t size = MIN(section.size, RECORD_SIZE_LIMIT);
    const uint8_t *bytes = peek(container, section.offset, size);
    if (bytes && memmem(bytes, size, wanted, sizeof wanted))
        container->reader.recording->is_cpu_wide = true;
    static const char key[] = "recording_process";
    const char *found = bytes ? memmem(bytes, size, key, sizeof key) : NULL;
    if (found && !bytes[size - 1] && found + sizeof key < (const char *)bytes + size)
        container->reader.recording->recorder = (int32_t)strtol(found + sizeof key, NULL, 10);
}

/* A section for each feature in the bitmap follows the data. */
static void read_features(struct container *container, const uint8_t *bitmap, uint64_t offset)
{
    for (unsigned feature = 0; feature < FEATURE_COUNT && is_going(container); feature++) {
        if (!bit(bitmap[feature / 8], feature % 8))
            continue;
        const uint8_t *bytes = peek(container, offset, SECTION_SIZE);
        if (!bytes)
            return;
        offset += SECTION_SIZE;
        struct section section = section_at(bytes);
        if (feature == FEATURE_BRANCH_LISTS)
            container->reader.recording->branch_list =
                (struct extent){container->file, section.offset, section.size, section.offset};
        if (feature == FEATURE_BPF_PROGRAMS)
            container->reader.recording->kernel_records.bpf_programs =
                (struct extent){container->file, section.offset, section.size, section.offset};
        if (feature == FEATURE_BUILD_IDS)
            read_records(container, section, RECORD_BUILD_ID);
        else if (feature == FEATURE_INITIAL_MAPS)
            read_records(container, section, 0);
        else if (feature == FEATURE_META_INFO)
            read_meta_info(container, section);
        else if (section.offset + section.size > container->file->size)
            stop(container, CUT_SHORT, container->file->size);
    }
}

static void read_file(struct container *container)
{
    enum {
        EVENT_SIZE = 16,
        EVENTS = 24,
        DATA = 40,
        FEATURES = 72
    };
    uint8_t header[FILE_HEADER_SIZE];
    const uint8_t *bytes = peek(container, 0, sizeof header);
    if (!bytes)
        return;
    memcpy(header, bytes, sizeof header);
    uint64_t event_size = load(header + EVENT_SIZE, WORD);
    struct section events = section_at(header + EVENTS), data = section_at(header + DATA);
    if (event_size <= SECTION_SIZE || event_size > RECORD_SIZE_LIMIT) {
        stop(container, "has a damaged header", EVENT_SIZE);
        return;
    }
    for (uint64_t at = 0; events.size - at >= event_size && is_going(container); at += event_size)
        read_event(container, events.offset + at, event_size);

    /* perf fills in the size, and writes the features, only as it ends. */
    bool is_finished = data.size;
    if (!is_finished)
        data.size = container->file->size - MIN(data.offset, container->file->size);
    read_records(container, data, 0);
    if (!is_finished)
        stop(container, "was left unfinished by its recorder, and is cut short",
             container->file->size);
    container->has_all_records = !container->damage;
    read_features(container, header + FEATURES, data.offset + data.size);
}

static void read_pipe(struct container *container, uint64_t end)
{
    uint64_t start = MAX(container->pipe_offset, PIPE_HEADER_SIZE);
    read_records(container, (struct section){start, end - start}, 0);
    container->pipe_offset = end;
}

static cw_status conclude(struct container *container)
{
    struct recording *recording = container->reader.recording;
    if (container->damage) {
        recording->damage =
            capture_text(container->reader.capture, "%s %s at byte %" PRIu64, container->file->path,
                         container->damage, container->damage_offset);
        recording->lacks_records = !container->has_all_records;
        have_memory(container, recording->damage);
    }
    return container->status;
}

cw_status container_read_until(struct container *container, uint64_t end)
{
    read_pipe(container, end);
    return conclude(container);
}

cw_status container_read_rest(struct container *container)
{
    const uint8_t *header = container->pipe_offset ? NULL : peek(container, 0, PIPE_HEADER_SIZE);
    if (container->pipe_offset || (header && is_pipe_header(header)))
        read_pipe(container, container->file->size);
    else if (header)
        read_file(container);
    if (container->inflated_size)
        stop(container, CUT_SHORT, container->file->size);
    return conclude(container);
}

struct container *container_new(struct recording *recording, cw_capture *capture, struct file *file)
{
    struct container *container = calloc(1, sizeof *container);
    if (!container)
        return NULL;
    container->reader =
        (struct record_reader){.recording = recording, .capture = capture, .path = file->path};
    container->file = file;
    return container;
}

void container_free(struct container *container)
{
    if (!container)
        return;
    ZSTD_freeDStream(container->records_stream);
    ZSTD_freeDStream(container->chunk_stream);
    records_free(&container->reader);
    free(container);
}
