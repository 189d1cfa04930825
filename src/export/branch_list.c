/* simpleperf's branch lists, from recordings and from other lists. */
#include <inttypes.h>

#include "capture/branch_list/format.h"
#include "capture/branch_list/open.h"
#include "export/exporter.h"
#include "reader/atom_collector.h"

enum {
    NOTE_LIMIT = 5
};

static void add_list(cw_exporter *exporter, const struct branch_list *list)
{
    uint32_t *numbers = calloc(list->binaries.count + 1, sizeof *numbers); /* index + 1, or 0 */
    bool done = numbers;
    for (size_t i = 0; done && i < list->binaries.count; i++) {
        const struct listed_binary *binary = &list->binaries.items[i];
        if (export_wants_module(exporter, binary->path, binary->build_id)) {
            done = branch_list_add_binary(&exporter->branch_list, *binary, &numbers[i]);
            numbers[i]++;
        }
    }
    for (size_t i = 0; done && i < list->runs.count; i++) {
        struct atom_run run = list->runs.items[i];
        if (!numbers[run.binary])
            continue;
        run.binary = numbers[run.binary] - 1;
        done = branch_list_add_run(&exporter->branch_list, run, list->bytes.items + run.atoms);
    }
    free(numbers);
    export_check_memory(exporter, done);
}

static int compare_atoms(const void *left, const void *right)
{
    const struct map_entry *a = left, *b = right;
    return COMPARE(b->value, a->value);
}

static void note_left_out(cw_exporter *exporter, struct map *left_out)
{
    size_t count = 0;
    ARRAY_SORT(left_out->entries, compare_atoms);
    for (size_t i = 0; i < left_out->entries.count; i++) {
        const struct map_entry *entry = &left_out->entries.items[i];
        const cw_module *module;
        memcpy(&module, entry->key, sizeof(cw_module *));
        if (module ? !export_wants_module(exporter, module->path, module->build_id)
                   : exporter->module != NULL)
            continue;
        if (++count <= NOTE_LIMIT)
            export_note(exporter, "%" PRIu64 " branches are left out: %s %s", entry->value,
                        module ? module->path : "they are",
                        !module ? "in no file" : module->problem ?: "does not say where it was linked");
    }
    if (count > NOTE_LIMIT)
        export_note(exporter,
                    "branches in %zu more files are left out; give the files with --symfs",
                    count - NOTE_LIMIT);
}

cw_status cw_exporter_add_branches(cw_exporter *exporter, const cw_capture *capture,
                                   const cw_selection *selection)
{
    export_begin(exporter);
    const char *obstacle = atoms_obstacle(capture, selection);
    if (obstacle) {
        export_fail(exporter, CW_ERROR_ARGUMENT, "%s", obstacle);
    } else if (capture_branch_list(capture)) {
        add_list(exporter, capture_branch_list(capture));
    } else {
        struct atom_collection collection = {.capture = capture, .selection = selection};
        if (export_check(exporter, atoms_collect(&collection)))
            add_list(exporter, &collection.list);
        for (size_t i = 0; i < capture->notes.count; i++)
            export_note(exporter, "%s", capture->notes.items[i].message);
        note_left_out(exporter, &collection.left_out);
        branch_list_free(&collection.list);
        map_free(&collection.left_out);
    }
    return export_end(exporter);
}

cw_status cw_export_branch_list(cw_exporter *exporter)
{
    export_begin(exporter);
    uint8_t *bytes = NULL;
    size_t size;
    cw_status status = CW_OK;
    if (!exporter->branch_list.runs.count)
        export_fail(exporter, CW_ERROR_FORMAT,
                    "no branches were found%s%s, so there is no list to write",
                    exporter->module ? " in " : "", exporter->module ?: "");
    else if ((status = branch_list_pack(&exporter->branch_list, &bytes, &size)) == CW_ERROR_FORMAT)
        export_fail(exporter, status,
                    "the branch list would be over 2 GB; write one for each --module");
    else if (export_check(exporter, status))
        export_check(exporter, exporter->write(exporter->self, bytes, size));
    free(bytes);
    branch_list_free(&exporter->branch_list);
    exporter->branch_list = (struct branch_list){0};
    return export_end(exporter);
}
