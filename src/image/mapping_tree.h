/* Sets of mappings that share their memory, so that a copy of one costs nothing. A recording has
 * one for each process, and another each time that an address changes its meaning. */
#ifndef IMAGE_MAPPING_TREE_H
#define IMAGE_MAPPING_TREE_H

#include "image/space.h"

/* Disjoint mappings, as the root of a crit-bit tree on their last addresses. 0 is the empty one. */
typedef uint32_t mapping_tree;

struct mapping_branch {
    uint64_t key; /* the keys beneath it agree with this above `bit` */
    mapping_tree children[2];
    uint8_t bit;
};

/* The nodes of any number of trees. Zeroed, it is empty. */
struct mapping_nodes {
    ARRAY(struct mapping) leaves;
    ARRAY(struct mapping_branch) branches;
    size_t shared; /* this many branches may be in several trees, and are copied to be changed */
};

/* A tree with the same mappings, which later changes to `tree` do not affect. */
mapping_tree mapping_tree_copy(struct mapping_nodes *nodes, mapping_tree tree);

/* Adds a mapping in place of whatever was at its addresses. False if out of memory. */
bool mapping_tree_put(struct mapping_nodes *nodes, mapping_tree *tree, struct mapping mapping);

/* The mapping that holds an address, or else the first one above it, or else NULL. */
const struct mapping *mapping_tree_seek(const struct mapping_nodes *nodes, mapping_tree tree,
                                        uint64_t address);

/* The last mapping that lies wholly below an address, or NULL. */
const struct mapping *mapping_tree_below(const struct mapping_nodes *nodes, mapping_tree tree,
                                         uint64_t address);

void mapping_nodes_free(struct mapping_nodes *nodes);

#endif
