/* Takes a perf.data file's records one by one into a recording. */
#ifndef CAPTURE_PERF_RECORDS_H
#define CAPTURE_PERF_RECORDS_H

#include "capture/perf/recording.h"

/* The types that perf adds to the kernel's; tools/lib/perf/include/perf/event.h has them. */
enum {
    RECORD_ATTRIBUTES = 64,
    RECORD_TRACING_DATA = 66,
    RECORD_BUILD_ID = 67,
    RECORD_FINISHED_ROUND = 68,
    RECORD_AUXTRACE_INFO = 70,
    RECORD_AUXTRACE = 71,
    RECORD_TIME_CONV = 79,
    RECORD_COMPRESSED = 81,
    RECORD_COMPRESSED2 = 83,
    RECORD_FIRST_OF_SIMPLEPERF = 32768,

    RECORD_HEADER_SIZE = 8,
    RECORD_SIZE_LIMIT = UINT16_MAX,
};

struct record {
    uint32_t type;
    uint16_t misc;
    const uint8_t *body; /* after the header */
    size_t size;         /* of the body */
};

/* Fields that a record is too short for read as 0. */
static inline uint64_t record_field(const struct record *record, size_t offset, size_t size)
{
    return offset + size <= record->size ? load(record->body + offset, size) : 0;
}

/* Returns the size of the whole record. simpleperf's own keep the upper half of it in `misc`. */
static inline uint64_t record_read_header(const uint8_t *bytes, struct record *record)
{
    size_t size = load(bytes + 6, 2);
    *record = (struct record){load(bytes, 4), load(bytes + 4, 2), bytes + RECORD_HEADER_SIZE,
                              size - RECORD_HEADER_SIZE};
    return record->type >= RECORD_FIRST_OF_SIMPLEPERF ? (uint64_t)record->misc << 16 | size : size;
}

/* How many bytes follow a record and belong to it. */
static inline uint64_t record_payload_size(const struct record *record)
{
    return record->type == RECORD_AUXTRACE       ? record_field(record, 0, 8)
           : record->type == RECORD_TRACING_DATA ? record_field(record, 0, 4)
                                                 : 0;
}

/* When a CPU's latest fragment began, and in which thread. */
struct fragment_start {
    uint64_t time;
    int32_t tid;
};

/* Zeroed but for the first three members, it is ready. */
struct record_reader {
    struct recording *recording;
    cw_capture *capture;
    const char *path;

    ARRAY(uint64_t) trailers; /* for each event, the PERF_SAMPLE_* that end its records */
    struct map events;        /* an ID to its event's index */
    bool trailers_differ;
    ARRAY(struct fragment_start) starts;
    struct map start_numbers; /* a CPU to one more than an index in those */
    struct map sightings;     /* (pid, tid) */
    struct map announced;     /* (CPU, hardware ID) */
    uint32_t fragment_count;
    uint64_t latest_time;
    uint64_t round_time; /* what that was when the last round ended */
};

/* Adds an event from its perf_event_attr. Its IDs may follow in any number of calls. */
cw_status records_add_event(struct record_reader *reader, const uint8_t *attributes, size_t size);
cw_status records_add_ids(struct record_reader *reader, const uint8_t *ids, size_t size);

/* Takes any record that stands by itself. */
cw_status records_take(struct record_reader *reader, const struct record *record);

void records_free(struct record_reader *reader);

#endif
