/* Coverage by source file: lines, functions, and branches, including those that never ran. */
#include "analysis/function_reader.h"
#include "analysis/line_table.h"
#include "analysis/profile.h"
#include "analysis/row_counts.h"
#include "flow/code_bytes.h"

enum {
    INLINE_DEPTH_LIMIT = 64
};

/* One line, function or branch of one module. */
struct coverage_item {
    const char *path; /* the function table's copy */
    uint32_t line;
    enum {
        ITEM_LINE,
        ITEM_FUNCTION,
        ITEM_BRANCH
    } kind;
    const char *symbol, *name; /* of a function */
    uint32_t module;           /* and address: of a branch */
    uint64_t address;
    /* A line's count and whether that is unsure, a function's calls and whether it ran, or a
     * branch's counts by CW_RANGE_TAKEN. */
    uint64_t counts[2];
};

struct coverage_builder {
    struct function_table *table;
    const struct range_counts *ranges;
    ARRAY(struct coverage_item) items;
    TABLE(const char *) texts; /* by a module's own pointer to a path */

    /* Of the module in hand. */
    uint32_t number;
    const cw_module *module;

    TABLE(struct coverage_item) lines, branches;
    struct map inlined; /* the path and name of each function with an inlined copy that ran */
    struct function_reader reader;
};

static struct coverage_item new_item(struct coverage_builder *builder, int kind, const char *file,
                                     uint32_t line)
{
    const char **path = TABLE_GET(builder->texts, (uintptr_t)file, 0,
                                  function_table_text(builder->table, "%s", file));
    builder->table->failed |= !path;
    return (struct coverage_item){.path = path ? *path : "", .line = line, .kind = kind};
}

static bool count_branch(struct coverage_builder *builder, uint64_t address,
                         const uint64_t outcomes[2])
{
    cw_line_range row = line_at(builder->module, address);
    if (!row.file)
        return true;
    struct coverage_item *branch = TABLE_GET(builder->branches, address, 0,
                                             new_item(builder, ITEM_BRANCH, row.file, row.line));
    if (!branch)
        return false;
    branch->module = builder->number;
    branch->address = address;
    branch->counts[0] += outcomes[0];
    branch->counts[1] += outcomes[1];
    return true;
}

/* A range that begins inside an IT block does not say that its branch is conditional. */
static bool count_branches(struct coverage_builder *builder)
{
    for (size_t i = 0; i < builder->ranges->blocks.count; i++) {
        const struct counted_range *block = &builder->ranges->blocks.items[i];
        const cw_range *range = &block->range;
        uint64_t last = range->end - range->last_size;
        if (block->module == builder->number && waypoint_is_branch(range->waypoint) &&
            (range->flags & CW_RANGE_CONDITIONAL ||
             map_find(&builder->branches.numbers, last, 0)) &&
            !count_branch(builder, last, block->outcomes))
            return false;
    }
    return true;
}

static uintptr_t name_key(struct coverage_builder *builder, const cw_line *line)
{
    return (uintptr_t)function_table_text(builder->table, "%s", line->function ?: "");
}

static bool note_inlined(struct coverage_builder *builder, uint64_t address)
{
    cw_line lines[INLINE_DEPTH_LIMIT];
    size_t depth = cw_module_lines(builder->module, address, lines, COUNT_OF(lines));
    for (size_t i = 0; i + 1 < depth; i++)
        if (!map_get(&builder->inlined, (uintptr_t)lines[i].file, name_key(builder, &lines[i])))
            return false;
    return true;
}

/* Within one function, a line's count is that of its most executed row. */
static bool count_line(struct coverage_builder *builder, const cw_line_range *row,
                       struct row_count counted)
{
    uint64_t end;
    uint32_t routine = function_table_routine(builder->table, builder->number, row->start, &end);
    struct coverage_item *line =
        TABLE_GET(builder->lines, (uintptr_t)row->file, pair(routine, row->line),
                  new_item(builder, ITEM_LINE, row->file, row->line));
    if (!line || (counted.count && !line->counts[0] && !note_inlined(builder, row->start)))
        return false;
    line->counts[0] = MAX(line->counts[0], counted.count);
    line->counts[1] |= counted.is_unsure;
    return true;
}

