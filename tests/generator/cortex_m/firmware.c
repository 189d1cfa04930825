/* Plays the run through the trace units, and writes the truth about exceptions and tasks. */
#include "firmware.h"

#include "../snapshot.h"
#include "unit.h"

#include <err.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_UNITS = 2,
    MAX_TASKS = 32,
    TASK_STACK_BYTES = 256, /* stack pointers this close below a task's first are that task's */
    RESET_CYCLES = 1000,
    FORMATTER_RUN = 24, /* bytes of one source that go to the formatter together */
};

/* Task 0 is what runs on the main stack. */
struct task {
    uint32_t entry, stack_top;
    uint64_t instructions, switches;
};

struct player {
    const struct options *options;
    struct core core;
    struct snapshot snapshot;
    const struct unit *units[MAX_UNITS];
    struct source *sources[MAX_UNITS];
    struct truth truths[MAX_UNITS];
    unsigned unit_count;
    struct task tasks[MAX_TASKS];
    unsigned task_count, task;
    uint64_t instructions, reset_time, trace_bytes;
};

static void add_unit(struct player *player, const char *name)
{
    static const struct unit *const units[] = {&etm4_unit, &etm3_unit, &mtb_unit, &itm_unit};
    unsigned index = player->unit_count++;

    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (strcmp(units[i]->name, name) == 0)
            player->units[index] = units[i];
    if (!player->units[index])
        errx(2, "a Cortex-M has etm4, etm3, mtb or itm");

    struct source *source =
        source_create(player->units[index]->source_size, player->options, index);

    player->truths[index] =
        (struct truth){player->snapshot.truth, player->options->no_truth, .key = source->trace_id};
    source->truth = &player->truths[index];
    player->sources[index] = source;
    player->reset_time = source->time;
}

static void take_trace(struct player *player, size_t least)
{
    for (unsigned i = 0; i < player->unit_count; i++)
        if (player->sources[i]->out.size >= least)
            player->trace_bytes +=
                source_take_trace(player->sources[i], &player->snapshot.formatter);
    snapshot_drain(&player->snapshot);
}

static void note(struct player *player, const char *kind, const char *name, unsigned number,
                 const struct core_step *step)
{
    truth_line(player->truths, kind, "%s%u %" PRIu64 " %" PRIu64, name, number,
               player->instructions, player->reset_time + step->wake_time);
}

/* The stack pointer tells tasks apart, which trace cannot. */
static void resume_task(struct player *player, const struct core_step *step)
{
    unsigned number = 1;

    while (number < player->task_count &&
           player->tasks[number].stack_top - step->stack_pointer >= TASK_STACK_BYTES)
        number++;
    if (number == MAX_TASKS)
        errx(1, "there are too many tasks");
    if (number == player->task_count)
        player->tasks[player->task_count++] = (struct task){step->next, step->stack_pointer, 0, 0};
    if (number != player->task) {
        player->tasks[number].switches++;
        note(player, "switch", "", number, step);
    }
    player->task = number;
}

static void note_step(struct player *player, const struct core_step *step)
{
    const unsigned to_process_stack = 4; /* in EXC_RETURN */

    player->instructions += !step->faults;
    player->tasks[player->task].instructions += !step->faults;
    if (step->returns)
        note(player, "exception", "exit ", step->before, step);
    if (step->returns || step->enters)
        note(player, "exception", step->enters ? "enter " : "resume ", step->after, step);
    player->truths->totals[TOTAL_EXCEPTIONS] += step->enters;
    if (step->returns && !step->enters && step->step.next.address & to_process_stack)
        resume_task(player, step);
}

static bool has_enough(const struct player *player)
{
    const struct options *options = player->options;

    return (options->limit && player->instructions >= options->limit) ||
           (options->bytes && player->trace_bytes >= options->bytes);
}

/* From reset to the breakpoint, or until there is enough. */
static void play(struct player *player)
{
    struct location at = player->core.run.current->start;
    struct core_step step;

    player->task = 0;
    player->tasks->entry = (uint32_t)at.address;
    for (unsigned i = 0; i < player->unit_count; i++) {
        player->sources[i]->time = player->reset_time;
        player->units[i]->start(player->sources[i], at);
    }
    while (core_next(&player->core, &step) && !step.halts && !has_enough(player)) {
        for (unsigned i = 0; i < player->unit_count; i++) {
            player->sources[i]->time = player->reset_time + step.end_time;
            player->units[i]->step(player->sources[i], &step);
        }
        note_step(player, &step);
        take_trace(player, FORMATTER_RUN);
    }
    for (unsigned i = 0; i < player->unit_count; i++)
        player->units[i]->halt(player->sources[i], thumb(step.instruction.address));
    take_trace(player, 0);
    player->reset_time += step.wake_time + RESET_CYCLES;
    core_reset(&player->core);
}

static void finish(struct player *player)
{
    for (unsigned i = 0; i < player->task_count; i++) {
        const struct task *task = &player->tasks[i];

        truth_line(player->truths, "task", "%u 0x%" PRIx32 " %" PRIu64 " %" PRIu64, i, task->entry,
                   task->instructions, task->switches);
    }
    truth_images(player->truths, &player->core.run);
    snapshot_add_core(&player->snapshot, player->options->core, &player->core.run);
    for (unsigned i = 0; i < player->unit_count; i++) {
        struct registers registers = player->units[i]->registers(player->sources[i]);

        snapshot_add_source(&player->snapshot, player->units[i]->device_type, &registers);
        truth_finish(&player->truths[i]);
        source_destroy(player->sources[i]);
    }
    snapshot_close(&player->snapshot);
    core_close(&player->core);
}

void write_firmware(const struct options *given)
{
    struct options options = *given;
    struct player player = {.options = &options, .task_count = 1};

    if (options.operand_count != 1)
        usage();
    if (options.return_stack || options.speculation || options.data || options.vary ||
        options.switch_interval || options.context_interval || options.sources)
        errx(2, "an option is not for firmware: see docs/generator.md");
    if (options.with_itm && options.bare)
        errx(2, "a bare buffer holds one source");
    core_open(&player.core, options.operands[0]);
    snapshot_open(&player.snapshot, &options);
    add_unit(&player, options.protocol);
    if (options.with_itm)
        add_unit(&player, itm_unit.name);
    options.alternative_branches = player.units[0] == &etm3_unit;
    options.core = options.core ? options.core : player.units[0]->core;

    uint64_t plays = options.repeat ? options.repeat : options.bytes ? UINT64_MAX : 1;

    for (; plays > 0 && !has_enough(&player); plays--)
        play(&player);
    finish(&player);
}
