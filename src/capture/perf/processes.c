/* A process's life is cut into epochs, and each epoch has one address space.
 *
 * Nothing runs where nothing is mapped, so a space may hold a mapping for longer than the process
 * did. An epoch therefore lasts until an address changes its meaning: at an exec, or when a file
 * takes the place of another. For the same reason its holes are filled from the next epoch and
 * from earlier programs. The time then matters only for the addresses that had two meanings, which
 * is as well, since trace tells it roughly at best. */
#include "capture/perf/processes.h"

#include <stdlib.h>

enum {
    NONE = 0, /* processes, threads and epochs are numbered from 1 */
    /* Each thread has a view in each epoch, so they can grow as the square of the records. */
    VIEW_LIMIT = 1 << 24,
};

struct epoch {
    mapping_tree code;
    uint32_t after;
    uint32_t before_exec; /* the last epoch of the process's previous program */
    uint32_t space;       /* an index in the image's process spaces */
    uint64_t exec_time;
};

struct process {
    uint32_t epoch;
    uint32_t first_thread;
};

struct thread {
    cw_thread description;
    uint32_t process;
    uint32_t next; /* in that process */
    uint32_t view; /* its latest */
    bool has_ended;
};

struct replay {
    struct binaries *binaries;
    struct timeline *timeline;
    struct image *image;
    ARRAY(struct epoch) epochs;
    ARRAY(struct process) processes;
    ARRAY(struct thread) threads;
    struct map by_pid, by_tid;
    struct map spaces;  /* a process space's members to one more than its index */
    struct space added; /* the code of one mmap */
    /* The first file to take the place of another at a point that the trace does not tell. */
    const cw_module *replaced, *replacement;
    uint64_t time;
};

/* Functions that return a number give NONE if out of memory, and the others false. */

static uint32_t number_of(const struct map *map, int32_t id)
{
    const uint64_t *number = map_find(map, (uint32_t)id, 0);
    return number ? (uint32_t)*number : NONE;
}

static uint32_t set_number(struct map *map, int32_t id, size_t number)
{
    uint64_t *value = map_get(map, (uint32_t)id, 0);
    return value ? (uint32_t)(*value = number) : NONE;
}

/* Until the spaces are made, a view's `space` is its epoch. */
static bool add_period(struct replay *replay, struct thread *thread)
{
    struct image *image = replay->image;
    struct view view = {thread->description, replay->processes.items[thread->process].epoch};
    if (thread->view &&
        replay->timeline->periods.items[thread->view - FIRST_VIEW_OF_THREAD].time == replay->time) {
        image->views.items[thread->view] = view;
        return true;
    }
    thread->view = (uint32_t)image->views.count;
    return thread->view < VIEW_LIMIT && ARRAY_PUSH(image->views, view) &&
           ARRAY_PUSH(replay->timeline->periods,
                      (struct view_period){replay->time, thread->description.tid, thread->view});
}

/* Begins with what the epoch `source` has. */
static uint32_t copy_epoch(struct replay *replay, uint32_t source)
{
    struct epoch epoch = replay->epochs.items[source];
    epoch.code = mapping_tree_copy(&replay->image->nodes, epoch.code);
    return ARRAY_PUSH(replay->epochs, epoch) ? (uint32_t)replay->epochs.count - 1 : NONE;
}

static bool enter_epoch(struct replay *replay, uint32_t number, uint32_t epoch)
{
    struct process *process = &replay->processes.items[number];
    if (!epoch)
        return false;
    replay->epochs.items[process->epoch].after = epoch;
    process->epoch = epoch;
    for (uint32_t *link = &process->first_thread; *link;) {
        struct thread *thread = &replay->threads.items[*link];
        if (thread->has_ended)
            *link = thread->next;
        else if (add_period(replay, thread))
            link = &thread->next;
        else
            return false;
    }
    return true;
}

static uint32_t add_process(struct replay *replay, int32_t pid, uint32_t parent)
{
    uint32_t epoch = copy_epoch(replay, replay->processes.items[parent].epoch);
    if (!epoch || !ARRAY_PUSH(replay->processes, (struct process){epoch, NONE}))
        return NONE;
    replay->epochs.items[epoch].before_exec = NONE;
    return set_number(&replay->by_pid, pid, replay->processes.count - 1);
}

