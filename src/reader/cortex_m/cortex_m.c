/* Follows how exceptions nest, to know when a core is in Thread mode. */
#include "reader/cortex_m/cortex_m.h"

#include <inttypes.h>

#include "capture/builder.h"
#include "capture/defaults.h"
#include "image/vector_table.h"
#include "protocol/m_profile.h"
#include "reader/cortex_m/tasks.h"
#include "reader/explanation.h"
#include "reader/selection/batch_stage.h"
#include "reader/selection/selection.h"

enum {
    NESTING_LIMIT = 32,
    HOLD_LIMIT = 1 << 13, /* events; then a task is identified by what has been seen */
    RESET = 1,
    SVCALL = 11,
    PENDSV = 14,
};

#define NONE UINT64_MAX

struct core {
    bool is_followed, is_mtb;
    struct tasks tasks;
    uint32_t depth, return_addresses[NESTING_LIMIT];
    bool is_returning; /* from an exception, to an address that is not known yet */
    bool may_switch;   /* as for tasks_resume, since Thread mode was left */
    uint64_t entering; /* the position of an exception whose handler is not known yet, or NONE */
    uint8_t branch;    /* the waypoint of a branch whose target is not known yet */
    uint32_t branch_end;
};

struct cortex_m {
    struct batch_stage batch;
    const cw_capture *capture;
    vector_list vectors; /* sorted by address */
    /* By exception number, if every table that has a handler of its own for it agrees. */
    const char *handler_names[M_PROFILE_EXCEPTIONS];
    struct held_events held;
    struct core *cores; /* by source */
    size_t core_count;
    uint64_t taken; /* events */
    bool failed;
};

static bool has_m_profile_flow(const cw_source *source)
{
    return source->protocol == CW_PROTOCOL_MTB ||
           (source->core == CW_CORE_M && protocol_has_flow(source->protocol));
}

bool cortex_m_is_needed(const cw_capture *capture)
{
    if (!capture->image.task_names || !capture->image.modules.list.count)
        return false;
    for (size_t i = 0; i < capture->sources.count; i++) {
        const cw_source *source = cw_capture_source(capture, i);
        if (has_m_profile_flow(source) || source->protocol == CW_PROTOCOL_ITM)
            return true;
    }
    return false;
}

/* The vector that leads to an address: any if `number` is 0. */
static const struct vector *find_vector(const struct cortex_m *stage, uint32_t view,
                                        uint64_t address, unsigned number)
{
    cw_location place = cw_capture_locate(stage->capture, view, address);
    const struct vector *vectors = stage->vectors.items;
    size_t count = stage->vectors.count;
    for (size_t i = BISECT(j, 0, count, vectors[j].address < place.address);
         i < count && vectors[i].address == place.address; i++)
        if (vectors[i].module == place.module && (!number || vectors[i].number == number))
            return &vectors[i];
    return NULL;
}

/* As in IPSR; 0 for an MTB's, and for those that run no handler, such as a debugger's halt. */
static unsigned number_of(const cw_exception *exception)
{
    if (exception->interrupt >= 0)
        return exception->interrupt + M_PROFILE_FIRST_INTERRUPT;
    unsigned number = M_PROFILE_FIRST_INTERRUPT;
    while (--number && strcmp(exception->name, m_profile_exception(number, 0).name) != 0)
        continue;
    return number;
}

static void enter_handler(struct cortex_m *stage, struct core *core, uint64_t address)
{
    cw_event *event = &stage->held.events.items[core->entering - stage->held.first_position];
    cw_exception *exception = &event->exception;
    unsigned number = number_of(exception);
    core->entering = NONE;
    const struct vector *vector = !number || exception->interrupt >= 0
                                      ? find_vector(stage, core->tasks.view, address, number)
                                      : NULL;
    if (vector && vector->name && !number) {
        number = vector->number;
        cw_exception numbered = m_profile_exception(number, number);
        numbered.return_address = exception->return_address;
        numbered.flags = exception->flags;
        *exception = numbered;
    }
    if (vector && vector->name && exception->interrupt >= 0)
        exception->name = vector->name;
    core->may_switch |= !number || number == SVCALL || number == PENDSV;
}

