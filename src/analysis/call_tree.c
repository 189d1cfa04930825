/* Keeps each node in its parent's list, and in a hash table from which it can be taken out again.
 */
#include "analysis/call_tree.h"

#include <corewalk/calls.h>

enum {
    FIRST_BUCKET_BITS = 12
};

bool forest_init(struct forest *forest, uint32_t beyond)
{
    forest->beyond = beyond;
    forest->limit = CW_TREE_NODE_LIMIT;
    forest->bucket_bits = FIRST_BUCKET_BITS;
    forest->buckets = calloc(1 << FIRST_BUCKET_BITS, sizeof *forest->buckets);
    const struct call_node unused = {.routine = beyond};
    return forest->buckets && ARRAY_PUSH(forest->nodes, unused) &&
           ARRAY_PUSH(forest->nodes, unused);
}

void forest_free(struct forest *forest)
{
    free(forest->buckets);
    free(forest->nodes.items);
}

static uint32_t *bucket_of(const struct forest *forest, uint32_t parent, uint32_t routine)
{
    uint64_t hash = pair(parent, routine) * UINT64_C(0x9e3779b97f4a7c15);
    return &forest->buckets[hash >> (64 - forest->bucket_bits)];
}

/* Without the memory for it, the chains only grow longer. */
static void add_buckets(struct forest *forest)
{
    uint32_t *buckets = calloc((size_t)4 << forest->bucket_bits, sizeof *buckets);
    if (!buckets)
        return;
    free(forest->buckets);
    forest->buckets = buckets;
    forest->bucket_bits += 2;
    for (uint32_t i = 0; i < forest->nodes.count; i++) {
        struct call_node *node = &forest->nodes.items[i];
        if (node->parent) {
            uint32_t *bucket = bucket_of(forest, node->parent, node->routine);
            node->next_in_bucket = *bucket;
            *bucket = i;
        }
    }
}

/* The link to a child, or the empty one at the end of its bucket. */
static uint32_t *find_link(const struct forest *forest, uint32_t parent, uint32_t routine)
{
    struct call_node *nodes = forest->nodes.items;
    uint32_t *link = bucket_of(forest, parent, routine);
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
    if (++forest->used >> forest->bucket_bits)
        add_buckets(forest);
    return number;
}

void forest_attach(struct forest *forest, uint32_t parent, uint32_t child)
{
    struct call_node *nodes = forest->nodes.items;
    if (parent == NO_NODE || child == NO_NODE)
        return;
    uint32_t *bucket = bucket_of(forest, parent, nodes[child].routine);
    nodes[child].next_in_bucket = *bucket;
    *bucket = child;
    nodes[child].parent = parent;
    nodes[child].next_sibling = nodes[parent].first_child;
    nodes[parent].first_child = child;
}

uint32_t forest_child(struct forest *forest, uint32_t parent, uint32_t routine, bool may_grow)
{
    if (forest->nodes.items[parent].routine == forest->beyond)
        return NO_NODE;
    uint32_t child =
        forest->nodes.items[parent].first_child ? *find_link(forest, parent, routine) : NO_NODE;
    if (child)
        return child;
    if (routine != forest->beyond && (!may_grow || forest->used >= forest->limit)) {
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
