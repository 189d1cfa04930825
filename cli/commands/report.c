/* corewalk report: one HTML page. The page in report/ draws the JSON that is written into it. */
#include "analysis/columns.h"
#include "analysis/load_profile.h"

/* These keep the page small and quick, however long the trace. */
enum {
    MOST_NODES = 12000,
    MOST_FUNCTIONS = 200,
    MOST_NAME_BYTES = 200,
    MOST_MODULE_BYTES = 60,
};

#define EMBED(name, file)                                                                  \
    __asm__(".pushsection .rodata\n" #name ": .incbin \"" REPORT_DIRECTORY "/" file "\"\n" \
            ".byte 0\n.popsection");                                                       \
    extern const char(name)[] __attribute__((visibility("hidden")))

EMBED(report_page, "page.html");
EMBED(report_style, "style.css");
EMBED(report_script, "script.js");

/* Templates make very long names. */
static void json_routine(struct text *text, const char *key, const cw_routine *routine)
{
    json_array(text, key);
    json_short_string(text, NULL, routine->name, MOST_NAME_BYTES);
    json_short_string(text, NULL,
                      routine->module ? basename(cw_module_path(routine->module)) : NULL,
                      MOST_MODULE_BYTES);
    json_end_array(text);
}

static void json_functions(struct text *text, cw_profile *profile)
{
    const cw_profile_row *rows;
    size_t count;
    check(cw_profile_functions(profile, &rows, &count));
    while (count && !rows[count - 1].self.instructions && !rows[count - 1].samples)
        count--;
    json_number(text, "function_count", count);
    struct rows table = rows_json(text, "functions");
    for (size_t i = 0; i < count && i < MOST_FUNCTIONS; i++) {
        row_begin(&table);
        json_routine(text, "routine", &rows[i].routine);
        cell_number(&table, "calls", rows[i].calls);
        cell_number(&table, "samples", rows[i].samples);
        cell_costs(&table, rows[i].self, rows[i].total, true);
        row_end(&table);
    }
    rows_end(&table);
}

/* The least total that leaves few enough nodes. A caller's is never below its callee's. */
static uint64_t least_total_shown(const cw_call_tree *trees, size_t count)
{
    for (uint64_t least = 1;; least += least / 4 + 1) {
        size_t shown = 0;
        for (size_t i = 0; i < count && trees[i].total.instructions >= least; i++) {
            shown++;
            for (size_t j = 0; j < trees[i].node_count; j++)
                shown += trees[i].nodes[j].total.instructions >= least;
        }
        if (shown <= MOST_NODES)
            return least;
    }
}

/* Each routine is written once, and nodes refer to its place in the list. */
struct routine_list {
    struct text text;
    size_t count;
    size_t *places; /* by routine number, from 1 */
    size_t capacity;
};

static size_t place_of(struct routine_list *list, const cw_routine *routine)
{
    if (routine->number >= list->capacity) {
        size_t capacity = 2 * (size_t)routine->number + 1;
        list->places = must(reallocarray(list->places, capacity, sizeof *list->places));
        memset(list->places + list->capacity, 0,
               (capacity - list->capacity) * sizeof *list->places);
        list->capacity = capacity;
    }
    if (!list->places[routine->number]) {
        json_routine(json_gather(&list->text), NULL, routine);
        list->places[routine->number] = ++list->count;
    }
    return list->places[routine->number] - 1;
}

static void json_tree(struct text *text, const cw_call_tree *tree, uint64_t least,
                      struct routine_list *routines)
{
    json_object(text, NULL);
    json_string(text, "name", tree->thread.name);
    json_number(text, "total", tree->total.instructions);
    json_number(text, "cycles", tree->total.cycles);
    json_array(text, "nodes");
    for (size_t i = 0; i < tree->node_count; i++) {
        const cw_call_node *node = &tree->nodes[i];
        if (node->total.instructions < least)
            continue;
        const uint64_t numbers[] = {node->depth,
                                    place_of(routines, &node->routine),
                                    node->total.instructions,
                                    node->self.instructions,
                                    node->calls,
                                    node->total.cycles};
        json_numbers(text, NULL, numbers, sizeof numbers / sizeof *numbers);
    }
    json_end_array(text);
    json_end_object(text);
}

