/* What has been asked for. */
#ifndef READER_SELECTION_SELECTION_H
#define READER_SELECTION_SELECTION_H

#include <corewalk/selection.h>
#include <corewalk/symbols.h>

#include "base/array.h"
#include "base/compiler.h"

struct interval {
    uint64_t first, last;
};

/* With no intervals, it takes in everything. */
struct number_set {
    ARRAY(struct interval) intervals;
};

enum rule_kind {
    RULE_FILTER = 1,
    RULE_START = 2,
    RULE_STOP = 4,
};

struct rule {
    enum rule_kind kind;
    const cw_module *module; /* whose own addresses these are; NULL for run-time ones */
    struct interval addresses;
};

enum {
    WITHIN_LIMIT = 64
};

/* One "within". */
struct chosen_function {
    char *name;
    uint64_t call;  /* from 1, or 0 for them all */
    bool is_symbol; /* it is exactly some function's symbol, and then means no other function */
};

struct cw_selection {
    const cw_capture *capture;
    ARRAY(struct rule) rules;
    unsigned rule_kinds;  /* those that there are */
    ARRAY(bool) excluded; /* by view; empty if no process is */
    ARRAY(struct chosen_function) functions;
    struct number_set processes, threads, cpus;
    struct number_set times; /* in nanoseconds, if the capture has a clock */
    struct number_set
        counts; /* the same as they were typed, for a trace that the clock cannot time */
    ARRAY(char *) task_names; /* with none, any */
    uint64_t last;            /* or 0 */
    char *error;
};

/* A negative number, which is one that is not known, is only in the set of everything. */
bool number_set_has(const struct number_set *set, int64_t number);

/* Whether some process or thread may be left out. */
bool selection_chooses_threads(const cw_selection *selection);

/* Whether a view's process and thread are chosen. */
bool selection_has_thread(const cw_selection *selection, uint32_t view);

/* Sets the error, and returns CW_ERROR_ARGUMENT. */
PRINTF_LIKE(2) cw_status selection_refuse(cw_selection *selection, const char *format, ...);

#endif
