/* Replays what happened to threads and their memory, to make the capture's spaces and views. */
#ifndef CAPTURE_PERF_PROCESSES_H
#define CAPTURE_PERF_PROCESSES_H

#include "capture/perf/binaries.h"
#include "capture/perf/timeline.h"

/* Replays the changes up to the settled time, and adds a period to the timeline for each view. If
 * it is called again, the views that there were keep their numbers. */
cw_status processes_add_views(struct binaries *binaries, struct timeline *timeline);

#endif
