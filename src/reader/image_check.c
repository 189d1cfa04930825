/* Verifying the images takes a pass over the trace, so it waits for a gap that puts them in doubt.
 * If some code is then found to be wrong, decoding starts again without it. That is possible while
 * nothing has been given out: counts are held until the end, and for events in order the start of
 * the trace is tried first. After a later gap, ranges in wrong code are taken out of the events. */
#include "reader/image_check.h"

#include "capture/defaults.h"
#include "capture/verify/verify.h"
#include "flow/instruction.h"
#include "reader/held_counts.h"
#include "reader/reader.h"

enum {
    /* The head is decoded twice, so it is a small share of a large trace. */
    SHORTEST_HEAD = 32 << 10,
    LONGEST_HEAD = 256 << 10,
    HEAD_SHARE = 512,
    STREAM_STEP = 64 << 10,   /* the least trace between two verifications of a stream */
    SHORTEST_TAIL = 16 << 20, /* that is verified; --last is not to take as long as the whole */
    BATCH = 512,
};

/* A source whose walk has been in wrong code is lost until the trace gives an address. */
struct lost_walk {
    bool is_lost;
    uint64_t dropped_instructions;
};

struct image_check {
    struct stage stage;
    const cw_capture *capture;
    const struct starts *starts;
    const cw_decoder_options *options;
    struct stage_maker maker;
    uint64_t size; /* of the capture, from its starts */
    struct code_cache *cache;
    struct stage *below;
    struct wrong_code wrong;
    bool is_verified;
    /* A stream is verified a part at a time: when it has had more contradictions than these, and
     * has come this far. */
    uint64_t contradictions, next_verification;

    bool cannot_restart; /* counts have been given, it was stopped, or the trace is a stream */
    struct held_counts held;
    size_t held_given;
    uint64_t others_given, others_to_skip; /* events other than counts, which are not held */

    struct lost_walk *walks; /* by source; NULL unless events are being taken out */
    struct statistics added; /* the gaps that stand for them */
    struct statistics statistics;
};

static bool counts(const struct image_check *check)
{
    return check->options->mode != CW_DECODE_EVENTS;
}

static bool is_stream(const struct image_check *check)
{
    return check->size == UINT64_MAX;
}

static bool needs_verifying(struct image_check *check, bool has_ended)
{
    struct stage *below = check->below;
    if (check->is_verified || !below->kind->is_contradicted(below))
        return false;
    if (!is_stream(check))
        return true;
    uint64_t progress = below->kind->progress(below);
    uint64_t contradictions = count_contradictions(check->capture, below->kind->statistics(below));
    if (contradictions <= check->contradictions ||
        (progress < check->next_verification && !has_ended))
        return false;
    /* Damage and patches go on making contradictions, so the steps grow. */
    check->contradictions = contradictions;
    check->next_verification = progress + MAX(STREAM_STEP, progress / 2);
    return true;
}

static cw_status verify(struct image_check *check)
{
    struct starts longer = {0};
    if (check->starts->is_tail &&
        !starts_near_end(&longer, check->capture, MAX(check->size, SHORTEST_TAIL)))
        return CW_ERROR_MEMORY;
    struct wrong_code wrong = {.capture = check->capture};
    cw_status status = verify_images(&wrong, &longer);
    starts_free(&longer);
    check->is_verified = status == CW_OK && (wrong.parts.count || !is_stream(check));
    if (check->is_verified)
        check->wrong.parts = wrong.parts;
    else
        free(wrong.parts.items);
    return status;
}

static cw_status new_code_cache(struct image_check *check)
{
    stage_free(check->below);
    code_cache_free(check->cache);
    check->below = NULL;
    check->cache = code_cache_new(check->wrong.parts.count ? wrong_code_provider(&check->wrong)
                                                           : capture_code_provider(check->capture),
                                  check->options->mode);
    return check->cache ? CW_OK : CW_ERROR_MEMORY;
}

