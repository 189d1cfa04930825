/* Counting is the quickest way through trace, so that is how contradictions are sought. Only the
 * windows that have them, and a few others to show which code is sound, are decoded for evidence.
 * Code that has been condemned makes no more contradictions, which leaves the others to be found.
 */
#include "capture/verify/verify.h"

#include "capture/builder.h"
#include "capture/defaults.h"
#include "capture/infer/sample.h"
#include "pipeline/pipeline.h"

enum {
    WINDOW = 32 << 10, /* several of the usual sync periods; a multiple of every kind of frame */
    PIECE = 256,       /* how closely the evidence knows where syncs are */
    SOUND_WINDOWS = 8,
    /* Damage and patches go on making contradictions. This many bytes of them are looked at, and
     * then one in so many. */
    FIRST_BUDGET = 256 << 10,
    BUDGET_SHARE = 128,
    BATCH = 512,
};

struct window {
    size_t buffer;
    uint64_t position, size;
};

struct pass {
    struct code_cache *cache;
    struct pipeline *pipeline;
    void (*observe)(struct evidence *evidence, const cw_event *event);
};

struct verifier {
    const cw_capture *capture;
    const struct starts *starts;
    struct wrong_code *wrong;
    struct evidence evidence;
    struct pass search, addresses, walk;
    struct window examined; /* the latest */
    uint64_t examined_bytes, judged_bytes;
    ARRAY(struct window) sound; /* a sample of those with no contradiction */
    uint8_t bytes[WINDOW];
};

bool gap_contradicts(const cw_source *source, const cw_totals *totals, cw_gap_reason reason)
{
    /* Until code is missed, a return stack has every target that the trace leaves out. */
    const cw_loss *missing = &totals->losses[CW_GAP_NO_IMAGE];
    return gap_may_blame_image(source, reason) ||
           (reason == CW_GAP_NO_ADDRESS &&
            (!missing->gaps || totals->losses[reason].first_offset < missing->first_offset));
}

uint64_t count_contradictions(const cw_capture *capture, const struct statistics *statistics)
{
    static const cw_gap_reason reasons[] = {CW_GAP_IMAGE_MISMATCH, CW_GAP_NO_ADDRESS};
    uint64_t count = 0;
    for (size_t i = 0; i < statistics->sources.count; i++) {
        const cw_totals *totals = statistics->sources.items[i];
        for (size_t j = 0; totals && j < COUNT_OF(reasons); j++)
            if (totals->losses[reasons[j]].gaps &&
                gap_contradicts(&capture->sources.items[i], totals, reasons[j]))
                count += totals->losses[reasons[j]].gaps;
    }
    return count;
}

/* A buffer from its start, or as much of a stream as is in memory. */
static struct window visible_part(const struct verifier *verifier, size_t buffer)
{
    const cw_capture *capture = verifier->capture;
    const struct extent *stream = capture_stream_of(capture, buffer);
    uint64_t size = capture->buffers.items[buffer].description.size;
    uint64_t skipped = starts_skipped(verifier->starts, capture, buffer);
    if (!stream)
        return (struct window){buffer, skipped, size == SIZE_OF_STREAM ? 0 : size - skipped};
    uint64_t first = stream->file->taken - stream->file->kept;
    uint64_t end = MAX(first + stream->file->ahead.count, stream->offset) - stream->offset;
    uint64_t start = (MAX(first, stream->offset) - stream->offset + WINDOW - 1) / WINDOW * WINDOW;
    return (struct window){buffer, start, end - MIN(start, end)};
}

/* Fills `bytes`, and shortens the window if the file has shrunk. */
static cw_status read_window(struct verifier *verifier, struct window *window)
{
    size_t size = window->size;
    cw_status status =
        capture_peek(verifier->capture, window->buffer, window->position, verifier->bytes, &size);
    window->size = size;
    return status;
}

