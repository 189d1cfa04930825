/* Plays runs on simulated CPUs. Only user code is traced, as with perf's `cs_etm//u`. */
#include "machine.h"

#include <err.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOMENT = 400,         /* instructions, on average, before another CPU has its turn */
    KERNEL_CYCLES = 1500, /* the least that an exception takes */
    STALL_ODDS = 16,      /* one block in so many waits for memory */
    MAX_STALL = 40,
};

static const struct protocol *find_protocol(const char *name)
{
    static const struct protocol *const protocols[] = {&etm4_protocol, &ete_protocol, &ptm_protocol,
                                                       &etm3_protocol, &mtb_protocol};

    for (size_t i = 0; i < COUNT_OF(protocols); i++)
        if (strcmp(protocols[i]->name, name) == 0)
            return protocols[i];
    errx(2, "%s is not an instruction trace protocol", name);
}

static void create_thread(struct machine *machine, unsigned index)
{
    const struct options *options = machine->options;
    struct thread *thread = &machine->threads[index];

    run_open_moved(&thread->run, options->operands[index % options->operand_count], options->aslr);
    run_next(&thread->run, &thread->step);
    thread->id = FIRST_CONTEXT_ID + index;
    thread->instructions_left = options->limit ? options->limit : UINT64_MAX;
    thread->plays_left = options->repeat ? options->repeat : options->bytes ? UINT64_MAX : 1;
    machine->core = machine->protocol->check(options, &thread->run);
}

void machine_create(struct machine *machine, const struct options *options,
                    enum scheduling scheduling)
{
    unsigned runs = options->operand_count;
    unsigned cpus = options->sources ? (unsigned)options->sources : runs;
    unsigned threads = scheduling == SCHEDULE_PINNED ? cpus : runs;

    if (runs == 0)
        usage();
    if (threads < runs || cpus > MAX_SOURCES)
        errx(2, "%u runs are more than there are sources", runs);
    *machine = (struct machine){
        .options = options,
        .protocol = find_protocol(options->protocol),
        .scheduling = scheduling,
        .cpus = allocate(cpus, sizeof(struct cpu)),
        .threads = allocate(threads, sizeof(struct thread)),
        .cpu_count = cpus,
        .thread_count = threads,
    };
    for (unsigned i = 0; i < threads; i++)
        create_thread(machine, i);
    for (unsigned i = 0; i < cpus; i++) {
        machine->cpus[i].source = source_create(machine->protocol->source_size, options, i);
        machine->cpus[i].source->rotates_context = scheduling == SCHEDULE_PINNED;
    }
    if (options->core)
        machine->core = options->core;
}

void machine_start_truth(struct machine *machine, FILE *file)
{
    for (unsigned i = 0; i < machine->thread_count; i++) {
        struct thread *thread = &machine->threads[i];

        thread->truth.file = file;
        thread->truth.totals_only = machine->options->no_truth;
        thread->truth.key =
            machine->scheduling == SCHEDULE_PINNED ? machine->cpus[i].source->trace_id : thread->id;
    }
}

static void enter_kernel(struct machine *machine, struct cpu *cpu, enum exception exception)
{
    struct source *source = cpu->source;

    if (!cpu->in_user_code)
        return;
    machine->protocol->suspend(source, exception, cpu->next);
    cpu->in_user_code = false;
    source->truth->totals[TOTAL_EXCEPTIONS]++;
    source->time += KERNEL_CYCLES + random_below(&source->random, KERNEL_CYCLES);
}

static struct thread *waiting_thread(struct machine *machine, const struct cpu *cpu)
{
    struct thread *best = NULL;

    for (unsigned i = 0; i < machine->thread_count; i++) {
        struct thread *thread = &machine->threads[i];
        bool allowed = machine->scheduling == SCHEDULE_SHARED || cpu == &machine->cpus[i];

        if (allowed && !thread->running && !thread->finished &&
            (!best || thread->ready_time < best->ready_time))
            best = thread;
    }
    return best;
}

