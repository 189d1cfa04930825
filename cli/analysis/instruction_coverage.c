#include "analysis/instruction_coverage.h"

#include <inttypes.h>

#include "analysis/annotation.h"

static void add_count(struct text *text, cw_coverage_count count, const char *what)
{
    if (!count.all)
        return;
    text_printf(text, "%s%" PRIu64 "/%" PRIu64 " %s", text->size ? ", " : "", count.covered,
                count.all, what);
    if (count.unknown)
        text_printf(text, " (%" PRIu64 " unknown)", count.unknown);
}

static const char *describe(struct text *text, const cw_annotation *annotation)
{
    text->size = 0;
    add_count(text, annotation->executed, "instructions");
    add_count(text, annotation->branches, "branch ways");
    add_count(text, annotation->conditions, "predicate ways");
    add_count(text, annotation->jumps, "jump targets");
    return text_terminated(text);
}

static void add_to(cw_coverage_count *sum, cw_coverage_count count)
{
    sum->covered += count.covered;
    sum->unknown += count.unknown;
    sum->all += count.all;
}

static void add_routine(struct annotation_writer *writer, const cw_routine *routine,
                        cw_annotation *sum)
{
    if (!annotation_writer_wants(writer, routine))
        return;
    cw_annotation annotation;
    check(cw_annotate(writer->annotator, routine->module, routine->function, &annotation));
    if (!annotation.count)
        return;
    struct text summary = {0};
    bool is_brief =
        !annotation.executed.covered && !option_value(writer->loaded->options, OPTION_FUNCTION);
    annotation_writer_add(writer, routine, &annotation, describe(&summary, &annotation), is_brief);
    text_free(&summary);
    if (!routine->function)
        return;
    add_to(&sum->executed, annotation.executed);
    add_to(&sum->branches, annotation.branches);
    add_to(&sum->conditions, annotation.conditions);
    add_to(&sum->jumps, annotation.jumps);
}

void write_instruction_coverage(const struct loaded_profile *loaded, const cw_module *chosen,
                                struct output *output)
{
    struct annotation_writer writer;
    annotation_writer_start(&writer, loaded, output, true);
    const cw_module_count *modules;
    size_t count;
    check(cw_profile_modules(loaded->profile, &modules, &count));
    cw_annotation sum = {0};
    bool has_unnamed_code = false;
    struct text text = {0};
    for (size_t i = 0; i < count; i++) {
        const cw_module *module = modules[i].module;
        if (chosen && module != chosen)
            continue;
        const cw_function *functions;
        size_t function_count = cw_module_functions(module, &functions);
        for (const cw_function *function = functions; function < functions + function_count;
             function++)
            add_routine(&writer,
                        &(cw_routine){cw_function_name(module, function), module, function, 0},
                        &sum);
        text.size = 0;
        text_printf(&text, "[%s]", basename(cw_module_path(module)));
        size_t before = writer.functions;
        add_routine(&writer, &(cw_routine){text_terminated(&text), module, NULL, 0}, &sum);
        has_unnamed_code |= writer.functions > before;
    }
    annotation_writer_end(&writer);
    if (has_unnamed_code)
        say("code with no symbol is listed only as far as it ran, and the sums leave it out; give "
            "files that are not stripped, or choose one with --module");
    if (writer.is_text && sum.executed.all) {
        text_printf(&output->text, "In all: %s\n", describe(&text, &sum));
    } else if (!writer.is_text && !writer.rows.columns) {
        json_coverage_counts(&output->text, &sum);
        json_end(&output->text);
    }
    text_free(&text);
}
