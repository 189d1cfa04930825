#include "reader/parts.h"

#include "capture/parts.h"

struct part_reader {
    struct stage stage;
    const cw_capture *capture;
    const struct starts *starts;
    const cw_decoder_options *options;
    struct stage_maker maker;
    /* NULL between parts. Each has its own address spaces, so no blocks are kept for the next. */
    struct stage *part;
    struct statistics past, all;
    struct wrong_code wrong;
    uint64_t past_progress;
    bool is_last, is_stopping;
};

static cw_status begin_part(struct part_reader *parts)
{
    cw_status status =
        image_check_new(parts->capture, parts->starts, parts->options, parts->maker, &parts->part);
    if (status) {
        stage_free(parts->part);
        parts->part = NULL;
    }
    return status;
}

static int compare_starts(const void *left, const void *right)
{
    const struct wrong_part *a = left, *b = right;
    return COMPARE((uintptr_t)a->start, (uintptr_t)b->start);
}

static bool add_wrong_code(struct wrong_code *all, const struct wrong_code *more)
{
    for (size_t i = 0; i < more->parts.count; i++)
        if (!ARRAY_PUSH(all->parts, more->parts.items[i]))
            return false;
    ARRAY_SORT(all->parts, compare_starts);
    size_t kept = 0;
    for (size_t i = 0; i < all->parts.count; i++) {
        struct wrong_part next = all->parts.items[i], *open = &all->parts.items[kept - (kept > 0)];
        if (!kept || next.module != open->module || next.start > open->end) {
            all->parts.items[kept++] = next;
        } else if (next.end > open->end) {
            open->end = next.end;
            open->end_address = next.end_address;
        }
    }
    all->parts.count = kept;
    return true;
}

static bool end_part(struct part_reader *parts)
{
    struct stage *part = parts->part;
    parts->past_progress += part->kind->progress(part);
    bool done = statistics_merge(&parts->past, part->kind->statistics(part)) &&
                add_wrong_code(&parts->wrong, image_check_result(part));
    stage_free(part);
    parts->part = NULL;
    return done;
}

static cw_status read_parts(struct stage *stage, cw_event *events, size_t capacity, size_t *count)
{
    struct part_reader *parts = (struct part_reader *)stage;
    for (*count = 0;;) {
        cw_status status =
            parts->part ? parts->part->kind->read(parts->part, events, capacity, count) : CW_OK;
        if (status || *count)
            return status;
        if (parts->part && !end_part(parts))
            return CW_ERROR_MEMORY;
        if (parts->is_last)
            return CW_OK;
        if (parts->options->pulse)
            parts->options->pulse(parts->options->pulse_self);
        status = capture_read_part(parts->capture, parts->is_stopping, &parts->is_last);
        parts->is_last |= status && status != CW_ERROR_INTERRUPTED;
        if (status || (status = begin_part(parts)))
            return status;
    }
}

/* What has arrived is still decoded. */
static void stop(struct stage *stage)
{
    ((struct part_reader *)stage)->is_stopping = true;
}

static struct statistics *statistics_of(struct stage *stage)
{
    struct part_reader *parts = (struct part_reader *)stage;
    if (!parts->part)
        return &parts->past;
    statistics_clear(&parts->all);
    statistics_merge(&parts->all, &parts->past);
    statistics_merge(&parts->all, parts->part->kind->statistics(parts->part));
    return &parts->all;
}

static uint64_t progress_of(const struct stage *stage)
{
    const struct part_reader *parts = (const struct part_reader *)stage;
    return parts->past_progress + (parts->part ? parts->part->kind->progress(parts->part) : 0);
}

static void free_parts(struct stage *stage)
{
    struct part_reader *parts = (struct part_reader *)stage;
    stage_free(parts->part);
    statistics_free(&parts->past);
    statistics_free(&parts->all);
    free(parts->wrong.parts.items);
    free(parts);
}

const struct wrong_code *parts_wrong_code(const struct stage *stage)
{
    return &((const struct part_reader *)stage)->wrong;
}

cw_status parts_new(const cw_capture *capture, const struct starts *starts,
                    const cw_decoder_options *options, struct stage_maker maker,
                    struct stage **stage)
{
    static const struct stage_kind kind = {.read = read_parts,
                                           .stop = stop,
                                           .statistics = statistics_of,
                                           .progress = progress_of,
                                           .free = free_parts};
    struct part_reader *parts = malloc(sizeof *parts);
    *stage = parts ? &parts->stage : NULL;
    if (!parts)
        return CW_ERROR_MEMORY;
    *parts =
        (struct part_reader){{&kind}, capture, starts, options, maker, .wrong.capture = capture};
    return begin_part(parts);
}
