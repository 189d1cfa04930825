/* Reads and adds up AutoFDO profiles, such as those of a fleet of machines. */
#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

#include "export/autofdo.h"

/* No line of a profile is longer than a path. */
enum {
    LINE_LIMIT = 1 << 15
};

struct autofdo_reader {
    cw_exporter *exporter;
    const char *path;
    FILE *file;
    uint64_t line_number;
    const char *line; /* with no space around it; NULL at the end, and after a failure */
    char buffer[LINE_LIMIT];
};

static void refuse(struct autofdo_reader *reader, const char *expected)
{
    if (!reader->line)
        export_fail(reader->exporter, CW_ERROR_FORMAT,
                    "%s ends where %s should be; it may have been cut short", reader->path,
                    expected);
    else
        export_fail(reader->exporter, CW_ERROR_FORMAT,
                    "%s:%" PRIu64 ": expected %s, not '%.40s'; merge reads --format autofdo",
                    reader->path, reader->line_number, expected, reader->line);
    reader->line = NULL;
}

static void next_line(struct autofdo_reader *reader)
{
    char *line = reader->buffer;
    size_t size = 0;
    int byte;
    reader->line = NULL;
    if (reader->exporter->status != CW_OK)
        return;
    reader->line_number++;
    while ((byte = getc_unlocked(reader->file)) != EOF && byte != '\n') {
        if (!byte || size == LINE_LIMIT - 1) {
            export_fail(reader->exporter, CW_ERROR_FORMAT,
                        "%s:%" PRIu64 ": this is binary or UTF-16, not AutoFDO text", reader->path,
                        reader->line_number);
            return;
        }
        line[size++] = (char)byte;
    }
    if (ferror(reader->file)) {
        export_fail(reader->exporter, CW_ERROR_IO, "cannot read %s: %s", reader->path,
                    strerror(errno));
        return;
    }
    bool ended = byte == EOF && !size;
    while (size && isspace((unsigned char)line[size - 1]))
        size--;
    line[size] = '\0';
    /* A byte order mark begins any line where files have been joined. */
    line += strncmp(line, "\xef\xbb\xbf", 3) ? 0 : 3;
    reader->line = ended ? NULL : line + strspn(line, " \t");
}

/* Steps over a prefix, if it is there. */
static bool take(const char **at, const char *prefix)
{
    bool is_there = *at && strncmp(*at, prefix, strlen(prefix)) == 0;
    if (is_there)
        *at += strlen(prefix);
    return is_there;
}

static bool take_number(const char **at, int base, uint64_t *number)
{
    if (!*at || !isxdigit((unsigned char)**at))
        return false;
    char *end;
    errno = 0;
    *number = strtoull(*at, &end, base);
    bool is_there = end != *at && !errno;
    *at = end;
    return is_there;
}

static void skip_blanks(struct autofdo_reader *reader)
{
    while (reader->line && !*reader->line)
        next_line(reader);
}

static void skip_blanks_and_comments(struct autofdo_reader *reader)
{
    while (reader->line && (!*reader->line || strncmp(reader->line, "//", 2) == 0))
        next_line(reader);
}

static void read_list(struct autofdo_reader *reader, enum autofdo_list kind,
                      struct autofdo_entries *list)
{
    static const char *const examples[AUTOFDO_LISTS] = {"a range such as 1000-1004:1",
                                                        "an address such as 1000:1",
                                                        "a branch such as 1004->100c:1"};
    const char *separator = autofdo_separators[kind];
    skip_blanks_and_comments(reader);
    const char *at = reader->line;
    uint64_t count = 0;
    if (!take_number(&at, 10, &count) || *at)
        refuse(reader, "the length of a list");
    for (next_line(reader); count-- && reader->exporter->status == CW_OK; next_line(reader)) {
        struct autofdo_entry entry = {0};
        skip_blanks_and_comments(reader);
        at = reader->line;
        if (!take_number(&at, 16, &entry.offsets[0]) ||
            (separator && !(take(&at, separator) && take_number(&at, 16, &entry.offsets[1]))) ||
            !take(&at, ":") || !take_number(&at, 10, &entry.count) || *at)
            refuse(reader, examples[kind]);
        else
            autofdo_add(reader->exporter, list, entry);
    }
}

/* Either comment may be absent. */
static void read_names(struct autofdo_reader *reader, struct autofdo_binary *binary)
{
    skip_blanks(reader);
    const char *at = reader->line;
    bool has_build_id = take(&at, "// build_id: 0x");
    binary->build_id = strdup(has_build_id ? at : "");
    if (has_build_id && at[strspn(at, "0123456789abcdefABCDEF")])
        refuse(reader, "a build ID in hex");
    if (has_build_id)
        next_line(reader);
    skip_blanks(reader);
    at = reader->line;
    binary->path = strdup(take(&at, "// ") ? at : "");
}

static void read_binary(struct autofdo_reader *reader, struct autofdo *sum)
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

static void read_file(cw_exporter *exporter, const char *path, struct autofdo *sum)
{
    bool is_standard_input = strcmp(path, "-") == 0;
    struct autofdo_reader reader = {.exporter = exporter,
                                    .path = is_standard_input ? "standard input" : path,
                                    .file = is_standard_input ? stdin : fopen(path, "re")};
    if (!reader.file) {
        export_fail(exporter, CW_ERROR_IO, "cannot open %s: %s", path, strerror(errno));
        return;
    }
    next_line(&reader);
    skip_blanks_and_comments(&reader);
    if (!reader.line)
        export_note(exporter, "%s is empty", reader.path);
    for (; reader.line; skip_blanks_and_comments(&reader))
        read_binary(&reader, sum);
    if (!is_standard_input)
        fclose(reader.file);
}

cw_status cw_export_merged(cw_exporter *exporter, const char *const *paths, size_t count)
{
    export_begin(exporter);
    struct autofdo sum = {0};
    for (size_t i = 0; i < count && exporter->status == CW_OK; i++)
        read_file(exporter, paths[i], &sum);
    if (!sum.binaries.count && exporter->module)
        export_fail(exporter, CW_ERROR_ARGUMENT,
                    "no binary in the inputs has the name, path or build ID '%s'",
                    exporter->module);
    else if (!sum.binaries.count)
        export_fail(exporter, CW_ERROR_FORMAT, "the inputs hold no profile");
    autofdo_write(exporter, &sum);
    return export_end(exporter);
}
