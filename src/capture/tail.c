/* A tail shares everything with the whole capture but the lists of buffers and extents. */
#include "capture/tail.h"

#include <stdlib.h>

#include "capture/builder.h"

/* A multiple of a frame, an MTB record and a DSTREAM block, so that a cut keeps their phase. */
enum {
    CUT_ALIGNMENT = 512
};

struct tail {
    cw_capture capture; /* first, so that a pointer to it is one to the tail */
    const cw_capture *whole;
    ARRAY(size_t) originals; /* each buffer's index in the whole */
    bool *cut;               /* by source */
};

static struct selection select_in_whole(void *self, const struct circumstances *circumstances)
{
    const struct tail *tail = self;
    const struct buffer *buffer = circumstances->buffer;
    struct circumstances original = *circumstances;
    original.buffer =
        cw_capture_buffer(tail->whole, tail->originals.items[buffer - tail->capture.buffers.items]);
    struct code_provider provider = capture_code_provider(tail->whole);
    return provider.select(provider.self, &original);
}

static uint64_t nanoseconds_in_whole(void *self, uint64_t timestamp)
{
    const struct input *input = &((const struct tail *)self)->whole->input;
    return input->nanoseconds(input->self, timestamp);
}

static uint64_t buffer_time_in_whole(void *self, size_t buffer)
{
    const struct tail *tail = self;
    return capture_buffer_time(tail->whole, tail->originals.items[buffer]);
}

/* Adds a buffer of the whole, less its first `skipped` bytes. False if out of memory. */
static bool add_buffer(struct tail *tail, const struct buffer *original, uint64_t skipped,
                       const char *loss)
{
    cw_capture *capture = &tail->capture;
    struct buffer buffer = *original;
    buffer.description.size -= skipped;
    buffer.loss_before = loss;
    buffer.first_extent = capture->extents.count;
    buffer.extent_count = 0;
    for (size_t i = 0; i < original->extent_count; i++) {
        struct extent extent = tail->whole->extents.items[original->first_extent + i];
        uint64_t dropped = MIN(skipped, extent.size);
        skipped -= dropped;
        extent.offset += dropped;
        extent.shown_offset += dropped;
        extent.size -= dropped;
        if (extent.size && !buffer.extent_count++)
            buffer.description.offset = extent.shown_offset;
        if (extent.size && !ARRAY_PUSH(capture->extents, extent))
            return false;
    }
    return ARRAY_PUSH(capture->buffers, buffer) &&
           ARRAY_PUSH(tail->originals, original - tail->whole->buffers.items);
}

/* Buffers that were filled one after another. Different sinks may have been filled at once. */
struct sink_tally {
    uint64_t left;    /* bytes */
    bool has_dropped; /* a buffer, and kept none since */
};

/* A source's index stands for the sink. */
static size_t sink_of(const struct buffer *buffer)
{
    return buffer->description.first_source + buffer->recorder;
}

static bool add_buffers(struct tail *tail, struct sink_tally *sinks, uint64_t size,
                        const char *mark)
{
    const struct buffer *buffers = tail->whole->buffers.items;
    for (size_t i = 0; i < tail->whole->buffers.count; i++)
        sinks[sink_of(&buffers[i])].left += buffers[i].description.size;
    for (size_t i = 0; i < tail->whole->buffers.count; i++) {
        const cw_buffer *description = &buffers[i].description;
        struct sink_tally *sink = &sinks[sink_of(&buffers[i])];
        uint64_t excess = sink->left > size ? sink->left - size : 0;
        uint64_t skipped = excess - excess % CUT_ALIGNMENT;
        bool dropped = excess && excess >= description->size;
        const char *loss = skipped || sink->has_dropped ? mark : buffers[i].loss_before;
        sink->left -= description->size;
        sink->has_dropped = dropped;
        if (dropped || skipped)
            memset(tail->cut + description->first_source, true, description->source_count);
        if (!dropped && !add_buffer(tail, &buffers[i], skipped, loss))
            return false;
    }
    return true;
}

cw_capture *tail_new(const cw_capture *whole, uint64_t size, const char *mark)
{
    struct tail *tail = malloc(sizeof *tail);
    if (!tail)
        return NULL;
    *tail = (struct tail){*whole, whole, .cut = calloc(whole->sources.count + 1, sizeof(bool))};
    memset(&tail->capture.buffers, 0, sizeof tail->capture.buffers);
    memset(&tail->capture.extents, 0, sizeof tail->capture.extents);
    struct input *input = &tail->capture.input;
    input->self = tail;
    input->select = select_in_whole;
    input->nanoseconds = input->nanoseconds ? nanoseconds_in_whole : NULL;
    input->buffer_time = buffer_time_in_whole;

    struct sink_tally *sinks = calloc(whole->sources.count + 1, sizeof *sinks);
    bool made = sinks && tail->cut && add_buffers(tail, sinks, size, mark);
    free(sinks);
    if (made)
        return &tail->capture;
    tail_free(&tail->capture);
    return NULL;
}

void tail_free(cw_capture *tail)
{
    struct tail *self = (struct tail *)tail;
    if (!self)
        return;
    free(tail->buffers.items);
    free(tail->extents.items);
    free(self->originals.items);
    free(self->cut);
    free(self);
}

const cw_capture *tail_whole(const cw_capture *capture)
{
    return capture->input.select == select_in_whole ? ((const struct tail *)capture)->whole : NULL;
}

bool tail_cuts(const cw_capture *tail, size_t source)
{
    return ((const struct tail *)tail)->cut[source];
}

uint64_t capture_size(const cw_capture *capture)
{
    uint64_t total = 0;
    for (size_t i = 0; i < capture->buffers.count; i++) {
        uint64_t size = cw_capture_buffer(capture, i)->size;
        if (size == SIZE_OF_STREAM)
            return UINT64_MAX;
        total += size;
    }
    return total;
}
