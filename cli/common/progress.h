/* A progress bar on standard error, shown only on a terminal and only once work proves long. */
#ifndef CLI_PROGRESS_H
#define CLI_PROGRESS_H

#include <stdbool.h>
#include <stdint.h>

struct progress {
    bool enabled;
    uint64_t total;      /* in bytes; 0 if not known */
    double started, due; /* in seconds */
};

/* Since some moment in the past, to a few milliseconds. */
double monotonic_seconds(void);

void progress_start(struct progress *progress, uint64_t total);
void progress_update(struct progress *progress, uint64_t done);

#endif
