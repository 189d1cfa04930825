/* Reads instructions from bytes of code, outside the walker. */
#ifndef FLOW_CODE_BYTES_H
#define FLOW_CODE_BYTES_H

#include "base/compiler.h"
#include "flow/instruction.h"

struct code_bytes {
    const uint8_t *bytes;
    size_t size;
    cw_isa isa;
};

/* How many instructions begin in the first `length` bytes. */
static inline uint32_t code_count(struct code_bytes code, uint64_t length)
{
    if (code.isa != CW_ISA_T32)
        return (length + 3) / 4;
    uint32_t count = 0;
    for (size_t at = 0; at < length && at + 2 <= code.size; count++)
        at += t32_is_wide(load(code.bytes + at, 2)) ? 4 : 2;
    return count;
}

/* The first instruction, which lies at `address`. Its size is 0 if the code is too short. */
static inline struct instruction code_classify(struct code_bytes code, uint64_t address,
                                               bool m_profile)
{
    const struct waypoint_options options = {.m_profile = m_profile};
    bool is_narrow = code.isa == CW_ISA_T32 && code.size >= 2 && !t32_is_wide(load(code.bytes, 2));
    if (code.size < 4 && !is_narrow)
        return (struct instruction){0};
    uint32_t opcode = is_narrow ? load(code.bytes, 2) : load(code.bytes, 4);
    if (code.isa == CW_ISA_T32)
        return t32_classify(opcode, opcode >> 16, address, &options);
    return (code.isa == CW_ISA_A64 ? a64_classify : a32_classify)(opcode, address, &options);
}

static inline bool waypoint_is_branch(cw_waypoint waypoint)
{
    return waypoint_is_direct(waypoint) || waypoint_is_indirect(waypoint);
}

#endif
