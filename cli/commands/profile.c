/* corewalk profile: exact counts by function or line, as a table or in another tool's format. */
#include "analysis/annotation.h"
#include "analysis/columns.h"
#include "analysis/exporter.h"
#include "analysis/load_profile.h"

enum {
    FORMAT_TEXT,
    FORMAT_JSON,
    FORMAT_CSV,
};

struct table {
    const cw_profile_row *rows;
    size_t count;
    cw_cost total;
    uint64_t samples;
    bool has_instructions; /* or else only samples */
    bool by_line, has_totals, has_calls;
    size_t number_width, cycles_width, calls_width, samples_width;
    bool names_modules; /* there are several */
};

static struct table make_table(const struct loaded_profile *loaded)
{
    cw_profile *profile = loaded->profile;
    struct table table = {
        .total = cw_profile_total(profile),
        .samples = cw_profile_samples(profile),
        .by_line = option_value(loaded->options, OPTION_LINES),
        .has_totals = option_value(loaded->options, OPTION_TOTALS),
    };
    check((table.by_line ? cw_profile_lines : cw_profile_functions)(profile, &table.rows,
                                                                    &table.count));
    uint64_t most_calls = 0;
    bool has_lines = false;
    for (size_t i = 0; i < table.count; i++) {
        const cw_profile_row *row = &table.rows[i];
        most_calls = row->calls > most_calls ? row->calls : most_calls;
        has_lines |= row->file != NULL;
        table.names_modules |=
            row->routine.module && row->routine.module != table.rows->routine.module;
    }
    if (table.by_line && table.count && !has_lines)
        say("the code that ran has no line table; build it with -g, or install its debug file");
    table.has_instructions = table.total.instructions || !table.samples;
    table.has_totals &= table.has_instructions;
    table.has_calls = table.has_totals || (table.has_instructions && !table.by_line);
    table.samples_width = column_width("samples", table.samples);
    table.number_width =
        column_width(table.has_totals ? "total" : "instructions", table.total.instructions);
    table.cycles_width = column_width("total cycles", table.total.cycles);
    table.calls_width = column_width("calls", most_calls);
    return table;
}

static void add_headings(struct output *output, const struct table *table)
{
    struct text *text = &output->text;
    text_style(text, output->colour, STYLE_BOLD);
    if (table->has_instructions)
        column_share_heading(text, table->has_totals ? "self" : "instructions",
                             table->number_width);
    if (table->has_totals)
        column_share_heading(text, "total", table->number_width);
    if (table->samples)
        column_share_heading(text, "samples", table->samples_width);
    if (table->total.cycles) {
        column_heading(text, "self cycles", table->cycles_width);
        column_heading(text, "total cycles", table->cycles_width);
    }
    if (table->has_calls)
        column_heading(text, "calls", table->calls_width);
    text_add(text, table->by_line ? "line" : "function");
    text_style(text, output->colour, STYLE_PLAIN);
    text_char(text, '\n');
}

static void add_row(struct output *output, const struct table *table, const cw_profile_row *row)
{
    struct text *text = &output->text;
    if (table->has_instructions)
        column_share(text, row->self.instructions, table->total.instructions, table->number_width);
    if (table->has_totals)
        column_share(text, row->total.instructions, table->total.instructions, table->number_width);
    if (table->samples)
        column_share(text, row->samples, table->samples, table->samples_width);
    if (table->total.cycles) {
        column_number(text, row->self.cycles, table->cycles_width);
        column_number(text, row->total.cycles, table->cycles_width);
    }
    if (table->has_calls)
        column_number(text, row->calls, table->calls_width);
    if (row->file) {
        text_escaped(text, row->file);
        text_printf(text, ":%u  ", row->line);
    }
    text_escaped(text, row->routine.name);
    if (table->names_modules && row->routine.function)
        add_aside(output, basename(cw_module_path(row->routine.module)));
    text_char(text, '\n');
}

static void write_text(const struct loaded_profile *loaded, struct output *output)
{
    struct table table = make_table(loaded);
    if (!table.count)
        say("no instruction or PC sample was decoded, so there is nothing to count");
    add_headings(output, &table);
    for (size_t i = 0; i < table.count; i++) {
        add_row(output, &table, &table.rows[i]);
        output_drain(output);
    }
    if (table.has_instructions)
        column_number(&output->text, table.total.instructions, table.number_width);
    else
        column_number(&output->text, table.samples, table.samples_width);
    text_add(&output->text, "in all\n");
}

static void add_cells(struct rows *rows, const struct table *table, const cw_profile_row *row)
{
    row_begin(rows);
    cell_routine(rows, &row->routine);
    if (row->file) {
        cell_string(rows, "file", row->file);
        cell_number(rows, "line", row->line);
    } else if (row->routine.function) {
        cell_hex(rows, "address", row->routine.function->start);
    }
    cell_number(rows, "instructions", row->self.instructions);
    if (table->samples)
        cell_number(rows, "samples", row->samples);
    if (table->has_calls)
        cell_number(rows, "calls", row->calls);
    if (table->has_totals)
        cell_costs(rows, row->self, row->total, table->total.cycles);
    row_end(rows);
}

