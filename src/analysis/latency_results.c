/* Lays out a profile's latencies, histograms and slowest calls for callers. */
#include "analysis/profile.h"

enum {
    EXCESS_SHARE = 100 /* a routine that explains less than this part of the excess is left out */
};

cw_status cw_profile_measure_latency(cw_profile *profile, const char *function, size_t slowest)
{
    struct call_timer *timer = &profile->tracker.timer;
    if (slowest > CW_SLOWEST_LIMIT || !profile_begin_timing(profile))
        return CW_ERROR_ARGUMENT;
    timer->measures_latency = true;
    timer->latencies.slowest = slowest;
    timer->latencies.function =
        function ? function_table_text(&profile->table, "%s", function) : NULL;
    return profile_status(profile, true);
}

uint64_t cw_profile_elapsed(const cw_profile *profile)
{
    return timer_elapsed(&profile->tracker.timer);
}

static cw_routine shown(const struct latencies *latencies, uint32_t routine)
{
    return latencies->table->routines.items[routine].shown;
}

static int compare_latencies(const void *left, const void *right)
{
    const cw_latency *a = left, *b = right;
    return COMPARE(b->max, a->max) ?: compare_routines(&a->routine, &b->routine);
}

cw_status cw_profile_latencies_sized(cw_profile *profile, const cw_latency **rows, size_t *count,
                                     size_t row_size)
{
    struct latencies *latencies = &profile->tracker.timer.latencies;
    cw_status status = profile_check(profile, profile->tracker.timer.measures_latency);
    if (status)
        return status;
    bool done = true;
    latencies->rows.count = 0;
    for (size_t i = 0; done && i < latencies->routines.count; i++) {
        const struct routine_latency *latency = &latencies->routines.items[i];
        if (!latency->calls && !latency->unfinished)
            continue;
        cw_latency row = {
            .routine = shown(latencies, i),
            .calls = latency->calls,
            .unfinished = latency->unfinished,
            .min = MIN(latency->min, latency->max),
            .median = latency_percentile(latency, 50),
            .p99 = latency_percentile(latency, 99),
            .max = latency->max,
            .total = latency->total,
            .off_cpu = latency->off_cpu,
            .interrupts = latency->interrupts,
            .preempted = latency->preempted,
            .nesting = latency->nesting,
            .precision = latency->histogram.precision ?: 64,
            .is_exception = profile->table.routines.items[i].is_exception,
        };
        done = ARRAY_PUSH(latencies->rows, row);
    }
    SORT(latencies->rows, compare_latencies);
    done &= ARRAY_GIVE(latencies->rows, row_size, rows, count);
    return profile_status(profile, done);
}

/* The end of the bin that holds `least`. Bins are `width` wide, or if that is 0, each power of two
 * is divided into 1 << `split` of them, or with a negative split shares one with others. */
static uint64_t bin_end(uint64_t least, uint64_t width, int split)
{
    int bits = 64 - __builtin_clzll(least | 1);
    if (width)
        return least + MIN(width - 1 - least % width, UINT64_MAX - least);
    if (split < 0)
        return UINT64_MAX >> MAX(64 - bits + split, 0);
    return least | UINT64_MAX >> (64 - bits) >> 1 >> split;
}

/* False if there are too many. There must be room for `most_bins`. */
static bool try_bins(struct latencies *latencies, const struct routine_latency *latency,
                     size_t most_bins, uint64_t width, int split)
{
    latencies->bins.count = 0;
    for (uint64_t least = latency->min; latencies->bins.count < most_bins;) {
        uint64_t most = MIN(bin_end(least, width, split), latency->max);
        latencies->bins.items[latencies->bins.count++] = (cw_latency_bin){least, most, 0};
        if (most == latency->max)
            return true;
        least = most + 1;
    }
    return false;
}

static void choose_bins(struct latencies *latencies, const struct routine_latency *latency,
                        size_t most_bins)
{
    if (latency->max / 4 > latency->min || most_bins == 1) {
        for (int split = 3; !try_bins(latencies, latency, most_bins, 0, split);)
            split--;
        return;
    }
    /* The widths are 1, 2, 5, 10, 20 and so on. */
    for (uint64_t width = 1, i = 0; !try_bins(latencies, latency, most_bins, width, 0); i++)
        width = i % 3 == 1 ? width / 2 * 5 : width * 2;
}

cw_status cw_profile_histogram_sized(cw_profile *profile, uint32_t routine, size_t most_bins,
                                     const cw_latency_bin **bins, size_t *count, size_t bin_size)
{
    struct latencies *latencies = &profile->tracker.timer.latencies;
    cw_status status = profile_check(profile, routine < latencies->routines.count && most_bins);
    if (status)
        return status;
    most_bins = MIN(most_bins, CW_EXACT_DURATIONS);
    if (!ARRAY_RESERVE(latencies->bins, most_bins))
        return CW_ERROR_MEMORY;
    const struct routine_latency *latency = &latencies->routines.items[routine];
    latencies->bins.count = 0;
    if (latency->calls)
        choose_bins(latencies, latency, most_bins);
    uint64_t before = 0;
    for (size_t i = 0; i < latencies->bins.count; i++) {
        cw_latency_bin *bin = &latencies->bins.items[i];
        bin->calls = histogram_count_up_to(&latency->histogram, bin->most) - before;
        before += bin->calls;
    }
    return profile_status(profile, ARRAY_GIVE(latencies->bins, bin_size, bins, count));
}

struct candidate {
    const struct kept_call *kept;
    uint64_t median;
    uint64_t rank; /* its duration, or how far that exceeds the median */
};

typedef ARRAY(struct candidate) candidate_list;

