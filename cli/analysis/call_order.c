/* Text is laid out as ftrace's function graph is: a call with callees opens a brace, and has its
 * duration where that closes. So nothing need wait for a long call to end. JSON and CSV have a row
 * for each call, at its return. */
#include "analysis/call_order.h"

#include "analysis/columns.h"
#include "analysis/load_profile.h"
#include "format/short_name.h"
#include "format/times.h"

enum {
    TIME_WIDTH = 16,
    DURATION_WIDTH = 11,
    MOST_INDENT = 100, /* levels */
};

struct call_order {
    struct output *output;
    cw_profile *profile;
    enum order_format format;
    uint64_t depth;
    bool full_names;
    cw_time_unit unit;
    struct rows rows;
    struct text names;   /* each routine's as it is shown, ending in a zero */
    struct text name_at; /* an array of size_t by routine: one more than its place there, or 0 */
    bool has_output;
    uint32_t thread;      /* of the last line */
    cw_call_step entered; /* it waits to see if it has callees; its name is NULL if none does */
};

static const char *shown_name(struct call_order *order, const cw_call_step *step)
{
    size_t at = 0, index = step->routine * sizeof at;
    while (order->name_at.size <= index)
        text_bytes(&order->name_at, &at, sizeof at);
    memcpy(&at, order->name_at.bytes + index, sizeof at);
    if (!at) {
        at = order->names.size + 1;
        memcpy(order->name_at.bytes + index, &at, sizeof at);
        add_function_name(&order->names, step->name, order->full_names);
        text_char(&order->names, 0);
    }
    return order->names.bytes + at - 1;
}

static void add_headings(struct call_order *order, uint32_t thread)
{
    struct output *output = order->output;
    struct text *text = &output->text;
    text_style(text, output->colour, STYLE_BOLD);
    if (!order->has_output) {
        bool is_real = order->unit == CW_TIME_NANOSECONDS;
        column_heading(text, is_real ? "seconds" : cw_time_unit_name(order->unit), TIME_WIDTH);
        column_heading(text, "duration", DURATION_WIDTH);
        text_add(text, "function\n");
    }
    add_thread_name(text, cw_profile_thread(order->profile, thread));
    text_style(text, output->colour, STYLE_PLAIN);
    text_add(text, ":\n");
    order->has_output = true;
    order->thread = thread;
}

/* `is_whole` if the line stands for both the entry and the return. */
static void add_line(struct call_order *order, const cw_call_step *step, bool is_whole)
{
    struct text *text = &order->output->text;
    if (!order->has_output || order->thread != step->thread)
        add_headings(order, step->thread);
    bool opens = step->kind == CW_STEP_ENTER, closes = !opens && !is_whole;
    size_t start = text->size;
    text_time(text, order->unit, closes ? step->end : step->begin);
    text_align_right(text, start, TIME_WIDTH);
    start = text->size;
    if (!opens) {
        if (step->flags & (CW_STEP_ENTRY_UNSEEN | CW_STEP_RETURN_UNSEEN))
            text_char(text, '>');
        text_duration(text, order->unit, step->end - step->begin);
    }
    text_align_right(text, start, DURATION_WIDTH + 2);
    size_t indent = 2 + 2 * (step->depth < MOST_INDENT ? step->depth : MOST_INDENT);
    memset(text_reserve(text, indent), ' ', indent);
    text->size += indent;
    if (closes)
        text_add(text, "} ");
    text_add(text, shown_name(order, step));
    if (step->call && !closes) {
        text_add(text, " #");
        text_decimal(text, step->call);
    }
    text_add(text, opens ? " {\n" : "\n");
}

static void add_text(struct call_order *order, const cw_call_step *step)
{
    cw_call_step *entered = &order->entered;
    bool is_leaf = entered->name && step->kind == CW_STEP_LEAVE && step->thread == entered->thread;
    if (entered->name && !is_leaf)
        add_line(order, entered, false);
    entered->name = NULL;
    if (step->kind == CW_STEP_ENTER)
        *entered = *step;
    else
        add_line(order, step, is_leaf || step->kind == CW_STEP_SWITCHED_OUT);
}

static void add_row(struct call_order *order, const cw_call_step *step)
{
    struct rows *rows = &order->rows;
    if (rows->columns)
        row_begin(rows);
    else
        json_begin(rows->text);
    cell_thread(rows, cw_profile_thread(order->profile, step->thread));
    cell_number(rows, "depth", step->depth);
    cell_string(rows, "function", step->name);
    if (step->call)
        cell_number(rows, "call", step->call);
    cell_time(rows, "begin", order->unit, step->begin);
    cell_time(rows, "end", order->unit, step->end);
    cell_string(rows, "unit", cw_time_unit_name(order->unit));
    cell_number(rows, "duration", step->end - step->begin);
    cell_number(rows, "off_cpu", step->off_cpu);
    cell_number(rows, "interrupts", step->interrupts);
    cell_bool(rows, "whole", !(step->flags & (CW_STEP_ENTRY_UNSEEN | CW_STEP_RETURN_UNSEEN)));
    if (rows->columns)
        row_end(rows);
    else
        json_end(rows->text);
    order->has_output = true;
}

static void take_steps(void *self)
{
    struct call_order *order = self;
    const cw_call_step *steps;
    size_t count;
    check(cw_profile_read_steps(order->profile, &steps, &count));
    order->unit = cw_profile_time_unit(order->profile);
    for (size_t i = 0; i < count; i++) {
        if (!steps[i].name || steps[i].depth >= order->depth)
            continue;
        if (order->format == ORDER_TEXT)
            add_text(order, &steps[i]);
        else if (steps[i].kind != CW_STEP_ENTER)
            add_row(order, &steps[i]);
        output_drain(order->output);
    }
}

int list_calls_in_order(const struct options *options, struct output *output,
                        enum order_format format, uint64_t depth)
{
    struct loaded_profile loaded;
    loaded_profile_new(&loaded, options, CW_PROFILE_TOTALS);
    check(cw_profile_keep_steps(loaded.profile));
    struct call_order order = {output,
                               loaded.profile,
                               format,
                               depth,
                               .full_names = option_value(options, OPTION_FULL_NAMES),
                               .rows = {.text = &output->text}};
    if (format == ORDER_CSV)
        order.rows = rows_csv(&output->text, "name,pid,tid,source,context_id,depth,function,call,"
                                             "begin,end,unit,duration,off_cpu,interrupts,whole");
    loaded.take_steps = take_steps;
    loaded.self = &order;
    loaded_profile_read(&loaded, output);
    output->is_empty = !order.has_output;
    if (!order.has_output)
        say("no call or exception was decoded, so there are no calls to show");
    text_free(&order.names);
    text_free(&order.name_at);
    return loaded_profile_free(&loaded);
}
