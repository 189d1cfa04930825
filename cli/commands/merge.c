/* corewalk merge: adds up AutoFDO profiles, such as those of a fleet of machines. */
#include "analysis/exporter.h"

static int run(const struct options *options, struct output *output)
{
    cw_exporter *exporter = exporter_for(options, output);
    exporter_check(exporter, cw_export_merged(exporter, (const char *const *)options->inputs,
                                              options->input_count));
    cw_exporter_free(exporter);
    return EXIT_SUCCESS;
}

const struct command merge_command = {
    .name = "merge",
    .summary = "the sum of AutoFDO profiles",
    .description =
        "Adds up profiles in AutoFDO's text format, from 'corewalk profile --format\n"
        "autofdo' or from simpleperf. Binaries are matched by build ID, or without one by\n"
        "path.",
    .formats = (const char *const[]){"autofdo", NULL},
    .options = OPTION_BIT(OPTION_MODULE),
    .many_inputs = true,
    .run = run,
};
