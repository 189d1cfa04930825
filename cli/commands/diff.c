/* corewalk diff: where two runs part, and what ran more. */
#include <corewalk/diff.h>
#include <inttypes.h>

#include "analysis/columns.h"
#include "analysis/frames.h"
#include "common/command.h"
#include "format/short_name.h"

enum {
    FORMAT_TEXT,
    FORMAT_JSON,
    FORMAT_CSV,
};

enum {
    SHOWN_FUNCTIONS = 20 /* in text */
};

struct diff_result {
    cw_diff *diff;
    struct input *inputs;
    const cw_capture *capture; /* the one that the difference's addresses are of */
    cw_difference difference;
    const cw_frame *frames;
    const cw_function_change *changes;
    size_t frame_count, change_count;
};

static void add_next(const struct diff_result *result, struct output *output, int run)
{
    struct text *text = &output->text;
    const cw_frame *next = cw_diff_next(result->diff, run);
    bool is_start = result->difference.kind == CW_DIFFERENCE_START;
    text_printf(text, "  %c ", 'A' + run);
    if (next) {
        text_printf(text, "%s 0x%" PRIx64 ", in ", is_start ? "begins at" : "goes on at",
                    next->module_address);
        add_frame_place(output, next);
    } else {
        text_add(text, is_start ? "has no such thread" : "ends here");
    }
    text_char(text, '\n');
}

static void add_difference(const struct diff_result *result, struct output *output)
{
    struct text *text = &output->text;
    const cw_difference *difference = &result->difference;
    struct source_files files = {.output = output};
    text_add(text, "The runs part ");
    if (result->frame_count) {
        text_add(text, "in ");
        add_frame_place(output, result->frames);
        text_add(text, ", after ");
        text_grouped(text, difference->branches);
        text_add(text, difference->branches == 1 ? " taken branch (" : " taken branches (");
    } else {
        text_add(text, "where a thread begins (");
    }
    add_processor(text, result->capture, difference->source, difference->view);
    text_add(text, ")\n");
    if (result->frame_count) {
        add_frame_source(output, &files, result->frames);
        add_instruction_at(output, result->capture, difference->source, difference->view,
                           difference->address, difference->isa);
    }
    text_char(text, '\n');
    add_next(result, output, 0);
    add_next(result, output, 1);
    if (result->frame_count) {
        text_add(text, "\nCall stack:\n");
        add_stack(output, result->frames, result->frame_count, difference->base);
    } else if (difference->has_other_code) {
        text_add(text,
                 "\nThey begin in different files or builds, so only counts can be compared.\n");
    } else if (cw_diff_next(result->diff, 0) && cw_diff_next(result->diff, 1)) {
        text_add(text, "\nTo compare from a common point, give --filter 'start FUNCTION'.\n");
    }
    source_files_tell_missing(&files);
    source_files_free(&files);
}

static void add_change(struct text *text, const uint64_t counts[2], size_t width)
{
    size_t start = text->size;
    bool is_more = counts[1] >= counts[0];
    text_add(text, counts[0] == counts[1] ? "" : is_more ? "+" : "-");
    text_grouped(text, is_more ? counts[1] - counts[0] : counts[0] - counts[1]);
    text_align_right(text, start, width + 1);
    text_add(text, "  ");
    column_number(text, counts[0], width);
    column_number(text, counts[1], width);
}

