/* PTM's packets (Arm IHI 0035, 4.5). */
#include "protocol/ptm/parse.h"

/* Table 4-3. Under a stop bit, a header has the oldest atom highest, and 1 for N. */
#define COUNT(f) ((f) >= 32 ? 5 : (f) >= 16 ? 4 : (f) >= 8 ? 3 : (f) >= 4 ? 2 : (f) >= 2)
#define REVERSED(f) (((f)&1) << 4 | ((f)&2) << 2 | ((f)&4) | ((f)&8) >> 2 | ((f)&16) >> 4)
#define ATOMS(f) (1 << COUNT(f) | (REVERSED(f) ^ 31) >> (5 - COUNT(f)))
#define ATOMS_4(f) ATOMS(f), ATOMS((f) + 1), ATOMS((f) + 2), ATOMS((f) + 3)
#define ATOMS_16(f) ATOMS_4(f), ATOMS_4((f) + 4), ATOMS_4((f) + 8), ATOMS_4((f) + 12)
const uint32_t ptm_atoms[64] = {ATOMS_16(0), ATOMS_16(16), ATOMS_16(32), ATOMS_16(48)};

static const uint8_t *parse_cycles(const uint8_t *bytes, const struct armv7_config *config,
                                   struct armv7_packet *packet)
{
    packet->has_cycles = config->cycle_accurate;
    if (!packet->has_cycles)
        return bytes;
    bytes = ptm_read_cycles(bytes, &packet->cycles);
    packet->cycles_unknown = packet->cycles == PTM_CYCLES_OVERFLOWED ||
                             bit(config->uncounted_reasons, packet->sync_reason);
    return bytes;
}

static const uint8_t *parse_atom(const uint8_t *bytes, const struct armv7_config *config,
                                 struct armv7_packet *packet)
{
    packet->kind = ARMV7_ATOM;
    if (config->cycle_accurate) {
        packet->atoms = 2 | ptm_counted_atom(*bytes);
        return parse_cycles(bytes, config, packet);
    }
    packet->atoms = ptm_atoms[bits(*bytes, 6, 1)];
    packet->atom_format = (uint8_t)(31 - __builtin_clz(packet->atoms));
    if (packet->atom_format == 0)
        armv7_reject(packet, "a reserved atom header");
    return bytes + 1;
}

static const uint8_t *parse_branch(const uint8_t *bytes, const struct armv7_config *config,
                                   struct armv7_packet *packet)
{
    packet->kind = ARMV7_BRANCH_ADDRESS;
    bytes = armv7_parse_branch(bytes, config, packet);
    if (packet->deprecated_exception)
        armv7_reject(packet, "a branch address names no instruction set");
    return parse_cycles(bytes, config, packet);
}

static const uint8_t *parse_i_sync(const uint8_t *bytes, const struct armv7_config *config,
                                   struct armv7_packet *packet)
{
    packet->kind = ARMV7_I_SYNC;
    armv7_set_sync(bytes[5], (uint32_t)load(bytes + 1, 4), config, packet);
    bytes += 6;
    if (packet->sync_reason != ARMV7_SYNC_PERIODIC)
        bytes = parse_cycles(bytes, config, packet);
    return armv7_parse_context_id(bytes, config, packet);
}

/* Later addresses are compressed against branch addresses and I-syncs only, not against this. */
static const uint8_t *parse_waypoint_update(const uint8_t *bytes, struct armv7_packet *packet)
{
    struct branch_address waypoint =
        armv7_read_branch_address(bytes + 1, &packet->history.place, true);
    bytes += 1 + waypoint.size;
    packet->kind = ARMV7_WAYPOINT_UPDATE;
    packet->place = packet->history.place;
    packet->place.address = waypoint.address;
    packet->place.alignment = waypoint.alignment;
    packet->address_bits = waypoint.bits;
    if (waypoint.continues) {
        packet->exception_bytes = 1;
        packet->place.alternative_isa = bit(*bytes++, 6);
    }
    if (!waypoint.regular)
        armv7_reject(packet, "a waypoint update names no instruction set");
    return bytes;
}

const uint8_t *ptm_parse(const uint8_t *bytes, const struct armv7_config *config,
                         struct armv7_packet *packet)
{
    if (armv7_is_atom(*bytes))
        return parse_atom(bytes, config, packet);
    if (armv7_is_branch(*bytes))
        return parse_branch(bytes, config, packet);
    if (*bytes == 0x08)
        return parse_i_sync(bytes, config, packet);
    if (*bytes == 0x72)
        return parse_waypoint_update(bytes, packet);
    bytes = armv7_parse_common(bytes, config, packet);
    return packet->kind == ARMV7_TIMESTAMP ? parse_cycles(bytes, config, packet) : bytes;
}
