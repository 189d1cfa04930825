/* Both CPUs trace into one ETR until the kernel enters panic(). The driver gives the buffer with
 * its oldest byte first and, if it wrapped, a barrier in place of the first frame. */
#include "recording.h"
#include "system.h"

#include <stdlib.h>
#include <string.h>

enum {
    FRAME_SIZE = 16
};

void write_linux_crash(const struct options *options)
{
    struct system system;
    struct formatter formatter = {0};
    struct bytes *trace = &formatter.out;
    const struct perf_event_header *record;

    system_open(&system, options, AFTER_PERF, true);
    for (struct system_cpu *cpu; (cpu = system_advance(&system, &record));)
        source_take_trace(&cpu->etm->source, &formatter);
    formatter_flush(&formatter);

    size_t kept = options->ring / FRAME_SIZE * FRAME_SIZE;
    size_t lost = kept && kept < trace->size ? trace->size - kept : 0;
    FILE *file = create_file("%s", options->output);

    for (size_t i = 0; lost && i < FRAME_SIZE; i++)
        trace->data[lost + i] = i % 4 == 3 ? 0x7f : 0xff;
    fwrite(trace->data + lost, 1, trace->size - lost, file);
    close_file(file);
    free(trace->data);
    system_close(&system);
}
