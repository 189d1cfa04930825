/* An ETMv4 or ETE trace unit: decides which elements an execution gives (DDI 0608, D6.9). */
#include "etm4_data.h"
#include "etm4_variation.h"

#include <err.h>
#include <inttypes.h>
#include <string.h>

enum {
    MAX_WRONG_PATH = 9, /* P0 elements */
    COMMIT_ODDS = 6,    /* one branch in so many is followed by a Commit packet */
    TYPE_CALL = 0x02,
    TYPE_M_SVCALL = 0x0b,
    TYPE_M_SYSTICK = 0x0f,
};

static const char *check(const struct options *options, const struct run *run)
{
    if (options->data && (run->aarch64 || strcmp(options->protocol, "ete") == 0))
        errx(2, "data trace needs etm4 or etm3, and an AArch32 run");
    if (options->data && options->vary)
        errx(2, "--vary is not for ETMv4 with data trace");
    if (options->alternative_branches)
        errx(2, "--alternative-branches is for etm3");
    if (options->commits_in_cycles && !(options->cycles && options->speculation))
        errx(2, "--commits-in-cycles needs --cycles and --speculation");
    return options->data ? "Cortex-R7" : "Cortex-A53";
}

static uint32_t configuration(const struct source *source)
{
    const struct options *options = source->options;

    return 1 | options->cycles << 4 | source->traces_context << 6 | options->timestamps << 11 |
           options->return_stack << 12 | may_vary(&source->variation, VARY_BROADCAST) << 3 |
           (may_vary(&source->variation, VARY_Q) ? 3 : 0) << 13;
}

/* The ID registers are a Cortex-A53's. */
static struct registers etm4_registers(const struct source *source)
{
    struct registers registers = {{
        {"TRCCONFIGR", configuration(source)},
        {"TRCTRACEIDR", source->trace_id},
        {"TRCIDR0", 0x08000ea1 | !source->options->commits_in_cycles << 29},
        {"TRCIDR1", 0x4100f403},
        {"TRCIDR2", 0x00000488},
        {"TRCIDR8", (uint32_t)source->options->speculation},
        {"TRCIDR9", 0},
        {"TRCIDR10", 0},
        {"TRCIDR11", 0},
        {"TRCIDR12", 0},
        {"TRCIDR13", 0},
        {"TRCAUTHSTATUS", 0xcc},
    }};

    if (may_vary(&source->variation, VARY_Q))
        find_register(&registers, "TRCIDR0")->value |= 3 << 15;
    if (source->options->data)
        etm4_data_registers(source, &registers);
    return registers;
}

static struct registers ete_registers(const struct source *source)
{
    struct registers registers = etm4_registers(source);

    find_register(&registers, "TRCIDR1")->value = 0x4100fff0;
    find_register(&registers, "TRCIDR2")->value = 0x40001088;
    find_register(&registers, "TRCDEVARCH")->value = 0x47705a13;
    return registers;
}

static void put_timestamp(struct etm4 *etm)
{
    if (etm->source.options->timestamps)
        etm4_put_timestamp(etm);
}

static void resume(struct source *source, struct location at)
{
    struct etm4 *etm = (struct etm4 *)source;

    if (sync_is_due(source))
        etm4_put_sync(etm);
    etm4_put_header(etm, 0x04);
    source->counted_time = source->time;
    etm->untraced = 0;
    etm4_put_address_with_context(etm, at);
    put_timestamp(etm);
}

static void suspend(struct source *source, enum exception exception, struct location return_to)
{
    static const unsigned types[2][2] = {{TYPE_CALL, ETM4_TYPE_IRQ},
                                         {TYPE_M_SVCALL, TYPE_M_SYSTICK}};
    struct etm4 *etm = (struct etm4 *)source;

    etm4_put_exception(etm, types[etm4_is_m_profile(source->options)][exception], return_to);
    etm4_put_commit(etm, etm->uncommitted);
    put_timestamp(etm);
}

static const struct instruction *last_of(const struct block *block)
{
    return &block->instructions[block->count - 1];
}

/* Traces the branch that ends `block` as going where the predictor says. */
static void put_prediction(struct etm4 *etm, const struct block *block)
{
    const struct instruction *branch = last_of(block);
    struct location target = block->predicted->start;
    bool taken = !branch->conditional || target.address != branch->address + branch->size;

    etm4_put_atom(etm, taken);
    if (taken && branch->flow == FLOW_INDIRECT)
        etm4_put_address(etm, target);
}

