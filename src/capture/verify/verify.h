/* Checks a capture's images against all of its trace, once something has put them in doubt. */
#ifndef CAPTURE_VERIFY_VERIFY_H
#define CAPTURE_VERIFY_VERIFY_H

#include "base/ledger.h"
#include "capture/verify/wrong_code.h"

/* Finds the wrong parts of `wrong->capture`. Of a stream it sees only what was read ahead while
 * opening, so it must come before the first read. */
cw_status verify_images(struct wrong_code *wrong);

/* How many of a ledger's gaps put an image in doubt. */
uint64_t count_contradictions(const cw_capture *capture, const struct ledger *ledger);

#endif
