/* A dump that is text: converts it, and has inference choose between the ways to read it. */
#ifndef CAPTURE_HEX_TEXT_DUMP_H
#define CAPTURE_HEX_TEXT_DUMP_H

#include "capture/infer/inference.h"

/* Makes a file of bytes the inference's dump, and infers its layout. */
typedef cw_status layout_finder(struct inference *inference, struct file *file);

/* On success, the last file that `find_file_layout` was given holds the bytes of the text. */
cw_status text_dump_find_layout(struct inference *inference, struct file *text,
                                layout_finder *find_file_layout);

#endif
