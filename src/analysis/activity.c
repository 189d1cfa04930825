/* Keeps two histograms for each source, by offset and by time, whose bins widen as trace goes on.
 */
#include "analysis/activity.h"

#include <stdlib.h>

#include "base/compiler.h"

static void halve(cw_lane *lane)
{
    for (size_t i = 0; i < CW_LANE_BINS / 2; i++) {
        lane->instructions[i] = lane->instructions[2 * i] + lane->instructions[2 * i + 1];
        lane->gaps[i] = lane->gaps[2 * i] + lane->gaps[2 * i + 1];
        lane->gap_reasons[i] = lane->gap_reasons[2 * i] | lane->gap_reasons[2 * i + 1];
    }
    for (size_t i = CW_LANE_BINS / 2; i < CW_LANE_BINS; i++)
        lane->instructions[i] = lane->gaps[i] = lane->gap_reasons[i] = 0;
}

/* The bin of a position, after widening the bins to reach it. */
static size_t bin_at(cw_lane *lane, uint64_t position)
{
    if (!lane->count)
        *lane = (cw_lane){lane->has_timestamps, .origin = position, .width = 1};
    uint64_t distance = position - MIN(position, lane->origin);
    while (distance / lane->width >= CW_LANE_BINS) {
        halve(lane);
        lane->width *= 2;
        lane->count = (lane->count + 1) / 2;
    }
    lane->count = MAX(lane->count, distance / lane->width + 1);
    return distance / lane->width;
}

/* Spreads what came since the last timestamp evenly up to this one. Until then it lay at the last.
 */
static void add_timestamp(struct source_activity *source, uint64_t time)
{
    cw_lane *lane = &source->by_time;
    lane->has_timestamps = true;
    bool is_first = !lane->count;
    size_t last = bin_at(lane, time), first = is_first ? last : bin_at(lane, source->time);
    if (!is_first) {
        lane->instructions[first] -= source->undated_instructions;
        lane->gaps[first] -= source->undated_gaps;
        if (!lane->gaps[first])
            lane->gap_reasons[first] = 0;
    }
    first = MIN(first, last);
    uint64_t left = source->undated_instructions;
    for (size_t bin = first; left; bin++) {
        uint64_t share = left / (last - bin + 1);
        lane->instructions[bin] += share;
        left -= share;
    }
    lane->gaps[first] += source->undated_gaps;
    lane->gap_reasons[first] |= source->undated_reasons;
    source->undated_instructions = source->undated_gaps = source->undated_reasons = 0;
    source->time = time;
}

static void add_to_lane(cw_lane *lane, uint64_t position, uint64_t instructions, uint32_t reason)
{
    size_t bin = bin_at(lane, position);
    lane->instructions[bin] += instructions;
    lane->gaps[bin] += reason != 0;
    lane->gap_reasons[bin] |= reason;
}

/* Adds instructions, or with the bit of its `reason`, one gap. */
static void add(struct source_activity *source, uint64_t offset, uint64_t instructions,
                uint32_t reason)
{
    add_to_lane(&source->by_offset, offset, instructions, reason);
    source->undated_instructions += instructions;
    source->undated_gaps += reason != 0;
    source->undated_reasons |= reason;
    if (source->by_time.count)
        add_to_lane(&source->by_time, source->time, instructions, reason);
}

static void flush_bin(struct source_activity *source)
{
    if (source->open_instructions)
        add(source, source->open_start, source->open_instructions, 0);
    source->open_instructions = 0;
}

static void add_range(struct source_activity *source, const cw_event *event)
{
    if (event->offset - source->open_start >= source->open_width) {
        flush_bin(source);
        size_t bin = bin_at(&source->by_offset, event->offset);
        source->open_width = source->by_offset.width;
        source->open_start = source->by_offset.origin + bin * source->open_width;
    }
    source->open_instructions += event->range.instructions;
}

/* Selected events begin at the timestamp before them, even if that was not selected. */
static struct source_activity *begin_selected(struct activity *activity, size_t index)
{
    struct source_activity *source = &activity->sources[index];
    if (source->unselected_time)
        add_timestamp(source, source->unselected_time);
    source->unselected_time = 0;
    return source;
}

void activity_add_ranges(struct activity *activity, const cw_event *event, const cw_event *end,
                         uint64_t instructions)
{
    struct source_activity *source = begin_selected(activity, event->source);
    if (event->offset - source->open_start < source->open_width &&
        end[-1].offset - source->open_start < source->open_width)
        source->open_instructions += instructions;
    else
        for (; event < end; event++)
            add_range(source, event);
}

void activity_note(struct activity *activity, const cw_event *event)
{
    /* A gap in the framing is drawn on the source that it interrupted. */
    size_t index = event->source == CW_NO_SOURCE ? activity->last_source : event->source;
    if (!(event->type & CW_EVENT_UNSELECTED))
        activity->last_source = index;
    if (event->type == CW_EVENT_GAP) {
        struct source_activity *source = begin_selected(activity, index);
        add(source, event->offset, 0, UINT32_C(1) << event->gap.reason);
    } else if ((event->type & ~CW_EVENT_UNSELECTED) == CW_EVENT_TIMESTAMP &&
               !event->timestamp.local) {
        struct source_activity *source = &activity->sources[index];
        flush_bin(source);
        bool is_needed = event->type == CW_EVENT_TIMESTAMP || source->undated_instructions;
        if (is_needed)
            add_timestamp(source, event->timestamp.value);
        source->unselected_time = is_needed ? 0 : event->timestamp.value;
    }
}

bool activity_begin(struct activity *activity, size_t sources)
{
    activity_free(activity);
    activity->sources = calloc(sources + 1, sizeof *activity->sources);
    activity->count = activity->sources ? sources : 0;
    return activity->sources;
}

void activity_end(struct activity *activity)
{
    bool any = false, all = true;
    for (size_t i = 0; i < activity->count; i++) {
        struct source_activity *source = &activity->sources[i];
        flush_bin(source);
        bool ran = source->open_width;
        any |= ran && source->by_time.count > 1;
        all &= !ran || source->by_time.count;
    }
    activity->has_timestamps = any && all;
}

void activity_free(struct activity *activity)
{
    free(activity->sources);
    *activity = (struct activity){0};
}

const cw_lane *activity_lane(const struct activity *activity, size_t source)
{
    if (source >= activity->count || !activity->sources[source].by_offset.count)
        return NULL;
    const struct source_activity *lanes = &activity->sources[source];
    const cw_lane *lane = activity->has_timestamps ? &lanes->by_time : &lanes->by_offset;
    return lane->count ? lane : NULL;
}
