/* Intel HEX and Motorola S-records, as trace and as code. */
#ifndef CAPTURE_HEX_RECORDS_H
#define CAPTURE_HEX_RECORDS_H

#include "capture/builder.h"

/* Converts a file of records whose addresses follow on into a temporary file, which the capture
 * keeps. Stores NULL if the text is not records. It must be in UTF-8, and no stream. */
cw_status records_read_trace(cw_capture *capture, struct file *text, struct file **bytes);

/* If a module is a file of records, replaces it by one of the code in them. */
cw_status records_read_code(cw_capture *capture, cw_module **module);

#endif
