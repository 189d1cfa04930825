/* corewalk decode: what ran, in order. */
#include "common/command.h"
#include "listing/listing.h"
#include "listing/parallel_writer.h"

enum {
    FORMAT_TEXT,
    FORMAT_JSON
};

static bool has_shown_source; /* in any thread's listing */
static _Atomic(cw_time_unit) time_unit;

static size_t read_events(struct input *input, void *events, size_t capacity)
{
    size_t count = input_read(input, events, capacity);
    time_unit = cw_decoder_time_unit(input->decoder);
    return count;
}

static void *new_listing(const struct input *input)
{
    struct listing_style style = {
        .unit = option_value(input->options, OPTION_TIMES) ? &time_unit : NULL,
        .json = input->options->format == FORMAT_JSON,
        .instructions = option_value(input->options, OPTION_ASM),
        .source = option_value(input->options, OPTION_SOURCE),
    };
    return listing_new(input->capture, input->output, style);
}

static void add_events(void *listing, const void *events, size_t count, struct text *text)
{
    listing_add_events(listing, events, count, text);
}

static void free_listing(void *listing)
{
    has_shown_source |= listing_has_shown_source(listing);
    listing_free(listing);
}

static int run(const struct options *options, struct output *output)
{
    static const struct listing_format work = {sizeof(cw_event), read_events, new_listing,
                                               add_events, free_listing};
    struct input input;
    input_open(&input, options, options->inputs[0], output);
    input_start(&input,
                option_value(options, OPTION_TIMES) ? CW_DECODE_TIMED_EVENTS : CW_DECODE_EVENTS);
    write_in_parallel(&work, &input);
    int status = input_conclude(&input);
    if (option_value(options, OPTION_SOURCE) && !has_shown_source && status == EXIT_SUCCESS)
        say("no code with a line table ran; build it with -g, or install its debug file");
    if (time_unit == CW_TIME_CYCLES || time_unit == CW_TIME_INSTRUCTIONS)
        say("the trace has no timestamps, so these times count %s", cw_time_unit_name(time_unit));
    input_close(&input);
    return status;
}

const struct command decode_command = {
    .name = "decode",
    .summary = "what ran, in order",
    .description =
        "Lists what ran, in order. A line for each range of instructions gives its start\n"
        "and end, how many ran, how it ended, and where it is. Exceptions, contexts,\n"
        "timestamps and gaps have lines of their own.",
    .formats = (const char *const[]){"text", "json", NULL},
    .options = INPUT_OPTIONS | OPTION_BIT(OPTION_ASM) | OPTION_BIT(OPTION_SOURCE) |
               OPTION_BIT(OPTION_TIMES),
    .run = run,
};
