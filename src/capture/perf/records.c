/* The records, as linux/perf_event.h and perf's own event.h lay them out. */
#include "capture/perf/records.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "capture/perf/units.h"

enum {
    WORD = 8,
    RECORDED_BUILD_ID_SIZE = 20,
    MISC_BUILD_ID_SIZE = 1 << 15,
    ATTRIBUTE_FLAGS_OFFSET = 40,
    ATTRIBUTE_SAMPLE_ID_ALL = 18, /* bits of those flags */
    ATTRIBUTE_USE_CLOCKID = 25,
};

#define TRAILER_FIELDS                                                             \
    (PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | \
     PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)

/* Who a kernel record is about, and when. */
struct trailer {
    int32_t pid, tid, cpu;
    uint64_t time;
};

static cw_status memory_status(struct record_reader *reader, bool done)
{
    return done ? CW_OK : capture_out_of_memory(reader->capture);
}

cw_status records_add_event(struct record_reader *reader, const uint8_t *attributes, size_t size)
{
    const struct record record = {.body = attributes, .size = size};
    uint64_t fields = record_field(&record, offsetof(struct perf_event_attr, sample_type), WORD);
    bool has_trailer =
        bit(record_field(&record, ATTRIBUTE_FLAGS_OFFSET, WORD), ATTRIBUTE_SAMPLE_ID_ALL);
    fields &= has_trailer ? TRAILER_FIELDS : 0;
    reader->trailers_differ |= reader->trailers.count && fields != reader->trailers.items[0];
    reader->recording->has_times |= (fields & PERF_SAMPLE_TIME) != 0;
    if (bit(record_field(&record, ATTRIBUTE_FLAGS_OFFSET, WORD), ATTRIBUTE_USE_CLOCKID)) {
        reader->recording->has_other_clock = true;
        reader->recording->has_monotonic_clock =
            record_field(&record, offsetof(struct perf_event_attr, clockid), 4) == CLOCK_MONOTONIC;
    }
    return memory_status(reader, ARRAY_PUSH(reader->trailers, fields));
}

cw_status records_add_ids(struct record_reader *reader, const uint8_t *ids, size_t size)
{
    for (size_t at = 0; at + WORD <= size; at += WORD) {
        uint64_t *event = map_get(&reader->events, load(ids + at, WORD), 0);
        if (!event)
            return capture_out_of_memory(reader->capture);
        *event = reader->trailers.count - 1;
    }
    return CW_OK;
}

/* The word of a trailer that `field` selects, given the fields that come after it. */
static uint64_t trailer_word(const struct record *record, uint64_t fields, uint64_t field,
                             uint64_t later_fields, uint64_t absent)
{
    size_t distance = WORD;
    for (uint64_t later = fields & later_fields; later; later &= later - 1)
        distance += WORD;
    return fields & field && distance <= record->size
               ? load(record->body + record->size - distance, WORD)
               : absent;
}

static uint64_t trailer_fields(const struct record_reader *reader, const struct record *record)
{
    uint64_t first = reader->trailers.count ? reader->trailers.items[0] : 0;
    if (!reader->trailers_differ)
        return first;
    /* perf sees to it that the ID is at one distance from the end for every event. */
    uint64_t id = first & PERF_SAMPLE_IDENTIFIER
                      ? trailer_word(record, first, PERF_SAMPLE_IDENTIFIER, 0, 0)
                      : trailer_word(record, first, PERF_SAMPLE_ID,
                                     PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU, 0);
    const uint64_t *event = map_find(&reader->events, id, 0);
    return event ? reader->trailers.items[*event] : first;
}

static struct trailer read_trailer(struct record_reader *reader, const struct record *record)
{
    uint64_t fields = trailer_fields(reader, record);
    uint64_t after_thread = TRAILER_FIELDS & ~PERF_SAMPLE_TID;
    uint64_t thread = trailer_word(record, fields, PERF_SAMPLE_TID, after_thread, UINT64_MAX);
    uint64_t time = trailer_word(record, fields, PERF_SAMPLE_TIME, after_thread & ~PERF_SAMPLE_TIME,
                                 reader->latest_time + !reader->recording->has_times);
    uint64_t cpu =
        trailer_word(record, fields, PERF_SAMPLE_CPU, PERF_SAMPLE_IDENTIFIER, UINT64_MAX);
    reader->latest_time = MAX(reader->latest_time, time);
    return (struct trailer){(int32_t)thread, (int32_t)(thread >> 32), (int32_t)cpu, time};
}

