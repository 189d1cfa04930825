/* A command, and the list of them. Each is defined in a file of its own under commands/. */
#ifndef CLI_COMMAND_H
#define CLI_COMMAND_H

#include "common/input.h"
#include "common/options.h"
#include "common/output.h"
#include "common/process.h"

struct command {
    const char *name;
    const char *summary;     /* a phrase, for the list of commands */
    const char *description; /* for --help, in lines of up to 80 columns */
    /* What --format takes, up to a NULL. The first is the default. */
    const char *const *formats;
    option_set options; /* besides --format, --output and --help */
    bool many_inputs;
    /* Returns the exit status. A file named by --output is replaced only if that is 0. */
    int (*run)(const struct options *options, struct output *output);
};

/* In the order of --help. X(name) stands for `const struct command name_command`. */
#define COMMANDS(X) \
    X(info)         \
    X(packets)      \
    X(decode)       \
    X(console)      \
    X(crash)        \
    X(diff)         \
    X(watch)        \
    X(calls)        \
    X(latency)      \
    X(profile)      \
    X(top)          \
    X(coverage)     \
    X(report)       \
    X(merge)

#define DECLARE_COMMAND(name) extern const struct command name##_command;
COMMANDS(DECLARE_COMMAND)

/* Ends with NULL. */
extern const struct command *const commands[];

#endif
