/* What the text and the tables of an annotation share. */
#ifndef CLI_ANNOTATION_PARTS_H
#define CLI_ANNOTATION_PARTS_H

#include "analysis/annotation.h"

/* The instructions of one source line in one function. */
struct counted_line {
    const cw_counted_instruction **instructions;
    size_t length;
    uint64_t count, executed, cycles, samples;
};

/* An annotation's instructions by source line, with the function's own file first. */
struct line_order {
    const cw_counted_instruction **instructions; /* for the caller to free */
    size_t count, next;
};

struct line_order order_by_line(const cw_annotation *annotation);

/* False after the last. */
bool next_counted_line(struct line_order *order, struct counted_line *line);

/* Call it for each instruction in order, from `first`. */
void add_disassembly(struct annotation_writer *writer, struct text *text, const cw_module *module,
                     const cw_counted_instruction *instruction,
                     const cw_counted_instruction *first);

uint64_t unknown_outcomes(const cw_counted_instruction *instruction);
uint64_t count_taken_targets(const cw_annotation *annotation,
                             const cw_counted_instruction *instruction);

void write_annotation_text(struct annotation_writer *writer, const cw_routine *routine,
                           const cw_annotation *annotation);
void write_annotation_rows(struct annotation_writer *writer, const cw_routine *routine,
                           const cw_annotation *annotation);

#endif
