/* Inputs that may be live: a server of SWO, a serial device, and a file that is followed. */
#ifndef CAPTURE_LIVE_H
#define CAPTURE_LIVE_H

#include "capture/builder.h"

/* Opens a path as "baud" and "follow" say, or connects to tcp:HOST:PORT and nowhere else. The
 * capture keeps the file. */
cw_status live_open(cw_capture *capture, const char *name, struct file **file);

#endif
