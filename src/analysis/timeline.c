/* Keeps the timeline within its limit by dropping the shortest calls. */
#include "analysis/timeline.h"

/* There must be room for the call. */
static void append(struct call_timeline *timeline, struct timeline_call call)
{
    call.order = timeline->calls.count;
    timeline->calls.items[timeline->calls.count++] = call;
}

/* A caller lasts at least as long as its callees, so what is left is still a tree. */
static void drop_short_calls(struct call_timeline *timeline)
{
    while (timeline->calls.count > CW_TIMELINE_LIMIT / 4 * 3) {
        timeline->too_short += timeline->too_short / 2 + 1;
        size_t count = timeline->calls.count;
        timeline->calls.count = 0;
        for (size_t i = 0; i < count; i++)
            if (timeline->calls.items[i].length > timeline->too_short)
                append(timeline, timeline->calls.items[i]);
    }
}

void timeline_add(struct call_timeline *timeline, struct timeline_call call)
{
    if (timeline->calls.count == CW_TIMELINE_LIMIT)
        drop_short_calls(timeline);
    if (call.length <= timeline->too_short)
        return;
    timeline->failed |= !ARRAY_RESERVE(timeline->calls, timeline->calls.count + 1);
    if (!timeline->failed)
        append(timeline, call);
}

/* A thread may be switched out between calls that begin at one position, so their times count too.
 */
static int compare_calls(const void *left, const void *right, void *threads)
{
    const struct timeline_call *a = left, *b = right;
    const uint32_t *thread = threads;
    return COMPARE(thread[a->result], thread[b->result]) ?: COMPARE(a->position, b->position)
           ?: COMPARE(a->begin_time, b->begin_time) ?: COMPARE(b->end_time, a->end_time) ?: COMPARE(b->length, a->length)
           ?: COMPARE(b->order, a->order);
}

void timeline_list(struct call_timeline *timeline, const struct function_table *table,
                   uint32_t *threads, cw_slice *slices)
{
    if (timeline->calls.count)
        qsort_r(timeline->calls.items, timeline->calls.count, sizeof *timeline->calls.items,
                compare_calls, threads);
    for (size_t i = 0; i < timeline->calls.count; i++) {
        const struct timeline_call *call = &timeline->calls.items[i];
        bool has_times = timeline_has_times(timeline);
        slices[i] = (cw_slice){
            .name = table->routines.items[call->routine].shown.name,
            .thread = threads[call->result],
            .begin = has_times ? call->begin_time : call->position,
            .end = has_times ? call->end_time : call->position + call->length,
            .instructions = call->instructions,
            .time = call->begin_time,
            .duration = call->end_time - call->begin_time,
        };
    }
}

void timeline_free(struct call_timeline *timeline)
{
    free(timeline->calls.items);
}
