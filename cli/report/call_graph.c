/* Callers and callees are added up from the call trees, because only those name code that has no
 * symbol by its entry. If the trees met their limit, what comes from them is only a lower bound,
 * and call sites serve for all else. */
#include "report/call_graph.h"

#include <corewalk/calls.h>

#include "common/process.h"

/* These keep the page small and quick, however long the trace. */
enum {
    MOST_RANKED = 2000,       /* functions by each column */
    MOST_EDGES = 20000,       /* pairs of a caller and a callee */
    MOST_NODES = 12000,       /* the greatest of the trees */
    MOST_FURTHER_NODES = 8000 /* so that small functions have a frame too */
};

#define NONE SIZE_MAX

enum column {
    SELF,
    TOTAL,
    CALLS,
    SELF_CYCLES,
    SAMPLES,
    COLUMN_COUNT
};

struct graph_function {
    cw_routine routine;
    uint64_t columns[COLUMN_COUNT];
    size_t rank;             /* its best in any column */
    size_t greatest_node;    /* or NONE */
    size_t callers, callees; /* how many different ones */
    bool has_row;            /* in the profile */
};

/* The nodes of all trees are in one array, each followed by those beneath it. */
struct graph_node {
    const cw_call_node *call;
    size_t parent, end; /* `end` follows the last node beneath it */
    bool is_shown;
};

/* Whose list an edge is in. */
enum {
    OF_CALLER = 1,
    OF_CALLEE = 2,
};

struct graph_edge {
    size_t caller, callee; /* routine numbers */
    size_t node;           /* or past the nodes, one for each call site */
    unsigned lists;
    uint64_t calls, total;
    size_t rank; /* the better among its caller's callees and its callee's callers */
};

struct call_graph {
    const cw_call_tree *trees;
    struct graph_node *nodes;
    struct graph_function *functions; /* by routine number */
    struct graph_function **ranked;   /* those that have any count */
    size_t tree_count, node_count, function_count, ranked_count, listed_count;
    bool is_cut; /* the trees met their limit */
};

static void read_nodes(struct call_graph *graph)
{
    size_t count = 0;
    for (size_t i = 0; i < graph->tree_count; i++)
        count += graph->trees[i].node_count;
    struct graph_node *nodes = graph->nodes = must(calloc(count + 1, sizeof *nodes));
    for (size_t i = 0, at = 0; i < graph->tree_count; i++) {
        for (size_t j = 0; j < graph->trees[i].node_count; j++, at++) {
            const cw_call_node *call = &graph->trees[i].nodes[j];
            size_t parent = j ? at - 1 : NONE;
            while (parent != NONE && nodes[parent].call->depth >= call->depth)
                parent = nodes[parent].parent;
            nodes[at] = (struct graph_node){call, parent, .end = at + 1};
        }
    }
    for (size_t at = count; at--;)
        if (nodes[at].parent != NONE && nodes[nodes[at].parent].end < nodes[at].end)
            nodes[nodes[at].parent].end = nodes[at].end;
    graph->node_count = count;
}

/* The profile has one row for all of a module's code that has no symbol. */
static bool is_unnamed_code(const cw_routine *routine)
{
    return routine->module && !routine->function;
}

static void add_node(struct call_graph *graph, size_t at, size_t *counted_ends)
{
    const cw_call_node *call = graph->nodes[at].call;
    struct graph_function *function = &graph->functions[call->routine.number];
    function->routine = call->routine;
    if (function->greatest_node == NONE ||
        call->total.instructions > graph->nodes[function->greatest_node].call->total.instructions)
        function->greatest_node = at;
    if (function->has_row)
        return;
    function->columns[SELF] += call->self.instructions;
    function->columns[SELF_CYCLES] += call->self.cycles;
    function->columns[CALLS] += call->calls;
    /* Recursion counts once. */
    if (at >= counted_ends[call->routine.number]) {
        function->columns[TOTAL] += call->total.instructions;
        counted_ends[call->routine.number] = graph->nodes[at].end;
    }
}

