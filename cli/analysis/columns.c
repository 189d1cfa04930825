/* Writes cells, for a terminal and for JSON and CSV. */
#include "analysis/columns.h"

size_t column_width(const char *heading, uint64_t most)
{
    size_t digits = 1;
    while (most /= 10)
        digits++;
    size_t width = digits + (digits - 1) / 3;
    return width > strlen(heading) ? width : strlen(heading);
}

void column_heading(struct text *text, const char *heading, size_t width)
{
    text_printf(text, "%*s  ", (int)width, heading);
}

void column_number(struct text *text, uint64_t number, size_t width)
{
    size_t start = text->size;
    text_grouped(text, number);
    text_align_right(text, start, width);
    text_add(text, "  ");
}

void column_percent(struct text *text, uint64_t part, uint64_t whole)
{
    if (!whole) {
        column_heading(text, "-", PERCENT_WIDTH);
        return;
    }
    /* Only the whole is 100%. */
    uint64_t hundredths = (uint64_t)(10000.0 * (double)part / (double)whole + 0.5);
    hundredths -= part < whole && hundredths == 10000;
    size_t start = text->size;
    text_decimal(text, hundredths / 100);
    const char fraction[] = {'.', '0' + hundredths / 10 % 10, '0' + hundredths % 10, '%'};
    text_bytes(text, fraction, sizeof fraction);
    text_align_right(text, start, PERCENT_WIDTH);
    text_add(text, "  ");
}

void column_share_heading(struct text *text, const char *heading, size_t width)
{
    column_heading(text, heading, width);
    column_heading(text, "%", PERCENT_WIDTH);
}

void column_share(struct text *text, uint64_t part, uint64_t whole, size_t width)
{
    column_number(text, part, width);
    column_percent(text, part, whole);
}

void add_aside(struct output *output, const char *aside)
{
    text_add(&output->text, "  ");
    text_style(&output->text, output->colour, STYLE_DIM);
    text_escaped(&output->text, aside);
    text_style(&output->text, output->colour, STYLE_PLAIN);
}

void cell_routine(struct rows *rows, const cw_routine *routine)
{
    cell_string(rows, "function", routine->name);
    if (routine->function)
        cell_string(rows, "symbol", routine->function->symbol);
    if (routine->module)
        cell_string(rows, "module", cw_module_path(routine->module));
}

void cell_costs(struct rows *rows, cw_cost self, cw_cost total, bool has_cycles)
{
    cell_number(rows, "self", self.instructions);
    cell_number(rows, "total", total.instructions);
    if (has_cycles) {
        cell_number(rows, "self_cycles", self.cycles);
        cell_number(rows, "total_cycles", total.cycles);
    }
}

void cell_thread(struct rows *rows, const cw_call_tree *tree)
{
    cell_string(rows, "name", tree->thread.name);
    if (tree->thread.pid >= 0)
        cell_number(rows, "pid", tree->thread.pid);
    if (tree->thread.tid >= 0)
        cell_number(rows, "tid", tree->thread.tid);
    if (tree->trace_id >= 0)
        cell_number(rows, "source", tree->trace_id);
    if (tree->context_id >= 0)
        cell_number(rows, "context_id", tree->context_id);
}
