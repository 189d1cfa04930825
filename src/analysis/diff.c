/* Passes each run's events to its own thread tracker, with interrupts marked as unselected, and
 * compares the paths on the way. A jump is compared when the second run comes to it, so that run's
 * stack is the stack of both. */
#include "analysis/diff.h"

#include "image/identity.h"

enum {
    GRANULE_BITS = 8,
    GRANULE_SLOT_BITS = 15,
    COPIED_EVENTS = 64,
    WATCHED_JUMPS = 64,
};

cw_status cw_diff_new(const cw_capture *first, const cw_capture *second, cw_diff **result)
{
    cw_diff *diff = calloc(1, sizeof *diff);
    bool done = diff && ARRAY_PUSH(diff->modules, (struct diff_module){NULL});
    for (int i = 0; done && i < 2; i++) {
        struct compared_run *run = &diff->runs[i];
        run->table.capture = i ? second : first;
        run->sources =
            calloc(cw_capture_source_count(run->table.capture) + 1, sizeof *run->sources);
        run->granules = calloc(1 << GRANULE_SLOT_BITS, sizeof *run->granules);
        done = run->sources && run->granules && function_table_init(&run->table) &&
               tracker_init(&run->tracker, &run->table, CW_PROFILE_TOTALS);
    }
    if (!done)
        cw_diff_free(diff);
    *result = done ? diff : NULL;
    return done ? CW_OK : CW_ERROR_MEMORY;
}

void cw_diff_free(cw_diff *diff)
{
    if (!diff)
        return;
    for (struct compared_run *run = diff->runs; run < diff->runs + 2; run++) {
        tracker_free(&run->tracker);
        function_table_free(&run->table);
        free(run->sources);
        TABLE_FREE(run->threads);
        map_free(&run->namesakes);
        map_free(&run->module_numbers);
        free(run->granules);
    }
    for (size_t i = 0; i < diff->paths.count; i++)
        path_close(&diff->paths.items[i]);
    TABLE_FREE(diff->paths);
    TABLE_FREE(diff->modules);
    TABLE_FREE(diff->changes);
    free(diff->backtrace.frames.items);
    free(diff->frames.list.items);
    free(diff);
}

int cw_diff_next_run(const cw_diff *diff)
{
    const struct compared_run *runs = diff->runs;
    if (runs[0].has_ended || runs[1].has_ended)
        return !runs[0].has_ended ? 0 : !runs[1].has_ended ? 1 : -1;
    return runs[1].jumps < runs[0].jumps;
}

static uint64_t locate_place(cw_diff *diff, struct compared_run *run, uint32_t view,
                             uint64_t address)
{
    cw_location location = cw_capture_locate(run->table.capture, view, address);
    uint64_t *number = map_get(&run->module_numbers, (uintptr_t)location.module, 0);
    if (number && !*number && location.module) {
        const struct diff_module *known = TABLE_GET(diff->modules, module_identity(location.module),
                                                    0, (struct diff_module){location.module});
        diff->failed |= !known;
        *number = known ? known - diff->modules.items : 0;
    }
    diff->failed |= !number;
    return replace_low_bits(number ? *number << PLACE_ADDRESS_BITS : 0, location.address,
                            PLACE_ADDRESS_BITS);
}

/* A granule that two modules share is not cached. */
NEVER_INLINE static uint64_t fill_granule(cw_diff *diff, struct compared_run *run,
                                          struct granule *granule, uint32_t view, uint64_t address)
{
    uint64_t place = locate_place(diff, run, view, address), offset = place - address;
    uint64_t first = address >> GRANULE_BITS << GRANULE_BITS;
    uint64_t ends[] = {first, first + (1 << GRANULE_BITS) - 1};
    bool is_uniform = place >> PLACE_ADDRESS_BITS;
    for (size_t i = 0; is_uniform && i < COUNT_OF(ends); i++) {
        uint64_t end = locate_place(diff, run, view, ends[i]);
        is_uniform = end - ends[i] == offset || !(end >> PLACE_ADDRESS_BITS);
    }
    if (is_uniform)
        *granule = (struct granule){address >> GRANULE_BITS, offset, view + UINT64_C(1)};
    return offset;
}