static void add_changes(const struct diff_result *result, struct text *text)
{
    uint64_t all[] = {cw_diff_instructions(result->diff, 0), cw_diff_instructions(result->diff, 1)};
    size_t width = column_width("calls A", all[all[1] > all[0]]);
    text_add(text, "\nInstructions outside interrupts:\n");
    column_heading(text, "change", width + 1);
    static const char *const headings[] = {"A", "B", "calls A", "calls B"};
    for (size_t i = 0; i < 4; i++)
        column_heading(text, headings[i], width);
    text_add(text, "function\n");
    for (size_t i = 0; i < result->change_count && i < SHOWN_FUNCTIONS; i++) {
        const cw_function_change *change = &result->changes[i];
        add_change(text, change->instructions, width);
        column_number(text, change->calls[0], width);
        column_number(text, change->calls[1], width);
        add_function_name(text, change->name,
                          option_value(result->inputs->options, OPTION_FULL_NAMES));
        text_char(text, '\n');
    }
    add_change(text, all, width);
    text_add(text, "in all");
    if (result->change_count > SHOWN_FUNCTIONS)
        text_printf(text, "; --format csv has all %zu functions that differ", result->change_count);
    text_char(text, '\n');
}

static bool is_partial(const cw_difference *difference)
{
    return difference->met_gap || difference->met_limit;
}

static void write_text(const struct diff_result *result, struct output *output)
{
    struct text *text = &output->text;
    if (result->difference.kind) {
        add_difference(result, output);
    } else {
        text_add(text, is_partial(&result->difference)
                           ? "The runs are the same as far as they could be compared: "
                           : "The runs are the same: ");
        text_grouped(text, result->difference.branches);
        text_add(text, " taken branches, apart from load addresses and interrupts.\n");
    }
    if (result->change_count)
        add_changes(result, text);
}

static void json_difference(const struct diff_result *result, struct text *text)
{
    const cw_difference *difference = &result->difference;
    const cw_frame *place = result->frame_count
                                ? result->frames
                                : cw_diff_next(result->diff, 0) ?: cw_diff_next(result->diff, 1);
    json_object(text, "first_difference");
    json_string(text, "kind", cw_difference_kind_name(difference->kind));
    /* The address as linked is the one that both runs share. */
    cw_frame linked = *place;
    linked.address = linked.module_address;
    json_frame(text, &linked);
    json_processor(text, result->capture, difference->source, difference->view);
    json_bool(text, "precedes_gap", difference->precedes_gap);
    json_array(text, "next");
    for (int run = 0; run < 2; run++) {
        if (!cw_diff_next(result->diff, run)) {
            json_null(text, NULL);
            continue;
        }
        json_object(text, NULL);
        json_frame(text, cw_diff_next(result->diff, run));
        json_end_object(text);
    }
    json_end_array(text);
    json_string(text, "run", difference->run ? "b" : "a");
    json_string(text, "base", cw_stack_base_name(difference->base));
    json_frames(text, "frames", result->frames, result->frame_count);
    json_end_object(text);
}

static void write_rows(const struct diff_result *result, struct output *output, bool is_json)
{
    struct text *text = &output->text;
    if (is_json) {
        json_begin(text);
        if (result->difference.kind)
            json_difference(result, text);
        else
            json_null(text, "first_difference");
        json_bool(text, "complete", !is_partial(&result->difference));
        json_number(text, "equal_branches", result->difference.branches);
        for (int run = 0; run < 2; run++) {
            const cw_finding *findings;
            size_t count = input_findings(&result->inputs[run], &findings);
            json_object(text, run ? "b" : "a");
            json_number(text, "instructions", cw_diff_instructions(result->diff, run));
            json_findings(text, findings, count);
            json_end_object(text);
        }
    }
    struct rows rows =
        is_json ? rows_json(text, "functions")
                : rows_csv(text, "function,module,instructions_a,instructions_b,calls_a,calls_b");
    for (size_t i = 0; i < result->change_count; i++) {
        const cw_function_change *change = &result->changes[i];
        row_begin(&rows);
        cell_string(&rows, "function", change->name);
        cell_string(&rows, "module", cw_module_path(change->module));
        cell_number(&rows, "instructions_a", change->instructions[0]);
        cell_number(&rows, "instructions_b", change->instructions[1]);
        cell_number(&rows, "calls_a", change->calls[0]);
        cell_number(&rows, "calls_b", change->calls[1]);
        row_end(&rows);
        output_drain(output);
    }
    rows_end(&rows);
    if (is_json)
        json_end(text);
}

