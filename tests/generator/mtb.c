/* A Micro Trace Buffer: two words for each jump of the PC (DDI 0486B, 2.3.1). */
#include "source.h"

#include <err.h>

#define EXC_RETURN UINT32_C(0xfffffff8)

enum {
    BY_EXCEPTION = 1, /* the A bit, in a record's first word */
    STARTS = 1,       /* the S bit, in its second */
};

struct mtb {
    struct source source;
    uint64_t interrupted; /* the return address of the exception that is being handled, or 0 */
};

static const char *check(const struct options *options, const struct run *run)
{
    if (run->aarch64 || options->data || options->return_stack || options->timestamps ||
        options->cycles || options->speculation)
        errx(2, "mtb traces the branches of Thumb code, and nothing else");
    return "Cortex-M33";
}

static struct registers registers(const struct source *source)
{
    (void)source;
    return (struct registers){0};
}

static void put_record(struct source *source, uint64_t from, uint64_t to)
{
    bool is_first = source_position(source) == 0;

    put_little_endian(&source->out, from, 4);
    put_little_endian(&source->out, to | (is_first ? STARTS : 0), 4);
}

/* The handler is not traced, so one record stands for its entry and its last branch. */
static void resume(struct source *source, struct location at)
{
    const struct mtb *mtb = (const struct mtb *)source;

    if (mtb->interrupted)
        put_record(source, mtb->interrupted | BY_EXCEPTION, EXC_RETURN);
    put_record(source, EXC_RETURN | BY_EXCEPTION, at.address);
}

static void execute(struct source *source, const struct step *step)
{
    if (step->block->start.isa != ISA_T32)
        errx(2, "mtb cannot trace A32 code");
    if (is_branch(step->last) && step->taken)
        put_record(source, step->last->address, step->next.address);
}

/* The last exception stands for a halt, which has no record. */
static void suspend(struct source *source, enum exception exception, struct location return_to)
{
    (void)exception;
    ((struct mtb *)source)->interrupted = return_to.address;
}

const struct protocol mtb_protocol = {
    "mtb", "MTB", sizeof(struct mtb), check, registers, resume, execute, suspend,
};
