/* Counts a capture that is read in parts, with new stages for each part. */
#ifndef READER_PARTS_H
#define READER_PARTS_H

#include "reader/image_check.h"

/* As image_check_new. The mode is one that counts. */
cw_status parts_new(const cw_capture *capture, const struct starts *starts,
                    const cw_decoder_options *options, struct stage_maker maker,
                    struct stage **stage);

/* What has been found to be wrong in the parts that have ended. */
const struct wrong_code *parts_wrong_code(const struct stage *stage);

#endif
