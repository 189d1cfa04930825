/* What is printed before and after the trace. */
#include <inttypes.h>

#include "capture/builder.h"
#include "lister/lister.h"

void lister_show_snapshot(struct lister *lister)
{
    const cw_capture *capture = lister->capture;
    for (size_t i = 0; i < capture->notes.count; i++)
        output_say(&lister->output, "Trace Packet Lister : Warning: %s\n",
                   capture->notes.items[i].message);
    for (size_t i = 0; lister->options.verbose && i < cw_capture_buffer_count(capture); i++) {
        const cw_buffer *buffer = cw_capture_buffer(capture, i);
        output_say(&lister->output, "Buffer %s: %" PRIu64 " bytes, %s\n", buffer->name,
                   buffer->size, cw_framing_name(buffer->framing));
        for (size_t n = 0; n < buffer->source_count; n++) {
            const cw_source *source = cw_capture_source(capture, buffer->first_source + n);
            output_say(&lister->output, "  Source %s: %s, ID 0x%x\n",
                       source->name ? source->name : "", cw_protocol_name(source->protocol),
                       source->id);
        }
    }
}

static bool is_in_earlier_space(const struct image *image, size_t space,
                                const struct mapping *mapping)
{
    while (space--) {
        const struct mapping *found = space_seek(&image->spaces.items[space], mapping->start);
        if (found && found->start == mapping->start && found->module == mapping->module)
            return true;
    }
    return false;
}

void lister_show_memory(struct lister *lister)
{
    const struct image *image = &lister->capture->image;
    output_say(&lister->output, "Gen_Info : Mapped Memory Accessors\n");
    for (size_t space = 0; space < image->spaces.count; space++) {
        for (size_t i = 0; i < image->spaces.items[space].mappings.count; i++) {
            const struct mapping *mapping = &image->spaces.items[space].mappings.items[i];
            if (!is_in_earlier_space(image, space, mapping))
                output_say(&lister->output,
                           "Gen_Info : FileAcc; Range::0x%02" PRIx64 ":%" PRIx64 "\nFilename=%s\n",
                           mapping->start, mapping->start + mapping->size - 1,
                           mapping->module->path);
        }
    }
    output_say(&lister->output, "Gen_Info : ========================\n");
}

void lister_show_statistics(struct lister *lister)
{
    output_say(&lister->output, "\nReading packet decoder statistics....\n\n");
    for (unsigned number = 0; number < CW_TRACE_ID_COUNT; number++) {
        if (!lister->decoders[number].source)
            continue;
        struct decoder_statistics own = tree_decoder_statistics(lister->tree, number);
        output_say(&lister->output,
                   "Decode stats ID 0x%x\n"
                   "Total Bytes: %" PRIu64 "; Unsynced Bytes: %" PRIu64 "\n"
                   "Bad Header Errors: %u; Bad Sequence Errors: %u\n",
                   number, own.bytes, own.unsynchronised, own.bad_headers, own.bad_sequences);
    }

    struct frame_statistics frames = tree_frame_statistics(lister->tree);
    if (frames.framing)
        output_say(&lister->output,
                   "\nFrame Demux Stats\n"
                   "Trace data bytes sent to registered ID decoders: %" PRIu64 "\n"
                   "Trace data bytes without registered ID decoders: %" PRIu64 "\n"
                   "Trace data bytes with unknown ID: 0\n"
                   "Trace data bytes with reserved ID: %" PRIu64 "\n"
                   "Frame demux bytes, ID bytes and sync bytes: %" PRIu64 "\n"
                   "Total bytes processed by frame demux: %" PRIu64 "\n\n",
                   frames.decoded, frames.undecoded, frames.reserved, frames.framing,
                   frames.decoded + frames.undecoded + frames.reserved + frames.framing);
}

void lister_show_element_counts(struct lister *lister)
{
    output_say(&lister->output, "Generic Packets processed:-\n");
    for (enum generic_type type = 0; type < GENERIC_TYPE_COUNT; type++)
        output_say(&lister->output, "OCSD_GEN_TRC_ELEM_%s : %" PRIu64 "\n", generic_type_name(type),
                   lister->element_counts[type]);
    output_say(&lister->output, "\n\n");
}
