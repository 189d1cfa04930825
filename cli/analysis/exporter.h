/* The library's exporter, set up from the command line. A failure ends the program. */
#ifndef CLI_EXPORTER_H
#define CLI_EXPORTER_H

#include "common/command.h"

cw_exporter *exporter_for(const struct options *options, struct output *output);

/* Tells the notes of the exporter's last call, and fails if that did. */
void exporter_check(const cw_exporter *exporter, cw_status status);

/* Whether the library writes the chosen format, and if so which of its formats that is. */
bool is_export(const struct options *options, cw_export_format *format);

/* Runs a command whose result is an export, and returns its exit status. */
int run_export(const struct options *options, struct output *output, cw_export_format format);

/* The same for the sum of the inputs as a branch list. */
int run_branch_list(const struct options *options, struct output *output);

#endif
