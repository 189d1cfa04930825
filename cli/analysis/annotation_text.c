/* An annotated function as text: counts beside its instructions or source lines. */
#include <inttypes.h>

#include "analysis/annotation_parts.h"
#include "analysis/columns.h"

enum {
    LONGEST_FILLED_GAP = 8, /* of source lines with no code that are shown between two with code */
    INSTRUCTION_WIDTH = 36,
};

struct widths {
    size_t count, cycles, samples, address;
    uint64_t instructions; /* that the function ran */
};

/* A share is never rounded to all or nothing. */
static void add_outcomes(struct text *text, const cw_counted_instruction *instruction)
{
    const char *verb = instruction->waypoint == CW_WAYPOINT_NONE ? "passed" : "taken";
    uint64_t passed = instruction->passed, known = passed + instruction->failed;
    double share = known ? 100.0 * (double)passed / (double)known : 0;
    if (!known)
        text_add(text, "outcome unknown");
    else if (!passed || passed == known)
        text_printf(text, "%s %s", passed ? "always" : "never", verb);
    else
        text_printf(text, "%s %.1f%%", verb, share < 0.1 ? 0.1 : share > 99.9 ? 99.9 : share);
    if (known && unknown_outcomes(instruction))
        text_printf(text, " where known, %" PRIu64 " unknown", unknown_outcomes(instruction));
}

/* For coverage, the first column marks what was missed with ! and what is unknown with ?. */
static char coverage_mark(const cw_annotation *annotation,
                          const cw_counted_instruction *instruction)
{
    bool lacks_a_way = instruction->is_conditional && !(instruction->passed && instruction->failed);
    if (!instruction->count || (lacks_a_way && !unknown_outcomes(instruction)) ||
        (instruction->has_table &&
         count_taken_targets(annotation, instruction) < instruction->target_count))
        return '!';
    bool is_open = instruction->waypoint == CW_WAYPOINT_INDIRECT_BRANCH && !instruction->has_table;
    return lacks_a_way || is_open ? '?' : ' ';
}

static void add_counts(struct annotation_writer *writer, const struct widths *widths,
                       const struct counted_line *counts)
{
    struct text *text = &writer->output->text;
    size_t start = text->size;
    size_t width = 0;
    if (writer->has_instructions) {
        if (counts)
            column_number(text, counts->count, widths->count);
        width += widths->count + 2;
    }
    if (writer->has_instructions && !writer->disassembler) {
        if (counts)
            column_percent(text, counts->executed, widths->instructions);
        width += PERCENT_WIDTH + 2;
    }
    const uint64_t others[] = {counts ? counts->cycles : 0, counts ? counts->samples : 0};
    const size_t other_widths[] = {widths->cycles, widths->samples};
    for (size_t i = 0; i < 2; i++) {
        text_pad(text, start, width);
        if (others[i])
            column_number(text, others[i], other_widths[i]);
        width += other_widths[i] ? other_widths[i] + 2 : 0;
    }
    text_pad(text, start, width);
}

static void add_targets(struct annotation_writer *writer, const struct widths *widths,
                        const cw_annotation *annotation, const cw_counted_instruction *instruction)
{
    struct text *text = &writer->output->text;
    for (uint32_t i = 0; i < instruction->target_count; i++) {
        const cw_branch_count *target = &annotation->targets[instruction->first_target + i];
        text_add(text, target->count ? "  " : "! ");
        add_counts(writer, widths, &(struct counted_line){.count = target->count});
        text_pad(text, text->size, widths->address + 4);
        if (target->to == CW_NO_ADDRESS)
            text_add(text, "to another module, or not traced\n");
        else
            text_printf(text, "to 0x%" PRIx64 "\n", target->to);
    }
}

static void add_source_text(struct annotation_writer *writer, const char *code)
{
    struct text *text = &writer->output->text;
    for (; code && *code == '\t'; code++)
        text_add(text, "    ");
    text_escaped(text, code ?: "");
}

static void add_instruction_text(struct annotation_writer *writer, const struct widths *widths,
                                 const cw_module *module, const cw_annotation *annotation,
                                 const cw_counted_instruction *instruction)
{
    struct text *text = &writer->output->text;
    bool colour = writer->output->colour, is_first = instruction == annotation->instructions;
    if (instruction->file && (writer->shows_source || writer->for_coverage) &&
        (is_first || instruction[-1].line != instruction->line ||
         instruction[-1].file != instruction->file)) {
        text_add(text, "  ");
        add_counts(writer, widths, NULL);
        text_style(text, colour, STYLE_MAGENTA);
        text_escaped(text, basename(instruction->file));
        text_printf(text, ":%" PRIu32, instruction->line);
        text_style(text, colour, STYLE_PLAIN);
        const char *code = source_files_line(&writer->files, instruction->file, instruction->line);
        text_add(text, code && *code ? "  " : "");
        add_source_text(writer, code);
        text_char(text, '\n');
    }
    char mark = ' ';
    if (writer->for_coverage)
        mark = coverage_mark(annotation, instruction);
    text_style(text, colour, mark == '!' ? STYLE_RED : mark == '?' ? STYLE_YELLOW : "");
    text_printf(text, "%c ", mark);
    add_counts(writer, widths,
               &(struct counted_line){.count = instruction->count,
                                      .cycles = instruction->cycles,
                                      .samples = instruction->samples});
    text_printf(text, "%*" PRIx64 "  ", (int)widths->address, instruction->address);
    size_t start = text->size;
    add_disassembly(writer, text, module, instruction, annotation->instructions);
    bool has_outcomes = instruction->is_conditional && instruction->count;
    bool is_jump = instruction->has_table ||
                   (writer->for_coverage && instruction->waypoint == CW_WAYPOINT_INDIRECT_BRANCH);
    if (has_outcomes || is_jump) {
        text_pad(text, start, INSTRUCTION_WIDTH);
        text_add(text, "  ");
    }
    if (has_outcomes)
        add_outcomes(text, instruction);
    if (is_jump)
        text_printf(text, "%s%s", has_outcomes ? "; " : "",
                    instruction->has_table ? "jump table" : "other targets unknown");
    text_style(text, colour && mark != ' ', STYLE_PLAIN);
    text_char(text, '\n');
    add_targets(writer, widths, annotation, instruction);
}

