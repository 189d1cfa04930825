#include "pipeline/checkpoint.h"

#include <stdlib.h>

#include "pipeline/internal.h"

struct checkpoint {
    struct deformatter *deformatter;
    struct saved_route {
        struct source *source; /* NULL if it was not active */
        uint8_t loss;
        uint8_t unfinished_size;
        uint8_t unfinished[STREAM_SLACK];
    } routes[CW_TRACE_ID_COUNT];
};

static bool save_source(struct saved_route *saved, const struct source *source)
{
    size_t size = sizeof *source + source->protocol->state_size;
    saved->source = malloc(size);
    if (!saved->source)
        return false;
    memcpy(saved->source, source, size);
    saved->source->state = saved->source + 1;
    const struct stream *stream = source->stream;
    saved->unfinished_size = (uint8_t)(stream->end - stream->next);
    memcpy(saved->unfinished, stream->bytes + stream->next, saved->unfinished_size);
    return true;
}

struct checkpoint *checkpoint_take(struct pipeline *pipeline)
{
    struct checkpoint *checkpoint = calloc(1, sizeof *checkpoint);
    bool saved = checkpoint && (checkpoint->deformatter = deformatter_fork(pipeline->deformatter));
    for (size_t id = 0; saved && id < CW_TRACE_ID_COUNT; id++) {
        struct route *route = &pipeline->routes[id];
        route->disturbed = false;
        checkpoint->routes[id].loss = route->loss;
        saved = !route->active || save_source(&checkpoint->routes[id], route->source);
    }
    if (saved)
        return checkpoint;
    checkpoint_free(checkpoint);
    return NULL;
}

void checkpoint_free(struct checkpoint *checkpoint)
{
    if (!checkpoint)
        return;
    for (size_t id = 0; id < CW_TRACE_ID_COUNT; id++)
        free(checkpoint->routes[id].source);
    deformatter_free(checkpoint->deformatter);
    free(checkpoint);
}

static bool sources_agree(const struct saved_route *saved, const struct source *truth)
{
    const struct source *source = saved->source;
    const struct protocol *protocol = truth->protocol;
    const struct stream *stream = truth->stream;
    /* The reason for a loss holds on past a sync, until the walk has a context. */
    bool is_losing =
        !truth->synchronised || (truth->walker.caches && !truth->walker.state.has_context);
    return source->synchronised == truth->synchronised &&
           (!is_losing || source->loss == truth->loss) &&
           saved->unfinished_size == stream->end - stream->next &&
           !memcmp(saved->unfinished, stream->bytes + stream->next, saved->unfinished_size) &&
           walkers_agree(&source->walker, &truth->walker) &&
           (protocol->agree ? protocol->agree(source->state, truth->state)
                            : !memcmp(source->state, truth->state, protocol->state_size));
}

static bool routes_agree(const struct saved_route *saved, const struct route *route,
                         const struct route *truth)
{
    if (!truth->description)
        return true;
    if (saved->source)
        return truth->active && sources_agree(saved, truth->source);
    /* A source that was silent all through cannot have been decoded wrongly. */
    return !route->disturbed || (!truth->active && saved->loss == truth->loss);
}

static void take_over(struct pipeline *pipeline, struct pipeline *before, uint8_t id)
{
    struct route *route = &pipeline->routes[id], spent = *route;
    *route = before->routes[id];
    before->routes[id] = spent;
    if (!route->active)
        return;
    deformatter_swap_stream(pipeline->deformatter, before->deformatter, id);
    struct emitter *emitter = &route->source->emitter;
    emitter->sink = &pipeline->sink;
    emitter->statistics = &pipeline->statistics;
    emitter->totals = statistics_source(&pipeline->statistics, route->index);
    pipeline->sink.failed |= !emitter->totals;
    route->active = emitter->totals;
}

bool checkpoint_join(const struct checkpoint *checkpoint, struct pipeline *pipeline,
                     struct pipeline *before)
{
    if (!deformatter_agree(checkpoint->deformatter, before->deformatter))
        return false;
    for (size_t id = 0; id < CW_TRACE_ID_COUNT; id++)
        if (!routes_agree(&checkpoint->routes[id], &pipeline->routes[id], &before->routes[id]))
            return false;
    for (size_t id = 0; id < CW_TRACE_ID_COUNT; id++)
        if (!checkpoint->routes[id].source && !pipeline->routes[id].disturbed)
            take_over(pipeline, before, (uint8_t)id);
    return true;
}

void pipeline_adopt(struct pipeline *pipeline, struct code_cache *cache)
{
    pipeline->cache = cache;
    for (size_t id = 0; id < CW_TRACE_ID_COUNT; id++) {
        if (!pipeline->routes[id].active)
            continue;
        struct walker *walker = &pipeline->routes[id].source->walker;
        walker->cache = cache;
        if (walker->caches)
            walker->caches = code_cache_for(cache, &walker->config);
    }
}
