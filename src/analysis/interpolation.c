/* Time is spread evenly over the instructions between two timestamps. If trace paused between them,
 * as it does while the kernel is filtered out, the instructions get only their usual time and the
 * rest goes to the pause. */
#include "analysis/interpolation.h"

#include "capture/defaults.h"

enum {
    LOG_LIMIT = 1 << 12,        /* entries that wait for a timestamp */
    WAITING_LIMIT = 1 << 23,    /* instructions that do */
    FIRST_TIME_LIMIT = 1 << 20, /* instructions, or entries, before the first timestamp */
};

bool interpolation_begin(struct interpolation *times, const cw_capture *capture,
                         timed_run_callback *take_run, void *self)
{
    size_t count = cw_capture_source_count(capture);
    *times = (struct interpolation){capture,
                                    take_run,
                                    self,
                                    calloc(count + 1, sizeof *times->logs),
                                    .earliest = UINT64_MAX,
                                    .unit = CW_TIME_NONE};
    times->log_count = times->logs ? count : 0;
    return times->logs;
}

void interpolation_free(struct interpolation *times)
{
    for (size_t i = 0; i < times->log_count; i++)
        free(times->logs[i].entries.items);
    free(times->logs);
    free(times->start.entries.items);
    *times = (struct interpolation){0};
}

/* The usual time per instruction; 0 if it is not known yet. */
static double usual_rate(const struct interpolation *times)
{
    return times->instructions ? times->time / times->instructions : 0;
}

uint64_t interpolation_instructions_in(const struct interpolation *times, uint64_t time)
{
    return add_time(0, (double)time / (usual_rate(times) ?: 1)) % UINT64_MAX;
}

/* Times the entries from `first` to before `end`, which hold no timestamp. `next` is the timestamp
 * that follows them, or NULL. */
static void time_interval(struct interpolation *times, struct time_log *log,
                          const struct time_log_entry *first, const struct time_log_entry *end,
                          const uint64_t *next)
{
    int64_t instructions = 0, pauses = 0;
    for (const struct time_log_entry *entry = first; entry < end; entry++) {
        instructions += entry->kind == LOG_RUN ? entry->value : 0;
        pauses += entry->kind == LOG_PAUSE;
    }
    struct timed_run run = {.base = log->time, .rate = usual_rate(times)};
    double pause = 0;
    if (log->has_time && next) {
        /* Time goes back where a recording passes from one thread's buffer to another's. */
        double elapsed =
            *next >= run.base ? (double)(*next - run.base) : -(double)(run.base - *next);
        double even = instructions && elapsed > 0 ? elapsed / instructions : 0;
        if (!pauses || (elapsed >= 0 && (!run.rate || even < run.rate)))
            run.rate = even;
        pause = pauses ? (elapsed - instructions * run.rate) / pauses : 0;
    } else if (next) {
        run.base = *next;
        run.offset = -instructions * run.rate;
    } else if (!log->has_time && !run.base && times->earliest != UINT64_MAX) {
        run.base = times->earliest;
    }
    for (const struct time_log_entry *entry = first; entry < end; entry++) {
        if (entry->kind == LOG_PAUSE) {
            run.offset += pause;
            continue;
        }
        run.owner = entry->owner;
        run.source = entry->source;
        run.instructions = entry->value;
        times->take_run(times->self, &run);
        run.before += entry->value;
    }
    log->time = next ? *next : run_time(&run, 0);
    log->has_time |= next != NULL;
}

static void flush_log(struct interpolation *times, struct time_log *log)
{
    if (!log->entries.count)
        return;
    const struct time_log_entry *first = log->entries.items, *end = first + log->entries.count;
    for (const struct time_log_entry *entry = first; entry < end; entry++) {
        if (entry->kind == LOG_TIMESTAMP) {
            time_interval(times, log, first, entry, &entry->value);
            first = entry + 1;
        }
    }
    if (first < end)
        time_interval(times, log, first, end, NULL);
    log->entries.count = log->waiting = 0;
}

/* Runs of one owner are joined, and so are pauses. */
static void append(struct interpolation *times, time_log_entries *entries,
                   struct time_log_entry entry)
{
    struct time_log_entry *last = entries->count ? &entries->items[entries->count - 1] : NULL;
    if (entries->count && entry.kind <= LOG_PAUSE && last->kind == entry.kind &&
        last->source == entry.source && last->owner == entry.owner)
        last->value += entry.value;
    else if (!ARRAY_PUSH(*entries, entry))
        times->failed = true;
}

static void log_timestamp(struct interpolation *times, struct time_log *log, uint64_t ticks)
{
    uint64_t timestamp = cw_capture_nanoseconds(times->capture, ticks);
    if (log->instructions && log->is_continuous && timestamp >= log->timestamp) {
        times->time += timestamp - log->timestamp;
        times->instructions += log->instructions;
    }
    times->earliest = MIN(times->earliest, timestamp);
    log->timestamp = timestamp;
    log->instructions = 0;
    log->is_continuous = true;
    append(times, &log->entries, (struct time_log_entry){LOG_TIMESTAMP, .value = timestamp});
    /* The first timestamps wait until the usual rate is known. */
    if (times->time || log->entries.count > LOG_LIMIT)
        flush_log(times, log);
}

