/* Images that only one context sees, in a dump of several processes. */
#ifndef CAPTURE_CONTEXT_IMAGES_H
#define CAPTURE_CONTEXT_IMAGES_H

#include "capture/builder.h"

/* Once the input is open: gives each such context a view, of its own images over all others. */
cw_status context_images_add_views(cw_capture *capture);

/* Changes a selection to that view, if the context has one. */
void context_images_select(const cw_capture *capture, const cw_context *context,
                           struct code_view *selection);

#endif
