/* trc_pkt_lister: reads a snapshot's buffers through a decode tree. */
#include <inttypes.h>
#include <stdlib.h>
#include <time.h>

#include "lister/lister.h"

enum {
    EXIT_USAGE = 2
};

/* Maps the tree's decoder number to the capture's source, and selects that source's code. */
static struct code_view select_code(void *self, const struct code_query *query)
{
    const struct lister *lister = self;
    struct code_query own = *query;
    own.buffer = lister->buffer;
    own.source = lister->decoders[query->source].source_index;
    return lister->code.select(lister->code.self, &own);
}

static bool find_code(void *self, const struct code_view *selection, uint64_t address,
                      struct region *region)
{
    const struct lister *lister = self;
    return lister->code.find(lister->code.self, selection, address, region);
}

static bool choose_buffer(struct lister *lister)
{
    const char *name = lister->options.buffer_name;
    size_t count = cw_capture_buffer_count(lister->capture);
    for (lister->buffer_index = 0; lister->buffer_index < count; lister->buffer_index++) {
        lister->buffer = cw_capture_buffer(lister->capture, lister->buffer_index);
        if (!name || strcmp(name, lister->buffer->name) == 0)
            return true;
    }
    if (!name)
        return lister_fail(lister, "No trace source buffer names found");
    lister_fail(lister, "Trace source name %s not found\nValid source names are:-", name);
    for (size_t i = 0; i < count; i++)
        output_say(&lister->output, "%s\n", cw_capture_buffer(lister->capture, i)->name);
    return false;
}

static cw_framing framing_of(const struct lister *lister)
{
    cw_framing framing = lister->buffer->framing;
    return framing == CW_FRAMING_BARE   ? framing
           : lister->options.dstream    ? CW_FRAMING_DSTREAM
           : lister->options.trace_port ? CW_FRAMING_TPIU
                                        : framing;
}

/* False if there is no source to list. */
static bool choose_sources(struct lister *lister)
{
    const struct lister_options *options = &lister->options;
    bool any = false;
    for (unsigned i = 0; i < lister->buffer->source_count; i++) {
        uint16_t index = lister->buffer->first_source + i;
        const cw_source *source = cw_capture_source(lister->capture, index);
        uint8_t number = tree_decoder_number(lister->tree, source->id);
        if (decoder_name_of(source->protocol) && !lister->decoders[number].source &&
            (!options->has_ids || options->ids[source->id])) {
            lister->decoders[number] = (struct listed_decoder){lister, source, index, number, 0};
            any = true;
        }
    }
    return any;
}

static enum response flush(struct decode_tree *tree, enum response response)
{
    while (response == RESPONSE_WAIT)
        response = tree_operate(tree, OPERATION_FLUSH);
    return response;
}

static bool feed(struct lister *lister, struct decode_tree *tree, size_t buffer, uint64_t *position)
{
    static uint8_t bytes[256 * 1024];
    enum response response = RESPONSE_CONTINUE;
    struct piece piece;
    do {
        if (capture_read(lister->capture, buffer, *position, bytes, sizeof bytes, &piece) != CW_OK)
            return lister_fail(lister, "Error : Unable to read trace buffer: %m.");
        for (size_t done = 0, used; done < piece.size && response < RESPONSE_WAIT; done += used) {
            response = flush(
                tree, tree_data(tree, piece.offset + done, bytes + done, piece.size - done, &used));
            *position += used;
        }
    } while (piece.size && response < RESPONSE_WAIT && !lister->output.failed);
    if (response < RESPONSE_WAIT)
        response = flush(tree, tree_operate(tree, OPERATION_END));
    return response < RESPONSE_WAIT || lister_fail(lister, "Data Path fatal error");
}

static void ignore_problem(void *self, const struct decode_problem *problem)
{
    (void)self, (void)problem;
}

/* Most SWO captures have no sync packet. One that has is read from there, as OpenCSD reads it. */
static bool lacks_sync(struct lister *lister, const struct listed_decoder *decoder)
{
    struct decode_tree *tree =
        tree_new(framing_of(lister), (struct tree_client){.problem = ignore_problem}, lister->code);
    uint64_t size = 0;
    bool lacks = tree && tree_add_decoder(tree, decoder->source, 0) &&
                 feed(lister, tree, lister->buffer_index, &size);
    if (lacks) {
        struct decoder_statistics found = tree_decoder_statistics(tree, decoder->number);
        lacks = found.unsynchronised == found.bytes;
    }
    tree_free(tree);
    return lacks;
}

