/* What the Python package needs in C, because Python would be too slow at it or cannot do it.
 * The package reads its declarations from this header, and so from all of the public ones. */
#ifndef PYTHON_GLUE_H
#define PYTHON_GLUE_H

#include <corewalk/corewalk.h>

/* Macros do not outlast the preprocessor, so they are repeated in a form that does. */
typedef struct py_macros {
    uint64_t no_address, no_time, no_source;
} py_macros;

CW_API py_macros py_get_macros(void);

/* A decoder, and what a signal handler raised while it was at work. */
typedef struct py_reader {
    cw_decoder *decoder;
    bool is_live;
    int64_t next_check;             /* in milliseconds */
    void *type, *value, *traceback; /* as PyErr_Fetch gives them */
} py_reader;

/* A decoder's pulse, for a py_reader. It runs Python's signal handlers, and ends the trace if one
 * raises an exception. */
CW_API void py_check_signals(void *self);

/* Fills an array with the events whose type's bit is set in `types`; UINT64_MAX keeps every event.
 * From a live capture it gives what has arrived. */
CW_API cw_status py_read_events(py_reader *reader, uint64_t types, cw_event *events,
                                size_t capacity, size_t *count);

/* A cw_write_callback, whose `self` points at a file descriptor. A callback in Python would lose an
 * exception that a signal handler raised in it. */
CW_API cw_status py_write(void *self, const void *bytes, size_t size);

#endif