static cw_status start(struct image_check *check)
{
    check->below = check->maker.make(check->maker.self, check->cache);
    return check->below ? CW_OK : CW_ERROR_MEMORY;
}

/* All of a tail is tried, for the sake of --last. A seek has to be quick. */
static struct capture_position end_of_head(const struct image_check *check)
{
    const cw_capture *capture = check->capture;
    uint64_t left = MIN(MAX(SHORTEST_HEAD, check->size / HEAD_SHARE), LONGEST_HEAD);
    if (check->starts->by_sink)
        left = check->starts->is_tail ? check->size : SHORTEST_HEAD;
    for (size_t i = 0; i < cw_capture_buffer_count(capture); i++) {
        uint64_t skipped = starts_skipped(check->starts, capture, i);
        uint64_t size = cw_capture_buffer(capture, i)->size - skipped;
        if (left < size)
            return (struct capture_position){i, skipped + left};
        left -= size;
    }
    return (struct capture_position){cw_capture_buffer_count(capture), 0};
}

/* The blocks that this makes are needed anyway. */
static cw_status try_head(struct image_check *check, bool *is_contradicted)
{
    struct reader *reader = reader_new(check->capture, check->cache);
    if (!reader)
        return CW_ERROR_MEMORY;
    reader->starts = check->starts;
    reader_extend(reader, end_of_head(check));

    cw_status status = CW_OK;
    while (status == CW_OK && !*is_contradicted && !reader_done(reader)) {
        cw_event events[BATCH];
        size_t count;
        status = reader_read(reader, events, BATCH, &count);
        *is_contradicted =
            count_contradictions(check->capture, pipeline_statistics(reader->pipeline));
    }
    reader_free(reader);
    return status;
}

static bool is_count(const cw_event *event)
{
    return event->type == CW_EVENT_RANGE_COUNT || event->type == CW_EVENT_BRANCH_COUNT;
}

static cw_status count_again(struct image_check *check)
{
    held_counts_free(&check->held);
    check->others_to_skip = check->others_given;
    cw_status status = new_code_cache(check);
    return status == CW_OK ? start(check) : status;
}

/* Counts wait while there is trace left that may put their code in doubt. */
static bool holds_counts(const struct image_check *check)
{
    return check->wrong.parts.count ||
           (!check->is_verified && check->below->kind->progress(check->below) < check->size);
}

/* Reads one batch in a counting mode, and leaves in it what may be given now. */
static cw_status read_count_batch(struct image_check *check, cw_event *events, size_t capacity,
                                  size_t *count, bool *has_ended)
{
    size_t read;
    cw_status status = check->below->kind->read(check->below, events, capacity, &read);
    if (status == CW_OK && needs_verifying(check, !read)) {
        status = verify(check);
        if (check->wrong.parts.count && !check->cannot_restart)
            return count_again(check);
    }
    *has_ended = !read;
    bool holds = holds_counts(check);
    for (const cw_event *event = events; event < events + read; event++) {
        if (is_count(event) && holds) {
            if (!held_counts_add(&check->held, event))
                return CW_ERROR_MEMORY;
        } else if (!is_count(event) && check->others_to_skip) {
            check->others_to_skip--;
        } else {
            check->others_given += !is_count(event);
            check->cannot_restart |= is_count(event);
            events[(*count)++] = *event;
        }
    }
    return status;
}

static cw_status read_counts(struct image_check *check, cw_event *events, size_t capacity,
                             size_t *count)
{
    for (bool has_ended = check->held_given; !has_ended;) {
        cw_status status = read_count_batch(check, events, capacity, count, &has_ended);
        if (status != CW_OK || *count)
            return status;
        if (has_ended)
            held_counts_finish(&check->held, &check->wrong);
        else if (check->options->pulse)
            check->options->pulse(check->options->pulse_self);
    }
    while (*count < capacity && check->held_given < check->held.events.count)
        events[(*count)++] = check->held.events.items[check->held_given++];
    return CW_OK;
}

