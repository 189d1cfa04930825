/* Finds the jump tables that GCC and clang make of a switch, as a function is read in order. */
#ifndef ANALYSIS_JUMP_TABLES_H
#define ANALYSIS_JUMP_TABLES_H

#include "analysis/function_reader.h"

/* What is known of a register. */
struct register_value {
    enum {
        VALUE_UNKNOWN,
        VALUE_CONSTANT, /* `base` */
        VALUE_INDEX,    /* less than `length` */
        VALUE_ENTRY,    /* `base` plus an entry of the table, shifted left by `shift` */
    } kind;
    uint64_t base, table;
    uint32_t length;
    uint8_t entry_size, shift;
    bool is_signed;
};

/* Zeroed, it is ready for a function. */
struct table_finder {
    struct register_value registers[32];
    unsigned compared; /* the register of the last comparison with a constant */
    uint32_t limit;    /* one more than that constant, or 0 if there was none */
    struct map checks; /* a branch's target to the register and limit that hold there */
    ARRAY(uint64_t) targets;
};

/* Takes the instruction that was just read. True if it jumps through a table whose entries all lie
 * in the function; those are then in `targets`. */
bool table_finder_step(struct table_finder *finder, struct function_reader *reader,
                       const cw_function *function);

/* Leaves it zeroed. */
void table_finder_free(struct table_finder *finder);

#endif