static int compare_candidates(const void *left, const void *right)
{
    const struct candidate *a = left, *b = right;
    return COMPARE(b->rank, a->rank) ?: COMPARE(a->kept->measured.begin, b->kept->measured.begin)
           ?: COMPARE(b->kept->measured.duration, a->kept->measured.duration)
           ?: COMPARE(a->kept->measured.routine, b->kept->measured.routine)
           ?: COMPARE(a->kept->measured.call, b->kept->measured.call);
}

static bool list_candidates(const struct latencies *latencies, candidate_list *candidates)
{
    for (size_t i = 0; i < latencies->routines.count; i++) {
        const struct routine_latency *latency = &latencies->routines.items[i];
        uint64_t median = latency_percentile(latency, 50);
        for (size_t j = 0; j < latency->slowest.count; j++) {
            const struct kept_call *kept = &latency->slowest.items[j];
            uint64_t duration = kept->measured.duration;
            struct candidate candidate = {kept, median,
                                          latencies->function ? duration : duration - median};
            if ((latencies->function || duration > median) && !ARRAY_PUSH(*candidates, candidate))
                return false;
        }
    }
    SORT(*candidates, compare_candidates);
    return true;
}

static bool holds(const struct candidate *outer, const struct candidate *inner)
{
    const struct measured_call *a = &outer->kept->measured, *b = &inner->kept->measured;
    return a->thread == b->thread && a->begin <= b->begin &&
           a->begin + a->duration >= b->begin + b->duration;
}

/* One delay makes every call around it slow. Of these the outermost is listed, since what it did
 * names the others, unless the delay is much less unusual for it. */
static void drop_nested(candidate_list *candidates, size_t wanted)
{
    struct candidate *items = candidates->items;
    size_t count = 0;
    for (size_t i = 0; i < candidates->count; i++) {
        size_t j = 0;
        while (j < count && !holds(&items[j], &items[i]) && !holds(&items[i], &items[j]))
            j++;
        if (j == count && count < wanted)
            items[count++] = items[i];
        else if (j < count && !holds(&items[j], &items[i]) &&
                 items[i].rank >= items[j].rank - items[j].rank / 10)
            items[j].kept = items[i].kept, items[j].median = items[i].median;
    }
    candidates->count = 0;
    for (size_t i = 0; i < count; i++) {
        size_t j = 0;
        while (j < candidates->count && !holds(&items[j], &items[i]))
            j++;
        if (j == candidates->count)
            items[candidates->count++] = items[i];
    }
}

static int compare_excess(const void *left, const void *right)
{
    const cw_excess *a = left, *b = right;
    return COMPARE(b->time - b->typical_time, a->time - a->typical_time)
               ?: compare_routines(&a->routine, &b->routine);
}

/* Appends what a call did beyond a typical one. False if out of memory. */
static bool add_excess(struct latencies *latencies, const struct kept_call *slow,
                       const struct kept_call *typical)
{
    uint64_t beyond =
        slow->measured.duration - MIN(typical->measured.duration, slow->measured.duration);
    size_t first = latencies->excess.count;
    for (const struct call_part *part = slow->parts; part < slow->parts + slow->part_count;
         part++) {
        struct call_part usual = {0};
        for (size_t i = 0; i < typical->part_count; i++)
            if (typical->parts[i].routine == part->routine)
                usual = typical->parts[i];
        if (part->time > usual.time && part->time - usual.time >= beyond / EXCESS_SHARE &&
            !ARRAY_PUSH(latencies->excess, (cw_excess){shown(latencies, part->routine), part->time,
                                                       part->calls, usual.time, usual.calls}))
            return false;
    }
    if (latencies->excess.count > first)
        qsort(latencies->excess.items + first, latencies->excess.count - first, sizeof(cw_excess),
              compare_excess);
    return true;
}

static bool add_slow_call(struct latencies *latencies, const struct candidate *candidate)
{
    const struct measured_call *call = &candidate->kept->measured;
    const struct kept_call *typical = &latencies->routines.items[call->routine].typical;
    size_t first = latencies->excess.count;
    return add_excess(latencies, candidate->kept, typical) &&
           ARRAY_PUSH(latencies->slow_calls,
                      (cw_slow_call){shown(latencies, call->routine), call->call, call->thread,
                                     call->begin, call->duration, call->off_cpu, call->interrupts,
                                     candidate->median, typical->measured.call,
                                     .excess_count = latencies->excess.count - first});
}

cw_status cw_profile_slowest_sized(cw_profile *profile, const cw_slow_call **calls, size_t *count,
                                   size_t call_size, size_t excess_size)
{
    struct latencies *latencies = &profile->tracker.timer.latencies;
    cw_status status = profile_check(profile, profile->tracker.timer.measures_latency);
    if (status)
        return status;
    candidate_list candidates = {0};
    bool done = list_candidates(latencies, &candidates);
    if (!latencies->function)
        drop_nested(&candidates, latencies->slowest);
    latencies->slow_calls.count = latencies->excess.count = 0;
    for (size_t i = 0; done && i < MIN(candidates.count, latencies->slowest); i++)
        done = add_slow_call(latencies, &candidates.items[i]);
    free(candidates.items);
    if (!done || !ARRAY_RESIZE_ITEMS(latencies->excess, excess_size))
        return CW_ERROR_MEMORY;
    for (size_t i = 0, first = 0; i < latencies->slow_calls.count; i++) {
        cw_slow_call *call = &latencies->slow_calls.items[i];
        call->excess = sized_item(latencies->excess.items, first, excess_size);
        first += call->excess_count;
    }
    return profile_status(profile, ARRAY_GIVE(latencies->slow_calls, call_size, calls, count));
}
