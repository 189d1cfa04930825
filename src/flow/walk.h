/* The steps that the careful walker is made of. */
#ifndef FLOW_WALK_H
#define FLOW_WALK_H

#include "flow/recorder.h"

/* Checks or counts a tentative target, if there is one, now that it is final. */
void walk_confirm_target(struct walker *walker);

/* Readies the walker to run from its location, popping the return stack if that is due. If it
 * cannot, a gap has said why. */
bool walk_prepare(struct walker *walker);

struct scanner walk_scanner(struct walker *walker);

/* Scans from the walker's location; see scan_code. */
struct scan walk_scan(struct walker *walker, uint64_t stop, uint32_t count);

/* The block at the walker's location, or 0; see block_cache_find. */
static inline uint32_t walk_find_block(struct walker *walker)
{
    return block_cache_find(&walker->caches->blocks, &walker->cache->provider,
                            &walker->state.selection, walker->state.location,
                            walker_in_aarch64(walker));
}

/* Reports that a range ran, unless it is empty. */
void walk_report(struct walker *walker, cw_range range, bool taken);

/* Moves the walker past the waypoint that ends a scan. */
void walk_follow(struct walker *walker, const struct scan *scan, bool taken, bool pushes);

/* As walker_atoms. If the last thing walked was an atom, `edge` may be what this returned for it,
 * which saves a look-up. Otherwise it is 0. */
uint32_t walk_atoms(struct walker *walker, uint32_t edge, uint32_t atoms);

/* Whether the waypoint that ends a scan can have been not taken. */
bool walk_may_skip(struct walker *walker, const struct scan *scan);

/* Reports a gap at an address, and waits for the trace to give another. */
static inline void walk_lose(struct walker *walker, cw_gap_reason reason, uint64_t address,
                             const char *detail)
{
    struct walker_state *state = &walker->state;
    emit_gap(walker->emitter, reason, address, detail);
    recorder_spoil(walker);
    state->position = POSITION_LOST;
    state->prior_position = POSITION_UNKNOWN;
    state->loss = reason;
    state->missing_address = address;
    state->missing_view = state->selection.view;
    /* Calls and returns go unseen from here. */
    state->return_stack.depth = 0;
}

static inline void walk_miss(struct walker *walker, uint64_t address)
{
    walk_lose(walker, CW_GAP_NO_IMAGE, address, "there is no code at this address");
}

/* Reports a miss at once, if the walker is at a location that has lately had no code. */
static inline bool walk_miss_again(struct walker *walker)
{
    const struct walker_state *state = &walker->state;
    if (state->position < POSITION_GIVEN || state->prior_position != POSITION_UNKNOWN ||
        !state->has_context || !walker->caches ||
        !block_cache_knows_hole(&walker->caches->blocks, &state->selection,
                                location_address(state->location)))
        return false;
    walk_miss(walker, location_address(state->location));
    return true;
}

/* Reports a scan that ended in SCAN_MISSING or SCAN_DATA. */
void walk_fail(struct walker *walker, const struct scan *scan);

#endif
