#include "etm4_variation.h"

enum {
    MAX_WRONG_ELEMENTS = 7
};

/* An address of real code, so that a decoder which believes it can go on. */
static void put_wrong_target(struct etm4 *etm, const struct step *step)
{
    bool recent = random_below(&etm->source.variation.random, 2) && etm->history[1].address;

    etm4_put_address(etm, recent ? etm->history[1] : step->block->start);
}

static void put_target(struct etm4 *etm, const struct step *step)
{
    if (varies(&etm->source.variation, VARY_ORDER, 2))
        etm->late_target = step->next;
    else
        etm4_put_address(etm, step->next);
}

/* Applies a branch to the return stack, and gives its target if the decoder cannot know it
 * (D6.9.13, D6.11.4). A call pushes if it was first traced as taken. */
static void put_outcome(struct etm4 *etm, const struct step *step, bool first_traced_as_taken)
{
    struct source *source = &etm->source;
    bool broadcast = varies(&source->variation, VARY_BROADCAST, 8);
    bool needed = step->taken && (broadcast || step->last->flow == FLOW_INDIRECT);
    bool corrected = needed && varies(&source->variation, VARY_TARGETS, 3);
    bool uses_stack = step->last->links ? first_traced_as_taken : step->taken && !corrected;

    if (broadcast)
        source->return_depth = 0;
    else if (uses_stack && return_stack_predicts(source, step))
        return;
    for (; corrected; corrected = varies(&source->variation, VARY_TARGETS, 3))
        put_wrong_target(etm, step);
    if (needed)
        put_target(etm, step);
}

/* Traces elements that never ran and cancels them, and then turns the last atom if `mispredict`. */
static void put_cancelled_elements(struct etm4 *etm, const struct step *step, bool after_atom,
                                   bool mispredict)
{
    struct variation *variation = &etm->source.variation;
    unsigned depth = (unsigned)etm->source.options->speculation;
    unsigned limit = depth < MAX_WRONG_ELEMENTS + 1 ? depth : MAX_WRONG_ELEMENTS + 1;
    unsigned count = varied_below(variation, VARY_MISPREDICTS, limit);

    for (unsigned i = 0; i < count; i++) {
        if (varies(variation, VARY_MISPREDICTS, 4)) {
            etm4_put_late_target(etm);
            etm4_put_exception(etm, ETM4_TYPE_IRQ, step->block->start);
        } else {
            etm4_put_atom(etm, varies(variation, VARY_MISPREDICTS, 2));
        }
        if (varies(variation, VARY_MISPREDICTS, 4))
            put_wrong_target(etm, step);
        if (varies(variation, VARY_MISPREDICTS, 16))
            etm4_put_context(etm);
        if (after_atom && varies(variation, VARY_MISPREDICTS, 4))
            etm4_put_cancel(etm, 0, true);
    }
    etm4_put_cancel(etm, count, mispredict);
}

/* The atom is first sent wrongly, or rightly and then turned twice (D6.9.14). */
static void put_mispredicted_atom(struct etm4 *etm, const struct step *step)
{
    unsigned turns = 1 + varied_below(&etm->source.variation, VARY_MISPREDICTS, 3);
    bool first = step->taken ^ (turns & 1);

    etm4_put_atom(etm, first);
    for (bool taken = first; turns > 0; turns--, taken = !taken) {
        if (taken && step->last->flow == FLOW_INDIRECT)
            put_wrong_target(etm, step);
        put_cancelled_elements(etm, step, true, true);
    }
    put_outcome(etm, step, first);
}

/* A Q element for all that ran since the last P0 element, which is one path. It leaves the return
 * stack alone. */
static void put_q(struct etm4 *etm, const struct step *step)
{
    struct variation *variation = &etm->source.variation;
    bool corrected = varies(variation, VARY_TARGETS, 3);
    struct location first = corrected ? step->block->start : step->next;
    bool has_address = etm4_put_q(etm, etm->untraced, varies(variation, VARY_Q, 2) ? &first : NULL);

    if (corrected && !has_address)
        put_wrong_target(etm, step);
    if (corrected || !has_address)
        put_target(etm, step);
}

void etm4_put_branch(struct etm4 *etm, const struct step *step)
{
    struct variation *variation = &etm->source.variation;
    /* A Q element cannot say that a branch to the next instruction was taken. */
    bool hides_outcome = step->taken && same_location(step->next, step_after(step, step->last));
    bool is_atom = false;

    if (varies(variation, VARY_MISPREDICTS, 8)) {
        put_mispredicted_atom(etm, step);
        return;
    }
    if (!hides_outcome && varies(variation, VARY_Q, 8)) {
        put_q(etm, step);
    } else if (!step->taken && may_vary(variation, VARY_SOURCE_ADDRESSES)) {
        etm4_put_late_target(etm);
        etm->held_n++;
        return;
    } else if (varies(variation, VARY_SOURCE_ADDRESSES, etm->held_n ? 2 : 8)) {
        etm4_put_source_address(etm,
                                (struct location){step->last->address, step->block->start.isa});
        put_outcome(etm, step, true);
    } else {
        etm4_put_atom(etm, step->taken);
        put_outcome(etm, step, step->taken);
        is_atom = true;
    }
    if (varies(variation, VARY_MISPREDICTS, 8))
        put_cancelled_elements(etm, step, is_atom, false);
}
