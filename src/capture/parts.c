#include "capture/parts.h"

#include "capture/builder.h"

bool capture_is_in_parts(const cw_capture *capture)
{
    return capture->parts.read;
}

cw_status capture_read_part(const cw_capture *capture, bool is_stopping, bool *is_last)
{
    return capture->parts.read(capture->parts.self, is_stopping, is_last);
}
