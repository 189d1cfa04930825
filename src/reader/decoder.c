/* The public decoder. */
#include "reader/decoder.h"

#include <stdlib.h>

#include "base/sized.h"
#include "capture/code.h"
#include "capture/parts.h"
#include "reader/branch_list_walker.h"
#include "reader/findings.h"
#include "reader/image_check.h"
#include "reader/merge.h"
#include "reader/parallel_decoder.h"
#include "reader/parts.h"
#include "reader/reader.h"
#include "reader/selection/batch_stage.h"
#include "reader/selection/plan.h"
#include "reader/sync_search.h"

struct cw_decoder {
    const cw_capture *capture;
    cw_decoder_options options;
    const struct starts *starts; /* the plan's, unless it was made with others */
    struct stage *top, *image_check;
    struct reader *reader; /* the bottom stage, if that is a reader */
    struct code_cache *cache;
    struct code_version code_version; /* of what is in the cache */
    struct selection_plan plan;
    struct findings findings;

    cw_packet *packets; /* the caller's, during a read */
    size_t packet_size, packet_count, packet_capacity;
};

static void list_packet(void *self, const struct parsed_packet *parsed)
{
    cw_decoder *decoder = self;
    if (!parsed->fields || !plan_keeps_packet(&decoder->plan, parsed->source, parsed->offset))
        return;
    void *place = sized_item(decoder->packets, decoder->packet_count++, decoder->packet_size);
    if (decoder->packet_size == sizeof(cw_packet)) {
        packet_describe(parsed, place);
    } else {
        cw_packet own;
        packet_describe(parsed, &own);
        copy_sized(place, decoder->packet_size, &own, sizeof own);
    }
    if (decoder->packet_count == decoder->packet_capacity)
        pipeline_pause(decoder->reader->pipeline);
}

/* NULL if out of memory. */
static struct stage *make_bottom_stage(void *self, struct code_cache *cache)
{
    cw_decoder *decoder = self;
    const cw_decoder_options *options = &decoder->options;
    decoder->cache = cache;
    decoder->code_version = capture_code_version(decoder->capture);
    if (options->mode == CW_DECODE_EVENTS && merge_is_needed(decoder->capture))
        return merge_new(decoder->capture, decoder->starts, cache);
    bool lists_packets = options->mode == CW_DECODE_PACKETS;
    struct stage *parallel =
        lists_packets || decoder->starts->by_sink
            ? NULL
            : parallel_decoder_new(decoder->capture, cache, options->mode, options->threads, 0);
    if (parallel)
        return parallel;

    decoder->reader = reader_new(decoder->capture, cache);
    if (!decoder->reader)
        return NULL;
    decoder->reader->starts = decoder->starts;
    if (lists_packets)
        decoder->reader->options =
            (struct source_options){list_packet, decoder, .packets_only = true};
    return &decoder->reader->stage;
}

/* Makes what lies under the selection. */
static cw_status make_source_of_events(cw_decoder *decoder)
{
    static const struct wrong_code nothing_wrong;
    const cw_capture *capture = decoder->capture;
    if (cw_capture_is_branch_list(capture)) {
        decoder->findings.wrong = &nothing_wrong;
        return (decoder->top = branch_list_walker_new(capture)) ? CW_OK : CW_ERROR_MEMORY;
    }
    bool is_in_parts = capture_is_in_parts(capture);
    cw_status status = (is_in_parts ? parts_new : image_check_new)(
        capture, decoder->starts, &decoder->options,
        (struct stage_maker){make_bottom_stage, decoder}, &decoder->top);
    if (status == CW_OK) {
        decoder->image_check = is_in_parts ? NULL : decoder->top;
        decoder->findings.wrong =
            (is_in_parts ? parts_wrong_code : image_check_result)(decoder->top);
    }
    return status;
}

cw_status decoder_new_from(const cw_capture *capture, const struct starts *starts,
                           cw_decoder_options options, cw_decoder **decoder)
{
    cw_decoder *made = calloc(1, sizeof *made);
    *decoder = NULL;
    if (!made)
        return CW_ERROR_MEMORY;
    made->capture = capture;
    made->starts = starts ? starts : &made->plan.starts;
    made->options = options;
    cw_status status = plan_make(&made->plan, capture, &made->options);
    if (status == CW_OK && (status = make_source_of_events(made)) == CW_OK)
        made->top = plan_stack(&made->plan, made->top);
    if (status != CW_OK || !made->top) {
        cw_decoder_free(made);
        return status != CW_OK ? status : CW_ERROR_MEMORY;
    }
    *decoder = made;
    return CW_OK;
}

cw_status cw_decoder_new_sized(const cw_capture *capture, const cw_decoder_options *options,
                               cw_decoder **decoder, size_t options_size)
{
    *decoder = NULL;
    cw_decoder_options chosen = {0};
    if (options && !take_sized(&chosen, sizeof chosen, options, options_size))
        return CW_ERROR_ARGUMENT;
    if (!capture || chosen.mode > CW_DECODE_TIMED_EVENTS)
        return CW_ERROR_ARGUMENT;
    bool counts = chosen.mode == CW_DECODE_COUNTS || chosen.mode == CW_DECODE_COUNTS_AND_BRANCHES;
    if ((cw_capture_is_branch_list(capture) || capture_is_in_parts(capture)) &&
        (!counts || (chosen.selection && selection_needs_order(chosen.selection))))
        return CW_ERROR_ARGUMENT;
    return decoder_new_from(capture, NULL, chosen, decoder);
}

