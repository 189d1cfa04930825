#include "flow/fast_path.h"

#include "flow/steps.h"
#include "flow/walk.h"

/* Each combination gets a loop of its own. */
enum {
    COUNTS = 1,
    BRANCHES = 2, /* indirect branches are counted too */
    RETURN_STACK = 4,
    RUNS = 8, /* ETMv3 */
};

enum {
    ALL_ATOMS = UINT16_MAX,
    LONGEST_SEGMENT = 24,
    PREFETCH_SEGMENTS = 8,
    PREFETCH_ENTRIES = 1 << 15, /* fewer than this stay in the processor's caches */
};

/* The walker's position, held in registers. */
struct cursor {
    uint64_t location, state; /* as in a key */
    uint64_t given_state;     /* what `state` is just after an address */
    uint64_t branch; /* the indirect branch that came to `location`, if it is still to be counted */
    uint64_t instructions, cycles;
    struct walker_caches *caches;
    struct trace_entry *entries;
    unsigned shift;
    /* Steps wait in a queue, and become events in a loop whose loads do not wait for each other. */
    uint32_t *queued, *queue_limit;
    uint32_t origin; /* the index that theirs count from */
};

/* Whether a key can hold all that decides what the walker does next. */
static bool may_take_over(const struct walker *walker)
{
    const struct walker_state *state = &walker->state;
    if (state->loss != NO_LOSS)
        return false;
    bool is_counting_branch =
        state->prior_position == POSITION_AWAITED ||
        (state->position == POSITION_AWAITED && walker->cache->counts_branches);
    return walker_is_on_track(walker) && !state->resynchronising &&
           state->prior_position != POSITION_REACHED &&
           (!is_counting_branch || state->branch_view == state->selection.view);
}

ALWAYS_INLINE void empty_queue(struct cursor *cursor, const struct sink *sink, uint32_t index)
{
    cursor->queued = cursor->caches->step_queue;
    cursor->queue_limit = cursor->queued + MIN(MAX(sink->limit - sink->next, 0), STEP_QUEUE_SIZE);
    cursor->origin = index - FAST_LOOK_BACK;
}

ALWAYS_INLINE void write_queue(const struct cursor *cursor, struct walker *walker,
                               const struct segment_reader *reader)
{
    steps_write_events(walker, reader->places + (int32_t)cursor->origin, reader->base,
                       cursor->queued - cursor->caches->step_queue);
}

ALWAYS_INLINE void take_over(struct cursor *cursor, const struct walker *walker,
                             uint32_t protocol_state)
{
    const struct walker_state *state = &walker->state;
    *cursor = (struct cursor){
        .location = state->location,
        .state = key_state(walker, protocol_state),
        .given_state = key_space(walker) | POSITION_GIVEN,
        .branch = state->prior_position == POSITION_AWAITED ? state->prior_location : CW_NO_ADDRESS,
        .caches = walker->caches,
        .entries = walker->caches->traces.entries,
        .shift = 64 - walker->caches->traces.bits,
    };
}

ALWAYS_INLINE void hand_back(const struct cursor *cursor, struct walker *walker, unsigned mode)
{
    struct walker_state *state = &walker->state;
    walker->emitter->totals->instructions += cursor->instructions;
    walker->emitter->totals->cycles += cursor->cycles;
    state->location = cursor->location;
    state->position = cursor->state & KEY_POSITION;
    state->branch_is_call = cursor->state & KEY_BRANCH_IS_CALL;
    state->branch_view = state->selection.view;
    if (mode & BRANCHES) {
        bool is_pending = cursor->branch != CW_NO_ADDRESS;
        state->prior_position = is_pending ? POSITION_AWAITED : POSITION_UNKNOWN;
        state->prior_location = cursor->branch;
    }
}

ALWAYS_INLINE uint32_t protocol_state(const struct cursor *cursor)
{
    return (uint32_t)cursor->state >> KEY_PROTOCOL_SHIFT;
}

ALWAYS_INLINE struct trace_entry *find(const struct cursor *cursor, struct trace_key key)
{
    struct trace_entry *entry = &cursor->entries[trace_key_home(key, cursor->shift)];
    if (LIKELY(trace_keys_equal(entry->key, key)))
        return entry;
    return trace_cache_find(&cursor->caches->traces, &cursor->caches->blocks, key.location,
                            key.bytes, key.state);
}

/* The next four return false, having done nothing, if only the careful walker can go on. */

