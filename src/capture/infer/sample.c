#include "capture/infer/sample.h"

#include <stdlib.h>

#include "capture/defaults.h"

static size_t read_ahead(const struct file *file, uint64_t position, uint8_t *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        uint64_t index = (position + i) ^ (file->swapped ? 3 : 0);
        if (index >= file->ahead.count)
            return i;
        bytes[i] = file->ahead.items[index];
    }
    return size;
}

size_t dump_read(const struct dump *dump, uint64_t position, uint8_t *bytes, size_t size)
{
    size = MIN(size, dump->size - MIN(position, dump->size));
    if (dump->file->size == SIZE_OF_STREAM)
        return read_ahead(dump->file, position, bytes, size);
    size_t done = 0;
    for (size_t count = 1; done < size && count; done += count) {
        uint64_t offset = (dump->write_pointer + position + done) % dump->file->size;
        file_read(dump->file, offset, bytes + done, MIN(size - done, dump->file->size - offset),
                  &count);
    }
    return done;
}

void sample_clear(struct sample *sample)
{
    for (size_t id = 0; id < CW_TRACE_ID_COUNT; id++)
        sample->id_streams[id].bytes.count = sample->id_streams[id].breaks.count = 0;
    sample->seams = 0;
}

static void break_streams(struct sample *sample)
{
    for (size_t id = 0; id < CW_TRACE_ID_COUNT; id++) {
        struct id_stream *id_stream = &sample->id_streams[id];
        size_t last =
            id_stream->breaks.count ? id_stream->breaks.items[id_stream->breaks.count - 1] : 0;
        if (id_stream->bytes.count > last)
            sample->failed |= !ARRAY_PUSH(id_stream->breaks, id_stream->bytes.count);
    }
}

static void add_chunk(struct sample *sample, const struct chunk *chunk)
{
    for (size_t i = 0; i < chunk->run_count; i++) {
        struct id_stream *id_stream = &sample->id_streams[chunk->runs[i].id];
        struct stream *stream = deformatter_stream(sample->deformatter, chunk->runs[i].id);
        size_t size = stream->end - stream->next;
        if (!size)
            continue;
        if (ARRAY_RESERVE(id_stream->bytes, id_stream->bytes.count + size)) {
            memcpy(id_stream->bytes.items + id_stream->bytes.count, stream->bytes + stream->next,
                   size);
            id_stream->bytes.count += size;
        } else {
            sample->failed = true;
        }
        stream->next = stream->end;
    }
    if (chunk->seam) {
        sample->seams++;
        break_streams(sample);
    }
}

void sample_add(struct sample *sample, const struct dump *dump, cw_framing framing,
                struct stretch stretch)
{
    if (!sample->deformatter && !(sample->deformatter = deformatter_new()))
        sample->failed = true;
    if (sample->failed)
        return;
    break_streams(sample);
    deformatter_start(sample->deformatter, framing, 0);
    struct chunk chunk;
    uint8_t bytes[STREAM_CHUNK];
    for (uint64_t done = 0, size = 1; done < stretch.size && size; done += size) {
        size =
            dump_read(dump, stretch.position + done, bytes, MIN(sizeof bytes, stretch.size - done));
        for (size_t at = 0, taken; at < size; at += taken) {
            taken = deformatter_take(sample->deformatter, bytes + at, size - at, done + at, &chunk);
            if (taken == SIZE_MAX) {
                sample->failed = true;
                return;
            }
            add_chunk(sample, &chunk);
        }
    }
    deformatter_finish(sample->deformatter, &chunk);
    add_chunk(sample, &chunk);
}

size_t sample_ids(const struct sample *sample, cw_framing framing, uint8_t ids[CW_TRACE_ID_COUNT])
{
    size_t count = 0;
    for (uint8_t id = 0; id < CW_TRACE_ID_COUNT; id++) {
        size_t size = sample->id_streams[id].bytes.count;
        if (!size || (framing != CW_FRAMING_BARE && !is_source_id(id)))
            continue;
        size_t at = count++;
        for (; at && sample->id_streams[ids[at - 1]].bytes.count < size; at--)
            ids[at] = ids[at - 1];
        ids[at] = id;
    }
    return count;
}

void sample_free(struct sample *sample)
{
    for (size_t id = 0; id < CW_TRACE_ID_COUNT; id++) {
        free(sample->id_streams[id].bytes.items);
        free(sample->id_streams[id].breaks.items);
    }
    deformatter_free(sample->deformatter);
}
