/* corewalk latency: how long each function and interrupt took, and the slowest calls. */
#include <inttypes.h>

#include "analysis/columns.h"
#include "analysis/load_profile.h"
#include "format/short_name.h"
#include "format/times.h"

enum {
    FORMAT_TEXT,
    FORMAT_JSON,
    FORMAT_CSV,
};

enum {
    USUAL_SLOWEST = 3,
    HISTOGRAM_BINS = 16,
    BAR_WIDTH = 40,
    SHOWN_EXCESS = 6,
};

struct result {
    const struct options *options;
    cw_profile *profile;
    cw_time_unit unit;
    const cw_latency *rows;
    size_t count;
    const cw_slow_call *slowest;
    size_t slow_count;
    bool has_histograms, full_names;
    bool lacks_code; /* of instruction trace, none was decoded */
};

/* The optional columns of a table are those in which some row has something. */
struct latency_columns {
    size_t calls_width, duration_width, total_width;
    bool are_exceptions, has_unfinished, has_off_cpu, has_interrupts;
};

static uint64_t own_time(const cw_latency *row)
{
    return row->total - row->off_cpu - row->interrupts;
}

static size_t duration_width(const struct result *result, const char *heading, uint64_t most)
{
    return column_width(heading, result->unit == CW_TIME_NANOSECONDS ? 1000000 : most);
}

static void column_duration(struct text *text, const struct result *result, uint64_t duration,
                            size_t width)
{
    size_t start = text->size;
    text_duration(text, result->unit, duration);
    text_align_right(text, start, width);
    text_add(text, "  ");
}

/* False if the table has no rows. */
static bool make_layout(const struct result *result, struct latency_columns *layout)
{
    uint64_t calls = 0, max = 0, total = 0;
    for (const cw_latency *row = result->rows; row < result->rows + result->count; row++) {
        if (row->is_exception != layout->are_exceptions)
            continue;
        calls = row->calls + row->unfinished > calls ? row->calls + row->unfinished : calls;
        max = row->max > max ? row->max : max;
        total = row->total > total ? row->total : total;
        layout->has_unfinished |= row->unfinished;
        layout->has_off_cpu |= row->off_cpu;
        layout->has_interrupts |= row->interrupts;
    }
    layout->calls_width = column_width("calls", calls);
    layout->duration_width = duration_width(result, "median", max);
    layout->total_width = duration_width(result, "interrupts", total);
    return calls;
}

static void add_headings(struct output *output, const struct result *result,
                         const struct latency_columns *layout)
{
    static const char *const durations[] = {"min", "median", "p99", "max"};
    struct text *text = &output->text;
    text_style(text, output->colour, STYLE_BOLD);
    column_heading(text, "calls", layout->calls_width);
    if (layout->has_unfinished)
        text_add(text, "unfinished  ");
    if (result->unit != CW_TIME_NONE) {
        for (size_t i = 0; i < 4; i++)
            column_heading(text, durations[i], layout->duration_width);
        column_heading(text, "total", layout->total_width);
    }
    if (layout->has_off_cpu)
        column_heading(text, "off CPU", layout->total_width);
    if (layout->has_interrupts)
        column_heading(text, "interrupts", layout->total_width);
    if (layout->are_exceptions && result->unit != CW_TIME_NONE)
        column_heading(text, "load", PERCENT_WIDTH);
    text_add(text, layout->are_exceptions ? "nesting  exception" : "function");
    text_style(text, output->colour, STYLE_PLAIN);
    text_char(text, '\n');
}

static void add_row(struct text *text, const struct result *result,
                    const struct latency_columns *layout, const cw_latency *row)
{
    const uint64_t durations[] = {row->min, row->median, row->p99, row->max, row->total};
    column_number(text, row->calls, layout->calls_width);
    if (layout->has_unfinished)
        column_number(text, row->unfinished, strlen("unfinished"));
    for (size_t i = 0; i < 5 && result->unit != CW_TIME_NONE; i++) {
        size_t width = i < 4 ? layout->duration_width : layout->total_width;
        if (row->calls)
            column_duration(text, result, durations[i], width);
        else
            column_heading(text, "-", width);
    }
    if (layout->has_off_cpu)
        column_duration(text, result, row->off_cpu, layout->total_width);
    if (layout->has_interrupts)
        column_duration(text, result, row->interrupts, layout->total_width);
    if (layout->are_exceptions && result->unit != CW_TIME_NONE)
        column_percent(text, own_time(row), cw_profile_elapsed(result->profile));
    if (layout->are_exceptions)
        column_number(text, row->nesting, strlen("nesting"));
    add_function_name(text, row->routine.name, result->full_names);
    text_char(text, '\n');
}

