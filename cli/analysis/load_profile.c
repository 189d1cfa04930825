/* Runs each input through the profile, and keeps only the captures that it still needs. */
#include "analysis/load_profile.h"

#include <inttypes.h>
#include <stdarg.h>

static void keep_findings(struct loaded_profile *loaded, struct input *input)
{
    const cw_finding *findings;
    size_t count = input_findings(input, &findings);
    struct text *text = &loaded->findings;
    for (size_t i = 0; i < count; i++) {
        json_object(json_gather(text), NULL);
        json_finding(text, &findings[i]);
        if (loaded->options->input_count > 1)
            json_string(text, "input", input->path);
        json_end_object(text);
    }
}

__attribute__((format(printf, 2, 3))) static void tell_limit(struct loaded_profile *loaded,
                                                             const char *format, ...)
{
    struct text sentence = {0};
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(&sentence, format, arguments);
    va_end(arguments);
    say("%s", text_terminated(&sentence));
    json_string(json_gather(&loaded->limits), NULL, sentence.bytes);
    text_free(&sentence);
}

static void add_events(struct loaded_profile *loaded, struct input *input)
{
    cw_event events[EVENT_BATCH];
    for (size_t count; (count = input_read(input, events, EVENT_BATCH));) {
        check(cw_profile_add(loaded->profile, input->capture, events, count));
        for (size_t i = 0; i < MOST_OTHER_PROFILES && loaded->others[i]; i++)
            check(cw_profile_add(loaded->others[i], input->capture, events, count));
        if (loaded->take_steps)
            loaded->take_steps(loaded->self);
    }
}

static bool has_cycles(const struct input *input)
{
    cw_totals totals = {.cycles = 0};
    for (size_t i = 0; !totals.cycles && i < cw_capture_source_count(input->capture); i++)
        cw_decoder_totals(input->decoder, i, &totals);
    return totals.cycles;
}

/* A dump does not say whether it has cycle counts, so it is first counted, which is several times
 * faster. False if it is to be decoded again. */
static bool try_flat(struct loaded_profile *loaded, struct input *input)
{
    cw_profile *detailed = loaded->profile;
    check(cw_profile_new(CW_PROFILE_FLAT, &loaded->profile));
    input_start(input, cw_profile_mode(loaded->profile));
    add_events(loaded, input);
    if (input->stopped || !has_cycles(input)) {
        cw_profile_free(detailed);
        return true;
    }
    cw_profile_free(loaded->profile);
    cw_decoder_free(input->decoder);
    loaded->profile = detailed;
    return false;
}

static void add_input(struct loaded_profile *loaded, const char *path, struct output *output,
                      bool is_last)
{
    const struct options *options = loaded->options;
    struct input input;
    if (loaded->follows_for_cycles && options->input_count == 1) {
        input_open(&input, options, path, output);
        if (input.live || !try_flat(loaded, &input)) {
            input_start(&input, cw_profile_mode(loaded->profile));
            add_events(loaded, &input);
        }
    } else {
        input_open_and_start(&input, options, path, output, cw_profile_mode(loaded->profile));
        add_events(loaded, &input);
    }
    bool needs_capture, needs;
    check(cw_profile_end_capture(loaded->profile, &needs_capture));
    for (size_t i = 0; i < MOST_OTHER_PROFILES && loaded->others[i]; i++) {
        check(cw_profile_end_capture(loaded->others[i], &needs));
        needs_capture |= needs;
    }
    if (loaded->take_steps)
        loaded->take_steps(loaded->self);
    keep_findings(loaded, &input);
    loaded->gaps += input_gaps(&input);
    if (input_conclude(&input) == EXIT_SUCCESS)
        loaded->status = EXIT_SUCCESS;
    if (needs_capture || is_last) {
        loaded->last_capture = loaded->captures[loaded->capture_count++] = input.capture;
        input.capture = NULL;
    }
    input_close(&input);
}

