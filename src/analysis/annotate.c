/* Reads a function's instructions and gives each its counts. One module's are summed at a time. */
#include <corewalk/annotate.h>

#include "analysis/address_counts.h"
#include "analysis/jump_tables.h"
#include "analysis/profile.h"
#include "flow/code_bytes.h"
#include "image/attributes.h"
#include "image/functions.h"
#include "image/lines.h"

struct module_sums {
    uint32_t number; /* NO_MODULE until it is made */
    cw_core_profile core;
    struct address_counts counts;
    ARRAY(cw_branch_count) jumps; /* by origin and target */
    struct map cycles;            /* by the last byte of an instruction */
    struct map samples;
};

struct cw_annotator {
    cw_profile *profile;
    ARRAY(struct module_sums) modules; /* by number */
    struct function_reader reader;
    struct table_finder finder;
    bool failed;

    cw_annotation annotation;
    ARRAY(cw_counted_instruction) instructions;
    ARRAY(cw_branch_count) targets;
};

cw_status cw_annotator_new(cw_profile *profile, cw_annotator **result)
{
    *result = NULL;
    cw_status status = profile_check(profile, !profile_follows_stacks(profile) ||
                                                  profile->detail == CW_PROFILE_LINE_TOTALS);
    cw_annotator *annotator = status ? NULL : calloc(1, sizeof *annotator);
    if (!annotator)
        return status ?: CW_ERROR_MEMORY;
    annotator->profile = profile;
    for (size_t i = 0; i < profile->table.modules.count; i++) {
        if (!ARRAY_PUSH(annotator->modules, (struct module_sums){.number = NO_MODULE})) {
            cw_annotator_free(annotator);
            return CW_ERROR_MEMORY;
        }
    }
    *result = annotator;
    return CW_OK;
}

void cw_annotator_free(cw_annotator *annotator)
{
    if (!annotator)
        return;
    for (size_t i = 0; i < annotator->modules.count; i++) {
        struct module_sums *sums = &annotator->modules.items[i];
        free(sums->counts.list.items);
        free(sums->jumps.items);
        map_free(&sums->cycles);
        map_free(&sums->samples);
    }
    free(annotator->modules.items);
    function_reader_free(&annotator->reader);
    free(annotator->instructions.items);
    free(annotator->targets.items);
    free(annotator);
}

static int compare_jumps(const void *left, const void *right)
{
    const cw_branch_count *a = left, *b = right;
    return COMPARE(a->from, b->from) ?: COMPARE(a->to, b->to);
}

static bool add_at(struct map *map, uint64_t address, uint64_t amount)
{
    uint64_t *sum = map_get(map, address, 0);
    if (sum)
        *sum += amount;
    return sum;
}

static uint64_t amount_at(const struct map *map, uint64_t address)
{
    const uint64_t *sum = map_find(map, address, 0);
    return sum ? *sum : 0;
}

static bool sum_module(struct module_sums *sums, const cw_profile *profile, uint32_t number)
{
    const struct routine *routines = profile->table.routines.items;
    bool done = address_counts_sum(&sums->counts, &profile->counts, number);
    for (size_t i = 0; done && i < profile->counts.jumps.count; i++)
        if (profile->counts.jumps.items[i].module == number)
            done = ARRAY_PUSH(sums->jumps, profile->counts.jumps.items[i].branch);
    SORT(sums->jumps, compare_jumps);
    for (size_t i = 1; done && i < profile->tracker.stacks.sites.count; i++) {
        const struct call_site *site = &profile->tracker.stacks.sites.items[i];
        if (site->callee == NO_CALLEE && site->caller < profile->table.routines.count &&
            routines[site->caller].module == number)
            done = add_at(&sums->cycles, site->address, site->cost.cycles);
    }
    for (size_t i = 0; done && i < profile->samples.places.count; i++) {
        const struct pc_sample *sample = &profile->samples.places.items[i];
        if (routines[sample->routine].module == number)
            done = add_at(&sums->samples, sample->address, sample->count);
    }
    const cw_module *module = profile->table.modules.items[number].module;
    pthread_mutex_lock(&module->cache->lock);
    if (!module_core_profile(module, &sums->core))
        sums->core = CW_CORE_UNKNOWN;
    pthread_mutex_unlock(&module->cache->lock);
    sums->number = number;
    return done;
}

