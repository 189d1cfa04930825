/* Draws the progress bar. */
#include "common/progress.h"

#include <stdio.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "common/process.h"

static const double first_delay = 1, interval = 0.1;

double monotonic_seconds(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

void progress_start(struct progress *progress, uint64_t total)
{
    /* Whatever reads a pipe, a pager say, may be drawing on the same terminal. */
    struct stat output;
    bool piped = fstat(STDOUT_FILENO, &output) == 0 && S_ISFIFO(output.st_mode);
    double started = monotonic_seconds();
    *progress = (struct progress){is_capable_terminal(STDERR_FILENO) && !piped, total, started,
                                  started + first_delay};
}

void progress_update(struct progress *progress, uint64_t done)
{
    static const char bar[] = "##############################";
    if (!progress->enabled || !done || monotonic_seconds() < progress->due)
        return;
    progress->due = monotonic_seconds() + interval;

    char line[80];
    int width = sizeof bar - 1;
    double megabytes = (double)done / 1e6;
    if (done <= progress->total) {
        double share = (double)done / (double)progress->total;
        snprintf(line, sizeof line, "[%-*.*s] %3.0f%%  %.1f MB  %.0f s left", width,
                 (int)(share * width), bar, 100 * share, megabytes,
                 (monotonic_seconds() - progress->started) * (1 - share) / share);
    } else {
        snprintf(line, sizeof line, "%.1f MB read; Ctrl-C ends the trace", megabytes);
    }
    show_status_line(line);
}
