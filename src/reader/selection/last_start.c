/* Seeks ever further back from the end, and decodes each tail to see whether it is enough. */
#include "reader/selection/last_start.h"

#include "reader/decoder.h"
#include "reader/sync_search.h"

enum {
    FIRST_TAIL = 1 << 14,
    TAIL_GROWTH = 4,
    BATCH = 512,
};

static const char cut_mark[] = "the tail begins here";

struct tail_source {
    bool is_cut; /* the tail lacks bytes that may be its own */
    bool is_synchronised;
};

/* What a trial of a tail has found. */
struct tail_trial {
    uint64_t instructions;
    uint64_t unreliable; /* how many of them came before the last cut, or a source got in step */
    struct tail_source *sources;
    size_t source_count;
};

static void observe(struct tail_trial *trial, const cw_event *event)
{
    if (event->type == CW_EVENT_GAP && event->gap.detail == cut_mark) {
        for (size_t i = 0; i < trial->source_count; i++)
            trial->sources[i].is_synchronised = false;
        trial->unreliable = trial->instructions;
    }
    if (event->source == CW_NO_SOURCE)
        return;
    struct tail_source *source = &trial->sources[event->source];
    bool decoded = event->type != CW_EVENT_GAP || event->gap.reason == CW_GAP_NO_IMAGE;
    if (source->is_cut && !source->is_synchronised && decoded) {
        source->is_synchronised = true;
        trial->unreliable = trial->instructions;
    }
    if (event->type == CW_EVENT_RANGE)
        trial->instructions += event->range.instructions;
}

static void find_cut_sources(struct tail_trial *trial, const cw_capture *capture,
                             const struct starts *tail)
{
    for (size_t i = 0; i < cw_capture_buffer_count(capture); i++) {
        const cw_buffer *buffer = cw_capture_buffer(capture, i);
        if (starts_pass_over(tail, capture, i) || starts_within(tail, capture, i))
            for (size_t j = 0; j < buffer->source_count; j++)
                trial->sources[buffer->first_source + j].is_cut = true;
    }
}

/* A tail is enough if its last instructions come after every cut, and after every source with bytes
 * in it has synchronised, for only from then on does it give what the whole would. */
static cw_status try_tail(const cw_selection *selection, struct starts tail, bool *enough)
{
    const cw_capture *capture = selection->capture;
    size_t source_count = cw_capture_source_count(capture);
    struct tail_trial trial = {.sources = calloc(source_count + 1, sizeof *trial.sources),
                               source_count};
    if (!trial.sources)
        return CW_ERROR_MEMORY;
    find_cut_sources(&trial, capture, &tail);
    tail.mark = cut_mark;
    cw_selection unlimited = *selection;
    unlimited.last = 0;
    cw_decoder *decoder;
    cw_status status =
        decoder_new_from(capture, &tail, (cw_decoder_options){.selection = &unlimited}, &decoder);
    for (size_t count = 1; status == CW_OK && count;) {
        cw_event events[BATCH];
        status = cw_decoder_read(decoder, events, BATCH, &count);
        for (size_t i = 0; i < count; i++)
            observe(&trial, &events[i]);
    }
    *enough = status == CW_OK && trial.instructions - trial.unreliable > selection->last;
    for (size_t i = 0; *enough && i < source_count; i++) {
        cw_totals totals;
        cw_decoder_totals(decoder, i, &totals);
        *enough = !totals.bytes || totals.packets || !trial.sources[i].is_cut ||
                  !number_set_has(&selection->cpus, cw_capture_source(capture, i)->cpu);
    }
    cw_decoder_free(decoder);
    free(trial.sources);
    return status;
}

/* Takes each sink to its first sync within `size` bytes of its end, or to that distance. */
static cw_status seek_tail(const cw_capture *capture, uint64_t size, struct starts *tail)
{
    cw_status status = starts_near_end(tail, capture, size) ? CW_OK : CW_ERROR_MEMORY;
    for (size_t sink = 0; status == CW_OK && sink < cw_capture_source_count(capture); sink++)
        if (tail->by_sink[sink].place.position)
            status = find_next_sync(capture, &tail->by_sink[sink]);
    return status;
}

/* Takes the size after the first that is enough. The margin is for a source that synchronised, but
 * gave nothing selected to show when. */
cw_status find_last_start(const cw_selection *selection, struct starts *starts)
{
    const cw_capture *capture = selection->capture;
    uint64_t total = capture_size(capture);
    cw_status status = CW_OK;
    bool enough = false;
    for (uint64_t size = FIRST_TAIL; status == CW_OK && total != UINT64_MAX; size *= TAIL_GROWTH) {
        if ((status = seek_tail(capture, size, starts)) != CW_OK)
            break;
        uint64_t kept = starts_size(starts, capture);
        if (enough && kept < total)
            return CW_OK;
        if (enough || kept >= total / TAIL_GROWTH)
            break;
        status = try_tail(selection, *starts, &enough);
    }
    starts_free(starts);
    return status;
}
