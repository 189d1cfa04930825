/* The kernel's records have the guest's time, and the run only counts instructions. The Nth call of
 * perf_output_begin on a CPU wrote its Nth record, and that ties the two together. */
#include "system.h"

#include "../../linux/markers.h"
#include "../etm4_variation.h"

#include <err.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    INSTRUCTION_TIME = 8, /* nanoseconds, as the boot's -icount has it */
    TRACE_PER_ADVANCE = 256,

    EXCEPTION_RETURN_HEADER = 0x07,
    TRACE_ON_HEADER = 0x04,
    TYPE_CALL = 0x02,
    TYPE_INSTRUCTION_FAULT = 0x0b,
    TYPE_DATA_FAULT = 0x0c,
};

#define A64_ERET 0xd69f03e0

char *system_path(const struct system *system, const char *name)
{
    char *path;

    if (asprintf(&path, "%s/%s", system->options->operands[0], name) < 0)
        err(1, "asprintf");
    return path;
}

struct bytes system_read(const struct system *system, const char *name)
{
    char *path = system_path(system, name), buffer[4096];
    FILE *file = fopen(path, "rb");
    struct bytes bytes = {0};

    if (!file)
        err(1, "%s", path);
    for (size_t size; (size = fread(buffer, 1, sizeof buffer, file));)
        put_bytes(&bytes, buffer, size);
    put_byte(&bytes, 0);
    bytes.size--;
    fclose(file);
    free(path);
    return bytes;
}

uint64_t system_symbol(const struct system *system, const char *name)
{
    char line_end[64];

    snprintf(line_end, sizeof line_end, " %s\n", name);

    const char *found = strstr(system->kallsyms, line_end);

    if (!found)
        errx(1, "the kernel has no %s", name);
    return strtoull(found - strlen("ffff800008010000 T"), NULL, 16);
}

static void switch_thread(struct system *system, struct system_cpu *cpu)
{
    unsigned key =
        cpu->next_context ? cpu->next_context : IDLE_THREADS + (unsigned)(cpu - system->cpus);
    size_t i = 0;

    while (i < system->thread_count && system->threads[i]->truth.key != key)
        i++;
    if (i == system->thread_count) {
        system->threads = make_room(system->threads, system->thread_count++, sizeof(void *));
        system->threads[i] = allocate(1, sizeof(struct system_thread));
        system->threads[i]->truth =
            (struct truth){system->truth, system->options->no_truth, .key = key};
    }
    cpu->thread = system->threads[i];
    cpu->etm->source.context_id = cpu->next_context;
    cpu->etm->source.truth = system->truth_by_cpu ? &cpu->truth : &cpu->thread->truth;
}

void system_open(struct system *system, const struct options *options, enum period traced,
                 bool truth_by_cpu)
{
    if (options->operand_count != 1)
        usage();
    if (options->cycles || options->speculation || options->data || options->vary)
        errx(2, "a Linux system is traced without --cycles, --speculation, --data and --vary");
    *system = (struct system){
        .options = options,
        .protocol = strcmp(options->protocol, "ete") == 0 ? &ete_protocol : &etm4_protocol,
        .traced_period = traced,
        .truth_by_cpu = truth_by_cpu,
        .truth = create_file("%s.truth", options->output),
    };
    system->kallsyms = (char *)system_read(system, "kallsyms").data;
    system->record_writer = system_symbol(system, "perf_output_begin");
    system->panic = system_symbol(system, "panic");
    for (unsigned i = 0; i < SYSTEM_CPUS; i++) {
        struct system_cpu *cpu = &system->cpus[i];
        struct source *source = source_create(sizeof(struct etm4), options, i);

        cpu->path = system_path(system, i ? "run.1" : "run");
        run_open(&cpu->run, cpu->path);
        source->aarch64 = source->traces_context = true;
        cpu->etm = (struct etm4 *)source;
        cpu->resumes_at = cpu->run.system.resumes_at;
        cpu->records = system_read(system, i ? "records.1" : "records");
        cpu->truth = (struct truth){system->truth, options->no_truth, .key = source->trace_id};
        cpu->next_context = i == 0; /* the first process, and the idle thread */
        switch_thread(system, cpu);
    }
}

/* An instruction's size comes before its bytes. */
static uint32_t word_of(const struct step *step, const struct instruction *instruction)
{
    uint32_t word;

    memcpy(&word, step->block->code + 5 * (instruction - step->block->instructions) + 1, 4);
    return word;
}

