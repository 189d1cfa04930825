/* The fast path: the walker's position held in registers, and moved on by trace cache entries.
 *
 * A protocol inlines these functions into its loop over common packets. Whatever the cache cannot
 * answer goes to the careful walker, which is recorded for the next time. So the result is always
 * the careful walker's.
 *
 * `mode` must be a constant, so that each mode gets a loop of its own: see FAST_PATH_DISPATCH. The
 * functions that are not inline take and return the state by value, to let it stay in registers. */
#ifndef FLOW_FAST_PATH_H
#define FLOW_FAST_PATH_H

#include "flow/recording.h"

enum {
    FAST_COUNTS = 1,
    FAST_BRANCHES = 2, /* indirect branches are counted too */
    FAST_RETURN_STACK = 4,
};

/* Calls function(source, mode) with the mode of the source's walker. */
#define FAST_PATH_DISPATCH(function, source)                                  \
    do {                                                                      \
        const struct code_cache *cache_ = (source)->walker.cache;             \
        if ((source)->walker.config.has_return_stack)                         \
            FAST_PATH_BY_OUTPUT(function, source, cache_, FAST_RETURN_STACK); \
        else                                                                  \
            FAST_PATH_BY_OUTPUT(function, source, cache_, 0);                 \
    } while (0)
#define FAST_PATH_BY_OUTPUT(function, source, cache, mode)                             \
    ((cache)->counts_branches ? function(source, (mode) | FAST_COUNTS | FAST_BRANCHES) \
     : (cache)->counts        ? function(source, (mode) | FAST_COUNTS)                 \
                              : function(source, mode))

/* The file offset of the byte at an index is base + places[index]. */
struct byte_offsets {
    const uint16_t *places;
    uint64_t base;
};

struct fast_path {
    struct walker *walker;
    struct byte_offsets offsets;

    uint64_t location;
    uint64_t state;       /* as in a key; 0 while only the careful walker can go on */
    uint64_t given_state; /* what `state` is just after an address */
    uint64_t branch; /* the indirect branch that came to `location`, if it is still to be counted */
    uint64_t instructions; /* for the totals */

    struct trace_cache *traces;
    struct trace_entry *entries;
    unsigned shift;

    /* Steps wait in a queue, and become events in a loop whose loads do not wait for each other. */
    const uint32_t *steps;
    uint32_t *queued, *queue_limit;
    uint32_t origin; /* the index that their own count from */
    bool has_cycles;
};

enum {
    FAST_LOOK_BACK = 15, /* a step may be of a byte this far before those of its entry */
    FAST_SEGMENT_LIMIT = 16,
};

/* Whether a walker may use the fast path now. */
static inline bool fast_path_is_open(const struct walker *walker)
{
    return walker->caches && walker->cache->limits.trace_slots &&
           !sink_full(walker->emitter->sink) && trace_cache_prepare(&walker->caches->traces);
}

/* Takes over from the walker, at an index in the stream. */
struct fast_path fast_path_begin(struct walker *walker, struct byte_offsets offsets,
                                 uint32_t index);

/* Writes the queued events, and hands back to the walker. */
void fast_path_end(struct fast_path fast);

/* Writes the queued events, and goes on at an index. */
struct fast_path fast_path_flush(struct fast_path fast, uint32_t index);

/* Whether the sink has room for what the next few packets make. */
ALWAYS_INLINE bool fast_path_has_room(struct fast_path *fast, uint32_t index, unsigned mode)
{
    if (mode & FAST_COUNTS || LIKELY(fast->queued < fast->queue_limit &&
                                     index - fast->origin < STEP_INDEX_LIMIT - FAST_SEGMENT_LIMIT))
        return true;
    *fast = fast_path_flush(*fast, index);
    return fast->queued < fast->queue_limit;
}

ALWAYS_INLINE struct trace_entry *fast_path_find(const struct fast_path *fast, struct trace_key key)
{
    struct trace_entry *entry = &fast->entries[trace_key_home(key, fast->shift)];
    if (LIKELY(trace_keys_equal(entry->key, key)))
        return entry;
    return key.state && entry->key.state
               ? trace_cache_find(fast->traces, &fast->walker->caches->blocks, key.location,
                                  key.bytes, key.state)
               : NULL;
}

/* Counts the indirect branch that came to the location. False if only the walker can. */
ALWAYS_INLINE bool fast_path_confirm_target(struct fast_path *fast, unsigned mode)
{
    if (!(mode & FAST_BRANCHES) || fast->branch == CW_NO_ADDRESS)
        return true;
    struct trace_entry *entry =
        fast_path_find(fast, (struct trace_key){fast->branch, location_address(fast->location),
                                                fast->given_state | KEY_OF_BRANCH});
    if (UNLIKELY(!entry))
        return false;
    trace_cache_use(fast->traces, entry);
    fast->branch = CW_NO_ADDRESS;
    return true;
}

