/* Finds how far back decoding must start to give the last instructions. */
#ifndef READER_SELECTION_LAST_START_H
#define READER_SELECTION_LAST_START_H

#include "capture/starts.h"
#include "reader/selection/selection.h"

/* Leaves `starts` zeroed if most of the capture is needed. The selection must not depend on earlier
 * trace. */
cw_status find_last_start(const cw_selection *selection, struct starts *starts);

#endif
