/* All that the core does differently for the OpenCSD stand-ins. These settings change how events
 * are cut and when they come, to match OpenCSD's elements. Only the careful path reads them, and
 * the fast path has only to decline ETMv3 with `range_per_instruction`. Zeroed, they are all off.
 */
#ifndef FLOW_OPENCSD_STYLE_H
#define FLOW_OPENCSD_STYLE_H

#include <stdbool.h>

struct opencsd_style {
    /* ETMv4 and ETE: an atom goes out as soon as it is committed, as a client may never end its
     * trace, and other elements wait for the next P0 element. Every timestamp of zero and every
     * Discard is reported. */
    bool hold_elements;
    /* ETE: one range runs over all the branches that were not taken and have no atom. */
    bool join_source_address;
    /* ETMv4 and ETE: missing code is reported again before an exception that may follow it. */
    bool repeat_missing_code;
    /* ETMv3: each instruction is a range. In cycle-accurate trace each is followed by its cycles,
     * and a P-header with no instruction gives cycles of its own. */
    bool range_per_instruction;
    /* ITM: nothing is read before a sync packet. */
    bool await_sync;
};

#endif
