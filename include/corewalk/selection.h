/* A selection: the part of a capture's execution that a decoder is to give.
 *
 * It narrows the events, not the totals or the findings, which cover all that was decoded. Once
 * it is in a decoder's options it must not change, and must outlive that decoder. */
#ifndef COREWALK_SELECTION_H
#define COREWALK_SELECTION_H

#include <corewalk/capture.h>

typedef struct cw_selection cw_selection;

/* Selects everything in a capture that is open or described. NULL if out of memory. */
CW_API cw_selection *cw_selection_new(const cw_capture *capture);
CW_API void cw_selection_free(cw_selection *selection);

/* Narrows it, in the words of the command's options:
 *
 *     "filter"             perf's address filters: "filter main", "start 0x910 @ app"
 *     "pid", "tid", "cpu"  numbers and spans of them: "0,2-3"
 *     "task"               the name of an RTOS task or of a thread
 *     "exclude-process-name"  an extended regular expression for a recording's processes
 *     "exclude-perf"       yes, to leave out the process that recorded
 *     "within"             a function with all that it calls; "request#58" is its 58th call
 *     "time"               "START,END", either of which may be empty: ticks or whatever else the
 *                          trace is timed in, or with a clock "1.25", "1250ms" or "1250000000ns"
 *     "last"               a number of instructions, or of events if no source traces instructions;
 *                          not for a described capture
 *
 * Filters, functions and numbers add to those given before. */
CW_API cw_status cw_selection_set(cw_selection *selection, const char *option, const char *value);

/* A sentence that names the cause of the last failure of cw_selection_set. */
CW_API const char *cw_selection_error(const cw_selection *selection);

#endif
