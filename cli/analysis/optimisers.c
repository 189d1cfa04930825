/* Ranges and branches for AutoFDO, llvm-profgen and BOLT. */
#include "analysis/autofdo.h"
#include "analysis/exports.h"

struct edges {
    const cw_range_count *ranges;
    const cw_branch_count *branches;
    size_t range_count, branch_count;
};

static struct edges edges_of(cw_profile *profile, const cw_module *module)
{
    struct edges edges;
    check(cw_profile_ranges(profile, module, &edges.ranges, &edges.range_count));
    check(cw_profile_branches(profile, module, &edges.branches, &edges.branch_count));
    return edges;
}

/* An optimiser would take an empty profile as saying that nothing is hot. */
static size_t modules_that_ran(const struct loaded_profile *loaded, const cw_module_count **modules)
{
    size_t count;
    check(cw_profile_modules(loaded->profile, modules, &count));
    if (!count)
        fail(EXIT_FAILURE, "no instruction was decoded, so there is no profile to write");
    return count;
}

/* The module that --module names, or else the busiest. */
static const cw_module *only_module(const struct loaded_profile *loaded)
{
    const cw_module *chosen = loaded_profile_chosen_module(loaded);
    const cw_module_count *modules;
    size_t count = modules_that_ran(loaded, &modules);
    if (!chosen && count > 1)
        say("of the %zu modules that ran this is for the busiest, %s; --module chooses another",
            count, cw_module_path(modules[0].module));
    return chosen ?: modules[0].module;
}

static uint64_t offset_in(const cw_module *module, uint64_t address)
{
    return address == CW_NO_ADDRESS ? 0 : cw_module_file_offset(module, address);
}

static void add_to_autofdo(struct autofdo *autofdo, cw_profile *profile, const cw_module *module)
{
    struct autofdo_entries *lists =
        autofdo_binary(autofdo, cw_module_path(module), cw_module_build_id(module))->lists;
    struct edges edges = edges_of(profile, module);
    for (size_t i = 0; i < edges.range_count; i++) {
        const cw_range_count *range = &edges.ranges[i];
        autofdo_add(&lists[AUTOFDO_RANGES], (struct autofdo_entry){{offset_in(module, range->first),
                                                                    offset_in(module, range->last)},
                                                                   range->count});
    }
    for (size_t i = 0; i < edges.branch_count; i++) {
        const cw_branch_count *branch = &edges.branches[i];
        if (branch->from != CW_NO_ADDRESS)
            autofdo_add(&lists[AUTOFDO_BRANCHES],
                        (struct autofdo_entry){
                            {offset_in(module, branch->from), offset_in(module, branch->to)},
                            branch->count});
    }
}

void export_autofdo(const struct loaded_profile *loaded, struct output *output)
{
    const cw_module *chosen = loaded_profile_chosen_module(loaded);
    const cw_module_count *modules;
    size_t count = modules_that_ran(loaded, &modules);
    struct autofdo autofdo = {0};
    for (size_t i = 0; i < count; i++)
        if (!chosen || chosen == modules[i].module)
            add_to_autofdo(&autofdo, loaded->profile, modules[i].module);
    autofdo_write(output, &autofdo);
}

/* llvm-profgen counts from the 4 KiB page where the first executable segment begins. It gives every
 * place outside the binary the address 1, and has no use for branches to there. */
void export_llvm(const struct loaded_profile *loaded, struct output *output)
{
    const cw_module *module = only_module(loaded);
    const uint64_t base = cw_module_text_address(module) & ~UINT64_C(0xfff), outside = 1;
    struct edges edges = edges_of(loaded->profile, module);
    struct autofdo_entries list = {0};
    for (size_t i = 0; i < edges.range_count; i++) {
        const cw_range_count *range = &edges.ranges[i];
        autofdo_add(
            &list, (struct autofdo_entry){{range->first - base, range->last - base}, range->count});
    }
    autofdo_write_list(output, &list, "-");
    for (size_t i = 0; i < edges.branch_count; i++) {
        const cw_branch_count *branch = &edges.branches[i];
        uint64_t from = branch->from == CW_NO_ADDRESS ? outside : branch->from;
        if (branch->to != CW_NO_ADDRESS)
            autofdo_add(&list,
                        (struct autofdo_entry){{from - base, branch->to - base}, branch->count});
    }
    autofdo_write_list(output, &list, "->");
}

static void add_bolt_line(struct output *output, char kind, uint64_t from, uint64_t to,
                          uint64_t count)
{
    struct text *text = &output->text;
    text_char(text, kind);
    text_char(text, ' ');
    text_hex_digits(text, from == CW_NO_ADDRESS ? 0 : from, 1);
    text_char(text, ' ');
    text_hex_digits(text, to == CW_NO_ADDRESS ? 0 : to, 1);
    text_char(text, ' ');
    text_decimal(text, count);
    text_add(text, kind == 'B' ? " 0\n" : "\n"); /* trace does not tell of mispredictions */
    output_drain(output);
}

/* BOLT's parser takes no comments, so those that simpleperf ends with are left out. */
void export_bolt(const struct loaded_profile *loaded, struct output *output)
{
    struct edges edges = edges_of(loaded->profile, only_module(loaded));
    bool all_edges = option_value(loaded->options, OPTION_ALL_EDGES);
    for (size_t i = 0; i < edges.range_count; i++) {
        const cw_range_count *range = &edges.ranges[i];
        add_bolt_line(output, 'F', range->first, range->last, range->count);
        if (all_edges && range->not_taken)
            add_bolt_line(output, 'F', range->last, range->end, range->not_taken);
    }
    for (size_t i = 0; i < edges.branch_count; i++)
        add_bolt_line(output, 'B', edges.branches[i].from, edges.branches[i].to,
                      edges.branches[i].count);
}
