/* Trace units with ETMIDR bit 18 clear trace each half of a 32-bit Thumb instruction as an
 * instruction, and a sync or an exception may come between the two (Arm IHI 0014, 4.5.4). Here the
 * instruction counts once, when its second half has run, and has that half's outcome. */
#include "flow/walk.h"
#include "protocol/etm3/state.h"

uint32_t etm3_run_halfwords(struct source *source, uint32_t count, unsigned ending)
{
    struct etm3_state *state = source->state;
    struct walker *walker = &source->walker;
    const struct walker_state *walk = &walker->state;
    if (walk->position < POSITION_GIVEN || !(walk->location & 1))
        return walker_run(walker, count, ending);

    uint64_t start = location_address(walk->location);
    uint32_t halfwords = count + state->half_done;
    struct scan scan = walk_scan(walker, start + 2 * (uint64_t)halfwords, count);
    uint32_t instructions = scan.range.instructions;
    if (scan.end == SCAN_MISSING || scan.end == SCAN_DATA) {
        /* The walker reports the gap, or passes an undefined instruction before its exception. */
        walker_run(walker, instructions + 1, ending | RUN_STOPS);
        state->half_done = false;
        return count;
    }

    uint32_t left = halfwords - (uint32_t)(scan.range.end - start) / 2;
    if (scan.end == SCAN_STOPPED && ending == RUN_GOES_ON)
        return 0;
    if (!instructions) {
        state->half_done = true;
        state->second_half = (uint32_t)start + 2;
        return count;
    }
    walker_run(walker, instructions, left ? RUN_STOPS : ending | RUN_STOPS);
    state->half_done = false;
    return count - MIN(left, count);
}

void etm3_align_place(struct etm3_state *state, struct armv7_place *place)
{
    state->half_done = state->second_half && place->address == state->second_half &&
                       place->alignment == ARMV7_THUMB;
    place->address -= state->half_done ? 2 : 0;
}
