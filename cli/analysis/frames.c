#include "analysis/frames.h"

#include <inttypes.h>

#include "analysis/columns.h"
#include "listing/disassembler.h"

enum {
    LONGEST_CYCLE = 16, /* of frames that is looked for in mutual recursion */
    WIDEST_COLUMN = 40, /* a longer name does not widen its column */
};

void add_processor(struct text *text, const cw_capture *capture, size_t source, uint32_t view)
{
    const cw_source *described = cw_capture_source(capture, source);
    cw_call_tree tree = {cw_capture_thread(capture, view), .trace_id = -1, .context_id = -1};
    text_printf(text, "id %d", described->id);
    if (described->cpu >= 0)
        text_printf(text, ", cpu %d", described->cpu);
    if (tree.thread.name || tree.thread.pid >= 0)
        text_add(text, ", ");
    add_thread_name(text, &tree);
}

void json_processor(struct text *text, const cw_capture *capture, size_t source, uint32_t view)
{
    const cw_source *described = cw_capture_source(capture, source);
    cw_thread thread = cw_capture_thread(capture, view);
    json_number(text, "source", described->id);
    if (described->cpu >= 0)
        json_number(text, "cpu", described->cpu);
    if (thread.name)
        json_string(text, "thread", thread.name);
    if (thread.pid >= 0)
        json_number(text, "pid", thread.pid);
    if (thread.tid >= 0)
        json_number(text, "tid", thread.tid);
}

static void add_function(struct text *text, const cw_frame *frame)
{
    if (frame->function) {
        text_escaped(text, frame->function);
    } else if (frame->module) {
        text_escaped(text, basename(cw_module_path(frame->module)));
        if (frame->module_address != CW_NO_ADDRESS)
            text_printf(text, "+0x%" PRIx64, frame->module_address);
    } else {
        text_add(text, "(no code)");
    }
}

static void add_line(struct text *text, const cw_frame *frame)
{
    text_escaped(text, basename(frame->file));
    text_printf(text, ":%" PRIu32, frame->line);
}

void add_frame_place(struct output *output, const cw_frame *frame)
{
    struct text *text = &output->text;
    text_style(text, output->colour, STYLE_BOLD);
    add_function(text, frame);
    text_style(text, output->colour, STYLE_PLAIN);
    if (frame->file) {
        text_add(text, " at ");
        text_style(text, output->colour, STYLE_MAGENTA);
        add_line(text, frame);
        text_style(text, output->colour, STYLE_PLAIN);
    } else if (frame->function && frame->module) {
        text_add(text, " from ");
        text_escaped(text, basename(cw_module_path(frame->module)));
    }
}

static const char *source_of(struct source_files *files, const cw_frame *frame)
{
    const char *code = frame->file ? source_files_line(files, frame->file, frame->line) : NULL;
    return code && *code ? code : NULL;
}

void add_frame_source(struct output *output, struct source_files *files, const cw_frame *frame)
{
    const char *code = source_of(files, frame);
    if (!code)
        return;
    text_printf(&output->text, "%10" PRIu32 "  ", frame->line);
    text_escaped(&output->text, code);
    text_char(&output->text, '\n');
}

void add_instruction_at(struct output *output, const cw_capture *capture, size_t source,
                        uint32_t view, uint64_t address, cw_isa isa)
{
    const uint8_t *code;
    size_t available = cw_capture_code(capture, view, address, &code);
    size_t size = cw_instruction_size(isa, code, available);
    if (!size || !disassembler_is_installed())
        return;
    struct disassembler *disassembler = disassembler_new();
    disassembler_start(disassembler, cw_capture_source(capture, source), isa);
    struct disassembly shown = disassembler_next(disassembler, code, size, address);
    if (shown.mnemonic)
        text_printf(&output->text, "%#10" PRIx64 "  %s%s%s\n", address, shown.mnemonic,
                    *shown.operands ? " " : "", shown.operands);
    disassembler_free(disassembler);
}

static bool frames_match(const cw_frame *a, const cw_frame *b)
{
    return a->kind == b->kind && a->address == b->address && a->function == b->function &&
           a->count == b->count;
}

/* How many frames from `first` on only repeat, in whole cycles, the `length` that are before it. */
static size_t count_repeats(const cw_frame *frames, size_t count, size_t first, size_t *length)
{
    for (*length = 2; *length <= LONGEST_CYCLE && *length <= first; ++*length) {
        size_t end = first;
        while (end < count && frames_match(&frames[end], &frames[end - *length]))
            end++;
        if (end - first >= 2 * *length)
            return (end - first) / *length * *length;
    }
    return 0;
}

