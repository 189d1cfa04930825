/* Between two runs of a thread there may be a pause, in which it ran unseen or was switched out.
 * The pause passes where the log says that the thread resumed. So a system call whose handler is
 * not traced lasts as long as the pause, and a call that returned before it does not. */
#include "analysis/call_timer.h"

enum {
    SPARE_PARTS = 64
};

static void fail_unless(struct call_timer *timer, bool done)
{
    if (UNLIKELY(!done))
        timer->stacks->table->failed = true;
}

bool timer_begin_capture(struct call_timer *timer)
{
    struct function_table *table = timer->stacks->table;
    timer->latencies.table = table;
    timer->switched_out = function_table_label(table, "switched out");
    timer->spans = calloc(cw_capture_source_count(table->capture) + 1, sizeof *timer->spans);
    timer->sources.count = 0;
    for (size_t i = 0; i < cw_capture_source_count(table->capture); i++)
        fail_unless(timer, ARRAY_PUSH(timer->sources, *cw_capture_source(table->capture, i)));
    return timer->spans &&
           interpolation_begin(&timer->times, table->capture, timer_take_run, timer);
}

void timer_add_step(struct call_timer *timer, const cw_call_step *step)
{
    if (timer->keeps_steps)
        fail_unless(timer, ARRAY_PUSH(timer->steps, *step));
}

/* Adds the entry of an open call; NULL if out of memory. It is filled in where it lies, since
 * copying it just after would stall. */
ALWAYS_INLINE cw_call_step *add_entry(struct call_timer *timer, const struct timed_thread *thread,
                                      size_t depth)
{
    if (UNLIKELY(!ARRAY_RESERVE(timer->steps, timer->steps.count + 1))) {
        fail_unless(timer, false);
        return NULL;
    }
    const struct open_call *call = &thread->calls.items[depth];
    cw_call_step *step = &timer->steps.items[timer->steps.count++];
    step->name = timer->stacks->table->routines.items[call->routine].shown.name;
    step->begin = step->end = call->entry.time;
    step->off_cpu = step->interrupts = 0;
    step->call = call->call;
    step->routine = call->routine;
    step->thread = thread->result;
    step->depth = depth;
    step->source = thread->source;
    step->kind = CW_STEP_ENTER;
    step->flags = (call->call ? 0 : CW_STEP_ENTRY_UNSEEN) |
                  (call->flags & LOGGED_EXCEPTION ? CW_STEP_EXCEPTION : 0);
    return step;
}

/* Something is selected beneath all of the open calls. */
ALWAYS_INLINE void show_calls(struct call_timer *timer, struct timed_thread *thread)
{
    for (size_t i = thread->shown; timer->keeps_steps && i < thread->calls.count; i++)
        add_entry(timer, thread, i);
    thread->shown = thread->calls.count;
}

ALWAYS_INLINE void add_part(struct call_timer *timer, struct timed_thread *thread,
                            struct call_part part)
{
    if (timer->latencies.slowest)
        fail_unless(timer, ARRAY_PUSH(thread->parts, part));
}

/* Keeps the parts of the innermost call few. */
ALWAYS_INLINE void limit_parts(struct call_timer *timer, struct timed_thread *thread)
{
    struct open_call *call = &thread->calls.items[MAX(thread->calls.count, 1) - 1];
    if (UNLIKELY(thread->parts.count > call->part_limit)) {
        latencies_sum_parts(&timer->latencies, &thread->parts, call->first_part);
        call->part_limit = 2 * thread->parts.count - call->first_part + SPARE_PARTS;
    }
}

