/* The records of threads and mappings are the kernel's own. This adds what perf makes up when it
 * starts, and the trace. */
#include "recording.h"

#include "../perf_file.h"
#include "system.h"

#include <elfutils/libdwelf.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    PAGE = 4096,
    THREADS = 4096,
    MMAP2_NAME_OFFSET = 72, /* in that record */
    AUX_FLAG_RAW = 0x100,
};

struct recording {
    struct system system;
    struct perf_file perf;
    struct formatter formatters[SYSTEM_CPUS];
    uint64_t offsets[SYSTEM_CPUS]; /* in each CPU's AUX buffer */
    bool has_started[SYSTEM_CPUS];
    uint32_t processes[THREADS]; /* by thread ID */
};

/* `file` is the boot's copy of what the guest calls `name`. */
static void list_build_id(struct recording *recording, const char *file, const char *name,
                          uint16_t mode)
{
    char *path = system_path(&recording->system, file);
    int descriptor = open(path, O_RDONLY);
    Elf *elf = elf_begin(descriptor, ELF_C_READ, NULL);
    struct image image = {.path = name, .build_id_size = BUILD_ID_SIZE};
    const void *build_id;

    if (elf && dwelf_elf_gnu_build_id(elf, &build_id) == BUILD_ID_SIZE) {
        memcpy(image.build_id, build_id, BUILD_ID_SIZE);
        perf_file_add_build_id(&recording->perf, &image, mode);
    }
    elf_end(elf);
    if (descriptor >= 0)
        close(descriptor);
    free(path);
}

static void list_guest_file(struct recording *recording, const char *name, uint16_t mode)
{
    char file[PATH_MAX];

    snprintf(file, sizeof file, "root%s", name);
    list_build_id(recording, strcmp(name, "[vdso]") == 0 ? "vdso" : file, name, mode);
}

static void put_mapping(struct perf_file *perf, uint32_t pid, const struct image *image)
{
    bool in_kernel = pid == UINT32_MAX;

    put_32(&perf->body, pid);
    put_32(&perf->body, in_kernel ? 0 : pid);
    put_64(&perf->body, image->address);
    put_64(&perf->body, image->size);
    put_64(&perf->body, image->file_offset);
    put_padded_string(&perf->body, image->path);
    perf_file_put_record(perf, PERF_RECORD_MMAP,
                         in_kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER,
                         &(struct perf_origin){.event = EVENT_SIDEBAND});
}

static void put_kernel(struct recording *recording)
{
    struct system *system = &recording->system;
    uint64_t start = system_symbol(system, "_stext");
    char *modules = (char *)system_read(system, "modules").data;

    put_mapping(&recording->perf, UINT32_MAX,
                &(struct image){"[kernel.kallsyms]_stext", .address = start,
                                .size = system_symbol(system, "_etext") - start,
                                .file_offset = start});
    list_build_id(recording, "vmlinux", "[kernel.kallsyms]", PERF_RECORD_MISC_KERNEL);
    /* Lines read "zram 32768 0 - Live 0xffff800001230000". */
    for (char *line = strtok(modules, "\n"); line; line = strtok(NULL, "\n")) {
        char path[NAME_MAX];

        snprintf(path, sizeof path, "/lib/modules/%.*s.ko", (int)strcspn(line, " "), line);
        put_mapping(&recording->perf, UINT32_MAX,
                    &(struct image){path, .address = strtoull(strstr(line, " 0x"), NULL, 16),
                                    .size = strtoull(strchr(line, ' '), NULL, 10)});
        list_guest_file(recording, path, PERF_RECORD_MISC_KERNEL);
    }
    free(modules);
}

static void put_tasks(struct recording *recording)
{
    char *tasks = (char *)system_read(&recording->system, "tasks").data, *name;
    char *path = system_path(&recording->system, "root/init");
    struct image init = image_load(path, 0x400000, 0);

    for (char *line = strtok(tasks, "\n"); line; line = strtok(NULL, "\n")) {
        uint32_t pid = (uint32_t)strtoul(line, &name, 10);

        put_32(&recording->perf.body, pid);
        put_32(&recording->perf.body, pid);
        put_padded_string(&recording->perf.body, name + 1);
        perf_file_put_record(&recording->perf, PERF_RECORD_COMM, 0,
                             &(struct perf_origin){.event = EVENT_SIDEBAND});
    }
    init.path = "/init";
    init.size = (init.size + PAGE - 1) / PAGE * PAGE;
    put_mapping(&recording->perf, 1, &init);
    list_guest_file(recording, init.path, PERF_RECORD_MISC_USER);
    free(init.code);
    free(path);
    free(tasks);
}