/* Whether the next range after this one starts where the trace says. */
static bool is_followed_by_address(const cw_source *source, const cw_range *range)
{
    bool has_return_stack = source->protocol == CW_PROTOCOL_PTM
                                ? source->registers[CW_ETMCR] & PTM_RETURN_STACK
                                : source->registers[CW_TRCCONFIGR] & ETM4_RETURN_STACK;
    return range->flags & CW_RANGE_TAKEN && waypoint_is_indirect(range->waypoint) &&
           (range->waypoint != CW_WAYPOINT_RETURN || !has_return_stack);
}

/* Makes an event nearly what it would be if the wrong code were missing. False to drop it. */
static bool take_out(struct image_check *check, cw_event *event)
{
    struct lost_walk *walk = &check->walks[event->source];
    bool was_lost = walk->is_lost;
    if (event->type == CW_EVENT_GAP) {
        walk->is_lost = false;
        return !was_lost || (event->gap.reason != CW_GAP_IMAGE_MISMATCH &&
                             event->gap.reason != CW_GAP_NO_ADDRESS);
    }
    if (event->type == CW_EVENT_EXCEPTION || event->type == CW_EVENT_TRACE_ON)
        walk->is_lost = false;
    if (event->type != CW_EVENT_RANGE)
        return !was_lost || event->type != CW_EVENT_DATA;
    if (!was_lost && !wrong_code_touches(&check->wrong, event))
        return true;

    cw_range range = event->range;
    walk->dropped_instructions += range.instructions;
    walk->is_lost =
        !is_followed_by_address(cw_capture_source(check->capture, event->source), &range);
    if (was_lost)
        return false;
    event->type = CW_EVENT_GAP;
    event->gap = (cw_gap){range.start, WRONG_CODE_DETAIL, CW_GAP_NO_IMAGE};
    cw_totals *totals = statistics_source(&check->added, event->source);
    if (totals && !totals->losses[CW_GAP_NO_IMAGE].gaps++)
        totals->losses[CW_GAP_NO_IMAGE] = (cw_loss){1, 0, event->offset, event->gap};
    statistics_add_missing(&check->added, event->view, range.end - 1, 0);
    return true;
}

static bool is_contradiction(struct image_check *check, const cw_event *event)
{
    if (event->type != CW_EVENT_GAP || event->source == CW_NO_SOURCE ||
        event->gap.reason == CW_GAP_NO_IMAGE)
        return false;
    cw_totals totals =
        statistics_totals(check->below->kind->statistics(check->below), event->source);
    return gap_contradicts(cw_capture_source(check->capture, event->source), &totals,
                           event->gap.reason);
}

/* Verifies the images if a batch has a contradiction, and says how many events lead up to it. */
static cw_status notice_contradiction(struct image_check *check, const cw_event *events,
                                      size_t count, size_t *first)
{
    while (*first < count && !is_contradiction(check, &events[*first]))
        ++*first;
    /* Stages that read ahead meet a gap before they give it; a stream may have given it. */
    cw_status status = *first < count || is_stream(check) ? verify(check) : CW_OK;
    if (status != CW_OK || !check->wrong.parts.count)
        return status;
    *first = *first < count ? *first + 1 : 0;
    check->walks = calloc(cw_capture_source_count(check->capture), sizeof *check->walks);
    return check->walks ? CW_OK : CW_ERROR_MEMORY;
}

static cw_status read_events(struct image_check *check, cw_event *events, size_t capacity,
                             size_t *count)
{
    struct stage *below = check->below;
    for (;;) {
        cw_status status = below->kind->read(below, events, capacity, count);
        size_t kept = 0, read = *count;
        if (status == CW_OK && needs_verifying(check, !read))
            status = notice_contradiction(check, events, read, &kept);
        if (!check->wrong.parts.count)
            return status;
        for (cw_event *event = events + kept; event < events + read; event++) {
            if (event->type == CW_EVENT_GAP && event->gap.reason == CW_GAP_NO_IMAGE &&
                wrong_code_at(&check->wrong, event->view, event->gap.address, 1))
                event->gap.detail = WRONG_CODE_DETAIL;
            if (!check->walks || event->source == CW_NO_SOURCE || take_out(check, event))
                events[kept++] = *event;
        }
        *count = kept;
        if (status != CW_OK || kept || !read)
            return status;
    }
}