static void add_switched_out(struct call_timer *timer, struct timed_thread *thread, uint64_t end)
{
    uint64_t begin = thread->now.time;
    thread->now.off_cpu += end - begin;
    if (thread->calls.count) {
        add_part(timer, thread, (struct call_part){end - begin, 1, timer->switched_out});
        limit_parts(timer, thread);
    }
    if (!(thread->resumption & LOGGED_SELECTED))
        return;
    timer_add_step(timer,
                   &(cw_call_step){
                       .name = timer->stacks->table->routines.items[timer->switched_out].shown.name,
                       .begin = begin,
                       .end = end,
                       .routine = timer->switched_out,
                       .thread = thread->result,
                       .depth = thread->shown,
                       .source = thread->source,
                       .kind = CW_STEP_SWITCHED_OUT,
                   });
    if (timer->keeps_timeline && (!timer->times.counts_by_source || timer->timeline.has_tasks))
        timeline_add(&timer->timeline,
                     (struct timeline_call){
                         .position = thread->now.position,
                         .length = 1 + interpolation_instructions_in(&timer->times, end - begin),
                         .begin_time = begin,
                         .end_time = end,
                         .result = thread->result,
                         .routine = timer->switched_out,
                     });
}

/* Lets the pause before a run pass. A thread's time never runs backwards, so that calls nest. */
NEVER_INLINE static void pass_pause(struct call_timer *timer, struct timed_thread *thread,
                                    uint64_t begin)
{
    if (begin > thread->now.time && thread->has_run && thread->resumption & LOGGED_SWITCH)
        add_switched_out(timer, thread, begin);
    thread->now.time = MAX(thread->now.time, begin);
    thread->has_run = true;
    thread->resumption = 0;
}

ALWAYS_INLINE void enter(struct call_timer *timer, struct timed_thread *thread,
                         const struct logged_step *step)
{
    if (UNLIKELY(!ARRAY_RESERVE(thread->calls, thread->calls.count + 1))) {
        fail_unless(timer, false);
        return;
    }
    struct open_call *call = &thread->calls.items[thread->calls.count++];
    if (UNLIKELY(step->flags & LOGGED_CALLER)) {
        /* It takes the place of the call that revealed it, and so began when that did. */
        call->callees =
            thread->now.time - call->entry.time - (thread->now.off_cpu - call->entry.off_cpu);
    } else {
        /* Copying it whole would make a wide load wait for the narrow stores just before. */
        call->entry.position = thread->now.position;
        call->entry.time = thread->now.time;
        call->entry.off_cpu = thread->now.off_cpu;
        call->entry.interrupts = thread->now.interrupts;
        call->callees = 0;
        if (thread->calls.count == 1)
            thread->parts.count = 0;
        call->first_part = thread->parts.count;
        call->part_limit = thread->parts.count + SPARE_PARTS;
    }
    call->call = step->value;
    call->routine = step->routine;
    call->flags = step->flags;
    thread->exceptions += (step->flags & LOGGED_EXCEPTION) != 0;
    if (step->flags & LOGGED_SELECTED)
        show_calls(timer, thread);
}

static void add_to_timeline(struct call_timer *timer, const struct timed_thread *thread,
                            const struct open_call *call, uint64_t instructions)
{
    uint64_t length = thread->now.position - call->entry.position;
    if (length > timer->timeline.too_short)
        timeline_add(&timer->timeline,
                     (struct timeline_call){call->entry.position, length, instructions,
                                            call->entry.time, thread->now.time, thread->result,
                                            .routine = call->routine});
}

ALWAYS_INLINE void leave(struct call_timer *timer, struct timed_thread *thread,
                         const struct logged_step *step)
{
    if (UNLIKELY(!thread->calls.count))
        return; /* memory ran out */
    size_t depth = --thread->calls.count;
    struct open_call *call = &thread->calls.items[depth];
    struct measured_call measured = {
        .call = call->call,
        .begin = call->entry.time,
        .duration = thread->now.time - call->entry.time,
        .off_cpu = thread->now.off_cpu - call->entry.off_cpu,
        .interrupts = thread->now.interrupts - call->entry.interrupts,
        .routine = call->routine,
        .thread = thread->result,
    };
    uint64_t on_cpu = measured.duration - measured.off_cpu;
    if (UNLIKELY(call->flags & LOGGED_EXCEPTION)) {
        measured.nesting = thread->exceptions--;
        if (timer->stacks->table->routines.items[call->routine].role != ROLE_SYSTEM_CALL)
            thread->now.interrupts = call->entry.interrupts + on_cpu;
    }
    if (depth)
        call[-1].callees += on_cpu;
    bool is_cut = step->flags & LOGGED_CUT;
    if (timer->measures_latency) {
        add_part(timer, thread, (struct call_part){on_cpu - call->callees, 1, call->routine});
        if (call->call && call->flags & LOGGED_SELECTED && LIKELY(!is_cut))
            latencies_add(&timer->latencies, &measured, &thread->parts, call->first_part);
        else if (call->call && call->flags & LOGGED_SELECTED)
            latencies_add_unfinished(&timer->latencies, call->routine);
        limit_parts(timer, thread);
    }
    if (depth >= thread->shown)
        return;
    thread->shown = depth;
    cw_call_step *left = timer->keeps_steps ? add_entry(timer, thread, depth) : NULL;
    if (left) {
        left->kind = CW_STEP_LEAVE;
        left->end = thread->now.time;
        left->off_cpu = measured.off_cpu;
        left->interrupts = measured.interrupts;
        left->flags |= is_cut ? CW_STEP_RETURN_UNSEEN : 0;
    }
    if (timer->keeps_timeline && (step->value || timer->stacks->follows_exception_trace))
        add_to_timeline(timer, thread, call, step->value);
}

