/* corewalk top: a profile and the interrupt load, while the trace arrives. */
#include <errno.h>
#include <signal.h>
#include <time.h>

#include "common/command.h"
#include "top/reading.h"
#include "top/screen.h"

enum {
    FORMAT_TEXT,
    FORMAT_JSON,
    FORMAT_CSV,
};

enum {
    TICKS_PER_SECOND = 10,
    PRINTED_LINES = 24, /* of each reading but the last, where there is no screen */
};

struct top {
    struct input input;
    struct output *output;
    cw_profile *profile;
    struct reading reading;
    struct rows rows;
    bool has_screen;
    double interval, started, read_at; /* in seconds */
    uint64_t bytes;
    double bytes_per_second;
};

static volatile sig_atomic_t has_ticked = true;

static void on_tick(int number)
{
    (void)number;
    has_ticked = true;
}

/* The signal breaks off a wait for trace. It is the one that a terminal sends when it is resized.
 */
static timer_t start_ticks(void)
{
    const struct timespec period = {.tv_nsec = 1000000000 / TICKS_PER_SECOND};
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGWINCH};
    timer_t timer;
    sigaction(SIGWINCH, &(struct sigaction){.sa_handler = on_tick, .sa_flags = SA_RESTART}, NULL);
    if (timer_create(CLOCK_MONOTONIC, &event, &timer) != 0 ||
        timer_settime(timer, 0, &(struct itimerspec){period, period}, NULL) != 0)
        fail(EXIT_FAILURE, "cannot start a timer: %s", strerror(errno));
    return timer;
}

static void add_status(struct top *top, struct text *text)
{
    uint64_t gaps = input_gaps(&top->input);
    text_printf(text, "%.0f s, ", top->read_at - top->started);
    text_amount(text, top->bytes, "byte");
    bool is_fast = top->bytes_per_second >= 1e6;
    text_printf(text, ", %.1f %cB/s, ", top->bytes_per_second / (is_fast ? 1e6 : 1e3),
                is_fast ? 'M' : 'k');
    text_style(text, top->output->colour && gaps, STYLE_RED);
    text_amount(text, gaps, "gap");
    text_style(text, top->output->colour && gaps, STYLE_PLAIN);
}

static struct reading_style style_of(const struct top *top, size_t most_lines)
{
    return (struct reading_style){most_lines, top->output->colour,
                                  option_value(top->input.options, OPTION_FULL_NAMES)};
}

static void draw(struct top *top)
{
    struct text lines = {0};
    add_status(top, &lines);
    text_add(&lines, "; q ends the trace\n");
    const cw_finding *findings;
    bool has_finding = top->bytes && input_findings(&top->input, &findings);
    if (has_finding)
        text_escaped(&lines, findings->message);
    else if (top->bytes && !top->reading.function_count)
        text_add(&lines, "No instruction or PC sample has come yet.");
    size_t used = lines.bytes[lines.size - 1] == '\n' ? 1 : 2, rows = screen_size().rows;
    text_add(&lines, used == 2 ? "\n" : "");
    reading_add_text(&lines, &top->reading, style_of(top, rows > used ? rows - used : 0));
    text_terminated(&lines);
    screen_draw(top->output, &lines);
    text_free(&lines);
}

static void print_reading(struct top *top)
{
    struct text *text = &top->output->text;
    if (top->input.options->format != FORMAT_TEXT) {
        reading_add_rows(&top->rows, &top->reading, top->read_at - top->started);
    } else if (top->reading.is_final) {
        text_add(text, "The whole trace: ");
        text_amount(text, cw_decoder_progress(top->input.decoder), "byte");
        text_add(text, ", ");
        text_amount(text, input_gaps(&top->input), "gap");
        text_char(text, '\n');
        /* The prompt and the line above need room too. */
        size_t rows = top->has_screen ? screen_size().rows : SIZE_MAX;
        reading_add_text(text, &top->reading, style_of(top, rows > 12 ? rows - 2 : 10));
    } else {
        add_status(top, text);
        text_char(text, '\n');
        reading_add_text(text, &top->reading, style_of(top, PRINTED_LINES));
        text_char(text, '\n');
    }
}

