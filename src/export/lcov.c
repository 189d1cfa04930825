/* Coverage as an lcov tracefile.
 *
 * lcov 2 refuses a file that it finds inconsistent. It takes a function to own the lines up to the
 * next function, and wants the function to be hit exactly if one of those is. It also wants a line
 * with branches to be hit exactly if one of them is. Optimised code and partial traces break both
 * rules, so such records are adjusted here. The lines' counts are never changed. Giving functions
 * their end lines would be simpler, but lcov 1 would read those as names. */
#include <inttypes.h>
#include <search.h>

#include <corewalk/coverage.h>

#include "export/exporter.h"

struct lcov_writer {
    struct text *text;
    const cw_covered_file *file;
    void *symbols;   /* a tsearch tree of those written for the file */
    cw_ratio ratio;  /* of the records of one kind in the file */
    size_t left_out; /* functions and branches, in all files */
};

static void write_ratio(struct lcov_writer *writer, const char *kind)
{
    text_printf(writer->text, "%sF:%" PRIu64 "\n%sH:%" PRIu64 "\n", kind, writer->ratio.all, kind,
                writer->ratio.covered);
    writer->ratio = (cw_ratio){0};
}

static void count_record(struct lcov_writer *writer, uint64_t count)
{
    writer->ratio.all++;
    writer->ratio.covered += count != 0;
}

static void write_function(struct lcov_writer *writer, uint32_t line, const char *symbol,
                           uint64_t calls)
{
    text_printf(writer->text, "FN:%u,", line);
    text_escaped(writer->text, symbol);
    text_printf(writer->text, "\nFNDA:%" PRIu64 ",", calls);
    text_escaped(writer->text, symbol);
    text_char(writer->text, '\n');
    count_record(writer, calls);
}

static int compare_symbols(const void *left, const void *right)
{
    return strcmp(left, right);
}

static void keep_symbol(void *symbol __attribute__((unused)))
{
}

/* Writes the functions that begin on one line, and says whether lcov will take the lines after
 * them to be in a function that was hit. `first_hit` is the first of those lines that ran, if any.
 * A function that ran was called at least once, even if that was before the trace began. */
static bool write_group(struct lcov_writer *writer, const cw_covered_function *first,
                        const cw_covered_function *end, const cw_covered_line *first_hit,
                        bool was_hit)
{
    bool any_ran = false, is_written = false, is_hit = false;
    for (const cw_covered_function *function = first; function < end; function++)
        any_ran |= function->ran && !tfind(function->symbol, &writer->symbols, compare_symbols);
    for (const cw_covered_function *function = first; function < end; function++) {
        /* A part that the compiler split off, such as f.cold, lies among the lines of f. */
        bool is_unhit_part = first_hit && !any_ran &&
                             (first_hit->line == function->line || strchr(function->symbol, '.'));
        if (is_unhit_part || (function->ran && !first_hit) ||
            tfind(function->symbol, &writer->symbols, compare_symbols)) {
            writer->left_out++;
            continue;
        }
        writer->text->failed |= !tsearch(function->symbol, &writer->symbols, compare_symbols);
        write_function(writer, function->line, function->symbol, function->calls ?: function->ran);
        is_written = true;
        is_hit |= function->ran;
    }
    return is_written ? is_hit : was_hit;
}

static void write_functions(struct lcov_writer *writer)
{
    const cw_covered_file *file = writer->file;
    size_t line = 0;
    bool is_hit = true; /* lines before the first function belong to none */
    for (size_t i = 0, next = 0; i < file->function_count; i = next) {
        while (next < file->function_count && file->functions[next].line == file->functions[i].line)
            next++;
        uint64_t end = next < file->function_count ? file->functions[next].line : UINT64_MAX;
        const cw_covered_line *first_hit = NULL;
        bool has_lines = false;
        for (; line < file->line_count && file->lines[line].line < end; line++) {
            if (file->lines[line].line < file->functions[i].line)
                continue;
            has_lines = true;
            if (!first_hit && file->lines[line].count)
                first_hit = &file->lines[line];
        }
        if (has_lines)
            is_hit =
                write_group(writer, &file->functions[i], file->functions + next, first_hit, is_hit);
        else
            writer->left_out += next - i;
        /* These lines are of a function that is always inlined, or that holds a lambda. */
        if (first_hit && !is_hit) {
            struct text name = {0};
            text_printf(&name, "code_from_line_%u", first_hit->line);
            write_function(writer, first_hit->line, text_terminated(&name), first_hit->count);
            writer->text->failed |= name.failed;
            text_free(&name);
            is_hit = true;
        }
    }
    tdestroy(writer->symbols, keep_symbol);
    writer->symbols = NULL;
    write_ratio(writer, "FN");
}

/* Each branch instruction is a block with two ways, taken first. A dash says that it never ran. */
static void write_branch(struct lcov_writer *writer, const cw_covered_branch *branch, size_t block,
                         bool line_ran)
{
    bool ran = line_ran && (branch->taken || branch->not_taken);
    for (int way = 0; way < 2; way++) {
        uint64_t count = way ? branch->not_taken : branch->taken;
        text_printf(writer->text, "BRDA:%u,%zu,%d,", branch->line, block, way);
        if (ran)
            text_decimal(writer->text, count);
        else
            text_char(writer->text, '-');
        text_char(writer->text, '\n');
        count_record(writer, ran && count);
    }
}

/* Every branch is on one of the file's lines. */
static void write_branches(struct lcov_writer *writer)
{
    const cw_covered_file *file = writer->file;
    for (size_t i = 0, next = 0; i < file->line_count; i++) {
        size_t first = next;
        bool line_ran = file->lines[i].count, any_ran = false;
        for (; next < file->branch_count && file->branches[next].line == file->lines[i].line;
             next++)
            any_ran |= file->branches[next].taken || file->branches[next].not_taken;
        if (line_ran && !any_ran)
            writer->left_out += next - first;
        else
            for (size_t j = first; j < next; j++)
                write_branch(writer, &file->branches[j], j - first, line_ran);
    }
    write_ratio(writer, "BR");
}

static void write_lines(struct lcov_writer *writer)
{
    const cw_covered_file *file = writer->file;
    for (size_t i = 0; i < file->line_count; i++) {
        text_printf(writer->text, "DA:%u,%" PRIu64 "\n", file->lines[i].line, file->lines[i].count);
        count_record(writer, file->lines[i].count);
    }
    write_ratio(writer, "L");
}

void export_lcov(cw_exporter *exporter, cw_profile *profile)
{
    const cw_module *module;
    const cw_covered_file *files;
    size_t count;
    if (!export_find_module(exporter, profile, &module) ||
        !export_check(exporter, cw_profile_coverage(profile, module, &files, &count)))
        return;
    struct lcov_writer writer = {.text = &exporter->text};
    if (!count)
        export_fail(exporter, CW_ERROR_FORMAT,
                    "no code with a line table ran, so there is no tracefile to write");
    for (size_t i = 0; i < count; i++) {
        writer.file = &files[i];
        text_add(writer.text, "TN:\nSF:");
        text_escaped(writer.text, files[i].path);
        text_char(writer.text, '\n');
        write_functions(&writer);
        write_branches(&writer);
        write_lines(&writer);
        text_add(writer.text, "end_of_record\n");
        export_drain(exporter);
    }
    if (writer.left_out)
        export_note(
            exporter,
            "lcov would refuse %zu of the function and branch records as inconsistent with their "
            "lines, so they are left out; --format json has them all",
            writer.left_out);
}