/* `begin` is when the run that follows began. */
ALWAYS_INLINE void replay(struct call_timer *timer, struct timed_thread *thread,
                          const struct logged_step *step, uint64_t begin)
{
    if (step->kind == LOGGED_LEAVE) {
        leave(timer, thread, step);
    } else if (LIKELY(step->kind == LOGGED_ENTER)) {
        if (UNLIKELY(thread->resumption))
            pass_pause(timer, thread, begin);
        enter(timer, thread, step);
    } else if (step->kind == LOGGED_SELECT) {
        thread->is_selected = step->flags & LOGGED_SELECTED;
    } else {
        thread->resumption |= step->flags | LOGGED_PAUSE;
        if (!(step->flags & LOGGED_RETURNED))
            pass_pause(timer, thread, begin);
    }
}

static void end_turn(struct call_timer *timer, uint16_t source)
{
    const struct source_span *span = &timer->spans[source];
    if (span->thread && span->last > span->since)
        timer_add_step(timer, &(cw_call_step){.begin = span->since,
                                              .end = span->last,
                                              .thread = span->thread - 1,
                                              .source = source,
                                              .kind = CW_STEP_ON_CPU});
}

void timer_add_moment(struct call_timer *timer, uint16_t source, uint64_t time)
{
    struct source_span *span = &timer->spans[source];
    if (!span->has_begun)
        *span = (struct source_span){time, time, .has_begun = true};
    span->last = MAX(span->last, time);
}

/* Notes that a thread ran selected code on its source. */
static void extend_span(struct call_timer *timer, const struct timed_thread *thread, uint64_t begin)
{
    struct source_span *span = &timer->spans[thread->source];
    if (!span->has_begun)
        timer_add_moment(timer, thread->source, begin);
    if (span->thread != thread->result + 1) {
        end_turn(timer, thread->source);
        span->thread = thread->result + 1;
        span->since = MAX(span->last, begin);
    }
    span->last = MAX(span->last, thread->now.time);
}

/* NULL if out of memory. */
static struct timed_thread *timed_thread(struct call_timer *timer, uint32_t index)
{
    while (timer->timed.count <= index) {
        if (!ARRAY_PUSH(timer->timed, (struct timed_thread){0})) {
            fail_unless(timer, false);
            return NULL;
        }
    }
    timer->timed.items[index].result = (*timer->threads)[index].result;
    return &timer->timed.items[index];
}

static void drop_replayed(struct thread_stack *stack, struct timed_thread *thread)
{
    size_t left = stack->log.count - thread->replayed;
    if (thread->replayed <= left)
        return;
    memmove(stack->log.items, stack->log.items + thread->replayed, left * sizeof *stack->log.items);
    stack->log.count = left;
    thread->replayed = 0;
}

