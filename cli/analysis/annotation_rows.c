/* An annotated function as JSON or CSV. */
#include "analysis/annotation_parts.h"
#include "analysis/columns.h"

static void add_count_cells(const struct annotation_writer *writer, struct rows *rows,
                            uint64_t cycles, uint64_t samples)
{
    if (writer->has_cycles)
        cell_number(rows, "cycles", cycles);
    if (writer->has_samples)
        cell_number(rows, "samples", samples);
}

static void add_outcome_cells(struct rows *rows, const cw_counted_instruction *instruction)
{
    bool is_branch = instruction->waypoint != CW_WAYPOINT_NONE;
    if (!instruction->is_conditional)
        return;
    cell_number(rows, is_branch ? "taken" : "passed", instruction->passed);
    cell_number(rows, is_branch ? "not_taken" : "failed", instruction->failed);
    cell_number(rows, "unknown", unknown_outcomes(instruction));
}

static void add_instruction_row(struct annotation_writer *writer, struct rows *rows,
                                const cw_routine *routine, const cw_annotation *annotation,
                                const cw_counted_instruction *instruction)
{
    struct text shown = {0};
    add_disassembly(writer, &shown, routine->module, instruction, annotation->instructions);
    row_begin(rows);
    if (rows->columns)
        cell_routine(rows, routine);
    cell_hex(rows, "address", instruction->address);
    cell_string(rows, "text", text_terminated(&shown));
    text_free(&shown);
    cell_string(rows, "file", instruction->file);
    if (instruction->file)
        cell_number(rows, "line", instruction->line);
    cell_number(rows, "count", instruction->count);
    add_count_cells(writer, rows, instruction->cycles, instruction->samples);
    add_outcome_cells(rows, instruction);
    if (rows->columns && instruction->target_count) {
        cell_number(rows, "targets_taken", count_taken_targets(annotation, instruction));
        if (instruction->has_table)
            cell_number(rows, "targets", instruction->target_count);
    } else if (instruction->target_count) {
        cell_bool(rows, "jump_table", instruction->has_table);
        json_array(rows->text, "targets");
        for (uint32_t i = 0; i < instruction->target_count; i++) {
            const cw_branch_count *target = &annotation->targets[instruction->first_target + i];
            json_object(rows->text, NULL);
            if (target->to != CW_NO_ADDRESS)
                json_hex(rows->text, "address", target->to);
            json_number(rows->text, "count", target->count);
            json_end_object(rows->text);
        }
        json_end_array(rows->text);
    }
    row_end(rows);
}

static void add_line_row(struct annotation_writer *writer, struct rows *rows,
                         const cw_routine *routine, const struct counted_line *line)
{
    const cw_counted_instruction *first = line->instructions[0];
    row_begin(rows);
    if (rows->columns)
        cell_routine(rows, routine);
    cell_string(rows, "file", first->file);
    if (first->file)
        cell_number(rows, "line", first->line);
    cell_number(rows, "count", line->count);
    cell_number(rows, "instructions", line->executed);
    add_count_cells(writer, rows, line->cycles, line->samples);
    if (!rows->columns) {
        json_array(rows->text, "branches");
        for (size_t i = 0; i < line->length; i++) {
            const cw_counted_instruction *instruction = line->instructions[i];
            if (!instruction->is_conditional || instruction->waypoint == CW_WAYPOINT_NONE)
                continue;
            json_object(rows->text, NULL);
            json_hex(rows->text, "address", instruction->address);
            add_outcome_cells(rows, instruction);
            json_end_object(rows->text);
        }
        json_end_array(rows->text);
    }
    row_end(rows);
}

static void json_coverage_count(struct text *text, const char *key, cw_coverage_count count)
{
    json_object(text, key);
    json_number(text, "covered", count.covered);
    json_number(text, "unknown", count.unknown);
    json_number(text, "all", count.all);
    json_end_object(text);
}

void json_coverage_counts(struct text *text, const cw_annotation *annotation)
{
    json_object(text, "summary");
    json_coverage_count(text, "instructions", annotation->executed);
    json_coverage_count(text, "branches", annotation->branches);
    json_coverage_count(text, "conditions", annotation->conditions);
    json_coverage_count(text, "jump_targets", annotation->jumps);
    json_end_object(text);
}

/* JSON has tables in each function. CSV has one table, whose rows name their functions. */
void write_annotation_rows(struct annotation_writer *writer, const cw_routine *routine,
                           const cw_annotation *annotation)
{
    struct text *text = &writer->output->text;
    bool is_json = !writer->rows.columns;
    if (is_json) {
        row_begin(&writer->rows);
        cell_routine(&writer->rows, routine);
        if (routine->function)
            cell_hex(&writer->rows, "address", routine->function->start);
    }
    if (is_json && writer->for_coverage)
        json_coverage_counts(text, annotation);
    if (writer->disassembler) {
        struct rows rows = is_json ? rows_json(text, "asm") : writer->rows;
        for (size_t i = 0; i < annotation->count; i++)
            add_instruction_row(writer, &rows, routine, annotation, &annotation->instructions[i]);
        if (is_json)
            rows_end(&rows);
    }
    if (writer->shows_source && (is_json || !writer->disassembler)) {
        struct rows rows = is_json ? rows_json(text, "lines") : writer->rows;
        struct line_order order = order_by_line(annotation);
        for (struct counted_line line; next_counted_line(&order, &line);)
            add_line_row(writer, &rows, routine, &line);
        free(order.instructions);
        if (is_json)
            rows_end(&rows);
    }
    if (is_json)
        row_end(&writer->rows);
}
