/* corewalk watch: the values that a DWT's watchpoints saw. */
#include "analysis/columns.h"
#include "common/command.h"
#include "format/times.h"
#include "listing/fields.h"

enum {
    FORMAT_TEXT,
    FORMAT_JSON,
    FORMAT_CSV,
};

enum {
    TIME_WIDTH = 16,
    VALUE_WIDTH = 10,
};

static cw_time_unit unit_of(const cw_capture *capture, const cw_watchpoint *watchpoint)
{
    return watchpoint->time == CW_NO_TIME ? CW_TIME_NONE
           : cw_capture_clock(capture)    ? CW_TIME_NANOSECONDS
                                          : CW_TIME_TICKS;
}

static const char *access_of(const cw_watchpoint *watchpoint)
{
    return !watchpoint->value_size ? NULL : watchpoint->write ? "write" : "read";
}

static void add_headings(struct output *output, const cw_capture *capture)
{
    struct text *text = &output->text;
    text_style(text, output->colour, STYLE_BOLD);
    column_heading(text, cw_capture_clock(capture) ? "seconds" : "ticks", TIME_WIDTH);
    text_add(text, "comparator  access  ");
    column_heading(text, "value", VALUE_WIDTH);
    column_heading(text, "hex", VALUE_WIDTH);
    text_add(text, "by");
    text_style(text, output->colour, STYLE_PLAIN);
    text_char(text, '\n');
}

static void add_line(struct text *text, const cw_capture *capture, const cw_event *event)
{
    const cw_watchpoint *watchpoint = &event->watchpoint;
    size_t start = text->size;
    if (watchpoint->time != CW_NO_TIME)
        text_time(text, unit_of(capture, watchpoint),
                  cw_capture_nanoseconds(capture, watchpoint->time));
    text_align_right(text, start, TIME_WIDTH);
    text_printf(text, "  %10u  %6s", watchpoint->comparator, access_of(watchpoint) ?: "match");
    if (watchpoint->value_size)
        text_printf(text, "  %*u  %#*x", VALUE_WIDTH, watchpoint->value, VALUE_WIDTH,
                    watchpoint->value);
    if (watchpoint->pc_size == sizeof watchpoint->pc) {
        text_pad(text, start, TIME_WIDTH + strlen("  comparator  access") + 2 * VALUE_WIDTH + 5);
        text_printf(text, " %#x", watchpoint->pc);
        field_place(&(struct fields){.text = text, .capture = capture}, event->view,
                    watchpoint->pc);
    }
    text_char(text, '\n');
}

static void add_cells(struct rows *rows, const cw_capture *capture, const cw_event *event)
{
    const cw_watchpoint *watchpoint = &event->watchpoint;
    cell_time(rows, "time", unit_of(capture, watchpoint),
              cw_capture_nanoseconds(capture, watchpoint->time));
    cell_number(rows, "source", event->id);
    cell_number(rows, "comparator", watchpoint->comparator);
    cell_string(rows, "access", access_of(watchpoint));
    if (watchpoint->value_size) {
        cell_number(rows, "value", watchpoint->value);
        cell_number(rows, "size", watchpoint->value_size);
    }
    if (watchpoint->address_size)
        cell_hex(rows, "address", watchpoint->address);
    if (watchpoint->pc_size != sizeof watchpoint->pc)
        return;
    cell_hex(rows, "pc", watchpoint->pc);
    cw_location place = cw_capture_locate(capture, event->view, watchpoint->pc);
    if (place.function)
        cell_string(rows, "function", cw_function_name(place.module, place.function));
}

static int run(const struct options *options, struct output *output)
{
    struct input input;
    input_open_and_start(&input, options, options->inputs[0], output, CW_DECODE_EVENTS);
    struct text *text = &output->text;
    struct rows rows = {.text = text};
    if (options->format == FORMAT_CSV)
        rows = rows_csv(text, "time,source,comparator,access,value,size,address,pc,function");
    output->is_empty = true;
    cw_event events[EVENT_BATCH];
    for (size_t count; (count = input_read(&input, events, EVENT_BATCH));) {
        for (const cw_event *event = events; event < events + count; event++) {
            if (event->type != CW_EVENT_WATCHPOINT)
                continue;
            if (options->format == FORMAT_TEXT) {
                if (output->is_empty)
                    add_headings(output, input.capture);
                add_line(text, input.capture, event);
            } else {
                rows.columns ? row_begin(&rows) : json_begin(text);
                add_cells(&rows, input.capture, event);
                rows.columns ? row_end(&rows) : json_end(text);
            }
            output->is_empty = false;
        }
    }
    int status = input_conclude(&input);
    if (output->is_empty && status == EXIT_SUCCESS)
        say("no watchpoint matched in this trace; set a DWT comparator to trace a variable's "
            "value");
    input_close(&input);
    return status;
}

const struct command watch_command = {
    .name = "watch",
    .summary = "the values that a Cortex-M's watchpoints saw",
    .description =
        "Lists each access that a DWT comparator traced, with its time and value. To plot\n"
        "the values beside the interrupts, use 'corewalk calls --format perfetto'.",
    .formats = (const char *const[]){"text", "json", "csv", NULL},
    .options = INPUT_OPTIONS,
    .run = run,
};