static void write_rows(const struct loaded_profile *loaded, struct output *output)
{
    struct table table = make_table(loaded);
    struct text columns = {0};
    text_printf(
        &columns, "function,symbol,module,%s,instructions,samples,calls%s",
        table.by_line ? "file,line" : "address",
        option_value(loaded->options, OPTION_TOTALS) ? ",self,total,self_cycles,total_cycles" : "");
    struct rows rows = loaded_profile_begin_rows(
        loaded, &output->text, table.by_line ? "lines" : "functions",
        loaded->options->format == FORMAT_CSV ? text_terminated(&columns) : NULL);
    for (size_t i = 0; i < table.count; i++) {
        add_cells(&rows, &table, &table.rows[i]);
        output_drain(output);
    }
    loaded_profile_end_rows(&rows);
    text_free(&columns);
}

/* The busiest function comes first. */
static void write_annotated(const struct loaded_profile *loaded, struct output *output)
{
    struct table table = make_table(loaded);
    struct annotation_writer writer;
    annotation_writer_start(&writer, loaded, output, false);
    struct text summary = {0};
    for (const cw_profile_row *row = table.rows; row < table.rows + table.count; row++) {
        if (!annotation_writer_wants(&writer, &row->routine))
            continue;
        cw_annotation annotation;
        check(
            cw_annotate(writer.annotator, row->routine.module, row->routine.function, &annotation));
        uint64_t part = table.has_instructions ? row->self.instructions : row->samples;
        uint64_t whole = table.has_instructions ? table.total.instructions : table.samples;
        summary.size = 0;
        text_amount(&summary, part, table.has_instructions ? "instruction" : "sample");
        text_printf(&summary, " (%.2f%%)", 100.0 * (double)part / (double)whole);
        if (row->calls) {
            text_add(&summary, " in ");
            text_amount(&summary, row->calls, "call");
        }
        annotation_writer_add(&writer, &row->routine, &annotation, text_terminated(&summary),
                              !annotation.count);
    }
    text_free(&summary);
    annotation_writer_end(&writer);
    if (loaded->options->format == FORMAT_JSON)
        json_end(&output->text);
}

#define LISTING_OPTIONS \
    (OPTION_BIT(OPTION_ASM) | OPTION_BIT(OPTION_SOURCE) | OPTION_BIT(OPTION_FUNCTION))
#define TABLE_OPTIONS (OPTION_BIT(OPTION_TOTALS) | OPTION_BIT(OPTION_LINES))
#define EDGE_OPTIONS (OPTION_BIT(OPTION_MODULE) | OPTION_BIT(OPTION_ALL_EDGES))

static void allow_only(const struct options *options, option_set allowed)
{
    option_set refused = (TABLE_OPTIONS | EDGE_OPTIONS | LISTING_OPTIONS) & ~allowed;
    for (size_t i = 0; i < options->given_count; i++)
        if (refused & OPTION_BIT(options->given[i].id))
            usage_error(options, "--%s does not go with the format %s",
                        option_table[options->given[i].id].name,
                        options->command->formats[options->format]);
}

static int run(const struct options *options, struct output *output)
{
    if (strcmp(options->command->formats[options->format], "branch-list") == 0) {
        allow_only(options, OPTION_BIT(OPTION_MODULE));
        return run_branch_list(options, output);
    }
    cw_export_format format;
    if (is_export(options, &format)) {
        allow_only(options, format == CW_EXPORT_FOLDED      ? 0
                            : format == CW_EXPORT_LLVM_CS   ? OPTION_BIT(OPTION_MODULE)
                            : format == CW_EXPORT_CALLGRIND ? TABLE_OPTIONS
                                                            : EDGE_OPTIONS);
        return run_export(options, output, format);
    }
    allow_only(options, TABLE_OPTIONS | LISTING_OPTIONS);
    bool is_listing = option_value(options, OPTION_ASM) || option_value(options, OPTION_SOURCE);
    if (is_listing && option_count(options, TABLE_OPTIONS))
        usage_error(options, "--totals and --lines do not go with --asm or --source");
    if (!is_listing && option_value(options, OPTION_FUNCTION))
        usage_error(options, "--function needs --asm or --source");
    cw_profile_detail detail = is_listing ? CW_PROFILE_LINE_TOTALS : CW_PROFILE_FLAT;
    if (option_value(options, OPTION_TOTALS))
        detail = option_value(options, OPTION_LINES) ? CW_PROFILE_LINE_TOTALS : CW_PROFILE_TOTALS;
    struct loaded_profile loaded;
    loaded_profile_new(&loaded, options, detail);
    loaded.follows_for_cycles = is_listing;
    loaded_profile_read(&loaded, output);
    if (options->format == FORMAT_TEXT)
        loaded_profile_check_symbols(&loaded);
    if (is_listing)
        write_annotated(&loaded, output);
    else
        (options->format == FORMAT_TEXT ? write_text : write_rows)(&loaded, output);
    return loaded_profile_free(&loaded);
}

const struct command profile_command = {
    .name = "profile",
    .summary = "exact counts by function or line, and exports of them",
    .description =
        "Lists functions by how many instructions they ran, with their calls. Several\n"
        "inputs add up into one profile. --totals follows the stacks, which takes longer.\n"
        "--asm and --source list each function, or one --function, with its counts.\n"
        "The formats autofdo, llvm, llvm-cs and bolt are for optimisers, folded is for\n"
        "flame graphs, callgrind for KCachegrind, and branch-list for simpleperf.",
    .formats = (const char *const[]){"text", "json", "csv", "autofdo", "llvm", "bolt", "folded",
                                     "callgrind", "branch-list", "llvm-cs", NULL},
    .options = INPUT_OPTIONS | TABLE_OPTIONS | LISTING_OPTIONS | EDGE_OPTIONS |
               OPTION_BIT(OPTION_PART_SIZE),
    .many_inputs = true,
    .run = run,
};