/* Goes to an address that the trace gives. False, with nothing done, if only the walker can. */
ALWAYS_INLINE bool fast_path_try_target(struct fast_path *fast, uint64_t location, unsigned mode)
{
    if (LIKELY((fast->state & KEY_POSITION) == POSITION_AWAITED))
        fast->branch = mode & FAST_BRANCHES ? fast->location : CW_NO_ADDRESS;
    else if (!fast->state || location != fast->location) /* broadcast repeats a direct target */
        return false;
    fast->location = location;
    fast->state = fast->given_state;
    return true;
}

/* The careful forms of the functions below. `size` is that of the packet at `index`. */
struct fast_path fast_path_walk_target(struct fast_path fast, uint64_t location, uint32_t index,
                                       uint32_t size, bool is_final);
struct fast_path fast_path_walk_cycles(struct fast_path fast, cw_cycles cycles, uint32_t index,
                                       uint32_t size);

/* As walker_target if `is_final`, and otherwise as walker_tentative_target. */
ALWAYS_INLINE void fast_path_target(struct fast_path *fast, uint64_t location, uint32_t index,
                                    uint32_t size, bool is_final, unsigned mode)
{
    if (UNLIKELY(!fast_path_try_target(fast, location, mode) ||
                 (is_final && !fast_path_confirm_target(fast, mode))))
        *fast = fast_path_walk_target(*fast, location, index, size, is_final);
}

ALWAYS_INLINE void fast_path_cycles(struct fast_path *fast, cw_cycles cycles, uint32_t index,
                                    uint32_t size, unsigned mode)
{
    if (UNLIKELY(!fast->state || cycles.unknown || cycles.count >= STEP_VALUE_LIMIT)) {
        *fast = fast_path_walk_cycles(*fast, cycles, index, size);
        return;
    }
    fast->walker->emitter->totals->cycles += cycles.count;
    if (mode & FAST_COUNTS)
        return;
    *fast->queued++ = cycles.count << STEP_VALUE_SHIFT | STEP_IS_CYCLES | (index - fast->origin);
    fast->has_cycles = true;
}

/* Does again what an entry recorded. The indices in its steps count from `index`. */
ALWAYS_INLINE void fast_path_replay(struct fast_path *fast, struct trace_entry *entry,
                                    uint32_t index, unsigned mode)
{
    if (mode & FAST_RETURN_STACK)
        for (unsigned i = 0; i < ENTRY_CALL_LIMIT; i++)
            return_stack_push_if(&fast->walker->state.return_stack,
                                 fast->location + entry->returns[i], i < entry->call_count);
    fast->location = entry->location;
    fast->state = entry->state;
    fast->instructions += entry->instructions;
    if (mode & FAST_COUNTS) {
        trace_cache_use(fast->traces, entry);
        return;
    }

    /* Copying steps that are not needed is cheaper than asking how many are. */
    const uint32_t *restrict from = fast->steps + entry->first_step;
    uint32_t *restrict to = fast->queued;
    fast->queued += entry->step_count;
    do {
        typedef uint32_t steps __attribute__((vector_size(32), aligned(4), may_alias));
        for (unsigned i = 0; i < STEP_BURST; i += sizeof(steps) / sizeof *to)
            *(steps *)(to + i) = *(const steps *)(from + i) + (index - fast->origin);
        from += STEP_BURST;
        to += STEP_BURST;
    } while (UNLIKELY(to < fast->queued));
}

/* With a return stack, an entry stops at a return. The protocol's part of the state then says how
 * many atoms of the key's bytes are done. */
ALWAYS_INLINE uint32_t fast_path_protocol_state(const struct fast_path *fast)
{
    return (uint32_t)fast->state >> KEY_PROTOCOL_SHIFT;
}

/* Walks the atom packets in `bytes`, of which the first is at `index`. False if the protocol has to
 * call fast_path_walk_atoms for what is left of them. */
ALWAYS_INLINE bool fast_path_atoms(struct fast_path *fast, uint64_t bytes, uint32_t index,
                                   unsigned mode)
{
    do {
        struct return_stack *stack = &fast->walker->state.return_stack;
        if (mode & FAST_RETURN_STACK &&
            (fast->state & (KEY_POSITION | KEY_BRANCH_IS_CALL)) == POSITION_AWAITED &&
            stack->depth) {
            uint32_t done = fast_path_protocol_state(fast);
            fast_path_try_target(fast, return_stack_pop(stack), mode);
            fast->state |= done << KEY_PROTOCOL_SHIFT;
        }
        if (UNLIKELY(!fast_path_confirm_target(fast, mode)))
            return false;
        struct trace_entry *entry =
            fast_path_find(fast, (struct trace_key){fast->location, bytes, fast->state});
        if (UNLIKELY(!entry))
            return false;
        fast_path_replay(fast, entry, index, mode);
    } while (mode & FAST_RETURN_STACK && fast_path_protocol_state(fast));
    return true;
}

/* Atom packets that follow one another. All but the last are one byte long. */
struct atom_packets {
    uint64_t bytes; /* as given to fast_path_atoms */
    uint32_t atoms[sizeof(uint64_t)];
    uint32_t count, index, last_size;
};

/* Gives the packets to the careful walker, and records it. */
struct fast_path fast_path_walk_atoms(struct fast_path fast, const struct atom_packets *packets);

#endif
