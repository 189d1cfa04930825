/* Clang writes no .debug_aranges, so the units are indexed here. */
#include "image/line_tables.h"

#include <dwarf.h>

#include "image/discarded.h"

enum {
    LONGEST_FUNCTION = 1 << 20,
    /* libdw keeps every table that it has read, at twice the size of ours, until its handle ends.
     */
    ROWS_PER_HANDLE = 1 << 19,
};

bool scopes_add(struct scopes *scopes, const cw_module *module, Dwarf_Die *die, size_t index)
{
    Dwarf_Addr base, start, end;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;)
        if (was_linked(module, start, end) &&
            !ARRAY_PUSH(scopes->list, (struct scope){start, end, index}))
            return false;
    return true;
}

static int compare_starts(const void *left, const void *right)
{
    const struct scope *a = left, *b = right;
    return COMPARE(a->start, b->start) ?: COMPARE(a->index, b->index);
}

void scopes_sort(struct scopes *scopes)
{
    ARRAY_SORT(scopes->list, compare_starts);
}

static size_t count_up_to(const struct scopes *scopes, uint64_t address)
{
    return BISECT(i, 0, scopes->list.count, scopes->list.items[i].start <= address);
}

const struct scope *scopes_find(const struct scopes *scopes, uint64_t address)
{
    size_t above = count_up_to(scopes, address);
    return above && address < scopes->list.items[above - 1].end ? &scopes->list.items[above - 1]
                                                                : NULL;
}

static bool is_unit(int tag)
{
    return tag == DW_TAG_compile_unit || tag == DW_TAG_partial_unit || tag == DW_TAG_type_unit ||
           tag == DW_TAG_skeleton_unit;
}

bool line_tables_open(struct line_tables *tables, const cw_module *module)
{
    *tables = (struct line_tables){0};
    dwarf_file_open(&tables->file, module);
    if (!tables->file.dwarf)
        return true;
    Dwarf_Die die;
    int result;
    for (Dwarf_CU *unit = NULL;
         !(result = dwarf_get_units(tables->file.dwarf, unit, &unit, NULL, NULL, &die, NULL));) {
        if (!is_unit(dwarf_tag(&die)))
            dwarf_file_complain(&tables->file);
        else if (!scopes_add(&tables->unit_scopes, module, &die, tables->units.count) ||
                 !ARRAY_PUSH(tables->units,
                             (struct compile_unit){.die = die, .lowest = UINT64_MAX}))
            return false;
    }
    if (result < 0)
        dwarf_file_complain(&tables->file);
    scopes_sort(&tables->unit_scopes);
    for (size_t i = 0; i < tables->unit_scopes.list.count; i++) {
        const struct scope *scope = &tables->unit_scopes.list.items[i];
        struct compile_unit *unit = &tables->units.items[scope->index];
        unit->lowest = MIN(unit->lowest, scope->start);
        unit->highest = scope->start;
    }
    return true;
}

static bool copy_files(struct line_tables *tables, struct compile_unit *unit, Dwarf_Die *die)
{
    Dwarf_Attribute attribute;
    const char *directory = dwarf_formstring(dwarf_attr(die, DW_AT_comp_dir, &attribute));
    const struct debug_places *places = tables->file.module->places;
    const struct source_map *map = places ? places->source_map : NULL;
    Dwarf_Files *files;
    size_t count = 0;
    dwarf_getsrcfiles(die, &files, &count);
    for (size_t i = 0; i < count; i++) {
        const char *file = dwarf_filesrc(files, i, NULL, NULL);
        if (!ARRAY_PUSH(unit->files,
                        file ? texts_keep(&tables->texts, source_path(map, file, directory))
                             : NULL))
            return false;
    }
    return true;
}

static uint64_t address_of_row(Dwarf_Lines *rows, size_t index)
{
    Dwarf_Addr address = 0;
    dwarf_lineaddr(dwarf_onesrcline(rows, index), &address);
    return address;
}

/* libdw has sorted the rows by address. Of those at one address, the last counts. */
static bool copy_rows(struct compile_unit *unit, Dwarf_Lines *rows, size_t count)
{
    for (size_t i = 0; i + 1 < count; i++) {
        Dwarf_Line *row = dwarf_onesrcline(rows, i);
        cw_line_range range = {.start = address_of_row(rows, i),
                               .end = address_of_row(rows, i + 1)};
        bool ends_sequence = true;
        Dwarf_Files *files;
        size_t file;
        int line = 0;
        if (range.start >= range.end || dwarf_lineendsequence(row, &ends_sequence) ||
            ends_sequence || dwarf_line_file(row, &files, &file) || file >= unit->files.count)
            continue;
        dwarf_lineno(row, &line);
        dwarf_linebeginstatement(row, &range.is_statement);
        range.file = unit->files.items[file];
        range.line = line;
        if (range.file && !ARRAY_PUSH(unit->rows.list, range))
            return false;
    }
    return true;
}