static void count_way(cw_coverage_count *sum, bool is_covered, bool is_unsure)
{
    sum->all++;
    sum->covered += is_covered;
    sum->unknown += !is_covered && is_unsure;
}

static void add_target(cw_annotator *annotator, cw_branch_count target)
{
    annotator->failed |= !ARRAY_PUSH(annotator->targets, target);
}

/* A table that lacks a target that the trace shows has been misread, and is not used. */
static void list_targets(cw_annotator *annotator, const struct module_sums *sums,
                         cw_counted_instruction *row)
{
    const cw_branch_count *jumps = sums->jumps.items;
    size_t first = BISECT(i, 0, sums->jumps.count, jumps[i].from < row->address);
    size_t end = BISECT(i, first, sums->jumps.count, jumps[i].from <= row->address);
    uint64_t *table = annotator->finder.targets.items;
    size_t length = row->has_table ? annotator->finder.targets.count : 0;
    uint64_t elsewhere = row->is_conditional ? row->passed : row->count;
    struct map unused = {0};
    for (size_t i = 0; i < length; i++)
        annotator->failed |= !add_at(&unused, table[i], 1);
    row->first_target = annotator->targets.count;
    for (size_t i = first; i < end; i++) {
        uint64_t *entry = map_find(&unused, jumps[i].to, 0);
        if (entry)
            *entry = 0;
        row->has_table &= entry != NULL;
        add_target(annotator, jumps[i]);
        elsewhere -= MIN(elsewhere, jumps[i].count);
    }
    for (size_t i = 0; row->has_table && i < unused.entries.count; i++)
        if (unused.entries.items[i].value)
            add_target(annotator,
                       (cw_branch_count){row->address, unused.entries.items[i].key[0], 0});
    map_free(&unused);

    cw_coverage_count *ratio = &annotator->annotation.jumps;
    for (size_t i = row->first_target; row->has_table && i < annotator->targets.count; i++)
        count_way(ratio, annotator->targets.items[i].count, elsewhere);
    if (!row->has_table && row->waypoint == CW_WAYPOINT_INDIRECT_BRANCH)
        count_way(ratio, false, true);
    if (elsewhere)
        add_target(annotator, (cw_branch_count){row->address, CW_NO_ADDRESS, elsewhere});
    row->target_count = annotator->targets.count - row->first_target;
    if (row->target_count)
        qsort(annotator->targets.items + row->first_target, row->target_count,
              sizeof(cw_branch_count), compare_jumps);
}

static void add_instruction(cw_annotator *annotator, const struct module_sums *sums, bool has_table)
{
    const struct function_reader *reader = &annotator->reader;
    const struct instruction *instruction = &reader->instruction;
    const struct address_count *count = address_counts_at(&sums->counts, reader->address);
    cw_line_range line = lines_row_at(reader->module, reader->address);
    bool is_branch = waypoint_is_branch(instruction->waypoint);
    bool knows_targets = annotator->profile->detail == CW_PROFILE_BRANCHES;
    cw_counted_instruction row = {
        reader->address,
        line.file,
        line.line,
        instruction->size,
        reader->isa,
        is_branch ? instruction->waypoint : CW_WAYPOINT_NONE,
        instruction->conditional,
        count->reached,
        .cycles = amount_at(&sums->cycles, reader->address + instruction->size - 1),
        .samples = amount_at(&sums->samples, reader->address),
        .has_table = has_table && knows_targets,
    };
    cw_annotation *sum = &annotator->annotation;
    bool is_unsure = row.is_conditional && count->reached > count->with_outcome;
    if (row.is_conditional) {
        row.passed = count_passed(count);
        row.failed = count->with_outcome - row.passed;
        count_way(is_branch ? &sum->branches : &sum->conditions, row.passed, is_unsure);
        count_way(is_branch ? &sum->branches : &sum->conditions, row.failed, is_unsure);
    }
    count_way(&sum->executed, row.is_conditional && !is_branch ? row.passed : row.count, is_unsure);
    if (knows_targets && (has_table || row.waypoint == CW_WAYPOINT_INDIRECT_BRANCH ||
                          row.waypoint == CW_WAYPOINT_INDIRECT_CALL))
        list_targets(annotator, sums, &row);
    annotator->failed |= !ARRAY_PUSH(annotator->instructions, row);
}

