/* corewalk crash: the fault, the stack at it, and what led there. */
#include <inttypes.h>

#include "analysis/frames.h"
#include "common/command.h"

enum {
    FORMAT_TEXT,
    FORMAT_JSON,
};

enum {
    USUAL_HISTORY = 16,
    LONGEST_HISTORY = 1000,
};

struct site_details {
    const cw_crash_site *site;
    const cw_frame *frames, *lines;
    size_t frame_count, line_count;
    uint64_t instructions; /* that the lines' counts are over */
};

static void add_heading(struct output *output, const cw_capture *capture,
                        const struct site_details *details, const cw_frame *innermost)
{
    struct text *text = &output->text;
    const cw_crash_site *site = details->site;
    text_style(text, output->colour, site->fault ? STYLE_RED : STYLE_BOLD);
    text_add(text, site->fault ?: "No fault. The trace ends");
    text_style(text, output->colour, STYLE_PLAIN);
    if (innermost && (innermost->module || innermost->function)) {
        text_add(text, " in ");
        add_frame_place(output, innermost);
    } else if (site->address != CW_NO_ADDRESS) {
        text_printf(text, " at 0x%" PRIx64 ", where no image has code", site->address);
    }
    text_add(text, " (");
    add_processor(text, capture, site->source, site->view);
    text_add(text, ")\n");
}

static void add_aftermath(struct text *text, const cw_crash_site *site)
{
    if (site->fault || site->handled_faults)
        text_char(text, '\n');
    if (site->outcome == CW_FAULT_UNKNOWN)
        text_add(text, "Trace was lost after this fault, so it may have been handled.\n");
    if (site->outcome == CW_FAULT_RETURNED)
        text_add(text, "The handler returned, and this code went on.\n");
    if (site->fault && !site->instructions_after) {
        text_add(text, "The trace ends at the fault.\n");
    } else if (site->fault) {
        text_add(text, "The trace ends ");
        text_amount(text, site->instructions_after, "instruction");
        text_add(text, site->last_function ? " later, in " : " later");
        text_escaped(text, site->last_function ?: "");
        text_add(text, ".\n");
    }
    if (site->handled_faults) {
        text_add(text, "Not shown: ");
        text_amount(text, site->handled_faults, "fault");
        text_add(text, " after which the code went on, such as page faults.\n");
    }
}

static void add_text(struct output *output, const cw_capture *capture, struct source_files *files,
                     const struct site_details *details)
{
    struct text *text = &output->text;
    const cw_crash_site *site = details->site;
    const cw_frame *innermost = NULL;
    for (size_t i = details->frame_count; i--;)
        if (details->frames[i].kind != CW_FRAME_EXCEPTION)
            innermost = &details->frames[i];
    add_heading(output, capture, details, innermost);
    if (innermost)
        add_frame_source(output, files, innermost);
    add_instruction_at(output, capture, site->source, site->view, site->address, site->isa);
    text_add(text, "\nCall stack:\n");
    add_stack(output, details->frames, details->frame_count, site->base);
    if (details->line_count) {
        text_add(text, "\nWhat led there, oldest first, with how often it ran in the last ");
        text_amount(text, details->instructions, "instruction");
        text_add(text, ":\n");
        add_history(output, files, details->lines, details->line_count);
    }
    add_aftermath(text, site);
}

static void add_json(struct text *text, const cw_capture *capture,
                     const struct site_details *details)
{
    const cw_crash_site *site = details->site;
    json_object_on_line(text);
    json_processor(text, capture, site->source, site->view);
    json_string(text, "fault", site->fault);
    json_string(text, "outcome", cw_fault_outcome_name(site->outcome));
    if (site->address != CW_NO_ADDRESS)
        json_hex(text, "address", site->address);
    json_hex(text, "offset", site->offset);
    if (site->time != CW_NO_TIME)
        json_hex(text, "time", site->time);
    json_number(text, "instructions_after", site->instructions_after);
    json_string(text, "last_function", site->last_function);
    json_number(text, "handled_faults", site->handled_faults);
    json_string(text, "base", cw_stack_base_name(site->base));
    json_frames(text, "frames", details->frames, details->frame_count);
    json_number(text, "history_instructions", details->instructions);
    json_frames(text, "history", details->lines, details->line_count);
    json_end_object(text);
}

static void write_sites(cw_crash *crash, struct input *input, size_t history)
{
    struct output *output = input->output;
    bool is_json = input->options->format == FORMAT_JSON;
    struct source_files files = {.output = output};
    const cw_crash_site *sites;
    size_t count;
    check(cw_crash_sites(crash, &sites, &count));
    if (is_json) {
        json_begin(&output->text);
        json_array(&output->text, "stacks");
    }
    for (size_t i = 0; i < count; i++) {
        struct site_details details = {.site = &sites[i]};
        check(cw_crash_frames(crash, i, &details.frames, &details.frame_count));
        check(cw_crash_history(crash, i, history, &details.lines, &details.line_count,
                               &details.instructions));
        if (is_json) {
            add_json(&output->text, input->capture, &details);
        } else {
            text_add(&output->text, i ? "\n\n" : "");
            add_text(output, input->capture, &files, &details);
        }
    }
    if (is_json) {
        const cw_finding *findings;
        size_t finding_count = input_findings(input, &findings);
        json_end_array(&output->text);
        json_findings(&output->text, findings, finding_count);
        json_end(&output->text);
    }
    output->is_empty = !count;
    source_files_tell_missing(&files);
    source_files_free(&files);
}

static int run(const struct options *options, struct output *output)
{
    size_t history = option_number(options, OPTION_HISTORY, 0, LONGEST_HISTORY, USUAL_HISTORY);
    struct input input;
    input_open(&input, options, options->inputs[0], output);
    input.irrelevant = (const char *const[]){"tasks-alike", NULL};
    input_start(&input, CW_DECODE_MARKED_EVENTS);
    cw_crash *crash;
    check(cw_crash_new(input.capture, &crash));
    cw_event events[EVENT_BATCH];
    for (size_t count; (count = input_read(&input, events, EVENT_BATCH));)
        check(cw_crash_add(crash, events, count));
    write_sites(crash, &input, history);
    cw_crash_free(crash);
    if (output->is_empty)
        say("no instruction was decoded, so there is no stack to show");
    int status = input_conclude(&input);
    input_close(&input);
    return status;
}

const struct command crash_command = {
    .name = "crash",
    .summary = "the fault, the stack at it, and what led there",
    .description =
        "Shows each processor's last fault, or else the end of its trace: the instruction,\n"
        "the call stack, and the source lines that ran before it. A fault after which the\n"
        "code went on, such as a page fault, is passed over.",
    .formats = (const char *const[]){"text", "json", NULL},
    .options = INPUT_OPTIONS | OPTION_BIT(OPTION_HISTORY),
    .run = run,
};
