/* Finds an address's compilation unit, its row in that unit's line table, and the inlined calls
 * around it. Clang writes no .debug_aranges, so the units are indexed here. */
#include "image/lines.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/compiler.h"
#include "base/sized.h"
#include "base/texts.h"
#include "image/debug_file.h"
#include "image/discarded.h"
#include "image/functions.h"

enum {
    SCOPE_DEPTH_LIMIT = 128,
    LONGEST_FUNCTION = 1 << 20,
};

/* One of the address ranges of a unit or a function. */
struct scope {
    uint64_t start, end;
    Dwarf_Die die;
};

struct lines {
    Dwarf *dwarf; /* NULL if there is none */
    ARRAY(struct scope) units;
    ARRAY(struct scope) subprograms; /* of the units met so far, a sorted run for each */
    struct map runs;                 /* a unit to its run: the start, and the end << 32 */
    ARRAY(cw_line_range) table;
    bool has_table;
    struct texts texts; /* the paths and names made here */
    ARRAY(const char *) known_texts;
    struct map text_numbers; /* one of libdw's strings to its place in known_texts, plus one */
};

static int compare_starts(const void *left, const void *right)
{
    const struct scope *a = left, *b = right;
    return COMPARE(a->start, b->start);
}

static const struct scope *find_scope(const struct scope *scopes, size_t low, size_t high,
                                      uint64_t address)
{
    size_t above = BISECT(i, low, high, scopes[i].start <= address);
    return above > low && address < scopes[above - 1].end ? &scopes[above - 1] : NULL;
}

static bool add_scopes(const cw_module *module, struct lines *lines, Dwarf_Die *die)
{
    Dwarf_Addr base, start, end;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;) {
        struct scope scope = {start, end, *die};
        if (was_linked(module, start, end) &&
            !(dwarf_tag(die) == DW_TAG_subprogram ? ARRAY_PUSH(lines->subprograms, scope)
                                                  : ARRAY_PUSH(lines->units, scope)))
            return false;
    }
    return true;
}

static struct lines *read_units(const cw_module *module)
{
    struct lines *lines = calloc(1, sizeof *lines);
    Elf *elf = lines ? debug_file_with_section(module, ".debug_info") : NULL;
    if (!elf || !(lines->dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL)))
        return lines;
    Dwarf_Die die;
    for (Dwarf_CU *unit = NULL;
         !dwarf_get_units(lines->dwarf, unit, &unit, NULL, NULL, &die, NULL);)
        if (!add_scopes(module, lines, &die)) {
            lines_free(lines);
            return NULL;
        }
    /* A unit's ranges are still together. */
    const void *banished = NULL;
    for (size_t i = 0; i < lines->units.count; i++) {
        struct scope *unit = &lines->units.items[i];
        if (unit->start < LONGEST_FUNCTION && unit->die.addr != banished) {
            banish_discarded_rows(module, &unit->die);
            banished = unit->die.addr;
        }
    }
    ARRAY_SORT(lines->units, compare_starts);
    return lines;
}

/* Takes the module's lock, which the caller releases. NULL if out of memory. */
static struct lines *lock_lines(const cw_module *module)
{
    const cw_function *functions;
    bool can_seek = cw_module_functions(module, &functions) || module->cache->functions;
    pthread_mutex_lock(&module->cache->lock);
    if (can_seek && !module->cache->lines)
        module->cache->lines = read_units(module);
    return module->cache->lines;
}

/* What `make` gives for one of libdw's strings, made only once. */
static const char *derive(struct lines *lines, const char *string, Dwarf_Die *unit,
                          char *(*make)(const char *, Dwarf_Die *))
{
    uint64_t *number = map_get(&lines->text_numbers, (uintptr_t)string, 0);
    if (number && !*number) {
        const char *text = texts_keep(&lines->texts, make(string, unit));
        if (ARRAY_PUSH(lines->known_texts, text ? text : string))
            *number = lines->known_texts.count;
    }
    return number && *number ? lines->known_texts.items[*number - 1] : string;
}