static bool read_unit(struct line_tables *tables, struct compile_unit *unit)
{
    if (unit->is_read)
        return true;
    unit->is_read = true;
    if (!tables->reader || tables->rows_read > ROWS_PER_HANDLE) {
        dwarf_end(tables->reader);
        tables->reader = dwarf_file_new_handle(&tables->file);
        tables->rows_read = 0;
    }
    if (unit->lowest < LONGEST_FUNCTION)
        banish_discarded_rows(tables->file.module, &unit->die);
    Dwarf_Die die;
    Dwarf_Lines *rows;
    size_t count;
    if (!dwarf_offdie(tables->reader, dwarf_dieoffset(&unit->die), &die) ||
        dwarf_getsrclines(&die, &rows, &count)) {
        if (dwarf_hasattr(&unit->die, DW_AT_stmt_list))
            dwarf_file_complain(&tables->file);
        return true;
    }
    tables->rows_read += count;
    return copy_files(tables, unit, &die) && copy_rows(unit, rows, count);
}

struct compile_unit *line_tables_unit_at(struct line_tables *tables, uint64_t address)
{
    const struct scope *scope = scopes_find(&tables->unit_scopes, address);
    struct compile_unit *unit = scope ? &tables->units.items[scope->index] : NULL;
    return unit && read_unit(tables, unit) ? unit : NULL;
}

static size_t count_below(const struct line_rows *rows, uint64_t address)
{
    return BISECT(i, 0, rows->list.count, rows->list.items[i].end <= address);
}

/* Narrows a stretch with no row, or replaces it by the row that holds its start. */
static void narrow(cw_line_range *found, const struct line_rows *rows)
{
    size_t index = count_below(rows, found->start);
    if (found->file || index == rows->list.count)
        return;
    const cw_line_range *row = &rows->list.items[index];
    uint64_t end = MIN(found->end, row->start <= found->start ? row->end : row->start);
    if (row->start <= found->start)
        *found = *row;
    found->end = end;
}

cw_line_range line_tables_row_at(struct line_tables *tables, uint64_t address)
{
    const struct scopes *scopes = &tables->unit_scopes;
    size_t above = count_up_to(scopes, address);
    cw_line_range found = {.start = address,
                           .end = above < scopes->list.count ? scopes->list.items[above].start
                                                             : UINT64_MAX};
    const struct compile_unit *unit = line_tables_unit_at(tables, address);
    if (unit) {
        found.end = MIN(found.end, scopes->list.items[above - 1].end);
        narrow(&found, &unit->rows);
        narrow(&found, &tables->whole);
    }
    return found;
}

static bool add_to_whole(struct line_rows *whole, const struct line_rows *rows,
                         const struct scope *scope)
{
    for (size_t i = count_below(rows, scope->start);
         i < rows->list.count && rows->list.items[i].start < scope->end; i++) {
        cw_line_range row = rows->list.items[i];
        row.end = MIN(row.end, scope->end);
        uint64_t least = whole->list.count ? whole->list.items[whole->list.count - 1].end : 0;
        if (row.line && row.start >= MAX(least, scope->start) && !ARRAY_PUSH(whole->list, row))
            return false;
    }
    return true;
}

/* A unit keeps only the rows that the whole table leaves out. */
static bool keep_rows_of_no_line(struct line_rows *rows)
{
    struct line_rows kept = {0};
    bool done = true;
    for (size_t i = 0; done && i < rows->list.count; i++)
        done = rows->list.items[i].line || ARRAY_PUSH(kept.list, rows->list.items[i]);
    free(rows->list.items);
    *rows = kept;
    return done;
}

bool line_tables_make_whole(struct line_tables *tables)
{
    for (size_t i = 0; !tables->has_whole && i < tables->unit_scopes.list.count; i++) {
        const struct scope *scope = &tables->unit_scopes.list.items[i];
        struct compile_unit *unit = &tables->units.items[scope->index];
        if (!read_unit(tables, unit) || !add_to_whole(&tables->whole, &unit->rows, scope) ||
            (scope->start == unit->highest && !keep_rows_of_no_line(&unit->rows)))
            return false;
    }
    tables->has_whole = true;
    return true;
}

void line_tables_close(struct line_tables *tables)
{
    for (size_t i = 0; i < tables->units.count; i++) {
        struct compile_unit *unit = &tables->units.items[i];
        free(unit->files.items);
        free(unit->rows.list.items);
        free(unit->subprograms.items);
        free(unit->subprogram_scopes.list.items);
    }
    free(tables->units.items);
    free(tables->unit_scopes.list.items);
    free(tables->whole.list.items);
    texts_free(&tables->texts);
    dwarf_end(tables->reader);
    dwarf_file_close(&tables->file);
}
