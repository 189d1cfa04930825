/* The help, which shell completion also reads, and the manual page. */
#include "common/help.h"

enum {
    NAME_WIDTH = 10,
    LINE_WIDTH = 80,
    HELP_COLUMN = 30,
};

static const char inputs[] =
    "INPUT is a snapshot directory, a perf.data file or directory, a raw dump, a hex\n"
    "dump, or - for standard input.\n";
static const char examples[] =
    "  corewalk info perf.data\n"
    "  corewalk decode dump.bin --image app.elf --last 100 --asm --source\n"
    "  corewalk profile perf.data --filter 'filter * @ app'\n";
static const char statuses[] =
    "The exit status is 0 if trace was decoded, even with gaps; 1 if none could be,\n"
    "or input or output failed; and 2 for wrong usage.\n";

void help_overview(struct text *text)
{
    text_add(text, "Usage: corewalk COMMAND INPUT [OPTION]...\n"
                   "Says what an Arm processor did, from its CoreSight trace.\n\nCommands:\n");
    for (const struct command *const *command = commands; *command; command++)
        text_printf(text, "  %-*s%s\n", NAME_WIDTH, (*command)->name, (*command)->summary);
    text_printf(text,
                "\n%s\n%s\n%s\n'corewalk COMMAND --help' lists a command's options. 'corewalk "
                "--version' gives\n"
                "the version, and 'corewalk --manual | man -l -' the manual.\n",
                inputs, examples, statuses);
}

void help_formats(struct text *text, const struct command *command)
{
    for (const char *const *format = command->formats; *format; format++) {
        if (format != command->formats)
            text_add(text, format[1] ? ", " : " or ");
        text_add(text, *format);
    }
}

static void add_option(struct text *text, const struct command *command, enum option_id id)
{
    const struct option_description *option = &option_table[id];
    size_t start = text->size;
    if (option->letter)
        text_printf(text, "  -%c, --%s", option->letter, option->name);
    else
        text_printf(text, "      --%s", option->name);
    if (option->argument)
        text_printf(text, "=%s", option->argument);
    text_add(text, "  ");
    text_pad(text, start, HELP_COLUMN);
    if (id == OPTION_FORMAT)
        help_formats(text, command);
    text_add(text, option->help);
    /* A long list of formats goes on below. */
    char *space =
        text->size - start > LINE_WIDTH ? memrchr(text->bytes + start, ' ', LINE_WIDTH + 1) : NULL;
    if (space) {
        char *rest = must(strndup(space + 1, text->bytes + text->size - space - 1));
        text->size = space - text->bytes;
        text_printf(text, "\n%*s%s", HELP_COLUMN, "", rest);
        free(rest);
    }
    text_char(text, '\n');
}

void help_command(struct text *text, const struct command *command)
{
    text_printf(text, "Usage: corewalk %s INPUT%s [OPTION]...\n%s\n\nOptions:\n", command->name,
                command->many_inputs ? "..." : "", command->description);
    for (int id = 0; id < OPTION_COUNT; id++)
        if ((command->options | UNIVERSAL_OPTIONS) & OPTION_BIT(id))
            add_option(text, command, id);
}

static void add_roff(struct text *text, const char *string)
{
    text_add(text, "\\&"); /* so that no line starts with a request */
    for (; *string; string++) {
        const char *escape = *string == '-'    ? "\\-"
                             : *string == '\'' ? "\\(aq"
                             : *string == '\\' ? "\\e"
                             : *string == '~'  ? "\\(ti"
                                               : NULL;
        if (escape)
            text_add(text, escape);
        else
            text_char(text, *string);
        if (*string == '\n' && string[1])
            text_add(text, "\\&");
    }
}

static void add_roff_options(struct text *text, option_set set)
{
    for (int id = 0; id < OPTION_COUNT; id++) {
        const struct option_description *option = &option_table[id];
        if (!(set & OPTION_BIT(id)))
            continue;
        text_add(text, ".TP\n\\fB");
        if (option->letter)
            text_printf(text, "\\-%c, ", option->letter);
        text_add(text, "\\-\\-");
        add_roff(text, option->name);
        if (option->argument)
            text_printf(text, "\\fR=\\fI%s", option->argument);
        text_add(text, "\\fR\n");
        add_roff(text,
                 id == OPTION_FORMAT ? "one of the command's; the first by default" : option->help);
        text_char(text, '\n');
    }
}

static void add_roff_command(struct text *text, const struct command *command)
{
    text_printf(text, ".SS corewalk %s INPUT%s\n", command->name,
                command->many_inputs ? "..." : "");
    add_roff(text, command->description);
    text_add(text, "\n.PP\nFormats: ");
    help_formats(text, command);
    text_add(text, ".\n");
    add_roff_options(text, command->options & ~INPUT_OPTIONS);
}

static void add_roff_section(struct text *text, const char *requests, const char *words)
{
    text_add(text, requests);
    add_roff(text, words);
}

void help_manual(struct text *text)
{
    text_printf(text,
                ".TH COREWALK 1 \"\" \"corewalk %s\"\n.SH NAME\n"
                "corewalk \\- say what an Arm processor did, from its CoreSight trace\n"
                ".SH SYNOPSIS\n.B corewalk\n.I COMMAND INPUT\n.RI [ OPTION ]...\n",
                cw_version());
    add_roff_section(text, ".SH DESCRIPTION\n", inputs);
    text_add(text,
             "Results go to standard output, and findings, which say why a result is empty or\n"
             "partial, to standard error.\n.SH COMMANDS\n");
    for (const struct command *const *command = commands; *command; command++)
        add_roff_command(text, *command);
    text_add(text, ".SH OPTIONS\nEvery command that reads trace takes these.\n");
    add_roff_options(text, INPUT_OPTIONS | UNIVERSAL_OPTIONS);
    add_roff_section(text, ".SH EXIT STATUS\n", statuses);
    add_roff_section(text, ".SH ENVIRONMENT\n.TP\n.B NO_COLOR\n",
                     "If not empty, turns colour off.\n");
    add_roff_section(text, ".SH EXAMPLES\n.nf\n", examples);
    text_add(
        text,
        ".fi\n.SH SEE ALSO\n.BR perf\\-record (1),\nand commands.md among corewalk's documents.\n");
}
