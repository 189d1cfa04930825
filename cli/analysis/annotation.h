/* Functions listed by instruction or by source line, with their counts: what profile and coverage
 * show for --asm and --source. */
#ifndef CLI_ANNOTATION_H
#define CLI_ANNOTATION_H

#include <corewalk/annotate.h>

#include "analysis/load_profile.h"
#include "listing/disassembler.h"
#include "listing/source_files.h"

struct annotation_writer {
    const struct loaded_profile *loaded;
    struct output *output;
    cw_annotator *annotator;
    struct disassembler *disassembler; /* NULL if only source lines are shown */
    cw_source source;                  /* for the disassembler */
    struct source_files files;
    struct rows rows; /* unless the format is text */
    bool is_text, shows_source, for_coverage;
    bool has_instructions, has_cycles, has_samples;
    size_t functions; /* written so far */
};

void annotation_writer_start(struct annotation_writer *writer, const struct loaded_profile *loaded,
                             struct output *output, bool for_coverage);

/* Whether --function leaves a routine in. */
bool annotation_writer_wants(const struct annotation_writer *writer, const cw_routine *routine);

/* In text, `summary` follows the name. If `is_brief`, nothing else does. */
void annotation_writer_add(struct annotation_writer *writer, const cw_routine *routine,
                           const cw_annotation *annotation, const char *summary, bool is_brief);

/* Leaves a JSON result open for more members. It fails if --function named nothing. */
void annotation_writer_end(struct annotation_writer *writer);

/* The member "summary". */
void json_coverage_counts(struct text *text, const cw_annotation *annotation);

#endif