static void add_table(struct output *output, const struct result *result, bool of_exceptions)
{
    struct latency_columns layout = {.are_exceptions = of_exceptions};
    if (!make_layout(result, &layout))
        return;
    text_char(&output->text, '\n');
    add_headings(output, result, &layout);
    for (const cw_latency *row = result->rows; row < result->rows + result->count; row++) {
        if (row->is_exception == of_exceptions)
            add_row(&output->text, result, &layout, row);
        output_drain(output);
    }
}

static size_t histogram_of(const struct result *result, const cw_latency *row,
                           const cw_latency_bin **bins)
{
    size_t count = 0;
    if (result->has_histograms)
        check(cw_profile_histogram(result->profile, row->routine.number, HISTOGRAM_BINS, bins,
                                   &count));
    return count;
}

static void add_histogram(struct output *output, const struct result *result, const cw_latency *row)
{
    struct text *text = &output->text;
    const cw_latency_bin *bins;
    size_t count = histogram_of(result, row, &bins);
    if (!count)
        return;
    uint64_t most = 1;
    for (size_t i = 0; i < count; i++)
        most = bins[i].calls > most ? bins[i].calls : most;
    size_t width = duration_width(result, "from", row->max);
    text_char(text, '\n');
    text_style(text, output->colour, STYLE_BOLD);
    column_heading(text, "from", width);
    column_heading(text, "to", width);
    column_heading(text, "calls", column_width("calls", most));
    add_function_name(text, row->routine.name, result->full_names);
    text_style(text, output->colour, STYLE_PLAIN);
    for (const cw_latency_bin *bin = bins; bin < bins + count; bin++) {
        text_char(text, '\n');
        column_duration(text, result, bin->least, width);
        while (!bin->calls && bin + 1 < bins + count && !bin[1].calls)
            bin++;
        column_duration(text, result, bin->most, width);
        column_number(text, bin->calls, column_width("calls", most));
        /* Rounded up, so that one call shows. */
        for (uint64_t i = 0; i * most < bin->calls * BAR_WIDTH; i++)
            text_add(text, "█");
        text->size -= bin->calls ? 0 : 2;
    }
    text_char(text, '\n');
}

/* The value of --within for a call. A symbol names one function where a short name may not. */
static void add_call_name(struct text *text, const cw_slow_call *call)
{
    const cw_routine *routine = &call->routine;
    text_add(text, routine->function ? routine->function->symbol : routine->name);
    text_printf(text, "#%" PRIu64, call->call);
}

static void add_span(struct text *text, const struct result *result, const cw_slow_call *call)
{
    text_time(text, result->unit, call->begin);
    text_char(text, ',');
    text_time(text, result->unit, call->begin + call->duration);
}

static void add_options(struct output *output, const struct result *result,
                        const cw_slow_call *call)
{
    struct text *text = &output->text, name = {0};
    add_call_name(&name, call);
    text_add(text, "  --within '");
    for (const char *at = text_terminated(&name); *at;) {
        size_t length = strcspn(at, "'");
        text_escaped_bytes(text, at, length);
        text_add(text, at[length] ? "'\\''" : "");
        at += length + (at[length] != 0);
    }
    text_add(text, "' selects it, and --time ");
    add_span(text, result, call);
    text_add(text, " all that ran meanwhile\n");
    text_free(&name);
}

static void add_part(struct text *text, const struct result *result, uint64_t time,
                     const char *name)
{
    if (!time)
        return;
    text_add(text, ", ");
    text_duration(text, result->unit, time);
    text_add(text, name);
}

static void add_slow_call(struct output *output, const struct result *result,
                          const cw_slow_call *call)
{
    struct text *text = &output->text;
    text_char(text, '\n');
    text_style(text, output->colour, STYLE_BOLD);
    add_function_name(text, call->routine.name, result->full_names);
    text_printf(text, " #%" PRIu64 " took ", call->call);
    text_duration(text, result->unit, call->duration);
    text_style(text, output->colour, STYLE_PLAIN);
    text_add(text, " (median ");
    text_duration(text, result->unit, call->median);
    text_char(text, ')');
    add_part(text, result, call->off_cpu, " off the CPU");
    add_part(text, result, call->interrupts, " in interrupts");
    text_add(text, ", on ");
    add_thread_name(text, cw_profile_thread(result->profile, call->thread));
    text_char(text, '\n');
    size_t width = duration_width(result, "more", call->duration) + 1;
    for (size_t i = 0; i < call->excess_count && i < SHOWN_EXCESS; i++) {
        const cw_excess *excess = &call->excess[i];
        size_t start = text->size;
        text_char(text, '+');
        text_duration(text, result->unit, excess->time - excess->typical_time);
        text_align_right(text, start, width + 2);
        text_add(text, "  ");
        add_function_name(text, excess->routine.name, result->full_names);
        if (excess->calls != excess->typical_calls) {
            text_add(text, ": ");
            text_amount(text, excess->calls, "time");
            text_add(text, ", typically ");
            text_grouped(text, excess->typical_calls);
        }
        text_char(text, '\n');
    }
    add_options(output, result, call);
}

