/* A dump that is text: converts it, and has inference choose between the ways to read it. */
#ifndef CAPTURE_HEX_SURVEY_H
#define CAPTURE_HEX_SURVEY_H

#include "capture/infer/inference.h"

/* Makes a file of bytes the inference's dump, and infers its layout. */
typedef cw_status file_survey(struct inference *inference, struct file *file);

/* On success, the last file that `survey_file` was given holds the bytes of the text. */
cw_status hex_survey(struct inference *inference, struct file *text, file_survey *survey_file);

#endif
