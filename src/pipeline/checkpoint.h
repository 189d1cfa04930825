/* Joining stretches of one buffer that were decoded apart.
 *
 * A pipeline that starts in mid-buffer knows nothing, but syncs teach it everything. So it is
 * started early, and its state where its own stretch begins is kept. If that turns out to be the
 * state in which the stretch before ended, its events are the ones a single pass would give. */
#ifndef PIPELINE_CHECKPOINT_H
#define PIPELINE_CHECKPOINT_H

#include "pipeline/pipeline.h"

struct checkpoint;

/* The state of an idle pipeline. NULL if out of memory. */
struct checkpoint *checkpoint_take(struct pipeline *pipeline);
void checkpoint_free(struct checkpoint *checkpoint);

/* Whether `pipeline` has carried on, from its checkpoint, as the idle `before` would have. If so
 * it takes over the sources that it has not met, and `before` is spent. */
bool checkpoint_join(const struct checkpoint *checkpoint, struct pipeline *pipeline,
                     struct pipeline *before);

/* Moves a pipeline to another thread's cache. */
void pipeline_adopt(struct pipeline *pipeline, struct code_cache *cache);

#endif
