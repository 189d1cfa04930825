/* An ETMv3.5 trace unit, which gives an atom for every instruction (IHI 0014Q, chapter 7). */
#include "etm3.h"

#include <err.h>

enum {
    HEADER_I_SYNC_WITH_CYCLES = 0x70,
    MAX_WAITS = 8,
};

static const char *check(const struct options *options, const struct run *run)
{
    check_etm3_ptm(options, run);
    if (options->return_stack)
        errx(2, "etm3 has no return stack");
    if (options->data && !run->has_data)
        errx(2, "%s has no loads and stores: record it with --data", run->path);
    return "Cortex-A7";
}

static struct registers registers(const struct source *source)
{
    return (struct registers){{
        {"ETMCR", main_control(source) | (source->options->data ? 3 : 0) << 2},
        {"ETMTRACEIDR", source->trace_id},
        {"ETMCCER", 0x344008f2},
        {"ETMIDR", 0x410cf250 | source->options->alternative_branches << 20},
    }};
}

/* Format 1. In cycle-accurate mode each of its atoms takes a cycle. */
void etm3_put_p_header(struct etm3 *etm, bool then_failed)
{
    if (etm->executed || then_failed)
        put_byte(&etm->source.out, 0x80 | then_failed << 6 | etm->executed << 2);
    etm->executed = 0;
}

static void put_header(struct etm3 *etm, unsigned header)
{
    etm3_put_p_header(etm, false);
    put_byte(&etm->source.out, header);
}

static void put_atom(struct etm3 *etm, bool passed)
{
    struct bytes *out = &etm->source.out;
    struct variation *variation = &etm->source.variation;
    bool cycles = etm->source.options->cycles;

    if (!passed && varies(variation, VARY_FORMATS, 3))
        etm3_put_p_header(etm, false);
    if (!passed && etm->executed == 1 && !cycles) {
        put_byte(out, 0x86); /* format 2: E, N */
        etm->executed = 0;
    } else if (etm->executed == 1 && !cycles && varies(variation, VARY_FORMATS, 4)) {
        put_byte(out, 0x82); /* format 2: E, E */
        etm->executed = 0;
    } else if (!passed || ++etm->executed == (cycles ? 7 : 15) ||
               varies(variation, VARY_FORMATS, 6)) {
        etm3_put_p_header(etm, !passed);
    }
}

/* Format 3, for cycles in which no instruction ran. */
void etm3_put_waits(struct etm3 *etm, uint64_t cycles)
{
    while (cycles > 0) {
        unsigned count = cycles < MAX_WAITS ? (unsigned)cycles : MAX_WAITS;

        count -= varied_below(&etm->source.variation, VARY_FORMATS, count);
        put_header(etm, 0xa0 | (count - 1) << 2);
        cycles -= count;
    }
}

void etm3_put_timestamp(struct etm3 *etm, bool whole)
{
    if (!etm->source.options->timestamps)
        return;
    put_header(etm, HEADER_TIMESTAMP);
    source_put_time(&etm->source, whole);
}

static void put_sync(struct etm3 *etm, struct location at, bool periodic)
{
    struct source *source = &etm->source;
    bool aligns = sync_is_due(source);
    bool counts_gap = source->options->cycles && !periodic;

    etm3_put_p_header(etm, false);
    if (aligns)
        source_put_alignment(source, ALIGNMENT_ZEROS);
    put_header(etm, counts_gap ? HEADER_I_SYNC_WITH_CYCLES : HEADER_I_SYNC);
    if (counts_gap)
        put_continued(&source->out, source_take_cycles(source));
    if (source->traces_context)
        source_put_context_id(source);
    put_sync_information(source, periodic);
    put_sync_address(source, &etm->history, at);
    etm->data_synchronised = false;
    etm3_put_timestamp(etm, aligns);
}

static void resume(struct source *source, struct location at)
{
    struct etm3 *etm = (struct etm3 *)source;

    etm->history.alternative = source->options->alternative_branches;
    put_sync(etm, at, false);
}

static void suspend(struct source *source, enum exception exception, struct location return_to)
{
    struct etm3 *etm = (struct etm3 *)source;

    (void)return_to;
    etm3_put_p_header(etm, false);
    put_exception_branch(source, &etm->history, exception);
    etm3_put_timestamp(etm, false);
}

/* The fifth byte's BE bit stays clear (7.4.2). */
static void put_data_address(struct etm3 *etm, uint32_t address)
{
    uint32_t changed = etm->data_synchronised ? address ^ etm->data_address : UINT32_MAX;

    put_changed_bits(&etm->source.out, address, changed);
    etm->data_address = address;
    etm->data_synchronised = true;
}

/* A Normal data packet. One that follows on from the word before needs no address. */
static void put_transfer(struct etm3 *etm, const struct access *access, bool follows_on)
{
    uint32_t value = (uint32_t)access->value;
    unsigned size_code = (value > 0) + (value > 0xff) + (value > 0xffff);

    put_header(etm, 0x02 | !follows_on << 5 | size_code << 2);
    if (!follows_on)
        put_data_address(etm, (uint32_t)access->address);
    put_little_endian(&etm->source.out, value, size_code == 3 ? 4 : size_code);
    truth_transfer(etm->source.truth, access);
}

/* Traces an instruction's accesses a word at a time. */
static void put_data(struct etm3 *etm, const struct step *step,
                     const struct instruction *instruction)
{
    uint64_t next_word = UINT64_MAX;

    for (size_t i = 0; i < step->access_count; i++) {
        struct access word = step->accesses[i];

        /* QEMU makes a store-exclusive out of a load and a store. */
        if (word.instruction != instruction ||
            !(word.store ? instruction->stores : instruction->loads))
            continue;
        for (unsigned done = 0; done < word.size; done += 4) {
            put_transfer(etm, &word, word.address == next_word);
            next_word = word.address += 4;
            word.value >>= 32;
        }
    }
}

static void execute(struct source *source, const struct step *step)
{
    struct etm3 *etm = (struct etm3 *)source;

    if (source->options->cycles)
        etm3_put_waits(etm, source_take_cycles(source) - step_count(step));
    for (const struct instruction *next = step->first; next <= step->last; next++) {
        put_atom(etm, !next->conditional || source_condition_passes(source, step, next));
        if (source->options->data && (next->loads || next->stores))
            put_data(etm, step, next);
    }
    if (!is_branch(step->last))
        return;
    /* A change of instruction set gives an address, even after a direct branch (4.5.2). */
    if ((step->taken && branch_needs_address(source, step)) ||
        step->next.isa != step->block->start.isa) {
        etm3_put_p_header(etm, false);
        /* All but the last of an instruction's branch packets are ignored (7.3.5). */
        while (varies(&source->variation, VARY_TARGETS, 3))
            put_branch_address(source, &etm->history, step->block->start.isa, step->block->start);
        put_branch_address(source, &etm->history, step->block->start.isa, step->next);
    }
    if (sync_is_due(source))
        put_sync(etm, step->next, true);
    if (context_is_due(source)) {
        source_rotate_context(source);
        put_header(etm, HEADER_CONTEXT_ID);
        source_put_context_id(source);
    }
    if (timestamp_is_due(source))
        etm3_put_timestamp(etm, false);
    if (varies(&source->variation, VARY_PADDING, 16))
        put_header(etm, HEADER_IGNORE);
}

const struct protocol etm3_protocol = {
    "etm3", "ETM3.5", sizeof(struct etm3), check, registers, resume, execute, suspend,
};
