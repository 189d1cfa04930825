#include "reader/cortex_m/tasks.h"

#include "capture/builder.h"

/* Marks the view of a held event, with the index of its pending task. No view has these bits. */
#define VIEW_OF_PENDING (VIEW_OF_TASK | VIEW_OF_TASK >> 1)

static uint32_t index_of(const struct tasks *tasks, const struct task *task)
{
    return task - tasks->all.items;
}

static cw_location locate(const struct tasks *tasks, uint32_t address)
{
    return cw_capture_locate(tasks->capture, tasks->view, address);
}

static const char *function_at(const struct tasks *tasks, uint32_t address)
{
    cw_location place = locate(tasks, address);
    return place.function ? cw_function_name(place.module, place.function) : NULL;
}

static bool starts_function(const struct tasks *tasks, uint32_t address)
{
    cw_location place = locate(tasks, address);
    return place.function && place.function->start == place.address;
}

/* The function of the task's oldest frame, which differs from its name after a tail call. */
static const cw_function *bottom_of(const struct tasks *tasks, const struct task *task)
{
    return locate(tasks, task->depth ? task->returns[0] - 1 : task->outermost).function;
}

/* With no room, the running task's record is used again. NULL if out of memory. */
static struct task *new_task(struct tasks *tasks)
{
    for (size_t i = 0; i < tasks->all.count; i++)
        if (tasks->all.items[i].state == TASK_FREE)
            return &tasks->all.items[i];
    if (tasks->all.count == TASK_LIMIT) {
        tasks_settle_before(tasks, UINT64_MAX);
        return tasks_running(tasks);
    }
    tasks->failed |= !ARRAY_PUSH(tasks->all, (struct task){0});
    return tasks->failed ? NULL : &tasks->all.items[tasks->all.count - 1];
}

static void run_unnamed(struct tasks *tasks)
{
    struct task *task = new_task(tasks);
    if (!task)
        return;
    *task = (struct task){TASK_UNNAMED, .resume = NOWHERE, .outermost = NOWHERE};
    tasks->running = index_of(tasks, task);
}

static void run_pending(struct tasks *tasks, uint32_t origin, uint32_t previous)
{
    run_unnamed(tasks);
    struct task *task = tasks_running(tasks);
    task->state = TASK_PENDING;
    task->view_bits = VIEW_OF_PENDING | tasks->running << SOURCE_VIEW_BITS;
    task->origin = task->outermost = origin;
    task->resumed_at = tasks->resumptions;
    task->first_held = held_end(tasks->held);
    task->previous = previous;
}

bool tasks_init(struct tasks *tasks)
{
    run_unnamed(tasks);
    return !tasks->failed;
}

/* Names a task after its outermost function, which is its entry if its start was traced. */
static void name_task(struct tasks *tasks, struct task *task)
{
    const char *function = function_at(tasks, task->outermost);
    if (!function || function == task->function)
        return;
    uint32_t ordinal = 1;
    for (size_t i = 0; i < tasks->all.count; i++) {
        const struct task *other = &tasks->all.items[i];
        if (other->state == TASK_NAMED && other->function == function)
            ordinal = MAX(ordinal, other->ordinal + 1);
    }
    task->state = TASK_NAMED;
    task->function = function;
    task->ordinal = ordinal;
    task->number = task->number ?: ++tasks->named_count;
    task->view_bits =
        task_names_add(tasks->capture->image.task_names, task->number, function, ordinal);
}

static void push(struct task *task, uint32_t return_address)
{
    if (task->depth == TASK_DEPTH)
        memmove(task->returns + 1, task->returns + 2, (--task->depth - 1) * sizeof *task->returns);
    task->returns[task->depth++] = return_address;
}

/* The depth after a return to `address` from `depth`; UINT32_MAX if no frame returns there. */
static uint32_t depth_after(const struct task *task, uint32_t depth, uint32_t address)
{
    while (depth-- && task->returns[depth] != address)
        continue;
    return depth;
}

/* A task's function returns to the start of one that ends the task. */
static void return_outward(struct tasks *tasks, struct task *task, uint32_t address)
{
    if (starts_function(tasks, address))
        return;
    task->outermost = address;
    if (task->state == TASK_PENDING && task->outward_count < OUTWARD_RETURNS)
        task->outward[task->outward_count++] = address;
    if (task->state == TASK_NAMED)
        name_task(tasks, task);
}

