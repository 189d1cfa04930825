/* Turns the call stack's frames into those that a debugger would show. */
#include "analysis/backtrace.h"

#include "image/functions.h"

enum {
    /* Of a deeper stack only the two ends are saved, so that a save takes a bounded time. */
    INNER_FRAMES = 256,
    OUTER_FRAMES = 64,
    DEEPEST_INLINING = 32,
};

bool frame_is_system_call(const struct function_table *table, const struct stack_frame *frame)
{
    const char *label = table->routines.items[frame->head.routine].shown.name;
    return !strcmp(label, "[Call]") || !strcmp(label, "[SVC]") || !strcmp(label, "[SVCall]") ||
           !strcmp(label, "[SMC]");
}

static struct saved_frame save_frame(const struct function_table *table,
                                     const struct stack_frame *frame, bool is_innermost,
                                     uint64_t address)
{
    struct saved_frame saved = {address, 1, frame->head.routine, .kind = CW_FRAME_FUNCTION};
    const struct stack_frame *callee = frame + 1;
    if (frame->head.kind == FRAME_EXCEPTION) {
        saved.kind = CW_FRAME_EXCEPTION;
        saved.address = CW_NO_ADDRESS;
    } else if (!is_innermost && callee->head.kind == FRAME_EXCEPTION) {
        saved.address = callee->return_address;
        saved.follows_its_call = frame_is_system_call(table, callee);
    } else if (!is_innermost) {
        saved.kind = callee->head.kind == FRAME_CALL ? CW_FRAME_FUNCTION : CW_FRAME_TAIL_CALLER;
        saved.address = callee->origin;
        saved.follows_its_call = true;
    }
    return saved;
}

static bool add_saved(struct backtrace *backtrace, struct saved_frame frame)
{
    size_t count = backtrace->frames.count;
    struct saved_frame *last = count ? &backtrace->frames.items[count - 1] : NULL;
    if (!last || last->kind != frame.kind || last->address != frame.address ||
        last->routine != frame.routine)
        return ARRAY_PUSH(backtrace->frames, frame);
    last->count += frame.count;
    return true;
}

bool backtrace_save(struct backtrace *backtrace, const struct call_stacks *stacks,
                    const struct thread_stack *thread, size_t depth, uint64_t address)
{
    const struct stack_frame *frames = thread->frames.items;
    backtrace->frames.count = 0;
    backtrace->view = thread->view;
    bool has_gaps = stacks->results.items[thread->result].shown.gaps;
    bool was_entered = depth > 1 && frames[1].head.is_start && frames[1].head.kind == FRAME_CALL;
    /* A dynamic linker jumps to the program's start. */
    bool has_start = frames[MIN(depth - 1, 1)].head.role == ROLE_START ||
                     frames[MIN(depth - 1, 2)].head.role == ROLE_START;
    if (has_start || (was_entered && !has_gaps))
        backtrace->base = CW_BASE_ENTRY;
    else
        backtrace->base = has_gaps ? CW_BASE_GAP : CW_BASE_TRACE_START;

    /* A jump to where there is no code has no frame of its own. */
    const uint8_t *code;
    bool is_in_code = cw_capture_code(stacks->table->capture, thread->view, address, &code);
    bool is_apart = address != CW_NO_ADDRESS && (depth == 1 || !is_in_code);
    if (is_apart && !add_saved(backtrace, (struct saved_frame){address, 1, .routine = UINT32_MAX}))
        return false;
    for (size_t i = depth - 1; i > 0; i--) {
        struct saved_frame frame = save_frame(stacks->table, &frames[i], i == depth - 1, address);
        if (is_apart && i == depth - 1 && frame.kind == CW_FRAME_FUNCTION) {
            frame.address = thread->last_end;
            frame.follows_its_call = true;
        }
        if (depth - i > INNER_FRAMES && i > OUTER_FRAMES + 1) {
            frame = (struct saved_frame){CW_NO_ADDRESS, i - OUTER_FRAMES, .kind = CW_FRAME_OMITTED};
            i = OUTER_FRAMES + 1;
        }
        if (!add_saved(backtrace, frame))
            return false;
    }
    return true;
}

