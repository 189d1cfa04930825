/* corewalk report: one HTML page. The scripts in report/ draw the JSON that is written into it. */
#include "analysis/load_profile.h"
#include "report/call_graph.h"
#include "report/durations.h"
#include "report/source.h"
#include "report/timeline.h"

enum {
    SLOWEST_CALLS = 20
};

/* The profiles that share the decoding with the one that has the trees. */
enum {
    TIMED_PROFILE,
    LINE_PROFILE,
};

#define INCLUDED(file) ".incbin \"" REPORT_DIRECTORY "/" file "\"\n"
#define EMBED(name, files)                                                      \
    __asm__(".pushsection .rodata\n" #name ":\n" files ".byte 0\n.popsection"); \
    extern const char(name)[] __attribute__((visibility("hidden")))

EMBED(report_page, INCLUDED("page.html"));
EMBED(report_style, INCLUDED("style.css"));
/* clang-format off */
EMBED(report_script,
      INCLUDED("common.js") INCLUDED("state.js") INCLUDED("flame.js") INCLUDED("source.js")
      INCLUDED("functions.js") INCLUDED("timeline.js") INCLUDED("durations.js")
      INCLUDED("activity.js") INCLUDED("main.js"));
/* clang-format on */

static void json_lane(struct text *text, const cw_lane *lane)
{
    json_bool(text, "has_timestamps", lane->has_timestamps);
    json_hex(text, "origin", lane->origin);
    json_number(text, "width", lane->width);
    json_numbers(text, "instructions", lane->instructions, lane->count);
    json_numbers(text, "gaps", lane->gaps, lane->count);
    json_array(text, "gap_reasons");
    for (size_t i = 0; i < lane->count; i++)
        json_number(text, NULL, lane->gap_reasons[i]);
    json_end_array(text);
}

static void json_sources(struct text *text, const struct loaded_profile *loaded)
{
    json_array(text, "sources");
    for (size_t i = 0; i < cw_capture_source_count(loaded->last_capture); i++) {
        const cw_source *source = cw_capture_source(loaded->last_capture, i);
        const cw_lane *lane = cw_profile_lane(loaded->profile, i);
        json_object(text, NULL);
        json_number(text, "id", source->id);
        json_string(text, "protocol", cw_protocol_name(source->protocol));
        if (source->cpu >= 0)
            json_number(text, "cpu", source->cpu);
        if (lane)
            json_lane(text, lane);
        json_end_object(text);
    }
    json_end_array(text);
    json_array(text, "gap_reasons");
    for (cw_gap_reason reason = 0; reason < CW_GAP_REASON_COUNT; reason++)
        json_string(text, NULL, cw_gap_reason_name(reason));
    json_end_array(text);
}

/* What makes the page less than the whole of the input. */
static void json_omissions(struct text *text, const struct loaded_profile *loaded,
                           bool is_cut_short)
{
    const struct options *options = loaded->options;
    json_array(text, "selection");
    for (size_t i = 0; i < options->given_count; i++) {
        const struct given_option *option = &options->given[i];
        if (!((SELECTION_OPTIONS | OPTION_BIT(OPTION_ID)) & OPTION_BIT(option->id)))
            continue;
        json_object(text, NULL);
        json_string(text, "option", option_table[option->id].name);
        json_string(text, "value", option->value);
        json_end_object(text);
    }
    json_end_array(text);
    json_gathered(text, "limits", &loaded->limits);
    json_bool(text, "interrupted", is_cut_short);
    json_number(text, "gaps", loaded->gaps);
}

static void add_data(struct output *output, const struct loaded_profile *loaded,
                     struct report_timeline *timeline)
{
    struct text *text = &output->text;
    struct routine_list routines = {0};
    json_begin(text);
    json_string(text, "input", loaded->options->inputs[0]);
    json_string(text, "version", cw_version());
    json_number(text, "clock", cw_capture_clock(loaded->last_capture));
    json_omissions(text, loaded, output->cut_short);
    json_sources(text, loaded);
    size_t function_count =
        json_call_graph(text, loaded->profile, loaded->others[LINE_PROFILE], &routines);
    uint64_t origin = json_timeline(text, timeline, &routines);
    json_durations(text, loaded->others[TIMED_PROFILE], &routines, function_count, origin);
    if (loaded->others[LINE_PROFILE])
        json_source_code(output, loaded->others[LINE_PROFILE], &routines, function_count);
    json_gathered(text, "routines", &routines.text);
    routine_list_free(&routines);
    /* This comes last, since reading source lines may bring findings. */
    json_key(text, "summary");
    loaded_profile_begin_json(loaded, text);
    json_end_object(text);
    json_end_object(text);
}

/* Copies the page up to a placeholder, and returns what follows that. */
static const char *add_up_to(struct text *text, const char *page, const char *placeholder)
{
    const char *place = strstr(page, placeholder);
    text_bytes(text, page, place - page);
    return place + strlen(placeholder);
}

static int run(const struct options *options, struct output *output)
{
    if (output->terminal)
        usage_error(options, "the report is a web page: name a file for it, as in -o report.html");
    struct loaded_profile loaded;
    loaded_profile_new(&loaded, options, CW_PROFILE_ACTIVITY);
    check(cw_profile_new(CW_PROFILE_TOTALS, &loaded.others[TIMED_PROFILE]));
    cw_profile *timed = loaded.others[TIMED_PROFILE];
    check(cw_profile_measure_latency(timed, NULL, SLOWEST_CALLS));
    check(cw_profile_keep_steps(timed));
    if (!option_value(options, OPTION_NO_SOURCE))
        check(cw_profile_new(CW_PROFILE_LINE_TOTALS, &loaded.others[LINE_PROFILE]));
    struct report_timeline *timeline = report_timeline_new(timed);
    loaded.take_steps = report_timeline_take_steps;
    loaded.self = timeline;
    loaded_profile_read(&loaded, output);
    loaded_profile_check_symbols(&loaded);
    const cw_latency *latencies;
    size_t latency_count;
    check(cw_profile_latencies(timed, &latencies, &latency_count));
    output->is_empty &= !latency_count;

    struct text *text = &output->text;
    const char *page = add_up_to(text, report_page, "/* style.css */");
    text_add(text, report_style);
    page = add_up_to(text, page, "/* data */");
    add_data(output, &loaded, timeline);
    page = add_up_to(text, page, "/* scripts */");
    text_add(text, report_script);
    text_add(text, page);
    report_timeline_free(timeline);
    return loaded_profile_free(&loaded);
}

const struct command report_command = {
    .name = "report",
    .summary = "one HTML page: flame graph, timeline and coverage",
    .description =
        "Writes a page that works offline: a flame graph and a timeline that zoom, each\n"
        "function's callers, callees and counted source, the slowest calls, exceptions,\n"
        "coverage, gaps and findings. The page holds source code, unless --no-source.",
    .formats = (const char *const[]){"html", NULL},
    .options = INPUT_OPTIONS | OPTION_BIT(OPTION_NO_SOURCE),
    .run = run,
};
