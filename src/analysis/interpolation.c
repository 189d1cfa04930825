/* Time is spread evenly over the instructions between two timestamps. If trace paused between them,
 * as it does while the kernel is filtered out, the instructions get only their usual time and the
 * rest goes to the pause. */
#include "analysis/interpolation.h"

enum {
    LOG_LIMIT = 1 << 12
};

bool interpolation_begin(struct interpolation *times, size_t source_count)
{
    times->logs = calloc(source_count + 1, sizeof *times->logs);
    times->log_count = times->logs ? source_count : 0;
    times->earliest = UINT64_MAX;
    return times->logs;
}

void interpolation_free(struct interpolation *times)
{
    for (size_t i = 0; i < times->log_count; i++)
        free(times->logs[i].entries.items);
    free(times->logs);
    free(times->runs.items);
    *times = (struct interpolation){.stacks = times->stacks};
}

/* The usual time per instruction; 0 if it is not known yet. */
static double usual_rate(const struct interpolation *times)
{
    return times->instructions ? times->time / times->instructions : 0;
}

/* Rounds, and stops at the ends of the range. */
static uint64_t add_time(uint64_t time, double offset)
{
    double size = (offset < 0 ? -offset : offset) + 0.5;
    uint64_t most = offset < 0 ? time : UINT64_MAX - time;
    uint64_t change = size < (double)most ? MIN((uint64_t)size, most) : most;
    return offset < 0 ? time - change : time + change;
}

static void add_switched_out(struct interpolation *times, const struct thread_stack *thread,
                             uint64_t end_time)
{
    double rate = usual_rate(times), duration = end_time - thread->time;
    struct timeline_call call = {
        .position = thread->timed_position,
        .length = add_time(1, rate ? duration / rate : duration),
        .begin_time = thread->time,
        .end_time = end_time,
        .result = thread->result,
        .routine = function_table_label(times->stacks->table, "switched out"),
    };
    timeline_add(&times->stacks->timeline, call, true);
}

/* A thread's time never runs backwards, so that its calls nest. */
static void add_run(struct interpolation *times, struct thread_stack *thread,
                    const struct time_log_entry *entry, uint64_t begin_time, uint64_t end_time)
{
    struct call_timeline *timeline = &times->stacks->timeline;
    begin_time = MAX(begin_time, thread->time);
    if (entry->shows_switch && begin_time > thread->time && timeline_has_times(timeline))
        add_switched_out(times, thread, begin_time);
    struct timed_run run = {entry->thread, thread->timed_position,
                            thread->timed_position + entry->value, begin_time,
                            MAX(begin_time, end_time)};
    timeline->failed |= !ARRAY_PUSH(times->runs, run);
    thread->timed_position = run.end;
    thread->time = run.end_time;
}

/* Times the entries from `first` to before `end`, which hold no timestamp. `next` is the timestamp
 * that follows them, or NULL. */
static void time_interval(struct interpolation *times, struct thread_stack *threads,
                          struct time_log *log, const struct time_log_entry *first,
                          const struct time_log_entry *end, const uint64_t *next)
{
    double instructions = 0, pauses = 0;
    for (const struct time_log_entry *entry = first; entry < end; entry++) {
        instructions += entry->kind == LOG_RUN ? entry->value : 0;
        pauses += entry->kind == LOG_PAUSE;
    }
    double rate = usual_rate(times), pause = 0, offset = 0;
    uint64_t base = log->time;
    if (log->has_time && next) {
        /* Time goes back where a recording passes from one thread's buffer to another's. */
        double elapsed = *next >= base ? (double)(*next - base) : -(double)(base - *next);
        double even = instructions && elapsed > 0 ? elapsed / instructions : 0;
        if (!pauses || (elapsed >= 0 && (!rate || even < rate)))
            rate = even;
        pause = pauses ? (elapsed - instructions * rate) / pauses : 0;
    } else if (next) {
        base = *next;
        offset = -instructions * rate;
    } else if (times->earliest == UINT64_MAX) {
        rate = 1; /* for tasks, if no timestamp ever comes */
    } else if (!log->has_time && !base) {
        base = times->earliest;
    }
    for (const struct time_log_entry *entry = first; entry < end; entry++) {
        uint64_t begin_time = add_time(base, offset);
        offset += entry->kind == LOG_RUN     ? entry->value * rate
                  : entry->kind == LOG_PAUSE ? pause
                                             : 0;
        if (entry->kind == LOG_RUN)
            add_run(times, &threads[entry->thread], entry, begin_time, add_time(base, offset));
    }
    log->time = next ? *next : add_time(base, offset);
    log->has_time |= next != NULL;
}