static uint32_t find_process(struct replay *replay, int32_t pid)
{
    uint32_t process = number_of(&replay->by_pid, pid);
    return process ? process : add_process(replay, pid, NONE);
}

/* Takes the ID from any thread that had it. */
static uint32_t add_thread(struct replay *replay, cw_thread description, uint32_t process)
{
    if (!process || !ARRAY_RESERVE(replay->threads, replay->threads.count + 1))
        return NONE;
    replay->threads.items[number_of(&replay->by_tid, description.tid)].has_ended = true;
    uint32_t number = (uint32_t)replay->threads.count++;
    uint32_t *first = &replay->processes.items[process].first_thread;
    replay->threads.items[number] = (struct thread){description, process, *first, 0, false};
    *first = number;
    return add_period(replay, &replay->threads.items[number])
               ? set_number(&replay->by_tid, description.tid, number)
               : NONE;
}

static uint32_t find_thread(struct replay *replay, const struct change *change)
{
    uint32_t thread = number_of(&replay->by_tid, change->tid);
    if (thread && replay->threads.items[thread].description.pid == change->pid)
        return thread;
    return add_thread(replay, (cw_thread){change->pid, change->tid, NULL},
                      find_process(replay, change->pid));
}

static bool apply_fork(struct replay *replay, const struct change *change)
{
    const char *name =
        replay->threads.items[number_of(&replay->by_tid, change->parent_tid)].description.name;
    uint32_t process =
        change->pid == change->tid && change->pid != change->parent_pid
            ? add_process(replay, change->pid, number_of(&replay->by_pid, change->parent_pid))
            : find_process(replay, change->pid);
    return add_thread(replay, (cw_thread){change->pid, change->tid, name}, process);
}

static bool apply_exec(struct replay *replay, uint32_t process)
{
    struct epoch epoch = {.before_exec = replay->processes.items[process].epoch,
                          .exec_time = replay->time};
    return ARRAY_PUSH(replay->epochs, epoch) &&
           enter_epoch(replay, process, (uint32_t)replay->epochs.count - 1);
}

static bool apply_name(struct replay *replay, const struct change *change)
{
    uint32_t number = find_thread(replay, change);
    if (!number)
        return false;
    struct thread *thread = &replay->threads.items[number];
    /* A thread that execs takes the ID of its process's first, which has then ended. */
    if (thread->has_ended)
        number = add_thread(replay, thread->description, thread->process);
    thread = &replay->threads.items[number];
    bool is_new = thread->description.name != change->name;
    thread->description.name = change->name;
    if (number && change->kind == CHANGE_EXEC)
        return apply_exec(replay, thread->process);
    return number && (!is_new || add_period(replay, thread));
}

static bool mappings_agree(const struct mapping *a, const struct mapping *b)
{
    return a->module == b->module &&
           (a->module->missing || (uintptr_t)a->bytes - a->start == (uintptr_t)b->bytes - b->start);
}

/* The first mapping to which another gives a new meaning, or NULL. */
static const struct mapping *find_replaced(const struct replay *replay, const struct epoch *epoch,
                                           const struct mapping *added)
{
    const struct mapping *old;
    for (uint64_t address = added->start;
         (old = mapping_tree_seek(&replay->image->nodes, epoch->code, address)) &&
         old->start < added->start + added->size;
         address = old->start + old->size)
        if (!mappings_agree(old, added))
            return old;
    return NULL;
}

/* Without timestamps, nothing tells where in a buffer one file took the place of another. The
 * other may be of any program that the process ran in that buffer. */
static void check_ambiguity(struct replay *replay, const struct epoch *epoch,
                            const struct mapping *added)
{
    if (replay->timeline->follows_timestamps || replay->replaced || added->module->missing)
        return;
    uint64_t start = timeline_buffer_start(replay->timeline, replay->time);
    for (int i = 0; start < replay->time && i < EXEC_CHAIN_LIMIT; i++) {
        const struct mapping *old = find_replaced(replay, epoch, added);
        if (old && !old->module->missing) {
            replay->replaced = old->module;
            replay->replacement = added->module;
            return;
        }
        if (!epoch->before_exec || epoch->exec_time <= start)
            return;
        epoch = &replay->epochs.items[epoch->before_exec];
    }
}