void cw_decoder_free(cw_decoder *decoder)
{
    if (!decoder)
        return;
    findings_free(&decoder->findings);
    stage_free(decoder->top);
    plan_free(&decoder->plan);
    free(decoder);
}

/* Brings the code cache up to date with a described capture. False if that would lose counts, or
 * leave them at addresses that now hold other code. */
static bool follow_code(cw_decoder *decoder)
{
    struct code_version now = capture_code_version(decoder->capture);
    bool is_replaced = now.replacements != decoder->code_version.replacements;
    if (!is_replaced && now.moves == decoder->code_version.moves)
        return true;
    if (decoder->cache->counts && (decoder->reader->started || !reader_done(decoder->reader)))
        return false;
    if (is_replaced)
        code_cache_forget(decoder->cache);
    else
        code_cache_forget_spaces(decoder->cache);
    decoder->code_version = now;
    return true;
}

cw_status cw_decoder_read(cw_decoder *decoder, cw_event *events, size_t capacity, size_t *count)
{
    *count = 0;
    if (!capacity || decoder->options.mode == CW_DECODE_PACKETS || !follow_code(decoder))
        return CW_ERROR_ARGUMENT;
    return decoder->top->kind->read(decoder->top, events, capacity, count);
}

cw_status cw_decoder_read_packets_sized(cw_decoder *decoder, cw_packet *packets, size_t capacity,
                                        size_t *count, size_t packet_size)
{
    *count = 0;
    if (!capacity || decoder->options.mode != CW_DECODE_PACKETS)
        return CW_ERROR_ARGUMENT;
    decoder->packets = packets;
    decoder->packet_size = packet_size;
    decoder->packet_count = 0;
    decoder->packet_capacity = capacity;

    cw_status status = CW_OK;
    while (status == CW_OK && !decoder->packet_count && !reader_done(decoder->reader)) {
        cw_event gaps[4 * SINK_MARGIN];
        size_t ignored;
        status = reader_step(decoder->reader, gaps, COUNT_OF(gaps), &ignored);
    }
    *count = decoder->packet_count;
    return status;
}

cw_status cw_decoder_feed(cw_decoder *decoder, const void *bytes, size_t size)
{
    struct reader *reader = decoder->reader;
    if (!capture_is_described(decoder->capture) || !reader_done(reader) || !follow_code(decoder))
        return CW_ERROR_ARGUMENT;
    if (!reader->started)
        reader->at.position = 0;
    reader_start_buffer(reader);
    pipeline_feed(reader->pipeline, bytes, size, reader->at.position);
    reader->at.position += size;
    reader->progress += size;
    return CW_OK;
}

cw_status cw_decoder_seek(cw_decoder *decoder, size_t source, uint64_t offset,
                          cw_seek_direction direction, uint64_t *sync)
{
    const cw_capture *capture = decoder->capture;
    *sync = CW_NO_ADDRESS;
    if (source >= cw_capture_source_count(capture) || (unsigned)direction > CW_SEEK_FORWARD ||
        capture_size(capture) == UINT64_MAX || capture_is_in_parts(capture) ||
        !plan_can_seek(&decoder->plan))
        return CW_ERROR_ARGUMENT;
    struct start start = {0};
    cw_status status = find_sync(capture, (uint16_t)source, offset, direction, &start);
    if (status != CW_OK || !start.has_sync)
        return status;
    if (!starts_at(&decoder->plan.starts, capture, start))
        return CW_ERROR_MEMORY;

    decoder->reader = NULL;
    status = image_check_start_again(decoder->image_check);
    batch_stages_remove(decoder->top, decoder->image_check);
    decoder->top = plan_stack(&decoder->plan, decoder->image_check);
    if (status != CW_OK || !decoder->top)
        return status != CW_OK ? status : CW_ERROR_MEMORY;
    *sync = start.sync;
    return CW_OK;
}

void cw_decoder_finish(cw_decoder *decoder)
{
    decoder->top->kind->stop(decoder->top);
}

cw_time_unit cw_decoder_time_unit(const cw_decoder *decoder)
{
    return decoder->plan.asked.mode == CW_DECODE_TIMED_EVENTS
               ? event_times_unit(decoder->plan.times)
               : CW_TIME_NONE;
}

uint64_t cw_decoder_progress(const cw_decoder *decoder)
{
    return decoder->top->kind->progress(decoder->top);
}

void cw_decoder_totals_sized(const cw_decoder *decoder, size_t source, cw_totals *totals,
                             size_t totals_size)
{
    cw_totals own = statistics_totals(decoder->top->kind->statistics(decoder->top), source);
    copy_sized(totals, totals_size, &own, sizeof own);
}

cw_status cw_decoder_findings_sized(cw_decoder *decoder, const cw_finding **findings, size_t *count,
                                    size_t finding_size)
{
    bool made = findings_make(&decoder->findings, decoder->capture, decoder->options.mode,
                              decoder->top->kind->statistics(decoder->top));
    made = made && plan_explain(&decoder->plan, &decoder->findings);
    made &= ARRAY_GIVE(decoder->findings.list, finding_size, findings, count);
    return made ? CW_OK : CW_ERROR_MEMORY;
}
