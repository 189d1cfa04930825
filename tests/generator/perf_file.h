/* The container of a perf.data file: header, attributes, records and feature sections. */
#ifndef GENERATOR_PERF_FILE_H
#define GENERATOR_PERF_FILE_H

#include "image.h"
#include "source.h"

#include <stdbool.h>

enum {
    CORESIGHT_PMU_TYPE = 8
};

/* Each has an attribute, and its value is the identifier in that attribute's records. */
enum perf_event {
    EVENT_TRACE = 1,
    EVENT_SIDEBAND,
};

/* Where and when the kernel wrote a record. */
struct perf_origin {
    enum perf_event event;
    uint32_t thread_id, cpu;
    uint64_t time;
    uint32_t process_id; /* 0 if the thread is its process's first */
};

struct perf_file {
    bool cpu_wide, has_kernel; /* set before it is opened; the rest is zeroed */
    FILE *file;
    uint64_t data_offset;
    struct bytes body; /* of the next record */
    struct bytes index, build_ids, bpf_programs;
};

/* Writes all that comes before the records of the kernel. Each CPU has a source. */
void perf_file_open(struct perf_file *perf, const char *path, const struct protocol *protocol,
                    const struct source *const *sources, unsigned count);

/* Writes `body` as a record. One that the kernel makes has an `origin`. */
void perf_file_put_record(struct perf_file *perf, uint32_t type, uint16_t misc,
                          const struct perf_origin *origin);

/* Writes an AUXTRACE record with this trace, which it empties. */
void perf_file_put_trace(struct perf_file *perf, struct bytes *trace, uint64_t offset,
                         unsigned buffer, uint32_t thread_id);

/* `mode` is PERF_RECORD_MISC_USER or PERF_RECORD_MISC_KERNEL. */
void perf_file_add_build_id(struct perf_file *perf, const struct image *image, uint16_t mode);
void perf_file_close(struct perf_file *perf, bool aarch64, unsigned cpu_count);

void put_padded_string(struct bytes *bytes, const char *text);

static inline void put_32(struct bytes *bytes, uint32_t value)
{
    put_little_endian(bytes, value, 4);
}

static inline void put_64(struct bytes *bytes, uint64_t value)
{
    put_little_endian(bytes, value, 8);
}

#endif