ALWAYS_INLINE void hold(struct cortex_m *stage, const struct core *core, const cw_event *event)
{
    cw_event *held = &stage->held.events.items[stage->held.events.count++];
    *held = *event;
    if (core->is_followed)
        held->view = event->view | tasks_running(&core->tasks)->view_bits;
}

static void hold_exception(struct cortex_m *stage, struct core *core, const cw_event *event)
{
    core->entering = held_end(&stage->held);
    core->is_returning = false;
    hold(stage, core, event);
}

static uint32_t innermost_return(const struct core *core)
{
    return core->depth ? core->return_addresses[core->depth - 1] : NOWHERE;
}

static void push_exception(struct core *core, uint32_t return_address)
{
    if (core->depth == NESTING_LIMIT)
        core->depth--;
    core->return_addresses[core->depth++] = return_address;
}

/* An MTB records tail-chaining as a return to the next handler. */
static void return_to(struct cortex_m *stage, struct core *core, const cw_event *next,
                      uint64_t address)
{
    uint32_t due = innermost_return(core);
    if (core->is_mtb && address != due && find_vector(stage, next->view, address, 0)) {
        cw_event chained = *next;
        chained.type = CW_EVENT_EXCEPTION;
        chained.exception =
            (cw_exception){CW_NO_ADDRESS, "unknown", 0, -1, CW_EXCEPTION_TAIL_CHAINED};
        if (!core->depth)
            push_exception(core, NOWHERE);
        hold_exception(stage, core, &chained);
        enter_handler(stage, core, address);
        return;
    }
    core->is_returning = false;
    if (core->depth && --core->depth)
        return;
    tasks_resume(&core->tasks, due, address, core->may_switch);
    core->may_switch = false;
}

/* Execution has come to an address, which `next` tells. */
ALWAYS_INLINE void arrive(struct cortex_m *stage, struct core *core, const cw_event *next,
                          uint64_t address)
{
    if (UNLIKELY(core->entering != NONE))
        enter_handler(stage, core, address);
    else if (UNLIKELY(core->is_returning))
        return_to(stage, core, next, address);
    else if (core->branch > CW_WAYPOINT_BRANCH && core->branch <= CW_WAYPOINT_RETURN &&
             !core->depth)
        tasks_branch(&core->tasks, core->branch, core->branch_end, address);
    core->branch = CW_WAYPOINT_NONE;
}

static void lose(struct core *core)
{
    core->depth = core->branch = 0;
    core->is_returning = core->may_switch = false;
    core->entering = NONE;
    tasks_lose(&core->tasks);
}

static void take_exception(struct cortex_m *stage, struct core *core, const cw_event *event)
{
    const cw_exception *exception = &event->exception;
    unsigned number = number_of(exception);
    bool has_address = exception->return_address != CW_NO_ADDRESS;
    bool chains =
        exception->flags & CW_EXCEPTION_TAIL_CHAINED || (core->is_returning && !has_address);
    if (has_address && !chains)
        arrive(stage, core, event, exception->return_address);
    core->branch = CW_WAYPOINT_NONE;
    if (number == RESET)
        lose(core);
    if (number == RESET || (!number && !core->is_mtb)) {
        hold(stage, core, event);
        return;
    }
    if (!chains || !core->depth)
        push_exception(core, has_address && !chains ? exception->return_address : NOWHERE);
    hold_exception(stage, core, event);
}

