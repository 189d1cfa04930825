/* corewalk merge: adds up the saved results of many runs or machines. */
#include "analysis/exporter.h"

enum {
    FORMAT_AUTOFDO,
    FORMAT_BRANCH_LIST,
    FORMAT_COUNTS,
};

static int run(const struct options *options, struct output *output)
{
    if (options->format == FORMAT_BRANCH_LIST)
        return run_branch_list(options, output);
    bool wants_coverage = options->format == FORMAT_COUNTS;
    if (option_value(options, OPTION_FORMAT) && strcmp(options->inputs[0], "-") != 0 &&
        wants_coverage != cw_is_saved_coverage(options->inputs[0]))
        usage_error(options,
                    "%s is %ssaved coverage, and merge does not convert; leave out --format",
                    options->inputs[0], wants_coverage ? "not " : "");
    cw_exporter *exporter = exporter_for(options, output);
    exporter_check(exporter, cw_export_merged(exporter, (const char *const *)options->inputs,
                                              options->input_count));
    cw_exporter_free(exporter);
    return EXIT_SUCCESS;
}

const struct command merge_command = {
    .name = "merge",
    .summary = "the sum of saved coverage, AutoFDO profiles or branch lists",
    .description =
        "Adds up profiles in AutoFDO's text format, from 'corewalk profile --format\n"
        "autofdo' or from simpleperf. Binaries are matched by build ID, or without one by\n"
        "path. With --format branch-list it adds up simpleperf's branch lists instead.\n"
        "Files from 'corewalk coverage --format counts' add up to another such file.",
    .formats = (const char *const[]){"autofdo", "branch-list", "counts", NULL},
    .options = OPTION_BIT(OPTION_MODULE),
    .many_inputs = true,
    .run = run,
};