/* The limit cuts a run at the same instruction however the events were batched. */
static void log_run(struct interpolation *times, struct time_log *log, struct time_log_entry entry)
{
    if (times->unit == CW_TIME_INSTRUCTIONS) {
        times->take_run(times->self, &(struct timed_run){entry.owner, entry.source, entry.value,
                                                         log->time, .rate = 1});
        log->time += entry.value;
        return;
    }
    log->instructions += entry.value;
    for (uint64_t left = entry.value; left; left -= entry.value) {
        if (log->waiting == WAITING_LIMIT)
            flush_log(times, log);
        entry.value = MIN(left, WAITING_LIMIT - log->waiting);
        log->waiting += entry.value;
        append(times, &log->entries, entry);
    }
}

static void log_entry(struct interpolation *times, struct time_log_entry entry)
{
    struct time_log *log = &times->logs[entry.source];
    if (entry.kind == LOG_RUN) {
        log_run(times, log, entry);
    } else if (times->unit == CW_TIME_INSTRUCTIONS) {
        return;
    } else if (entry.kind == LOG_PAUSE) {
        log->is_continuous = false;
        append(times, &log->entries, entry);
        if (log->entries.count > LOG_LIMIT)
            flush_log(times, log);
    } else if (entry.kind == LOG_FLUSH) {
        flush_log(times, log);
    } else if (times->counts_by_source == (entry.kind == LOG_CYCLES)) {
        log_timestamp(times, log,
                      times->counts_by_source ? log->cycles += entry.value : entry.value);
    }
}

static void settle_unit(struct interpolation *times, bool has_timestamps)
{
    times->counts_by_source = !has_timestamps;
    /* perf's clock says nothing of the processor's. */
    bool has_rate = cw_capture_clock(times->capture) &&
                    (has_timestamps || !cw_capture_counts_nanoseconds(times->capture));
    if (!has_timestamps && !times->start.cycles)
        times->unit = CW_TIME_INSTRUCTIONS;
    else
        times->unit = has_rate         ? CW_TIME_NANOSECONDS
                      : has_timestamps ? CW_TIME_TICKS
                                       : CW_TIME_CYCLES;
    times->earliest = UINT64_MAX;
    for (size_t i = 0; i < times->log_count; i++)
        times->logs[i] = (struct time_log){.has_time = !has_timestamps};
    for (size_t i = 0; i < times->start.entries.count; i++)
        log_entry(times, times->start.entries.items[i]);
}

/* A trace has timestamps once they are seen to advance while instructions run. A clock that was
 * never started gives only equal ones. */
NEVER_INLINE static void wait_for_unit(struct interpolation *times, struct time_log_entry entry)
{
    struct time_log *log = &times->logs[entry.source];
    append(times, &times->start.entries, entry);
    if (entry.kind == LOG_RUN) {
        times->start.instructions += entry.value;
        log->instructions += entry.value;
    } else if (entry.kind == LOG_CYCLES) {
        times->start.cycles += entry.value;
    } else if (entry.kind == LOG_TIMESTAMP) {
        if (log->instructions && entry.value > log->timestamp && times->earliest < entry.value) {
            settle_unit(times, true);
            return;
        }
        times->start.timestamps += entry.value != 0;
        times->earliest = MIN(times->earliest, entry.value);
        log->timestamp = entry.value;
        log->instructions = 0;
    }
    if (times->start.instructions > (times->start.timestamps ? WAITING_LIMIT : FIRST_TIME_LIMIT) ||
        times->start.entries.count > FIRST_TIME_LIMIT)
        settle_unit(times, false);
}

static void add(struct interpolation *times, struct time_log_entry entry)
{
    if (LIKELY(times->unit != CW_TIME_NONE))
        log_entry(times, entry);
    else
        wait_for_unit(times, entry);
}

void interpolation_add_run(struct interpolation *times, uint16_t source, uint32_t owner,
                           uint64_t instructions)
{
    if (instructions)
        add(times, (struct time_log_entry){LOG_RUN, source, owner, instructions});
}

void interpolation_add_event(struct interpolation *times, const cw_event *event)
{
    if (event->source == CW_NO_SOURCE)
        return;
    struct time_log_entry entry = {LOG_PAUSE, .source = event->source};
    switch (event->type & ~CW_EVENT_UNSELECTED) {
    case CW_EVENT_TIMESTAMP:
        entry.kind = LOG_TIMESTAMP;
        entry.value = event->timestamp.value;
        break;
    case CW_EVENT_CYCLES:
        if (!event->cycles.unknown && (times->counts_by_source || times->unit == CW_TIME_NONE))
            add(times, (struct time_log_entry){LOG_CYCLES, event->source, 0, event->cycles.count});
        return;
    case CW_EVENT_TRANSACTION:
        if (event->transaction != CW_TRANSACTION_FAILURE)
            return;
        break;
    case CW_EVENT_GAP:
    case CW_EVENT_TRACE_ON:
    case CW_EVENT_UNKNOWN_PATH:
        break;
    default:
        return;
    }
    if (protocol_has_flow(cw_capture_source(times->capture, event->source)->protocol))
        add(times, entry);
}

void interpolation_flush(struct interpolation *times, uint16_t source)
{
    add(times, (struct time_log_entry){LOG_FLUSH, .source = source});
}

void interpolation_finish(struct interpolation *times)
{
    if (times->unit == CW_TIME_NONE && times->start.instructions)
        settle_unit(times, false);
    for (size_t i = 0; i < times->log_count; i++)
        flush_log(times, &times->logs[i]);
}