/* Some kernels start every task in one function, which calls the task's own. */
static bool is_task_shell(const struct tasks *tasks, uint32_t address)
{
    static const char *const shells[] = {"z_thread_entry", "_tx_thread_shell_entry",
                                         "vPortTaskWrapper"};
    const char *function = function_at(tasks, address);
    for (size_t i = 0; function && i < COUNT_OF(shells); i++)
        if (strcmp(function, shells[i]) == 0)
            return true;
    return false;
}

void tasks_branch(struct tasks *tasks, cw_waypoint waypoint, uint32_t end, uint32_t target)
{
    struct task *task = tasks_running(tasks);
    if (UNLIKELY(task->outermost == NOWHERE))
        task->outermost = end - 1;
    if (waypoint == CW_WAYPOINT_INDIRECT_CALL && !task->depth && task->state == TASK_PENDING &&
        is_task_shell(tasks, end - 1)) {
        task->outermost = target;
    } else if (waypoint == CW_WAYPOINT_CALL || waypoint == CW_WAYPOINT_INDIRECT_CALL) {
        push(task, end);
    } else if (waypoint != CW_WAYPOINT_RETURN) {
        task->depth -= task->depth && task->returns[task->depth - 1] == target;
    } else if (task->depth) {
        uint32_t depth = depth_after(task, task->depth, target);
        task->depth = depth == UINT32_MAX ? task->depth - 1 : depth;
    } else {
        return_outward(tasks, task, target);
    }
}

/* How many of a pending task's outward returns are to a suspended one's callers, and the depth
 * that they leave. -1 if it cannot be that task. */
static int agreement(const struct task *pending, const struct task *task, uint32_t *depth)
{
    if (task->state < TASK_UNNAMED || task->resume != pending->origin || task->resume == NOWHERE ||
        task->suspended_at > pending->resumed_at)
        return -1;
    uint32_t count = 0;
    for (*depth = task->depth; *depth && count < pending->outward_count; count++)
        if ((*depth = depth_after(task, *depth, pending->outward[count])) == UINT32_MAX)
            return -1;
    return count;
}

static bool have_same_callers(const struct task *a, const struct task *b)
{
    return a->depth == b->depth &&
           memcmp(a->returns, b->returns, a->depth * sizeof *a->returns) == 0;
}

struct candidates {
    struct task *best; /* of those that agree most, the one that has waited longest */
    int agreement;
    uint32_t depth;
    bool are_several, differ;
};

static struct candidates find_candidates(const struct tasks *tasks, const struct task *pending)
{
    struct candidates found = {0};
    for (struct task *task = tasks->all.items; task < tasks->all.items + tasks->all.count; task++) {
        uint32_t depth;
        int count = agreement(pending, task, &depth);
        if (count < found.agreement)
            continue;
        bool ties = found.best && count == found.agreement;
        found.are_several = ties;
        found.differ = ties && (found.differ || !have_same_callers(task, found.best));
        if (!ties || task->suspended_at < found.best->suspended_at) {
            found.best = task;
            found.agreement = count;
            found.depth = depth;
        }
    }
    return found;
}

/* `task` goes on as `sequel` has, from `depth` of its own frames. The sequel is freed. */
static void continue_task(struct tasks *tasks, struct task *task, uint32_t depth,
                          struct task *sequel)
{
    task->depth = depth;
    for (uint32_t i = 0; i < sequel->depth; i++)
        push(task, sequel->returns[i]);
    task->resume = sequel->resume;
    task->suspended_at = sequel->suspended_at;
    task->is_stale = false;
    if (tasks->running == index_of(tasks, sequel))
        tasks->running = index_of(tasks, task);
    sequel->state = TASK_FREE;
}

/* An unnamed task may be a named one that was lost track of, which is known by its function. While
 * any such is missing, only a task that is seen to start is surely a new one. */
static struct task *identify(struct tasks *tasks, struct task *task, bool starts)
{
    const cw_function *bottom = bottom_of(tasks, task);
    const char *function = function_at(tasks, task->outermost);
    struct task *found = NULL;
    size_t fitting = 0, stale = 0;
    for (struct task *other = tasks->all.items; other < tasks->all.items + tasks->all.count;
         other++) {
        if (other->state != TASK_NAMED || !other->is_stale)
            continue;
        stale++;
        if (other->function != function && (!bottom || bottom != bottom_of(tasks, other)))
            continue;
        fitting++;
        if (!found || other->suspended_at < found->suspended_at)
            found = other;
    }
    if (fitting > 1 && !starts)
        found->guesses++;
    if (found)
        continue_task(tasks, found, 0, task);
    else if (tasks->has_switched && (starts || !stale))
        name_task(tasks, task);
    return found ?: task;
}

