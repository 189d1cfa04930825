/* The records that Linux and perf write while the machine runs. Each run is a process. */
#include "perf.h"

#include "formatter.h"
#include "machine.h"
#include "perf_file.h"

#include <err.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum {
    AUX_FLAG_RAW = 0x100,
    PAGE = 4096,
    NAME_LENGTH = 15,
};

/* A CPU's, or with per-thread recording a thread's. */
struct aux_buffer {
    struct formatter formatter;
    uint64_t offset;  /* of what the formatter holds, from the start of the recording */
    size_t announced; /* how much of that AUX records cover */
};

struct recording {
    struct machine machine;
    struct perf_file perf;
    struct aux_buffer *buffers;
    size_t *mapped_images;         /* of each thread */
    uint32_t current[MAX_SOURCES]; /* the thread on each CPU, or 0 */
};

/* A process has one thread, so the two IDs are the same. */
static void put_ids(struct perf_file *perf, uint32_t thread_id)
{
    put_32(&perf->body, thread_id);
    put_32(&perf->body, thread_id);
}

/* The process is named after its run file. */
static void put_exec(struct perf_file *perf, const struct run *run,
                     const struct perf_origin *origin)
{
    const char *file = basename(run->path);
    char name[NAME_LENGTH + 1];

    snprintf(name, sizeof name, "%.*s", (int)strcspn(file, "."), file);
    put_ids(perf, origin->thread_id);
    put_padded_string(&perf->body, name);
    perf_file_put_record(perf, PERF_RECORD_COMM, PERF_RECORD_MISC_COMM_EXEC, origin);
}

static void put_mapping(struct perf_file *perf, const struct image *image,
                        const struct perf_origin *origin)
{
    uint64_t skipped = image->address % PAGE;

    put_ids(perf, origin->thread_id);
    put_64(&perf->body, image->address - skipped);
    put_64(&perf->body, (skipped + image->size + PAGE - 1) / PAGE * PAGE);
    put_64(&perf->body, image->file_offset - skipped);
    put_32(&perf->body, image->build_id_size);
    put_bytes(&perf->body, image->build_id, BUILD_ID_SIZE);
    put_32(&perf->body, PROT_READ | PROT_EXEC);
    put_32(&perf->body, MAP_PRIVATE);
    put_padded_string(&perf->body, image->path);
    perf_file_put_record(perf, PERF_RECORD_MMAP2,
                         PERF_RECORD_MISC_USER |
                             (image->build_id_size ? PERF_RECORD_MISC_MMAP_BUILD_ID : 0),
                         origin);
    perf_file_add_build_id(perf, image, PERF_RECORD_MISC_USER);
}

static void put_exit(struct perf_file *perf, const struct perf_origin *origin)
{
    for (int i = 0; i < 2; i++) {
        put_32(&perf->body, origin->thread_id);
        put_32(&perf->body, 1); /* the parent */
    }
    put_64(&perf->body, origin->time);
    perf_file_put_record(perf, PERF_RECORD_EXIT, 0, origin);
}

/* The switch is to or from the idle thread, which stands for all that the kernel does. */
static void put_switch(struct recording *recording, const struct perf_origin *origin, bool out)
{
    recording->current[origin->cpu] = out ? 0 : origin->thread_id;
    if (!recording->perf.cpu_wide)
        return;
    put_ids(&recording->perf, 0);
    perf_file_put_record(&recording->perf, PERF_RECORD_SWITCH_CPU_WIDE,
                         out ? PERF_RECORD_MISC_SWITCH_OUT : 0, origin);
}

/* What came before the instructions that a thread has just run. */
static void put_prelude(struct recording *recording, const struct thread *thread,
                        struct perf_origin origin)
{
    struct perf_file *perf = &recording->perf;
    size_t *mapped_images = &recording->mapped_images[thread - recording->machine.threads];

    if (*mapped_images == 0) {
        struct perf_origin trace = {EVENT_TRACE, origin.thread_id, origin.cpu, .time = origin.time};

        put_exec(perf, &thread->run, &origin);
        put_ids(perf, origin.thread_id);
        perf_file_put_record(perf, PERF_RECORD_ITRACE_START, 0, &trace);
    }
    if (recording->current[origin.cpu] != origin.thread_id)
        put_switch(recording, &origin, false);
    while (*mapped_images < thread->run.image_count)
        put_mapping(perf, &thread->run.images[(*mapped_images)++], &origin);
}

static struct aux_buffer *buffer_of(const struct recording *recording, const struct cpu *cpu)
{
    const struct machine *machine = &recording->machine;

