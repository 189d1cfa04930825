#include "flow/fast_path.h"

#include "flow/walk.h"

/* Whether a key can hold all that decides what the walker does next. */
static bool may_take_over(const struct walker *walker)
{
    const struct walker_state *state = &walker->state;
    bool is_counting_branch =
        state->prior_position == POSITION_AWAITED ||
        (state->position == POSITION_AWAITED && walker->cache->counts_branches);
    return walker_is_on_track(walker) && state->loss == NO_LOSS && !state->resynchronising &&
           state->prior_position != POSITION_REACHED &&
           (!is_counting_branch || state->branch_view == state->selection.view);
}

static void empty_queue(struct fast_path *fast, uint32_t index)
{
    const struct sink *sink = fast->walker->emitter->sink;
    fast->queued = fast->walker->caches->step_queue;
    fast->queue_limit = fast->queued + MIN(MAX(sink->limit - sink->next, 0), STEP_QUEUE_SIZE);
    fast->origin = index - FAST_LOOK_BACK;
    fast->has_cycles = fast->walker->config.encoding == ENCODING_ETM3_CYCLE_ACCURATE;
}

struct fast_path fast_path_begin(struct walker *walker, struct byte_offsets offsets, uint32_t index)
{
    const struct walker_state *state = &walker->state;
    struct trace_cache *traces = &walker->caches->traces;
    bool takes_over = may_take_over(walker);
    struct fast_path fast = {
        .walker = walker,
        .offsets = offsets,
        /* An empty slot's key is all zeros, which this must not match. */
        .location = takes_over ? state->location : CW_NO_ADDRESS,
        .state = takes_over ? key_state(walker, 0) : 0,
        .given_state = key_space(walker) | POSITION_GIVEN,
        .branch = takes_over && state->prior_position == POSITION_AWAITED ? state->prior_location
                                                                          : CW_NO_ADDRESS,
        .traces = traces,
        .entries = traces->entries,
        .shift = 64 - traces->bits,
        .steps = traces->steps.items,
    };
    empty_queue(&fast, index);
    return fast;
}

/* A count of cycles takes the range of block 0, which is all zeros, so that telling the two kinds
 * of step apart needs no branch. */
ALWAYS_INLINE void write_events(const struct fast_path *fast, const uint32_t *step, size_t count,
                                cw_event *restrict event, bool has_cycles)
{
    _Static_assert(CW_EVENT_RANGE == 0, "the emitter's stamp is a range's");
    static const struct block no_block;
    const struct block *blocks = fast->walker->caches->blocks.blocks;
    const uint16_t *places = fast->offsets.places + (int32_t)fast->origin;
    uint64_t base = fast->offsets.base, stamp = load((uint8_t *)&fast->walker->emitter->stamp, 8);
    blocks = blocks ? blocks : &no_block;
#pragma GCC unroll 2
    for (const uint32_t *end = step + count; step < end; step++, event++) {
        uint64_t value = *step >> STEP_VALUE_SHIFT;
        uint64_t if_cycles = has_cycles ? -(uint64_t)(*step / STEP_IS_CYCLES % 2) : 0;
        uint64_t edge = value & ~if_cycles;
        const uint8_t *range = (const uint8_t *)&blocks[edge / 2].range;
        uint64_t head[2] = {stamp | (CW_EVENT_CYCLES & if_cycles),
                            base + places[*step % STEP_INDEX_LIMIT]};
        uint64_t first = load(range, 8) | (value & if_cycles);
        uint64_t last = load(range + 16, 8) | edge % 2 * CW_RANGE_TAKEN << 56;
        uint8_t *to = (uint8_t *)event;
        memcpy(to, &head[0], 8);
        memcpy(to + 8, &head[1], 8);
        memcpy(to + 16, range, 16);
        if (has_cycles)
            memcpy(to + 16, &first, 8);
        memcpy(to + 32, &last, 8);
    }
}

