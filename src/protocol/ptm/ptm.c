/* The flow of PTM (Arm IHI 0035, chapters 4 and 5): an atom for each waypoint, or a branch address
 * in place of an E. */
#include "flow/runs.h"
#include "flow/walk.h"
#include "protocol/armv7/cursor.h"
#include "protocol/ptm/parse.h"

enum {
    ATOM_E = 3, /* under its stop bit */
    CODE_E = 2, /* in ptm_atoms; the codes below are reserved */
    CODE_N = 3,
};

static void start(struct source *source)
{
    armv7_start(source, ptm_atoms);
}

/* An E atom for an indirect call says that it went to the top of the return stack, which was
 * popped before the call was pushed (4.13). The walker pushes first and pops later. */
static void bury_call(struct return_stack *stack)
{
    uint64_t call = return_stack_pop(stack);
    if (!stack->depth)
        return;
    uint64_t target = return_stack_pop(stack);
    return_stack_push(stack, call);
    return_stack_push(stack, target);
}

static void walk_atoms(struct walker *walker, uint32_t atoms)
{
    struct walker_state *walk = &walker->state;
    for (; atoms > 1 && walk_prepare(walker); atoms >>= 1) {
        uint32_t top = walk->return_stack.top;
        walker_atom(walker, atoms & 1, atoms & 1);
        if (walk->position == POSITION_AWAITED && walk->return_stack.top != top)
            bury_call(&walk->return_stack);
    }
}

/* The E atom that a branch address implies. An indirect call that has one does not pop. */
ALWAYS_INLINE bool stride_over_implied_atom(struct stride *stride, uint64_t offset, unsigned mode)
{
    if (stride_each_atom(stride, ATOM_E, offset, mode) == 1)
        return true;
    uint32_t block = stride->at;
    if (!(mode & STRIDE_RETURN_STACK) || block > LINK_INDEX)
        return false;
    struct edge *edge = &stride->blocks[block].edges[1];
    if (edge->range.waypoint != CW_WAYPOINT_INDIRECT_CALL)
        return false;
    stride_cross(stride, edge, offset, mode);
    stride->at = LINK_INDIRECT | block;
    return_stack_push(&stride->walker->state.return_stack, range_end_location(&edge->range));
    return true;
}

/* A cursor, and what it left undone of its last packet. */
struct ptm_cursor {
    struct armv7_cursor common;
    uint32_t atoms;
    uint32_t cycles;
    uint32_t size;
    uint64_t offset;
};

/* Each of these two consumes a packet and returns true, or else declines it. */

ALWAYS_INLINE bool stride_over_atom_packet(struct ptm_cursor *cursor, unsigned mode)
{
    struct armv7_cursor *common = &cursor->common;
    const uint8_t *end = common->next + 1;
    unsigned code = bits(*common->next, 6, 1);
    if (mode & STRIDE_TIMED) {
        code = CODE_N - ptm_counted_atom(*common->next);
        end = ptm_read_cycles(common->next, &cursor->cycles);
    }
    if (UNLIKELY(mode & STRIDE_TIMED
                     ? end > common->limit || cursor->cycles == PTM_CYCLES_OVERFLOWED
                     : code < CODE_E))
        return false;
    common->next = end;
    cursor->atoms = mode & STRIDE_TRAILS
                        ? stride_each_atom(&common->stride, ptm_atoms[code], cursor->offset, mode)
                        : stride_atoms(&common->stride, code, cursor->offset, mode & ~STRIDE_TIMED);
    common->unfinished = cursor->atoms > 1;
    return true;
}

ALWAYS_INLINE bool stride_over_branch_packet(struct ptm_cursor *cursor, unsigned mode)
{
    struct armv7_cursor *common = &cursor->common;
    struct branch_address branch;
    if (UNLIKELY(!armv7_is_branch(*common->next) || !armv7_cursor_branch(common, &branch)))
        return false;
    const uint8_t *end = common->next + branch.size;
    if (mode & STRIDE_TIMED)
        end = ptm_read_cycles(end, &cursor->cycles);
    if (UNLIKELY(end > common->limit ||
                 (mode & STRIDE_TIMED && cursor->cycles == PTM_CYCLES_OVERFLOWED) ||
                 !stride_over_implied_atom(&common->stride, cursor->offset, mode)))
        return false;
    common->next = end;
    common->place.address = branch.address;
    common->place.alignment = branch.alignment;
    cursor->atoms = 1;
    common->unfinished =
        !stride_target(&common->stride, armv7_location(branch.address, branch.alignment), mode);
    return true;
}

