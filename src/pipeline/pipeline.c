#include "pipeline/pipeline.h"

#include <stdlib.h>

#include "frame/demultiplexer.h"
#include "pipeline/internal.h"

struct pipeline *pipeline_new(struct code_cache *cache)
{
    struct pipeline *pipeline = calloc(1, sizeof *pipeline);
    if (pipeline) {
        pipeline->cache = cache;
        pipeline->deformatter = deformatter_new();
    }
    if (pipeline && !pipeline->deformatter) {
        free(pipeline);
        return NULL;
    }
    return pipeline;
}

void pipeline_free(struct pipeline *pipeline)
{
    if (!pipeline)
        return;
    for (size_t id = 0; id < CW_TRACE_ID_COUNT; id++)
        free(pipeline->routes[id].source);
    deformatter_free(pipeline->deformatter);
    rewind_free(pipeline->rewind);
    statistics_free(&pipeline->statistics);
    free(pipeline->sink.spill.items);
    free(pipeline);
}

void pipeline_start(struct pipeline *pipeline, cw_framing framing, uint64_t offset,
                    const void *buffer)
{
    for (size_t id = pipeline->routed.first; id < pipeline->routed.end; id++) {
        struct route *route = &pipeline->routes[id];
        route->description = NULL;
        route->active = route->is_skipping = false;
    }
    pipeline->routed = (struct id_span){0};
    pipeline->buffer = buffer;
    pipeline->framing = framing;
    pipeline->work = (struct work){.offset = offset};
    pipeline->sink.spill.count = pipeline->spill_taken = 0;
    pipeline->staged = pipeline->staged_taken = 0;
    deformatter_start(pipeline->deformatter, framing, 0);
}

static uint8_t route_id(const struct pipeline *pipeline, const cw_source *source)
{
    return pipeline->framing == CW_FRAMING_BARE ? 0 : source->id % CW_TRACE_ID_COUNT;
}

void pipeline_route(struct pipeline *pipeline, uint16_t index, const cw_source *source,
                    const struct source_options *options)
{
    uint8_t id = route_id(pipeline, source);
    struct route *route = &pipeline->routes[id];
    id_span_add(&pipeline->routed, id);
    if (!route->description)
        route->loss = NO_LOSS;
    bool is_supported = protocol_for(source->protocol);
    route->active &= route->description == source;
    route->description = is_supported ? source : NULL;
    route->options = options;
    route->index = index;
}

void pipeline_unroute(struct pipeline *pipeline, const cw_source *source)
{
    struct route *route = &pipeline->routes[route_id(pipeline, source)];
    route->description = NULL;
    route->active = false;
}

void pipeline_skip_to(struct pipeline *pipeline, const cw_source *source, uint64_t offset)
{
    struct route *route = &pipeline->routes[route_id(pipeline, source)];
    route->is_skipping = route->description == source;
    route->first_offset = offset;
}

void pipeline_monitor_runs(struct pipeline *pipeline, run_monitor *monitor, void *self)
{
    pipeline->run_monitor = monitor;
    pipeline->run_monitor_self = self;
}

void pipeline_feed(struct pipeline *pipeline, const uint8_t *bytes, size_t size, uint64_t offset)
{
    pipeline->work.bytes = bytes;
    pipeline->work.size = size;
    pipeline->work.offset = offset;
}

void pipeline_flush_frames(struct pipeline *pipeline)
{
    pipeline->work.flush_frames = true;
}

void pipeline_seam(struct pipeline *pipeline, const char *detail)
{
    pipeline->work.seam = detail;
}

void pipeline_finish(struct pipeline *pipeline)
{
    pipeline->work.finish = true;
}

void pipeline_release_counts(struct pipeline *pipeline)
{
    pipeline->work.release = true;
}

void pipeline_pause(struct pipeline *pipeline)
{
    sink_pause(&pipeline->sink);
}

size_t pipeline_stored(const struct pipeline *pipeline)
{
    return pipeline->sink.next - pipeline->sink.start;
}