static void add_line_text(struct annotation_writer *writer, const struct widths *widths,
                          const struct counted_line *line, const cw_counted_instruction *before)
{
    struct text *text = &writer->output->text;
    const cw_counted_instruction *first = line->instructions[0];
    bool is_new_file = !before || before->file != first->file;
    bool is_near = !is_new_file && first->line - before->line <= LONGEST_FILLED_GAP + 1;
    if (!is_near) {
        text_add(text, "  ");
        add_counts(writer, widths, NULL);
        text_style(text, writer->output->colour, STYLE_MAGENTA);
        text_escaped(text, !is_new_file ? "..." : first->file ?: "(code with no line)");
        text_style(text, writer->output->colour, STYLE_PLAIN);
        text_char(text, '\n');
    }
    for (uint32_t number = is_near ? before->line + 1 : first->line;; number++) {
        const char *code =
            first->file ? source_files_indented_line(&writer->files, first->file, number) : NULL;
        if (number < first->line && !code)
            continue;
        text_add(text, "  ");
        add_counts(writer, widths, number == first->line ? line : NULL);
        if (first->file)
            text_printf(text, "%5" PRIu32 "%s", number, code && *code ? "  " : "");
        add_source_text(writer, code);
        if (number == first->line)
            break;
        text_char(text, '\n');
    }
    text_style(text, writer->output->colour, STYLE_DIM);
    const char *separator = "   [";
    for (size_t i = 0; i < line->length; i++) {
        const cw_counted_instruction *instruction = line->instructions[i];
        if (instruction->is_conditional && instruction->waypoint && instruction->count) {
            text_add(text, separator);
            add_outcomes(text, instruction);
            separator = ", ";
        }
    }
    text_add(text, *separator == ',' ? "]" : "");
    text_style(text, writer->output->colour, STYLE_PLAIN);
    text_char(text, '\n');
}

static struct widths measure(const struct annotation_writer *writer,
                             const cw_annotation *annotation)
{
    uint64_t most = 0, cycles = 0, samples = 0, instructions = 0, address = 1;
    for (size_t i = 0; i < annotation->count; i++) {
        const cw_counted_instruction *instruction = &annotation->instructions[i];
        most = instruction->count > most ? instruction->count : most;
        instructions += instruction->count;
        cycles += instruction->cycles;
        samples += instruction->samples;
        address |= instruction->address;
    }
    return (struct widths){column_width("count", most),
                           writer->has_cycles ? column_width("cycles", cycles) : 0,
                           writer->has_samples ? column_width("samples", samples) : 0,
                           (67 - __builtin_clzll(address)) / 4, instructions};
}

static void add_lines(struct annotation_writer *writer, const struct widths *widths,
                      const cw_annotation *annotation)
{
    struct line_order order = order_by_line(annotation);
    const cw_counted_instruction *before = NULL;
    for (struct counted_line line; next_counted_line(&order, &line); before = *line.instructions)
        add_line_text(writer, widths, &line, before);
    free(order.instructions);
}

void write_annotation_text(struct annotation_writer *writer, const cw_routine *routine,
                           const cw_annotation *annotation)
{
    struct text *text = &writer->output->text;
    struct widths widths = measure(writer, annotation);
    text_add(text, "  ");
    if (writer->has_instructions)
        column_heading(text, "count", widths.count);
    if (writer->has_instructions && !writer->disassembler)
        column_heading(text, "%", PERCENT_WIDTH);
    if (writer->has_cycles)
        column_heading(text, "cycles", widths.cycles);
    if (writer->has_samples)
        column_heading(text, "samples", widths.samples);
    text_add(text, writer->disassembler ? "instruction\n" : " line\n");
    if (!writer->disassembler)
        add_lines(writer, &widths, annotation);
    for (size_t i = 0; writer->disassembler && i < annotation->count; i++) {
        add_instruction_text(writer, &widths, routine->module, annotation,
                             &annotation->instructions[i]);
        output_drain(writer->output);
    }
    text_char(text, '\n');
}
