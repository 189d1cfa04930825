/* Steps through a function's instructions without running them, and passes over the data that
 * AArch32 keeps among them. */
#ifndef ANALYSIS_FUNCTION_READER_H
#define ANALYSIS_FUNCTION_READER_H

#include "analysis/table.h"
#include "flow/instruction.h"

struct mapping_symbol {
    uint64_t address;
    char letter; /* see elf_mapping_symbol */
};

/* Zeroed, it has no module. */
struct function_reader {
    const cw_module *module;
    ARRAY(struct mapping_symbol) symbols; /* by address */
    struct map entries;                   /* addresses that are known to be code */
    bool failed;                          /* memory ran out */

    uint64_t next, end;
    size_t next_symbol;
    unsigned it_left;
    bool has_symbols; /* for this function */
    bool is_code;     /* at `next` */

    /* The instruction that was read last. */
    uint64_t address;
    uint32_t opcode; /* in T32, the first halfword is the low one */
    cw_isa isa;
    struct instruction instruction; /* `conditional` allows for an IT block */
};

void function_reader_start(struct function_reader *reader, const cw_module *module,
                           const cw_function *function);

/* False at the function's end. */
bool function_reader_next(struct function_reader *reader);

/* Says that there is code at an address, for a module with no mapping symbols. */
void function_reader_add_entry(struct function_reader *reader, uint64_t address);

void function_reader_free(struct function_reader *reader);

/* Whether execution never goes on to the instruction after this. */
static inline bool ends_sequence(const struct instruction *instruction)
{
    return (instruction->waypoint == CW_WAYPOINT_BRANCH ||
            waypoint_is_indirect(instruction->waypoint)) &&
           !instruction->conditional && !waypoint_is_call(instruction->waypoint);
}

#endif
