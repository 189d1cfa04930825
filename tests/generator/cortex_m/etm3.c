/* ETMv3.5 on the M profile (IHI 0014Q, 7.3.5 and 7.5). */
#include "../etm3.h"
#include "unit.h"

enum {
    HEADER_EXCEPTION_RETURN = 0x76,
    EXCEPTION_FOLLOWS = 0x40,
    CANCELS = 0x20,
};

/* The ID is a Cortex-M4's, which has the alternative branch encoding. */
static struct registers registers(const struct source *source)
{
    struct registers registers = etm3_protocol.registers(source);

    find_register(&registers, "ETMIDR")->value = 0x4114f250;
    return registers;
}

static void start(struct source *source, struct location at)
{
    source->is_secure = true;
    etm3_protocol.resume(source, at);
}

/* Table 7-11. */
static unsigned number_of(unsigned ipsr)
{
    static const uint8_t system[FIRST_INTERRUPT] = {
        [2] = 0x0a,  [3] = 0x13,  [4] = 0x0d,  [5] = 0x15,  [6] = 0x09,
        [11] = 0x0b, [12] = 0x0c, [14] = 0x0e, [15] = 0x0f,
    };
    unsigned irq = ipsr - FIRST_INTERRUPT;

    if (ipsr < FIRST_INTERRUPT)
        return system[ipsr];
    return irq == 0 ? 8 : irq < 8 ? irq : ipsr;
}

/* A branch packet of one byte has no bit to say that an exception follows. */
static void put_exception(struct etm3 *etm, const struct core_step *step)
{
    struct bytes *out = &etm->source.out;
    unsigned number = number_of(step->after);
    size_t size = out->size;

    put_branch_address(&etm->source, &etm->history, ISA_T32, thumb(step->next));
    if (out->size == size + 1) {
        out->data[size] |= 0x80;
        put_byte(out, step->next >> 7 & 0x3f);
    }
    out->data[out->size - 1] |= EXCEPTION_FOLLOWS;
    put_byte(out, (number > 0xf) << 7 | (step->faults ? CANCELS : 0) | (number & 0xf) << 1);
    if (number > 0xf)
        put_byte(out, number >> 4);
}

/* An instruction that faults is traced, and then cancelled by the exception. */
static void put_step(struct source *source, const struct core_step *step)
{
    struct etm3 *etm = (struct etm3 *)source;
    struct instruction instruction = step->instruction;
    struct step traced = step->step;

    if (!step->faults)
        truth_execute(source->truth, &step->step);
    if (step->returns || step->faults)
        instruction.flow = FLOW_ONWARD; /* its branch packet is written here */
    traced.first = traced.last = &instruction;
    etm3_protocol.execute(source, &traced);
    if (!step->returns && !step->enters)
        return;
    etm3_put_p_header(etm, false);
    source_wake(source, step);
    if (source->options->cycles)
        etm3_put_waits(etm, source_take_cycles(source));
    if (step->returns)
        put_byte(&source->out, HEADER_EXCEPTION_RETURN);
    if (step->enters)
        put_exception(etm, step);
    else
        put_branch_address(source, &etm->history, ISA_T32, thumb(step->next));
    etm3_put_timestamp(etm, false);
}

static void halt(struct source *source, struct location at)
{
    (void)at;
    etm3_put_p_header((struct etm3 *)source, false);
}

const struct unit etm3_unit = {
    "etm3", "ETM3.5", "Cortex-M4", sizeof(struct etm3), registers, start, put_step, halt,
};
