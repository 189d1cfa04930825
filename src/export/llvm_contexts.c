/* A context-sensitive profile for llvm-profgen, in the form in which perf script gives samples of a
 * stack and its last branches. That leaves lines and pseudo-probes to llvm-profgen.
 *
 * Each sample is a count, a stack and two branches, newest first, and stands for the code between
 * them. llvm-profgen counts a call for every branch to a function, so the newer branch is said to
 * leave the binary: it is counted as the older one of the next sample. Only a return keeps its
 * target, since otherwise its callers would be lost. */
#include <inttypes.h>

#include "analysis/profile.h"
#include "export/exporter.h"
#include "flow/code_bytes.h"
#include "image/functions.h"

enum {
    OUTSIDE = 1, /* llvm-profgen's address for every place outside the binary */
    LEAF_SLACK = 0x100,
    A64_SIZE = 4,
};

static bool is_return(const cw_module *module, uint64_t address)
{
    struct code_bytes code = {.isa = CW_ISA_A64};
    code.size = cw_module_code(module, address, &code.bytes);
    return code_classify(code, address, false).waypoint == CW_WAYPOINT_RETURN;
}

/* llvm-profgen drops a sample that was taken in a function's first two instructions, or at or just
 * before a return, where a real stack may be incomplete. It lets a sample be a little after its
 * last branch, so such a place is sought. OUTSIDE if there is none. */
static uint64_t find_leaf(const cw_module *module, uint64_t target)
{
    for (uint64_t at = target; at < target + LEAF_SLACK; at += A64_SIZE) {
        const cw_function *function = functions_seek(module, at);
        if (function && at >= function->start + 2 * (uint64_t)A64_SIZE && !is_return(module, at) &&
            !is_return(module, at + A64_SIZE))
            return at;
    }
    return OUTSIDE;
}

static void add_frame(struct text *text, uint64_t address)
{
    text_char(text, '\t');
    text_hex_digits(text, address, 1);
    text_char(text, '\n');
}

static void add_branch(struct text *text, uint64_t from, uint64_t to)
{
    text_printf(text, " 0x%" PRIx64 "/0x%" PRIx64 "/P/-/-/0", from, to);
}

static void add_sample(struct text *text, const struct contexts *all, const cw_module *module,
                       const struct context_count *counted)
{
    const struct calling_context *contexts = all->contexts.items;
    const struct context_range *stretch = &all->stretches.items[counted->stretch - 1];
    uint32_t context = counted->context;
    if (context && contexts[context - 1].module != stretch->module)
        context = 0;
    uint64_t target = OUTSIDE, leaf = OUTSIDE;
    if (stretch->waypoint == CW_WAYPOINT_RETURN && context &&
        (leaf = find_leaf(module, contexts[context - 1].return_address)) != OUTSIDE) {
        target = contexts[context - 1].return_address;
        context = contexts[context - 1].caller;
    }
    text_decimal(text, counted->count);
    text_char(text, '\n');
    add_frame(text, leaf);
    if (waypoint_is_call(stretch->waypoint))
        add_frame(text, stretch->end);
    for (; context; context = contexts[context - 1].caller)
        add_frame(text, contexts[context - 1].return_address);
    add_frame(text, OUTSIDE);

    const struct context_range *previous =
        counted->previous ? &all->stretches.items[counted->previous - 1] : NULL;
    add_branch(text, stretch->last, target);
    add_branch(text, previous && previous->module == stretch->module ? previous->last : OUTSIDE,
               stretch->first);
    text_add(text, "\n\n");
}

void export_llvm_contexts(cw_exporter *exporter, cw_profile *profile)
{
    const cw_module *module = export_only_module(exporter, profile);
    if (!module)
        return;
    const struct contexts *contexts = &profile->contexts;
    if (contexts->met_limit)
        export_note(exporter,
                    "there are over %d chains of calls or %d samples: the rest have no callers",
                    CONTEXT_LIMIT, CONTEXT_COUNT_LIMIT);
    uint32_t number = function_table_find_module(&profile->table, module);
    for (size_t i = 0; i < contexts->counts.count; i++) {
        const struct context_count *counted = &contexts->counts.items[i];
        if (contexts->stretches.items[counted->stretch - 1].module == number)
            add_sample(&exporter->text, contexts, module, counted);
        export_drain(exporter);
    }
}