/* What to add to an address to make it a place. */
ALWAYS_INLINE uint64_t offset_at(cw_diff *diff, struct compared_run *run, struct granule *granules,
                                 uint32_t view, uint64_t address)
{
    uint64_t number = address >> GRANULE_BITS;
    struct granule *granule =
        &granules[(number + (number >> GRANULE_SLOT_BITS) * 0x9e37 + view * UINT64_C(0x3779)) %
                  (1 << GRANULE_SLOT_BITS)];
    if (LIKELY(granule->number == number && granule->view_from_1 == view + UINT64_C(1)))
        return granule->offset;
    return fill_granule(diff, run, granule, view, address);
}

static void close_path(cw_diff *diff, struct path_comparison *path)
{
    diff->waiting -= path_lead(path);
    path_close(path);
}

/* The path that is furthest out of step makes room. */
NEVER_INLINE static void give_up_a_path(cw_diff *diff)
{
    struct path_comparison *furthest = diff->paths.items;
    for (size_t i = 1; i < diff->paths.count; i++)
        if (path_lead(&diff->paths.items[i]) > path_lead(furthest))
            furthest = &diff->paths.items[i];
    close_path(diff, furthest);
    diff->difference.met_limit = true;
}

/* Takes all of some jumps; or none, if one differs from the jump that waits for it. */
static bool try_jumps(cw_diff *diff, int side, struct path_comparison *path,
                      const struct path_jump *jumps, size_t count)
{
    size_t paired = path->leader != side ? MIN(path_lead(path), count) : 0;
    if (paired) {
        if (jumps->to == PLACE_LOST ||
            memcmp(jumps, &path->waiting.items[path->first], paired * sizeof *jumps) != 0)
            return false;
        path_take(path, paired);
        diff->waiting -= paired;
        diff->difference.branches +=
            paired - (jumps->from == PLACE_NONE || jumps->to == PLACE_NONE);
    }
    if (paired < count && !path->is_closed) {
        diff->failed |= !path_wait(path, side, jumps + paired, count - paired);
        diff->waiting += count - paired;
        if (diff->waiting > CW_DIFF_LEAD_LIMIT)
            give_up_a_path(diff);
    }
    return true;
}

/* The tracker must have come up to the jump. `next` is the event that it leads to, or NULL. */
static void take_jump(cw_diff *diff, int side, struct run_thread *thread, const cw_event *next,
                      uint64_t to)
{
    struct path_comparison *path = &diff->paths.items[thread->path];
    struct path_jump jump = {thread->place, to};
    thread->place = to;
    diff->difference.precedes_gap |= to == PLACE_LOST && path->watched[side];
    if (diff->difference.kind || try_jumps(diff, side, path, &jump, 1))
        return;
    const struct path_jump *others = &path->waiting.items[path->first];
    bool is_difference = diff_record(diff, side, thread, next, jump, *others);
    diff->difference.met_gap |= !is_difference;
    /* Damaged trace can decode to a few wrong branches before it is noticed. */
    size_t seen = MIN(path_lead(path), WATCHED_JUMPS);
    for (size_t i = 0; is_difference && i < seen; i++)
        diff->difference.precedes_gap |= others[i].to == PLACE_LOST;
    close_path(diff, path);
    path->watched[side] = is_difference ? WATCHED_JUMPS : 0;
    path->watched[!side] = is_difference ? WATCHED_JUMPS - seen : 0;
}

static void track(cw_diff *diff, struct compared_run *run, const cw_event *events, size_t count)
{
    diff->failed |= !tracker_add(&run->tracker, &run->counts, events, count);
}