static void read_functions(struct call_graph *graph, cw_profile *profile)
{
    const cw_profile_row *rows;
    size_t row_count, count = 1;
    check(cw_profile_functions(profile, &rows, &row_count));
    for (size_t i = 0; i < row_count + graph->node_count; i++) {
        const cw_routine *routine =
            i < row_count ? &rows[i].routine : &graph->nodes[i - row_count].call->routine;
        count = routine->number < count ? count : routine->number + (size_t)1;
    }
    graph->function_count = count;
    graph->functions = must(calloc(count, sizeof *graph->functions));
    for (size_t i = 0; i < count; i++)
        graph->functions[i].greatest_node = graph->functions[i].rank = NONE;
    for (const cw_profile_row *row = rows; row < rows + row_count; row++) {
        struct graph_function *function = &graph->functions[row->routine.number];
        function->routine = row->routine;
        function->columns[SAMPLES] = row->samples;
        function->has_row = graph->is_cut || !is_unnamed_code(&row->routine);
        if (!function->has_row)
            continue;
        function->columns[SELF] = row->self.instructions;
        function->columns[TOTAL] = row->total.instructions;
        function->columns[CALLS] = row->calls;
        function->columns[SELF_CYCLES] = row->self.cycles;
    }
    size_t *counted_ends = must(calloc(count, sizeof *counted_ends));
    for (size_t at = 0; at < graph->node_count; at++)
        add_node(graph, at, counted_ends);
    free(counted_ends);
}

static int compare_by_column(const void *left, const void *right, void *column)
{
    const struct graph_function *a = *(struct graph_function *const *)left,
                                *b = *(struct graph_function *const *)right;
    size_t index = *(const size_t *)column;
    return (index < COLUMN_COUNT ? compare_numbers(b->columns[index], a->columns[index])
                                 : compare_numbers(a->rank, b->rank))
               ?: compare_numbers(b->columns[SELF], a->columns[SELF])
                  ?: strcmp(a->routine.name, b->routine.name)
                     ?: compare_numbers(a->routine.number, b->routine.number);
}

/* Lists the greatest by every column, so that each order of the table begins truly. Exceptions and
 * their handlers are listed however little they ran. */
static void rank_functions(struct call_graph *graph)
{
    struct graph_function **ranked = graph->ranked =
        must(calloc(graph->function_count, sizeof(struct graph_function *)));
    size_t count = 0;
    for (size_t i = 0; i < graph->function_count; i++) {
        const uint64_t *columns = graph->functions[i].columns;
        if ((columns[TOTAL] || columns[CALLS] || columns[SAMPLES]) &&
            strcmp(graph->functions[i].routine.name, "[beyond limit]") != 0)
            ranked[count++] = &graph->functions[i];
    }
    for (size_t column = 0; column < COLUMN_COUNT; column++) {
        qsort_r(ranked, count, sizeof(struct graph_function *), compare_by_column, &column);
        for (size_t i = 0; i < count && ranked[i]->columns[column]; i++)
            ranked[i]->rank = i < ranked[i]->rank ? i : ranked[i]->rank;
    }
    for (size_t i = 0, added = 0; i < count && added < MOST_RANKED; i++) {
        size_t at = ranked[i]->greatest_node, parent = at == NONE ? NONE : graph->nodes[at].parent;
        if (!ranked[i]->routine.module ||
            (parent != NONE && !graph->nodes[parent].call->routine.module)) {
            ranked[i]->rank = ranked[i]->rank < added ? ranked[i]->rank : added;
            added++;
        }
    }
    qsort_r(ranked, count, sizeof(struct graph_function *), compare_by_column,
            &(size_t){COLUMN_COUNT});
    graph->ranked_count = count;
    while (graph->listed_count < count && ranked[graph->listed_count]->rank < MOST_RANKED)
        graph->listed_count++;
}

static int compare_ends(const void *left, const void *right)
{
    const struct graph_edge *a = left, *b = right;
    return compare_numbers(a->caller, b->caller)
               ?: compare_numbers(a->callee, b->callee) ?: compare_numbers(a->node, b->node);
}

static bool is_entry(const struct graph_function *function)
{
    return !function->has_row && is_unnamed_code(&function->routine);
}