static const char *read_name(struct record_reader *reader, const struct record *record,
                             size_t offset)
{
    offset = MIN(offset, record->size);
    return texts_keep(&reader->recording->texts,
                      strndup((const char *)record->body + offset, record->size - offset));
}

/* Without a size, a shorter ID was padded with zeros. */
static const char *read_build_id(struct record_reader *reader, const uint8_t *bytes, size_t size)
{
    if (!size || size > RECORDED_BUILD_ID_SIZE)
        for (size = RECORDED_BUILD_ID_SIZE; size && !load(bytes + size - 4, 4);)
            size -= 4;
    char text[BUILD_ID_TEXT_SIZE];
    build_id_format(text, bytes, size);
    return texts_keep(&reader->recording->texts, strdup(text));
}

static bool is_of_guest(const struct record *record)
{
    unsigned mode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
    return mode == PERF_RECORD_MISC_GUEST_KERNEL || mode == PERF_RECORD_MISC_GUEST_USER;
}

static bool is_of_kernel(const struct record *record)
{
    return (record->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL;
}

/* A module is listed as "[name]", or by a path that ends in ".ko" and perhaps ".xz" or the like. */
static bool is_vmlinux(const struct record *record, const char *path)
{
    const char *suffix = strstr(basename(path), ".ko");
    return is_of_kernel(record) && *path != '[' && !(suffix && (!suffix[3] || suffix[3] == '.'));
}

static bool take_build_id(struct record_reader *reader, const struct record *record)
{
    enum {
        ID = 4,
        ID_SIZE = 24,
        PATH = 28
    };
    if (record->size < PATH || is_of_guest(record))
        return true;
    size_t size = record->misc & MISC_BUILD_ID_SIZE ? record->body[ID_SIZE] : 0;
    const char *id = read_build_id(reader, record->body + ID, size);
    const char *path = read_name(reader, record, PATH);
    if (path && is_vmlinux(record, path))
        reader->recording->vmlinux_path = path;
    return id && path && recording_set_build_id(reader->recording, path, id);
}

static bool add_change(struct record_reader *reader, struct change change)
{
    change.sequence = (uint32_t)reader->recording->changes.count;
    return ARRAY_PUSH(reader->recording->changes, change);
}

/* For the records that begin with a process and a thread. */
static struct change begin_change(struct record_reader *reader, const struct record *record,
                                  enum change_kind kind)
{
    return (struct change){.time = read_trailer(reader, record).time,
                           .kind = kind,
                           .pid = (int32_t)record_field(record, 0, 4),
                           .tid = (int32_t)record_field(record, 4, 4)};
}

static bool take_mmap(struct record_reader *reader, const struct record *record)
{
    enum {
        START = 8,
        SIZE = 16,
        OFFSET = 24,
        PATH = 32,
        ID_SIZE = 32,
        ID = 36,
        PROTECTION = 56,
        PATH2 = 64
    };
    bool is_second = record->type == PERF_RECORD_MMAP2;
    bool is_kernel = is_of_kernel(record);
    /* For the code that it makes, perf inject --jit gives the file's mode as the protection. */
    uint32_t protection = (uint32_t)record_field(record, PROTECTION, 4);
    bool is_data = is_second ? !(protection & PROT_EXEC) && !S_ISREG(protection)
                             : record->misc & PERF_RECORD_MISC_MMAP_DATA;
    size_t path = is_second ? PATH2 : PATH;
    if (record->size <= path || is_of_guest(record) || (is_data && !is_kernel))
        return true;
    struct change change =
        begin_change(reader, record, is_kernel ? CHANGE_KERNEL_MMAP : CHANGE_MMAP);
    change.start = record_field(record, START, WORD);
    change.size = MIN(record_field(record, SIZE, WORD), UINT64_MAX - change.start);
    change.offset = record_field(record, OFFSET, WORD);
    change.name = read_name(reader, record, path);
    if (is_second && record->misc & PERF_RECORD_MISC_MMAP_BUILD_ID &&
        !(change.build_id = read_build_id(reader, record->body + ID, record->body[ID_SIZE])))
        return false;
    return change.name && add_change(reader, change);
}

static bool take_comm(struct record_reader *reader, const struct record *record)
{
    struct change change = begin_change(
        reader, record, record->misc & PERF_RECORD_MISC_COMM_EXEC ? CHANGE_EXEC : CHANGE_NAME);
    change.name = read_name(reader, record, 8);
    return change.name && add_change(reader, change);
}

static bool take_fork_or_exit(struct record_reader *reader, const struct record *record)
{
    /* perf makes up a fork for each thread that was running before it, and then gives the maps. */
    enum change_kind kind = record->type == PERF_RECORD_EXIT            ? CHANGE_EXIT
                            : record->misc & PERF_RECORD_MISC_FORK_EXEC ? CHANGE_SIGHTING
                                                                        : CHANGE_FORK;
    struct change change = begin_change(reader, record, kind);
    change.parent_pid = change.tid;
    change.tid = (int32_t)record_field(record, 8, 4);
    change.parent_tid = (int32_t)record_field(record, 12, 4);
    return add_change(reader, change);
}

static bool sight(struct record_reader *reader, int32_t pid, int32_t tid, uint64_t time)
{
    if (pid < 0 || tid < 0 || map_find(&reader->sightings, pid, tid))
        return true;
    return map_add(&reader->sightings, pid, tid) &&
           add_change(reader, (struct change){
                                  .time = time, .kind = CHANGE_SIGHTING, .pid = pid, .tid = tid});
}

static bool take_switch(struct record_reader *reader, const struct record *record)
{
    struct change other = begin_change(reader, record, CHANGE_SIGHTING);
    reader->recording->is_cpu_wide = true;
    return sight(reader, other.pid, other.tid, other.time);
}

/* NULL if out of memory. */
static struct fragment_start *start_on(struct record_reader *reader, int32_t cpu)
{
    uint64_t *number = map_get(&reader->start_numbers, (uint32_t)cpu, 0);
    if (number && !*number && ARRAY_PUSH(reader->starts, (struct fragment_start){.tid = UNKNOWN}))
        *number = reader->starts.count;
    return number && *number ? &reader->starts.items[*number - 1] : NULL;
}

static bool take_start(struct record_reader *reader, const struct record *record)
{
    struct trailer trailer = read_trailer(reader, record);
    struct fragment_start *start = start_on(reader, trailer.cpu);
    if (!start)
        return false;
    *start = (struct fragment_start){trailer.time, (int32_t)record_field(record, 4, 4)};
    return sight(reader, (int32_t)record_field(record, 0, 4), start->tid, trailer.time);
}

static bool take_aux(struct record_reader *reader, const struct record *record)
{
    struct recording *recording = reader->recording;
    struct trailer trailer = read_trailer(reader, record);
    struct fragment_start *start = start_on(reader, trailer.cpu);
    if (!start)
        return false;
    struct fragment fragment = {
        .position = record_field(record, 0, WORD),
        .size = record_field(record, 8, WORD),
        .start_time = MIN(start->time, trailer.time),
        .end_time = trailer.time,
        .cpu = trailer.cpu,
        /* A thread that is ending may already have lost its ID. */
        .tid = trailer.tid == UNKNOWN ? start->tid : trailer.tid,
        .flags = (uint32_t)record_field(record, 16, WORD),
        .sequence = reader->fragment_count++,
    };
    if (fragment.flags & PERF_AUX_FLAG_OVERWRITE) { /* then the position is of its end */
        fragment.size = MIN(fragment.size, fragment.position);
        fragment.position -= fragment.size;
    }
    fragment.size = MIN(fragment.size, UINT64_MAX - fragment.position);
    start->time = trailer.time;
    if (!fragment.size && !(fragment.flags & AUX_FLAGS_OF_LOSS))
        return true;
    return ARRAY_PUSH(recording->fragments, fragment) &&
           sight(reader, trailer.pid, trailer.tid, trailer.time);
}

/* linux/coresight-pmu.h has the fields. */
static cw_status take_hardware_id(struct record_reader *reader, const struct record *record)
{
    uint64_t word = record_field(record, 0, WORD);
    if (bits(word, 63, 60))
        return capture_fail(reader->capture, CW_ERROR_FORMAT,
                            "%s gives its trace IDs in version %u, and only version 0 is known",
                            reader->path, bits(word, 63, 60));
    struct announcement announcement = {read_trailer(reader, record).cpu, bits(word, 6, 0),
                                        bits(word, 59, 56) ? bits(word, 39, 8) : ANY_SINK};
    uint64_t key = announcement.sink << 8 | announcement.id;
    return memory_status(reader,
                         map_find(&reader->announced, (uint32_t)announcement.cpu, key) ||
                             (map_add(&reader->announced, (uint32_t)announcement.cpu, key) &&
                              ARRAY_PUSH(reader->recording->announcements, announcement)));
}

static void take_clock(struct recording *recording, const struct record *record)
{
    enum {
        SHIFT = 0,
        MULTIPLIER = 8,
        ZERO = 16,
        CYCLES = 24,
        MASK = 32,
        IS_SHORT = 41
    };
    bool is_short = record_field(record, IS_SHORT, 1);
    struct perf_clock clock = {
        .shift = record_field(record, SHIFT, WORD),
        .multiplier = record_field(record, MULTIPLIER, WORD),
        .zero = record_field(record, ZERO, WORD),
        .cycles = is_short ? record_field(record, CYCLES, WORD) : 0,
        .mask = is_short ? record_field(record, MASK, WORD) : UINT64_MAX,
    };
    if (clock.shift < 64)
        recording->clock = clock;
}

/* In a pipe an event is a record: its attributes, which hold their own size, and then its IDs. */
static cw_status take_attributes(struct record_reader *reader, const struct record *record)
{
    size_t size = record_field(record, offsetof(struct perf_event_attr, size), 4);
    size = MIN(size, record->size);
    cw_status status = records_add_event(reader, record->body, size);
    return status ? status : records_add_ids(reader, record->body + size, record->size - size);
}

cw_status records_take(struct record_reader *reader, const struct record *record)
{
    struct recording *recording = reader->recording;
    switch (record->type) {
    case PERF_RECORD_MMAP:
    case PERF_RECORD_MMAP2:
        return memory_status(reader, take_mmap(reader, record));
    case PERF_RECORD_COMM:
        return memory_status(reader, take_comm(reader, record));
    case PERF_RECORD_FORK:
    case PERF_RECORD_EXIT:
        return memory_status(reader, take_fork_or_exit(reader, record));
    case PERF_RECORD_AUX:
        return memory_status(reader, take_aux(reader, record));
    case PERF_RECORD_ITRACE_START:
        return memory_status(reader, take_start(reader, record));
    case PERF_RECORD_SWITCH_CPU_WIDE:
        return memory_status(reader, take_switch(reader, record));
    case RECORD_BUILD_ID:
        return memory_status(reader, take_build_id(reader, record));
    case PERF_RECORD_AUX_OUTPUT_HW_ID:
        return take_hardware_id(reader, record);
    case RECORD_ATTRIBUTES:
        return take_attributes(reader, record);
    case RECORD_AUXTRACE_INFO:
        return units_read(reader, record);
    case RECORD_TIME_CONV:
        take_clock(recording, record);
        return CW_OK;
    case RECORD_FINISHED_ROUND:
        /* In a round perf empties every ring once, so it has seen all from before the round. */
        recording->settled_time = reader->round_time;
        reader->round_time = reader->latest_time;
        return CW_OK;
    case PERF_RECORD_KSYMBOL:
    case PERF_RECORD_TEXT_POKE:
        return memory_status(reader, kernel_records_keep(&recording->kernel_records, record->type,
                                                         read_trailer(reader, record).time,
                                                         record->body, record->size));
    case PERF_RECORD_LOST:
        recording->lost_records += record_field(record, 8, WORD);
        return CW_OK;
    case PERF_RECORD_SAMPLE:
        recording->samples++;
        return CW_OK;
    default:
        return CW_OK;
    }
}

void records_free(struct record_reader *reader)
{
    free(reader->trailers.items);
    free(reader->starts.items);
    map_free(&reader->events);
    map_free(&reader->start_numbers);
    map_free(&reader->sightings);
    map_free(&reader->announced);
}