static void follow(struct cortex_m *stage, struct core *core, const cw_event *event)
{
    switch (event->type) {
    case CW_EVENT_RANGE:
        arrive(stage, core, event, event->range.start);
        core->branch = event->range.flags & CW_RANGE_TAKEN ? event->range.waypoint : 0;
        core->branch_end = event->range.end;
        break;
    case CW_EVENT_EXCEPTION:
        take_exception(stage, core, event);
        return;
    case CW_EVENT_EXCEPTION_RETURN:
        core->entering = NONE;
        core->is_returning = true;
        break;
    case CW_EVENT_ADDRESS:
        arrive(stage, core, event, event->address);
        break;
    case CW_EVENT_GAP:
        if (event->gap.reason != CW_GAP_NO_IMAGE) {
            hold(stage, core, event); /* it ends the stack of the task that was running */
            lose(core);
            return;
        }
        arrive(stage, core, event, event->gap.address);
        core->branch = CW_WAYPOINT_INDIRECT_BRANCH; /* the unseen code may return */
        break;
    case CW_EVENT_TRACE_ON:
        if (event->trace_on != CW_TRACE_ON_DEBUG_EXIT)
            lose(core);
        break;
    default:
        break;
    }
    hold(stage, core, event);
}

/* Waits no longer for what would change the events before a position. */
static void settle_before(struct cortex_m *stage, uint64_t position)
{
    for (struct core *core = stage->cores; core < stage->cores + stage->core_count; core++) {
        if (core->entering < position)
            core->entering = NONE;
        tasks_settle_before(&core->tasks, position);
    }
}

/* Gives the events that nothing still to come can change. */
static bool release(struct cortex_m *stage)
{
    struct held_events *held = &stage->held;
    uint64_t ready = held_end(held);
    for (struct core *core = stage->cores; core < stage->cores + stage->core_count; core++) {
        uint64_t pending = tasks_settle_before(&core->tasks, 0);
        ready = MIN(ready, MIN(core->entering, pending));
        stage->failed |= core->tasks.failed;
    }
    size_t count = ready - held->first_position, given = stage->batch.output.count;
    if (!count || stage->failed || !ARRAY_RESERVE(stage->batch.output, given + count))
        return !count && !stage->failed;
    memcpy(stage->batch.output.items + given, held->events.items, count * sizeof(cw_event));
    stage->batch.output.count += count;
    held->events.count -= count;
    held->first_position = ready;
    memmove(held->events.items, held->events.items + count, held->events.count * sizeof(cw_event));
    return true;
}

static void name_traced_exception(const struct cortex_m *stage, cw_exception_trace *traced)
{
    if (traced->interrupt >= 0 && stage->handler_names[traced->number])
        traced->name = stage->handler_names[traced->number];
}

static bool take(struct batch_stage *batch, const cw_event *events, size_t count)
{
    struct cortex_m *stage = (struct cortex_m *)batch;
    struct held_events *held = &stage->held;
    if (!ARRAY_RESERVE(held->events, held->events.count + 2 * count))
        return false;
    for (const cw_event *event = events; event < events + count; event++) {
        struct core *core = &stage->cores[MIN(event->source, stage->core_count)];
        if (core->is_followed && event->view <= SOURCE_VIEW_MASK) {
            core->tasks.view = event->view;
            follow(stage, core, event);
        } else {
            cw_event *copy = &held->events.items[held->events.count++];
            *copy = *event;
            if (event->type == CW_EVENT_EXCEPTION_TRACE)
                name_traced_exception(stage, &copy->exception_trace);
        }
        /* This is done at fixed positions, so that results do not depend on batches. */
        if (UNLIKELY(++stage->taken % HOLD_LIMIT == 0))
            settle_before(stage, held_end(held) - HOLD_LIMIT);
    }
    if (batch->is_drained && (batch->is_stopped || !capture_is_described(stage->capture)))
        settle_before(stage, UINT64_MAX);
    return release(stage);
}

static void destroy(struct batch_stage *batch)
{
    struct cortex_m *stage = (struct cortex_m *)batch;
    for (size_t i = 0; i < stage->core_count; i++)
        free(stage->cores[i].tasks.all.items);
    free(stage->cores);
    free(stage->held.events.items);
    free(stage->vectors.items);
}

