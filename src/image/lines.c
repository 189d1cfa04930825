/* Finds an address's row in its unit's line table, and the inlined calls around it. */
#include "image/lines.h"

#include <dwarf.h>

#include "base/sized.h"
#include "image/discarded.h"
#include "image/function_name.h"
#include "image/functions.h"
#include "image/line_tables.h"

enum {
    SCOPE_DEPTH_LIMIT = 128
};

struct lines {
    struct line_tables tables;
    ARRAY(const char *) names;
    struct map name_numbers; /* one of libdw's strings to its place in `names`, plus one */
};

static struct lines *open_lines(const cw_module *module)
{
    struct lines *lines = calloc(1, sizeof *lines);
    if (!lines || line_tables_open(&lines->tables, module))
        return lines;
    lines_free(lines);
    return NULL;
}

/* Takes the module's lock, which the caller releases. NULL if out of memory. */
static struct lines *lock_lines(const cw_module *module)
{
    const cw_function *functions;
    bool can_seek = cw_module_functions(module, &functions) || module->cache->functions;
    pthread_mutex_lock(&module->cache->lock);
    if (can_seek && !module->cache->lines)
        module->cache->lines = open_lines(module);
    return module->cache->lines;
}

static const char *name_of(struct lines *lines, Dwarf_Die *function)
{
    Dwarf_Attribute attribute;
    const char *symbol =
        dwarf_formstring(dwarf_attr_integrate(function, DW_AT_linkage_name, &attribute));
    if (!symbol)
        return dwarf_diename(function);
    uint64_t *number = map_get(&lines->name_numbers, (uintptr_t)symbol, 0);
    if (number && !*number &&
        ARRAY_PUSH(lines->names,
                   texts_keep(&lines->tables.texts, demangle(symbol, true)) ?: symbol))
        *number = lines->names.count;
    return number && *number ? lines->names.items[*number - 1] : symbol;
}

static bool add_subprograms(const cw_module *module, struct compile_unit *unit, Dwarf_Die *parent,
                            unsigned depth)
{
    Dwarf_Die die;
    if (depth == SCOPE_DEPTH_LIMIT || dwarf_child(parent, &die))
        return true;
    do {
        size_t known = unit->subprogram_scopes.list.count;
        if ((dwarf_tag(&die) == DW_TAG_subprogram &&
             !scopes_add(&unit->subprogram_scopes, module, &die, unit->subprograms.count)) ||
            (unit->subprogram_scopes.list.count > known && !ARRAY_PUSH(unit->subprograms, die)) ||
            !add_subprograms(module, unit, &die, depth + 1))
            return false;
    } while (!dwarf_siblingof(&die, &die));
    return true;
}

