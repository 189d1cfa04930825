#include "analysis/annotation_parts.h"

enum {
    MNEMONIC_WIDTH = 8
};

void add_disassembly(struct annotation_writer *writer, struct text *text, const cw_module *module,
                     const cw_counted_instruction *instruction, const cw_counted_instruction *first)
{
    const uint8_t *bytes;
    cw_module_code(module, instruction->address, &bytes);
    if (instruction == first || instruction[-1].isa != instruction->isa)
        disassembler_start(writer->disassembler, &writer->source, instruction->isa);
    struct disassembly shown =
        disassembler_next(writer->disassembler, bytes, instruction->size, instruction->address);
    size_t start = text->size;
    text_add(text, shown.mnemonic ?: ".inst");
    if (shown.mnemonic && !*shown.operands)
        return;
    text_char(text, ' ');
    text_pad(text, start, writer->is_text ? MNEMONIC_WIDTH : 0);
    text_add(text, shown.mnemonic ? shown.operands : "0x");
    size_t unit = instruction->isa == CW_ISA_T32 ? 2 : 4;
    for (size_t at = 0; !shown.mnemonic && at < instruction->size; at += unit) {
        uint32_t value = 0;
        memcpy(&value, bytes + at, unit);
        text_hex_digits(text, value, 2 * unit);
    }
}

uint64_t unknown_outcomes(const cw_counted_instruction *instruction)
{
    return instruction->is_conditional
               ? instruction->count - instruction->passed - instruction->failed
               : 0;
}

uint64_t count_taken_targets(const cw_annotation *annotation,
                             const cw_counted_instruction *instruction)
{
    uint64_t taken = 0;
    for (uint32_t i = 0; i < instruction->target_count; i++) {
        const cw_branch_count *target = &annotation->targets[instruction->first_target + i];
        taken += target->count && target->to != CW_NO_ADDRESS;
    }
    return taken;
}

static int compare_lines(const void *left, const void *right, void *context)
{
    const char *own_file = *(const char **)context;
    const cw_counted_instruction *a = *(const cw_counted_instruction *const *)left;
    const cw_counted_instruction *b = *(const cw_counted_instruction *const *)right;
    if (a->file == b->file)
        return a->line != b->line ? (a->line > b->line ? 1 : -1) : (a > b) - (a < b);
    if (a->file == own_file || !b->file)
        return -1;
    return b->file == own_file || !a->file ? 1 : strcmp(a->file, b->file);
}

struct line_order order_by_line(const cw_annotation *annotation)
{
    size_t count = annotation->count, size = sizeof(const cw_counted_instruction *);
    const cw_counted_instruction **order = must(calloc(count + 1, size));
    for (size_t i = 0; i < count; i++)
        order[i] = &annotation->instructions[i];
    const char *own_file = count && order[0]->file ? order[0]->file : "";
    qsort_r(order, count, size, compare_lines, &own_file);
    return (struct line_order){order, count, 0};
}

bool next_counted_line(struct line_order *order, struct counted_line *line)
{
    *line = (struct counted_line){.instructions = order->instructions + order->next};
    for (; order->next < order->count; order->next++, line->length++) {
        const cw_counted_instruction *each = order->instructions[order->next];
        if (each->file != line->instructions[0]->file || each->line != line->instructions[0]->line)
            break;
        line->count = each->count > line->count ? each->count : line->count;
        line->executed += each->count;
        line->cycles += each->cycles;
        line->samples += each->samples;
    }
    return line->length;
}
