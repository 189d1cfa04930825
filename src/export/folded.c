/* Folded stacks, as flamegraph.pl and speedscope read them: "main;sort;compare 1200". */
#include <corewalk/calls.h>

#include "export/exporter.h"

/* A semicolon, which Rust's array types have, would split the name. */
static void add_frame(struct text *stack, const char *name)
{
    if (stack->size)
        text_char(stack, ';');
    size_t start = stack->size;
    text_escaped(stack, name);
    for (size_t i = start; i < stack->size; i++)
        if (stack->bytes[i] == ';')
            stack->bytes[i] = ':';
}

static void add_tree(cw_exporter *exporter, const cw_call_tree *tree)
{
    struct text stack = {0};
    size_t *sizes = calloc(tree->node_count + 1, sizeof *sizes); /* of the stack, by depth */
    if (!sizes || !text_grow(&stack, 0)) {
        export_check(exporter, CW_ERROR_MEMORY);
        free(sizes);
        return;
    }
    if (tree->thread.name)
        add_frame(&stack, tree->thread.name);
    sizes[0] = stack.size;
    for (size_t i = 0; i < tree->node_count; i++) {
        const cw_call_node *node = &tree->nodes[i];
        stack.size = sizes[node->depth];
        add_frame(&stack, node->routine.name);
        sizes[node->depth + 1] = stack.size;
        if (!export_check_memory(exporter, !stack.failed))
            break;
        if (!node->self.instructions)
            continue;
        text_bytes(&exporter->text, stack.bytes, stack.size);
        text_char(&exporter->text, ' ');
        text_decimal(&exporter->text, node->self.instructions);
        text_char(&exporter->text, '\n');
        export_drain(exporter);
    }
    free(sizes);
    text_free(&stack);
}

void export_folded(cw_exporter *exporter, cw_profile *profile)
{
    const cw_call_tree *trees;
    size_t count;
    if (!export_check(exporter, cw_profile_trees(profile, &trees, &count)))
        return;
    for (size_t i = 0; i < count; i++)
        add_tree(exporter, &trees[i]);
}