bool pipeline_idle(const struct pipeline *pipeline)
{
    const struct work *work = &pipeline->work;
    return work->run == work->chunk.run_count && !work->ending.active && !work->size &&
           !work->flush_frames && !work->seam && !work->finish && !work->release &&
           !work->releasing && !pipeline->sink.spill.count &&
           pipeline->staged == pipeline->staged_taken;
}

bool pipeline_failed(const struct pipeline *pipeline)
{
    return pipeline->sink.failed || code_cache_failed(pipeline->cache);
}

struct statistics *pipeline_statistics(struct pipeline *pipeline)
{
    return &pipeline->statistics;
}

static struct emitter emitter_for(struct pipeline *pipeline, cw_totals *totals, uint16_t index,
                                  uint8_t id)
{
    return (struct emitter){
        .sink = &pipeline->sink,
        .statistics = &pipeline->statistics,
        .totals = totals,
        .stamp = {.id = id, .source = index},
        .counting = pipeline->cache->counts,
    };
}

/* Starts a route's source from its reset. False if out of memory. */
static bool route_activate(struct pipeline *pipeline, uint8_t id)
{
    struct route *route = &pipeline->routes[id];
    const struct protocol *protocol = protocol_for(route->description->protocol);
    struct source *source = realloc(route->source, sizeof *source + protocol->state_size);
    cw_totals *totals = statistics_source(&pipeline->statistics, route->index);
    route->source = source ? source : route->source;
    if (!source || !totals) {
        pipeline->sink.failed = true;
        return false;
    }

    *source = (struct source){
        .protocol = protocol,
        .description = route->description,
        .options = route->options,
        .stream = deformatter_stream(pipeline->deformatter, id),
        .loss = route->loss,
        .emitter = emitter_for(pipeline, totals, route->index, route->description->id),
        .walker = {.cache = pipeline->cache,
                   .emitter = &source->emitter,
                   .opencsd = &route->options->opencsd,
                   .buffer = pipeline->buffer},
        .state = memset(source + 1, 0, protocol->state_size - protocol->scratch_size),
    };
    protocol->start(source);
    return route->active = true;
}

/* Each byte with this ID is a trigger, and names it (IHI 0029F, D4.2.4). */
static void report_triggers(struct pipeline *pipeline, uint32_t end)
{
    const struct stream *stream = deformatter_stream(pipeline->deformatter, TRIGGER_ID);
    struct emitter emitter =
        emitter_for(pipeline, &pipeline->statistics.framing, CW_NO_SOURCE, TRIGGER_ID);
    for (uint32_t at = pipeline->routes[TRIGGER_ID].counted; at < end; at++) {
        emitter.stamp.offset = stream_offset(stream, at);
        emit(&emitter, CW_EVENT_TRIGGER)->trigger.events = stream->bytes[at];
    }
}

/* Offsets are compared for equality, since those of a ring buffer go round. */
static void skip_bytes(struct route *route, struct stream *stream, uint32_t end)
{
    while (route->counted < end && stream_offset(stream, route->counted) != route->first_offset)
        route->counted++;
    stream->next = route->counted;
    route->is_skipping = route->counted == end;
}

/* False if it stopped for a full sink. */
static bool decode_run(struct pipeline *pipeline, struct run run)
{
    struct route *route = &pipeline->routes[run.id];
    if (pipeline->rewind_mode)
        rewind_save(pipeline, run.id);
    if (route->is_skipping)
        skip_bytes(route, deformatter_stream(pipeline->deformatter, run.id), run.end);
    if (run.end > route->counted) {
        if (pipeline->run_monitor) {
            const struct stream *stream = deformatter_stream(pipeline->deformatter, run.id);
            pipeline->run_monitor(pipeline->run_monitor_self, run.id,
                                  stream_offset(stream, route->counted),
                                  stream->bytes + route->counted, run.end - route->counted);
        }
        bool usable = route->description && (route->active || route_activate(pipeline, run.id));
        if (usable)
            route->source->emitter.totals->bytes += run.end - route->counted;
        if (run.id == TRIGGER_ID)
            report_triggers(pipeline, run.end);
        else if (pipeline->framing != CW_FRAMING_BARE)
            pipeline->statistics.bytes_by_id[run.id] += run.end - route->counted;
        route->counted = run.end;
    }
    if (!route->active) {
        deformatter_stream(pipeline->deformatter, run.id)->next = run.end;
        return true;
    }
    route->source->limit = route->counted;
    return route->source->protocol->decode(route->source);
}

