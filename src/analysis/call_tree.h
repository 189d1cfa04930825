/* A forest of calling contexts, of bounded size. */
#ifndef ANALYSIS_CALL_TREE_H
#define ANALYSIS_CALL_TREE_H

#include "analysis/table.h"

/* These two belong to no tree. */
enum {
    NO_NODE,      /* takes the costs that have already been counted under [beyond limit] */
    PENDING_NODE, /* stands in for a frame's node until something beneath it is selected */
};

struct call_node {
    uint32_t routine;
    uint32_t parent, first_child, next_sibling;
    uint32_t next_in_bucket;
    bool is_inlined; /* its total lacks those of its children, which forest_move adds */
    uint64_t calls;
    cw_cost total;
};

struct forest {
    ARRAY(struct call_node) nodes;
    uint32_t *buckets; /* of the nodes that have a parent, by it and their routine */
    unsigned bucket_bits;
    uint32_t first_free, used, limit;
    uint32_t beyond; /* the routine that stands for all that there is no room for */
    bool met_limit, failed;
};

bool forest_init(struct forest *forest, uint32_t beyond);
void forest_free(struct forest *forest);

/* A node with no parent. */
uint32_t forest_add_root(struct forest *forest, uint32_t routine);

/* A node's child for a routine, which is made if need be. Where the forest is full or `may_grow`
 * is false, a new routine gets the child for `beyond`. */
uint32_t forest_child(struct forest *forest, uint32_t parent, uint32_t routine, bool may_grow);

/* Makes a node with no parent the child of one that has none for its routine. */
void forest_attach(struct forest *forest, uint32_t parent, uint32_t child);

/* Adds a whole tree to what lies beneath a node of another forest, and frees it.
 * Returns its total. */
cw_cost forest_move(struct forest *from, uint32_t node, struct forest *to, uint32_t parent);

#endif
