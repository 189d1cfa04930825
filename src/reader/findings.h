/* Explains a result from what the capture knows and what decoding met. */
#ifndef READER_FINDINGS_H
#define READER_FINDINGS_H

#include "base/statistics.h"

/* Zeroed, it is empty. */
struct wrong_code;

struct findings {
    const struct wrong_code *wrong; /* what the decoder has judged; set before they are made */
    ARRAY(cw_finding) list;
    ARRAY(char *) texts;
};

/* Replaces the list. False if out of memory. */
bool findings_make(struct findings *findings, const cw_capture *capture, cw_decode_mode mode,
                   const struct statistics *statistics);
void findings_free(struct findings *findings);

#endif
