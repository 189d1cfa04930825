#include "capture/snapshot/ini_file.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <ini.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

#include "capture/hex/text.h"

enum {
    INI_SIZE_LIMIT = 16 << 20
};

/* inih parses a changed copy of each line. It is not indented, which would continue the line above;
 * it has no colon in its key, as in R0(id:0), which would end the key; a comment after # is one
 * after a semicolon; and it is cut to fit. Keys and values are then taken from the same columns of
 * the line itself. */
struct parser {
    cw_capture *capture;
    struct ini_file *file;
    const char *rest; /* of the file's text */
    const char *line, *copy;
    size_t length, copied;
    unsigned number, section_line;
    bool out_of_memory;
};

static char *next_line(char *copy, int capacity, void *self)
{
    struct parser *parser = self;
    if (!*parser->rest)
        return NULL;
    const char *line = parser->rest + strspn(parser->rest, " \t\v\f");
    size_t length = strcspn(line, "\r\n");
    parser->rest = line + length + (line[length] == '\r');
    parser->rest += *parser->rest == '\n';
    parser->number++;
    if (line[0] == '[')
        parser->section_line = parser->number;
    parser->line = line;
    parser->length = length;
    parser->copy = copy;
    /* From r59 on, inih fails a line that fills its buffer. */
    parser->copied = MIN(length, (size_t)capacity - 2);
    memcpy(copy, line, parser->copied);
    copy[parser->copied] = 0;
    for (char *at = copy; (at = strchr(at, '#')); at++)
        *at = at > copy && isblank((unsigned char)at[-1]) ? ';' : '#';
    for (char *at = strchr(copy, '='); at && at > copy; at--)
        if (*at == ':')
            *at = '_';
    return copy;
}

/* Drops the spaces around some text, and then any quotes. */
static const char *trim(const char *text, size_t *length)
{
    while (*length && isspace((unsigned char)text[0]))
        text++, --*length;
    while (*length && isspace((unsigned char)text[*length - 1]))
        --*length;
    if (*length >= 2 && (text[0] == '"' || text[0] == '\'') &&
        memchr(text + 1, text[0], *length - 1) == text + *length - 1)
        text++, *length -= 2;
    return text;
}

static const char *original(const struct parser *parser, const char *part, bool is_last)
{
    size_t column = (size_t)(part - parser->copy), length = strlen(part);
    if (is_last && parser->copied < parser->length &&
        strspn(parser->line + column + length, " \t") >= parser->copied - column - length)
        length = parser->length - column;
    const char *text = trim(parser->line + column, &length);
    return capture_text(parser->capture, "%.*s", (int)length, text);
}

static int add_entry(void *self, const char *section, const char *key, const char *value)
{
    struct parser *parser = self;
    size_t length = strlen(section);
    section = trim(section, &length);
    struct entry entry = {parser->file->path,
                          capture_text(parser->capture, "%.*s", (int)length, section),
                          original(parser, key, false),
                          original(parser, value, true),
                          parser->number,
                          parser->section_line};
    parser->out_of_memory |=
        !entry.section || !entry.key || !entry.value || !ARRAY_PUSH(parser->file->entries, entry);
    return !parser->out_of_memory;
}

/* Orders an entry against a place, which may be NULL for the start, in a section. */
static int compare_to(const struct entry *entry, const char *section, const struct entry *place)
{
    int order = strcasecmp(entry->section, section);
    return order ? order : place ? COMPARE(entry, place) : 1;
}

static int compare_entries(const void *left, const void *right)
{
    const struct entry *const *a = left, *const *b = right;
    return compare_to(*a, (*b)->section, *b);
}

static cw_status parse(struct ini_file *file, cw_capture *capture, const char *text, size_t size)
{
    if (strlen(text) != size)
        return capture_fail(capture, CW_ERROR_FORMAT,
                            "%s is not text in UTF-8, or in UTF-16 with a byte order mark",
                            file->path);
    struct parser parser = {.capture = capture, .file = file, .rest = text};
    int bad_line = ini_parse_stream(next_line, &parser, add_entry, &parser);
    if (parser.out_of_memory || bad_line < 0)
        return capture_out_of_memory(capture);
    if (bad_line)
        return capture_fail(capture, CW_ERROR_FORMAT,
                            "%s:%d: expected [section], key=value, or a comment after ; or #",
                            file->path, bad_line);
    for (size_t i = 0; i < file->entries.count; i++)
        if (!ARRAY_PUSH(file->by_section, &file->entries.items[i]))
            return capture_out_of_memory(capture);
    ARRAY_SORT(file->by_section, compare_entries);
    return CW_OK;
}