static void json_trees(struct text *text, cw_profile *profile)
{
    const cw_call_tree *trees;
    size_t count;
    check(cw_profile_trees(profile, &trees, &count));
    uint64_t least = least_total_shown(trees, count);
    struct routine_list routines = {0};
    json_number(text, "least_total", least);
    json_array(text, "trees");
    for (size_t i = 0; i < count && trees[i].total.instructions >= least; i++)
        json_tree(text, &trees[i], least, &routines);
    json_end_array(text);
    json_gathered(text, "routines", &routines.text);
    text_free(&routines.text);
    free(routines.places);
}

static void json_source(struct text *text, const struct loaded_profile *loaded, size_t index)
{
    const cw_source *source = cw_capture_source(loaded->last_capture, index);
    const cw_lane *lane = cw_profile_lane(loaded->profile, index);
    if (!lane)
        return;
    json_object(text, NULL);
    json_number(text, "id", source->id);
    json_string(text, "protocol", cw_protocol_name(source->protocol));
    if (source->cpu >= 0)
        json_number(text, "cpu", source->cpu);
    json_bool(text, "has_timestamps", lane->has_timestamps);
    json_hex(text, "origin", lane->origin);
    json_number(text, "width", lane->width);
    json_numbers(text, "instructions", lane->instructions, lane->count);
    json_numbers(text, "gaps", lane->gaps, lane->count);
    json_end_object(text);
}

/* What makes the page less than the whole of the input. */
static void json_omissions(struct text *text, const struct loaded_profile *loaded,
                           bool is_cut_short)
{
    const struct options *options = loaded->options;
    json_array(text, "selection");
    for (size_t i = 0; i < options->given_count; i++) {
        const struct given_option *option = &options->given[i];
        if (!((SELECTION_OPTIONS | OPTION_BIT(OPTION_ID)) & OPTION_BIT(option->id)))
            continue;
        json_object(text, NULL);
        json_string(text, "option", option_table[option->id].name);
        json_string(text, "value", option->value);
        json_end_object(text);
    }
    json_end_array(text);
    json_gathered(text, "limits", &loaded->limits);
    json_bool(text, "interrupted", is_cut_short);
    json_number(text, "gaps", loaded->gaps);
}

static void add_data(struct text *text, const struct loaded_profile *loaded, bool is_cut_short)
{
    loaded_profile_begin_json(loaded, text);
    json_string(text, "input", loaded->options->inputs[0]);
    json_string(text, "version", cw_version());
    json_bool(text, "counts_nanoseconds", cw_capture_counts_nanoseconds(loaded->last_capture));
    json_omissions(text, loaded, is_cut_short);
    json_functions(text, loaded->profile);
    json_trees(text, loaded->profile);
    json_array(text, "sources");
    for (size_t i = 0; i < cw_capture_source_count(loaded->last_capture); i++)
        json_source(text, loaded, i);
    json_end_array(text);
    json_end_object(text);
}

/* Copies the page up to a placeholder, and returns what follows that. */
static const char *add_up_to(struct text *text, const char *page, const char *placeholder)
{
    const char *place = strstr(page, placeholder);
    text_bytes(text, page, place - page);
    return place + strlen(placeholder);
}

static int run(const struct options *options, struct output *output)
{
    if (output->terminal)
        usage_error(options, "the report is a web page: name a file for it, as in -o report.html");
    struct loaded_profile loaded;
    load_profile(&loaded, options, output, CW_PROFILE_ACTIVITY);
    struct text *text = &output->text;
    const char *page = add_up_to(text, report_page, "/* style.css */");
    text_add(text, report_style);
    page = add_up_to(text, page, "/* data */");
    add_data(text, &loaded, output->cut_short);
    page = add_up_to(text, page, "/* script.js */");
    text_add(text, report_script);
    text_add(text, page);
    return loaded_profile_free(&loaded);
}

const struct command report_command = {
    .name = "report",
    .summary = "one HTML page, with a flame graph",
    .description =
        "Writes a page that works offline: a flame graph to zoom and search, each source's\n"
        "activity and gaps, the hottest functions, and the findings.",
    .formats = (const char *const[]){"html", NULL},
    .options = INPUT_OPTIONS,
    .run = run,
};
