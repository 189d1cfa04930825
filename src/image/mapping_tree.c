/* A change copies the shared branches on its path, of which there are at most 64. A node is named
 * by its index: a leaf as 2n + 1, and a branch as 2n + 2. */
#include "image/mapping_tree.h"

#include "base/compiler.h"

enum {
    DEPTH_LIMIT = 64,
    NODE_LIMIT = 1 << 30,
};

static bool is_branch(mapping_tree tree)
{
    return tree && tree % 2 == 0;
}

static struct mapping_branch *branch_of(const struct mapping_nodes *nodes, mapping_tree tree)
{
    return &nodes->branches.items[tree / 2 - 1];
}

static const struct mapping *leaf_of(const struct mapping_nodes *nodes, mapping_tree tree)
{
    return &nodes->leaves.items[tree / 2];
}

static uint64_t last_of(const struct mapping *mapping)
{
    return mapping->start + mapping->size - 1;
}

static uint64_t key_of(const struct mapping_nodes *nodes, mapping_tree tree)
{
    return is_branch(tree) ? branch_of(nodes, tree)->key : last_of(leaf_of(nodes, tree));
}

/* Whether a node is a branch beneath which a key belongs. */
static bool leads_to(const struct mapping_nodes *nodes, mapping_tree tree, uint64_t key)
{
    return is_branch(tree) && (key ^ key_of(nodes, tree)) >> branch_of(nodes, tree)->bit <= 1;
}

/* The nearest mapping whose key is at or above `key`, or else the nearest below it. */
static const struct mapping *find_nearest(const struct mapping_nodes *nodes, mapping_tree tree,
                                          uint64_t key, bool is_above)
{
    mapping_tree beside = 0;
    while (leads_to(nodes, tree, key)) {
        const struct mapping_branch *branch = branch_of(nodes, tree);
        bool side = bit(key, branch->bit);
        if (side != is_above)
            beside = branch->children[is_above];
        tree = branch->children[side];
    }
    if (tree && (key_of(nodes, tree) >= key) != is_above)
        tree = beside;
    while (is_branch(tree))
        tree = branch_of(nodes, tree)->children[!is_above];
    return tree ? leaf_of(nodes, tree) : NULL;
}

const struct mapping *mapping_tree_seek(const struct mapping_nodes *nodes, mapping_tree tree,
                                        uint64_t address)
{
    return find_nearest(nodes, tree, address, true);
}

const struct mapping *mapping_tree_below(const struct mapping_nodes *nodes, mapping_tree tree,
                                         uint64_t address)
{
    return find_nearest(nodes, tree, address, false);
}

mapping_tree mapping_tree_copy(struct mapping_nodes *nodes, mapping_tree tree)
{
    nodes->shared = nodes->branches.count;
    return tree;
}

/* Makes room for one change, so that pointers to nodes last through it. */
static bool reserve(struct mapping_nodes *nodes)
{
    return MAX(nodes->branches.count, nodes->leaves.count) < NODE_LIMIT &&
           ARRAY_RESERVE(nodes->branches, nodes->branches.count + DEPTH_LIMIT + 1) &&
           ARRAY_RESERVE(nodes->leaves, nodes->leaves.count + 1);
}

static mapping_tree add_branch(struct mapping_nodes *nodes, struct mapping_branch branch)
{
    nodes->branches.items[nodes->branches.count++] = branch;
    return 2 * (mapping_tree)nodes->branches.count;
}

/* The link, from the branch at `link`, that leads towards a key. It is safe to change. */
static mapping_tree *descend(struct mapping_nodes *nodes, mapping_tree *link, uint64_t key)
{
    if (*link / 2 <= nodes->shared)
        *link = add_branch(nodes, *branch_of(nodes, *link));
    struct mapping_branch *branch = branch_of(nodes, *link);
    return &branch->children[bit(key, branch->bit)];
}

/* Takes the place of any mapping with the same last address. */
static bool insert(struct mapping_nodes *nodes, mapping_tree *link, struct mapping mapping)
{
    if (!reserve(nodes))
        return false;
    uint64_t key = last_of(&mapping);
    mapping_tree added = 2 * (mapping_tree)nodes->leaves.count + 1;
    nodes->leaves.items[nodes->leaves.count++] = mapping;
    while (leads_to(nodes, *link, key))
        link = descend(nodes, link, key);
    uint64_t difference = *link ? key ^ key_of(nodes, *link) : 0;
    if (difference) {
        struct mapping_branch branch = {key, {*link, *link}, 63 - __builtin_clzll(difference)};
        branch.children[bit(key, branch.bit)] = added;
        added = add_branch(nodes, branch);
    }
    *link = added;
    return true;
}

/* The key must be in the tree. */
static bool erase(struct mapping_nodes *nodes, mapping_tree *link, uint64_t key)
{
    if (!reserve(nodes))
        return false;
    mapping_tree rest = 0;
    while (is_branch(*link)) {
        const struct mapping_branch *branch = branch_of(nodes, *link);
        bool side = bit(key, branch->bit);
        rest = branch->children[!side];
        if (!is_branch(branch->children[side]))
            break;
        link = descend(nodes, link, key);
    }
    *link = rest;
    return true;
}

bool mapping_tree_put(struct mapping_nodes *nodes, mapping_tree *tree, struct mapping mapping)
{
    if (!mapping.size)
        return true;
    uint64_t last = last_of(&mapping);
    const struct mapping *found;
    while ((found = mapping_tree_seek(nodes, *tree, mapping.start)) && found->start <= last) {
        struct mapping old = *found;
        bool done = last_of(&old) > last
                        ? insert(nodes, tree, mapping_clip(old, last + 1, UINT64_MAX))
                        : erase(nodes, tree, last_of(&old));
        if (!done || (old.start < mapping.start &&
                      !insert(nodes, tree, mapping_clip(old, 0, mapping.start))))
            return false;
    }
    return insert(nodes, tree, mapping);
}

void mapping_nodes_free(struct mapping_nodes *nodes)
{
    free(nodes->leaves.items);
    free(nodes->branches.items);
    *nodes = (struct mapping_nodes){0};
}
