/* Passes events to the thread tracker, and saves the stack and the history at each fault. Whether
 * a fault was a crash is known only later, so each is held until the code that faulted goes on. */
#include <corewalk/crash.h>

#include "analysis/history.h"
#include "analysis/thread_tracker.h"
#include "base/sized.h"

enum {
    FAULT_LIMIT = 8, /* held for each source; the oldest makes room */
};

struct stop {
    cw_crash_site site;
    struct backtrace backtrace;
    struct history history; /* only for a fault */
    uint64_t position;      /* how many instructions the source had run */

    /* To tell when a fault's thread goes on. */
    uint32_t thread;
    size_t depth;
    uint64_t fragment, gaps;
};

struct crash_source {
    struct history history;
    struct stop end;
    struct stop faults[FAULT_LIMIT]; /* oldest first */
    size_t fault_count;
    uint64_t instructions, time, handled_faults;
    cw_event last;  /* the last selected range; of type 0 and empty before the first */
    bool has_moved; /* since `end` was saved */
    bool is_m_profile;
};

struct cw_crash {
    struct function_table table;
    struct thread_tracker tracker;
    struct range_counts counts; /* unused at this detail */
    struct crash_source *sources;
    size_t source_count;
    size_t open_faults;

    ARRAY(const struct stop *) stops; /* those of `sites` */
    ARRAY(cw_crash_site) sites;
    struct frame_list frames, lines;
};

cw_status cw_crash_new(const cw_capture *capture, cw_crash **result)
{
    cw_crash *crash = *result = calloc(1, sizeof *crash);
    size_t count = cw_capture_source_count(capture);
    if (!crash || !function_table_init(&crash->table) ||
        !tracker_init(&crash->tracker, &crash->table, CW_PROFILE_TOTALS) ||
        !(crash->sources = calloc(count + 1, sizeof *crash->sources))) {
        cw_crash_free(crash);
        *result = NULL;
        return CW_ERROR_MEMORY;
    }
    crash->table.capture = capture;
    crash->tracker.joins_threads = false; /* so that each has its own count of gaps */
    crash->source_count = count;
    for (size_t i = 0; i < count; i++) {
        crash->sources[i].time = CW_NO_TIME;
        crash->sources[i].is_m_profile = cw_capture_source(capture, i)->core == CW_CORE_M;
    }
    return CW_OK;
}

static void free_stop(struct stop *stop)
{
    free(stop->backtrace.frames.items);
    free(stop->history.events.items);
}

void cw_crash_free(cw_crash *crash)
{
    if (!crash)
        return;
    for (size_t i = 0; crash->sources && i < crash->source_count; i++) {
        free(crash->sources[i].history.events.items);
        free_stop(&crash->sources[i].end);
        for (size_t j = 0; j < FAULT_LIMIT; j++)
            free_stop(&crash->sources[i].faults[j]);
    }
    free(crash->sources);
    tracker_free(&crash->tracker);
    function_table_free(&crash->table);
    free(crash->stops.items);
    free(crash->sites.items);
    free(crash->frames.list.items);
    free(crash->lines.list.items);
    free(crash);
}

static bool is_fault(const cw_exception *exception)
{
    static const char *const names[] = {
        /* M profile */
        "HardFault", "MemManage", "BusFault", "UsageFault", "SecureFault", "Lockup",
        /* ETMv4 and ETE */
        "Data fault", "Instruction fault", "Alignment", "Trap", "System error", "Instruction debug",
        /* ETMv3 and PTM */
        "Data abort", "Prefetch abort", "Asynchronous data abort", "Undefined instruction"};
    for (size_t i = 0; exception->interrupt < 0 && exception->name && i < COUNT_OF(names); i++)
        if (*exception->name == *names[i] && strcmp(exception->name, names[i]) == 0)
            return true;
    return false;
}