static bool decode_runs(struct pipeline *pipeline)
{
    struct work *work = &pipeline->work;
    for (; work->run < work->chunk.run_count; work->run++) {
        struct run run = work->chunk.runs[work->run];
        /* Counts have no order, so a source's runs may as well be taken together. */
        struct route *route = &pipeline->routes[run.id];
        if (route->exhausted)
            continue;
        if (pipeline->cache->counts)
            run.end = deformatter_stream(pipeline->deformatter, run.id)->end;
        if (!decode_run(pipeline, run))
            return false;
        route->exhausted = pipeline->cache->counts;
    }
    return true;
}

static void begin_chunk(struct pipeline *pipeline)
{
    struct work *work = &pipeline->work;
    work->run = 0;
    for (size_t i = 0; i < work->chunk.run_count; i++) {
        struct route *route = &pipeline->routes[work->chunk.runs[i].id];
        route->counted = STREAM_SLACK;
        route->disturbed = true;
        route->exhausted = false;
    }
}

static void take_chunk(struct pipeline *pipeline)
{
    struct work *work = &pipeline->work;
    size_t taken = deformatter_take(pipeline->deformatter, work->bytes, work->size, work->offset,
                                    &work->chunk);
    if (taken == SIZE_MAX) {
        pipeline->sink.failed = true;
        *work = (struct work){0};
        return;
    }
    begin_chunk(pipeline);
    code_cache_expect(pipeline->cache, taken);
    work->bytes += taken;
    work->size -= taken;
    work->offset += taken;
    if (work->chunk.seam)
        work->ending = (struct ending){true, .seam = work->chunk.seam, work->chunk.seam_offset};
}

/* The end of the buffer, or a seam that the caller knows of. */
static void take_last_chunk(struct pipeline *pipeline)
{
    struct work *work = &pipeline->work;
    size_t left_over = deformatter_finish(pipeline->deformatter, &work->chunk);
    begin_chunk(pipeline);
    work->ending = (struct ending){true, .seam = work->seam, work->offset, .left_over = left_over,
                                   .restarts = true};
    work->finish &= work->seam != NULL;
    work->seam = NULL;
}

static void report_framing_gap(struct pipeline *pipeline, cw_gap_reason reason, uint64_t offset,
                               const char *detail)
{
    struct emitter emitter = emitter_for(pipeline, &pipeline->statistics.framing, CW_NO_SOURCE, 0);
    emitter.stamp.offset = offset;
    emit_gap(&emitter, reason, CW_NO_ADDRESS, detail);
}

static bool end_source(struct source *source, const struct ending *ending)
{
    if (source->protocol->finish && !source->protocol->finish(source))
        return false;
    struct stream *stream = source->stream;
    size_t unfinished = stream->end - stream->next;
    source->emitter.stamp.offset = ending->offset;
    walker_leave(&source->walker);
    if (ending->seam) {
        source_lose_sync(source, CW_GAP_SEAM, ending->seam);
    } else if (unfinished && source->synchronised) {
        source->emitter.stamp.offset = stream_offset(stream, stream->next);
        source_lose_sync(source, CW_GAP_TRUNCATED, "the trace ends within a packet");
    }
    source_skip(source, unfinished);
    return true;
}

/* Ending a source cannot be taken back, so a read that may be does only this part. */
static void flush_sources(struct pipeline *pipeline)
{
    for (size_t id = pipeline->routed.first; id < pipeline->routed.end; id++) {
        struct source *source = pipeline->routes[id].source;
        if (!pipeline->routes[id].active || !source->protocol->finish)
            continue;
        rewind_save(pipeline, (uint8_t)id);
        if (!source->protocol->finish(source))
            return;
    }
    pipeline->work.ending.flushed = true;
}

