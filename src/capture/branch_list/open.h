/* A branch list as a capture. It has one source and no buffers. Each listed binary has the view of
 * the same number, which shows it at the addresses that the list uses. */
#ifndef CAPTURE_BRANCH_LIST_OPEN_H
#define CAPTURE_BRANCH_LIST_OPEN_H

#include "capture/branch_list/list.h"
#include "capture/builder.h"

/* Takes nothing from the file. */
cw_status branch_list_recognise(cw_capture *capture, struct file *file, bool *is_list);

/* The list is the whole file, or as a recording holds it, `size` bytes from `offset`. */
cw_status branch_list_open(cw_capture *capture, struct file *file, uint64_t offset, uint64_t size);

/* NULL if the capture is of another kind. */
const struct branch_list *capture_branch_list(const cw_capture *capture);

#endif
