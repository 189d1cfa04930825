/* Reads a Cortex-M's run one instruction at a time, with its exceptions. */
#ifndef GENERATOR_CORTEX_M_CORE_H
#define GENERATOR_CORTEX_M_CORE_H

#include "../run.h"

enum {
    MAX_NESTING = 16,
    HARD_FAULT = 3,
    FIRST_INTERRUPT = 16,
};

/* One instruction, and what followed it before the next. */
struct core_step {
    struct step step; /* its `next` is an EXC_RETURN value if `returns` */
    struct instruction instruction;
    bool faults;            /* the instruction did not complete */
    bool halts;             /* it is the breakpoint that ends the run */
    bool returns;           /* from exception `before` */
    bool enters;            /* exception `after`; if it also returns, by tail-chaining */
    unsigned before, after; /* IPSR */
    uint32_t next;          /* the address of the next instruction to run */
    uint32_t stack_pointer; /* when that starts */
    bool stores;            /* one register: */
    struct access store;
    uint64_t end_time, wake_time; /* in cycles since reset; they differ after a WFI */
};

struct core {
    struct run run;
    uint32_t registers[RUN_REGISTER_COUNT]; /* before the next instruction */
    uint64_t nanoseconds;
    unsigned active[MAX_NESTING], depth; /* IPSR at each level, from Thread mode's 0 */
    struct predicate {
        uint64_t address;
        unsigned condition;
    } * predicates; /* the instructions of the IT blocks that have run */
    size_t predicate_count;
};

void core_open(struct core *core, const char *path);
void core_reset(struct core *core);
void core_close(struct core *core);

/* Returns false after the step that halts. */
bool core_next(struct core *core, struct core_step *step);

#endif
