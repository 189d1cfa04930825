/* An ITM with a DWT: the firmware's own writes, exception trace, PC samples and one watchpoint. */
#include "../stimulus.h"
#include "unit.h"

#include <inttypes.h>

enum {
    PORTS = 32,
    CONTROL_ENABLES = 0xd, /* the unit, its syncs and the DWT's packets */
    /* Discriminators of hardware packets. */
    EXCEPTION_TRACE = 1,
    PC_SAMPLE = 2,
    WATCHED_PC = 8,
    WATCHED_WRITE = 17,
};

enum exception_step {
    ENTER = 1,
    EXIT,
    RESUME,
};

#define STIMULUS_PORTS UINT32_C(0xe0000000)

struct itm {
    struct source source;
    uint64_t next_sample, dated_position;
};

static struct registers registers(const struct source *source)
{
    return (struct registers){{
        {"ITMTCR", source->trace_id << 16 | CONTROL_ENABLES | source->options->timestamps << 1},
    }};
}

static void start(struct source *source, struct location at)
{
    (void)at;
    ((struct itm *)source)->next_sample = source->time + source->options->sample_period;
}

static void put_hardware(struct source *source, unsigned discriminator, uint32_t value,
                         unsigned size)
{
    itm_put_packet(source, discriminator << 3 | 4, value, size);
}

/* A timestamp follows the packets that it dates. */
static void end_cycle(struct itm *itm)
{
    if (source_position(&itm->source) != itm->dated_position)
        itm_put_timestamp(&itm->source);
    itm->dated_position = source_position(&itm->source);
}

/* Takes the samples that are due by `time`, with address 0 for a core that is asleep. */
static void put_samples(struct itm *itm, uint64_t time, uint32_t address)
{
    struct source *source = &itm->source;
    uint64_t period = source->options->sample_period;

    for (; period && itm->next_sample <= time; itm->next_sample += period) {
        source->time = itm->next_sample;
        put_hardware(source, PC_SAMPLE, address, address ? 4 : 1);
        if (source->time < time)
            end_cycle(itm);
        source->truth->totals[TOTAL_SAMPLES]++;
        truth_line(source->truth, "sample", "0x%" PRIx32, address);
    }
    source->time = time;
}

static void put_store(struct source *source, const struct core_step *step)
{
    const struct access *store = &step->store;
    uint64_t port = (store->address - STIMULUS_PORTS) / 4;

    if (port < PORTS) {
        itm_put_packet(source, (unsigned)port << 3, store->value, store->size);
        source->truth->totals[TOTAL_STIMULI]++;
        truth_line(source->truth, "stimulus", "0 %" PRIu64 " %u 0x%" PRIx64, port, store->size,
                   store->value);
    } else if (source->options->watch && store->address == source->options->watch) {
        put_hardware(source, WATCHED_PC, (uint32_t)step->instruction.address, 4);
        put_hardware(source, WATCHED_WRITE, (uint32_t)store->value, store->size);
        truth_line(source->truth, "watch", "0x%" PRIx64 " 0x%" PRIx64, step->instruction.address,
                   store->value);
    }
}

static void put_exception(struct source *source, enum exception_step step, unsigned number)
{
    put_hardware(source, EXCEPTION_TRACE, step << 12 | number, 2);
}

static void put_step(struct source *source, const struct core_step *step)
{
    struct itm *itm = (struct itm *)source;
    uint64_t wake_time = source->time + step->wake_time - step->end_time;

    put_samples(itm, source->time, (uint32_t)step->instruction.address);
    if (step->stores)
        put_store(source, step);
    if (wake_time > source->time)
        end_cycle(itm);
    put_samples(itm, wake_time, 0);
    if (step->returns)
        put_exception(source, EXIT, step->before);
    if (step->returns || step->enters)
        put_exception(source, step->enters ? ENTER : RESUME, step->after);
    end_cycle(itm);
}

static void halt(struct source *source, struct location at)
{
    (void)source;
    (void)at;
}

const struct unit itm_unit = {
    "itm", "ITM", "Cortex-M4", sizeof(struct itm), registers, start, put_step, halt,
};
