/* corewalk calls: each thread's call tree, or its calls as a timeline. */
#include "analysis/columns.h"
#include "analysis/exporter.h"
#include "analysis/load_profile.h"

enum {
    FORMAT_TEXT,
    FORMAT_JSON,
    FORMAT_CSV,
    FORMAT_PERFETTO,
};

struct tree_columns {
    size_t number_width, cycles_width, calls_width;
    bool has_cycles;
    uint64_t instructions; /* of all threads */
    uint64_t depth;        /* how many levels to show */
};

static struct tree_columns make_layout(const cw_call_tree *trees, size_t count, cw_cost total)
{
    uint64_t most_calls = 0;
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < trees[i].node_count; j++)
            if (trees[i].nodes[j].calls > most_calls)
                most_calls = trees[i].nodes[j].calls;
    return (struct tree_columns){column_width("total", total.instructions),
                                 column_width("cycles", total.cycles),
                                 column_width("calls", most_calls), .has_cycles = total.cycles != 0,
                                 .instructions = total.instructions};
}

static void add_headings(struct output *output, const struct tree_columns *layout,
                         const cw_call_tree *tree)
{
    struct text *text = &output->text;
    text_style(text, output->colour, STYLE_BOLD);
    add_thread_name(text, tree);
    text_style(text, output->colour, STYLE_PLAIN);
    text_add(text, ": ");
    text_amount(text, tree->total.instructions, "instruction");
    if (tree->switches) {
        text_printf(text, " (%.2f%%), ", 100.0 * tree->total.instructions / layout->instructions);
        text_grouped(text, tree->switches);
        text_add(text, tree->switches == 1 ? " switch" : " switches");
    }
    if (tree->gaps) {
        text_style(text, output->colour, STYLE_RED);
        text_add(text, ", stack lost at ");
        text_amount(text, tree->gaps, "gap");
        text_style(text, output->colour, STYLE_PLAIN);
    }
    text_char(text, '\n');
    column_share_heading(text, "total", layout->number_width);
    column_heading(text, "self", layout->number_width);
    if (layout->has_cycles)
        column_heading(text, "cycles", layout->cycles_width);
    column_heading(text, "calls", layout->calls_width);
    text_add(text, "function\n");
}

/* For each node, whether a sibling follows it. */
static bool *find_followed(const cw_call_tree *tree)
{
    bool *followed = must(calloc(tree->node_count + 1, sizeof *followed));
    bool *seen = must(calloc(tree->node_count + 1, sizeof *seen)); /* by depth */
    for (size_t i = tree->node_count; i--;) {
        uint32_t depth = tree->nodes[i].depth;
        followed[i] = seen[depth];
        seen[depth] = true;
        seen[depth + 1] = false;
    }
    free(seen);
    return followed;
}

static void add_tree(struct output *output, const struct tree_columns *layout,
                     const cw_call_tree *tree)
{
    struct text *text = &output->text;
    bool *followed = find_followed(tree);
    struct text bars = {0}; /* the indentation beneath the last node */
    size_t *bar_sizes = must(calloc(tree->node_count + 1, sizeof *bar_sizes)); /* by depth */
    for (size_t i = 0; i < tree->node_count; i++) {
        const cw_call_node *node = &tree->nodes[i];
        if (node->depth >= layout->depth)
            continue;
        column_share(text, node->total.instructions, tree->total.instructions,
                     layout->number_width);
        column_number(text, node->self.instructions, layout->number_width);
        if (layout->has_cycles)
            column_number(text, node->total.cycles, layout->cycles_width);
        column_number(text, node->calls, layout->calls_width);
        text_style(text, output->colour, STYLE_DIM);
        if (node->depth) {
            bars.size = bar_sizes[node->depth - 1];
            text_bytes(text, text_terminated(&bars), bars.size);
            text_add(text, followed[i] ? "├ " : "└ ");
            text_add(&bars, followed[i] ? "│ " : "  ");
            bar_sizes[node->depth] = bars.size;
        }
        text_style(text, output->colour, STYLE_PLAIN);
        text_escaped(text, node->routine.name);
        text_char(text, '\n');
        output_drain(output);
    }
    text_free(&bars);
    free(bar_sizes);
    free(followed);
}

