/* Finds each event's thread, and decides when a thread's stack can no longer be trusted. */
#include "analysis/thread_tracker.h"

#include "analysis/range_loop.h"
#include "analysis/stack_update.h"
#include "capture/capture.h"
#include "capture/defaults.h"
#include "image/task_names.h"

enum {
    FIRST_FRAMES = 4,
    IDLE_LOG_LIMIT = 1 << 12, /* entries of a thread that takes exceptions and runs nothing */
};

void tracker_begin_timing(struct thread_tracker *tracker)
{
    tracker->is_timed = true;
    tracker->joins_threads = false;
    tracker->stacks.output = OUTPUT_LOG;
}

bool tracker_init(struct thread_tracker *tracker, struct function_table *table,
                  cw_profile_detail detail)
{
    tracker->joins_threads = detail != CW_PROFILE_TREES && detail != CW_PROFILE_TIMELINE;
    tracker->keeps_activity = detail == CW_PROFILE_ACTIVITY;
    tracker->timer = (struct call_timer){&tracker->stacks, &tracker->threads.items,
                                         .keeps_timeline = detail == CW_PROFILE_TIMELINE,
                                         .unit = CW_TIME_INSTRUCTIONS};
    tracker->is_timed = detail == CW_PROFILE_TIMELINE;
    return stacks_init(&tracker->stacks, table, detail);
}

/* Gives a thread the result for its name, or else one of its own. */
static bool find_result(struct thread_tracker *tracker, struct thread_stack *thread,
                        cw_call_tree shown)
{
    struct call_stacks *stacks = &tracker->stacks;
    if (shown.thread.name)
        shown.thread.name = function_table_text(stacks->table, "%s", shown.thread.name);
    if (tracker->joins_threads)
        shown = (cw_call_tree){{-1, -1, shown.thread.name}, .trace_id = -1, .context_id = -1};
    else if (thread->frames.count) {
        stacks->results.items[thread->result].shown.thread.name = shown.thread.name;
        return true;
    }
    uint64_t key = tracker->joins_threads ? (uintptr_t)shown.thread.name : stacks->results.count;
    const struct thread_result *result =
        TABLE_GET(stacks->results, key, 0,
                  (struct thread_result){shown, forest_add_root(&stacks->kept, UNKNOWN_ROUTINE)});
    thread->result = result ? result - stacks->results.items : 0;
    return result;
}

/* A thread that the capture knows is followed from one source to another. Anything else may be
 * running on several at once, as the idle task is. */
static struct thread_stack *find_thread(struct thread_tracker *tracker, const cw_event *event)
{
    const struct tracked_source *source = &tracker->sources[event->source];
    cw_call_tree shown = {
        .thread = cw_capture_thread(tracker->stacks.table->capture, event->view),
        .trace_id = -1,
        .context_id = -1,
    };
    uint64_t key[2] = {shown.thread.tid, 0};
    if (shown.thread.tid <= 0 || shown.thread.pid < 0) {
        shown.trace_id = event->id;
        shown.context_id = source->has_context_id ? (int64_t)source->context_id : -1;
        key[0] = pair(source->vmid, source->context_id);
        key[1] = pair(shown.thread.tid, event->source + 1);
    }
    if (tracker->threads.count >= CW_THREAD_LIMIT &&
        !map_find(&tracker->threads.numbers, key[0], key[1])) {
        tracker->met_thread_limit = true;
        shown = (cw_call_tree){{-1, -1, "[beyond limit]"}, .trace_id = -1, .context_id = -1};
        key[0] = key[1] = 0;
    }
    struct thread_stack *thread = TABLE_GET(
        tracker->threads, key[0], key[1],
        (struct thread_stack){.number = tracker->threads.count + 1, .can_migrate = !key[1]});
    if (!thread || (thread->frames.count && thread->view == event->view))
        return thread;
    /* A new view may bring a new name. */
    if (!find_result(tracker, thread, shown) || !ARRAY_RESERVE(thread->frames, FIRST_FRAMES))
        return NULL;
    if (!thread->frames.count)
        thread->frames.items[thread->frames.count++] =
            (struct stack_frame){.return_address = CW_NO_ADDRESS, .head.routine = UINT32_MAX};
    return thread;
}

