/* The sum of files of saved coverage. */
#ifndef EXPORT_SAVED_COVERAGE_H
#define EXPORT_SAVED_COVERAGE_H

#include "analysis/range_counts.h"
#include "export/line_reader.h"

struct saved_module {
    uint64_t identity;
    char *build_id, *path;
};

/* Zeroed, it is empty. */
struct saved_coverage {
    TABLE(struct saved_module) modules; /* by identity */
    struct range_counts counts;         /* whose modules are indexes into `modules` */
};

/* `line` may be NULL. */
bool saved_coverage_begins(const char *line);

/* Adds all that the reader has left. */
void saved_coverage_read(struct saved_coverage *saved, struct line_reader *reader);

/* Writes nothing if it is empty. Nothing can be added afterwards. */
void saved_coverage_write(struct saved_coverage *saved, cw_exporter *exporter);

void saved_coverage_free(struct saved_coverage *saved);

#endif
