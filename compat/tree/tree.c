/* The data path: takes bytes, and gives out what they hold until a callback says to wait. */
#include <stdlib.h>

#include "pipeline/rewind.h"
#include "tree/internal.h"

/* Each decoder takes two steps to end: its last element, then the notice to its outputs. */
enum {
    ENDING_STEPS = 2 * CW_TRACE_ID_COUNT
};

/* Drops whatever is on its way, and starts a new buffer. */
static void restart(struct decode_tree *tree)
{
    tree->next = tree->end = tree->events;
    tree->packets.count = tree->packets_taken = 0;
    tree->elements.count = tree->elements_taken = 0;
    tree->ahead = tree->ending = 0;
    tree->has_seam = false;
    pipeline_start(tree->pipeline, tree->framing, 0, NULL);
}

struct decode_tree *tree_new(cw_framing framing, struct tree_client client,
                             struct code_provider provider)
{
    struct decode_tree *tree = calloc(1, sizeof *tree);
    if (!tree)
        return NULL;
    tree->client = client;
    tree->framing = framing;
    tree->cache = code_cache_new(provider, CW_DECODE_EVENTS);
    tree->pipeline = tree->cache ? pipeline_new(tree->cache) : NULL;
    if (!tree->pipeline) {
        tree_free(tree);
        return NULL;
    }
    restart(tree);
    return tree;
}

void tree_free(struct decode_tree *tree)
{
    if (!tree)
        return;
    if (tree->pipeline)
        statistics_report(tree);
    pipeline_free(tree->pipeline);
    code_cache_free(tree->cache);
    for (unsigned number = 0; number < CW_TRACE_ID_COUNT; number++)
        free(tree->decoders[number]);
    free(tree->packets.items);
    free(tree->elements.items);
    free(tree);
}

void tree_pause(struct decode_tree *tree)
{
    pipeline_pause(tree->pipeline);
}

void tree_set_checker(struct decode_tree *tree, struct code_checker checker)
{
    tree->checker = checker;
}

uint64_t tree_event_count(const struct decode_tree *tree)
{
    return tree->events_read;
}

void tree_out_of_memory(struct decode_tree *tree)
{
    if (tree->response != RESPONSE_SYSTEM_ERROR)
        tree->client.problem(
            tree->client.self,
            &(struct decode_problem){PROBLEM_MEMORY, false, NO_INDEX, NO_ID, "Trace was dropped."});
    tree_respond(tree, RESPONSE_SYSTEM_ERROR);
}

struct queued_packet *tree_queue_packet(struct decode_tree *tree, uint64_t index,
                                        const uint8_t *bytes, size_t size)
{
    pipeline_pause(tree->pipeline);
    if (!ARRAY_RESERVE(tree->packets, tree->packets.count + 1)) {
        tree_out_of_memory(tree);
        return NULL;
    }
    struct queued_packet *queued = &tree->packets.items[tree->packets.count++];
    queued->decoder = NULL;
    queued->is_raw = false;
    queued->before = tree->events + pipeline_stored(tree->pipeline);
    queued->index = index;
    queued->bytes = bytes;
    queued->size = size;
    return queued;
}

static void give_element(struct decode_tree *tree)
{
    const struct queued_element *queued = &tree->elements.items[tree->elements_taken++];
    const struct id_decoder *decoder = queued->decoder;
    if (tree->elements_taken == tree->elements.count)
        tree->elements.count = tree->elements_taken = 0;
    if (decoder)
        tree_respond(tree,
                     tree->client.element(tree->client.self, decoder->number, decoder->source.id,
                                          queued->index, &queued->element));
}

static void give_packet(struct decode_tree *tree)
{
    struct queued_packet *queued = &tree->packets.items[tree->packets_taken];
    if (queued->is_raw && !tree_give_raw_bytes(tree, queued))
        return;
    if (++tree->packets_taken >= tree->packets.count)
        tree->packets.count = tree->packets_taken = 0;
    if (queued->decoder)
        decoder_take_packet(queued);
}

static inline void give_events(struct decode_tree *tree)
{
    const cw_event *event = tree->next;
    struct id_decoder *decoder =
        event->type == CW_EVENT_RANGE ? tree_decoder(tree, event->source) : NULL;
    /* A packet that waits its turn could belong among the ranges. */
    if (decoder && decoder->adapter == &etm4_adapter && decoder->state.started &&
        !tree->packets.count) {
        enum response response = tree->client.ranges(tree->client.self, &tree->next);
        tree_respond(tree, response);
        decoder->last_index = tree->next[-1].offset;
        const cw_event *last_range = tree->next - 1;
        while (last_range->type != CW_EVENT_RANGE)
            last_range--;
        decoder->state.isa = generic_isa_of(last_range->range.isa);
    } else {
        tree_take_event(tree, tree->next++);
    }
}

