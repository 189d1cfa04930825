/* The DWT's samples of the program counter, by address. */
#ifndef ANALYSIS_PC_SAMPLES_H
#define ANALYSIS_PC_SAMPLES_H

#include "analysis/function_table.h"

struct pc_sample {
    uint64_t address; /* within the routine's module */
    uint32_t routine;
    uint64_t count;
};

/* Where the samples of a run-time address are counted. */
struct cached_sample {
    uint64_t address;
    uint32_t view;
    uint32_t place; /* from 1; 0 in a free slot */
    uint8_t state;
};

enum {
    CACHED_SAMPLES = 1024
};

/* Zeroed, it is empty. */
struct pc_samples {
    TABLE(struct pc_sample) places;
    uint64_t count;
    struct cached_sample cache[CACHED_SAMPLES]; /* of the current capture */
};

/* Whether a capture has a source that can give samples. */
bool samples_may_come(const cw_capture *capture);

/* Takes the events that are samples, and counts them for their routines too. */
void samples_add(struct pc_samples *samples, struct function_table *table, const cw_event *events,
                 size_t count);

void samples_end_capture(struct pc_samples *samples);

#endif