/* The thread that ran on a source last. It must have run something. */
static const struct thread_stack *last_thread(const cw_crash *crash, size_t source)
{
    return &crash->tracker.threads.items[crash->tracker.sources[source].last_thread - 1];
}

static uint64_t gaps_of(const cw_crash *crash, uint32_t thread)
{
    const struct thread_tracker *tracker = &crash->tracker;
    return tracker->stacks.results.items[tracker->threads.items[thread - 1].result].shown.gaps;
}

/* The trace may end here, as far as anything selected or any known stack goes. */
static void save_end(cw_crash *crash, size_t index)
{
    struct crash_source *source = &crash->sources[index];
    if (!source->has_moved)
        return;
    source->has_moved = false;
    const struct thread_stack *thread = last_thread(crash, index);
    const cw_event *last = &source->last;
    struct stop *end = &source->end;
    end->site = (cw_crash_site){index,
                                last->view,
                                .address = last->range.end - last->range.last_size,
                                .isa = last->range.isa,
                                .offset = last->offset,
                                .time = source->time};
    bool is_here = thread->source == index;
    crash->table.failed |= !backtrace_save(&end->backtrace, &crash->tracker.stacks, thread,
                                           is_here ? thread->frames.count : 1, end->site.address);
    if (!is_here) {
        end->backtrace.view = last->view;
        end->backtrace.base = CW_BASE_MOVED;
    }
    /* An interrupt or a halt that ends the trace came before the next instruction. */
    const struct saved_frame *frames = end->backtrace.frames.items;
    if (end->backtrace.frames.count > 1 && frames[0].kind == CW_FRAME_EXCEPTION &&
        !frames[1].follows_its_call && frames[1].address != CW_NO_ADDRESS) {
        end->site.address = frames[1].address;
        end->site.view = thread->view;
    }
}

/* Its arrays move to the end of the list, for the next fault to use. */
static void drop_fault(cw_crash *crash, struct crash_source *source, size_t index)
{
    struct stop dropped = source->faults[index];
    crash->open_faults -= dropped.site.outcome == CW_FAULT_FATAL;
    memmove(&source->faults[index], &source->faults[index + 1],
            (--source->fault_count - index) * sizeof dropped);
    source->faults[source->fault_count] = dropped;
}

/* The tracker has just taken the exception. */
static void save_fault(cw_crash *crash, const cw_event *event)
{
    struct crash_source *source = &crash->sources[event->source];
    const struct thread_stack *thread = last_thread(crash, event->source);
    if (source->fault_count == FAULT_LIMIT)
        drop_fault(crash, source, 0);
    struct stop *fault = &source->faults[source->fault_count++];
    uint64_t address = stack_top(thread)->return_address;
    cw_location place = cw_capture_locate(crash->table.capture, event->view, address);
    bool is_in_sequence = source->last.range.end == address || !place.function;
    fault->site = (cw_crash_site){
        event->source,
        event->view,
        CW_FAULT_FATAL,
        event->exception.name,
        address,
        .isa = is_in_sequence ? source->last.range.isa : place.function->isa,
        .offset = event->offset,
        .time = source->time,
    };
    fault->position = source->instructions;
    fault->thread = thread->number;
    fault->depth = thread->frames.count;
    fault->fragment = thread->fragment;
    fault->gaps = gaps_of(crash, thread->number);
    crash->open_faults++;
    crash->table.failed |= !backtrace_save(&fault->backtrace, &crash->tracker.stacks, thread,
                                           MAX(fault->depth - 1, 1), address) ||
                           !history_copy(&fault->history, &source->history);
}

/* The handler may return to the instruction, step over it, or land further out, as the kernel does
 * from a bad copy and siglongjmp from a signal. */
static bool goes_on(const struct stop *fault, const struct thread_stack *thread, uint64_t address)
{
    return address - fault->site.address <= 4 ||
           (thread->fragment == fault->fragment && thread->frames.count < fault->depth);
}

/* The tracker has just taken a range that may follow a return from an exception. A thread can come
 * back on any source. */
