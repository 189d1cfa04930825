/* Writes the truth file, which docs/generator.md describes. */
#ifndef GENERATOR_TRUTH_H
#define GENERATOR_TRUTH_H

#include "run.h"

#include <stdio.h>

enum total {
    TOTAL_INSTRUCTIONS,
    TOTAL_RUNS,
    TOTAL_EXCEPTIONS,
    TOTAL_TIMESTAMPS,
    TOTAL_CYCLES,
    TOTAL_FAILED,
    TOTAL_TRANSFERS,
    TOTAL_STIMULI,
    TOTAL_SAMPLES,
    TOTAL_COUNT,
};

/* The truth about one source or thread. Several share a file. */
struct truth {
    FILE *file;
    bool totals_only;
    unsigned key;
    uint64_t start, end, count; /* of the run that is still growing */
    uint64_t totals[TOTAL_COUNT];
};

/* Writes a line of this kind, unless only totals are wanted. */
__attribute__((format(printf, 3, 4))) void truth_line(struct truth *truth, const char *kind,
                                                      const char *format, ...);
void truth_end_run(struct truth *truth);
void truth_failed(struct truth *truth, const struct instruction *instruction);
void truth_transfer(struct truth *truth, const struct access *access);
void truth_images(struct truth *truth, const struct run *run);
void truth_finish(struct truth *truth);

static inline void truth_execute(struct truth *truth, const struct step *step)
{
    if (step->first->address != truth->end) {
        truth_end_run(truth);
        truth->start = step->first->address;
    }
    truth->end = step->last->address + step->last->size;
    truth->count += step_count(step);
}

#endif
