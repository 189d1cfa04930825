/* Activity: when each source ran instructions, and where it lost trace. It needs a profile with
 * CW_PROFILE_ACTIVITY, and tells of the last capture that has ended. */
#ifndef COREWALK_ACTIVITY_H
#define COREWALK_ACTIVITY_H

#include <corewalk/profile.h>

#define CW_LANE_BINS 512

/* Bin i begins at origin + i * width. */
typedef struct cw_lane {
    /* True if it runs along timestamps, which needs them from every source that ran instructions.
     * If not, it runs along offsets in the input. */
    bool has_timestamps;
    uint64_t origin, width;
    size_t count; /* of bins in use */
    uint64_t instructions[CW_LANE_BINS], gaps[CW_LANE_BINS];
    uint32_t gap_reasons[CW_LANE_BINS]; /* a bit for each cw_gap_reason among a bin's gaps */
} cw_lane;

/* NULL for a source that gave no instruction and no gap. */
CW_API const cw_lane *cw_profile_lane(const cw_profile *profile, size_t source);

#endif