/* The time at a position within one thread's runs. At the boundary between two runs, a call that
 * ends takes the end of the first, and one that begins takes the beginning of the second. */
static uint64_t time_at(const struct timed_run *runs, size_t count, uint64_t position, bool is_end)
{
    size_t low = 0, high = count - 1;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (runs[middle].end + is_end <= position)
            low = middle + 1;
        else
            high = middle;
    }
    const struct timed_run *run = &runs[low];
    double part = (double)(position - run->begin) / (run->end - run->begin);
    return MIN(add_time(run->begin_time, part * (run->end_time - run->begin_time)), run->end_time);
}

static void time_calls(struct call_timeline *timeline, struct thread_stack *thread,
                       const struct timed_run *runs, size_t count)
{
    for (struct stack_frame *frame = stack_top(thread);
         frame > thread->frames.items && frame_position(frame) >= runs->begin; frame--)
        frame->entry_time = time_at(runs, count, frame_position(frame), false);
    for (struct timeline_call *call; (call = timeline_take_untimed(timeline, thread->result));) {
        if (call->position >= runs->begin)
            call->begin_time = time_at(runs, count, call->position, false);
        call->end_time = time_at(runs, count, call->position + call->length, true);
    }
}

static int compare_runs(const void *left, const void *right)
{
    const struct timed_run *a = left, *b = right;
    return COMPARE(a->thread, b->thread) ?: COMPARE(a->begin, b->begin);
}

void interpolation_flush(struct interpolation *times, struct thread_stack *threads, size_t source)
{
    struct time_log *log = &times->logs[source];
    if (!log->entries.count)
        return;
    const struct time_log_entry *first = log->entries.items, *end = first + log->entries.count;
    for (const struct time_log_entry *entry = first; entry < end; entry++) {
        if (entry->kind == LOG_TIMESTAMP) {
            time_interval(times, threads, log, first, entry, &entry->value);
            first = entry + 1;
        }
    }
    time_interval(times, threads, log, first, end, NULL);
    log->entries.count = 0;

    SORT(times->runs, compare_runs);
    const struct timed_run *runs = times->runs.items;
    for (size_t i = 0, next = 0; i < times->runs.count; i = next) {
        while (next < times->runs.count && runs[next].thread == runs[i].thread)
            next++;
        time_calls(&times->stacks->timeline, &threads[runs[i].thread], runs + i, next - i);
    }
    times->runs.count = 0;
}

static void measure_rate(struct interpolation *times, struct time_log *log, uint64_t timestamp)
{
    if (log->instructions && timestamp > log->timestamp && times->earliest < timestamp)
        times->stacks->timeline.has_timestamps = true;
    if (log->instructions && log->is_continuous && timestamp >= log->timestamp) {
        times->time += timestamp - log->timestamp;
        times->instructions += log->instructions;
    }
    times->earliest = MIN(times->earliest, timestamp);
    log->timestamp = timestamp;
    log->instructions = 0;
    log->is_continuous = true;
}

/* Whether an entry only continues the one before it. */
static bool continues(const struct time_log_entry *last, const struct time_log_entry *entry)
{
    return last->kind == entry->kind && entry->kind != LOG_TIMESTAMP &&
           last->thread == entry->thread;
}

void interpolation_add(struct interpolation *times, struct thread_stack *threads, size_t source,
                       struct time_log_entry entry)
{
    struct time_log *log = &times->logs[source];
    if (entry.kind == LOG_RUN && !entry.value)
        return;
    if (entry.kind == LOG_RUN)
        log->instructions += entry.value;
    else if (entry.kind == LOG_PAUSE)
        log->is_continuous = false;
    else if (entry.kind == LOG_TIMESTAMP)
        measure_rate(times, log, entry.value);

    size_t count = log->entries.count;
    if (count && continues(&log->entries.items[count - 1], &entry)) {
        log->entries.items[count - 1].value += entry.value;
        return;
    }
    times->stacks->timeline.failed |= !ARRAY_PUSH(log->entries, entry);
    /* The first timestamps wait until the usual rate is known. A run may yet be continued. */
    if ((entry.kind == LOG_TIMESTAMP && times->time) ||
        (entry.kind != LOG_RUN && count >= LOG_LIMIT))
        interpolation_flush(times, threads, source);
}
