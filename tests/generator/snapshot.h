/* Writes an Arm snapshot directory: one trace buffer, its sources and their cores. */
#ifndef GENERATOR_SNAPSHOT_H
#define GENERATOR_SNAPSHOT_H

#include "ring.h"
#include "source.h"

struct snapshot {
    const struct options *options;
    FILE *buffer, *truth;
    struct formatter formatter;
    struct ring ring; /* if the options give it a size */
    unsigned source_count, core_count;
};

void snapshot_open(struct snapshot *snapshot, const struct options *options);

/* Moves what the formatter has made to the buffer file, once that is worth a write. */
void snapshot_drain(struct snapshot *snapshot);

void snapshot_add_source(struct snapshot *snapshot, const char *type,
                         const struct registers *registers);

/* The cores belong to the sources in the order that both were added. */
void snapshot_add_core(struct snapshot *snapshot, const char *type, const struct run *run);

void snapshot_close(struct snapshot *snapshot);

/* The `snapshot` command. */
void write_snapshot(const struct options *options);

#endif