static void write_text(struct output *output, const struct result *result)
{
    static const char *const units[] = {
        [CW_TIME_NANOSECONDS] = "Durations are in real time",
        [CW_TIME_TICKS] = "Durations are in timestamp ticks; --clock gives seconds",
        [CW_TIME_CYCLES] = "Durations are in cycles; --clock gives seconds",
        [CW_TIME_INSTRUCTIONS] = "Durations are in instructions, as the trace has no timestamps",
        [CW_TIME_NONE] = "No durations, as there are no timestamps; set TSENA in ITM_TCR",
    };
    if (!result->count)
        return;
    text_printf(&output->text, "%s.\n",
                result->lacks_code ? "No durations, as no instruction was decoded"
                                   : units[result->unit]);
    add_table(output, result, false);
    add_table(output, result, true);
    for (size_t i = 0; i < result->count; i++)
        add_histogram(output, result, &result->rows[i]);
    for (size_t i = 0; i < result->slow_count; i++)
        add_slow_call(output, result, &result->slowest[i]);
}

static void add_latency_cells(struct rows *rows, const struct result *result, const cw_latency *row)
{
    cell_routine(rows, &row->routine);
    cell_number(rows, "calls", row->calls);
    cell_number(rows, "unfinished", row->unfinished);
    if (rows->columns)
        cell_string(rows, "unit", cw_time_unit_name(result->unit));
    if (row->calls && result->unit != CW_TIME_NONE) {
        cell_number(rows, "min", row->min);
        cell_number(rows, "median", row->median);
        cell_number(rows, "p99", row->p99);
        cell_number(rows, "max", row->max);
        cell_number(rows, "total", row->total);
        cell_number(rows, "off_cpu", row->off_cpu);
        cell_number(rows, "interrupts", row->interrupts);
        cell_number(rows, "preempted", row->preempted);
        cell_bool(rows, "exact", row->precision == 64);
    }
    if (!row->is_exception)
        return;
    cell_number(rows, "nesting", row->nesting);
    uint64_t elapsed = cw_profile_elapsed(result->profile);
    if (elapsed)
        cell_fraction(rows, "load", (double)own_time(row) / (double)elapsed);
}

static void add_histogram_rows(struct text *text, const struct result *result,
                               const cw_latency *row)
{
    const cw_latency_bin *bins;
    size_t count = histogram_of(result, row, &bins);
    struct rows rows = rows_json(text, "histogram");
    for (size_t i = 0; i < count; i++) {
        row_begin(&rows);
        cell_number(&rows, "from", bins[i].least);
        cell_number(&rows, "to", bins[i].most);
        cell_number(&rows, "calls", bins[i].calls);
        row_end(&rows);
    }
    rows_end(&rows);
}

static void add_excess_rows(struct text *text, const cw_slow_call *call)
{
    struct rows rows = rows_json(text, "excess");
    for (size_t i = 0; i < call->excess_count; i++) {
        const cw_excess *excess = &call->excess[i];
        row_begin(&rows);
        cell_routine(&rows, &excess->routine);
        cell_number(&rows, "self", excess->time);
        cell_number(&rows, "calls", excess->calls);
        cell_number(&rows, "typical_self", excess->typical_time);
        cell_number(&rows, "typical_calls", excess->typical_calls);
        row_end(&rows);
    }
    rows_end(&rows);
}

static void add_slow_rows(struct rows *rows, const struct result *result)
{
    struct text value = {0};
    for (size_t i = 0; i < result->slow_count; i++) {
        const cw_slow_call *call = &result->slowest[i];
        row_begin(rows);
        cell_routine(rows, &call->routine);
        cell_number(rows, "call", call->call);
        if (rows->columns)
            cell_string(rows, "unit", cw_time_unit_name(result->unit));
        cell_number(rows, "duration", call->duration);
        cell_number(rows, "median", call->median);
        cell_number(rows, "off_cpu", call->off_cpu);
        cell_number(rows, "interrupts", call->interrupts);
        cell_thread(rows, cw_profile_thread(result->profile, call->thread));
        value.size = 0;
        add_call_name(&value, call);
        cell_string(rows, "within", text_terminated(&value));
        value.size = 0;
        add_span(&value, result, call);
        cell_string(rows, "time", text_terminated(&value));
        cell_number(rows, "typical_call", call->typical_call);
        if (!rows->columns)
            add_excess_rows(rows->text, call);
        row_end(rows);
    }
    text_free(&value);
    rows_end(rows);
}

