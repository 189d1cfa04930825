/* Each ID's bytes as the deformatter gives them, for custom decoders and the raw frame printer. */
#include "tree/internal.h"

static void queue_run(void *self, uint8_t id, uint64_t offset, const uint8_t *bytes, size_t size)
{
    struct decode_tree *tree = self;
    if (!tree->frame_output.take && !tree->custom_decoders[id].take)
        return;
    struct queued_packet *queued = tree_queue_packet(tree, offset, bytes, size);
    if (queued) {
        queued->is_raw = true;
        queued->raw.id = id;
        queued->raw.printed = false;
    }
}

static void start_raw_output(struct decode_tree *tree)
{
    tree->has_raw_output = true;
    pipeline_monitor_runs(tree->pipeline, queue_run, tree);
}

void tree_add_custom_decoder(struct decode_tree *tree, unsigned number, struct byte_output output)
{
    statistics_collect(tree);
    tree->custom_decoders[number] = output;
    start_raw_output(tree);
}

void tree_set_frame_output(struct decode_tree *tree, struct frame_output output)
{
    tree->frame_output = output;
    start_raw_output(tree);
}

void custom_decoder_notify(struct decode_tree *tree, unsigned number, enum operation operation,
                           uint64_t index)
{
    const struct byte_output *output = &tree->custom_decoders[number];
    if (output->take)
        tree_respond(tree, output->take(output->self, operation, index, NULL, 0, NULL));
}

bool tree_give_raw_bytes(struct decode_tree *tree, struct queued_packet *run)
{
    const struct byte_output *output = &tree->custom_decoders[run->raw.id];
    uint32_t size = (uint32_t)run->size, used = size;
    if (tree->frame_output.take && !run->raw.printed)
        tree->frame_output.take(tree->frame_output.self, run->index, run->raw.id, run->bytes, size);
    run->raw.printed = true;
    if (output->take)
        tree_respond(
            tree, output->take(output->self, OPERATION_DATA, run->index, run->bytes, size, &used));

    /* A decoder that leaves bytes without asking to wait does not want them. */
    if (tree->response < RESPONSE_WAIT || used >= size)
        return true;
    run->index += used;
    run->bytes += used;
    run->size -= used;
    return false;
}
