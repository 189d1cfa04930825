/* Code that was made at run time. A JIT maps its jitdump file, which has each method's code, so
 * that the recording names it. Others write only names, in /tmp/perf-PID.map. */
#ifndef CAPTURE_PERF_JIT_JIT_H
#define CAPTURE_PERF_JIT_JIT_H

#include "capture/perf/timeline.h"

/* `path` is the recording's. Such files are whole only when the recording has ended. */
bool jit_has_files(const cw_capture *capture, const struct recording *recording, const char *path);

/* Adds each method to the changes of a whole recording, in place of the memory that held it. */
cw_status jit_add_methods(cw_capture *capture, struct recording *recording,
                          const struct timeline *timeline, const char *path);

#endif
