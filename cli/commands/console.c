/* corewalk console: what software wrote to ITM ports and STM channels, as text. */
#include "common/command.h"
#include "console/transcript.h"

enum {
    FORMAT_TEXT,
    FORMAT_JSON,
    FORMAT_RAW
};

#define ANY UINT64_MAX

/* An ETM may share the buffer, but text needs no code. */
static const char *const findings_of_instructions[] = {
    "no-image", "image-mismatch", "load-address", "no-address", "no-instructions",
    "discard",  "data-stream",    "tasks-alike",  NULL};

struct console {
    uint64_t master, channel; /* those wanted, or ANY */
    bool shown, has_time;
    cw_event first; /* the first write of all */
    struct transcript *transcript;
};

static void take_write(struct console *console, const cw_event *event, struct output *output)
{
    const cw_stimulus *stimulus = &event->stimulus;
    if (console->first.type != CW_EVENT_STIMULUS)
        console->first = *event;
    if ((console->master != ANY && console->master != stimulus->master) ||
        (console->channel != ANY && console->channel != stimulus->channel))
        return;
    console->shown = true;
    console->has_time |= stimulus->time != CW_NO_TIME;
    if (console->transcript)
        transcript_add(console->transcript, event);
    else
        text_bytes(&output->text, &stimulus->value, (stimulus->bits + 7) / 8);
}

static void explain_silence(const struct console *console)
{
    if (console->first.type == CW_EVENT_STIMULUS)
        say("nothing was written there; the first write is to channel %u of master %u",
            console->first.stimulus.channel, console->first.stimulus.master);
    else
        say("the trace holds no write to an ITM port or STM channel; 'corewalk decode' shows "
            "what it does hold");
}

static int run(const struct options *options, struct output *output)
{
    struct console console = {
        .master = option_number(options, OPTION_MASTER, 0, UINT8_MAX, ANY),
        .channel = option_number(options, OPTION_CHANNEL, 0, UINT16_MAX, ANY),
    };
    if (options->format == FORMAT_RAW && console.channel == ANY)
        usage_error(options, "--format raw needs --channel");
    if (options->format == FORMAT_RAW && output->terminal)
        usage_error(options, "--format raw is not for a terminal; give -o FILE or a pipe");

    struct input input;
    input_open(&input, options, options->inputs[0], output);
    input.irrelevant = findings_of_instructions;
    struct transcript_style style = {options->format == FORMAT_JSON, console.channel != ANY,
                                     output->colour, option_value(options, OPTION_TIMES)};
    if (options->format != FORMAT_RAW)
        console.transcript = transcript_new(input.capture, &output->text, style);
    input_start(&input, CW_DECODE_EVENTS);

    cw_event events[EVENT_BATCH];
    for (size_t count; (count = input_read(&input, events, EVENT_BATCH));)
        for (size_t i = 0; i < count; i++)
            if (events[i].type == CW_EVENT_STIMULUS)
                take_write(&console, &events[i], output);

    if (console.transcript)
        transcript_close(console.transcript);
    int status = input_conclude(&input);
    if (!console.shown && status == EXIT_SUCCESS)
        explain_silence(&console);
    if (style.times && console.shown && !console.has_time)
        say("the writes have no times; turn on the trace unit's timestamps, which in an ITM are "
            "bit 1 of ITMTCR");
    input_close(&input);
    return status;
}

const struct command console_command = {
    .name = "console",
    .summary = "text written to ITM ports and STM channels",
    .description = "Prints what software wrote to ITM ports and STM channels. Port 0, or the one\n"
                   "chosen, appears as it arrives; the others as whole lines, each after its\n"
                   "[PORT] or [MASTER:CHANNEL]. A terminal shows the text's colours; other\n"
                   "control characters are shown as \\xNN.",
    .formats = (const char *const[]){"text", "json", "raw", NULL},
    .options = INPUT_OPTIONS | OPTION_BIT(OPTION_MASTER) | OPTION_BIT(OPTION_CHANNEL) |
               OPTION_BIT(OPTION_TIMES),
    .run = run,
};