static void check_faults(cw_crash *crash, const cw_event *event)
{
    const struct thread_stack *thread = last_thread(crash, event->source);
    for (size_t i = 0; i < crash->source_count; i++) {
        struct crash_source *source = &crash->sources[i];
        bool is_alive = false;
        for (size_t j = source->fault_count; j--;) {
            struct stop *fault = &source->faults[j];
            if (fault->site.outcome != CW_FAULT_FATAL || fault->thread != thread->number)
                continue;
            /* A thread that survives a later fault has survived one whose return was lost. */
            if (!goes_on(fault, thread, event->range.start) &&
                !(is_alive && fault->gaps != gaps_of(crash, thread->number)))
                continue;
            is_alive = true;
            if (source->is_m_profile) {
                fault->site.outcome = CW_FAULT_RETURNED;
                crash->open_faults--;
            } else {
                source->handled_faults++;
                drop_fault(crash, source, j);
            }
        }
    }
}

static void track(cw_crash *crash, const cw_event *events, size_t count)
{
    crash->table.failed |= !tracker_add(&crash->tracker, &crash->counts, events, count);
}

/* Takes ranges up to a change of source or view, or a return from an exception. */
static const cw_event *add_ranges(cw_crash *crash, const cw_event *first, const cw_event *end)
{
    struct crash_source *source = &crash->sources[first->source];
    const uint64_t header = load((const uint8_t *)first, sizeof header);
    const cw_event *event = first;
    uint64_t instructions = 0;
    do
        instructions += event->range.instructions;
    while (event++->range.waypoint != CW_WAYPOINT_EXCEPTION_RETURN && event < end &&
           load((const uint8_t *)event, sizeof header) == header);

    bool is_selected = first->type == CW_EVENT_RANGE;
    uint32_t number = crash->tracker.sources[first->source].last_thread;
    if (!is_selected)
        save_end(crash, first->source);
    bool may_resume =
        crash->open_faults && (!number || crash->tracker.sources[first->source].is_paused ||
                               last_thread(crash, first->source)->view != first->view ||
                               last_thread(crash, first->source)->step >= STEP_EXCEPTION);
    track(crash, first, may_resume);
    if (may_resume && !crash->table.failed)
        check_faults(crash, first);
    track(crash, first + may_resume, event - first - may_resume);
    if (is_selected) {
        crash->table.failed |= !history_add(&source->history, first, event - first);
        source->instructions += instructions;
        source->last = event[-1];
        source->has_moved = true;
    }
    return event;
}

static void add_other(cw_crash *crash, const cw_event *event)
{
    struct crash_source *source = &crash->sources[event->source];
    cw_event_type type = event->type & ~CW_EVENT_UNSELECTED;
    if ((type == CW_EVENT_GAP && event->gap.reason != CW_GAP_NO_IMAGE) ||
        (type == CW_EVENT_TRACE_ON && event->trace_on == CW_TRACE_ON_OVERFLOW) ||
        event->type == (CW_EVENT_EXCEPTION | CW_EVENT_UNSELECTED))
        save_end(crash, event->source);
    track(crash, event, 1);
    if (crash->table.failed)
        return;
    if (type == CW_EVENT_TIMESTAMP && !event->timestamp.local)
        source->time = event->timestamp.value;
    if (event->type == CW_EVENT_EXCEPTION && is_fault(&event->exception))
        save_fault(crash, event);
    if (event->type == CW_EVENT_EXCEPTION ||
        (event->type == CW_EVENT_GAP && source->history.events.count))
        crash->table.failed |= !history_add(&source->history, event, 1);
}

