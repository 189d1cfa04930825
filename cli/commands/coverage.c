/* corewalk coverage: the lines, functions and branches that ran, of a binary built as usual. */
#include <inttypes.h>

#include "analysis/columns.h"
#include "analysis/exporter.h"
#include "analysis/instruction_coverage.h"
#include "analysis/load_profile.h"
#include "analysis/saved_coverage.h"

enum {
    FORMAT_TEXT,
    FORMAT_JSON,
    FORMAT_CSV,
    FORMAT_LCOV,
    FORMAT_COUNTS,
};

struct coverage {
    const cw_covered_file *files;
    size_t count;
    cw_covered_file all; /* its ratios only */
    /* The modules that have symbols but no line table. */
    struct bare_module {
        const char *path;
        cw_ratio functions;
    } * bare;
    size_t bare_count;
};

static void add_to(cw_ratio *sum, cw_ratio ratio)
{
    sum->covered += ratio.covered;
    sum->all += ratio.all;
}

static struct coverage find_coverage(const struct loaded_profile *loaded, cw_exporter *exporter)
{
    struct coverage coverage = {0};
    const cw_module *chosen;
    exporter_check(exporter, cw_exporter_module(exporter, loaded->profile, &chosen));
    check(cw_profile_coverage(loaded->profile, chosen, &coverage.files, &coverage.count));
    for (size_t i = 0; i < coverage.count; i++) {
        add_to(&coverage.all.line_ratio, coverage.files[i].line_ratio);
        add_to(&coverage.all.function_ratio, coverage.files[i].function_ratio);
        add_to(&coverage.all.branch_ratio, coverage.files[i].branch_ratio);
    }

    const cw_module_count *modules;
    size_t count;
    check(cw_profile_modules(loaded->profile, &modules, &count));
    coverage.bare = must(calloc(count + 1, sizeof *coverage.bare));
    for (size_t i = 0; i < count; i++) {
        const cw_module *module = modules[i].module;
        const cw_line_range *rows;
        if ((chosen && module != chosen) || cw_module_line_table(module, &rows))
            continue;
        struct bare_module *bare = &coverage.bare[coverage.bare_count];
        bare->path = cw_module_path(module);
        check(cw_profile_functions_run(loaded->profile, module, &bare->functions));
        coverage.bare_count += bare->functions.all != 0;
        say("%s has no line table; build it with -g, or install its debug file", bare->path);
    }
    if (!count)
        say("no instruction was decoded, so nothing is covered");
    return coverage;
}

static void add_ratio(struct text *text, cw_ratio ratio, size_t width)
{
    size_t start = text->size;
    if (ratio.all)
        text_printf(text, "%" PRIu64 "/%" PRIu64, ratio.covered, ratio.all);
    text_align_right(text, start, width);
    text_char(text, ' ');
    column_percent(text, ratio.covered, ratio.all);
}

static void add_row(struct text *text, const cw_covered_file *file, const char *name, size_t width)
{
    add_ratio(text, file->line_ratio, width);
    add_ratio(text, file->function_ratio, width);
    add_ratio(text, file->branch_ratio, width);
    text_escaped(text, name);
    text_char(text, '\n');
}

static void write_text(const struct coverage *coverage, struct output *output)
{
    struct text *text = &output->text;
    const cw_covered_file *all = &coverage->all;
    size_t width = 2 * column_width("99999", all->line_ratio.all + all->branch_ratio.all) + 1;
    text_style(text, output->colour, STYLE_BOLD);
    column_heading(text, "lines", width + 1 + PERCENT_WIDTH);
    column_heading(text, "functions", width + 1 + PERCENT_WIDTH);
    column_heading(text, "branches", width + 1 + PERCENT_WIDTH);
    text_add(text, "file");
    text_style(text, output->colour, STYLE_PLAIN);
    text_char(text, '\n');
    for (size_t i = 0; i < coverage->count; i++) {
        add_row(text, &coverage->files[i], coverage->files[i].path, width);
        output_drain(output);
    }
    if (coverage->count)
        add_row(text, all, "all source files", width);
    for (size_t i = 0; i < coverage->bare_count; i++)
        add_row(text, &(cw_covered_file){.function_ratio = coverage->bare[i].functions},
                coverage->bare[i].path, width);
}

static void add_ratio_cells(struct rows *rows, const char *key, const char *covered_key,
                            cw_ratio ratio)
{
    cell_number(rows, key, ratio.all);
    cell_number(rows, covered_key, ratio.covered);
}

/* The rows of the text, without their sum. */
static void write_csv(const struct coverage *coverage, struct output *output)
{
    struct rows rows = rows_csv(&output->text, "file,module,lines,lines_covered,functions,"
                                               "functions_covered,branches,branches_covered");
    for (size_t i = 0; i < coverage->count; i++) {
        const cw_covered_file *file = &coverage->files[i];
        row_begin(&rows);
        cell_string(&rows, "file", file->path);
        add_ratio_cells(&rows, "lines", "lines_covered", file->line_ratio);
        add_ratio_cells(&rows, "functions", "functions_covered", file->function_ratio);
        add_ratio_cells(&rows, "branches", "branches_covered", file->branch_ratio);
        row_end(&rows);
        output_drain(output);
    }
    for (size_t i = 0; i < coverage->bare_count; i++) {
        row_begin(&rows);
        cell_string(&rows, "module", coverage->bare[i].path);
        add_ratio_cells(&rows, "functions", "functions_covered", coverage->bare[i].functions);
        row_end(&rows);
    }
    rows_end(&rows);
}

static void json_ratio(struct text *text, const char *key, cw_ratio ratio)
{
    json_object(text, key);
    json_number(text, "covered", ratio.covered);
    json_number(text, "all", ratio.all);
    json_end_object(text);
}

