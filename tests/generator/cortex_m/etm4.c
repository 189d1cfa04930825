/* ETMv4 on the M profile, which traces handlers, exception returns and tail-chaining. */
#include "../etm4_packets.h"
#include "unit.h"

enum {
    HEADER_EXCEPTION_RETURN = 0x07,
    TYPE_DEBUG_HALT = 24,
    FIRST_LONG_INTERRUPT = 8,
};

#define TAIL_CHAIN_ADDRESS UINT32_C(0xfffffffe)

static struct registers registers(const struct source *source)
{
    struct registers registers = etm4_protocol.registers(source);

    find_register(&registers, "TRCIDR2")->value = 4; /* 32-bit addresses, and no context IDs */
    return registers;
}

static void start(struct source *source, struct location at)
{
    etm4_protocol.resume(source, at);
}

static unsigned type_of(unsigned ipsr)
{
    return ipsr < FIRST_INTERRUPT + FIRST_LONG_INTERRUPT ? ipsr : 0x200 + ipsr - FIRST_INTERRUPT;
}

static void put_step(struct source *source, const struct core_step *step)
{
    struct etm4 *etm = (struct etm4 *)source;

    if (!step->faults)
        truth_execute(source->truth, &step->step);
    if (step->returns) {
        etm4_put_atom(etm, true);
        etm4_put_header(etm, HEADER_EXCEPTION_RETURN);
    } else if (!step->faults) {
        etm4_protocol.execute(source, &step->step);
    }
    if (!step->returns && !step->enters)
        return;
    if (step->enters) {
        source_wake(source, step);
        etm4_put_exception(etm, type_of(step->after),
                           step->returns ? thumb(TAIL_CHAIN_ADDRESS) : step->step.next);
    }
    etm4_put_address(etm, thumb(step->next));
    if (source->options->cycles && source->time - source->counted_time >= ETM4_CYCLE_THRESHOLD)
        etm4_put_cycle_count(etm, 0);
    if (source->options->timestamps)
        etm4_put_timestamp(etm);
}

static void halt(struct source *source, struct location at)
{
    struct etm4 *etm = (struct etm4 *)source;

    etm4_put_exception(etm, TYPE_DEBUG_HALT, at);
    if (source->options->timestamps)
        etm4_put_timestamp(etm);
}

const struct unit etm4_unit = {
    "etm4", "ETM4", "Cortex-M7", sizeof(struct etm4), registers, start, put_step, halt,
};