/* Beside call sites, these serve only the functions that are named by their entry. */
static size_t read_tree_edges(const struct call_graph *graph, struct graph_edge *edges,
                              bool has_sites)
{
    size_t count = 0;
    for (size_t at = 0; at < graph->node_count; at++) {
        const struct graph_node *node = &graph->nodes[at];
        if (node->parent == NONE)
            continue;
        size_t caller = graph->nodes[node->parent].call->routine.number,
               callee = node->call->routine.number;
        unsigned lists = (!has_sites || is_entry(&graph->functions[caller]) ? OF_CALLER : 0) |
                         (!has_sites || is_entry(&graph->functions[callee]) ? OF_CALLEE : 0);
        if (lists)
            edges[count++] = (struct graph_edge){
                caller, callee, at, lists, node->call->calls, node->call->total.instructions, NONE};
    }
    return count;
}

static size_t read_site_edges(const struct call_graph *graph, struct graph_edge *edges,
                              const cw_call_site *sites, size_t site_count)
{
    cw_routine *known = must(calloc(graph->ranked_count + 1, sizeof *known));
    for (size_t i = 0; i < graph->ranked_count; i++)
        known[i] = graph->ranked[i]->routine;
    qsort(known, graph->ranked_count, sizeof *known, compare_shared_routines);
    size_t count = 0;
    for (size_t i = 0; i < site_count; i++) {
        const cw_routine *caller = bsearch(&sites[i].caller, known, graph->ranked_count,
                                           sizeof *known, compare_shared_routines);
        const cw_routine *callee = bsearch(&sites[i].callee, known, graph->ranked_count,
                                           sizeof *known, compare_shared_routines);
        if (caller && callee)
            edges[count++] = (struct graph_edge){caller->number,
                                                 callee->number,
                                                 graph->node_count + i,
                                                 OF_CALLER | OF_CALLEE,
                                                 sites[i].calls,
                                                 sites[i].cost.instructions,
                                                 NONE};
    }
    free(known);
    return count;
}

/* Leaves one edge for each pair of a caller and a callee. In a tree, recursion counts once. */
static size_t join_edges(const struct call_graph *graph, struct graph_edge *edges, size_t count)
{
    size_t joined = 0, counted_end = 0;
    qsort(edges, count, sizeof *edges, compare_ends);
    for (size_t i = 0; i < count; i++) {
        struct graph_edge edge = edges[i];
        if (!joined || edge.caller != edges[joined - 1].caller ||
            edge.callee != edges[joined - 1].callee) {
            edges[joined++] = edge;
        } else {
            edges[joined - 1].calls += edge.calls;
            if (edge.node < counted_end)
                continue;
            edges[joined - 1].total += edge.total;
        }
        counted_end = edge.node < graph->node_count ? graph->nodes[edge.node].end : 0;
    }
    return joined;
}

static int compare_totals(const void *left, const void *right)
{
    const struct graph_edge *a = left, *b = right;
    return compare_numbers(b->total, a->total) ?: compare_numbers(a->node, b->node);
}

static int compare_ranks(const void *left, const void *right)
{
    const struct graph_edge *a = left, *b = right;
    return compare_numbers(a->rank, b->rank) ?: compare_totals(a, b);
}

/* Every listed function has its greatest caller and callee before any has its second. */
static void json_edges(struct text *text, struct call_graph *graph, cw_profile *site_profile,
                       struct routine_list *routines)
{
    const cw_call_site *sites = NULL;
    size_t site_count = 0;
    bool has_sites = graph->is_cut && site_profile;
    if (has_sites)
        check(cw_profile_call_sites(site_profile, &sites, &site_count));
    json_string(text, "calls_from", has_sites ? "sites" : graph->is_cut ? "cut trees" : "trees");
    struct graph_edge *edges = must(calloc(graph->node_count + site_count + 1, sizeof *edges));
    size_t count = read_tree_edges(graph, edges, has_sites);
    count =
        join_edges(graph, edges, count + read_site_edges(graph, edges + count, sites, site_count));
    qsort(edges, count, sizeof *edges, compare_totals);
    for (struct graph_edge *edge = edges; edge < edges + count; edge++) {
        struct graph_function *caller = &graph->functions[edge->caller],
                              *callee = &graph->functions[edge->callee];
        if (edge->lists & OF_CALLER && caller->rank < MOST_RANKED)
            edge->rank = caller->callees++;
        if (edge->lists & OF_CALLEE && callee->rank < MOST_RANKED && callee->callers++ < edge->rank)
            edge->rank = callee->callers - 1;
    }
    qsort(edges, count, sizeof *edges, compare_ranks);
    json_array(text, "calls");
    for (size_t i = 0; i < count && i < MOST_EDGES && edges[i].rank != NONE; i++) {
        size_t caller = routine_list_place(routines, &graph->functions[edges[i].caller].routine);
        size_t callee = routine_list_place(routines, &graph->functions[edges[i].callee].routine);
        JSON_ROW(text, caller, callee, edges[i].calls, edges[i].total, edges[i].lists);
    }
    json_end_array(text);
    free(edges);
}