static char *make_path(const char *file, Dwarf_Die *unit)
{
    Dwarf_Attribute attribute;
    const char *directory = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
    /* libdw has already put a relative directory before the files that lie in it. */
    if (file[0] == '/' || !directory || strncmp(file, directory, strlen(directory)) == 0)
        return strdup(file);
    while (strncmp(file, "./", 2) == 0)
        file += 2;
    char *path;
    return asprintf(&path, "%s/%s", directory, file) < 0 ? NULL : path;
}

static char *make_name(const char *symbol, Dwarf_Die *unit __attribute__((unused)))
{
    return demangle(symbol, true);
}

static const char *path_of(struct lines *lines, Dwarf_Die *unit, const char *file)
{
    return file ? derive(lines, file, unit, make_path) : NULL;
}

static const char *name_of(struct lines *lines, Dwarf_Die *function)
{
    Dwarf_Attribute attribute;
    const char *symbol =
        dwarf_formstring(dwarf_attr_integrate(function, DW_AT_linkage_name, &attribute));
    return symbol ? derive(lines, symbol, NULL, make_name) : dwarf_diename(function);
}

static bool add_subprograms(const cw_module *module, struct lines *lines, Dwarf_Die *parent,
                            unsigned depth)
{
    Dwarf_Die die;
    if (depth == SCOPE_DEPTH_LIMIT || dwarf_child(parent, &die))
        return true;
    do {
        if ((dwarf_tag(&die) == DW_TAG_subprogram && !add_scopes(module, lines, &die)) ||
            !add_subprograms(module, lines, &die, depth + 1))
            return false;
    } while (!dwarf_siblingof(&die, &die));
    return true;
}

static const struct scope *find_subprogram(const cw_module *module, struct lines *lines,
                                           Dwarf_Die *unit, uint64_t address)
{
    uint64_t *run = map_find(&lines->runs, (uintptr_t)unit->addr, 0);
    if (!run) {
        size_t first = lines->subprograms.count;
        if (!add_subprograms(module, lines, unit, 0) ||
            !(run = map_add(&lines->runs, (uintptr_t)unit->addr, 0)))
            return NULL;
        size_t count = lines->subprograms.count - first;
        if (count)
            qsort(lines->subprograms.items + first, count, sizeof(struct scope), compare_starts);
        *run = first | (uint64_t)(first + count) << 32;
    }
    return find_scope(lines->subprograms.items, bits(*run, 31, 0), bits(*run, 63, 32), address);
}

/* Stores the function that holds an address and the calls inlined in it, inwards. */
static size_t find_inlined(Dwarf_Die function, uint64_t address, Dwarf_Die chain[SCOPE_DEPTH_LIMIT])
{
    size_t count = 0;
    chain[count++] = function;
    Dwarf_Die die;
    int ended = dwarf_child(&function, &die);
    while (!ended && count < SCOPE_DEPTH_LIMIT) {
        int tag = dwarf_tag(&die);
        if ((tag != DW_TAG_inlined_subroutine && tag != DW_TAG_lexical_block) ||
            dwarf_haspc(&die, address) != 1) {
            ended = dwarf_siblingof(&die, &die);
            continue;
        }
        if (tag == DW_TAG_inlined_subroutine)
            chain[count++] = die;
        Dwarf_Die parent = die;
        ended = dwarf_child(&parent, &die);
    }
    return count;
}

static Dwarf_Word number_attribute(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word value;
    return dwarf_formudata(dwarf_attr(die, name, &attribute), &value) ? 0 : value;
}

static cw_line call_site(struct lines *lines, Dwarf_Die *unit, Dwarf_Die *call)
{
    Dwarf_Files *files;
    const char *file = NULL;
    if (!dwarf_getsrcfiles(unit, &files, NULL))
        file = dwarf_filesrc(files, number_attribute(call, DW_AT_call_file), NULL, NULL);
    return (cw_line){.file = path_of(lines, unit, file),
                     .line = number_attribute(call, DW_AT_call_line)};
}

static cw_line line_of_row(struct lines *lines, Dwarf_Die *unit, Dwarf_Line *row)
{
    int number = 0;
    dwarf_lineno(row, &number);
    return (cw_line){.file = path_of(lines, unit, dwarf_linesrc(row, NULL, NULL)), .line = number};
}