static const Dwarf_Die *find_subprogram(struct dwarf_file *file, struct compile_unit *unit,
                                        uint64_t address)
{
    if (!unit->has_subprograms) {
        Dwarf_Die full = dwarf_file_full_unit(file, unit->die);
        if (!add_subprograms(file->module, unit, &full, 0))
            unit->subprogram_scopes.list.count = 0;
        scopes_sort(&unit->subprogram_scopes);
        unit->has_subprograms = true;
    }
    const struct scope *scope = scopes_find(&unit->subprogram_scopes, address);
    return scope ? &unit->subprograms.items[scope->index] : NULL;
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

static cw_line call_site(const struct compile_unit *unit, Dwarf_Die *call)
{
    Dwarf_Word file = number_attribute(call, DW_AT_call_file);
    return (cw_line){.file = file < unit->files.count ? unit->files.items[file] : NULL,
                     .line = number_attribute(call, DW_AT_call_line)};
}

static size_t look_up(struct lines *lines, uint64_t address, cw_line *found, size_t capacity)
{
    struct compile_unit *unit = line_tables_unit_at(&lines->tables, address);
    if (!unit)
        return 0;
    cw_line_range row = line_tables_row_at(&lines->tables, address);
    cw_line line = {.file = row.file, .line = row.line};
    const Dwarf_Die *function = find_subprogram(&lines->tables.file, unit, address);
    Dwarf_Die chain[SCOPE_DEPTH_LIMIT];
    size_t depth = function ? find_inlined(*function, address, chain) : 0, count = 0;
    while (line.file && count < capacity) {
        line.function = depth ? name_of(lines, &chain[--depth]) : NULL;
        found[count++] = line;
        line = depth ? call_site(unit, &chain[depth]) : (cw_line){0};
    }
    return count;
}

size_t cw_module_lines_sized(const cw_module *module, uint64_t address, cw_line *lines,
                             size_t capacity, size_t line_size)
{
    cw_line own[SCOPE_DEPTH_LIMIT + 1];
    struct lines *known = lock_lines(module);
    size_t count = known ? look_up(known, address, own, MIN(capacity, COUNT_OF(own))) : 0;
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

cw_line_range lines_row_at(const cw_module *module, uint64_t address)
{
    struct lines *lines = lock_lines(module);
    cw_line_range row = {.end = UINT64_MAX};
    if (lines)
        row = line_tables_row_at(&lines->tables, address);
    pthread_mutex_unlock(&module->cache->lock);
    return row.line ? row : (cw_line_range){.start = address, .end = row.end};
}

struct inlined_search {
    const cw_module *module;
    struct lines *lines;
    const char *name;
    inlined_copy_callback *take;
    void *self;
};

static bool is_copy_of(const struct inlined_search *search, Dwarf_Die *die)
{
    const char *bare = dwarf_tag(die) == DW_TAG_inlined_subroutine ? dwarf_diename(die) : NULL;
    /* Few names pass this test, so few are demangled. */
    if (!bare || !memmem(search->name, strlen(search->name), bare, strcspn(bare, "<")))
        return false;
    Dwarf_Attribute attribute;
    const char *symbol =
        dwarf_formstring(dwarf_attr_integrate(die, DW_AT_linkage_name, &attribute));
    return strcmp(symbol ?: bare, search->name) == 0 ||
           name_matches(name_of(search->lines, die), search->name);
}

static bool search_children(const struct inlined_search *search, Dwarf_Die *parent, unsigned depth)
{
    Dwarf_Die die;
    if (depth == SCOPE_DEPTH_LIMIT || dwarf_child(parent, &die))
        return true;
    bool goes_on = true;
    do {
        if (!is_copy_of(search, &die)) {
            goes_on = search_children(search, &die, depth + 1);
            continue;
        }
        Dwarf_Addr base, start, end;
        for (ptrdiff_t at = 0; goes_on && (at = dwarf_ranges(&die, at, &base, &start, &end)) > 0;)
            if (start < end && was_linked(search->module, start, end))
                goes_on = search->take(search->self, start, end);
    } while (goes_on && !dwarf_siblingof(&die, &die));
    return goes_on;
}

void lines_find_inlined(const cw_module *module, const char *name, inlined_copy_callback *take,
                        void *self)
{
    struct inlined_search search = {module, lock_lines(module), name, take, self};
    struct line_tables *tables = search.lines ? &search.lines->tables : NULL;
    for (size_t i = 0; tables && tables->file.dwarf && i < tables->units.count; i++) {
        Dwarf_Die unit = dwarf_file_full_unit(&tables->file, tables->units.items[i].die);
        if (!search_children(&search, &unit, 0))
            break;
    }
    pthread_mutex_unlock(&module->cache->lock);
}

size_t cw_module_line_table(const cw_module *module, const cw_line_range **ranges)
{
    struct lines *lines = lock_lines(module);
    size_t count =
        lines && line_tables_make_whole(&lines->tables) ? lines->tables.whole.list.count : 0;
    *ranges = count ? lines->tables.whole.list.items : NULL;
    pthread_mutex_unlock(&module->cache->lock);
    return count;
}

/* They make one unit, which has nothing more to read. */
bool lines_give(cw_module *module, const cw_line_range *rows, size_t count)
{
    if (!count || module->cache->lines)
        return true;
    struct lines *lines = module->cache->lines = calloc(1, sizeof *lines);
    struct line_tables *tables = lines ? &lines->tables : NULL;
    if (!tables || !ARRAY_PUSH(tables->unit_scopes.list, (struct scope){0, UINT64_MAX, 0}) ||
        !ARRAY_PUSH(tables->units, (struct compile_unit){.is_read = true, .has_subprograms = true}))
        return false;
    for (size_t i = 0; i < count; i++) {
        cw_line_range row = rows[i];
        row.file = texts_keep(&tables->texts, strdup(row.file));
        if (!row.file || !ARRAY_PUSH(tables->units.items->rows.list, row))
            return false;
    }
    return true;
}

void lines_free(struct lines *lines)
{
    if (!lines)
        return;
    line_tables_close(&lines->tables);
    map_free(&lines->name_numbers);
    free(lines->names.items);
    free(lines);
}
