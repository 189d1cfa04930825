/* Counts ranges by walking the code along each run of a branch list. */
#ifndef READER_BRANCH_LIST_WALKER_H
#define READER_BRANCH_LIST_WALKER_H

#include "reader/stage.h"

/* The capture is a branch list. NULL if out of memory. */
struct stage *branch_list_walker_new(const cw_capture *capture);

#endif
