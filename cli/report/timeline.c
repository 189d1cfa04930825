/* When a list of slices is full, its short ones go. Calls are dropped, and since a caller lasts at
 * least as long as its callees, what is left still nests. A source's slices are joined with their
 * neighbours instead, because a blank there would say that nothing ran. */
#include "report/timeline.h"

#include <corewalk/latency.h>
#include <corewalk/steps.h>

#include "common/process.h"
#include "format/names.h"

enum {
    MOST_CALLS = 36000,
    MOST_SOURCE_SLICES = 8000,
    MOST_THREAD_NAME_BYTES = 100,
};

struct timeline_slice {
    uint64_t begin, end;
    uint64_t call, count; /* `count` is of the slices that were joined into it */
    uint64_t busy;        /* their own time */
    const char *name;
    uint32_t routine, thread, depth;
    uint16_t source;
    uint8_t flags; /* CW_STEP_* */
};

struct slice_list {
    struct timeline_slice *slices; /* in the order that they ended */
    size_t count, capacity;
    uint64_t least; /* duration of a slice that is sure to stand alone */
    uint32_t *last; /* if it joins slices: by source, one more than the index of its last */
};

struct report_timeline {
    cw_profile *profile;
    struct slice_list calls, turns, exceptions;
    uint64_t begin, end;
};

static struct slice_list slice_list_new(size_t capacity, bool joins)
{
    return (struct slice_list){
        .slices = must(calloc(capacity, sizeof(struct timeline_slice))),
        .capacity = capacity,
        .last = joins ? must(calloc(UINT16_MAX + 1, sizeof(uint32_t))) : NULL,
    };
}

struct report_timeline *report_timeline_new(cw_profile *profile)
{
    struct report_timeline *timeline = must(malloc(sizeof *timeline));
    *timeline = (struct report_timeline){
        .profile = profile,
        .calls = slice_list_new(MOST_CALLS, false),
        .turns = slice_list_new(MOST_SOURCE_SLICES, true),
        .exceptions = slice_list_new(MOST_SOURCE_SLICES, true),
        .begin = UINT64_MAX,
    };
    return timeline;
}

void report_timeline_free(struct report_timeline *timeline)
{
    free(timeline->calls.slices);
    free(timeline->turns.slices);
    free(timeline->turns.last);
    free(timeline->exceptions.slices);
    free(timeline->exceptions.last);
    free(timeline);
}

static bool is_short(const struct slice_list *list, const struct timeline_slice *slice)
{
    return slice->count > 1 || slice->end - slice->begin < list->least;
}

/* There must be room for the slice. */
static void keep(struct slice_list *list, struct timeline_slice slice)
{
    if (!list->last) {
        if (!is_short(list, &slice))
            list->slices[list->count++] = slice;
        return;
    }
    uint32_t *number = &list->last[slice.source];
    struct timeline_slice *last = *number ? &list->slices[*number - 1] : NULL;
    if (!last || !is_short(list, last) || !is_short(list, &slice) ||
        (slice.begin > last->end && slice.begin - last->end >= list->least)) {
        list->slices[list->count++] = slice;
        *number = list->count;
        return;
    }
    last->begin = slice.begin < last->begin ? slice.begin : last->begin;
    last->end = slice.end > last->end ? slice.end : last->end;
    last->count += slice.count;
    last->busy += slice.busy;
}

static void make_room(struct slice_list *list)
{
    while (list->count > list->capacity / 8 * 7 && list->least < UINT64_MAX / 2) {
        list->least += list->least / 8 + 1;
        size_t count = list->count;
        list->count = 0;
        for (size_t i = 0; list->last && i < count; i++)
            list->last[list->slices[i].source] = 0;
        for (size_t i = 0; i < count; i++)
            keep(list, list->slices[i]);
    }
}

static void add_slice(struct slice_list *list, const cw_call_step *step)
{
    if (list->count == list->capacity)
        make_room(list);
    if (list->count < list->capacity)
        keep(list, (struct timeline_slice){step->begin, step->end, step->call, 1,
                                           step->end - step->begin - step->interrupts, step->name,
                                           step->routine, step->thread, step->depth, step->source,
                                           step->flags});
}

void report_timeline_take_steps(void *self)
{
    struct report_timeline *timeline = self;
    const cw_call_step *steps;
    size_t count;
    check(cw_profile_read_steps(timeline->profile, &steps, &count));
    for (const cw_call_step *step = steps; step < steps + count; step++) {
        if (step->kind == CW_STEP_ENTER || step->kind == CW_STEP_WATCHPOINT)
            continue;
        timeline->begin = step->begin < timeline->begin ? step->begin : timeline->begin;
        timeline->end = step->end > timeline->end ? step->end : timeline->end;
        if (step->kind == CW_STEP_ON_CPU)
            add_slice(&timeline->turns, step);
        else if (step->end - step->begin >= timeline->calls.least)
            add_slice(&timeline->calls, step);
        /* One that let another thread run does not belong to one processor. */
        if (step->flags & CW_STEP_EXCEPTION && !step->off_cpu)
            add_slice(&timeline->exceptions, step);
    }
}

