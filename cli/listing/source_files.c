/* Reads source files and splits them into lines. */
#include "listing/source_files.h"

#include <ctype.h>
#include <search.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "common/process.h"

/* A larger file is shown by its line numbers alone. */
enum {
    LARGEST_SOURCE = 32 << 20
};

struct source_file {
    const char *path; /* the capture's */
    char *text;
    const char **lines;
    size_t line_count;
};

static int compare_paths(const void *first, const void *second)
{
    return strcmp(((const struct source_file *)first)->path,
                  ((const struct source_file *)second)->path);
}

static const char *trim(char *start, char *end)
{
    while (end > start && isspace((unsigned char)end[-1]))
        end--;
    *end = 0;
    for (char *tab = start + strspn(start, "\t"); (tab = strchr(tab, '\t'));)
        *tab = ' ';
    return start;
}

static void split(struct source_file *file, size_t size)
{
    char *end = file->text + size;
    size_t count = 1;
    for (const char *at = file->text; at < end; at++)
        count += *at == '\n';
    file->lines = must(calloc(count, sizeof *file->lines));
    char *start = file->text + (size >= 3 && !memcmp(file->text, "\xef\xbb\xbf", 3) ? 3 : 0);
    for (char *line_end; start < end; start = line_end + 1) {
        line_end = memchr(start, '\n', end - start);
        line_end = line_end ? line_end : end;
        file->lines[file->line_count++] = trim(start, line_end);
    }
}

static void read_source(struct source_file *file)
{
    /* Debug information can name anything, such as a FIFO that would never open. */
    struct stat status;
    if (stat(file->path, &status) || !S_ISREG(status.st_mode) || status.st_size > LARGEST_SOURCE)
        return;
    FILE *stream = fopen(file->path, "re");
    if (!stream)
        return;
    file->text = must(malloc(status.st_size + 1));
    split(file, fread(file->text, 1, status.st_size, stream));
    fclose(stream);
}

const char *source_files_indented_line(struct source_files *files, const char *path, uint32_t line)
{
    struct source_file wanted = {.path = path};
    struct source_file **node = must(tsearch(&wanted, &files->tree, compare_paths));
    if (*node == &wanted) {
        output_spare_file(files->output, path);
        read_source(&wanted);
        files->has_found |= wanted.text != NULL;
        files->first = files->first ?: path;
        *node = memcpy(must(malloc(sizeof wanted)), &wanted, sizeof wanted);
    }
    return line && line <= (*node)->line_count ? (*node)->lines[line - 1] : NULL;
}

const char *source_files_line(struct source_files *files, const char *path, uint32_t line)
{
    const char *text = source_files_indented_line(files, path, line);
    return text ? text + strspn(text, " \t") : NULL;
}

void source_files_tell_missing(const struct source_files *files)
{
    if (files->first && !files->has_found)
        say("cannot read %s; --source-map OLD=NEW says where the sources are now", files->first);
}

static void free_source(void *node)
{
    struct source_file *file = node;
    free(file->text);
    free(file->lines);
    free(file);
}

void source_files_free(struct source_files *files)
{
    tdestroy(files->tree, free_source);
}
