#include "pipeline/rewind.h"

#include <stdlib.h>

#include "pipeline/internal.h"

/* One ID's state before a read changed it. */
struct route_backup {
    uint8_t id;
    struct route route;
    uint32_t stream_next;
    uint64_t bytes;
    cw_totals totals;
    struct source source;
    ARRAY(uint8_t) state;
};

struct rewind {
    struct work work;
    bool has_backup[CW_TRACE_ID_COUNT];
    size_t count;
    struct route_backup backups[CW_TRACE_ID_COUNT];
};

void rewind_free(struct rewind *rewind)
{
    for (size_t i = 0; rewind && i < CW_TRACE_ID_COUNT; i++)
        free(rewind->backups[i].state.items);
    free(rewind);
}

static void copy_state(const struct protocol *protocol, void *to, const void *from)
{
    if (protocol->copy)
        protocol->copy(to, from);
    else
        memcpy(to, from, protocol->state_size);
}

void rewind_save(struct pipeline *pipeline, uint8_t id)
{
    struct rewind *rewind = pipeline->rewind;
    const struct route *route = &pipeline->routes[id];
    if (rewind->has_backup[id])
        return;
    if (!rewind->count)
        rewind->work = pipeline->work;
    pipeline->rewind_mode = REWIND_SAVED;

    struct route_backup *backup = &rewind->backups[rewind->count];
    if (route->active && !ARRAY_RESERVE(backup->state, route->source->protocol->state_size)) {
        pipeline->sink.failed = true;
        return;
    }
    rewind->has_backup[id] = true;
    rewind->count++;
    backup->id = id;
    backup->route = *route;
    backup->stream_next = deformatter_stream(pipeline->deformatter, id)->next;
    backup->bytes = pipeline->statistics.bytes_by_id[id];
    backup->totals = statistics_totals(&pipeline->statistics, route->index);
    if (route->active) {
        backup->source = *route->source;
        copy_state(route->source->protocol, backup->state.items, route->source->state);
    }
}

static void restore(struct pipeline *pipeline, const struct route_backup *backup)
{
    struct route *route = &pipeline->routes[backup->id];
    struct source *source = route->source; /* which the read may have allocated */
    if (route->active)
        *source->emitter.totals = backup->totals;
    *route = backup->route;
    route->source = source;
    deformatter_stream(pipeline->deformatter, backup->id)->next = backup->stream_next;
    pipeline->statistics.bytes_by_id[backup->id] = backup->bytes;
    if (route->active) {
        *source = backup->source;
        copy_state(source->protocol, source->state, backup->state.items);
    }
}

size_t pipeline_read_checked(struct pipeline *pipeline, cw_event *events, size_t capacity,
                             event_check *check, void *self, bool *rejected)
{
    struct sink *sink = &pipeline->sink;
    if (!pipeline->rewind)
        pipeline->rewind = calloc(1, sizeof *pipeline->rewind);
    struct rewind *rewind = pipeline->rewind;
    sink->failed |= !rewind;
    *rejected = false;
    /* Spilled events were checked by the read that made them. */
    if (!rewind || sink->spill.count)
        return pipeline_read(pipeline, events, capacity);

    pipeline->rewind_mode = REWIND_ARMED;
    size_t count = pipeline_read(pipeline, events, capacity);
    pipeline->rewind_mode = REWIND_OFF;
    *rejected = rewind->count &&
                (!check(self, events, count) ||
                 (sink->spill.count && !check(self, sink->spill.items, sink->spill.count)));
    for (; rewind->count; rewind->count--) {
        const struct route_backup *backup = &rewind->backups[rewind->count - 1];
        rewind->has_backup[backup->id] = false;
        if (*rejected)
            restore(pipeline, backup);
    }
    if (!*rejected)
        return count;
    pipeline->work = rewind->work;
    sink->spill.count = 0;
    return 0;
}
