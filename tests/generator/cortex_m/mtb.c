/* A Micro Trace Buffer that records handlers too (DDI 0486B, 2.3.1). */
#include "unit.h"

enum {
    BY_EXCEPTION = 1, /* the A bit, in a record's first word */
    STARTS = 1,       /* the S bit, in its second */
};

struct mtb {
    struct source source;
    bool has_started;
    struct truth at_record; /* the truth as it was at the last record */
};

static struct registers registers(const struct source *source)
{
    (void)source;
    return (struct registers){0};
}

static void start(struct source *source, struct location at)
{
    (void)at;
    ((struct mtb *)source)->has_started = false;
}

static void put_record(struct mtb *mtb, uint64_t from, uint64_t to)
{
    put_little_endian(&mtb->source.out, from, 4);
    put_little_endian(&mtb->source.out, to | (mtb->has_started ? 0 : STARTS), 4);
    mtb->has_started = true;
    mtb->at_record = *mtb->source.truth;
}

/* An exception return is two records, which meet at the EXC_RETURN value. The second leads to the
 * next handler if that is tail-chained. */
static void put_step(struct source *source, const struct core_step *step)
{
    struct mtb *mtb = (struct mtb *)source;
    uint64_t onward = step->instruction.address + step->instruction.size;
    bool jumps = step->step.taken && step->step.next.address != onward;

    if (!step->faults && (mtb->has_started || jumps))
        truth_execute(source->truth, &step->step);
    if (jumps)
        put_record(mtb, step->instruction.address, step->step.next.address);
    if (step->returns || step->enters)
        put_record(mtb, step->step.next.address | BY_EXCEPTION, step->next);
}

/* What ran after the last record is not in the trace. */
static void halt(struct source *source, struct location at)
{
    const struct truth *recorded = &((struct mtb *)source)->at_record;
    struct truth *truth = source->truth;

    (void)at;
    truth->count = truth->totals[TOTAL_RUNS] == recorded->totals[TOTAL_RUNS] ? recorded->count : 0;
    truth->end = recorded->end;
    truth_end_run(truth);
    truth->end = 0;
}

const struct unit mtb_unit = {
    "mtb", "MTB", "Cortex-M33", sizeof(struct mtb), registers, start, put_step, halt,
};