static void json_summary(struct text *text, const cw_covered_file *file)
{
    json_object(text, "summary");
    json_ratio(text, "lines", file->line_ratio);
    json_ratio(text, "functions", file->function_ratio);
    json_ratio(text, "branches", file->branch_ratio);
    json_end_object(text);
}

static void json_file(struct text *text, const cw_covered_file *file)
{
    json_object(text, NULL);
    json_string(text, "file", file->path);
    json_summary(text, file);
    json_array(text, "lines");
    for (size_t i = 0; i < file->line_count; i++) {
        json_object(text, NULL);
        json_number(text, "line", file->lines[i].line);
        json_number(text, "count", file->lines[i].count);
        if (file->lines[i].unknown)
            json_bool(text, "unknown", true);
        json_end_object(text);
    }
    json_end_array(text);
    json_array(text, "functions");
    for (size_t i = 0; i < file->function_count; i++) {
        json_object(text, NULL);
        json_string(text, "function", file->functions[i].name);
        json_number(text, "line", file->functions[i].line);
        json_number(text, "calls", file->functions[i].calls);
        json_bool(text, "ran", file->functions[i].ran);
        json_end_object(text);
    }
    json_end_array(text);
    json_array(text, "branches");
    for (size_t i = 0; i < file->branch_count; i++) {
        json_object(text, NULL);
        json_number(text, "line", file->branches[i].line);
        json_number(text, "taken", file->branches[i].taken);
        json_number(text, "not_taken", file->branches[i].not_taken);
        json_end_object(text);
    }
    json_end_array(text);
    json_end_object(text);
}

static void write_json(const struct coverage *coverage, struct output *output)
{
    struct text *text = &output->text;
    json_summary(text, &coverage->all);
    json_array(text, "files");
    for (size_t i = 0; i < coverage->count; i++) {
        json_file(text, &coverage->files[i]);
        output_drain(output);
    }
    json_end_array(text);
    json_array(text, "modules_without_lines");
    for (size_t i = 0; i < coverage->bare_count; i++) {
        json_object(text, NULL);
        json_string(text, "module", coverage->bare[i].path);
        json_ratio(text, "functions", coverage->bare[i].functions);
        json_end_object(text);
    }
    json_end_array(text);
    json_end(text);
}

static size_t count_unknown_lines(const struct coverage *coverage)
{
    size_t count = 0;
    for (size_t i = 0; i < coverage->count; i++)
        for (size_t j = 0; j < coverage->files[i].line_count; j++)
            count += coverage->files[i].lines[j].unknown;
    return count;
}

static void tell_unknown_lines(size_t count)
{
    if (count)
        say("%zu %s only predicated instructions, whose outcomes this trace does not give. Such a "
            "line is not counted as covered, and --format json marks it unknown. Code built with "
            "-O0 has next to none.",
            count, count == 1 ? "line has" : "lines have");
}

static void write_by_line(const struct loaded_profile *loaded, cw_exporter *exporter,
                          struct output *output)
{
    const struct options *options = loaded->options;
    struct coverage coverage = find_coverage(loaded, exporter);
    size_t unknown_lines = count_unknown_lines(&coverage);
    if (options->format == FORMAT_JSON) {
        loaded_profile_begin_json(loaded, &output->text);
        write_json(&coverage, output);
    } else if (options->format == FORMAT_LCOV) {
        exporter_check(exporter, cw_export_profile(exporter, loaded->profile, CW_EXPORT_LCOV));
    } else {
        (options->format == FORMAT_CSV ? write_csv : write_text)(&coverage, output);
    }
    tell_unknown_lines(unknown_lines);
    free(coverage.bare);
}

static int run(const struct options *options, struct output *output)
{
    bool by_instruction = option_value(options, OPTION_ASM);
    if (by_instruction && options->format >= FORMAT_LCOV)
        usage_error(options, "--asm does not go with the format %s",
                    options->command->formats[options->format]);
    if (!by_instruction && option_value(options, OPTION_FUNCTION))
        usage_error(options, "--function needs --asm");
    bool needs_targets = by_instruction || options->format == FORMAT_COUNTS;
    cw_profile_detail detail = needs_targets ? CW_PROFILE_BRANCHES : CW_PROFILE_FLAT;
    cw_exporter *exporter = exporter_for(options, output);
    struct loaded_profile loaded;
    if (has_saved_coverage(options))
        load_saved_coverage(&loaded, options, output, exporter);
    else
        load_profile(&loaded, options, output, detail);
    if (options->format == FORMAT_COUNTS) {
        exporter_check(exporter, cw_export_coverage(exporter, loaded.profile));
    } else if (by_instruction) {
        const cw_module *chosen;
        exporter_check(exporter, cw_exporter_module(exporter, loaded.profile, &chosen));
        write_instruction_coverage(&loaded, chosen, output);
    } else {
        write_by_line(&loaded, exporter, output);
    }
    cw_exporter_free(exporter);
    return loaded_profile_free(&loaded);
}

const struct command coverage_command = {
    .name = "coverage",
    .summary = "the lines, functions and branches that ran",
    .description =
        "Shows the coverage of each source file. The program needs debug information (-g)\n"
        "but no instrumentation. Several inputs add up. The format lcov is for genhtml.\n"
        "--asm shows every instruction, branch and jump table. The format counts saves the\n"
        "coverage, for merge or to give as an input later.",
    .formats = (const char *const[]){"text", "json", "csv", "lcov", "counts", NULL},
    .options = INPUT_OPTIONS | OPTION_BIT(OPTION_MODULE) | OPTION_BIT(OPTION_ASM) |
               OPTION_BIT(OPTION_FUNCTION),
    .many_inputs = true,
    .run = run,
};