static bool pass_open(struct pass *pass, struct code_provider provider, cw_decode_mode mode)
{
    pass->cache = code_cache_new(provider, mode);
    pass->pipeline = pass->cache ? pipeline_new(pass->cache) : NULL;
    return pass->pipeline;
}

/* False if it ran out of memory. */
static bool pass_close(struct pass *pass)
{
    bool done = pass->pipeline && !pipeline_failed(pass->pipeline);
    pipeline_free(pass->pipeline);
    code_cache_free(pass->cache);
    return done;
}

static void pass_start(struct pass *pass, const cw_capture *capture, struct window window)
{
    static const struct source_options options;
    const cw_buffer *buffer = cw_capture_buffer(capture, window.buffer);
    pipeline_start(pass->pipeline, buffer->framing, window.position, buffer);
    for (unsigned i = buffer->first_source; i - buffer->first_source < buffer->source_count; i++)
        if (capture_selects(capture, i) && protocol_has_flow(capture->sources.items[i].protocol))
            pipeline_route(pass->pipeline, i, &capture->sources.items[i], &options);
}

/* Offsets are positions in the buffer, which unlike those in a ring's file only rise. */
static void pass_feed(struct verifier *verifier, struct pass *pass, const uint8_t *bytes,
                      struct window part)
{
    pipeline_feed(pass->pipeline, bytes, part.size, part.position);
    struct window visible = visible_part(verifier, part.buffer);
    if (part.position + part.size == visible.position + visible.size)
        pipeline_finish(pass->pipeline);
    cw_event events[BATCH];
    for (size_t count; (count = pipeline_read(pass->pipeline, events, BATCH));)
        for (size_t i = 0; pass->observe && i < count; i++)
            pass->observe(&verifier->evidence, &events[i]);
}

static bool follows(struct window window, struct window before)
{
    return before.size && window.buffer == before.buffer &&
           window.position == before.position + before.size;
}

static bool is_first(const struct verifier *verifier, struct window window)
{
    return window.position == visible_part(verifier, window.buffer).position;
}

static cw_status examine(struct verifier *verifier, struct window window)
{
    if (!follows(window, verifier->examined)) {
        pass_start(&verifier->addresses, verifier->capture, window);
        pass_start(&verifier->walk, verifier->capture, window);
        evidence_restart(&verifier->evidence);
    }
    cw_status status = read_window(verifier, &window);
    const struct statistics *statistics = pipeline_statistics(verifier->addresses.pipeline);
    for (uint64_t at = 0; status == CW_OK && at < window.size; at += PIECE) {
        struct window piece = {window.buffer, window.position + at, MIN(PIECE, window.size - at)};
        pass_feed(verifier, &verifier->addresses, verifier->bytes + at, piece);
        for (size_t i = 0; i < statistics->sources.count; i++)
            if (statistics->sources.items[i])
                evidence_count_syncs(&verifier->evidence, i, statistics->sources.items[i]->syncs);
        pass_feed(verifier, &verifier->walk, verifier->bytes + at, piece);
    }
    verifier->examined = window;
    verifier->examined_bytes += window.size;
    return status;
}

static cw_status judge(struct verifier *verifier)
{
    verifier->judged_bytes = verifier->examined_bytes;
    bool had_parts = verifier->wrong->parts.count;
    if (!wrong_code_judge(verifier->wrong, &verifier->evidence) || verifier->evidence.failed)
        return CW_ERROR_MEMORY;
    if (had_parts || verifier->wrong->parts.count)
        code_cache_forget(verifier->search.cache);
    return CW_OK;
}

/* The window before it is needed for the sync that comes before the contradiction. */
static cw_status examine_contradiction(struct verifier *verifier, struct window window)
{
    cw_status status = CW_OK;
    if (!is_first(verifier, window) && !follows(window, verifier->examined)) {
        size_t sampled = verifier->sound.count;
        verifier->sound.count -= sampled && follows(window, verifier->sound.items[sampled - 1]);
        status =
            examine(verifier, (struct window){window.buffer, window.position - WINDOW, WINDOW});
    }
    if (status == CW_OK)
        status = examine(verifier, window);
    bool is_due = verifier->examined_bytes - verifier->judged_bytes >= WINDOW;
    return status == CW_OK && is_due ? judge(verifier) : status;
}

