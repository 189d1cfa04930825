/* Histograms of each source's instructions and gaps. */
#ifndef ANALYSIS_ACTIVITY_H
#define ANALYSIS_ACTIVITY_H

#include <corewalk/activity.h>

struct source_activity {
    /* The bin of offsets that ranges are now falling in, and what has not yet been put there. */
    uint64_t open_start, open_width, open_instructions;
    uint64_t time;                               /* of the last timestamp */
    uint64_t undated_instructions, undated_gaps; /* since then */
    cw_lane by_offset, by_time;
};

/* Zeroed, it is empty. */
struct activity {
    struct source_activity *sources; /* by source */
    size_t count;
    bool has_timestamps;
};

/* Forgets any earlier capture. False if out of memory. */
bool activity_begin(struct activity *activity, size_t sources);

void activity_add_range(struct source_activity *source, const cw_event *event);

/* Takes a run of one source's ranges, with the sum of their instructions. */
static inline void activity_add_ranges(struct activity *activity, const cw_event *event,
                                       const cw_event *end, uint64_t instructions)
{
    struct source_activity *source = &activity->sources[event->source];
    if (event->offset - source->open_start < source->open_width &&
        end[-1].offset - source->open_start < source->open_width)
        source->open_instructions += instructions;
    else
        for (; event < end; event++)
            activity_add_range(source, event);
}

/* Takes any other event of a source. */
void activity_note(struct activity *activity, const cw_event *event);

void activity_end(struct activity *activity);
void activity_free(struct activity *activity);

/* See cw_profile_lane. */
const cw_lane *activity_lane(const struct activity *activity, size_t source);

#endif
