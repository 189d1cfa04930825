#include "analysis/annotation.h"

#include "analysis/annotation_parts.h"
#include "analysis/columns.h"

static bool has_format(const struct options *options, const char *name)
{
    return strcmp(options->command->formats[options->format], name) == 0;
}

void annotation_writer_start(struct annotation_writer *writer, const struct loaded_profile *loaded,
                             struct output *output, bool for_coverage)
{
    static const char by_line[] =
        "function,symbol,module,file,line,count,instructions,cycles,samples";
    static const char by_instruction[] = "function,symbol,module,address,text,file,line,count,"
                                         "cycles,samples,taken,not_taken,passed,failed,unknown,"
                                         "targets_taken,targets";
    const struct options *options = loaded->options;
    cw_cost total = cw_profile_total(loaded->profile);
    *writer = (struct annotation_writer){
        loaded,
        output,
        .disassembler = option_value(options, OPTION_ASM) ? disassembler_new() : NULL,
        .files.output = output,
        .source.protocol = CW_PROTOCOL_ETM4,
        .is_text = has_format(options, "text"),
        .shows_source = option_value(options, OPTION_SOURCE),
        .for_coverage = for_coverage,
        .has_instructions = total.instructions,
        .has_cycles = total.cycles,
        .has_samples = cw_profile_samples(loaded->profile),
    };
    for (size_t i = cw_capture_source_count(loaded->last_capture); i--;)
        if (cw_capture_source(loaded->last_capture, i)->protocol != CW_PROTOCOL_STM)
            writer->source = *cw_capture_source(loaded->last_capture, i);
    check(cw_annotator_new(loaded->profile, &writer->annotator));
    const char *columns = writer->disassembler ? by_instruction : by_line;
    if (!writer->is_text)
        writer->rows = loaded_profile_begin_rows(loaded, &output->text, "functions",
                                                 has_format(options, "csv") ? columns : NULL);
}

bool annotation_writer_wants(const struct annotation_writer *writer, const cw_routine *routine)
{
    const char *name = option_value(writer->loaded->options, OPTION_FUNCTION);
    if (!routine->module || !name)
        return routine->module;
    return routine->function ? cw_function_is_named(routine->module, routine->function, name)
                             : strcmp(name, routine->name) == 0;
}

void annotation_writer_add(struct annotation_writer *writer, const cw_routine *routine,
                           const cw_annotation *annotation, const char *summary, bool is_brief)
{
    struct output *output = writer->output;
    writer->functions++;
    if (annotation->core != CW_CORE_UNKNOWN)
        writer->source.core = annotation->core;
    if (writer->is_text) {
        text_style(&output->text, output->colour, STYLE_BOLD);
        text_escaped(&output->text, routine->name);
        text_style(&output->text, output->colour, STYLE_PLAIN);
        if (routine->function)
            add_aside(output, basename(cw_module_path(routine->module)));
        text_printf(&output->text, ": %s\n", summary);
        if (!is_brief)
            write_annotation_text(writer, routine, annotation);
    } else {
        write_annotation_rows(writer, routine, annotation);
    }
    output_drain(output);
}

void annotation_writer_end(struct annotation_writer *writer)
{
    const char *name = option_value(writer->loaded->options, OPTION_FUNCTION);
    if (name && !writer->functions)
        fail(EXIT_FAILURE, "no function named '%s' %s; 'corewalk profile' lists those that ran",
             name, writer->for_coverage ? "is in a module that ran" : "ran");
    if (!writer->functions)
        say("no instruction of a known module was decoded, so there is nothing to list");
    if (!writer->is_text)
        rows_end(&writer->rows);
    cw_annotator_free(writer->annotator);
    disassembler_free(writer->disassembler);
    source_files_tell_missing(&writer->files);
    source_files_free(&writer->files);
}
