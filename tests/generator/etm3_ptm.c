/* Branch addresses and I-sync fields of ETMv3 and PTM. */
#include "etm3_ptm.h"

#include <err.h>

enum {
    NON_SECURE = 1,
    EXCEPTION_FOLLOWS = 0x40,
};

void check_etm3_ptm(const struct options *options, const struct run *run)
{
    if (run->aarch64)
        errx(2, "%s is an AArch64 run, which %s cannot trace", run->path, options->protocol);
    if (options->speculation || options->commits_in_cycles)
        errx(2, "%s has no speculation", options->protocol);
}

uint32_t main_control(const struct source *source)
{
    return source->options->cycles << 12 | (source->traces_context ? 3 : 0) << 14 |
           source->options->timestamps << 28 | may_vary(&source->variation, VARY_BROADCAST) << 8;
}

static void put_address_bytes(struct bytes *out, struct location target, unsigned count)
{
    bool thumb = target.isa == ISA_T32;
    /* Bit 0 marks the header. Above the address, a fifth byte names the instruction set. */
    uint64_t bits = (target.address | UINT64_C(1) << 32) >> !thumb | 1;

    for (; count > 1; count--, bits >>= 7)
        put_byte(out, (bits & 0x7f) | 0x80);
    put_byte(out, bits & 0x7f);
}

void put_branch_address(struct source *source, struct branch_history *history, enum isa from,
                        struct location target)
{
    uint64_t changed = (target.address ^ history->last.address) >> (target.isa == ISA_A32);
    unsigned count = 1;

    if (target.isa != from || target.isa != history->last.isa)
        count = 5;
    while (count < 5 && changed >> (7 * count - (history->alternative && count > 1)))
        count++;
    count += varied_below(&source->variation, VARY_FORMATS, 6 - count);
    put_address_bytes(&source->out, target, count);
    if (history->alternative && count > 1)
        source->out.data[source->out.size - 1] &= ~EXCEPTION_FOLLOWS;
    history->last = target;
}

/* The high vectors are too far from user code for their addresses to be compressed. */
void put_exception_branch(struct source *source, struct branch_history *history,
                          enum exception exception)
{
    bool interrupt = exception == EXCEPTION_INTERRUPT;

    history->last = (struct location){interrupt ? 0xffff0018 : 0xffff0008, ISA_A32};
    put_address_bytes(&source->out, history->last, 5);
    source->out.data[source->out.size - 1] |= EXCEPTION_FOLLOWS;
    put_byte(&source->out, (interrupt ? 0xe : 0xa) << 1 | NON_SECURE);
}

void put_sync_address(struct source *source, struct branch_history *history, struct location at)
{
    put_little_endian(&source->out, at.address | (at.isa == ISA_T32), 4);
    history->last = at;
}

void put_sync_information(struct source *source, bool periodic)
{
    put_byte(&source->out, !periodic << 5 | !source->is_secure << 3 | 1);
}