static bool add_mapping(struct replay *replay, uint32_t process, const struct mapping *added)
{
    struct mapping_nodes *nodes = &replay->image->nodes;
    const uint32_t *number = &replay->processes.items[process].epoch;
    const struct epoch *epoch = &replay->epochs.items[*number];
    const struct mapping *old = mapping_tree_seek(nodes, epoch->code, added->start);
    if (old && mappings_agree(old, added) && old->start <= added->start &&
        old->start + old->size >= added->start + added->size)
        return true;
    check_ambiguity(replay, epoch, added);
    if (find_replaced(replay, epoch, added) &&
        !enter_epoch(replay, process, copy_epoch(replay, *number)))
        return false;
    return mapping_tree_put(nodes, &replay->epochs.items[*number].code, *added);
}

static bool apply_mmap(struct replay *replay, const struct change *change)
{
    uint64_t offset = change->offset;
    const cw_module *module =
        change->module ?: binaries_find_mapped(replay->binaries, change, &offset);
    uint32_t process = find_thread(replay, change) ? find_process(replay, change->pid) : NONE;
    struct space *added = &replay->added;
    added->mappings.count = 0;
    bool done =
        module && process && space_add_mmap(added, module, change->start, offset, change->size);
    for (size_t i = 0; done && i < added->mappings.count; i++)
        done = add_mapping(replay, process, &added->mappings.items[i]);
    return done;
}

static bool apply(struct replay *replay, const struct change *change)
{
    replay->time = change->time;
    switch (change->kind) {
    case CHANGE_MMAP:
        return apply_mmap(replay, change);
    case CHANGE_NAME:
    case CHANGE_EXEC:
        return apply_name(replay, change);
    case CHANGE_FORK:
        return apply_fork(replay, change);
    case CHANGE_EXIT: /* it keeps its last view, since it runs on in the kernel */
        replay->threads.items[number_of(&replay->by_tid, change->tid)].has_ended = true;
        return true;
    case CHANGE_SIGHTING:
        return find_thread(replay, change);
    default:
        return true;
    }
}

static bool add_placed_images(struct space *space, const cw_capture *capture)
{
    for (size_t i = 0; i < capture->given.count; i++) {
        const struct given_image *given = &capture->given.items[i];
        if (given->address != CW_NO_ADDRESS &&
            !space_add_image(space, given->module, given->address))
            return false;
    }
    return true;
}

/* Epochs with the same code, as after a fork, share a space, and so the blocks found in it. */
static bool make_space(struct replay *replay, struct epoch *epoch)
{
    struct image *image = replay->image;
    const struct epoch *epochs = replay->epochs.items;
    /* A buffer with no timestamps is seen as at its end, so nothing later can have run in it. */
    bool may_be_late =
        replay->timeline->follows_timestamps || !replay->binaries->recording->has_times;
    struct process_space space = {epoch->code, may_be_late ? epochs[epoch->after].code : 0,
                                  epoch->before_exec ? epochs[epoch->before_exec].space + 1 : 0};
    uint64_t *number =
        map_get(&replay->spaces, (uint64_t)space.own << 32 | space.next, space.before_exec);
    if (number && !*number && ARRAY_PUSH(image->process_spaces, space))
        *number = image->process_spaces.count;
    epoch->space = number ? (uint32_t)*number - 1 : 0;
    return number && *number;
}

/* A guest's kernel may lie at the host's addresses, so its space hides the common one. */
static bool add_first_views(struct image *image, const cw_capture *capture)
{
    for (uint32_t i = 0; i < FIRST_VIEW_OF_THREAD; i++)
        if (!ARRAY_PUSH(image->views, (struct view){{UNKNOWN, UNKNOWN, NULL}, i}) ||
            !ARRAY_PUSH(image->spaces, (struct space){0}) ||
            !add_placed_images(&image->spaces.items[i], capture))
            return false;
    const cw_module *guest = modules_add_missing(&image->modules, "[guest kernel]",
                                                 "ran in a virtual machine and is not recorded");
    return guest && space_add_mmap(&image->spaces.items[VIEW_OF_GUEST], guest, 0, 0, UINT64_MAX);
}