/* Counts the indirect branch that came to the location. */
ALWAYS_INLINE bool confirm_target(struct cursor *cursor, unsigned mode)
{
    if (!(mode & BRANCHES) || cursor->branch == CW_NO_ADDRESS)
        return true;
    struct trace_entry *entry =
        find(cursor, (struct trace_key){cursor->branch, location_address(cursor->location),
                                        cursor->given_state | KEY_OF_BRANCH});
    if (UNLIKELY(!entry))
        return false;
    trace_cache_use(&cursor->caches->traces, entry);
    cursor->branch = CW_NO_ADDRESS;
    return true;
}

/* Goes to an address, with `kept` as the protocol's state. */
ALWAYS_INLINE bool take_target(struct cursor *cursor, uint64_t location, uint32_t kept)
{
    if (LIKELY((cursor->state & KEY_POSITION) == POSITION_AWAITED))
        cursor->branch = cursor->location;
    else if (location != cursor->location) /* branch broadcast repeats a direct target */
        return false;
    cursor->location = location;
    cursor->state = cursor->given_state | kept << KEY_PROTOCOL_SHIFT;
    return true;
}

ALWAYS_INLINE bool take_cycles(struct cursor *cursor, const struct segment *segment, unsigned mode)
{
    if (UNLIKELY(segment->value >= STEP_VALUE_LIMIT))
        return false;
    cursor->cycles += segment->value;
    if (mode & COUNTS)
        return true;
    *cursor->queued++ = (uint32_t)segment->value << STEP_VALUE_SHIFT | STEP_IS_CYCLES |
                        (segment->index + segment_atoms_size(segment) - cursor->origin);
    cursor->caches->has_cycles = true;
    return true;
}

/* Does again what was recorded for a segment's atoms, or for some of them. */
ALWAYS_INLINE bool take_entry(struct cursor *cursor, struct return_stack *stack,
                              const struct segment *segment, unsigned mode)
{
    struct trace_key key = {cursor->location, segment->atoms, cursor->state};
    if (mode & BRANCHES) {
        const struct trace_entry *peeked = mode & RUNS ? find(cursor, key) : NULL;
        bool confirms = !(mode & RUNS) || (peeked && peeked->confirms_target);
        if (confirms && UNLIKELY(!confirm_target(cursor, mode)))
            return false;
    }
    struct trace_entry *entry = find(cursor, key);
    if (UNLIKELY(!entry))
        return false;

    for (unsigned i = 0; mode & RETURN_STACK && i < ENTRY_CALL_LIMIT; i++)
        return_stack_push_if(stack, key.location + entry->returns[i], i < entry->call_count);
    cursor->location = entry->location;
    cursor->state = entry->state;
    cursor->instructions += entry->instructions;
    cursor->cycles += mode & RUNS ? entry->cycles : 0;
    if (mode & COUNTS)
        trace_cache_use(&cursor->caches->traces, entry);
    else
        cursor->queued =
            steps_copy(cursor->queued, cursor->caches->traces.steps.items + entry->first_step,
                       entry->step_count,
                       segment->index - (mode & RUNS ? FAST_LOOK_BACK : 0) - cursor->origin);
    return true;
}

/* With a return stack, an entry stops at a return, and the protocol's part of the state says how
 * many of the segment's atoms are done. False if some are left. */
ALWAYS_INLINE bool take_atoms(struct cursor *cursor, struct return_stack *stack,
                              const struct segment *segment, unsigned mode)
{
    do {
        if (mode & RETURN_STACK && stack->depth &&
            (cursor->state & (KEY_POSITION | KEY_BRANCH_IS_CALL)) == POSITION_AWAITED)
            take_target(cursor, return_stack_pop(stack), protocol_state(cursor));
        if (UNLIKELY(!take_entry(cursor, stack, segment, mode)))
            return false;
    } while (mode & RETURN_STACK && protocol_state(cursor));
    return true;
}

ALWAYS_INLINE bool take_end(struct cursor *cursor, const struct segment_reader *reader,
                            const struct segment *segment, unsigned mode)
{
    if (LIKELY(segment->end >= SEGMENT_ADDRESS)) {
        /* Of ETMv3's state, only idle cycles outlast a branch. */
        uint32_t kept = mode & RUNS && cursor->caches->has_cycles ? protocol_state(cursor) : 0;
        return take_target(cursor, segment->value, kept) &&
               (!(mode & BRANCHES) || !reader->addresses_are_final || confirm_target(cursor, mode));
    }
    return segment->end == SEGMENT_GOES_ON || take_cycles(cursor, segment, mode);
}

/* Walks segments for as long as the cache answers. Returns how many atoms are done of the segment
 * that it stopped at. */