static void read_events(struct decode_tree *tree)
{
    const struct code_checker *checker = &tree->checker;
    bool rejected = false;
    size_t count = checker->prepare && checker->prepare(checker->self, tree->cache)
                       ? pipeline_read_checked(tree->pipeline, tree->events, EVENT_BATCH,
                                               checker->check, checker->self, &rejected)
                       : pipeline_read(tree->pipeline, tree->events, EVENT_BATCH);
    if (rejected)
        tree->packets.count = 0;
    tree->events[count].type = CW_EVENT_TYPE_COUNT; /* ends any run of ranges */
    tree->events_read += count;
    tree->next = tree->events;
    tree->end = tree->events + count;
    if (pipeline_failed(tree->pipeline))
        tree_out_of_memory(tree);
}

static void end_step(struct decode_tree *tree)
{
    unsigned step = ENDING_STEPS - tree->ending--;
    struct id_decoder *decoder = tree_decoder(tree, step / 2);
    if (!decoder && step % 2) {
        custom_decoder_notify(tree, step / 2, OPERATION_END, 0);
    } else if (decoder && step % 2) {
        decoder_notify(decoder, OPERATION_END, 0);
    } else if (decoder && decoder->flags & DECODER_FULL_DECODER) {
        decoder->index = decoder->last_index;
        decoder_add_element(decoder, GENERIC_END)->number =
            decoder->state.overflowed ? UNSYNC_FOR_OVERFLOW : UNSYNC_AT_END;
    }
    if (!tree->ending)
        statistics_report(tree);
}

/* True if everything went out, and no callback said to wait. */
static bool drain(struct decode_tree *tree)
{
    while (tree->response < RESPONSE_WAIT) {
        if (tree->elements.count)
            give_element(tree);
        else if (tree->packets.count &&
                 tree->packets.items[tree->packets_taken].before <= tree->next)
            give_packet(tree);
        else if (tree->next < tree->end)
            give_events(tree);
        else if (!pipeline_idle(tree->pipeline))
            read_events(tree);
        else if (tree->ending)
            end_step(tree);
        else
            return true;
    }
    return false;
}

/* The caller's bytes are copied, since a wait can outlast them. Raw output is fed a frame at a
 * time, so that each frame is printed before what it holds. */
static size_t take_piece(struct decode_tree *tree, uint64_t index, const uint8_t *bytes,
                         size_t size)
{
    bool by_frame = tree->has_raw_output && tree->framing != CW_FRAMING_BARE;
    size_t taken = MIN(size, by_frame ? TREE_FRAME_SIZE : sizeof tree->piece);
    memcpy(tree->piece, bytes, taken);
    pipeline_feed(tree->pipeline, tree->piece, taken, index);
    /* The last frame need not wait unless a barrier, of bytes 0xff and 0x7f, may run on from it. */
    if (taken == size || (by_frame && bits(bytes[taken], 6, 0) != 0x7f))
        pipeline_flush_frames(tree->pipeline);
    if (tree->frame_output.take)
        tree->frame_output.take(tree->frame_output.self, index, NO_ID, tree->piece, taken);
    tree->bytes_in += taken;
    tree->had_bytes = true;
    return taken;
}

enum response tree_data(struct decode_tree *tree, uint64_t index, const uint8_t *bytes, size_t size,
                        size_t *used)
{
    size_t taken = MIN(tree->ahead, size);
    tree->ahead -= taken;
    tree->response = RESPONSE_CONTINUE;
    while (drain(tree) && taken < size)
        taken += take_piece(tree, index + taken, bytes + taken, size - taken);

    bool waits = tree->response >= RESPONSE_WAIT && tree->response < RESPONSE_NOT_READY;
    size_t withheld = waits && taken == size ? MIN(size, TREE_FRAME_SIZE) : 0;
    tree->ahead += withheld;
    *used = taken - withheld;
    return tree->response;
}

static void notify_all(struct decode_tree *tree, enum operation operation)
{
    for (unsigned number = 0; number < CW_TRACE_ID_COUNT; number++) {
        struct id_decoder *decoder = tree_decoder(tree, number);
        if (decoder)
            decoder_notify(decoder, operation, 0);
        else
            custom_decoder_notify(tree, number, operation, 0);
    }
}

static void reset(struct decode_tree *tree)
{
    statistics_report(tree);
    restart(tree);
    for (unsigned number = 0; number < CW_TRACE_ID_COUNT; number++) {
        struct id_decoder *decoder = tree_decoder(tree, number);
        if (decoder) {
            decoder_reset(decoder);
            decoder->start_reason = UNSYNC_AT_RESET;
            decoder_route(decoder);
        }
    }
    notify_all(tree, OPERATION_RESET);
}

enum response tree_operate(struct decode_tree *tree, enum operation operation)
{
    tree->response = RESPONSE_CONTINUE;
    if (operation == OPERATION_FLUSH) {
        if (tree->has_sinks || tree->has_raw_output)
            notify_all(tree, operation);
    } else if (operation == OPERATION_END) {
        pipeline_finish(tree->pipeline);
        tree->ahead = 0;
        tree->ending = ENDING_STEPS;
    } else if (operation == OPERATION_RESET) {
        reset(tree);
    } else {
        return RESPONSE_BAD_OPERATION;
    }
    drain(tree);
    return tree->response;
}