/* False if a run has nothing to compare. */
static bool write_result(cw_diff *diff, struct input inputs[2], struct output *output)
{
    for (int run = 0; run < 2; run++) {
        if (!cw_diff_instructions(diff, run)) {
            say("no instruction of %s was decoded, so there is nothing to compare",
                inputs[run].path);
            return false;
        }
    }
    struct diff_result result = {.diff = diff, .inputs = inputs};
    check(cw_diff_first(diff, &result.difference));
    check(cw_diff_frames(diff, &result.frames, &result.frame_count));
    check(cw_diff_functions(diff, &result.changes, &result.change_count));
    result.capture = inputs[result.difference.run].capture;
    if (inputs->options->format == FORMAT_TEXT)
        write_text(&result, output);
    else
        write_rows(&result, output, inputs->options->format == FORMAT_JSON);
    if (result.difference.met_gap)
        say("a thread was compared only up to a loss of trace, and may differ after that");
    if (result.difference.precedes_gap)
        say("trace is lost just after this difference, which may only be the start of that damage");
    if (result.difference.met_limit)
        say("a thread was over %d branches ahead in one run, and was compared no further; choose "
            "threads with --tid or --pid",
            CW_DIFF_LEAD_LIMIT);
    return true;
}

/* The second run's options. The caller frees their `given`. */
static struct options options_of_second(const struct options *options)
{
    struct options second = *options;
    second.given = must(calloc(options->given_count + 1, sizeof *second.given));
    second.given_count = 0;
    for (size_t i = 0; i < options->given_count; i++) {
        struct given_option option = options->given[i];
        if (option.id == OPTION_IMAGE && option_value(options, OPTION_SECOND_IMAGE))
            continue;
        option.id = option.id == OPTION_SECOND_IMAGE ? OPTION_IMAGE : option.id;
        second.given[second.given_count++] = option;
    }
    return second;
}

static int run(const struct options *options, struct output *output)
{
    if (options->input_count != 2)
        usage_error(options, "diff takes two inputs, one for each run");
    if (!strcmp(options->inputs[0], "-") && !strcmp(options->inputs[1], "-"))
        usage_error(options, "only one of the runs can come from standard input");
    struct options second = options_of_second(options);
    struct input inputs[2];
    for (int i = 0; i < 2; i++) {
        input_open(&inputs[i], i ? &second : options, options->inputs[i], output);
        input_start(&inputs[i], CW_DECODE_MARKED_EVENTS);
    }
    cw_diff *diff;
    check(cw_diff_new(inputs[0].capture, inputs[1].capture, &diff));
    cw_event events[EVENT_BATCH];
    for (int next; (next = cw_diff_next_run(diff)) >= 0;)
        check(cw_diff_add(diff, next, events, input_read(&inputs[next], events, EVENT_BATCH)));
    /* Where Ctrl-C has cut one run, the other would seem to go on. */
    bool is_written = !output->cut_short && write_result(diff, inputs, output);
    cw_diff_free(diff);
    for (int i = 0; i < 2; i++) {
        input_conclude(&inputs[i]);
        input_close(&inputs[i]);
    }
    free(second.given);
    return is_written ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct command diff_command = {
    .name = "diff",
    .summary = "where two runs part, and what ran more",
    .description =
        "Takes two inputs, and shows the first branch at which they part, with its source\n"
        "line and stack, and the functions whose counts differ most. Load addresses and\n"
        "interrupts do not count as differences.",
    .formats = (const char *const[]){"text", "json", "csv", NULL},
    .options = INPUT_OPTIONS | OPTION_BIT(OPTION_SECOND_IMAGE) | OPTION_BIT(OPTION_FULL_NAMES),
    .many_inputs = true,
    .run = run,
};
