/* Counts each decoder's bytes, and logs why a decoder gave no output. */
#include <stdio.h>

#include "tree/internal.h"

static bool has_decoder(const struct decode_tree *tree, unsigned id)
{
    return tree_decoder(tree, id) || tree->custom_decoders[id].take;
}

void statistics_collect(struct decode_tree *tree)
{
    struct statistics *statistics = pipeline_statistics(tree->pipeline);
    for (unsigned id = 0; id < CW_TRACE_ID_COUNT; id++) {
        uint64_t bytes = statistics->bytes_by_id[id];
        tree->bytes_by_id[id] += bytes;
        *(has_decoder(tree, id)     ? &tree->frames.decoded
          : id >= FIRST_RESERVED_ID ? &tree->frames.reserved
                                    : &tree->frames.undecoded) += bytes;

        struct id_decoder *decoder = tree_decoder(tree, id);
        if (decoder) {
            cw_totals totals = statistics_totals(statistics, id);
            decoder->had_bytes |= totals.bytes > 0;
            decoder->had_packets |= totals.packets > 0;
            decoder->statistics.bytes += totals.bytes;
            decoder->statistics.unsynchronised += totals.losses[CW_GAP_NO_SYNC].bytes +
                                                  totals.losses[CW_GAP_BAD_PACKET].bytes +
                                                  totals.losses[CW_GAP_SEAM].bytes;
        }
    }
    statistics_clear(statistics);
}

struct decoder_statistics tree_decoder_statistics(struct decode_tree *tree, unsigned number)
{
    statistics_collect(tree);
    return tree->decoders[number]->statistics;
}

struct frame_statistics tree_frame_statistics(struct decode_tree *tree)
{
    statistics_collect(tree);
    struct frame_statistics frames = tree->frames;
    uint64_t data = frames.decoded + frames.undecoded + frames.reserved;
    if (tree->framing != CW_FRAMING_BARE && tree->bytes_in > data)
        frames.framing = tree->bytes_in - data;
    return frames;
}

void tree_clear_statistics(struct decode_tree *tree, unsigned number)
{
    statistics_collect(tree);
    tree->decoders[number]->statistics = (struct decoder_statistics){0};
    tree->frames = (struct frame_statistics){0};
    tree->bytes_in = 0;
}

struct id_list {
    char text[CW_TRACE_ID_COUNT * sizeof ", 0x00"];
    size_t length;
};

static void list_id(struct id_list *list, unsigned id)
{
    list->length += sprintf(list->text + list->length, "%s0x%02x", list->length ? ", " : "", id);
}

static void report_absent_ids(struct decode_tree *tree)
{
    struct id_list absent = {0}, present = {0};
    bool any_decoded = false, any_ignored = false;
    for (unsigned id = 1; id < FIRST_RESERVED_ID; id++) {
        bool wanted = has_decoder(tree, id), found = tree->bytes_by_id[id];
        if (found || wanted)
            list_id(found ? &present : &absent, id);
        any_decoded |= found && wanted;
        any_ignored |= found && !wanted;
    }
    /* It is usual to have a decoder for every core, whether or not it ran. */
    if (!absent.length || (any_decoded && !any_ignored))
        return;

    char message[2 * sizeof absent.text + 64];
    if (present.length)
        snprintf(message, sizeof message, "No trace had ID %s. The buffer held ID %s.", absent.text,
                 present.text);
    else
        snprintf(message, sizeof message,
                 "No trace had ID %s, or any other: the buffer is empty, or not in frames.",
                 absent.text);
    tree->client.problem(tree->client.self,
                         &(struct decode_problem){PROBLEM_ID_ABSENT, any_decoded || !any_ignored,
                                                  NO_INDEX, NO_ID, message});
}

static void report_lack_of_sync(struct id_decoder *decoder)
{
    const struct tree_client *client = &decoder->tree->client;
    if (decoder->had_bytes && !decoder->had_packets)
        client->problem(client->self,
                        &(struct decode_problem){
                            PROBLEM_NO_SYNC, true, NO_INDEX, decoder->source.id,
                            "This ID's trace has no sync packet, so none of it could be read."});
    decoder->had_bytes = decoder->had_packets = false;
}

void statistics_report(struct decode_tree *tree)
{
    statistics_collect(tree);
    if (tree->had_bytes && tree->framing != CW_FRAMING_BARE)
        report_absent_ids(tree);
    for (unsigned number = 0; number < CW_TRACE_ID_COUNT; number++)
        if (tree_decoder(tree, number))
            report_lack_of_sync(tree->decoders[number]);
    tree->had_bytes = false;
    memset(tree->bytes_by_id, 0, sizeof tree->bytes_by_id);
}
