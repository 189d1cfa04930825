/* Thins calls and timestamps as they come, and interpolates between the timestamps at the end. */
#include "analysis/timeline.h"

enum {
    MARK_LIMIT = 1 << 18
};

/* A caller lasts at least as long as its callees, so what is left is still a tree. */
static void drop_short_spans(struct call_timeline *timeline)
{
    while (timeline->spans.count > CW_TIMELINE_LIMIT / 4 * 3) {
        timeline->too_short += timeline->too_short / 2 + 1;
        uint32_t kept = 0;
        for (size_t i = 0; i < timeline->spans.count; i++) {
            struct span span = timeline->spans.items[i];
            span.order = kept;
            if (span.end - span.begin > timeline->too_short)
                timeline->spans.items[kept++] = span;
        }
        timeline->spans.count = kept;
    }
}

void timeline_add_span(struct call_timeline *timeline, struct span span)
{
    if (timeline->spans.count == CW_TIMELINE_LIMIT)
        drop_short_spans(timeline);
    span.order = timeline->spans.count;
    if (span.end - span.begin > timeline->too_short)
        timeline->failed |= !ARRAY_PUSH(timeline->spans, span);
}

static int compare_marks(const void *left, const void *right)
{
    const struct mark *a = left, *b = right;
    return COMPARE(a->result, b->result) ?: COMPARE(a->order, b->order);
}

/* Keeps every other mark of each result. */
static void thin_marks(struct call_timeline *timeline)
{
    SORT(timeline->marks, compare_marks);
    struct mark *marks = timeline->marks.items;
    uint32_t kept = 0;
    for (size_t i = 0; i < timeline->marks.count; i++) {
        if (i % 2 && marks[i].result == marks[kept - 1].result)
            continue;
        marks[kept] = marks[i];
        marks[kept].order = kept;
        kept++;
    }
    timeline->marks.count = kept;
    timeline->mark_spacing = timeline->mark_spacing * 2 + 16;
}

void timeline_add_mark(struct call_timeline *timeline, struct mark mark, uint64_t *last_marked)
{
    if (*last_marked && mark.position - *last_marked < timeline->mark_spacing)
        return;
    if (timeline->marks.count >= MARK_LIMIT)
        thin_marks(timeline);
    *last_marked = mark.position;
    mark.order = timeline->marks.count;
    timeline->failed |= !ARRAY_PUSH(timeline->marks, mark);
}

/* How time passes with instructions, for where a result has no marks. */
struct pace {
    uint64_t earliest;
    double time_per_instruction; /* 0 if no timestamps tell */
};

/* Also sorts the marks, and stops each result's time from running backwards. */
static struct pace settle_marks(struct call_timeline *timeline)
{
    SORT(timeline->marks, compare_marks);
    struct mark *marks = timeline->marks.items;
    struct pace pace = {.earliest = UINT64_MAX};
    double time = 0, instructions = 0;
    for (size_t i = 0; i < timeline->marks.count; i++) {
        if (i && marks[i].result == marks[i - 1].result) {
            marks[i].time = MAX(marks[i].time, marks[i - 1].time);
            if (marks[i].position > marks[i - 1].position)
                time += marks[i].time - marks[i - 1].time;
            instructions += marks[i].position - marks[i - 1].position;
        }
        pace.earliest = MIN(pace.earliest, marks[i].time);
    }
    pace.time_per_instruction = instructions ? time / instructions : 0;
    return pace;
}

/* `share` may be anything from 0 up; the answer is no more than `most`. */
static uint64_t at_most(double share, uint64_t most)
{
    return share < (double)most ? MIN((uint64_t)share, most) : most;
}

/* Where one position has several marks the thread was idle between them: what begins there takes
 * the last, and what ends there the first. */
static uint64_t time_at(const struct call_timeline *timeline, struct pace pace, uint32_t result,
                        uint64_t position, bool is_beginning)
{
    const struct mark *marks = timeline->marks.items;
    size_t low = 0, high = timeline->marks.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if ((COMPARE(marks[middle].result, result)
                 ?: COMPARE(marks[middle].position, position + is_beginning)) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    bool has_before = low > 0 && marks[low - 1].result == result;
    bool has_after = low < timeline->marks.count && marks[low].result == result;
    struct mark before = has_before ? marks[low - 1] : (struct mark){.time = pace.earliest};
    if (!has_after)
        return before.time + at_most((position - before.position) * pace.time_per_instruction,
                                     UINT64_MAX - before.time);
    struct mark after = marks[low];
    if (!has_before)
        return after.time -
               at_most((after.position - position) * pace.time_per_instruction, after.time);
    double part = (double)(position - before.position) / (after.position - before.position);
    return before.time + at_most(part * (after.time - before.time), after.time - before.time);
}

static int compare_spans(const void *left, const void *right, void *threads)
{
    const struct span *a = left, *b = right;
    const uint32_t *thread = threads;
    return COMPARE(thread[a->result], thread[b->result]) ?: COMPARE(a->begin, b->begin)
           ?: COMPARE(b->end, a->end) ?: COMPARE(b->order, a->order);
}

bool timeline_date(struct call_timeline *timeline, const struct function_table *table,
                   uint32_t *threads, cw_slice *slices)
{
    struct pace pace = settle_marks(timeline);
    bool has_timestamps = pace.time_per_instruction > 0;
    if (timeline->spans.count)
        qsort_r(timeline->spans.items, timeline->spans.count, sizeof(struct span), compare_spans,
                threads);
    for (size_t i = 0; i < timeline->spans.count; i++) {
        const struct span *span = &timeline->spans.items[i];
        slices[i] =
            (cw_slice){table->routines.items[span->routine].shown.name, threads[span->result],
                       span->begin, span->end, span->end - span->begin};
        if (has_timestamps) {
            slices[i].begin = time_at(timeline, pace, span->result, span->begin, true);
            slices[i].end = time_at(timeline, pace, span->result, span->end, false);
        }
    }
    return has_timestamps;
}

void timeline_free(struct call_timeline *timeline)
{
    free(timeline->spans.items);
    free(timeline->marks.items);
}