static void tick(struct top *top)
{
    has_ticked = false;
    double now = monotonic_seconds();
    /* A tick may come a little early. */
    bool is_due = now - top->read_at > top->interval - 0.5 / TICKS_PER_SECOND;
    if (is_due) {
        uint64_t bytes = cw_decoder_progress(top->input.decoder);
        top->bytes_per_second = (double)(bytes - top->bytes) / (now - top->read_at);
        top->bytes = bytes;
        top->read_at = now;
        reading_update(&top->reading, top->profile, false);
    }
    if (!top->has_screen) {
        if (is_due && top->input.live)
            print_reading(top);
        return;
    }
    if (is_due || screen_is_stale())
        draw(top);
    if (screen_is_dismissed()) {
        top->input.stopped = true;
        cw_decoder_finish(top->input.decoder);
    }
}

static double interval_of(const struct options *options)
{
    const char *value = option_value(options, OPTION_INTERVAL) ?: "1";
    char *end;
    double seconds = strtod(value, &end);
    if ((*end && strcmp(end, "s") != 0) || !(seconds >= 1.0 / TICKS_PER_SECOND && seconds <= 3600))
        usage_error(options, "--interval %s: expected seconds from 0.1 to 3600", value);
    return seconds;
}

static void read_trace(struct top *top)
{
    struct input *input = &top->input;
    timer_t timer = start_ticks();
    top->started = top->read_at = monotonic_seconds();
    cw_status status;
    size_t count;
    do {
        if (has_ticked)
            tick(top);
        if (!input_pace(input, cw_decoder_progress(input->decoder)))
            cw_decoder_finish(input->decoder);
        cw_event events[EVENT_BATCH];
        status = cw_decoder_read(input->decoder, events, EVENT_BATCH, &count);
        input_check(input, status);
        check(cw_profile_add(top->profile, input->capture, events, count));
    } while (count || status == CW_ERROR_INTERRUPTED);
    timer_delete(timer);
    bool needs_capture;
    check(cw_profile_end_capture(top->profile, &needs_capture));
}

static int run(const struct options *options, struct output *output)
{
    struct top top = {.output = output,
                      .rows = {.text = &output->text},
                      .has_screen =
                          options->format == FORMAT_TEXT && is_capable_terminal(output->descriptor),
                      .interval = interval_of(options)};
    check(cw_profile_new(CW_PROFILE_TOTALS, &top.profile));
    check(cw_profile_measure_latency(top.profile, CW_ALL_EXCEPTIONS, 0));
    input_open_and_start(&top.input, options, options->inputs[0], output,
                         cw_profile_mode(top.profile));
    top.input.progress.enabled &= !top.has_screen;
    if (options->format == FORMAT_CSV)
        top.rows = rows_csv(&output->text, READING_COLUMNS);
    if (top.has_screen)
        screen_open(output);
    read_trace(&top);
    if (top.has_screen)
        screen_close();

    reading_update(&top.reading, top.profile, true);
    print_reading(&top);
    int status = input_conclude(&top.input);
    output->is_empty = !top.reading.function_count && !top.reading.exception_count;
    if (!top.reading.function_count && status == EXIT_SUCCESS && find_itm(top.input.capture))
        say("no instruction or PC sample was decoded; for samples, set PCSAMPLENA and CYCCNTENA "
            "in DWT_CTRL");
    reading_free(&top.reading);
    cw_profile_free(top.profile);
    input_close(&top.input);
    return status;
}

const struct command top_command = {
    .name = "top",
    .summary = "a live profile, with the interrupt load",
    .description = "Shows the busiest functions and exceptions while the trace arrives, from PC\n"
                   "samples or instruction trace. q or Ctrl-C ends it and leaves the totals. To a\n"
                   "pipe or a file, it writes a table for each interval.",
    .formats = (const char *const[]){"text", "json", "csv", NULL},
    .options = INPUT_OPTIONS | OPTION_BIT(OPTION_INTERVAL) | OPTION_BIT(OPTION_FULL_NAMES),
    .run = run,
};