static void copy_record(struct recording *recording, const struct perf_event_header *record)
{
    struct perf_file *perf = &recording->perf;

    put_bytes(&perf->body, record + 1, record->size - sizeof *record - sizeof(uint64_t));
    put_64(&perf->body, EVENT_SIDEBAND);
    perf_file_put_record(perf, record->type, record->misc, NULL);
    if (record->type == PERF_RECORD_FORK) {
        const uint32_t *ids = (const void *)(record + 1); /* pid, ppid, tid */
        recording->processes[ids[2] % THREADS] = ids[0];
    }
    if (record->type == PERF_RECORD_MMAP2)
        list_guest_file(recording, (const char *)record + MMAP2_NAME_OFFSET, PERF_RECORD_MISC_USER);
}

static void put_trace_record(struct recording *recording, unsigned cpu, uint32_t type)
{
    const struct source *source = &recording->system.cpus[cpu].etm->source;

    perf_file_put_record(&recording->perf, type, 0,
                         &(struct perf_origin){EVENT_TRACE, source->context_id, cpu, source->time,
                                               recording->processes[source->context_id % THREADS]});
}

static void collect_trace(struct recording *recording, unsigned index)
{
    struct system_cpu *cpu = &recording->system.cpus[index];
    struct formatter *formatter = &recording->formatters[index];

    system_stop_trace(cpu);
    source_take_trace(&cpu->etm->source, formatter);
    formatter_flush(formatter);

    size_t size = formatter->out.size;

    put_64(&recording->perf.body, recording->offsets[index]);
    put_64(&recording->perf.body, size);
    put_64(&recording->perf.body, formatter->bare ? AUX_FLAG_RAW : 0);
    put_trace_record(recording, index, PERF_RECORD_AUX);
    perf_file_put_trace(&recording->perf, &formatter->out, recording->offsets[index], index, 0);
    recording->offsets[index] += size;
}

static void take_trace(struct recording *recording, struct system_cpu *cpu)
{
    unsigned index = (unsigned)(cpu - recording->system.cpus);

    if (cpu->is_tracing && !recording->has_started[index]) {
        put_32(&recording->perf.body, cpu->etm->source.context_id);
        put_32(&recording->perf.body, cpu->etm->source.context_id);
        put_trace_record(recording, index, PERF_RECORD_ITRACE_START);
        recording->has_started[index] = true;
    }
    source_take_trace(&cpu->etm->source, &recording->formatters[index]);
    if (cpu->can_stop &&
        recording->formatters[index].out.size >= recording->system.options->aux_size)
        collect_trace(recording, index);
}

static void make_directory(const char *path)
{
    if (mkdir(path, 0777) != 0 && errno != EEXIST)
        err(1, "%s", path);
}

static void copy_kcore(const struct system *system)
{
    static const char *const names[] = {"kcore", "kallsyms", "modules"};
    char directory[PATH_MAX];

    snprintf(directory, sizeof directory, "%s/kcore_dir", system->options->output);
    make_directory(system->options->output);
    make_directory(directory);
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        struct bytes bytes = system_read(system, names[i]);
        FILE *file = create_file("%s/%s", directory, names[i]);

        bytes_drain(&bytes, file);
        close_file(file);
        free(bytes.data);
    }
}

void write_linux_recording(const struct options *given)
{
    struct options options = *given;
    struct recording recording = {.perf = {.cpu_wide = true, .has_kernel = true}};
    struct system *system = &recording.system;
    const struct source *sources[SYSTEM_CPUS];
    const struct perf_event_header *record;
    char path[PATH_MAX];

    options.timestamps = true;
    elf_version(EV_CURRENT);
    system_open(system, &options, DURING_PERF, false);
    copy_kcore(system);
    for (unsigned i = 0; i < SYSTEM_CPUS; i++) {
        sources[i] = &system->cpus[i].etm->source;
        recording.formatters[i].bare = options.bare;
    }
    snprintf(path, sizeof path, "%s/data", options.output);
    perf_file_open(&recording.perf, path, system->protocol, sources, SYSTEM_CPUS);
    put_kernel(&recording);
    put_tasks(&recording);
    for (struct system_cpu *cpu; (cpu = system_advance(system, &record));) {
        if (record)
            copy_record(&recording, record);
        take_trace(&recording, cpu);
    }
    for (unsigned i = 0; i < SYSTEM_CPUS; i++) {
        collect_trace(&recording, i);
        free(recording.formatters[i].out.data);
    }

    struct bytes program = system_read(system, "bpf");

    put_32(&recording.perf.bpf_programs, 1);
    put_bytes(&recording.perf.bpf_programs, program.data, program.size);
    free(program.data);
    perf_file_close(&recording.perf, true, SYSTEM_CPUS);
    system_close(system);
}
