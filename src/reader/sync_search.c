#include "reader/sync_search.h"

enum {
    FIRST_WINDOW = 4096, /* the usual period of syncs */
    /* Another source's frames may come between the bytes of a sync that starts within a window. */
    OVERHANG = 1024,
    SHORTEST_SYNC = 6, /* bytes */
};

struct sync_search {
    const cw_capture *capture;
    struct code_cache *cache;
    struct reader *reader;
    cw_seek_direction direction;
    size_t buffer;
    uint64_t first, end; /* the positions at which a sync is wanted */
    struct start found;  /* its place is that of the sync itself */
};

static bool is_sync(const struct parsed_packet *parsed)
{
    if (!parsed->fields || parsed->size < SHORTEST_SYNC)
        return false;
    /* An MTB has no syncs, since each of its records stands alone. */
    if (parsed->description->protocol == CW_PROTOCOL_MTB)
        return true;
    cw_packet packet;
    packet_describe(parsed, &packet);
    return strcmp(packet.name, "alignment-sync") == 0 || strcmp(packet.name, "a-sync") == 0;
}

static bool has_answer(const struct sync_search *search)
{
    return search->found.has_sync && search->direction == CW_SEEK_FORWARD;
}

static void see_packet(void *self, const struct parsed_packet *parsed)
{
    struct sync_search *search = self;
    uint64_t position;
    if (has_answer(search) || !is_sync(parsed) ||
        !capture_find_position(search->capture, search->buffer, parsed->offset, &position) ||
        position < search->first || position >= search->end)
        return;
    search->found =
        (struct start){{search->buffer, position}, true, parsed->source, parsed->offset};
    if (has_answer(search))
        pipeline_pause(search->reader->pipeline);
}

/* Parses the buffer between two positions. The second may be past its end. */
static cw_status scan(struct sync_search *search, uint64_t from, uint64_t to)
{
    struct reader *reader = search->reader;
    bool to_end = to >= cw_capture_buffer(search->capture, search->buffer)->size;
    reader_seek(reader, (struct capture_position){search->buffer, from},
                (struct capture_position){search->buffer + to_end, to_end ? 0 : to});
    statistics_clear(pipeline_statistics(reader->pipeline));
    cw_status status = CW_OK;
    while (status == CW_OK && !has_answer(search) && !reader_done(reader)) {
        cw_event gaps[4 * SINK_MARGIN];
        size_t ignored;
        status = reader_step(reader, gaps, COUNT_OF(gaps), &ignored);
    }
    return status;
}

/* A frame's bytes belong to the last ID that was named, and a trace port's frames are found only
 * after a frame sync. So this moves a position back until what follows it tells both in time. */
static cw_status lead_in(struct sync_search *search, uint64_t *position)
{
    uint64_t wanted = *position;
    *position = aligned_position(wanted);
    if (cw_capture_buffer(search->capture, search->buffer)->framing == CW_FRAMING_BARE)
        return CW_OK;
    struct sync_search before = *search;
    search->end = 0;
    search->found.has_sync = false;
    cw_status status = CW_OK;
    for (bool is_known = false; *position && !is_known && status == CW_OK;) {
        status = scan(search, *position, wanted);
        for (size_t id = 0; id < CW_TRACE_ID_COUNT; id++)
            is_known |= pipeline_statistics(search->reader->pipeline)->bytes_by_id[id] != 0;
        if (!is_known)
            *position = aligned_position(*position - MIN(*position, wanted - *position + 1));
    }
    *search = before;
    return status;
}

static cw_status search_forward(struct sync_search *search, uint64_t position)
{
    search->first = position;
    search->end = UINT64_MAX;
    cw_status status = lead_in(search, &position);
    return status == CW_OK ? scan(search, position, UINT64_MAX) : status;
}

static cw_status search_backward(struct sync_search *search, uint64_t position)
{
    search->first = 0;
    search->end = position;
    cw_status status = CW_OK;
    for (uint64_t from = position, window = FIRST_WINDOW;
         status == CW_OK && from && !search->found.has_sync; window *= 2) {
        from = aligned_position(position - MIN(position, window));
        status = scan(search, from, position + OVERHANG);
    }
    return status;
}

static cw_status open_search(struct sync_search *search, const cw_capture *capture, size_t source,
                             cw_seek_direction direction)
{
    *search = (struct sync_search){
        capture, code_cache_new(capture_code_provider(capture), CW_DECODE_PACKETS),
        .direction = direction};
    if (!search->cache || !(search->reader = reader_new(capture, search->cache)))
        return CW_ERROR_MEMORY;
    search->reader->only_source = source;
    search->reader->options = (struct source_options){see_packet, search, .packets_only = true};
    return CW_OK;
}

static cw_status close_search(struct sync_search *search, cw_status status, struct start *start)
{
    if (status == CW_OK && search->found.has_sync) {
        struct start found = search->found;
        if ((status = lead_in(search, &found.place.position)) == CW_OK)
            *start = found;
    }
    reader_free(search->reader);
    code_cache_free(search->cache);
    return status;
}

static bool may_hold(const cw_buffer *buffer, size_t source)
{
    return source - buffer->first_source < buffer->source_count;
}

/* An offset between a source's buffers stands for the start of the next. */
static struct capture_position place_of(const cw_capture *capture, size_t source, uint64_t offset)
{
    size_t count = cw_capture_buffer_count(capture), next = count;
    for (size_t i = 0; i < count; i++) {
        const cw_buffer *buffer = cw_capture_buffer(capture, i);
        uint64_t position;
        if (!may_hold(buffer, source))
            continue;
        if (capture_find_position(capture, i, offset, &position))
            return (struct capture_position){i, position};
        if (next == count && buffer->offset > offset)
            next = i;
    }
    return (struct capture_position){next, 0};
}

cw_status find_sync(const cw_capture *capture, uint16_t source, uint64_t offset,
                    cw_seek_direction direction, struct start *start)
{
    bool is_forward = direction == CW_SEEK_FORWARD;
    size_t count = cw_capture_buffer_count(capture);
    struct capture_position from = offset == CW_NO_ADDRESS
                                       ? (struct capture_position){is_forward ? 0 : count, 0}
                                       : place_of(capture, source, offset);
    struct sync_search search;
    cw_status status = open_search(&search, capture, source, direction);
    for (size_t i = is_forward || from.buffer < count ? from.buffer : count - 1;
         status == CW_OK && i < count && !search.found.has_sync; is_forward ? i++ : i--) {
        const cw_buffer *buffer = cw_capture_buffer(capture, i);
        if (!may_hold(buffer, source))
            continue;
        search.buffer = i;
        status = is_forward
                     ? search_forward(&search, i == from.buffer ? from.position : 0)
                     : search_backward(&search, i == from.buffer ? from.position : buffer->size);
    }
    return close_search(&search, status, start);
}

cw_status find_next_sync(const cw_capture *capture, struct start *start)
{
    struct sync_search search;
    cw_status status = open_search(&search, capture, CW_NO_SOURCE, CW_SEEK_FORWARD);
    search.buffer = start->place.buffer;
    if (status == CW_OK)
        status = search_forward(&search, start->place.position);
    return close_search(&search, status, start);
}
