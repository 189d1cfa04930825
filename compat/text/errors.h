/* The text of OpenCSD's error log. */
#ifndef TEXT_ERRORS_H
#define TEXT_ERRORS_H

#include "text/text.h"

/* What the log calls the part of the library that found a problem. */
#define PROBLEM_SOURCE "corewalk"

/* OpenCSD's values. */
enum severity {
    SEVERITY_NONE,
    SEVERITY_ERROR,
    SEVERITY_WARNING,
    SEVERITY_INFORMATION,
};

/* The error code for a kind of problem, in version 1.8.0. */
unsigned problem_code(enum problem_kind kind);

/* All of an error's line up to its message: "ERROR:0x0004 (OCSD_ERR_INVALID_ID) [...]; ". `index`
 * may be NO_INDEX, and `id` NO_ID. */
char *put_error_heading(char *at, enum severity severity, unsigned code, uint64_t index,
                        uint8_t id);
char *put_problem_heading(char *at, const struct decode_problem *problem);

#endif
