/* The page has room for only so much source. The lines of its functions get it first, the most
 * prominent first, and then whole files, those of which most ran first. */
#include "report/source.h"

#include <corewalk/coverage.h>

#include "common/process.h"
#include "listing/source_files.h"

enum {
    FUNCTION_BUDGET = 700 << 10, /* bytes, by an estimate */
    SOURCE_BUDGET = 1400 << 10,
    ROW_BYTES = 24, /* for the numbers of a line */
    MOST_FILES = 1000,
    MOST_LINE_BYTES = 300,
    MOST_PATH_BYTES = 300,
    MOST_LINE_NUMBER = 1 << 20,
    MOST_LINE_BRANCHES = 16,
    CONTEXT_LINES = 2,
    MOST_SKIPPED_LINES = 40, /* between two that ran, for those between to be shown */
};

struct shown_file {
    const cw_covered_file *coverage;
    size_t place;    /* in the page's list */
    bool *is_wanted; /* by line */
    size_t line_limit;
    bool is_whole;
};

struct function_line {
    const cw_profile_row *row;
    size_t function;
    struct shown_file *file;
};

struct source_writer {
    struct source_files reader;
    struct shown_file *files; /* by path */
    struct shown_file **order;
    size_t file_count, shown_count;
    size_t bytes;
};

static const char *text_of(struct source_writer *writer, const struct shown_file *file, size_t line)
{
    return source_files_indented_line(&writer->reader, file->coverage->path, line);
}

static size_t line_bytes(const char *text)
{
    return ROW_BYTES + (text ? strnlen(text, MOST_LINE_BYTES) : 0);
}

static void want_line(struct source_writer *writer, struct shown_file *file, size_t line)
{
    if (line >= file->line_limit) {
        size_t limit = 2 * line + 1;
        file->is_wanted = must(realloc(file->is_wanted, limit));
        memset(file->is_wanted + file->line_limit, 0, limit - file->line_limit);
        file->line_limit = limit;
    }
    if (!file->is_wanted[line])
        writer->bytes += line_bytes(text_of(writer, file, line));
    file->is_wanted[line] = true;
}

static int compare_paths(const void *left, const void *right)
{
    const struct shown_file *a = left, *b = right;
    return strcmp(a->coverage->path, b->coverage->path);
}

/* A library's headers matter less than the program's own files. */
static bool is_installed(const struct shown_file *file)
{
    const char *path = file->coverage->path;
    return strncmp(path, "/usr/", strlen("/usr/")) == 0 && strstr(path, "/include/");
}

static int compare_lines_run(const void *left, const void *right)
{
    const struct shown_file *a = *(struct shown_file *const *)left,
                            *b = *(struct shown_file *const *)right;
    return compare_numbers(is_installed(a), is_installed(b)) ?: compare_numbers(b->coverage->line_ratio.covered, a->coverage->line_ratio.covered)
               ?: compare_paths(a, b);
}

static void list_files(struct source_writer *writer, const cw_covered_file *files, size_t count)
{
    writer->files = must(calloc(count + 1, sizeof *writer->files));
    writer->order = must(calloc(count + 1, sizeof(struct shown_file *)));
    for (size_t i = 0; i < count; i++) {
        writer->files[i].coverage = &files[i];
        writer->order[i] = &writer->files[i];
    }
    qsort(writer->files, count, sizeof *writer->files, compare_paths);
    qsort(writer->order, count, sizeof(struct shown_file *), compare_lines_run);
    for (size_t i = 0; i < count; i++)
        writer->order[i]->place = i;
    writer->file_count = count;
    writer->shown_count = count < MOST_FILES ? count : MOST_FILES;
}

static int compare_function_lines(const void *left, const void *right)
{
    const struct function_line *a = left, *b = right;
    return compare_numbers(a->function, b->function)
               ?: compare_numbers(a->file->place, b->file->place)
                  ?: compare_numbers(a->row->line, b->row->line);
}

/* A line that ran, with those around it and back to the function's line before. */
static void want_function_line(struct source_writer *writer, const struct function_line *line,
                               const struct function_line *before)
{
    size_t number = line->row->line, first = number > CONTEXT_LINES ? number - CONTEXT_LINES : 1;
    if (before && before->function == line->function && before->file == line->file &&
        number - before->row->line <= MOST_SKIPPED_LINES)
        first = before->row->line;
    for (size_t at = first; at <= number + CONTEXT_LINES; at++)
        if (at == number || text_of(writer, line->file, at))
            want_line(writer, line->file, at);
}

