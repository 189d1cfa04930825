/* Fills an AFL edge map from many short traces, of a program that ASLR moves for each run. One
 * decoder serves them all, so each piece of code is decoded only once.
 *
 *     echo thermostat/trace.bin 0x400000 | afl thermostat/thermostat.elf
 *
 * Each line of input is a run: its trace, and the load base of each ELF file. */
#include <corewalk/corewalk.h>

#include "edge_map.h"

/* The trace unit. A program that drives one reads these values from its registers. */
static const cw_source source = {
    .id = 0x10,
    .cpu = -1,
    .protocol = CW_PROTOCOL_ETM4,
    .core = CW_CORE_A,
    .registers = {[CW_TRCIDR0] = 0x28000ea1, [CW_TRCIDR1] = 0x4100f403, [CW_TRCIDR2] = 0x488},
};

static void add_count(struct fuzzer *fuzzer, const cw_event *event)
{
    const cw_range *range = &event->range;
    if (event->type == CW_EVENT_BRANCH_COUNT)
        add_indirect(fuzzer, event->branch.from, event->branch.to, event->count);
    else if (event->type == CW_EVENT_RANGE_COUNT && range->flags & CW_RANGE_CONDITIONAL)
        add_conditional(fuzzer, range->end - range->last_size, range->flags & CW_RANGE_TAKEN,
                        event->count);
}

static cw_status drain(cw_decoder *decoder, struct fuzzer *fuzzer)
{
    cw_event events[256];
    size_t count;
    cw_status status;
    while ((status = cw_decoder_read(decoder, events, 256, &count)) == CW_OK && count)
        for (size_t i = 0; i < count; i++)
            add_count(fuzzer, &events[i]);
    return status;
}

static cw_status fill_map(cw_capture *capture, cw_decoder *decoder, struct fuzzer *fuzzer)
{
    cw_status status = CW_OK;
    for (size_t i = 0; i < fuzzer->image_count && status == CW_OK; i++)
        status = cw_capture_move_image(capture, i, fuzzer->bases[i]);
    if (status != CW_OK ||
        (status = cw_decoder_feed(decoder, fuzzer->trace, fuzzer->trace_size)) != CW_OK ||
        (status = drain(decoder, fuzzer)) != CW_OK)
        return status;
    cw_decoder_finish(decoder);
    return drain(decoder, fuzzer);
}

static cw_status fuzz(cw_capture *capture, struct fuzzer *fuzzer)
{
    /* An edge map needs no order, and counts are several times faster than events. */
    cw_decoder_options options = {.mode = CW_DECODE_COUNTS_AND_BRANCHES};
    cw_decoder *decoder;
    cw_status status = cw_decoder_new(capture, &options, &decoder);
    while (status == CW_OK && next_run(fuzzer)) {
        status = fill_map(capture, decoder, fuzzer);
        end_run(fuzzer);
    }
    cw_decoder_free(decoder);
    return status;
}

int main(int argc, char **argv)
{
    static struct fuzzer fuzzer;
    if (argc < 2 || argc > MOST_IMAGES + 1) {
        fputs("usage: afl ELF... < RUNS\n", stderr);
        return 2;
    }
    cw_capture *capture = cw_capture_new();
    if (!capture)
        return 1;

    cw_status status = CW_OK;
    fuzzer.image_count = argc - 1;
    for (int i = 1; i < argc && status == CW_OK; i++)
        status = cw_capture_add_image(capture, argv[i], CW_NO_ADDRESS);
    if (status != CW_OK ||
        (status = cw_capture_describe(capture, CW_FRAMING_FRAMES, &source, 1)) != CW_OK)
        fprintf(stderr, "%s\n", cw_capture_error(capture));
    else if ((status = fuzz(capture, &fuzzer)) != CW_OK)
        fprintf(stderr, "%s\n", cw_status_name(status));
    else
        print_summary(&fuzzer);
    cw_capture_free(capture);
    return status != CW_OK;
}
