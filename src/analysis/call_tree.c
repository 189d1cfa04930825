/* Keeps each node in its parent's list, and in a hash table from which it can be taken out again.
 */
#include "analysis/call_tree.h"

#include <corewalk/calls.h>

enum {
    BUCKET_BITS = 18
};

bool forest_init(struct forest *forest, uint32_t beyond)
{
    forest->beyond = beyond;
    forest->buckets = calloc(1 << BUCKET_BITS, sizeof *forest->buckets);
    const struct call_node unused = {.routine = beyond};
    return forest->buckets && ARRAY_PUSH(forest->nodes, unused) &&
           ARRAY_PUSH(forest->nodes, unused);
}

void forest_free(struct forest *forest)
{
    free(forest->buckets);
    free(forest->nodes.items);
}

/* The link to a child, or the empty one at the end of its bucket. */
static uint32_t *find_link(const struct forest *forest, uint32_t parent, uint32_t routine)
{
    struct call_node *nodes = forest->nodes.items;
    uint32_t *link =
        &forest
             ->buckets[pair(parent, routine) * UINT64_C(0x9e3779b97f4a7c15) >> (64 - BUCKET_BITS)];
    while (*link && (nodes[*link].parent != parent || nodes[*link].routine != routine))
        link = &nodes[*link].next_in_bucket;
    return link;
}

uint32_t forest_add_root(struct forest *forest, uint32_t routine)
{
    uint32_t number = forest->first_free;
    if (number) {
        forest->first_free = forest->nodes.items[number].next_sibling;
    } else if (ARRAY_RESERVE(forest->nodes, forest->nodes.count + 1)) {
        number = forest->nodes.count++;
    } else {
        forest->failed = true;
        return NO_NODE;
    }
    forest->nodes.items[number] = (struct call_node){.routine = routine};
    forest->used++;
    return number;
}

void forest_attach(struct forest *forest, uint32_t parent, uint32_t child)
{
    struct call_node *nodes = forest->nodes.items;
    if (parent == NO_NODE || child == NO_NODE)
        return;
    *find_link(forest, parent, nodes[child].routine) = child;
    nodes[child].parent = parent;
    nodes[child].next_sibling = nodes[parent].first_child;
    nodes[parent].first_child = child;
}

uint32_t forest_child(struct forest *forest, uint32_t parent, uint32_t routine, bool may_grow)
{
    if (forest->nodes.items[parent].routine == forest->beyond)
        return NO_NODE;
    uint32_t child = *find_link(forest, parent, routine);
    if (child)
        return child;
    if (routine != forest->beyond && (!may_grow || forest->used >= CW_TREE_NODE_LIMIT)) {
        forest->met_limit = true;
        return forest_child(forest, parent, forest->beyond, true);
    }
    child = forest_add_root(forest, routine);
    forest_attach(forest, parent, child);
    return child;
}

cw_cost forest_move(struct forest *from, uint32_t node, struct forest *to, uint32_t parent)
{
    if (node == NO_NODE)
        return (cw_cost){0};
    struct call_node moved = from->nodes.items[node];
    if (moved.parent)
        *find_link(from, moved.parent, moved.routine) = moved.next_in_bucket;
    uint32_t number = forest_child(to, parent, moved.routine, true);
    for (uint32_t child = moved.first_child, next; child; child = next) {
        next = from->nodes.items[child].next_sibling;
        cw_cost beneath = forest_move(from, child, to, number);
        if (moved.is_inlined)
            moved.total = cost_plus(moved.total, beneath);
    }
    struct call_node *sum = &to->nodes.items[number];
    sum->calls += moved.calls;
    sum->total = cost_plus(sum->total, moved.total);
    from->nodes.items[node] = (struct call_node){.next_sibling = from->first_free};
    from->first_free = node;
    from->used--;
    return moved.total;
}