static void write_text(const struct loaded_profile *loaded, struct output *output, uint64_t depth)
{
    const cw_call_tree *trees;
    size_t count;
    check(cw_profile_trees(loaded->profile, &trees, &count));
    struct tree_columns layout = make_layout(trees, count, cw_profile_total(loaded->profile));
    layout.depth = depth;
    if (!count)
        say("no instruction was decoded, so there are no calls to show");
    for (size_t i = 0; i < count; i++) {
        if (i)
            text_char(&output->text, '\n');
        add_headings(output, &layout, &trees[i]);
        add_tree(output, &layout, &trees[i]);
    }
}

static void add_thread_cells(struct rows *rows, const cw_call_tree *tree)
{
    cell_string(rows, "name", tree->thread.name);
    if (tree->thread.pid >= 0)
        cell_number(rows, "pid", tree->thread.pid);
    if (tree->thread.tid >= 0)
        cell_number(rows, "tid", tree->thread.tid);
    if (tree->trace_id >= 0)
        cell_number(rows, "source", tree->trace_id);
    if (tree->context_id >= 0)
        cell_number(rows, "context_id", tree->context_id);
}

/* Nodes are listed with their depths, since many parsers refuse deep nesting. */
static void add_nodes(struct output *output, struct rows *rows, const cw_call_tree *tree,
                      uint64_t depth, bool has_cycles)
{
    for (size_t i = 0; i < tree->node_count; i++) {
        const cw_call_node *node = &tree->nodes[i];
        if (node->depth >= depth)
            continue;
        row_begin(rows);
        if (rows->columns)
            add_thread_cells(rows, tree);
        cell_number(rows, "depth", node->depth);
        cell_routine(rows, &node->routine);
        cell_number(rows, "calls", node->calls);
        cell_costs(rows, node->self, node->total, has_cycles);
        row_end(rows);
        output_drain(output);
    }
}

/* JSON has a table of nodes in each thread. CSV has one table, whose rows name their threads. */
static void write_rows(const struct loaded_profile *loaded, struct output *output, uint64_t depth)
{
    static const char columns[] = "name,pid,tid,source,context_id,depth,function,symbol,module,"
                                  "calls,self,total,self_cycles,total_cycles";
    const cw_call_tree *trees;
    size_t count;
    check(cw_profile_trees(loaded->profile, &trees, &count));
    bool has_cycles = cw_profile_total(loaded->profile).cycles;
    bool is_csv = loaded->options->format == FORMAT_CSV;
    struct rows rows =
        loaded_profile_begin_rows(loaded, &output->text, "threads", is_csv ? columns : NULL);
    for (size_t i = 0; i < count; i++) {
        if (is_csv) {
            add_nodes(output, &rows, &trees[i], depth, has_cycles);
            continue;
        }
        row_begin(&rows);
        add_thread_cells(&rows, &trees[i]);
        cell_number(&rows, "instructions", trees[i].total.instructions);
        cell_number(&rows, "gaps", trees[i].gaps);
        cell_number(&rows, "switches", trees[i].switches);
        struct rows nodes = rows_json(&output->text, "tree");
        add_nodes(output, &nodes, &trees[i], depth, has_cycles);
        rows_end(&nodes);
        row_end(&rows);
    }
    loaded_profile_end_rows(&rows);
}

static int run(const struct options *options, struct output *output)
{
    uint64_t depth = option_number(options, OPTION_DEPTH, 1, UINT32_MAX, UINT32_MAX);
    if (options->format == FORMAT_PERFETTO) {
        if (option_value(options, OPTION_DEPTH))
            usage_error(options, "--depth does not go with the format perfetto");
        return run_export(options, output, CW_EXPORT_PERFETTO);
    }
    struct loaded_profile loaded;
    load_profile(&loaded, options, output, CW_PROFILE_TREES);
    (options->format == FORMAT_TEXT ? write_text : write_rows)(&loaded, output, depth);
    return loaded_profile_free(&loaded);
}

const struct command calls_command = {
    .name = "calls",
    .summary = "the call tree of each thread, or a timeline for Perfetto",
    .description = "Shows who called whom, with exact calls and instructions. Tail calls and\n"
                   "exceptions lie beneath the function that they left. The format perfetto is a\n"
                   "timeline to open at ui.perfetto.dev.",
    .formats = (const char *const[]){"text", "json", "csv", "perfetto", NULL},
    .options = INPUT_OPTIONS | OPTION_BIT(OPTION_DEPTH),
    .run = run,
};
