/* Which thread a source is running, and with which memory: all that decoding needs of a recording.
 * Every view is numbered before decoding starts, so selecting one only reads. */
#ifndef CAPTURE_PERF_TIMELINE_H
#define CAPTURE_PERF_TIMELINE_H

#include "capture/perf/recording.h"

/* When a buffer was traced, and the thread to assume until the trace names one. */
struct buffer_time {
    uint64_t start_time, end_time;
    int32_t tid;
};

/* A thread ID means one view from this time until its next period. */
struct view_period {
    uint64_t time;
    int32_t tid;
    uint32_t view;
};

/* The first views, each of the space with its number. */
enum {
    VIEW_OF_KERNEL, /* no thread, and no user code */
    VIEW_OF_GUEST,
    FIRST_VIEW_OF_THREAD,
};

enum thread_source {
    THREAD_NOT_TRACED,
    THREAD_IN_CONTEXT_ID,
    THREAD_IN_VMID, /* the kernel runs at EL2 */
};

struct timeline {
    const cw_capture *capture;
    ARRAY(struct buffer_time) buffer_times; /* by buffer */
    ARRAY(struct view_period) periods;      /* by thread, then by time */
    struct map threads; /* an ID to its first period's index, and how many << 32 */
    struct texts texts; /* the threads' names are among them */
    struct perf_clock clock;
    uint64_t kernel_text; /* where _stext was; 0 if that is not known */
    int32_t recorder;     /* the process that recorded; 0 if that is not known */
    enum thread_source thread_source;
    bool follows_timestamps; /* they can be compared with the times of records */
    bool is_per_thread;
    bool is_ambiguous; /* a file took the place of another within a buffer */
};

/* An empty timeline, which becomes the capture's input. NULL if out of memory. */
struct timeline *timeline_new(cw_capture *capture, const struct recording *recording);

/* NULL for a capture that is no recording. */
const struct timeline *timeline_of(const cw_capture *capture);

/* When the earliest of the buffers that were open at a time began; that time if none was. */
uint64_t timeline_buffer_start(const struct timeline *timeline, uint64_t time);

/* Sorts and indexes the periods. False if out of memory. */
bool timeline_finish(struct timeline *timeline);

#endif