static bool find_branches(struct coverage_builder *builder, const cw_function *function)
{
    struct function_reader *reader = &builder->reader;
    function_reader_start(reader, builder->module, function);
    while (function_reader_next(reader))
        if (waypoint_is_branch(reader->instruction.waypoint) && reader->instruction.conditional &&
            !count_branch(builder, reader->address, (const uint64_t[2]){0}))
            return false;
    return !reader->failed;
}

static const struct routine *routine_of(struct function_table *table, uint32_t module,
                                        const cw_function *function)
{
    uint64_t end;
    uint32_t number = function_table_routine(table, module, function->start, &end);
    return &table->routines.items[number];
}

static bool add_function(struct coverage_builder *builder, const cw_function *function)
{
    /* Its first instruction may have been inlined from another file. */
    cw_line lines[INLINE_DEPTH_LIMIT];
    size_t depth = line_at(builder->module, function->start).file
                       ? cw_module_lines(builder->module, function->start, lines, COUNT_OF(lines))
                       : 0;
    if (!depth || !lines[depth - 1].file)
        return true;
    struct coverage_item item =
        new_item(builder, ITEM_FUNCTION, lines[depth - 1].file, lines[depth - 1].line);
    const struct routine *routine = routine_of(builder->table, builder->number, function);
    item.symbol = function->symbol;
    item.name = routine->shown.name;
    item.counts[0] = routine->calls;
    /* An inlined copy says nothing of a part that the compiler split off, such as f.cold. */
    item.counts[1] =
        routine->self.instructions || (!strchr(function->symbol, '.') &&
                                       map_find(&builder->inlined, (uintptr_t)lines[depth - 1].file,
                                                name_key(builder, &lines[depth - 1])));
    return ARRAY_PUSH(builder->items, item) && find_branches(builder, function);
}

static bool add_module(struct coverage_builder *builder)
{
    const cw_line_range *rows;
    size_t row_count = cw_module_line_table(builder->module, &rows);
    if (!row_count)
        return true;
    const cw_function *functions;
    size_t function_count = cw_module_functions(builder->module, &functions);
    struct row_count *counts = count_rows(builder->table, builder->ranges, builder->number);
    bool done = counts;
    for (size_t i = 0; done && i < row_count; i++)
        done = count_line(builder, &rows[i], counts[i]);
    free(counts);
    for (size_t i = 0; done && i < function_count; i++)
        done = add_function(builder, &functions[i]);
    done = done && count_branches(builder);
    for (size_t i = 0; done && i < builder->lines.count; i++)
        done = ARRAY_PUSH(builder->items, builder->lines.items[i]);
    for (size_t i = 0; done && i < builder->branches.count; i++)
        done = ARRAY_PUSH(builder->items, builder->branches.items[i]);
    TABLE_FREE(builder->lines);
    TABLE_FREE(builder->branches);
    map_free(&builder->inlined);
    return done;
}

/* Items that tie are the same thing compiled more than once. Modules are numbered as they were
 * met, so addresses come first to give every run the same order. */
static int compare_items(const void *left, const void *right)
{
    const struct coverage_item *a = left, *b = right;
    return compare_names(a->path, b->path) ?: COMPARE(a->line, b->line) ?: COMPARE(a->kind, b->kind)
           ?: compare_names(a->symbol, b->symbol) ?: COMPARE(a->address, b->address)
           ?: COMPARE(a->module, b->module);
}

static void count_in(cw_ratio *ratio, bool is_covered)
{
    ratio->covered += is_covered;
    ratio->all++;
}

static bool publish_item(cw_profile *profile, cw_covered_file *file,
                         const struct coverage_item *item)
{
    const uint64_t *counts = item->counts;
    if (item->kind == ITEM_LINE) {
        count_in(&file->line_ratio, counts[0]);
        file->line_count++;
        return ARRAY_PUSH(profile->covered_lines,
                          (cw_covered_line){item->line, !counts[0] && counts[1], counts[0]});
    }
    if (item->kind == ITEM_FUNCTION) {
        count_in(&file->function_ratio, counts[1]);
        file->function_count++;
        return ARRAY_PUSH(
            profile->covered_functions,
            (cw_covered_function){item->symbol, item->name, item->line, counts[0], counts[1] != 0});
    }
    count_in(&file->branch_ratio, counts[0]);
    count_in(&file->branch_ratio, counts[1]);
    file->branch_count++;
    return ARRAY_PUSH(profile->covered_branches,
                      (cw_covered_branch){item->line, counts[1], counts[0]});
}

