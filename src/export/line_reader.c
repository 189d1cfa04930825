#include "export/line_reader.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>

void reader_refuse(struct line_reader *reader, const char *expected)
{
    if (!reader->line)
        export_fail(reader->exporter, CW_ERROR_FORMAT,
                    "%s ends where %s should be; it may have been cut short", reader->path,
                    expected);
    else
        export_fail(reader->exporter, CW_ERROR_FORMAT,
                    "%s:%" PRIu64 ": expected %s, not '%.40s'; %s", reader->path,
                    reader->line_number, expected, reader->line, reader->advice);
    reader->line = NULL;
}

void reader_next_line(struct line_reader *reader)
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
                        "%s:%" PRIu64
                        ": this is binary or UTF-16, not AutoFDO text or saved coverage",
                        reader->path, reader->line_number);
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

bool line_take_prefix(const char **at, const char *prefix)
{
    bool is_there = *at && strncmp(*at, prefix, strlen(prefix)) == 0;
    if (is_there)
        *at += strlen(prefix);
    return is_there;
}

bool line_take_number(const char **at, int base, uint64_t *number)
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

void reader_skip_blanks(struct line_reader *reader)
{
    while (reader->line && !*reader->line)
        reader_next_line(reader);
}

bool reader_open(struct line_reader *reader, cw_exporter *exporter, const char *path)
{
    bool is_standard_input = strcmp(path, "-") == 0;
    *reader = (struct line_reader){.exporter = exporter,
                                   .path = is_standard_input ? "standard input" : path,
                                   .file = is_standard_input ? stdin : fopen(path, "re")};
    if (!reader->file)
        return export_fail(exporter, CW_ERROR_IO, "cannot open %s: %s", path, strerror(errno));
    reader_next_line(reader);
    reader_skip_blanks(reader);
    return true;
}

void reader_close(struct line_reader *reader)
{
    if (reader->file != stdin)
        fclose(reader->file);
}
