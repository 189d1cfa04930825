/* The files of a snapshot, and the command that traces runs into one. */
#include "snapshot.h"

#include "machine.h"

#include <err.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>

void snapshot_open(struct snapshot *snapshot, const struct options *options)
{
    if (mkdir(options->output, 0777) != 0 && errno != EEXIST)
        err(1, "%s", options->output);
    *snapshot = (struct snapshot){
        .options = options,
        .buffer = create_file("%s/trace.bin", options->output),
        .truth = create_file("%s/truth.txt", options->output),
        .formatter.bare = options->bare,
    };
    if (options->ring)
        ring_create(&snapshot->ring, options);
}

void snapshot_drain(struct snapshot *snapshot)
{
    if (snapshot->ring.size)
        ring_write(&snapshot->ring, &snapshot->formatter.out);
    else if (snapshot->formatter.out.size >= 1 << 16)
        bytes_drain(&snapshot->formatter.out, snapshot->buffer);
}

void snapshot_add_source(struct snapshot *snapshot, const char *type,
                         const struct registers *registers)
{
    unsigned index = snapshot->source_count++;
    FILE *file = create_file("%s/source_%u.ini", snapshot->options->output, index);

    fprintf(file, "[device]\nname=source_%u\nclass=trace_source\ntype=%s\n\n[regs]\n", index, type);
    for (const struct trace_register *entry = registers->list; entry->name; entry++)
        fprintf(file, "%s=0x%08" PRIX32 "\n", entry->name, entry->value);
    close_file(file);
}

void snapshot_add_core(struct snapshot *snapshot, const char *type, const struct run *run)
{
    const char *directory = snapshot->options->output;
    unsigned index = snapshot->core_count++;
    unsigned program = index % snapshot->options->operand_count; /* its cores share the dumps */
    FILE *file = create_file("%s/cpu_%u.ini", directory, index);

    fprintf(file, "[device]\nname=cpu_%u\nclass=core\ntype=%s\n\n[regs]\n", index, type);
    for (size_t i = 0; i < run->image_count; i++) {
        const struct image *image = &run->images[i];
        FILE *dump = create_file("%s/code_%u_%zu.bin", directory, program, i);

        fwrite(image->code, 1, image->size, dump);
        close_file(dump);
        fprintf(file,
                "\n[dump%zu]\nfile=code_%u_%zu.bin\naddress=0x%" PRIX64 "\nlength=0x%" PRIX64 "\n",
                i, program, i, image->address, image->size);
    }
    close_file(file);
}

static void write_device_list(const struct snapshot *snapshot)
{
    FILE *file = create_file("%s/snapshot.ini", snapshot->options->output);

    fputs("[snapshot]\nversion=1.0\ndescription=Simulated by cw-generate\n\n[device_list]\n", file);
    for (unsigned i = 0; i < snapshot->core_count; i++)
        fprintf(file, "device%u=cpu_%u.ini\n", i, i);
    for (unsigned i = 0; i < snapshot->source_count; i++)
        fprintf(file, "device%u=source_%u.ini\n", snapshot->core_count + i, i);
    fputs("\n[trace]\nmetadata=trace.ini\n", file);
    close_file(file);
}

static void write_topology(const struct snapshot *snapshot)
{
    FILE *file = create_file("%s/trace.ini", snapshot->options->output);

    fprintf(file,
            "[trace_buffers]\nbuffers=buffer0\n\n"
            "[buffer0]\nname=buffer_0\nfile=trace.bin\nformat=%s\n\n[source_buffers]\n",
            snapshot->formatter.bare ? "source_data" : "coresight");
    for (unsigned i = 0; i < snapshot->source_count; i++)
        fprintf(file, "source_%u=buffer_0\n", i);
    fputs("\n[core_trace_sources]\n", file);
    for (unsigned i = 0; i < snapshot->core_count; i++)
        fprintf(file, "cpu_%u=source_%u\n", i, i);
    close_file(file);
}

void snapshot_close(struct snapshot *snapshot)
{
    if (snapshot->ring.size) {
        ring_dump(&snapshot->ring, snapshot->options, &snapshot->formatter, snapshot->buffer,
                  snapshot->truth);
    } else {
        formatter_flush(&snapshot->formatter);
        bytes_drain(&snapshot->formatter.out, snapshot->buffer);
    }
    free(snapshot->formatter.out.data);
    close_file(snapshot->buffer);
    close_file(snapshot->truth);
    write_device_list(snapshot);
    write_topology(snapshot);
}

void write_snapshot(const struct options *options)
{
    struct machine machine;
    struct snapshot snapshot;

    machine_create(&machine, options, SCHEDULE_PINNED);
    if (options->bare && machine.cpu_count > 1)
        errx(2, "a bare buffer holds one source");
    snapshot_open(&snapshot, options);
    machine_start_truth(&machine, snapshot.truth);
    for (struct cpu *cpu; (cpu = machine_advance(&machine));) {
        machine_take_trace(&machine, cpu, &snapshot.formatter);
        snapshot_drain(&snapshot);
    }
    for (unsigned i = 0; i < machine.cpu_count; i++) {
        struct registers registers = machine.protocol->registers(machine.cpus[i].source);

        snapshot_add_source(&snapshot, machine.protocol->device_type, &registers);
        snapshot_add_core(&snapshot, machine.core, &machine.threads[i].run);
    }
    machine_finish(&machine);
    snapshot_close(&snapshot);
}