static bool may_be_padding(const struct function_reader *reader)
{
    uint32_t opcode = reader->opcode;
    if (reader->isa == CW_ISA_T32)
        return opcode == 0xbf00 || opcode == 0x46c0 || opcode == 0x8000f3af;
    return reader->isa == CW_ISA_A32 ? opcode == 0xe320f000 || opcode == 0xe1a00000
                                     : opcode == 0xd503201f || !opcode;
}

/* Padding is NOPs, or in A64 zeros, that nothing runs into or branches to. */
static void add_code(cw_annotator *annotator, const struct module_sums *sums,
                     const cw_module *module, const cw_function *function)
{
    struct function_reader *reader = &annotator->reader;
    struct map targets = {0};
    function_reader_start(reader, module, function);
    for (const struct address_count *count = address_counts_at(&sums->counts, function->start);
         count->address < function->end; count++)
        if (count->reached)
            function_reader_add_entry(reader, count->address);
    for (bool is_cut_off = false; function_reader_next(reader);) {
        if (is_cut_off && may_be_padding(reader) && !map_find(&targets, reader->address, 0) &&
            !address_counts_at(&sums->counts, reader->address)->reached)
            continue;
        bool has_table = table_finder_step(&annotator->finder, reader, function);
        add_instruction(annotator, sums, has_table);
        if (reader->instruction.waypoint == CW_WAYPOINT_BRANCH)
            annotator->failed |= !add_at(&targets, reader->instruction.target & ~UINT64_C(1), 1);
        for (size_t i = 0; has_table && i < annotator->finder.targets.count; i++)
            annotator->failed |= !add_at(&targets, annotator->finder.targets.items[i], 1);
        is_cut_off = ends_sequence(&reader->instruction);
    }
    map_free(&targets);
    table_finder_free(&annotator->finder);
}

/* Each stretch that ran is read as if it were a function. */
static void add_unnamed_code(cw_annotator *annotator, const struct module_sums *sums,
                             const cw_module *module)
{
    for (const struct address_count *count = sums->counts.list.items; count->address != UINT64_MAX;
         count++) {
        cw_function stretch = {.start = count->address, .isa = count->isa};
        if (!count->reached)
            continue;
        while (count[1].reached && count[1].isa == stretch.isa)
            count++;
        for (uint64_t end = count[1].address; stretch.start < end;) {
            const cw_function *next = functions_seek(module, stretch.start);
            stretch.end = next ? MIN(next->start, end) : end;
            if (stretch.start < stretch.end)
                add_code(annotator, sums, module, &stretch);
            stretch.start = next ? next->end : end;
        }
    }
}

cw_status cw_annotate_sized(cw_annotator *annotator, const cw_module *module,
                            const cw_function *function, cw_annotation *annotation,
                            size_t annotation_size, size_t instruction_size, size_t target_size)
{
    uint32_t number = function_table_find_module(&annotator->profile->table, module);
    if (number == NO_MODULE || number >= annotator->modules.count)
        return CW_ERROR_ARGUMENT;
    struct module_sums *sums = &annotator->modules.items[number];
    annotator->failed |= !sums->number && !sum_module(sums, annotator->profile, number);
    if (annotator->failed)
        return CW_ERROR_MEMORY;
    cw_annotation *own = &annotator->annotation;
    *own = (cw_annotation){.core = sums->core};
    annotator->instructions.count = annotator->targets.count = 0;
    if (function)
        add_code(annotator, sums, module, function);
    else
        add_unnamed_code(annotator, sums, module);
    bool done =
        ARRAY_GIVE(annotator->instructions, instruction_size, &own->instructions, &own->count);
    done &= ARRAY_GIVE(annotator->targets, target_size, &own->targets, &own->target_count);
    copy_sized(annotation, annotation_size, own, sizeof *own);
    return done && !annotator->failed && !annotator->reader.failed ? CW_OK : CW_ERROR_MEMORY;
}
