/* The compilation units of a module's DWARF, and their line tables. For all of these the caller
 * holds the module's lock. */
#ifndef IMAGE_LINE_TABLES_H
#define IMAGE_LINE_TABLES_H

#include "base/texts.h"
#include "image/dwarf_file.h"

/* One of the address ranges of a unit or a function, which has that index. */
struct scope {
    uint64_t start, end;
    size_t index;
};

struct scopes {
    ARRAY(struct scope) list;
};

/* Adds a DIE's ranges, if they were linked. False if out of memory. */
bool scopes_add(struct scopes *scopes, const cw_module *module, Dwarf_Die *die, size_t index);
void scopes_sort(struct scopes *scopes);
const struct scope *scopes_find(const struct scopes *scopes, uint64_t address);

struct line_rows {
    ARRAY(cw_line_range) list; /* by address */
};

struct compile_unit {
    Dwarf_Die die;
    uint64_t lowest, highest; /* the starts of its first and last ranges */
    bool is_read;
    ARRAY(const char *) files; /* by number; NULL for one with no name */
    struct line_rows rows;     /* those that have not moved to the whole table */

    /* For inlined calls. */
    bool has_subprograms;
    ARRAY(Dwarf_Die) subprograms;
    struct scopes subprogram_scopes;
};

struct line_tables {
    struct dwarf_file file;
    ARRAY(struct compile_unit) units;
    struct scopes unit_scopes;
    struct line_rows whole; /* empty unless it has been asked for */
    bool has_whole;
    struct texts texts;
    Dwarf *reader;    /* a handle for line tables alone */
    size_t rows_read; /* through that handle */
};

/* False if out of memory. The tables are to be closed even then. */
bool line_tables_open(struct line_tables *tables, const cw_module *module);

/* The unit that holds an address, with its files and rows read; or NULL. */
struct compile_unit *line_tables_unit_at(struct line_tables *tables, uint64_t address);

/* As lines_row_at, but the row may be of line 0. */
cw_line_range line_tables_row_at(struct line_tables *tables, uint64_t address);

/* False if out of memory. */
bool line_tables_make_whole(struct line_tables *tables);

void line_tables_close(struct line_tables *tables);

#endif
