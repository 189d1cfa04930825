#include "analysis/latency.h"

enum {
    KEPT_PARTS = 32
};

void latencies_free(struct latencies *latencies)
{
    for (size_t i = 0; i < latencies->routines.count; i++) {
        struct routine_latency *latency = &latencies->routines.items[i];
        for (size_t j = 0; j < latency->slowest.count; j++)
            free(latency->slowest.items[j].parts);
        free(latency->slowest.items);
        free(latency->typical.parts);
        free(latency->histogram.slots);
    }
    free(latencies->routines.items);
    free(latencies->part_numbers.items);
    free(latencies->rows.items);
    free(latencies->bins.items);
    free(latencies->slow_calls.items);
    free(latencies->excess.items);
}

static bool is_wanted(const char *function, const struct routine *routine)
{
    return !function ||
           (strcmp(function, CW_ALL_EXCEPTIONS) == 0 ? routine->is_exception
                                                     : routine_is_named(&routine->shown, function));
}

/* Makes a record for each routine that the table has. False if out of memory. */
NEVER_INLINE static bool add_routines(struct latencies *latencies)
{
    struct function_table *table = latencies->table;
    for (size_t i = latencies->routines.count; !table->failed && i < table->routines.count; i++) {
        struct routine_latency latency = {
            .min = UINT64_MAX,
            .slow = latencies->slowest ? 0 : UINT64_MAX,
            .is_wanted = is_wanted(latencies->function, &table->routines.items[i]),
        };
        table->failed |=
            !ARRAY_PUSH(latencies->part_numbers, 0) || !ARRAY_PUSH(latencies->routines, latency);
    }
    return !table->failed;
}

/* NULL if the routine is not to be measured. */
static struct routine_latency *latency_of(struct latencies *latencies, uint32_t routine)
{
    if (UNLIKELY(routine >= latencies->routines.count) && !add_routines(latencies))
        return NULL;
    struct routine_latency *latency = &latencies->routines.items[routine];
    return latency->is_wanted ? latency : NULL;
}

void latencies_sum_parts(struct latencies *latencies, part_list *parts, size_t first)
{
    if (latencies->routines.count < latencies->table->routines.count && !add_routines(latencies))
        return;
    /* A number that is left from an earlier call points at no part of its routine. */
    uint32_t *numbers = latencies->part_numbers.items;
    struct call_part *items = parts->items + first;
    size_t count = 0;
    for (size_t i = 0, end = parts->count - first; i < end; i++) {
        struct call_part part = items[i];
        uint32_t number = numbers[part.routine];
        if (number < count && items[number].routine == part.routine) {
            items[number].time += part.time;
            items[number].calls += part.calls;
        } else {
            numbers[part.routine] = count;
            items[count++] = part;
        }
    }
    parts->count = first + count;
}

uint64_t latency_percentile(const struct routine_latency *latency, unsigned percent)
{
    uint64_t duration =
        histogram_at_rank(&latency->histogram, (latency->calls * percent + 99) / 100);
    return MIN(MAX(duration, latency->min), latency->max);
}

static bool is_longer(const struct call_part *a, const struct call_part *b)
{
    return a->time > b->time || (a->time == b->time && a->routine < b->routine);
}

static void keep_call(struct latencies *latencies, struct kept_call *kept,
                      const struct measured_call *call, const struct call_part *parts, size_t count)
{
    struct call_part *longest =
        realloc(kept->parts, (MIN(count, KEPT_PARTS) + 1) * sizeof *longest);
    latencies->table->failed |= !longest;
    if (!longest)
        return;
    *kept = (struct kept_call){*call, longest, 0};
    for (const struct call_part *part = parts; part < parts + count; part++) {
        if (kept->part_count == KEPT_PARTS && !is_longer(part, &longest[KEPT_PARTS - 1]))
            continue;
        kept->part_count += kept->part_count < KEPT_PARTS;
        size_t i = kept->part_count - 1;
        for (; i && is_longer(part, &longest[i - 1]); i--)
            longest[i] = longest[i - 1];
        longest[i] = *part;
    }
}

static void keep_slow_call(struct latencies *latencies, struct routine_latency *latency,
                           const struct measured_call *call, const struct call_part *parts,
                           size_t count)
{
    if (latency->slowest.count < latencies->slowest &&
        !ARRAY_PUSH(latency->slowest, (struct kept_call){0})) {
        latencies->table->failed = true;
        return;
    }
    struct kept_call *slowest = latency->slowest.items;
    size_t last = latency->slowest.count - 1, i = last;
    struct kept_call kept = slowest[last];
    keep_call(latencies, &kept, call, parts, count);
    for (; i && slowest[i - 1].measured.duration < call->duration; i--)
        slowest[i] = slowest[i - 1];
    slowest[i] = kept;
    if (latency->slowest.count == latencies->slowest)
        latency->slow = slowest[last].measured.duration + 1;
}

static uint64_t distance(uint64_t a, uint64_t b)
{
    return MAX(a, b) - MIN(a, b);
}

/* The median is found again each time that the number of calls has grown by a third to a half. */
static bool is_time_for_median(uint64_t calls)
{
    return calls >> __builtin_ctzll(calls) <= 3;
}

NEVER_INLINE static void consider_keeping(struct latencies *latencies,
                                          struct routine_latency *latency,
                                          const struct measured_call *call, part_list *parts,
                                          size_t first_part)
{
    if (is_time_for_median(latency->calls)) {
        latency->median = latency_percentile(latency, 50);
        latency->nearest = latency->typical.parts
                               ? distance(latency->typical.measured.duration, latency->median)
                               : UINT64_MAX;
    }
    bool is_typical = distance(call->duration, latency->median) < latency->nearest;
    if (!is_typical && call->duration < latency->slow)
        return;
    latencies_sum_parts(latencies, parts, first_part);
    latency = &latencies->routines.items[call->routine];
    const struct call_part *first = parts->items + first_part;
    if (is_typical) {
        latency->nearest = distance(call->duration, latency->median);
        keep_call(latencies, &latency->typical, call, first, parts->count - first_part);
    }
    if (call->duration >= latency->slow)
        keep_slow_call(latencies, latency, call, first, parts->count - first_part);
}

void latencies_add(struct latencies *latencies, const struct measured_call *call, part_list *parts,
                   size_t first_part)
{
    struct routine_latency *latency = latency_of(latencies, call->routine);
    if (!latency)
        return;
    uint64_t duration = call->duration;
    if (UNLIKELY(!histogram_add(&latency->histogram, duration)))
        latencies->table->failed = true;
    latency->calls++;
    latency->total += duration;
    latency->min = MIN(latency->min, duration);
    latency->max = MAX(latency->max, duration);
    if (UNLIKELY(call->off_cpu | call->interrupts | call->nesting)) {
        latency->off_cpu += call->off_cpu;
        latency->interrupts += call->interrupts;
        latency->preempted += call->interrupts != 0;
        latency->nesting = MAX(latency->nesting, call->nesting);
    }
    if (parts->count > first_part &&
        UNLIKELY(duration >= latency->slow || is_time_for_median(latency->calls) ||
                 distance(duration, latency->median) < latency->nearest))
        consider_keeping(latencies, latency, call, parts, first_part);
}

void latencies_add_unfinished(struct latencies *latencies, uint32_t routine)
{
    struct routine_latency *latency = latency_of(latencies, routine);
    if (latency)
        latency->unfinished++;
}