static cw_frame locate_frame(cw_location place, uint64_t address)
{
    return (cw_frame){
        .address = address,
        .module = place.module,
        .module_address = place.address,
        .function = place.function ? cw_function_name(place.module, place.function) : NULL,
        .count = 1,
    };
}

cw_frame frame_in_module(const cw_module *module, uint64_t module_address, uint64_t address)
{
    const cw_function *function = module ? functions_seek(module, module_address) : NULL;
    cw_location place = {module, function && function->start <= module_address ? function : NULL,
                         module_address, 1};
    cw_frame frame = locate_frame(place, address);
    cw_line lines[2];
    size_t depth = place.module ? cw_module_lines(place.module, place.address, lines, 2) : 0;
    if (depth) {
        frame.file = lines->file;
        frame.line = lines->line;
    }
    if (depth > 1 || (depth && !frame.function))
        frame.function = lines->function;
    return frame;
}

cw_frame frame_at(const cw_capture *capture, uint32_t view, uint64_t address)
{
    cw_location place = cw_capture_locate(capture, view, address);
    return frame_in_module(place.module, place.address, address);
}

static bool list_function(const struct saved_frame *saved, struct function_table *table,
                          uint32_t view, struct frame_list *frames)
{
    cw_location place =
        cw_capture_locate(table->capture, view, saved->address - saved->follows_its_call);
    uint64_t end;
    uint32_t module = function_table_module(table, place.module);
    uint32_t routine = function_table_routine(table, module, place.address, &end);
    /* Where trace was off, the last instruction seen need not be the one that made the call. */
    if (saved->routine != UINT32_MAX &&
        (saved->address == CW_NO_ADDRESS || routine != saved->routine)) {
        const cw_routine *shown = &table->routines.items[saved->routine].shown;
        return ARRAY_PUSH(frames->list,
                          (cw_frame){saved->kind, CW_NO_ADDRESS, shown->module, CW_NO_ADDRESS,
                                     shown->function ? shown->name : NULL, .count = saved->count});
    }

    cw_line lines[DEEPEST_INLINING] = {{0}};
    size_t depth =
        place.module ? cw_module_lines(place.module, place.address, lines, COUNT_OF(lines)) : 0;
    cw_frame outer = locate_frame(place, saved->address);
    outer.module_address += saved->follows_its_call;
    outer.count = saved->count;
    for (size_t i = 0; i < MAX(depth, 1); i++) {
        bool is_inlined = i + 1 < depth;
        cw_frame frame = outer;
        frame.kind = is_inlined ? CW_FRAME_INLINED : saved->kind;
        frame.function = is_inlined ? lines[i].function : outer.function ?: lines[i].function;
        frame.file = lines[i].file;
        frame.line = lines[i].line;
        if (!ARRAY_PUSH(frames->list, frame))
            return false;
    }
    return true;
}

bool backtrace_list(const struct backtrace *backtrace, struct function_table *table,
                    struct frame_list *frames)
{
    bool done = true;
    frames->list.count = 0;
    for (size_t i = 0; done && i < backtrace->frames.count; i++) {
        const struct saved_frame *saved = &backtrace->frames.items[i];
        cw_frame frame = {saved->kind, CW_NO_ADDRESS, NULL, CW_NO_ADDRESS, .count = saved->count};
        if (saved->kind == CW_FRAME_EXCEPTION) {
            const char *label = table->routines.items[saved->routine].shown.name;
            frame.function = function_table_text(table, "%.*s", (int)strlen(label) - 2, label + 1);
        }
        if (saved->kind == CW_FRAME_EXCEPTION || saved->kind == CW_FRAME_OMITTED)
            done = ARRAY_PUSH(frames->list, frame);
        else
            done = list_function(saved, table, backtrace->view, frames);
    }
    return done && !table->failed;
}
