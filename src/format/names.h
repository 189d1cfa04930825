/* Names that the exports and the command both show. */
#ifndef FORMAT_NAMES_H
#define FORMAT_NAMES_H

#include <corewalk/calls.h>

#include "format/text.h"

/* "app 412/415", or "id 16, context 0x2a". */
void add_thread_name(struct text *text, const cw_call_tree *tree);

#endif
