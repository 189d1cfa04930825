/* Histograms of each source's instructions and gaps. */
#ifndef ANALYSIS_ACTIVITY_H
#define ANALYSIS_ACTIVITY_H

#include <corewalk/activity.h>

struct source_activity {
    /* The bin of offsets that ranges are now falling in, and what has not yet been put there. */
    uint64_t open_start, open_width, open_instructions;
    uint64_t time;                               /* of the last timestamp */
    uint64_t undated_instructions, undated_gaps; /* since then */
    uint32_t undated_reasons;
    uint64_t unselected_time; /* the latest timestamp, if it was not selected; otherwise 0 */
    cw_lane by_offset, by_time;
};

/* Zeroed, it is empty. */
struct activity {
    struct source_activity *sources; /* by source */
    size_t count;
    size_t last_source; /* of the latest selected event */
    bool has_timestamps;
};

/* Forgets any earlier capture. False if out of memory. */
bool activity_begin(struct activity *activity, size_t sources);

/* Takes consecutive selected ranges of one source, with the sum of their instructions. */
void activity_add_ranges(struct activity *activity, const cw_event *event, const cw_event *end,
                         uint64_t instructions);

/* Takes any other event, selected or not. */
void activity_note(struct activity *activity, const cw_event *event);

void activity_end(struct activity *activity);
void activity_free(struct activity *activity);

/* See cw_profile_lane. */
const cw_lane *activity_lane(const struct activity *activity, size_t source);

#endif
