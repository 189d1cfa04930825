#include "top/reading.h"

#include "analysis/columns.h"
#include "common/process.h"
#include "format/short_name.h"

static void grow_to(struct growing_count *count, uint64_t all)
{
    *count = (struct growing_count){all, all - count->all};
}

static int compare_amounts(const void *left, const void *right)
{
    const struct reading_row *a = left, *b = right;
    if (a->is_exception != b->is_exception)
        return a->is_exception ? 1 : -1;
    if (a->amount.recent != b->amount.recent)
        return a->amount.recent < b->amount.recent ? 1 : -1;
    if (a->amount.all != b->amount.all)
        return a->amount.all < b->amount.all ? 1 : -1;
    return strcmp(a->routine.name, b->routine.name) ?: (int)(a->routine.number - b->routine.number);
}

/* Instructions are exact, so samples are used only where there are none. */
static struct growing_count whole_of(const struct reading *reading)
{
    return reading->instructions.all ? reading->instructions : reading->samples;
}

static void rank_rows(struct reading *reading)
{
    reading->function_count = reading->exception_count = 0;
    struct reading_row *next = reading->rows;
    for (size_t i = 0; i < reading->routine_count; i++) {
        struct reading_row row = reading->by_number[i];
        if (row.is_exception)
            row.amount = reading->elapsed.all ? row.time : row.calls;
        else
            row.amount = reading->instructions.all ? row.instructions : row.samples;
        if (!(row.is_exception ? row.calls.all : row.amount.all))
            continue;
        ++*(row.is_exception ? &reading->exception_count : &reading->function_count);
        *next++ = row;
    }
    qsort(reading->rows, next - reading->rows, sizeof *next, compare_amounts);
}

void reading_update(struct reading *reading, cw_profile *profile, bool is_final)
{
    const cw_running_total *totals;
    size_t count;
    check(cw_profile_running_totals(profile, &totals, &count));
    if (is_final) {
        /* Everything is then taken to have grown from nothing. */
        *reading =
            (struct reading){reading->rows, .is_final = true, .by_number = reading->by_number};
    }
    reading->rows = must(reallocarray(reading->rows, count, sizeof *reading->rows));
    reading->by_number = must(reallocarray(reading->by_number, count, sizeof *reading->by_number));
    while (reading->routine_count < count)
        reading->by_number[reading->routine_count++] = (struct reading_row){0};
    uint64_t instructions = 0, exception_time = 0;
    for (size_t i = 0; i < count; i++) {
        struct reading_row *row = &reading->by_number[i];
        row->routine = totals[i].routine;
        row->is_exception = totals[i].is_exception;
        grow_to(&row->instructions, totals[i].instructions);
        grow_to(&row->samples, totals[i].samples);
        grow_to(&row->calls, totals[i].calls);
        grow_to(&row->time, totals[i].time);
        instructions += totals[i].instructions;
        exception_time += row->is_exception ? totals[i].time : 0;
    }
    grow_to(&reading->instructions, instructions);
    grow_to(&reading->samples, cw_profile_samples(profile));
    grow_to(&reading->elapsed, cw_profile_elapsed(profile));
    grow_to(&reading->exception_time, exception_time);
    reading->unit = cw_profile_time_unit(profile);
    rank_rows(reading);
}

void reading_free(struct reading *reading)
{
    free(reading->rows);
    free(reading->by_number);
}

/* An exception counts when it returns, so a long one may exceed the interval in which it did. */
static uint64_t recent_part(struct growing_count part, struct growing_count whole)
{
    return part.recent < whole.recent ? part.recent : whole.recent;
}

static void add_share(struct text *text, uint64_t part, uint64_t whole)
{
    if (whole)
        column_percent(text, part, whole);
    else
        column_heading(text, "-", PERCENT_WIDTH);
}

static void add_shares(struct text *text, const struct reading *reading, struct growing_count part,
                       struct growing_count whole)
{
    if (!reading->is_final)
        add_share(text, recent_part(part, whole), whole.recent);
    add_share(text, part.all, whole.all);
}