static cw_status read_text(struct ini_file *file, cw_capture *capture, struct file *text)
{
    if (text->size > INI_SIZE_LIMIT)
        return capture_fail(capture, CW_ERROR_FORMAT, "%s is not a file of at most 16 MB",
                            file->path);
    if (!capture_remember_file(capture, text))
        return capture_out_of_memory(capture);
    cw_status status = text_from_utf16(capture, &text);
    if (status != CW_OK)
        return status;
    size_t size = 0;
    char *bytes = calloc(text->size + 1, 1);
    if (!bytes)
        return capture_out_of_memory(capture);
    status = capture_check_read(capture, file_read(text, 0, (uint8_t *)bytes, text->size, &size),
                                file->path);
    if (status == CW_OK)
        status = parse(file, capture, bytes, size);
    free(bytes);
    return status;
}

cw_status ini_file_read(struct ini_file *file, cw_capture *capture, const char *path,
                        const struct entry *reference)
{
    *file = (struct ini_file){.path = path};
    if (!path)
        return capture_out_of_memory(capture);
    struct file *text = file_open(path);
    if (!text && reference)
        return ENTRY_FAIL(reference, capture, "cannot read %s: %s", path, strerror(errno));
    if (!text)
        return capture_check_read(capture, CW_ERROR_IO, path);
    cw_status status = read_text(file, capture, text);
    file_close(text);
    return status;
}

void ini_file_free(struct ini_file *file)
{
    free(file->entries.items);
    free(file->by_section.items);
}

const struct entry *ini_file_next(const struct ini_file *file, const char *section,
                                  const struct entry *previous)
{
    const struct entry *const *entries = file->by_section.items;
    size_t count = file->by_section.count;
    size_t next = BISECT(i, 0, count, compare_to(entries[i], section, previous) <= 0);
    return next < count && strcasecmp(entries[next]->section, section) == 0 ? entries[next] : NULL;
}

bool entry_has_key(const struct entry *entry, const char *key)
{
    size_t length = strlen(key);
    if (strncasecmp(entry->key, key, length) != 0)
        return false;
    const char *suffix = entry->key + length + strspn(entry->key + length, " \t");
    return !*suffix || *suffix == '(';
}

const struct entry *ini_file_find(const struct ini_file *file, const char *section, const char *key)
{
    const struct entry *last = NULL;
    for (const struct entry *entry = NULL; (entry = ini_file_next(file, section, entry));)
        if (entry_has_key(entry, key))
            last = entry;
    return last;
}

cw_status ini_file_require(const struct ini_file *file, cw_capture *capture, const char *section,
                           const char *key, const struct entry **entry)
{
    if ((*entry = ini_file_find(file, section, key)))
        return CW_OK;
    const struct entry *first = ini_file_next(file, section, NULL);
    if (first)
        capture_fail(capture, CW_ERROR_FORMAT, "%s:%u: [%s] has no %s=", file->path,
                     first->section_line, section, key);
    else
        capture_fail(capture, CW_ERROR_FORMAT, "%s has no section [%s] with %s=", file->path,
                     section, key);
    return CW_ERROR_FORMAT;
}

cw_status entry_number(const struct entry *entry, cw_capture *capture, uint64_t *value)
{
    if (parse_number(entry->value, value))
        return CW_OK;
    return ENTRY_FAIL(entry, capture, "%s is \"%s\", not a number such as 4096 or 0x1000",
                      entry->key, entry->value);
}

bool list_next(const char **list, char *item, size_t capacity)
{
    *list += strspn(*list, ", \t");
    size_t length = strcspn(*list, ",");
    const char *start = *list;
    *list += length;
    start = trim(start, &length);
    snprintf(item, capacity, "%.*s", (int)length, start);
    return length > 0;
}

bool list_holds(const char *list, const char *name)
{
    for (char item[PATH_MAX]; list_next(&list, item, sizeof item);)
        if (strcasecmp(item, name) == 0)
            return true;
    return false;
}

/* Respells the last part of a path as its directory has it. */
static void match_case(char *path)
{
    char *slash = strrchr(path, '/');
    if (!slash || access(path, F_OK) == 0)
        return;
    *slash = 0;
    match_case(path);
    DIR *directory = opendir(path);
    *slash = '/';
    if (!directory)
        return;
    for (const struct dirent *child; (child = readdir(directory));)
        if (strcasecmp(child->d_name, slash + 1) == 0)
            memcpy(slash + 1, child->d_name, strlen(slash + 1));
    closedir(directory);
}

const char *resolve_path(cw_capture *capture, const char *directory, const char *name)
{
    char path[PATH_MAX];
    size_t start = name[0] == '/' ? 0 : strlen(directory) + 1;
    snprintf(path, sizeof path, "%s%s%s", start ? directory : "", start ? "/" : "", name);
    for (char *at = path + MIN(start, strlen(path)); (at = strchr(at, '\\'));)
        *at = '/';
    match_case(path);
    return capture_text(capture, "%s", path);
}
