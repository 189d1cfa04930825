/* The trace units that AUXTRACE_INFO describes, and the capture's sources that they become. */
#ifndef CAPTURE_PERF_UNITS_H
#define CAPTURE_PERF_UNITS_H

#include "capture/perf/records.h"

cw_status units_read(struct record_reader *reader, const struct record *record);

/* Sources, by their index in the capture. */
struct cpu_route {
    uint16_t own;          /* a CPU's */
    uint16_t first, count; /* those that share its sink, whose trace may be in its ring */
};

/* Zeroed, it is empty. */
struct routes {
    ARRAY(struct cpu_route) by_source;
    struct map by_cpu;    /* to a source's index */
    uint16_t first;       /* of the sources that are in use */
    size_t announcements; /* how many those were made from */
};

/* Adds the capture's sources, those of one sink together. There is at least one unit.
 * If it is called again after more announcements, a new set follows the old. */
cw_status units_add_sources(struct routes *routes, cw_capture *capture,
                            const struct recording *recording);

/* For a CPU that is not known, the first source stands in and all may have written. */
struct cpu_route routes_find(const struct routes *routes, int32_t cpu);

void routes_free(struct routes *routes);

#endif
