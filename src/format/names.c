#include "format/names.h"

#include <inttypes.h>

void add_thread_name(struct text *text, const cw_call_tree *tree)
{
    const cw_thread *thread = &tree->thread;
    size_t start = text->size;
    if (thread->name)
        text_escaped(text, thread->name);
    if (thread->pid >= 0)
        text_printf(text, "%s%d/%d", thread->name ? " " : "thread ", thread->pid, thread->tid);
    if (tree->trace_id >= 0)
        text_printf(text, "%sid %d", text->size > start ? ", " : "", tree->trace_id);
    if (tree->context_id >= 0)
        text_printf(text, ", context 0x%" PRIx64, tree->context_id);
}
