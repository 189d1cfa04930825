/* As much of an A64, A32 or T32 instruction as following the trace needs. */
#ifndef FLOW_INSTRUCTION_H
#define FLOW_INSTRUCTION_H

#include <corewalk/event.h>

/* Branches and ISB are always waypoints; these are where trace units differ. */
struct waypoint_options {
    bool m_profile; /* adds the loop and Secure branch instructions */
    bool barriers;  /* DMB and DSB */
    bool waits;     /* WFI, WFE, WFIT and WFET */
    bool loads, stores;
};

/* How an instruction moves data. */
enum {
    TRANSFER_LOAD = 1,
    TRANSFER_STORE = 2,
    TRANSFER_SWAP = TRANSFER_LOAD | TRANSFER_STORE,
    TRANSFER_COPROCESSOR = 4, /* to or from a coprocessor's register, not memory */
    TRANSFER_OTHER = 8,       /* CLREX and BXJ, which ETMv3 may trace data for */
};

struct instruction {
    /* Where a direct branch or call goes, with bit 0 set if that is T32. */
    uint64_t target;
    uint8_t size;
    uint8_t waypoint;  /* cw_waypoint */
    uint8_t it_length; /* for IT, how many instructions its block holds; otherwise 0 */
    bool conditional;  /* by its own encoding, whatever IT block it is in */
    bool undefined;    /* permanently, so execution never passes it: the mark of data */

    /* In AArch32, and only if loads or stores are waypoints. */
    uint8_t transfer;      /* TRANSFER_* */
    uint8_t transfer_size; /* of each access in bytes, 4 at most; 0 if the opcode's class varies */
    uint8_t words_with_pc; /* how many registers a load multiple has, if the PC is among them */
};

static inline bool t32_is_wide(uint16_t first_halfword)
{
    return first_halfword >= 0xe800;
}

static inline bool waypoint_is_call(cw_waypoint waypoint)
{
    return waypoint == CW_WAYPOINT_CALL || waypoint == CW_WAYPOINT_INDIRECT_CALL;
}

static inline bool waypoint_is_direct(cw_waypoint waypoint)
{
    return waypoint == CW_WAYPOINT_BRANCH || waypoint == CW_WAYPOINT_CALL;
}

static inline bool waypoint_is_indirect(cw_waypoint waypoint)
{
    return waypoint >= CW_WAYPOINT_INDIRECT_BRANCH && waypoint <= CW_WAYPOINT_EXCEPTION_RETURN;
}

/* A UDF that stands in a kernel's code where it is not known what the kernel had patched in. */
#define A64_UNKNOWN_PATCH 0x0000c0de

struct instruction a64_classify(uint32_t opcode, uint64_t address,
                                const struct waypoint_options *options);
struct instruction a32_classify(uint32_t opcode, uint64_t address,
                                const struct waypoint_options *options);
/* `second` is ignored unless t32_is_wide(first). */
struct instruction t32_classify(uint16_t first, uint16_t second, uint64_t address,
                                const struct waypoint_options *options);

#endif