static void track_unselected(cw_diff *diff, struct compared_run *run, const cw_event *events,
                             size_t count)
{
    cw_event copies[COPIED_EVENTS];
    for (size_t taken; count; events += taken, count -= taken) {
        taken = MIN(count, COPIED_EVENTS);
        for (size_t i = 0; i < taken; i++) {
            copies[i] = events[i];
            copies[i].type |= CW_EVENT_UNSELECTED;
        }
        track(diff, run, copies, taken);
    }
}

static struct run_thread new_thread(cw_diff *diff, struct compared_run *run, const char *name)
{
    /* Both runs keep their names in one table, so that equal names are equal pointers. */
    uintptr_t key = (uintptr_t)function_table_text(&diff->runs->table, "%s", name ?: "");
    uint64_t *namesakes = map_get(&run->namesakes, key, 0);
    uint64_t ordinal = namesakes ? (*namesakes)++ : 0;
    const struct path_comparison *path =
        TABLE_GET(diff->paths, key, ordinal, (struct path_comparison){.first = 0});
    diff->failed |= !namesakes || !path;
    return (struct run_thread){path ? path - diff->paths.items : 0, .place = PLACE_NONE};
}

/* NULL if out of memory. */
static struct run_thread *find_thread(cw_diff *diff, struct compared_run *run,
                                      const cw_event *event)
{
    struct run_source *source = &run->sources[event->source];
    if (!source->thread || source->view != event->view) {
        cw_thread known = cw_capture_thread(run->table.capture, event->view);
        bool can_migrate = known.tid > 0 && known.pid >= 0;
        const struct run_thread *thread =
            TABLE_GET(run->threads, known.tid, can_migrate ? 0 : event->source + 1,
                      new_thread(diff, run, known.name));
        diff->failed |= !thread;
        source->thread = thread ? thread - run->threads.items + 1 : 0;
        source->view = event->view;
        source->is_settled = false;
    }
    return diff->failed ? NULL : &run->threads.items[source->thread - 1];
}

static bool is_interrupted(const struct compared_run *run, size_t source)
{
    const struct thread_stack *thread =
        &run->tracker.threads.items[run->tracker.sources[source].last_thread - 1];
    for (const struct stack_frame *frame = stack_top(thread); frame > thread->frames.items; frame--)
        if (frame->head.kind == FRAME_EXCEPTION && !frame_is_system_call(&run->table, frame))
            return true;
    return false;
}

/* Code that goes on exactly where an interrupt stopped it is the same thread, even under another
 * context ID. The tracker would give it a new stack, so the context waits for the next address. */
static void hold_context(struct run_source *source, const cw_event *event)
{
    source->held_context = *event;
    source->has_held_context = !source->has_alias || source->alias != event->context.context_id;
}

static void release_context(cw_diff *diff, struct compared_run *run, struct run_source *source,
                            uint64_t address)
{
    if (source->has_held_context) {
        source->has_alias = source->awaits_return && address == source->return_address;
        source->alias = source->held_context.context.context_id;
        if (!source->has_alias)
            track(diff, run, &source->held_context, 1);
    }
    source->awaits_return = source->has_held_context = false;
}

/* Whether an exception has returned shows only at the next address. An empty range takes the
 * tracker there without counting anything. */
static void settle(cw_diff *diff, struct compared_run *run, const cw_event *event, uint64_t address)
{
    cw_event arrival = {CW_EVENT_RANGE | CW_EVENT_UNSELECTED, event->id, event->source, event->view,
                        .range = {address, address, .flags = CW_RANGE_TAKEN}};
    struct run_source *source = &run->sources[event->source];
    track(diff, run, &arrival, 1);
    source->is_settled = true;
    source->is_interrupted = !diff->failed && is_interrupted(run, event->source);
}

static void note_loss(cw_diff *diff, int side, struct run_thread *thread)
{
    if (thread->has_lost_trace)
        take_jump(diff, side, thread, NULL, PLACE_LOST);
    thread->has_lost_trace = false;
}

