/* A *segment* of ETMv3 or PTM is a few atom packets, and the branch packet after them if there is
 * one. The fast path takes one trace cache entry for each. */
#ifndef PROTOCOL_ARMV7_SEGMENT_H
#define PROTOCOL_ARMV7_SEGMENT_H

#include "flow/fast_path.h"
#include "protocol/armv7/armv7.h"

struct armv7_segment {
    uint64_t atoms; /* the packets, which are one byte each */
    size_t count, size;
    bool branches;
    struct branch_address branch;
};

/* Whether a branch packet says no more than an address that can be followed. */
ALWAYS_INLINE bool armv7_is_plain_branch(struct branch_address branch)
{
    return branch.regular && !branch.continues && branch.alignment != ARMV7_JAZELLE;
}

/* Reads at most `most` atom packets, which is 7 or less. The size is 0 at any other packet. */
ALWAYS_INLINE struct armv7_segment armv7_read_segment(const uint8_t *bytes, size_t most,
                                                      const struct armv7_place *place,
                                                      bool alternative_encoding)
{
    const uint64_t top_bits = 0x8080808080808080;
    uint64_t word = load(bytes, 8), ends = ~word & top_bits;
    uint64_t others = ends | (word << 7 & top_bits) | UINT64_C(0x80) << 8 * most;
    size_t count = (size_t)__builtin_ctzll(others) / 8;
    struct armv7_segment segment = {replace_low_bits(0, word, 8 * count), count, count, false, {0}};
    if (!armv7_is_branch(bytes[count]))
        return segment;

    segment.branch = armv7_read_branch_address(bytes + count, place, alternative_encoding);
    if (UNLIKELY(!armv7_is_plain_branch(segment.branch)))
        return segment;
    /* Only the last byte has bit 7 clear. Finding it directly lets the next segment start sooner.
     */
    segment.size =
        LIKELY(ends) ? (size_t)__builtin_ctzll(ends) / 8 + 1 : count + segment.branch.size;
    segment.branches = true;
    return segment;
}

/* Moves a place to a branch's target, and returns that as a location. */
ALWAYS_INLINE uint64_t armv7_take_branch(struct armv7_place *place, struct branch_address branch)
{
    place->address = branch.address;
    place->alignment = branch.alignment;
    return armv7_location(branch.address, branch.alignment);
}

#endif