/* NULL if the source has not yet run anything in its present context. */
static struct thread_stack *current_thread(const struct thread_tracker *tracker, size_t source)
{
    uint32_t number = tracker->sources[source].thread;
    return number ? &tracker->threads.items[number - 1] : NULL;
}

static void log_change(struct thread_tracker *tracker, struct thread_stack *thread,
                       enum logged_kind kind, uint8_t flags)
{
    if (tracker->is_timed)
        log_step(&tracker->stacks, thread,
                 (struct logged_step){thread_position(thread), .kind = kind, .flags = flags});
}

static void set_blind(struct thread_tracker *tracker, struct tracked_source *source, bool is_blind)
{
    if (source->is_blind == is_blind)
        return;
    source->is_blind = is_blind;
    source->losses++;
    tracker->losses++;
    if (tracker->has_parallel_cpus)
        tracker->blind_sources += is_blind ? 1 : -1;
}

/* Ends a thread's stack if it may have run where the trace does not show. A thread that was
 * switched out can have run on any blind source and come back to the same system call, so its
 * address proves nothing then. */
static void check_resumption(struct thread_tracker *tracker, struct thread_stack *thread,
                             const cw_event *event, bool was_switched_out)
{
    const struct tracked_source *source = &tracker->sources[event->source];
    uint64_t losses = thread->can_migrate ? tracker->losses : source->losses;
    bool had_blind_source =
        losses != thread->losses_seen || (thread->can_migrate && tracker->blind_sources);
    uint64_t address = (event->type & ~CW_EVENT_UNSELECTED) == CW_EVENT_RANGE
                           ? event->range.start
                           : event->exception.return_address;
    if (source->is_lost || (was_switched_out && had_blind_source) ||
        ((was_switched_out || had_blind_source) &&
         stack_resumes_elsewhere(&tracker->stacks, thread, address)))
        stack_lose(&tracker->stacks, thread);
    thread->losses_seen = losses;
}

/* Another thread takes over a source. */
static void note_switch(struct thread_tracker *tracker, const struct tracked_source *source,
                        const struct thread_stack *next, const cw_event *event)
{
    struct thread_stack *last = &tracker->threads.items[source->last_thread - 1];
    tracker->stacks.results.items[next->result].shown.switches +=
        !(event->type & CW_EVENT_UNSELECTED);
    if (!is_task_view(event->view) && !is_task_view(last->view))
        return;
    tracker->timer.timeline.has_tasks = true;
    if (last->step == STEP_EXCEPTION_RETURN)
        stack_leave_handler(&tracker->stacks, last);
}

static struct thread_stack *resume_thread(struct thread_tracker *tracker, const cw_event *event)
{
    struct tracked_source *source = &tracker->sources[event->source];
    struct thread_stack *thread = current_thread(tracker, event->source);
    if ((!thread || source->view != event->view) && !(thread = find_thread(tracker, event)))
        return NULL;
    bool has_moved = thread->source != event->source;
    bool was_switched_out =
        thread_position(thread) && (has_moved || source->last_thread != thread->number);
    if (has_moved && tracker->is_timed && thread_position(thread))
        interpolation_flush(&tracker->timer.times, thread->source);
    if (source->last_thread && source->last_thread != thread->number)
        note_switch(tracker, source, thread, event);
    if (thread->view != event->view)
        stack_change_view(&tracker->stacks, thread, event->view);
    set_blind(tracker, source, false);
    check_resumption(tracker, thread, event, was_switched_out);

    /* Sources are not exactly in step, so a thread that has moved may not go on from where it was.
     */
    thread->is_paused |= source->is_paused || has_moved;
    if (thread->is_paused || was_switched_out) {
        bool is_selected = thread->is_selected || !(event->type & CW_EVENT_UNSELECTED);
        bool has_returned = thread->step == STEP_RETURN || thread->step == STEP_EXCEPTION_RETURN;
        log_change(tracker, thread, LOGGED_RESUME,
                   (is_selected ? LOGGED_SELECTED : 0) | (was_switched_out ? LOGGED_SWITCH : 0) |
                       (has_returned ? LOGGED_RETURNED : 0));
    }
    thread->source = event->source;
    source->view = event->view;
    source->thread = source->last_thread = thread->number;
    source->is_paused = source->is_lost = false;
    return thread;
}

