/* The fields that say who ran, and where. */
#include "listing/fields.h"

#include "format/times.h"

enum {
    ID_WIDTH = 8,
    CPU_WIDTH = 8,
    THREAD_WIDTH = 31, /* the kernel's 15 characters of a name, and two IDs of 7 digits */
};

static void add_column(struct text *text, const char *label, uint64_t value, size_t width)
{
    size_t start = text->size;
    text_add(text, label);
    text_decimal(text, value);
    text_pad(text, start, width);
}

void field_source(const struct fields *fields, uint16_t source, uint8_t id)
{
    struct text *text = fields->text;
    if (source == CW_NO_SOURCE) {
        if (fields->json)
            json_null(text, "source");
        else
            text_add(text, "frames  ");
        return;
    }
    int cpu = cw_capture_source(fields->capture, source)->cpu;
    if (fields->json) {
        json_number(text, "source", id);
        if (cpu >= 0)
            json_number(text, "cpu", cpu);
    } else {
        add_column(text, "id ", id, ID_WIDTH);
        if (cpu >= 0)
            add_column(text, "cpu ", cpu, CPU_WIDTH);
    }
}

static void json_thread(struct text *text, cw_thread thread)
{
    if (thread.pid >= 0)
        json_number(text, "pid", thread.pid);
    json_number(text, "tid", thread.tid);
    if (thread.name)
        json_string(text, "thread", thread.name);
}

void field_thread(const struct fields *fields, uint32_t view)
{
    struct text *text = fields->text;
    cw_thread thread = cw_capture_thread(fields->capture, view);
    if (thread.tid < 0)
        return;
    if (fields->json) {
        json_thread(text, thread);
        return;
    }
    size_t start = text->size;
    text_escaped(text, thread.name ? thread.name : "?");
    /* A task of an RTOS has a name and no process, and its name is its own. */
    if (thread.pid >= 0)
        text_printf(text, " %d/%d", thread.pid, thread.tid);
    else if (!thread.name)
        text_printf(text, " ?/%d", thread.tid);
    text_pad(text, start, THREAD_WIDTH);
    text_char(text, ' ');
}

static void add_function(const struct fields *fields, const cw_location *location)
{
    struct text *text = fields->text;
    const char *name = cw_function_name(location->module, location->function);
    uint64_t offset = location->address - location->function->start;
    if (fields->json) {
        json_string(text, "function", name);
        json_hex(text, "function_offset", offset);
        return;
    }
    text_char(text, ' ');
    text_style(text, fields->colour, STYLE_GREEN);
    text_escaped(text, name);
    text_style(text, fields->colour, STYLE_PLAIN);
    if (offset) {
        text_char(text, '+');
        text_hex(text, offset);
    }
}

static void add_module(const struct fields *fields, const cw_location *location, bool relocated)
{
    struct text *text = fields->text;
    const char *path = cw_module_path(location->module);
    if (fields->json) {
        json_string(text, "module", path);
        json_hex(text, "module_address", location->address);
        return;
    }
    text_style(text, fields->colour, STYLE_DIM);
    text_add(text, " (");
    text_escaped(text, basename(path));
    if (relocated) {
        text_char(text, ' ');
        text_hex(text, location->address);
    }
    text_char(text, ')');
    text_style(text, fields->colour, STYLE_PLAIN);
}

void field_place(const struct fields *fields, uint32_t view, uint64_t address)
{
    cw_location location = cw_capture_locate(fields->capture, view, address);
    if (location.function)
        add_function(fields, &location);
    bool relocated = location.address != address;
    /* Each process has its own files, even at the addresses where they were linked. */
    bool in_process = cw_capture_thread(fields->capture, view).pid >= 0;
    if (location.module && (relocated || in_process || !(location.function || fields->json)))
        add_module(fields, &location, relocated);
}

void field_address(const struct fields *fields, const char *key, uint32_t view, uint64_t address)
{
    if (address != CW_NO_ADDRESS) {
        field_hex(fields, key, address);
        field_place(fields, view, address);
    }
}

void field_seconds(const struct fields *fields, uint64_t ticks)
{
    if (!cw_capture_clock(fields->capture))
        return;
    field_key(fields, "seconds");
    field_quote(fields);
    text_time(fields->text, CW_TIME_NANOSECONDS, cw_capture_nanoseconds(fields->capture, ticks));
    field_quote(fields);
}
