/* The modules and routines of a profile, numbered so that they are the same in every capture. */
#ifndef ANALYSIS_FUNCTION_TABLE_H
#define ANALYSIS_FUNCTION_TABLE_H

#include "analysis/table.h"

/* Module 0 stands for addresses outside every module, and routine 0 for the code there. */
enum {
    NO_MODULE,
    UNKNOWN_ROUTINE = 0,
};

/* How a function passes control, mostly as its name tells. */
enum role {
    ROLE_ORDINARY,
    ROLE_STUB,        /* only leads to another function */
    ROLE_BINDER,      /* the stub at the head of the PLT, which leads to the dynamic linker */
    ROLE_SETJMP,      /* may return a second time */
    ROLE_START,       /* of a program: only the very address that its ELF header gives */
    ROLE_UNWINDER,    /* leaves by jumping to a frame further out */
    ROLE_SYSTEM_CALL, /* an exception that the program asked for, which is no interruption */
};

struct routine {
    cw_routine shown;
    uint32_t module;
    uint32_t call_count; /* an index into call_stacks.call_counts, or 0 until one is needed */
    uint8_t role;
    bool is_exception, is_inlined;
    uint64_t calls, samples;
    cw_cost self, total;
};

struct known_module {
    const cw_module *module; /* from the first capture to show it */
};

/* When memory runs out, the functions here set `failed` and answer with number 0. */
struct function_table {
    const cw_capture *capture; /* whose events are coming */
    bool needs_capture;
    bool failed;
    struct map module_numbers; /* the capture's modules, to their numbers plus one */
    TABLE(struct known_module) modules;
    TABLE(struct routine) routines;
    void *texts; /* a tsearch tree */
};

bool function_table_init(struct function_table *table);
void function_table_free(struct function_table *table);

/* The one lasting copy of a text. */
const char *function_table_text(struct function_table *table, const char *format, ...)
    PRINTF_LIKE(2);

/* The number of one of the current capture's modules, which may be NULL. */
uint32_t function_table_module(struct function_table *table, const cw_module *module);

/* The number of a module that a result has named; NO_MODULE for any other. */
uint32_t function_table_find_module(const struct function_table *table, const cw_module *module);

/* The function at one of a module's addresses, or the routine for all of its code with no symbol.
 * Stores where that answer ends. */
uint32_t function_table_routine(struct function_table *table, uint32_t module, uint64_t address,
                                uint64_t *end);

/* A routine for code with no symbol, named by where it was entered. */
uint32_t function_table_entry(struct function_table *table, uint32_t module, uint64_t address);

/* A routine for the copies of a function that are inlined in a module. */
uint32_t function_table_inlined(struct function_table *table, uint32_t module, const char *name);

/* A routine that has no code, named "[name]". */
uint32_t function_table_label(struct function_table *table, const char *name);

/* Whether a symbol names code that only leads to a function, as a PLT's does. */
bool is_linker_stub(const char *symbol);

/* Whether a name that a user typed means a routine. An exception's brackets may be left out. */
bool routine_is_named(const cw_routine *routine, const char *name);

/* An order that does not depend on which routine was met first. */
int compare_routines(const cw_routine *a, const cw_routine *b);

#endif
