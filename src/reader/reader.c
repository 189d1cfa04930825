#include "reader/reader.h"

#include <stdlib.h>

#include "capture/code.h"
#include "capture/verify/verify.h"

/* Small enough to be still in the cache when it is deformatted. */
enum {
    PIECE_SIZE = 1 << 16
};

void reader_seek(struct reader *reader, struct capture_position from, struct capture_position end)
{
    reader->at = from;
    reader->started = false;
    pipeline_start(reader->pipeline, CW_FRAMING_BARE, 0, NULL);
    reader_extend(reader, end);
}

void reader_extend(struct reader *reader, struct capture_position end)
{
    reader->end = end;
    reader->released = false;
}

static void restore_first_gaps(struct reader *reader)
{
    const struct statistics *statistics = pipeline_statistics(reader->pipeline);
    for (size_t i = 0; reader->relocation.count && i < statistics->sources.count; i++) {
        for (size_t reason = 0; statistics->sources.items[i] && reason < CW_GAP_REASON_COUNT;
             reason++) {
            cw_gap *gap = &statistics->sources.items[i]->losses[reason].first;
            gap->address = real_address(&reader->relocation, gap->address);
        }
    }
}

/* What was cached under real addresses does not hold after a move. */
static void follow_relocations(struct reader *reader)
{
    uint64_t relocations = capture_code_version(reader->capture).relocations;
    if (!relocations)
        return;
    bool had_homes = reader->relocation.count;
    restore_first_gaps(reader);
    capture_relocation(reader->capture, &reader->relocation);
    bool has_homes = reader->relocation.count;
    if (had_homes != has_homes || (!has_homes && relocations != reader->relocations))
        code_cache_forget_spaces(reader->cache);
    reader->relocations = relocations;
    reader->options.relocation = has_homes ? &reader->relocation : NULL;
}

void reader_start_buffer(struct reader *reader)
{
    if (reader->started)
        return;
    follow_relocations(reader);
    const cw_buffer *buffer = cw_capture_buffer(reader->capture, reader->at.buffer);
    pipeline_start(reader->pipeline, buffer->framing, buffer->offset + reader->at.position, buffer);
    for (unsigned i = 0; i < buffer->source_count; i++) {
        uint16_t index = buffer->first_source + i;
        if (reader->only_source == CW_NO_SOURCE ? capture_selects(reader->capture, index)
                                                : reader->only_source == index)
            pipeline_route(reader->pipeline, index, cw_capture_source(reader->capture, index),
                           &reader->options);
    }
    reader->started = true;
}

void reader_stop(struct reader *reader)
{
    if (reader->started)
        pipeline_finish(reader->pipeline);
    reader->started = false;
    reader_extend(reader, reader->at);
}

static bool at_end(const struct reader *reader)
{
    return capture_is_described(reader->capture) ||
           (reader->at.buffer == reader->end.buffer && reader->at.position >= reader->end.position);
}

static void next_buffer(struct reader *reader)
{
    reader->at = (struct capture_position){reader->at.buffer + 1, 0};
    reader->started = false;
    /* The file may have shrunk. */
    if (reader->at.buffer > reader->end.buffer)
        reader->end = reader->at;
}

static void enter_buffer(struct reader *reader)
{
    const cw_capture *capture = reader->capture;
    struct capture_position *at = &reader->at;
    if (starts_pass_over(reader->starts, capture, at->buffer)) {
        next_buffer(reader);
        return;
    }
    const struct start *start = starts_within(reader->starts, capture, at->buffer);
    const char *loss = at->position ? NULL : capture_loss_before(capture, at->buffer);
    if (start) {
        *at = start->place;
        loss = reader->starts->mark;
    }
    reader_start_buffer(reader);
    if (start && start->has_sync)
        pipeline_skip_to(reader->pipeline, cw_capture_source(capture, start->source), start->sync);
    if (loss)
        pipeline_seam(reader->pipeline, loss);
}

static cw_status feed(struct reader *reader)
{
    struct capture_position *at = &reader->at;
    if (!reader->started) {
        enter_buffer(reader);
        return CW_OK;
    }

    size_t wanted = PIECE_SIZE;
    if (at->buffer == reader->end.buffer)
        wanted = MIN(wanted, reader->end.position - at->position);
    struct piece piece;
    cw_status status =
        capture_read(reader->capture, at->buffer, at->position, reader->piece, wanted, &piece);
    if (status != CW_OK)
        return status;
    if (piece.size) {
        pipeline_feed(reader->pipeline, reader->piece, piece.size, piece.offset);
        at->position += piece.size;
        reader->progress += piece.size;
    } else {
        pipeline_finish(reader->pipeline);
        next_buffer(reader);
    }
    return CW_OK;
}

cw_status reader_step(struct reader *reader, cw_event *events, size_t capacity, size_t *count)
{
    *count = 0;
    if (!pipeline_idle(reader->pipeline)) {
        *count = pipeline_read(reader->pipeline, events, capacity);
        if (reader->relocation.count)
            relocation_restore_events(&reader->relocation, events, *count);
        return pipeline_failed(reader->pipeline) ? CW_ERROR_MEMORY : CW_OK;
    }
    if (!at_end(reader))
        return feed(reader);
    if (!reader->released)
        pipeline_release_counts(reader->pipeline);
    reader->released = true;
    return CW_OK;
}

bool reader_done(const struct reader *reader)
{
    return reader->released && pipeline_idle(reader->pipeline);
}

cw_status reader_read(struct reader *reader, cw_event *events, size_t capacity, size_t *count)
{
    cw_status status = CW_OK;
    for (*count = 0; status == CW_OK && !*count && !reader_done(reader);)
        status = reader_step(reader, events, capacity, count);
    return status;
}

static cw_status read_stage(struct stage *stage, cw_event *events, size_t capacity, size_t *count)
{
    return reader_read((struct reader *)stage, events, capacity, count);
}

static void stop_stage(struct stage *stage)
{
    reader_stop((struct reader *)stage);
}

static struct statistics *statistics_of(struct stage *stage)
{
    restore_first_gaps((struct reader *)stage);
    return pipeline_statistics(((struct reader *)stage)->pipeline);
}

static uint64_t progress_of(const struct stage *stage)
{
    return ((const struct reader *)stage)->progress;
}

static bool is_contradicted(struct stage *stage)
{
    return count_contradictions(((struct reader *)stage)->capture, statistics_of(stage));
}

static void free_stage(struct stage *stage)
{
    reader_free((struct reader *)stage);
}

struct reader *reader_new(const cw_capture *capture, struct code_cache *cache)
{
    static const struct stage_kind kind = {read_stage,  stop_stage, statistics_of,
                                           progress_of, free_stage, is_contradicted};
    struct reader *reader = malloc(sizeof *reader);
    if (!reader)
        return NULL;
    *reader = (struct reader){
        .stage = {&kind},
        .capture = capture,
        .pipeline = pipeline_new(cache),
        .cache = cache,
        .only_source = CW_NO_SOURCE,
        .end = {cw_capture_buffer_count(capture), 0},
        .released = capture_is_described(capture),
        .piece = malloc(PIECE_SIZE),
    };
    if (reader->pipeline && reader->piece)
        return reader;
    reader_free(reader);
    return NULL;
}

void reader_free(struct reader *reader)
{
    if (!reader)
        return;
    pipeline_free(reader->pipeline);
    free(reader->piece);
    free(reader);
}