/* The thread that runs a range or takes an exception. NULL if out of memory. */
ALWAYS_INLINE struct thread_stack *running_thread(struct thread_tracker *tracker,
                                                  const cw_event *event)
{
    const struct tracked_source *source = &tracker->sources[event->source];
    struct thread_stack *thread = current_thread(tracker, event->source);
    if (UNLIKELY(!thread || source->view != event->view || thread->view != event->view ||
                 thread->source != event->source || source->is_paused))
        thread = resume_thread(tracker, event);
    if (thread && UNLIKELY(thread->is_selected != !(event->type & CW_EVENT_UNSELECTED))) {
        thread->is_selected = !thread->is_selected;
        log_change(tracker, thread, LOGGED_SELECT, thread->is_selected ? LOGGED_SELECTED : 0);
    }
    return thread;
}

static void note_context(struct tracked_source *source, const cw_context *context)
{
    struct tracked_source before = *source;
    if (context->flags & CW_CONTEXT_HAS_CONTEXT_ID) {
        source->has_context_id = true;
        source->context_id = context->context_id;
    }
    if (context->flags & CW_CONTEXT_HAS_VMID)
        source->vmid = context->vmid;
    if (source->context_id != before.context_id || source->vmid != before.vmid)
        source->thread = 0;
}

static void note_pause(struct thread_tracker *tracker, size_t source)
{
    struct thread_stack *thread = current_thread(tracker, source);
    tracker->sources[source].is_paused = true;
    if (thread)
        thread->is_paused = true;
}

/* Any calls and returns may have been lost, so the stack is no longer known. */
static void note_loss(struct thread_tracker *tracker, size_t source)
{
    uint32_t number = tracker->sources[source].last_thread;
    note_pause(tracker, source);
    tracker->sources[source].is_lost = true;
    if (number && tracker->threads.items[number - 1].source == source)
        stack_lose(&tracker->stacks, &tracker->threads.items[number - 1]);
}

static void note_gap(struct thread_tracker *tracker, const cw_event *event)
{
    const cw_source *source = cw_capture_source(tracker->stacks.table->capture, event->source);
    cw_gap_reason reason = event->gap.reason;
    struct thread_stack *thread = current_thread(tracker, event->source);
    if (thread && tracker->stacks.follows_exception_trace)
        stack_lose(&tracker->stacks, thread);
    if (!protocol_has_flow(source->protocol))
        return;
    (reason == CW_GAP_NO_IMAGE ? note_pause : note_loss)(tracker, event->source);
    /* Context switches are still seen in the other gaps, or those are too short to hide one. */
    if (reason == CW_GAP_NO_SYNC || reason == CW_GAP_BAD_PACKET || reason == CW_GAP_SEAM ||
        reason == CW_GAP_TRUNCATED)
        set_blind(tracker, &tracker->sources[event->source], true);
}

static uint32_t exception_routine(struct thread_tracker *tracker, const char *name, int interrupt)
{
    struct function_table *table = tracker->stacks.table;
    name = name ?: "exception";
    uint64_t *routine = map_get(&tracker->exception_routines, (uintptr_t)name, interrupt);
    table->failed |= !routine;
    if (routine && !*routine) {
        if (interrupt >= 0 && strcmp(name, "IRQ") == 0)
            name = function_table_text(table, "%s %d", name, interrupt);
        *routine = function_table_label(table, name);
        struct routine *added = &table->routines.items[*routine];
        added->is_exception = true;
        if (!strcmp(name, "Call") || !strcmp(name, "SVC") || !strcmp(name, "SVCall"))
            added->role = ROLE_SYSTEM_CALL;
    }
    return routine ? *routine : UNKNOWN_ROUTINE;
}