static void switch_in(struct machine *machine, struct cpu *cpu)
{
    struct source *source = cpu->source;
    struct thread *thread = waiting_thread(machine, cpu);
    uint32_t interval = (uint32_t)machine->options->switch_interval;

    if (machine->scheduling == SCHEDULE_SHARED)
        source->context_id = thread->id;
    source_rotate_context(source);
    source->aarch64 = thread->run.aarch64;
    source->knows_data = thread->run.has_data;
    source->truth = &thread->truth;
    if (source->time < thread->ready_time)
        source->time = thread->ready_time;
    cpu->thread = thread;
    cpu->busy = thread->running = true;
    cpu->until_switch =
        interval ? (interval + 1) / 2 + random_below(&source->random, interval) : UINT64_MAX;
}

static void switch_out(struct machine *machine, struct cpu *cpu)
{
    enter_kernel(machine, cpu, EXCEPTION_INTERRUPT);
    cpu->busy = cpu->thread->running = false;
    cpu->thread->ready_time = cpu->source->time;
}

static void fetch_step(struct thread *thread)
{
    if (run_next(&thread->run, &thread->step))
        return;
    thread->finished = --thread->plays_left == 0;
    run_rewind(&thread->run);
    run_next(&thread->run, &thread->step);
}

static inline void execute(struct machine *machine, struct cpu *cpu, const struct step *step)
{
    struct source *source = cpu->source;

    if (!cpu->in_user_code)
        machine->protocol->resume(source,
                                  (struct location){step->first->address, step->block->start.isa});
    cpu->in_user_code = true;
    cpu->next = step->next;

    uint32_t stall = random_below(&source->random, STALL_ODDS * MAX_STALL);

    source->time += step_count(step) + (stall < MAX_STALL ? stall : 0);
    truth_execute(source->truth, step);
    machine->protocol->execute(source, step);
    if (step->last->flow == FLOW_SYSTEM_CALL)
        enter_kernel(machine, cpu, EXCEPTION_SYSTEM_CALL);
}

/* An interrupt can come after any instruction, so the last step may be part of a block. */
static void run_for_a_moment(struct machine *machine, struct cpu *cpu)
{
    struct thread *thread = cpu->thread;
    uint64_t moment = 1 + random_below(&cpu->source->random, 2 * MOMENT);
    uint64_t allowed = cpu->until_switch < thread->instructions_left ? cpu->until_switch
                                                                     : thread->instructions_left;
    uint64_t done = 0;

    while (done < moment && done < allowed && !thread->finished) {
        if (step_count(&thread->step) > allowed - done) {
            struct step head = step_split(&thread->step, allowed - done);

            execute(machine, cpu, &head);
            done = allowed;
        } else {
            done += step_count(&thread->step);
            execute(machine, cpu, &thread->step);
            fetch_step(thread);
        }
    }
    cpu->until_switch -= done;
    thread->instructions_left -= done;
}

struct cpu *machine_advance(struct machine *machine)
{
    uint64_t enough = machine->options->bytes;
    struct cpu *cpu = NULL;

    for (struct cpu *other = machine->cpus; other < machine->cpus + machine->cpu_count; other++)
        if ((!cpu || other->source->time < cpu->source->time) &&
            (other->busy || waiting_thread(machine, other)))
            cpu = other;
    if (!cpu)
        return NULL;
    if (!cpu->busy)
        switch_in(machine, cpu);
    cpu->moment_start = cpu->source->time++;
    run_for_a_moment(machine, cpu);
    if (cpu->thread->instructions_left == 0 || (enough && machine->trace_bytes >= enough))
        cpu->thread->finished = true;
    if (cpu->thread->finished || cpu->until_switch == 0)
        switch_out(machine, cpu);
    return cpu;
}

void machine_restart_trace(struct machine *machine, struct cpu *cpu)
{
    enter_kernel(machine, cpu, EXCEPTION_INTERRUPT);
    cpu->source->next_sync = 0;
}

void machine_take_trace(struct machine *machine, struct cpu *cpu, struct formatter *formatter)
{
    machine->trace_bytes += source_take_trace(cpu->source, formatter);
}

void machine_finish(struct machine *machine)
{
    for (unsigned i = 0; i < machine->thread_count; i++) {
        truth_images(&machine->threads[i].truth, &machine->threads[i].run);
        truth_finish(&machine->threads[i].truth);
        run_close(&machine->threads[i].run);
    }
    for (unsigned i = 0; i < machine->cpu_count; i++)
        source_destroy(machine->cpus[i].source);
    free(machine->threads);
    free(machine->cpus);
}