ALWAYS_INLINE uint32_t replay(struct walker *walker, struct segment_batch *batch,
                              struct segment_reader *reader, unsigned mode)
{
    const struct segment *segment = batch->segments + batch->next;
    const struct segment *end = batch->segments + batch->count;
    const struct sink *sink = walker->emitter->sink;
    uint32_t done = 0;
    struct cursor cursor;
    take_over(&cursor, walker, reader->protocol_state);
    empty_queue(&cursor, sink, segment->index);

    for (; segment < end; segment++) {
        if (!(mode & COUNTS) &&
            UNLIKELY(cursor.queued >= cursor.queue_limit ||
                     segment->index - cursor.origin > STEP_INDEX_LIMIT - LONGEST_SEGMENT)) {
            write_queue(&cursor, walker, reader);
            empty_queue(&cursor, sink, segment->index);
            if (sink_full(sink))
                break;
        }
        if (LIKELY(segment->atoms) &&
            UNLIKELY(!take_atoms(&cursor, &walker->state.return_stack, segment, mode))) {
            done = mode & RETURN_STACK ? protocol_state(&cursor) : 0;
            break;
        }
        if (UNLIKELY(!take_end(&cursor, reader, segment, mode))) {
            done = ALL_ATOMS;
            break;
        }
    }

    if (!(mode & COUNTS))
        write_queue(&cursor, walker, reader);
    hand_back(&cursor, walker, mode);
    reader->protocol_state = mode & RUNS ? protocol_state(&cursor) : 0;
    batch->next = (uint32_t)(segment - batch->segments);
    return done;
}

#define REPLAY_IN_MODE(name, mode)                                              \
    ALWAYS_INLINE void name(struct walker *walker, struct segment_batch *batch, \
                            struct segment_reader *reader, uint32_t *done)      \
    {                                                                           \
        *done = replay(walker, batch, reader, mode);                            \
    }                                                                           \
    VECTOR_VARIANTS(name,                                                       \
                    (struct walker * walker, struct segment_batch * batch,      \
                     struct segment_reader * reader, uint32_t * done),          \
                    (walker, batch, reader, done))

REPLAY_IN_MODE(events, 0)
REPLAY_IN_MODE(counts, COUNTS)
REPLAY_IN_MODE(branches, COUNTS | BRANCHES)
REPLAY_IN_MODE(events_with_stack, RETURN_STACK)
REPLAY_IN_MODE(counts_with_stack, RETURN_STACK | COUNTS)
REPLAY_IN_MODE(branches_with_stack, RETURN_STACK | COUNTS | BRANCHES)
REPLAY_IN_MODE(events_of_runs, RUNS)
REPLAY_IN_MODE(counts_of_runs, RUNS | COUNTS)
REPLAY_IN_MODE(branches_of_runs, RUNS | COUNTS | BRANCHES)

static __typeof__(events) *choose_loop(const struct walker *walker, bool has_runs)
{
    static __typeof__(events) *const *const loops[3][3] = {
        {events_for, counts_for, branches_for},
        {events_with_stack_for, counts_with_stack_for, branches_with_stack_for},
        {events_of_runs_for, counts_of_runs_for, branches_of_runs_for},
    };
    const struct code_cache *cache = walker->cache;
    return loops[has_runs ? 2 : walker->config.has_return_stack]
                [cache->counts + cache->counts_branches][cache->limits.vectors];
}

static void stamp_offset(struct walker *walker, const struct segment_reader *reader, size_t index)
{
    walker->emitter->stamp.offset = reader->base + reader->places[index];
}

/* Starts to record before an atom. False if that atom makes a gap. */
static bool start_entry(struct recorder *recorder, struct walker *walker, uint64_t packets,
                        uint32_t done)
{
    /* A return is popped first, so that the entry does not depend on the stack. */
    if (!walk_prepare(walker) || walk_miss_again(walker))
        return false;
    recorder_start(recorder, walker, packets, done);
    return true;
}

/* Gives a segment's atoms to the careful walker, but for the first `skipped`, and records it.
 * Returns how many of its packets were walked with no gap. */
