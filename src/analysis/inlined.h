/* Puts inlined functions into a call tree, from the debug information.
 *
 * An inlined function is a node beneath the frame that holds its code. While its fragment is open
 * such a node has only its own cost; that of its callees is added when the fragment ends. */
#ifndef ANALYSIS_INLINED_H
#define ANALYSIS_INLINED_H

#include "analysis/call_tree.h"
#include "analysis/function_table.h"

/* An inlined function within others. Scope 0 is the function that holds them all. */
struct inlined_scope {
    uint32_t outer, routine;
};

/* Some instructions of a range. A range's last piece has none. */
struct inlined_piece {
    uint32_t scope, instructions;
};

/* Zeroed, it is empty. Failures are left in the function table. */
struct inlined_code {
    TABLE(struct inlined_scope) scopes; /* from 1 */
    /* These are of the current capture, and are emptied when they grow large. */
    struct map places; /* an address and view, to a scope plus one */
    struct map ranges; /* to the index of the first piece, plus one */
    ARRAY(struct inlined_piece) pieces;
};

/* The node for the code at an address, within the node of the routine that is running. */
uint32_t inlined_node(struct inlined_code *code, struct function_table *table,
                      struct forest *forest, uint32_t node, uint32_t view, uint64_t address);

/* Adds a range's instructions to the inlined functions within a node. */
void inlined_add_range(struct inlined_code *code, struct function_table *table,
                       struct forest *forest, uint32_t node, const cw_event *event);

void inlined_end_capture(struct inlined_code *code);
void inlined_free(struct inlined_code *code);

#endif
