/* ETMv3 as a protocol, and its hot loop: flow.c's steps for P-headers and plain branches, in
 * strides. */
#include "protocol/armv7/cursor.h"
#include "protocol/etm3/parse.h"
#include "protocol/etm3/state.h"

static void start(struct source *source)
{
    /* Runs take no shortcuts, so they need no table of atoms. */
    static const uint32_t no_atoms[ATOM_CODES];
    armv7_start(source, no_atoms);
    etm3_data_disown(&((struct etm3_state *)source->state)->data, 0);
}

/* Whether cycles go with their ranges, rather than straight into the total. */
ALWAYS_INLINE bool reports_cycles(unsigned mode)
{
    return (mode & (STRIDE_TIMED | STRIDE_COUNTS)) == STRIDE_TIMED;
}

/* Walks as much of a run as fills whole blocks, or all of it if it fails. */
ALWAYS_INLINE bool stride_over_run(struct armv7_cursor *cursor, struct run *run, unsigned mode)
{
    while (run->count) {
        enum run_step step =
            stride_run(&cursor->stride, &run->count, run->fails, run->offset, mode);
        if (step != RUN_STEPPED)
            return step == RUN_WAITS;
        if (reports_cycles(mode))
            armv7_cursor_cycles(cursor, run_take_cycles(run), run->offset, mode);
    }
    run->fails = false;
    return true;
}

/* Each of these three returns false, with the packet not consumed, if the stride has to end. */

ALWAYS_INLINE bool stride_over_atoms(struct armv7_cursor *cursor, const struct p_header *header,
                                     unsigned mode)
{
    struct run *run = &cursor->run;
    if (!stride_over_run(cursor, run, mode))
        return false;
    struct run longer = {
        .offset = armv7_cursor_offset(cursor, 0),
        .count = run->count + header->count,
        .cycles = reports_cycles(mode) ? run->cycles + run->idle_cycles + header->cycles : 0,
        .fails = header->last_fails,
        .spread = reports_cycles(mode) && header->format == 1,
    };
    if (UNLIKELY(header->first_fails)) {
        struct run first = {longer.offset, longer.count - 1, longer.cycles, .fails = true};
        if (!stride_over_run(cursor, &first, mode))
            return false;
        longer.count = 1;
        longer.cycles = 0;
    }
    *run = longer;
    return true;
}

ALWAYS_INLINE bool stride_over_p_header(struct armv7_cursor *cursor, const struct p_header *header,
                                        unsigned mode)
{
    if (header->count && !stride_over_atoms(cursor, header, mode))
        return false;
    if (mode & STRIDE_TIMED && mode & STRIDE_COUNTS)
        cursor->cycles += header->cycles;
    else if (mode & STRIDE_TIMED && !header->count)
        cursor->run.idle_cycles += header->cycles;
    cursor->next++;
    return true;
}

/* A branch is counted at once, so no later packet may replace its target. */
ALWAYS_INLINE bool may_count_branch(const struct armv7_cursor *cursor, size_t size, unsigned mode)
{
    const uint8_t *after = cursor->next + size;
    return !(mode & STRIDE_COUNTS) || !cursor->stride.counts_branches ||
           (after < cursor->limit && etm3_p_headers[!!(mode & STRIDE_TIMED)][*after].count);
}

ALWAYS_INLINE bool stride_over_branch(struct armv7_cursor *cursor, unsigned mode)
{
    struct branch_address branch;
    if (UNLIKELY(!armv7_is_branch(*cursor->next) || !armv7_cursor_branch(cursor, &branch) ||
                 !may_count_branch(cursor, branch.size, mode) ||
                 !stride_over_run(cursor, &cursor->run, mode) || cursor->run.count ||
                 !stride_target(&cursor->stride, armv7_location(branch.address, branch.alignment),
                                mode)))
        return false;
    cursor->next += branch.size;
    cursor->place.address = branch.address;
    cursor->place.alignment = branch.alignment;
    return true;
}

ALWAYS_INLINE void stride_over_packets(struct armv7_cursor *outer, unsigned mode)
{
    struct armv7_cursor cursor = *outer;
    while (cursor.next < cursor.limit && stride_has_room(&cursor.stride, mode)) {
        const struct p_header *header = &etm3_p_headers[!!(mode & STRIDE_TIMED)][*cursor.next];
        if (UNLIKELY(header->atoms ? !stride_over_p_header(&cursor, header, mode)
                                   : !stride_over_branch(&cursor, mode)))
            break;
        cursor.packets++;
    }
    *outer = cursor;
}

static void strider(struct armv7_cursor *cursor, unsigned mode)
{
    ARMV7_DISPATCH(stride_over_packets, cursor, mode);
}

static void hurry(struct source *source)
{
    const struct etm3_state *state = source->state;
    struct armv7_cursor cursor;
    if (!state->common.config.data && !state->common.config.splits_thumb32 &&
        !source->options->opencsd.range_per_instruction && !state->held_count &&
        !state->returning && state->common.run.idle_cycles <= IDLE_LIMIT &&
        walker_runs_in_blocks(&source->walker))
        armv7_hurry(source, &cursor, strider);
}

static bool decode(struct source *source)
{
    static const struct armv7_reader reader = {etm3_parse, hurry, etm3_interpret};
    return armv7_decode(source, &reader);
}

/* Two states that hold nothing back are alike whatever they held before. */
static bool agree(const void *first, const void *second)
{
    const struct etm3_state *a = first, *b = second;
    const struct run *x = &a->common.run, *y = &b->common.run;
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