cw_status cw_crash_add(cw_crash *crash, const cw_event *events, size_t count)
{
    crash->stops.count = 0;
    track(crash, events, 0); /* which makes the tracker's sources */
    for (const cw_event *event = events; !crash->table.failed && event < events + count;) {
        if (event->source == CW_NO_SOURCE)
            track(crash, event++, 1);
        else if (event->source >= crash->source_count)
            return CW_ERROR_ARGUMENT;
        else if ((event->type & ~CW_EVENT_UNSELECTED) == CW_EVENT_RANGE)
            event = add_ranges(crash, event, events + count);
        else
            add_other(crash, event++);
    }
    return crash->table.failed ? CW_ERROR_MEMORY : CW_OK;
}

/* On an M-profile core a fault is never routine, so a loss after it casts no doubt on it. */
static cw_fault_outcome outcome_of(const cw_crash *crash, const struct stop *fault)
{
    bool is_doubtful = !crash->sources[fault->site.source].is_m_profile &&
                       fault->gaps != gaps_of(crash, fault->thread);
    return is_doubtful ? CW_FAULT_UNKNOWN : fault->site.outcome;
}

/* The last fault with the worst outcome, or NULL. */
static const struct stop *choose_fault(const cw_crash *crash, const struct crash_source *source)
{
    const struct stop *chosen = NULL;
    for (const struct stop *fault = source->faults; fault < source->faults + source->fault_count;
         fault++)
        if (!chosen || outcome_of(crash, fault) <= outcome_of(crash, chosen))
            chosen = fault;
    return chosen;
}

static bool add_site(cw_crash *crash, const struct crash_source *source, const struct stop *stop)
{
    cw_crash_site site = stop->site;
    site.base = stop->backtrace.base;
    site.handled_faults = source->handled_faults;
    if (site.fault) {
        site.outcome = outcome_of(crash, stop);
        site.instructions_after = source->instructions - stop->position;
    }
    if (source->instructions)
        site.last_function =
            frame_at(crash->table.capture, source->end.site.view, source->end.site.address)
                .function;
    return ARRAY_PUSH(crash->stops, stop) && ARRAY_PUSH(crash->sites, site);
}

cw_status cw_crash_sites_sized(cw_crash *crash, const cw_crash_site **sites, size_t *count,
                               size_t site_size)
{
    bool done = !crash->table.failed;
    crash->stops.count = crash->sites.count = 0;
    for (size_t i = 0; done && i < crash->source_count; i++) {
        const struct crash_source *source = &crash->sources[i];
        save_end(crash, i);
        if (source->fault_count)
            done = add_site(crash, source, choose_fault(crash, source));
    }
    for (size_t i = 0; done && i < crash->source_count; i++) {
        const struct crash_source *source = &crash->sources[i];
        if (!source->fault_count && source->instructions)
            done = add_site(crash, source, &source->end);
    }
    done &= ARRAY_GIVE(crash->sites, site_size, sites, count);
    return done && !crash->table.failed ? CW_OK : CW_ERROR_MEMORY;
}

cw_status cw_crash_frames_sized(cw_crash *crash, size_t site, const cw_frame **frames,
                                size_t *count, size_t frame_size)
{
    if (site >= crash->stops.count)
        return CW_ERROR_ARGUMENT;
    bool done = backtrace_list(&crash->stops.items[site]->backtrace, &crash->table, &crash->frames);
    done &= ARRAY_GIVE(crash->frames.list, frame_size, frames, count);
    return done ? CW_OK : CW_ERROR_MEMORY;
}

cw_status cw_crash_history_sized(cw_crash *crash, size_t site, size_t limit, const cw_frame **lines,
                                 size_t *count, uint64_t *instructions, size_t frame_size)
{
    if (site >= crash->stops.count)
        return CW_ERROR_ARGUMENT;
    const struct stop *stop = crash->stops.items[site];
    bool done = history_list(
        stop->site.fault ? &stop->history : &crash->sources[stop->site.source].history,
        crash->table.capture, stop->site.view,
        stop->site.fault ? stop->site.address : CW_NO_ADDRESS, limit, &crash->lines, instructions);
    done &= ARRAY_GIVE(crash->lines.list, frame_size, lines, count);
    return done ? CW_OK : CW_ERROR_MEMORY;
}
