/* The stage that keeps code which is not what ran out of the results. */
#ifndef READER_IMAGE_CHECK_H
#define READER_IMAGE_CHECK_H

#include "capture/starts.h"
#include "capture/verify/wrong_code.h"
#include "reader/stage.h"

struct code_cache;

/* How the stages below are made, which may be more than once. `make` gives NULL if out of memory.
 */
struct stage_maker {
    struct stage *(*make)(void *self, struct code_cache *cache);
    void *self;
};

/* `starts` and `options` must outlast the stage. On failure too, `*stage` is to be freed. */
cw_status image_check_new(const cw_capture *capture, const struct starts *starts,
                          const cw_decoder_options *options, struct stage_maker maker,
                          struct stage **stage);

/* Makes the stages below again, after the starts have changed. Not for the counting modes. */
cw_status image_check_start_again(struct stage *stage);

/* What has been found to be wrong so far. It lasts as long as the stage. */
const struct wrong_code *image_check_result(const struct stage *stage);

#endif