static void tell_limits(struct loaded_profile *loaded)
{
    cw_limits_met met = cw_profile_limits_met(loaded->profile);
    if (met.tree)
        tell_limit(loaded,
                   "the call tree has over %d nodes or %d levels: the rest is under [beyond limit]",
                   CW_TREE_NODE_LIMIT, CW_TREE_DEPTH_LIMIT);
    if (met.stack)
        tell_limit(
            loaded,
            "a stack grew past %d frames and was begun again: its callers' totals are too low",
            CW_STACK_LIMIT);
    if (met.threads)
        tell_limit(loaded, "there are over %d threads: the rest count as one, named [beyond limit]",
                   CW_THREAD_LIMIT);
    if (met.shortest_slice > 1)
        tell_limit(loaded,
                   "there are over %d calls: the timeline keeps those of %" PRIu64
                   " instructions or more; the format perfetto has them all",
                   CW_TIMELINE_LIMIT, met.shortest_slice);
}

void loaded_profile_new(struct loaded_profile *loaded, const struct options *options,
                        cw_profile_detail detail)
{
    *loaded = (struct loaded_profile){.status = EXIT_FAILURE, .options = options};
    loaded->captures = must(calloc(options->input_count, sizeof(cw_capture *)));
    check(cw_profile_new(detail, &loaded->profile));
}

void loaded_profile_read(struct loaded_profile *loaded, struct output *output)
{
    const struct options *options = loaded->options;
    for (size_t i = 0; i < options->input_count; i++) {
        if (i && interrupted()) {
            say("interrupted: the result covers %zu of the %zu inputs", i, options->input_count);
            output->cut_short = true;
            break;
        }
        add_input(loaded, options->inputs[i], output, i + 1 == options->input_count);
    }
    tell_limits(loaded);
    output->is_empty =
        !cw_profile_total(loaded->profile).instructions && !cw_profile_samples(loaded->profile);
}

void load_profile(struct loaded_profile *loaded, const struct options *options,
                  struct output *output, cw_profile_detail detail)
{
    loaded_profile_new(loaded, options, detail);
    loaded_profile_read(loaded, output);
}

void loaded_profile_check_symbols(struct loaded_profile *loaded)
{
    const cw_finding *findings;
    size_t count;
    check(cw_profile_findings(loaded->profile, &findings, &count));
    for (size_t i = 0; i < count; i++) {
        json_object(json_gather(&loaded->findings), NULL);
        json_finding(&loaded->findings, &findings[i]);
        json_end_object(&loaded->findings);
        say("%s: %s", findings[i].code, findings[i].message);
    }
    if (count)
        say("  %s", findings[0].advice);
}

int loaded_profile_free(struct loaded_profile *loaded)
{
    for (size_t i = 0; i < MOST_OTHER_PROFILES; i++)
        cw_profile_free(loaded->others[i]);
    cw_profile_free(loaded->profile);
    for (size_t i = 0; i < loaded->capture_count; i++)
        close_capture(loaded->captures[i]);
    free(loaded->captures);
    text_free(&loaded->findings);
    text_free(&loaded->limits);
    return loaded->status;
}

void loaded_profile_begin_json(const struct loaded_profile *loaded, struct text *text)
{
    cw_cost total = cw_profile_total(loaded->profile);
    json_begin(text);
    json_number(text, "instructions", total.instructions);
    if (total.cycles)
        json_number(text, "cycles", total.cycles);
    if (cw_profile_samples(loaded->profile))
        json_number(text, "samples", cw_profile_samples(loaded->profile));
    struct text findings = {0};
    if (loaded->findings.size)
        text_bytes(&findings, loaded->findings.bytes, loaded->findings.size);
    const cw_finding *finding;
    for (size_t i = 0; i < loaded->capture_count; i++) {
        for (size_t cursor = 0;
             (finding = cw_capture_debug_finding(loaded->captures[i], &cursor));) {
            json_object(json_gather(&findings), NULL);
            json_finding(&findings, finding);
            json_end_object(&findings);
        }
    }
    findings.failed |= loaded->findings.failed;
    json_gathered(text, "findings", &findings);
    text_free(&findings);
}

struct rows loaded_profile_begin_rows(const struct loaded_profile *loaded, struct text *text,
                                      const char *key, const char *columns)
{
    if (columns)
        return rows_csv(text, columns);
    loaded_profile_begin_json(loaded, text);
    return rows_json(text, key);
}

void loaded_profile_end_rows(struct rows *rows)
{
    rows_end(rows);
    if (!rows->columns)
        json_end(rows->text);
}
