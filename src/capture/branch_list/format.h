/* Branch lists as files.
 *
 * The older form is one protobuf message (branch_list.proto), which may be compressed with zstd as
 * a whole. The newer has the magic, a 32-bit version and a byte that says whether messages are
 * compressed, and then any number of messages, each after its 32-bit size. */
#ifndef CAPTURE_BRANCH_LIST_FORMAT_H
#define CAPTURE_BRANCH_LIST_FORMAT_H

#include <corewalk/base.h>

#include "capture/branch_list/list.h"

/* How many of a file's first bytes branch_list_is_in needs, judging by those so far; 0 if it is no
 * branch list. */
size_t branch_list_head_size(const uint8_t *bytes, size_t size);
bool branch_list_is_in(const uint8_t *bytes, size_t size);

/* Adds a file's runs to a list. With CW_ERROR_FORMAT, `*fault` is a phrase to follow its path. */
cw_status branch_list_parse(struct branch_list *list, const uint8_t *bytes, size_t size,
                            const char **fault);

/* Writes the older form, which every simpleperf reads, into bytes for the caller to free. The runs
 * are sorted, so no more may be added. CW_ERROR_FORMAT if a message cannot be that large. */
cw_status branch_list_pack(struct branch_list *list, uint8_t **bytes, size_t *size);

#endif