/* Moves `place` past some ranges of one view, and returns how many jumps that took. Whether a range
 * follows a jump cannot be predicted, so the loop has no branch on that. */
static size_t list_jumps(cw_diff *diff, struct compared_run *run, const cw_event *events,
                         size_t count, uint64_t *place, struct path_jump *jumps)
{
    struct granule *granules = run->granules;
    struct path_jump *next = jumps;
    uint64_t from = *place;
    uint32_t view = events->view;
    for (const cw_event *event = events; event < events + count; event++) {
        uint64_t offset = offset_at(diff, run, granules, view, event->range.start);
        uint64_t to = event->range.start + offset;
        *next = (struct path_jump){from, to};
        next += to != from;
        from = event->range.end + offset;
    }
    *place = from;
    return next - jumps;
}

/* Ranges among which the runs may part are taken singly, so that the stack is right for each. */
static void compare_ranges(cw_diff *diff, int side, struct run_thread *thread,
                           const cw_event *events, size_t count)
{
    struct compared_run *run = &diff->runs[side];
    struct path_comparison *path = &diff->paths.items[thread->path];
    struct path_jump *jumps = diff->jumps;
    note_loss(diff, side, thread);
    for (size_t most = COMPARED_RANGES; count;) {
        size_t taken = path->watched[side] ? 1 : MIN(count, most), found = 0;
        uint64_t place = thread->place;
        if (path->watched[side])
            path->watched[side] -= events->range.start != thread->last.range.end;
        if (!diff->difference.kind)
            found = list_jumps(diff, run, events, taken, &place, jumps);
        if (found && taken == 1) {
            take_jump(diff, side, thread, events, jumps->to);
        } else if (found && !try_jumps(diff, side, path, jumps, found)) {
            most = 1;
            continue;
        }
        run->jumps += found;
        track(diff, run, events, taken);
        thread->place = place;
        thread->last = events[taken - 1];
        thread->tracked = diff->failed ? 0 : run->tracker.sources[events->source].last_thread;
        events += taken;
        count -= taken;
    }
}

/* Takes ranges up to a change of source or view, or a return from an exception. */
static const cw_event *add_ranges(cw_diff *diff, int side, const cw_event *first,
                                  const cw_event *end)
{
    struct compared_run *run = &diff->runs[side];
    struct run_source *source = &run->sources[first->source];
    const uint64_t header = load((const uint8_t *)first, sizeof header);
    const cw_event *event = first;
    while (event++->range.waypoint != CW_WAYPOINT_EXCEPTION_RETURN && event < end &&
           load((const uint8_t *)event, sizeof header) == header)
        continue;
    struct run_thread *thread = find_thread(diff, run, first);
    if (!thread)
        return end;
    release_context(diff, run, source, first->range.start);
    if (!source->is_settled)
        settle(diff, run, first, first->range.start);
    if (source->is_interrupted || first->type != CW_EVENT_RANGE)
        track_unselected(diff, run, first, event - first);
    else
        compare_ranges(diff, side, thread, first, event - first);
    source->is_settled = event[-1].range.waypoint != CW_WAYPOINT_EXCEPTION_RETURN;
    return event;
}

/* An exception at a branch's target is the first sign of where the branch went. The stack moves on
 * there, so the jump is compared first. */
static void add_exception(cw_diff *diff, int side, const cw_event *event)
{
    struct compared_run *run = &diff->runs[side];
    struct run_source *source = &run->sources[event->source];
    struct run_thread *thread = find_thread(diff, run, event);
    uint64_t address = event->exception.return_address;
    const uint8_t *code;
    release_context(diff, run, source, address);
    bool is_counted = source->is_settled && !source->is_interrupted;
    if (thread && is_counted && event->type == CW_EVENT_EXCEPTION && !thread->has_lost_trace &&
        thread->place != PLACE_NONE &&
        cw_capture_code(run->table.capture, event->view, address, &code)) {
        uint64_t place = address + offset_at(diff, run, run->granules, event->view, address);
        run->jumps += place != thread->place;
        if (place != thread->place)
            take_jump(diff, side, thread, event, place);
    }
    (is_counted ? track : track_unselected)(diff, run, event, 1);
    source->is_settled = false;
    source->return_address = address;
    source->awaits_return = !diff->failed && is_interrupted(run, event->source);
}