static uint32_t record_atoms(struct walker *walker, const struct segment_reader *reader,
                             const struct segment *segment, uint32_t skipped)
{
    const struct walker_state *state = &walker->state;
    struct recorder recorder;
    recorder.entry.call_count = 0;
    uint32_t done = 0, packet = 0, edge = 0, atoms;
    while (state->position != POSITION_LOST && (atoms = reader->atoms(segment->atoms, packet))) {
        stamp_offset(walker, reader, segment->index + packet);
        recorder.offset = walker->emitter->stamp.offset;
        recorder.index = packet;
        if (!walker->config.has_return_stack) {
            if (packet || start_entry(&recorder, walker, segment->atoms, 0))
                edge = walk_atoms(walker, edge, atoms);
            atoms = 1;
        }
        for (; atoms > 1 && state->position != POSITION_LOST; atoms >>= 1, done++) {
            if (walker->recorder && (state->position == POSITION_AWAITED ||
                                     recorder.entry.call_count == ENTRY_CALL_LIMIT))
                recorder_finish(&recorder, walker, done);
            if (done >= skipped &&
                (walker->recorder || start_entry(&recorder, walker, segment->atoms, done)))
                edge = walk_atoms(walker, edge, 2 | (atoms & 1));
        }
        packet += state->position != POSITION_LOST;
    }
    if (walker->recorder)
        recorder_finish(&recorder, walker, 0);
    return packet;
}

static void walk_end(struct walker *walker, const struct segment_reader *reader,
                     const struct segment *segment)
{
    if (segment->end == SEGMENT_CYCLES) {
        stamp_offset(walker, reader, segment->index + segment_atoms_size(segment));
        emit_cycles(walker->emitter, (cw_cycles){.count = (uint32_t)segment->value});
    } else if (segment->end >= SEGMENT_ADDRESS && reader->addresses_are_final) {
        stamp_offset(walker, reader, segment->index + segment_atoms_size(segment));
        walker_target(walker, segment->value);
    } else if (segment->end >= SEGMENT_ADDRESS) {
        walker_tentative_target(walker, segment->value);
    }
}

void fast_path_walk(struct walker *walker, struct segment_batch *batch,
                    struct segment_reader *reader)
{
    __typeof__(events) *loop = choose_loop(walker, !reader->atoms);
    for (; batch->next < batch->count; batch->next++) {
        uint32_t done = 0;
        if (may_take_over(walker))
            loop(walker, batch, reader, &done);
        if (batch->next == batch->count)
            return;
        const struct segment *segment = &batch->segments[batch->next];
        /* A segment with no atoms may be the rest of a packet, so it cannot wait. */
        if (!done && segment->atoms && (!reader->atoms || sink_full(walker->emitter->sink)))
            return;
        uint32_t walked = segment_atoms_size(segment);
        if (segment->atoms && done != ALL_ATOMS) {
            stamp_offset(walker, reader, segment->index);
            bool is_lost =
                walker->state.position == POSITION_LOST || (!done && walk_miss_again(walker));
            uint32_t packets = is_lost ? 0 : record_atoms(walker, reader, segment, done);
            walked = MIN(walked, packets);
        }
        walk_end(walker, reader, segment);
        walker_charge(walker, segment_size(segment) - walked);
    }
}

/* A key that follows an address is known at once. Any other comes from the entry before it, so a
 * second pass fetches those, when the first has had time to arrive. */
ALWAYS_INLINE void prefetch(const struct walker *walker, const struct segment_batch *batch)
{
    const struct trace_cache *traces = &walker->caches->traces;
    const struct trace_entry *entries = traces->entries, *homes[SEGMENT_BATCH + 2];
    const struct segment *segments = batch->segments, *going_on[SEGMENT_BATCH + 2];
    uint64_t given_state = key_space(walker) | POSITION_GIVEN;
    unsigned shift = 64 - traces->bits;
    size_t count = 0;
    for (size_t i = 1; i < batch->count; i++) {
        struct trace_key key = {segments[i - 1].value, segments[i].atoms, given_state};
        bool is_known = segments[i - 1].end >= SEGMENT_ADDRESS;
        homes[i] = entries + (trace_key_home(key, shift) & -(size_t)is_known);
        __builtin_prefetch(homes[i]);
        going_on[count] = segments + i;
        count += is_known & (segments[i].end < SEGMENT_ADDRESS);
    }
    for (size_t i = 0; i < count; i++) {
        const struct trace_entry *entry = homes[going_on[i] - segments];
        struct trace_key key = {entry->location, going_on[i][1].atoms, entry->state};
        __builtin_prefetch(entries + trace_key_home(key, shift));
    }
    for (size_t i = 1; !walker->cache->counts && i < batch->count; i++)
        __builtin_prefetch(traces->steps.items + homes[i]->first_step);
}

VECTOR_VARIANTS(prefetch, (const struct walker *walker, const struct segment_batch *batch),
                (walker, batch))

void fast_path_prefetch(const struct walker *walker, const struct segment_batch *batch)
{
    if (walker->caches->traces.count > PREFETCH_ENTRIES && batch->count > PREFETCH_SEGMENTS)
        prefetch_for[walker->cache->limits.vectors](walker, batch);
}