/* `progress` and `total` are in bytes of the whole capture. */
static cw_status search(struct verifier *verifier, struct window window, uint64_t progress,
                        uint64_t total)
{
    if (is_first(verifier, window))
        pass_start(&verifier->search, verifier->capture, window);
    const struct statistics *statistics = pipeline_statistics(verifier->search.pipeline);
    uint64_t before = count_contradictions(verifier->capture, statistics);
    cw_status status = read_window(verifier, &window);
    if (status != CW_OK)
        return status;
    pass_feed(verifier, &verifier->search, verifier->bytes, window);

    if (count_contradictions(verifier->capture, statistics) > before)
        return verifier->examined_bytes < FIRST_BUDGET + progress / BUDGET_SHARE
                   ? examine_contradiction(verifier, window)
                   : CW_OK;
    bool is_sampled = progress / WINDOW % (total / WINDOW / SOUND_WINDOWS + 1) == 0;
    return !is_sampled || ARRAY_PUSH(verifier->sound, window) ? CW_OK : CW_ERROR_MEMORY;
}

static cw_status verify(struct verifier *verifier)
{
    const cw_capture *capture = verifier->capture;
    uint64_t total = 0, progress = 0;
    for (size_t i = 0; i < capture->buffers.count; i++)
        total += visible_part(verifier, i).size;

    cw_status status = CW_OK;
    for (size_t i = 0; i < capture->buffers.count; i++) {
        struct window all = visible_part(verifier, i);
        for (uint64_t at = 0; status == CW_OK && at < all.size; at += WINDOW) {
            struct window window = {i, all.position + at, MIN(WINDOW, all.size - at)};
            status = search(verifier, window, progress + at, total);
        }
        progress += all.size;
    }
    if (status != CW_OK || (status = judge(verifier)) || !verifier->wrong->parts.count)
        return status;
    for (size_t i = 0; status == CW_OK && i < verifier->sound.count; i++)
        status = examine(verifier, verifier->sound.items[i]);
    return status == CW_OK ? judge(verifier) : status;
}

static bool find_no_code(void *self, const struct code_view *selection, uint64_t address,
                         struct region *region)
{
    (void)self, (void)selection, (void)address, (void)region;
    return false;
}

cw_status verify_images(struct wrong_code *wrong, const struct starts *starts)
{
    struct verifier *verifier = calloc(1, sizeof *verifier);
    if (!verifier)
        return CW_ERROR_MEMORY;
    verifier->capture = wrong->capture;
    verifier->starts = starts;
    verifier->wrong = wrong;
    verifier->addresses.observe = evidence_add_address;
    verifier->walk.observe = evidence_add_walk;
    wrong->parts.count = 0;

    /* With no code, every address in the trace makes a gap that tells it. */
    struct code_provider all = capture_code_provider(wrong->capture), none = all;
    none.find = find_no_code;
    bool opened = evidence_open(&verifier->evidence, wrong->capture) &&
                  pass_open(&verifier->search, wrong_code_provider(wrong), CW_DECODE_COUNTS) &&
                  pass_open(&verifier->addresses, none, CW_DECODE_EVENTS) &&
                  pass_open(&verifier->walk, all, CW_DECODE_EVENTS);
    cw_status status = opened ? verify(verifier) : CW_ERROR_MEMORY;

    struct pass *passes[] = {&verifier->search, &verifier->addresses, &verifier->walk};
    for (size_t i = 0; i < COUNT_OF(passes); i++)
        if (!pass_close(passes[i]))
            status = CW_ERROR_MEMORY;
    evidence_close(&verifier->evidence);
    free(verifier->sound.items);
    free(verifier);
    return status;
}