static void add_other(cw_diff *diff, struct compared_run *run, const cw_event *event)
{
    cw_event_type type = event->type & ~CW_EVENT_UNSELECTED;
    if (type == CW_EVENT_CONTEXT && event->context.flags & CW_CONTEXT_HAS_CONTEXT_ID) {
        hold_context(&run->sources[event->source], event);
        return;
    }
    track(diff, run, event, 1);
    if (event->source == CW_NO_SOURCE)
        return;
    struct run_source *source = &run->sources[event->source];
    if (type == CW_EVENT_EXCEPTION_RETURN || type == CW_EVENT_TRACE_ON || type == CW_EVENT_GAP)
        source->is_settled = false;
    bool is_loss = type == CW_EVENT_UNKNOWN_PATH ||
                   (type == CW_EVENT_TRACE_ON && event->trace_on == CW_TRACE_ON_OVERFLOW) ||
                   (type == CW_EVENT_GAP && event->gap.reason != CW_GAP_NO_IMAGE &&
                    event->gap.reason != CW_GAP_TRUNCATED);
    struct run_thread *thread = source->thread ? &run->threads.items[source->thread - 1] : NULL;
    if (is_loss && thread && thread->place != PLACE_NONE)
        thread->has_lost_trace = true;
}

/* What still waits then is of a thread that only one run has. */
static void end_run(cw_diff *diff, int side)
{
    struct compared_run *run = &diff->runs[side];
    for (size_t i = 0; i < run->threads.count; i++) {
        struct run_thread *thread = &run->threads.items[i];
        note_loss(diff, side, thread);
        if (thread->place != PLACE_NONE)
            take_jump(diff, side, thread, NULL, PLACE_NONE);
    }
    run->has_ended = true;
    tracker_end_capture(&run->tracker);
    for (int i = 0; diff->runs[!side].has_ended && i < 2; i++) {
        for (size_t j = 0; !diff->difference.kind && j < diff->runs[i].threads.count; j++) {
            const struct run_thread *thread = &diff->runs[i].threads.items[j];
            const struct path_comparison *path = &diff->paths.items[thread->path];
            if (path_lead(path) && path->leader == i)
                diff_record(diff, i, thread, &thread->last, path->waiting.items[path->first],
                            (struct path_jump){PLACE_NONE, PLACE_NONE});
        }
    }
}

cw_status cw_diff_add(cw_diff *diff, int run, const cw_event *events, size_t count)
{
    if ((unsigned)run > 1 || diff->runs[run].has_ended)
        return CW_ERROR_ARGUMENT;
    struct compared_run *own = &diff->runs[run];
    size_t sources = cw_capture_source_count(own->table.capture);
    if (!count && !diff->failed)
        end_run(diff, run);
    for (const cw_event *event = events; count && !diff->failed && event < events + count;) {
        cw_event_type type = event->type & ~CW_EVENT_UNSELECTED;
        bool needs_source =
            type == CW_EVENT_RANGE || type == CW_EVENT_EXCEPTION || type == CW_EVENT_CONTEXT;
        if (event->source >= sources && (needs_source || event->source != CW_NO_SOURCE))
            return CW_ERROR_ARGUMENT;
        if (type == CW_EVENT_RANGE)
            event = add_ranges(diff, run, event, events + count);
        else if (type == CW_EVENT_EXCEPTION)
            add_exception(diff, run, event++);
        else
            add_other(diff, own, event++);
    }
    diff->failed |= diff->runs[0].table.failed || diff->runs[1].table.failed;
    return diff->failed ? CW_ERROR_MEMORY : CW_OK;
}