/* Takes an exception or a watchpoint of a DWT. False if out of memory. */
static bool note_dwt_event(struct thread_tracker *tracker, const cw_event *event, uint64_t ticks)
{
    struct local_clock *clock = &tracker->sources[event->source].clock;
    struct thread_stack *thread = current_thread(tracker, event->source);
    if (!thread && !(thread = running_thread(tracker, event)))
        return false;
    if (!exception_trace_advance(&tracker->stacks, tracker->is_timed ? &tracker->timer : NULL,
                                 thread, clock, ticks))
        return true;
    if (!(thread = running_thread(tracker, event)))
        return false;
    const cw_exception_trace *trace = &event->exception_trace;
    if ((event->type & ~CW_EVENT_UNSELECTED) == CW_EVENT_EXCEPTION_TRACE)
        exception_trace_follow(&tracker->stacks, thread,
                               exception_routine(tracker, trace->name, trace->interrupt),
                               trace->step);
    else if (event->type == CW_EVENT_WATCHPOINT && event->watchpoint.value_size)
        timer_add_step(&tracker->timer, &(cw_call_step){.begin = clock->now,
                                                        .end = clock->now,
                                                        .value = event->watchpoint.value,
                                                        .comparator = event->watchpoint.comparator,
                                                        .thread = thread->result,
                                                        .source = event->source,
                                                        .kind = CW_STEP_WATCHPOINT});
    return true;
}

/* The time before the first exception and after the last counts towards the load too. */
static void note_itm_time(struct thread_tracker *tracker, const cw_event *event, uint64_t ticks)
{
    const cw_capture *capture = tracker->stacks.table->capture;
    if (tracker->stacks.follows_exception_trace && tracker->is_timed && ticks != CW_NO_TIME &&
        !(event->type & CW_EVENT_UNSELECTED) &&
        tracker->timer.sources.items[event->source].protocol == CW_PROTOCOL_ITM)
        timer_add_moment(&tracker->timer, event->source,
                         cw_capture_nanoseconds(capture, ticks) +
                             tracker->sources[event->source].clock.offset);
}

/* Takes any event but a range. False if out of memory. */
static bool note_event(struct thread_tracker *tracker, const cw_event *event)
{
    struct call_stacks *stacks = &tracker->stacks;
    cw_event_type type = event->type & ~CW_EVENT_UNSELECTED;
    if (tracker->keeps_activity)
        activity_note(&tracker->activity, event);
    if (tracker->is_timed && !stacks->follows_exception_trace)
        interpolation_add_event(&tracker->timer.times, event);
    if (event->source == CW_NO_SOURCE) {
        tracker->losses += type == CW_EVENT_GAP && event->gap.reason == CW_GAP_SEAM;
        return true;
    }
    struct thread_stack *thread = current_thread(tracker, event->source);
    if (type != CW_EVENT_GAP)
        set_blind(tracker, &tracker->sources[event->source], false);
    switch (type) {
    case CW_EVENT_CYCLES:
        /* Those that follow a pause were spent in code that is not seen. */
        if (thread && !thread->is_paused && !event->cycles.unknown && event->type == type)
            stack_add_cycles(stacks, thread, event->cycles.count);
        break;
    case CW_EVENT_EXCEPTION_TRACE:
        return !stacks->follows_exception_trace ||
               note_dwt_event(tracker, event, event->exception_trace.time);
    case CW_EVENT_WATCHPOINT:
        return !stacks->follows_exception_trace ||
               note_dwt_event(tracker, event, event->watchpoint.time);
    case CW_EVENT_PC_SAMPLE:
        note_itm_time(tracker, event, event->pc_sample.time);
        break;
    case CW_EVENT_STIMULUS:
        note_itm_time(tracker, event, event->stimulus.time);
        break;
    case CW_EVENT_CONTEXT:
        note_context(&tracker->sources[event->source], &event->context);
        break;
    case CW_EVENT_EXCEPTION:
        if (!(thread = running_thread(tracker, event)))
            return false;
        stack_take_exception(
            stacks, thread,
            exception_routine(tracker, event->exception.name, event->exception.interrupt),
            &event->exception);
        if (tracker->is_timed && thread->log.count > IDLE_LOG_LIMIT)
            timer_catch_up(&tracker->timer, thread->number - 1);
        break;
    case CW_EVENT_EXCEPTION_RETURN:
        if (thread)
            thread->step = STEP_EXCEPTION_RETURN;
        break;
    case CW_EVENT_GAP:
        note_gap(tracker, event);
        break;
    case CW_EVENT_TRACE_ON:
        (event->trace_on == CW_TRACE_ON_OVERFLOW ? note_loss : note_pause)(tracker, event->source);
        break;
    case CW_EVENT_TRANSACTION:
        if (event->transaction == CW_TRANSACTION_FAILURE)
            note_pause(tracker, event->source);
        break;
    case CW_EVENT_UNKNOWN_PATH:
        note_pause(tracker, event->source);
        break;
    default:
        break;
    }
    return true;
}