static int compare_vectors(const void *left, const void *right)
{
    const struct vector *a = left, *b = right;
    return COMPARE(a->address, b->address) ?: COMPARE(a->number, b->number);
}

/* A bootloader and its application each have a table. A DWT does not say which is in use. */
static bool read_vectors(struct cortex_m *stage)
{
    const struct modules *modules = &stage->capture->image.modules;
    for (size_t i = 0; i < modules->list.count; i++)
        if (!vector_table_read(modules->list.items[i], &stage->vectors))
            return false;
    ARRAY_SORT(stage->vectors, compare_vectors);
    bool disagree[M_PROFILE_EXCEPTIONS] = {0};
    for (size_t i = 0; i < stage->vectors.count; i++) {
        const struct vector *vector = &stage->vectors.items[i];
        const char **name = &stage->handler_names[vector->number];
        if (!vector->name)
            continue;
        disagree[vector->number] |= *name && strcmp(*name, vector->name) != 0;
        *name = disagree[vector->number] ? NULL : vector->name;
    }
    return true;
}

static bool add_cores(struct cortex_m *stage)
{
    size_t count = cw_capture_source_count(stage->capture);
    if (!(stage->cores = calloc(count + 1, sizeof *stage->cores)))
        return false;
    for (; stage->core_count < count; stage->core_count++) {
        const cw_source *source = cw_capture_source(stage->capture, stage->core_count);
        struct core *core = &stage->cores[stage->core_count];
        *core = (struct core){has_m_profile_flow(source),
                              source->protocol == CW_PROTOCOL_MTB,
                              {stage->capture, &stage->held, .source = stage->core_count},
                              .entering = NONE};
        /* Without a table, an MTB's tail-chained handlers would pass for tasks. */
        core->is_followed &= !core->is_mtb || stage->vectors.count;
        if (core->is_followed && !tasks_init(&core->tasks))
            return false;
    }
    return true;
}

struct stage *cortex_m_new(struct stage *below, const cw_capture *capture,
                           const cw_decoder_options *options)
{
    static const struct batch_stage_kind kind = {sizeof(struct cortex_m), take, .destroy = destroy};
    struct cortex_m *stage = batch_stage_new(&kind, below, options);
    if (!stage)
        return NULL;
    stage->capture = capture;
    if (read_vectors(stage) && add_cores(stage))
        return &stage->batch.stage;
    stage_free(&stage->batch.stage);
    return NULL;
}

/* One finding for all the selected tasks that have the function of `first`. */
static void explain_guesses(const struct cortex_m *stage, const struct tasks *tasks,
                            const struct task *first, struct explanation *explanation)
{
    const cw_selection *selection = stage->batch.options->selection;
    uint64_t guesses = 0;
    bool is_selected = !selection;
    for (const struct task *task = tasks->all.items; task < tasks->all.items + tasks->all.count;
         task++) {
        if (task->state != TASK_NAMED || task->function != first->function)
            continue;
        if (task < first)
            return;
        guesses += task->guesses;
        is_selected = is_selected || selection_has_thread(selection, task->view_bits);
    }
    if (!guesses || !is_selected)
        return;
    explain(explanation,
            "The tasks that run %s look alike when they wait at the same place. At %" PRIu64
            " switch%s, the one that had waited longest was taken to be next.",
            first->function, guesses, guesses == 1 ? "" : "es");
    conclude(explanation, "tasks-alike",
             "Their sum is exact. For each one's own figures, give it its own entry function.");
}

bool cortex_m_explain(const struct stage *stage, struct findings *findings)
{
    const struct cortex_m *self = (const struct cortex_m *)stage;
    struct explanation explanation = {.findings = findings};
    for (size_t i = 0; i < self->core_count; i++) {
        const struct tasks *tasks = &self->cores[i].tasks;
        for (size_t j = 0; j < tasks->all.count; j++)
            if (tasks->all.items[j].state == TASK_NAMED)
                explain_guesses(self, tasks, &tasks->all.items[j], &explanation);
    }
    return !explanation.failed;
}
