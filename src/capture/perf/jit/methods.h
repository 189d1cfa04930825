/* The methods that a JIT lists in a file of its own. */
#ifndef CAPTURE_PERF_JIT_METHODS_H
#define CAPTURE_PERF_JIT_METHODS_H

#include "image/module.h"

struct method {
    uint64_t address, size;
    uint64_t time;   /* in the file's own clock */
    uint64_t offset; /* of its code in the file, if that has any */
    const char *name;
    bool replaces;      /* an earlier method had some of its addresses */
    size_t replacement; /* one more than the index of the first that takes some of them, or 0 */
};

/* Zeroed, it is empty. */
struct methods {
    ARRAY(struct method) list; /* in the order that they were made */
    bool counts_cycles;        /* the times are of the processor's counter, not CLOCK_MONOTONIC */
    const char *fault;         /* why some or all of the file was not read, to follow its path */
};

/* These three return false if out of memory. */

/* Also gives the file its functions and lines. Their addresses are offsets in it. */
bool jitdump_read(struct methods *methods, cw_module *file);

/* The file's bytes must be a copy, which is changed to hold the names. */
bool perf_map_read(struct methods *methods, cw_module *file);

bool methods_find_replacements(struct methods *methods);

#endif
