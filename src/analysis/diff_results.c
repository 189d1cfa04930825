/* A diff's results: what two unequal jumps mean, and the change in each function's counts. */
#include "analysis/diff.h"
#include "base/sized.h"
#include "flow/code_bytes.h"
#include "image/module.h"

static cw_frame frame_at_place(const cw_diff *diff, uint64_t place)
{
    if (place >= PLACE_LOST)
        return (cw_frame){.count = 0};
    const cw_module *module = diff->modules.items[place >> PLACE_ADDRESS_BITS].module;
    uint64_t address = replace_low_bits(module ? module->link_base : 0, place, PLACE_ADDRESS_BITS);
    return frame_in_module(module, address, address);
}

/* The size of the instruction that ends at an address, in the thread's present sequence. T32 cannot
 * be read backwards, so that is read from the start of its function. */
static unsigned size_before(const cw_capture *capture, const cw_event *last, uint64_t end)
{
    if (end == last->range.end || last->range.isa != CW_ISA_T32)
        return last->range.last_size;
    cw_location location = cw_capture_locate(capture, last->view, end - 1);
    uint64_t start = location.function ? end - 1 - (location.address - location.function->start)
                                       : MIN(last->range.start, end - 2);
    struct code_bytes code = {.isa = CW_ISA_T32};
    code.size = cw_capture_code(capture, last->view, start, &code.bytes);
    return code_count(code, end - start) == code_count(code, end - start - 2) ? 4 : 2;
}

bool diff_record(cw_diff *diff, int run, const struct run_thread *thread, const cw_event *next,
                 struct path_jump own, struct path_jump other)
{
    /* The run that left the sequence later went straight on where the other left it. */
    uint64_t from = MIN(own.from, other.from), to[2];
    to[run] = own.from == from ? own.to : from;
    to[!run] = other.from == from ? other.to : from;
    if (to[0] == PLACE_LOST || to[1] == PLACE_LOST)
        return false;
    cw_difference *difference = &diff->difference;
    const cw_event *event = from == PLACE_NONE && next ? next : &thread->last;
    difference->run = run;
    difference->source = event->source;
    difference->view = event->view;
    difference->isa = event->range.isa;
    difference->address = CW_NO_ADDRESS;
    for (int i = 0; i < 2; i++)
        diff->next[i] = frame_at_place(diff, to[i]);
    if (from == PLACE_NONE || !thread->tracked) {
        difference->kind = CW_DIFFERENCE_START;
        difference->has_other_code = diff->next[0].count && diff->next[1].count &&
                                     diff->next[0].module != diff->next[1].module;
        return true;
    }
    difference->kind =
        to[0] == PLACE_NONE || to[1] == PLACE_NONE ? CW_DIFFERENCE_END : CW_DIFFERENCE_BRANCH;
    const struct compared_run *at = &diff->runs[run];
    uint64_t end = thread->last.range.end - MIN(own.from - from, thread->last.range.end);
    difference->address = end - size_before(at->table.capture, &thread->last, end);

    /* The thread may have fallen into a later function, or taken an interrupt since. */
    const struct thread_stack *stack = &at->tracker.threads.items[thread->tracked - 1];
    size_t depth = stack->frames.count;
    cw_location location = cw_capture_locate(at->table.capture, event->view, difference->address);
    for (size_t i = depth; --i;) {
        const cw_routine *routine =
            &at->table.routines.items[stack->frames.items[i].head.routine].shown;
        if (routine->module == location.module && routine->function == location.function) {
            depth = i + 1;
            break;
        }
    }
    diff->failed |=
        !backtrace_save(&diff->backtrace, &at->tracker.stacks, stack, depth, difference->address);
    difference->base = diff->backtrace.base;
    return true;
}

static cw_status check_ended(const cw_diff *diff)
{
    return diff->failed ? CW_ERROR_MEMORY : cw_diff_next_run(diff) < 0 ? CW_OK : CW_ERROR_ARGUMENT;
}

cw_status cw_diff_first_sized(const cw_diff *diff, cw_difference *difference,
                              size_t difference_size)
{
    copy_sized(difference, difference_size, &diff->difference, sizeof diff->difference);
    return check_ended(diff);
}

cw_status cw_diff_frames_sized(cw_diff *diff, const cw_frame **frames, size_t *count,
                               size_t frame_size)
{
    cw_status status = check_ended(diff);
    if (status)
        return status;
    bool done =
        backtrace_list(&diff->backtrace, &diff->runs[diff->difference.run].table, &diff->frames);
    done &= ARRAY_GIVE(diff->frames.list, frame_size, frames, count);
    return done ? CW_OK : CW_ERROR_MEMORY;
}

const cw_frame *cw_diff_next(const cw_diff *diff, int run)
{
    return (unsigned)run < 2 && diff->next[run].count ? &diff->next[run] : NULL;
}

uint64_t cw_diff_instructions(const cw_diff *diff, int run)
{
    uint64_t sum = 0;
    for (size_t i = 0; (unsigned)run < 2 && i < diff->runs[run].table.routines.count; i++)
        sum += diff->runs[run].table.routines.items[i].self.instructions;
    return sum;
}

static uint64_t distance(const uint64_t counts[2])
{
    return MAX(counts[0], counts[1]) - MIN(counts[0], counts[1]);
}

static int compare_changes(const void *left, const void *right)
{
    const cw_function_change *a = left, *b = right;
    return COMPARE(distance(b->instructions), distance(a->instructions))
               ?: strcmp(a->name, b->name)
               ?: strcmp(cw_module_path(a->module), cw_module_path(b->module));
}

/* Builds of a program may have different file names, so only names of functions are compared. */
static bool add_changes(cw_diff *diff, int run)
{
    for (size_t i = 0; i < diff->runs[run].table.routines.count; i++) {
        struct routine routine = diff->runs[run].table.routines.items[i];
        if (!routine.shown.module || !routine.self.instructions)
            continue;
        const char *name = function_table_text(&diff->runs->table, "%s", routine.shown.name);
        cw_function_change *change =
            TABLE_GET(diff->changes, (uintptr_t)name, 0,
                      (cw_function_change){.name = name, .module = routine.shown.module});
        if (!change)
            return false;
        change->instructions[run] += routine.self.instructions;
        change->calls[run] += routine.calls;
    }
    return !diff->runs->table.failed;
}

cw_status cw_diff_functions_sized(cw_diff *diff, const cw_function_change **rows, size_t *count,
                                  size_t row_size)
{
    cw_status status = check_ended(diff);
    if (status)
        return status;
    TABLE_FREE(diff->changes);
    bool done = add_changes(diff, 0) && add_changes(diff, 1);
    size_t kept = 0;
    for (size_t i = 0; done && i < diff->changes.count; i++) {
        cw_function_change change = diff->changes.items[i];
        if (change.instructions[0] != change.instructions[1])
            diff->changes.items[kept++] = change;
    }
    diff->changes.count = kept;
    SORT(diff->changes, compare_changes);
    done &= ARRAY_GIVE(diff->changes, row_size, rows, count);
    return done ? CW_OK : CW_ERROR_MEMORY;
}