static void add_frame(struct output *output, const cw_frame *frame, uint64_t number,
                      size_t address_width)
{
    struct text *text = &output->text;
    size_t start = text->size;
    text_printf(text, "  #%" PRIu64 " ", number);
    text_pad(text, start, 7);
    start = text->size;
    if (frame->address != CW_NO_ADDRESS)
        text_hex(text, frame->address);
    text_align_right(text, start, address_width);
    text_add(text, "  ");
    add_frame_place(output, frame);
    if (frame->kind != CW_FRAME_FUNCTION)
        text_add(text, frame->kind == CW_FRAME_INLINED ? " (inlined)" : " (tail call)");
    if (frame->count > 1)
        text_printf(text, ", %" PRIu64 " times", frame->count);
}

void add_stack(struct output *output, const cw_frame *frames, size_t count, cw_stack_base base)
{
    static const char *const bases[] = {
        [CW_BASE_TRACE_START] = "the trace does not reach back to any callers",
        [CW_BASE_GAP] = "any callers were lost at a gap in the trace",
        [CW_BASE_MOVED] = "the thread moved to another processor, so its callers are shown there",
    };
    struct text *text = &output->text;
    uint64_t highest = 1, number = 0;
    for (size_t i = 0; i < count; i++)
        highest |= frames[i].address == CW_NO_ADDRESS ? 0 : frames[i].address;
    size_t address_width = 2 + (67 - __builtin_clzll(highest)) / 4;
    for (size_t i = 0, length; i < count;) {
        size_t repeats = count_repeats(frames, count, i, &length);
        const cw_frame *frame = &frames[i];
        if (repeats)
            text_printf(text, "  ... the last %zu frames, %zu more times", length,
                        repeats / length);
        else if (frame->kind == CW_FRAME_OMITTED)
            text_printf(text, "  ... %" PRIu64 " more frames", frame->count);
        else if (frame->kind != CW_FRAME_EXCEPTION)
            add_frame(output, frame, number, address_width);
        else {
            text_add(text, "  -- exception ");
            text_escaped(text, frame->function);
        }
        text_char(text, '\n');
        for (size_t end = i + (repeats ?: 1); i < end; i++)
            number += frames[i].kind == CW_FRAME_EXCEPTION ? 0 : frames[i].count;
    }
    if (base != CW_BASE_ENTRY)
        text_printf(text, "  ... %s\n", bases[base]);
}

static size_t widen(size_t width, struct text *scratch)
{
    size_t size = scratch->size;
    scratch->size = 0;
    return size > width && size <= WIDEST_COLUMN ? size : width;
}

void add_history(struct output *output, struct source_files *files, const cw_frame *lines,
                 size_t count)
{
    struct text *text = &output->text, scratch = {0};
    size_t function_width = 0, line_width = 0;
    uint64_t most = 0;
    for (size_t i = 0; i < count; i++) {
        most = lines[i].count > most ? lines[i].count : most;
        if (!lines[i].file)
            continue;
        add_function(&scratch, &lines[i]);
        function_width = widen(function_width, &scratch);
        add_line(&scratch, &lines[i]);
        line_width = widen(line_width, &scratch);
    }
    text_free(&scratch);
    for (const cw_frame *line = lines; line < lines + count; line++) {
        text_add(text, "  ");
        column_number(text, line->count, column_width("", most));
        if (line->kind != CW_FRAME_FUNCTION)
            text_printf(text, "-- %s ", cw_frame_kind_name(line->kind));
        size_t start = text->size;
        add_function(text, line);
        if (line->kind == CW_FRAME_GAP && line->address != CW_NO_ADDRESS)
            text_printf(text, " at 0x%" PRIx64, line->address);
        const char *code = source_of(files, line);
        if (line->file) {
            text_pad(text, start, function_width);
            text_add(text, "  ");
            text_style(text, output->colour, STYLE_MAGENTA);
            start = text->size;
            add_line(text, line);
            text_pad(text, start, code ? line_width : 0);
            text_style(text, output->colour, STYLE_PLAIN);
        }
        if (code) {
            text_add(text, "  ");
            text_escaped(text, code);
        }
        text_char(text, '\n');
    }
}

void json_frame(struct text *text, const cw_frame *frame)
{
    if (frame->address != CW_NO_ADDRESS)
        json_hex(text, "address", frame->address);
    if (frame->function)
        json_string(text, "function", frame->function);
    if (frame->file) {
        json_string(text, "file", frame->file);
        json_number(text, "line", frame->line);
    }
    if (frame->module)
        json_string(text, "module", cw_module_path(frame->module));
    if (frame->module && frame->module_address != frame->address)
        json_hex(text, "module_address", frame->module_address);
}

void json_frames(struct text *text, const char *key, const cw_frame *frames, size_t count)
{
    json_array(text, key);
    for (size_t i = 0; i < count; i++) {
        json_object_on_line(text);
        json_frame(text, &frames[i]);
        json_string(text, "kind", cw_frame_kind_name(frames[i].kind));
        json_number(text, "count", frames[i].count);
        json_end_object(text);
    }
    json_end_array(text);
}