static cw_status read_checked(struct stage *stage, cw_event *events, size_t capacity, size_t *count)
{
    struct image_check *check = (struct image_check *)stage;
    *count = 0;
    if (!check->below)
        return CW_ERROR_MEMORY;
    return counts(check) ? read_counts(check, events, capacity, count)
                         : read_events(check, events, capacity, count);
}

static void stop(struct stage *stage)
{
    struct image_check *check = (struct image_check *)stage;
    check->cannot_restart = true;
    if (check->below)
        check->below->kind->stop(check->below);
}

static struct statistics *statistics_of(struct stage *stage)
{
    struct image_check *check = (struct image_check *)stage;
    struct statistics *below =
        check->below ? check->below->kind->statistics(check->below) : &check->added;
    if (!check->walks)
        return below;
    statistics_clear(&check->statistics);
    if (!statistics_merge(&check->statistics, below) ||
        !statistics_merge(&check->statistics, &check->added))
        return below;
    for (size_t i = 0; i < check->statistics.sources.count; i++) {
        cw_totals *totals = check->statistics.sources.items[i];
        if (totals)
            totals->instructions -= MIN(totals->instructions, check->walks[i].dropped_instructions);
    }
    return &check->statistics;
}

static uint64_t progress_of(const struct stage *stage)
{
    const struct stage *below = ((const struct image_check *)stage)->below;
    return below ? below->kind->progress(below) : 0;
}

static void free_check(struct stage *stage)
{
    struct image_check *check = (struct image_check *)stage;
    stage_free(check->below);
    code_cache_free(check->cache);
    free(check->wrong.parts.items);
    held_counts_free(&check->held);
    free(check->walks);
    statistics_free(&check->added);
    statistics_free(&check->statistics);
    free(check);
}

const struct wrong_code *image_check_result(const struct stage *stage)
{
    return &((const struct image_check *)stage)->wrong;
}

static cw_status try_and_start(struct image_check *check)
{
    bool is_in_doubt = !check->is_verified && is_stream(check);
    cw_status status = CW_OK;
    if (!check->is_verified && !is_in_doubt && !counts(check))
        status = try_head(check, &is_in_doubt);
    if (status == CW_OK && is_in_doubt && (status = verify(check)) == CW_OK &&
        check->wrong.parts.count)
        status = new_code_cache(check);
    check->cannot_restart = is_stream(check);
    return status == CW_OK ? start(check) : status;
}

cw_status image_check_start_again(struct stage *stage)
{
    struct image_check *check = (struct image_check *)stage;
    stage_free(check->below);
    check->below = NULL;
    check->size = starts_size(check->starts, check->capture);
    /* Wrong code that was being taken out of the events can now be left out of the cache. */
    cw_status status = check->walks || !check->cache ? new_code_cache(check) : CW_OK;
    free(check->walks);
    check->walks = NULL;
    statistics_clear(&check->added);
    return status == CW_OK ? try_and_start(check) : status;
}

cw_status image_check_new(const cw_capture *capture, const struct starts *starts,
                          const cw_decoder_options *options, struct stage_maker maker,
                          struct stage **stage)
{
    static const struct stage_kind kind = {.read = read_checked,
                                           .stop = stop,
                                           .statistics = statistics_of,
                                           .progress = progress_of,
                                           .free = free_check};
    struct image_check *check = malloc(sizeof *check);
    *stage = check ? &check->stage : NULL;
    if (!check)
        return CW_ERROR_MEMORY;
    *check = (struct image_check){{&kind},
                                  capture,
                                  starts,
                                  options,
                                  maker,
                                  .wrong.capture = capture,
                                  .is_verified = options->mode == CW_DECODE_PACKETS ||
                                                 capture_is_described(capture)};
    return image_check_start_again(*stage);
}
