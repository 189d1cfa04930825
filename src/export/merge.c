/* Reads and adds up AutoFDO profiles, such as those of a fleet of machines, or saved coverage. */
#include "export/autofdo.h"
#include "export/saved_coverage.h"

static void skip_blanks_and_comments(struct line_reader *reader)
{
    while (reader->line && (!*reader->line || strncmp(reader->line, "//", 2) == 0))
        reader_next_line(reader);
}

static void read_list(struct line_reader *reader, enum autofdo_list kind,
                      struct autofdo_entries *list)
{
    static const char *const examples[AUTOFDO_LISTS] = {"a range such as 1000-1004:1",
                                                        "an address such as 1000:1",
                                                        "a branch such as 1004->100c:1"};
    const char *separator = autofdo_separators[kind];
    skip_blanks_and_comments(reader);
    const char *at = reader->line;
    uint64_t count = 0;
    if (!line_take_number(&at, 10, &count) || *at)
        reader_refuse(reader, "the length of a list");
    for (reader_next_line(reader); count-- && reader->exporter->status == CW_OK;
         reader_next_line(reader)) {
        struct autofdo_entry entry = {0};
        skip_blanks_and_comments(reader);
        at = reader->line;
        if (!line_take_number(&at, 16, &entry.offsets[0]) ||
            (separator &&
             !(line_take_prefix(&at, separator) && line_take_number(&at, 16, &entry.offsets[1]))) ||
            !line_take_prefix(&at, ":") || !line_take_number(&at, 10, &entry.count) || *at)
            reader_refuse(reader, examples[kind]);
        else
            autofdo_add(reader->exporter, list, entry);
    }
}

/* Either comment may be absent. */
static void read_names(struct line_reader *reader, struct autofdo_binary *binary)
{
    reader_skip_blanks(reader);
    const char *at = reader->line;
    bool has_build_id = line_take_prefix(&at, "// build_id: 0x");
    binary->build_id = strdup(has_build_id ? at : "");
    if (has_build_id && at[strspn(at, "0123456789abcdefABCDEF")])
        reader_refuse(reader, "a build ID in hex");
    if (has_build_id)
        reader_next_line(reader);
    reader_skip_blanks(reader);
    at = reader->line;
    binary->path = strdup(line_take_prefix(&at, "// ") ? at : "");
}

static void read_binary(struct line_reader *reader, struct autofdo *sum)
{
    struct autofdo_binary read = {0};
    for (int kind = 0; kind < AUTOFDO_LISTS; kind++)
        read_list(reader, kind, &read.lists[kind]);
    read_names(reader, &read);
    cw_exporter *exporter = reader->exporter;
    struct autofdo_binary *binary = NULL;
    if (export_check_memory(exporter, read.path && read.build_id) &&
        export_wants_module(exporter, read.path, read.build_id))
        binary = autofdo_binary(exporter, sum, read.path, read.build_id);
    for (int kind = 0; kind < AUTOFDO_LISTS; kind++) {
        for (size_t i = 0; binary && i < read.lists[kind].count; i++)
            autofdo_add(exporter, &binary->lists[kind], read.lists[kind].items[i]);
        free(read.lists[kind].items);
    }
    free(read.path);
    free(read.build_id);
}

static void read_file(cw_exporter *exporter, const char *path, struct autofdo *sum,
                      struct saved_coverage *coverage)
{
    struct line_reader reader;
    if (!reader_open(&reader, exporter, path))
        return;
    const char *first = reader.line;
    reader.advice = line_take_prefix(&first, "TN:") || line_take_prefix(&first, "SF:") ||
                            line_take_prefix(&first, "{")
                        ? "to merge coverage, save it with --format counts"
                        : "merge reads --format autofdo";
    if (saved_coverage_begins(reader.line)) {
        saved_coverage_read(coverage, &reader);
    } else {
        skip_blanks_and_comments(&reader);
        if (!reader.line)
            export_note(exporter, "%s is empty", reader.path);
        for (; reader.line; skip_blanks_and_comments(&reader))
            read_binary(&reader, sum);
    }
    reader_close(&reader);
}

cw_status cw_export_merged(cw_exporter *exporter, const char *const *paths, size_t count)
{
    export_begin(exporter);
    struct autofdo sum = {0};
    struct saved_coverage coverage = {0};
    for (size_t i = 0; i < count && exporter->status == CW_OK; i++)
        read_file(exporter, paths[i], &sum, &coverage);
    size_t binaries = sum.binaries.count + coverage.modules.count;
    if (sum.binaries.count && coverage.modules.count)
        export_fail(
            exporter, CW_ERROR_FORMAT,
            "some inputs are saved coverage and some are AutoFDO profiles; merge each kind apart");
    else if (!binaries && exporter->module)
        export_fail(exporter, CW_ERROR_ARGUMENT,
                    "no binary in the inputs has the name, path or build ID '%s'",
                    exporter->module);
    else if (!binaries)
        export_fail(exporter, CW_ERROR_FORMAT, "the inputs hold no profile");
    autofdo_write(exporter, &sum);
    saved_coverage_write(&coverage, exporter);
    saved_coverage_free(&coverage);
    return export_end(exporter);
}