    return &recording->buffers[recording->perf.cpu_wide ? cpu - machine->cpus
                                                        : cpu->thread - machine->threads];
}

static struct perf_origin origin_of(const struct recording *recording, const struct cpu *cpu,
                                    enum perf_event event, uint64_t time)
{
    return (struct perf_origin){event, cpu->thread->id, (uint32_t)(cpu - recording->machine.cpus),
                                .time = time};
}

/* Stops the trace unit and announces what it made. If `collect`, perf then reads the buffer. */
static void end_fragment(struct recording *recording, struct cpu *cpu, bool collect)
{
    struct perf_file *perf = &recording->perf;
    struct aux_buffer *buffer = buffer_of(recording, cpu);
    struct bytes *trace = &buffer->formatter.out;

    machine_restart_trace(&recording->machine, cpu);
    machine_take_trace(&recording->machine, cpu, &buffer->formatter);
    formatter_flush(&buffer->formatter);
    if (trace->size == 0)
        return;

    struct perf_origin origin = origin_of(recording, cpu, EVENT_TRACE, cpu->source->time);
    size_t size = trace->size;

    put_64(&perf->body, buffer->offset + buffer->announced);
    put_64(&perf->body, size - buffer->announced);
    put_64(&perf->body, buffer->formatter.bare ? AUX_FLAG_RAW : 0);
    perf_file_put_record(perf, PERF_RECORD_AUX, 0, &origin);
    buffer->announced = collect ? 0 : size;
    if (collect) {
        perf_file_put_trace(perf, trace, buffer->offset, (unsigned)(buffer - recording->buffers),
                            origin.thread_id);
        buffer->offset += size;
    }
}

static void record_moment(struct recording *recording, struct cpu *cpu)
{
    struct aux_buffer *buffer = buffer_of(recording, cpu);
    bool per_thread = !recording->perf.cpu_wide;
    bool exits = per_thread && cpu->thread->finished;

    put_prelude(recording, cpu->thread,
                origin_of(recording, cpu, EVENT_SIDEBAND, cpu->moment_start));
    machine_take_trace(&recording->machine, cpu, &buffer->formatter);

    bool full = buffer->formatter.out.size >= recording->machine.options->aux_size;

    if (full || (per_thread && !cpu->busy))
        end_fragment(recording, cpu, full || exits);

    struct perf_origin origin = origin_of(recording, cpu, EVENT_SIDEBAND, cpu->source->time);

    if (!cpu->busy)
        put_switch(recording, &origin, true);
    /* perf 6.1 decodes a CPU-wide recording last, and by then has forgotten whatever exited. */
    if (exits)
        put_exit(&recording->perf, &origin);
}

void write_perf_data(const struct options *options)
{
    struct recording recording = {0};
    struct machine *machine = &recording.machine;
    bool aarch64 = false;

    machine_create(machine, options, SCHEDULE_SHARED);
    if (options->bare && !options->cpu_wide && machine->cpu_count > 1)
        errx(2, "a bare buffer holds one source: add --cpu-wide or --sources 1");
    if (options->data)
        errx(2, "perf does not record data trace");

    unsigned buffer_count = options->cpu_wide ? machine->cpu_count : machine->thread_count;
    FILE *truth = create_file("%s.truth", options->output);

    recording.buffers = allocate(buffer_count, sizeof *recording.buffers);
    recording.mapped_images = allocate(machine->thread_count, sizeof *recording.mapped_images);
    for (unsigned i = 0; i < buffer_count; i++)
        recording.buffers[i].formatter.bare = options->bare;
    for (unsigned i = 0; i < machine->thread_count; i++)
        aarch64 |= machine->threads[i].run.aarch64;
    machine_start_truth(machine, truth);

    const struct source *sources[MAX_SOURCES];

    for (unsigned i = 0; i < machine->cpu_count; i++)
        sources[i] = machine->cpus[i].source;
    recording.perf.cpu_wide = options->cpu_wide;
    perf_file_open(&recording.perf, options->output, machine->protocol, sources,
                   machine->cpu_count);

    for (struct cpu *cpu; (cpu = machine_advance(machine));)
        record_moment(&recording, cpu);
    for (unsigned i = 0; i < buffer_count; i++) {
        if (options->cpu_wide && machine->cpus[i].thread)
            end_fragment(&recording, &machine->cpus[i], true);
        free(recording.buffers[i].formatter.out.data);
    }
    perf_file_close(&recording.perf, aarch64, machine->cpu_count);
    machine_finish(machine);
    close_file(truth);
    free(recording.buffers);
    free(recording.mapped_images);
}