static bool end_sources(struct pipeline *pipeline)
{
    struct ending *ending = &pipeline->work.ending;
    for (size_t id = pipeline->routed.first; id < pipeline->routed.end; id++)
        pipeline->routes[id].disturbed = true;
    for (size_t id = pipeline->routed.first; id < pipeline->routed.end; id++) {
        struct route *route = &pipeline->routes[id];
        if (route->active) {
            if (!end_source(route->source, ending))
                return false;
            ending->reported = true;
            route->active = false;
        }
        route->loss = ending->seam ? CW_GAP_SEAM : NO_LOSS;
    }

    if (ending->seam && !ending->reported)
        report_framing_gap(pipeline, CW_GAP_SEAM, ending->offset, ending->seam);
    if (!ending->seam && ending->left_over) {
        report_framing_gap(pipeline, CW_GAP_TRUNCATED, ending->offset - ending->left_over,
                           "the buffer ends within a frame");
        pipeline->statistics.framing.losses[CW_GAP_TRUNCATED].bytes += ending->left_over;
    }
    if (ending->restarts)
        deformatter_start(pipeline->deformatter, pipeline->framing, 0);
    *ending = (struct ending){0};
    return true;
}

/* Works until the sink is full or there is nothing to do. */
static void work(struct pipeline *pipeline)
{
    struct work *work = &pipeline->work;
    while (!sink_full(&pipeline->sink) && decode_runs(pipeline) && !sink_full(&pipeline->sink)) {
        if (pipeline->rewind_mode == REWIND_SAVED)
            return;
        if (work->ending.active && pipeline->rewind_mode && !work->ending.flushed) {
            flush_sources(pipeline);
        } else if (work->ending.active) {
            end_sources(pipeline);
        } else if (work->releasing || code_cache_is_due(pipeline->cache)) {
            work->releasing = !code_cache_release(pipeline->cache, &pipeline->sink);
        } else if (work->size) {
            take_chunk(pipeline);
        } else if (work->flush_frames) {
            work->flush_frames = false;
            deformatter_flush_frame(pipeline->deformatter, &work->chunk);
            begin_chunk(pipeline);
        } else if (work->seam || work->finish) {
            take_last_chunk(pipeline);
        } else if (work->release) {
            work->release = !code_cache_release(pipeline->cache, &pipeline->sink);
        } else {
            return;
        }
    }
}

static size_t take_spill(struct pipeline *pipeline, cw_event *events, size_t capacity)
{
    struct sink *sink = &pipeline->sink;
    size_t count = MIN(capacity, sink->spill.count - pipeline->spill_taken);
    memcpy(events, sink->spill.items + pipeline->spill_taken, count * sizeof *events);
    pipeline->spill_taken += count;
    if (pipeline->spill_taken == sink->spill.count)
        pipeline->spill_taken = sink->spill.count = 0;
    return count;
}

static size_t work_into(struct pipeline *pipeline, cw_event *events, size_t capacity)
{
    struct sink *sink = &pipeline->sink;
    sink->start = sink->next = events;
    sink->end = events + capacity;
    sink->limit = sink->end - SINK_MARGIN;
    work(pipeline);
    return sink->next - events;
}

size_t pipeline_read(struct pipeline *pipeline, cw_event *events, size_t capacity)
{
    if (pipeline->staged == pipeline->staged_taken) {
        if (pipeline->sink.spill.count)
            return take_spill(pipeline, events, capacity);
        if (capacity >= 4 * SINK_MARGIN)
            return work_into(pipeline, events, capacity);
        pipeline->staged = work_into(pipeline, pipeline->stage, COUNT_OF(pipeline->stage));
        pipeline->staged_taken = 0;
    }
    size_t count = MIN(capacity, pipeline->staged - pipeline->staged_taken);
    memcpy(events, pipeline->stage + pipeline->staged_taken, count * sizeof *events);
    pipeline->staged_taken += count;
    return count;
}
