/* A Program Trace Macrocell, PFT version 1.1 (IHI 0035B, chapters 4 and 5). */
#include "etm3_ptm.h"

#include <err.h>

enum {
    MAX_ATOMS = 5,
    LARGE_BLOCK = 4096, /* bytes that may pass without a waypoint (4.10) */
    HEADER_WAYPOINT_UPDATE = 0x72,
};

struct ptm {
    struct source source;
    struct branch_history history;
    unsigned atoms, atom_count; /* not yet in a packet: the newest in bit 0, set for N */
    uint64_t waypoint_target;
    struct location untraced; /* the latest instruction since that target; address 0 if none */
};

static const char *check(const struct options *options, const struct run *run)
{
    check_etm3_ptm(options, run);
    if (options->data || options->alternative_branches)
        errx(2, "ptm has no data trace, and only one branch encoding");
    return "Cortex-A15";
}

static struct registers registers(const struct source *source)
{
    return (struct registers){{
        {"ETMCR", main_control(source) | source->options->return_stack << 29},
        {"ETMTRACEIDR", source->trace_id},
        {"ETMCCER", 0x34c01ac2},
        {"ETMIDR", 0x411cf312},
    }};
}

static void flush_atoms(struct ptm *ptm)
{
    if (ptm->atom_count)
        put_byte(&ptm->source.out, 0x80 | (1 << ptm->atom_count | ptm->atoms) << 1);
    ptm->atoms = ptm->atom_count = 0;
}

static void put_header(struct ptm *ptm, unsigned header)
{
    flush_atoms(ptm);
    put_byte(&ptm->source.out, header);
}

/* In cycle-accurate mode only. `flags` are the bits of the first byte around the count. */
static void put_cycles(struct source *source, unsigned flags)
{
    if (!source->options->cycles)
        return;

    uint64_t cycles = source_take_cycles(source);

    put_byte(&source->out, flags | (cycles > 0xf) << 6 | (cycles & 0xf) << 2);
    if (cycles > 0xf)
        put_continued(&source->out, cycles >> 4);
}

static void put_atom(struct ptm *ptm, bool executed)
{
    if (ptm->source.options->cycles) {
        put_cycles(&ptm->source, 0x80 | !executed << 1);
        return;
    }
    ptm->atoms = ptm->atoms << 1 | !executed;
    if (++ptm->atom_count == MAX_ATOMS || varies(&ptm->source.variation, VARY_FORMATS, 4))
        flush_atoms(ptm);
}

static void put_timestamp(struct ptm *ptm, bool whole)
{
    if (!ptm->source.options->timestamps)
        return;
    put_header(ptm, HEADER_TIMESTAMP);
    source_put_time(&ptm->source, whole);
    if (ptm->source.options->cycles)
        put_byte(&ptm->source.out, 0); /* always, from version 1.1 */
}

static void put_sync(struct ptm *ptm, struct location at, bool periodic)
{
    struct source *source = &ptm->source;
    bool aligns = sync_is_due(source);

    flush_atoms(ptm);
    if (aligns)
        source_put_alignment(source, ALIGNMENT_ZEROS);
    put_header(ptm, HEADER_I_SYNC);
    put_sync_address(source, &ptm->history, at);
    put_sync_information(source, periodic);
    if (!periodic)
        put_cycles(source, 0x80);
    if (source->traces_context)
        source_put_context_id(source);
    source->return_depth = 0;
    put_timestamp(ptm, aligns);
}

static void resume(struct source *source, struct location at)
{
    struct ptm *ptm = (struct ptm *)source;

    ptm->history.alternative = true;
    ptm->waypoint_target = at.address;
    put_sync(ptm, at, false);
}

/* Whether the next address is compressed against this one is left open by sending it whole. */
static void put_waypoint_update(struct ptm *ptm, struct location last_executed)
{
    put_header(ptm, HEADER_WAYPOINT_UPDATE);
    put_branch_address(&ptm->source, &ptm->history, last_executed.isa, last_executed);
    ptm->history.last.isa = ISA_COUNT;
}

static void suspend(struct source *source, enum exception exception, struct location return_to)
{
    struct ptm *ptm = (struct ptm *)source;

    (void)return_to;
    if (ptm->untraced.address)
        put_waypoint_update(ptm, ptm->untraced);
    ptm->untraced.address = 0;
    flush_atoms(ptm);
    put_exception_branch(source, &ptm->history, exception);
    put_cycles(source, 0);
    put_timestamp(ptm, false);
}

static void put_waypoint(struct ptm *ptm, const struct step *step)
{
    struct source *source = &ptm->source;
    enum isa isa = step->block->start.isa;

    if (step->last->address - ptm->waypoint_target > LARGE_BLOCK)
        put_waypoint_update(ptm, step->last == step->first
                                     ? ptm->untraced
                                     : (struct location){step->last[-1].address, isa});
    if (step->taken && !return_stack_predicts(source, step) && branch_needs_address(source, step)) {
        flush_atoms(ptm);
        put_branch_address(source, &ptm->history, isa, step->next);
        put_cycles(source, 0);
    } else {
        put_atom(ptm, step->taken);
    }
    ptm->waypoint_target = step->next.address;
    ptm->untraced.address = 0;
}

static void execute(struct source *source, const struct step *step)
{
    struct ptm *ptm = (struct ptm *)source;

    if (!is_branch(step->last)) {
        ptm->untraced = (struct location){step->last->address, step->block->start.isa};
        return;
    }
    put_waypoint(ptm, step);
    if (sync_is_due(source))
        put_sync(ptm, step->next, true);
    if (context_is_due(source)) {
        source_rotate_context(source);
        put_header(ptm, HEADER_CONTEXT_ID);
        source_put_context_id(source);
    }
    if (timestamp_is_due(source))
        put_timestamp(ptm, false);
    if (varies(&source->variation, VARY_PADDING, 16))
        put_header(ptm, HEADER_IGNORE);
}

const struct protocol ptm_protocol = {
    "ptm", "PTM1.1", sizeof(struct ptm), check, registers, resume, execute, suspend,
};
