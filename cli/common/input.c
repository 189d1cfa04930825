/* Opens an input as the options say, and reads it to its end or to Ctrl-C. */
#include "common/input.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "common/process.h"

static void check_capture(const struct input *input, cw_status status)
{
    if (status == CW_ERROR_ARGUMENT)
        usage_error(input->options, "%s", cw_capture_error(input->capture));
    if (status != CW_OK)
        fail(EXIT_FAILURE, "%s", cw_capture_error(input->capture));
}

/* Splits FILE[@ADDRESS] into a path, which the caller frees, and an address or CW_NO_ADDRESS. */
static char *parse_image(const struct given_option *option, uint64_t *address)
{
    const char *value = option->value;
    const char *at = strrchr(value, '@');
    *address = CW_NO_ADDRESS;
    /* A file's own name may hold an @. */
    if (!at || access(value, F_OK) == 0)
        return must(strdup(value));
    char *path = must(strndup(value, at - value));
    if (parse_integer(at + 1, address))
        return path;
    if (access(path, F_OK) == 0)
        fail(EXIT_USAGE, "--%s %s: '%s' is not an address; hex needs 0x",
             option_table[option->id].name, value, at + 1);
    free(path);
    *address = CW_NO_ADDRESS;
    return must(strdup(value));
}

/* The library takes "yes" for an option that has no argument. */
static const char *library_value(const struct given_option *option)
{
    return option_table[option->id].argument ? option->value : "yes";
}

/* An image's value may end with ",context=ID". */
static cw_status add_file(const struct input *input, struct given_option option)
{
    static const char key[] = ",context=";
    const char *context = option.id == OPTION_IMAGE ? strstr(option.value, key) : NULL;
    uint64_t address, id = 0;
    if (context && (!parse_integer(context + strlen(key), &id) || id > UINT32_MAX))
        fail(EXIT_USAGE, "--image %s: expected a context ID such as 1234 or 0x4d2", option.value);
    char *value =
        must(context ? strndup(option.value, context - option.value) : strdup(option.value));
    option.value = value;
    char *path = parse_image(&option, &address);
    cw_status status =
        context ? cw_capture_add_context_image(input->capture, path, address, (uint32_t)id)
        : option.id == OPTION_IMAGE ? cw_capture_add_image(input->capture, path, address)
                                    : cw_capture_add_symbols(input->capture, path, address);
    free(path);
    free(value);
    return status;
}

static void apply_option(const struct input *input, const struct given_option *option)
{
    if (option->id == OPTION_IMAGE || option->id == OPTION_SYMBOLS) {
        check_capture(input, add_file(input, *option));
    } else if (CAPTURE_OPTIONS & OPTION_BIT(option->id)) {
        check_capture(input, cw_capture_set(input->capture, option_table[option->id].name,
                                            library_value(option)));
    }
}

static void use_environment(const struct input *input)
{
    const char *servers = getenv("DEBUGINFOD_URLS");
    if (servers && *servers)
        check_capture(input, cw_capture_set(input->capture, "debuginfod", "yes"));
    const char *home = getenv("HOME");
    char *cache;
    if (!home || asprintf(&cache, "%s/.debug", home) < 0)
        return;
    check_capture(input, cw_capture_set(input->capture, "buildid-dir", cache));
    free(cache);
}

static void make_selection(struct input *input)
{
    const struct options *options = input->options;
    input->selection = must(cw_selection_new(input->capture));
    for (size_t i = 0; i < options->given_count; i++) {
        const struct given_option *option = &options->given[i];
        if (!(SELECTION_OPTIONS & OPTION_BIT(option->id)))
            continue;
        cw_status status = cw_selection_set(input->selection, option_table[option->id].name,
                                            library_value(option));
        if (status == CW_ERROR_ARGUMENT)
            usage_error(options, "%s", cw_selection_error(input->selection));
        check(status);
    }
}

cw_capture *capture_of_images(const struct options *options)
{
    struct input input = {.capture = must(cw_capture_new()), .options = options};
    use_environment(&input);
    for (size_t i = 0; i < options->given_count; i++)
        apply_option(&input, &options->given[i]);
    return input.capture;
}