/* A wrong path stays clear of the return stack, whose repair differs between trace units. */
static bool can_speculate(const struct etm4 *etm, const struct block *block)
{
    const struct instruction *last = last_of(block);

    return block->predicted && last->flow != FLOW_SYSTEM_CALL &&
           !(etm->source.options->return_stack && (last->links || last->flow == FLOW_INDIRECT));
}

/* Follows the predictor from `block`. Returns the number of P0 elements traced. */
static unsigned put_wrong_path(struct etm4 *etm, const struct block *block)
{
    unsigned room = (unsigned)etm->source.options->speculation - 1;
    unsigned length = random_below(encoder_random(&etm->source), MAX_WRONG_PATH + 1);
    unsigned count = 0;

    for (; count < length && count < room && can_speculate(etm, block); block = block->predicted) {
        if (is_branch(last_of(block))) {
            put_prediction(etm, block);
            count++;
        }
    }
    return count;
}

/* If the predictor is wrong about this branch, traces its guess, the path beyond and the
 * correction. Like a two-bit counter, it takes two mistakes in a row to change its mind. */
static bool put_misprediction(struct etm4 *etm, const struct step *step)
{
    struct block *block = step->block;
    bool indirect = step->last->flow == FLOW_INDIRECT;
    bool wrong = block->predicted && !same_location(block->predicted->start, step->next);
    bool traced = wrong && can_speculate(etm, block) && !(indirect && step->last->conditional);

    if (traced) {
        put_prediction(etm, block);
        etm4_put_cancel(etm, put_wrong_path(etm, block->predicted), !indirect);
        if (indirect)
            etm4_put_address(etm, step->next);
    }
    if (!block->confident)
        block->predicted = step->next_block;
    block->confident = !wrong;
    return traced;
}

static unsigned some_uncommitted(struct etm4 *etm)
{
    etm4_put_held_n(etm);
    return etm->uncommitted ? 1 + random_below(encoder_random(&etm->source), etm->uncommitted) : 0;
}

static void put_periodic_sync(struct etm4 *etm, struct location next)
{
    /* Debian's OpenCSD empties its return stack at Trace Info before it walks the uncommitted
     * atoms, and could not check such a trace. */
    if (etm->source.options->return_stack)
        etm4_put_commit(etm, etm->uncommitted);
    etm4_put_sync(etm);
    etm4_put_address_with_context(etm, next);
    put_timestamp(etm);
}

/* The packets that time and the amount of trace call for. They go between P0 elements. */
static void put_due_packets(struct etm4 *etm, struct location next)
{
    struct source *source = &etm->source;

    if (source->options->cycles && source->time - source->counted_time >= ETM4_CYCLE_THRESHOLD)
        etm4_put_cycle_count(etm, some_uncommitted(etm));
    else if (etm->uncommitted && random_below(encoder_random(source), COMMIT_ODDS) == 0)
        etm4_put_commit(etm, some_uncommitted(etm));
    if (sync_is_due(source))
        put_periodic_sync(etm, next);
    if (context_is_due(source)) {
        source_rotate_context(source);
        /* After a Context packet alone, OpenCSD goes back to the instruction set of the last
         * address packet, which may not be the one that is running. */
        if (source->aarch64)
            etm4_put_context(etm);
        else
            etm4_put_address_with_context(etm, next);
    }
    if (timestamp_is_due(source))
        etm4_put_timestamp(etm);
    etm4_put_padding(etm);
}

static void execute(struct source *source, const struct step *step)
{
    struct etm4 *etm = (struct etm4 *)source;

    if (step->block->start.isa != ISA_T32 && etm4_is_m_profile(source->options))
        errx(1, "%s cannot run the code at 0x%" PRIx64 ", which is not Thumb",
             source->options->core, step->first->address);
    if (source->options->data)
        etm4_put_data_instructions(etm, step);
    etm->untraced += step_count(step);
    if (is_branch(step->last)) {
        if (!source->options->speculation || source->options->data || !put_misprediction(etm, step))
            etm4_put_branch(etm, step);
        etm->untraced = 0;
        put_due_packets(etm, step->next);
    }
}

const struct protocol etm4_protocol = {
    "etm4", "ETM4", sizeof(struct etm4), check, etm4_registers, resume, execute, suspend,
};

const struct protocol ete_protocol = {
    "ete", "ETE", sizeof(struct etm4), check, ete_registers, resume, execute, suspend,
};
