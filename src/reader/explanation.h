/* What the makers of findings work from, and how they write one. */
#ifndef READER_EXPLANATION_H
#define READER_EXPLANATION_H

#include <stdio.h>

#include "base/compiler.h"
#include "reader/findings.h"

struct explanation {
    struct findings *findings;
    const cw_capture *capture;
    const struct statistics *statistics;
    cw_totals sum;       /* of every source and the framing */
    uint64_t flow_bytes; /* of the sources that trace instructions */
    FILE *message;       /* of the finding being written */
    char *text;
    size_t length;
    bool failed;
};

/* Adds to the message of the next finding. */
PRINTF_LIKE(2) void explain(struct explanation *explanation, const char *format, ...);

/* Adds "N bytes (P% of the trace)". */
void explain_share(struct explanation *explanation, uint64_t bytes, uint64_t whole);

/* Ends the message, and makes the finding. Both strings are static. */
void conclude(struct explanation *explanation, const char *code, const char *advice);

/* The "no-image" findings. */
void explain_missing_code(struct explanation *explanation);

static inline const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

#endif