static void write_queue(const struct fast_path *fast)
{
    struct sink *sink = fast->walker->emitter->sink;
    const uint32_t *queue = fast->walker->caches->step_queue;
    size_t count = fast->queued - queue, fitting = MIN(count, (size_t)(sink->end - sink->next));
    if (fast->has_cycles)
        write_events(fast, queue, fitting, sink->next, true);
    else
        write_events(fast, queue, fitting, sink->next, false);
    sink->next += fitting;
    for (size_t i = fitting; i < count; i++)
        write_events(fast, queue + i, 1, sink_spill(sink), true);
}

struct fast_path fast_path_flush(struct fast_path fast, uint32_t index)
{
    write_queue(&fast);
    empty_queue(&fast, index);
    return fast;
}

static void hand_back(const struct fast_path *fast)
{
    if (!fast->state)
        return;
    struct walker *walker = fast->walker;
    struct walker_state *state = &walker->state;
    if (fast->queued != walker->caches->step_queue)
        write_queue(fast);
    walker->emitter->totals->instructions += fast->instructions;
    state->location = fast->location;
    state->position = fast->state & KEY_POSITION;
    state->branch_is_call = fast->state & KEY_BRANCH_IS_CALL;
    state->branch_view = state->selection.view;
    state->prior_position = fast->branch == CW_NO_ADDRESS ? POSITION_UNKNOWN : POSITION_AWAITED;
    state->prior_location = fast->branch;
}

void fast_path_end(struct fast_path fast)
{
    hand_back(&fast);
}

static void stamp_offset(const struct fast_path *fast, uint32_t index)
{
    fast->walker->emitter->stamp.offset = fast->offsets.base + fast->offsets.places[index];
}

struct fast_path fast_path_walk_target(struct fast_path fast, uint64_t location, uint32_t index,
                                       uint32_t size, bool is_final)
{
    hand_back(&fast);
    stamp_offset(&fast, index);
    (is_final ? walker_target : walker_tentative_target)(fast.walker, location);
    walker_charge(fast.walker, size);
    return fast_path_begin(fast.walker, fast.offsets, index);
}

struct fast_path fast_path_walk_cycles(struct fast_path fast, cw_cycles cycles, uint32_t index,
                                       uint32_t size)
{
    hand_back(&fast);
    stamp_offset(&fast, index);
    emit_cycles(fast.walker->emitter, cycles);
    walker_charge(fast.walker, size);
    return fast_path_begin(fast.walker, fast.offsets, index);
}

/* Whether an entry has to end before the next atom. */
static bool entry_is_complete(const struct walker *walker)
{
    return walker->config.has_return_stack &&
           (walker->state.position == POSITION_AWAITED ||
            walker->recording->entry.call_count == ENTRY_CALL_LIMIT);
}

struct fast_path fast_path_walk_atoms(struct fast_path fast, const struct atom_packets *packets)
{
    struct walker *walker = fast.walker;
    struct recording recording;
    uint32_t done = fast_path_protocol_state(&fast), number = 0, i = 0;
    hand_back(&fast);
    for (; i < packets->count && walker->state.position != POSITION_LOST; i++) {
        stamp_offset(&fast, packets->index + i);
        recording.offset = walker->emitter->stamp.offset;
        recording.index = i;
        for (uint32_t atoms = packets->atoms[i]; atoms > 1; atoms >>= 1, number++) {
            if (number < done)
                continue;
            if (walker->recording && entry_is_complete(walker))
                recording_finish(&recording, walker, number);
            /* A return is popped first, so that the entry does not depend on the stack. */
            if (!walker->recording && walk_prepare(walker) && !walk_miss_again(walker))
                recording_start(&recording, walker, packets->bytes, number);
            if (walker->state.position == POSITION_LOST)
                break;
            walker_atom(walker, atoms & 1, atoms & 1);
        }
        if (walker->state.position == POSITION_LOST)
            break;
    }
    if (walker->recording)
        recording_finish(&recording, walker, 0);
    if (i < packets->count)
        walker_charge(walker, packets->count - 1 - i + packets->last_size);
    return fast_path_begin(walker, fast.offsets, packets->index);
}
