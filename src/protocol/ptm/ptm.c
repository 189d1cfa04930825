/* The flow of PTM (Arm IHI 0035, chapters 4 and 5): an atom for each waypoint, or a branch address
 * in place of an E. */
#include "flow/walk.h"
#include "protocol/armv7/segments.h"
#include "protocol/ptm/parse.h"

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
        walker_atoms(walker, packet->atoms);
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

static uint32_t atoms_of(uint64_t packets, unsigned number)
{
    uint8_t header = (uint8_t)(packets >> 8 * number);
    return header ? ptm_atoms[bits(header, 6, 1)] : 0;
}

static void take_segments(struct source *source)
{
    struct segment_reader reader = {source->stream->places, source->stream->base, atoms_of,
                                    .addresses_are_final = true};
    while (armv7_take_batch(source, &reader))
        continue;
}

static bool decode(struct source *source)
{
    static const struct armv7_reader reader = {ptm_parse, take_segments, interpret};
    return armv7_decode(source, &reader);
}

const struct protocol ptm_protocol = {
    .state_size = sizeof(struct armv7_state),
    .start = armv7_start,
    .decode = decode,
    .describe = armv7_describe,
};