static void push_call(struct system_thread *thread, uint64_t target, uint64_t return_address)
{
    if (thread->depth == thread->capacity)
        thread->calls = make_room(thread->calls, thread->capacity++, sizeof *thread->calls);
    thread->calls[thread->depth++] = (struct open_call){target, return_address, thread->position};
}

/* Only a call that returns to its caller goes in the truth. Others end at a longjmp or an exit. */
static void return_from_call(struct system_cpu *cpu, uint64_t address)
{
    struct system_thread *thread = cpu->thread;

    for (size_t i = thread->depth; i-- > 0 && thread->calls[i].target;) {
        const struct open_call *call = &thread->calls[i];

        if (call->return_address != address)
            continue;
        if (cpu->etm->source.truth == &thread->truth)
            truth_line(&thread->truth, "call", "0x%" PRIx64 " %" PRIu64 " %" PRIu64, call->target,
                       call->position, thread->position);
        thread->depth = i;
        return;
    }
}

static void return_from_exception(struct system_thread *thread)
{
    while (thread->depth > 0 && thread->calls[--thread->depth].target)
        continue;
}

static void put_timestamp(struct etm4 *etm)
{
    if (etm->source.options->timestamps)
        etm4_put_timestamp(etm);
}

static void put_place(struct etm4 *etm, struct location place)
{
    etm->exception_level = place.address >> 63;
    etm4_put_address_with_context(etm, place);
    put_timestamp(etm);
}

static void start_trace(struct system_cpu *cpu, struct location place)
{
    if (!cpu->is_in_user_code)
        etm4_put_sync(cpu->etm);
    cpu->is_in_user_code = false;
    etm4_put_header(cpu->etm, TRACE_ON_HEADER);
    put_place(cpu->etm, place);
    cpu->is_tracing = true;
}

void system_stop_trace(struct system_cpu *cpu)
{
    if (cpu->is_tracing)
        put_timestamp(cpu->etm);
    etm4_flush_atoms(cpu->etm);
    cpu->is_tracing = cpu->is_in_user_code = false;
}

static bool is_left_out(const struct system *system, struct location place)
{
    return system->options->kernel_only && !(place.address >> 63);
}

static void trace_branch(struct system *system, struct system_cpu *cpu, const struct step *step)
{
    struct etm4 *etm = cpu->etm;

    if (word_of(step, step->last) == A64_ERET) {
        etm4_put_atom(etm, true);
        if (system->protocol == &etm4_protocol)
            etm4_put_header(etm, EXCEPTION_RETURN_HEADER);
        if (is_left_out(system, step->next)) {
            system_stop_trace(cpu);
            cpu->is_in_user_code = true;
        } else {
            put_place(etm, step->next);
        }
        return_from_exception(cpu->thread);
        return;
    }
    etm4_put_branch(etm, step);
    if (step->last->links)
        push_call(cpu->thread, step->next.address, step->last->address + 4);
    else if (step->last->flow == FLOW_INDIRECT)
        return_from_call(cpu, step->next.address);

    if (cpu->next_context != etm->source.context_id) {
        put_timestamp(etm);
        switch_thread(system, cpu);
        etm4_put_context(etm);
    }
    if (sync_is_due(&etm->source)) {
        etm4_put_sync(etm);
        put_place(etm, step->next);
    } else if (timestamp_is_due(&etm->source)) {
        etm4_put_timestamp(etm);
    }
}

/* QEMU does not show the syndrome, so every instruction that traps counts as a data fault. */
static void trace_exception(struct system_cpu *cpu, const struct step *step)
{
    const struct system_step *outcome = &cpu->run.system;
    bool is_synchronous = (outcome->exception - 1) % 0x200 == 0;
    unsigned type = !is_synchronous                           ? ETM4_TYPE_IRQ
                    : outcome->completed < step->block->count ? TYPE_DATA_FAULT
                    : step->last->flow == FLOW_SYSTEM_CALL    ? TYPE_CALL
                                                              : TYPE_INSTRUCTION_FAULT;

    etm4_put_exception(cpu->etm, type, step->next);
    put_place(cpu->etm, step->next_block->start);
    cpu->etm->source.truth->totals[TOTAL_EXCEPTIONS]++;
    push_call(cpu->thread, 0, step->next.address);
}

