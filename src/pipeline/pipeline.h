/* Bytes in, events out, on one thread: the deformatter, and a protocol and walker per source.
 * This and the layers below it need only libc. */
#ifndef PIPELINE_PIPELINE_H
#define PIPELINE_PIPELINE_H

#include <corewalk/decoder.h>

#include "flow/code_cache.h"
#include "protocol/protocol.h"

struct pipeline;

/* The code cache, which holds the decoded code, may serve many pipelines on one thread. NULL if out
 * of memory. */
struct pipeline *pipeline_new(struct code_cache *cache);
void pipeline_free(struct pipeline *pipeline);

/* Starts a buffer at `offset` in its file, dropping whatever the last one left unfinished.
 * `buffer` is handed to the code provider. No ID is routed yet. */
void pipeline_start(struct pipeline *pipeline, cw_framing framing, uint64_t offset,
                    const void *buffer);

/* Has the bytes with a source's ID decoded, under the number `index`. In a bare buffer the last
 * source routed gets them all. `source` and `options` must outlast the buffer. */
void pipeline_route(struct pipeline *pipeline, uint16_t index, const cw_source *source,
                    const struct source_options *options);

/* Drops a source's bytes from now on, and forgets its state. */
void pipeline_unroute(struct pipeline *pipeline, const cw_source *source);

/* Drops a routed source's bytes, with no gap, up to the one at a file offset. */
void pipeline_skip_to(struct pipeline *pipeline, const cw_source *source, uint64_t offset);

/* Shows each run of one ID's bytes, routed or not, before it is decoded. If the monitor pauses the
 * pipeline, the bytes stay in place until the next read. */
typedef void run_monitor(void *self, uint8_t id, uint64_t offset, const uint8_t *bytes,
                         size_t size);
void pipeline_monitor_runs(struct pipeline *pipeline, run_monitor *monitor, void *self);

/* Lends the next bytes, which lie at `offset` in the file, until pipeline_read gives none. */
void pipeline_feed(struct pipeline *pipeline, const uint8_t *bytes, size_t size, uint64_t offset);

/* Has every whole frame among the bytes fed decoded, without waiting to see whether a barrier
 * starts inside the last. For callers that never say where their buffer ends. */
void pipeline_flush_frames(struct pipeline *pipeline);

/* Tells every source, after the bytes fed, that trace was lost there. `detail` is static. */
void pipeline_seam(struct pipeline *pipeline, const char *detail);

/* Ends the buffer after the bytes fed; read on for what that releases. */
void pipeline_finish(struct pipeline *pipeline);

/* Has the code cache's counts given out by the next reads. */
void pipeline_release_counts(struct pipeline *pipeline);

/* Stores the next events and returns how many. It gives none only when it is idle or was paused. */
size_t pipeline_read(struct pipeline *pipeline, cw_event *events, size_t capacity);

/* From a monitor or the code provider: makes the read in progress return before another packet
 * is parsed or any more code is read. */
void pipeline_pause(struct pipeline *pipeline);

/* From a monitor: how many events the read in progress has stored. */
size_t pipeline_stored(const struct pipeline *pipeline);

/* Whether all that was fed, finished or released has been read. */
bool pipeline_idle(const struct pipeline *pipeline);

/* Whether memory ran out, so that events were lost. */
bool pipeline_failed(const struct pipeline *pipeline);

/* What has been seen, over all buffers. */
struct statistics *pipeline_statistics(struct pipeline *pipeline);

#endif
