/* Folded stacks, as flamegraph.pl and speedscope read them: "main;sort;compare 1200". */
#include "analysis/exports.h"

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

static void add_tree(struct output *output, const cw_call_tree *tree)
{
    struct text stack = {0};
    size_t *sizes = must(calloc(tree->node_count + 1, sizeof *sizes)); /* of the stack, by depth */
    if (tree->thread.name)
        add_frame(&stack, tree->thread.name);
    sizes[0] = stack.size;
    for (size_t i = 0; i < tree->node_count; i++) {
        const cw_call_node *node = &tree->nodes[i];
        stack.size = sizes[node->depth];
        add_frame(&stack, node->routine.name);
        sizes[node->depth + 1] = stack.size;
        if (!node->self.instructions)
            continue;
        text_bytes(&output->text, stack.bytes, stack.size);
        text_char(&output->text, ' ');
        text_decimal(&output->text, node->self.instructions);
        text_char(&output->text, '\n');
        output_drain(output);
    }
    free(sizes);
    text_free(&stack);
}

void export_folded(const struct loaded_profile *loaded, struct output *output)
{
    const cw_call_tree *trees;
    size_t count;
    check(cw_profile_trees(loaded->profile, &trees, &count));
    for (size_t i = 0; i < count; i++)
        add_tree(output, &trees[i]);
}