static void trace_step(struct system *system, struct system_cpu *cpu, const struct step *step)
{
    if (is_left_out(system, step->block->start))
        return;
    if (!cpu->is_tracing)
        start_trace(cpu, step->block->start);
    if (step_count(step)) {
        truth_execute(cpu->etm->source.truth, step);
        cpu->thread->position += step_count(step);
        if (is_branch(step->last))
            trace_branch(system, cpu, step);
    }
    if (cpu->run.system.exception && cpu->is_tracing)
        trace_exception(cpu, step);
}

/* Sets the clock by it. */
static const struct perf_event_header *take_record(struct system *system, struct system_cpu *cpu)
{
    const struct perf_event_header *record = (void *)(cpu->records.data + cpu->records_taken);
    uint64_t time;

    if (cpu->records_taken == cpu->records.size)
        return NULL;
    cpu->records_taken += record->size;
    /* It ends with the time, the CPU and the event's ID. */
    memcpy(&time, cpu->records.data + cpu->records_taken - 24, sizeof time);
    if (time > system->instructions * INSTRUCTION_TIME + system->idle_time)
        system->idle_time = time - system->instructions * INSTRUCTION_TIME;
    return record;
}

/* Returns whether trace can stop here, with no instruction left that nothing tells of. */
static bool run_step(struct system *system, struct system_cpu *cpu,
                     const struct perf_event_header **record)
{
    struct step step;

    if (!run_next(&cpu->run, &step)) {
        cpu->has_ended = true;
        return true;
    }

    bool is_whole = cpu->run.system.exception || (step_count(&step) && is_branch(step.last));

    if (step.block->start.address == system->record_writer && step_count(&step))
        *record = take_record(system, cpu);
    system->instructions += step_count(&step);
    cpu->etm->source.time = system->instructions * INSTRUCTION_TIME + system->idle_time;
    /* A CPU that was interrupted within a run of instructions finishes that in the trace. */
    if (system->period == system->traced_period || cpu->is_tracing)
        trace_step(system, cpu, &step);
    else if (is_whole)
        switch_thread(system, cpu);
    if (cpu->run.system.writes_context)
        cpu->next_context = cpu->run.system.context;
    if (step_count(&step) && word_of(&step, step.first) == MARKER_PERF)
        system->period++;
    if (step.block->start.address == system->panic)
        system->period = AFTER_PANIC;
    if (system->period > system->traced_period && is_whole)
        system_stop_trace(cpu);
    cpu->resumes_at = cpu->run.system.resumes_at ? cpu->run.system.resumes_at : cpu->resumes_at;
    return is_whole;
}

struct system_cpu *system_advance(struct system *system, const struct perf_event_header **record)
{
    struct system_cpu *cpu = NULL;

    *record = NULL;
    for (struct system_cpu *other = system->cpus; other < system->cpus + SYSTEM_CPUS; other++)
        if (!other->has_ended && (system->period <= system->traced_period || other->is_tracing) &&
            (!cpu || other->resumes_at < cpu->resumes_at))
            cpu = other;
    while (cpu && !cpu->has_ended && !*record) {
        cpu->can_stop = run_step(system, cpu, record);
        if (cpu->run.system.resumes_at || system->period > system->traced_period ||
            (cpu->can_stop && cpu->etm->source.out.size >= TRACE_PER_ADVANCE))
            break;
    }
    return cpu;
}

void system_close(struct system *system)
{
    for (struct system_cpu *cpu = system->cpus; cpu < system->cpus + SYSTEM_CPUS; cpu++) {
        for (size_t i = cpu->thread->depth; system->truth_by_cpu && i-- > 0;)
            if (cpu->thread->calls[i].target)
                truth_line(&cpu->truth, "frame", "0x%" PRIx64,
                           cpu->thread->calls[i].return_address);
        if (system->truth_by_cpu)
            truth_finish(&cpu->truth);
        free(cpu->path);
        run_close(&cpu->run);
        source_destroy(&cpu->etm->source);
        free(cpu->records.data);
    }
    for (size_t i = 0; i < system->thread_count; i++) {
        if (!system->truth_by_cpu && system->threads[i]->position)
            truth_finish(&system->threads[i]->truth);
        free(system->threads[i]->calls);
        free(system->threads[i]);
    }
    free(system->threads);
    free(system->kallsyms);
    close_file(system->truth);
}
