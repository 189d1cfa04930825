/* Decoders for the library's own passes over a capture. */
#ifndef READER_DECODER_H
#define READER_DECODER_H

#include <corewalk/decoder.h>

#include "capture/starts.h"

/* As cw_decoder_new, but it skips what lies before `starts`, which must outlast it. */
cw_status decoder_new_from(const cw_capture *capture, const struct starts *starts,
                           cw_decoder_options options, cw_decoder **decoder);

#endif
