#include "analysis/saved_coverage.h"

#include "analysis/exporter.h"

bool has_saved_coverage(const struct options *options)
{
    size_t count = 0;
    for (size_t i = 0; i < options->input_count; i++)
        count += cw_is_saved_coverage(options->inputs[i]);
    if (count && count < options->input_count)
        usage_error(options, "some inputs are saved coverage and some are not; save the others "
                             "with --format counts first");
    if (count && option_count(options, SELECTION_OPTIONS))
        usage_error(options, "saved coverage cannot be selected from; select when you save it");
    return count;
}

void load_saved_coverage(struct loaded_profile *loaded, const struct options *options,
                         struct output *output, cw_exporter *exporter)
{
    *loaded = (struct loaded_profile){.options = options, .capture_count = 1};
    loaded->captures = must(calloc(1, sizeof(cw_capture *)));
    loaded->last_capture = loaded->captures[0] = capture_of_images(options);
    check(cw_profile_new(CW_PROFILE_BRANCHES, &loaded->profile));
    for (size_t i = 0; i < options->input_count; i++) {
        output_spare_file(output, options->inputs[i]);
        exporter_check(exporter, cw_exporter_load_coverage(exporter, options->inputs[i],
                                                           loaded->captures[0], loaded->profile));
    }
    output_spare(output, loaded->last_capture);
}