static size_t look_up(const cw_module *module, struct lines *lines, uint64_t address,
                      cw_line *found, size_t capacity)
{
    const struct scope *scope = find_scope(lines->units.items, 0, lines->units.count, address);
    if (!scope)
        return 0;
    Dwarf_Die unit = scope->die, chain[SCOPE_DEPTH_LIMIT];
    cw_line line = line_of_row(lines, &unit, dwarf_getsrc_die(&unit, address));
    scope = find_subprogram(module, lines, &unit, address);
    size_t depth = scope ? find_inlined(scope->die, address, chain) : 0, count = 0;
    while (line.file && count < capacity) {
        line.function = depth ? name_of(lines, &chain[--depth]) : NULL;
        found[count++] = line;
        line = depth ? call_site(lines, &unit, &chain[depth]) : (cw_line){0};
    }
    return count;
}

size_t cw_module_lines_sized(const cw_module *module, uint64_t address, cw_line *lines,
                             size_t capacity, size_t line_size)
{
    cw_line own[SCOPE_DEPTH_LIMIT + 1];
    struct lines *known = lock_lines(module);
    size_t count = known ? look_up(module, known, address, own, MIN(capacity, COUNT_OF(own))) : 0;
    pthread_mutex_unlock(&module->cache->lock);
    /* Assembly has lines but may have no functions. */
    if (count && !own[count - 1].function) {
        const cw_function *function = functions_seek(module, address);
        if (function && function->start <= address)
            own[count - 1].function = cw_function_name(module, function);
    }
    for (size_t i = 0; i < count; i++)
        copy_sized(sized_item(lines, i, line_size), line_size, &own[i], sizeof *own);
    return count;
}

static uint64_t address_of_row(Dwarf_Lines *rows, size_t index)
{
    Dwarf_Addr address = 0;
    dwarf_lineaddr(dwarf_onesrcline(rows, index), &address);
    return address;
}

/* Adds the rows that lie in one range of a unit. libdw has sorted them by address. */
static bool add_rows(struct lines *lines, struct scope scope)
{
    Dwarf_Lines *rows;
    size_t count;
    if (dwarf_getsrclines(&scope.die, &rows, &count))
        return true;
    size_t first = BISECT(i, 0, count, address_of_row(rows, i) < scope.start);
    for (size_t i = first; i + 1 < count && address_of_row(rows, i) < scope.end; i++) {
        Dwarf_Line *row = dwarf_onesrcline(rows, i);
        cw_line line = line_of_row(lines, &scope.die, row);
        cw_line_range range = {address_of_row(rows, i), MIN(address_of_row(rows, i + 1), scope.end),
                               line.file, line.line, false};
        bool ends_sequence = true;
        dwarf_lineendsequence(row, &ends_sequence);
        dwarf_linebeginstatement(row, &range.is_statement);
        bool overlaps =
            lines->table.count && range.start < lines->table.items[lines->table.count - 1].end;
        if (!ends_sequence && !overlaps && range.start < range.end && line.file && line.line &&
            !ARRAY_PUSH(lines->table, range))
            return false;
    }
    return true;
}

size_t cw_module_line_table(const cw_module *module, const cw_line_range **ranges)
{
    struct lines *lines = lock_lines(module);
    if (lines && !lines->has_table) {
        lines->table.count = 0;
        lines->has_table = true;
        for (size_t i = 0; lines->has_table && i < lines->units.count; i++)
            lines->has_table = add_rows(lines, lines->units.items[i]);
    }
    size_t count = lines && lines->has_table ? lines->table.count : 0;
    *ranges = count ? lines->table.items : NULL;
    pthread_mutex_unlock(&module->cache->lock);
    return count;
}

void lines_free(struct lines *lines)
{
    if (!lines)
        return;
    texts_free(&lines->texts);
    map_free(&lines->text_numbers);
    map_free(&lines->runs);
    free(lines->known_texts.items);
    free(lines->table.items);
    free(lines->subprograms.items);
    free(lines->units.items);
    dwarf_end(lines->dwarf);
    free(lines);
}