static bool add_decoder(struct lister *lister, struct listed_decoder *decoder)
{
    const struct lister_options *options = &lister->options;
    unsigned flags = options->decoder_flags;
    bool can_be_read_twice = lister->buffer->size != UINT64_MAX;
    if (decoder->source->protocol == CW_PROTOCOL_ITM && can_be_read_twice &&
        lacks_sync(lister, decoder))
        flags |= DECODER_NEEDS_NO_SYNC;
    if (!tree_add_decoder(lister->tree, decoder->source, flags))
        return false;
    decoder->view = select_code(lister, &(struct code_query){.source = decoder->number}).view;
    if (options->decode_only)
        return true;
    if (options->decode || options->monitor)
        tree_set_monitor(lister->tree, decoder->number, lister_packet_output(decoder));
    else
        tree_set_sink(lister->tree, decoder->number, lister_packet_output(decoder));
    output_say(&lister->output, "Trace Packet Lister : Protocol printer %s on Trace ID 0x%x\n",
               decoder_name_of(decoder->source->protocol), decoder->number);
    return true;
}

static bool make_tree(struct lister *lister)
{
    const struct lister_options *options = &lister->options;
    cw_framing framing = framing_of(lister);
    lister->code = capture_code_provider(lister->capture);
    lister->tree = tree_new(framing, lister_client(lister),
                            (struct code_provider){lister, select_code, .find = find_code});
    if (lister->tree && !choose_sources(lister))
        return lister_fail(lister, options->has_ids ? "No source has an ID that -id gives; "
                                                      "-ss_verbose lists them."
                                                    : "No supported protocols found.");
    bool made = lister->tree;
    for (unsigned number = 0; made && number < CW_TRACE_ID_COUNT; number++)
        made = !lister->decoders[number].source || add_decoder(lister, &lister->decoders[number]);
    if (made && (options->raw_packed || options->raw_unpacked) && framing != CW_FRAMING_BARE)
        tree_set_frame_output(lister->tree, lister_frame_output(lister));
    return made || lister_fail(lister, "Error : out of memory.");
}

static double seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static bool list_buffer(struct lister *lister, size_t buffer)
{
    double start = seconds();
    uint64_t size = 0;
    bool listed = feed(lister, lister->tree, buffer, &size);
    output_say(&lister->output,
               "Trace Packet Lister : Trace buffer done, processed %" PRIu64 " bytes", size);
    if (!lister->options.no_time)
        output_say(&lister->output, " in %.8g seconds", seconds() - start);
    output_say(&lister->output, ".\n");
    if (lister->options.statistics)
        lister_show_statistics(lister);
    if (lister->options.profile)
        lister_show_element_counts(lister);
    return listed;
}

static void list_all_buffers(struct lister *lister)
{
    size_t count = cw_capture_buffer_count(lister->capture);
    for (size_t i = 0; i < count; i++) {
        const char *name = cw_capture_buffer(lister->capture, i)->name;
        output_say(&lister->output,
                   "####### Multi Session decode: Buffer %zu of %zu; Source name = %s.\n\n", i + 1,
                   count, name);
        if (!list_buffer(lister, i))
            return;
        tree_operate(lister->tree, OPERATION_RESET);
        output_say(&lister->output, "####### Buffer %zu : %s Complete\n\n", i + 1, name);
    }
}

static void list_snapshot(struct lister *lister)
{
    const struct lister_options *options = &lister->options;
    output_say(&lister->output, "Trace Packet Lister : reading snapshot from path %s\n",
               options->directory);
    lister->capture = cw_capture_new();
    if (!lister->capture || cw_capture_open(lister->capture, options->directory) != CW_OK) {
        lister_fail(lister, "Failed to read snapshot: %s",
                    lister->capture ? cw_capture_error(lister->capture) : "out of memory");
        return;
    }
    lister_show_snapshot(lister);
    if (!choose_buffer(lister))
        return;
    output_say(&lister->output, "Using %s as trace source\n", lister->buffer->name);
    if (!make_tree(lister))
        return;
    if (options->decode) {
        output_say(&lister->output, "Trace Packet Lister : Set trace element decode printer\n");
        lister_show_memory(lister);
    }
    if (options->all_buffers)
        list_all_buffers(lister);
    else
        list_buffer(lister, lister->buffer_index);
}

static void print_banner(struct lister_output *output, int count, char **words)
{
    output_say(output,
               "Trace Packet Lister: CS Decode library testing\n"
               "-----------------------------------------------\n\n"
               "** Library Version : 1.8.0 (corewalk %s)\n\nTest Command Line:-\n%s   ",
               cw_version(), words[0]);
    for (int i = 1; i < count; i++)
        output_say(output, "%s  ", words[i]);
    output_say(output, "\n\n");
}

int main(int count, char **words)
{
    static struct lister lister;
    if (!lister_options_parse(&lister.options, count, words))
        return EXIT_USAGE;
    if (lister.options.help) {
        lister_options_describe(stdout);
        return EXIT_SUCCESS;
    }
    if (!output_open(&lister.output, &lister.options))
        return EXIT_FAILURE;
    print_banner(&lister.output, count, words);
    list_snapshot(&lister);
    tree_free(lister.tree);
    cw_capture_free(lister.capture);
    return output_close(&lister.output) && !lister.failed ? EXIT_SUCCESS : EXIT_FAILURE;
}
