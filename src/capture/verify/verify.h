/* Checks a capture's images against all of its trace, once something has put them in doubt. */
#ifndef CAPTURE_VERIFY_VERIFY_H
#define CAPTURE_VERIFY_VERIFY_H

#include "base/statistics.h"
#include "capture/starts.h"
#include "capture/verify/wrong_code.h"

/* Finds the wrong parts of `wrong->capture`, from `starts` on. Of a stream it sees only the bytes
 * in memory. */
cw_status verify_images(struct wrong_code *wrong, const struct starts *starts);

/* Whether a source's gaps of some kind put an image in doubt. */
bool gap_contradicts(const cw_source *source, const cw_totals *totals, cw_gap_reason reason);

/* How many of these gaps do. */
uint64_t count_contradictions(const cw_capture *capture, const struct statistics *statistics);

#endif
