/* Leaves out whole processes of a recording. These are setters for cw_selection_set. */
#ifndef READER_SELECTION_EXCLUDED_H
#define READER_SELECTION_EXCLUDED_H

#include "reader/selection/selection.h"

cw_status exclude_by_name(cw_selection *selection, char *pattern);
cw_status exclude_recorder(cw_selection *selection, char *value);

#endif