static bool begin_capture(struct thread_tracker *tracker, struct range_counts *counts)
{
    struct call_stacks *stacks = &tracker->stacks;
    const cw_capture *capture = stacks->table->capture;
    size_t sources = cw_capture_source_count(capture);
    tracker->has_parallel_cpus = capture_has_parallel_buffers(capture);
    tracker->losses = tracker->blind_sources = 0;
    stacks->follows_exception_trace = stacks->output == OUTPUT_LOG;
    for (size_t i = 0; i < sources; i++) {
        tracker->blind_sources += !capture_selects(capture, i);
        if (capture_selects(capture, i) &&
            protocol_has_flow(cw_capture_source(capture, i)->protocol))
            stacks->follows_exception_trace = false;
    }
    tracker->sources = calloc(sources + 1, sizeof *tracker->sources);
    return tracker->sources && stacks_begin_capture(stacks) &&
           (stacks->output != OUTPUT_SITES || range_counts_begin_ordered(counts)) &&
           (!tracker->is_timed || timer_begin_capture(&tracker->timer)) &&
           (!tracker->keeps_activity || activity_begin(&tracker->activity, sources));
}

bool tracker_add(struct thread_tracker *tracker, struct range_counts *counts,
                 const cw_event *events, size_t count)
{
    if (!tracker->sources && !begin_capture(tracker, counts))
        return false;
    tracker->stacks.events += count;
    for (const cw_event *event = events, *end = events + count; event < end;) {
        if ((event->type & ~CW_EVENT_UNSELECTED) != CW_EVENT_RANGE) {
            if (!note_event(tracker, event++))
                return false;
            continue;
        }
        struct thread_stack *thread = running_thread(tracker, event);
        if (!thread)
            return false;
        const cw_event *first = event;
        uint64_t before = thread_position(thread);
        event = follow_ranges(&tracker->stacks, counts, thread, first, end);
        if (tracker->is_timed)
            interpolation_add_run(&tracker->timer.times, first->source, thread->number - 1,
                                  thread_position(thread) - before);
        tracker->activity.last_source = first->source;
        if (tracker->keeps_activity && thread->is_selected)
            activity_add_ranges(&tracker->activity, first, event, thread_position(thread) - before);
    }
    return true;
}

static void forget_capture(struct thread_tracker *tracker)
{
    for (size_t i = 0; i < tracker->threads.count; i++) {
        free(tracker->threads.items[i].frames.items);
        free(tracker->threads.items[i].log.items);
    }
    TABLE_FREE(tracker->threads);
    map_free(&tracker->exception_routines);
    free(tracker->sources);
    tracker->sources = NULL;
}

void tracker_end_capture(struct thread_tracker *tracker)
{
    for (size_t i = 0; i < tracker->threads.count; i++)
        stack_abandon(&tracker->stacks, &tracker->threads.items[i]);
    timer_end_capture(&tracker->timer, tracker->threads.count);
    stacks_end_capture(&tracker->stacks);
    activity_end(&tracker->activity);
    forget_capture(tracker);
}

void tracker_free(struct thread_tracker *tracker)
{
    forget_capture(tracker);
    timer_free(&tracker->timer);
    activity_free(&tracker->activity);
    stacks_free(&tracker->stacks);
}
