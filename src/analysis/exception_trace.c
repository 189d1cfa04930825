/* Each event counts as one unselected instruction that lasts from the event before it. So the
 * frames, the log and the timer serve as they do for instruction trace. */
#include "analysis/exception_trace.h"

bool exception_trace_advance(struct call_stacks *stacks, struct call_timer *timer,
                             struct thread_stack *thread, struct local_clock *clock, uint64_t ticks)
{
    const cw_capture *capture = stacks->table->capture;
    uint64_t before = clock->now;
    /* Nothing can be measured between an event that has a time and one that has none. */
    if (clock->has_time == (ticks == CW_NO_TIME))
        stack_abandon_to(stacks, thread, 1);
    if (ticks == CW_NO_TIME && clock->has_time)
        return false;
    if (ticks != CW_NO_TIME) {
        uint64_t time = cw_capture_nanoseconds(capture, ticks);
        if (time + clock->offset < before)
            clock->offset = before - time;
        clock->now = time + clock->offset;
        before = clock->has_time ? before : clock->now;
        clock->has_time = true;
    }
    thread->unselected++;
    if (!timer)
        return true;
    if (clock->has_time)
        timer->times.unit = cw_capture_clock(capture) ? CW_TIME_NANOSECONDS : CW_TIME_TICKS;
    timer_take_run(timer, &(struct timed_run){thread->number - 1, thread->source, 1, before,
                                              .rate = (double)(clock->now - before)});
    return true;
}

void exception_trace_follow(struct call_stacks *stacks, struct thread_stack *thread,
                            uint32_t routine, cw_exception_step step)
{
    size_t index = thread->frames.count - 1;
    while (index && thread->frames.items[index].head.routine != routine)
        index--;
    if (step == CW_EXCEPTION_ENTER) {
        /* An exception cannot preempt itself, so if it is active its exit was lost. */
        if (index)
            stack_abandon_to(stacks, thread, index);
        stack_push_exception(stacks, thread, routine, CW_NO_ADDRESS);
        return;
    }
    stack_abandon_to(stacks, thread, index + 1);
    if (step == CW_EXCEPTION_EXIT && index)
        stack_pop_to(stacks, thread, index);
}
