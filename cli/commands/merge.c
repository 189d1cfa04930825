/* corewalk merge: adds up AutoFDO profiles or branch lists, such as those of a fleet of machines.
 */
#include "analysis/exporter.h"

enum {
    FORMAT_AUTOFDO,
    FORMAT_BRANCH_LIST,
};

static int run(const struct options *options, struct output *output)
{
    if (options->format == FORMAT_BRANCH_LIST)
        return run_branch_list(options, output);
    cw_exporter *exporter = exporter_for(options, output);
    exporter_check(exporter, cw_export_merged(exporter, (const char *const *)options->inputs,
                                              options->input_count));
    cw_exporter_free(exporter);
    return EXIT_SUCCESS;
}

const struct command merge_command = {
    .name = "merge",
    .summary = "the sum of AutoFDO profiles, or of branch lists",
    .description =
        "Adds up profiles in AutoFDO's text format, from 'corewalk profile --format\n"
        "autofdo' or from simpleperf. Binaries are matched by build ID, or without one by\n"
        "path. With --format branch-list it adds up simpleperf's branch lists instead.",
    .formats = (const char *const[]){"autofdo", "branch-list", NULL},
    .options = OPTION_BIT(OPTION_MODULE),
    .many_inputs = true,
    .run = run,
};