static void open_input(struct input *input, const struct options *options, const char *path,
                       struct output *output, const char *part_size)
{
    *input = (struct input){
        .path = path, .capture = capture_of_images(options), .options = options, .output = output};
    if (cw_is_saved_coverage(path))
        fail(EXIT_FAILURE, "%s is saved coverage, not trace; give it to coverage or merge", path);
    if (part_size)
        check_capture(input, cw_capture_set(input->capture, "part-size", part_size));
    check_capture(input, cw_capture_open(input->capture, path));
    watch_images(input->capture);
    output_spare(output, input->capture);
    if (option_count(options, SELECTION_OPTIONS))
        make_selection(input);

    uint64_t total = 0;
    for (size_t i = 0; i < cw_capture_buffer_count(input->capture); i++)
        total += cw_capture_buffer(input->capture, i)->size;
    input->live = cw_capture_is_live(input->capture);
    progress_start(&input->progress, input->live ? 0 : total);
}

void input_open(struct input *input, const struct options *options, const char *path,
                struct output *output)
{
    open_input(input, options, path, output, NULL);
}

void input_open_and_start(struct input *input, const struct options *options, const char *path,
                          struct output *output, cw_decode_mode mode)
{
    /* At 64 MiB, starting to decode each part costs little. */
    const char *part_size = option_value(options, OPTION_PART_SIZE) ?: "0x4000000";
    bool counts = mode == CW_DECODE_COUNTS || mode == CW_DECODE_COUNTS_AND_BRANCHES;
    open_input(input, options, path, output,
               counts && !option_count(options, SELECTION_OPTIONS) ? part_size : NULL);
    input_start(input, mode);
}

void input_check(const struct input *input, cw_status status)
{
    if (status == CW_ERROR_IO || status == CW_ERROR_CHANGED)
        fail(EXIT_FAILURE, "cannot read %s: %s", input->path,
             status == CW_ERROR_IO ? strerror(errno) : cw_status_name(status));
    /* A later part of a recording may be refused. */
    if (status == CW_ERROR_FORMAT)
        check_capture(input, status);
    if (status != CW_ERROR_INTERRUPTED)
        check(status);
}

bool input_pace(struct input *input, uint64_t progress)
{
    input->taken = progress;
    if (input->live)
        output_flush(input->output);
    else
        output_drain(input->output);
    /* A bar would break into the lines of a live console. */
    if (!(input->live && input->output->terminal))
        progress_update(&input->progress, progress);
    if (!interrupted() || input->stopped)
        return true;
    input->stopped = true;
    input->output->cut_short |= !input->live;
    return false;
}

static void before_read(void *self)
{
    struct input *input = self;
    if (!input_pace(input, cw_decoder_progress(input->decoder)))
        cw_decoder_finish(input->decoder);
}

void input_start(struct input *input, cw_decode_mode mode)
{
    cw_decoder_options wanted = {.mode = mode,
                                 .threads = input->options->threads,
                                 .selection = input->selection,
                                 .pulse = before_read,
                                 .pulse_self = input};
    cw_status status = cw_decoder_new(input->capture, &wanted, &input->decoder);
    if (status == CW_ERROR_ARGUMENT && cw_capture_is_branch_list(input->capture))
        fail(EXIT_FAILURE,
             "%s is a branch list, which has counts but no order, threads or times; "
             "use coverage, or profile without --totals",
             input->path);
    input_check(input, status);
    defer_interrupt();
}

/* False if the read is to be made again. */
static bool after_read(const struct input *input, cw_status status, size_t count)
{
    input_check(input, status);
    if (status == CW_ERROR_INTERRUPTED)
        return count != 0;
    if (!count)
        show_status_line("");
    return true;
}

size_t input_read(struct input *input, cw_event *events, size_t capacity)
{
    for (size_t count = 0;;) {
        before_read(input);
        cw_status status = cw_decoder_read(input->decoder, events, capacity, &count);
        if (after_read(input, status, count))
            return count;
    }
}

