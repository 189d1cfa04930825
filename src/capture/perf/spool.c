#include "capture/perf/spool.h"

#include <fcntl.h>
#include <time.h>

#include "capture/perf/container.h"

enum {
    /* Each part replays all changes to threads and mappings, so it grows with their number. */
    BYTES_PER_CHANGE = 128,
    PIECE_SIZE = 1 << 16,
    STOP_SECONDS = 2,
};

cw_status spool_open(struct spool *spool, cw_capture *capture, struct file *stream)
{
    *spool = (struct spool){stream, file_temporary(stream->path), .end = PIPE_HEADER_SIZE};
    return capture_keep_file(capture, spool->file, "a temporary file");
}

/* Saves the stream as far as `end` at least, unless it ends first. */
static cw_status save_until(struct spool *spool, cw_capture *capture, uint64_t end)
{
    struct file *stream = spool->stream;
    while (spool->file->size < end && !spool->has_ended) {
        uint8_t bytes[PIECE_SIZE];
        size_t size = 0;
        cw_status status =
            file_look_ahead(stream, 1, spool->is_stopping ? 1000 * STOP_SECONDS : -1);
        if (!status && stream->ahead.count > stream->kept)
            status = file_read(stream, stream->taken, bytes, sizeof bytes, &size);
        if (status)
            return capture_check_read(capture, status, stream->path);
        if (!file_append(spool->file, bytes, size))
            return capture_fail_to_save(capture);
        spool->has_ended = !size;
    }
    return CW_OK;
}

/* Bytes of the file that were last read back. */
struct spool_window {
    uint64_t offset;
    size_t size;
    uint8_t bytes[4096];
};

/* Saves `size` bytes of the next record, and gives their place; NULL if the stream ends first. */
static cw_status peek(struct spool *spool, cw_capture *capture, struct spool_window *window,
                      size_t size, const uint8_t **bytes)
{
    cw_status status = save_until(spool, capture, spool->end + size);
    if (!status && spool->end + size > window->offset + window->size) {
        window->offset = spool->end;
        status = capture_check_read(
            capture,
            file_read(spool->file, spool->end, window->bytes, sizeof window->bytes, &window->size),
            "a temporary file");
    }
    bool is_there = !status && spool->end + size <= window->offset + window->size;
    *bytes = is_there ? window->bytes + (spool->end - window->offset) : NULL;
    return status;
}

/* Moves `end` past one record and gives its type. If the record is damaged or cut short, the stream
 * ends, and the container says why. */
static cw_status pass_record(struct spool *spool, cw_capture *capture, struct spool_window *window,
                             uint32_t *type)
{
    enum {
        START_SIZE = RECORD_HEADER_SIZE + 8 /* as far as the size of any payload */
    };
    const uint8_t *bytes;
    struct record record;
    cw_status status = peek(spool, capture, window, RECORD_HEADER_SIZE, &bytes);
    uint64_t size = bytes ? record_read_header(bytes, &record) : 0;
    if (size >= RECORD_HEADER_SIZE)
        status = peek(spool, capture, window, MIN(size, START_SIZE), &bytes);
    if (size < RECORD_HEADER_SIZE || !bytes) {
        spool->has_ended |= !status;
        return status;
    }
    record_read_header(bytes, &record);
    *type = record.type;
    size += MIN(record_payload_size(&record), INT64_MAX);
    status = save_until(spool, capture, spool->end + size);
    spool->end += status ? 0 : size;
    return status;
}

static time_t seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec;
}

cw_status spool_fill(struct spool *spool, cw_capture *capture, const struct recording *recording)
{
    struct spool_window window = {0};
    /* The first part is one round, so that the capture opens at once. */
    uint64_t least = spool->part_start
                         ? MAX(capture->parts.size, BYTES_PER_CHANGE * recording->changes.count)
                         : 0;
    time_t deadline = seconds() + STOP_SECONDS;
    while (!spool->has_ended) {
        uint32_t type = 0;
        cw_status status = pass_record(spool, capture, &window, &type);
        if (status)
            return status;
        if (type == RECORD_FINISHED_ROUND && spool->is_stopping)
            spool->has_ended |= seconds() > deadline;
        else if (type == RECORD_FINISHED_ROUND && spool->end - spool->part_start >= least)
            break;
    }
    spool->part_start = spool->end;
    return CW_OK;
}

static int compare_offsets(const void *left, const void *right)
{
    const struct aux_chunk *a = left, *b = right;
    return COMPARE(a->bytes.shown_offset, b->bytes.shown_offset);
}

void spool_release(const struct spool *spool, struct recording *recording)
{
    ARRAY_SORT(recording->chunks, compare_offsets);
    uint64_t start = 0;
    for (size_t i = 0; i <= recording->chunks.count; i++) {
        struct extent kept = i < recording->chunks.count
                                 ? recording->chunks.items[i].bytes
                                 : (struct extent){spool->file, spool->part_start, 0, 0};
        if (kept.file != spool->file)
            continue;
        /* Where the file system has no holes, the file merely grows. */
        if (kept.offset > start)
            fallocate(spool->file->descriptor, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
                      (off_t)start, (off_t)(kept.offset - start));
        start = kept.offset + kept.size;
    }
}
