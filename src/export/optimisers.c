/* Ranges and branches for AutoFDO, llvm-profgen and BOLT. */
#include "export/autofdo.h"
#include "image/elf_file.h"

struct edges {
    const cw_range_count *ranges;
    const cw_branch_count *branches;
    size_t range_count, branch_count;
};

/* There are none once the export has failed. */
static struct edges edges_of(cw_exporter *exporter, cw_profile *profile, const cw_module *module)
{
    struct edges edges;
    if (export_check(exporter,
                     cw_profile_ranges(profile, module, &edges.ranges, &edges.range_count)) &&
        export_check(exporter,
                     cw_profile_branches(profile, module, &edges.branches, &edges.branch_count)))
        return edges;
    return (struct edges){0};
}

/* An optimiser would take an empty profile as saying that nothing is hot. */
static size_t modules_that_ran(cw_exporter *exporter, cw_profile *profile,
                               const cw_module_count **modules)
{
    size_t count;
    if (!export_check(exporter, cw_profile_modules(profile, modules, &count)))
        return 0;
    if (!count)
        export_fail(exporter, CW_ERROR_FORMAT,
                    "no instruction was decoded, so there is no profile to write");
    return count;
}

/* The module that --module names, or else the busiest program, or else the busiest of any kind: in
 * a short run the loader does the most. */
const cw_module *export_only_module(cw_exporter *exporter, cw_profile *profile)
{
    const cw_module *chosen;
    export_find_module(exporter, profile, &chosen);
    const cw_module_count *modules;
    size_t count = modules_that_ran(exporter, profile, &modules);
    if (!count)
        return NULL;
    if (chosen)
        return chosen;
    size_t index = 0;
    while (index < count && !module_is_program(modules[index].module))
        index++;
    chosen = modules[index % count].module;
    if (count > 1)
        export_note(
            exporter,
            "of the %zu modules that ran this is for the busiest%s, %s; --module chooses another",
            count, index % count ? " program" : "", cw_module_path(chosen));
    return chosen;
}

static uint64_t offset_in(const cw_module *module, uint64_t address)
{
    return address == CW_NO_ADDRESS ? 0 : cw_module_file_offset(module, address);
}

static void add_to_autofdo(cw_exporter *exporter, struct autofdo *autofdo, cw_profile *profile,
                           const cw_module *module)
{
    struct autofdo_binary *binary =
        autofdo_binary(exporter, autofdo, cw_module_path(module), cw_module_build_id(module));
    if (!binary)
        return;
    struct autofdo_entries *lists = binary->lists;
    struct edges edges = edges_of(exporter, profile, module);
    for (size_t i = 0; i < edges.range_count; i++) {
        const cw_range_count *range = &edges.ranges[i];
        autofdo_add(
            exporter, &lists[AUTOFDO_RANGES],
            (struct autofdo_entry){
                {offset_in(module, range->first), offset_in(module, range->last)}, range->count});
    }
    for (size_t i = 0; i < edges.branch_count; i++) {
        const cw_branch_count *branch = &edges.branches[i];
        if (branch->from != CW_NO_ADDRESS)
            autofdo_add(exporter, &lists[AUTOFDO_BRANCHES],
                        (struct autofdo_entry){
                            {offset_in(module, branch->from), offset_in(module, branch->to)},
                            branch->count});
    }
}

void export_autofdo(cw_exporter *exporter, cw_profile *profile)
{
    const cw_module *chosen;
    export_find_module(exporter, profile, &chosen);
    const cw_module_count *modules;
    size_t count = modules_that_ran(exporter, profile, &modules);
    struct autofdo autofdo = {0};
    for (size_t i = 0; i < count; i++)
        if (!chosen || chosen == modules[i].module)
            add_to_autofdo(exporter, &autofdo, profile, modules[i].module);
    autofdo_write(exporter, &autofdo);
}

/* llvm-profgen counts from the 4 KiB page where the first executable segment begins. It gives every
 * place outside the binary the address 1, and has no use for branches to there. */
void export_llvm(cw_exporter *exporter, cw_profile *profile)
{
    const cw_module *module = export_only_module(exporter, profile);
    if (!module)
        return;
    const uint64_t base = cw_module_text_address(module) & ~UINT64_C(0xfff), outside = 1;
    struct edges edges = edges_of(exporter, profile, module);
    struct autofdo_entries list = {0};
    for (size_t i = 0; i < edges.range_count; i++) {
        const cw_range_count *range = &edges.ranges[i];
        autofdo_add(
            exporter, &list,
            (struct autofdo_entry){{range->first - base, range->last - base}, range->count});
    }
    autofdo_write_list(exporter, &list, "-");
    for (size_t i = 0; i < edges.branch_count; i++) {
        const cw_branch_count *branch = &edges.branches[i];
        uint64_t from = branch->from == CW_NO_ADDRESS ? outside : branch->from;
        if (branch->to != CW_NO_ADDRESS)
            autofdo_add(exporter, &list,
                        (struct autofdo_entry){{from - base, branch->to - base}, branch->count});
    }
    autofdo_write_list(exporter, &list, "->");
}

static void add_bolt_line(cw_exporter *exporter, char kind, uint64_t from, uint64_t to,
                          uint64_t count)
{
    struct text *text = &exporter->text;
    text_char(text, kind);
    text_char(text, ' ');
    text_hex_digits(text, from == CW_NO_ADDRESS ? 0 : from, 1);
    text_char(text, ' ');
    text_hex_digits(text, to == CW_NO_ADDRESS ? 0 : to, 1);
    text_char(text, ' ');
    text_decimal(text, count);
    text_add(text, kind == 'B' ? " 0\n" : "\n"); /* trace does not tell of mispredictions */
    export_drain(exporter);
}

/* BOLT's parser takes no comments, so those that simpleperf ends with are left out. */
void export_bolt(cw_exporter *exporter, cw_profile *profile)
{
    struct edges edges = edges_of(exporter, profile, export_only_module(exporter, profile));
    for (size_t i = 0; i < edges.range_count; i++) {
        const cw_range_count *range = &edges.ranges[i];
        add_bolt_line(exporter, 'F', range->first, range->last, range->count);
        if (exporter->all_edges && range->not_taken)
            add_bolt_line(exporter, 'F', range->last, range->end, range->not_taken);
    }
    for (size_t i = 0; i < edges.branch_count; i++)
        add_bolt_line(exporter, 'B', edges.branches[i].from, edges.branches[i].to,
                      edges.branches[i].count);
}
