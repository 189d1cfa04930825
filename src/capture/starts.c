#include "capture/starts.h"

#include <stdlib.h>

#include "capture/builder.h"

uint64_t aligned_position(uint64_t position)
{
    const uint64_t alignment = 512; /* a multiple of a frame, an MTB record and a DSTREAM block */
    return position - position % alignment;
}

static bool clear(struct starts *starts, const cw_capture *capture)
{
    starts_free(starts);
    starts->by_sink = calloc(capture->sources.count + 1, sizeof *starts->by_sink);
    return starts->by_sink;
}

bool starts_at(struct starts *starts, const cw_capture *capture, struct start start)
{
    if (!clear(starts, capture))
        return false;
    for (size_t sink = 0; sink <= capture->sources.count; sink++)
        starts->by_sink[sink] = start;
    return true;
}

bool starts_near_end(struct starts *starts, const cw_capture *capture, uint64_t size)
{
    uint64_t *later = calloc(capture->sources.count + 1, sizeof *later); /* bytes, by sink */
    bool made = later && clear(starts, capture);
    for (size_t i = capture->buffers.count; made && i--;) {
        size_t sink = capture_buffer_recorder(capture, i);
        uint64_t before = later[sink];
        later[sink] += capture->buffers.items[i].description.size;
        if (before < size && later[sink] >= size)
            starts->by_sink[sink].place =
                (struct capture_position){i, aligned_position(later[sink] - size)};
    }
    starts->is_tail = made;
    free(later);
    return made;
}

void starts_free(struct starts *starts)
{
    free(starts->by_sink);
    *starts = (struct starts){0};
}

static const struct start *start_for(const struct starts *starts, const cw_capture *capture,
                                     size_t buffer)
{
    return starts && starts->by_sink ? &starts->by_sink[capture_buffer_recorder(capture, buffer)]
                                     : NULL;
}

const struct start *starts_within(const struct starts *starts, const cw_capture *capture,
                                  size_t buffer)
{
    const struct start *start = start_for(starts, capture, buffer);
    return start && start->place.buffer == buffer &&
                   (buffer || start->place.position || start->has_sync)
               ? start
               : NULL;
}

bool starts_pass_over(const struct starts *starts, const cw_capture *capture, size_t buffer)
{
    const struct start *start = start_for(starts, capture, buffer);
    return start && buffer < start->place.buffer;
}

uint64_t starts_skipped(const struct starts *starts, const cw_capture *capture, size_t buffer)
{
    if (starts_pass_over(starts, capture, buffer))
        return capture->buffers.items[buffer].description.size;
    const struct start *start = starts_within(starts, capture, buffer);
    return start ? start->place.position : 0;
}

uint64_t starts_size(const struct starts *starts, const cw_capture *capture)
{
    uint64_t total = 0;
    for (size_t i = 0; i < capture->buffers.count; i++) {
        uint64_t size = capture->buffers.items[i].description.size;
        if (size == SIZE_OF_STREAM)
            return UINT64_MAX;
        total += size - starts_skipped(starts, capture, i);
    }
    return total;
}

bool capture_find_position(const cw_capture *capture, size_t buffer, uint64_t offset,
                           uint64_t *position)
{
    const struct buffer *within = &capture->buffers.items[buffer];
    *position = 0;
    for (size_t i = 0; i < within->extent_count; i++) {
        const struct extent *extent = &capture->extents.items[within->first_extent + i];
        *position += MIN(offset - extent->shown_offset, extent->size);
        if (offset - extent->shown_offset < extent->size)
            return true;
    }
    return false;
}