static bool publish(cw_profile *profile, const struct coverage_item *items, size_t count)
{
    profile->covered_files.count = profile->covered_lines.count = 0;
    profile->covered_functions.count = profile->covered_branches.count = 0;
    for (size_t i = 0; i < count;) {
        struct coverage_item sum = items[i];
        if ((!i || items[i - 1].path != sum.path) &&
            !ARRAY_PUSH(profile->covered_files, (cw_covered_file){.path = sum.path}))
            return false;
        while (++i < count && compare_items(&sum, &items[i]) == 0) {
            sum.counts[0] += items[i].counts[0];
            sum.counts[1] += items[i].counts[1];
        }
        if (!publish_item(profile, &profile->covered_files.items[profile->covered_files.count - 1],
                          &sum))
            return false;
    }
    return true;
}

/* Points each file at its lines, functions and branches, in the caller's sizes. */
static bool link_files(cw_profile *profile, size_t line_size, size_t function_size,
                       size_t branch_size)
{
    if (!ARRAY_RESIZE_ITEMS(profile->covered_lines, line_size) ||
        !ARRAY_RESIZE_ITEMS(profile->covered_functions, function_size) ||
        !ARRAY_RESIZE_ITEMS(profile->covered_branches, branch_size))
        return false;
    size_t line = 0, function = 0, branch = 0;
    for (size_t i = 0; i < profile->covered_files.count; i++) {
        cw_covered_file *file = &profile->covered_files.items[i];
        file->lines = sized_item(profile->covered_lines.items, line, line_size);
        file->functions = sized_item(profile->covered_functions.items, function, function_size);
        file->branches = sized_item(profile->covered_branches.items, branch, branch_size);
        line += file->line_count;
        function += file->function_count;
        branch += file->branch_count;
    }
    return true;
}

cw_status cw_profile_coverage_sized(cw_profile *profile, const cw_module *module,
                                    const cw_covered_file **files, size_t *count, size_t file_size,
                                    size_t line_size, size_t function_size, size_t branch_size)
{
    struct function_table *table = &profile->table;
    bool has_ranges = !profile_follows_stacks(profile) || profile->detail == CW_PROFILE_LINE_TOTALS;
    cw_status status = profile_check(
        profile, has_ranges && (!module || function_table_find_module(table, module)));
    if (status)
        return status;
    profile_sum_routines(profile);
    struct coverage_builder builder = {.table = table, .ranges = &profile->counts};
    bool done = true;
    for (builder.number = 1; done && builder.number < table->modules.count; builder.number++) {
        builder.module = table->modules.items[builder.number].module;
        if (!module || module == builder.module)
            done = add_module(&builder);
    }
    SORT(builder.items, compare_items);
    done = done && publish(profile, builder.items.items, builder.items.count);
    free(builder.items.items);
    function_reader_free(&builder.reader);
    TABLE_FREE(builder.texts);
    *count = 0;
    done = done && link_files(profile, line_size, function_size, branch_size) &&
           ARRAY_GIVE(profile->covered_files, file_size, files, count);
    return profile_status(profile, done);
}

cw_status cw_profile_functions_run(cw_profile *profile, const cw_module *module, cw_ratio *ratio)
{
    const struct function_table *table = &profile->table;
    cw_status status = profile_check(profile, function_table_find_module(table, module));
    if (status)
        return status;
    profile_sum_routines(profile);
    const cw_function *functions;
    *ratio = (cw_ratio){0};
    for (size_t i = cw_module_functions(module, &functions); i--;)
        ratio->all += !is_linker_stub(functions[i].symbol);
    for (size_t i = 0; i < table->routines.count; i++) {
        const struct routine *routine = &table->routines.items[i];
        ratio->covered += routine->shown.module == module && routine->shown.function &&
                          routine->self.instructions &&
                          !is_linker_stub(routine->shown.function->symbol);
    }
    return profile_status(profile, true);
}
