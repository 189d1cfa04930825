/* The Callgrind format, version 1, for KCachegrind and callgrind_annotate. */
#include <corewalk/calls.h>

#include "export/exporter.h"

struct writer {
    cw_exporter *exporter;
    bool has_cycles;
    cw_line *homes; /* by routine: where it begins, once that has been looked up */
    uint32_t routine;
    const char *file;
};

/* What Valgrind writes for a name that it does not know. */
static const char unknown[] = "???";

static void add_name(struct text *text, const char *key, const char *name)
{
    text_add(text, key);
    /* A leading "(1)" would be taken for the number of a name. */
    if (name && name[0] == '(' && name[1] >= '0' && name[1] <= '9')
        text_char(text, '_');
    text_escaped(text, name ?: unknown);
    text_char(text, '\n');
}

static const char *path_of(const cw_routine *routine)
{
    return routine->module ? cw_module_path(routine->module) : NULL;
}

/* Readers know a function by its file too, so that must be the same wherever it is named. */
static cw_line home_of(struct writer *writer, const cw_routine *routine)
{
    cw_line *home = &writer->homes[routine->number];
    if (!home->file && routine->function) {
        cw_line lines[64];
        size_t depth = cw_module_lines(routine->module, routine->function->start, lines,
                                       sizeof lines / sizeof *lines);
        if (depth)
            *home = lines[depth - 1];
    }
    home->file = home->file ?: unknown;
    return *home;
}

static void move_to(struct writer *writer, const cw_routine *routine, const char *file)
{
    struct text *text = &writer->exporter->text;
    const char *home = home_of(writer, routine).file;
    if (!writer->file || writer->routine != routine->number) {
        add_name(text, "\nob=", path_of(routine));
        add_name(text, "fl=", home);
        add_name(text, "fn=", routine->name);
        writer->routine = routine->number;
        writer->file = home;
    }
    file = file ?: home;
    if (strcmp(file, writer->file) != 0)
        add_name(text, strcmp(file, home) ? "fi=" : "fe=", file);
    writer->file = file;
}

static void add_cost(struct writer *writer, cw_cost cost)
{
    struct text *text = &writer->exporter->text;
    text_char(text, ' ');
    text_decimal(text, cost.instructions);
    if (writer->has_cycles) {
        text_char(text, ' ');
        text_decimal(text, cost.cycles);
    }
    text_char(text, '\n');
    export_drain(writer->exporter);
}

/* Readers take a call that was made 0 times for the caller's own cost. A call whose entry is not in
 * the trace was still made once. */
static void add_call(struct writer *writer, const cw_call_site *site)
{
    struct text *text = &writer->exporter->text;
    cw_line home = home_of(writer, &site->callee);
    move_to(writer, &site->caller, site->file);
    add_name(text, "cob=", path_of(&site->callee));
    add_name(text, "cfi=", home.file);
    add_name(text, "cfn=", site->callee.name);
    text_add(text, "calls=");
    text_decimal(text, site->calls ?: 1);
    text_printf(text, " %u\n%u", home.line, site->line);
    add_cost(writer, site->cost);
}

static int compare_rows(const void *left, const void *right)
{
    const cw_profile_row *a = left, *b = right;
    return strcmp(a->routine.name, b->routine.name)
               ?: (a->routine.number > b->routine.number) - (a->routine.number < b->routine.number)
               ?: strcmp(a->file ?: "", b->file ?: "") ?: (a->line > b->line) - (a->line < b->line);
}

static size_t at_least(size_t count, const cw_routine *routine)
{
    return routine->number < count ? count : routine->number + 1;
}

void export_callgrind(cw_exporter *exporter, cw_profile *profile)
{
    const cw_profile_row *busiest;
    const cw_call_site *sites;
    size_t row_count, site_count, routine_count = 1;
    if (!export_check(exporter, cw_profile_lines(profile, &busiest, &row_count)) ||
        !export_check(exporter, cw_profile_call_sites(profile, &sites, &site_count)))
        return;
    cw_profile_row *rows = calloc(row_count + 1, sizeof *rows);
    if (!rows) {
        export_check(exporter, CW_ERROR_MEMORY);
        return;
    }
    for (size_t i = 0; i < row_count; i++) {
        rows[i] = busiest[i];
        routine_count = at_least(routine_count, &rows[i].routine);
    }
    for (size_t i = 0; i < site_count; i++)
        routine_count = at_least(at_least(routine_count, &sites[i].caller), &sites[i].callee);
    qsort(rows, row_count, sizeof *rows, compare_rows);

    cw_cost total = cw_profile_total(profile);
    struct writer writer = {exporter, total.cycles != 0,
                            .homes = calloc(routine_count, sizeof *writer.homes)};
    if (!export_check_memory(exporter, writer.homes))
        row_count = site_count = 0;
    text_printf(&exporter->text, "# callgrind format\nversion: 1\ncreator: corewalk %s\n",
                cw_version());
    add_name(&exporter->text, "cmd: ", exporter->input);
    text_printf(&exporter->text,
                "positions: line\nevents: Ir%s\nsummary:", writer.has_cycles ? " Cycles" : "");
    add_cost(&writer, total);
    for (size_t i = 0; i < row_count; i++) {
        move_to(&writer, &rows[i].routine, rows[i].file);
        text_decimal(&exporter->text, rows[i].line);
        add_cost(&writer, rows[i].self);
    }
    for (size_t i = 0; i < site_count; i++)
        add_call(&writer, &sites[i]);
    free(writer.homes);
    free(rows);
}
