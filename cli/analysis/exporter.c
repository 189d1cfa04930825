#include "analysis/exporter.h"

#include "analysis/load_profile.h"

static cw_status write_piece(void *output, const void *bytes, size_t size)
{
    output_write(output, bytes, size);
    return CW_OK;
}

void exporter_check(const cw_exporter *exporter, cw_status status)
{
    for (size_t i = 0; cw_exporter_note(exporter, i); i++)
        say("%s", cw_exporter_note(exporter, i));
    if (status != CW_OK)
        fail(EXIT_FAILURE, "%s", cw_exporter_error(exporter));
}

cw_exporter *exporter_for(const struct options *options, struct output *output)
{
    cw_exporter *exporter = must(cw_exporter_new(write_piece, output));
    const char *module = option_value(options, OPTION_MODULE);
    check(cw_exporter_set(exporter, "input", options->inputs[0]));
    if (module)
        check(cw_exporter_set(exporter, "module", module));
    if (option_value(options, OPTION_ALL_EDGES))
        check(cw_exporter_set(exporter, "all-edges", "yes"));
    if (option_value(options, OPTION_FULL_NAMES))
        check(cw_exporter_set(exporter, "full-names", "yes"));
    return exporter;
}

bool is_export(const struct options *options, cw_export_format *format)
{
    for (*format = 0; *format < CW_EXPORT_FORMAT_COUNT; ++*format)
        if (strcmp(cw_export_format_name(*format), options->command->formats[options->format]) == 0)
            return true;
    return false;
}

struct streamed_export {
    cw_exporter *exporter;
    cw_profile *profile;
};

static void export_steps(void *self)
{
    const struct streamed_export *export = self;
    exporter_check(export->exporter, cw_export_steps(export->exporter, export->profile));
}

int run_export(const struct options *options, struct output *output, cw_export_format format)
{
    cw_exporter *exporter = exporter_for(options, output);
    struct loaded_profile loaded;
    loaded_profile_new(&loaded, options, cw_exporter_detail(exporter, format));
    struct streamed_export export = {exporter, loaded.profile};
    if (format == CW_EXPORT_PERFETTO) {
        check(cw_profile_keep_steps(loaded.profile));
        loaded.take_steps = export_steps;
        loaded.self = &export;
    }
    loaded_profile_read(&loaded, output);
    /* A timeline of exception trace has no instructions. An export with nothing in it fails. */
    output->is_empty &= format != CW_EXPORT_PERFETTO;
    exporter_check(exporter, cw_export_profile(exporter, loaded.profile, format));
    cw_exporter_free(exporter);
    return loaded_profile_free(&loaded);
}

int run_branch_list(const struct options *options, struct output *output)
{
    if (output->terminal)
        usage_error(options, "a branch list is not text; give a file with -o");
    cw_exporter *exporter = exporter_for(options, output);
    for (size_t i = 0; i < options->input_count; i++) {
        struct input input;
        input_open(&input, options, options->inputs[i], output);
        exporter_check(exporter,
                       cw_exporter_add_branches(exporter, input.capture, input.selection));
        input_close(&input);
    }
    exporter_check(exporter, cw_export_branch_list(exporter));
    cw_exporter_free(exporter);
    return EXIT_SUCCESS;
}
