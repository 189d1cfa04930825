/* Reads instructions one by one up to a waypoint. This is the slow way, taken once per block. */
#ifndef FLOW_SCAN_H
#define FLOW_SCAN_H

#include "flow/code.h"
#include "flow/instruction.h"

/* How many atoms there are under a stop bit. */
static inline uint32_t atom_count(uint32_t atoms)
{
    return 31 - __builtin_clz(atoms);
}

/* A *location* is an address with bit 0 set for T32, as in an interworking branch. */
static inline uint64_t location_address(uint64_t location)
{
    return location & ~UINT64_C(1);
}

static inline cw_isa location_isa(uint64_t location, bool aarch64)
{
    if (aarch64)
        return CW_ISA_A64;
    return location & 1 ? CW_ISA_T32 : CW_ISA_A32;
}

static inline uint64_t range_start_location(const cw_range *range)
{
    return range->start | (range->isa == CW_ISA_T32);
}

static inline uint64_t range_end_location(const cw_range *range)
{
    return range->end | (range->isa == CW_ISA_T32);
}

static inline uint64_t range_last_address(const cw_range *range)
{
    return range->end - range->last_size;
}

/* No real code runs this far without a branch. */
enum {
    SCAN_LIMIT = 1 << 20
};

struct scanner {
    const struct code_provider *provider; /* NULL to stay within `region` */
    const struct code_view *selection;
    struct region region; /* the last one read; may start empty */
    struct waypoint_options waypoints;
    bool pass_undefined;
};

enum scan_end {
    SCAN_WAYPOINT, /* the range's last instruction is one */
    SCAN_STOPPED,  /* at the address or count asked for */
    SCAN_MISSING,  /* there is no code at the range's end */
    SCAN_DATA,     /* what is at the range's end cannot have run */
};

struct scan {
    cw_range range;
    uint64_t target; /* the location that a direct waypoint branches to */
    enum scan_end end;
};

/* Scans at most `count` instructions, none of which reaches past the address `stop`. */
struct scan scan_code(struct scanner *scanner, uint64_t address, cw_isa isa, uint64_t stop,
                      uint32_t count);

/* False if the instruction is not all there. */
bool scan_instruction(struct scanner *scanner, uint64_t address, cw_isa isa,
                      struct instruction *instruction);

/* Whether an IT instruction just before a T32 range may govern its last instruction. Execution
 * enters an IT block midway after an exception or a waypoint inside it. */
bool scan_finds_it_before(struct scanner *scanner, const cw_range *range);

#endif
