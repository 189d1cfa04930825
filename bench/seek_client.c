/* Steps back through a trace as a debugger would, from places all over it, and prints the times.
 *
 *     seek-client TRACE ELF */
#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include <corewalk/corewalk.h>

enum {
    PLACES = 100,
    STEPS = 10, /* from each */
    BATCH = 256,
};

static double milliseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

/* Decodes from the sync before `end` up to it, and returns that sync. */
static uint64_t step_back(cw_decoder *decoder, size_t source, uint64_t end)
{
    uint64_t sync, instructions = 0;
    if (cw_decoder_seek(decoder, source, end, CW_SEEK_BACKWARD, &sync) || sync == CW_NO_ADDRESS)
        errx(1, "no sync before %" PRIu64, end);
    cw_event events[BATCH];
    for (size_t count; !cw_decoder_read(decoder, events, BATCH, &count) && count;) {
        for (size_t i = 0; i < count; i++)
            instructions += events[i].type == CW_EVENT_RANGE ? events[i].range.instructions : 0;
        if (events[count - 1].offset >= end)
            break;
    }
    if (!instructions)
        errx(1, "nothing ran after the sync at %" PRIu64, sync);
    return sync;
}

static int compare_times(const void *left, const void *right)
{
    const double *a = left, *b = right;
    return (*a > *b) - (*a < *b);
}

int main(int argc, char **argv)
{
    if (argc != 3)
        errx(2, "usage: TRACE ELF");
    double start = milliseconds(), times[PLACES * STEPS];
    cw_capture *capture = cw_capture_new();
    cw_decoder *decoder;
    cw_event first;
    size_t count;
    if (!capture || cw_capture_add_image(capture, argv[2], CW_NO_ADDRESS) ||
        cw_capture_open(capture, argv[1]) || cw_decoder_new(capture, NULL, &decoder) ||
        cw_decoder_read(decoder, &first, 1, &count) || !count)
        errx(1, "cannot decode %s", argv[1]);
    double opening = milliseconds() - start;

    for (size_t place = 0; place < PLACES; place++) {
        uint64_t offset = cw_capture_buffer(capture, 0)->size / PLACES * (PLACES - place) - 1;
        for (size_t step = 0; step < STEPS; step++) {
            start = milliseconds();
            offset = step_back(decoder, first.source, offset);
            times[place * STEPS + step] = milliseconds() - start;
        }
    }
    qsort(times, PLACES * STEPS, sizeof *times, compare_times);
    printf("{\"opening\":%.3f,\"median\":%.3f,\"slowest\":%.3f}\n", opening,
           times[PLACES * STEPS / 2], times[PLACES * STEPS - 1]);
    cw_decoder_free(decoder);
    cw_capture_free(capture);
    return 0;
}