size_t input_read_packets(struct input *input, cw_packet *packets, size_t capacity)
{
    for (size_t count = 0;;) {
        before_read(input);
        cw_status status = cw_decoder_read_packets(input->decoder, packets, capacity, &count);
        if (after_read(input, status, count))
            return count;
    }
}

size_t input_findings(struct input *input, const cw_finding **findings)
{
    const char *image = cw_capture_changed_image(input->capture);
    if (image)
        fail(EXIT_FAILURE, "cannot read %s: %s", image, cw_status_name(CW_ERROR_CHANGED));
    size_t count;
    check(cw_decoder_findings(input->decoder, findings, &count));
    return count;
}

uint64_t input_gaps(const struct input *input)
{
    uint64_t gaps = 0;
    for (size_t i = 0, count = cw_capture_source_count(input->capture); i <= count; i++) {
        cw_totals totals;
        cw_decoder_totals(input->decoder, i < count ? i : CW_NO_SOURCE, &totals);
        for (size_t reason = 0; reason < CW_GAP_REASON_COUNT; reason++)
            gaps += totals.losses[reason].gaps;
    }
    return gaps;
}

int input_status(const struct input *input)
{
    for (size_t i = 0; i < cw_capture_source_count(input->capture); i++) {
        cw_totals totals;
        cw_decoder_totals(input->decoder, i, &totals);
        if (totals.packets)
            return EXIT_SUCCESS;
    }
    return EXIT_FAILURE;
}

static bool is_irrelevant(const struct input *input, const cw_finding *finding)
{
    for (const char *const *code = input->irrelevant; code && *code; code++)
        if (strcmp(*code, finding->code) == 0)
            return true;
    return false;
}

int input_conclude(struct input *input)
{
    const cw_finding *findings;
    size_t count = input_findings(input, &findings);
    bool named = input->options->input_count > 1;
    output_flush(input->output);
    for (size_t i = 0; i < count; i++) {
        if (is_irrelevant(input, &findings[i]))
            continue;
        say("%s%s%s: %s", named ? input->path : "", named ? ": " : "", findings[i].code,
            findings[i].message);
        /* Findings that share their advice have it once, after the last. */
        if (i + 1 == count || strcmp(findings[i].advice, findings[i + 1].advice) != 0)
            say("  %s", findings[i].advice);
    }
    int status = input_status(input);
    if (status != EXIT_SUCCESS && !count)
        say("no packet could be read from %s", input->path);
    return status;
}

const cw_source *find_itm(const cw_capture *capture)
{
    for (size_t i = 0; i < cw_capture_source_count(capture); i++)
        if (cw_capture_source(capture, i)->protocol == CW_PROTOCOL_ITM)
            return cw_capture_source(capture, i);
    return NULL;
}

void close_capture(cw_capture *capture)
{
    const char *advice = NULL;
    const cw_finding *finding;
    for (size_t cursor = 0; capture && (finding = cw_capture_debug_finding(capture, &cursor));) {
        if (advice && advice != finding->advice)
            say("  %s", advice);
        say("%s: %s", finding->code, finding->message);
        advice = finding->advice;
    }
    if (advice)
        say("  %s", advice);
    cw_capture_free(capture);
}

void input_close(struct input *input)
{
    if (input->stopped && !input->live)
        say("interrupted: the result covers %" PRIu64 " of the %" PRIu64 " bytes of trace in %s",
            input->taken, input->progress.total, input->path);
    watch_images(NULL);
    cw_decoder_free(input->decoder);
    cw_selection_free(input->selection);
    close_capture(input->capture);
}

void json_finding(struct text *text, const cw_finding *finding)
{
    json_string(text, "code", finding->code);
    json_string(text, "message", finding->message);
    json_string(text, "advice", finding->advice);
}

void json_findings(struct text *text, const cw_finding *findings, size_t count)
{
    json_array(text, "findings");
    for (size_t i = 0; i < count; i++) {
        json_object(text, NULL);
        json_finding(text, &findings[i]);
        json_end_object(text);
    }
    json_end_array(text);
}
