/* Makes a trace cache entry from what the careful walker does, so that the fast path repeats the
 * walker's rules without having a copy of them:
 *
 *     recorder_start(&recorder, walker, bytes, 0);
 *     ... give the walker what those bytes say ...
 *     recorder_finish(&recorder, walker, 0);
 *
 * An entry can hold only ranges and cycles. Anything else, such as a gap, spoils the entry, so
 * the careful walker sees that case every time. */
#ifndef FLOW_RECORDER_H
#define FLOW_RECORDER_H

#include "flow/walker.h"

/* The state in a key, from bit 0 up. */
enum {
    KEY_POSITION = 0x7,       /* the walker's */
    KEY_BRANCH_IS_CALL = 0x8, /* likewise */
    KEY_PROTOCOL_SHIFT = 4,   /* 28 bits that are the protocol's to use */
    KEY_SPACE_SHIFT = 32,     /* the address space, and whether it is AArch64 */
};

/* In place of a position: the entry counts a branch from its location to the address in `bytes`. */
enum {
    KEY_OF_BRANCH = 0x7
};

struct recorder {
    struct trace_entry entry;
    uint32_t steps[ENTRY_STEP_LIMIT];
    uint64_t instructions, cycles; /* the totals at the start */
    /* The packet being walked, for the protocol to set. An event with another offset is from the
     * packet at `earlier_index`. */
    uint64_t offset;
    uint32_t index, earlier_index;
    bool spoilt;
};

static inline uint64_t key_space(const struct walker *walker)
{
    return (uint64_t)(walker->state.selection.space * 2 + walker_in_aarch64(walker))
           << KEY_SPACE_SHIFT;
}

static inline uint64_t key_state(const struct walker *walker, uint32_t protocol_state)
{
    const struct walker_state *state = &walker->state;
    bool after_call = state->position == POSITION_AWAITED && state->branch_is_call;
    return key_space(walker) | protocol_state << KEY_PROTOCOL_SHIFT |
           after_call * KEY_BRANCH_IS_CALL | state->position;
}

void recorder_start(struct recorder *recorder, struct walker *walker, uint64_t bytes,
                    uint32_t protocol_state);
void recorder_finish(struct recorder *recorder, struct walker *walker, uint32_t protocol_state);

/* The walker calls the rest, whether or not it is being recorded. */

static inline void recorder_spoil(struct walker *walker)
{
    if (walker->recorder)
        walker->recorder->spoilt = true;
}

/* `kind` is 0 for an edge, or STEP_IS_CYCLES. */
static inline void recorder_add_step(struct walker *walker, uint32_t value, uint32_t kind)
{
    struct recorder *recorder = walker->recorder;
    if (!recorder)
        return;
    bool is_current = walker->emitter->stamp.offset == recorder->offset;
    if (value >= STEP_VALUE_LIMIT || recorder->entry.step_count == ENTRY_STEP_LIMIT)
        recorder->spoilt = true;
    else
        recorder->steps[recorder->entry.step_count++] =
            value << STEP_VALUE_SHIFT | kind |
            (is_current ? recorder->index : recorder->earlier_index);
}

/* A location has been pushed on the return stack. */
void recorder_add_call(struct walker *walker, uint64_t location);

/* Lets the fast path count an indirect branch, whose edge is `edge`. */
void recorder_add_branch(struct walker *walker, const cw_branch *branch, uint32_t edge);

#endif