/* Returns how many of the functions there was room for. */
static size_t json_function_lines(struct text *text, struct source_writer *writer,
                                  cw_profile *profile, const struct routine_list *routines,
                                  size_t function_count)
{
    const cw_profile_row *rows;
    size_t row_count, count = 0;
    check(cw_profile_lines(profile, &rows, &row_count));
    struct function_line *lines = must(calloc(row_count + 1, sizeof *lines));
    for (const cw_profile_row *row = rows; row < rows + row_count; row++) {
        struct shown_file key = {.coverage = &(cw_covered_file){.path = row->file}};
        struct function_line line = {row, routine_list_find(routines, &row->routine), NULL};
        if (row->file && row->line && row->line < MOST_LINE_NUMBER)
            line.file = bsearch(&key, writer->files, writer->file_count, sizeof key, compare_paths);
        if (line.function < function_count && line.file && line.file->place < writer->shown_count)
            lines[count++] = line;
    }
    qsort(lines, count, sizeof *lines, compare_function_lines);
    json_array(text, "lines");
    size_t i = 0;
    for (; i < count; i++) {
        const cw_profile_row *row = lines[i].row;
        bool is_first = !i || lines[i].function != lines[i - 1].function;
        if (writer->bytes > (is_first ? FUNCTION_BUDGET : SOURCE_BUDGET))
            break;
        want_function_line(writer, &lines[i], i ? &lines[i - 1] : NULL);
        writer->bytes += ROW_BYTES;
        JSON_ROW(text, lines[i].function, lines[i].file->place, row->line, row->self.instructions,
                 row->total.instructions, row->self.cycles, row->samples);
    }
    json_end_array(text);
    size_t done = i < count ? lines[i].function : function_count;
    free(lines);
    return done;
}

static void want_whole_file(struct source_writer *writer, struct shown_file *file)
{
    size_t bytes = 0, last = 0;
    for (const char *text; (text = text_of(writer, file, last + 1));) {
        last++;
        bytes += last < file->line_limit && file->is_wanted[last] ? 0 : line_bytes(text);
        if (writer->bytes + bytes > SOURCE_BUDGET)
            return;
    }
    for (size_t line = 1; line <= last; line++)
        want_line(writer, file, line);
    file->is_whole = last;
}

/* A row is [line, text], and for a line that has code, its count and both ways of each branch. The
 * count is null if the trace does not tell. */
static void json_rows(struct text *text, struct source_writer *writer,
                      const struct shown_file *file)
{
    const cw_covered_file *coverage = file->coverage;
    size_t covered = 0, branch = 0;
    json_array(text, "rows");
    for (size_t line = 1; line < file->line_limit; line++) {
        if (!file->is_wanted[line])
            continue;
        while (covered < coverage->line_count && coverage->lines[covered].line < line)
            covered++;
        while (branch < coverage->branch_count && coverage->branches[branch].line < line)
            branch++;
        json_array(text, NULL);
        json_number(text, NULL, line);
        json_short_string(text, NULL, text_of(writer, file, line) ?: "", MOST_LINE_BYTES);
        bool has_code = covered < coverage->line_count && coverage->lines[covered].line == line;
        if (has_code && coverage->lines[covered].unknown)
            json_null(text, NULL);
        else if (has_code)
            json_number(text, NULL, coverage->lines[covered].count);
        /* Of many, only those that miss a way are kept, so that the line is still marked. */
        for (size_t shown = 0;
             has_code && branch < coverage->branch_count && coverage->branches[branch].line == line;
             branch++) {
            const cw_covered_branch *ways = &coverage->branches[branch];
            bool is_missed = !ways->taken || !ways->not_taken;
            if (shown < MOST_LINE_BRANCHES + (size_t)is_missed) {
                JSON_ROW(text, ways->taken, ways->not_taken);
                shown++;
            }
        }
        json_end_array(text);
    }
    json_end_array(text);
}

/* What ran and what there is, of lines, functions and the ways of branches. */
static void json_ratios(struct text *text, const cw_covered_file *files, size_t count)
{
    uint64_t sums[6] = {0};
    for (const cw_covered_file *file = files; file < files + count; file++) {
        const cw_ratio ratios[] = {file->line_ratio, file->function_ratio, file->branch_ratio};
        for (size_t i = 0; i < 3; i++) {
            sums[2 * i] += ratios[i].covered;
            sums[2 * i + 1] += ratios[i].all;
        }
    }
    json_numbers(text, "ratios", sums, 6);
}

static void json_file(struct text *text, struct source_writer *writer, struct shown_file *file)
{
    json_object(text, NULL);
    json_short_string(text, "path", file->coverage->path, MOST_PATH_BYTES);
    json_ratios(text, file->coverage, 1);
    json_bool(text, "found", text_of(writer, file, 1));
    json_bool(text, "whole", file->is_whole);
    json_rows(text, writer, file);
    json_end_object(text);
}

void json_source_code(struct output *output, cw_profile *profile,
                      const struct routine_list *routines, size_t function_count)
{
    struct text *text = &output->text;
    struct source_writer writer = {.reader = {.output = output}};
    const cw_covered_file *files;
    size_t count;
    check(cw_profile_coverage(profile, NULL, &files, &count));
    list_files(&writer, files, count);
    json_object(text, "source");
    json_number(text, "file_count", count);
    json_ratios(text, files, count);
    size_t done = json_function_lines(text, &writer, profile, routines, function_count);
    json_number(text, "function_count", done);
    json_array(text, "files");
    for (size_t i = 0; i < writer.shown_count; i++) {
        if (cw_profile_total(profile).instructions)
            want_whole_file(&writer, writer.order[i]);
        json_file(text, &writer, writer.order[i]);
        free(writer.order[i]->is_wanted);
    }
    json_end_array(text);
    json_end_object(text);
    source_files_free(&writer.reader);
    free(writer.files);
    free(writer.order);
}
