/* The files of logic analysers. They hold a pin's levels and not its bytes, so each is refused with
 * the command that makes bytes of it. */
#ifndef CAPTURE_LOGIC_SESSION_H
#define CAPTURE_LOGIC_SESSION_H

#include "capture/builder.h"

/* CW_OK if the file is of no such kind. Its first bytes must be in `ahead`. */
cw_status refuse_logic_session(cw_capture *capture, struct file *file);

#endif
