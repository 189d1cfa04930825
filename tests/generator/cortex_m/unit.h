/* The trace units of a Cortex-M. */
#ifndef GENERATOR_CORTEX_M_UNIT_H
#define GENERATOR_CORTEX_M_UNIT_H

#include "../source.h"
#include "core.h"

struct unit {
    const char *name, *device_type, *core;
    size_t source_size;
    struct registers (*registers)(const struct source *source);
    /* Trace begins, after a reset. */
    void (*start)(struct source *source, struct location at);
    /* Traces the instruction and any exception, and adds to the truth what the trace then holds. */
    void (*step)(struct source *source, const struct core_step *step);
    /* A debugger halts the core before the instruction at `at`. */
    void (*halt)(struct source *source, struct location at);
};

extern const struct unit etm4_unit, etm3_unit, mtb_unit, itm_unit;

/* Moves the source's time from the end of the instruction to the end of any sleep after it. */
static inline void source_wake(struct source *source, const struct core_step *step)
{
    source->time += step->wake_time - step->end_time;
}

static inline struct location thumb(uint64_t address)
{
    return (struct location){address, ISA_T32};
}

#endif