static void give_view(struct tasks *tasks, const struct task *pending, uint32_t view_bits)
{
    struct held_events *held = tasks->held;
    for (size_t i = pending->first_held - held->first_position; i < held->events.count; i++) {
        cw_event *event = &held->events.items[i];
        if (event->source == tasks->source &&
            (event->view & ~SOURCE_VIEW_MASK) == pending->view_bits)
            event->view = (event->view & SOURCE_VIEW_MASK) | view_bits;
    }
}

/* Decides which task a pending one is, unless more of its returns could still tell and it may
 * wait for them. Tasks with the same callers can never be told apart, and are taken in turn. */
static void settle(struct tasks *tasks, struct task *record, bool may_wait)
{
    const struct task pending = *record;
    struct candidates found = find_candidates(tasks, &pending);
    if (found.differ && may_wait)
        return;
    for (size_t i = 0; found.differ && i < tasks->all.count; i++)
        tasks->all.items[i].is_stale |=
            agreement(&pending, &tasks->all.items[i], &(uint32_t){0}) == found.agreement;
    struct task *task = found.best ?: record;
    tasks->has_switched |= pending.previous != NOWHERE && pending.previous != index_of(tasks, task);
    task->guesses += found.are_several;
    if (found.best) {
        continue_task(tasks, task, found.depth, record);
        task->is_stale = found.differ;
        if (pending.outward_count > (uint32_t)found.agreement)
            return_outward(tasks, task, pending.outermost);
    } else {
        task->state = TASK_UNNAMED;
        task->view_bits = 0;
    }
    if (task->state == TASK_UNNAMED)
        task = identify(tasks, task,
                        !found.best && !pending.outward_count &&
                            starts_function(tasks, pending.origin));
    give_view(tasks, &pending, task->view_bits);
}

uint64_t tasks_settle_before(struct tasks *tasks, uint64_t position)
{
    for (;;) {
        struct task *oldest = NULL;
        for (size_t i = 0; i < tasks->all.count; i++) {
            struct task *task = &tasks->all.items[i];
            if (task->state == TASK_PENDING && (!oldest || task->first_held < oldest->first_held))
                oldest = task;
        }
        if (!oldest || oldest->first_held >= position)
            return oldest ? oldest->first_held : UINT64_MAX;
        settle(tasks, oldest, false);
    }
}

/* A pending task that was suspended at `address` is what resumes, if no other was. */
static struct task *find_waiting(struct tasks *tasks, uint32_t address)
{
    struct task *pending = NULL;
    size_t count = 0;
    for (size_t i = 0; i < tasks->all.count; i++) {
        struct task *task = &tasks->all.items[i];
        if (task->state == TASK_FREE || task->resume != address)
            continue;
        count++;
        if (task->state == TASK_PENDING && (!pending || task->first_held > pending->first_held))
            pending = task;
    }
    if (pending && count > 1)
        tasks_settle_before(tasks, pending->first_held + 1);
    return count == 1 ? pending : NULL;
}

/* What ran was a handler whose entry was not seen, or it is not known where it would resume. */
static void abandon_running(struct tasks *tasks)
{
    struct task *task = tasks_running(tasks);
    if (task->state == TASK_PENDING)
        give_view(tasks, task, 0);
    if (task->state == TASK_NAMED)
        task->is_stale = true;
    else
        task->state = TASK_FREE;
}

void tasks_resume(struct tasks *tasks, uint32_t due, uint32_t address, bool may_switch)
{
    /* A fault's handler may step over an instruction. */
    if (!may_switch && due != NOWHERE && address - due <= 4)
        return;
    struct task *task = tasks_running(tasks);
    task->resume = due;
    task->suspended_at = ++tasks->resumptions;
    if (task->outermost == NOWHERE)
        task->outermost = due;
    if (due == NOWHERE)
        abandon_running(tasks);
    else if (task->state == TASK_PENDING)
        settle(tasks, task, true);
    if ((task = find_waiting(tasks, address))) {
        task->resume = NOWHERE;
        tasks->running = index_of(tasks, task);
    } else {
        run_pending(tasks, address, due == NOWHERE ? NOWHERE : tasks->running);
    }
}

void tasks_lose(struct tasks *tasks)
{
    tasks_settle_before(tasks, UINT64_MAX);
    for (size_t i = 0; i < tasks->all.count; i++) {
        struct task *task = &tasks->all.items[i];
        task->is_stale = true;
        if (task->state == TASK_UNNAMED)
            task->state = TASK_FREE;
    }
    if (tasks->has_switched)
        run_pending(tasks, NOWHERE, NOWHERE);
    else
        run_unnamed(tasks);
}