static void add_table(struct text *text, const struct reading *reading, struct reading_style style,
                      bool of_exceptions, size_t count)
{
    const struct reading_row *rows = reading->rows + (of_exceptions ? reading->function_count : 0);
    struct growing_count whole = of_exceptions ? reading->elapsed : whole_of(reading);
    const char *heading = of_exceptions               ? "calls"
                          : reading->instructions.all ? "instructions"
                                                      : "samples";
    uint64_t most = whole_of(reading).all;
    for (size_t i = 0; i < reading->exception_count; i++) {
        uint64_t calls = reading->rows[reading->function_count + i].calls.all;
        most = calls > most ? calls : most;
    }
    size_t width = column_width(reading->instructions.all ? "instructions" : "samples", most);
    text_char(text, '\n');
    text_style(text, style.colour, STYLE_BOLD);
    if (!reading->is_final)
        column_heading(text, "now", PERCENT_WIDTH);
    column_heading(text, of_exceptions ? "load" : "share", PERCENT_WIDTH);
    column_heading(text, heading, width);
    text_add(text, of_exceptions ? "exception" : "function");
    text_style(text, style.colour, STYLE_PLAIN);
    text_char(text, '\n');
    for (const struct reading_row *row = rows; row < rows + count; row++) {
        add_shares(text, reading, of_exceptions ? row->time : row->amount, whole);
        column_number(text, of_exceptions ? row->calls.all : row->amount.all, width);
        add_function_name(text, row->routine.name, style.full_names);
        text_char(text, '\n');
    }
    if (!of_exceptions)
        return;
    if (!whole.all) {
        text_add(text, reading->unit == CW_TIME_NONE
                           ? "The load is not known without timestamps; set TSENA in ITM_TCR.\n"
                           : "The load is not known, as no time was traced.\n");
        return;
    }
    add_shares(text, reading, reading->exception_time, whole);
    column_heading(text, "", width);
    text_printf(text, "in all, of the %s\n",
                reading->unit == CW_TIME_INSTRUCTIONS ? "instructions" : "time");
}

/* How many of `count` rows fit in `lines`, of which `others` are not rows. */
static size_t rows_that_fit(size_t count, size_t lines, size_t others)
{
    size_t room = lines > others ? lines - others : 0;
    return count < room ? count : room;
}

void reading_add_text(struct text *text, const struct reading *reading, struct reading_style style)
{
    /* Each table has a blank line and a heading, and that of exceptions a total. They get half of
     * the lines, or all that the functions leave. */
    size_t wanted = reading->function_count ? reading->function_count + 2 : 0;
    size_t half = style.most_lines / 2;
    size_t exceptions = rows_that_fit(reading->exception_count,
                                      style.most_lines - (wanted < half ? wanted : half), 3);
    size_t functions = rows_that_fit(reading->function_count,
                                     style.most_lines - (exceptions ? exceptions + 3 : 0), 2);
    if (exceptions)
        add_table(text, reading, style, true, exceptions);
    if (functions)
        add_table(text, reading, style, false, functions);
}

static void add_cells(struct rows *rows, const struct reading *reading,
                      const struct reading_row *row)
{
    cell_bool(rows, "final", reading->is_final);
    cell_routine(rows, &row->routine);
    if (!row->is_exception) {
        cell_number(rows, reading->instructions.all ? "instructions" : "samples",
                    row->amount.recent);
        cell_fraction(rows, "share", (double)row->amount.recent / (double)whole_of(reading).recent);
        return;
    }
    cell_number(rows, "calls", row->calls.recent);
    if (!reading->elapsed.recent)
        return;
    cell_string(rows, "unit", cw_time_unit_name(reading->unit));
    cell_number(rows, "time", row->time.recent);
    cell_fraction(rows, "load",
                  (double)recent_part(row->time, reading->elapsed) /
                      (double)reading->elapsed.recent);
}

void reading_add_rows(struct rows *rows, const struct reading *reading, double seconds)
{
    for (size_t i = 0; i < reading->function_count + reading->exception_count; i++) {
        const struct reading_row *row = &reading->rows[i];
        if (!(row->is_exception ? row->calls.recent : row->amount.recent))
            continue;
        rows->columns ? row_begin(rows) : json_begin(rows->text);
        if (!reading->is_final)
            cell_fraction(rows, "seconds", seconds);
        add_cells(rows, reading, row);
        rows->columns ? row_end(rows) : json_end(rows->text);
    }
}
