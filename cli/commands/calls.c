/* corewalk calls: each thread's call tree, its calls in order, or a timeline. */
#include "analysis/call_order.h"
#include "analysis/columns.h"
#include "analysis/exporter.h"
#include "analysis/load_profile.h"
#include "format/short_name.h"

enum {
    FORMAT_TEXT,
    FORMAT_JSON,
    FORMAT_CSV,
    FORMAT_PERFETTO,
    FORMAT_CHROME,
};

/* Which nodes are shown. */
struct cut_off {
    uint64_t depth; /* how many levels */
    double percent; /* of its thread's instructions, which a node must reach */
};

/* A callee has no more instructions than its caller, so what is shown is still a tree. */
static bool is_shown(struct cut_off cut_off, const cw_call_tree *tree, const cw_call_node *node)
{
    return node->depth < cut_off.depth &&
           100.0 * node->total.instructions >= cut_off.percent * tree->total.instructions;
}

struct tree_columns {
    size_t number_width, cycles_width, calls_width;
    bool has_cycles;
    uint64_t instructions; /* of all threads */
    struct cut_off cut_off;
    bool full_names;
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
static bool *find_followed(const cw_call_tree *tree, struct cut_off cut_off)
{
    bool *followed = must(calloc(tree->node_count + 1, sizeof *followed));
    bool *seen = must(calloc(tree->node_count + 1, sizeof *seen)); /* by depth */
    for (size_t i = tree->node_count; i--;) {
        if (!is_shown(cut_off, tree, &tree->nodes[i]))
            continue;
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
    bool *followed = find_followed(tree, layout->cut_off);
    struct text bars = {0}; /* the indentation beneath the last node */
    size_t *bar_sizes = must(calloc(tree->node_count + 1, sizeof *bar_sizes)); /* by depth */
    for (size_t i = 0; i < tree->node_count; i++) {
        const cw_call_node *node = &tree->nodes[i];
        if (!is_shown(layout->cut_off, tree, node))
            continue;
        column_share(text, node->total.instructions, tree->total.instructions,
                     layout->number_width);
        column_number(text, node->self.instructions, layout->number_width);
        if (layout->has_cycles)
            column_number(text, node->total.cycles, layout->cycles_width);
        if (node->is_inlined)
            column_heading(text, "-", layout->calls_width);
        else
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
        add_function_name(text, node->routine.name, layout->full_names);
        if (node->is_inlined)
            add_aside(output, "(inlined)");
        text_char(text, '\n');
        output_drain(output);
    }
    text_free(&bars);
    free(bar_sizes);
    free(followed);
}

static void write_text(const struct loaded_profile *loaded, struct output *output,
                       struct cut_off cut_off)
{
    const cw_call_tree *trees;
    size_t count;
    check(cw_profile_trees(loaded->profile, &trees, &count));
    struct tree_columns layout = make_layout(trees, count, cw_profile_total(loaded->profile));
    layout.cut_off = cut_off;
    layout.full_names = option_value(loaded->options, OPTION_FULL_NAMES);
    if (!count)
        say("no instruction was decoded, so there are no calls to show");
    for (size_t i = 0; i < count; i++) {
        if (i)
            text_char(&output->text, '\n');
        add_headings(output, &layout, &trees[i]);
        add_tree(output, &layout, &trees[i]);
    }
}

/* Nodes are listed with their depths, since many parsers refuse deep nesting. */
static void add_nodes(struct output *output, struct rows *rows, const cw_call_tree *tree,
                      struct cut_off cut_off, bool has_cycles)
{
    for (size_t i = 0; i < tree->node_count; i++) {
        const cw_call_node *node = &tree->nodes[i];
        if (!is_shown(cut_off, tree, node))
            continue;
        row_begin(rows);
        if (rows->columns)
            cell_thread(rows, tree);
        cell_number(rows, "depth", node->depth);
        cell_routine(rows, &node->routine);
        if (!node->is_inlined)
            cell_number(rows, "calls", node->calls);
        cell_costs(rows, node->self, node->total, has_cycles);
        if (node->is_inlined)
            cell_bool(rows, "inlined", true);
        row_end(rows);
        output_drain(output);
    }
}

/* JSON has a table of nodes in each thread. CSV has one table, whose rows name their threads. */
static void write_rows(const struct loaded_profile *loaded, struct output *output,
                       struct cut_off cut_off)
{
    static const char columns[] = "name,pid,tid,source,context_id,depth,function,symbol,module,"
                                  "calls,self,total,self_cycles,total_cycles,inlined";
    const cw_call_tree *trees;
    size_t count;
    check(cw_profile_trees(loaded->profile, &trees, &count));
    bool has_cycles = cw_profile_total(loaded->profile).cycles;
    bool is_csv = loaded->options->format == FORMAT_CSV;
    struct rows rows =
        loaded_profile_begin_rows(loaded, &output->text, "threads", is_csv ? columns : NULL);
    for (size_t i = 0; i < count; i++) {
        if (is_csv) {
            add_nodes(output, &rows, &trees[i], cut_off, has_cycles);
            continue;
        }
        row_begin(&rows);
        cell_thread(&rows, &trees[i]);
        cell_number(&rows, "instructions", trees[i].total.instructions);
        cell_number(&rows, "gaps", trees[i].gaps);
        cell_number(&rows, "switches", trees[i].switches);
        struct rows nodes = rows_json(&output->text, "tree");
        add_nodes(output, &nodes, &trees[i], cut_off, has_cycles);
        rows_end(&nodes);
        row_end(&rows);
    }
    loaded_profile_end_rows(&rows);
}

static double least_percent(const struct options *options)
{
    const char *value = option_value(options, OPTION_MIN_SHARE) ?: "0";
    char *end;
    double percent = strtod(value, &end);
    if (end == value || (*end && strcmp(end, "%") != 0) || !(percent >= 0 && percent <= 100))
        usage_error(options, "--min-share %s: expected a percentage, such as 1 or 0.5%%", value);
    return percent;
}

static void refuse_options(const struct options *options, option_set refused, const char *reason)
{
    for (size_t i = 0; i < options->given_count; i++)
        if (refused & OPTION_BIT(options->given[i].id))
            usage_error(options, "--%s does not go with %s",
                        option_table[options->given[i].id].name, reason);
}

static int run_timeline(const struct options *options, struct output *output)
{
    bool is_json = options->format == FORMAT_CHROME;
    refuse_options(options, OPTION_SPAN(OPTION_DEPTH, OPTION_IN_ORDER),
                   is_json ? "the format chrome" : "the format perfetto");
    const char *extension = strrchr(option_value(options, OPTION_OUTPUT) ?: "", '.');
    is_json |= extension && strcmp(extension, ".json") == 0;
    if (!is_json && output->terminal)
        usage_error(options, "Perfetto's format is not text; give a file, as in -o calls.pftrace");
    return run_export(options, output, is_json ? CW_EXPORT_CHROME : CW_EXPORT_PERFETTO);
}

static int run(const struct options *options, struct output *output)
{
    struct cut_off cut_off = {option_number(options, OPTION_DEPTH, 1, UINT32_MAX, UINT32_MAX),
                              least_percent(options)};
    if (options->format >= FORMAT_PERFETTO)
        return run_timeline(options, output);
    if (option_value(options, OPTION_IN_ORDER)) {
        refuse_options(options, OPTION_SPAN(OPTION_MIN_SHARE, OPTION_INLINE), "--in-order");
        return list_calls_in_order(options, output, (enum order_format)options->format,
                                   cut_off.depth);
    }
    struct loaded_profile loaded;
    loaded_profile_new(&loaded, options, CW_PROFILE_TREES);
    if (option_value(options, OPTION_INLINE))
        check(cw_profile_show_inlined(loaded.profile));
    loaded_profile_read(&loaded, output);
    if (options->format == FORMAT_TEXT)
        loaded_profile_check_symbols(&loaded);
    (options->format == FORMAT_TEXT ? write_text : write_rows)(&loaded, output, cut_off);
    return loaded_profile_free(&loaded);
}

const struct command calls_command = {
    .name = "calls",
    .summary = "the call tree of each thread, its calls in order, or a timeline",
    .description = "Shows who called whom, with exact calls and instructions. Tail calls and\n"
                   "exceptions lie beneath the function that they left. The format perfetto is a\n"
                   "timeline of every call to open at ui.perfetto.dev; chrome is JSON, with the\n"
                   "longest calls.",
    .formats = (const char *const[]){"text", "json", "csv", "perfetto", "chrome", NULL},
    .options =
        INPUT_OPTIONS | OPTION_SPAN(OPTION_DEPTH, OPTION_IN_ORDER) | OPTION_BIT(OPTION_FULL_NAMES),
    .run = run,
};