static void add_latency_rows(struct output *output, struct rows *rows, const struct result *result)
{
    for (size_t i = 0; i < result->count; i++) {
        row_begin(rows);
        add_latency_cells(rows, result, &result->rows[i]);
        if (result->has_histograms && !rows->columns)
            add_histogram_rows(rows->text, result, &result->rows[i]);
        row_end(rows);
        output_drain(output);
    }
    rows_end(rows);
}

static void write_json(struct output *output, const struct loaded_profile *loaded,
                       const struct result *result)
{
    struct text *text = &output->text;
    loaded_profile_begin_json(loaded, text);
    json_string(text, "unit", cw_time_unit_name(result->unit));
    json_number(text, "elapsed", cw_profile_elapsed(result->profile));
    struct rows rows = rows_json(text, "functions");
    add_latency_rows(output, &rows, result);
    rows = rows_json(text, "slowest");
    add_slow_rows(&rows, result);
    json_end(text);
}

/* CSV has one table: the slowest calls if they were asked for, and otherwise the functions. */
static void write_csv(struct output *output, const struct result *result)
{
    if (option_value(result->options, OPTION_SLOWEST)) {
        struct rows rows =
            rows_csv(&output->text, "function,symbol,module,call,unit,duration,median,off_cpu,"
                                    "interrupts,name,pid,tid,source,context_id,within,time");
        add_slow_rows(&rows, result);
        return;
    }
    struct rows rows =
        rows_csv(&output->text, "function,symbol,module,calls,unfinished,unit,min,median,p99,max,"
                                "total,off_cpu,interrupts,preempted,exact,nesting,load");
    add_latency_rows(output, &rows, result);
}

static int run(const struct options *options, struct output *output)
{
    const char *function = option_value(options, OPTION_FUNCTION);
    size_t slowest = option_number(options, OPTION_SLOWEST, 0, CW_SLOWEST_LIMIT, USUAL_SLOWEST);
    struct loaded_profile loaded;
    loaded_profile_new(&loaded, options, CW_PROFILE_TOTALS);
    check(cw_profile_measure_latency(loaded.profile, function, slowest));
    loaded_profile_read(&loaded, output);

    struct result result = {options, loaded.profile, cw_profile_time_unit(loaded.profile),
                            .full_names = option_value(options, OPTION_FULL_NAMES)};
    /* An ETM's exceptions are seen without an image, but they would all seem to take no time. */
    result.lacks_code =
        result.unit == CW_TIME_INSTRUCTIONS && !cw_profile_total(loaded.profile).instructions;
    result.unit = result.lacks_code ? CW_TIME_NONE : result.unit;
    result.has_histograms = function && result.unit != CW_TIME_NONE;
    check(cw_profile_latencies(loaded.profile, &result.rows, &result.count));
    if (result.unit != CW_TIME_NONE)
        check(cw_profile_slowest(loaded.profile, &result.slowest, &result.slow_count));
    output->is_empty = !result.count;
    const cw_source *itm = find_itm(loaded.last_capture);
    if (!result.count && function)
        say("no call of '%s' is in the trace, or it is always inlined; without --function, those "
            "that were called are listed",
            function);
    else if (!result.count)
        say("no call or exception was decoded, so there is nothing to measure");
    if (result.lacks_code && itm && cw_capture_source_count(loaded.last_capture) > 1 &&
        !option_count(options, OPTION_BIT(OPTION_ID) | SELECTION_OPTIONS))
        say("to measure the DWT's exception trace alone, give --id %d", itm->id);
    if (options->format == FORMAT_JSON)
        write_json(output, &loaded, &result);
    else
        (options->format == FORMAT_TEXT ? write_text : write_csv)(output, &result);
    return loaded_profile_free(&loaded);
}

const struct command latency_command = {
    .name = "latency",
    .summary = "how long each function and interrupt took, and the slowest calls",
    .description = "Measures every call and exception from entry to return. The slowest calls are\n"
                   "listed with what each did beyond a typical one, and the options that select\n"
                   "it. A DWT's exception trace is enough for interrupts.",
    .formats = (const char *const[]){"text", "json", "csv", NULL},
    .options = INPUT_OPTIONS | OPTION_BIT(OPTION_FUNCTION) | OPTION_BIT(OPTION_SLOWEST) |
               OPTION_BIT(OPTION_FULL_NAMES),
    .run = run,
};
