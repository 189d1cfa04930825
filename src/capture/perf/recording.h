/* What the records of a perf.data file say, before any of it is interpreted. The trace itself
 * stays in the file. */
#ifndef CAPTURE_PERF_RECORDING_H
#define CAPTURE_PERF_RECORDING_H

#include <linux/perf_event.h>

#include "base/texts.h"
#include "capture/builder.h"
#include "capture/perf/clock.h"
#include "capture/perf/kernel_records.h"

enum {
    UNKNOWN = -1 /* as a CPU, process or thread */
};

/* A CPU's trace unit. */
struct unit {
    cw_source source;
    bool counts_perf_time; /* its timestamps are of the counter behind perf's clock */
};

/* From AUX_OUTPUT_HW_ID. */
struct announcement {
    int32_t cpu;
    uint8_t id;
    uint64_t sink; /* or ANY_SINK */
};

#define ANY_SINK (UINT64_C(1) << 32)

/* From AUXTRACE: a stretch of one AUX ring, copied into the file. */
struct aux_chunk {
    uint64_t ring;     /* from ring_of_cpu or ring_of_thread */
    uint64_t position; /* in the ring, which never wraps */
    struct extent bytes;
};

static inline uint64_t ring_of_cpu(int32_t cpu)
{
    return (uint32_t)cpu;
}

static inline uint64_t ring_of_thread(int32_t tid)
{
    return UINT64_C(1) << 32 | (uint32_t)tid;
}

/* From AUX: what a trace unit put in a ring between being started and stopped. */
struct fragment {
    uint64_t position, size;
    uint64_t start_time, end_time;
    int32_t cpu, tid;
    uint32_t flags;    /* PERF_AUX_FLAG_* */
    uint32_t sequence; /* in the file */
};

/* Each says that trace was lost after the fragment. */
#define AUX_FLAGS_OF_LOSS \
    (PERF_AUX_FLAG_TRUNCATED | PERF_AUX_FLAG_PARTIAL | PERF_AUX_FLAG_COLLISION)

enum change_kind {
    CHANGE_MMAP,
    CHANGE_KERNEL_MMAP,
    CHANGE_NAME,
    CHANGE_EXEC,
    CHANGE_FORK,
    CHANGE_EXIT,
    CHANGE_SIGHTING, /* only says which process a thread is of */
};

/* Something that happened to a thread or its memory. */
struct change {
    uint64_t time;
    uint32_t sequence; /* in the file */
    uint8_t kind;
    int32_t pid, tid;
    int32_t parent_pid, parent_tid;
    uint64_t start, size, offset;
    const char *name;        /* a file's or a thread's */
    const char *build_id;    /* or NULL */
    const cw_module *module; /* of a JIT's method; NULL if it is to be sought by the name */
};

/* Zeroed, it is empty. Times are perf's, or without those a count of records. Equal strings are
 * equal pointers, into `texts`. */
struct recording {
    ARRAY(struct unit) units;
    ARRAY(struct announcement) announcements;
    ARRAY(struct aux_chunk) chunks;
    ARRAY(struct fragment) fragments;
    ARRAY(struct change) changes;
    struct kernel_records kernel_records;
    ARRAY(const char *) build_ids;
    struct map build_id_numbers;  /* a path to one more than an index in those */
    const char *vmlinux_path;     /* if the kernel is listed under a file's name; or NULL */
    ARRAY(struct mapping) reused; /* by a JIT, so that no dump of memory is right for them */
    struct texts texts;

    struct perf_clock clock; /* from TIME_CONV; its multiplier is 0 if there is none */
    bool has_times;
    bool has_other_clock, has_monotonic_clock; /* the times are from perf record -k */
    bool is_whole;                             /* no more of it is to be read */
    uint64_t settled_time;                     /* every record up to this time has been read */
    size_t settled_changes; /* this many, the first, are in order and have been replayed */
    bool is_cpu_wide;       /* every thread on a CPU was traced */
    const char *damage;     /* if not NULL, a sentence that says where the reading had to stop */
    bool lacks_records;     /* that was before the last record */
    uint64_t lost_records;
    int32_t recorder; /* the process that recorded; 0 if that is not known */

    /* What else it holds. */
    uint32_t trace_type; /* from AUXTRACE_INFO; 0 if there is none */
    uint64_t samples;
    struct extent branch_list; /* from simpleperf record --decode-etm; or with no file */
};

enum {
    TRACE_TYPE_CORESIGHT = 3
};

/* Both strings are among its texts. False if out of memory. */
bool recording_set_build_id(struct recording *recording, const char *path, const char *build_id);

/* Empty if it lists none for the path. */
const char *recording_build_id(const struct recording *recording, const char *path);

/* Whether a mapping's name is that of memory with no file of code behind it. */
bool is_generated_code(const char *name);

void recording_free(struct recording *recording);

#endif