ALWAYS_INLINE void stride_over_packets(struct ptm_cursor *outer, unsigned mode)
{
    struct ptm_cursor cursor = {.common = outer->common};
    struct armv7_cursor *common = &cursor.common;
    while (common->next < common->limit && stride_has_room(&common->stride, mode)) {
        const uint8_t *start = common->next;
        cursor.offset = armv7_cursor_offset(common, 0);
        if (UNLIKELY(armv7_is_atom(*start) ? !stride_over_atom_packet(&cursor, mode)
                                           : !stride_over_branch_packet(&cursor, mode)))
            break;
        common->packets++;
        if (UNLIKELY(common->unfinished)) {
            cursor.size = (uint32_t)(common->next - start);
            break;
        }
        if (mode & STRIDE_TIMED)
            armv7_cursor_cycles(common, cursor.cycles, cursor.offset, mode);
    }
    *outer = cursor;
}

static void strider(struct armv7_cursor *common, unsigned mode)
{
    struct ptm_cursor *cursor = (struct ptm_cursor *)common;
    if (mode == STRIDE_RETURN_STACK)
        stride_over_packets(cursor, STRIDE_RETURN_STACK);
    else if (mode == (STRIDE_RETURN_STACK | STRIDE_COUNTS))
        stride_over_packets(cursor, STRIDE_RETURN_STACK | STRIDE_COUNTS);
    else
        ARMV7_DISPATCH(stride_over_packets, cursor, mode);
}

static void hurry(struct source *source)
{
    const struct armv7_state *state = source->state;
    const struct armv7_place *place = &state->history.place;
    struct walker *walker = &source->walker;
    struct ptm_cursor cursor;
    armv7_hurry(source, &cursor.common, strider);
    if (!cursor.common.unfinished)
        return;

    source->emitter.stamp.offset = cursor.offset;
    if (cursor.atoms > 1)
        walk_atoms(walker, cursor.atoms);
    else
        walker_target(walker, armv7_location(place->address, place->alignment));
    if (state->config.cycle_accurate)
        emit_cycles(&source->emitter, (cw_cycles){.count = cursor.cycles});
    walker_charge(walker, cursor.size);
}

/* An E atom for an indirect branch is a return, whatever packet follows. */
static void finish_return(struct walker *walker)
{
    if (walker->state.position == POSITION_AWAITED)
        walk_prepare(walker);
}

static void interpret(struct source *source, const struct armv7_packet *packet)
{
    struct walker *walker = &source->walker;
    cw_event notice;
    switch (packet->kind) {
    case ARMV7_ATOM:
        walk_atoms(walker, packet->atoms);
        break;
    case ARMV7_BRANCH_ADDRESS:
        finish_return(walker);
        if (!packet->exception && walker->state.position != POSITION_LOST)
            walker_atom(walker, true, true);
        armv7_branch(source, packet, 0);
        break;
    case ARMV7_WAYPOINT_UPDATE:
        walker_run_through(walker, packet->place.address);
        break;
    case ARMV7_I_SYNC:
        finish_return(walker);
        armv7_synchronise(source, packet);
        break;
    case ARMV7_BAD_PACKET:
        armv7_lose_sync(source, packet->fault);
        return;
    default:
        source->emitter.totals->cycles += armv7_cycles_of(packet).count;
        if (armv7_notice_of(source, packet, &notice))
            armv7_announce(source, &notice);
        return;
    }
    if (packet->has_cycles)
        emit_cycles(&source->emitter, armv7_cycles_of(packet));
}

static bool decode(struct source *source)
{
    static const struct armv7_reader reader = {ptm_parse, hurry, interpret};
    return armv7_decode(source, &reader);
}

/* PTM has no run, though a phrase leaves an offset in it. */
static bool agree(const void *first, const void *second)
{
    const struct armv7_state *a = first, *b = second;
    return !memcmp(&a->history, &b->history, sizeof a->history);
}

const struct protocol ptm_protocol = {
    .state_size = sizeof(struct armv7_state),
    .start = start,
    .decode = decode,
    .agree = agree,
    .describe = armv7_describe,
};