/* The least total that leaves few enough nodes. A caller's is never below its callee's. */
static uint64_t least_total_shown(const struct call_graph *graph)
{
    for (uint64_t least = 1;; least += least / 4 + 1) {
        size_t shown = 0;
        for (size_t i = 0; i < graph->tree_count; i++)
            shown += graph->trees[i].total.instructions >= least;
        for (size_t at = 0; at < graph->node_count; at++)
            shown += graph->nodes[at].call->total.instructions >= least;
        if (shown <= MOST_NODES)
            return least;
    }
}

static void choose_nodes(struct call_graph *graph, uint64_t least)
{
    struct graph_node *nodes = graph->nodes;
    for (size_t at = 0; at < graph->node_count; at++)
        nodes[at].is_shown = nodes[at].call->total.instructions >= least;
    for (size_t i = 0, further = 0; i < graph->listed_count && further < MOST_FURTHER_NODES; i++)
        for (size_t at = graph->ranked[i]->greatest_node; at != NONE && !nodes[at].is_shown;
             at = nodes[at].parent, further++)
            nodes[at].is_shown = true;
}

static void json_tree(struct text *text, const cw_call_tree *tree, const struct graph_node *nodes,
                      struct routine_list *routines)
{
    json_object(text, NULL);
    json_string(text, "name", tree->thread.name);
    json_number(text, "total", tree->total.instructions);
    json_number(text, "cycles", tree->total.cycles);
    json_array(text, "nodes");
    for (size_t i = 0; i < tree->node_count; i++) {
        const cw_call_node *call = nodes[i].call;
        if (nodes[i].is_shown)
            JSON_ROW(text, call->depth, routine_list_place(routines, &call->routine),
                     call->total.instructions, call->self.instructions, call->calls,
                     call->total.cycles);
    }
    json_end_array(text);
    json_end_object(text);
}

static void json_trees(struct text *text, struct call_graph *graph, struct routine_list *routines)
{
    uint64_t least = least_total_shown(graph);
    choose_nodes(graph, least);
    json_number(text, "least_total", least);
    json_array(text, "trees");
    const struct graph_node *nodes = graph->nodes;
    for (const cw_call_tree *tree = graph->trees; tree < graph->trees + graph->tree_count; tree++) {
        bool is_shown = false;
        for (size_t i = 0; i < tree->node_count; i++)
            is_shown |= nodes[i].is_shown;
        if (is_shown)
            json_tree(text, tree, nodes, routines);
        nodes += tree->node_count;
    }
    json_end_array(text);
}

size_t json_call_graph(struct text *text, cw_profile *profile, cw_profile *sites,
                       struct routine_list *routines)
{
    struct call_graph graph = {.is_cut = cw_profile_limits_met(profile).tree};
    check(cw_profile_trees(profile, &graph.trees, &graph.tree_count));
    read_nodes(&graph);
    read_functions(&graph, profile);
    rank_functions(&graph);
    for (size_t i = 0; i < graph.listed_count; i++)
        routine_list_place(routines, &graph.ranked[i]->routine);
    json_trees(text, &graph, routines);
    json_edges(text, &graph, sites, routines);
    json_number(text, "function_count", graph.ranked_count);
    json_array(text, "functions");
    for (size_t i = 0; i < graph.listed_count; i++) {
        const struct graph_function *function = graph.ranked[i];
        const uint64_t *columns = function->columns;
        JSON_ROW(text, columns[SELF], columns[TOTAL], columns[CALLS], columns[SELF_CYCLES],
                 columns[SAMPLES], function->callers, function->callees,
                 graph.is_cut && !function->has_row);
    }
    json_end_array(text);
    free(graph.nodes);
    free(graph.functions);
    free(graph.ranked);
    return graph.listed_count;
}
