/* Reads that can be taken back, for a caller whose code may have changed without notice. It checks
 * only the code that the events say ran, and has them decoded again if that code was stale. */
#ifndef PIPELINE_REWIND_H
#define PIPELINE_REWIND_H

#include "pipeline/pipeline.h"

/* False to reject the events. */
typedef bool event_check(void *self, const cw_event *events, size_t count);

/* Like pipeline_read, but shows `check` every event first. If it rejects any, none is given, and
 * the next read starts from the same place. Monitors will then see the same bytes again. Not for a
 * pipeline that counts, and `capacity` must be at least 4 * SINK_MARGIN. */
size_t pipeline_read_checked(struct pipeline *pipeline, cw_event *events, size_t capacity,
                             event_check *check, void *self, bool *rejected);

#endif
