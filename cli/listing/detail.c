/* Steps through a range, instruction by instruction. */
#include "listing/detail.h"

enum {
    DEEPEST_INLINING = 32,
    INDENT = 10,
    OPCODE_WIDTH = 11,
    MNEMONIC_WIDTH = 8,
};

/* The parts of a range to show in one pass over it. */
enum {
    SHOW_LINES = 1,
    SHOW_INSTRUCTIONS = 2,
};

struct listed_instruction {
    uint64_t address;
    const uint8_t *bytes;
    size_t size;
    cw_isa isa;
};

/* An instruction's line, then those that it was inlined at. */
struct source_position {
    cw_line lines[DEEPEST_INLINING];
    size_t depth;
};

void detail_start(struct detail *detail, const struct output *output, bool instructions,
                  bool source, unsigned address_width)
{
    *detail = (struct detail){.disassembler = instructions ? disassembler_new() : NULL,
                              .source = source,
                              .files.output = output,
                              .address_width = address_width};
}

void detail_free(struct detail *detail)
{
    disassembler_free(detail->disassembler);
    source_files_free(&detail->files);
}

/* As objdump shows it: a word, or T32's halfwords in order. */
static void add_opcode(struct text *text, const struct listed_instruction *instruction,
                       const char *between)
{
    size_t unit = instruction->isa == CW_ISA_T32 ? 2 : 4;
    for (size_t at = 0; at < instruction->size; at += unit) {
        uint32_t value = 0;
        memcpy(&value, instruction->bytes + at, unit);
        text_add(text, at ? between : "");
        text_hex_digits(text, value, 2 * unit);
    }
}

static void add_disassembly(struct text *text, struct disassembly disassembly,
                            const struct listed_instruction *instruction, size_t mnemonic_width)
{
    size_t start = text->size;
    text_add(text, disassembly.mnemonic ? disassembly.mnemonic : ".inst");
    if (disassembly.mnemonic && !*disassembly.operands)
        return;
    text_char(text, ' ');
    text_pad(text, start, mnemonic_width);
    text_add(text, disassembly.mnemonic ? disassembly.operands : "0x");
    if (!disassembly.mnemonic)
        add_opcode(text, instruction, "");
}

static void add_instruction(const struct detail *detail, const struct fields *fields,
                            const struct listed_instruction *instruction)
{
    struct text *text = fields->text;
    struct disassembly disassembly = disassembler_next(detail->disassembler, instruction->bytes,
                                                       instruction->size, instruction->address);
    if (fields->json) {
        json_object(text, NULL);
        json_hex(text, "address", instruction->address);
        json_open_string(text, "opcode");
        add_opcode(text, instruction, "");
        json_end_string(text);
        json_open_string(text, "text");
        add_disassembly(text, disassembly, instruction, 0);
        json_end_string(text);
        json_end_object(text);
        return;
    }
    text_char(text, '\n');
    text_style(text, fields->colour, STYLE_DIM);
    size_t start = text->size;
    text_hex_digits(text, instruction->address, 1);
    text_align_right(text, start, INDENT + detail->address_width);
    text_add(text, "  ");
    start = text->size;
    add_opcode(text, instruction, " ");
    text_pad(text, start, OPCODE_WIDTH);
    text_style(text, fields->colour, STYLE_PLAIN);
    add_disassembly(text, disassembly, instruction, MNEMONIC_WIDTH);
}

static void json_line(struct text *text, const cw_line *line)
{
    json_object(text, NULL);
    json_string(text, "file", line->file);
    json_number(text, "line", line->line);
    json_string(text, "function", line->function);
}

static void json_origin(struct text *text, const struct source_position *origin, uint64_t address)
{
    json_line(text, &origin->lines[0]);
    json_hex(text, "address", address);
    if (origin->depth > 1) {
        json_array(text, "inlined_at");
        for (size_t i = 1; i < origin->depth; i++) {
            json_line(text, &origin->lines[i]);
            json_end_object(text);
        }
        json_end_array(text);
    }
    json_end_object(text);
}

