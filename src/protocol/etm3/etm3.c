/* ETMv3 as a protocol. */
#include "protocol/etm3/parse.h"
#include "protocol/etm3/state.h"

static void start(struct source *source)
{
    armv7_start(source);
    etm3_data_disown(&((struct etm3_state *)source->state)->data, 0);
}

static bool decode(struct source *source)
{
    static const struct armv7_reader reader = {etm3_parse, etm3_take_segments, etm3_interpret};
    return armv7_decode(source, &reader);
}

/* Two states that hold nothing back are alike whatever they held before. */
static bool agree(const void *first, const void *second)
{
    const struct etm3_state *a = first, *b = second;
    const struct instruction_run *x = &a->common.run, *y = &b->common.run;
    return !memcmp(&a->common.history, &b->common.history, sizeof a->common.history) &&
           x->count == y->count && x->cycles == y->cycles && x->idle_cycles == y->idle_cycles &&
           (!x->count ||
            (x->offset == y->offset && x->fails == y->fails && x->spread == y->spread)) &&
           a->half_done == b->half_done && a->second_half == b->second_half &&
           a->returning == b->returning && a->held_count == b->held_count &&
           !memcmp(a->held, b->held, a->held_count * sizeof *a->held) &&
           (!a->common.config.data || !memcmp(&a->data, &b->data, sizeof a->data));
}

const struct protocol etm3_protocol = {
    .state_size = sizeof(struct etm3_state),
    .start = start,
    .decode = decode,
    .finish = etm3_finish,
    .agree = agree,
    .describe = armv7_describe,
};
