/* What the writers of the formats share. The first failure is kept, and nothing is written after
 * it, so a writer need only stop where it cannot go on. */
#ifndef EXPORT_EXPORTER_H
#define EXPORT_EXPORTER_H

#include <corewalk/export.h>

#include "base/array.h"
#include "base/compiler.h"
#include "capture/branch_list/list.h"
#include "format/text.h"

struct cw_exporter {
    cw_write_callback *write;
    void *self;
    char *module, *input; /* the options; NULL if not set */
    bool all_edges, full_names;
    struct perfetto *perfetto;      /* of an export that cw_export_steps has begun */
    struct branch_list branch_list; /* what has been added for cw_export_branch_list */

    struct text text; /* add to this, and call export_drain between records */
    cw_status status;
    char *error;
    ARRAY(char *) notes;
};

/* Each public function that returns a status starts and ends with these. */
void export_begin(cw_exporter *exporter);
cw_status export_end(cw_exporter *exporter);

/* Writes the text, if enough has been gathered. */
void export_drain(cw_exporter *exporter);

/* These three return false if the export has failed. */
PRINTF_LIKE(3) bool export_fail(cw_exporter *exporter, cw_status status, const char *format, ...);
bool export_check(cw_exporter *exporter, cw_status status);
bool export_check_memory(cw_exporter *exporter, bool is_allocated);

PRINTF_LIKE(2) void export_note(cw_exporter *exporter, const char *format, ...);

/* Whether the option "module" is not set, or is a file's name, path or build ID. */
bool export_wants_module(const cw_exporter *exporter, const char *path, const char *build_id);

/* As cw_exporter_module. False if that fails. */
bool export_find_module(cw_exporter *exporter, cw_profile *profile, const cw_module **module);

/* The one binary that an optimiser is to get. NULL if the export has failed. */
const cw_module *export_only_module(cw_exporter *exporter, cw_profile *profile);

void export_autofdo(cw_exporter *exporter, cw_profile *profile);
void export_llvm(cw_exporter *exporter, cw_profile *profile);
void export_llvm_contexts(cw_exporter *exporter, cw_profile *profile);
void export_bolt(cw_exporter *exporter, cw_profile *profile);
void export_folded(cw_exporter *exporter, cw_profile *profile);
void export_callgrind(cw_exporter *exporter, cw_profile *profile);
void export_lcov(cw_exporter *exporter, cw_profile *profile);
void export_chrome(cw_exporter *exporter, cw_profile *profile);
void export_perfetto(cw_exporter *exporter, cw_profile *profile);
void perfetto_free(struct perfetto *perfetto);

#endif
