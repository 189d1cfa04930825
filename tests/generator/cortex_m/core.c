/* The run has each instruction's registers, but not the address that an interrupt will return to.
 * So each branch is evaluated here, and checked against QEMU whenever no exception follows it. */
#include "core.h"

#include "../support.h"

#include <err.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    SP = 13,
    ALWAYS = 14,
    IPSR_MASK = 0x1ff,
    LAST_FAULT = 6,
    NANOSECONDS_PER_CYCLE = 40, /* the board's 25 MHz */
};

#define FIRST_EXC_RETURN UINT32_C(0xffffffe0)

void core_reset(struct core *core)
{
    run_rewind(&core->run);
    memcpy(core->registers, core->run.registers, sizeof core->registers);
    core->nanoseconds = core->depth = 0;
}

void core_open(struct core *core, const char *path)
{
    *core = (struct core){0};
    run_open(&core->run, path);
    if (!core->run.is_m_profile)
        errx(2, "%s is not a run of firmware: make one with `cw-generate record-firmware`", path);
    core_reset(core);
}

void core_close(struct core *core)
{
    run_close(&core->run);
    free(core->predicates);
}

static unsigned halfword(const uint8_t *code)
{
    return code[0] | code[1] << 8;
}

static unsigned predicate_at(const struct core *core, uint64_t address)
{
    for (size_t i = 0; i < core->predicate_count; i++)
        if (core->predicates[i].address == address)
            return core->predicates[i].condition;
    return ALWAYS;
}

/* An interrupt can come within an IT block, so its conditions are kept by address. */
static void note_it_block(struct core *core, const struct instruction *it, unsigned state)
{
    uint64_t address = it->address + it->size;
    const struct image *image = run_find_image(&core->run, address);

    if (predicate_at(core, address) != ALWAYS)
        return;
    for (; state & 0xf; state = (state & 0xe0) | (state << 1 & 0x1f)) {
        core->predicates =
            make_room(core->predicates, core->predicate_count, sizeof *core->predicates);
        core->predicates[core->predicate_count++] = (struct predicate){address, state >> 4};
        address += image->code[address - image->address + 1] < 0xe8 ? 2 : 4;
    }
}

static bool holds(unsigned condition, uint32_t psr)
{
    bool n = psr >> 31 & 1, z = psr >> 30 & 1, c = psr >> 29 & 1, v = psr >> 28 & 1;
    const bool even[] = {z, c, n, v, c && !z, n == v, !z && n == v, true};

    return even[condition / 2] != (condition & 1);
}

/* Sets `conditional`, and returns whether the instruction passed. */
static bool passes(const struct core *core, struct instruction *instruction, const uint8_t *code)
{
    unsigned first = halfword(code), condition = predicate_at(core, instruction->address);

    if ((first & 0xf500) == 0xb100) { /* CBZ, CBNZ */
        instruction->conditional = true;
        return (core->registers[first & 7] != 0) == (first >> 11 & 1);
    }
    if (instruction->flow == FLOW_DIRECT && first >> 12 == 0xd)
        condition = first >> 8 & 0xf;
    else if (instruction->flow == FLOW_DIRECT && instruction->size == 4 &&
             !(halfword(code + 2) & 0x5000) && (first >> 6 & 0xf) < ALWAYS)
        condition = first >> 6 & 0xf;
    instruction->conditional = condition != ALWAYS;
    return holds(condition, core->registers[RUN_XPSR]);
}

static uint32_t target_of(const struct core *core, const struct step *step, const uint8_t *code)
{
    const struct instruction *branch = step->last;

    if (branch->flow == FLOW_DIRECT)
        return (uint32_t)branch->target;
    if (!step->access_count) /* BX, BLX, MOV */
        return core->registers[halfword(code) >> 3 & 0xf] & ~1U;

    const struct access *load = &step->accesses[step->access_count - 1];

    if (load->size < 4) /* TBB, TBH */
        return (uint32_t)(branch->address + 4 + 2 * load->value);
    return (uint32_t)load->value & ~1U;
}

/* A device's register cannot be read back, so the value is taken from the source register. */
static void note_store(const struct core *core, struct core_step *out, const uint8_t *code)
{
    unsigned first = halfword(code);
    unsigned source = out->instruction.size == 4 ? halfword(code + 2) >> 12
                      : first >> 12 == 9         ? first >> 8 & 7
                                                 : first & 7;

    out->stores = out->step.access_count == 1 && out->step.accesses->store && first >> 9 != 0x5a;
    if (!out->stores)
        return;
    out->store = *out->step.accesses;
    out->store.value = core->registers[source] & (UINT32_MAX >> (32 - 8 * out->store.size));
}

static void note_exceptions(struct core *core, struct core_step *out)
{
    out->returns = out->step.taken && out->step.next.address >= FIRST_EXC_RETURN;
    core->depth -= out->returns;
    out->enters = out->after != core->active[core->depth];
    if (out->enters && core->depth + 1 == MAX_NESTING)
        errx(1, "%s: exceptions nest too deeply", core->run.path);
    if (out->enters)
        core->active[++core->depth] = out->after;
    out->faults = out->enters && out->after >= HARD_FAULT && out->after <= LAST_FAULT;
    if (out->faults)
        out->step.next.address = out->instruction.address;
    if (!out->returns && !out->enters && !out->halts && out->step.next.address != out->next)
        errx(1, "%s: the instruction at 0x%" PRIx64 " cannot lead to 0x%" PRIx32, core->run.path,
             out->instruction.address, out->next);
}

bool core_next(struct core *core, struct core_step *out)
{
    struct run *run = &core->run;
    struct step *step = &out->step;

    *out = (struct core_step){.before = core->registers[RUN_XPSR] & IPSR_MASK};
    if (!run_next_block(run, step))
        return false;

    const uint8_t *code = step->block->code + 1;
    struct instruction *instruction = &out->instruction;

    *instruction = *step->first;
    step->first = step->last = instruction;
    if (instruction->it_length)
        note_it_block(core, instruction, code[0]);

    bool passed = passes(core, instruction, code);

    step->outcome = passed ? OUTCOME_PASSED : OUTCOME_FAILED;
    step->taken = passed && is_branch(instruction);
    step->next = step_after(step, instruction);
    if (step->taken)
        step->next.address = target_of(core, step, code);
    note_store(core, out, code);

    out->halts = !step->next_block;
    out->next = out->halts ? 0 : (uint32_t)step->next_block->start.address;
    out->after = run->registers[RUN_XPSR] & IPSR_MASK;
    out->stack_pointer = run->registers[SP];
    note_exceptions(core, out);

    core->nanoseconds += 1 << RUN_ICOUNT_SHIFT;
    out->end_time = core->nanoseconds / NANOSECONDS_PER_CYCLE;
    if (core->nanoseconds < run->wake_time)
        core->nanoseconds = run->wake_time;
    out->wake_time = core->nanoseconds / NANOSECONDS_PER_CYCLE;
    memcpy(core->registers, run->registers, sizeof core->registers);
    return true;
}