/* What the numbers in the slices stand for. */
struct slice_names {
    struct routine_list *list;
    cw_routine *routines; /* by number; some may be missing */
    size_t routine_count;
    struct text threads; /* a gathered JSON array */
    size_t *thread_places, thread_count;
};

static void add_routine(struct slice_names *names, const cw_routine *routine)
{
    if (routine->number < names->routine_count)
        names->routines[routine->number] = *routine;
}

/* A step has only a routine's name and number, and the profile's other results have the rest. */
static void read_names(struct slice_names *names, const struct report_timeline *timeline)
{
    const struct slice_list *lists[] = {&timeline->calls, &timeline->turns, &timeline->exceptions};
    size_t threads = 0;
    for (size_t i = 0; i < sizeof lists / sizeof lists[0]; i++) {
        for (size_t j = 0; j < lists[i]->count; j++) {
            const struct timeline_slice *slice = &lists[i]->slices[j];
            if (slice->routine >= names->routine_count)
                names->routine_count = slice->routine + (size_t)1;
            threads = slice->thread < threads ? threads : slice->thread + (size_t)1;
        }
    }
    names->routines = must(calloc(names->routine_count + 1, sizeof *names->routines));
    names->thread_places = must(calloc(threads + 1, sizeof *names->thread_places));
    const cw_profile_row *rows;
    const cw_latency *latencies;
    size_t count;
    check(cw_profile_functions(timeline->profile, &rows, &count));
    for (size_t i = 0; i < count; i++)
        add_routine(names, &rows[i].routine);
    check(cw_profile_latencies(timeline->profile, &latencies, &count));
    for (size_t i = 0; i < count; i++)
        add_routine(names, &latencies[i].routine);
}

static size_t place_routine(struct slice_names *names, const struct timeline_slice *slice)
{
    cw_routine *routine = &names->routines[slice->routine];
    routine->name = slice->name;
    return routine_list_place(names->list, routine);
}

static size_t place_thread(struct slice_names *names, const cw_profile *profile, uint32_t thread)
{
    if (!names->thread_places[thread]) {
        struct text name = {0};
        add_thread_name(&name, cw_profile_thread(profile, thread));
        json_short_string(json_gather(&names->threads), NULL, text_terminated(&name),
                          MOST_THREAD_NAME_BYTES);
        text_free(&name);
        names->thread_places[thread] = ++names->thread_count;
    }
    return names->thread_places[thread] - 1;
}

static void json_source_slices(struct text *text, const char *key,
                               const struct report_timeline *timeline,
                               const struct slice_list *list, struct slice_names *names)
{
    json_array(text, key);
    for (const struct timeline_slice *slice = list->slices; slice < list->slices + list->count;
         slice++)
        JSON_ROW(text, slice->begin - timeline->begin, slice->end - slice->begin, slice->source,
                 slice->name ? place_routine(names, slice)
                             : place_thread(names, timeline->profile, slice->thread),
                 slice->count, slice->count > 1 ? slice->busy : 0);
    json_end_array(text);
}

uint64_t json_timeline(struct text *text, struct report_timeline *timeline,
                       struct routine_list *routines)
{
    if (timeline->end <= timeline->begin) {
        json_null(text, "timeline");
        return 0;
    }
    struct slice_names names = {.list = routines};
    read_names(&names, timeline);
    json_object(text, "timeline");
    json_hex(text, "origin", timeline->begin);
    json_number(text, "length", timeline->end - timeline->begin);
    json_number(text, "least", timeline->calls.least);
    json_array(text, "calls");
    for (size_t i = 0; i < timeline->calls.count; i++) {
        const struct timeline_slice *slice = &timeline->calls.slices[i];
        JSON_ROW(text, slice->begin - timeline->begin, slice->end - slice->begin,
                 place_thread(&names, timeline->profile, slice->thread),
                 place_routine(&names, slice), slice->depth, slice->call, slice->flags);
    }
    json_end_array(text);
    json_source_slices(text, "turns", timeline, &timeline->turns, &names);
    json_source_slices(text, "exceptions", timeline, &timeline->exceptions, &names);
    json_gathered(text, "threads", &names.threads);
    json_end_object(text);
    free(names.routines);
    free(names.thread_places);
    text_free(&names.threads);
    return timeline->begin;
}
