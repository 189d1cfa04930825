/* Each ID's bytes, for custom decoders and the raw frame printer. The pipeline keeps its own to
 * itself, so the frames are split a second time. */
#include <stdlib.h>

#include "tree/internal.h"

void tap_restart(struct decode_tree *tree)
{
    struct tap *tap = tree->tap;
    deformatter_start(tap->deformatter, tree->framing, 0);
    tap->chunk = (struct chunk){0};
    tap->size = tap->run = 0;
    tap->run_shown = false;
}

void tap_free(struct tap *tap)
{
    if (tap)
        deformatter_free(tap->deformatter);
    free(tap);
}

bool tap_open(struct decode_tree *tree)
{
    if (tree->tap)
        return true;
    struct tap *tap = calloc(1, sizeof *tap);
    if (!tap || !(tap->deformatter = deformatter_new())) {
        free(tap);
        return false;
    }
    tree->tap = tap;
    tap_restart(tree);
    return true;
}

bool tree_add_custom_decoder(struct decode_tree *tree, unsigned number, struct byte_output output)
{
    statistics_collect(tree);
    if (!tap_open(tree))
        return false;
    tree->tap->outputs[number] = output;
    return true;
}

bool tree_set_frame_output(struct decode_tree *tree, struct frame_output output)
{
    if (!tap_open(tree))
        return false;
    tree->tap->frame_output = output;
    return true;
}

void tap_feed(struct tap *tap, const uint8_t *bytes, size_t size, uint64_t index)
{
    tap->bytes = bytes;
    tap->size = size;
    tap->index = index;
    if (tap->frame_output.take)
        tap->frame_output.take(tap->frame_output.self, index, NO_ID, bytes, size);
}

void tap_notify(struct decode_tree *tree, unsigned number, enum operation operation, uint64_t index)
{
    const struct byte_output *output = tree->tap ? &tree->tap->outputs[number] : NULL;
    if (output && output->take)
        tree_respond(tree, output->take(output->self, operation, index, NULL, 0, NULL));
}

static void give_run(struct decode_tree *tree, struct run run)
{
    struct tap *tap = tree->tap;
    struct stream *stream = deformatter_stream(tap->deformatter, run.id);
    const struct byte_output *output = &tap->outputs[run.id];
    const uint8_t *bytes = stream->bytes + stream->next;
    uint64_t index = stream_offset(stream, stream->next);
    uint32_t size = run.end - stream->next, used = size;
    if (tap->frame_output.take && !tap->run_shown)
        tap->frame_output.take(tap->frame_output.self, index, run.id, bytes, size);
    if (output->take)
        tree_respond(tree, output->take(output->self, OPERATION_DATA, index, bytes, size, &used));

    /* A decoder that leaves bytes without asking to wait does not want them. */
    tap->run_shown = tree->response >= RESPONSE_WAIT && used < size;
    stream->next += tap->run_shown ? used : size;
    tap->run += !tap->run_shown;
}

static void take_chunk(struct decode_tree *tree)
{
    struct tap *tap = tree->tap;
    tap->run = 0;
    size_t taken =
        deformatter_take(tap->deformatter, tap->bytes, tap->size, tap->index, &tap->chunk);
    if (taken == SIZE_MAX) {
        tree_out_of_memory(tree);
        tap_restart(tree);
        return;
    }
    tap->bytes += taken;
    tap->size -= taken;
    tap->index += taken;
}

bool tap_step(struct decode_tree *tree)
{
    struct tap *tap = tree->tap;
    if (tap->run < tap->chunk.run_count) {
        give_run(tree, tap->chunk.runs[tap->run]);
    } else if (tap->chunk.seam) {
        tap->chunk.seam = NULL;
        for (unsigned number = 0; number < CW_TRACE_ID_COUNT; number++)
            tap_notify(tree, number, OPERATION_RESET, tap->chunk.seam_offset);
    } else if (tap->size) {
        take_chunk(tree);
    } else {
        tap->run = 0;
        deformatter_hasten(tap->deformatter, &tap->chunk);
        return tap->chunk.run_count;
    }
    return true;
}