/* What is logged at the very end of the run waits for the next, which may come after a pause. */
void timer_take_run(void *self, const struct timed_run *timed)
{
    struct call_timer *timer = self;
    struct thread_stack *stack = &(*timer->threads)[timed->owner];
    struct timed_thread *thread = timed_thread(timer, timed->owner);
    if (!thread)
        return;
    timer->unit = timer->times.unit;
    thread->source = timed->source;
    bool has_own_clock = stack->can_migrate && timer->times.counts_by_source;
    const struct timed_run run = has_own_clock ? run_starting_at(timed, thread->now.time) : *timed;
    const uint64_t first = thread->now.position, end = first + run.instructions;
    const uint64_t begin = run_time(&run, 0);
    const struct logged_step *step = stack->log.items + thread->replayed,
                             *last = stack->log.items + stack->log.count;
    bool has_resumed = false;
    for (const struct logged_step *next = step; next < last && next->position == first; next++)
        has_resumed |= next->kind == LOGGED_RESUME;
    if (!has_resumed)
        thread->resumption |= LOGGED_PAUSE; /* as between two timestamps while it slept */
    for (; step < last && step->position == first; step++)
        replay(timer, thread, step, begin);
    pass_pause(timer, thread, begin);

    while (thread->now.position < end) {
        /* Up to the next change of selection. */
        uint64_t since = thread->now.time;
        bool is_selected = thread->is_selected;
        if (is_selected)
            show_calls(timer, thread);
        for (; step < last && step->position < end && thread->is_selected == is_selected; step++) {
            if (step->position != thread->now.position) {
                thread->now.position = step->position;
                thread->now.time = MAX(thread->now.time, run_time(&run, step->position - first));
            }
            replay(timer, thread, step, begin);
        }
        if (thread->is_selected == is_selected) {
            thread->now.position = end;
            thread->now.time = MAX(thread->now.time, run_time(&run, run.instructions));
        }
        if (is_selected && has_own_clock)
            timer->elapsed += thread->now.time - since;
        else if (is_selected)
            extend_span(timer, thread, since);
        else if (timer->spans[run.source].thread) {
            end_turn(timer, run.source);
            timer->spans[run.source].thread = 0;
        }
        for (; step < last && step->position == thread->now.position && step->position < end;
             step++)
            replay(timer, thread, step, begin);
    }
    thread->replayed = step - stack->log.items;
    drop_replayed(stack, thread);
}

void timer_catch_up(struct call_timer *timer, uint32_t index)
{
    struct thread_stack *stack = &(*timer->threads)[index];
    struct timed_thread *thread = timed_thread(timer, index);
    if (!thread || thread->now.position != thread_position(stack))
        return;
    while (thread->replayed < stack->log.count)
        replay(timer, thread, &stack->log.items[thread->replayed++], thread->now.time);
    drop_replayed(stack, thread);
}

uint64_t timer_elapsed(const struct call_timer *timer)
{
    uint64_t elapsed = timer->elapsed;
    for (size_t i = 0; i < timer->times.log_count; i++)
        elapsed += timer->spans[i].last - timer->spans[i].first;
    return elapsed;
}

static void forget_capture(struct call_timer *timer)
{
    for (size_t i = 0; i < timer->timed.count; i++) {
        free(timer->timed.items[i].calls.items);
        free(timer->timed.items[i].parts.items);
    }
    timer->timed.count = 0;
    interpolation_free(&timer->times);
    free(timer->spans);
    timer->spans = NULL;
}

void timer_end_capture(struct call_timer *timer, size_t thread_count)
{
    if (!timer->times.logs)
        return;
    interpolation_finish(&timer->times);
    fail_unless(timer, !timer->times.failed);
    if (timer->times.unit != CW_TIME_NONE)
        timer->unit = timer->times.unit;
    timer->timeline.has_timestamps |= timer->unit <= CW_TIME_TICKS;
    for (size_t i = 0; i < thread_count; i++)
        timer_catch_up(timer, i);
    for (size_t i = 0; i < timer->times.log_count; i++)
        end_turn(timer, i);
    timer->elapsed = timer_elapsed(timer);
    forget_capture(timer);
}

void timer_free(struct call_timer *timer)
{
    forget_capture(timer);
    free(timer->timed.items);
    free(timer->steps.items);
    free(timer->sources.items);
    timeline_free(&timer->timeline);
    latencies_free(&timer->latencies);
}