/* Leaves only the first views, and the images that are placed in every process. */
static bool clear_processes(struct replay *replay)
{
    struct image *image = replay->image;
    if (!image->views.count && !add_first_views(image, replay->binaries->capture))
        return false;
    image->views.count = FIRST_VIEW_OF_THREAD;
    image->process_spaces.count = replay->timeline->periods.count = image->placed = 0;
    mapping_nodes_free(&image->nodes);
    map_free(&replay->timeline->threads);
    const struct space *placed = &image->spaces.items[VIEW_OF_KERNEL];
    for (size_t i = 0; i < placed->mappings.count; i++)
        if (!mapping_tree_put(&image->nodes, &image->placed, placed->mappings.items[i]))
            return false;
    const struct recording *recording = replay->binaries->recording;
    for (size_t i = 0; i < recording->reused.count; i++) {
        struct mapping reused = recording->reused.items[i];
        const struct mapping *dump = space_seek(placed, reused.start);
        if (dump && dump->start < reused.start + reused.size &&
            !mapping_tree_put(&image->nodes, &image->placed, reused))
            return false;
    }
    return true;
}

static cw_status note_ambiguity(const struct replay *replay)
{
    if (!replay->replaced || replay->timeline->is_ambiguous)
        return CW_OK;
    replay->timeline->is_ambiguous = true;
    return capture_note(
        replay->binaries->capture, "code-replaced",
        "Record with timestamps, on a processor that takes them from the system counter.",
        "%s took the place of %s within one stretch of trace, which has no timestamps in perf's "
        "clock to tell where. The later file is used for all of that stretch.",
        cw_module_path(replay->replacement), cw_module_path(replay->replaced));
}

static int compare_changes(const void *left, const void *right)
{
    const struct change *a = left, *b = right;
    return a->time != b->time ? COMPARE(a->time, b->time) : COMPARE(a->sequence, b->sequence);
}

/* Puts the changes in order, and counts those that are settled. Any that comes late is put after
 * those that were replayed before, so that the views keep their numbers. */
static void settle_changes(struct recording *recording)
{
    struct change *changes = recording->changes.items;
    size_t first = recording->settled_changes, count = recording->changes.count;
    if (first == count)
        return;
    for (size_t i = first; first && i < count; i++)
        changes[i].time = MAX(changes[i].time, changes[first - 1].time + 1);
    qsort(changes + first, count - first, sizeof *changes, compare_changes);
    recording->settled_changes =
        BISECT(i, first, count, changes[i].time <= recording->settled_time);
}

static bool run(struct replay *replay)
{
    struct recording *recording = replay->binaries->recording;
    struct image *image = replay->image;
    bool done = clear_processes(replay) && ARRAY_PUSH(replay->epochs, (struct epoch){0}) &&
                ARRAY_PUSH(replay->processes, (struct process){0}) &&
                ARRAY_PUSH(replay->threads, (struct thread){0});
    settle_changes(recording);
    for (size_t i = 0; done && i < recording->settled_changes; i++)
        done = apply(replay, &recording->changes.items[i]);
    for (size_t i = 1; done && i < replay->epochs.count; i++)
        done = make_space(replay, &replay->epochs.items[i]);
    for (size_t i = FIRST_VIEW_OF_THREAD; done && i < image->views.count; i++)
        image->views.items[i].space =
            FIRST_VIEW_OF_THREAD + replay->epochs.items[image->views.items[i].space].space;
    return done && timeline_finish(replay->timeline);
}

cw_status processes_add_views(struct binaries *binaries, struct timeline *timeline)
{
    cw_capture *capture = binaries->capture;
    struct replay replay = {.binaries = binaries, .timeline = timeline, .image = &capture->image};
    cw_status status = run(&replay) ? note_ambiguity(&replay) : capture_out_of_memory(capture);
    space_free(&replay.added);
    free(replay.epochs.items);
    free(replay.processes.items);
    free(replay.threads.items);
    map_free(&replay.by_pid);
    map_free(&replay.by_tid);
    map_free(&replay.spaces);
    if (capture->image.views.count >= VIEW_LIMIT)
        return capture_fail(capture, CW_ERROR_FORMAT,
                            "the recording has more than %d threads, counting each again whenever "
                            "its process's code is replaced; record for less time",
                            VIEW_LIMIT);
    return status;
}