static void add_position(struct text *text, const cw_line *line)
{
    text_escaped(text, line->file ? basename(line->file) : "?");
    text_char(text, ':');
    text_decimal(text, line->line);
}

/* "sort.c:12 (swap, inlined at sort.c:40)  *a = *b;" */
static void add_origin(struct detail *detail, const struct fields *fields,
                       const struct source_position *origin)
{
    struct text *text = fields->text;
    const cw_line *lines = origin->lines;
    text_char(text, '\n');
    text_pad(text, text->size, INDENT);
    text_style(text, fields->colour, STYLE_MAGENTA);
    add_position(text, &lines[0]);
    for (size_t i = 1; i < origin->depth; i++) {
        text_add(text, i == 1 ? " (" : " in ");
        text_escaped(text, lines[i - 1].function ? lines[i - 1].function : "?");
        text_add(text, ", inlined at ");
        add_position(text, &lines[i]);
    }
    text_add(text, origin->depth > 1 ? ")" : "");
    text_style(text, fields->colour, STYLE_PLAIN);
    const char *code =
        lines->file ? source_files_line(&detail->files, lines->file, lines->line) : NULL;
    if (code && *code) {
        text_add(text, "  ");
        text_escaped(text, code);
    }
}

/* Moves `origin` on to an address. True if that is on another line, which is known. */
static bool reach_line(struct source_position *origin, const cw_capture *capture, uint32_t view,
                       uint64_t address)
{
    cw_location location = cw_capture_locate(capture, view, address);
    cw_line lines[DEEPEST_INLINING];
    size_t depth = location.module
                       ? cw_module_lines(location.module, location.address, lines, DEEPEST_INLINING)
                       : 0;
    bool moved = depth != origin->depth;
    for (size_t i = 0; i < depth; i++) {
        moved = moved || lines[i].line != origin->lines[i].line ||
                lines[i].file != origin->lines[i].file;
        origin->lines[i] = lines[i];
    }
    origin->depth = depth;
    return moved && depth;
}

static void add_parts(struct detail *detail, const struct fields *fields, const cw_event *event,
                      unsigned parts)
{
    const cw_range *range = &event->range;
    struct listed_instruction instruction = {.address = range->start, .isa = range->isa};
    struct source_position origin;
    origin.depth = 0;
    if (parts & SHOW_INSTRUCTIONS)
        disassembler_start(detail->disassembler, cw_capture_source(fields->capture, event->source),
                           range->isa);
    for (uint32_t i = 0; i < range->instructions; i++, instruction.address += instruction.size) {
        size_t available =
            cw_capture_code(fields->capture, event->view, instruction.address, &instruction.bytes);
        instruction.size = cw_instruction_size(range->isa, instruction.bytes, available);
        if (!instruction.size)
            return;
        if (parts & SHOW_LINES &&
            reach_line(&origin, fields->capture, event->view, instruction.address)) {
            detail->has_shown_line = true;
            if (fields->json)
                json_origin(fields->text, &origin, instruction.address);
            else
                add_origin(detail, fields, &origin);
        }
        if (parts & SHOW_INSTRUCTIONS)
            add_instruction(detail, fields, &instruction);
    }
}

static void json_part(struct detail *detail, const struct fields *fields, const cw_event *event,
                      const char *key, unsigned part)
{
    if (!part)
        return;
    json_array(fields->text, key);
    add_parts(detail, fields, event, part);
    json_end_array(fields->text);
}

void detail_add(struct detail *detail, const struct fields *fields, const cw_event *event)
{
    unsigned parts =
        (detail->source ? SHOW_LINES : 0) | (detail->disassembler ? SHOW_INSTRUCTIONS : 0);
    if (fields->json) {
        json_part(detail, fields, event, "lines", parts & SHOW_LINES);
        json_part(detail, fields, event, "asm", parts & SHOW_INSTRUCTIONS);
    } else if (parts) {
        add_parts(detail, fields, event, parts);
    }
}
